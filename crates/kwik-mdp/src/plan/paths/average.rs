//! The long-run reward a step.
//!
//! Every episode ends or comes to stay in an end component. So the best average is the best total
//! of a process that pays only once: a component's best gain, on choosing to stay in it.
//!
//! Within a component, for any values at all, the best gain is at most the greatest advantage of a
//! row, and the greedy policy gains at least the least advantage of its rows. Values that bring the
//! two together come from discounted problems, with gamma ever nearer 1, whose rewards are the
//! advantages so far. A discount makes periodic chains no harder than others.

use super::iterate::PolicyIteration;
use super::process::{Collapsed, Place, Process};
use super::system::System;
use super::{Accuracy, Value, enclose};
use crate::graph::{Lists, NONE};
use crate::plan::Control;
use crate::sum::Rounded;
use crate::{EndComponents, Error};

/// The process keeps its moves, and loses its rewards.
pub(super) fn solve(process: &mut Process, control: &mut Control) -> Result<Vec<Value>, Error> {
    let ends = EndComponents::among(&process.graph, |row| process.rows[row].ending == 0.0);
    let width = control.tolerance / 4.0;
    let gains = Gains::new(process, &ends, |_| true, |low, high| high - low <= width, control)?;
    let middle = |(lower, upper): (f64, f64)| lower.midpoint(upper);
    let miss = |bounds: &(f64, f64)| (bounds.1 - middle(*bounds)).max(middle(*bounds) - bounds.0);
    let gain_error = gains.bounds.iter().map(miss).fold(0.0, f64::max).next_up();

    process.rows.iter_mut().for_each(|row| (row.reward, row.reward_error) = (0.0, 0.0));
    let collapsed = Collapsed::new(process, &ends, |home| Some(middle(gains.bounds[home])));
    let usable = vec![true; collapsed.process.rows.len()];
    let mut values =
        enclose::solve(&collapsed.process, (&usable, false), Accuracy::new(control), control)?;
    for value in &mut values {
        value.lower = (value.lower - gain_error).next_down();
        value.upper = (value.upper + gain_error).next_up();
    }
    Ok(collapsed.expand(&values, |state| Some(gains.rows[state])))
}

/// One minus gamma starts at this, and shrinks by it each round down to the least.
const ENDING: f64 = 1e-3;
const LEAST_ENDING: f64 = 1e-12;
const ROUNDS: usize = 12;

pub(super) struct Gains {
    /// The lower and upper bound of each component.
    pub(super) bounds: Vec<(f64, f64)>,
    /// For each state of a component, the row of a policy that gains the lower bound.
    pub(super) rows: Vec<u32>,
}

impl Gains {
    /// Narrows the bounds of the `wanted` components until they are all `enough`, or as far as
    /// rounding allows. Other components get infinite bounds.
    pub(super) fn new(
        process: &Process,
        ends: &EndComponents,
        wanted: impl Fn(usize) -> bool,
        enough: impl Fn(f64, f64) -> bool,
        control: &mut Control,
    ) -> Result<Self, Error> {
        let homes = (0..process.states()).filter_map(|state| Some((ends.of(state)?, state)));
        let members = Lists::group(ends.count(), homes.filter(|&(home, _)| wanted(home)));
        let mut places = vec![0; process.states()];
        (0..).zip(&members.items).for_each(|(place, &state)| places[state as usize] = place);
        let singles = Lists {
            first: (0..=members.items.len() as u32).collect(),
            items: members.items.clone(),
        };
        let place = |state: usize| Place::State(places[state]);
        let mut inner = process.reduce(&singles, place, |row| ends.contains(row), |_| None);
        let mut gains = Self {
            bounds: vec![(f64::NEG_INFINITY, f64::INFINITY); ends.count()],
            rows: vec![NONE; process.states()],
        };
        let (mut ending, mut guesses) = (ENDING, vec![0.0; ends.count()]);
        for round in 0..=ROUNDS {
            let (mut widest, mut is_open) = (0.0_f64, vec![false; inner.states()]);
            for home in (0..ends.count()).filter(|&home| wanted(home)) {
                let (lower, upper) = gains.narrow(&inner, &members, home);
                guesses[home] = f64::max(guesses[home], lower).min(upper);
                if !enough(lower, upper) {
                    widest = widest.max(upper - lower);
                    is_open[members.span(home)].fill(true);
                }
            }
            if !is_open.contains(&true) || round == ROUNDS {
                break;
            }
            let guess =
                |state: usize| ends.of(members.items[state] as usize).map_or(0.0, |h| guesses[h]);
            let residual = 1e-6 * widest;
            let values = discounted_values(&inner, &is_open, guess, ending, residual, control)?;
            for index in 0..inner.rows.len() {
                let (advantage, error) = inner.advantage(index, inner.rows[index].reward, &values);
                inner.rows[index].reward = advantage;
                inner.rows[index].reward_error += error;
            }
            for home in (0..ends.count()).filter(|&home| wanted(home)) {
                guesses[home] += ending * values[members.span(home).start];
            }
            ending = (ending * ENDING).max(LEAST_ENDING);
        }
        Ok(gains)
    }

    /// Takes in the bounds that the present rewards, which are advantages, give one component.
    fn narrow(&mut self, inner: &Process, members: &Lists, home: usize) -> (f64, f64) {
        let at_least = |row: usize| inner.rows[row].reward - 2.0 * inner.rows[row].reward_error;
        let at_most = |row: usize| inner.rows[row].reward + 2.0 * inner.rows[row].reward_error;
        let greedy = |state| {
            let rows = inner.graph.rows_of(state).rev();
            rows.max_by(|&a, &b| at_least(a).total_cmp(&at_least(b)))
        };
        let states = members.span(home);
        let lower = states.clone().filter_map(greedy).map(at_least).fold(f64::INFINITY, f64::min);
        let rows = states.clone().flat_map(|state| inner.graph.rows_of(state));
        let bounds = &mut self.bounds[home];
        bounds.1 = bounds.1.min(rows.map(at_most).fold(f64::NEG_INFINITY, f64::max));
        if lower > bounds.0 {
            bounds.0 = lower;
            for row in states.filter_map(greedy) {
                let state = members.items[inner.graph.state_of(row)];
                self.rows[state as usize] = inner.rows[row].origin;
            }
        }
        *bounds
    }
}

/// Rough values of the open states, when each step ends the episode with chance `ending` and
/// earns its reward less the `guess` at the gain. Other states get 0.
fn discounted_values(
    inner: &Process,
    is_open: &[bool],
    guess: impl Fn(usize) -> f64,
    ending: f64,
    residual: f64,
    control: &mut Control,
) -> Result<Vec<f64>, Error> {
    let mut discounted = inner.clone();
    for (index, row) in discounted.rows.iter_mut().enumerate() {
        row.reward -= guess(inner.graph.state_of(index));
        row.ending = ending;
    }
    let system =
        System::new(&discounted, |_| true, |state| (!is_open[state]).then_some(Rounded::ZERO));
    let rewards: Vec<f64> = system.process.rows.iter().map(|row| row.reward).collect();
    let mut iterate = PolicyIteration::new(&system, &rewards, None);
    iterate.settle(residual, control)?;
    let mut values = vec![0.0; inner.states()];
    for (&state, &value) in system.original.iter().zip(&iterate.values) {
        values[state as usize] = if value.is_finite() { value } else { 0.0 };
    }
    Ok(values)
}
