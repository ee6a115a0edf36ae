//! What the learners leave unexplained, drawn from real transitions that were alike.
//!
//! A regression tree splits the pairs wherever the residuals differ in mean or in size. A draw
//! takes all the residuals of one real transition in the pair's leaf, so it keeps their shape, and
//! the tie between, say, what was sold and what was earned. It also mends the learners' bias.

use crate::transitions::sample;

const BINS: usize = 48;
const LEAST_LEAF: usize = 16;
/// How many times the residuals' variance a split must explain: about five standard errors.
const SIGNIFICANCE: f64 = 25.0;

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
    pub(super) fn new(pairs: &[Vec<f64>], residuals: Vec<Vec<f64>>, weights: &[f64]) -> Self {
        let share = |output: usize| {
            let squares: f64 =
                residuals.iter().map(|row| (row[output] * weights[output]).powi(2)).sum();
            squares / residuals.len() as f64
        };
        let mut noisy: Vec<_> = (0..weights.len()).map(|output| (output, share(output))).collect();
        noisy.retain(|&(_, share)| share > 1e-6);
        noisy.sort_by(|a, b| b.1.total_cmp(&a.1));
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
            } else if let Some(&(output, _)) = noisy.first() {
                let residual = |row: &u32| residuals[*row as usize][output];
                rows.sort_by(|a, b| residual(a).total_cmp(&residual(b)));
            }
            place += 1;
        }
        Self { nodes, residuals, zeros: vec![0.0; weights.len()] }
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

    /// The axis, and the last bin on the left, of the split that explains most, if it is significant.
    fn best_split(&self, rows: &[u32]) -> Option<(usize, usize)> {
        let width = self.targets[*rows.first()? as usize].len();
        let count = rows.len() as f64;
        let add =
            |sums: &mut [f64], row: &[f64]| sums.iter_mut().zip(row).for_each(|(s, x)| *s += x);
        let (mut total, mut squares) = (vec![0.0; width], 0.0);
        for targets in rows.iter().map(|&row| &self.targets[row as usize]) {
            add(&mut total, targets);
            squares += targets.iter().map(|x| x * x).sum::<f64>();
        }
        let variance = (squares - total.iter().map(|sum| sum * sum / count).sum::<f64>()) / count;

        let (mut best, mut most) = (None, (SIGNIFICANCE * variance / 2.0).max(1e-3));
        for (axis, edges) in self.edges.iter().enumerate() {
            let (mut counts, mut sums) = ([0; BINS + 1], vec![0.0; (BINS + 1) * width]);
            for &row in rows {
                let bin = self.bin(row, axis);
                counts[bin] += 1;
                add(&mut sums[bin * width..], &self.targets[row as usize]);
            }
            let (mut on_left, mut left) = (0, vec![0.0; width]);
            for bin in 0..edges.len() {
                on_left += counts[bin];
                add(&mut left, &sums[bin * width..]);
                if on_left.min(rows.len() - on_left) < LEAST_LEAF {
                    continue;
                }
                let share = on_left as f64 / count;
                let gaps =
                    left.iter().zip(&total).map(|(left, total)| (left - share * total).powi(2));
                let explained = gaps.sum::<f64>() / (count * share * (1.0 - share));
                if explained > most {
                    (best, most) = (Some((axis, bin)), explained);
                }
            }
        }
        best
    }
}
