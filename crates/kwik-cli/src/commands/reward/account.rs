//! A result told once, for both the terminal and the report.

use less_boltzmann::ChoiceModel;
use serde::Serialize;

use crate::global::Global;
use crate::output::Output;
use crate::report::{BarChart, IntervalPlot, Page};
use crate::{print, say};

pub(super) struct Account {
    page: Page,
    /// Charts appear in the page alone.
    terminal: Vec<Part>,
}

enum Part {
    Heading(String),
    Paragraph(String),
    Table(Vec<String>, Vec<Vec<String>>),
    Fields(Vec<(&'static str, String)>),
}

impl Account {
    pub(super) fn new(title: String, finding: String) -> Self {
        Self { page: Page::new(title, &finding), terminal: vec![Part::Paragraph(finding)] }
    }

    pub(super) fn fields(&mut self, fields: Vec<(&'static str, String)>) {
        self.page.highlights(fields.clone());
        self.terminal.push(Part::Fields(fields));
    }

    pub(super) fn heading(&mut self, text: &str) {
        self.page.section(text);
        self.terminal.push(Part::Heading(text.to_owned()));
    }

    pub(super) fn paragraph(&mut self, text: impl Into<String>) {
        let text = text.into();
        self.page.paragraph(&text);
        self.terminal.push(Part::Paragraph(text));
    }

    pub(super) fn table(&mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        let rows: Vec<_> = rows.into_iter().collect();
        self.page.table(header, rows.clone());
        self.terminal.push(Part::Table(header.iter().map(|&name| name.to_owned()).collect(), rows));
    }

    pub(super) fn intervals(&mut self, title: &str, caption: &str, plot: &IntervalPlot) {
        self.page.chart(title, caption, plot);
    }

    pub(super) fn bars(&mut self, title: &str, caption: &str, chart: &BarChart) {
        self.page.chart(title, caption, chart);
    }

    /// Writes the report if one was asked for, then prints either the JSON or the words.
    pub(super) fn deliver<T: Serialize>(
        self,
        report: Option<Output>,
        global: &Global,
        json: impl FnOnce() -> T,
    ) -> anyhow::Result<()> {
        if let Some(output) = report {
            self.page.write(&output)?;
        }
        if global.json {
            return print::json(&json());
        }
        for (index, part) in self.terminal.into_iter().enumerate() {
            if index > 0 {
                say!();
            }
            match part {
                Part::Heading(text) => say!("== {text} =="),
                Part::Paragraph(text) => print::paragraph(text),
                Part::Table(header, rows) => print::table(&header, rows),
                Part::Fields(fields) => print::fields(fields),
            }
        }
        Ok(())
    }
}

/// The model's name in prose. In lower case it is the value of `--model`.
pub(super) fn model_name(model: &ChoiceModel) -> &'static str {
    if model.bandwidth().is_some() { "LESS" } else { "Boltzmann" }
}

pub(super) fn model_fields(model: &ChoiceModel) -> Vec<(&'static str, String)> {
    let bandwidth = model.bandwidth().map(|bandwidth| ("bandwidth", short(bandwidth)));
    [("model", model_name(model).to_owned())].into_iter().chain(bandwidth).collect()
}

pub(super) fn short(value: f64) -> String {
    print::significant(value, 4)
}

pub(super) fn confidence(delta: f64) -> String {
    print::percent(1.0 - delta)
}
