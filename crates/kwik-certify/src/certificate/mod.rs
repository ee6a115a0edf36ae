//! A policy with bounds on its value and on the best value.

mod bracket;
mod certifier;
mod diagnosis;
mod episodes;
mod forecast;
mod likeliest;
mod planning;
mod value;

use kwik_bounds::EpisodeReturns;
use kwik_mdp::Policy;

use crate::confidence::SharedDistribution;

pub use bracket::{Bracket, Choice};
pub use certifier::Certifier;
pub use diagnosis::OpenPair;
pub use episodes::{
    FreshEpisode, FreshEvidence, PlayedEpisodes, PlayedSteps, ReturnBound, TestedPolicy,
};
pub use forecast::{Candidate, Forecast};
pub use likeliest::{ValuedPolicy, usual_action};
pub use planning::Planning;
pub use value::ValueEstimate;

/// A policy, with bounds such that, in every state,
///
/// ```text
/// lower ≤ value of the policy ≤ optimal value ≤ upper
/// ```
///
/// When costs are minimised, figures keep their sign and the middle two change places:
/// `lower ≤ least cost ≤ cost of the policy ≤ upper`.
///
/// - **Assumes** a stationary Markov environment with the declared states, actions and reward
///   range (and any determinism or other range declared), and that every transition was counted
///   once, none picked by its outcome, and drawn with fresh randomness: two runs of a simulator
///   from one seed do not add up.
/// - **Promises** that, with probability `1 - delta`, *all* certificates made from one growing
///   [`Experience`](crate::Experience) are right. So look as often as you like, and stop when you like. How the
///   actions were chosen does not matter.
#[derive(Clone, Debug, PartialEq)]
pub struct Certificate {
    lower: f64,
    upper: f64,
    /// What the declared ranges alone say of any value.
    range: (f64, f64),
    estimate: Option<ValueEstimate>,
    episode_returns: Option<(EpisodeReturns, (f64, f64))>,
    episodes: Option<u64>,
    starts: Starts,
    horizon: Option<usize>,
    /// The states in order, for each step of the horizon.
    places: Vec<StateCertificate>,
    open_pairs: Vec<OpenPair>,
    unseen_share: f64,
    shared: Vec<SharedDistribution>,
    is_markov: bool,
    /// Whether `lower` and `upper` say anything that the declared ranges do not.
    is_learnt: (bool, bool),
    is_withdrawn: bool,
    held_by_loop: bool,
    converged: bool,
}

/// What a [`Certificate`] says of one state.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct StateCertificate {
    /// The policy's action; `None` in a state that has no actions.
    pub action: Option<usize>,
    /// Whether that action was ever tried here, or a structure lists it. If not, it is an arbitrary
    /// choice.
    pub tried: bool,
    /// An estimate of the policy's value, not a bound. `None` where too little has been seen.
    pub value: Option<f64>,
    /// The policy is worth at least this.
    pub lower: f64,
    /// No policy is worth more than this.
    pub upper: f64,
}

impl Certificate {
    /// The same bounds with another estimate, such as one from held-out data, kept within them.
    #[must_use]
    pub fn with_estimate(self, value: f64, approximate: Option<(f64, f64)>) -> Self {
        let estimate = ValueEstimate { value, approximate, episodes: None };
        Self { estimate: Some(estimate.within(self.lower, self.upper)), ..self }
    }

    /// The same bounds with no estimate from the start.
    #[must_use]
    pub fn without_estimate(self) -> Self {
        Self { estimate: None, ..self }
    }

    /// From the start, the policy is worth at least this.
    pub fn lower(&self) -> f64 {
        self.lower
    }

    /// From the start, no policy is worth more than this.
    pub fn upper(&self) -> f64 {
        self.upper
    }

    /// `lower` and `upper`, where they are proved from experience. Without a Markov state only the
    /// policy's own bound is, and neither if they were [withdrawn](Certifier::withdrawn). Where
    /// samples [give no bounds](crate::Settings::gives_bounds), `lower` and `upper` are infinite.
    pub fn bounds(&self) -> (Option<f64>, Option<f64>) {
        (self.is_learnt.0.then_some(self.lower), self.is_learnt.1.then_some(self.upper))
    }

    /// Whether both bounds are proved, at the start and in every state.
    pub fn has_interval(&self) -> bool {
        self.is_learnt == (true, true)
    }

    /// Whether all bounds and estimates were [withdrawn](Certifier::withdrawn).
    pub fn is_withdrawn(&self) -> bool {
        self.is_withdrawn
    }

    /// `upper - lower`: the most that the policy can fall short of the best.
    pub fn width(&self) -> f64 {
        self.upper - self.lower
    }

    /// The least and the greatest value that the declared ranges allow, before any experience.
    pub fn range(&self) -> (f64, f64) {
        self.range
    }

    /// An estimate of the policy's value from the start, **not a bound**. It comes from episodes
    /// that the policy played, or from the frequencies seen if they are enough to stand in for
    /// those. Otherwise there is none.
    pub fn estimate(&self) -> Option<ValueEstimate> {
        self.estimate
    }

    /// The [estimate](Self::estimate)'s value.
    pub fn value(&self) -> Option<f64> {
        Some(self.estimate?.value)
    }

    /// The [estimate](Self::estimate)'s approximate interval, at the level `1 - delta`.
    pub fn approximate(&self) -> Option<(f64, f64)> {
        self.estimate?.approximate
    }

    /// What the policy's episodes earned without a discount, if it played whole ones, and the range
    /// in which any must lie.
    pub fn episode_returns(&self) -> Option<(&EpisodeReturns, (f64, f64))> {
        self.episode_returns.as_ref().map(|(returns, range)| (returns, *range))
    }

    /// How many fresh episodes the bound on the policy's value from the start rests on; `None` if
    /// it rests on the counts. The bounds in each state always do.
    pub fn episodes(&self) -> Option<u64> {
        self.episodes
    }

    /// Whether the state was taken to be Markov. If not, only the bound on the policy's value from
    /// the start is learnt, and the others are the extremes that the declared ranges allow.
    pub fn is_markov(&self) -> bool {
        self.is_markov
    }

    /// Whether, at gamma 1, the bound on the best value is held by a loop that a policy can stay in
    /// for ever. It might hide a rare exit, so more samples will not move that bound.
    pub fn held_by_loop(&self) -> bool {
        self.held_by_loop
    }

    /// What "the start" means in the figures above.
    pub fn starts(&self) -> Starts {
        self.starts
    }

    /// The policy's action and its bounds, for each state in order: at step 0, if there is a horizon.
    pub fn states(&self) -> &[StateCertificate] {
        self.states_at(0)
    }

    /// The steps that count, if they are limited. The policy then depends on the step.
    pub fn horizon(&self) -> Option<usize> {
        self.horizon
    }

    /// As [`states`](Self::states), at `step` of an episode and for the steps that are left. Past
    /// the horizon it is empty, and with no horizon it is the same at every step.
    pub fn states_at(&self, step: usize) -> &[StateCertificate] {
        match self.horizon {
            Some(horizon) => {
                self.places.chunks(self.places.len() / horizon).nth(step).unwrap_or(&[])
            }
            None => &self.places,
        }
    }

    /// The policy's action in each state, with 0 where a state has none: at step 0, if there is a
    /// horizon.
    pub fn policy(&self) -> Vec<usize> {
        self.states().iter().map(|state| state.action.unwrap_or(0)).collect()
    }

    /// The policy at every step, in the first `states` states.
    pub fn whole_policy(&self, states: usize) -> Policy {
        let rule = |step| {
            let actions = self.states_at(step).iter().take(states).map(|it| it.action.unwrap_or(0));
            Policy::deterministic(&actions.collect::<Vec<_>>())
        };
        // It fails only if there are no steps, or they differ in their states.
        Policy::over_horizon(self.horizon, |step| Ok(rule(step))).unwrap_or_else(|_| rule(0))
    }

    /// The pairs that add most to the width, largest first and ten at most. A diagnosis, not a bound.
    pub fn open_pairs(&self) -> &[OpenPair] {
        &self.open_pairs
    }

    /// Roughly the share of the width that allows for outcomes and pairs never seen, rather than
    /// for sampling noise. A declared value range shrinks that part.
    pub fn unseen_share(&self) -> f64 {
        self.unseen_share
    }

    /// The distributions that a structure's pairs share: its dice, or its variables.
    pub fn shared_distributions(&self) -> &[SharedDistribution] {
        &self.shared
    }

    /// False if planning met its limit on work, as it may with `gamma` very near 1. The bounds
    /// then still hold but are wider than the counts allow, and the estimate is rough.
    pub fn converged(&self) -> bool {
        self.converged
    }
}

/// What a certificate's headline figures average over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Starts {
    /// The start distribution that the environment declared.
    Declared,
    /// This many distinct starts, weighted by how often each was seen. Others may exist.
    Seen(usize),
    /// The distribution that the environment draws its starts from. It was not declared, and this
    /// many distinct starts were seen; the bounds allow for others.
    Sampled(usize),
    /// No start is known, so this many states count equally: those in which an action was tried,
    /// or all that have actions when there is no experience.
    Unknown(usize),
}
