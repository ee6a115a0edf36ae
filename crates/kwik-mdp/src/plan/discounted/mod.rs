//! Discounted values by modified policy iteration, the fastest way unless gamma is near 1. It calls
//! on a [`Wavefront`] when value spreads slowly.
//!
//! The search for good values may use any shortcut, because nothing rests on it: the answer and
//! its error bound come from one last Bellman backup of those values (see [`bound`]).

mod bound;
mod relative;
mod sweep;
mod wavefront;

pub(super) use relative::average;

use super::Control;
use super::solution::{Solution, Stopped};
use crate::{Error, Mdp, sum};
use bound::{Contraction, Enclosure};
use sweep::{Sweeper, is_large};
use wavefront::Wavefront;

/// Sweeps under one policy: at first, while it still changes, and at most once it has stopped.
const FIRST_SWEEPS: u32 = 8;
const USUAL_SWEEPS: u32 = 32;
const MOST_SWEEPS: u32 = 1024;

/// Sweeps that each leave more of the error than this are slow.
const SLOW_RATE: f64 = 0.9;

/// Slow iterations in a row that show a policy creeping outward a few states at a time.
const CREEPING: u32 = 4;

/// Waves in a row, each of which tidies up after the last.
const MOST_WAVES: u32 = 4;

/// Sweeps after which linear solves are the better bet. Fewer are tried if values can pile up
/// over more steps than this.
const SWEEP_BUDGET: u32 = 4096;
const SHORT_SWEEP_BUDGET: u32 = 256;

/// Solves, or evaluates the `fixed` policy. Gives up, as at the iteration limit, once sweeps
/// have proved too slow.
pub(super) fn run(
    mdp: &Mdp,
    gamma: f64,
    fixed: Option<&[usize]>,
    control: &mut Control,
) -> Result<Solution, Error> {
    let contraction = Contraction::new(mdp, gamma);
    let is_long = contraction.horizon() > f64::from(SWEEP_BUDGET);
    let action = |state| fixed.filter(|_| mdp.spec.actions(state) > 0).map_or(0, |p| p[state]);
    let search = Search {
        control,
        gamma,
        mdp,
        fixed,
        contraction,
        sweeps_left: if is_long { SHORT_SWEEP_BUDGET } else { SWEEP_BUDGET },
        sweeper: Sweeper::new(mdp, gamma, (0..mdp.spec.states()).map(action).collect()),
        sweeps: FIRST_SWEEPS,
        wave: None,
        waves_left: MOST_WAVES,
        least_error: f64::INFINITY,
        stalls: 0,
    };
    // Sweeps are short, and a thread of the pool hands them out sooner than one outside it.
    if is_large(mdp) { rayon::scope(|_| search.run()) } else { search.run() }
}

struct Search<'a, 'c> {
    control: &'a mut Control<'c>,
    gamma: f64,
    mdp: &'a Mdp,
    fixed: Option<&'a [usize]>,
    contraction: Contraction,
    sweeper: Sweeper<'a>,
    sweeps: u32,
    sweeps_left: u32,
    wave: Option<Wavefront>,
    waves_left: u32,
    least_error: f64,
    stalls: u64,
}

impl Search<'_, '_> {
    fn run(mut self) -> Result<Solution, Error> {
        let (mut last_spread, mut slow_iterations) = (f64::INFINITY, 0);
        loop {
            self.control.work(self.mdp.outcome_count())?;
            let (change, switched) = match self.fixed {
                Some(_) => (self.sweeper.follow(), 0),
                None => self.sweeper.improve(),
            };
            let enclosure = self.contraction.enclose(change);
            self.control.report(enclosure.error());
            if let Some(stopped) = self.reason_to_stop(enclosure) {
                return Ok(self.finish(enclosure, stopped));
            }
            let is_slow = enclosure.spread > SLOW_RATE * last_spread;
            slow_iterations = if is_slow { slow_iterations + 1 } else { 0 };
            last_spread = enclosure.spread;
            if self.wave.is_none()
                && (self.sweep_policy(enclosure, switched)? || slow_iterations >= CREEPING)
                && self.waves_left > 0
            {
                self.sweeper.forget_chosen();
                self.wave =
                    Some(Wavefront::new(self.mdp, self.gamma, self.fixed, &self.sweeper.values));
            }
            self.run_wavefront();
        }
    }

    fn reason_to_stop(&mut self, enclosure: Enclosure) -> Option<Stopped> {
        let Enclosure { spread, rounding, .. } = enclosure;
        let horizon = self.contraction.horizon();
        if enclosure.error() < self.least_error {
            (self.least_error, self.stalls) = (enclosure.error(), 0);
        } else if spread <= rounding * horizon {
            // Rounding can keep values circling at this distance for ever.
            self.stalls += u64::from(self.sweeps);
        }
        let out_of_reach = rounding >= self.control.tolerance && spread <= rounding;
        if enclosure.error() <= self.control.tolerance {
            Some(Stopped::Converged)
        } else if out_of_reach || self.stalls as f64 > 1000.0 + 10.0 * horizon {
            Some(Stopped::Precision)
        } else {
            (self.control.is_spent() || self.sweeps_left == 0).then_some(Stopped::IterationLimit)
        }
    }

    /// Moves the values towards the policy's own, and says whether that was slow.
    fn sweep_policy(&mut self, before: Enclosure, switched: usize) -> Result<bool, Error> {
        self.centre();
        self.sweeper.choose();
        // Values need be no more exact than the policy is final.
        let unsettled = (switched as f64 / self.mdp.spec.states() as f64).min(0.1);
        let enough = (before.spread * unsettled).max(self.control.tolerance / 2.0);
        let (sweeps, mut spread) = (self.sweeps, before.spread);
        self.sweeps = if switched == 0 { MOST_SWEEPS.min(2 * sweeps) } else { USUAL_SWEEPS };
        for _ in 0..sweeps {
            self.control.work(self.mdp.spec.states() * self.mdp.widest)?;
            self.sweeps_left = self.sweeps_left.saturating_sub(1);
            spread = self.contraction.enclose(self.sweeper.follow_chosen()).spread;
            if spread <= enough.max(before.rounding / 8.0) {
                return Ok(false);
            }
        }
        Ok(spread > before.spread * SLOW_RATE.powi(sweeps as i32))
    }

    /// Where no episode ends, the bound ignores a constant added to all values, and smaller
    /// values round less.
    fn centre(&mut self) {
        if self.mdp.ending.1 == 0.0 {
            let values = &mut self.sweeper.values;
            let level = values[self.mdp.start()[0].0];
            for state in (0..self.mdp.spec.states()).filter(|&s| self.mdp.spec.actions(s) > 0) {
                values[state] -= level;
            }
        }
    }

    fn run_wavefront(&mut self) {
        let Some(wave) = &mut self.wave else { return };
        let settled = self.control.tolerance / self.contraction.horizon() / 2.0;
        let finished = wave.run(settled, &mut self.sweeper.values);
        self.waves_left = if finished { self.waves_left - 1 } else { 0 };
        if self.waves_left == 0 {
            self.wave = None;
        }
    }

    fn finish(self, enclosure: Enclosure, stopped: Stopped) -> Solution {
        let Sweeper { mut values, policy, .. } = self.sweeper;
        values.pop();
        for (state, value) in values.iter_mut().enumerate() {
            *value = if self.mdp.spec.actions(state) > 0 { *value + enclosure.shift } else { 0.0 };
        }
        let value = sum::compensated(self.mdp.start().iter().map(|&(state, p)| p * values[state]));
        Solution {
            value,
            values,
            policy,
            error_bound: enclosure.error(),
            start_error_bound: enclosure.error(),
            start_errors: vec![enclosure.error(); self.mdp.start().len()],
            worst_start: None,
            iterations: self.control.iterations,
            stopped,
            whole_policy: None,
            later_values: Vec::new(),
        }
    }
}
