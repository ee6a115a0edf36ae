//! Whether a log's propensities can be true, and the logged policy as a table, where it is one.

use crate::error::Error;
use crate::log::Log;
use crate::partition::{Part, Partition};

/// How far above 1 chances that were rounded in a file may add up.
const ROUNDING: f64 = 1e-5;
/// The chance that true propensities are refused.
const FALSE_ALARM: f64 = 1e-6;
/// None is small enough to win from propensities that were merely rounded.
const STAKES: [f64; 3] = [0.02, 0.1, 0.5];

/// Propensities are rounded up to a multiple of one over this, and by one more, for `check_shares`.
const LEVELS: usize = 200;
/// It looks at this many states, and for up to this many likely actions in each.
const STATES_SHARED: usize = 1024;
const MOST_LIKELY: usize = 9;

/// Refuses propensities that are plainly too low for how often their action was taken.
///
/// At a visit to its state, an action scores one over its propensity if it is taken, and otherwise 0.
/// That has a mean of at most 1, so by Ville's inequality a bet on it seldom wins much.
pub(crate) fn check(log: &Log) -> Result<(), Error> {
    check_repeats(log)?;
    check_shares(log)?;
    let spec = log.spec();
    let (mut tries, mut log_wealth) = (vec![0_u64; spec.pairs()], vec![[0.0; 3]; spec.pairs()]);
    for row in &log.rows {
        tries[log.pair(row)] += 1;
        for (sum, stake) in log_wealth[log.pair(row)].iter_mut().zip(STAKES) {
            *sum += (1.0 - stake + stake / row.propensity).ln();
        }
    }
    let limit = ((STAKES.len() * spec.pairs()) as f64 / FALSE_ALARM).ln();
    for state in 0..spec.states() {
        let visits: u64 = tries[spec.pairs_of(state)].iter().sum();
        for (action, pair) in spec.pairs_of(state).enumerate() {
            let tries = tries[pair];
            let wins = |(sum, stake): (&f64, f64)| {
                sum + (visits - tries) as f64 * (1.0 - stake).ln() > limit
            };
            if log_wealth[pair].iter().zip(STAKES).any(wins) {
                return Err(Error::Understated { state, action, tries, visits });
            }
        }
    }
    Ok(())
}

/// The same bet against propensities that are too high. At most k actions can have chances above
/// 1 / (k + 1), so a score of 1 / (k × propensity) for taking one has a mean of at most 1.
fn check_shares(log: &Log) -> Result<(), Error> {
    let mut counts = vec![[0_u64; LEVELS + 1]; log.spec().states().min(STATES_SHARED)];
    for row in log.rows.iter().filter(|row| (row.state as usize) < STATES_SHARED) {
        counts[row.state as usize][(row.propensity * LEVELS as f64).ceil() as usize] += 1;
    }
    let limit = ((STAKES.len() * MOST_LIKELY * counts.len()) as f64 / FALSE_ALARM).ln();
    for (state, counts) in counts.iter().enumerate() {
        for likely in 1..=MOST_LIKELY {
            let is_likely = |level: usize| level.saturating_sub(2) * (likely + 1) >= LEVELS;
            let score =
                |level| f64::from(is_likely(level)) * LEVELS as f64 / (likely * (level + 1)) as f64;
            let seen = || counts.iter().enumerate().filter(|(_, count)| **count > 0);
            let wins = |stake: f64| {
                let each = seen().map(|(it, &n)| n as f64 * (1.0 - stake + stake * score(it)).ln());
                each.sum::<f64>() > limit
            };
            if STAKES.into_iter().any(wins) {
                let tries = seen().filter(|it| is_likely(it.0)).map(|it| it.1).sum();
                let (above, visits) = (1.0 / (likely + 1) as f64, counts.iter().sum());
                return Err(Error::Overstated { state, above, tries, visits });
            }
        }
    }
    Ok(())
}

/// The same bet on the action of the step before, which wins if an episode keeps one that was
/// drawn once.
fn check_repeats(log: &Log) -> Result<(), Error> {
    let (mut kept, mut steps, mut log_wealth) = (0, 0, [0.0; 3]);
    for rows in (0..log.episodes()).flat_map(|episode| log.episode(episode).windows(2)) {
        let is_kept = rows[0].action == rows[1].action;
        (kept, steps) = (kept + u64::from(is_kept), steps + 1);
        for (sum, stake) in log_wealth.iter_mut().zip(STAKES) {
            *sum += (1.0 - stake + stake * f64::from(is_kept) / rows[1].propensity).ln();
        }
    }
    let limit = (STAKES.len() as f64 / FALSE_ALARM).ln();
    if log_wealth.iter().any(|&sum| sum > limit) {
        Err(Error::Kept { kept, steps })
    } else {
        Ok(())
    }
}

/// The chance of each pair under the logged policy, or 0 where `part` does not show it. There is no
/// table if the chances change with the step, with time or with anything else.
pub(crate) fn table(partition: &Partition<'_>, part: Part) -> Option<Vec<f64>> {
    let (log, spec) = (partition.log, partition.log.spec());
    let mut chances = vec![0.0; spec.pairs()];
    if let Some(policy) = &log.logged_policy {
        for state in 0..spec.states() {
            let first = spec.pairs_of(state).start;
            policy.choices(0, state).for_each(|(action, chance)| chances[first + action] = chance);
        }
        return policy.steps().is_none().then_some(chances);
    }
    for row in partition.episodes(part).flat_map(|episode| log.episode(episode)) {
        chances[log.pair(row)] = row.propensity;
    }
    is_a_table(log).then_some(chances)
}

/// Each pair always shows one chance, and a state's chances add up to no more than 1. A greater sum
/// shows that the actions on offer vary.
pub(crate) fn is_a_table(log: &Log) -> bool {
    let spec = log.spec();
    let mut chances = vec![0.0; spec.pairs()];
    let is_steady = log.rows.iter().all(|row| {
        let before = std::mem::replace(&mut chances[log.pair(row)], row.propensity);
        before == 0.0 || (before - row.propensity).abs() <= 1e-9 * before
    });
    let total = |state| chances[spec.pairs_of(state)].iter().sum::<f64>();
    is_steady && (0..spec.states()).all(|state| total(state) <= 1.0 + ROUNDING)
}
