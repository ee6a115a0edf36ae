//! Exploring to close a certificate: act greedily on its own upper bound, as in interval estimation
//! (Strehl and Littman's MBIE). With a horizon the plan is made by backward induction.

use std::iter::repeat_n;

use kwik_certify::{Backup, ConfidenceSets, CountSets, Error, Scale, Settings, shares};
use kwik_structure::Experience;
use kwik_structure::Structured;
use serde::{Deserialize, Serialize};

use crate::plan::ActionValues;

/// Values a pair at the best model in its ball. So the agent goes wherever the upper bound is held
/// up, and samples that until it gives way.
#[derive(Clone, Debug)]
pub(super) struct Closing {
    pub(super) sets: CountSets,
    /// What the best state was worth when last looked at.
    pub(super) ceiling: f64,
}

/// The optimistic action values of any confidence sets.
pub(super) struct Optimistic<'a, S> {
    pub(super) sets: &'a mut S,
    pub(super) experience: &'a Experience,
    pub(super) scale: &'a Scale,
    pub(super) ceiling: f64,
}

impl Closing {
    pub(super) fn new(experience: &Experience, settings: &Settings, scale: Scale) -> Self {
        let steps = settings.objective().steps().unwrap_or(1);
        let sets = CountSets::balls(experience, steps, shares::SETS * settings.delta().get());
        Self { sets, ceiling: scale.most_value }
    }

    /// Takes a new worth of the best state, and returns how far it moved.
    pub(super) fn set_ceiling(&mut self, ceiling: f64) -> f64 {
        (std::mem::replace(&mut self.ceiling, ceiling) - ceiling).abs()
    }

    pub(super) fn action_values<'a>(
        &'a mut self,
        experience: &'a Experience,
        scale: &'a Scale,
    ) -> Optimistic<'a, CountSets> {
        Optimistic { sets: &mut self.sets, experience, scale, ceiling: self.ceiling }
    }
}

impl<S: ConfidenceSets> ActionValues for Optimistic<'_, S> {
    fn effort(&self) -> i64 {
        self.sets.effort()
    }

    fn acts_on_backups(&self) -> bool {
        true
    }

    #[inline]
    fn action_value(&mut self, _: usize, pair: usize, values: &[f64]) -> f64 {
        let from = Backup { values, edge: self.ceiling, scale: self.scale };
        self.sets.optimistic(self.experience, pair, &from)
    }
}

/// A pass waits until the steps have grown by one part in this many.
const PASSES_TO_DOUBLE: u64 = 32;
/// It also waits a step for every this many outcomes that it will visit.
const OUTCOMES_A_STEP: u64 = 16;

/// Values and actions for each step and state. A state whose counts have grown is backed up again
/// on arrival, and now and then a pass backward redoes them all.
#[derive(Clone, Debug)]
pub(super) struct StepPlan {
    scale: Scale,
    /// The places at each step: one for each state, and some to spare if states are unlisted.
    stride: usize,
    /// By place, with a last step of zeros.
    values: Vec<f64>,
    /// `None` where the choice is outdated.
    actions: Vec<Option<u32>>,
    /// The greatest value at each step, as of the last pass.
    ceilings: Vec<f64>,
    pass_due: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedStepPlan {
    values: Vec<f64>,
    actions: Vec<Option<u32>>,
    ceilings: Vec<f64>,
    pass_due: u64,
}

impl StepPlan {
    /// `None` if there is no horizon.
    pub(super) fn new(experience: &Experience, scale: Scale) -> Option<Self> {
        let (horizon, states) = (scale.horizon?, experience.spec().states());
        let ceilings: Vec<f64> =
            (0..horizon).map(|step| scale.at_step(step).most_value).chain([0.0]).collect();
        let values = ceilings.iter().flat_map(|&most| repeat_n(most, states)).collect();
        Some(Self {
            scale,
            stride: states,
            values,
            actions: vec![None; horizon * states],
            ceilings,
            pass_due: 0,
        })
    }

    /// Makes room for so many unlisted `states`. Until one is tried, it has the ceiling's value.
    pub(super) fn make_room(&mut self, states: usize) {
        let old = self.stride;
        if states > old {
            self.stride = states + states / 4;
            let spare = self.stride - old;
            self.values = (self.values.chunks(old).zip(&self.ceilings))
                .flat_map(|(values, &most)| values.iter().copied().chain(repeat_n(most, spare)))
                .collect();
            self.actions = (self.actions.chunks(old))
                .flat_map(|actions| actions.iter().copied().chain(repeat_n(None, spare)))
                .collect();
        }
    }

    #[inline]
    pub(super) fn act(
        &mut self,
        experience: &Experience,
        sets: &mut impl ConfidenceSets,
        step: usize,
        state: usize,
    ) -> usize {
        if experience.steps() >= self.pass_due {
            self.pass(experience, sets);
        }
        match self.actions[step * self.stride + state] {
            Some(action) => action as usize,
            None => self.back_up(experience, sets, step, state),
        }
    }

    /// Has `state` chosen afresh at every step.
    pub(super) fn outdate(&mut self, state: usize) {
        self.actions[state..].iter_mut().step_by(self.stride).for_each(|it| *it = None);
    }

    fn back_up(
        &mut self,
        experience: &Experience,
        sets: &mut impl ConfidenceSets,
        step: usize,
        state: usize,
    ) -> usize {
        let states = self.stride;
        let values = &self.values[(step + 1) * states..][..states];
        let from =
            Backup { values, edge: self.ceilings[step + 1], scale: &self.scale.at_step(step) };
        let tries = |pair: usize| experience.tallies()[pair].tries;
        // Among equals, the action tried least.
        let best = (experience.allowed(state))
            .map(|(action, pair)| (sets.optimistic(experience, pair, &from), tries(pair), action))
            .min_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let (value, _, action) = best.unwrap_or_default();
        let place = step * states + state;
        (self.values[place], self.actions[place]) = (value, Some(action as u32));
        action
    }

    #[cold]
    fn pass(&mut self, experience: &Experience, sets: &mut impl ConfidenceSets) {
        let (horizon, states) = (self.ceilings.len() - 1, experience.spec().states());
        let informed: Vec<usize> = experience.informed_states().collect();
        for step in (0..horizon).rev() {
            for &state in &informed {
                self.back_up(experience, sets, step, state);
            }
            if !experience.spec().has_unlisted_states() {
                let values = experience
                    .states_with_actions()
                    .map(|state| self.values[step * states + state]);
                self.ceilings[step] = values.fold(f64::MIN, f64::max);
            }
        }
        let work = horizon as u64 * (experience.sweep_work() + states as u64);
        let steps = experience.steps();
        self.pass_due = steps + 1 + (steps / PASSES_TO_DOUBLE).max(work / OUTCOMES_A_STEP);
    }

    pub(super) fn save(&self) -> SavedStepPlan {
        let Self { values, actions, ceilings, pass_due, .. } = self.clone();
        SavedStepPlan { values, actions, ceilings, pass_due }
    }

    pub(super) fn restore(
        &mut self,
        experience: &Experience,
        saved: SavedStepPlan,
    ) -> Result<(), Error> {
        let SavedStepPlan { values, actions, ceilings, pass_due } = saved;
        let (spec, horizon) = (experience.spec(), self.ceilings.len() - 1);
        let stride = if spec.has_unlisted_states() { actions.len() / horizon } else { self.stride };
        let is_action = |(place, action): (usize, &Option<u32>)| {
            action.is_none_or(|action| (action as usize) < spec.actions(place % stride))
        };
        let sound = stride >= spec.states()
            && values.len() == (horizon + 1) * stride
            && ceilings.len() == self.ceilings.len()
            && actions.len() == horizon * stride
            && actions.iter().enumerate().all(is_action);
        Error::unless_sound(sound, "plan")?;
        *self = Self { scale: self.scale, stride, values, actions, ceilings, pass_due };
        Ok(())
    }
}
