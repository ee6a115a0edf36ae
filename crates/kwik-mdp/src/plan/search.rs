//! Modified policy iteration.

use super::bound::Contraction;
use super::sweep::backup;
use super::{Planner, Solution, Stopped};
use crate::{Error, Mdp, sum};

pub(super) fn run(
    planner: &Planner,
    mdp: &Mdp,
    fixed: Option<&[usize]>,
) -> Result<Solution, Error> {
    let (gamma, states) = (planner.gamma.get(), mdp.spec.states());
    let contraction = Contraction::new(mdp, gamma)?;
    let mut policy = fixed.map_or_else(|| vec![0; states], <[usize]>::to_vec);
    let (mut old, mut values) = (vec![0.0; states], vec![0.0; states]);
    let (mut iterations, mut stalls) = (0, 0);
    loop {
        let enclosure = contraction.enclose(backup(
            mdp,
            gamma,
            fixed.is_none(),
            &mut policy,
            &old,
            &mut values,
        ));
        iterations += 1;
        stalls += u32::from(enclosure.spread <= enclosure.rounding);
        let stopped = if enclosure.error() <= planner.tolerance {
            Stopped::Converged
        } else if f64::from(stalls) > contraction.horizon() {
            Stopped::Precision
        } else if iterations >= planner.iteration_limit {
            Stopped::IterationLimit
        } else {
            for _ in 0..9 {
                std::mem::swap(&mut old, &mut values);
                backup(mdp, gamma, false, &mut policy, &old, &mut values);
            }
            std::mem::swap(&mut old, &mut values);
            continue;
        };
        for state in (0..states).filter(|&state| mdp.spec.actions(state) > 0) {
            values[state] += enclosure.shift;
        }
        let value = sum::compensated(mdp.start().iter().map(|&(state, p)| p * values[state]));
        return Ok(Solution {
            value,
            values,
            policy,
            error_bound: enclosure.error(),
            iterations,
            stopped,
        });
    }
}
