//! What can go wrong.

use kwik_mdp::Bounds;

use crate::settings::Settings;

/// Bad settings, or experience that contradicts what was declared.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A state is not among those declared.
    #[error("there is no state {state}: {states} were declared")]
    UnknownState {
        /// The state given.
        state: usize,
        /// How many were declared.
        states: usize,
    },
    /// An action is not among those declared for its state.
    #[error("state {state} has no action {action}")]
    UnknownAction {
        /// The state.
        state: usize,
        /// The action given.
        action: usize,
    },
    /// An episode goes on in a state that has no actions.
    #[error("state {state} has no actions, yet the episode did not end there")]
    DeadEnd {
        /// The state.
        state: usize,
    },
    /// An episode began where the declared start distribution has no weight.
    #[error("an episode began in state {state}, which is not among the declared starts")]
    UndeclaredStart {
        /// The state.
        state: usize,
    },
    /// A reward is outside the declared range, or not a number.
    #[error("the reward {reward} is outside the declared range [{lower}, {upper}]")]
    RewardOutOfRange {
        /// The reward seen.
        reward: f64,
        /// The least reward declared.
        lower: f64,
        /// The greatest reward declared.
        upper: f64,
    },
    /// An environment declared deterministic gave a second next state, reward or terminal flag.
    #[error("action {action} in state {state} had a second outcome, so it is not deterministic")]
    NotDeterministic {
        /// The state.
        state: usize,
        /// The action.
        action: usize,
    },
    /// The reward range or the experience rules out the declared value range.
    #[error("the rewards show that some value lies outside the declared range [{lower}, {upper}]")]
    ValueRange {
        /// The least value declared.
        lower: f64,
        /// The greatest value declared.
        upper: f64,
    },
    /// The reward range or an episode rules out the declared return range.
    #[error("the rewards show that some return lies outside the declared range [{lower}, {upper}]")]
    ReturnRange {
        /// The least return declared.
        lower: f64,
        /// The greatest return declared.
        upper: f64,
    },
    /// With no discount and no horizon, nothing limits what an outcome never seen is worth.
    #[error(
        "at gamma 1 a value may be anything from {least} to {most}, so no samples can bound it; declare a return range or a horizon"
    )]
    Unbounded {
        /// The least value that the declarations allow.
        least: f64,
        /// The greatest.
        most: f64,
    },
    /// A policy for each step and state would not fit in memory.
    #[error("a horizon of {horizon} is too long for so many states: the most is {most}")]
    HorizonTooLong {
        /// The horizon asked for.
        horizon: usize,
        /// The longest allowed.
        most: usize,
    },
    /// A policy does not give one action for each state.
    #[error("the policy has {found} actions, but there are {states} states")]
    PolicyLength {
        /// The actions given.
        found: usize,
        /// The states declared.
        states: usize,
    },
    /// The environment has as many pairs as the agent knows, but shared out differently.
    #[error("the agent knows {expected} actions in state {state}, but the environment has {found}")]
    OtherActions {
        /// The first state that differs.
        state: usize,
        /// The actions that the agent was built for.
        expected: usize,
        /// The environment's actions.
        found: usize,
    },
    /// A round's result was merged already, or belongs to another round.
    #[error("the result is not of the round that was planned at step {steps}, or came twice")]
    OtherRound {
        /// The steps of the run.
        steps: u64,
    },
    /// Rewards are so large that sums of their squares would overflow.
    #[error("rewards as large as {reward:e} are too large to compute with; scale them down")]
    RewardsTooLarge {
        /// The largest magnitude declared.
        reward: f64,
    },
    /// An earlier transition or start was refused. Leaving it out would bias the counts.
    #[error("the experience contradicted what was declared, so nothing can be certified")]
    Contradicted,
    /// The environment is not the one that the agent was built for.
    #[error("the agent knows {expected} state-action pairs, but the environment has {found}")]
    OtherEnvironment {
        /// The pairs that the agent was built for.
        expected: usize,
        /// The environment's pairs.
        found: usize,
    },
    /// Counts of environments that were declared differently cannot be added.
    #[error("the experience is of an environment that was declared differently")]
    OtherDeclarations,
    /// A count would take the steps past 2^62.
    #[error("a count of {count} makes more steps than can be counted")]
    TooManySteps {
        /// The count given.
        count: u64,
    },
    /// A state's mask has the wrong length, or allows nothing.
    #[error("the mask of state {state} must cover its {actions} actions, and allow at least one")]
    MaskShape {
        /// The state.
        state: usize,
        /// How many actions it has.
        actions: usize,
    },
    /// An action was barred at one time, and allowed or taken at another.
    #[error(
        "action {action} in state {state} was barred at one time and not at another, but a mask must depend on the state alone"
    )]
    Barred {
        /// The state.
        state: usize,
        /// The action.
        action: usize,
    },
    /// A structure lists a state, but leaves out an action that may be taken there.
    #[error("action {action} in state {state} has no rows")]
    UnlistedAction {
        /// The state.
        state: usize,
        /// The action.
        action: usize,
    },
    /// A transition is not among those that the declared structure allows.
    #[error("the structure rules out {transition:?}")]
    RuledOut {
        /// The transition seen.
        transition: crate::Transition,
    },
    /// A model learner's answer is no distribution over the states that have actions.
    #[error("the learner's model of action {action} in state {state} is not a distribution")]
    Model {
        /// The state.
        state: usize,
        /// The action.
        action: usize,
    },
    /// The states must all be declared in advance.
    #[error(
        "states can be added only if they were declared unlisted, and not to R-max or a structure"
    )]
    FixedStates,
    /// A width, and R-max, need bounds on values.
    #[error("no value can be bounded without a reward range, nor can a long-run average")]
    NoBounds,
    /// There is no room for another state.
    #[error(transparent)]
    Spec(kwik_mdp::Error),
    /// Saved state is inconsistent.
    #[error("the saved {part} is damaged")]
    Damaged {
        /// The part that is.
        part: &'static str,
    },
    /// A learner refused its parameters or an observation.
    #[error(transparent)]
    Learner(#[from] kwik_core::Error),
}

impl Error {
    /// Some return lies outside `range`.
    pub fn return_range(range: Bounds) -> Self {
        Self::ReturnRange { lower: range.lower(), upper: range.upper() }
    }

    /// Some value lies outside what `settings` declare.
    pub(crate) fn declared_range(settings: &Settings) -> Self {
        match (settings.value_range(), settings.return_range()) {
            (Some(range), _) => Self::ValueRange { lower: range.lower(), upper: range.upper() },
            (None, Some(range)) => Self::return_range(range),
            (None, None) => Self::Contradicted,
        }
    }

    /// This error, which was found while maximising, in the terms of `settings`.
    #[must_use]
    pub fn in_terms_of(self, settings: &Settings) -> Self {
        match (self, settings.return_range()) {
            (Self::ValueRange { .. }, _) => Self::declared_range(settings),
            (Self::ReturnRange { .. }, Some(range)) => Self::return_range(range),
            (error, _) => error,
        }
    }

    /// A check of saved state.
    ///
    /// # Errors
    /// [`Damaged`](Self::Damaged), unless `sound`.
    pub fn unless_sound(sound: bool, part: &'static str) -> Result<(), Self> {
        if sound { Ok(()) } else { Err(Self::Damaged { part }) }
    }
}
