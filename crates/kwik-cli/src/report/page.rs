//! The page round the charts. maud escapes all text that goes into it.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Chart;
use crate::output::Output;
use crate::print;

/// A browser labours over a longer table, and nobody reads it.
const MOST_ROWS: usize = 500;
/// Even a fault in escaping could then run no script and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

#[derive(Debug)]
pub(crate) struct Page {
    title: String,
    finding: String,
    parts: Vec<Markup>,
}

impl Page {
    /// The page opens with `finding`, a sentence, and the command that is running.
    pub(crate) fn new(title: impl Into<String>, finding: impl Into<String>) -> Self {
        Self { title: title.into(), finding: finding.into(), parts: Vec::new() }
    }

    /// A row of headline figures, each under its name.
    pub(crate) fn highlights<'a>(
        &mut self,
        figures: impl IntoIterator<Item = (&'a str, String)>,
    ) -> &mut Self {
        self.push(html! {
            dl { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } }
        })
    }

    pub(crate) fn section(&mut self, heading: impl AsRef<str>) -> &mut Self {
        self.push(html! { h2 { (heading.as_ref()) } })
    }

    pub(crate) fn paragraph(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(html! { p { (prose(text.as_ref())) } })
    }

    pub(crate) fn table(
        &mut self,
        header: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> &mut Self {
        let mut rest = rows.into_iter();
        let rows: Vec<_> = rest.by_ref().take(MOST_ROWS).collect();
        let hidden = rest.count() as u64;
        let numeric: Vec<_> = (0..header.len())
            .map(|column| print::looks_numeric(rows.iter().filter_map(|row| row.get(column))))
            .collect();
        self.push(html! {
            div.table { table {
                thead { tr {
                    @for (name, &numeric) in header.iter().zip(&numeric) {
                        th.number[numeric] { (name.as_ref()) }
                    }
                } }
                tbody { @for row in &rows { tr {
                    @for (cell, &numeric) in row.iter().zip(&numeric) {
                        td.number[numeric] { (cell) }
                    }
                } } }
            } }
            @if hidden > 0 { p.aside { "Not shown: " (print::plural(hidden, "more row")) "." } }
        })
    }

    pub(crate) fn chart(
        &mut self,
        title: impl AsRef<str>,
        caption: impl AsRef<str>,
        chart: &impl Chart,
    ) -> &mut Self {
        self.figure(title, caption, chart.draw())
    }

    /// A figure of the caller's own making, usually an `svg` with a `viewBox`.
    pub(crate) fn figure(
        &mut self,
        title: impl AsRef<str>,
        caption: impl AsRef<str>,
        picture: Markup,
    ) -> &mut Self {
        self.push(html! {
            figure {
                h3 { (title.as_ref()) }
                (picture)
                @if !caption.as_ref().is_empty() { figcaption { (caption.as_ref()) } }
            }
        })
    }

    pub(crate) fn write(&self, output: &Output) -> anyhow::Result<()> {
        let arguments = std::env::args_os().skip(1);
        let command = command_line(arguments.map(|word| word.to_string_lossy().into_owned()));
        output.write(|file| Ok(file.write_all(self.render(&command).as_bytes())?))
    }

    pub(super) fn render(&self, command: &str) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (self.title) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body { main {
                    header {
                        h1 { (self.title) }
                        p.finding { (prose(&self.finding)) }
                        pre { code { (command) } }
                    }
                    @for part in &self.parts { (part) }
                    footer { "Made by kwik " (env!("CARGO_PKG_VERSION")) "." }
                } }
            }
        };
        page.into_string()
    }

    fn push(&mut self, part: Markup) -> &mut Self {
        self.parts.push(part);
        self
    }
}

/// Sets as code what the terminal shows in backticks.
fn prose(text: &str) -> Markup {
    if text.matches('`').count() % 2 == 1 {
        return html! { (text) };
    }
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// The command, quoted so that pasting it into a shell runs nothing else.
pub(super) fn command_line(arguments: impl Iterator<Item = String>) -> String {
    arguments.fold("kwik".into(), |line, word| {
        // Only a NUL cannot be quoted, and no argument can hold one.
        format!("{line} {}", shlex::try_quote(&word).unwrap_or_default())
    })
}
