//! The observations of a [`Lipschitz`](super::Lipschitz) learner, in k-d trees, so that a search
//! passes over those too far away to matter.

use crate::Interval;
use crate::vector::distance;

const LEAF_ROWS: usize = 32;

/// Trees of 2^k rows, which merge like the digits of a counter (Bentley and Saxe). They stay
/// balanced in whatever order the rows come. A row is an input and then its label.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Cones(Vec<Tree>);

#[derive(Clone, Debug, PartialEq)]
struct Tree {
    count: usize,
    /// The least and the greatest of each column.
    ranges: Vec<(f64, f64)>,
    /// A leaf has rows, one after another, and any other tree has two halves.
    rows: Vec<f64>,
    halves: Vec<Tree>,
}

/// What the cones that were met so far say of one input.
pub(super) struct Search<'a, F> {
    input: &'a [f64],
    /// A cone's radius at a distance. It must not fall as that grows.
    radius_at: F,
    pub(super) range: Interval,
    pub(super) least_radius: f64,
}

impl Cones {
    pub(super) fn push(&mut self, input: &[f64], label: f64) {
        let (mut rows, width) = ([input, &[label]].concat(), input.len() + 1);
        while let Some(tree) = self.0.pop_if(|tree| tree.count * width <= rows.len()) {
            tree.empty_into(&mut rows);
        }
        self.0.push(Tree::new(&mut rows.chunks(width).collect::<Vec<_>>()));
    }

    /// Finds just what a look at every cone would.
    pub(super) fn search<'a, F: Fn(f64) -> f64>(
        &self,
        input: &'a [f64],
        radius_at: F,
    ) -> Search<'a, F> {
        let range = Interval { lower: f64::NEG_INFINITY, upper: f64::INFINITY };
        let mut search = Search { input, radius_at, range, least_radius: f64::INFINITY };
        search.visit(&self.0);
        search
    }
}

impl Tree {
    fn new(rows: &mut [&[f64]]) -> Self {
        let count = rows.len();
        let range = |column: usize| {
            let values = rows.iter().map(|row| row[column]);
            values.fold((f64::MAX, f64::MIN), |(least, most), x| (least.min(x), most.max(x)))
        };
        let ranges: Vec<_> = (0..rows[0].len()).map(range).collect();
        if count <= LEAF_ROWS {
            return Self { count, ranges, rows: rows.concat(), halves: Vec::new() };
        }
        let width = |axis: &usize| ranges[*axis].1 - ranges[*axis].0;
        let axis = (0..ranges.len() - 1).max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or(0);
        rows.select_nth_unstable_by(count / 2, |a, b| a[axis].total_cmp(&b[axis]));
        let halves = rows.chunks_mut(count / 2).map(Self::new).collect();
        Self { count, ranges, rows: Vec::new(), halves }
    }

    fn empty_into(self, rows: &mut Vec<f64>) {
        rows.extend(self.rows);
        self.halves.into_iter().for_each(|half| half.empty_into(rows));
    }

    /// Summed as [`distance`] is, so that rounding cannot put it above the distance to any row.
    fn distance_from(&self, input: &[f64]) -> f64 {
        let gaps = input.iter().zip(&self.ranges).map(|(x, range)| x - x.clamp(range.0, range.1));
        gaps.map(|gap| gap * gap).sum::<f64>().sqrt()
    }
}

impl<F: Fn(f64) -> f64> Search<'_, F> {
    fn visit(&mut self, trees: &[Tree]) {
        let reach = |tree| ((self.radius_at)(Tree::distance_from(tree, self.input)), tree);
        let mut nearest_first: Vec<_> = trees.iter().map(reach).collect();
        nearest_first.sort_by(|a, b| a.0.total_cmp(&b.0));
        let dimensions = self.input.len();
        for (radius, tree) in nearest_first {
            let (least, most) = tree.ranges[dimensions];
            if radius >= self.least_radius
                && most - radius <= self.range.lower
                && least + radius >= self.range.upper
            {
                continue;
            }
            for row in tree.rows.chunks_exact(dimensions + 1) {
                let radius = (self.radius_at)(distance(self.input, row));
                self.range.lower = self.range.lower.max(row[dimensions] - radius);
                self.range.upper = self.range.upper.min(row[dimensions] + radius);
                self.least_radius = self.least_radius.min(radius);
            }
            self.visit(&tree.halves);
        }
    }
}
