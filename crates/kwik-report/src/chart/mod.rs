//! Charts, drawn as SVG.

mod axis;
mod canvas;
mod lines;
mod regions;
mod rows;

pub use canvas::Chart;
pub use lines::{LineChart, Series};
pub use regions::{Region, RegionMap};
pub use rows::{BarChart, IntervalPlot};
