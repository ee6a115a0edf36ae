//! Proved bounds on totals, where every policy that never ends loses without bound.
//!
//! If no row's advantage over `u` is above 0, no policy that ends earns more than `u`. If each
//! state has a row whose advantage over `l` is above 0, the policy of those rows ends, and earns at
//! least `l`. Both are found as corrections to an estimate: the totals of its advantages, with a
//! little slack added to or taken from each step. Then both are checked, rounding included.

use super::iterate::PolicyIteration;
use super::process::{Collapsed, ERROR_MARGIN, Place, Process, Row};
use super::system::System;
use super::{Accuracy, Value, chain, graph_bounds, intervals, largest_error, sweeps};
use crate::graph::{Components, NONE};
use crate::plan::{Control, Method};
use crate::{EndComponents, Error};

/// The first slack, as a share of the tolerance. The error is about the slack times the steps.
const FIRST_SLACK: f64 = 1e-4;

/// Attempts in a row that may fail to halve the error.
const PATIENCE: u32 = 3;

/// The values of the states that have `usable` rows, which must lead only to such states and
/// give each a way to end for certain. Other states get minus infinity. `is_slow` says that sweeps
/// have been tried already.
pub(super) fn solve(
    process: &Process,
    (usable, is_slow): (&[bool], bool),
    accuracy: Accuracy,
    control: &mut Control,
) -> Result<Vec<Value>, Error> {
    let settled = graph_bounds::settle(process, usable, accuracy);
    let system = System::new(process, |row| usable[row], |state| Some(settled[state]?.rounded()));
    // These states have finite values, so one that is not has overflowed.
    if system.process.rows.iter().any(|row| !(row.reward.abs() + row.reward_error).is_finite()) {
        return Err(control.overflow.clone());
    }
    let found =
        if !is_slow && let Some(found) = sweeps::enclose(&system.process, accuracy, control)? {
            found
        } else if let Some(found) = intervals::enclose(&system.process, accuracy, control)? {
            found
        } else {
            narrow(&system, accuracy, control)?
        };
    if found.iter().any(|value| !value.estimate.is_finite() || value.row == NONE) {
        return Err(control.overflow.clone());
    }
    let mut values: Vec<Value> =
        settled.into_iter().map(|it| it.unwrap_or(Value::exact(f64::NEG_INFINITY))).collect();
    for (&state, value) in system.original.iter().zip(found) {
        let row = system.process.rows[value.row as usize].origin;
        values[state as usize] = Value { row, ..value };
    }
    Ok(values)
}

/// Encloses with less and less slack, until the bounds are close enough or stop closing.
fn narrow(system: &System, accuracy: Accuracy, control: &mut Control) -> Result<Vec<Value>, Error> {
    let process = &system.process;
    let first_rows = &process.graph.first_row[..process.states()];
    let ((floor, ceiling), tolerance) = (process.value_range(), accuracy.amount());
    let unknown = |&row: &u32| Value { estimate: 0.0, lower: floor, upper: ceiling, row };
    let mut values: Vec<Value> = first_rows.iter().map(unknown).collect();
    let (mut slack, mut error, mut stalls) = (FIRST_SLACK * accuracy.own.amount, f64::INFINITY, 0);
    if control.first_method == Method::Elimination && process.rows.len() == process.states() {
        return chain::narrow(process, values, control);
    }
    let (mut earlier, mut lower_gap) = (None, f64::INFINITY);
    loop {
        // A toll on each step keeps the estimate low, and its policy out of loops among ties.
        let rewards: Vec<f64> =
            process.rows.iter().map(|row| row.reward - row.reward_error - slack).collect();
        let mut estimate = PolicyIteration::new(system, &rewards, None);
        match earlier {
            Some(values) => estimate.values = values,
            None => estimate.guess(),
        }
        estimate.settle(0.9 * slack, control)?;
        let PolicyIteration { values: estimate, rows, .. } = estimate;

        // Lower bounds belong to their policy, so they are replaced all together or not at all.
        let earned = Correction::new(system, &estimate, slack).lower(&rows, control)?;
        if let Some(Earned { bounds, rows }) = earned {
            let gap = estimate.iter().zip(&bounds).map(|(v, lower)| v - lower).fold(0.0, f64::max);
            if gap <= lower_gap.max(tolerance / 2.0) {
                lower_gap = gap;
                for ((value, lower), row) in values.iter_mut().zip(bounds).zip(rows) {
                    (value.lower, value.row) = (lower.max(floor), row);
                }
            }
        }
        if values.iter().any(|value| value.upper - value.lower > tolerance) {
            let bounds = upper_over_plateaus((system, &estimate, slack), ceiling, control)?;
            for (value, upper) in values.iter_mut().zip(bounds.into_iter().flatten()) {
                value.upper = value.upper.min(upper);
            }
        }
        for (value, &estimate) in values.iter_mut().zip(&estimate) {
            let middle = value.lower.midpoint(value.upper);
            value.estimate = if middle.is_finite() {
                middle
            } else {
                estimate.max(value.lower).min(value.upper)
            };
        }

        let before = std::mem::replace(&mut error, largest_error(&values));
        control.report(error);
        stalls = if error < before / 2.0 { 0 } else { stalls + 1 };
        let added = error - accuracy.inherited.amount;
        if added <= 0.8 * accuracy.own.amount || control.is_spent() {
            return Ok(values);
        } else if stalls >= PATIENCE {
            return chain::narrow(process, values, control);
        }
        slack *= (accuracy.own.amount / added / 8.0).max(1e-4);
        earlier = Some(estimate);
    }
}

/// An estimate's advantages, from which either bound is found.
struct Correction<'a> {
    system: &'a System,
    estimate: &'a [f64],
    /// Each row's advantage over the estimate, and the error in it.
    advantages: Vec<(f64, f64)>,
    slack: f64,
}

impl<'a> Correction<'a> {
    fn new(system: &'a System, estimate: &'a [f64], slack: f64) -> Self {
        let process = &system.process;
        let advantages = process.rows.iter().enumerate().map(|(index, row)| {
            let (advantage, error) = process.advantage(index, row.reward, estimate);
            (advantage, error + row.reward_error)
        });
        Self { system, estimate, advantages: advantages.collect(), slack }
    }

    /// The advantages, pushed up or down by more than their error.
    fn rewards(&self, side: f64) -> Vec<f64> {
        // A reward's own error may be inherited, so it must not grow from block to block.
        let pushed = |(&(advantage, error), row): (&(f64, f64), &Row)| {
            let rounding = ERROR_MARGIN * error - row.reward_error;
            advantage + side * (error + 2.0 * rounding + self.slack)
        };
        self.advantages.iter().zip(&self.system.process.rows).map(pushed).collect()
    }

    /// Whether the row's advantage over the estimate plus `correction` surely has this sign.
    fn has_sign(&self, row: usize, correction: &[f64], sign: f64) -> bool {
        let (advantage, error) = self.advantages[row];
        let (corrected, rounding) = self.system.process.advantage(row, advantage, correction);
        sign * corrected > error + rounding
    }

    /// A state held at the `ceiling` needs no check, as that bounds its value already.
    fn upper(&self, ceiling: f64, control: &mut Control) -> Result<Option<Vec<f64>>, Error> {
        let rewards = self.rewards(1.0);
        let room: Vec<f64> =
            self.estimate.iter().map(|value| (ceiling - value).next_up()).collect();
        let mut above =
            PolicyIteration::new(self.system, &rewards, ceiling.is_finite().then_some(&room));
        above.settle(self.slack * 0.9, control)?;
        let (graph, correction) = (&self.system.process.graph, &above.values);
        let holds = (0..graph.states()).all(|state| {
            correction[state] >= room[state]
                || graph.rows_of(state).all(|row| self.has_sign(row, correction, -1.0))
        });
        let bounds = self.estimate.iter().zip(correction).map(|(v, c)| (v + c).next_up());
        Ok(holds.then(|| bounds.collect()))
    }

    /// The estimate itself will do if the rows that it was found with all gain over it.
    fn lower(&self, rows: &[u32], control: &mut Control) -> Result<Option<Earned>, Error> {
        let gains = |&row: &u32| {
            self.advantages.get(row as usize).is_some_and(|(gain, error)| gain > error)
        };
        if rows.iter().all(gains) {
            return Ok(Some(Earned { bounds: self.estimate.to_vec(), rows: rows.to_vec() }));
        }
        let rewards = self.rewards(-1.0);
        let mut below = PolicyIteration::new(self.system, &rewards, None);
        below.settle(self.slack / 2.0, control)?;
        let gains = |&row: &u32| {
            (row as usize) < rewards.len() && self.has_sign(row as usize, &below.values, 1.0)
        };
        let holds = below.rows.iter().all(gains);
        let bounds = self.estimate.iter().zip(&below.values).map(|(v, c)| (v + c).next_down());
        Ok(holds.then(|| Earned { bounds: bounds.collect(), rows: below.rows }))
    }
}

/// Lower bounds, and the rows of the policy that earns them.
struct Earned {
    bounds: Vec<f64>,
    rows: Vec<u32>,
}

/// Values that differ by no more than this many times the slack count as level.
const LEVEL: f64 = 64.0;

/// As [`Correction::upper`], after merging any plateaus: places where a policy can wander almost for
/// ever at almost no risk. Slack on each step of such a walk would add up without limit, but a bound
/// that is level across the plateau needs none there.
fn upper_over_plateaus(
    (system, estimate, slack): (&System, &[f64], f64),
    ceiling: f64,
    control: &mut Control,
) -> Result<Option<Vec<f64>>, Error> {
    let Some(plateaus) = find_plateaus(&system.process, estimate, LEVEL * slack) else {
        return Correction::new(system, estimate, slack).upper(ceiling, control);
    };
    let members = plateaus.members(0..estimate.len());
    let merged =
        system.process.reduce(&members, |s| Place::State(plateaus.of[s]), |_| true, |_| None);
    let is_free =
        |row: usize| merged.rows[row].ending == 0.0 && merged.rows[row].reward >= -slack * LEVEL;
    let loops = EndComponents::among(&merged.graph, is_free);
    let collapsed = Collapsed::new(&merged, &loops, |_| None);
    let smaller = System::new(&collapsed.process, |_| true, |_| None);

    let mut places = vec![0; collapsed.process.states()];
    smaller.original.iter().enumerate().for_each(|(place, &state)| places[state as usize] = place);
    let place = |state: usize| places[collapsed.place[plateaus.of[state] as usize] as usize];
    let mut highest = vec![f64::NEG_INFINITY; places.len()];
    for (state, &value) in estimate.iter().enumerate() {
        highest[place(state)] = highest[place(state)].max(value);
    }
    let bounds = Correction::new(&smaller, &highest, slack).upper(ceiling, control)?;
    Ok(bounds.map(|bounds| (0..estimate.len()).map(|state| bounds[place(state)]).collect()))
}

/// The sets of states joined by rows that change the estimate by at most `height`. Merging drops
/// the rows within a set, which is sound only if no row that goes on can gain.
fn find_plateaus(process: &Process, estimate: &[f64], height: f64) -> Option<Components> {
    let may_gain =
        process.rows.iter().any(|row| row.ending == 0.0 && row.reward + row.reward_error > 0.0);
    let is_level = |index: usize| {
        let (row, here) = (process.rows[index], estimate[process.graph.state_of(index)]);
        row.ending == 0.0
            && row.reward >= -height
            && process.entries(index).all(|(next, _)| (estimate[next] - here).abs() <= height)
    };
    if may_gain || !(0..process.rows.len()).any(is_level) {
        return None;
    }
    Some(Components::new(&process.graph.between_states(is_level)))
        .filter(|sets| sets.count < estimate.len())
}
