//! Following what was not declared: states as they are met, and the range of rewards as it widens.

use kwik_certify::{Error, Scale};
use kwik_mdp::Spec;
use kwik_refute::Event;

use super::{Agent, Refuted, Strategy};
use crate::plan::Plan;

/// An episode has strayed if it still meets new states after this many steps, and after one part in
/// this many of all steps.
const STRAYING: (u64, u64) = (1000, 16);
/// The weight of a pair's worst outcome, where outcomes seem to be decided by something hidden.
const CAUTION: f64 = 0.9;
/// They seem so if at most this share of the pairs that were tried again has had a second outcome.
const MOST_BRANCHING: f64 = 1.0 / 3.0;

impl Agent {
    /// Numbers a state that has just been met, and has so many `actions`. Call it before telling
    /// the agent anything else of that state, and before an action there has shown its outcome.
    ///
    /// # Errors
    /// The states were not declared [unlisted](Spec::with_unlisted_states), or there are too many,
    /// for the horizon if there is one. The agent is then as it was.
    pub fn add_state(&mut self, actions: usize) -> Result<usize, Error> {
        Scale::check_horizon(self.exact_scale.horizon, self.experience.spec().states() + 1)?;
        let state = self.record(|experience| experience.add_state(actions))?;
        self.plan.add_state(&self.scale);
        if let Some(plan) = &mut self.step_plan {
            plan.make_room(state + 1);
        }
        if let Strategy::Earning(optimism) = &mut self.strategy {
            optimism.add_state(&self.experience, &self.scale);
        }
        Ok(state)
    }

    /// If states are unlisted, [adds](Self::add_state) those that only `found` has so far.
    ///
    /// # Errors
    /// There are too many.
    #[inline]
    pub fn add_new_states(&mut self, found: &Spec) -> Result<(), Error> {
        if self.experience.spec().has_unlisted_states() {
            for state in self.experience.spec().states()..found.states() {
                self.add_state(found.actions(state))?;
            }
        }
        Ok(())
    }

    /// Each new state looks as good as can be, so where there is no last one, as in a queue, optimism
    /// leads on for ever. Seen from the start, that frontier is not worth the journey.
    #[inline]
    pub(super) fn has_strayed(&self) -> bool {
        self.experience.spec().has_unlisted_states()
            && self.position().is_some_and(|(state, taken)| {
                let long = STRAYING.0.max(self.experience.steps() / STRAYING.1);
                let tallies = self.experience.tallies();
                taken > long.max(self.trials.longest_episode)
                    && self.experience.spec().pairs_of(state).all(|pair| tallies[pair].tries == 0)
            })
    }

    /// The weight to give each pair's worst outcome. Suppose that moves are mostly deterministic,
    /// and that the others depend on the past. Different places then share one view (perceptual
    /// aliasing), and a policy that counts on a lucky outcome will loop for ever in the unlucky
    /// place. So the plan leans towards minimax, as in Koenig's Min-Max LRTA*.
    pub(super) fn caution(&self) -> f64 {
        let moves_depend_on_past = |refuted: &Refuted| {
            matches!(refuted, Refuted::Steps(found)
                if !matches!(found.event, Event::RewardAbove(_) | Event::RewardBelow(_)))
                && !refuted.is_drift()
        };
        if !self.experience.spec().has_unlisted_states()
            || !self.refuted().iter().any(moves_depend_on_past)
        {
            return 0.0;
        }
        let retried = || self.experience.tallies().iter().filter(|tally| tally.tries > 1);
        let branching = retried().filter(|tally| tally.outcomes.len() > 1).count();
        if branching as f64 <= MOST_BRANCHING * retried().count() as f64 { CAUTION } else { 0.0 }
    }

    pub(super) fn update_caution(&mut self) {
        let caution = self.caution();
        if let Strategy::Earning(optimism) = &mut self.strategy
            && std::mem::replace(&mut optimism.caution, caution) != caution
        {
            self.plan.requeue_all(&self.experience, self.scale.span());
        }
    }

    /// Plans afresh if a range of rewards that was not declared has widened.
    pub(super) fn rescale(&mut self) -> Result<(), Error> {
        let (spec, settings) = (self.experience.spec(), self.settings.maximizing());
        let (seen, old) = (spec.reward_range(), &self.exact_scale);
        if (seen.lower(), seen.upper()) == (old.least_reward, old.most_reward) {
            return Ok(());
        }
        self.exact_scale = Scale::new(spec, &settings)?;
        self.scale = Scale::steering(spec, &settings)?;
        if let Strategy::Earning(optimism) = &mut self.strategy {
            optimism.rescale(&self.experience, &self.scale);
        }
        self.plan = Plan::new(&self.experience, &self.scale);
        self.plan.requeue_all(&self.experience, self.scale.span());
        Ok(())
    }
}
