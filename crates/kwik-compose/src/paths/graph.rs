//! A directed acyclic graph with a start and a goal.

use std::collections::BTreeMap;

/// A one-way step between two nodes, which may have any numbers as names.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge<X> {
    /// The node that it leaves.
    pub from: usize,
    /// The node that it reaches.
    pub to: usize,
    /// What its cost depends on: the input of the cost learner.
    pub features: X,
}

/// Why edges do not make a [`Graph`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// The edges form a cycle.
    #[error("node {node} lies on a cycle, or beyond one")]
    Cycle {
        /// A node on the cycle, or that the cycle leads to.
        node: usize,
    },
    /// The goal cannot be reached.
    #[error("no path leads from node {start} to node {goal}")]
    NoPath {
        /// The start given.
        start: usize,
        /// The goal given.
        goal: usize,
    },
}

/// A directed acyclic graph in which the goal can be reached from the start.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph<X> {
    edges: Vec<Edge<X>>,
    /// Edge numbers, each after all the edges into the node that it leaves.
    order: Vec<usize>,
    start: usize,
    goal: usize,
}

/// The best way found to a node.
#[derive(Clone, Copy)]
struct Arrival {
    cost: f64,
    length: usize,
    by: Option<usize>,
}

impl<X> Graph<X> {
    /// Checks a graph. Edges are numbered in the order given.
    ///
    /// # Errors
    /// There is a cycle, or no path from `start` to `goal`.
    pub fn new(edges: Vec<Edge<X>>, start: usize, goal: usize) -> Result<Self, GraphError> {
        let graph = Self { order: topological_order(&edges)?, edges, start, goal };
        if graph.arrivals(|_| 0.0).contains_key(&goal) {
            Ok(graph)
        } else {
            Err(GraphError::NoPath { start, goal })
        }
    }

    /// The edges, by number.
    pub fn edges(&self) -> &[Edge<X>] {
        &self.edges
    }

    /// The edge numbers of the cheapest path, where `cost` prices an edge by its number. Ties go to
    /// the path with fewest edges.
    pub fn cheapest(&self, cost: impl Fn(usize) -> f64) -> Vec<usize> {
        let arrivals = self.arrivals(cost);
        let into = |node| arrivals.get(&node).and_then(|arrival| arrival.by);
        let mut path: Vec<_> =
            std::iter::successors(into(self.goal), |&edge| into(self.edges[edge].from)).collect();
        path.reverse();
        path
    }

    fn arrivals(&self, cost: impl Fn(usize) -> f64) -> BTreeMap<usize, Arrival> {
        let mut best = BTreeMap::from([(self.start, Arrival { cost: 0.0, length: 0, by: None })]);
        for &number in &self.order {
            let edge = &self.edges[number];
            let Some(before) = best.get(&edge.from) else { continue };
            let new = Arrival {
                cost: before.cost + cost(number),
                length: before.length + 1,
                by: Some(number),
            };
            let old = best.entry(edge.to).or_insert(new);
            if (new.cost, new.length) < (old.cost, old.length) {
                *old = new;
            }
        }
        best
    }
}

fn topological_order<X>(edges: &[Edge<X>]) -> Result<Vec<usize>, GraphError> {
    let mut leaving: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let mut waiting: BTreeMap<usize, usize> = BTreeMap::new();
    for (number, edge) in edges.iter().enumerate() {
        leaving.entry(edge.from).or_default().push(number);
        *waiting.entry(edge.to).or_default() += 1;
    }
    let mut ready: Vec<_> =
        leaving.keys().copied().filter(|node| !waiting.contains_key(node)).collect();
    let mut order = Vec::with_capacity(edges.len());
    while let Some(node) = ready.pop() {
        for number in leaving.remove(&node).unwrap_or_default() {
            order.push(number);
            let count =
                waiting.entry(edges[number].to).and_modify(|count| *count -= 1).or_default();
            if *count == 0 {
                ready.push(edges[number].to);
            }
        }
    }
    leaving.into_keys().next().map_or(Ok(order), |node| Err(GraphError::Cycle { node }))
}
