//! Bounds by Gauss-Seidel sweeps alone, the fastest way wherever those converge quickly.
//!
//! This is optimistic value iteration (Hartmanns and Kaminski): find an estimate by any means,
//! guess a bound on each side of it, and sweep that. A side is proved by a sweep in which none of
//! its values moves outward. Every policy that never ends must lose without bound.

use std::mem::replace;

use super::bound::Bound;
use super::process::Process;
use super::{Accuracy, Value};
use crate::Error;
use crate::plan::{Control, Method};

/// Sweeps go on while the last few have left at most this share of the change.
const SLOW: f64 = 0.35;

/// The change, as a share of the error that may be added, at which the estimate is taken as good.
const SETTLED: f64 = 0.05;

/// The values of a normalised process, or `None` if sweeps are too slow or too coarse for it.
pub(super) fn enclose(
    process: &Process,
    accuracy: Accuracy,
    control: &mut Control,
) -> Result<Option<Vec<Value>>, Error> {
    if control.first_method > Method::Sweeps {
        return Ok(None);
    }
    let (lower, upper) = process.value_range();
    if upper - lower < 2.0 * accuracy.allowed(lower.abs().min(upper.abs())) {
        let level = |&row: &u32| Value { estimate: lower.midpoint(upper), lower, upper, row };
        return Ok(Some(process.graph.first_row[..process.states()].iter().map(level).collect()));
    }
    // The other methods take long to set up, so a small block is given more time.
    let few = 6 + 4000 / (100 + process.states());
    let Some(estimate) = estimate(process, accuracy, few, control)? else { return Ok(None) };
    let prove = |(side, limit): (f64, f64), control: &mut Control| {
        let width = |value| accuracy.allowed(value) - 0.1 * accuracy.added_to(value);
        let guess = |state: usize| estimate[state] + side * width(estimate[state]);
        let mut bound = Bound::new(process, (side, limit), guess);
        for _ in 0..4 * few {
            control.work(process.weight.len())?;
            let sweep = (0..process.states()).map(|state| bound.back_up(state, false) >= 0.0);
            if sweep.fold(true, |all, is_inward| all & is_inward) {
                return Ok(Some(bound));
            }
        }
        Ok(None)
    };
    let sides = control.join(process.states(), [(-1.0, lower), (1.0, upper)], prove)?;
    let [Some(lower), Some(upper)] = sides else { return Ok(None) };
    let values = lower.up_to(&upper, |state| estimate[state]);
    // Rounding may have pushed a side far out before it came to rest.
    Ok(Some(values).filter(|all| all.iter().all(|it| it.error() <= accuracy.allowed(it.estimate))))
}

/// Sweeps from 0. Whenever the steps come to shrink by a steady ratio, it leaps to their limit.
fn estimate(
    process: &Process,
    accuracy: Accuracy,
    few: usize,
    control: &mut Control,
) -> Result<Option<Vec<f64>>, Error> {
    let rewards: Vec<f64> = process.rows.iter().map(|row| row.reward).collect();
    let [mut values, mut steps] = [(); 2].map(|()| vec![0.0; process.states()]);
    let (mut changes, mut last_square) = (Vec::with_capacity(4 * few), 0.0);
    loop {
        control.work(process.weight.len())?;
        // Small values are scaled up, so that their squares do not underflow.
        let scale = changes.first().map_or(1.0, |first: &f64| first.recip());
        let (mut square, mut product, mut change) = (0.0, 0.0, 0.0);
        for state in 0..process.states() {
            let value = process.best_row(state, &rewards, &values).1;
            let step = scale * (value - replace(&mut values[state], value));
            change += step.abs();
            square += step * step;
            product += step * replace(&mut steps[state], step);
        }
        let is_settled =
            |(value, step): (&f64, &f64)| step.abs() <= scale * SETTLED * accuracy.added_to(*value);
        if values.iter().zip(&steps).all(is_settled) {
            return Ok(Some(values));
        }
        changes.push(change / scale);
        let is_quick = |earlier: &[f64]| {
            let least = |changes: &[f64]| changes.iter().skip(1).fold(f64::MAX, |a, &b| b.min(a));
            least(&changes) < SLOW * least(earlier)
        };
        if !is_quick(&changes[..changes.len().saturating_sub(few)]) && changes.len() > few {
            return Ok(None);
        }
        let ratio = product / replace(&mut last_square, square);
        // What the ratio leaves unexplained must be small beside the leap.
        let is_steady = square - ratio * product < (0.4 * (1.0 - ratio)).powi(2) * square;
        if changes.len() > 2 && is_steady && ratio > 0.0 && ratio < 1.0 {
            let leap = ratio / (1.0 - ratio) / scale;
            values.iter_mut().zip(&steps).for_each(|(value, step)| *value += leap * step);
            last_square = 0.0;
        }
    }
}
