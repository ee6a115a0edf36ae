//! A loaded environment, from which each run opens its own instance.

use std::num::NonZeroU64;
use std::sync::Arc;

use kwik_mdp::{Bounds, Mdp, Objective, Simulator, Spec};
use kwik_runtime::{Context, Result, ensure, invalid};
use kwik_task::option_names::REWARD_RANGE;
use kwik_task::{Cuts, DieLabels, Labels, Map, Task, range_of};

use super::identity::Identity;
use super::instance::Instance;
use super::program::{MetStates, Number, Numbering, Program, ProgramInstance, fetch_table};

/// A loaded environment, from which each run opens its own [`Instance`].
#[derive(Clone)]
pub struct Source {
    name: String,
    /// With the user's reward range, if one was given.
    spec: Spec,
    /// With the dice of a structure, if one was given.
    labels: Arc<Labels>,
    origin: Origin,
    /// The reward of each pair, if the user gave them.
    known_rewards: Option<Arc<[f64]>>,
    /// The user's reward range, where the bounds allow for a wider one that the program declares.
    narrower_range: Option<Bounds>,
}

#[derive(Clone)]
enum Origin {
    Table(Task),
    Program(Arc<Program>),
}

impl Source {
    pub(super) fn simulated(
        task: Task,
        has_known_rewards: bool,
        range: Option<Bounds>,
    ) -> Result<Self> {
        let Task { name, mdp, .. } = &task;
        let actual = mdp.spec().reward_range();
        let range = range.unwrap_or(actual);
        ensure!(
            covers(range, actual),
            invalid!("{name} has rewards in {actual}, outside the {REWARD_RANGE} {range}")
        );
        let spec = mdp.spec().clone().with_reward_range(range);
        let rewards = spec
            .each_pair()
            .map(|(s, a)| mdp.outcomes(s, a).next().map_or(actual.lower(), |o| o.reward));
        let known_rewards = has_known_rewards.then(|| rewards.collect());
        Ok(Self {
            name: name.clone(),
            spec,
            labels: task.labels.clone(),
            origin: Origin::Table(task),
            known_rewards,
            narrower_range: None,
        })
    }

    pub(super) fn live(
        program: Box<Program>,
        known_rewards: Option<Vec<f64>>,
        given: Option<Bounds>,
        fallback: Option<Bounds>,
        context: &Context,
    ) -> Result<Self> {
        let known_range = known_rewards.as_deref().map(range_of).transpose()?;
        let (name, declared) = (program.name(), known_range.or(program.declared().reward_range));
        let mut range = given.or(declared).or(fallback);
        if let Some((given, declared)) = given.zip(declared).filter(|it| !covers(it.0, it.1)) {
            let wider = Bounds::new(
                given.lower().min(declared.lower()),
                given.upper().max(declared.upper()),
            )?;
            context.warning(format_args!(
                "{name} declares rewards in {declared}, outside the {REWARD_RANGE} {given}; the \
                 bounds allow for any in {wider}"
            ));
            range = Some(wider);
        }
        let spec = range.into_iter().fold(program.declared().spec.clone(), Spec::with_reward_range);
        let labels = program.declared().labels.clone();
        Ok(Self {
            name,
            spec,
            labels,
            origin: Origin::Program(program.into()),
            known_rewards: known_rewards.map(Arc::from),
            narrower_range: given.filter(|&given| Some(given) != range),
        })
    }

    /// Numbers unlisted states as a saved run or another process did.
    ///
    /// # Errors
    /// If they do not fit the environment.
    pub fn renumber(&mut self, met: Option<&MetStates>) -> Result<()> {
        if let Some(met) = met.filter(|_| self.labels.is_unlisted()) {
            Numbering { spec: self.spec, labels: self.labels } =
                self.numbering().renumbered(met)?;
        }
        Ok(())
    }

    fn numbering(&self) -> Numbering {
        Numbering { spec: self.spec.clone(), labels: self.labels.clone() }
    }

    /// What each number of a state is, if a program says that states hold nothing else.
    pub fn numbers(&self) -> &[Number] {
        self.program().map_or(&[], |program| &program.declared().numbers)
    }

    /// How many copies of the task it steps together: 1, unless it is a vector environment.
    pub fn copies(&self) -> usize {
        self.program().map_or(1, |program| program.declared().copies)
    }

    /// Whether observations vary continuously. They then cannot be numbered, and it cannot be opened.
    pub fn is_continuous(&self) -> bool {
        self.program().is_some_and(|program| program.declared().is_continuous)
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its states, actions and range of rewards.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// What its states and actions are called. Unlisted ones grow in each [`Instance`].
    pub fn labels(&self) -> &Arc<Labels> {
        &self.labels
    }

    /// Sets what a structure's dice are called.
    pub fn name_dice(&mut self, dice: Vec<DieLabels>) {
        Arc::make_mut(&mut self.labels).name_dice(dice);
    }

    /// The whole table, which a program is asked for.
    ///
    /// # Errors
    /// If the program has none, or fails.
    pub fn task(&self, context: &Context) -> Result<Task> {
        match &self.origin {
            Origin::Table(task) => Ok(task.clone()),
            Origin::Program(program) => fetch_table(Arc::clone(program), false, context),
        }
    }

    /// The table that the steps are drawn from. A program's may be out of date unless it says so.
    pub fn exact_table(&self, context: &Context) -> Option<Arc<Mdp>> {
        match &self.origin {
            Origin::Table(Task { mdp, .. }) => Some(Arc::clone(mdp)),
            // The table has the program's own rewards.
            Origin::Program(_) if self.known_rewards.is_some() => None,
            Origin::Program(program) if !program.declared().plays_table => None,
            Origin::Program(program) => program.fetch(context).ok().map(Arc::new),
        }
    }

    /// Why the state is not Markov, if the environment itself says so.
    pub fn hidden_state(&self) -> Option<&str> {
        self.program()?.declared().hidden_state.as_deref()
    }

    /// What any episode can earn from any point on, if the environment has an exact table and that
    /// says more than the reward range does.
    pub fn return_range(&self, objective: Objective, context: &Context) -> Option<Bounds> {
        let range = self.exact_table(context)?.return_range(objective)?;
        let steps = match objective.steps() {
            Some(steps) if objective.gamma() == 1.0 => steps as f64,
            steps => {
                let beyond = steps.map_or(0.0, |steps| objective.gamma().powf(steps as f64));
                (1.0 - beyond) / (1.0 - objective.gamma())
            }
        };
        let rewards = self.spec.reward_range();
        let implied = steps * (rewards.upper().max(0.0) - rewards.lower().min(0.0));
        (range.upper() - range.lower() < 0.99 * implied).then_some(range)
    }

    /// Whether any outcome ends an episode, if the environment has a table to say.
    pub fn has_endings(&self, context: &Context) -> Option<bool> {
        let ends = |mdp: &Mdp| {
            mdp.spec().each_pair().any(|(s, a)| mdp.outcomes(s, a).any(|it| it.terminal))
        };
        match &self.origin {
            Origin::Table(Task { mdp, .. }) => Some(ends(mdp)),
            Origin::Program(program) => Some(ends(&program.fetch(context).ok()?)),
        }
    }

    /// Its cells, if it is a grid.
    pub fn map(&self) -> Option<&Map> {
        match &self.origin {
            Origin::Table(Task { map, .. }) => map.as_ref(),
            Origin::Program(program) => program.declared().map.as_ref(),
        }
    }

    /// The table of a built-in task or a file.
    pub fn mdp(&self) -> Option<&Mdp> {
        match &self.origin {
            Origin::Table(Task { mdp, .. }) => Some(mdp),
            Origin::Program(_) => None,
        }
    }

    /// The reward of each pair, if the user gave them.
    pub fn known_rewards(&self) -> Option<&[f64]> {
        self.known_rewards.as_deref()
    }

    /// What saved experience must have come from, to be resumed here.
    pub fn identity(&self) -> Identity {
        match &self.origin {
            Origin::Table(Task { mdp, labels, .. }) => {
                Identity::of_table(&self.name, mdp, &self.spec, labels)
            }
            Origin::Program(program) => program
                .identity(program.declared(), &self.spec, &self.labels)
                .with_known_rewards(self.known_rewards()),
        }
    }

    /// The steps after which the environment says that it cuts an episode short.
    pub fn time_limit(&self) -> Option<NonZeroU64> {
        self.program()?.declared().time_limit
    }

    /// Where continuous observations are cut. The states are then bins, which are not Markov.
    pub fn cuts(&self) -> Option<&Cuts> {
        self.program()?.declared().cuts.as_ref()
    }

    /// Ends the child processes. Call it once the instances are dropped, and before trusting what
    /// they gave.
    ///
    /// # Errors
    /// If a child's replies were out of step with the requests.
    pub fn finish(&self) -> Result<()> {
        self.program().map_or(Ok(()), Program::finish)
    }

    /// The program behind it, unless it is a table.
    pub fn program(&self) -> Option<&Program> {
        match &self.origin {
            Origin::Table(_) => None,
            Origin::Program(program) => Some(program),
        }
    }

    /// Whether several instances can be open at once, each on a thread of its own.
    pub fn is_parallel(&self) -> bool {
        !self.program().is_some_and(Program::is_hosted)
    }

    /// An instance that draws from `seed`.
    ///
    /// # Errors
    /// If a program cannot be started, or declares another task than before.
    pub fn open(&self, seed: u64) -> Result<Instance> {
        self.open_for(seed, true)
    }

    /// As [`open`](Self::open), for a caller that reads each state's label and keeps no table. The
    /// states may be continuous, and a state's number holds only until the next reset.
    ///
    /// # Errors
    /// As that does.
    pub fn open_untabled(&self, seed: u64) -> Result<Instance> {
        self.open_for(seed, false)
    }

    fn open_for(&self, seed: u64, is_tabled: bool) -> Result<Instance> {
        Ok(match &self.origin {
            Origin::Table(Task { mdp, .. }) => {
                Instance::Table(Simulator::new(Arc::clone(mdp), seed), self.labels.clone())
            }
            Origin::Program(program) => {
                let mut live = ProgramInstance::open(Arc::clone(program), seed, is_tabled)?
                    .with_rewards(self.known_rewards.clone(), self.narrower_range);
                live.numbering = self.numbering();
                Instance::Program(Box::new(live))
            }
        })
    }
}

fn covers(outer: Bounds, inner: Bounds) -> bool {
    outer.contains(inner.lower()) && outer.contains(inner.upper())
}
