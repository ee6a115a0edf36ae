//! Charts of lines, steps and bands against a shared x axis.

use maud::{Markup, html};
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{self, Chart, Drawn, Frame, Mark, Plot};

const HEIGHT: u32 = 520;

/// Part of a chart. Series with one name share a colour and an entry in the legend.
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    mark: Mark,
    is_stepped: bool,
    points: Vec<Point>,
}

/// Only in a band do `low` and `high` differ.
#[derive(Clone, Copy, Debug)]
struct Point {
    x: f64,
    low: f64,
    high: f64,
}

impl Series {
    /// A line through points `(x, y)`.
    pub fn line(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { mark: Mark::Line, ..Self::band(name, points.into_iter().map(|(x, y)| (x, y, y))) }
    }

    /// A dot at each point `(x, y)`.
    pub fn dots(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { mark: Mark::Dot, ..Self::line(name, points) }
    }

    /// A line that holds each value until the next.
    pub fn steps(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { is_stepped: true, ..Self::line(name, points) }
    }

    /// The area between two lines, from points `(x, lower, upper)`.
    pub fn band(
        name: impl Into<String>,
        points: impl IntoIterator<Item = (f64, f64, f64)>,
    ) -> Self {
        let points = points.into_iter().map(|(x, low, high)| Point { x, low, high }).collect();
        Self { name: name.into(), mark: Mark::Band, is_stepped: false, points }
    }

    /// A dashed line across the whole chart.
    pub fn level(name: impl Into<String>, y: f64) -> Self {
        Self::line(name, [(f64::NEG_INFINITY, y), (f64::INFINITY, y)]).dashed()
    }

    /// Draws the line in dashes.
    pub fn dashed(self) -> Self {
        Self { mark: Mark::Dashes, ..self }
    }

    /// Whether a point has a place. A band may run off the chart, but a line breaks there.
    fn can_draw(&self, point: Point, x: &Axis, y: &Axis) -> bool {
        (x.shows(point.x) || point.x.is_infinite())
            && if self.mark == Mark::Band { point.low <= point.high } else { y.shows(point.low) }
    }

    fn draw(&self, plot: &mut Plot<'_, '_>, x: &Axis, y: &Axis, colour: RGBColor) -> Drawn<()> {
        let stretches = self.points.split(|&point| !self.can_draw(point, x, y));
        for points in stretches.filter(|points| !points.is_empty()) {
            let points = thin(points, x);
            let mut path = Vec::new();
            for (index, point) in points.iter().enumerate() {
                if self.is_stepped && index > 0 {
                    path.push((point.x, points[index - 1].low));
                }
                path.push((point.x, point.low));
            }
            let area = plot.plotting_area();
            match self.mark {
                Mark::Band => {
                    path.extend(points.iter().rev().map(|point| (point.x, point.high)));
                    area.draw(&Polygon::new(path, colour.mix(0.18)))?;
                }
                Mark::Line if path.len() > 1 => {
                    area.draw(&PathElement::new(path, colour.stroke_width(4)))?
                }
                Mark::Dashes if path.len() > 1 => {
                    area.draw(&DashedPathElement::new(path, 14, 10, colour.stroke_width(3)))?;
                }
                _ => path
                    .into_iter()
                    .try_for_each(|at| area.draw(&Circle::new(at, 7, colour.filled())))?,
            }
        }
        Ok(())
    }
}

/// Of the points in each pixel's width, keeps the first, the last and the extremes.
fn thin(points: &[Point], x: &Axis) -> Vec<Point> {
    let pixel = |point: &Point| (x.share(point.x) * f64::from(canvas::WIDTH / 2)) as u32;
    let mut kept = Vec::new();
    for group in points.chunk_by(|one, next| pixel(one) == pixel(next)) {
        let lowest = (0..group.len()).min_by(|&a, &b| group[a].low.total_cmp(&group[b].low));
        let highest = (0..group.len()).max_by(|&a, &b| group[a].high.total_cmp(&group[b].high));
        let mut indices = vec![0, lowest.unwrap_or(0), highest.unwrap_or(0), group.len() - 1];
        indices.sort_unstable();
        indices.dedup();
        kept.extend(indices.into_iter().map(|index| group[index]));
    }
    kept
}

/// Lines, steps and bands against a shared x axis.
#[derive(Clone, Debug, Default)]
pub struct LineChart {
    x_title: String,
    y_title: String,
    log_x: bool,
    log_y: bool,
    y_from_zero: bool,
    y_range: Option<[f64; 2]>,
    series: Vec<Series>,
}

impl LineChart {
    /// A chart with titled axes and no series.
    pub fn new(x_title: impl Into<String>, y_title: impl Into<String>) -> Self {
        Self { x_title: x_title.into(), y_title: y_title.into(), ..Self::default() }
    }

    /// Makes the x axis logarithmic.
    pub fn log_x(self) -> Self {
        Self { log_x: true, ..self }
    }

    /// Makes the y axis logarithmic.
    pub fn log_y(self) -> Self {
        Self { log_y: true, ..self }
    }

    /// Makes the y axis include zero.
    pub fn y_from_zero(self) -> Self {
        Self { y_from_zero: true, ..self }
    }

    /// Fixes the y axis. Values beyond it are drawn at its edge.
    pub fn y_range(self, lower: f64, upper: f64) -> Self {
        Self { y_range: Some([lower, upper]), ..self }
    }

    /// Adds a series.
    pub fn with(mut self, series: Series) -> Self {
        self.series.push(series);
        self
    }
}

impl Chart for LineChart {
    fn draw(&self) -> Markup {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let x = Axis::covering(points().map(|point| point.x), self.log_x, 0.0);
        let heights = points()
            .filter(|point| x.shows(point.x) || point.x.is_infinite())
            .flat_map(|point| [point.low, point.high]);
        let y = match self.y_range {
            Some(range) => Axis::covering(range.into_iter(), self.log_y, 0.0),
            None => {
                Axis::covering(heights.chain(self.y_from_zero.then_some(0.0)), self.log_y, 0.04)
            }
        };
        if !points().any(|point| x.shows(point.x) && (y.shows(point.low) || y.shows(point.high))) {
            return canvas::nothing_to_draw();
        }
        let mut names = Vec::new();
        let mut coloured: Vec<_> = self
            .series
            .iter()
            .map(|series| (canvas::index_of(&mut names, &series.name), series))
            .collect();
        coloured.sort_by_key(|(_, series)| series.mark != Mark::Band);
        let marks = |index| {
            coloured.iter().filter(|each| each.0 == index).map(|each| each.1.mark).collect()
        };
        let (x_title, y_title) = (self.x_title.as_str(), Some(self.y_title.as_str()));
        let plot = Frame { x: &x, y: &y, x_title, y_title, height: HEIGHT }.draw(|plot| {
            coloured
                .iter()
                .try_for_each(|&(index, series)| series.draw(plot, &x, &y, canvas::colour(index)))
        });
        html! { (canvas::legend(&names, marks)) (plot) }
    }
}
