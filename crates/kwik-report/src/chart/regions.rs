//! A plane cut into cells, each of which belongs to a class.

use maud::{Markup, html};
use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{self, Chart, Frame};

const HEIGHT: u32 = 760;
/// More classes than this are taken to be in order, and get shades that run from dark to light.
const MOST_UNORDERED: usize = 4;
const SHADES: [[f64; 3]; 4] =
    [[59.0, 28.0, 110.0], [11.0, 107.0, 181.0], [38.0, 166.0, 110.0], [240.0, 205.0, 40.0]];
const MOST_NAMED: usize = 32;
/// The share of its colour that a faint cell keeps.
const FAINT: f64 = 0.25;

/// A rectangle of a [`RegionMap`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    /// Its left and right edges.
    pub x: [f64; 2],
    /// Its lower and upper edges.
    pub y: [f64; 2],
    /// The place of its class among the map's.
    pub class: usize,
    /// Whether it is drawn pale.
    pub is_faint: bool,
}

/// Rectangles that are coloured by their class.
#[derive(Clone, Debug)]
pub struct RegionMap {
    titles: [String; 2],
    classes: Vec<String>,
    regions: Vec<Region>,
}

impl RegionMap {
    /// `titles` are those of the x and the y axis.
    pub fn new(titles: [String; 2], classes: Vec<String>) -> Self {
        Self { titles, classes, regions: Vec::new() }
    }

    /// Adds a rectangle. One that continues the last is joined to it, which keeps the page small.
    pub fn add(&mut self, region: Region) {
        match self.regions.last_mut() {
            Some(last) if Region { x: region.x, ..*last } == region && last.x[1] == region.x[0] => {
                last.x[1] = region.x[1];
            }
            _ => self.regions.push(region),
        }
    }

    /// The shades are spread over the classes that are `drawn`.
    fn colour(&self, class: usize, drawn: &[usize]) -> RGBColor {
        if self.classes.len() <= MOST_UNORDERED {
            return canvas::colour(class);
        }
        let rank = drawn.partition_point(|&other| other < class);
        let place = (rank * (SHADES.len() - 1)) as f64 / (drawn.len().max(2) - 1) as f64;
        let below = (place as usize).min(SHADES.len() - 2);
        let (from, to, share) = (SHADES[below], SHADES[below + 1], place - below as f64);
        let [red, green, blue] = [0, 1, 2].map(|i| (from[i] + share * (to[i] - from[i])) as u8);
        RGBColor(red, green, blue)
    }
}

impl Chart for RegionMap {
    fn draw(&self) -> Markup {
        let is_drawn = |class: &usize| self.regions.iter().any(|it| it.class == *class);
        let drawn: Vec<_> = (0..self.classes.len()).filter(is_drawn).collect();
        let x = Axis::covering(self.regions.iter().flat_map(|it| it.x), false, 0.0);
        let y = Axis::covering(self.regions.iter().flat_map(|it| it.y), false, 0.0);
        let [x_title, y_title] = self.titles.each_ref().map(String::as_str);
        let y = if y_title.is_empty() { y.without_ticks() } else { y };
        let height = if y_title.is_empty() { HEIGHT / 6 } else { HEIGHT };
        let plot = Frame { x: &x, y: &y, x_title, y_title: Some(y_title), height }.draw(|plot| {
            self.regions.iter().try_for_each(|&Region { x, y, class, is_faint }| {
                let RGBColor(red, green, blue) = self.colour(class, &drawn);
                let kept = if is_faint { FAINT } else { 1.0 };
                let [red, green, blue] =
                    [red, green, blue].map(|it| (255.0 - kept * f64::from(255 - it)) as u8);
                let (corners, colour) = ([(x[0], y[0]), (x[1], y[1])], RGBColor(red, green, blue));
                plot.plotting_area().draw(&Rectangle::new(corners, colour.filled()))
            })
        });
        html! {
            ul.legend { @for &class in drawn.iter().step_by(drawn.len() / MOST_NAMED + 1) {
                @let RGBColor(red, green, blue) = self.colour(class, &drawn);
                li {
                    svg width="22" height="12" fill=(format!("rgb({red},{green},{blue})")) {
                        rect width="22" height="12" rx="2" {}
                    }
                    (self.classes[class])
                }
            } }
            (plot)
        }
    }
}
