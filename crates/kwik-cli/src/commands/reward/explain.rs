//! The library's errors in the user's words.

use anyhow::anyhow;
use less_boltzmann::Error;

use super::data::Names;
use crate::print;

const MOST_LISTED: usize = 8;

/// Names the columns, and the flag that helps.
pub(super) fn explain(error: Error, names: &Names) -> anyhow::Error {
    anyhow!("{}: {}", names.file, reason(&error, names))
}

pub(super) fn reason(error: &Error, names: &Names) -> String {
    let weights = names.layout.weights();
    let list =
        |features: &[usize]| quoted(&features.iter().map(|&k| &*weights[k]).collect::<Vec<_>>());
    match error {
        Error::Constant { features } => format!(
            "{} {} constant within every situation, so the choices say nothing about that; use \
             --features to leave such a column out, or multiply it by a dummy for one option",
            list(features),
            if features.len() == 1 { "is" } else { "are" },
        ),
        Error::Collinear { features } => format!(
            "{} are collinear within situations, so their weights cannot be told apart; use \
             --features to leave one out, or set a prior with --prior SD",
            list(features)
        ),
        Error::Separated { features } => format!(
            "{} {} chosen from unchosen options perfectly, so the likelihood keeps rising with \
             the weights and no best fit exists; set a prior, such as --prior 10, or add choices",
            list(features),
            if features.len() == 1 { "separates" } else { "together separate" },
        ),
        Error::StrengthUndetermined => format!(
            "{error}: that needs options that differ in crowding, some chosen and some not; try \
             another --bandwidth"
        ),
        other => other.to_string(),
    }
}

/// "`a`, `b` and `c`", cut short if long.
pub(super) fn quoted(labels: &[&str]) -> String {
    let mut items: Vec<String> =
        labels.iter().take(MOST_LISTED).map(|label| format!("`{}`", print::safe(label))).collect();
    if labels.len() > MOST_LISTED {
        items.push(format!("{} more", print::count((labels.len() - MOST_LISTED) as u64)));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
