//! Where an agent is within its episodes, apart from all that it has learnt.

use std::collections::BTreeMap;

use kwik_certify::{Error, Scale, Transition};
use kwik_mdp::Bounds;
use kwik_refute::History;
use serde::{Deserialize, Serialize};

use super::Agent;
use super::trial::FrozenEpisode;

/// The rounding forgiven at each step, as a share of the size of a value.
const ROUNDING: f64 = 1e-9;

/// The position in one episode.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Episode {
    /// The state reached and the steps taken; `None` once the episode is over.
    pub(super) position: Option<(usize, u64)>,
    /// The steps taken towards the horizon: always 0 if there is none.
    pub(super) step: usize,
    /// Its rewards so far, while it follows the frozen policy.
    pub(super) frozen: Option<FrozenEpisode>,
    /// What the tests of assumptions remember of it.
    #[serde(default)]
    pub(super) history: History,
    /// The state reached, and what can still be earned from it if the return range is true.
    #[serde(skip)]
    remaining: Option<(usize, f64, f64)>,
}

/// All the episodes under way, one in each slot.
#[derive(Clone, Debug, Default)]
pub(super) struct Episodes {
    pub(super) current: Episode,
    pub(super) slot: usize,
    /// The other slots. Empty if there has only ever been one.
    pub(super) paused: BTreeMap<usize, Episode>,
}

impl Agent {
    /// Pauses the current episode, and turns to the one in `slot`, such as that of another of
    /// several environments. [`begin`](Self::begin), [`act`](Self::act), [`observe`](Self::observe)
    /// and [`wants_restart`](Self::wants_restart) are then about that one. An agent starts in slot 0.
    ///
    /// What is learnt is shared. The episodes must use separate random numbers, and may be
    /// interleaved in any order that does not depend on how their next steps turn out.
    pub fn switch_episode(&mut self, slot: usize) {
        let episodes = &mut self.episodes;
        if slot != episodes.slot {
            let resumed = episodes.paused.remove(&slot).unwrap_or_default();
            episodes.paused.insert(episodes.slot, episodes.current);
            (episodes.current, episodes.slot) = (resumed, slot);
        }
    }

    /// The current episode's state and steps, unless it is over.
    #[inline]
    pub(crate) fn position(&self) -> Option<(usize, u64)> {
        self.episodes.current.position
    }

    pub(crate) fn set_position(&mut self, position: Option<(usize, u64)>) {
        self.episodes.current.position = position;
    }

    /// Whether the current episode follows a frozen policy.
    #[inline]
    pub(crate) fn is_playing(&self) -> bool {
        self.episodes.current.frozen.is_some()
    }

    /// Counts the frozen policy's episodes in every slot as far as they have gone.
    pub(super) fn cut_frozen_episodes(&mut self) {
        let Episodes { current, paused, .. } = &mut self.episodes;
        if let Some(trial) = &mut self.trials.current {
            for episode in paused.values_mut().chain([current]) {
                trial.cut_episode(&mut episode.frozen, &self.exact_scale);
            }
        }
    }

    /// The returns that the frozen policy's unfinished episodes would have if they were cut now.
    ///
    /// Of several episodes the short ones finish first, so a bound must count the others too. A
    /// lone episode began after all the rest had finished, and may be left out.
    pub(super) fn unfinished_returns(&self, trusts_counts: bool) -> Vec<f64> {
        let Episodes { current, paused, .. } = &self.episodes;
        let Some(trial) =
            self.trials.current.as_ref().filter(|_| !paused.is_empty() && self.scale.gives_bounds)
        else {
            return Vec::new();
        };
        let frozen = paused.values().chain([current]).filter_map(|episode| episode.frozen);
        frozen
            .map(|episode| match trusts_counts {
                true => trial.return_if_cut(&episode, &self.exact_scale),
                false => episode.least_return(&self.exact_scale),
            })
            .collect()
    }
}

impl Episode {
    pub(super) fn beginning_in(state: usize) -> Self {
        Self { position: Some((state, 0)), history: History::at_start(), ..Self::default() }
    }

    /// Moves on by `transition`, and refuses a return range that the episode has now left.
    #[inline]
    pub(super) fn follow(
        &mut self,
        transition: &Transition,
        truncated: bool,
        scale: &Scale,
        return_range: Option<Bounds>,
    ) -> Result<(), Error> {
        let taken = self.position.map_or(0, |(_, taken)| taken).saturating_add(1);
        self.position =
            (!transition.terminal && !truncated).then_some((transition.next_state, taken));
        if let Some(horizon) = scale.horizon {
            self.step = if transition.terminal { 0 } else { self.step % horizon + 1 };
        }
        let Some(range) = return_range else { return Ok(()) };
        let (least, most) = match self.remaining.take() {
            Some((state, least, most)) if state == transition.state => (least, most),
            _ => (range.lower(), range.upper()),
        };
        let slack = ROUNDING * scale.magnitude();
        let (least, most) = (least - transition.reward - slack, most - transition.reward + slack);
        let is_possible =
            if transition.terminal || scale.horizon == Some(self.step) || scale.gamma == 0.0 {
                least <= 0.0 && 0.0 <= most
            } else {
                let least = (least / scale.gamma).max(range.lower());
                let most = (most / scale.gamma).min(range.upper());
                self.remaining = Some((transition.next_state, least, most));
                least <= most
            };
        if is_possible { Ok(()) } else { Err(Error::return_range(range)) }
    }
}
