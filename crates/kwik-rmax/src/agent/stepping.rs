//! An agent's loop: begin an episode, act, observe and replan.

use kwik_certify::{Error, Recorded, Transition};
use kwik_structure::Experience;

use super::earning::Earning;
use super::episode::Episode;
use super::sharing::StructureValues;
use super::trial::FrozenEpisode;
use super::{Agent, Strategy};

/// A pair is replanned when its tries have grown by about one part in `2^this`.
const REPLAN_BITS: u32 = 4;

/// What an agent [observes](Agent::observe). A plain `&Transition` converts to one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ObservedStep {
    /// What happened.
    pub transition: Transition,
    /// Whether a time limit ends the episode here, though the task could go on.
    pub truncated: bool,
}

impl From<&Transition> for ObservedStep {
    #[inline]
    fn from(&transition: &Transition) -> Self {
        Self { transition, truncated: false }
    }
}

/// Evaluates an expression with the agent's action values, compiled once for each kind.
macro_rules! with_action_values {
    ($agent:ident, |$action_values:ident| $work:expr) => {
        match &mut $agent.strategy {
            Strategy::Earning(optimism) => {
                let (experience, scale) = (&$agent.experience, &$agent.scale);
                let $action_values = &mut Earning::new(experience, scale, optimism);
                $work
            }
            Strategy::Closing(closing) => {
                let $action_values = &mut closing.action_values(&$agent.experience, &$agent.scale);
                $work
            }
            Strategy::Structured(steering) => {
                let (experience, scale) = (&$agent.experience, &$agent.scale);
                let $action_values =
                    &mut StructureValues::new(steering, experience, scale, &$agent.settings);
                $work
            }
            Strategy::RMax(rmax) => {
                let $action_values = rmax.as_mut();
                $work
            }
        }
    };
}

impl Agent {
    /// Tells the agent that an episode begins in `state`, which you may have picked in any way.
    /// Unless that is the only declared start, the episode cannot bound a policy's value; see
    /// [`begin_drawn`](Self::begin_drawn).
    ///
    /// # Errors
    /// The state is unknown, has no actions, or is not among the declared starts.
    pub fn begin(&mut self, state: usize) -> Result<(), Error> {
        self.begin_episode(state, matches!(self.experience.spec().start(), Some([_])))
    }

    /// As [`begin`](Self::begin), where `state` was drawn afresh from the start distribution, as an
    /// environment's `reset` does. Tell the agent of every draw.
    ///
    /// # Errors
    /// The state is unknown, has no actions, or is not among the declared starts.
    #[inline]
    pub fn begin_drawn(&mut self, state: usize) -> Result<(), Error> {
        self.begin_episode(state, true)
    }

    #[inline]
    fn begin_episode(&mut self, state: usize, is_drawn: bool) -> Result<(), Error> {
        self.record(|experience| experience.record_start(state))?;
        let episode = &mut self.episodes.current;
        if let Some(trial) = &mut self.trials.current {
            trial.cut_episode(&mut episode.frozen, &self.exact_scale);
        }
        *episode = Episode::beginning_in(state);
        if is_drawn {
            self.trials.count_starts(&self.experience, state, 1);
            let is_wanted = self.trials.is_wanted(self.experience.steps());
            episode.frozen = is_wanted.then(|| FrozenEpisode::beginning_in(state));
        }
        Ok(())
    }

    /// Whether the agent would like a new episode now: the horizon is reached, it has a frozen
    /// policy to play from the start, or it has strayed among unlisted states. Its certificates hold whether or not it gets one.
    #[inline]
    pub fn wants_restart(&self) -> bool {
        (self.trials.is_wanted(self.experience.steps()) || self.has_strayed()) && !self.is_playing()
            || self.exact_scale.horizon == Some(self.episodes.current.step)
    }

    /// Tells the agent which actions `state` allows, before it [acts](Self::act) there.
    ///
    /// # Errors
    /// As for [`Counts::set_mask`](kwik_certify::Counts::set_mask).
    #[inline]
    pub fn set_mask(&mut self, state: usize, allowed: &[bool]) -> Result<(), Error> {
        if self.record(|experience| experience.set_mask(state, allowed))? {
            self.replan(state);
        }
        Ok(())
    }

    /// Makes a change that involves no reward to both forms of the experience.
    #[inline]
    pub(super) fn record<T>(&mut self, change: impl Fn(&mut Experience) -> T) -> T {
        self.costs.as_mut().map(&change);
        change(&mut self.experience)
    }

    /// The action that the agent wants to try in `state`. This explores; the policy to keep is the
    /// [certificate's](Self::certificate).
    ///
    /// # Errors
    /// The state is unknown or has no actions.
    #[inline(always)]
    pub fn act(&mut self, state: usize) -> Result<usize, Error> {
        self.experience.check_can_act(state)?;
        if let (Some(episode), Some(trial)) = (&self.episodes.current.frozen, &self.trials.current)
            && let Some(action) = trial.action(episode, &self.experience, state)
        {
            return Ok(action);
        }
        if let Some(plan) = &mut self.step_plan {
            let step = self.episodes.current.step % self.exact_scale.horizon.unwrap_or(1);
            match &mut self.strategy {
                Strategy::Closing(it) => {
                    return Ok(plan.act(&self.experience, &mut it.sets, step, state));
                }
                Strategy::Structured(it) => {
                    return Ok(plan.act(&self.experience, &mut it.sets, step, state));
                }
                _ => {}
            }
        }
        let action = self.plan.cached_action(state).unwrap_or_else(|| {
            with_action_values!(self, |action_values| self.plan.choose(
                &self.experience,
                action_values,
                state
            ))
        });
        // A costly state may still wait for the backup that follows its mask.
        Ok(self.experience.or_first_allowed(state, action))
    }

    /// Learns from a transition, whoever chose its action.
    ///
    /// # Errors
    /// The experience contradicts what was declared. No certificate is given after that.
    #[inline(always)]
    pub fn observe(&mut self, seen: impl Into<ObservedStep>) -> Result<(), Error> {
        // The path of a step is inlined by force: its calls otherwise take a fifth of the time.
        let ObservedStep { transition, truncated } = seen.into();
        let Transition { state, action, reward, next_state, terminal } = transition;
        let given = &Transition { state, action, reward, next_state, terminal };
        let reward = reward * self.settings.objective().sign();
        let transition = &Transition { state, action, reward, next_state, terminal };
        if let Some(costs) = &mut self.costs {
            costs.record(given).inspect_err(|_| self.experience.contradict())?;
        }
        let recorded = self.follow(given, transition, truncated)?;
        if recorded.new_outcome {
            if !transition.terminal {
                self.plan.link(transition.state, transition.next_state);
            }
            self.update_optimism();
        }
        if !self.scale.gives_bounds {
            self.rescale()?;
        }
        let is_update = match &mut self.strategy {
            Strategy::RMax(rmax) => rmax.observe(&self.experience, recorded.pair, transition)?,
            _ => recorded.new_outcome || is_milestone(recorded.tries),
        };
        let steps = self.experience.steps();
        self.plan.credit_step(steps);
        let is_update = is_update && self.refresh_dice(recorded.pair);
        if self.propagate_shared()? || is_update {
            self.replan(transition.state);
        }
        if steps >= self.review_due() {
            self.review_if_due()?;
        }
        Ok(())
    }

    /// Counts a transition as part of its episode. It comes as `given`, and with any cost negated.
    #[inline(always)]
    fn follow(
        &mut self,
        given: &Transition,
        transition: &Transition,
        truncated: bool,
    ) -> Result<Recorded, Error> {
        let recorded = self.experience.record(transition)?;
        let taken = self.position().map_or(0, |(_, taken)| taken).saturating_add(1);
        (self.episodes.current.follow(
            given,
            truncated,
            &self.exact_scale,
            self.settings.return_range(),
        ))
        .inspect_err(|_| self.record(|experience| experience.contradict()))?;
        self.test_step(given);
        if truncated || transition.terminal {
            self.trials.longest_episode = self.trials.longest_episode.max(taken);
        }
        if let Some(trial) = self.trials.current.as_mut() {
            let frozen = &mut self.episodes.current.frozen;
            trial.observe(frozen, transition, truncated, &self.experience, &self.exact_scale);
        }
        Ok(recorded)
    }

    pub(super) fn replan(&mut self, state: usize) {
        if let Some(plan) = &mut self.step_plan {
            return plan.outdate(state);
        }
        self.plan.credit_update();
        with_action_values!(self, |action_values| {
            self.plan.back_up(&self.experience, action_values, state);
            self.plan.sweep(&self.experience, action_values);
        });
    }

    pub(super) fn update_optimism(&mut self) {
        if let Strategy::Earning(optimism) = &mut self.strategy
            && optimism.update(&self.experience, &self.scale)
        {
            self.plan.requeue_all(&self.experience, self.scale.reward_unit());
        }
    }
}

/// Whether `tries` is one of a sequence that grows geometrically, at which a pair is replanned.
#[inline]
fn is_milestone(tries: u64) -> bool {
    tries.trailing_zeros() + REPLAN_BITS >= tries.ilog2()
}
