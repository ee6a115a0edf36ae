//! Jacobi sweeps: backups of every state from the same old values, which any number of threads can
//! share. The inner loop is a reward plus a sparse dot product.

use rayon::prelude::*;

use super::bound::Change;
use crate::Mdp;
use crate::mdp::TERMINAL;

/// The widest rows that get a loop of fixed length.
pub(super) const UNROLLED: usize = 8;

/// Calls `function::<WIDTH>`, with 0 for rows that are uneven or wider than [`UNROLLED`].
macro_rules! with_width {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        with_width!($width, $function($($argument),*), 1 2 3 4 5 6 7 8)
    };
    ($width:expr, $function:ident $arguments:tt, $($unrolled:literal)*) => {
        match $width {
            $($unrolled => $function::<$unrolled> $arguments,)*
            _ => $function::<0> $arguments,
        }
    };
}

/// Sparse rows, each with a reward.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    /// The length that all rows share, or 0.
    pub(super) width: usize,
    /// Where each row starts. Read only when the loop has no fixed length.
    pub(super) first: &'a [u32],
    pub(super) target: &'a [u32],
    pub(super) weight: &'a [f64],
    pub(super) reward: &'a [f64],
}

impl<'a> Rows<'a> {
    /// One row a pair.
    pub(super) fn of(mdp: &'a Mdp) -> Self {
        let even = mdp.widest * mdp.spec.pairs() == mdp.outcome_count();
        Self {
            width: if even { mdp.widest } else { 0 },
            first: &mdp.first_outcome,
            target: &mdp.target,
            weight: &mdp.probability,
            reward: &mdp.mean_reward,
        }
    }

    /// `values` ends in one extra 0. Terminal targets are huge, so they read it without a branch.
    /// No values at all stand for zeros, which spares reading the row.
    #[inline(always)]
    pub(super) fn value<const WIDTH: usize>(&self, row: usize, gamma: f64, values: &[f64]) -> f64 {
        let (start, length) = match WIDTH {
            0 => (self.first[row] as usize, (self.first[row + 1] - self.first[row]) as usize),
            _ => (row * WIDTH, WIDTH),
        };
        let Some(last) = values.len().checked_sub(1) else { return self.reward[row] };
        let entries =
            self.target[start..start + length].iter().zip(&self.weight[start..][..length]);
        let future: f64 = entries.map(|(&to, weight)| weight * values[last.min(to as usize)]).sum();
        self.reward[row] + gamma * future
    }

    /// The first of the best of some rows, counted from the first of them, and its value.
    #[inline(always)]
    pub(super) fn best<const WIDTH: usize>(
        &self,
        rows: std::ops::Range<usize>,
        gamma: f64,
        values: &[f64],
    ) -> (usize, f64) {
        let mut best = (0, f64::NEG_INFINITY);
        for (index, row) in rows.enumerate() {
            let value = self.value::<WIDTH>(row, gamma, values);
            best = std::hint::select_unpredictable(value > best.1, (index, value), best);
        }
        best
    }
}

/// States in one piece of work.
const CHUNK: usize = 1024;

/// Whether a sweep is long enough to repay waking other threads.
pub(super) fn is_large(mdp: &Mdp) -> bool {
    mdp.outcome_count() >= 100_000
}

/// Values and a policy, as they are improved.
pub(super) struct Sweeper<'a> {
    mdp: &'a Mdp,
    gamma: f64,
    /// One for each state, then a 0.
    pub(super) values: Vec<f64>,
    previous: Vec<f64>,
    pub(super) policy: Vec<usize>,
    chosen: Option<Chosen>,
}

impl<'a> Sweeper<'a> {
    pub(super) fn new(mdp: &'a Mdp, gamma: f64, policy: Vec<usize>) -> Self {
        let zeros = || vec![0.0; policy.len() + 1];
        Self { mdp, gamma, values: zeros(), previous: zeros(), policy, chosen: None }
    }

    /// Gives each state its best action. Also returns how many states changed theirs.
    pub(super) fn improve(&mut self) -> (Change, usize) {
        std::mem::swap(&mut self.values, &mut self.previous);
        let is_blank = self.previous.iter().all(|&value| value == 0.0);
        let old = if is_blank { &[][..] } else { &self.previous };
        let step = Backup { mdp: self.mdp, gamma: self.gamma, old };
        let width = Rows::of(self.mdp).width;
        let work = |(chunk, (new, policy)): (usize, (&mut [f64], &mut [usize]))| {
            with_width!(width, improve_chunk(step, chunk * CHUNK, new, policy))
        };
        let join = |a: (Change, usize), b: (Change, usize)| (a.0.join(b.0), a.1 + b.1);
        let (new, policy) = (&mut self.values[..self.policy.len()], &mut self.policy);
        if is_large(self.mdp) {
            let chunks = new.par_chunks_mut(CHUNK).zip(policy.par_chunks_mut(CHUNK));
            chunks.enumerate().map(work).reduce(|| (Change::NONE, 0), join)
        } else {
            work((0, (new, policy)))
        }
    }

    /// Backs up each state under the policy, straight from the table.
    pub(super) fn follow(&mut self) -> Change {
        std::mem::swap(&mut self.values, &mut self.previous);
        let step = Backup { mdp: self.mdp, gamma: self.gamma, old: &self.previous };
        let policy = &self.policy;
        each_chunk(self.mdp, &mut self.values, |first, new| follow_chunk(step, first, new, policy))
    }

    /// Copies out the policy's rows, if they are narrow, for [`Self::follow_chosen`].
    pub(super) fn choose(&mut self) {
        if self.mdp.widest <= UNROLLED {
            self.chosen.get_or_insert_with(|| Chosen::new(self.mdp)).update(self.mdp, &self.policy);
        }
    }

    /// Takes only this `share` of the last sweep's change, and makes the first value 0. No episode
    /// may end.
    pub(super) fn damp(&mut self, share: f64) {
        let (level, states) = (self.values[0], self.policy.len());
        for (new, old) in self.values[..states].iter_mut().zip(&self.previous) {
            *new = old + share * (*new - old) - level;
        }
    }

    /// Frees the copy.
    pub(super) fn forget_chosen(&mut self) {
        self.chosen = None;
    }

    /// As [`Self::follow`] but faster, for the policy as it was at the last [`Self::choose`].
    pub(super) fn follow_chosen(&mut self) -> Change {
        let Some(chosen) = &self.chosen else { return self.follow() };
        std::mem::swap(&mut self.values, &mut self.previous);
        let step = Backup { mdp: self.mdp, gamma: self.gamma, old: &self.previous };
        let Chosen { target, probability: weight, reward, .. } = chosen;
        let rows = Rows { width: self.mdp.widest, first: &[], target, weight, reward };
        each_chunk(self.mdp, &mut self.values, |first, new| {
            with_width!(rows.width, follow_chosen_chunk(step, rows, first, new))
        })
    }
}

fn each_chunk(
    mdp: &Mdp,
    values: &mut [f64],
    work: impl Fn(usize, &mut [f64]) -> Change + Sync,
) -> Change {
    let new = &mut values[..mdp.spec.states()];
    if is_large(mdp) {
        let chunks = new.par_chunks_mut(CHUNK).enumerate();
        chunks.map(|(chunk, new)| work(chunk * CHUNK, new)).reduce(|| Change::NONE, Change::join)
    } else {
        work(0, new)
    }
}

#[derive(Clone, Copy)]
struct Backup<'a> {
    mdp: &'a Mdp,
    gamma: f64,
    old: &'a [f64],
}

fn improve_chunk<const WIDTH: usize>(
    Backup { mdp, gamma, old }: Backup,
    first: usize,
    new: &mut [f64],
    policy: &mut [usize],
) -> (Change, usize) {
    let (rows, mut change, mut switched) = (Rows::of(mdp), Change::NONE, 0);
    for (state, (new, action)) in (first..).zip(new.iter_mut().zip(policy)) {
        let pairs = mdp.spec.pairs_of(state);
        if !pairs.is_empty() {
            let (best, value) = rows.best::<WIDTH>(pairs, gamma, old);
            switched += usize::from(best != *action);
            (*action, *new) = (best, value);
            change = change.join(Change::of(old.get(state).copied().unwrap_or(0.0), value));
        }
    }
    (change, switched)
}

fn follow_chunk(
    Backup { mdp, gamma, old }: Backup,
    first: usize,
    new: &mut [f64],
    policy: &[usize],
) -> Change {
    let (rows, mut change) = (Rows::of(mdp), Change::NONE);
    for (state, new) in (first..).zip(new) {
        if let Some(pair) = mdp.spec.pair(state, policy[state]) {
            *new = rows.value::<0>(pair, gamma, old);
            change = change.join(Change::of(old[state], *new));
        }
    }
    change
}

fn follow_chosen_chunk<const WIDTH: usize>(
    Backup { gamma, old, .. }: Backup,
    rows: Rows,
    first: usize,
    new: &mut [f64],
) -> Change {
    let mut change = Change::NONE;
    for (state, new) in (first..).zip(new) {
        *new = rows.value::<WIDTH>(state, gamma, old);
        change = change.join(Change::of(old[state], *new));
    }
    change
}

/// One row a state, side by side in memory and padded to one width.
struct Chosen {
    action: Vec<usize>,
    target: Vec<u32>,
    probability: Vec<f64>,
    reward: Vec<f64>,
}

impl Chosen {
    fn new(mdp: &Mdp) -> Self {
        let states = mdp.spec.states();
        Self {
            action: vec![usize::MAX; states],
            target: vec![0; states * mdp.widest],
            probability: vec![0.0; states * mdp.widest],
            reward: vec![0.0; states],
        }
    }

    fn update(&mut self, mdp: &Mdp, policy: &[usize]) {
        let width = mdp.widest;
        type Chunk<'a> = (((&'a mut [usize], &'a mut [f64]), &'a mut [u32]), &'a mut [f64]);
        let work = |(chunk, (((held, reward), target), probability)): (usize, Chunk)| {
            let places = target.chunks_mut(width).zip(probability.chunks_mut(width));
            for (i, (target, probability)) in places.enumerate() {
                let state = chunk * CHUNK + i;
                if std::mem::replace(&mut held[i], policy[state]) != policy[state]
                    && let Some(pair) = mdp.spec.pair(state, policy[state])
                {
                    reward[i] = mdp.mean_reward[pair];
                    let mut rows = mdp.rows(pair);
                    for (target, probability) in target.iter_mut().zip(probability) {
                        let copy = |row| (mdp.target[row], mdp.probability[row]);
                        (*target, *probability) = rows.next().map_or((TERMINAL, 0.0), copy);
                    }
                }
            }
        };
        let Self { action, target, probability, reward } = self;
        if is_large(mdp) {
            (action.par_chunks_mut(CHUNK).zip(reward.par_chunks_mut(CHUNK)))
                .zip(target.par_chunks_mut(CHUNK * width))
                .zip(probability.par_chunks_mut(CHUNK * width))
                .enumerate()
                .for_each(work);
        } else {
            work((0, (((action, reward), target), probability)));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn first_value<const WIDTH: usize>(rows: Rows, values: &[f64]) -> f64 {
        rows.value::<WIDTH>(0, 0.9, values)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn every_width_matches_a_plain_loop(
            entries in prop::collection::vec((prop_oneof![0..6_u32, Just(u32::MAX)], 0.0..1.0), 1..12),
            states in prop::array::uniform6(prop_oneof![-1.0..1.0, -1e300..1e300, Just(5e-324)]),
        ) {
            let mut future = 0.0;
            for &(to, weight) in &entries {
                future += weight * states.get(to as usize).unwrap_or(&0.0);
            }
            let (target, weight): (Vec<u32>, Vec<f64>) = entries.into_iter().unzip();
            let first = [0, target.len() as u32];
            let rows = Rows { width: 0, first: &first, target: &target, weight: &weight, reward: &[2.0] };
            let values = [&states[..], &[0.0]].concat();
            prop_assert_eq!(with_width!(target.len(), first_value(rows, &values)), 2.0 + 0.9 * future);
            prop_assert_eq!(first_value::<0>(rows, &values), 2.0 + 0.9 * future);
        }
    }
}
