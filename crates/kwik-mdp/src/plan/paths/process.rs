//! A table reduced to what an undiscounted question needs.

use std::ops::Range;

use super::Value;
use crate::graph::{Graph, Lists, NONE};
use crate::mdp::TERMINAL;
use crate::sum::{Rounded, Sum, UNIT};
use crate::{EndComponents, Mdp};

/// Rows of chances and mean rewards, to be maximised. A discount is a chance of ending.
///
/// A row's chance of staying put is not stored: it is whatever the rest leave. So no rounding in
/// the chances can make a row leak, and nothing is ever subtracted from 1.
#[derive(Clone)]
pub(super) struct Process {
    pub(super) graph: Graph,
    /// The chance of each of the graph's successors.
    pub(super) weight: Vec<f64>,
    pub(super) rows: Vec<Row>,
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) reward: f64,
    /// How far the reward can be from the truth, by rounding or by the errors of states left out.
    pub(super) reward_error: f64,
    /// The chance that the episode ends.
    pub(super) ending: f64,
    /// The action, or the row of the process that this one was made from; else [`NONE`].
    pub(super) origin: u32,
}

impl Row {
    /// Ends the episode with this reward.
    pub(super) fn last(reward: f64) -> Self {
        Self { reward, reward_error: 0.0, ending: 1.0, origin: NONE }
    }

    /// Whether the episode goes on, with no reward but for rounding.
    pub(super) fn is_free(&self) -> bool {
        self.ending == 0.0 && self.reward.abs() <= self.reward_error
    }
}

/// What becomes of a state in a smaller process.
#[derive(Clone, Copy)]
pub(super) enum Place {
    State(u32),
    /// It is left out, and entering it ends the episode with this reward.
    Worth(Rounded),
}

/// A table as its objective sees it.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub(super) mdp: &'a Mdp,
    pub(super) gamma: f64,
    /// -1 for costs, and else 1.
    pub(super) sign: f64,
}

impl Table<'_> {
    pub(super) fn never_loses(&self) -> bool {
        let range = self.mdp.spec.reward_range();
        (self.sign * range.lower()).min(self.sign * range.upper()) >= 0.0
    }

    /// Each allowed action of a state, as a row that can end only by the discount, and the table's
    /// rows of its outcomes.
    #[inline]
    pub(super) fn actions(&self, state: usize) -> impl Iterator<Item = (Row, Range<usize>)> {
        let Self { mdp, gamma, sign } = *self;
        let actions = (0..).zip(mdp.spec.pairs_of(state)).map(move |(origin, pair)| {
            let (reward, size) = (sign * mdp.mean_reward[pair], mdp.reward_size(pair));
            let reward_error =
                if size > 0.0 { 24.0 * UNIT * size + f64::MIN_POSITIVE } else { 0.0 };
            (Row { reward, reward_error, ending: 1.0 - gamma, origin }, mdp.rows(pair))
        });
        actions.filter(|(_, outcomes)| !outcomes.is_empty())
    }

    /// Where each of these outcomes leads, and its discounted chance.
    #[inline]
    pub(super) fn moves(
        &self,
        outcomes: Range<usize>,
        place: impl Fn(u32) -> Place,
    ) -> impl Iterator<Item = (Place, f64)> {
        let targets = self.mdp.target[outcomes.clone()].iter();
        targets.zip(&self.mdp.probability[outcomes]).map(move |(&next, chance)| {
            let place = if next < TERMINAL { place(next) } else { Place::Worth(Rounded::ZERO) };
            (place, self.gamma * chance)
        })
    }
}

/// Covers the relative error of a stored chance, which stays under 32 roundings through every
/// reduction, and the few operations on each term of an advantage.
pub(super) const ROUNDINGS: usize = 48;

/// Covers the rounding in a sum of errors.
pub(super) const ERROR_MARGIN: f64 = 1.0 + 1e-7;

/// More than underflow can lose in an advantage, and large enough to keep arithmetic fast.
pub(super) const UNDERFLOW: f64 = 1e-280;

impl Process {
    pub(super) fn with_capacity(rows: usize, entries: usize) -> Self {
        Self {
            graph: Graph::with_capacity(rows, entries),
            weight: Vec::with_capacity(entries),
            rows: Vec::with_capacity(rows),
        }
    }

    /// A row for each allowed action. A state with none gets a row that ends the episode.
    pub(super) fn new(table: Table) -> Self {
        let spec = &table.mdp.spec;
        let mut process = Self::with_capacity(spec.pairs(), table.mdp.outcome_count());
        for state in 0..spec.states() {
            for (row, outcomes) in table.actions(state) {
                process.push(row, table.moves(outcomes, Place::State));
            }
            if spec.actions(state) == 0 {
                process.push(Row::last(0.0), []);
            }
            process.graph.close_state();
        }
        process
    }

    /// Empties it, and keeps its memory.
    pub(super) fn clear(&mut self) {
        self.graph.clear();
        self.weight.clear();
        self.rows.clear();
    }

    /// Gives the state in hand a row, which has these moves besides its own reward and ending.
    #[inline]
    pub(super) fn push(&mut self, mut row: Row, moves: impl IntoIterator<Item = (Place, f64)>) {
        let (mut reward, mut ending, mut error) = (Sum::default(), Sum::default(), 0.0);
        let mut is_paid = false;
        for (place, weight) in moves {
            match place {
                Place::State(next) if next as usize == self.states() => {}
                Place::State(next) => {
                    self.graph.successors.items.push(next);
                    self.weight.push(weight);
                }
                Place::Worth(worth) => {
                    reward.add(weight * worth.value);
                    ending.add(weight);
                    is_paid |= worth.value != 0.0 || worth.error > 0.0;
                    error += weight * (worth.error + ROUNDINGS as f64 * UNIT * worth.value.abs());
                }
            }
        }
        if is_paid {
            row.reward_error += ERROR_MARGIN * error + 2.0 * UNIT * row.reward.abs() + UNDERFLOW;
        }
        row.reward += reward.get();
        row.ending += ending.get();
        self.graph.close_row();
        self.rows.push(row);
    }

    /// Scales each row so that its chances sum to 1, as if it were repeated until it moves. That
    /// changes no policy's total. A row that only stays put is left as it is.
    pub(super) fn normalise(&mut self) {
        for (index, row) in self.rows.iter_mut().enumerate() {
            let weights = &mut self.weight[self.graph.successors.span(index)];
            let moving = row.ending + weights.iter().sum::<f64>();
            if moving != 1.0 && moving > 0.0 {
                weights.iter_mut().for_each(|weight| *weight /= moving);
                row.ending /= moving;
                row.reward /= moving;
                row.reward_error = row.reward_error / moving + 2.0 * UNIT * row.reward.abs();
            }
        }
    }

    pub(super) fn states(&self) -> usize {
        self.graph.states()
    }

    pub(super) fn stays_put(&self, row: usize) -> bool {
        self.rows[row].ending == 0.0 && self.graph.successors.span(row).is_empty()
    }

    /// The action that one of a state's rows came from. Without a `row`, it is the first.
    pub(super) fn action(&self, state: usize, row: u32) -> usize {
        let row =
            self.rows.get(row as usize).unwrap_or(&self.rows[self.graph.rows_of(state).start]);
        if row.origin == NONE { 0 } else { row.origin as usize }
    }

    /// The other states that a row can lead to, each with its chance.
    #[inline]
    pub(super) fn entries(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let span = self.graph.successors.span(row);
        let targets = self.graph.successors.items[span.clone()].iter();
        targets.zip(&self.weight[span]).map(|(&next, &weight)| (next as usize, weight))
    }

    /// A state's best row for these rewards and values, and its worth. The rows must be normalised.
    #[inline(always)]
    pub(super) fn best_row(&self, state: usize, rewards: &[f64], values: &[f64]) -> (u32, f64) {
        let (rows, Lists { first, items }) = (self.graph.rows_of(state), &self.graph.successors);
        let (weights, mut entry) = (&self.weight[..items.len()], first[rows.start] as usize);
        let ends = &first[rows.start + 1..rows.end + 1];
        let mut best = (NONE, f64::NEG_INFINITY);
        for ((row, &end), &reward) in rows.clone().zip(ends).zip(&rewards[rows]) {
            let mut worth = reward;
            while entry < end as usize {
                worth += weights[entry] * values[items[entry] as usize];
                entry += 1;
            }
            best.0 = std::hint::select_unpredictable(worth > best.1, row as u32, best.0);
            best.1 = if worth > best.1 { worth } else { best.1 };
        }
        best
    }

    /// Bounds on the value of every policy that ends, from any state: the least and the greatest
    /// reward for each chance of ending. A side is infinite if a row that goes on adds to it.
    pub(super) fn value_range(&self) -> (f64, f64) {
        let extreme = |side: f64| {
            let mut level = f64::NEG_INFINITY;
            for row in &self.rows {
                let most = side * row.reward + row.reward_error;
                if row.ending > 0.0 {
                    level = level.max(most / row.ending);
                } else if most > 0.0 {
                    return side * f64::INFINITY;
                }
            }
            side * (level + ROUNDINGS as f64 * UNIT * level.abs())
        };
        (extreme(-1.0), extreme(1.0))
    }

    /// How much one step by `row`, paying `reward`, adds to `values` of its state, and a bound on
    /// the rounding in that. Written in differences, so that large values alone cause none.
    #[inline]
    pub(super) fn advantage(&self, row: usize, reward: f64, values: &[f64]) -> (f64, f64) {
        let here = values[self.graph.state_of(row)];
        let lost = self.rows[row].ending * here;
        let (mut sum, mut size) = (reward - lost, reward.abs() + lost.abs());
        let entries = self.entries(row);
        let rounding = (entries.len() + ROUNDINGS) as f64 * UNIT;
        for (next, weight) in entries {
            let term = weight * (values[next] - here);
            sum += term;
            size += term.abs();
        }
        (sum, rounding * size + UNDERFLOW)
    }

    /// A process with one state for each list of `members`, which has their `kept` rows and then
    /// its `extra` one. `place` must agree with `members`.
    pub(super) fn reduce(
        &self,
        members: &Lists,
        place: impl Fn(usize) -> Place,
        kept: impl Fn(usize) -> bool,
        extra: impl Fn(usize) -> Option<Row>,
    ) -> Self {
        let mut reduced = Self::with_capacity(self.rows.len(), self.weight.len());
        for state in 0..members.count() {
            let rows = members.get(state).flat_map(|member| self.graph.rows_of(member));
            for index in rows.filter(|&row| kept(row)) {
                let moves = self.entries(index).map(|(next, weight)| (place(next), weight));
                reduced.push(Row { origin: index as u32, ..self.rows[index] }, moves);
            }
            if let Some(row) = extra(state) {
                reduced.push(row, []);
            }
            reduced.graph.close_state();
        }
        reduced
    }
}

/// A process whose first states are the end components of another, without their own rows.
pub(super) struct Collapsed<'a> {
    original: &'a Process,
    ends: &'a EndComponents,
    /// What each original state has become.
    pub(super) place: Vec<u32>,
    pub(super) process: Process,
}

impl<'a> Collapsed<'a> {
    /// `staying` gives what it is worth to stay in a component for ever, if that is allowed.
    pub(super) fn new(
        original: &'a Process,
        ends: &'a EndComponents,
        staying: impl Fn(usize) -> Option<f64>,
    ) -> Self {
        let mut count = ends.count();
        let number = |state| {
            ends.of(state).unwrap_or_else(|| {
                count += 1;
                count - 1
            }) as u32
        };
        let place: Vec<u32> = (0..original.states()).map(number).collect();
        let members = Lists::group(count, place.iter().map(|&new| new as usize).zip(0..));
        let process = original.reduce(
            &members,
            |state| Place::State(place[state]),
            |row| !ends.contains(row),
            |state| (state < ends.count()).then(|| staying(state)).flatten().map(Row::last),
        );
        Self { original, ends, place, process }
    }

    /// The original's values. A component that is left steers towards the row that leaves it, and
    /// in one that is not each state takes its `staying_row`, or else any that stays.
    pub(super) fn expand(
        &self,
        values: &[Value],
        staying_row: impl Fn(usize) -> Option<u32>,
    ) -> Vec<Value> {
        let graph = &self.original.graph;
        let own_rows = |state| graph.rows_of(state).filter(|&row| self.ends.contains(row));
        let mut expanded = Vec::with_capacity(self.place.len());
        let mut is_done = vec![false; self.place.len()];
        for (state, &place) in self.place.iter().enumerate() {
            let value = values[place as usize];
            let mut row = self.process.rows.get(value.row as usize).map_or(NONE, |row| row.origin);
            is_done[state] = row != NONE && graph.state_of(row as usize) == state;
            if !is_done[state] {
                let any = own_rows(state).next().map_or(NONE, |row| row as u32);
                row = staying_row(state).unwrap_or(any);
            }
            expanded.push(Value { row, ..value });
        }
        let exits = (0..is_done.len()).filter(|&s| is_done[s] && self.ends.of(s).is_some());
        let mut seen = vec![false; is_done.len()];
        for state in graph.search_backward(exits, |row| self.ends.contains(row), &mut seen) {
            if !is_done[state] {
                let nearer = |row: &usize| -> f64 {
                    let entries = self.original.entries(*row);
                    entries.filter(|&(next, _)| is_done[next]).map(|(_, weight)| weight).sum()
                };
                let best = own_rows(state).rev().max_by(|a, b| nearer(a).total_cmp(&nearer(b)));
                expanded[state].row = best.map_or(NONE, |row| row as u32);
                is_done[state] = true;
            }
        }
        expanded
    }
}
