//! A task whose whole table is at hand, and where its episodes start.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::Path;
use std::sync::Arc;

use kwik_mdp::{Mdp, MdpBuilder, Outcome, SparseRows};
use kwik_report::{numbers, safe};
use kwik_runtime::{Context, Input, Result, ensure, invalid};
use kwik_table::{Name, limits};

use crate::known_rewards::KnownRewards;
use crate::label_list::LabelList;
use crate::labels::Labels;
use crate::map::Map;
use crate::objective::ObjectiveOptions;
use crate::option_names::{MINIMIZE, START};

/// How far a pair's probabilities may sum from 1, as three times 0.33 does.
const ROUNDING: f64 = 0.01;

/// A table of transitions with its labels. Clones share the table.
#[derive(Clone, Debug)]
pub struct Task {
    /// What messages call it.
    pub name: String,
    /// The table.
    pub mdp: Arc<Mdp>,
    /// What its states and actions are called.
    pub labels: Arc<Labels>,
    /// Its cells, if it is a grid.
    pub map: Option<Map>,
    /// The steps after which the environment that gave the table cuts an episode short.
    pub time_limit: Option<NonZeroU64>,
    /// The infinite reward by which a file marked its barred actions.
    pub barred_by: Option<f64>,
    /// What the rewards stand for, if they were made from a goal.
    pub goal: Option<Goal>,
}

/// What is asked about a model's goal states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// The chance of reaching one.
    Chance,
    /// The reward until then, which is infinite unless one is reached for certain.
    Reward,
    /// The number of steps until then, which is infinite in the same way.
    Steps,
    /// The long-run share of steps spent in one.
    Share,
}

impl Goal {
    /// Whether a policy that may never reach it counts as plus infinity.
    pub fn is_required(self) -> bool {
        matches!(self, Self::Reward | Self::Steps)
    }
}

impl Task {
    /// A task whose states and actions are called by their indices. Messages call it `name`.
    pub fn new(name: impl Into<String>, mdp: Mdp) -> Self {
        let labels = Labels::numbered(mdp.spec());
        Self::labelled(name.into(), mdp, labels)
    }

    /// A task with labels of its own.
    pub fn labelled(name: String, mdp: Mdp, labels: impl Into<Arc<Labels>>) -> Self {
        let (mdp, labels) = (mdp.into(), labels.into());
        Self { name, mdp, labels, map: None, time_limit: None, barred_by: None, goal: None }
    }

    /// The task with the known rewards of `objective`, if it has any.
    ///
    /// # Errors
    /// If they do not fit the task, or its barred actions have the wrong sign for the objective.
    pub fn posed(self, objective: &ObjectiveOptions, context: &Context) -> Result<Self> {
        let name = &self.name;
        match (self.barred_by.map(f64::is_sign_negative), objective.minimize) {
            (Some(true), true) => {
                return Err(invalid!(
                    "{name} has a cost of -inf; with {MINIMIZE}, `inf` bars an action"
                ));
            }
            (Some(false), false) => {
                return Err(invalid!(
                    "{name} has a reward of inf; `-inf` bars an action, and so does `inf` with {MINIMIZE}"
                ));
            }
            _ => {}
        }
        let Some(input) = &objective.rewards else { return Ok(self) };
        let known = KnownRewards::read(input, context)?;
        let (spec, rewards) = (self.mdp.spec(), known.by_pair(&self.labels, context)?);
        let mut table = Mdp::builder((0..spec.states()).map(|state| spec.actions(state)))?;
        let (mut ends, mut goes_on) = (vec![false; spec.states()], vec![false; spec.states()]);
        for (pair, (state, action)) in spec.each_pair().enumerate() {
            if !self.mdp.allows(state, action) {
                table.bar(state, action)?;
            }
            for outcome in self.mdp.outcomes(state, action) {
                let Outcome { next_state, probability, terminal, .. } = outcome;
                let paid = Outcome::new(next_state, probability, rewards[pair]);
                table.add(state, action, paid.with_terminal(terminal))?;
                let entered = if terminal { &mut ends } else { &mut goes_on };
                entered[next_state] |= next_state != state;
            }
        }
        let start = spec.start().unwrap_or_default();
        table.start(start.iter().copied())?;
        start.iter().for_each(|&(state, _)| goes_on[state] = true);
        ends.iter_mut().zip(goes_on).for_each(|(ends, goes_on)| *ends &= !goes_on);
        known.check_endings(&self.labels, &ends, context)?;
        Ok(Self { mdp: table.build()?.into(), goal: self.goal.map(|_| Goal::Reward), ..self })
    }

    /// The task with another start: a list of states, or a file of their weights.
    ///
    /// # Errors
    /// If one is no state in which an episode can begin.
    pub fn starting_in(self, list: &LabelList, context: &Context) -> Result<Self> {
        let mut weights = BTreeMap::new();
        if start_file(list).is_some() {
            for (label, weight) in start_weights(list, context)? {
                let state = self.labels.find_state(&label);
                let state =
                    state.ok_or_else(|| invalid!("there is no state `{}`", safe(&label)))?;
                *weights.entry(state).or_insert(0.0) += weight;
            }
        } else {
            refuse_repeats(list)?;
            weights
                .extend(self.labels.find_states(&list.joined())?.into_iter().map(|it| (it, 1.0)));
        }
        let mdp = Arc::unwrap_or_clone(self.mdp).with_start(weights);
        Ok(Self { mdp: mdp.map_err(|error| self.labels.explain(&error))?.into(), ..self })
    }
}

/// Checks a table's size before it is built.
///
/// # Errors
/// If it passes a limit, or could not be held and solved in memory.
pub fn check_size(states: u64, pairs: u64, rows: u64, context: &Context) -> Result<()> {
    limits::STATES.check(states)?;
    limits::ROWS.check(rows)?;
    let bytes = 60.0 * states as f64 + 28.0 * pairs as f64 + 36.0 * rows as f64;
    context.check_memory("the table", bytes)
}

/// Builds a table that a person or another program wrote, allowing for its rounding. Its outcomes
/// are the `rows`, if they are given all at once.
///
/// # Errors
/// If it is not sound.
pub fn finish(
    mut table: MdpBuilder,
    rows: Option<SparseRows>,
    labels: &Labels,
    name: &str,
    context: &Context,
) -> Result<Mdp> {
    table.allow_rounding(ROUNDING)?;
    let mdp = match rows {
        Some(rows) => table.build_rows(rows),
        None => table.build(),
    };
    let mdp = mdp.map_err(|error| labels.explain(&error).at(name))?;
    if let Some(rescaled) = mdp.rescaled() {
        context.note(format_args!(
            "{name}: normalised the probabilities of {}, taking the gap as rounding; the furthest \
             from 1 is {}, with a sum of {}",
            numbers::plural(rescaled.pairs as u64, "state-action pair"),
            labels.describe(rescaled.state, rescaled.action),
            numbers::significant(rescaled.sum, 10),
        ));
    }
    Ok(mdp)
}

/// Roughly the bytes that an agent and its certificate need.
pub fn model_memory(states: usize, pairs: usize, outcomes: usize) -> f64 {
    200.0 * states as f64 + 220.0 * pairs as f64 + 120.0 * outcomes as f64
}

/// Each start's label, with a weight above 0.
///
/// # Errors
/// If the list repeats a state, or its file gives no sound weights.
pub fn start_weights(list: &LabelList, context: &Context) -> Result<Vec<(String, f64)>> {
    if let Some(input) = start_file(list) {
        return read_weights(&input, context);
    }
    refuse_repeats(list)?;
    Ok(list.sorted().into_iter().map(|label| (label, 1.0)).collect())
}

/// A bare word is a state, even if a file has that name.
fn start_file(list: &LabelList) -> Option<Input> {
    let text = list.joined();
    let path = Path::new(&text);
    let is_csv = path.extension().is_some_and(|extension| extension == "csv");
    (is_csv || text.contains(['.', '/', '\\']) && path.exists() && !path.is_dir())
        .then(|| path.into())
}

/// A list with repeats may be a sample of starts, a mask or a slip.
fn refuse_repeats(list: &LabelList) -> Result<()> {
    let mut labels = list.labels();
    labels.sort_unstable();
    let Some(pair) = labels.windows(2).find(|pair| pair[0] == pair[1]) else { return Ok(()) };
    Err(invalid!(
        "{START} names `{}` more than once; list each start once for equal chances, or give a file \
         of state,weight",
        safe(&pair[0])
    ))
}

fn read_weights(input: &Input, context: &Context) -> Result<Vec<(String, f64)>> {
    let names = [Name::required("state"), Name::required("weight").or(&["probability", "count"])];
    let mut table = input.open(&names, context)?;
    let (state, weight) = (table.column("state")?, table.column("weight")?);
    let mut weights = BTreeMap::<String, f64>::new();
    while let Some(row) = table.next_row()? {
        let amount = row.number(weight)?;
        ensure!(amount >= 0.0, row.error(weight, format_args!("the weight {amount} is negative")));
        if amount > 0.0 {
            *weights.entry(row.label(state)?.into()).or_default() += amount;
        }
    }
    ensure!(!weights.is_empty(), invalid!("{} gives no state a weight", table.file()));
    Ok(weights.into_iter().collect())
}
