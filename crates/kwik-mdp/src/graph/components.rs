//! Strongly connected components, by Tarjan's method without recursion, and maximal end components.

use std::convert::Infallible;
use std::mem::replace;
use std::ops::ControlFlow;

use super::{Graph, Lists, NONE};
use crate::{Error, Spec};

/// The component of each vertex. No edge leads to a component with a higher number.
pub(crate) struct Components {
    pub(crate) of: Vec<u32>,
    pub(crate) count: usize,
}

impl Components {
    pub(crate) fn new(successors: &Lists) -> Self {
        let mut components = Self { of: vec![NONE; successors.count()], count: 0 };
        let edges = |vertex| &successors.items[successors.span(vertex)];
        let ControlFlow::<Infallible>::Continue(()) =
            for_each_component(successors.count(), edges, |members| {
                members.iter().for_each(|&it| components.of[it as usize] = components.count as u32);
                components.count += 1;
                ControlFlow::Continue(())
            });
        components
    }

    /// The vertices of each component, in the order given.
    pub(crate) fn members(&self, order: impl Iterator<Item = usize> + Clone) -> Lists {
        Lists::group(self.count, order.map(|vertex| (self.of[vertex] as usize, vertex)))
    }
}

/// Gives `found` each component, after those that it leads to. Its vertices come in the order in
/// which the search left them, so that few edges lead to a later one. An edge to a number past the
/// vertices is ignored.
pub(crate) fn for_each_component<'a, B>(
    vertices: usize,
    edges: impl Fn(usize) -> &'a [u32],
    mut found: impl FnMut(&[u32]) -> ControlFlow<B>,
) -> ControlFlow<B> {
    // 0 until a vertex is seen, then its turn, and NONE once it has a component.
    let mut turn = vec![0_u32; vertices];
    let (mut turns, mut left, mut path) = (0, Vec::new(), Vec::new());
    // Tables mostly number a state before its successors, which keeps this search shallow.
    for root in (0..vertices as u32).rev() {
        if turn[root as usize] != 0 {
            continue;
        }
        let mut enter = |vertex: u32, turn: &mut [u32], left: &[u32]| {
            turns += 1;
            turn[vertex as usize] = turns;
            Visit { vertex, edges: edges(vertex as usize), low: turns, height: left.len() }
        };
        let mut visit = enter(root, &mut turn, &left);
        loop {
            while let Some(&next) = visit.edges.split_off_first() {
                match turn.get(next as usize) {
                    Some(0) => path.push(replace(&mut visit, enter(next, &mut turn, &left))),
                    reached => visit.low = visit.low.min(reached.copied().unwrap_or(NONE)),
                }
            }
            left.push(visit.vertex);
            if visit.low == turn[visit.vertex as usize] {
                found(&left[visit.height..])?;
                left.drain(visit.height..).for_each(|member| turn[member as usize] = NONE);
            }
            let Some(parent) = path.pop() else { break };
            visit = Visit { low: parent.low.min(visit.low), ..parent };
        }
    }
    ControlFlow::Continue(())
}

struct Visit<'a> {
    vertex: u32,
    /// The edges still to follow.
    edges: &'a [u32],
    /// The earliest turn reached from the vertex so far.
    low: u32,
    /// How many vertices were waiting for a component when this one was entered.
    height: usize,
}

/// The places where a policy can stay for ever.
///
/// An end component is a set of states and some of their actions, such that those actions never
/// leave the set and can lead from each of its states to every other. These are the maximal ones,
/// which do not overlap.
///
/// ```
/// use kwik_mdp::{Bounds, EndComponents, Spec};
///
/// // States 0 and 1 can swap for ever. State 2 may fall into them.
/// let spec = Spec::new([1, 2, 1], Bounds::new(0.0, 1.0)?)?;
/// let successors = [Some(vec![1]), Some(vec![0]), None, Some(vec![0, 2])];
/// let ends = EndComponents::new(&spec, |pair| successors[pair].clone())?;
/// assert_eq!([0, 1, 2].map(|state| ends.of(state)), [Some(0), Some(0), None]);
/// assert!(ends.contains(1) && !ends.contains(2));
/// # Ok::<(), kwik_mdp::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EndComponents {
    of: Vec<u32>,
    inside: Vec<bool>,
    count: usize,
}

impl EndComponents {
    /// `successors` gives the states that a pair can lead to, or `None` if the pair can end the
    /// episode or is to be left out.
    ///
    /// # Errors
    /// [`Error::NoSuchState`] for a successor that `spec` does not have.
    pub fn new<I: IntoIterator<Item = usize>>(
        spec: &Spec,
        mut successors: impl FnMut(usize) -> Option<I>,
    ) -> Result<Self, Error> {
        let mut graph = Graph::with_capacity(spec.pairs(), spec.pairs());
        let mut usable = Vec::with_capacity(spec.pairs());
        for state in 0..spec.states() {
            for pair in spec.pairs_of(state) {
                let listed = successors(pair);
                usable.push(listed.is_some());
                for next in listed.into_iter().flatten().filter(|&next| next != state) {
                    spec.check_state(next)?;
                    graph.successors.items.push(next as u32);
                }
                graph.close_row();
            }
            graph.close_state();
        }
        Ok(Self::among(&graph, |pair| usable[pair]))
    }

    /// Drops rows that leave their strongly connected component until none does.
    pub(crate) fn among(graph: &Graph, usable: impl Fn(usize) -> bool) -> Self {
        // Rows that stay put join nothing. Without them one pass can peel a whole chain of states.
        let stays_put = |row| graph.successors.span(row).is_empty();
        let mut inside: Vec<bool> =
            (0..graph.rows()).map(|row| usable(row) && !stays_put(row)).collect();
        let components = loop {
            graph.keep_closed(&mut inside);
            let components = Components::new(&graph.between_states(|row| inside[row]));
            let mut is_final = true;
            for (row, inside) in inside.iter_mut().enumerate().filter(|(_, inside)| **inside) {
                let home = components.of[graph.state_of(row)];
                *inside = graph.successors.get(row).all(|next| components.of[next] == home);
                is_final &= *inside;
            }
            if is_final {
                break components;
            }
        };
        let mut ends = Self { of: vec![NONE; graph.states()], inside, count: 0 };
        let mut numbers = vec![NONE; components.count];
        for row in 0..graph.rows() {
            ends.inside[row] |= stays_put(row) && usable(row);
            if ends.inside[row] {
                let number = &mut numbers[components.of[graph.state_of(row)] as usize];
                if *number == NONE {
                    *number = ends.count as u32;
                    ends.count += 1;
                }
                ends.of[graph.state_of(row)] = *number;
            }
        }
        ends
    }

    /// How many there are. They are numbered from 0, in the order of their first states.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The component that holds `state`, if any does.
    #[inline]
    pub fn of(&self, state: usize) -> Option<usize> {
        self.of.get(state).filter(|&&number| number != NONE).map(|&number| number as usize)
    }

    /// Whether `pair` is one of a component's own actions, which never leave it.
    #[inline]
    pub fn contains(&self, pair: usize) -> bool {
        self.inside.get(pair) == Some(&true)
    }
}
