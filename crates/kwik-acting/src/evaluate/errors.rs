//! The library's refusals, with what to do about them.

use kwik_evaluate::Error;
use kwik_report::{numbers, safe};
use kwik_runtime::{invalid, usage};
use kwik_task::Labels;
use kwik_task::option_names::{COLUMN, EPSILON, HORIZON, RETURN_RANGE};

use crate::certificate;

/// An error of `kwik-evaluate`, in the terms of the user.
pub fn explain(error: Error, labels: &Labels) -> kwik_runtime::Error {
    match error {
        Error::Declared(error) => certificate::explain(error, labels),
        Error::Policy(error) => labels.explain(&error),
        Error::ReturnRange { .. } => kwik_runtime::Error::Contradiction(format!(
            "{error}; {RETURN_RANGE} must hold what any episode earns from any point on"
        )),
        Error::Crossed { .. } => kwik_runtime::Error::Contradiction(format!(
            "{error}, so none is given; that happens by bad luck, with a chance of at most delta, \
             or if an assumption is false in a way that no test shows"
        )),
        Error::Understated { state, action, tries, visits } => {
            kwik_runtime::Error::Contradiction(format!(
                "{} was taken in {} of {} to that state, far more often than its propensities allow; a \
             propensity is the chance that the row's own action had",
                labels.describe(state, action),
                numbers::count(tries),
                numbers::plural(visits, "visit")
            ))
        }
        Error::Overstated { state, above, tries, visits } => {
            kwik_runtime::Error::Contradiction(format!(
                "in state `{}` the propensity is above {} in {} of {}, far more often than chances \
                 that add up to 1 allow; a propensity is the chance that the row's own action had",
                safe(&labels.state(state)),
                numbers::significant(above, 2),
                numbers::count(tries),
                numbers::plural(visits, "visit")
            ))
        }
        Error::Kept { .. } => kwik_runtime::Error::Contradiction(format!(
            "{error}; if an episode's action was drawn once, as a patient's arm is in a trial, its \
             propensity belongs to the first row, and the later rows have 1"
        )),
        Error::Unlimited => usage!("{error}; give {RETURN_RANGE} or {HORIZON} with {EPSILON}"),
        Error::NoEpisodes => invalid!(
            "{error}, which a proof of improvement needs; add an `episode` column, or name it with \
             {COLUMN}"
        ),
        error => invalid!("{error}"),
    }
}
