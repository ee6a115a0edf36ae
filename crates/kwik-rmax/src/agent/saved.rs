//! The saved form of an agent. It is whole, so a loaded agent goes on exactly as the saved one would.
//!
//! Format 1 has none of the fields that have a default here. Its closing strategy also lists the
//! intervals of each pair, which are passed over: they follow from the counts.

use std::collections::BTreeMap;

use kwik_certify::{Error, Settings};
use kwik_refute::History;
use kwik_structure::{Experience, SavedSteering, Steering};
use serde::{Deserialize, Serialize};

use super::assumptions::Assumptions;
use super::closing::{Closing, SavedStepPlan};
use super::earning::{Optimism, SavedOptimism};
use super::episode::{Episode, Episodes};
use super::rmax::{RMax, SavedRMax};
use super::sharing::interval_method;
use super::trials::{SavedTrials, Trials};
use super::{Agent, Review, Strategy};
use crate::plan::{Plan, SavedPlan};

/// Certificates read `settings`, `experience`, `trials` and `assumptions`. The rest steers exploration.
#[derive(Serialize, Deserialize)]
struct Saved<E> {
    settings: Settings,
    experience: E,
    strategy: SavedStrategy,
    plan: SavedPlan,
    review: Review,
    #[serde(default)]
    trials: SavedTrials,
    #[serde(default)]
    step: usize,
    #[serde(default)]
    step_plan: Option<SavedStepPlan>,
    /// The current slot and the episodes in the others, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    slots: Option<(usize, Vec<(usize, Episode)>)>,
    #[serde(default)]
    assumptions: Assumptions,
    #[serde(default)]
    history: History,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SavedStrategy {
    Earning(SavedOptimism),
    Closing { ceiling: f64 },
    Structured(SavedSteering),
    RMax(SavedRMax),
}

impl Serialize for Agent {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let strategy = match &self.strategy {
            Strategy::Earning(optimism) => SavedStrategy::Earning(optimism.save()),
            Strategy::Closing(closing) => SavedStrategy::Closing { ceiling: closing.ceiling },
            Strategy::Structured(steering) => SavedStrategy::Structured(steering.save()),
            Strategy::RMax(rmax) => SavedStrategy::RMax(rmax.save().ok_or_else(|| {
                serde::ser::Error::custom("an agent with a learner of your own cannot be saved")
            })?),
        };
        let Episodes { current, slot, paused } = &self.episodes;
        let saved = Saved {
            settings: self.settings,
            experience: self.experience(),
            strategy,
            plan: self.plan.save(),
            review: self.review,
            trials: self.trials.save(current.frozen),
            step: current.step,
            assumptions: self.assumptions.clone(),
            history: current.history,
            slots: (!paused.is_empty()).then(|| (*slot, paused.clone().into_iter().collect())),
            step_plan: self.step_plan.as_ref().map(|plan| plan.save()),
        };
        saved.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Agent {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::restore(Saved::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

impl Agent {
    fn restore(saved: Saved<Experience>) -> Result<Self, Error> {
        let settings = saved.settings;
        let mut agent = Self::with_strategy(saved.experience, settings, |experience, scale| {
            Ok(match saved.strategy {
                SavedStrategy::Earning(saved) => {
                    Strategy::Earning(Optimism::restore(saved, experience, &scale)?)
                }
                SavedStrategy::Closing { ceiling } => Strategy::Closing(Closing {
                    ceiling,
                    ..Closing::new(experience, &settings, scale)
                }),
                SavedStrategy::Structured(saved) => {
                    let counts =
                        experience.structure_counts().ok_or(Error::Damaged { part: "plan" })?;
                    Strategy::Structured(Box::new(Steering::restore(
                        saved,
                        counts,
                        interval_method(&settings),
                    )?))
                }
                SavedStrategy::RMax(saved) => {
                    Strategy::RMax(Box::new(RMax::restore(experience, scale, saved)?))
                }
            })
        })?;
        let (experience, exact_scale) = (&agent.experience, &agent.exact_scale);
        agent.plan = Plan::new(experience, &agent.scale);
        agent.plan.restore(experience.spec(), saved.plan)?;
        if let Some((plan, saved)) = agent.step_plan.as_mut().zip(saved.step_plan) {
            plan.restore(experience, saved)?;
        }
        let mut current = Episode::default();
        (current.step, current.frozen) = (saved.step, saved.trials.episode());
        current.history = saved.history;
        agent.trials = Trials::restore(saved.trials, experience, exact_scale)?;
        if !settings.is_markov() {
            agent.trials.keep_episodes_alone();
        }
        let (slot, paused) = saved.slots.unwrap_or_default();
        let paused = BTreeMap::from_iter(paused);
        let is_possible = |episode: &Episode| {
            episode.step <= exact_scale.horizon.unwrap_or(0)
                && episode.frozen.is_none_or(|frozen| {
                    agent.trials.current.is_some() && frozen.is_possible(experience, exact_scale)
                })
        };
        let is_sound =
            paused.values().chain([&current]).all(is_possible) && !paused.contains_key(&slot);
        Error::unless_sound(is_sound, "episode")?;
        agent.episodes = Episodes { current, slot, paused };
        agent.review = saved.review;
        agent.assumptions = saved.assumptions;
        agent.plan_final_trial();
        Ok(agent)
    }
}
