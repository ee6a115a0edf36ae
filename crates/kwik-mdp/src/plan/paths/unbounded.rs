//! The states whose total is infinite or undefined.

use super::average::Gains;
use super::process::Process;
use crate::plan::Control;
use crate::{EndComponents, Error};

/// What an episode that never ends is worth.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Endless {
    /// The sum of its rewards.
    Earned,
    /// Plus infinity.
    Best,
    /// Minus infinity.
    Worst,
}

pub(super) struct Unbounded {
    /// Each state's value if it is infinite, or NaN for undefined.
    pub(super) values: Vec<Option<f64>>,
    /// The same, for only the states in which it arises.
    pub(super) causes: Vec<Option<f64>>,
    /// The rows that keep clear of them all.
    pub(super) usable: Vec<bool>,
}

impl Unbounded {
    pub(super) fn new(
        process: &Process,
        endless: Endless,
        control: &mut Control,
    ) -> Result<Self, Error> {
        let (graph, states) = (&process.graph, 0..process.states());
        let mut allowed = vec![true; graph.rows()];
        let mut causes = gaining_loops(process, &allowed, endless, control)?;
        if endless == Endless::Worst && causes.iter().any(Option::is_some) {
            // Gains count only if the episode can still be sure to end after them.
            let ending = AlmostSureEnd::new(process, &vec![None; process.states()], control)?;
            (0..graph.rows())
                .for_each(|row| allowed[row] = is_within(process, row, &ending.is_sure));
            causes = gaining_loops(process, &allowed, endless, control)?;
        }
        let AlmostSureEnd { is_possible, is_sure, mut usable } =
            AlmostSureEnd::new(process, &causes, control)?;
        let infinite = states.clone().filter(|&state| causes[state] == Some(f64::INFINITY));
        let infinite = graph.can_reach(infinite, |row| usable[row]);
        let reaches_loop =
            graph.can_reach(states.clone().filter(|&s| causes[s].is_some()), |row| allowed[row]);
        let value = |state: usize| match (infinite[state], reaches_loop[state], is_sure[state]) {
            (true, ..) => Some(f64::INFINITY),
            (_, true, _) => Some(f64::NAN),
            (.., false) => Some(f64::NEG_INFINITY),
            _ => None,
        };
        let values: Vec<_> = states.clone().map(value).collect();
        states
            .filter(|&s| !is_possible[s])
            .for_each(|state| causes[state] = Some(f64::NEG_INFINITY));
        (0..graph.rows()).for_each(|row| usable[row] &= values[graph.state_of(row)].is_none());
        Ok(Self { values, causes, usable })
    }
}

/// Whether some policy can end, or reach a loop that does not lose, from each state.
struct AlmostSureEnd {
    is_possible: Vec<bool>,
    is_sure: Vec<bool>,
    /// The rows after which it is still sure.
    usable: Vec<bool>,
}

impl AlmostSureEnd {
    fn new(process: &Process, loops: &[Option<f64>], control: &mut Control) -> Result<Self, Error> {
        let (graph, rows) = (&process.graph, 0..process.rows.len());
        let can_escape = |usable: &[bool]| {
            let ends = rows.clone().filter(|&row| usable[row] && process.rows[row].ending > 0.0);
            let looping = (0..loops.len()).filter(|&state| loops[state].is_some());
            graph.can_reach(ends.map(|row| graph.state_of(row)).chain(looping), |row| usable[row])
        };
        // A row that only stays put saves no state, and would hold up the removal of others.
        let helps = |row: usize| !process.stays_put(row) || loops[graph.state_of(row)].is_some();
        let mut usable = vec![true; rows.len()];
        let is_possible = can_escape(&usable);
        let mut is_sure = is_possible.clone();
        while is_sure.contains(&false)
            && rows.clone().any(|row| usable[row] && !is_within(process, row, &is_sure))
        {
            control.work(process.weight.len())?;
            rows.clone()
                .for_each(|row| usable[row] &= is_within(process, row, &is_sure) && helps(row));
            graph.keep_closed(&mut usable);
            is_sure = can_escape(&usable);
        }
        Ok(Self { is_possible, is_sure, usable })
    }
}

/// Whether a row's state and all its successors are among `states`.
fn is_within(process: &Process, row: usize, states: &[bool]) -> bool {
    states[process.graph.state_of(row)]
        && process.graph.successors.get(row).all(|next| states[next])
}

/// Infinity for each state of a loop that can gain for ever, and NaN for those of a loop that
/// cannot be shown either to gain or to lose. No loop is free of rewards.
fn gaining_loops(
    process: &Process,
    allowed: &[bool],
    endless: Endless,
    control: &mut Control,
) -> Result<Vec<Option<f64>>, Error> {
    let (graph, rows) = (&process.graph, &process.rows);
    let goes_on = |row: usize| allowed[row] && rows[row].ending == 0.0;
    let gains = |row: usize| endless == Endless::Best || rows[row].reward > rows[row].reward_error;
    if !(0..rows.len()).any(|row| goes_on(row) && gains(row)) {
        return Ok(vec![None; process.states()]);
    }
    let loops = EndComponents::among(graph, goes_on);
    // For each loop, whether a row of `within` that gains lies in it.
    let has_gain = |within: &EndComponents| {
        let mut found = vec![false; loops.count()];
        let gaining = (0..rows.len()).filter(|&row| within.contains(row) && gains(row));
        gaining.filter_map(|row| loops.of(graph.state_of(row))).for_each(|home| found[home] = true);
        found
    };
    let may_gain = has_gain(&loops);
    if !may_gain.contains(&true) {
        return Ok(vec![None; process.states()]);
    }
    let never_loses = |row: usize| gains(row) || rows[row].reward >= -rows[row].reward_error;
    let must_gain = has_gain(&EndComponents::among(graph, |row| goes_on(row) && never_loses(row)));
    let is_mixed = |home: usize| may_gain[home] && !must_gain[home];
    let has_sign = |lower: f64, upper: f64| lower > 0.0 || upper < 0.0;
    let mixed = Gains::new(process, &loops, is_mixed, has_sign, control)?;
    let verdict = |home: usize| match mixed.bounds[home] {
        (lower, _) if must_gain[home] || lower > 0.0 => Some(f64::INFINITY),
        (_, upper) if may_gain[home] && upper >= 0.0 => Some(f64::NAN),
        _ => None,
    };
    Ok((0..process.states()).map(|state| loops.of(state).and_then(verdict)).collect())
}
