//! What a policy is judged by when no objective is given: the episode's total, if episodes end.

use kwik_evaluate::Error;
use kwik_runtime::{Context, Result};
use kwik_task::option_names::{GAMMA, RETURN_RANGE};
use kwik_task::{Episodic, Labels, ObjectiveOptions};

use super::errors::explain;

/// Why a policy could not be judged under one objective.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Refused(#[from] Error),
    #[error(transparent)]
    Other(#[from] kwik_runtime::Error),
}

/// Runs `judge` under the objective that was given, or else under the one that suits the task.
/// A range of returns that only discounted episodes keep to shows that a discount was meant.
pub(super) fn judge<T>(
    objective: &ObjectiveOptions,
    (episodic, labels): (Episodic, &Labels),
    context: &Context,
    mut judge: impl FnMut(&ObjectiveOptions) -> Result<T, Failure>,
) -> Result<T> {
    let explained = |failure| match failure {
        Failure::Refused(error) => explain(error, labels),
        Failure::Other(error) => error,
    };
    match judge(&objective.judging(episodic)) {
        Err(Failure::Refused(Error::ReturnRange { .. }))
            if !objective.is_given() && episodic != Episodic::Endless => {}
        found => return found.map_err(explained),
    }
    let found = judge(objective).map_err(explained)?;
    context.note(format!(
        "an episode's total lies outside {RETURN_RANGE}, so that is taken for the range of \
         discounted returns; {GAMMA} says which is meant"
    ));
    Ok(found)
}
