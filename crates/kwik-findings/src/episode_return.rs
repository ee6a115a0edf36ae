//! What a policy's whole episodes earned, undiscounted, as JSON and in words.

use std::collections::BTreeMap;

use kwik_bounds::EpisodeReturns;
use kwik_core::Delta;
use kwik_evaluate::{ReturnRange, ValueEstimate};
use kwik_mdp::{Bounds, Objective};
use kwik_report::numbers;
use serde::Serialize;

use crate::figures::likely;

const PERCENTS: [u8; 5] = [5, 25, 50, 75, 95];

/// The mean and the quantiles of whole episodes.
#[derive(Clone, Debug, Serialize)]
pub struct EpisodeReturn {
    episodes: u64,
    mean: f64,
    /// An interval for the mean, which is no bound.
    pub approximate: Option<(f64, f64)>,
    quantiles: BTreeMap<u8, f64>,
}

impl EpisodeReturn {
    /// `None` if there are no episodes. No episode can earn outside `range`.
    pub fn new(returns: &EpisodeReturns, delta: Delta, range: (f64, f64)) -> Option<Self> {
        let quantiles = returns.quantiles(PERCENTS.map(|percent| f64::from(percent) / 100.0))?;
        let moments = returns.moments();
        Some(Self {
            episodes: moments.count(),
            mean: moments.mean(),
            approximate: moments.interval(delta.get(), range),
            quantiles: PERCENTS.into_iter().zip(quantiles).collect(),
        })
    }

    /// `same` is the estimate of the policy's value, if that is the mean of these very returns. Any
    /// `rewards` and most `steps` limit a return.
    pub fn agreeing(
        returns: &EpisodeReturns,
        same: Option<ValueEstimate>,
        (rewards, steps): (Option<Bounds>, Option<usize>),
        delta: Delta,
    ) -> Option<Self> {
        let total = steps.map_or(Ok(Objective::TOTAL), |it| Objective::horizon(it, 1.0)).ok()?;
        let range = ReturnRange::new(total, rewards, None).ok()?;
        let mut found = Self::new(returns, delta, (range.least(), range.most()))?;
        let is_telling = rewards.is_some() || returns.moments().variance() > 0.0;
        found.approximate =
            likely(same).or(found.approximate.filter(|it| it.0 < it.1 && is_telling));
        Some(found)
    }

    /// The mean, to the digits that its interval supports.
    pub fn shown(&self) -> String {
        numbers::estimate(self.mean, self.approximate)
    }

    /// A line for a summary's table of figures.
    pub fn field(&self) -> (&'static str, String) {
        let likely =
            self.approximate.map_or(String::new(), |it| format!(" (likely {})", numbers::span(it)));
        let [low, high] = [5, 95].map(|percent| numbers::significant(self.quantiles[&percent], 3));
        let episodes = numbers::plural(self.episodes, "episode");
        let spread = match self.episodes >= 10 && low != high {
            true => format!("; nine in ten had {low} to {high}"),
            false => String::new(),
        };
        ("episode return", format!("{}{likely}, the mean of {episodes}{spread}", self.shown()))
    }
}
