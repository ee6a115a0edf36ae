//! Doubly robust scores: plain ones for estimates, and ones with a floor for bets.
//!
//! A row scores `Σ d(a) c(a) + d(A) (outcome - c(A)) / p(A)`, where `d` is a policy's chances or
//! the difference of two, and `c` is a guess at each arm's outcome. For a bet, `c` moves from the
//! model's guess toward the worst case until no arm's score could fall far. An arm whose propensity
//! is 0 or not known gets the worst case. docs/proofs/trials.md has the proof.

use crate::outcomes::Outcomes;
use crate::trial::{Policy, ROUNDING, Trial};

/// What is known of the propensities of the arms that a row did not get.
pub(crate) enum Design {
    /// The logging policy gives them.
    Stated,
    /// There is one other arm, which had the rest.
    TwoArms,
    /// They were the same in all earlier rows. A row that differs is given the floor.
    Table(Vec<f64>),
    Unknown,
}

impl Design {
    /// From the persons before `end`.
    pub(crate) fn new(trial: &Trial, end: usize) -> Self {
        let rows = &trial.rows;
        if rows.logging.is_whole() {
            return Self::Stated;
        } else if rows.offered == 2 {
            return Self::TwoArms;
        }
        let mut table = vec![0.0; rows.arms];
        let is_steady = trial.rows_of(0..end).iter().map(|&row| row as usize).all(|row| {
            let own = trial.propensities[row];
            [0.0, own].contains(&std::mem::replace(&mut table[rows.actions[row] as usize], own))
        });
        let is_whole = (table.iter().sum::<f64>() - 1.0).abs() <= ROUNDING;
        if is_steady && is_whole { Self::Table(table) } else { Self::Unknown }
    }

    #[inline]
    pub(crate) fn propensity(&self, trial: &Trial, row: usize, arm: usize) -> Option<f64> {
        Some(match self {
            Self::Stated => trial.rows.chance(&trial.rows.logging, row, arm),
            Self::TwoArms if arm == trial.rows.actions[row] as usize => trial.propensities[row],
            Self::TwoArms => f64::from(arm < 2) * (1.0 - trial.propensities[row]),
            Self::Table(table) => table[arm],
            Self::Unknown => return None,
        })
    }
}

/// A sum of the values of policies, each with a sign.
pub(crate) struct Contrast<'a> {
    trial: &'a Trial,
    /// The policies whose chances are all known, which cancel where they agree, and the others.
    whole: Vec<(f64, &'a Policy)>,
    others: Vec<(f64, &'a Policy)>,
}

impl<'a> Contrast<'a> {
    /// `sign` times the value of `policy`, less that of any `baseline`.
    pub(crate) fn new(
        trial: &'a Trial,
        sign: f64,
        policy: &'a Policy,
        baseline: Option<&'a Policy>,
    ) -> Self {
        let terms = [(sign, policy)].into_iter().chain(baseline.map(|it| (-sign, it)));
        let (whole, others) = terms.partition(|(_, policy)| policy.is_whole());
        Self { trial, whole, others }
    }

    /// The least that the sum can be.
    pub(crate) fn least(&self) -> f64 {
        self.whole.iter().chain(&self.others).map(|(sign, _)| sign.min(0.0)).sum()
    }

    /// The arms that do not cancel in `row`, with their signed chances.
    fn shares(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let rows = &self.trial.rows;
        let share = move |arm| -> f64 {
            self.whole.iter().map(|(sign, it)| sign * rows.chance(it, row, arm)).sum()
        };
        let arms = if self.whole.is_empty() { 0 } else { rows.arms };
        (0..arms).map(move |arm| (arm, share(arm))).filter(|&(_, share)| share != 0.0)
    }

    /// `guess` is given an arm and its share, and `common` the sign of one of the other policies.
    fn score(
        &self,
        row: usize,
        guess: impl Fn(usize, f64) -> f64,
        common: impl Fn(f64) -> f64,
    ) -> f64 {
        let Self { trial, .. } = self;
        let (taken, outcome) = (trial.rows.actions[row] as usize, trial.rows.outcomes[row]);
        let of_arm = |(arm, share): (usize, f64)| {
            let guess = guess(arm, share);
            share * (guess + f64::from(arm == taken) * (outcome - guess) / trial.propensities[row])
        };
        let of_other = |&(sign, policy): &(f64, &Policy)| match policy {
            Policy::Logged => sign * outcome,
            _ => sign * (common(sign) + trial.weight(policy, row) * (outcome - common(sign))),
        };
        self.shares(row).map(of_arm).chain(self.others.iter().map(of_other)).sum()
    }

    /// A score whose mean is the sum, if the log could take every action that the policies do.
    pub(crate) fn plain(&self, outcomes: &Outcomes, row: usize) -> f64 {
        let offered = self.trial.rows.offered;
        let mean = |_| (0..offered).map(|arm| outcomes.at(row, arm)).sum::<f64>() / offered as f64;
        self.score(row, |arm, _| outcomes.at(row, arm), mean)
    }

    /// Settles a floor from the persons before `end`. It is about as high as leaves the model's
    /// guesses whole, unless that would hold the stakes of `bets` samples too low.
    pub(crate) fn floored(&'a self, design: &'a Design, end: usize, bets: usize) -> Floored<'a> {
        let (trial, earlier) = (self.trial, self.trial.rows_of(0..end));
        let earlier = earlier.iter().take(5000).map(|&row| row as usize);
        let total: f64 = earlier.clone().map(|row| trial.rows.outcomes[row]).sum();
        let mean = (total + 0.5) / (earlier.len() + 1) as f64;
        let mut slack = 0.0_f64;
        for (row, (arm, share)) in earlier.flat_map(|row| self.shares(row).map(move |it| (row, it)))
        {
            if let Some(chance) = design.propensity(trial, row, arm).filter(|&it| it > 0.0) {
                let fall = if share > 0.0 { mean } else { 1.0 - mean };
                slack = slack.max(share.abs() / chance * (4.0 * fall).min(1.0));
            }
        }
        Floored { contrast: self, design, slack: slack.min((bets as f64).sqrt() / 2.0) }
    }
}

/// Scores that are never below a floor, and whose mean is never above the sum.
pub(crate) struct Floored<'a> {
    contrast: &'a Contrast<'a>,
    design: &'a Design,
    /// How far a score may fall below the least that the sum can be.
    slack: f64,
}

impl Floored<'_> {
    pub(crate) fn floor(&self) -> f64 {
        self.contrast.least() - self.slack
    }

    pub(crate) fn score(&self, outcomes: &Outcomes, row: usize) -> f64 {
        let trial = self.contrast.trial;
        if let Design::Table(table) = self.design
            && table[trial.rows.actions[row] as usize] != trial.propensities[row]
        {
            return self.floor();
        }
        let guess = |arm, share: f64| {
            let propensity = self.design.propensity(trial, row, arm).unwrap_or(0.0);
            let (guess, reach) = (outcomes.at(row, arm), self.slack * propensity / share.abs());
            if share > 0.0 { guess.min(reach) } else { guess.max(1.0 - reach) }
        };
        self.contrast.score(row, guess, |sign| f64::from(sign < 0.0))
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::trial::Rows;

    /// Sums over every arm that a person could get, so the means are exact.
    #[test]
    fn no_score_is_below_its_floor_and_no_mean_above_the_truth() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut tight = 0;
        for case in 0..4000 {
            let (arms, kind) = (if case % 4 == 1 { 2 } else { 4 }, case % 4);
            let mut chances = || {
                let mut weight = |arm| match rng.random_range(0..4) {
                    0 if arm > 0 => 0.0,
                    _ => rng.random::<f64>().powi(4) + 1e-6,
                };
                let weights = Vec::from_iter((0..arms).map(&mut weight));
                Vec::from_iter(weights.iter().map(|it| it / weights.iter().sum::<f64>()))
            };
            let [logging, own, other, mut table] = [(); 4].map(|()| chances());
            // A table that is right for some arms and wrong for the rest.
            let rest = table[2..].iter().sum::<f64>().max(1e-300);
            let lost = 1.0 - logging[0] - logging[1];
            table = (0..arms)
                .map(|a| if a < 2 { logging[a] } else { table[a] / rest * lost })
                .collect();
            if kind == 2 && (table.iter().sum::<f64>() - 1.0).abs() > 1e-12 {
                continue;
            }
            let truths = Vec::from_iter((0..arms).map(|_| rng.random::<f64>().round()));
            let taken = Vec::from_iter((0..arms).filter(|&arm| logging[arm] > 0.0));
            let of_taken = |all: &[f64]| Vec::from_iter(taken.iter().map(|&arm| all[arm]));
            let whole = |all: &[f64]| {
                Policy::Chances(all.iter().map(|&it| vec![it; taken.len()]).collect())
            };
            let trial = Trial::new(Rows {
                features: Vec::new(),
                actions: taken.iter().map(|&arm| arm as u32).collect(),
                outcomes: of_taken(&truths),
                persons: Vec::new(),
                logging: whole(&logging),
                offered: arms,
                arms,
            })
            .unwrap();
            let design = match kind {
                0 => Design::Stated,
                1 => Design::TwoArms,
                2 => Design::Table(table),
                _ => Design::Unknown,
            };
            let value = |all: &[f64]| all.iter().zip(&truths).map(|(a, b)| a * b).sum::<f64>();
            let mut policy = |all: &[f64]| match rng.random_range(0..4) {
                0 => (Policy::Logged, value(&logging)),
                1 => (Policy::ChanceOfLogged(of_taken(all)), value(all)),
                _ => (whole(all), value(all)),
            };
            let ((own, worth), (other, base)) = (policy(&own), policy(&other));
            let outcomes = Outcomes::constant(&trial, (0..arms).map(|_| rng.random()).collect());
            for (sign, baseline) in
                [(1.0, None), (-1.0, None), (1.0, Some(&other)), (-1.0, Some(&other))]
            {
                let contrast = Contrast::new(&trial, sign, &own, baseline);
                let slack = 10.0 * rng.random::<f64>().powi(3);
                let floored = Floored { contrast: &contrast, design: &design, slack };
                let scores =
                    Vec::from_iter((0..taken.len()).map(|row| floored.score(&outcomes, row)));
                assert!(scores.iter().all(|&it| it >= floored.floor() - 1e-9), "case {case}");
                let mean: f64 = scores.iter().zip(of_taken(&logging)).map(|(a, b)| a * b).sum();
                let truth = sign * (worth - baseline.map_or(0.0, |_| base));
                assert!(mean <= truth + 1e-9, "case {case}: {mean} for {truth}");
                if kind != 2 && taken.len() == arms {
                    assert!((mean - truth).abs() < 1e-9, "case {case}: {mean} for {truth}");
                    tight += 1;
                }
            }
        }
        assert!(tight > 1000);
    }
}
