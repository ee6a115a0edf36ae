//! Sparse LU factors, in minimum-degree order.
//!
//! As in the method of Grassmann, Taksar and Heyman, a pivot is the sum of what leaves a state
//! and never a difference, so it stays accurate however nearly singular the equations are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::take;

use super::{Equations, Work};
use crate::Error;
use crate::graph::{Lists, NONE};

/// The most entries in each factor, which bounds memory.
const MOST_ENTRIES: usize = 20_000_000;
/// The most multiplications for factors that will be solved with many times.
const REUSED_BUDGET: f64 = 1e9;
/// A pivot is the chance of ever leaving a state for good. One this small counts as none.
const LEAST_PIVOT: f64 = 1e-14;

/// An order of elimination that adds few entries: the state with the fewest neighbours goes first.
///
/// States are renumbered by their *place* in it. The pattern is made symmetric, and serves all
/// equations whose entries lie within it.
#[derive(Debug, Clone)]
pub struct Ordering {
    states: Vec<usize>,
    places: Vec<u32>,
    /// For each place, the earlier and the later places that it has entries for, ascending.
    earlier: Lists,
    later: Lists,
}

impl Ordering {
    /// For the equations of many policies. `links` has the states that each state can lead to.
    /// `None` if a Krylov method is the better bet.
    pub fn for_reuse(
        links: impl ExactSizeIterator<Item = impl Iterator<Item = usize>> + Clone,
    ) -> Option<Self> {
        // Factors fill in where states mix quickly, and there Krylov methods need few iterations.
        let entries = links.len() + links.clone().flatten().count();
        Self::new(links, REUSED_BUDGET.min(2000.0 * entries as f64), &mut |_| Ok(())).ok()?
    }

    /// `None` if eliminating these equations would cost more than about `effort` Krylov iterations.
    pub(crate) fn within(
        equations: &Equations,
        effort: usize,
        work: Work,
    ) -> Result<Option<Self>, Error> {
        let links = (0..equations.unknowns()).map(|unknown| equations.successors.get(unknown));
        let budget = effort * (equations.weight.len() + equations.unknowns()) / 4;
        Self::new(links, budget as f64, work)
    }

    /// The states as they are, for equations with no entry further than `width` from the diagonal.
    pub(crate) fn banded(size: usize, width: usize) -> Self {
        let [mut earlier, mut later] = [(); 2].map(|()| Lists::with_capacity(size, size * width));
        for place in 0..size {
            earlier.items.extend(place.saturating_sub(width) as u32..place as u32);
            later.items.extend(place as u32 + 1..size.min(place + width + 1) as u32);
            earlier.close();
            later.close();
        }
        Self { states: (0..size).collect(), places: (0..size as u32).collect(), earlier, later }
    }

    /// `None` if elimination would take more than `budget` multiplications.
    fn new(
        links: impl ExactSizeIterator<Item = impl Iterator<Item = usize>>,
        budget: f64,
        work: Work,
    ) -> Result<Option<Self>, Error> {
        let size = links.len();
        let mut neighbours = undirected(links);
        // A hub, such as the state after a reset, goes last. Updating its list would take quadratic time.
        let is_hub: Vec<bool> =
            neighbours.iter().map(|list| list.len().pow(2) > 100 * size).collect();
        let hubs: Vec<usize> = (0..size).filter(|&state| is_hub[state]).collect();
        let clique_cost = |members: usize| (members as f64).powi(3) / 3.0;
        let (mut cost, mut entries) = (clique_cost(hubs.len()), 0);

        let ordinary = (0..size).filter(|&state| !is_hub[state]);
        let mut queue: BinaryHeap<_> =
            ordinary.map(|state| Reverse((neighbours[state].len(), state))).collect();
        let (mut states, mut places) = (Vec::with_capacity(size), vec![NONE; size]);
        while let Some(Reverse((degree, state))) = queue.pop() {
            if places[state] != NONE || degree != neighbours[state].len() {
                continue;
            }
            work(degree * degree)?;
            (cost, entries) = (cost + (degree * degree) as f64, entries + degree);
            if cost + clique_cost(degree.saturating_sub(hubs.len())) > budget
                || entries > MOST_ENTRIES
            {
                return Ok(None);
            }
            places[state] = states.len() as u32;
            states.push(state);
            let clique = take(&mut neighbours[state]);
            for &other in clique.iter().filter(|&&other| !is_hub[other as usize]) {
                let list = &mut neighbours[other as usize];
                let before = list.len();
                list.extend(&clique);
                // This sort merges the two runs.
                list.sort();
                list.dedup();
                list.retain(|&member| member != other && member as usize != state);
                if list.len() != before {
                    queue.push(Reverse((list.len(), other as usize)));
                }
            }
            neighbours[state] = clique;
        }
        for (index, &hub) in hubs.iter().enumerate() {
            places[hub] = states.len() as u32;
            states.push(hub);
            neighbours[hub] = hubs[index + 1..].iter().map(|&later| later as u32).collect();
        }
        Ok((cost <= budget).then(|| Self::from_order(states, places, &neighbours)))
    }

    /// `neighbours` has those that each state had left when its turn came.
    fn from_order(states: Vec<usize>, places: Vec<u32>, neighbours: &[Vec<u32>]) -> Self {
        let mut later = Lists::with_capacity(states.len(), neighbours.iter().map(Vec::len).sum());
        for &state in &states {
            let first = later.items.len();
            later.items.extend(neighbours[state].iter().map(|&other| places[other as usize]));
            later.items[first..].sort_unstable();
            later.close();
        }
        let pairs =
            (0..states.len()).flat_map(|place| later.get(place).map(move |other| (other, place)));
        Self { earlier: Lists::group(states.len(), pairs), later, states, places }
    }
}

/// Each state's neighbours in either direction, ascending.
fn undirected(links: impl ExactSizeIterator<Item = impl Iterator<Item = usize>>) -> Vec<Vec<u32>> {
    let mut neighbours = vec![Vec::new(); links.len()];
    for (from, links) in links.enumerate() {
        for to in links.filter(|&to| to != from) {
            neighbours[from].push(to as u32);
            neighbours[to].push(from as u32);
        }
    }
    for list in &mut neighbours {
        list.sort_unstable();
        list.dedup();
    }
    neighbours
}

/// The matrix as `(pivots - lower) (I - upper)`, with entries in the order of the ordering's lists.
pub struct Factors<'a> {
    ordering: &'a Ordering,
    lower: Vec<f64>,
    pivots: Vec<f64>,
    upper: Vec<f64>,
    leaks: Vec<f64>,
}

impl<'a> Factors<'a> {
    pub(crate) fn new(
        ordering: &'a Ordering,
        equations: &Equations,
        work: Work,
    ) -> Result<Self, Error> {
        let Ordering { states, places, earlier, later } = ordering;
        let [mut lower, mut upper] = [(); 2].map(|()| Vec::with_capacity(later.items.len()));
        let [mut row, mut pivots, mut leaks] = [(); 3].map(|()| vec![0.0; states.len()]);
        for (place, &state) in states.iter().enumerate() {
            work(later.span(place).len().pow(2))?;
            equations
                .entries(state)
                .for_each(|(next, weight)| row[places[next] as usize] += weight);
            let mut leak = equations.leak[state];
            for eliminated in earlier.get(place) {
                let share = take(&mut row[eliminated]);
                add_row(&mut row, share, later, &upper, eliminated);
                leak += share * leaks[eliminated];
                lower.push(share);
            }
            // What comes back to the state itself would cancel.
            row[place] = 0.0;
            let pivot = leak + later.get(place).map(|next| row[next]).sum::<f64>();
            upper.extend(later.get(place).map(|next| take(&mut row[next]) / pivot));
            (pivots[place], leaks[place]) = (pivot, leak / pivot);
        }
        Ok(Self { ordering, lower, pivots, upper, leaks })
    }

    pub(super) fn is_singular(&self) -> bool {
        !self.pivots.iter().all(|&pivot| pivot > LEAST_PIVOT)
    }

    fn forward(&self, constants: &[f64]) -> Vec<f64> {
        let Ordering { states, earlier, .. } = self.ordering;
        let mut x: Vec<f64> = states.iter().map(|&state| constants[state]).collect();
        for place in 0..x.len() {
            x[place] = (x[place] + dot_row(&x, earlier, &self.lower, place)) / self.pivots[place];
        }
        x
    }

    pub(crate) fn solve(&self, constants: &[f64]) -> Vec<f64> {
        self.backward(self.forward(constants))
    }

    fn backward(&self, mut x: Vec<f64>) -> Vec<f64> {
        let Ordering { places, later, .. } = self.ordering;
        for place in (0..x.len()).rev() {
            x[place] += dot_row(&x, later, &self.upper, place);
        }
        places.iter().map(|&place| x[place as usize]).collect()
    }

    /// The solution for constants that are not negative, if nothing underflows on the way.
    pub(crate) fn solve_exactly(&self, constants: &[f64]) -> Option<Vec<f64>> {
        let least =
            |numbers: &[f64]| numbers.iter().filter(|&&x| x > 0.0).fold(1.0, |a, &b| b.min(a));
        let factor = least(&self.lower).min(least(&self.upper)).min(least(&self.leaks));
        let forward = self.forward(constants);
        let least_forward = least(&forward);
        let solution = self.backward(forward);
        let is_sound = factor * factor.min(least_forward).min(least(&solution)) > 1e-300;
        (is_sound && solution.iter().all(|x| x.is_finite())).then_some(solution)
    }

    /// How many roundings can reach such a solution, each as a share of it.
    pub(crate) fn roundings(&self) -> f64 {
        let later = &self.ordering.later;
        (0..later.count()).map(|place| 2.0 * (later.span(place).len() as f64 + 3.0).powi(2)).sum()
    }

    pub(super) fn solve_transposed(&self, constants: &[f64]) -> Vec<f64> {
        let Ordering { states, places, earlier, later } = self.ordering;
        let mut x: Vec<f64> = states.iter().map(|&state| constants[state]).collect();
        for place in 0..x.len() {
            let solved = x[place];
            add_row(&mut x, solved, later, &self.upper, place);
        }
        for place in (0..x.len()).rev() {
            x[place] /= self.pivots[place];
            let solved = x[place];
            add_row(&mut x, solved, earlier, &self.lower, place);
        }
        places.iter().map(|&place| x[place as usize]).collect()
    }
}

#[inline]
fn dot_row(x: &[f64], columns: &Lists, entries: &[f64], row: usize) -> f64 {
    columns.get(row).zip(&entries[columns.span(row)]).map(|(column, entry)| x[column] * entry).sum()
}

#[inline]
fn add_row(x: &mut [f64], multiple: f64, columns: &Lists, entries: &[f64], row: usize) {
    if multiple != 0.0 {
        let entries = columns.get(row).zip(&entries[columns.span(row)]);
        entries.for_each(|(column, entry)| x[column] += multiple * entry);
    }
}
