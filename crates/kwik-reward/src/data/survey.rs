//! Options with what was chosen among them.

use foldhash::HashSet;
use kwik_report::numbers;
use kwik_runtime::{Context, Input, Located, Result, ensure, invalid};
use less_boltzmann::{Choices, Options};

use super::columns::{Purpose, Request};
use super::design::{self, Labels, Names, Offers};
use super::diagnostics;
use super::layout::Layout;
use crate::account::quoted;
use crate::options::DataOptions;

/// How far from a whole number the shares of a situation may sum, as three times 0.33 does.
const ROUNDING: f64 = 0.05;

#[derive(Clone, Debug)]
pub(crate) struct Survey {
    /// A ranking is a choice among all its options, then one among the rest, and so on.
    pub(crate) choices: Choices,
    pub(crate) names: Names,
    /// The count or the rank of each option that `names` speaks of.
    pub(crate) responses: Vec<f64>,
    /// Those options, if they were ranked and so are not the options of `choices`.
    ranked: Option<Options>,
    /// The number of the name of each option of `choices`, if the table names them.
    pub(crate) option_names: Option<Vec<usize>>,
    /// Whether `choices` knows who made them.
    pub(crate) has_persons: bool,
    pub(crate) has_ties: bool,
    pub(crate) is_weighted: bool,
}

impl Survey {
    /// The options as the table lists them.
    pub(crate) fn offered(&self) -> &Options {
        self.ranked.as_ref().unwrap_or(self.choices.options())
    }

    pub(crate) fn is_ranked(&self) -> bool {
        self.ranked.is_some()
    }
}

/// With `saved`, the features are those of that model.
pub(crate) fn read_choices(
    input: &Input,
    data: &DataOptions,
    saved: Option<&Layout>,
    purpose: Purpose,
    context: &Context,
) -> Result<Survey> {
    let Offers { options, names, weights, mut responses, mut persons, is_long, row_bytes } =
        design::read(input, Request { data, saved, purpose }, context)?;
    let (file, is_ranked) = (&names.file, data.rank.is_some());
    let has_persons = data.person.is_some() || is_panel(&persons, &names);
    if !has_persons
        && !names.layout.situation.is_empty()
        && persons.distinct.len() == responses.len()
    {
        // It numbers the rows, and says nothing of who chose.
        persons = Labels::default();
    }
    // The row of the table behind each row of the choices.
    let (mut choices, rows, ranked, has_ties) = if is_ranked {
        let stages = Stages::new(&responses, &names)?;
        design::check_memory(stages.rows.len() as f64 * row_bytes, &names.layout, file, context)?;
        let mut choices = Choices::new(options.select(&stages.rows, &stages.ids)?, &stages.chosen)?;
        if stages.has_long {
            choices = choices.with_stages(&stages.begins)?;
        }
        (choices, stages.rows, Some(options), stages.has_ties)
    } else {
        ensure!(
            responses.iter().any(|&count| count > 0.0),
            invalid!("{file}: no option is marked as chosen")
        );
        // An even number of ties between a pair leaves no fraction.
        let is_split = |pair: &[f64]| names.layout.pairs && pair.iter().all(|&wins| wins > 0.0);
        let has_ties =
            settle_shares(&mut responses, &names)? || responses.chunks_exact(2).any(is_split);
        let counts = without_copied_choices(&responses, &options, &names, context);
        if is_long {
            diagnostics::check_counts(&responses, &data.chosen, &names, context)?;
            diagnostics::warn_of_merged_situations(&counts, &persons, &names, context);
        }
        let choices = Choices::fractional(options, &counts)?;
        diagnostics::warn_of_situations(&choices, &names, is_long, context);
        (choices, (0..responses.len()).collect(), None, has_ties)
    };
    if let Some(weights) = &weights {
        choices = choices.with_weights(&pick(weights, &rows)).at(file)?;
    }
    if has_persons {
        choices = choices.with_persons(&pick(&persons.of_row, &rows))?;
    } else if (is_ranked || has_ties) && names.situations.distinct.len() > 1 {
        // The parts of a ranking or of a tie are not independent.
        choices = choices.with_persons(&pick(&names.situations.of_row, &rows))?;
    }
    let option_names = names.layout.option.as_ref().map(|_| pick(&names.options.of_row, &rows));
    let is_weighted = weights.is_some();
    Ok(Survey {
        choices,
        names,
        responses,
        ranked,
        option_names,
        has_persons,
        has_ties,
        is_weighted,
    })
}

/// Whether each situation has one person, and there are several, of whom some face more than one.
fn is_panel(persons: &Labels, names: &Names) -> bool {
    let mut owners = vec![None; names.situations.distinct.len()];
    let mut rows = names.situations.of_row.iter().zip(&persons.of_row);
    (2..names.situation_count()).contains(&persons.distinct.len())
        && rows.all(|(&id, &person)| *owners[id].get_or_insert(person) == person)
}

/// Where a row was copied with its mark, several copies of one option are chosen, once each. That
/// is one choice, if no situation has any other kind of several, and some have just one.
fn without_copied_choices(
    counts: &[f64],
    options: &Options,
    names: &Names,
    context: &Context,
) -> Vec<f64> {
    let mut firsts = vec![None; names.situations.distinct.len()];
    let mut repeats = Vec::new();
    for (row, &id) in
        names.situations.of_row.iter().enumerate().filter(|&(row, _)| counts[row] > 0.0)
    {
        let first = *firsts[id].get_or_insert(row);
        repeats.extend((first != row).then_some((first, row)));
    }
    let mut counts = counts.to_vec();
    if repeats.is_empty() || counts.iter().any(|&count| count != 0.0 && count != 1.0) {
        return counts;
    }
    let originals = options.originals();
    let repeated: HashSet<usize> = repeats.iter().map(|&(first, _)| first).collect();
    if repeated.len() < firsts.iter().flatten().count()
        && repeats.iter().all(|&(first, row)| originals[first] == originals[row])
    {
        repeats.iter().for_each(|&(_, row)| counts[row] = 0.0);
        context.note(format_args!(
            "{}: in {}, copies of one option are all marked as chosen, which counts as one choice",
            names.file,
            numbers::plural(repeated.len() as u64, "situation")
        ));
    }
    counts
}

fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

/// Takes the rounding out of choices that are split among options, and says whether any is.
fn settle_shares(counts: &mut [f64], names: &Names) -> Result<bool> {
    if counts.iter().all(|count| count.fract() == 0.0) {
        return Ok(false);
    }
    let mut totals = vec![0.0_f64; names.situations.distinct.len()];
    names.situations.of_row.iter().zip(&*counts).for_each(|(&id, count)| totals[id] += count);
    for (count, &id) in
        counts.iter_mut().zip(&names.situations.of_row).filter(|(count, _)| **count > 0.0)
    {
        let whole = totals[id].round().max(1.0);
        ensure!(
            (totals[id] - whole).abs() <= ROUNDING,
            invalid!(
                "{}: the choices{} sum to {}; a fraction is a share of a tied choice, so a situation's must sum to a whole number",
                names.file,
                if names.has_situations {
                    format!(" of situation {}", quoted(&[&names.situations.distinct[id]]))
                } else {
                    String::new()
                },
                numbers::number(totals[id])
            )
        );
        *count *= whole / totals[id];
    }
    Ok(true)
}

/// In a ranking with up to so many different ranks, each stage is a situation with its own crowding.
/// A longer one stays whole, since its stages would have rows in the square of its length.
const MOST_UNFOLDED: usize = 20;

/// Rankings as successive choices, each among the options that are left.
#[derive(Default)]
struct Stages {
    rows: Vec<usize>,
    ids: Vec<usize>,
    chosen: Vec<u32>,
    begins: Vec<bool>,
    has_ties: bool,
    has_long: bool,
}

impl Stages {
    fn new(ranks: &[f64], names: &Names) -> Result<Self> {
        let situations = &names.situations.of_row;
        let mut order: Vec<usize> = (0..ranks.len()).collect();
        order.sort_by(|&a, &b| {
            situations[a].cmp(&situations[b]).then(ranks[a].total_cmp(&ranks[b]))
        });
        let mut all = Self::default();
        for ranking in order.chunk_by(|&a, &b| situations[a] == situations[b]) {
            let places = ranking.chunk_by(|&a, &b| ranks[a] == ranks[b]).count();
            let (is_long, mut left) = (places > MOST_UNFOLDED, ranking);
            while let Some(tied) = left.iter().position(|&row| ranks[row] > ranks[left[0]]) {
                if !is_long || left.len() == ranking.len() {
                    all.add_situation(left);
                }
                let first = all.rows.len() - left.len();
                all.chosen[first..first + tied].fill(1);
                all.begins[first] = true;
                all.has_ties |= tied > 1;
                all.has_long |= is_long;
                left = &left[tied..];
            }
        }
        ensure!(
            !all.rows.is_empty(),
            invalid!("{}: no option is ranked above another", names.file)
        );
        Ok(all)
    }

    fn add_situation(&mut self, rows: &[usize]) {
        self.rows.extend(rows);
        self.ids.resize(self.rows.len(), self.ids.last().map_or(0, |id| id + 1));
        self.chosen.resize(self.rows.len(), 0);
        self.begins.resize(self.rows.len(), false);
    }
}
