//! One run's use of a program, with each reply checked against what it declared.

use std::fmt::Write;
use std::sync::Arc;

use kwik_mdp::{Bounds, Copies, Environment, Error, Spec, Step};
use kwik_report::{numbers, safe};
use kwik_runtime::{Result, ensure, invalid};
use kwik_task::option_names::{BINS, REWARD_RANGE};
use kwik_task::{Labels, label_of, model_memory};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::declaration::distinct_labels;
use super::messages::{Allowed, Reset, Stepped};
use super::numbering::{END, MetStates, Numbering};
use super::openings::Opening;
use super::pool::Program;
use super::session::{Reply, Session};
use super::starts::{Mismatch, StartCheck};

/// So many copies of a vector environment are checked for repeating each other's draws.
const COPIES_COMPARED: usize = 4;

/// Past this many, the unlisted states that no table needs are forgotten at the next reset.
const MOST_REMEMBERED: usize = 50_000;

/// A program in the course of a run.
pub struct ProgramInstance {
    program: Arc<Program>,
    /// Dropped at the first failure, so that only a sound process goes on to another run.
    session: Option<Session>,
    pub(crate) numbering: Numbering,
    /// The state that each key of a [`Reply::Step`] stands for.
    keyed: Vec<usize>,
    /// The states below this number are declared or keyed, and are never forgotten.
    lasting: usize,
    /// Whether the caller keeps anything under the number of a state.
    is_tabled: bool,
    /// Sent with the first reset.
    pub(super) seed: Option<u64>,
    /// What else the request says that has the seed.
    replication: String,
    /// Whether another candidate has had this seed, so that these draws are no fresh ones.
    is_replay: bool,
    /// That of the last step.
    pub(crate) info: Option<Value>,
    /// One for each copy of the task. As an [`Environment`], it plays the first.
    pub(super) lanes: Vec<Lane>,
    starts: StartCheck,
    request: String,
    /// The reward of each pair, in place of the program's own.
    rewards: Option<Arc<[f64]>>,
    /// A range that the user has promised, and that the agent was not told of.
    promised: Option<Bounds>,
}

/// Where one copy's episode stands.
pub(super) struct Lane {
    pub(super) state: Option<usize>,
    /// Which actions of that state may be taken. It is empty if the program does not say.
    pub(super) mask: Vec<bool>,
    opening: Opening,
    is_at_start: bool,
}

impl ProgramInstance {
    pub(crate) fn open(program: Arc<Program>, seed: u64, is_tabled: bool) -> Result<Self> {
        let declared = &program.declared;
        ensure!(
            !(declared.is_continuous && is_tabled),
            invalid!(
                "the observations of {} are continuous; a table needs each cut into N parts, with {} \
                 when you `{}` it, and the kernel agent needs no table",
                program.name(),
                BINS.set_to("N"),
                kwik_report::JobName::new("run"),
            )
        );
        let lane = |copy: usize| {
            let opening = Opening::new(seed ^ (copy as u64).reverse_bits());
            Lane { state: None, mask: Vec::new(), opening, is_at_start: true }
        };
        Ok(Self {
            lanes: (0..declared.copies).map(lane).collect(),
            session: Some(program.session()?),
            numbering: Numbering { spec: declared.spec.clone(), labels: declared.labels.clone() },
            keyed: Vec::new(),
            lasting: declared.spec.states(),
            is_tabled,
            program,
            seed: Some(seed),
            replication: String::new(),
            is_replay: false,
            info: None,
            starts: StartCheck::default(),
            request: String::new(),
            rewards: None,
            promised: None,
        })
    }

    /// What its states and actions are called, with the states that it has met.
    pub fn labels(&self) -> &Arc<Labels> {
        &self.numbering.labels
    }

    pub(crate) fn with_rewards(
        mut self,
        rewards: Option<Arc<[f64]>>,
        promised: Option<Bounds>,
    ) -> Self {
        (self.rewards, self.promised) = (rewards, promised);
        self
    }

    pub(crate) fn replicate(&mut self, seed: u64, is_replay: bool, info: &[String]) {
        self.replication = format!(r#","replication":true,"info":{}"#, Value::from(info));
        (self.seed, self.is_replay) = (Some(seed), is_replay);
    }

    /// Checks that the replies so far were in step with the requests.
    pub(crate) fn settle(&mut self) -> Result<()> {
        let settled = self.session.as_mut().map_or(Ok(()), Session::settle);
        settled.inspect_err(|_| self.session = None)
    }

    pub(super) fn ask<T: DeserializeOwned>(
        &mut self,
        request: std::fmt::Arguments<'_>,
    ) -> Result<T> {
        self.request.clear();
        // Writing to a string cannot fail.
        _ = self.request.write_fmt(request);
        let session =
            self.session.as_mut().ok_or_else(|| invalid!("the environment has already failed"))?;
        session.ask(&self.request).inspect_err(|_| self.session = None)
    }

    /// The number of a state that the program has sent.
    fn number(&mut self, state: &Value, actions: Option<Vec<Value>>) -> Result<usize> {
        let labels = &self.numbering.labels;
        if !labels.is_unlisted() {
            return state.as_u64().and_then(|index| index.try_into().ok()).ok_or_else(|| {
                invalid!(
                    "{} sent the state {}; it lists its states, so each is an index from 0, not a \
                     label",
                    self.program.name(),
                    safe(&state.to_string())
                )
            });
        }
        let actions = actions.filter(|_| labels.has_own_actions()).map(distinct_labels);
        let known = labels.states();
        let number = (actions.transpose())
            .and_then(|actions| self.numbering.number(&label_of(state), actions.as_deref()))
            .map_err(|error| error.at(self.program.name()))?;
        if number == known {
            self.check_memory()?;
        }
        Ok(number)
    }

    /// The number here of each state that was met elsewhere.
    pub(crate) fn take_in(&mut self, met: &MetStates) -> Result<Vec<usize>> {
        let numbers = self.numbering.take_in(met)?;
        self.check_memory().map(|()| numbers)
    }

    fn check_memory(&self) -> Result<()> {
        let (Numbering { spec, labels }, launcher) = (&self.numbering, &self.program.launcher);
        let places = spec.states().saturating_mul(launcher.horizon);
        // The agent, and the copies that certify and save it.
        let table =
            if self.is_tabled { model_memory(places, spec.pairs(), spec.pairs()) } else { 0.0 };
        let bytes = 2.0 * (table + labels.memory());
        launcher.context.check_memory("learning them", bytes).map_err(|error| {
            error.at(format_args!(
                "{} has shown {}, which repeat too seldom for a table (round them, and leave out \
                 any clock or running total)",
                self.program.name(),
                numbers::plural(spec.states() as u64, "different state"),
            ))
        })
    }

    /// Takes a step, and numbers the state that it leads to.
    fn take(&mut self, action: usize) -> Result<(Step, Option<Vec<Allowed>>)> {
        let direct = self.session.as_mut().map_or(Ok(None), |it| it.step_directly(action));
        let reply = match direct.inspect_err(|_| self.session = None)? {
            Some(Reply::Step(step)) if step.terminated && self.has_one_end() => {
                return Ok((
                    Step { next_state: self.numbering.number(END, Some(&[]))?, ..step },
                    None,
                ));
            }
            Some(Reply::Step(step)) => {
                let state = self.keyed.get(step.next_state);
                let &next_state = state.ok_or_else(|| invalid!("no state has that key"))?;
                return Ok((Step { next_state, ..step }, None));
            }
            Some(Reply::Line(reply)) => reply,
            None => self.ask(format_args!(r#"{{"op":"step","action":{action}}}"#))?,
        };
        self.read_step(reply)
    }

    pub(super) fn read_step(&mut self, reply: Stepped) -> Result<(Step, Option<Vec<Allowed>>)> {
        let Stepped { reward, terminated, truncated, .. } = reply;
        self.info = reply.info;
        let next_state = match terminated && self.has_one_end() {
            true => self.numbering.number(END, Some(&[]))?,
            false => self.number(&reply.next_state, reply.actions)?,
        };
        if reply.kwik_key == Some(self.keyed.len()) {
            self.keyed.push(next_state);
            self.lasting = self.lasting.max(next_state + 1);
        }
        Ok((Step { next_state, reward, terminated, truncated }, reply.action_mask))
    }

    fn has_one_end(&self) -> bool {
        self.numbering.labels.is_unlisted() && self.numbering.labels.has_own_actions()
    }

    fn check_state(&self, state: usize, goes_on: bool) -> Result<()> {
        let (spec, name) = (self.spec(), || self.program.name());
        ensure!(
            state < spec.states(),
            invalid!(
                "{} sent state {state}, but declared only states 0 to {}",
                name(),
                spec.states() - 1
            )
        );
        ensure!(
            !goes_on || spec.actions(state) > 0,
            invalid!(
                "{} entered state `{}`, which has no actions, without terminating",
                name(),
                safe(&self.numbering.labels.state(state))
            )
        );
        Ok(())
    }

    fn set_mask(&mut self, copy: usize, state: usize, mask: Option<Vec<Allowed>>) -> Result<()> {
        let allowed = &mut self.lanes[copy].mask;
        allowed.clear();
        let Some(mask) = mask else { return Ok(()) };
        allowed.extend(mask.iter().map(Allowed::is_on));
        let actions = self.numbering.spec.actions(state);
        let fault = match mask.len() {
            length if length != actions => format!("has {length} entries for {actions} actions"),
            _ if !allowed.contains(&true) => "allows no action, yet the task did not end".into(),
            _ => return Ok(()),
        };
        let state = self.numbering.labels.state(state);
        Err(invalid!(
            "the `action_mask` of {} in state `{}` {fault}",
            self.program.name(),
            safe(&state)
        ))
    }

    fn check_start(&mut self, state: usize) -> Result<()> {
        let declared = &self.numbering;
        let Some(start) = declared.spec.start().filter(|_| !self.is_replay) else { return Ok(()) };
        let evidence = match self.starts.observe(start, state) {
            Ok(()) => return Ok(()),
            Err(Mismatch::Impossible) => {
                format!("it gives no chance to state `{}`", safe(&declared.labels.state(state)))
            }
            Err(Mismatch::Frequencies(starts)) => format!("{starts} starts rule it out"),
        };
        Err(invalid!(
            "{} does not start as its declared start distribution says: {evidence}; correct or \
             remove the declaration (`start`, or Gymnasium's `initial_state_distrib`)",
            self.program.name()
        ))
    }

    pub(super) fn begin(&mut self, copy: usize, reply: Reset) -> Result<usize> {
        let state = self.number(&reply.state, reply.actions)?;
        self.check_state(state, true)?;
        self.check_start(state)?;
        self.set_mask(copy, state, reply.action_mask)?;
        (self.lanes[copy].state, self.lanes[copy].is_at_start) = (Some(state), true);
        Ok(state)
    }

    /// The state, the action and the pair of a step that is about to be taken.
    #[inline]
    pub(super) fn leave(&self, copy: usize, action: usize) -> Result<(usize, usize, usize)> {
        let state = self.lanes[copy].state.ok_or(Error::NoEpisode)?;
        let pair = self.spec().pair(state, action).ok_or(Error::NoSuchAction { state, action })?;
        Ok((state, action, pair))
    }

    #[inline]
    pub(super) fn arrive(
        &mut self,
        copy: usize,
        (state, action, pair): (usize, usize, usize),
        step: Step,
        mask: Option<Vec<Allowed>>,
    ) -> Result<Step> {
        let Step { next_state, reward, terminated, truncated } = step;
        self.check_state(next_state, !terminated)?;
        self.set_mask(copy, next_state, mask.filter(|_| !terminated))?;
        let (lane, states) = (&mut self.lanes[copy], &self.numbering);
        lane.state = (!terminated && !truncated).then_some(next_state);
        if lane.opening.has_room() && copy < COPIES_COMPARED && !self.is_replay {
            let is_first = std::mem::take(&mut lane.is_at_start);
            let step = Step { next_state: states.fingerprint(next_state), ..step };
            if lane.opening.note(is_first, states.pair_fingerprint(state, action), step) {
                self.program.compare(&lane.opening)?;
            }
        }
        let reward = self.rewards.as_ref().map_or(reward, |rewards| rewards[pair]);
        match self.promised.filter(|range| !range.contains(reward)) {
            Some(range) => Err(kwik_runtime::Error::Contradiction(format!(
                "a reward of {reward} is outside the {REWARD_RANGE} {range}"
            ))),
            None => Ok(Step { reward, ..step }),
        }
    }
}

impl Environment for ProgramInstance {
    type Error = kwik_runtime::Error;

    fn spec(&self) -> &Spec {
        &self.numbering.spec
    }

    fn reset(&mut self) -> Result<usize> {
        if !self.is_tabled
            && self.spec().states() > self.lasting + MOST_REMEMBERED.max(self.lasting)
            && let Some(first) = MetStates::of(&self.numbering.labels, 0..self.lasting)
        {
            self.numbering = self.numbering.renumbered(&first)?;
        }
        let reply = match self.seed.take() {
            Some(seed) => {
                let more = std::mem::take(&mut self.replication);
                self.ask(format_args!(r#"{{"op":"reset","seed":{seed}{more}}}"#))?
            }
            None => self.ask(format_args!(r#"{{"op":"reset"}}"#))?,
        };
        self.begin(0, reply)
    }

    fn step(&mut self, action: usize) -> Result<Step> {
        let (from, (step, mask)) = (self.leave(0, action)?, self.take(action)?);
        self.arrive(0, from, step, mask)
    }

    fn action_mask(&self) -> Option<&[bool]> {
        self.mask_of(0)
    }
}

impl Drop for ProgramInstance {
    fn drop(&mut self) {
        // The program remembers a repeat, and fails when it is finished.
        self.lanes.iter().for_each(|lane| _ = self.program.compare(&lane.opening));
        self.program.idle().extend(self.session.take());
    }
}
