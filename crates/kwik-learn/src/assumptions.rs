//! The guarantee and what it rests on, in words.

use kwik_report::safe;

use super::kind::Kind;
use super::settings::{Promise, Settings};
use super::value::Value;

const NAMES_SHOWN: usize = 12;

/// A setting exactly as given: rounding one would misstate the guarantee.
fn exactly(number: f64) -> Value {
    Value::Number(number)
}

pub(super) fn promise(settings: &Settings) -> String {
    let (epsilon, delta) = (exactly(settings.epsilon.get()), exactly(settings.delta.get()));
    let within = if settings.has(&[Kind::Dice]) {
        format!("the errors of each answer's chances add up to at most {epsilon}")
    } else {
        format!("every answer is within {epsilon} of the target")
    };
    match settings.promise() {
        Promise::Exact => "every answer is exact".into(),
        Promise::WithinEpsilon => within,
        Promise::ProbablyWithinEpsilon => format!("{within}, except with probability {delta}"),
        Promise::SpotChecked => format!(
            "answers aim to be within {epsilon} of the target, and only checks against labels \
             limit how many are not"
        ),
    }
}

pub(super) fn list(settings: &Settings) -> Vec<String> {
    let target = safe(&settings.target);
    let subject = match settings.promise() {
        _ if settings.has(&[Kind::Coin]) => format!("the chance that `{target}` is 1"),
        _ if settings.has(&[Kind::Dice]) => format!("the distribution of `{target}`"),
        Promise::ProbablyWithinEpsilon => format!("the mean of `{target}`"),
        _ => format!("`{target}`"),
    };
    let each = (settings.by.as_ref())
        .map_or(String::new(), |by| format!("for each value of `{}`, ", safe(by)));
    let near = match settings.misspecification {
        0.0 => String::new(),
        distance => format!("everywhere within {} of ", exactly(distance)),
    };
    let mut classes: Vec<_> = settings.learners.iter().map(|&kind| class(kind, settings)).collect();
    classes.dedup();
    let mut assumptions = vec![format!("{each}{subject} is {near}{}", classes.join(", or "))];
    assumptions.push(labels(settings));
    if settings.promise() == Promise::ProbablyWithinEpsilon {
        assumptions.push(
            "the rows are not sorted or picked by their labels, and none is given twice".into(),
        );
    }
    assumptions
}

fn class(kind: Kind, settings: &Settings) -> String {
    let inputs = names(&settings.inputs);
    match kind {
        Kind::Memorize => format!("a fixed function of {inputs}"),
        Kind::Enumerate => {
            format!("one of the {} hypotheses on {inputs}", settings.hypotheses.count())
        }
        Kind::Linear => format!(
            "a weighted sum of {inputs}{}, with weights of {}",
            if settings.intercept { " and a constant" } else { "" },
            if settings.any_weights {
                "any size".into()
            } else {
                format!("norm at most {}", exactly(settings.weight_bound))
            }
        ),
        Kind::Distance if settings.any_weights => {
            format!("the distance from {inputs} to a fixed point")
        }
        Kind::Distance => format!(
            "the distance from {inputs} to a fixed point within {} of the origin",
            exactly(settings.radius())
        ),
        Kind::Lipschitz => {
            format!("a function of {inputs} with slope at most {}", exactly(settings.lipschitz))
        }
        Kind::Kernel if settings.is_tuned() => format!("a fixed function of {inputs}"),
        Kind::Kernel => format!(
            "a function of {inputs} with norm at most {} under the Gaussian kernel of length scale {}",
            exactly(settings.weight_bound),
            exactly(settings.length_scale)
        ),
        Kind::Coin | Kind::Mean => "a constant".into(),
        Kind::Dice => format!("fixed, on the faces {}", names(&settings.faces)),
    }
}

fn labels(settings: &Settings) -> String {
    let noise = exactly(settings.noise);
    let bounded = settings.has(&[Kind::Distance, Kind::Lipschitz]);
    match settings.promise() {
        _ if settings.has(&[Kind::Coin, Kind::Dice]) => "the labels are independent draws".into(),
        Promise::ProbablyWithinEpsilon if bounded => {
            format!("each label has fresh noise of mean 0, and is off by at most {noise}")
        }
        Promise::ProbablyWithinEpsilon => format!(
            "each label has fresh noise of mean 0, with tails no heavier than a normal's of \
             standard deviation {noise}"
        ),
        _ => match settings.label_error + settings.noise {
            0.0 => "the labels are exact".into(),
            error => format!("each label is off by at most {}", exactly(error)),
        },
    }
}

fn names(names: &[String]) -> String {
    let shown = names.iter().take(NAMES_SHOWN).map(|name| format!("`{}`", safe(name)));
    let rest =
        (names.len() > NAMES_SHOWN).then(|| format!("and {} more", names.len() - NAMES_SHOWN));
    shown.chain(rest).collect::<Vec<_>>().join(", ")
}
