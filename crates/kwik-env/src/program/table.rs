//! Fetches a program's table, and tries it against the program itself.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kwik_mdp::{Environment, Error, Mdp, MdpBuilder, Outcome, Spec, Step};
use kwik_report::{JobName, numbers, safe};
use kwik_runtime::{Context, Located, Result, ensure, invalid, usage};
use kwik_task::option_names::START;
use kwik_task::{Task, check_size, finish};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::instance::ProgramInstance;
use super::messages::TablePart;
use super::pool::Program;

const RUN: JobName = JobName::new("run");
/// The trial makes this many resets, then as many steps, unless the time for each runs out.
const TRIALS: usize = 1000;
const TRIAL_TIME: Duration = Duration::from_secs(1);
/// Resets that must agree before their state is taken as the start.
const LEAST_RESETS: usize = 100;
/// Those get far longer, so that a busy machine does not decide whether there is a start.
const LEAST_RESETS_TIME: Duration = Duration::from_secs(30);

pub(crate) fn fetch_table(
    program: Arc<Program>,
    needs_start: bool,
    context: &Context,
) -> Result<Task> {
    let (name, declared) = (program.name(), &program.declared);
    let mut mdp = program.fetch(context)?;
    let mut live = ProgramInstance::open(Arc::clone(&program), 0, true)?;
    let lacks_start = needs_start && declared.spec.start().is_none();
    let least = if lacks_start { LEAST_RESETS } else { 0 };
    let starts: Vec<usize> = trials(least).map(|_| live.reset()).collect::<Result<_, _>>()?;
    program.try_steps(&mut live, &mdp)?;
    drop(live);
    program.finish()?;
    if lacks_start {
        if starts.len() < LEAST_RESETS || BTreeSet::from_iter(&starts).len() > 1 {
            return Err(usage!(
                "{name} declares no start distribution; name the start states with {}",
                START.set_to("A,B")
            ));
        }
        context.note(format_args!(
            "{name} declares no start distribution; using state `{}`, where {} all began",
            safe(&declared.labels.state(starts[0])),
            numbers::plural(starts.len() as u64, "episode"),
        ));
        mdp = mdp.with_start([(starts[0], 1.0)])?;
    }
    let (map, time_limit) = (declared.map.clone(), declared.time_limit);
    Ok(Task { map, time_limit, ..Task::labelled(name, mdp, declared.labels.clone()) })
}

impl Program {
    pub(crate) fn fetch(&self, context: &Context) -> Result<Mdp> {
        let (name, spec, labels) = (self.name(), &self.declared.spec, &self.declared.labels);
        if let Some(hidden) = &self.declared.hidden_state {
            return Err(invalid!("{name} has hidden state, so no table describes it: {hidden}"));
        }
        ensure!(
            self.declared.has_table,
            invalid!(
                "{name} offers no table of its transitions (in Gymnasium, `env.P`); `{RUN}` can \
             learn it without one"
            )
        );
        let check_size = |rows: usize| {
            check_size(spec.states() as u64, spec.pairs() as u64, rows as u64, context)
                .at(format_args!("{name} is too large"))
        };
        check_size(spec.pairs())?;
        let mut table = Mdp::builder((0..spec.states()).map(|state| spec.actions(state)))?;
        let mut gaps = Gaps::new(spec);
        let mut session = self.session()?;
        let (mut part, mut rows) = (session.ask::<TablePart>(r#"{"op":"table"}"#)?, 0);
        loop {
            rows += part.outcomes.len();
            check_size(rows)?;
            for &(state, action, next_state, probability, reward, terminal) in &part.outcomes {
                let outcome = Outcome::new(next_state, probability, reward).with_terminal(terminal);
                let added = table.add(state, action, outcome);
                added.map_err(|error| {
                    invalid!("{name} sent a wrong table: {}", labels.explain(&error))
                })?;
                gaps.note(state, action, outcome);
            }
            if !part.more {
                break;
            }
            ensure!(
                !part.outcomes.is_empty(),
                invalid!("{name} promised `more` and sent no outcomes")
            );
            part = session.receive()?;
        }
        // Asking for the table changes nothing, so the trial plays this very environment.
        session.mark_unused();
        self.idle().push(session);
        if let barred @ 1.. = gaps.fill(&mut table)? {
            context.note(format!(
                "{name} lists no outcomes for {}; taking those actions as barred",
                numbers::plural(barred, "state-action pair")
            ));
        }
        match spec.start() {
            Some(start) => table.start(start.iter().copied())?,
            // Any valid start will do until the caller replaces it.
            None => {
                table.start((0..spec.states()).find(|&s| spec.actions(s) > 0).map(|s| (s, 1.0)))?
            }
        }
        finish(table, None, labels, &name, context)
    }

    /// Catches a table that is left over from a parent class, or that a wrapper has overtaken.
    fn try_steps(&self, live: &mut ProgramInstance, mdp: &Mdp) -> Result<()> {
        let labels = &self.declared.labels;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut state = live.reset()?;
        for _ in trials(0) {
            let listed = (0..mdp.spec().actions(state)).filter(|&action| mdp.allows(state, action));
            let (allowed, masked): (Vec<_>, Vec<_>) =
                listed.partition(|&action| live.action_mask().is_none_or(|mask| mask[action]));
            // Tables often keep a masked action as a move that does nothing.
            let is_idle = |o: Outcome| o.next_state == state && !o.terminal && o.reward <= 0.0;
            let is_wrong =
                |&&action: &&usize| allowed.is_empty() || !mdp.outcomes(state, action).all(is_idle);
            if let Some(&action) = masked.iter().find(is_wrong) {
                return Err(invalid!(
                    "{} masks {}, but its table lists outcomes for it, which values would count \
                     on; leave them out of the table, or let `{RUN}` learn it without one",
                    self.name(),
                    labels.describe(state, action),
                ));
            }
            let action = allowed[random.random_range(0..allowed.len())];
            let step = live.step(action)?;
            if !mdp.outcomes(state, action).any(|outcome| is_same(outcome, step)) {
                return Err(invalid!(
                    "{} does not follow its own table: {} led to `{}` with reward {}{}, which the \
                     table does not list; `{RUN}` can learn it without the table",
                    self.name(),
                    labels.describe(state, action),
                    safe(&labels.state(step.next_state)),
                    step.reward,
                    if step.terminated { " and terminated" } else { "" },
                ));
            }
            state = if step.terminated || step.truncated { live.reset()? } else { step.next_state };
        }
        Ok(())
    }
}

fn trials(least: usize) -> impl Iterator<Item = usize> {
    let start = Instant::now();
    (0..TRIALS).take_while(move |&done| {
        start.elapsed() < if done < least { LEAST_RESETS_TIME } else { TRIAL_TIME }
    })
}

/// A reward may have passed through single precision.
fn is_same(outcome: Outcome, step: Step) -> bool {
    (outcome.next_state, outcome.terminal) == (step.next_state, step.terminated)
        && (outcome.reward - step.reward).abs() <= 1e-6 * outcome.reward.abs()
}

/// The pairs for which a program's table lists no outcomes.
struct Gaps<'a> {
    spec: &'a Spec,
    is_listed: Vec<bool>,
    /// Whether an episode can start or go on in each state.
    is_acted_in: Vec<bool>,
}

impl<'a> Gaps<'a> {
    fn new(spec: &'a Spec) -> Self {
        let mut is_acted_in = vec![false; spec.states()];
        spec.start().unwrap_or_default().iter().for_each(|&(state, _)| is_acted_in[state] = true);
        Self { spec, is_listed: vec![false; spec.pairs()], is_acted_in }
    }

    /// Notes an outcome that the table has accepted.
    fn note(&mut self, state: usize, action: usize, outcome: Outcome) {
        self.is_listed[self.spec.pairs_of(state).start + action] = true;
        self.is_acted_in[outcome.next_state] |= !outcome.terminal;
    }

    /// Bars such an action if its state has others, and returns how many that was. A state where
    /// episodes only end needs no outcomes. Any other gap is left for the table to refuse.
    fn fill(&self, table: &mut MdpBuilder) -> Result<u64, Error> {
        let mut barred = 0;
        for state in 0..self.spec.states() {
            let is_listed = &self.is_listed[self.spec.pairs_of(state)];
            let has_others = is_listed.contains(&true);
            for action in (0..is_listed.len()).filter(|&action| !is_listed[action]) {
                if has_others {
                    table.bar(state, action)?;
                    barred += 1;
                } else if !self.is_acted_in[state] {
                    table.add(state, action, Outcome::new(state, 1.0, 0.0).with_terminal(true))?;
                }
            }
        }
        Ok(barred)
    }
}
