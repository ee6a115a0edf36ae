//! Policy evaluation: solves a policy's equations, one strongly connected component at a time.
//!
//! Whether elimination or the Krylov method suits a component cannot be told in advance. So each
//! gets the same effort, which doubles from one policy to the next until one succeeds.

use crate::Error;
use crate::graph::{Components, Lists};
use crate::linear::{BiCgStab, Equations, Factors, Ordering, Work};
use crate::plan::Control;

/// The share of the residual to leave. The policy may yet change, so more would often be wasted.
const REDUCTION: f64 = 1e-3;

/// Components up to this size are simply eliminated.
const SMALL: usize = 24;

/// Effort is counted in Krylov iterations.
const FIRST_EFFORT: usize = 8;
const ELIMINATION_EFFORT: usize = 64;
const MOST_EFFORT: usize = 4096;

/// Remembers what worked, for the next policy of the same block.
#[derive(Default)]
pub(super) struct Evaluator<'a> {
    /// An order of elimination that is cheap for every policy, if the block has one.
    thin: Option<&'a Ordering>,
    /// The effort at which elimination last succeeded where the Krylov method had not.
    eliminated_at: Option<usize>,
    /// The greatest effort at which elimination failed.
    filled_in_at: usize,
    /// How often the effort has doubled, and whether the present policy needed more.
    doublings: u32,
    fell_short: bool,
    /// The last order of elimination, with the successors that it was found for.
    ordered: Option<(Lists, Ordering)>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(thin: Option<&'a Ordering>) -> Self {
        Self { thin, ..Self::default() }
    }

    /// An approximate solution. No equation need be met more closely than `residual`.
    pub(super) fn solve(
        &mut self,
        equations: &Equations,
        constants: &[f64],
        residual: f64,
        control: &mut Control,
    ) -> Result<Vec<f64>, Error> {
        if let Some(ordering) = self.thin {
            let factors = Factors::new(ordering, equations, &mut |entries| control.work(entries))?;
            return Ok(factors.solve(constants));
        }
        self.fell_short = false;
        let unknowns = equations.unknowns();
        let components = Components::new(&equations.successors);
        if components.count == 1 {
            return self.solve_connected(equations, constants, residual, control);
        }
        let members = components.members(0..unknowns);
        let (mut solution, mut place) = (vec![0.0; unknowns], vec![0; unknowns]);
        for component in 0..components.count {
            if let [only] = members.items[members.span(component)] {
                let only = only as usize;
                let (mut total, mut moving) = (constants[only], equations.leak[only]);
                for (next, weight) in equations.entries(only) {
                    total += weight * solution[next];
                    moving += weight;
                }
                solution[only] = total / moving;
                continue;
            }
            members.get(component).enumerate().for_each(|(index, member)| place[member] = index);
            let mut part = Equations::with_capacity(members.span(component).len());
            let mut part_constants = Vec::with_capacity(members.span(component).len());
            for member in members.get(component) {
                let (mut leak, mut constant) = (equations.leak[member], constants[member]);
                for (next, weight) in equations.entries(member) {
                    if components.of[next] as usize == component {
                        part.push(place[next], weight);
                    } else {
                        leak += weight;
                        constant += weight * solution[next];
                    }
                }
                part.close(leak);
                part_constants.push(constant);
            }
            let found = self.solve_connected(&part, &part_constants, residual, control)?;
            members.get(component).zip(found).for_each(|(member, value)| solution[member] = value);
        }
        Ok(solution)
    }

    /// Doubles the effort, if the last solve ran out of it.
    pub(super) fn try_harder(&mut self) {
        self.doublings += u32::from(self.fell_short && self.effort() < MOST_EFFORT);
    }

    /// Whether solves have been by elimination, or needed no more than the least effort.
    pub(super) fn is_easy(&self) -> bool {
        self.eliminated_at.is_some() || (self.doublings == 0 && !self.fell_short)
    }

    fn effort(&self) -> usize {
        FIRST_EFFORT << self.doublings
    }

    /// The solution, unless it would cost more than about `effort` Krylov iterations.
    fn eliminate(
        &mut self,
        equations: &Equations,
        constants: &[f64],
        effort: usize,
        work: Work,
    ) -> Result<Option<Vec<f64>>, Error> {
        if self.ordered.as_ref().is_none_or(|(successors, _)| *successors != equations.successors) {
            let ordering = Ordering::within(equations, effort, work)?;
            self.ordered = ordering.map(|ordering| (equations.successors.clone(), ordering));
        }
        let Some((_, ordering)) = &self.ordered else { return Ok(None) };
        Ok(Some(Factors::new(ordering, equations, work)?.solve(constants)))
    }

    fn solve_connected(
        &mut self,
        equations: &Equations,
        constants: &[f64],
        residual: f64,
        control: &mut Control,
    ) -> Result<Vec<f64>, Error> {
        let work = &mut |entries| control.work(entries);
        let is_small = equations.unknowns() <= SMALL;
        if let Some(effort) = if is_small { Some(MOST_EFFORT) } else { self.eliminated_at } {
            if let Some(solution) = self.eliminate(equations, constants, effort, work)? {
                return Ok(solution);
            }
            self.eliminated_at = None;
        }
        let mut search =
            BiCgStab::new(equations, &equations.diagonal(), constants, REDUCTION, residual);
        let effort = self.effort();
        if !search.advance(effort, work)? {
            if effort >= ELIMINATION_EFFORT && effort > self.filled_in_at {
                if let Some(solution) = self.eliminate(equations, constants, effort, work)? {
                    self.eliminated_at = Some(2 * effort);
                    return Ok(solution);
                }
                self.filled_in_at = effort;
            }
            self.fell_short = true;
        }
        Ok(search.solution())
    }
}
