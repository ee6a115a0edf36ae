//! What playing a frozen policy would be expected to prove. It guides the agent, and bounds nothing.

use super::likeliest::{ValuedPolicy, Visit};
use super::planning::Planning;

/// What mixing over stakes adds to `ln(1 / delta)`, roughly.
const COST_OF_MIXING: f64 = 2.3;
const LONGEST_CUT: f64 = 100_000.0;
/// The discount with which the length of episodes is gauged.
const GAUGE: f64 = 0.995;

/// A policy that could be frozen and played.
pub struct Candidate {
    /// An action for each place.
    pub policy: Vec<u32>,
    /// Its estimated value from the start.
    pub value: f64,
    /// Lower bounds on its value at each place, with which an episode that is cut is completed.
    pub completions: Vec<f64>,
    /// How far below `value` the counts leave its lower bound.
    pub counts_gap: f64,
    /// Whether the model has seen enough to estimate its value.
    pub is_modelled: bool,
    above_floor: f64,
    /// The variance of its returns.
    pub variance: f64,
    gamma: f64,
    length: Length,
}

enum Length {
    /// The horizon, and the mean steps within it.
    Horizon(f64, f64),
    /// The chance that an episode outlasts one more step.
    Survival(f64),
}

/// How to play a policy for some steps, and what that should give.
#[derive(Clone, Copy)]
pub struct Forecast {
    /// How far below the policy's value the lower bound should be.
    pub gap: f64,
    /// The steps after which episodes are best cut.
    pub cut: u64,
}

impl Planning<'_> {
    /// The variance of the next state's value, for a pair that keeps no outcomes of its own.
    fn variance_after(&self, visit: &Visit, values: &[f64]) -> f64 {
        let (mut total, mut sum, mut squares) = (f64::MIN_POSITIVE, 0.0, 0.0);
        self.sets.successors(self.counts, visit.pair, &mut |next, chance| {
            let gain = self.value_after(values, visit.place, next) - values[visit.place];
            (total, sum, squares) =
                (total + chance, sum + chance * gain, squares + chance * gain * gain);
        });
        (squares / total - (sum / total).powi(2)).max(0.0)
    }

    /// What is expected of playing `valued`.
    pub fn candidate(&mut self, valued: &ValuedPolicy) -> Candidate {
        let ValuedPolicy { policy, estimate } = valued;
        let (gamma, value) = (self.scale.gamma, self.value_of(valued));
        let completions = self.lower(policy, estimate);
        // The law of total variance, step by step.
        let steps_variance: f64 = (self.follow(policy, gamma * gamma).iter())
            .map(|visit| {
                if visit.tally.outcomes.is_empty() {
                    return visit.visits * gamma * gamma * self.variance_after(visit, estimate);
                }
                let future = |index: usize| {
                    let next = visit.tally.outcomes[index].continues_in();
                    next.map_or(0.0, |next| gamma * self.value_after(estimate, visit.place, next))
                };
                visit.visits * visit.tally.variance(1.0, future)
            })
            .sum();
        let steps =
            |discount| self.follow(policy, discount).iter().map(|it| it.visits).sum::<f64>();
        let length = match self.scale.horizon {
            Some(horizon) => Length::Horizon(horizon as f64, steps(1.0).max(1.0)),
            None if !self.sets.lists_successors() || !self.settings.is_markov() => {
                Length::Survival(1.0 - 1e-6)
            }
            None => Length::Survival(
                ((1.0 - 1.0 / steps(GAUGE).max(1.0)) / GAUGE).clamp(0.5, 1.0 - 1e-6),
            ),
        };
        // Where the state is not Markov, the model may be wrong by any amount.
        let plausible = if self.settings.is_markov() { value } else { self.scale.most_value };
        Candidate {
            policy: policy.clone(),
            value,
            counts_gap: (plausible - self.weights.mean(|state| completions[state])).max(0.0),
            completions,
            is_modelled: self.model_estimate(valued).is_some(),
            above_floor: (plausible - self.scale.least_return).max(0.0),
            variance: steps_variance + self.weights.variance(estimate),
            gamma,
            length,
        }
    }
}

impl Candidate {
    /// The forecast for `steps` of play, at the error probability `delta`.
    pub fn forecast(&self, steps: f64, delta: f64) -> Forecast {
        let evidence = COST_OF_MIXING - delta.ln();
        let survival = match self.length {
            Length::Horizon(horizon, mean) => {
                return Forecast {
                    gap: self.sampling_gap(evidence * mean / steps),
                    cut: horizon as u64,
                };
            }
            Length::Survival(survival) => survival,
        };
        // The root allows for episodes whose length is far from geometric.
        let fading = self.gamma * survival.powf(0.25);
        if fading > 1.0 - 1e-5 {
            return Forecast { gap: self.counts_gap, cut: (steps / 10.0).ceil() as u64 };
        }
        let (mut best, mut cut) = (Forecast { gap: f64::INFINITY, cut: 1 }, 1.0);
        while cut < LONGEST_CUT {
            let mean_length = (1.0 - survival.powf(cut)) / (1.0 - survival);
            let lost = self.counts_gap * fading.powf(cut);
            let gap = self.sampling_gap(evidence * mean_length / steps) + lost;
            if gap < best.gap {
                best = Forecast { gap, cut: cut as u64 };
            }
            if lost <= 1e-3 * gap {
                break;
            }
            cut = (1.15 * cut).ceil();
        }
        best
    }

    /// The betting bound's gap, where `radius` is the evidence needed from each episode.
    fn sampling_gap(&self, radius: f64) -> f64 {
        let (room, variance) = (self.above_floor, self.variance);
        // The best stake would be above 1, so a disaster never seen is what limits the bound.
        let gap = if 2.0 * radius * room * room > variance {
            -room * (-radius).exp_m1() + variance / (2.0 * room)
        } else {
            (2.0 * radius * variance).sqrt()
        };
        gap.min(room)
    }
}
