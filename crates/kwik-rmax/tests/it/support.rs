use std::num::NonZeroU64;

use kwik_mdp::{Mdp, Outcome, Simulator};
use kwik_rmax::{
    Agent, Certificate, Delta, Discount, Epsilon, Experience, Objective, Run, Settings, Transition,
};

use crate::trial::{Failure, holds_in};

/// State, action, next state, probability, reward and terminal.
pub(crate) type Row = (usize, usize, usize, f64, f64, bool);

pub(crate) fn gamma(value: f64) -> Discount {
    Discount::new(value).unwrap()
}

pub(crate) fn settings(discount: f64) -> Settings {
    Settings::new(gamma(discount), Delta::new(0.05).unwrap())
}

pub(crate) fn aiming(discount: f64, epsilon: f64) -> Settings {
    settings(discount).with_epsilon(Epsilon::new(epsilon).unwrap())
}

pub(crate) fn blank(task: &Mdp) -> Experience {
    Experience::new(task.spec().clone())
}

pub(crate) fn going_on(state: usize, action: usize, reward: f64, next_state: usize) -> Transition {
    Transition { state, action, reward, next_state, terminal: false }
}

/// A task that starts in state 0.
pub(crate) fn table(actions: &[usize], rows: impl IntoIterator<Item = Row>) -> Mdp {
    let mut builder = Mdp::builder(actions.iter().copied()).unwrap();
    for (state, action, next, chance, reward, terminal) in rows {
        builder
            .add(state, action, Outcome::new(next, chance, reward).with_terminal(terminal))
            .unwrap();
    }
    builder.start([(0, 1.0)]).unwrap();
    builder.build().unwrap()
}

pub(crate) fn with_rewards(task: &Mdp, change: impl Fn(f64) -> f64) -> Mdp {
    let actions: Vec<_> =
        (0..task.spec().states()).map(|state| task.spec().actions(state)).collect();
    let mut rows = Vec::new();
    for (state, &count) in actions.iter().enumerate() {
        for action in 0..count {
            rows.extend(task.outcomes(state, action).map(|o| {
                (state, action, o.next_state, o.probability, change(o.reward), o.terminal)
            }));
        }
    }
    table(&actions, rows)
}

pub(crate) const SMALL_LAKE: [&str; 4] = ["SFFF", "FHFH", "FFFH", "HFFG"];
pub(crate) const LARGE_LAKE: [&str; 8] = [
    "SFFFFFFF", "FFFFFFFF", "FFFHFFFF", "FFFFFHFF", "FFFHFFFF", "FHHFFFHF", "FHFFHFHF", "FFFHFFFG",
];

/// FrozenLake: a move goes ahead or to either side with a third each. Actions are left, down, right, up.
pub(crate) fn lake(map: &[&str]) -> Mdp {
    let (side, cells) = (map.len(), map.concat().into_bytes());
    let ends = |cell: usize| b"HG".contains(&cells[cell]);
    let mut rows = Vec::new();
    for (cell, action, slip) in (0..cells.len() * 12).map(|i| (i / 12, i / 3 % 4, i % 3)) {
        let (row, column) = (cell / side, cell % side);
        let next = match (action + slip + 3) % 4 {
            _ if ends(cell) => cell,
            0 => cell - usize::from(column > 0),
            1 => cell + side * usize::from(row + 1 < side),
            2 => cell + usize::from(column + 1 < side),
            _ => cell - side * usize::from(row > 0),
        };
        let reward = f64::from(!ends(cell) && cells[next] == b'G');
        rows.push((cell, action, next, 1.0 / 3.0, reward, ends(next)));
    }
    table(&vec![4; cells.len()], rows)
}

/// One agent of each kind.
pub(crate) fn all_agents(task: &Mdp, discount: f64) -> [Agent; 3] {
    [
        Agent::interval(blank(task), settings(discount)).unwrap(),
        Agent::interval(blank(task), aiming(discount, 1e-4)).unwrap(),
        Agent::rmax(blank(task), settings(discount), 100).unwrap(),
    ]
}

pub(crate) fn run(agent: Agent, task: &Mdp, seed: u64, steps: u64, episode_limit: u64) -> Run {
    let mut run = Run::new(agent).with_episode_limit(NonZeroU64::new(episode_limit).unwrap());
    run.advance(&mut Simulator::new(task.clone(), seed), steps).unwrap();
    run
}

/// Whether the bounds hold the policy's value and the optimal one, in every state and at the start.
pub(crate) fn holds(
    certificate: &Certificate,
    task: &Mdp,
    objective: impl Into<Objective>,
) -> Result<bool, Failure> {
    holds_in(certificate, task, objective, &Vec::from_iter((0..task.spec().states()).map(Some)))
}
