//! A table with blanks: each pair's possible outcomes, where their chances come from, and the end
//! components that they allow.

use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::OnceLock;

use kwik_certify::{Counts, Transition};
use kwik_mdp::{Bounds, EndComponents, Objective};

use crate::declared::{Kind, Structure};

/// A reward is recognised within this share of its size, which forgives single precision.
const REWARD_TOLERANCE: f64 = 1e-6;
/// And within this share of the largest reward, which forgives a sum that should have been 0.
const ZERO_TOLERANCE: f64 = 1e-12;

/// An outcome that can be told from the pair's others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Branch {
    pub(crate) next_state: u32,
    pub(crate) terminal: bool,
    pub(crate) reward: f64,
    /// 0 where the chance is not known.
    pub(crate) chance: f64,
}

/// The die that a pair rolls. The cells of its view are the pair's first branches, in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Roll {
    pub(crate) die: u32,
    pub(crate) view: u32,
    pub(crate) cells: u32,
    /// The chance that the branches with known chances leave to the die.
    pub(crate) weight: f64,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Table {
    /// The first branch of each pair, then the number of branches.
    pub(crate) first_branch: Vec<usize>,
    pub(crate) branches: Vec<Branch>,
    pub(crate) rolls: Vec<Option<Roll>>,
    pub(crate) largest_reward: f64,
    /// The most that a declared reward differs from that of the branch it was merged into.
    pub(crate) reward_slack: f64,
    pub(crate) returns: FoundReturns,
}

/// The range of returns for the first objective asked about. Every certificate of a run needs it.
#[derive(Debug, Default)]
pub(crate) struct FoundReturns(OnceLock<(Objective, Option<Bounds>)>);

impl PartialEq for FoundReturns {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Branch {
    #[inline]
    pub(crate) fn continues_in(&self) -> Option<usize> {
        (!self.terminal).then_some(self.next_state as usize)
    }

    #[inline]
    pub(crate) fn place(&self) -> (u32, bool) {
        (self.next_state, self.terminal)
    }
}

impl Table {
    #[inline]
    pub(crate) fn range(&self, pair: usize) -> Range<usize> {
        self.first_branch[pair]..self.first_branch[pair + 1]
    }

    #[inline]
    pub(crate) fn branches_of(&self, pair: usize) -> &[Branch] {
        &self.branches[self.range(pair)]
    }

    /// Which of the pair's branches the transition took, if any.
    #[inline]
    pub(crate) fn find(&self, pair: usize, transition: &Transition) -> Option<usize> {
        let place = (transition.next_state as u32, transition.terminal);
        let slack = |branch: &Branch| tolerance(branch.reward, self.largest_reward);
        // A branch has the least of the rewards that were merged into it.
        let (index, below) = (self.branches_of(pair).iter().enumerate())
            .filter(|(_, it)| it.place() == place && it.reward - slack(it) <= transition.reward)
            .max_by(|a, b| a.1.reward.total_cmp(&b.1.reward))?;
        (transition.reward <= below.reward + slack(below) + self.reward_slack).then_some(index)
    }
}

/// How far an observed reward may be from the declared `reward`.
#[inline]
pub(crate) fn tolerance(reward: f64, largest_reward: f64) -> f64 {
    REWARD_TOLERANCE * reward.abs() + ZERO_TOLERANCE * largest_reward
}

/// The sets of states in which a policy can stay for ever, earning nothing: the end components of
/// the pairs that pay 0. Iterating from above would never lower their values. But a policy either
/// stays, for 0, or takes an *exit*, which is any other pair of those states.
#[derive(Clone, Debug, Default)]
pub(crate) struct Loops {
    /// The component that each pair stays in. Empty if there are none.
    inside: Vec<Option<u32>>,
    /// Each component's exits, by the last bound on their values.
    exits: Vec<BinaryHeap<(Worth, usize)>>,
}

/// The bits of a number that is at least 0, which order as it does.
type Worth = u64;

impl Loops {
    pub(crate) fn new(structure: &Structure, counts: &Counts) -> Self {
        let (spec, Kind::Table(table)) = (&structure.0.spec, &structure.0.kind) else {
            return Self::default();
        };
        let staying = |pair: usize| {
            let branches = table.branches_of(pair);
            let is_free = branches.iter().all(|branch| branch.reward == 0.0 && !branch.terminal);
            let is_certain = table.reward_slack == 0.0 && !branches.is_empty();
            (is_free && is_certain && counts.is_allowed(pair))
                .then(|| branches.iter().map(|branch| branch.next_state as usize))
        };
        let Ok(components) = EndComponents::new(spec, staying) else { return Self::default() };
        let mut loops = Self {
            inside: vec![None; spec.pairs()],
            exits: vec![BinaryHeap::new(); components.count()],
        };
        for state in 0..spec.states() {
            let Some(component) = components.of(state) else { continue };
            for (_, pair) in counts.allowed(state) {
                if components.contains(pair) {
                    loops.inside[pair] = Some(component as u32);
                } else {
                    loops.exits[component].push((f64::INFINITY.to_bits(), pair));
                }
            }
        }
        loops
    }

    /// The most that `pair` is worth for staying in a component; infinite if it does not. `upper`
    /// bounds the optimal value of an exit, so what it gave earlier is still a bound.
    pub(crate) fn cap(&mut self, pair: usize, mut upper: impl FnMut(usize) -> f64) -> f64 {
        let Some(&Some(component)) = self.inside.get(pair) else { return f64::INFINITY };
        let exits = &mut self.exits[component as usize];
        while let Some((earlier, exit)) = exits.pop() {
            let worth = upper(exit).max(f64::MIN_POSITIVE).to_bits().min(earlier);
            let is_best = exits.peek().is_none_or(|&(next, _)| next <= worth);
            exits.push((worth, exit));
            if is_best {
                return f64::from_bits(worth);
            }
        }
        0.0
    }
}

impl Structure {
    /// The [range of returns](kwik_mdp::return_range) that a table's possible outcomes allow, for
    /// [`Settings::with_return_range`](kwik_certify::Settings::with_return_range).
    pub fn return_range(&self, objective: Objective) -> Option<Bounds> {
        let (spec, Kind::Table(table)) = (&self.0.spec, &self.0.kind) else { return None };
        let outcomes = |state| {
            let branches = spec.pairs_of(state).flat_map(|pair| table.branches_of(pair));
            branches.map(|branch| (branch.reward, branch.continues_in()))
        };
        let objective = objective.with_minimize(false);
        let find =
            || kwik_mdp::return_range(spec.states(), outcomes, table.reward_slack, objective);
        let &(first, found) = table.returns.0.get_or_init(|| (objective, find()));
        if first == objective { found } else { find() }
    }
}
