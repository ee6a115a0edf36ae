//! Warnings and refusals for data that reads without error but probably does not say what was meant.

use foldhash::{HashMap, HashSet};
use kwik_report::{numbers, safe};
use kwik_runtime::{Context, Result, ensure, invalid};
use less_boltzmann::Choices;
use ndarray::{Array2, ArrayView1};

use super::design::{Labels, Names};
use super::layout::Layout;
use super::shape::stem;
use crate::account::quoted;
use crate::options::{FEATURES, OPTION, PERSON, RANK, SITUATION, WIDE};

pub(super) fn warn_of_situations(
    choices: &Choices,
    names: &Names,
    is_long: bool,
    context: &Context,
) {
    let (empty, mut several): (Vec<_>, Vec<_>) =
        choices.unusual_situations().into_iter().partition(|&(_, total)| total == 0);
    // Elsewhere a row can say "several times" only on purpose.
    several.retain(|_| is_long);
    for (found, fault) in [
        (empty, "no option is chosen, which tells nothing,"),
        (several, "several options are chosen, though most have one, and each counts as a choice,"),
    ] {
        let labels: Vec<&str> =
            found.iter().map(|&(id, _)| &*names.situations.distinct[id]).collect();
        if !labels.is_empty() {
            let (file, count) = (&names.file, numbers::plural(labels.len() as u64, "situation"));
            context.warning(format_args!("{file}: {fault} in {count}: {}", quoted(&labels)));
        }
    }
}

/// Catches situation numbers that start again for each person or each wave of a survey.
pub(super) fn warn_of_merged_situations(
    counts: &[f64],
    persons: &Labels,
    names: &Names,
    context: &Context,
) {
    let situations = &names.situations;
    let (mut choices, mut rows) = (vec![0_u64; situations.distinct.len()], Vec::new());
    situations
        .of_row
        .iter()
        .zip(counts)
        .for_each(|(&id, &count)| choices[id] += u64::from(count > 0.0));
    if !names.layout.situation.is_empty() {
        rows.extend((0..counts.len()).filter(|&row| choices[situations.of_row[row]] > 1));
    }
    let (mut offered, mut owner) = (HashSet::default(), HashMap::default());
    let suspect = rows.into_iter().find(|&row| {
        let (situation, person) = (situations.of_row[row], persons.of_row.get(row));
        !offered.insert((situation, names.options.of_row[row]))
            || (counts[row] == 0.0 && *owner.entry(situation).or_insert(person) != person)
    });
    if let Some(row) = suspect {
        context.warning(format_args!(
            "{}: situation {} looks like several, as its options repeat or belong to different \
             persons; if the numbers start again, name both columns, as in {}",
            names.file,
            quoted(&[situations.get(row)]),
            SITUATION.set_to("person,task")
        ));
    }
}

pub(super) fn check_labels(names: &Names, is_new: bool, context: &Context) -> Result<()> {
    let options = &names.options;
    if let Some(label) =
        names.situations.distinct.iter().find(|label| kwik_table::is_missing(label))
        && !label.is_empty()
    {
        context.warning(format_args!(
            "{}: all rows whose situation is {} are taken as one situation",
            names.file,
            quoted(&[label])
        ));
    }
    let mut spellings = HashMap::default();
    for label in &names.layout.constants {
        if let Some(other) = spellings.insert(label.to_lowercase(), label) {
            let both = quoted(&[other, label]);
            // A few stray rows would be ranked as a name of their own.
            ensure!(
                !(is_new && names.layout.pairs),
                invalid!(
                    "{}: {both} may be one name or two; spell them alike, or rename one",
                    names.file
                )
            );
            context.warning(format_args!("{}: {both} each get a constant", names.file));
        }
    }
    // Without a situation column, options that come round again hint at one under another name.
    if !names.has_situations && 2 * options.distinct.len() <= options.of_row.len() {
        context.warning(format_args!(
            "{}: there is no `situation` column, so all rows are one set, yet the options repeat; if \
             a column groups them, name it with {SITUATION}",
            names.file
        ));
    }
    Ok(())
}

pub(super) fn warn_of_counters(
    features: &Array2<f64>,
    layout: &Layout,
    file: &str,
    context: &Context,
) {
    let is_counter = |(values, name): &(ArrayView1<f64>, &String)| {
        !layout.levels.contains_key(*name) && numbers_groups(*values)
    };
    for (_, name) in features.columns().into_iter().zip(&layout.features).filter(is_counter) {
        context.warning(format_args!(
            "{file}: column `{}` counts up like an id but is used as a feature; if it is one, name \
             it with {SITUATION}, {OPTION} or {PERSON}, or leave it out with {FEATURES}",
            safe(name)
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

/// In fewer situations than this, counts may go 1, 2, 3 by chance.
const TELLING_SITUATIONS: usize = 8;

/// Catches choices that read as counts, but hold ranks, codes or the names of options. `column` is
/// where they came from.
pub(super) fn check_counts(
    counts: &[f64],
    column: &str,
    names: &Names,
    context: &Context,
) -> Result<()> {
    let (file, situations) = (&names.file, names.situations.distinct.len());
    let as_ranks = format!("if they are ranks, give {}", RANK.set_to(column));
    let is_named_rank =
        column.to_lowercase().contains("rank") && counts.iter().any(|&count| count > 1.0);
    ensure!(
        !is_named_rank,
        invalid!(
            "{file}: the column of choices would be read as counts; {as_ranks}, or else rename it"
        )
    );
    check_wide(counts, names, context)?;
    if situations < 2 || counts.contains(&0.0) {
        return Ok(());
    }
    let mut grouped = vec![Vec::new(); situations];
    names.situations.of_row.iter().zip(counts).for_each(|(&id, &count)| grouped[id].push(count));
    grouped.iter_mut().for_each(|counts| counts.sort_by(f64::total_cmp));
    ensure!(
        !grouped.iter().all(|counts| counts.first() == counts.last()),
        invalid!(
            "{file}: within each situation every option is chosen equally often; if the column holds \
             the number of the chosen option, change it to 1 on that row and 0 on the others"
        )
    );
    let counts_up =
        |counts: &Vec<f64>| (1..).zip(counts).all(|(place, &count)| count == f64::from(place));
    if counts.iter().all(|&count| count == 1.0 || count == 2.0) {
        let fault = format!(
            "{file}: every option is chosen once or twice; if 1 and 2 stand for no and yes, write \
             0 and 1, and {as_ranks}"
        );
        ensure!(situations < TELLING_SITUATIONS, invalid!("{fault}"));
        context.warning(fault);
    } else if grouped.iter().all(counts_up) {
        let fault =
            format!("{file}: in every situation the counts of choices go 1, 2, 3; {as_ranks}");
        ensure!(situations < TELLING_SITUATIONS, invalid!("{fault}"));
        context.warning(fault);
    }
    Ok(())
}

/// Catches a row that is a whole situation, whose "count" is the number of the chosen option.
fn check_wide(counts: &[f64], names: &Names, context: &Context) -> Result<()> {
    let (file, situations) = (&names.file, names.situations.distinct.len());
    let rows_are_alone = situations == counts.len() && situations > 1;
    if !rows_are_alone && (names.has_situations || names.layout.option.is_some()) {
        return Ok(());
    }
    let mut codes = counts.to_vec();
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    let codes: Vec<String> = codes.iter().map(f64::to_string).collect();
    // A feature such as `cost` that has a column for every code: `cost1`, `cost2`.
    let mut columns = HashMap::<&str, usize>::default();
    for code in codes.iter().take(names.layout.features.len()) {
        names
            .layout
            .features
            .iter()
            .filter_map(|name| stem(name, code))
            .for_each(|stem| *columns.entry(stem).or_default() += 1);
    }
    let codes_name_columns = codes.len() > 1 && columns.values().any(|&found| found == codes.len());
    let has_zero = counts.contains(&0.0);
    let example =
        WIDE.set_to(if codes_name_columns { codes.join(",") } else { "car=1,bus=2".into() });
    let advice = format!(
        "if a row is a whole situation and the column of choices names an option, list the options, as in {example}"
    );
    ensure!(
        !rows_are_alone,
        invalid!(
            "{file}: every situation has a single row, and so nothing to choose from; {advice}"
        )
    );
    ensure!(
        !codes_name_columns || has_zero,
        invalid!(
            "{file}: the choices are also in the names of columns, so they seem to be no counts; {advice}"
        )
    );
    if codes_name_columns || (!has_zero && counts.len() >= 4 * codes.len()) {
        context.warning(format_args!(
            "{file}: each row is taken as an option, and its choice as a count; {advice}"
        ));
    }
    Ok(())
}
