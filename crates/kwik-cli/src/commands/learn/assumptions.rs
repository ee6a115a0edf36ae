//! The guarantee and what it rests on, in words.

use super::recipe::{Kind, Promise, Recipe};
use super::value::Value;
use crate::print;

const NAMES_SHOWN: usize = 12;

/// A setting exactly as given: rounding one would misstate the guarantee.
fn exactly(number: f64) -> Value {
    Value::Number(number)
}

pub(super) fn promise(recipe: &Recipe) -> String {
    let (epsilon, delta) = (exactly(recipe.epsilon.get()), exactly(recipe.delta.get()));
    let within = if recipe.has(&[Kind::Dice]) {
        format!("the errors of each answer's chances add up to at most {epsilon}")
    } else {
        format!("every answer is within {epsilon} of the target")
    };
    match recipe.promise() {
        Promise::Exact => "every answer is exact".into(),
        Promise::WithinEpsilon => within,
        Promise::ProbablyWithinEpsilon => format!("{within}, except with probability {delta}"),
    }
}

pub(super) fn list(recipe: &Recipe) -> Vec<String> {
    let target = print::safe(&recipe.target);
    let subject = match recipe.promise() {
        _ if recipe.has(&[Kind::Coin]) => format!("the chance that `{target}` is 1"),
        _ if recipe.has(&[Kind::Dice]) => format!("the distribution of `{target}`"),
        Promise::ProbablyWithinEpsilon => format!("the mean of `{target}`"),
        _ => format!("`{target}`"),
    };
    let each = (recipe.by.as_ref())
        .map_or(String::new(), |by| format!("for each value of `{}`, ", print::safe(by)));
    let near = match recipe.misspecification {
        0.0 => String::new(),
        distance => format!("everywhere within {} of ", exactly(distance)),
    };
    let mut classes: Vec<_> = recipe.learners.iter().map(|&kind| class(kind, recipe)).collect();
    classes.dedup();
    let mut assumptions = vec![format!("{each}{subject} is {near}{}", classes.join(", or "))];
    assumptions.push(labels(recipe));
    if recipe.promise() == Promise::ProbablyWithinEpsilon {
        assumptions.push(
            "the rows are not sorted or picked by their labels, and none is given twice".into(),
        );
    }
    assumptions
}

fn class(kind: Kind, recipe: &Recipe) -> String {
    let inputs = names(&recipe.inputs);
    match kind {
        Kind::Memorize => format!("a fixed function of {inputs}"),
        Kind::Enumerate => {
            format!("one of the {} hypotheses on {inputs}", recipe.hypotheses.count())
        }
        Kind::Linear => format!(
            "a weighted sum of {inputs}{}, with weights of norm at most {}",
            if recipe.intercept { " and a constant" } else { "" },
            exactly(recipe.weight_bound)
        ),
        Kind::Distance => format!(
            "the distance from {inputs} to a fixed point within {} of the origin",
            exactly(recipe.radius())
        ),
        Kind::Lipschitz => {
            format!("a function of {inputs} with slope at most {}", exactly(recipe.lipschitz))
        }
        Kind::Coin | Kind::Mean => "a constant".into(),
        Kind::Dice => format!("fixed, on the faces {}", names(&recipe.faces)),
    }
}

fn labels(recipe: &Recipe) -> String {
    let noise = exactly(recipe.noise);
    let bounded = recipe.has(&[Kind::Distance, Kind::Lipschitz]);
    match recipe.promise() {
        _ if recipe.has(&[Kind::Coin, Kind::Dice]) => "the labels are independent draws".into(),
        Promise::ProbablyWithinEpsilon if bounded => {
            format!("each label has fresh noise of mean 0, and is off by at most {noise}")
        }
        Promise::ProbablyWithinEpsilon => format!(
            "each label has fresh noise of mean 0, with tails no heavier than a normal's of \
             standard deviation {noise}"
        ),
        _ => match recipe.label_error + recipe.noise {
            0.0 => "the labels are exact".into(),
            error => format!("each label is off by at most {}", exactly(error)),
        },
    }
}

fn names(names: &[String]) -> String {
    let shown = names.iter().take(NAMES_SHOWN).map(|name| format!("`{}`", print::safe(name)));
    let rest =
        (names.len() > NAMES_SHOWN).then(|| format!("and {} more", names.len() - NAMES_SHOWN));
    shown.chain(rest).collect::<Vec<_>>().join(", ")
}
