//! Robust value iteration: Gauss-Seidel sweeps over the informed states or, with a horizon, one
//! pass backward.

mod policies;

pub(crate) use policies::Aim;

use crate::confidence::{Backup, ConfidenceSets};
use crate::counts::Counts;
use crate::scale::{Scale, Side};

/// Sweeps stop at about this many visits to an outcome, which takes some seconds.
const WORK_LIMIT: u64 = 1_000_000_000;
/// An agent's look at its own progress may take this much, and this much more for each step.
const REVIEW_WORK: (u64, u64) = (2_000_000, 20);
/// Large tables get this many sweeps whatever they cost.
const LEAST_SWEEP_LIMIT: u64 = 2_000;
/// A listed exit that has barely been seen lets a total creep down for millions of sweeps, and a few
/// more steps do better. So such a sweep is charged at least this.
const LEAST_CREEPING_COST: u64 = 10_000;
/// A wish to stop waits for this much work and these many sweeps, so ordinary planning finishes.
const GRACE: (u64, u64) = (3_000_000, 300);
/// A bound may stop short by about this share of its distance from the estimate.
const SHARE_OF_GAP: f64 = 1e-4;

/// How long planning may go on.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    work: u64,
    stop: &'a dyn Fn() -> bool,
}

impl<'a> Effort<'a> {
    /// Enough to converge in all but extreme cases. Planning that drags on ends once `stop` says so.
    pub fn full(stop: &'a dyn Fn() -> bool) -> Self {
        Self { work: WORK_LIMIT, stop }
    }

    /// In proportion to the steps taken, so that a run is never held up for long.
    pub fn review(steps: u64) -> Self {
        let work = REVIEW_WORK.1.saturating_mul(steps).saturating_add(REVIEW_WORK.0);
        Self { work: work.min(WORK_LIMIT), stop: &|| false }
    }
}

/// One state's turn to be backed up.
pub struct Turn<'a> {
    /// The state.
    pub state: usize,
    /// Its place among the values.
    pub place: usize,
    /// The value that it has now.
    pub own: f64,
    /// The values of the states one step later.
    pub values: &'a [f64],
    /// The discount, and the extremes at this step.
    pub scale: &'a Scale,
    extremes: (f64, f64),
}

impl Turn<'_> {
    /// What to back a pair up from, for a bound on `side`.
    #[inline]
    pub fn backup(&self, side: Side) -> Backup<'_> {
        let edge = if side == Side::Lower { self.extremes.0 } else { self.extremes.1 };
        Backup { values: self.values, edge, scale: self.scale }
    }
}

/// Value iteration with any backup, such as the best or the worst case in some [`ConfidenceSets`].
///
/// Values and policies are indexed by *place*: `step × states + state`, where the step is always 0
/// if there is no horizon. Only informed states are backed up; the others keep their values.
pub struct RobustIteration<'a> {
    graph: Graph,
    /// One of the states that have actions but are not informed. They all have the same value.
    uninformed: Option<usize>,
    /// Whether there may be states that have no place, since they have not been met.
    has_unmet: bool,
    scale: Scale,
    tolerance: f64,
    sweep_cost: u64,
    sweep_limit: u64,
    effort: Effort<'a>,
}

impl<'a> RobustIteration<'a> {
    /// `precision` is how far from their fixed point the values may be left.
    pub fn new(
        counts: &Counts,
        sets: &dyn ConfidenceSets,
        scale: Scale,
        precision: f64,
        effort: Effort<'a>,
    ) -> Self {
        let mut graph = Graph::new(counts, sets);
        let informed = graph.states();
        let uninformed =
            counts.states_with_actions().find(|state| informed.binary_search(state).is_err());
        if scale.gamma > 0.999 {
            graph.order_against_the_flow();
        }
        // A total may have a limit on one side only.
        let rounding = Some(4.0 * f64::EPSILON * scale.magnitude()).filter(|it| it.is_finite());
        let tolerance = (precision * contraction(&scale)).max(rounding.unwrap_or(0.0));
        let sweep_cost = sets.sweep_work(counts).max(graph.states().len() as u64) + 8;
        let creeps = scale.is_total() && !sets.has_independent_pairs();
        let sweep_cost = if creeps { sweep_cost.max(LEAST_CREEPING_COST) } else { sweep_cost };
        let sweep_limit = (effort.work / sweep_cost).max(LEAST_SWEEP_LIMIT);
        let has_unmet = counts.spec().has_unlisted_states();
        Self { graph, uninformed, has_unmet, scale, tolerance, sweep_cost, sweep_limit, effort }
    }

    /// Another limit on the sweeps of a run, for sets whose backups are slow.
    #[must_use]
    pub fn with_sweep_limit(self, sweep_limit: u64) -> Self {
        Self { sweep_limit, ..self }
    }

    /// Replaces each value by its backup until none moves, and says whether that came to pass.
    ///
    /// A bound is given with the `estimate` that it surrounds. Its backup may read the extremes,
    /// and while it is far from the estimate it needs few digits.
    pub fn run(
        &self,
        values: &mut [f64],
        estimate: Option<&[f64]>,
        backup: impl FnMut(&Turn) -> f64,
    ) -> bool {
        match self.scale.horizon {
            Some(horizon) => self.backward(horizon, values, backup),
            None => self.sweep(values, estimate, backup),
        }
    }

    /// Gives each place one turn, and changes no value.
    pub fn visit(&self, values: &mut [f64], mut visit: impl FnMut(&Turn)) {
        if let Some(horizon) = self.scale.horizon {
            self.backward(horizon, values, |turn| {
                visit(turn);
                turn.own
            });
            return;
        }
        let (scale, extremes) = (&self.scale, self.extremes(values, 0));
        for &state in self.graph.states() {
            visit(&Turn { state, place: state, own: values[state], values, scale, extremes });
        }
    }

    fn backward(
        &self,
        horizon: usize,
        all: &mut [f64],
        mut backup: impl FnMut(&Turn) -> f64,
    ) -> bool {
        let states = all.len() / horizon;
        let after_the_end = vec![0.0; states];
        (0..horizon).rev().all(|step| {
            let (now, later) = all[step * states..].split_at_mut(states);
            let values = later.get(..states).unwrap_or(&after_the_end);
            let (scale, extremes) = (&self.scale.at_step(step), self.extremes(values, step + 1));
            for &state in self.graph.states() {
                let (place, own) = (step * states + state, now[state]);
                now[state] = backup(&Turn { state, place, own, values, scale, extremes });
            }
            step == 0 || !self.must_stop((horizon - step) as u64)
        })
    }

    /// Gauss-Seidel sweeps that skip the states whose inputs have not moved.
    fn sweep(
        &self,
        values: &mut [f64],
        estimate: Option<&[f64]>,
        mut backup: impl FnMut(&Turn) -> f64,
    ) -> bool {
        let (states, scale) = (self.graph.states(), &self.scale);
        let share_of_gap = SHARE_OF_GAP * contraction(scale);
        // How far the inputs of each state have moved since its last backup.
        let mut moved = vec![f64::INFINITY; values.len()];
        let mut all_moved = 0.0;
        let mut extremes = self.extremes(values, 0);
        (0..self.sweep_limit).take_while(|&sweep| !self.must_stop(sweep)).any(|sweep| {
            let (mut settled, mut greatest_change) = (true, 0.0_f64);
            for position in 0..states.len() {
                // Turning round lets a change travel the length of a chain in either direction.
                let state =
                    states[if sweep % 2 == 0 { states.len() - 1 - position } else { position }];
                let own = values[state];
                let gap = estimate.map_or(0.0, |estimate| (own - estimate[state]).abs());
                moved[state] += all_moved;
                if moved[state] <= self.tolerance.max(share_of_gap * gap) {
                    continue;
                }
                values[state] = backup(&Turn { state, place: state, own, values, scale, extremes });
                let change = (values[state] - own).abs();
                (moved[state], settled) = (0.0, false);
                greatest_change = greatest_change.max(change);
                self.graph
                    .sources(state)
                    .iter()
                    .for_each(|&source| moved[source as usize] += change);
            }
            all_moved = if self.graph.is_dense() { greatest_change } else { 0.0 };
            if estimate.is_some() {
                let old = std::mem::replace(&mut extremes, self.extremes(values, 0));
                // Lower bounds rise and read the least; upper bounds fall and read the most.
                all_moved += (extremes.0 - old.0).max(old.1 - extremes.1).max(0.0);
            }
            settled
        })
    }

    fn must_stop(&self, sweeps: u64) -> bool {
        sweeps > GRACE.1
            && sweeps.saturating_mul(self.sweep_cost) > GRACE.0
            && sweeps.is_multiple_of(1 + 100_000 / self.sweep_cost)
            && (self.effort.stop)()
    }

    /// The least and the greatest value of any state that has actions, given the `values` at `step`.
    fn extremes(&self, values: &[f64], step: usize) -> (f64, f64) {
        if self.has_unmet && self.scale.horizon != Some(step) {
            let scale = self.scale.at_step(step);
            return (scale.least_value, scale.most_value);
        }
        (self.graph.states().iter().chain(&self.uninformed))
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &state| {
                (least.min(values[state]), most.max(values[state]))
            })
    }
}

/// The share of its error that a sweep is taken to remove. It only decides when to stop.
fn contraction(scale: &Scale) -> f64 {
    if scale.gamma < 1.0 { 1.0 - scale.gamma } else { 1e-4 }
}

/// The informed states, and which of them lead to which.
struct Graph {
    states: Vec<usize>,
    /// The states that lead to each state `s` are `sources[offsets[s]..offsets[s + 1]]`.
    sources: Vec<u32>,
    offsets: Vec<usize>,
    is_dense: bool,
}

impl Graph {
    fn new(counts: &Counts, sets: &dyn ConfidenceSets) -> Self {
        let (spec, is_dense) = (counts.spec(), !sets.lists_successors());
        let states = sets.informed_states(counts);
        let mut links: Vec<(u32, u32)> = Vec::new();
        let mut last_source = vec![usize::MAX; spec.states()];
        let mut offsets = vec![0; spec.states() + 1];
        for &from in states.iter().filter(|_| !is_dense) {
            for pair in spec.pairs_of(from) {
                sets.successors(counts, pair, &mut |to, _| {
                    if std::mem::replace(&mut last_source[to], from) != from {
                        links.push((to as u32, from as u32));
                        offsets[to] += 1;
                    }
                });
            }
        }
        (1..offsets.len()).for_each(|state| offsets[state] += offsets[state - 1]);
        let mut sources = vec![0; links.len()];
        for &(to, from) in links.iter().rev() {
            offsets[to as usize] -= 1;
            sources[offsets[to as usize]] = from;
        }
        Self { states, sources, offsets, is_dense }
    }

    /// In rising order, unless they have been reordered.
    fn states(&self) -> &[usize] {
        &self.states
    }

    #[inline]
    fn sources(&self, state: usize) -> &[u32] {
        &self.sources[self.offsets[state]..self.offsets[state + 1]]
    }

    /// Whether the links are unknown, so that any state may lead to any other.
    fn is_dense(&self) -> bool {
        self.is_dense
    }

    /// Puts each state before those that lead to it, as far as loops allow. One sweep then carries
    /// a change round a whole cycle, however its states are numbered.
    fn order_against_the_flow(&mut self) {
        let mut order = Vec::with_capacity(self.states.len());
        let mut is_placed = vec![false; self.offsets.len()];
        let mut place = |order: &mut Vec<usize>, state: usize| {
            if !std::mem::replace(&mut is_placed[state], true) {
                order.push(state);
            }
        };
        let mut expanded = 0;
        for &root in &self.states {
            place(&mut order, root);
            while let Some(&state) = order.get(expanded) {
                self.sources(state).iter().for_each(|&source| place(&mut order, source as usize));
                expanded += 1;
            }
        }
        self.states = order;
    }
}
