//! Every real step, in the rows that the model learns from.

use crate::{End, Episode, Task};

/// One real step.
#[derive(Clone, Copy)]
pub(crate) struct Transition<'a> {
    pub(crate) state: &'a [f64],
    pub(crate) action: usize,
    pub(crate) reward: f64,
    pub(crate) next: &'a [f64],
    /// The actions allowed in `state`, or nothing if all are.
    pub(crate) mask: &'a [bool],
    pub(crate) terminal: bool,
}

impl Transition<'_> {
    /// The state followed by the action's numbers: what a learner is asked about.
    pub(crate) fn pair(&self, task: &Task) -> Vec<f64> {
        [self.state, &task.actions[self.action]].concat()
    }

    /// What learner number `output` is to predict: the change in that input, or last the reward.
    pub(crate) fn label(&self, output: usize) -> f64 {
        self.next.get(output).map_or(self.reward, |next| next - self.state[output])
    }
}

pub(crate) fn transitions<'a>(task: &Task, episodes: &'a [Episode]) -> Vec<Transition<'a>> {
    let (inputs, actions) = (task.inputs, task.actions.len());
    let of_episode = |episode: &'a Episode| {
        let steps = episode.actions.len();
        (0..steps).map(move |step| Transition {
            state: &episode.observations[step * inputs..][..inputs],
            action: episode.actions[step],
            reward: episode.rewards[step],
            next: &episode.observations[(step + 1) * inputs..][..inputs],
            mask: episode.masks.get(step * actions..(step + 1) * actions).unwrap_or_default(),
            terminal: episode.end == End::Terminated && step + 1 == steps,
        })
    };
    episodes.iter().flat_map(of_episode).collect()
}

/// At most `most` of `items`, evenly spread. The offset varies, so that no period is followed.
pub(crate) fn sample<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    let stride = items.len().div_ceil(most).max(1);
    let pick = |(place, stretch): (usize, &[T])| stretch[place * 7919 % stretch.len()];
    items.chunks(stride).enumerate().map(pick).collect()
}

/// The mean and the standard deviation, which is exactly 0 for a constant.
pub(crate) fn moments(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (mut count, mut mean, mut squares) = (0.0, 0.0, 0.0);
    for value in values {
        count += 1.0;
        let gap = value - mean;
        mean += gap / count;
        squares += gap * (value - mean);
    }
    (mean, (squares / f64::max(count, 1.0)).sqrt())
}
