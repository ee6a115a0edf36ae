//! The page round the charts. maud escapes all text that goes into it.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::chart::Chart;
use crate::numbers;
use crate::spelling::{CLOSE, OPEN, Spelling};

/// A browser labours over a longer table, and nobody reads it.
const MOST_ROWS: usize = 500;
/// Even a fault in escaping could then run no script and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// One HTML page with its charts inside. It has no scripts and makes no use of the network.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    finding: String,
    parts: Vec<Markup>,
}

impl Page {
    /// The page opens with `finding`, a sentence.
    pub fn new(title: impl Into<String>, finding: impl Into<String>) -> Self {
        Self { title: title.into(), finding: finding.into(), parts: Vec::new() }
    }

    /// A row of headline figures, each under its name.
    pub fn highlights<'a>(
        &mut self,
        figures: impl IntoIterator<Item = (&'a str, String)>,
    ) -> &mut Self {
        self.push(html! {
            dl { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } }
        })
    }

    /// Starts a section.
    pub fn section(&mut self, heading: impl AsRef<str>) -> &mut Self {
        self.push(html! { h2 { (prose(heading.as_ref())) } })
    }

    /// Adds prose. Text in backticks is set as code.
    pub fn paragraph(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(html! { p { (prose(text.as_ref())) } })
    }

    /// Adds a table, or the first 500 rows of a longer one.
    pub fn table(
        &mut self,
        header: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> &mut Self {
        let mut rest = rows.into_iter();
        let rows: Vec<_> = rest.by_ref().take(MOST_ROWS).collect();
        let hidden = rest.count() as u64;
        let numeric: Vec<_> = (0..header.len())
            .map(|column| numbers::looks_numeric(rows.iter().filter_map(|row| row.get(column))))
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
            @if hidden > 0 { p.aside { "Not shown: " (numbers::plural(hidden, "more row")) "." } }
        })
    }

    /// Adds a chart, over its caption if that is not empty.
    pub fn chart(
        &mut self,
        title: impl AsRef<str>,
        caption: impl AsRef<str>,
        chart: &impl Chart,
    ) -> &mut Self {
        self.figure(title, caption, chart.draw())
    }

    /// A figure of the caller's own making, usually an `svg` with a `viewBox`.
    pub fn figure(
        &mut self,
        title: impl AsRef<str>,
        caption: impl AsRef<str>,
        picture: Markup,
    ) -> &mut Self {
        self.push(html! {
            figure {
                h3 { (prose(title.as_ref())) }
                (picture)
                @if !caption.as_ref().is_empty() { figcaption { (prose(caption.as_ref())) } }
            }
        })
    }

    /// The HTML. `command` is what made the result, and is shown unless it is empty.
    pub fn render(&self, command: &str, spelling: Spelling) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (self.title.replace('`', "")) }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body { main {
                    header {
                        h1 { (prose(&self.title)) }
                        p.finding { (prose(&self.finding)) }
                        @if !command.is_empty() { pre { code { (command) } } }
                    }
                    @for part in &self.parts { (part) }
                    footer { "Made by kwik " (env!("CARGO_PKG_VERSION")) "." }
                } }
            }
        };
        spelling.spell_within("", &page.into_string()).into_owned()
    }

    fn push(&mut self, part: Markup) -> &mut Self {
        self.parts.push(part);
        self
    }
}

/// Sets as code the names of options, and what the terminal shows in backticks.
fn prose(text: &str) -> Markup {
    if text.matches('`').count() % 2 == 1 {
        return html! { (text) };
    }
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else {
                @for piece in part.split_inclusive(CLOSE) {
                    @let (words, name) = piece.split_at(piece.find(OPEN).unwrap_or(piece.len()));
                    (words) @if !name.is_empty() { code { (name) } }
                }
            }
        }
    }
}
