//! Warnings about data that reads without error but probably does not say what was meant.

use less_boltzmann::Choices;
use ndarray::{Array2, ArrayView1};

use super::data::Names;
use super::explain::quoted;
use crate::print;

pub(super) fn warn_of_situations(choices: &Choices, names: &Names) {
    let (empty, several): (Vec<_>, Vec<_>) =
        choices.unusual_situations().into_iter().partition(|&(_, total)| total == 0);
    for (found, fault) in [
        (empty, "no option is chosen, which tells nothing,"),
        (several, "several options are chosen, though most have one, and each counts as a choice,"),
    ] {
        let labels: Vec<&str> =
            found.iter().map(|&(id, _)| &*names.situations.distinct[id]).collect();
        if !labels.is_empty() {
            let (file, count) = (&names.file, print::plural(labels.len() as u64, "situation"));
            print::warning(format_args!("{file}: {fault} in {count}: {}", quoted(&labels)));
        }
    }
}

/// Without a situation column, options that come round again hint at one under another name.
pub(super) fn warn_of_one_set(names: &Names) {
    let options = &names.options;
    if names.layout.situation.is_none() && 2 * options.distinct.len() <= options.of_row.len() {
        print::warning(format_args!(
            "{}: there is no `situation` column, so all rows are one set, yet the options repeat; if \
             a column groups them, name it with --situation",
            names.file
        ));
    }
}

pub(super) fn warn_of_counters(features: &Array2<f64>, names: &[String], file: &str) {
    for (_, name) in
        features.columns().into_iter().zip(names).filter(|(values, _)| numbers_groups(*values))
    {
        print::warning(format_args!(
            "{file}: column `{}` counts up like an id but is used as a feature; if it is one, name \
             it with --situation, --option or --person, or leave it out with --features",
            print::safe(name)
        ));
    }
}

/// Whether a column goes 1, 1, 2, 2, 3 or 1, 2, 3, 1, 2, 3. The reader warns of 1, 2, 3, 4 itself.
fn numbers_groups(values: ArrayView1<f64>) -> bool {
    let first = values[0];
    let steps = || values.iter().zip(values.iter().skip(1));
    let in_runs = || steps().all(|(&a, &b)| b == a || (b > a && b.fract() == 0.0));
    let in_cycles = || steps().all(|(&a, &b)| b == first || b == a + 1.0);
    let rises = || steps().filter(|(a, b)| b > a).count();
    let is_dummy = || values.iter().all(|&value| value == 0.0 || value == 1.0);
    first.fract() == 0.0
        && (in_runs() || in_cycles())
        && (4..values.len() - 1).contains(&rises())
        && !is_dummy()
}
