//! What a learner's error means for a row, and which flag would mend it.

use kwik_core::{Contradiction, Error};

use super::recipe::{Kind, Recipe};
use super::value::Value;
use crate::print;

/// `row` counts the rows of data from 1.
pub(super) fn refusal(error: &Error, row: u64, recipe: &Recipe) -> String {
    match error {
        Error::Contradiction(Contradiction::Impossible { observed, lower, upper }) => {
            let (mut least, mut most) = (print::lower(*lower), print::upper(*upper));
            // Short ends are of no use if the label seems to lie between them.
            let gap = (lower - observed).max(observed - upper);
            if gap < 1e-3 * observed.abs() {
                (least, most) = (lower.to_string(), upper.to_string());
            }
            let label = Value::Number(*observed);
            let cause = format!("the label is {label}, but only {least} to {most} was possible");
            contradiction(&cause, row, recipe)
        }
        Error::Contradiction(cause) => contradiction(&cause.to_string(), row, recipe),
        Error::InputTooLarge { size, bound } => format!(
            "the inputs have size {}, above the bound of {}; raise --input-bound",
            print::upper(*size),
            print::number(*bound)
        ),
        Error::TooManyInputs { limit } => format!("this is one group more than --groups {limit}"),
        _ => error.to_string(),
    }
}

pub(super) fn contradiction(cause: &str, row: u64, recipe: &Recipe) -> String {
    let weights = format!(
        "the weights may have a norm above {}, raise --weight-bound",
        print::number(recipe.weight_bound)
    );
    let point = format!(
        "the point may be more than {} from the origin, raise --weight-bound",
        print::number(recipe.radius())
    );
    let remedies = [
        (
            recipe.has(&[Kind::Linear]) && !recipe.intercept,
            "there is a constant term, add --intercept",
        ),
        (recipe.has(&[Kind::Linear]), &weights),
        (recipe.has(&[Kind::Distance]), &point),
        (recipe.has(&[Kind::Lipschitz]), "the target may be steeper, raise --lipschitz"),
        (recipe.has(&[Kind::Dice]), "there are more faces, list them all with --faces"),
        (recipe.has(&[Kind::Memorize]), "the label depends on more columns, add them to --inputs"),
        (
            recipe.noise() == 0.0 && !recipe.has(&[Kind::Dice]),
            "the labels or the inputs are rounded, say how far that moves a label with --label-error",
        ),
        (
            !recipe.has(&[Kind::Memorize, Kind::Dice]),
            "the labels are noisy, say how much with --noise",
        ),
        (
            !recipe.only(&[Kind::Memorize, Kind::Dice]),
            "the target is only near the class, say how near with --misspecification",
        ),
    ];
    let remedies: String = (remedies.iter().filter(|(applies, _)| *applies))
        .map(|(_, remedy)| format!("\n  If {remedy}."))
        .collect();
    format!(
        "contradiction in row {row}: {cause}. The data does not meet the assumptions of {}, so no \
         answer is guaranteed.{remedies}",
        recipe.name()
    )
}
