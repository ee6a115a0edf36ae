//! Finding the columns of a table of choices or of options.

use kwik_report::safe;
use kwik_runtime::unread::{Meaning, Unread};
use kwik_runtime::{Context, Error, Input, Located, Result, ensure, invalid, usage};
use kwik_table::{Column, Fault, Name, Table};

use super::contest::Contest;
use super::layout::Layout;
use super::response::Response;
use super::shape::Shape;
use super::terms::{self, Variable};
use crate::options::{
    AVAILABLE, CHOSEN, CONSTANTS, DataOptions, FEATURES, OPTION, RANK, SITUATION, WEIGHT, WIDE,
};

/// What a column that says who chose is often called.
const PERSONS: &str = "person person_id respondent respondent_id resp_id subject subject_id participant participant_id individual user user_id customer customer_id worker worker_id annotator rater judge id";

/// What a table is read for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Its options, without any choices.
    Offers,
    /// A fit needs no more than a tally of the contests that are alike.
    Fit,
    Comparison,
    /// A posterior saves fingerprints of the features, in which a product's 0 and -0 differ.
    Posterior,
}

/// What a caller wants of a table.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) data: &'a DataOptions,
    /// The columns of a saved model, which then say what the features are.
    pub(super) saved: Option<&'a Layout>,
    pub(super) purpose: Purpose,
}

/// Where each thing stands in a row. A list has an entry for each slot of the shape.
pub(super) struct Columns {
    pub(super) shape: Shape,
    pub(super) situation: Vec<Column>,
    pub(super) option: Option<Column>,
    pub(super) person: Option<Column>,
    pub(super) weight: Option<Column>,
    pub(super) available: Vec<Option<Column>>,
    pub(super) response: Response,
    pub(super) variables: Vec<Variable>,
    pub(super) has_constants: bool,
    /// Unless it was saved, its levels and constants are still to be read.
    pub(super) layout: Layout,
}

impl Request<'_> {
    fn with_choices(self) -> bool {
        self.purpose != Purpose::Offers
    }

    pub(super) fn open(self, input: &Input, context: &Context) -> Result<(Table, Columns, Unread)> {
        let data = self.data;
        let table = input.open(&self.names()?, context).map_err(|error| self.advise(error))?;
        let shape = self.shape(&table)?;
        let response = match (&shape, &data.rank) {
            _ if !self.with_choices() => Response::None,
            (Shape::Pairs(_), _) => Response::None,
            (_, Some(rank)) => Response::Ranked(terms::require(&table, &shape, rank)?),
            (Shape::Long, None) => Response::Chosen(table.column(&data.chosen)?, None),
            (_, None) => Response::Chosen(table.column(&data.chosen)?, self.usual(&table, "count")),
        };
        let mut outcomes = response.columns();
        if let Shape::Pairs(contest) = &shape {
            outcomes.extend(contest.columns());
        }
        let (available_name, available) = self.availability(&table, &shape, context)?.unzip();
        let available = available.unwrap_or_else(|| vec![None; shape.slots()]);
        let is_long = matches!(shape, Shape::Long);
        let option = table.find(self.option_name()).filter(|_| is_long);
        let situation = self.situation(&table, is_long, context)?;
        let person = match &data.person {
            Some(name) => table.find(name),
            None => {
                PERSONS.split(' ').find_map(|name| self.usual(&table, name)).filter(|&column| {
                    self.with_choices() && Some(column) != option && !situation.eq(&[column])
                })
            }
        };
        let mut layout = match self.saved {
            Some(saved) => saved.clone(),
            None => {
                let mut taken = outcomes.clone();
                taken.extend(available.iter().flatten());
                // In one set of options, such a column may well describe them.
                taken.extend(person.filter(|_| !is_long || !situation.is_empty()));
                terms::choose(&table, &shape, data, (option, &taken), context)?
            }
        };
        let name = |column: &Column| table.name(*column).to_owned();
        layout.situation = situation.iter().map(name).collect();
        layout.option = option.as_ref().map(name);
        layout.available = available_name;
        layout.pairs = matches!(shape, Shape::Pairs(_));

        let variables = terms::locate(&table, &shape, &layout, context)?;
        let used: Vec<Column> = variables.iter().flat_map(Variable::columns).collect();
        if let Some(&column) = outcomes.iter().find(|column| used.contains(column)) {
            return Err(usage!(
                "`{}` holds the choices, so it cannot be a feature too",
                safe(table.name(column))
            ));
        }
        let has_constants = match (self.saved, &shape) {
            (Some(saved), _) => !saved.constants.is_empty(),
            (None, Shape::Pairs(_)) => data.constants || layout.features.is_empty(),
            (None, _) => data.constants,
        };
        if has_constants && is_long {
            table.column(self.option_name()).at(match self.saved {
                Some(_) => format!(
                    "the model has a constant for each option, so name their column with {OPTION}"
                ),
                None => format!("{CONSTANTS} needs a column that names the options"),
            })?;
        }
        let weight = data.weight.as_ref().and_then(|name| table.find(name));
        let columns = Columns {
            shape,
            situation,
            option,
            person,
            weight,
            available,
            response,
            variables,
            has_constants,
            layout,
        };
        let unread = watch_unread(&table, self, &columns, outcomes, &used);
        Ok((table, columns, unread))
    }

    /// The column of this name, unless the user or a saved model has it as a feature.
    fn usual(&self, table: &Table, name: &str) -> Option<Column> {
        let features = self.saved.map_or(&self.data.features, |saved| &saved.features);
        let mut named =
            features.iter().chain(&self.data.similarity).flat_map(|term| term.split(':'));
        table.find(name).filter(|&column| !named.any(|name| table.find(name) == Some(column)))
    }

    fn names(&self) -> Result<Vec<Name<'_>>> {
        let data = self.data;
        let option = if data.option.is_some() { Name::required } else { Name::optional };
        let mut names = vec![option(self.option_name()).or(if self.saved.is_some() {
            &["option"]
        } else {
            &[]
        })];
        if self.with_choices() {
            names.push(data.person.as_deref().map_or(Name::optional("person"), Name::required));
            names.push(Response::name(data)?);
        }
        names.extend(data.situation.iter().chain(&data.weight).map(|name| Name::required(name)));
        names.extend(data.situation.is_empty().then_some(Name::optional("situation")));
        // They help to find the header among other lines, where no column of choices does.
        let plain = |saved: &&Layout| {
            saved.wide.is_empty() && !saved.pairs && data.wide.is_empty() && !self.with_choices()
        };
        if let Some(saved) = self.saved.filter(plain) {
            let terms = saved.features.iter().chain(&saved.similarity);
            let variables = terms.flat_map(|term| saved.factors(term));
            let is_option = |name: &str| saved.option.as_deref() == Some(name);
            names.extend(variables.filter(|name| !is_option(name)).map(Name::required));
        }
        Ok(names)
    }

    fn option_name(&self) -> &str {
        let saved = self.saved.and_then(|saved| saved.option.as_deref());
        self.data.option.as_deref().or(saved).unwrap_or("option")
    }

    fn advise(&self, error: Error) -> Error {
        let Error::Table(cause) = &error else { return error };
        match cause.fault() {
            Fault::MissingColumns { missing, .. } if missing[..] == ["chosen"] => invalid!(
                "{error}; name the column of choices with {CHOSEN} or that of ranks with {RANK}, and \
                 if a row is a whole situation, list the options with {WIDE}; pairs have `left,right,winner`"
            ),
            _ => error,
        }
    }

    fn shape(&self, table: &Table) -> Result<Shape> {
        if !self.data.wide.is_empty() {
            ensure!(
                self.data.option.is_none(),
                usage!("{WIDE} names the options, so it does not go with {OPTION}")
            );
            return Shape::wide(&self.data.wide);
        }
        if let Some(saved) = self.saved.filter(|saved| !saved.wide.is_empty())
            && table.find(self.option_name()).is_none()
        {
            return Shape::wide(&saved.wide);
        }
        let chosen = table.find(&self.data.chosen).filter(|_| self.with_choices());
        // Pairs without winners are for a model to predict.
        let is_open = !self.with_choices()
            && self.saved.is_some_and(|saved| saved.pairs || !saved.constants.is_empty())
            && table.find(self.option_name()).is_none();
        let may_be_pairs = is_open || (chosen.is_some() && self.data.rank.is_none());
        Ok(may_be_pairs
            .then(|| Contest::find(table, chosen))
            .flatten()
            .map_or(Shape::Long, Shape::Pairs))
    }

    /// The columns that the user names, or else those of a saved model, or else the usual one.
    fn situation(&self, table: &Table, is_long: bool, context: &Context) -> Result<Vec<Column>> {
        let all = |names: &[String]| {
            names.iter().map(|name| table.column(name)).collect::<Result<Vec<_>, _>>()
        };
        if !self.data.situation.is_empty() {
            return Ok(all(&self.data.situation)?);
        }
        let saved = self
            .saved
            .and_then(|saved| all(&saved.situation).ok())
            .filter(|found| !found.is_empty());
        let columns = saved.unwrap_or_else(|| table.find("situation").into_iter().collect());
        if is_long
            && columns.is_empty()
            && self.saved.is_some_and(|saved| !saved.situation.is_empty())
        {
            context.warning(format_args!(
                "{} has no column for the situation, so all rows are one set; if a column groups \
                 them, name it with {SITUATION}",
                table.file()
            ));
        }
        Ok(columns)
    }

    /// The variable that the user names, or else a saved model's, or else the usual one.
    fn availability(
        &self,
        table: &Table,
        shape: &Shape,
        context: &Context,
    ) -> Result<Option<(String, Vec<Option<Column>>)>> {
        if let Some(name) = &self.data.available {
            return Ok(Some((name.clone(), terms::require(table, shape, name)?)));
        }
        let saved = self.saved.and_then(|saved| saved.available.as_deref());
        let features = self.saved.map_or(&self.data.features, |saved| &saved.features);
        let usable = |name: &str| {
            let columns = shape.find(table, name)?;
            let is_feature = features.iter().any(|feature| feature.eq_ignore_ascii_case(name));
            let is_flag = columns.iter().flatten().all(|&column| table.holds_booleans(column));
            (saved == Some(name) || (is_flag && !is_feature)).then(|| (name.to_owned(), columns))
        };
        let found = saved.into_iter().chain(["available"]).find_map(usable);
        if let Some((name, _)) = &found {
            context.note(format_args!(
                "{}: options whose `{}` is 0 are taken as not on offer",
                table.file(),
                safe(name)
            ));
        }
        Ok(found)
    }
}

const OF_CHOICES: [Meaning; 4] = [Meaning::Count, Meaning::Weight, Meaning::Tally, Meaning::Tie];

/// Watches the columns that would change the table's meaning, and that nothing reads. `read` hold
/// the choices. `features` are those behind the features, which are above suspicion if
/// somebody named them.
pub(super) fn watch_unread(
    table: &Table,
    request: Request,
    columns: &Columns,
    mut read: Vec<Column>,
    features: &[Column],
) -> Unread {
    read.extend(columns.situation.iter().chain(&columns.option).chain(&columns.weight));
    read.extend(columns.available.iter().flatten());
    if request.saved.is_some() || !request.data.features.is_empty() {
        read.extend(features);
    }
    let takes_counts =
        !matches!(columns.shape, Shape::Long) && !matches!(columns.response, Response::Ranked(_));
    let mut unread = Unread::default();
    for meaning in OF_CHOICES.into_iter().filter(|_| request.with_choices()) {
        for name in meaning.names() {
            if let Some(column) = table.find(name).filter(|column| !read.contains(column)) {
                unread.watch(column, meaning, remedy(meaning, name, takes_counts));
            }
        }
    }
    for name in Meaning::Available.names().filter(|_| columns.layout.available.is_none()) {
        let found = columns.shape.find(table, name).into_iter().flatten().flatten();
        for column in found.filter(|column| !read.contains(column)) {
            unread.watch(column, Meaning::Available, remedy(Meaning::Available, name, false));
        }
    }
    unread
}

/// The same for a table of answers, of which only the columns `read` are.
pub(crate) fn watch_answers(table: &Table, read: &[Column]) -> Unread {
    let mut unread = Unread::default();
    for meaning in OF_CHOICES.into_iter().chain([Meaning::Available]) {
        let found = meaning.names().filter_map(|name| table.find(name));
        for column in found.filter(|column| !read.contains(column)) {
            let remedy = "answers have `winner,loser` with `count` and `tie`, or `situation,option,chosen`, so put what it says there";
            unread.watch(column, meaning, remedy.into());
        }
    }
    unread
}

fn remedy(meaning: Meaning, name: &str, takes_counts: bool) -> String {
    match meaning {
        Meaning::Count if takes_counts => "if it says how often the row was seen, call it `count`".into(),
        Meaning::Count => "if it says how often the situation was seen, multiply the choices by it or repeat the situation".into(),
        Meaning::Weight => format!("if it holds sampling weights, give {}", WEIGHT.set_to(name)),
        Meaning::Tally => "if it counts ties or losses, give those rows of their own, which among pairs have a `count` and a `tie` of 1 or 0".into(),
        Meaning::Tie => format!("if it marks ties, give a row to each option and split the choice, as 0.5 and 0.5; if it is a feature, name it in {FEATURES}"),
        Meaning::Available => format!("if it says which options were on offer, give {}; if it is a feature, name it in {FEATURES}", AVAILABLE.set_to(name)),
    }
}
