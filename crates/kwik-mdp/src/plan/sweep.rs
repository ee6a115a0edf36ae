//! Backups of every state from the same old values.

use super::bound::Change;
use crate::Mdp;

#[inline]
pub(super) fn action_value(mdp: &Mdp, pair: usize, gamma: f64, values: &[f64]) -> f64 {
    let rows = mdp.rows(pair);
    let mut future = 0.0;
    for (&target, probability) in mdp.target[rows.clone()].iter().zip(&mdp.probability[rows]) {
        future += probability * values.get(target as usize).unwrap_or(&0.0);
    }
    mdp.mean_reward[pair] + gamma * future
}

pub(super) fn backup(
    mdp: &Mdp,
    gamma: f64,
    improve: bool,
    policy: &mut [usize],
    old: &[f64],
    new: &mut [f64],
) -> Change {
    let mut change = Change::NONE;
    for state in 0..old.len() {
        let pairs = mdp.spec.pairs_of(state);
        if pairs.is_empty() {
            policy[state] = 0;
            continue;
        }
        if improve {
            new[state] = f64::NEG_INFINITY;
            for (action, pair) in pairs.enumerate() {
                let value = action_value(mdp, pair, gamma, old);
                if value > new[state] {
                    (new[state], policy[state]) = (value, action);
                }
            }
        } else {
            new[state] = action_value(mdp, pairs.start + policy[state], gamma, old);
        }
        change = change.join(Change::of(old[state], new[state]));
    }
    change
}
