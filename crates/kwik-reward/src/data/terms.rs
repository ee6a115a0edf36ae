//! Which terms a reward has, and where their variables stand in a table.

use kwik_report::safe;
use kwik_runtime::{Context, Located, Result, ensure, invalid, usage};
use kwik_table::{Column, Table, limits};

use super::layout::Layout;
use super::shape::Shape;
use crate::account::quoted;
use crate::options::{CATEGORICAL, DataOptions, FEATURES};

/// Where no column names the options, this stands for their names.
const OPTION: &str = "option";

/// Where a variable's values come from.
pub(super) enum Variable {
    /// A column for each slot. Without one the value is 0.
    Numeric(Vec<Option<Column>>),
    /// A column for each slot. Without one every dummy is 0.
    Categorical(Vec<Option<Column>>),
    OptionName,
}

impl Variable {
    pub(super) fn columns(&self) -> Vec<Column> {
        match self {
            Self::Numeric(columns) | Self::Categorical(columns) => {
                columns.iter().flatten().copied().collect()
            }
            Self::OptionName => Vec::new(),
        }
    }
}

/// Each slot's column for a variable that some slot must have.
pub(super) fn require(table: &Table, shape: &Shape, name: &str) -> Result<Vec<Option<Column>>> {
    if let Some(columns) = shape.find(table, name) {
        return Ok(columns);
    }
    let column = match shape {
        Shape::Long => table.column(name)?,
        _ => table
            .column(name)
            .at(format_args!("no column joins `{}` and the name of an option", safe(name)))?,
    };
    Ok(vec![Some(column); shape.slots()])
}

/// The terms that the user names, or else the variables that are not `taken` for another use.
pub(super) fn choose(
    table: &Table,
    shape: &Shape,
    data: &DataOptions,
    (option, taken): (Option<Column>, &[Column]),
    context: &Context,
) -> Result<Layout> {
    limits::FEATURES.check(data.features.len().max(data.similarity.len()) as u64)?;
    let as_in_table = |name: &str| match (shape, table.find(name.trim())) {
        (Shape::Long, Some(column)) => table.name(column).to_owned(),
        _ => name.trim().to_owned(),
    };
    let mut products = Vec::new();
    let mut term = |text: &String| {
        if !text.contains(':') || shape.find(table, text).is_some() {
            return as_in_table(text);
        }
        let product = text.split(':').map(as_in_table).collect::<Vec<_>>().join(":");
        products.push(product.clone());
        product
    };
    let features: Vec<String> = if data.features.is_empty() {
        remaining(table, shape, taken, context)?
    } else {
        data.features.iter().map(&mut term).collect()
    };
    let similarity = if data.similarity.is_empty() {
        features.clone()
    } else {
        data.similarity.iter().map(&mut term).collect()
    };
    let mut layout =
        Layout { features, similarity, products, wide: data.wide.clone(), ..Layout::default() };

    let variables = layout.variables();
    let used = |name: &str| variables.labels().find(|variable| variable.eq_ignore_ascii_case(name));
    for name in &data.categorical {
        let Some(variable) = used(&as_in_table(name)) else {
            return Err(usage!("{CATEGORICAL} names `{}`, which is not in {FEATURES}", safe(name)));
        };
        layout.levels.insert(variable.into(), Vec::new());
    }
    // Options with numbers for names may be meant as numbers, so only a product makes dummies unasked.
    let option = option.map_or(OPTION, |column| table.name(column));
    let in_product = layout.products.iter().any(|term| layout.factors(term).contains(&option));
    if in_product || (used(OPTION).is_some() && shape.find(table, OPTION).is_none()) {
        layout.levels.insert(option.into(), Vec::new());
    }
    warn_of_missing_main_effects(&layout, option, context);
    Ok(layout)
}

fn remaining(
    table: &Table,
    shape: &Shape,
    taken: &[Column],
    context: &Context,
) -> Result<Vec<String>> {
    if let Shape::Long = shape {
        let columns = table.features()?.into_iter().filter(|column| !taken.contains(column));
        return Ok(columns.map(|column| table.name(column).into()).collect());
    }
    // An arena's other columns hold prompts, answers and the like.
    if matches!(shape, Shape::Pairs(contest) if !contest.is_ordered()) {
        return Ok(Vec::new());
    }
    let (mut variables, mut rest) = shape.variables(table);
    let is_free = |name: &str| {
        !shape
            .find(table, name)
            .into_iter()
            .flatten()
            .flatten()
            .any(|column| taken.contains(&column))
    };
    variables.retain(|name| is_free(name));
    rest.retain(|&name| is_free(name) && !name.eq_ignore_ascii_case("loser"));
    if !rest.is_empty() {
        context.note(format_args!(
            "{}: the features are what several options have a column for, which leaves out {}",
            table.file(),
            quoted(&rest)
        ));
    }
    Ok(variables)
}

/// The base level has no dummy, so `price:region` alone gives price no weight in the first region.
fn warn_of_missing_main_effects(layout: &Layout, option: &str, context: &Context) {
    for term in layout.features.iter().filter(|term| layout.products.contains(term)) {
        let (categorical, numeric): (Vec<&str>, Vec<&str>) = layout
            .factors(term)
            .into_iter()
            .partition(|&factor| layout.levels.contains_key(factor));
        let main_effect = numeric.join(":");
        if let [group] = categorical[..]
            && group != option
            && !numeric.is_empty()
            && !layout.features.contains(&main_effect)
        {
            context.warning(format_args!(
                "`{}` gives `{main}` no weight at the first level of `{}`; to give it one, add `{main}` to {FEATURES}",
                safe(term), safe(group), main = safe(&main_effect)
            ));
        }
    }
}

/// Each of the layout's variables, in its order.
pub(super) fn locate(
    table: &Table,
    shape: &Shape,
    layout: &Layout,
    context: &Context,
) -> Result<Vec<Variable>> {
    let locate = |name: &str| {
        let is_categorical = layout.levels.contains_key(name);
        if is_categorical && name == OPTION && shape.find(table, name).is_none() {
            return Ok(Variable::OptionName);
        }
        let columns = require(table, shape, name)?;
        if let Shape::Wide(alternatives) = shape
            && columns.contains(&None)
        {
            let lacking = alternatives.iter().zip(&columns).filter(|(_, column)| column.is_none());
            let lacking: Vec<&str> = lacking.map(|(one, _)| one.name.as_str()).collect();
            context.note(format_args!(
                "{}: `{}` has no column for {}, so there it is 0",
                table.file(),
                safe(name),
                quoted(&lacking)
            ));
        }
        ensure!(
            !matches!(shape, Shape::Pairs(_)) || !columns.contains(&None),
            invalid!("{}: `{}` needs a column for each of the pair", table.file(), safe(name))
        );
        Ok(if is_categorical { Variable::Categorical(columns) } else { Variable::Numeric(columns) })
    };
    layout.variables().labels().map(locate).collect()
}
