//! A process laid out for solving: strongly connected blocks, each after those it leads to.

use std::ops::Range;

use super::process::{Place, Process};
use crate::graph::{Components, Lists};
use crate::linear::Ordering;
use crate::sum::Rounded;

/// In a thin block, such as a queue, no move goes further than so many states.
const THIN: usize = 16;

/// Its rows are normalised, which settles a state that only loops on itself in one backup.
pub(super) struct System {
    pub(super) process: Process,
    /// The original of each state.
    pub(super) original: Vec<u32>,
    /// Where each block starts, then the number of states.
    first: Vec<u32>,
}

impl System {
    /// Takes the `usable` rows of the states that have no `worth` yet.
    pub(super) fn new(
        from: &Process,
        usable: impl Fn(usize) -> bool,
        worth: impl Fn(usize) -> Option<Rounded>,
    ) -> Self {
        let graph = &from.graph;
        let kept: Vec<bool> = (0..graph.rows())
            .map(|row| usable(row) && !from.stays_put(row) && worth(graph.state_of(row)).is_none())
            .collect();
        let order = exits_first(from, &kept, &worth);
        let components = Components::new(&graph.between_states(|row| kept[row]));
        let Lists { mut first, items: original } = components.members(order.iter().copied());
        first.dedup();
        let mut places = vec![0; from.states()];
        (0..).zip(&original).for_each(|(place, &state)| places[state as usize] = place);
        let singles = Lists { first: (0..=original.len() as u32).collect(), items: original };
        let place = |state| worth(state).map_or(Place::State(places[state]), Place::Worth);
        let mut process = from.reduce(&singles, place, |row| kept[row], |_| None);
        process.normalise();
        Self { process, original: singles.items, first }
    }

    /// An order in which eliminating any policy's equations costs a few sweeps, if the block is thin.
    pub(super) fn thin_ordering(&self, block: Range<usize>) -> Option<Ordering> {
        let (graph, mut width) = (&self.process.graph, 0);
        for state in block.clone() {
            let moves = graph.rows_of(state).flat_map(|row| graph.successors.get(row));
            let lengths =
                moves.filter(|next| block.contains(next)).map(|next| next.abs_diff(state));
            width = Some(lengths.fold(width, usize::max)).filter(|&width| width <= THIN)?;
        }
        Some(Ordering::banded(block.len(), width))
    }

    pub(super) fn blocks(&self) -> impl Iterator<Item = Range<usize>> {
        self.first.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }
}

/// The states without a worth, by their distance to the best ways of ending. A sweep in this
/// order carries value a long way.
fn exits_first(
    process: &Process,
    kept: &[bool],
    worth: impl Fn(usize) -> Option<Rounded>,
) -> Vec<usize> {
    let graph = &process.graph;
    let (mut gaining, mut others) = (Vec::new(), Vec::new());
    for (index, row) in process.rows.iter().enumerate().filter(|&(index, _)| kept[index]) {
        let left_out = process.entries(index).filter_map(|(next, _)| Some(worth(next)?.value));
        let own = (row.ending > 0.0).then_some(row.reward);
        if let Some(reward) = left_out.chain(own).reduce(f64::max) {
            if reward > 0.0 { &mut gaining } else { &mut others }.push(graph.state_of(index));
        }
    }
    let mut placed = vec![false; process.states()];
    let mut order = Vec::with_capacity(process.states());
    let mut spread = |exits: &[usize]| {
        order.extend(graph.search_backward(exits.iter().copied(), |row| kept[row], &mut placed));
    };
    gaining.dedup();
    others.dedup();
    // Exits that are everywhere, as under a discount, say nothing of distance.
    let are_everywhere = 2 * (gaining.len() + others.len()) > process.states();
    for exits in [gaining, others] {
        if are_everywhere {
            exits.chunks(1).for_each(&mut spread);
        } else {
            spread(&exits);
        }
    }
    order
}
