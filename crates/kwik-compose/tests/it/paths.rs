//! The path agent, against a search of every path.

use kwik_compose::paths::{Edge, Graph, GraphError, PathAgent};
use kwik_core::audit::Random;
use kwik_core::{Epsilon, Linear, LinearClass};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

const NODES: usize = 10;

fn least_by_search(edges: &[Edge<Vec<f64>>], costs: &[f64], node: usize) -> f64 {
    let onward = edges.iter().zip(costs).filter(|(edge, _)| edge.from == node);
    let least = onward.map(|(edge, cost)| cost + least_by_search(edges, costs, edge.to));
    if node == NODES - 1 { 0.0 } else { least.fold(f64::INFINITY, f64::min) }
}

#[test]
fn at_most_d_episodes_are_suboptimal_on_random_graphs() {
    let mut random = Random::seed_from_u64(3);
    let mut most = [0; 7];
    for d in (1..=6).cycle().take(600) {
        let mut edges = Vec::new();
        for (from, to) in (0..NODES).flat_map(|to| (0..to).map(move |from| (from, to))) {
            if to == from + 1 || random.random_bool(0.4) {
                let features =
                    (0..d).map(|_| f64::from(random.random_range(0..3) / 2 * (to - from) as u32));
                edges.push(Edge { from, to, features: features.collect::<Vec<_>>() });
            }
        }
        edges.shuffle(&mut random);
        let weights: Vec<f64> = (0..d).map(|_| random.random()).collect();
        let cost =
            |edge: &Edge<Vec<f64>>| edge.features.iter().zip(&weights).map(|(x, w)| x * w).sum();
        let costs: Vec<f64> = edges.iter().map(cost).collect();
        let least = least_by_search(&edges, &costs, 0);
        let graph = Graph::new(edges, 0, NODES - 1).unwrap();

        let class = LinearClass::new(d, 3.0, 30.0).unwrap();
        let learner = Linear::new(class, Epsilon::new(1e-9).unwrap(), 0.0).unwrap();
        let mut agent = PathAgent::new(learner, 0.0).unwrap();
        let mut suboptimal = 0;
        for _ in 0..3 * d {
            let plan = agent.plan(&graph).unwrap();
            let optimal = plan.path.iter().map(|&edge| costs[edge]).sum::<f64>() < least + 1e-7;
            assert!(optimal || !plan.known);
            suboptimal += usize::from(!optimal);
            for edge in plan.path {
                agent.observe(&graph.edges()[edge].features, &costs[edge]).unwrap();
            }
        }
        assert!(suboptimal <= d && agent.plan(&graph).unwrap().known, "{suboptimal} at d = {d}");
        most[d] = most[d].max(suboptimal);
    }
    assert_eq!(most[2], 2, "the graphs are hard enough to reach the bound");
}

#[test]
fn a_cycle_or_an_unreachable_goal_is_refused() {
    let graph = |links: &[(usize, usize)], goal| {
        Graph::new(
            links.iter().map(|&(from, to)| Edge { from, to, features: () }).collect(),
            0,
            goal,
        )
    };
    assert_eq!(graph(&[(0, 1), (1, 2), (2, 1)], 2), Err(GraphError::Cycle { node: 1 }));
    assert_eq!(graph(&[(0, 1), (2, 1)], 2), Err(GraphError::NoPath { start: 0, goal: 2 }));
    assert_eq!(graph(&[(0, usize::MAX)], usize::MAX).unwrap().cheapest(|_| 1.0), [0]);
    assert!(graph(&[], 0).unwrap().cheapest(|_| 1.0).is_empty());
}
