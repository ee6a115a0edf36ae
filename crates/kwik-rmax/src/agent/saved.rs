//! The saved form of an agent. It is whole, so a loaded agent goes on exactly as the saved one would.

use serde::{Deserialize, Serialize};

use super::closing::{Closing, SavedClosing};
use super::earning::Optimism;
use super::rmax::{RMax, SavedRMax};
use super::{Agent, Review, Strategy};
use crate::plan::{Plan, SavedPlan};
use crate::scale::Scale;
use crate::{Error, Experience, Settings};

/// Certificates read only `experience` and `settings`. The rest steers exploration.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved<E> {
    settings: Settings,
    experience: E,
    strategy: SavedStrategy,
    plan: SavedPlan,
    review: Review,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SavedStrategy {
    Earning(Optimism),
    Closing(SavedClosing),
    RMax(SavedRMax),
}

impl Serialize for Agent {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let strategy = match &self.strategy {
            &Strategy::Earning(optimism) => SavedStrategy::Earning(optimism),
            Strategy::Closing(closing) => SavedStrategy::Closing(closing.save()),
            Strategy::RMax(rmax) => SavedStrategy::RMax(rmax.save()),
        };
        let (settings, experience, review) = (self.settings, &self.experience, self.review);
        Saved { settings, experience, strategy, plan: self.plan.save(), review }
            .serialize(serializer)
    }
}

impl TryFrom<Saved<Experience>> for Agent {
    type Error = Error;

    fn try_from(saved: Saved<Experience>) -> Result<Self, Error> {
        let Saved { settings, experience, review, .. } = saved;
        let scale = Scale::new(experience.spec(), &settings)?;
        let strategy = match saved.strategy {
            SavedStrategy::Earning(optimism) => {
                Error::unless_sound(optimism.is_sound(), "plan")?;
                Strategy::Earning(optimism)
            }
            SavedStrategy::Closing(saved) => {
                let mut closing = Closing::new(&experience, &settings, scale);
                closing.restore(experience.spec().states(), saved)?;
                Strategy::Closing(closing)
            }
            SavedStrategy::RMax(saved) => {
                Strategy::RMax(Box::new(RMax::restore(&experience, scale, saved)?))
            }
        };
        let mut plan = Plan::new(&experience, &scale);
        plan.restore(experience.spec(), saved.plan)?;
        Ok(Self { experience, settings, scale, strategy, plan, review })
    }
}
