//! A certificate's errors, in the user's terms.

use kwik_declare::explain_ruled_out;
use kwik_report::safe;
use kwik_rmax::Error;
use kwik_runtime::usage;
use kwik_task::Labels;
use kwik_task::option_names::{DETERMINISTIC, HORIZON, RETURN_RANGE, REWARD_RANGE, VALUE_RANGE};

/// The error with the user's labels, and what to do about it.
pub(crate) fn explain(error: Error, labels: &Labels) -> kwik_runtime::Error {
    let name = |state: usize| {
        let label = (state < labels.states()).then(|| safe(&labels.state(state)).to_string());
        label.unwrap_or_else(|| state.to_string())
    };
    kwik_runtime::Error::Contradiction(match error {
        Error::NotDeterministic { state, action } => format!(
            "action `{}` in state `{}` had a second outcome, so the environment is not \
             deterministic; leave out {DETERMINISTIC}",
            safe(&labels.action(state, action)),
            name(state),
        ),
        Error::RuledOut { transition } => explain_ruled_out(&transition, labels),
        Error::DeadEnd { state } => {
            format!("state `{}` has no actions, yet the episode did not end there", name(state))
        }
        Error::UndeclaredStart { state } => format!(
            "an episode began in state `{}`, which is not among the declared starts",
            name(state)
        ),
        Error::RewardOutOfRange { reward, .. }
            if reward == f64::from(reward as f32)
                && (reward as f32).to_string() != reward.to_string() =>
        {
            format!(
                "{error}; that is {} in single precision, so allow for its rounding in {REWARD_RANGE}",
                reward as f32
            )
        }
        Error::RewardOutOfRange { .. } => {
            format!("{error}; give a {REWARD_RANGE} that holds every possible reward")
        }
        Error::ValueRange { .. } => format!(
            "{error}; {VALUE_RANGE} must hold for every policy in every state, so widen it or \
             leave it out"
        ),
        Error::ReturnRange { .. } => format!(
            "{error}; {RETURN_RANGE} must hold for every episode from any point on, so widen it \
             or leave it out"
        ),
        Error::Barred { state, action } => format!(
            "action `{}` in state `{}` was masked at one time and not at another, but a mask must \
             depend on the state alone",
            safe(&labels.action(state, action)),
            name(state),
        ),
        Error::HorizonTooLong { horizon, .. } if labels.is_unlisted() => {
            return usage!(
                "too many states were met to plan each of {horizon} steps in all of them; shorten \
                 {HORIZON}, or leave it out"
            );
        }
        Error::Unbounded { .. } => {
            return usage!(
                "at gamma 1 nothing limits what an outcome not yet seen could be worth, so no \
                 samples can bound a value; declare what any episode can earn with {}, or count H \
                 steps with {}",
                RETURN_RANGE.set_to("LO,HI"),
                HORIZON.set_to("H")
            );
        }
        _ => return error.into(),
    })
}
