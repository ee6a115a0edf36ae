//! What a policy is worth, and its gain over another.

use std::ops::Range;

use kwik_bounds::{LowerSequence, Moments};
use kwik_core::Delta;
use kwik_evaluate::{Assessment, Evaluation, ValueEstimate};

use crate::outcomes::{Outcomes, Stop};
use crate::scores::{Contrast, Design};
use crate::trial::{Error, Policy, Trial};

/// There is no estimate from fewer effective persons, or if more of the policy is uncovered.
const FEWEST_EFFECTIVE: f64 = 10.0;
const MOST_UNCOVERED: f64 = 0.01;
/// As [`Bets::deltas`].
pub(crate) const SHARES_ALONE: [f64; 3] = [0.5, 0.0, 0.0];
pub(crate) const SHARES_COMPARED: [f64; 3] = [0.1, 0.3, 0.3];

/// What a trial shows of a policy. Values are on the scale of its outcomes, from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    /// The bounds and the estimates.
    pub evaluation: Evaluation,
    /// How many persons the estimates come from.
    pub persons: usize,
    /// What those are worth to the policy, by Kish's formula for their weights.
    pub effective: f64,
    /// Where the policy, and then any baseline, leaves what the log could do.
    pub uncovered: [Vec<Uncovered>; 2],
}

/// A policy's choices that the log never could make. The bounds allow for any outcome there.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Uncovered {
    /// `None` if only a shortfall of the weights shows it.
    pub arm: Option<usize>,
    /// The share of the policy's choices.
    pub share: f64,
}

/// What the persons before `first` settle, for bets on the others.
pub(crate) struct Bets<'a> {
    pub(crate) trial: &'a Trial,
    pub(crate) first: usize,
    pub(crate) design: Design,
    /// The share of delta for each bound but the gain's, and for the gain's lower and upper one.
    pub(crate) deltas: [f64; 3],
    /// For the gain's lower bound, if one was chosen.
    pub(crate) stake: Option<f64>,
}

impl Bets<'_> {
    /// `forward` must predict each person from earlier ones alone. Estimates are from `persons`.
    pub(crate) fn findings(
        &self,
        (policy, baseline): (&Policy, Option<&Policy>),
        forward: &Outcomes,
        (persons, outcomes): (Range<usize>, &Outcomes),
    ) -> Findings {
        let (trial, [each, below, above]) = (self.trial, self.deltas);
        let assess = |policy, baseline: Option<&Policy>, coverage: &Coverage| {
            let deltas = if baseline.is_some() { [below, above] } else { [each; 2] };
            let [sum, negated] = [1.0, -1.0].map(|it| Contrast::new(trial, it, policy, baseline));
            let mut found = Assessment::UNKNOWN;
            let lower = self.lower(&sum, forward, deltas[0], baseline.and(self.stake));
            let upper = 0.0 - self.lower(&negated, forward, deltas[1], None);
            if lower <= upper {
                (found.lower, found.upper) = (lower, upper);
            }
            let scores = trial.means(persons.clone(), |row| sum.plain(outcomes, row));
            found.estimate = coverage
                .estimate(&scores, (sum.least(), -negated.least()))
                .and_then(|it| it.reconciled(found.lower, found.upper));
            found
        };
        let own = self.coverage(policy, persons.clone());
        let (mut evaluation, effective) =
            (Evaluation::alone(assess(policy, None, &own)), own.effective);
        let mut uncovered = [own.uncovered, Vec::new()];
        if let Some(baseline) = baseline {
            let other = self.coverage(baseline, persons.clone());
            evaluation.baseline = Some(assess(baseline, None, &other));
            uncovered[1] = other.uncovered;
            let both = Coverage {
                effective: effective.min(other.effective),
                uncovered: uncovered.concat(),
            };
            evaluation.gain = Some(assess(policy, Some(baseline), &both));
        }
        Findings { evaluation, persons: persons.len(), effective, uncovered }
    }

    fn lower(&self, sum: &Contrast, forward: &Outcomes, delta: f64, stake: Option<f64>) -> f64 {
        let persons = self.first..self.trial.persons();
        let floored = sum.floored(&self.design, self.first, persons.len());
        let mut bet = LowerSequence::new(floored.floor());
        for score in self.trial.means(persons, |row| floored.score(forward, row)) {
            bet.observe(score);
        }
        let lower = stake.map_or_else(|| bet.lower(delta), |it| bet.lower_near_stake(it, delta));
        lower.max(sum.least())
    }

    fn coverage(&self, policy: &Policy, persons: Range<usize>) -> Coverage {
        let (trial, rows) = (self.trial, &self.trial.rows);
        let weights = trial.means(persons.clone(), |row| trial.weight(policy, row));
        let squares: f64 = weights.iter().map(|weight| weight * weight).sum();
        let effective = weights.iter().sum::<f64>().powi(2) / squares.max(f64::MIN_POSITIVE);
        let (mut is_logged, mut shares) = (vec![false; rows.arms], vec![0.0; rows.arms]);
        rows.actions.iter().for_each(|&arm| is_logged[arm as usize] = true);
        let own = trial.rows_of(persons);
        for row in own.iter().map(|&row| row as usize).filter(|_| policy.is_whole()) {
            for (arm, share) in shares.iter_mut().enumerate() {
                if self.design.propensity(trial, row, arm).map_or(!is_logged[arm], |it| it == 0.0) {
                    *share += rows.chance(policy, row, arm) / own.len() as f64;
                }
            }
        }
        let named = shares.iter().enumerate().filter(|(_, share)| **share > 0.0);
        let mut uncovered: Vec<_> =
            named.map(|(arm, &share)| Uncovered { arm: Some(arm), share }).collect();
        uncovered.sort_by(|a, b| b.share.total_cmp(&a.share));
        // The weights average the share of the policy that the log could take.
        let (weights, rest) = (Moments::from_iter(weights), 1.0 - shares.iter().sum::<f64>());
        let most = weights.interval(1e-4, (0.0, f64::INFINITY)).map_or(rest, |it| it.1);
        let is_known = policy.is_whole() && !matches!(self.design, Design::Unknown);
        if !is_known && most < rest - MOST_UNCOVERED {
            uncovered.push(Uncovered { arm: None, share: rest - weights.mean() });
        }
        Coverage { effective, uncovered }
    }
}

/// How well a log covers a policy.
struct Coverage {
    effective: f64,
    uncovered: Vec<Uncovered>,
}

impl Coverage {
    fn estimate(&self, scores: &[f64], (least, most): (f64, f64)) -> Option<ValueEstimate> {
        let uncovered: f64 = self.uncovered.iter().map(|it| it.share).sum();
        (self.effective >= FEWEST_EFFECTIVE && uncovered <= MOST_UNCOVERED).then_some(())?;
        let scores = Moments::from_iter(scores.iter().copied());
        let (mean, (lower, upper)) = (scores.mean(), scores.interval(0.05, (least, most))?);
        // As if one more person had fallen at the end of the range (Fay and Feuer, 1997).
        let margin = |room: f64| {
            let step = room.clamp(0.0, 1.0) / self.effective;
            step + 1.96 * step.hypot(scores.standard_error())
        };
        let (lower, upper) =
            (lower.min(mean - margin(mean - least)), upper.max(mean + margin(most - mean)));
        Some(ValueEstimate::new(mean, (lower - uncovered, upper + uncovered)))
    }
}

impl Trial {
    /// Bounds the value of `policy` and any gain over `baseline`. Neither may have been chosen from
    /// these rows. `stop` is asked now and then whether to give up.
    ///
    /// # Errors
    /// If a policy does not fit the rows, they lack propensities, or `stop` says so.
    pub fn evaluate(
        &self,
        policy: &Policy,
        baseline: Option<&Policy>,
        delta: Delta,
        stop: Stop<'_>,
    ) -> Result<Findings, Error> {
        let policies = || [policy].into_iter().chain(baseline);
        policies().try_for_each(|policy| self.check(policy))?;
        let first = if policies().any(Policy::is_whole) { self.pilot() } else { 0 };
        let design = Design::new(self, first);
        let [mut forward, mut crossed] = [(); 2].map(|()| Outcomes::new(self, stop));
        if first > 0 && !matches!(design, Design::Unknown) {
            forward.fit_forward(first)?;
        }
        if policies().any(|policy| *policy != Policy::Logged) {
            crossed.cross_fit(self.persons())?;
        }
        let shares = if baseline.is_some() { SHARES_COMPARED } else { SHARES_ALONE };
        let deltas = shares.map(|share| share * delta.get());
        let bets = Bets { trial: self, first, design, deltas, stake: None };
        Ok(bets.findings((policy, baseline), &forward, (0..self.persons(), &crossed)))
    }
}
