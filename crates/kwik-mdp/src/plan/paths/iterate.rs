//! Approximate solutions of Bellman's equation, block by block. No bound rests on them.
//!
//! Gauss-Seidel sweeps go on while they converge quickly. When they do not, the greedy policy's
//! linear equations are solved, as in policy iteration. Those equations are damped, so
//! that a policy that never or hardly ever ends does no harm. Where only a few pockets of
//! states are slow, the equations are solved there alone, which is cheap and seldom overshoots.

use std::ops::Range;

use super::evaluation::Evaluator;
use super::system::System;
use crate::Error;
use crate::graph::NONE;
use crate::linear::{Equations, Ordering};
use crate::plan::Control;
use crate::sum::UNIT;

/// States in a part of a block, and the work of a burst, in sweeps of the whole block.
const PART: usize = 256;
const SWEEPS: usize = 5;

/// A part whose change is below this share of the block's is left out of a burst.
const QUIET: f64 = 1e-4;

/// Rounds that leave less than the first share of the change need no linear solve, and those
/// that leave more than the second need a better one.
const FAST: f64 = 0.03;
const SLOW: f64 = 0.3;

const MOST_DAMPING: f64 = 1e-3;
const LEAST_DAMPING: f64 = 1e-18;
const POCKET_DAMPING: f64 = 1e-9;

/// Linear solves in a row that may bring no progress.
const PATIENCE: u32 = 60;

/// Values and greedy rows of a [`System`] for some rewards, as they are improved.
pub(super) struct PolicyIteration<'a> {
    system: &'a System,
    rewards: &'a [f64],
    /// What each value is held below, if anything. A state so held has no row.
    ceilings: Option<&'a [f64]>,
    pub(super) values: Vec<f64>,
    pub(super) rows: Vec<u32>,
}

impl<'a> PolicyIteration<'a> {
    pub(super) fn new(system: &'a System, rewards: &'a [f64], ceilings: Option<&'a [f64]>) -> Self {
        let states = system.process.states();
        Self { system, rewards, ceilings, values: vec![0.0; states], rows: vec![NONE; states] }
    }

    /// Starts from one pass in which a state not yet reached counts as staying put, if that gives
    /// less than 0. From 0 itself, costs would send the first policies round in circles.
    pub(super) fn guess(&mut self) {
        let process = &self.system.process;
        for state in 0..process.states() {
            let worth = |row: usize| {
                let reached = process.entries(row).filter(|&(next, _)| next < state);
                let start = (self.rewards[row], process.rows[row].ending);
                let (total, moving) = reached.fold(start, |(total, moving), (next, weight)| {
                    (total + weight * self.values[next], moving + weight)
                });
                Some(total / moving).filter(|worth| worth.abs() < 1e290)
            };
            let best = process.graph.rows_of(state).filter_map(worth).reduce(f64::max);
            self.values[state] = best.unwrap_or(0.0).min(0.0);
        }
    }

    /// Goes on until no backup changes a value by more than `residual` and rounding, or it stalls.
    pub(super) fn settle(&mut self, residual: f64, control: &mut Control) -> Result<(), Error> {
        for block in self.system.blocks() {
            if block.len() == 1 {
                self.sweep(block);
                continue;
            }
            // A policy may creep along a thin block, and then sweeps carry it further.
            let thin = self.system.thin_ordering(block.clone());
            if thin.is_none()
                || !self.settle_block(block.clone(), thin.as_ref(), residual, control)?
            {
                self.settle_block(block, None, residual, control)?;
            }
        }
        Ok(())
    }

    /// Says whether it did, as far as rounding allows. With a `thin` ordering, every policy's
    /// equations are solved at once.
    fn settle_block(
        &mut self,
        block: Range<usize>,
        thin: Option<&Ordering>,
        residual: f64,
        control: &mut Control,
    ) -> Result<bool, Error> {
        let graph = &self.system.process.graph;
        let mut rows = graph.first_row[block.start]..graph.first_row[block.end];
        let all_can_end = rows.all(|row| self.system.process.rows[row as usize].ending > 0.0);
        let mut damping = if thin.is_some() && all_can_end { LEAST_DAMPING } else { MOST_DAMPING };
        let (mut least, mut stalls, mut solver) = (f64::INFINITY, 0, Evaluator::new(thin));
        // Value can cross a square grid in about the time that these take together.
        let bursts = if thin.is_some() { 1 } else { 2 + block.len().isqrt() / 50 };
        // The largest residual that damping left in the last solve, and its share of them all.
        let (mut held_back, mut mean_share) = (0.0, 0.0_f64);
        let (mut last, mut earlier) = (f64::INFINITY, None);
        loop {
            let (mut change, mut before) = (last, Vec::new());
            for _ in 0..bursts {
                self.values[block.clone()].clone_into(&mut before);
                change = match thin.is_some() {
                    true => self.sweep(block.clone()),
                    false => self.burst(block.clone(), residual, control)?,
                };
                if change <= residual {
                    return Ok(true);
                }
            }
            stalls = if change < 0.9 * least { 0 } else { stalls + 1 };
            least = least.min(change);
            let size = self.values[block.clone()].iter().fold(0.0, |size, v| v.abs().max(size));
            if stalls > PATIENCE || (stalls > 2 && change <= 64.0 * UNIT * size) {
                return Ok(stalls <= PATIENCE);
            }
            let rate = change / std::mem::replace(&mut last, change);
            let moving = Moving::between(&before, &self.values[block.clone()]);
            let is_dwindling = earlier.as_ref().is_some_and(|it| moving.are_fewer_than(it));
            let moving = earlier.insert(moving);
            if thin.is_none() && rate > FAST && stalls < 3 && moving.are_few() {
                let is_free = |place| moving.contains(place);
                let (equations, constants) =
                    self.greedy_equations(block.clone(), POCKET_DAMPING, is_free);
                self.take(
                    &block,
                    &Evaluator::default().solve(&equations, &constants, residual, control)?,
                );
            } else if thin.is_some()
                || !is_dwindling && (rate > FAST || held_back > 0.0 || stalls > 0)
            {
                if rate > SLOW {
                    solver.try_harder();
                }
                // While the change falls briskly, less damping would only put that at risk.
                if held_back > 0.0 && (rate > SLOW || solver.is_easy()) {
                    damping =
                        next_damping(damping, mean_share.max(held_back / change), solver.is_easy());
                }
                let (equations, constants) =
                    self.greedy_equations(block.clone(), damping, |_| true);
                let total: f64 = constants.iter().map(|constant| constant.abs()).sum();
                let steps = solver.solve(&equations, &constants, residual, control)?;
                if self.take(&block, &steps) {
                    let longest = steps.iter().fold(0.0, |most, step| step.abs().max(most));
                    held_back = damping * longest;
                    mean_share = damping * steps.iter().map(|step| step.abs()).sum::<f64>() / total;
                }
            }
        }
    }

    /// Adds the steps to the block's values, unless they have run away.
    fn take(&mut self, block: &Range<usize>, steps: &[f64]) -> bool {
        let are_finite = steps.iter().all(|step| step.abs() < 1e290);
        if are_finite {
            self.values[block.clone()].iter_mut().zip(steps).for_each(|(v, step)| *v += step);
        }
        are_finite
    }

    /// One sweep of the block, whose change is returned, and then some of the parts that moved.
    fn burst(
        &mut self,
        block: Range<usize>,
        residual: f64,
        control: &mut Control,
    ) -> Result<f64, Error> {
        let graph = &self.system.process.graph;
        let entry = |state: usize| graph.successors.first[graph.first_row[state] as usize] as usize;
        let parts = block.clone().step_by(PART).map(|first| first..block.end.min(first + PART));
        let changes: Vec<f64> = parts.clone().map(|part| self.sweep(part)).collect();
        let change = changes.iter().copied().fold(0.0, f64::max);
        control.work(entry(block.end) - entry(block.start))?;
        if change <= residual {
            return Ok(change);
        }
        let quiet = (change * QUIET).max(residual / 8.0);
        let is_near_change = |index: usize| {
            changes[index.saturating_sub(2)..changes.len().min(index + 3)]
                .iter()
                .any(|&c| c > quiet)
        };
        let moving: Vec<_> =
            parts.enumerate().filter(|&(i, _)| is_near_change(i)).map(|p| p.1).collect();
        for _ in 0..(SWEEPS * changes.len() / moving.len()).min(8 * SWEEPS) {
            let mut left = 0.0;
            for part in &moving {
                control.work(entry(part.end) - entry(part.start))?;
                left = self.sweep(part.clone()).max(left);
            }
            if left <= quiet {
                break;
            }
        }
        Ok(change)
    }

    /// Returns the largest change beyond rounding.
    fn sweep(&mut self, block: Range<usize>) -> f64 {
        let (process, values) = (&self.system.process, &mut self.values[..]);
        let mut largest = 0.0;
        for state in block {
            let mut best = process.best_row(state, self.rewards, values);
            if let Some(ceilings) = self.ceilings.filter(|ceilings| best.1 >= ceilings[state]) {
                best = (NONE, ceilings[state]);
            }
            let change = (best.1 - values[state]).abs() - 16.0 * UNIT * best.1.abs();
            largest = if change > largest { change } else { largest };
            (self.rows[state], values[state]) = best;
        }
        largest
    }

    /// The equations of the step from the present values to the greedy policy's. A place in
    /// the block that is not free keeps its value.
    fn greedy_equations(
        &self,
        block: Range<usize>,
        damping: f64,
        is_free: impl Fn(usize) -> bool,
    ) -> (Equations, Vec<f64>) {
        let process = &self.system.process;
        let mut equations = Equations::with_capacity(block.len());
        let mut constants = vec![0.0; block.len()];
        for (place, &row) in self.rows[block.clone()].iter().enumerate() {
            if row == NONE || !is_free(place) {
                equations.close(1.0);
                continue;
            }
            let row = row as usize;
            let mut leak = process.rows[row].ending + damping;
            for (next, weight) in process.entries(row) {
                match next.checked_sub(block.start) {
                    Some(next) => equations.push(next, weight),
                    None => leak += weight,
                }
            }
            equations.close(leak);
            constants[place] = process.advantage(row, self.rewards[row], &self.values).0;
        }
        (equations, constants)
    }
}

/// Damping stays near one over the length of an episode, where it holds back a fair share of the
/// step. Much less would only magnify the errors of an inexact solve.
fn next_damping(damping: f64, held_back: f64, is_easy: bool) -> f64 {
    let factor = match held_back {
        0.5.. if is_easy => 0.03,
        0.1.. => 0.2,
        ..0.01 => 3.0,
        _ => 1.0,
    };
    (damping * factor).clamp(LEAST_DAMPING, MOST_DAMPING)
}

/// A state that moves by less than this share of the largest move counts as at rest.
const AT_REST: f64 = 1e-3;
/// The moving states are few if they are under this share of the block.
const FEW: f64 = 0.25;
/// They are dwindling if a round leaves less than this share of them.
const DWINDLING: f64 = 0.7;

/// Which states of a block are still changing.
struct Moving {
    is_moving: Vec<bool>,
    count: usize,
}

impl Moving {
    fn between(before: &[f64], after: &[f64]) -> Self {
        let moves = || before.iter().zip(after).map(|(before, after)| (after - before).abs());
        let least = AT_REST * moves().fold(0.0, f64::max);
        let is_moving: Vec<bool> = moves().map(|moved| moved > least).collect();
        Self { count: is_moving.iter().filter(|&&is_moving| is_moving).count(), is_moving }
    }

    /// `place` counts from the start of the block.
    fn contains(&self, place: usize) -> bool {
        self.is_moving[place]
    }

    fn are_few(&self) -> bool {
        (self.count as f64) < FEW * self.is_moving.len() as f64
    }

    fn are_fewer_than(&self, earlier: &Self) -> bool {
        (self.count as f64) < DWINDLING * earlier.count as f64
    }
}
