//! The search for the tree with the highest total score (Athey and Wager, 2021).
//!
//! A greedy cut misses a rule that shows only in two features together. So each node also tries the
//! first cut of the best two levels, found exactly on coarse bins. Each cut is then chosen again
//! with all else held fixed, and those that gain no more than luck would are pruned.

use kwik_bounds::Moments;

use crate::bins::{Binned, COARSE, Cut, LEAST_LUCK, Mask, add, best_cut, best_option, has, totals};
use crate::outcomes::Stop;
use crate::tree::Tree;
use crate::trial::{Error, Feature};

/// Pairs are sought among this many features: those that do best alone.
const FEATURES_PAIRED: usize = 32;
/// What a cut must gain, in multiples of what luck gives. Cross-validation is noisy itself, so it
/// leaves the first only for one that does better by `CONVINCING` standard errors.
const PENALTIES: [f64; 5] = [0.85, f64::INFINITY, 1.3, 0.6, 0.4];
const CONVINCING: f64 = 1.5;
const FOLDS: usize = 4;
/// From a choice among n features and arms, luck gains about this much more, times √ln n.
const LUCK_OF_CHOICE: f64 = 0.235;

#[derive(Clone)]
enum Node {
    Leaf(usize),
    /// A feature, the bins that take the first branch, and the branches.
    Split(usize, Mask, Box<[Node; 2]>),
}

/// Rows are known here by their places in `scores`.
pub(crate) struct Search<'a> {
    features: Vec<Binned>,
    /// For each row, the score of each of `arms` and then a 1, so that sums count their rows.
    scores: Vec<f64>,
    arms: Vec<usize>,
    width: usize,
    /// The deviation of the difference between two arms' scores.
    noise: f64,
    fewest: f64,
    stop: Stop<'a>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        (features, rows): (&[Feature], &[u32]),
        arms: Vec<usize>,
        score: impl Fn(usize, usize) -> f64,
        stop: Stop<'a>,
    ) -> Self {
        let (mut scores, mut variance) = (Vec::with_capacity(rows.len() * (arms.len() + 1)), 0.0);
        for &row in rows {
            scores.extend(arms.iter().map(|&arm| score(row as usize, arm)));
            variance +=
                Moments::from_iter(scores[scores.len() - arms.len()..].iter().copied()).variance();
            scores.push(1.0);
        }
        Self {
            features: features.iter().map(|feature| Binned::new(feature, rows)).collect(),
            noise: (2.0 * variance / rows.len().max(1) as f64).sqrt(),
            fewest: (rows.len() as f64 / 200.0).max(20.0),
            width: arms.len() + 1,
            scores,
            arms,
            stop,
        }
    }

    /// The tree of at most `levels` that cross-validation favours. `persons` has each row's.
    pub(crate) fn validated(&self, levels: usize, persons: &[usize]) -> Result<Tree, Error> {
        let mut held_out = vec![vec![0.0; persons.last().map_or(0, |it| it + 1)]; PENALTIES.len()];
        for fold in 0..FOLDS {
            let (held, kept): (Vec<_>, Vec<_>) =
                (0..persons.len()).partition(|&row| persons[row] % FOLDS == fold);
            let grown = self.grow(&kept, levels)?;
            for (scores, penalty) in held_out.iter_mut().zip(PENALTIES) {
                let tree = self.pruned(&grown, &kept, penalty).0;
                held.iter().for_each(|&row| scores[persons[row]] += self.score(&tree, row));
            }
        }
        let mut best = (PENALTIES[0], 0.0);
        for (scores, penalty) in held_out.iter().zip(PENALTIES) {
            let gains = scores.iter().zip(&held_out[0]).map(|(own, usual)| own - usual);
            let gains = Moments::from_iter(gains);
            let assured = gains.mean() - CONVINCING * gains.standard_error();
            if assured > best.1 {
                best = (penalty, assured);
            }
        }
        self.fitted(levels, best.0)
    }

    /// The tree for all the rows, under one penalty.
    pub(crate) fn fitted(&self, levels: usize, penalty: f64) -> Result<Tree, Error> {
        let rows = Vec::from_iter(0..self.scores.len() / self.width);
        let grown = self.grow(&rows, if penalty.is_finite() { levels } else { 0 })?;
        let tree = self.refined(self.pruned(&grown, &rows, penalty).0, &rows);
        Ok(self.tree(&self.pruned(&tree, &rows, penalty).0))
    }

    fn tree(&self, node: &Node) -> Tree {
        match node {
            Node::Leaf(option) => Tree::Leaf { action: self.arms[*option] as u32 },
            Node::Split(feature, mask, branches) => {
                let [then, otherwise] = branches.each_ref().map(|it| self.tree(it).into());
                let test = self.features[*feature].test(*mask);
                Tree::Split { feature: *feature as u32, test, then, otherwise }
            }
        }
    }

    fn grow(&self, rows: &[usize], levels: usize) -> Result<Node, Error> {
        (!(self.stop)()).then_some(()).ok_or(Error::Stopped)?;
        let (table, leaf) = (self.table(rows), self.leaf(rows));
        if levels == 0 {
            return Ok(leaf.0);
        }
        let cuts = self.cuts(rows, &table, self.width);
        let mut firsts = Vec::from_iter(cuts.first().map(|(feature, cut)| (*feature, cut.mask)));
        if levels > 1 {
            let mut features = Vec::from_iter(0..self.features.len());
            features
                .sort_by_key(|it| cuts.iter().position(|cut| cut.0 == *it).unwrap_or(usize::MAX));
            features.truncate(FEATURES_PAIRED);
            firsts.extend(self.first_of_two(rows, &table, &features));
            firsts.dedup();
        }
        let mut best = (leaf.0, f64::NEG_INFINITY);
        for (feature, mask) in firsts {
            let [own, others] = self.divide(rows, feature, mask);
            let branches = [self.grow(&own, levels - 1)?, self.grow(&others, levels - 1)?];
            let node = Node::Split(feature, mask, branches.into());
            let node = if levels > 1 { self.refined(node, rows) } else { node };
            let total = self.pruned(&node, rows, 0.5).1;
            if total > best.1 {
                best = (node, total);
            }
        }
        Ok(best.0)
    }

    /// Each feature's best cut of `table`, less its luck, from the best down.
    fn cuts(&self, rows: &[usize], table: &[f64], width: usize) -> Vec<(usize, Cut)> {
        let of_feature = |(feature, binned): (usize, &Binned)| {
            let mut histogram = vec![0.0; binned.coarse.len() * width];
            for (&row, scores) in rows.iter().zip(table.chunks_exact(width)) {
                add(&mut histogram[binned.codes[row] as usize * width..], scores);
            }
            Some((feature, self.cut(&histogram, width, binned, rows.len() as f64)?))
        };
        let mut cuts: Vec<_> = self.features.iter().enumerate().filter_map(of_feature).collect();
        cuts.sort_by(|a, b| b.1.total.total_cmp(&a.1.total));
        cuts
    }

    /// The first cut of the best tree of two levels.
    fn first_of_two(
        &self,
        rows: &[usize],
        table: &[f64],
        among: &[usize],
    ) -> Option<(usize, Mask)> {
        let (width, binned) =
            (self.width, Vec::from_iter(among.iter().map(|&it| &self.features[it])));
        let coarse =
            |it: &&Binned| rows.iter().map(|&row| it.coarse[it.codes[row] as usize]).collect();
        let codes: Vec<Vec<u8>> = binned.iter().map(coarse).collect();
        // For each feature and first cut, the best total so far on each side.
        let untried =
            |it: &&Binned| it.coarse_masks().into_iter().map(|it| (it, [f64::MIN; 2])).collect();
        let mut found: Vec<Vec<(Mask, [f64; 2])>> = binned.iter().map(untried).collect();
        for (one, other) in (0..among.len()).flat_map(|one| (0..=one).map(move |it| (one, it))) {
            let mut joint = vec![0.0; COARSE * COARSE * width];
            for ((&a, &b), scores) in
                codes[one].iter().zip(&codes[other]).zip(table.chunks_exact(width))
            {
                add(&mut joint[(a as usize * COARSE + b as usize) * width..], scores);
            }
            for (first, second, is_swapped) in [(one, other, false), (other, one, true)] {
                for (mask, best) in &mut found[first] {
                    let mut sides = [(); 2].map(|()| vec![0.0; COARSE * width]);
                    for (cell, sums) in joint.chunks_exact(width).enumerate() {
                        let (a, b) = (cell / COARSE, cell % COARSE);
                        let (outer, inner) = if is_swapped { (b, a) } else { (a, b) };
                        add(&mut sides[usize::from(has(*mask, outer))][inner * width..], sums);
                    }
                    for (best, side) in best.iter_mut().zip(sides) {
                        *best = best.max(self.best_total(&side, binned[second]));
                    }
                }
            }
        }
        let noise = self.noise_of(rows.len() as f64);
        let all = found.iter().enumerate().flat_map(|(place, cuts)| {
            let luck = binned[place].luck() * noise;
            let cuts = cuts.iter().filter(|(_, best)| best.iter().all(|&it| it > f64::MIN));
            cuts.map(move |(mask, best)| (place, *mask, best[0] + best[1] - luck))
        });
        let (place, mask, _) =
            all.reduce(|best, next| if next.2 > best.2 { next } else { best })?;
        let bins = binned[place].coarse.iter().enumerate();
        let fine = bins.filter(|(_, coarse)| has(mask, **coarse as usize)).map(|(bin, _)| 1 << bin);
        Some((among[place], fine.sum()))
    }

    /// Of a leaf or one cut, for the rows in `histogram`.
    fn best_total(&self, histogram: &[f64], binned: &Binned) -> f64 {
        let all = totals(histogram, self.width);
        let rows = all[self.width - 1];
        if rows < self.fewest {
            return f64::MIN;
        }
        let cut = self.cut(histogram, self.width, binned, rows);
        cut.map_or(f64::MIN, |cut| cut.total).max(best_option(&all).1)
    }

    /// The best cut, less its luck. There is only one way to take the blanks, which has less luck.
    fn cut(&self, histogram: &[f64], width: usize, binned: &Binned, rows: f64) -> Option<Cut> {
        let noise = self.noise_of(rows);
        let bonus = (binned.luck() - LEAST_LUCK) * noise;
        let cut = best_cut(histogram, width, binned.is_ordered, (self.fewest, bonus))?;
        Some(Cut { total: cut.total - binned.luck() * noise, ..cut })
    }

    /// Chooses each cut again, between its two branches as they stand.
    fn refined(&self, node: Node, rows: &[usize]) -> Node {
        let Node::Split(_, _, branches) = node else { return self.leaf(rows).0 };
        let scores =
            |&row: &usize| [self.score(&branches[0], row), self.score(&branches[1], row), 1.0];
        let table: Vec<_> = rows.iter().flat_map(scores).collect();
        let Some(&(feature, cut)) = self.cuts(rows, &table, 3).first() else {
            return self.refined(branches[best_option(&totals(&table, 3)).0].clone(), rows);
        };
        let sides = self.divide(rows, feature, cut.mask);
        let refined = |side: usize| self.refined(branches[cut.options[side]].clone(), &sides[side]);
        Node::Split(feature, cut.mask, [0, 1].map(refined).into())
    }

    /// The best part of a tree when each cut has its cost, with its total less those costs.
    fn pruned(&self, node: &Node, rows: &[usize], penalty: f64) -> (Node, f64) {
        let leaf = self.leaf(rows);
        let Node::Split(feature, mask, branches) = node else { return leaf };
        let sides = self.divide(rows, *feature, *mask);
        let [own, other] = [0, 1].map(|side| self.pruned(&branches[side], &sides[side], penalty));
        let choices = 1 + self.features.len() * (self.arms.len().max(2) - 1);
        let choice = LUCK_OF_CHOICE * (choices as f64).ln().sqrt();
        let luck = (self.features[*feature].luck() + choice) * self.noise_of(rows.len() as f64);
        let total = own.1 + other.1 - penalty * luck;
        match total > leaf.1 + 1e-9 * leaf.1.abs() {
            true => (Node::Split(*feature, *mask, [own.0, other.0].into()), total),
            false => leaf,
        }
    }

    fn leaf(&self, rows: &[usize]) -> (Node, f64) {
        let mut sums = vec![0.0; self.width];
        rows.iter().for_each(|&row| add(&mut sums, &self.scores[row * self.width..]));
        let (option, total) = best_option(&sums);
        (Node::Leaf(option), total)
    }

    fn score(&self, node: &Node, row: usize) -> f64 {
        match node {
            Node::Leaf(option) => self.scores[row * self.width + option],
            Node::Split(feature, mask, branches) => {
                self.score(&branches[usize::from(!self.passes(row, *feature, *mask))], row)
            }
        }
    }

    fn passes(&self, row: usize, feature: usize, mask: Mask) -> bool {
        has(mask, self.features[feature].codes[row].into())
    }

    fn divide(&self, rows: &[usize], feature: usize, mask: Mask) -> [Vec<usize>; 2] {
        rows.iter().partition::<Vec<_>, _>(|&&row| self.passes(row, feature, mask)).into()
    }

    fn table(&self, rows: &[usize]) -> Vec<f64> {
        rows.iter()
            .flat_map(|&row| &self.scores[row * self.width..][..self.width])
            .copied()
            .collect()
    }

    fn noise_of(&self, rows: f64) -> f64 {
        self.noise * rows.sqrt()
    }
}
