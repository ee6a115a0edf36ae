//! Finding the columns of a file of choices or of options.

use std::path::Path;

use anyhow::{Context, ensure};
use less_boltzmann::{Choices, Options};

use super::flags::{DataFlags, LabelFlags};
use super::labels::Labels;
use super::layout::Layout;
use super::reader::Reader;
use super::suspicions;
use crate::global::Global;
use crate::table::{Column, Name, Table};
use crate::{limits, print, usage};

/// What is needed to speak of the rows in the user's words.
pub(super) struct Names {
    pub(super) file: String,
    pub(super) layout: Layout,
    pub(super) situations: Labels,
    pub(super) options: Labels,
}

pub(super) fn read_choices(flags: &DataFlags, global: &Global) -> anyhow::Result<(Choices, Names)> {
    let option = name(&flags.labels.option, "option");
    let person = name(&flags.person, "person");
    let mut expected = vec![option.0, person.0, Name::required(&flags.chosen)];
    expected.extend(situation_names(&flags.labels));
    let table = Table::open(&flags.choices, &expected, global)?;
    let (file, chosen) = (table.file().to_owned(), table.column(&flags.chosen)?);
    let features = if flags.features.is_empty() {
        table.features()?
    } else {
        columns(&table, &flags.features)?
    };
    let similarity = if flags.similarity.is_empty() {
        features.clone()
    } else {
        columns(&table, &flags.similarity)?
    };
    if features.contains(&chosen) || similarity.contains(&chosen) {
        return Err(usage!(
            "`{}` holds the choices, so it cannot be a feature too",
            print::safe(&flags.chosen)
        ));
    }
    if flags.constants {
        table.column(option.1).context("--constants needs a column that names the options")?;
    }
    let persons =
        table.find(person.1).filter(|column| flags.person.is_some() || !features.contains(column));
    if persons.is_some() && flags.person.is_none() {
        print::note(format_args!(
            "{file}: column `person` is not used; --person person clusters errors by it"
        ));
    }
    let situation = situation_columns(&table, &flags.labels, &[])?;
    let mut reader =
        Reader::new(situation, table.find(option.1), features, similarity, flags.constants);
    reader.suspect_features = flags.features.is_empty();

    let (mut counts, mut who) = (Vec::new(), Labels::default());
    let (options, names) = reader.read(table, global, |row| {
        let count = u32::try_from(row.count(chosen)?);
        counts.push(count.map_err(|_| row.error(chosen, "a count can be at most 4,294,967,295"))?);
        if let Some(column) = persons.filter(|_| flags.person.is_some()) {
            who.push(&row.label(column)?);
        }
        Ok(())
    })?;
    ensure!(counts.iter().any(|&count| count > 0), "{file}: no option is marked as chosen");
    suspicions::check_counts(&counts, &names)?;
    suspicions::warn_of_merged_situations(&counts, &who, &names);
    let mut choices = Choices::new(options, &counts)?;
    if flags.person.is_some() {
        choices = choices.with_persons(&who.sorted().of_row)?;
    }
    suspicions::warn_of_situations(&choices, &names);
    Ok((choices, names))
}

/// Reads the columns that a saved model was made from.
pub(super) fn read_options(
    path: &Path,
    layout: &Layout,
    flags: &LabelFlags,
    global: &Global,
) -> anyhow::Result<(Options, Names)> {
    let option = name(&flags.option, layout.option.as_deref().unwrap_or("option"));
    let needed = layout.features.iter().chain(&layout.similarity).map(|name| Name::required(name));
    let expected: Vec<Name> =
        situation_names(flags).chain([option.0.or(&["option"])]).chain(needed).collect();
    let table = Table::open(path, &expected, global)?;
    let constants = !layout.constants.is_empty();
    if constants {
        table.column(option.1).context(
            "the model has a constant for each option, so name their column with --option",
        )?;
    }
    let (features, similarity) =
        (columns(&table, &layout.features)?, columns(&table, &layout.similarity)?);
    let situation = situation_columns(&table, flags, &layout.situation)?;
    if situation.is_empty() && !layout.situation.is_empty() {
        print::warning(format_args!(
            "{} has no column for the situation, so all rows are one set; if a column groups them, \
             name it with --situation",
            table.file()
        ));
    }
    let mut reader = Reader::new(situation, table.find(option.1), features, similarity, constants);
    if constants {
        reader.expect_options(&layout.constants);
    }
    reader.read(table, global, |_| Ok(()))
}

fn situation_names(flags: &LabelFlags) -> impl Iterator<Item = Name<'_>> {
    let usual = flags.situation.is_empty().then_some(Name::optional("situation"));
    flags.situation.iter().map(|name| Name::required(name)).chain(usual)
}

/// The columns that the flag names, or else those of a saved model, or else the usual one.
fn situation_columns(
    table: &Table,
    flags: &LabelFlags,
    saved: &[String],
) -> anyhow::Result<Vec<Column>> {
    if !flags.situation.is_empty() {
        return columns(table, &flags.situation);
    }
    let saved = columns(table, saved).ok().filter(|columns| !columns.is_empty());
    Ok(saved.unwrap_or_else(|| table.find("situation").into_iter().collect()))
}

/// A column that must be there if a flag named it, with the name to find it by.
fn name<'a>(flag: &'a Option<String>, default: &'a str) -> (Name<'a>, &'a str) {
    flag.as_deref().map_or((Name::optional(default), default), |name| (Name::required(name), name))
}

fn columns(table: &Table, names: &[String]) -> anyhow::Result<Vec<Column>> {
    limits::FEATURES.check(names.len() as u64)?;
    names.iter().map(|name| table.column(name)).collect()
}
