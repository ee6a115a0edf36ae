//! One run's use of a program, with each reply checked against what it declared.

use std::fmt::Write;
use std::sync::Arc;

use kwik_mdp::{Bounds, Environment, Error, Spec, Step};
use kwik_report::{numbers, safe};
use kwik_runtime::{Result, ensure, invalid};
use kwik_task::option_names::{BINS, REWARD_RANGE};
use kwik_task::{label_of, model_memory};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::declaration::distinct_labels;
use super::messages::{Allowed, Reset, Stepped};
use super::numbering::{END, MetStates, Numbering};
use super::openings::Opening;
use super::pool::Program;
use super::session::{Reply, Session};

/// The chance, over a whole run, of refusing a true declaration.
const FALSE_ALARM: f64 = 1e-9;

/// A program in the course of a run.
pub struct ProgramInstance {
    program: Arc<Program>,
    /// Dropped at the first failure, so that only a sound process goes on to another run.
    session: Option<Session>,
    pub(crate) numbering: Numbering,
    /// The state that each key of a [`Reply::Step`] stands for.
    keyed: Vec<usize>,
    /// Sent with the first reset.
    seed: Option<u64>,
    state: Option<usize>,
    /// Which actions of that state may be taken. It is empty if the program does not say.
    mask: Vec<bool>,
    starts: StartCheck,
    opening: Opening,
    is_at_start: bool,
    request: String,
    /// The reward of each pair, in place of the program's own.
    rewards: Option<Arc<[f64]>>,
    /// A range that the user has promised, and that the agent was not told of.
    promised: Option<Bounds>,
}

impl ProgramInstance {
    pub(crate) fn open(program: Arc<Program>, seed: u64) -> Result<Self> {
        let declared = &program.declared;
        ensure!(
            !declared.is_continuous,
            invalid!(
                "the observations of {} are continuous; cut each into N parts with {} when you \
                 `{}` it, or discretise them in an ObservationWrapper",
                program.name(),
                BINS.set_to("N"),
                kwik_report::JobName::new("run"),
            )
        );
        Ok(Self {
            session: Some(program.session()?),
            numbering: Numbering { spec: declared.spec.clone(), labels: declared.labels.clone() },
            keyed: Vec::new(),
            program,
            seed: Some(seed),
            state: None,
            mask: Vec::new(),
            starts: StartCheck::default(),
            opening: Opening::new(seed),
            is_at_start: true,
            request: String::new(),
            rewards: None,
            promised: None,
        })
    }

    pub(crate) fn with_rewards(
        mut self,
        rewards: Option<Arc<[f64]>>,
        promised: Option<Bounds>,
    ) -> Self {
        (self.rewards, self.promised) = (rewards, promised);
        self
    }

    /// Checks that the replies so far were in step with the requests.
    pub(crate) fn settle(&mut self) -> Result<()> {
        let settled = self.session.as_mut().map_or(Ok(()), Session::settle);
        settled.inspect_err(|_| self.session = None)
    }

    fn ask<T: DeserializeOwned>(&mut self, request: std::fmt::Arguments<'_>) -> Result<T> {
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
        let bytes = 2.0 * (model_memory(places, spec.pairs(), spec.pairs()) + labels.memory());
        launcher.context.check_memory("learning them", bytes).map_err(|error| {
            error.at(format_args!(
                "{} has shown {}, and a table can learn only from states that repeat; round them, \
                 and leave out any clock or running total",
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

    fn read_step(&mut self, reply: Stepped) -> Result<(Step, Option<Vec<Allowed>>)> {
        let Stepped { reward, terminated, truncated, .. } = reply;
        let next_state = match terminated && self.has_one_end() {
            true => self.numbering.number(END, Some(&[]))?,
            false => self.number(&reply.next_state, reply.actions)?,
        };
        if reply.kwik_key == Some(self.keyed.len()) {
            self.keyed.push(next_state);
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

    fn set_mask(&mut self, state: usize, mask: Option<Vec<Allowed>>) -> Result<()> {
        self.mask.clear();
        let Some(mask) = mask else { return Ok(()) };
        self.mask.extend(mask.iter().map(Allowed::is_on));
        let actions = self.spec().actions(state);
        let fault = match mask.len() {
            length if length != actions => format!("has {length} entries for {actions} actions"),
            _ if !self.mask.contains(&true) => "allows no action, yet the task did not end".into(),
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
        let Some(start) = declared.spec.start() else { return Ok(()) };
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
}

impl Environment for ProgramInstance {
    type Error = kwik_runtime::Error;

    fn spec(&self) -> &Spec {
        &self.numbering.spec
    }

    fn reset(&mut self) -> Result<usize> {
        let Reset { state, actions, action_mask } = match self.seed.take() {
            Some(seed) => self.ask(format_args!(r#"{{"op":"reset","seed":{seed}}}"#))?,
            None => self.ask(format_args!(r#"{{"op":"reset"}}"#))?,
        };
        let state = self.number(&state, actions)?;
        self.check_state(state, true)?;
        self.check_start(state)?;
        self.set_mask(state, action_mask)?;
        (self.state, self.is_at_start) = (Some(state), true);
        Ok(state)
    }

    fn step(&mut self, action: usize) -> Result<Step> {
        let state = self.state.ok_or(Error::NoEpisode)?;
        let pair = self.spec().pair(state, action).ok_or(Error::NoSuchAction { state, action })?;
        let (step, action_mask) = self.take(action)?;
        let Step { next_state, reward, terminated, truncated } = step;
        self.check_state(next_state, !terminated)?;
        self.set_mask(next_state, action_mask.filter(|_| !terminated))?;
        self.state = (!terminated && !truncated).then_some(next_state);
        if self.opening.has_room() {
            let (states, is_first) = (&self.numbering, std::mem::take(&mut self.is_at_start));
            let step = Step { next_state: states.fingerprint(next_state), ..step };
            if self.opening.note(is_first, states.pair_fingerprint(state, action), step) {
                self.program.compare(&self.opening)?;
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

    fn action_mask(&self) -> Option<&[bool]> {
        Some(&self.mask[..]).filter(|mask| !mask.is_empty())
    }
}

impl Drop for ProgramInstance {
    fn drop(&mut self) {
        // The program remembers a repeat, and fails when it is finished.
        _ = self.program.compare(&self.opening);
        self.program.idle().extend(self.session.take());
    }
}

#[derive(Debug, PartialEq)]
enum Mismatch {
    /// The declaration gives this start no chance.
    Impossible,
    /// After this many starts, their frequencies rule the declaration out.
    Frequencies(u64),
}

/// A sequential likelihood-ratio test of a declared start distribution.
///
/// The ratio of the Krichevsky-Trofimov forecast to the declared distribution is a martingale if the
/// declaration is true. By Ville's inequality it then ever passes `x` with a chance of at most `1 / x`.
#[derive(Default)]
struct StartCheck {
    counts: Vec<f64>,
    starts: u64,
    log_ratio: f64,
}

impl StartCheck {
    fn observe(&mut self, declared: &[(usize, f64)], state: usize) -> Result<(), Mismatch> {
        let place = declared.binary_search_by_key(&state, |&(state, _)| state);
        let place = place.map_err(|_| Mismatch::Impossible)?;
        self.counts.resize(declared.len(), 0.0);
        let forecast =
            (self.counts[place] + 0.5) / (self.starts as f64 + 0.5 * declared.len() as f64);
        self.log_ratio += (forecast / declared[place].1).ln();
        self.counts[place] += 1.0;
        self.starts += 1;
        if self.log_ratio > -FALSE_ALARM.ln() {
            Err(Mismatch::Frequencies(self.starts))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn watch(true_chance: f64, seed: u64) -> Result<(), Mismatch> {
        let (mut check, mut random) =
            (StartCheck::default(), Xoshiro256PlusPlus::seed_from_u64(seed));
        (0..5000).try_for_each(|_| {
            check.observe(&[(0, 0.7), (1, 0.3)], random.random_bool(true_chance).into())
        })
    }

    #[test]
    fn only_a_false_declaration_is_refused() {
        for seed in 0..100 {
            assert_eq!(watch(0.3, seed), Ok(()));
            assert!(matches!(watch(0.4, seed), Err(Mismatch::Frequencies(_))));
            assert!(matches!(watch(0.0, seed), Err(Mismatch::Frequencies(..100))));
        }
        assert_eq!(StartCheck::default().observe(&[(0, 1.0)], 1), Err(Mismatch::Impossible));
    }
}
