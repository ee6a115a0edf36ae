//! A declared structure in the user's own labels: made from a task, and resolved into an
//! environment's numbers.

use kwik_mdp::{Bounds, Outcome, tasks};
use kwik_report::safe;
use kwik_rmax::{Chance, Spec, Structure, StructureBuilder, Transition};
use kwik_runtime::{Result, invalid};
use kwik_table::Interner;
use kwik_task::{DieLabels, Labels, Task};

use crate::errors::explain_structure;

/// Its states and actions are numbered as they were met, and its dice and faces in their order.
#[derive(Clone, Debug, Default)]
pub struct StructureTable {
    pub(crate) name: String,
    pub(crate) states: Interner,
    pub(crate) actions: Interner,
    pub(crate) dice: Vec<DieLabels>,
    pub(crate) rows: Vec<Entry>,
    /// Each start state with its weight. Empty if none is given.
    pub(crate) start: Vec<(usize, f64)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    /// The action is numbered among all the sheet's actions.
    pub(crate) outcome: Transition,
    pub(crate) chance: Chance,
    /// 0 if it comes from no file.
    pub(crate) line: u64,
}

impl StructureTable {
    /// The states and the start of `task`, with no rows yet.
    fn blank(Task { name, mdp, labels, .. }: &Task) -> Self {
        let start = mdp.spec().start().unwrap_or_default().to_vec();
        let mut sheet = Self { name: name.clone(), start, ..Self::default() };
        (0..labels.states()).for_each(|state| _ = sheet.states.intern(&labels.state(state)));
        sheet
    }

    /// The outcomes and rewards of `task`, with none of its chances.
    pub fn support_of(task: &Task) -> Self {
        let mut sheet = Self::blank(task);
        for (state, action) in task.mdp.spec().each_pair() {
            for outcome in task.mdp.outcomes(state, action) {
                sheet.push(task, (state, action), outcome, Chance::Own);
            }
        }
        sheet
    }

    fn push(
        &mut self,
        task: &Task,
        (state, action): (usize, usize),
        Outcome { next_state, reward, terminal, .. }: Outcome,
        chance: Chance,
    ) {
        let action = self.actions.intern(&task.labels.action(state, action));
        let outcome = Transition { state, action, reward, next_state, terminal };
        self.rows.push(Entry { outcome, chance, line: 0 });
    }

    pub(crate) fn state(&self, state: usize) -> &str {
        self.states.label(state).unwrap_or_default()
    }

    pub(crate) fn action(&self, action: usize) -> &str {
        self.actions.label(action).unwrap_or_default()
    }

    /// That of its rows.
    pub fn reward_range(&self) -> Option<Bounds> {
        let rewards = || self.rows.iter().map(|row| row.outcome.reward);
        Bounds::new(rewards().reduce(f64::min)?, rewards().reduce(f64::max)?).ok()
    }

    /// The states' labels, each with the labels of the actions that have rows.
    pub fn action_lists(&self) -> (Interner, Vec<Vec<String>>) {
        let mut pairs: Vec<_> =
            self.rows.iter().map(|row| (row.outcome.state, row.outcome.action)).collect();
        pairs.sort_unstable();
        pairs.dedup();
        let mut lists = vec![Vec::new(); self.states.len()];
        pairs.into_iter().for_each(|(state, action)| lists[state].push(self.action(action).into()));
        (self.states.clone(), lists)
    }
    /// `labels` names the dice too. Known `rewards`, one a pair, take the place of the rows' own.
    pub(crate) fn resolve(
        &self,
        spec: &Spec,
        labels: &Labels,
        rewards: Option<&[f64]>,
    ) -> Result<Structure> {
        let states: Vec<_> = self.states.labels().map(|label| labels.find_state(label)).collect();
        let state_of = |state: usize| {
            states[state].ok_or_else(|| {
                invalid!("the environment has no state `{}`", safe(self.state(state)))
            })
        };
        let faces = self.dice.iter().map(|die| die.faces.len()).collect();
        let mut builder = StructureBuilder::new(spec, faces);
        let mut add = |&Entry { outcome, chance, .. }: &Entry| {
            let (state, name) = (state_of(outcome.state)?, self.action(outcome.action));
            let action = labels.find_action(state, name).ok_or_else(|| {
                invalid!("state `{}` has no action `{}`", safe(&labels.state(state)), safe(name))
            })?;
            let next_state = state_of(outcome.next_state)?;
            let reward =
                rewards.map_or(outcome.reward, |known| known[spec.pairs_of(state).start + action]);
            let outcome = Transition { state, action, reward, next_state, ..outcome };
            builder.add(&outcome, chance).map_err(|error| explain_structure(error, labels))
        };
        for row in &self.rows {
            add(row).map_err(|error| match row.line {
                0 => error.at(&self.name),
                line => error.at(format_args!("{}, line {line}", self.name)),
            })?;
        }
        builder.build().map_err(|error| explain_structure(error, labels).at(&self.name))
    }

    /// The start as `labels` numbers it: the `start` column, or else the first state.
    pub(crate) fn start_in(&self, labels: &Labels) -> Vec<(usize, f64)> {
        let start = if self.start.is_empty() { &[(0, 1.0)] } else { &self.start[..] };
        let found = |&(state, weight)| Some((labels.find_state(self.state(state))?, weight));
        start.iter().filter_map(found).collect()
    }
}

/// What `task`, which is `builtin` by that name, is known to be apart from its chances. A task
/// with no die has only its possible outcomes.
pub fn structure_of_task(task: &Task, builtin: &str) -> StructureTable {
    let states = task.mdp.spec().states();
    let named = |faces: &[&str]| faces.iter().map(|&face| face.into()).collect();
    match builtin {
        "inventory" => {
            let demands = (0..=tasks::MOST_DEMAND).map(|demand| demand.to_string()).collect();
            with_die(task, "demand", demands, |state, order, demand| {
                Some(tasks::inventory_step(state, order, demand))
            })
        }
        "grid" => {
            with_die(task, "slip", named(&["ahead", "right", "left"]), |state, action, face| {
                Some(tasks::grid_step(states.isqrt(), state, action, face))
            })
        }
        "chain" => with_die(task, "slip", named(&["intended", "other"]), |state, action, face| {
            // Going back, to state 0, is listed before going forward.
            task.mdp.outcomes(state, action).nth(usize::from(action == face))
        }),
        "riverswim" => {
            with_die(task, "current", named(&["-1", "0", "1"]), |state, action, face| {
                let last = states - 1;
                let next_state =
                    if state == last { last - 1 + face / 2 } else { (state + face).max(1) - 1 };
                task.mdp
                    .outcomes(state, action)
                    .find(|it| action == 1 && it.next_state == next_state)
            })
        }
        _ => StructureTable::support_of(task),
    }
}

/// `step` gives the outcome of a state, an action and a face, or nothing for a pair that is certain.
fn with_die(
    task: &Task,
    name: &str,
    faces: Vec<String>,
    step: impl Fn(usize, usize, usize) -> Option<Outcome>,
) -> StructureTable {
    let mut sheet = StructureTable::blank(task);
    for pair @ (state, action) in task.mdp.spec().each_pair() {
        let rolled: Option<Vec<_>> =
            (0..faces.len()).map(|face| step(state, action, face)).collect();
        match rolled {
            Some(outcomes) => (outcomes.into_iter().enumerate())
                .for_each(|(face, it)| sheet.push(task, pair, it, Chance::Face { die: 0, face })),
            None => (task.mdp.outcomes(state, action))
                .for_each(|it| sheet.push(task, pair, it, Chance::Known(it.probability))),
        }
    }
    sheet.dice = vec![DieLabels { name: name.into(), faces }];
    sheet
}

/// Each variable with each of its parents, if `builtin` is factored.
pub fn parents_of_builtin(task: &Task, builtin: &str) -> Option<Vec<(usize, usize)>> {
    let machines = task.mdp.spec().states().ilog2() as usize;
    let ring = move |machine| [machines - 1, 0, 1].map(|far| (machine, (machine + far) % machines));
    (builtin == "sysadmin").then(|| (0..machines).flat_map(ring).collect())
}
