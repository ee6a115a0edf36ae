//! States whose values need no arithmetic, found in the table itself before any block is copied.
//!
//! Many questions about a model have the answer 0 or 1. Each search here is a few passes, and gives
//! up if that is not enough, since the methods for blocks would find the same.

use super::Found;
use super::process::{Table, UNDERFLOW};
use crate::sum::{Rounded, UNIT};

/// The most passes over the states of a search.
const PASSES: usize = 16;

/// Exits count as equal if they differ by no more than this share.
const EQUAL: f64 = 1e-12;

/// Where nothing can be gained: whether each state can avoid every loss for ever, and so is worth 0.
/// The `actions` of those that can are set to do so.
pub(super) fn safe_states(table: Table, actions: &mut [usize]) -> Option<Vec<bool>> {
    let mdp = table.mdp;
    let mut is_safe = vec![true; actions.len()];
    let mut open: Vec<usize> =
        (0..actions.len()).rev().filter(|&it| mdp.spec.actions(it) > 0).collect();
    for _ in 0..PASSES {
        let before = open.len();
        open.retain(|&state| {
            let keeps_safe = |&pair: &usize| {
                let is_safe = |&next: &u32| is_safe.get(next as usize) != Some(&false);
                mdp.reward_size(pair) == 0.0 && mdp.target[mdp.rows(pair)].iter().all(is_safe)
            };
            // An action that has failed once need not be tried again.
            let pairs = mdp.spec.pairs_of(state);
            let pair = (pairs.start + actions[state]..pairs.end).find(keeps_safe);
            actions[state] = pair.map_or(0, |pair| pair - pairs.start);
            is_safe[state] = pair.is_some();
            pair.is_some()
        });
        if open.len() == before {
            return Some(is_safe);
        }
    }
    None
}

/// Solves a block that earns nothing within, if every way out of it is worth the same. That worth
/// must be above 0, unless every policy `must_leave`. The block's states are those that are `marked`
/// above 0, and their marks are spent.
pub(super) fn solve_block(
    Table { mdp, gamma, sign }: Table,
    (members, must_leave): (&[u32], bool),
    marked: &mut [u32],
    found: &mut Found,
) -> Option<()> {
    let (mut least, mut most) = (f64::INFINITY, f64::NEG_INFINITY);
    let pairs_of = |state: u32| mdp.spec.pairs_of(state as usize);
    let is_out = |marked: &[u32], next: u32| marked.get(next as usize).is_none_or(|&it| it == 0);
    for row in members.iter().flat_map(|&state| pairs_of(state)).flat_map(|pair| mdp.rows(pair)) {
        let (next, reward) = (mdp.target[row], sign * mdp.reward[row]);
        if is_out(marked, next) {
            let Rounded { value, error } =
                found.worths.get(next as usize).copied().unwrap_or_default();
            (least, most) = (least.min(reward + value - error), most.max(reward + value + error));
            (most - least <= EQUAL * most.abs()).then_some(())?;
        } else if reward != 0.0 {
            return None;
        }
    }
    (gamma == 1.0 && most.is_finite() && (least > 0.0 || must_leave)).then_some(())?;
    // Each state takes an action that can lead out, or to a state that has one already.
    let mut open = members.to_vec();
    for _ in 0..PASSES {
        open.retain(|&state| {
            let leads_out = |pair| mdp.target[mdp.rows(pair)].iter().any(|&it| is_out(marked, it));
            let Some(action) = pairs_of(state).position(leads_out) else { return true };
            (found.actions[state as usize], marked[state as usize]) = (action, 0);
            false
        });
    }
    let error = (most - least) / 2.0 * (1.0 + 4.0 * UNIT) + 4.0 * UNIT * most.abs() + UNDERFLOW;
    let worth = Rounded { value: least.midpoint(most), error };
    open.is_empty().then(|| members.iter().for_each(|&it| found.worths[it as usize] = worth))
}
