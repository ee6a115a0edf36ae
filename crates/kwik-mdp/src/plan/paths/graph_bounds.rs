//! Values that the graph alone settles, such as a chance of 0 or 1.
//!
//! A row's *ratio* is its reward over its chance of ending. If no row's ratio passes `c`, and rows
//! that cannot end earn nothing or less, then no policy that ends earns more than `c`. One that
//! takes only rows whose ratio is `c` earns just that.

use super::process::{Process, Row};
use super::{Accuracy, Value};
use crate::sum::UNIT;

/// The relative error allowed in a ratio.
const RATIO_ERROR: f64 = 256.0 * UNIT;

/// Each state's value, if the graph settles it. This looks only at `usable` rows, among which every
/// endless policy must lose without bound.
pub(super) fn settle(process: &Process, usable: &[bool], accuracy: Accuracy) -> Vec<Option<Value>> {
    let graph = &process.graph;
    let inherited = (4.0 * accuracy.inherited.amount).min(accuracy.own.amount / 8.0);
    let error = |level: f64| RATIO_ERROR * level.abs() + inherited;
    // Whether the row's ratio is at most the level, to within its error; with a side of -1, at least.
    let is_within = |row: &Row, level: f64, side: f64| {
        let excess = side * (row.reward - level * row.ending) + row.reward_error;
        let underflow = if level != 0.0 && row.ending > 0.0 { f64::MIN_POSITIVE } else { 0.0 };
        excess + underflow <= error(level) / 2.0 * row.ending
    };
    let rows = || process.rows.iter().zip(usable).filter(|(_, usable)| **usable).map(|r| r.0);
    let extreme = |side: f64| {
        let ratios = rows().filter(|row| row.ending > 0.0).map(|r| side * r.reward / r.ending);
        let level = side * ratios.fold(f64::NEG_INFINITY, f64::max);
        (level.is_finite() && rows().all(|row| is_within(row, level, side))).then_some(level)
    };
    let earns = |row: usize, level| {
        [1.0, -1.0].into_iter().all(|side| is_within(&process.rows[row], level, side))
    };
    let mut settled = vec![None; process.states()];
    let mut settle = |level: f64, rows: &[bool]| {
        let (lower, upper) = (level - error(level), level + error(level));
        for row in (0..rows.len()).rev().filter(|&row| rows[row]) {
            let value = Value { estimate: level, lower, upper, row: row as u32 };
            settled[graph.state_of(row)] = Some(value);
        }
    };
    // Where every policy earns the same.
    for level in [Some(0.0), extreme(-1.0).filter(|&level| level != 0.0)].into_iter().flatten() {
        let others = (0..graph.rows()).filter(|&row| usable[row] && !earns(row, level));
        let mixed = graph.can_reach(others.map(|row| graph.state_of(row)), |row| usable[row]);
        let is_level = |row: usize| usable[row] && !mixed[graph.state_of(row)];
        settle(level, &(0..graph.rows()).map(is_level).collect::<Vec<_>>());
    }
    // Where some policy earns the most that any can.
    if let Some(level) = extreme(1.0) {
        let mut best: Vec<bool> =
            (0..graph.rows()).map(|row| usable[row] && earns(row, level)).collect();
        graph.keep_closed(&mut best);
        settle(level, &best);
    }
    settled
}
