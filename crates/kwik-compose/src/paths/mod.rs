//! Finding the cheapest path through a graph whose edge costs must be learnt.
//!
//! This is the smallest case of what KWIK learners are for. An agent that knows which costs it
//! does not know can be optimistic about exactly those, so it explores where that can pay and
//! nowhere else.

mod agent;
mod graph;

pub use agent::{PathAgent, Plan};
pub use graph::{Edge, Graph, GraphError};
