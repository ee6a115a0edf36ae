//! Totals, one strongly connected block at a time, each after those that it leads to.
//!
//! Most states of a model are blocks of their own, and take one backup. A larger block is copied
//! out, with the values of its exits as rewards, and gets the cheapest method that suits it.

use std::mem::replace;
use std::ops::ControlFlow;
use std::sync::mpsc;

use super::process::{Place, Process, ROUNDINGS, Row, Table, UNDERFLOW};
use super::unbounded::Endless;
use super::{Accuracy, Found, enclose, level, sweeps, total};
use crate::Error;
use crate::graph::{Lists, NONE, for_each_component};
use crate::plan::{Control, PARALLEL_STATES};
use crate::sum::{self, Rounded, UNIT};

/// Blocks are handed over once they have this many states together.
const BATCH: usize = 4096;

const LOST: Rounded = Rounded { value: f64::NEG_INFINITY, error: 0.0 };

/// `None` if some value is plus infinity or undefined, which needs a look at the whole table.
pub(super) fn solve(
    table: Table,
    endless: Endless,
    control: &mut Control,
) -> Result<Option<Found>, Error> {
    let states = table.mdp.spec.states();
    let mut found = Found { worths: vec![Rounded::ZERO; states], actions: vec![0; states] };
    let skips_loss =
        endless == Endless::Earned && Table { sign: -table.sign, ..table }.never_loses();
    let is_safe = skips_loss.then(|| level::safe_states(table, &mut found.actions)).flatten();
    if is_safe.is_none() && skips_loss {
        found.actions.fill(0);
    }
    let must_leave = is_safe.is_some();
    let is_safe = |state: usize| is_safe.as_ref().is_some_and(|all| all[state]);
    let mut blocks = Blocks {
        table,
        endless,
        must_leave,
        found,
        places: vec![0; states],
        can_earn: vec![false; states],
        block: Process::with_capacity(0, 0),
        can_lose: false,
    };
    // Blocks are solved while the search for them goes on. The search never waits.
    let (sender, batches) = mpsc::channel();
    let search = move || {
        let mut batch = Lists::with_capacity(BATCH, BATCH);
        let _ = for_each_component(
            states,
            |state| if is_safe(state) { &[] } else { table.mdp.targets(state) },
            |members| {
                batch.items.extend(members);
                batch.close();
                let fresh = || Lists::with_capacity(BATCH, BATCH);
                match batch.items.len() >= BATCH
                    && sender.send(replace(&mut batch, fresh())).is_err()
                {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            },
        );
        let _ = sender.send(batch);
        drop(sender);
    };
    let solve = move || {
        for batch in batches {
            control.work(4 * batch.items.len())?;
            for members in (0..batch.count()).map(|block| &batch.items[batch.span(block)]) {
                let solved = match *members {
                    [state] if is_safe(state as usize) => Some(()),
                    _ if blocks.is_worthless(members) => Some(()),
                    [state] => blocks.back_up(state),
                    _ => blocks.solve_block(members, control)?,
                };
                let Some(()) = solved else { return Ok(None) };
            }
        }
        Ok(Some(blocks.found))
    };
    if states >= PARALLEL_STATES { rayon::join(search, solve).1 } else { (search(), solve()).1 }
}

struct Blocks<'a> {
    table: Table<'a>,
    endless: Endless,
    /// Whether no policy can stay in a block for nothing.
    must_leave: bool,
    found: Found,
    /// One more than each state's place in the block in hand, and 0 for other states.
    places: Vec<u32>,
    /// Whether each solved state can come to a reward that is not 0.
    can_earn: Vec<bool>,
    block: Process,
    /// Whether some value so far is minus infinity.
    can_lose: bool,
}

impl Blocks<'_> {
    /// Whether nothing can be earned from these states, so that their values stay at 0.
    #[inline]
    fn is_worthless(&mut self, members: &[u32]) -> bool {
        let mdp = self.table.mdp;
        let earns = |&state: &u32| {
            mdp.targets(state as usize)
                .iter()
                .any(|&next| self.can_earn.get(next as usize) == Some(&true))
                || mdp.spec.pairs_of(state as usize).any(|pair| mdp.reward_size(pair) != 0.0)
        };
        let can_earn =
            self.endless != Endless::Earned || !mdp.allowed.is_empty() || members.iter().any(earns);
        members.iter().for_each(|&state| self.can_earn[state as usize] = can_earn);
        !can_earn
    }

    /// The worth of taking a row that only stays put for ever.
    fn staying(&self, row: Row) -> Option<Rounded> {
        match self.endless {
            Endless::Best => None,
            Endless::Earned if row.is_free() => Some(Rounded::ZERO),
            _ => (row.reward <= row.reward_error).then_some(LOST),
        }
    }

    /// Solves a state whose successors are solved.
    #[inline]
    fn back_up(&mut self, state: u32) -> Option<()> {
        let mut best = (self.table.mdp.spec.actions(state as usize) == 0).then_some(Rounded::ZERO);
        let mut action = 0;
        for (row, outcomes) in self.table.actions(state as usize) {
            let worths = &self.found.worths;
            let place = |next| match next == state {
                true => Place::State(next),
                false => Place::Worth(worths[next as usize]),
            };
            let rounding = 2.0 * (outcomes.len() + ROUNDINGS) as f64 * UNIT;
            let worth = row_worth(row, || self.table.moves(outcomes.clone(), place), rounding);
            let worth = worth.or_else(|| self.staying(row)).filter(|it| it.error.is_finite())?;
            let held = best.get_or_insert(Rounded { value: f64::NAN, error: 0.0 });
            // The error must reach the worth of every row, and not only of the one taken.
            let lead = worth.value - held.value;
            if worth.value > held.value || held.value.is_nan() {
                *held = Rounded {
                    error: worth.error.max((held.error - lead) * (1.0 + 4.0 * UNIT)),
                    ..worth
                };
                action = row.origin;
            } else {
                held.error = held.error.max(worth.error + lead);
            }
        }
        let best = best?;
        self.can_lose |= best.value == LOST.value;
        self.found.worths[state as usize] = best;
        self.found.actions[state as usize] = action as usize;
        Some(())
    }

    fn solve_block(&mut self, members: &[u32], control: &mut Control) -> Result<Option<()>, Error> {
        members.iter().for_each(|&state| self.places[state as usize] = 1);
        let Self { table, must_leave, places, found, .. } = self;
        if self.endless == Endless::Earned
            && level::solve_block(*table, (members, *must_leave), places, found).is_some()
        {
            return Ok(Some(()));
        }
        (1..).zip(members).for_each(|(place, &state)| self.places[state as usize] = place);
        let size = members.len() as f64 / self.places.len() as f64;
        let Some(accuracy) = self.copy_out(members, Accuracy::new(control)) else {
            return Ok(None);
        };
        let (block, accuracy) = (&self.block, accuracy.for_block(size));
        control.work(block.weight.len())?;
        let is_plain = self.has_only_losing_loops(members);
        let swept = if is_plain { sweeps::enclose(block, accuracy, control)? } else { None };
        let values = match swept {
            Some(values) => values,
            // Unless a row was dropped, every state of a block can reach its exits.
            None if is_plain && !self.can_lose => {
                enclose::solve(block, (&vec![true; block.rows.len()], true), accuracy, control)?
            }
            None => total::solve(block, self.endless, &[], accuracy, control)?,
        };
        for (place, (&state, value)) in members.iter().zip(values).enumerate() {
            let worth = value.rounded();
            if !(worth.value < f64::INFINITY && worth.error < f64::INFINITY) {
                return Ok(None);
            }
            self.can_lose |= worth.value == LOST.value;
            self.found.worths[state as usize] = worth;
            self.found.actions[state as usize] = block.action(place, value.row);
            self.places[state as usize] = 0;
        }
        Ok(Some(()))
    }

    /// Makes `block` of the `members`, and adds the errors of its exits to `accuracy`.
    fn copy_out(&mut self, members: &[u32], mut accuracy: Accuracy) -> Option<Accuracy> {
        self.block.clear();
        for &state in members {
            let (first, mut lost) = (self.block.rows.len(), NONE);
            for (row, outcomes) in self.table.actions(state as usize) {
                let place = |next: u32| match self.places[next as usize].checked_sub(1) {
                    Some(place) => Place::State(place),
                    None => Place::Worth(self.found.worths[next as usize]),
                };
                let moves = || self.table.moves(outcomes.clone(), place);
                let is_lost = |(to, _)| matches!(to, Place::Worth(it) if it.value == LOST.value);
                let worth = match row.ending == 0.0
                    && self.table.mdp.target[outcomes.clone()].iter().all(|&it| it == state)
                {
                    true => Some(self.staying(row)?.value),
                    false => (self.can_lose && moves().any(is_lost)).then_some(LOST.value),
                };
                match worth {
                    // Where nothing is ever lost, the state's other rows earn at least as much.
                    Some(0.0) if self.table.never_loses() => {}
                    Some(0.0) => self.block.push(Row { origin: row.origin, ..Row::last(0.0) }, []),
                    Some(_) => lost = lost.min(row.origin),
                    None => self.block.push(row, moves().inspect(|(to, _)| accuracy.inherit(to))),
                }
            }
            if self.block.rows.len() == first {
                self.block.push(Row { ending: 0.0, origin: lost, ..Row::last(-1.0) }, []);
            }
            self.block.graph.close_state();
        }
        self.block.normalise();
        Some(accuracy)
    }

    /// Whether every policy that stays in the block for ever is sure to lose without bound.
    fn has_only_losing_loops(&self, members: &[u32]) -> bool {
        let Process { graph, rows, .. } = &self.block;
        let goes_on = |row: &Row| row.ending == 0.0;
        if rows.iter().all(goes_on) || (0..rows.len()).any(|row| self.block.stays_put(row)) {
            return false;
        }
        // A chain reaches every row of its block, and so one that can end.
        if members.iter().all(|&state| self.table.mdp.spec.actions(state as usize) == 1) {
            return true;
        }
        let most = |row: &Row| row.reward + row.reward_error;
        let may_gain =
            self.endless == Endless::Best || rows.iter().any(|r| goes_on(r) && most(r) > 0.0);
        let mut kept: Vec<bool> =
            rows.iter().map(|row| goes_on(row) && (may_gain || most(row) == 0.0)).collect();
        graph.keep_closed(&mut kept);
        !kept.contains(&true)
    }
}

/// The worth of repeating a row until it moves, unless it only stays put. It is found as a
/// difference from the successor nearest to 0, so that large values alone cause little rounding.
#[inline]
fn row_worth<I: Iterator<Item = (Place, f64)>>(
    row: Row,
    moves: impl Fn() -> I,
    rounding: f64,
) -> Option<Rounded> {
    let exits = || {
        moves().filter_map(|(to, weight)| match to {
            Place::Worth(worth) => Some((worth, weight)),
            Place::State(_) => None,
        })
    };
    let (mut base, mut moving) = (if row.ending > 0.5 { 0.0 } else { f64::MAX }, row.ending);
    for (next, weight) in exits() {
        if next.value == LOST.value {
            return Some(LOST);
        }
        base = if next.value.abs() < base.abs() { next.value } else { base };
        moving += weight;
    }
    if moving == 0.0 {
        return None;
    }
    let base = if base == f64::MAX { 0.0 } else { base };
    let lost = row.ending * base;
    let (mut total, mut size) = (row.reward - lost, row.reward.abs() + lost.abs());
    let mut error = row.reward_error + UNDERFLOW;
    for (next, weight) in exits() {
        let term = weight * (next.value - base);
        total += term;
        size += term.abs();
        error += weight * next.error;
    }
    let (value, lost) = sum::with_loss(base, total / moving);
    let error = (error + rounding * size) / moving + lost.abs();
    Some(Rounded { value, error: error * (1.0 + rounding) })
}
