//! Bounds on a chance that is near its ceiling in most states.
//!
//! There a policy can wander for long at little risk, so most actions nearly tie. Settling those
//! ties is slow, and needless. The upper side falls from the ceiling, as in Haddad and Monmege's
//! interval iteration, and few states have far to fall. The lower side is guessed just under it,
//! and is proved once backups have raised every state. No policy may go on for ever.

use std::mem::{replace, take};
use std::ops::Range;

use super::bound::Bound;
use super::process::Process;
use super::{Accuracy, Value};
use crate::Error;
use crate::graph::{Lists, NONE};
use crate::plan::{Control, Method};

/// Fewer states are solved sooner by elimination.
const LEAST_STATES: usize = 1000;

/// The most backups of one side, in sweeps of the whole process.
const MOST_SWEEPS: usize = 200;

/// The guesses at the lower side that are tried.
const GUESSES: usize = 3;

/// A state wakes its predecessors if its move, times its weight, is this share of the error allowed.
const THRESHOLD: f64 = 0.03;

/// A state's first weight, and what is added where a guess has not been proved.
const FIRST_WEIGHT: f32 = 8.0;
const DOUBTFUL_WEIGHT: f32 = 1e4;

/// States are looked at in groups of this size. One more is let in for so many backups.
const GROUP: usize = 32;
const PACE: usize = 32;

/// The values of a normalised process whose first states are nearest its exits, or `None` if this
/// method does not suit it.
pub(super) fn enclose(
    process: &Process,
    accuracy: Accuracy,
    control: &mut Control,
) -> Result<Option<Vec<Value>>, Error> {
    let ((floor, ceiling), states) = (process.value_range(), process.states());
    let is_wanted = match control.first_method {
        Method::Sweeps => states >= LEAST_STATES && process.rows.len() > states,
        first => first == Method::Intervals,
    };
    if !is_wanted || !(ceiling - floor).is_finite() {
        return Ok(None);
    }
    let predecessors = predecessors(process);
    let front = |bound, span: Range<usize>, reach| Front {
        bound,
        predecessors: &predecessors,
        threshold: THRESHOLD * accuracy.own.amount,
        backups_left: MOST_SWEEPS * span.len(),
        is_waiting: (0..states).map(|state| span.contains(&state)).collect(),
        weights: vec![FIRST_WEIGHT; states],
        span,
        reach,
    };
    // The upper side falls in pockets, so each half can fall apart from the other.
    let fall = |span: Range<usize>, control: &mut Control| {
        let mut half = front(Bound::new(process, (1.0, ceiling), |_| ceiling), span, states);
        Ok(half.come_to_rest(control)?.then_some(half))
    };
    let halves = control.join(states, [0..states / 2, states / 2..states], fall)?;
    let [Some(mut upper), Some(far_half)] = halves else { return Ok(None) };
    upper.take_in(&far_half);

    let gap = 2.0 * accuracy.inherited.amount + 1.5 * accuracy.own.amount;
    for _ in 0..GUESSES {
        if !upper.come_to_rest(control)? {
            break;
        }
        let guess = |state: usize| upper.bound.values[state] - gap;
        let mut lower = front(Bound::new(process, (-1.0, floor), guess), 0..states, 0);
        let mut unproved = Vec::from_iter(0..states);
        while lower.come_to_rest(control)? {
            let before = unproved.len();
            unproved.retain(|&state| lower.bound.values[state] <= guess(state));
            if unproved.is_empty() {
                let middle = |it: usize| lower.bound.values[it].midpoint(upper.bound.values[it]);
                return Ok(Some(lower.bound.up_to(&upper.bound, middle)));
            } else if unproved.len() == before {
                break;
            }
            lower.look_again(&unproved);
        }
        // The upper side has further to fall there.
        upper.look_again(&unproved);
    }
    Ok(None)
}

/// The states that can lead to each state, each once.
fn predecessors(process: &Process) -> Lists {
    let (graph, mut last) = (&process.graph, vec![NONE; process.states()]);
    let mut edges = Vec::new();
    for (row, &state) in graph.owner.iter().enumerate() {
        let is_new = |&next: &usize| replace(&mut last[next], state) != state;
        edges.extend(graph.successors.get(row).filter(is_new).map(|next| (next as u32, state)));
    }
    Lists::group(last.len(), edges.iter().map(|&(next, state)| (next as usize, state as usize)))
}

/// A side that moves inward, by backups of only the states whose successors have moved.
struct Front<'a> {
    bound: Bound<'a>,
    predecessors: &'a Lists,
    threshold: f64,
    backups_left: usize,
    is_waiting: Vec<bool>,
    /// Each grows with its state's backups, since a slow state moves little each time.
    weights: Vec<f32>,
    /// The states that it backs up, as far as its reach. Far ones are let in only as near ones come
    /// to rest, since their earlier backups would be wasted.
    span: Range<usize>,
    reach: usize,
}

impl Front<'_> {
    /// Says whether it did. An upper side gives up if most states keep moving.
    fn come_to_rest(&mut self, control: &mut Control) -> Result<bool, Error> {
        let Range { start, end } = self.span;
        for pass in 0.. {
            let backups = self.pass();
            control.work(8 * backups)?;
            self.backups_left =
                self.backups_left.saturating_sub(backups + (end - start) / (8 * GROUP));
            let is_restless =
                self.bound.side > 0.0 && pass > 4 && backups > (end - start) / 2 + GROUP;
            if backups == 0 && self.reach >= end {
                break;
            } else if self.backups_left == 0 || is_restless {
                return Ok(false);
            }
            self.reach = end.min(self.reach + GROUP + backups / PACE);
        }
        Ok(true)
    }

    /// Backs up the waiting states that are in play, and counts them.
    fn pass(&mut self) -> usize {
        let (is_waiting, weights) = (&mut self.is_waiting[..], &mut self.weights[..]);
        let mut backups = 0;
        for first in (self.span.start..self.span.end.min(self.reach)).step_by(GROUP) {
            let group = first..self.span.end.min(first + GROUP);
            if !is_waiting[group.clone()].iter().fold(false, |any, &it| any | it) {
                continue;
            }
            for state in group {
                if take(&mut is_waiting[state]) {
                    (backups, weights[state]) = (backups + 1, weights[state] + 1.0);
                    if self.bound.back_up(state, true) * f64::from(weights[state]) > self.threshold
                    {
                        self.predecessors.get(state).for_each(|it| is_waiting[it] = true);
                    }
                }
            }
        }
        backups
    }

    /// Takes over the states that come after its own.
    fn take_in(&mut self, next: &Self) {
        let span = || next.span.clone();
        self.bound.values[span()].copy_from_slice(&next.bound.values[span()]);
        self.weights[span()].copy_from_slice(&next.weights[span()]);
        self.is_waiting.iter_mut().zip(&next.is_waiting).for_each(|(own, other)| *own |= other);
        (self.span.end, self.reach) = (next.span.end, next.span.end);
        self.backups_left += next.backups_left;
    }

    /// Wakes these states and their successors, and makes their moves count for more.
    fn look_again(&mut self, states: &[usize]) {
        let graph = &self.bound.process.graph;
        for &state in states {
            let successors = graph.rows_of(state).flat_map(|row| graph.successors.get(row));
            for near in successors.chain([state]) {
                self.is_waiting[near] = true;
                self.weights[near] += DOUBTFUL_WEIGHT;
            }
        }
    }
}
