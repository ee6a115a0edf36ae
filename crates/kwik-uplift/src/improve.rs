//! A rule that is chosen on some persons, and proved on the others.
//!
//! Half of the persons choose the tree. Often it is one arm for everyone, and the pilot could
//! already tell which. So the pilot's favourite has a share of delta and a bet of its own, on all the
//! other persons, and that bet is used if the half comes to the same rule.

use kwik_bounds::Moments;
use kwik_core::Delta;

use crate::evaluate::{Bets, Findings};
use crate::outcomes::{Outcomes, Stop};
use crate::scores::{Contrast, Design};
use crate::search::Search;
use crate::tree::Tree;
use crate::trial::{Error, Policy, Trial};

/// The most levels of a tree. Nobody reads a deeper one.
pub const MOST_LEVELS: usize = 5;
/// A tree is fitted to at most this many rows and cells, and uses the arms that do best over all.
const ROWS_SEARCHED: usize = 300_000;
const CELLS_SEARCHED: usize = 20_000_000;
const ARMS_SEARCHED: usize = 32;
/// Where propensities are not known, the search trusts this much of a guess, so that it keeps to
/// arms that the log tries.
const TRUST: f64 = 0.8;
/// The favourite's share of delta. It is greater once the pilot shows a gain of `CLEAR` standard
/// errors, since any better tree is then easily proved.
const FAVOURED: [f64; 2] = [0.5, 0.85];
const CLEAR: f64 = 3.0;
/// As [`Bets::deltas`].
const SHARES: [f64; 3] = [0.015, 0.92, 0.02];

/// A rule, and how it compares with the baseline.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Improvement {
    /// It is only a candidate, unless the gain's lower bound is above 0.
    pub tree: Tree,
    /// Whether it does what the baseline does in every row.
    pub is_the_baseline: bool,
    /// Its bounds and estimates.
    pub findings: Findings,
    /// What was seen at each leaf, among the persons that those come from.
    pub leaves: Vec<Leaf>,
}

/// The rows that reach one leaf.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Leaf {
    /// How many got each arm on offer.
    pub rows: Vec<u64>,
    /// Their mean outcomes, weighted by one over the propensities. NaN for an arm that none got.
    pub outcomes: Vec<f64>,
}

impl Trial {
    /// Finds a tree of at most `levels`, and bounds its gain over `baseline`.
    ///
    /// # Errors
    /// As [`Trial::evaluate`], and if `levels` is over [`MOST_LEVELS`].
    pub fn improve(
        &self,
        baseline: &Policy,
        levels: usize,
        delta: Delta,
        stop: Stop<'_>,
    ) -> Result<Improvement, Error> {
        (levels <= MOST_LEVELS).then_some(()).ok_or(Error::Depth(levels))?;
        [&Policy::Uniform, baseline].into_iter().try_for_each(|policy| self.check(policy))?;
        let (pilot, half, all) = (self.pilot(), self.persons() / 2, self.persons());
        let (favourite, of_pilot) = self.choose(pilot, 0, stop)?;
        let (tree, of_half) = self.choose(half, levels, stop)?;
        let arm = *favourite.leaves()[0];
        let (early, _) = self.preview((&Policy::Always(arm), baseline), pilot, &of_pilot);
        let is_clear = early.mean() > CLEAR * early.standard_error();
        let favoured =
            f64::from(!self.agrees(&favourite, baseline, pilot)) * FAVOURED[usize::from(is_clear)];
        let (first, mut outcomes, share) = match tree == favourite && favoured > 0.0 {
            true => (pilot, of_pilot, favoured),
            false => (half, of_half, 1.0 - favoured),
        };
        let rows = 0..self.rows.actions.len() as u32;
        let policy =
            Policy::Actions(rows.map(|it| *tree.action_in(&self.rows.features, it)).collect());
        let (design, deltas) =
            (Design::new(self, first), SHARES.map(|it| it * share * delta.get()));

        // The best stake for a normal sample, with one score at the floor added to its variance.
        let (earlier, floor) = self.preview((&policy, baseline), first, &outcomes);
        let reach = earlier.mean().max(0.0) - floor;
        let variance = earlier.variance() + reach * reach / first.max(1) as f64;
        let stake = reach * (-2.0 * deltas[1].ln() / ((all - first) as f64 * variance)).sqrt();
        let stake = Some(stake.clamp(1e-6, 0.9)).filter(|it| !it.is_nan());

        outcomes.fit_forward(first)?;
        let bets = Bets { trial: self, first, design, deltas, stake };
        let findings = bets.findings((&policy, Some(baseline)), &outcomes, (first..all, &outcomes));
        let is_the_baseline = self.agrees(&tree, baseline, all);
        Ok(Improvement { is_the_baseline, leaves: self.leaves(&tree, first), tree, findings })
    }

    /// Whether `tree` does what `baseline` does for the persons before `end`.
    fn agrees(&self, tree: &Tree, baseline: &Policy, end: usize) -> bool {
        let chance = |&row: &u32| {
            let arm = *tree.action_in(&self.rows.features, row);
            self.rows.chance(baseline, row as usize, arm as usize)
        };
        baseline.is_whole() && self.rows_of(0..end).iter().all(|row| chance(row) == 1.0)
    }

    /// The scores that a bet on the gain would have had from the persons before `end`, and their floor.
    fn preview(
        &self,
        (policy, baseline): (&Policy, &Policy),
        end: usize,
        outcomes: &Outcomes,
    ) -> (Moments, f64) {
        let (gain, design) =
            (Contrast::new(self, 1.0, policy, Some(baseline)), Design::new(self, end));
        let floored = gain.floored(&design, end, self.persons() - end);
        (
            Moments::from_iter(self.means(0..end, |row| floored.score(outcomes, row))),
            floored.floor(),
        )
    }

    /// A tree from the persons before `end` alone, and their cross-fitted outcomes.
    fn choose<'a>(
        &'a self,
        end: usize,
        levels: usize,
        stop: Stop<'a>,
    ) -> Result<(Tree, Outcomes<'a>), Error> {
        let (design, mut outcomes) = (Design::new(self, end), Outcomes::new(self, stop));
        outcomes.cross_fit(end)?;
        let features = if levels > 0 { &self.rows.features[..] } else { &[] };
        let most = ROWS_SEARCHED.min(CELLS_SEARCHED / features.len().max(1));
        let sizes = (0..end).map(|person| self.rows_of(person..person + 1).len());
        let (sizes, rows) = (Vec::from_iter(sizes), self.rows_of(0..end));
        let rows = &rows[..rows.len().min(most)];
        let persons =
            sizes.iter().enumerate().flat_map(|(it, &rows)| std::iter::repeat_n(it, rows));
        let persons = Vec::from_iter(persons.take(most));
        let mut shares = vec![0.0; self.rows.actions.len()];
        for (&row, &person) in rows.iter().zip(&persons) {
            shares[row as usize] = 1.0 / sizes[person] as f64;
        }
        // Truncated weights (Ionides, 2008), so that no lucky row decides.
        let heaviest = (rows.len() as f64).sqrt().max(self.rows.offered as f64);
        let score = |row: usize, arm: usize| {
            let trust =
                design.propensity(self, row, arm).map_or(TRUST, |it| (it * heaviest).min(1.0));
            let (guess, is_taken) =
                (trust * outcomes.at(row, arm), self.rows.actions[row] == arm as u32);
            let weight = f64::from(is_taken) * self.propensities[row].recip().min(heaviest);
            shares[row] * (guess + weight * (self.rows.outcomes[row] - guess))
        };
        let total = |arm| (arm, rows.iter().map(|&row| score(row as usize, arm)).sum::<f64>());
        let mut arms = Vec::from_iter((0..self.rows.offered).map(total));
        arms.sort_by(|a, b| b.1.total_cmp(&a.1));
        let arms = arms.iter().take(ARMS_SEARCHED).map(|it| it.0).collect();
        let tree = Search::new((features, rows), arms, score, stop).validated(levels, &persons)?;
        Ok((tree, outcomes))
    }

    fn leaves(&self, tree: &Tree, first: usize) -> Vec<Leaf> {
        let (rows, leaves) = (&self.rows, tree.leaves());
        let mut sums = vec![vec![(0, 0.0, 0.0); rows.offered]; leaves.len()];
        for own in (first..self.persons()).map(|person| self.rows_of(person..person + 1)) {
            for row in own.iter().map(|&row| row as usize) {
                let weight = 1.0 / (self.propensities[row] * own.len() as f64);
                let reached = tree.action_in(&rows.features, row as u32);
                let leaf = leaves.iter().take_while(|&&it| !std::ptr::eq(it, reached)).count();
                let sum = &mut sums[leaf][rows.actions[row] as usize];
                *sum = (sum.0 + 1, sum.1 + weight, sum.2 + weight * rows.outcomes[row]);
            }
        }
        let leaf = |sums: Vec<(u64, f64, f64)>| Leaf {
            rows: sums.iter().map(|sum| sum.0).collect(),
            outcomes: sums.iter().map(|sum| sum.2 / sum.1).collect(),
        };
        sums.into_iter().map(leaf).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evaluate::{SHARES_ALONE, SHARES_COMPARED};
    use crate::trial::{Feature, Rows};

    #[test]
    fn the_bounds_that_are_given_together_share_delta() {
        for (each, shares) in [(2.0, SHARES_ALONE), (4.0, SHARES_COMPARED), (4.0, SHARES)] {
            assert!(each * shares[0] + shares[1] + shares[2] <= 1.0 + 1e-15);
        }
    }

    #[test]
    fn the_persons_who_prove_a_tree_have_no_say_in_it() {
        let rows = || 0..1200_u32;
        let mut trial = Trial::new(Rows {
            features: vec![Feature::Numbers(rows().map(f64::from).collect())],
            actions: rows().map(|row| row % 2).collect(),
            outcomes: rows().map(|row| f64::from((row > 500) == (row % 2 == 1))).collect(),
            persons: Vec::new(),
            logging: Policy::Uniform,
            offered: 2,
            arms: 2,
        })
        .unwrap();
        let delta = Delta::new(0.05).unwrap();
        let before = trial.improve(&Policy::Logged, 2, delta, &|| false).unwrap();
        for row in trial.rows_of(600..1200).to_vec() {
            trial.rows.outcomes[row as usize] = 1.0 - trial.rows.outcomes[row as usize];
        }
        let after = trial.improve(&Policy::Logged, 2, delta, &|| false).unwrap();
        assert_eq!((before.tree.leaves().len(), &before.tree), (2, &after.tree));
        // The first half would pull the second gain from -0.5 to 0.
        assert!(before.findings.evaluation.gain.unwrap().lower > 0.4);
        assert!(after.findings.evaluation.gain.unwrap().upper < -0.3);
    }
}
