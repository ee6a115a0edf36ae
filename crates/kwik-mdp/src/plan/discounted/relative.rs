//! The long-run average by relative value iteration, the fastest way where the table mixes quickly.
//!
//! If a backup changes every value by between `low` and `high`, then no policy gains more than `high`
//! a step, and the one that the backup chose gains at least `low`, from any state.

use super::sweep::Sweeper;
use crate::plan::{Control, Solution, Stopped};
use crate::sum::UNIT;
use crate::{Error, Mdp};

/// Sweeps under each policy.
const SWEEPS: usize = 8;

/// The share of each sweep's change that is taken. The rest keeps a periodic chain from circling.
const STEP: f64 = 0.9;

/// Policies in a row that may fail to halve the error.
const PATIENCE: u32 = 8;

/// `None` if episodes can end, or the bounds are slow to meet, as they are where gains differ.
pub(in crate::plan) fn average(
    mdp: &Mdp,
    control: &mut Control,
) -> Result<Option<Solution>, Error> {
    let states = mdp.spec.states();
    if mdp.ending.1 > 0.0 || (0..states).any(|state| mdp.spec.actions(state) == 0) {
        return Ok(None);
    }
    let mut sweeper = Sweeper::new(mdp, 1.0, vec![0; states]);
    let (mut halved_at, mut stalls) = (f64::INFINITY, 0);
    loop {
        control.work(mdp.outcome_count())?;
        let (change, _) = sweeper.improve();
        let size = mdp.largest_reward() + 2.0 * change.size;
        let rounding = (mdp.widest as f64 + 24.0) * UNIT * size + f64::MIN_POSITIVE;
        let error = (change.high - change.low) / 2.0 + rounding;
        control.report(error);
        (halved_at, stalls) =
            if error < halved_at / 2.0 { (error, 0) } else { (halved_at, stalls + 1) };
        // A little past the tolerance, the last digit that is shown is nearly always right.
        if error <= control.tolerance / 32.0 || stalls >= PATIENCE || control.is_spent() {
            let gains = vec![change.low.midpoint(change.high); states];
            let solution = Solution::new(mdp, gains, |_| error, sweeper.policy, control);
            return Ok(Some(solution).filter(|it| it.stopped() != Stopped::Precision));
        }
        sweeper.choose();
        for _ in 0..SWEEPS {
            sweeper.follow_chosen();
            sweeper.damp(STEP);
        }
    }
}
