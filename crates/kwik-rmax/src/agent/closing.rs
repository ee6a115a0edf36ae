//! Optimism for closing a certificate: act on its own upper bound.

use serde::{Deserialize, Serialize};

use crate::confidence::{Judge, Plausible, Side};
use crate::plan::Outlook;
use crate::scale::Scale;
use crate::{Error, Experience, Settings};

/// Values a pair at the best of its plausible models, as they stood at its last refresh. So the
/// agent goes wherever the upper bound is held up, and samples that until it gives way.
#[derive(Clone, Debug)]
pub(super) struct Closing {
    judge: Judge,
    sets: Vec<Plausible>,
    /// What the best state was worth when last looked at.
    ceiling: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedClosing {
    ceiling: f64,
    sets: Vec<(usize, Plausible)>,
}

impl Closing {
    pub(super) fn new(experience: &Experience, settings: &Settings, scale: Scale) -> Self {
        let judge = Judge::new(experience, settings, scale);
        let sets = experience.tallies().iter().map(|tally| judge.plausible(tally)).collect();
        Self { judge, sets, ceiling: scale.most_value }
    }

    pub(super) fn refresh(&mut self, experience: &Experience, pair: usize) {
        self.sets[pair] = self.judge.plausible(&experience.tallies()[pair]);
    }

    /// Takes a new worth of the best state, and returns how far it moved.
    pub(super) fn set_ceiling(&mut self, ceiling: f64) -> f64 {
        (std::mem::replace(&mut self.ceiling, ceiling) - ceiling).abs()
    }

    pub(super) fn save(&self) -> SavedClosing {
        let tried = self.sets.iter().enumerate().filter(|(_, set)| set.is_tried());
        SavedClosing {
            ceiling: self.ceiling,
            sets: tried.map(|(pair, set)| (pair, set.clone())).collect(),
        }
    }

    pub(super) fn restore(&mut self, states: usize, saved: SavedClosing) -> Result<(), Error> {
        self.ceiling = saved.ceiling;
        for (pair, set) in saved.sets {
            Error::unless_sound(pair < self.sets.len() && set.fits(states), "plan")?;
            self.sets[pair] = set;
        }
        Ok(())
    }
}

impl Outlook for Closing {
    #[inline]
    fn action_value(&mut self, _: usize, pair: usize, values: &[f64]) -> f64 {
        self.judge.extreme(&self.sets[pair], Side::Upper, values, self.ceiling)
    }
}
