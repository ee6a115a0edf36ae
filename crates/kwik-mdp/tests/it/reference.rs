//! Random tables, and a dense solver that shares nothing with the planner.

use kwik_mdp::{Mdp, Outcome};
use nalgebra::{DMatrix, DVector};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// `(state, action, next_state, probability, reward, terminal)`.
pub(crate) type Row = (usize, usize, usize, f64, f64, bool);

pub(crate) fn try_table(actions: &[usize], rows: &[Row]) -> Result<Mdp, kwik_mdp::Error> {
    let mut table = Mdp::builder(actions.iter().copied())?;
    for &(state, action, next_state, probability, reward, terminal) in rows {
        let outcome = Outcome::new(next_state, probability, reward).with_terminal(terminal);
        table.add(state, action, outcome)?;
    }
    table.build()
}

pub(crate) fn table(actions: &[usize], rows: &[Row]) -> Mdp {
    try_table(actions, rows).unwrap()
}

/// The seed also picks the kind of table: local or scattered, narrow or wide, ending or not,
/// with rewards of one sign or both.
pub(crate) fn random_rows(seed: u64, states: usize) -> (Vec<usize>, Vec<Row>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut pick = |choices: &[f64]| choices[random.random_range(0..choices.len())];
    let (ending, offset) = (pick(&[0.0, 0.0, 0.02, 0.5]), pick(&[0.0, -3.0, 3.0]));
    let (reach, widest) = (pick(&[3.0, 1e9]) as usize, pick(&[1.0, 2.0, 5.0, 12.0]) as usize);
    let leak = pick(&[0.0, 0.0, 0.0, 0.1]);
    let actions: Vec<usize> = (0..states).map(|_| random.random_range(1..=3)).collect();
    let mut rows = Vec::new();
    for (state, &count) in actions.iter().enumerate() {
        for action in 0..count {
            let width = random.random_range(1..=widest);
            let weights: Vec<f64> = (0..width).map(|_| random.random::<f64>().powi(3)).collect();
            for weight in &weights {
                let next_state = (state + states - 1 + random.random_range(0..reach)) % states;
                let probability = (1.0 - leak) * weight / weights.iter().sum::<f64>();
                let reward = offset + random.random_range(-1.0..1.0);
                rows.push((
                    state,
                    action,
                    next_state,
                    probability,
                    reward,
                    random.random_bool(ending),
                ));
            }
            rows.push((state, action, state, leak, offset, true));
        }
    }
    (actions, rows)
}

pub(crate) fn random_table(seed: u64, states: usize) -> Mdp {
    let (actions, rows) = random_rows(seed, states);
    table(&actions, &rows)
}

/// Solves the policy's linear equations by LU.
pub(crate) fn policy_values(mdp: &Mdp, policy: &[usize], gamma: f64) -> Vec<f64> {
    let states = mdp.spec().states();
    let (mut matrix, mut rewards) = (DMatrix::identity(states, states), DVector::zeros(states));
    for (state, &action) in policy.iter().enumerate() {
        for outcome in mdp.outcomes(state, action) {
            rewards[state] += outcome.probability * outcome.reward;
            if !outcome.terminal {
                matrix[(state, outcome.next_state)] -= gamma * outcome.probability;
            }
        }
    }
    matrix.lu().solve(&rewards).unwrap().as_slice().to_vec()
}

/// Howard's policy iteration. At gamma 1 every policy must end.
pub(crate) fn optimal_values(mdp: &Mdp, gamma: f64) -> Vec<f64> {
    let least_ending = if gamma < 1.0 { 0.0 } else { 1e-3 };
    let mut policy = vec![0; mdp.spec().states()];
    loop {
        let (values, before) = (policy_values(mdp, &policy, gamma), policy.clone());
        let worth = |state, action| -> f64 {
            let future = |o: Outcome| if o.terminal { 0.0 } else { gamma * values[o.next_state] };
            mdp.outcomes(state, action).map(|o| o.probability * (o.reward + future(o))).sum()
        };
        for (state, chosen) in policy.iter_mut().enumerate() {
            for action in 0..mdp.spec().actions(state) {
                if worth(state, action)
                    > worth(state, *chosen) + 1e-13 / (1.0 - gamma).max(least_ending)
                {
                    *chosen = action;
                }
            }
        }
        if policy == before {
            return values;
        }
    }
}
