//! Charts with a labelled row for each thing compared: intervals, and grouped bars.

use maud::{Markup, html};
use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{self, Chart, Frame, Mark};

const MOST_ROWS: usize = 60;
const LONGEST_LABEL: usize = 36;
/// The height of one series within a row, and the gap between rows.
const LANE: u32 = 30;
const GAP: u32 = 26;

/// Estimates with their intervals, beside a line at zero.
#[derive(Clone, Debug)]
pub struct IntervalPlot(Rows);

impl IntervalPlot {
    /// A chart with a titled axis and no rows.
    pub fn new(x_title: impl Into<String>) -> Self {
        Self(Rows::new(x_title.into()))
    }

    /// Moves the line from zero to `level`, or leaves it out.
    #[must_use]
    pub fn beside(self, level: Option<f64>) -> Self {
        Self(Rows { level, ..self.0 })
    }

    /// Adds a figure to a row. Those of one `series` share a colour.
    pub fn add(&mut self, row: &str, series: &str, estimate: f64, lower: f64, upper: f64) {
        self.0.add(row, series, [estimate, lower, upper]);
    }
}

impl Chart for IntervalPlot {
    fn draw(&self) -> Markup {
        self.0.draw(Mark::Dot)
    }
}

/// Bars from zero, grouped by row.
#[derive(Clone, Debug)]
pub struct BarChart(Rows);

impl BarChart {
    /// A chart with a titled axis and no rows.
    pub fn new(x_title: impl Into<String>) -> Self {
        Self(Rows::new(x_title.into()))
    }

    /// Adds a figure to a row. Those of one `series` share a colour.
    pub fn add(&mut self, row: &str, series: &str, value: f64) {
        self.0.add(row, series, [value; 3]);
    }
}

impl Chart for BarChart {
    fn draw(&self) -> Markup {
        self.0.draw(Mark::Bar)
    }
}

#[derive(Clone, Debug, Default)]
struct Rows {
    x_title: String,
    /// Where a line is drawn across the rows.
    level: Option<f64>,
    rows: Vec<String>,
    series: Vec<String>,
    entries: Vec<Entry>,
    has_more: bool,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    row: usize,
    series: usize,
    /// The estimate, then the ends of its interval.
    values: [f64; 3],
}

impl Rows {
    fn new(x_title: String) -> Self {
        Self { x_title, level: Some(0.0), ..Self::default() }
    }

    fn add(&mut self, row: &str, series: &str, values: [f64; 3]) {
        let row = canvas::index_of(&mut self.rows, row);
        if row < MOST_ROWS {
            let series = canvas::index_of(&mut self.series, series);
            self.entries.push(Entry { row, series, values });
        } else {
            self.rows.pop();
            self.has_more = true;
        }
    }

    fn draw(&self, mark: Mark) -> Markup {
        let values = || self.entries.iter().flat_map(|entry| entry.values);
        if !values().any(f64::is_finite) {
            return canvas::nothing_to_draw();
        }
        let x = Axis::covering(values().chain(self.level), false, 0.04);
        let y = Axis::rows(self.rows.iter().map(|label| shorten(label)));
        let row_height = LANE * self.series.len() as u32 + GAP;
        let lane = f64::from(LANE) / f64::from(row_height);
        let height = row_height * self.rows.len() as u32;
        let plot =
            Frame { x: &x, y: &y, x_title: &self.x_title, y_title: None, height }.draw(|plot| {
                let area = plot.plotting_area();
                if let Some(level) = self.level {
                    area.draw(&PathElement::new(
                        [(level, -1.0), (level, self.rows.len() as f64)],
                        canvas::guide(),
                    ))?;
                }
                for &Entry { row, series, values: [estimate, lower, upper] } in &self.entries {
                    let colour = canvas::colour(series);
                    let y =
                        row as f64 + lane * (series as f64 - (self.series.len() - 1) as f64 / 2.0);
                    if lower < upper {
                        area.draw(&PathElement::new(
                            [(lower, y), (upper, y)],
                            colour.stroke_width(5),
                        ))?;
                    }
                    if !estimate.is_finite() {
                        continue;
                    }
                    if mark == Mark::Bar {
                        let corners = [(0.0, y - 0.45 * lane), (estimate, y + 0.45 * lane)];
                        area.draw(&Rectangle::new(corners, colour.filled()))?;
                    } else {
                        area.draw(&Circle::new((estimate, y), 9, colour.filled()))?;
                    }
                }
                Ok(())
            });
        html! {
            (canvas::legend(&self.series, |_| vec![mark]))
            (plot)
            @if self.has_more { p.aside { "Only the first " (MOST_ROWS) " rows are drawn." } }
        }
    }
}

fn shorten(label: &str) -> String {
    match label.char_indices().nth(LONGEST_LABEL) {
        Some((end, _)) => format!("{}…", &label[..end]),
        None => label.into(),
    }
}
