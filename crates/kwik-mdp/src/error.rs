//! What can go wrong, with the value that caused it.

use crate::{MAX_OUTCOMES, MAX_STATES};

/// An invalid parameter, table or request.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("a range needs finite ends with the lower first, not {lower} and {upper}")]
    Bounds { lower: f64, upper: f64 },
    #[error("gamma must be at least 0 and below 1, not {0}")]
    Discount(f64),
    #[error("the tolerance must be a finite number above 0, not {0}")]
    Tolerance(f64),
    #[error("the rounding allowed must be at least 0 and below 1, not {0}")]
    Rounding(f64),
    #[error("no state has an action")]
    Empty,
    #[error("{0} states or more pass the limit of {MAX_STATES} states")]
    TooManyStates(usize),
    #[error("{0} state-action pairs or more pass the limit of {MAX_OUTCOMES} pairs")]
    TooManyPairs(usize),
    #[error("{0} outcomes or more pass the limit of {MAX_OUTCOMES} table rows")]
    TooManyOutcomes(usize),
    #[error("the rows of {outcomes} outcomes do not fit {pairs} state-action pairs")]
    RowShape { pairs: usize, outcomes: usize },
    #[error("there is no state {state} among {states} states")]
    NoSuchState { state: usize, states: usize },
    #[error("state {state} has no action {action}")]
    NoSuchAction { state: usize, action: usize },
    #[error("state {state} has start weight {weight}, which is not a finite number from 0 up")]
    StartWeight { state: usize, weight: f64 },
    #[error("the start weights sum to {0}")]
    StartSum(f64),
    #[error("state {0} has no actions, so an episode cannot start there")]
    StartWithoutActions(usize),
    #[error("state {state}, action {action}: {probability} is not a probability")]
    Probability { state: usize, action: usize, probability: f64 },
    #[error("state {state}, action {action}: the reward {reward} is not finite")]
    Reward { state: usize, action: usize, reward: f64 },
    #[error("state {state}, action {action}: the probabilities sum to {sum}, not 1")]
    ProbabilitySum { state: usize, action: usize, sum: f64 },
    #[error(
        "state {state}, action {action} leads to state {next_state}, which has no actions, \
         and the transition is not terminal"
    )]
    DeadEnd { state: usize, action: usize, next_state: usize },
    #[error("the size must be at least {least}, not {size}")]
    TaskSize { size: usize, least: usize },
    #[error("the policy covers {given} states, and the task has {states}")]
    PolicyLength { given: usize, states: usize },
    #[error("a reward of size {reward:e} at gamma {gamma} gives values too large to compute")]
    Overflow { reward: f64, gamma: f64 },
    #[error("no episode is under way: call reset first")]
    NoEpisode,
    #[error("the saved random generator is all zeros, which no seed gives")]
    Generator,
    #[error("gamma must be from 0 to 1, not {0}")]
    Gamma(f64),
    #[error("with a horizon, gamma must be above 0 and at most 1, not {0}")]
    HorizonGamma(f64),
    #[error("the horizon must be at least 1 step")]
    ZeroHorizon,
    #[error("action {action} is barred in state {state}")]
    Barred { state: usize, action: usize },
    #[error("every action of state {0} is barred")]
    AllBarred(usize),
    #[error("the policy's probabilities in state {state} sum to {sum}, not 1")]
    PolicySum { state: usize, sum: f64 },
    #[error("the policy can reach state {state}, and has no action for it")]
    PolicyGap { state: usize },
    #[error("a policy that depends on the step needs a horizon")]
    StepsWithoutHorizon,
    #[error("{steps} steps of {states} states pass the limit of {MAX_OUTCOMES} policy rows")]
    TooManySteps { steps: usize, states: usize },
    #[error("the total is not finite: from state {state} it can tend to {value}")]
    InfiniteValue { state: usize, value: f64 },
    #[error(
        "the total is undefined: from state {state} gains and losses can go on for ever, \
         and cancel on average"
    )]
    UndefinedValue { state: usize },
    #[error("planning was interrupted")]
    Interrupted,
}
