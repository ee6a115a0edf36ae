//! Finding out how an environment's episodes stop, which decides what a policy is judged by.

use std::num::{NonZeroU64, NonZeroUsize};

use kwik_mdp::Environment;
use kwik_runtime::Result;
use kwik_task::Episodic;

use crate::arena::{Arena, Stage};
use crate::replication::Replication;

/// The most episodes and steps that a policy plays to show how its episodes stop.
const PROBE: (u64, u64) = (30, 10_000);
/// Of more than two policies, each plays fewer episodes, but at least this many.
const FEWEST_EPISODES: u64 = 3;
/// Keeps the pilot's random numbers apart from those of the episodes that count.
const PROBE_MASK: u64 = 0x3b0b_e5ed;
/// A horizon that stands in for "until the end" is this many times the longest episode of a pilot.
const HORIZON_FACTOR: usize = 5;

/// What a few episodes of one policy showed. No bound uses them, so they may choose its objective.
struct Pilot {
    episodic: Episodic,
    /// A horizon that few episodes will reach. `None` if one was cut, or seemed stuck.
    horizon: Option<NonZeroUsize>,
}

impl Arena<'_> {
    /// How episodes stop, and whether their limit is a horizon that was chosen because nothing else
    /// would bound their total. `limits` are the most steps in all, and in an episode.
    ///
    /// # Errors
    /// If the environment or a policy fails.
    pub fn episodic(
        &self,
        seed: u64,
        limits: (u64, Option<NonZeroU64>),
    ) -> Result<(Episodic, bool)> {
        let declared = self.declared_episodic();
        if self.objective.is_given() {
            return Ok((declared.unwrap_or(Episodic::Ending), false));
        }
        let total = self.objective.undiscounted_unless_given().objective()?;
        let needs_horizon = |episodic| {
            episodic == Episodic::Ending
                && self.return_range(total).is_ok_and(|range| {
                    range.is_declared() && (range.most() - range.least()).is_infinite()
                })
        };
        if let Some(episodic) = declared.filter(|&episodic| !needs_horizon(episodic)) {
            return Ok((episodic, false));
        }
        let (mut stage, count) = (self.stage(&[]), self.actors.len());
        let episodes = (2 * PROBE.0 / count as u64).clamp(FEWEST_EPISODES, PROBE.0);
        let mut pilot_of = |candidate| {
            let replications =
                (0..episodes).map(|index| Replication::new(candidate, index, seed ^ PROBE_MASK));
            pilot(&mut stage, replications, limits)
        };
        let first = pilot_of(0)?;
        let episodic = declared.unwrap_or(first.episodic);
        let mut horizon = first.horizon.filter(|_| needs_horizon(episodic));
        for candidate in 1..count {
            let Some(longest) = horizon else { break };
            horizon = pilot_of(candidate)?.horizon.map(|own| own.max(longest));
        }
        Ok((horizon.map_or(episodic, Episodic::Limited), horizon.is_some()))
    }

    /// `None` for a program with no time limit and no table.
    fn declared_episodic(&self) -> Option<Episodic> {
        Some(match self.source.time_limit().and_then(|limit| limit.try_into().ok()) {
            Some(limit) => Episodic::Limited(limit),
            None if self.source.has_endings(self.context)? => Episodic::Ending,
            None => Episodic::Endless,
        })
    }
}

/// Plays a few episodes, of at most `steps` in all.
fn pilot(
    stage: &mut Stage<'_>,
    episodes: impl Iterator<Item = Replication>,
    (steps, episode_limit): (u64, Option<NonZeroU64>),
) -> Result<Pilot> {
    let should_stop = stage.should_stop();
    let (mut left, mut ends, mut cuts) = (steps.min(PROBE.1), false, Vec::new());
    let (mut longest_finished, mut longest_open) = (0, 0);
    for at in episodes {
        stage.begin(at)?;
        let mut open = 0;
        let mut state = stage.reset()?;
        for length in 1..=left.min(episode_limit.map_or(u64::MAX, NonZeroU64::get)) as usize {
            let action = stage.act(length - 1, state)?;
            let step = stage.step(action)?;
            (state, left, ends) = (step.next_state, left - 1, ends || step.terminated);
            cuts.extend(NonZeroUsize::new(length).filter(|_| step.truncated && !step.terminated));
            open = if step.terminated { 0 } else { length };
            longest_finished = longest_finished.max(length - open);
            if step.terminated || step.truncated || should_stop() {
                break;
            }
        }
        longest_open = longest_open.max(open);
        if left == 0 || should_stop() {
            break;
        }
    }
    let episodic = match cuts.first() {
        Some(&limit) if cuts.iter().all(|&cut| cut == limit) => Episodic::Limited(limit),
        _ if ends => Episodic::Ending,
        _ => Episodic::Endless,
    };
    // The steps may run out in the middle of an ordinary episode.
    let all_end =
        cuts.is_empty() && longest_open <= if left == 0 { 2 * longest_finished } else { 0 };
    let horizon = NonZeroUsize::new(HORIZON_FACTOR * longest_finished).filter(|_| all_end);
    Ok(Pilot { episodic, horizon })
}
