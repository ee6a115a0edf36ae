//! What the learners leave unexplained, drawn from real transitions that were alike.
//!
//! A regression tree splits the pairs wherever the residuals differ in mean or in size. A draw
//! takes all the residuals of one real transition in the pair's leaf, so it keeps their shape, and
//! the ties between inputs. It also mends the learners' bias.

use crate::transitions::{moments, sample};

const BINS: usize = 48;
const LEAST_LEAF: f64 = 16.0;
/// The standard errors by which the two sides of a split must differ.
const SIGNIFICANCE: f64 = 4.5;
/// No split is made to explain less than this, in variances of an output.
const NEGLIGIBLE: f64 = 0.01;

enum Node {
    Split {
        axis: usize,
        threshold: f64,
        children: usize,
    },
    /// Rows in the order of their noisiest residual, so that one draw means much the same in any leaf.
    Leaf(Vec<u32>),
}

pub(super) struct Noise {
    /// Whether noise is a fair part of how some input changes.
    pub(super) is_large: bool,
    nodes: Vec<Node>,
    residuals: Vec<Vec<f64>>,
    /// The residuals where there are no transitions.
    zeros: Vec<f64>,
}

/// The rows as a split sees them.
struct Binned {
    /// For each axis, the upper edge of each bin but the last.
    edges: Vec<Vec<f64>>,
    bins: Vec<Vec<u8>>,
    /// Each row's residuals that matter and their sizes, as shares of the outputs' own spread.
    targets: Vec<Vec<f64>>,
}

impl Noise {
    /// `weights` has the reciprocal of each output's standard deviation, or 0 if it does not matter.
    pub(super) fn new(pairs: &[Vec<f64>], mut residuals: Vec<Vec<f64>>, weights: &[f64]) -> Self {
        let share = |output: usize| {
            let squares: f64 =
                residuals.iter().map(|row| (row[output] * weights[output]).powi(2)).sum();
            squares / residuals.len() as f64
        };
        let mut noisy: Vec<_> = (0..weights.len()).map(|output| (output, share(output))).collect();
        noisy.retain(|&(_, share)| share > 1e-6);
        let of_inputs = noisy.iter().filter(|noisy| noisy.0 + 1 < weights.len());
        let noisiest = of_inputs.max_by(|a, b| a.1.total_cmp(&b.1));
        let targets = residuals.iter().map(|row| {
            let scaled = noisy.iter().map(|&(output, _)| row[output] * weights[output]);
            scaled.flat_map(|residual| [residual, residual.abs()]).collect()
        });
        let binned = Binned::new(pairs, targets.collect());

        let mut nodes = vec![Node::Leaf((0..pairs.len() as u32).collect())];
        let mut place = 0;
        while let Some(Node::Leaf(rows)) = nodes.get_mut(place) {
            if let Some((axis, bin)) = binned.best_split(rows) {
                let (left, right) = rows.iter().partition(|&&row| binned.bin(row, axis) <= bin);
                let (threshold, children) = (binned.edges[axis][bin], nodes.len());
                nodes[place] = Node::Split { axis, threshold, children };
                nodes.extend([Node::Leaf(left), Node::Leaf(right)]);
            } else if let Some(&(output, _)) = noisiest {
                let residual = |row: &u32| residuals[*row as usize][output];
                rows.sort_by(|a, b| residual(a).total_cmp(&residual(b)));
            }
            place += 1;
        }
        // Only the mean of a reward matters to a plan, and its noise would slow planning down.
        for node in &nodes {
            let Node::Leaf(rows) = node else { continue };
            let reward = weights.len() - 1;
            let (mean, _) = moments(rows.iter().map(|&row| residuals[row as usize][reward]));
            rows.iter().for_each(|&row| residuals[row as usize][reward] = mean);
        }
        let is_large =
            noisy.iter().any(|&(output, share)| output + 1 < weights.len() && share > 0.04);
        Self { is_large, nodes, residuals, zeros: vec![0.0; weights.len()] }
    }

    /// The residuals at `quantile`, from 0 to 1, among the transitions like `pair`.
    pub(super) fn draw(&self, pair: &[f64], quantile: f64) -> &[f64] {
        let mut place = 0;
        loop {
            match &self.nodes[place] {
                Node::Split { axis, threshold, children } => {
                    place = children + usize::from(pair[*axis] > *threshold);
                }
                Node::Leaf(rows) => {
                    let row = rows.get((quantile * rows.len() as f64) as usize);
                    return row.map_or(&self.zeros, |&row| &self.residuals[row as usize]);
                }
            }
        }
    }
}

impl Binned {
    fn new(pairs: &[Vec<f64>], targets: Vec<Vec<f64>>) -> Self {
        let some = sample(&pairs.iter().collect::<Vec<_>>(), 4096);
        let edges_of = |axis: usize| {
            let mut values: Vec<_> = some.iter().map(|pair| pair[axis]).collect();
            values.sort_by(f64::total_cmp);
            let mut edges: Vec<_> =
                (0..BINS).map(|bin| values[bin * values.len() / BINS]).collect();
            values.dedup();
            edges.dedup();
            if values.len() <= BINS { values } else { edges }
        };
        let edges: Vec<_> = (0..pairs.first().map_or(0, Vec::len)).map(edges_of).collect();
        let bins = pairs.iter().map(|pair| {
            let bin = |(edges, x): (&Vec<f64>, &f64)| edges.partition_point(|edge| edge < x) as u8;
            edges.iter().zip(pair).map(bin).collect()
        });
        Self { bins: bins.collect(), edges, targets }
    }

    fn bin(&self, row: u32, axis: usize) -> usize {
        usize::from(self.bins[row as usize][axis])
    }

    /// The axis, and the last bin on the left, of the split that explains most beyond luck.
    fn best_split(&self, rows: &[u32]) -> Option<(usize, usize)> {
        let width = self.targets[*rows.first()? as usize].len();
        let (mut best, mut most) = (None, NEGLIGIBLE);
        for (axis, edges) in self.edges.iter().enumerate() {
            // Each bin's sums, and then the running totals up to each bin.
            let mut sums = vec![Sums::default(); (edges.len() + 1) * width];
            for &row in rows {
                let of_bin = sums[self.bin(row, axis) * width..].iter_mut();
                of_bin
                    .zip(&self.targets[row as usize])
                    .for_each(|(sums, &x)| sums.add(Sums([1.0, x, x * x])));
            }
            for place in width..sums.len() {
                let before = sums[place - width];
                sums[place].add(before);
            }
            let totals = &sums[edges.len() * width..];
            for bin in 0..edges.len() {
                let sides = sums[bin * width..].iter().zip(totals);
                let explained = sides.map(|(left, total)| left.explained(*total)).sum();
                if explained > most {
                    (best, most) = (Some((axis, bin)), explained);
                }
            }
        }
        best
    }
}

/// The count, the sum and the sum of squares of one target.
#[derive(Clone, Copy, Default)]
struct Sums([f64; 3]);

impl Sums {
    fn add(&mut self, other: Self) {
        self.0 = std::array::from_fn(|place| self.0[place] + other.0[place]);
    }

    /// The sum of squares explained by splitting these rows off from `total`, or 0 if it may be luck.
    fn explained(self, total: Self) -> f64 {
        let rest: [f64; 3] = std::array::from_fn(|place| total.0[place] - self.0[place]);
        let [(n, mean, variance), (m, other_mean, other_variance)] =
            [self.0, rest].map(|[n, sum, squares]| (n, sum / n, squares / n - (sum / n).powi(2)));
        // Student's test is fooled by one outlier, and Welch's by a side that missed a rare event.
        let (student, welch) =
            (variance / m + other_variance / n, variance / n + other_variance / m);
        let square = (mean - other_mean).powi(2);
        let is_significant =
            n.min(m) >= LEAST_LEAF && square > SIGNIFICANCE.powi(2) * student.max(welch);
        if is_significant { square * n * m / (n + m) } else { 0.0 }
    }
}
