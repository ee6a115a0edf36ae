//! What a policy is judged by when no objective is given: the episode's total, if episodes end.

use kwik_runtime::{Context, Result};
use kwik_task::option_names::{GAMMA, RETURN_RANGE};
use kwik_task::{Episodic, ObjectiveOptions};

use super::errors::Failure;

/// Runs `judge` under the objective that was given, or else under the one that suits the task.
/// A range of returns that only discounted episodes keep to shows that a discount was meant.
pub(super) fn judge<T>(
    objective: &ObjectiveOptions,
    episodic: Episodic,
    context: &Context,
    mut judge: impl FnMut(&ObjectiveOptions) -> Result<T, Failure>,
) -> Result<T> {
    match judge(&objective.judging(episodic)) {
        Err(Failure::Range(..)) if !objective.is_given() && episodic != Episodic::Endless => {}
        found => return Ok(found?),
    }
    let found = judge(objective)?;
    context.note(format!(
        "an episode's total lies outside {RETURN_RANGE}, so that is taken for the range of \
         discounted returns; {GAMMA} says which is meant"
    ));
    Ok(found)
}
