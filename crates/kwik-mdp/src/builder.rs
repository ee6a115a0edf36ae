//! Checks outcomes and puts them in order.

use std::ops::Range;
use std::sync::OnceLock;

use crate::mdp::TERMINAL;
use crate::sum::Sum;
use crate::{Bounds, Error, MAX_OUTCOMES, Mdp, Outcome, Rescaled, Spec, sum};

/// Sums this near 1 come from arithmetic, and are scaled without comment.
const ARITHMETIC_ROUNDING: f64 = 1e-9;

/// Collects the outcomes of an [`Mdp`]. The order in which they are added makes no difference.
#[derive(Debug, Clone)]
pub struct MdpBuilder {
    spec: Spec,
    rounding: f64,
    /// One entry a pair, or none if no pair is barred.
    allowed: Vec<bool>,
    pair: Vec<u32>,
    target: Vec<u32>,
    probability: Vec<f64>,
    reward: Vec<f64>,
}

/// Every outcome of a table, as a compressed sparse row matrix with a row for each state-action pair.
#[derive(Debug, Clone, Default)]
pub struct SparseRows {
    /// Where each pair's outcomes start, and then how many there are in all.
    pub first: Vec<u32>,
    /// The state that each outcome reaches.
    pub next_state: Vec<u32>,
    /// Its chance, which is above 0.
    pub probability: Vec<f64>,
    /// Its reward.
    pub reward: Vec<f64>,
    /// For each state, whether the episode ends on entering it.
    pub is_terminal: Vec<bool>,
}

impl Mdp {
    /// Starts a table with one state for each item of `actions_per_state`.
    ///
    /// # Errors
    /// As [`Spec::new`].
    pub fn builder(
        actions_per_state: impl IntoIterator<Item = usize>,
    ) -> Result<MdpBuilder, Error> {
        MdpBuilder::new(actions_per_state)
    }
}

impl MdpBuilder {
    pub(crate) fn new(actions_per_state: impl IntoIterator<Item = usize>) -> Result<Self, Error> {
        Ok(Self {
            spec: Spec::new(actions_per_state, Bounds::ZERO)?,
            rounding: ARITHMETIC_ROUNDING,
            allowed: Vec::new(),
            pair: Vec::new(),
            target: Vec::new(),
            probability: Vec::new(),
            reward: Vec::new(),
        })
    }

    /// The states and actions.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Adds an outcome of `action` in `state`. Outcomes with the same next state stay separate,
    /// and one with probability 0 is left out.
    ///
    /// # Errors
    /// If a state or the action does not exist, a number is invalid, an outcome that is not
    /// terminal enters a state without actions, or the table is full.
    pub fn add(&mut self, state: usize, action: usize, outcome: Outcome) -> Result<(), Error> {
        let Outcome { next_state, probability, reward, terminal } = outcome;
        self.spec.check_state(state)?;
        let pair = self.spec.pair(state, action).ok_or(Error::NoSuchAction { state, action })?;
        self.check(state, action, outcome)?;
        if probability == 0.0 {
            return Ok(());
        }
        if self.pair.len() == MAX_OUTCOMES {
            return Err(Error::TooManyOutcomes(MAX_OUTCOMES + 1));
        }
        self.pair.push(pair as u32);
        self.target.push(next_state as u32 | if terminal { TERMINAL } else { 0 });
        self.probability.push(probability);
        // Adding zero turns -0 into 0, so that equal tables have equal bits.
        self.reward.push(reward + 0.0);
        Ok(())
    }

    #[inline]
    fn check(&self, state: usize, action: usize, outcome: Outcome) -> Result<(), Error> {
        let Outcome { next_state, probability, reward, terminal } = outcome;
        self.spec.check_state(next_state)?;
        if !(0.0..=1.0 + ARITHMETIC_ROUNDING).contains(&probability) {
            Err(Error::Probability { state, action, probability })
        } else if !reward.is_finite() {
            Err(Error::Reward { state, action, reward })
        } else if !terminal && probability > 0.0 && self.spec.actions(next_state) == 0 {
            Err(Error::DeadEnd { state, action, next_state })
        } else {
            Ok(())
        }
    }

    /// Bars `action` in `state`: it keeps its number, and is never taken. It needs no outcomes,
    /// and any that it is given are dropped.
    ///
    /// # Errors
    /// If the state or the action does not exist, or the state would have no action left.
    pub fn bar(&mut self, state: usize, action: usize) -> Result<(), Error> {
        self.spec.check_state(state)?;
        let pair = self.spec.pair(state, action).ok_or(Error::NoSuchAction { state, action })?;
        self.allowed.resize(self.spec.pairs(), true);
        if !self.spec.pairs_of(state).rev().any(|other| other != pair && self.allowed[other]) {
            return Err(Error::AllBarred(state));
        }
        self.allowed[pair] = false;
        Ok(())
    }

    /// Sets the start distribution. Without one, every episode starts in state 0.
    ///
    /// # Errors
    /// As [`Spec::with_start`].
    pub fn start(&mut self, weights: impl IntoIterator<Item = (usize, f64)>) -> Result<(), Error> {
        self.spec = self.spec.clone().with_start(weights)?;
        Ok(())
    }

    /// Accepts probabilities that sum to within `rounding` of 1, in place of the default 1e-9.
    /// They are scaled to sum to 1, and [`Mdp::rescaled`] says so.
    ///
    /// # Errors
    /// [`Error::Rounding`] unless `0 <= rounding < 1`.
    pub fn allow_rounding(&mut self, rounding: f64) -> Result<(), Error> {
        if !(0.0..1.0).contains(&rounding) {
            return Err(Error::Rounding(rounding));
        }
        // The margin lets 0.33 + 0.33 + 0.33 pass at 0.01.
        self.rounding = rounding + 4.0 * f64::EPSILON;
        Ok(())
    }

    /// Finishes the table.
    ///
    /// # Errors
    /// [`Error::ProbabilitySum`] for the first pair whose probabilities do not sum to 1, and
    /// [`Error::StartWithoutActions`] if the default start has no actions.
    pub fn build(mut self) -> Result<Mdp, Error> {
        self.drop_barred_outcomes();
        let first_outcome = self.group_by_pair();
        self.assemble(first_outcome)
    }

    /// Finishes the table with these outcomes, in place of any that were added or barred. It takes
    /// over their memory.
    ///
    /// # Errors
    /// [`Error::RowShape`] if they do not fit the pairs, or as [`add`](Self::add) and
    /// [`build`](Self::build).
    pub fn build_rows(mut self, rows: SparseRows) -> Result<Mdp, Error> {
        let SparseRows { first, next_state: mut target, probability, reward, is_terminal } = rows;
        let (pairs, outcomes) = (self.spec.pairs(), target.len());
        let fits = first.len() == pairs + 1 && first[0] == 0 && first.is_sorted();
        if outcomes > MAX_OUTCOMES {
            return Err(Error::TooManyOutcomes(outcomes));
        } else if !fits || [first[pairs] as usize, probability.len(), reward.len()] != [outcomes; 3]
        {
            return Err(Error::RowShape { pairs, outcomes });
        }
        let states = self.spec.states();
        let ends = |state: usize| is_terminal.get(state) == Some(&true);
        // Whole columns are checked first, which is far quicker than each outcome.
        let is_sound = probability.iter().fold(true, |all, &it| all & (it > 0.0) & (it <= 1.0))
            && reward.iter().fold(true, |all, it| all & it.is_finite())
            && target.iter().max().is_none_or(|&last| (last as usize) < states)
            && (0..states).all(|state| ends(state) || self.spec.actions(state) > 0);
        for state in (0..states).filter(|_| !is_sound) {
            for (action, pair) in self.spec.pairs_of(state).enumerate() {
                for row in first[pair] as usize..first[pair + 1] as usize {
                    let (next, probability) = (target[row] as usize, probability[row]);
                    let outcome = Outcome::new(next, probability, reward[row]);
                    self.check(state, action, outcome.with_terminal(ends(next)))?;
                    if probability == 0.0 {
                        return Err(Error::Probability { state, action, probability });
                    }
                }
            }
        }
        target.iter_mut().for_each(|next| *next |= u32::from(ends(*next as usize)) * TERMINAL);
        (self.target, self.probability, self.reward) = (target, probability, reward);
        self.allowed.clear();
        self.assemble(first)
    }

    fn assemble(mut self, first_outcome: Vec<u32>) -> Result<Mdp, Error> {
        if self.spec.start().is_none() {
            self.start([(0, 1.0)])?;
        }
        let (lowest, highest) = extremes(&self.reward);
        let mut mdp = Mdp {
            mean_reward: Vec::with_capacity(self.spec.pairs()),
            spec: self.spec,
            allowed: self.allowed,
            first_outcome,
            target: self.target,
            probability: self.probability,
            reward: self.reward,
            widest: 0,
            ending: (1.0, 0.0),
            rescaled: None,
            thresholds: OnceLock::new(),
        };
        let mut scratch = Vec::new();
        for state in 0..mdp.spec.states() {
            for (action, pair) in mdp.spec.pairs_of(state).enumerate() {
                if mdp.allowed.get(pair) == Some(&false) {
                    mdp.mean_reward.push(f64::NEG_INFINITY);
                    continue;
                }
                let rows = mdp.rows(pair);
                let sum = if let [only] = mdp.probability[rows.clone()] {
                    only
                } else {
                    sort_outcomes(&mut mdp, rows.clone(), &mut scratch);
                    sum::compensated(mdp.probability[rows.clone()].iter().copied())
                };
                if sum == 0.0 || (sum - 1.0).abs() > self.rounding {
                    return Err(Error::ProbabilitySum { state, action, sum });
                }
                normalise(&mut mdp, pair, Rescaled { pairs: 1, state, action, sum });
                summarise(&mut mdp, rows);
            }
        }
        mdp.spec = mdp.spec.with_reward_range(Bounds::new(lowest, highest)?);
        Ok(mdp)
    }

    fn drop_barred_outcomes(&mut self) {
        if !self.allowed.is_empty() {
            let kept: Vec<bool> = self.pair.iter().map(|&p| self.allowed[p as usize]).collect();
            retain(&mut self.pair, &kept);
            retain(&mut self.target, &kept);
            retain(&mut self.probability, &kept);
            retain(&mut self.reward, &kept);
        }
    }

    /// A counting sort, one column at a time so that the table is never held twice.
    fn group_by_pair(&mut self) -> Vec<u32> {
        let mut places = std::mem::take(&mut self.pair);
        let mut first_outcome = vec![0_u32; self.spec.pairs() + 1];
        for &pair in &places {
            first_outcome[pair as usize + 1] += 1;
        }
        for pair in 0..self.spec.pairs() {
            first_outcome[pair + 1] += first_outcome[pair];
        }
        if !places.is_sorted() {
            let mut free = first_outcome.clone();
            for place in &mut places {
                let next = &mut free[*place as usize];
                *place = *next;
                *next += 1;
            }
            scatter(&mut self.target, &places);
            scatter(&mut self.probability, &places);
            scatter(&mut self.reward, &places);
        }
        first_outcome
    }
}

/// The least and the greatest of some numbers.
fn extremes(numbers: &[f64]) -> (f64, f64) {
    numbers.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &x| {
        (if x < low { x } else { low }, if x > high { x } else { high })
    })
}

fn retain<T>(column: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    column.retain(|_| kept.next() == Some(&true));
}

fn scatter<T: Copy + Default>(column: &mut Vec<T>, places: &[u32]) {
    let mut moved = vec![T::default(); column.len()];
    for (&cell, &place) in column.iter().zip(places) {
        moved[place as usize] = cell;
    }
    *column = moved;
}

/// One order for a pair's outcomes makes sums and samples independent of how they were added.
fn sort_outcomes(mdp: &mut Mdp, rows: Range<usize>, scratch: &mut Vec<(u32, f64, f64)>) {
    if mdp.target[rows.clone()].is_sorted_by(|a, b| a < b) {
        return;
    }
    scratch.clear();
    scratch.extend(rows.clone().map(|i| (mdp.target[i], mdp.reward[i], mdp.probability[i])));
    // This sort merges the runs that are in order already.
    scratch
        .sort_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.total_cmp(&b.1).then(a.2.total_cmp(&b.2))));
    for (i, &outcome) in rows.zip(scratch.iter()) {
        (mdp.target[i], mdp.reward[i], mdp.probability[i]) = outcome;
    }
}

fn normalise(mdp: &mut Mdp, pair: usize, this: Rescaled) {
    if sum::is_one(this.sum) {
        return;
    }
    let rows = mdp.rows(pair);
    mdp.probability[rows].iter_mut().for_each(|probability| *probability /= this.sum);
    let distance = |rescaled: Rescaled| (rescaled.sum - 1.0).abs();
    if distance(this) > ARITHMETIC_ROUNDING {
        mdp.rescaled = Some(mdp.rescaled.map_or(this, |before| {
            let furthest = if distance(this) > distance(before) { this } else { before };
            Rescaled { pairs: before.pairs + 1, ..furthest }
        }));
    }
}

/// Records what the planner needs to know of a pair.
fn summarise(mdp: &mut Mdp, rows: Range<usize>) {
    let (mut mean_reward, mut ending) = (Sum::default(), Sum::default());
    let (chances, rewards) = (&mdp.probability[rows.clone()], &mdp.reward[rows.clone()]);
    for ((&chance, &reward), &next) in chances.iter().zip(rewards).zip(&mdp.target[rows.clone()]) {
        if reward != 0.0 {
            mean_reward.add(sum::weighted(chance, reward));
        }
        if next >= TERMINAL {
            ending.add(chance);
        }
    }
    mdp.mean_reward.push(mean_reward.get());
    let ending = ending.get();
    if ending < mdp.ending.0 || ending > mdp.ending.1 {
        mdp.ending = (mdp.ending.0.min(ending), mdp.ending.1.max(ending));
    }
    mdp.widest = mdp.widest.max(rows.len());
}
