//! Turning what was read into options with features, and keeping the user's words for the rows.

use kwik_runtime::{Context, Input, Located, Result};
use kwik_table::Interner;
use less_boltzmann::{Options, Rows};
use ndarray::{Array2, ArrayView2};

use super::columns::{Columns, Purpose, Request};
use super::diagnostics;
use super::layout::Layout;
use super::reader::{self, Records, matrix};
use super::shape::Shape;
use crate::options::DataOptions;

/// The options on offer. A list has an entry for each.
pub(crate) struct Offers {
    pub(crate) options: Options,
    pub(crate) names: Names,
    /// The sampling weight of each one's situation, if there are any.
    pub(crate) weights: Option<Vec<f64>>,
    pub(super) responses: Vec<f64>,
    pub(super) persons: Labels,
    pub(super) is_long: bool,
    /// The memory that an option takes. Each value may be held as read, regrouped and in a kernel's
    /// buffer, and there are its labels and its crowding at every bandwidth.
    pub(super) row_bytes: f64,
}

/// Reads a table without choices. With `saved`, its features are those of that model.
pub(crate) fn read_options(
    input: &Input,
    data: &DataOptions,
    saved: Option<&Layout>,
    context: &Context,
) -> Result<Offers> {
    read(input, Request { data, saved, purpose: Purpose::Offers }, context)
}

pub(super) fn read(input: &Input, request: Request, context: &Context) -> Result<Offers> {
    let (mut records, Columns { mut layout, shape, has_constants, .. }) =
        reader::read(input, request, context)?;
    let is_new = request.saved.is_none();
    if is_new {
        sort_levels(&mut records, &mut layout);
    }
    let Records {
        file,
        situations,
        numbers,
        tallied,
        options,
        values,
        responses,
        persons,
        weights,
        ..
    } = records;
    let labels = if has_constants && is_new {
        options.sorted(Interner::sorted)
    } else {
        options.in_order_met()
    };
    if has_constants {
        layout.constants.clone_from(&labels.distinct);
    }
    layout.check().at(&file)?;
    let (values, is_long) = (matrix(responses.len(), values), matches!(shape, Shape::Long));
    if is_new && is_long && request.data.features.is_empty() {
        diagnostics::warn_of_counters(&values, &layout, &file, context);
    }
    let may_be_sparse = request.purpose != Purpose::Posterior || layout.products.is_empty();
    let of_reward = Design::new(&layout, &layout.features, layout.constants.len(), may_be_sparse);
    let of_similarity = Design::new(&layout, &layout.similarity, 0, true);
    let row_bytes = 24.0 * of_reward.stored() + 8.0 * of_similarity.stored() + 300.0;
    check_memory(responses.len() as f64 * row_bytes, &layout, &file, context)?;
    let has_own_similarity =
        layout.similarity != layout.features || (has_constants && !layout.features.is_empty());
    let similarity = has_own_similarity.then(|| of_similarity.evaluate(values.view(), &labels));
    let is_as_read = !has_own_similarity
        && !has_constants
        && layout.products.is_empty()
        && layout.levels.is_empty();
    let features =
        if is_as_read { values.into() } else { of_reward.evaluate(values.view(), &labels) };

    let weights =
        (!weights.is_empty()).then(|| situations.of_row.iter().map(|&id| weights[id]).collect());
    let situations = if numbers.is_empty() {
        situations.sorted(by_length)
    } else {
        Labels { distinct: numbers.iter().map(u64::to_string).collect(), of_row: situations.of_row }
    };
    let mut options = Options::grouped(features, &situations.of_row).at(&file)?;
    if let Some(similarity) = similarity {
        options = options.with_similarity(similarity).at(&file)?;
    }
    let has_situations = !is_long || !layout.situation.is_empty();
    let names = Names { file, layout, situations, options: labels, has_situations, tallied };
    diagnostics::check_labels(&names, is_new, context)?;
    Ok(Offers {
        options,
        names,
        weights,
        responses,
        persons: persons.sorted(by_length),
        is_long,
        row_bytes,
    })
}

/// An order that is quick to find for the many labels of situations and persons. It is part of what
/// a seed fixes.
fn by_length(labels: Interner) -> (Vec<String>, Vec<usize>) {
    labels.sorted_by_key(|label| (label.len(), label.to_owned()))
}

/// Numbers each variable's levels in their own order, so that the order of the rows picks no base.
fn sort_levels(records: &mut Records, layout: &mut Layout) {
    let variables = layout.variables();
    for (variable, (name, met)) in variables.labels().zip(records.levels.drain(..)).enumerate() {
        let Some(levels) = layout.levels.get_mut(name) else { continue };
        let places;
        (*levels, places) = met.sorted();
        let values = records.values[variable..].iter_mut().step_by(variables.len());
        values
            .filter(|level| !level.is_nan())
            .for_each(|level| *level = places[*level as usize] as f64);
    }
}

/// Features are sparse if each row has a value in under one column of so many.
const SPARSE: usize = 8;

/// How the variables make features: each term's regressors, then a dummy for each option but the first.
struct Design {
    /// Each factor is a place among the variables, and its number of dummies if it has any.
    terms: Vec<Vec<(usize, Option<usize>)>>,
    constants: usize,
    width: usize,
    is_sparse: bool,
}

impl Design {
    fn new(layout: &Layout, terms: &[String], options: usize, may_be_sparse: bool) -> Self {
        let (mut variables, constants) = (layout.variables(), options.saturating_sub(1));
        let width = layout.width(terms) as usize + constants;
        let mut factor = |name| (variables.intern(name), layout.dummies(name));
        let terms: Vec<_> = terms
            .iter()
            .map(|term| layout.factors(term).into_iter().map(&mut factor).collect())
            .collect();
        let is_sparse = may_be_sparse && width > SPARSE * (terms.len() + 1);
        Self { terms, constants, width, is_sparse }
    }

    /// How many numbers a row takes.
    fn stored(&self) -> f64 {
        (if self.is_sparse { 2 * self.terms.len() + 3 } else { self.width }) as f64
    }

    fn evaluate(&self, values: ArrayView2<f64>, options: &Labels) -> Rows {
        // A term has a block of columns, and a value in one of them unless some level is the base.
        let blocks = |row: usize| {
            let terms = self.terms.iter().map(move |factors| {
                let (mut size, mut place, mut product) = (1, Some(0), 1.0);
                for &(variable, dummies) in factors {
                    let value = values[[row, variable]];
                    let Some(dummies) = dummies else {
                        product *= value;
                        continue;
                    };
                    size *= dummies;
                    place = place
                        .zip((value as usize).checked_sub(1))
                        .map(|(place, level)| place * dummies + level);
                }
                (size, place, product)
            });
            let constant = options.of_row[row].checked_sub(1).filter(|_| self.constants > 0);
            terms.chain([(self.constants, constant, 1.0)]).scan(0, |end, (size, place, value)| {
                *end += size;
                Some((*end - size..*end, place.map(|place| *end - size + place), value))
            })
        };
        if self.is_sparse {
            let entries = |row| blocks(row).filter_map(|(_, column, value)| Some((column?, value)));
            return Rows::sparse(self.width, (0..values.nrows()).map(entries));
        }
        let mut features = Array2::zeros((values.nrows(), self.width));
        for (row, mut features) in features.outer_iter_mut().enumerate() {
            for (columns, column, value) in blocks(row) {
                columns.for_each(|k| features[k] = value * f64::from(Some(k) == column));
            }
        }
        features.into()
    }
}

/// Beside the `rows`, a fit has some matrices.
pub(super) fn check_memory(
    rows: f64,
    layout: &Layout,
    file: &str,
    context: &Context,
) -> Result<()> {
    let width = layout.weights().len() as f64;
    context.check_memory(&format!("a model of {file}"), rows + 128.0 * width * width)
}

/// What is needed to speak of the rows in the user's words.
#[derive(Clone, Debug)]
pub(crate) struct Names {
    pub(crate) file: String,
    pub(crate) layout: Layout,
    pub(crate) situations: Labels,
    pub(crate) options: Labels,
    /// False if all rows are one set.
    pub(crate) has_situations: bool,
    /// How many rows were added to an earlier contest, and so have no situation of their own here.
    tallied: usize,
}

impl Names {
    /// As the table has them.
    pub(crate) fn situation_count(&self) -> usize {
        self.situations.distinct.len() + self.tallied
    }
}

/// A column of labels. Each row holds an index into the distinct ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    pub(crate) distinct: Vec<String>,
    pub(crate) of_row: Vec<usize>,
}

impl Labels {
    pub(crate) fn get(&self, row: usize) -> &str {
        &self.distinct[self.of_row[row]]
    }
}

/// A column of labels that is being read.
#[derive(Default)]
pub(super) struct LabelColumn {
    pub(super) distinct: Interner,
    pub(crate) of_row: Vec<usize>,
}

impl LabelColumn {
    pub(super) fn push(&mut self, label: &str) -> usize {
        // The rows of a situation usually come together.
        let last = self.of_row.last().filter(|&&id| self.distinct.label(id) == Some(label));
        let id = last.copied().unwrap_or_else(|| self.distinct.intern(label));
        self.of_row.push(id);
        id
    }

    pub(super) fn in_order_met(self) -> Labels {
        Labels { distinct: self.distinct.labels().map(String::from).collect(), of_row: self.of_row }
    }

    /// Numbers the labels in their own order, so that the order of the rows decides nothing.
    pub(super) fn sorted(self, sort: fn(Interner) -> (Vec<String>, Vec<usize>)) -> Labels {
        let (distinct, places) = sort(self.distinct);
        Labels { distinct, of_row: self.of_row.into_iter().map(|id| places[id]).collect() }
    }
}
