//! From flags, saved state and the data's header to a learner that is ready for rows.

use std::collections::BTreeSet;

use anyhow::{Context, ensure};
use kwik_compose::Recorded;
use kwik_core::{Delta, Epsilon};

use super::args::Args;
use super::hypotheses::Hypotheses;
use super::model::{self, Model, RecordedModel};
use super::recipe::{Kind, Recipe};
use super::rows::{Rows, is_query};
use super::saved::State;
use crate::global::Global;
use crate::table::{self, Name, Role, Table};
use crate::{limits, print, usage};

/// Wide enough for most data, and narrow enough to leave rounding near 1e-8.
const DEFAULT_BOUND: f64 = 1000.0;
const MOST_FACES: usize = 100_000;

pub(super) fn prepare(
    args: &Args,
    global: &Global,
) -> anyhow::Result<(Recipe, RecordedModel, Rows)> {
    let Some(path) = &args.resume else { return start(args, global) };
    let state = State::load(path, global)?;
    let recipe = state.continued(apply(args, state.recipe.clone(), global)?, path)?;
    let learner = state
        .replay(&recipe, global)
        .with_context(|| format!("cannot resume {}", path.display()))?;
    let rows = Rows::new(open(args, &recipe, global)?, &recipe)?;
    Ok((recipe, learner, rows))
}

fn start(args: &Args, global: &Global) -> anyhow::Result<(Recipe, RecordedModel, Rows)> {
    let mut recipe = apply(args, defaults()?, global)?;
    require_flags(args, &recipe)?;
    let table = open(args, &recipe, global)?;
    if !recipe.takes_inputs() {
        note_ignored_columns(&table, &recipe);
    } else if args.inputs.is_none() {
        recipe.inputs = table.features()?.iter().map(|&column| table.name(column).into()).collect();
        ensure!(
            !recipe.inputs.is_empty(),
            "{} has no input column; an id or index column is one only if --inputs names it",
            table.file()
        );
    }
    if let Some(path) = args.hypotheses.as_ref().filter(|_| recipe.has(&[Kind::Enumerate])) {
        recipe.hypotheses = Hypotheses::read(path, &recipe, global)?;
    }
    if recipe.has(&[Kind::Dice]) && recipe.faces.is_empty() {
        recipe.faces = faces_in(open(args, &recipe, global)?, &recipe.target)?;
    }
    let learner = Recorded::new(Model::new(&recipe).map_err(|error| unbuildable(&error, &recipe))?);
    model::check_memory(&learner, &recipe, global)?;
    let rows = Rows::new(table, &recipe)?;
    Ok((recipe, learner, rows))
}

fn defaults() -> anyhow::Result<Recipe> {
    Ok(Recipe {
        learners: Vec::new(),
        target: "y".into(),
        inputs: Vec::new(),
        by: None,
        groups: None,
        epsilon: Epsilon::new(0.1)?,
        delta: Delta::new(0.05)?,
        weight_bound: DEFAULT_BOUND,
        input_bound: DEFAULT_BOUND,
        input_bound_grows: true,
        intercept: false,
        noise: 0.0,
        label_error: 0.0,
        lipschitz: 0.0,
        misspecification: 0.0,
        hoeffding: false,
        faces: Vec::new(),
        hypotheses: Hypotheses::default(),
    })
}

/// `base`, with whatever the flags say in its place.
fn apply(args: &Args, base: Recipe, global: &Global) -> anyhow::Result<Recipe> {
    let mut recipe = Recipe {
        learners: BTreeSet::from_iter(args.learners.iter().copied()).into_iter().collect(),
        target: args.target.clone().unwrap_or(base.target),
        inputs: args.inputs.as_deref().map_or(base.inputs, trimmed),
        by: args.by.clone().or(base.by),
        groups: args.groups.or(base.groups),
        epsilon: args.epsilon.unwrap_or(base.epsilon),
        delta: args.delta.unwrap_or(base.delta),
        weight_bound: args.weight_bound.unwrap_or(base.weight_bound),
        input_bound: args.input_bound.unwrap_or(base.input_bound),
        input_bound_grows: args.input_bound.is_none() && base.input_bound_grows,
        intercept: args.intercept || base.intercept,
        noise: args.noise.unwrap_or(base.noise),
        label_error: args.label_error.unwrap_or(base.label_error),
        lipschitz: args.lipschitz.unwrap_or(base.lipschitz),
        misspecification: args.misspecification.unwrap_or(base.misspecification),
        hoeffding: args.hoeffding || base.hoeffding,
        faces: (args.faces.as_deref().filter(|_| args.learners.contains(&Kind::Dice)))
            .map_or(Ok(base.faces), listed_faces)?,
        hypotheses: base.hypotheses,
    };
    if let Some(conflict) = recipe.conflict() {
        return Err(usage!("{conflict}"));
    }
    limits::FEATURES.check(recipe.inputs.len() as u64)?;
    warn_of_idle_flags(args, &recipe);
    if let (Some(path), 1..) = (&args.hypotheses, recipe.hypotheses.count()) {
        recipe.hypotheses = Hypotheses::read(path, &recipe, global)?;
    }
    Ok(recipe)
}

fn trimmed(names: &[String]) -> Vec<String> {
    names.iter().map(|name| table::label(name.trim()).into()).collect()
}

fn require_flags(args: &Args, recipe: &Recipe) -> anyhow::Result<()> {
    let cannot_scan = args.is_piped() || args.oracle.is_some();
    let needs = [
        (
            recipe.has(&[Kind::Enumerate]) && args.hypotheses.is_none(),
            "enumerate needs --hypotheses FILE",
        ),
        (
            recipe.has(&[Kind::Lipschitz]) && args.lipschitz.is_none(),
            "lipschitz needs --lipschitz K, the steepest that the target can be",
        ),
        (
            recipe.only(&[Kind::Mean]) && args.noise.or(args.label_error).is_none(),
            "mean needs --noise S: half the width of the labels' range, or a normal standard deviation",
        ),
        (
            recipe.has(&[Kind::Dice]) && args.faces.is_none() && cannot_scan,
            "dice needs --faces, such as 6 or red,green,blue, unless all the labels are in a file",
        ),
    ];
    needs.into_iter().find(|need| need.0).map_or(Ok(()), |(_, need)| Err(usage!("{need}")))
}

fn warn_of_idle_flags(args: &Args, recipe: &Recipe) {
    use Kind::{Coin, Dice, Distance, Enumerate, Linear, Lipschitz, Mean};
    let flags: [(_, _, &[Kind]); 8] = [
        ("--weight-bound", args.weight_bound.is_some(), &[Linear, Distance]),
        ("--input-bound", args.input_bound.is_some(), &[Linear, Distance, Lipschitz]),
        ("--intercept", args.intercept, &[Linear]),
        ("--noise", args.noise.is_some(), &[Enumerate, Linear, Distance, Lipschitz, Mean]),
        ("--lipschitz", args.lipschitz.is_some(), &[Lipschitz]),
        ("--hypotheses", args.hypotheses.is_some(), &[Enumerate]),
        ("--hoeffding", args.hoeffding, &[Coin]),
        ("--faces", args.faces.is_some(), &[Dice]),
    ];
    for (flag, ..) in flags.iter().filter(|(_, given, users)| *given && !recipe.has(users)) {
        print::warning(format_args!("{flag} has no effect on {}", recipe.name()));
    }
}

fn open(args: &Args, recipe: &Recipe, global: &Global) -> anyhow::Result<Table> {
    let all_queries = args.target.is_none() && (args.oracle.is_some() || args.resume.is_some());
    let target = if all_queries { Name::optional } else { Name::required }(&recipe.target);
    let others = recipe.by.iter().chain(&recipe.inputs).map(|name| Name::required(name));
    let names: Vec<_> = others.chain([target.may_be_left_off()]).collect();
    let table = Table::open(&args.data, &names, global).map_err(|error| {
        let lacks_default = args.target.is_none() && error.to_string().contains("no column `y`");
        if lacks_default {
            anyhow::anyhow!("{error}; name the labels with --target")
        } else {
            error
        }
    })?;
    if args.oracle.is_none() && table.find(&recipe.target).is_none() {
        let (file, target) = (table.file(), print::safe(&recipe.target));
        print::note(format_args!("{file} has no column `{target}`, so every row is a query"));
    }
    Ok(table)
}

fn note_ignored_columns(table: &Table, recipe: &Recipe) {
    let ignored = table.others().into_iter().find(|&(_, role)| role == Role::Feature);
    if let Some((column, _)) = ignored.filter(|_| recipe.by.is_none()) {
        let (learner, name) = (recipe.name(), print::safe(table.name(column)));
        print::note(format_args!(
            "{learner} ignores columns such as `{name}`; --by learns one for each value of a column"
        ));
    }
}

fn listed_faces(faces: &[String]) -> anyhow::Result<Vec<String>> {
    let faces = match (faces.len(), faces.first().and_then(|count| count.parse().ok())) {
        (1, Some(count @ ..=MOST_FACES)) => (1..=count).map(|face| face.to_string()).collect(),
        _ => trimmed(faces),
    };
    if faces.len() < 2 || BTreeSet::from_iter(&faces).len() < faces.len() {
        return Err(usage!(
            "--faces takes two or more distinct labels, or a number from 2 to {MOST_FACES}"
        ));
    }
    Ok(faces)
}

fn faces_in(mut table: Table, target: &str) -> anyhow::Result<Vec<String>> {
    let (column, mut faces) = (table.column(target)?, BTreeSet::new());
    while let Some(row) = table.next_row()?.filter(|_| faces.len() <= MOST_FACES) {
        if !is_query(row, column) {
            faces.insert(row.label(column)?.into_owned());
        }
    }
    ensure!(
        (2..=MOST_FACES).contains(&faces.len()),
        "dice needs from 2 to {MOST_FACES} distinct labels in {}; list the faces with --faces",
        table.file()
    );
    let mut faces = Vec::from_iter(faces);
    faces.sort_by_key(|face| face.parse::<i64>().ok());
    Ok(faces)
}

fn unbuildable(error: &kwik_core::Error, recipe: &Recipe) -> anyhow::Error {
    let kwik_core::Error::Unattainable { requirement, .. } = error else {
        return usage!("{error}");
    };
    let subject = if recipe.learners.len() > 1 { "each learner's share of it" } else { "it" };
    let rounds = recipe.has(&[Kind::Linear, Kind::Distance]);
    let hint = if rounds { "; smaller --weight-bound and --input-bound help" } else { "" };
    let epsilon = print::number(recipe.epsilon.get());
    usage!("--epsilon {epsilon} is too small: {subject} must be {requirement}{hint}")
}
