//! What one state-action pair has led to.

/// How often a pair has had one outcome: a next state with its terminal flag.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OutcomeCount {
    /// Where the step led.
    pub next_state: usize,
    /// Whether the task ended.
    pub terminal: bool,
    /// How often.
    pub count: u64,
    /// The mean of the rewards that came with it.
    pub mean_reward: f64,
}

/// One next state with its terminal flag, and the rewards that came with it.
///
/// Rewards are summed as differences from the first, so a constant reward stays exact.
#[derive(Clone, Debug, PartialEq)]
pub struct OutcomeTally {
    /// Where the step led.
    pub next_state: u32,
    /// Whether the task ended.
    pub terminal: bool,
    /// How often.
    pub count: u64,
    /// The first reward seen.
    pub first_reward: f64,
    /// The sum of the rewards' differences from the first.
    pub difference_sum: f64,
    /// The sum of their squares.
    pub difference_squares: f64,
}

impl OutcomeTally {
    #[inline]
    pub(crate) fn key(&self) -> (u32, bool) {
        (self.next_state, self.terminal)
    }

    /// The state that the episode goes on in, if it does.
    #[inline]
    pub fn continues_in(&self) -> Option<usize> {
        (!self.terminal).then_some(self.next_state as usize)
    }

    /// Whether the outcome has come with two different rewards.
    #[inline]
    pub fn reward_varies(&self) -> bool {
        self.difference_squares > 0.0
    }

    /// The mean of its rewards.
    #[inline]
    pub fn mean_reward(&self) -> f64 {
        if self.reward_varies() {
            self.first_reward + self.difference_sum / self.count as f64
        } else {
            self.first_reward
        }
    }

    /// The mean and the variance of the rewards, both rounded up.
    #[inline]
    pub fn reward_moments(&self) -> (f64, f64) {
        if !self.reward_varies() {
            return (self.first_reward, 0.0);
        }
        // A sum of n terms errs by at most n roundings of its terms' total size.
        let count = self.count as f64;
        let (shift, square) = (self.difference_sum / count, self.difference_squares / count);
        let rounding = 4.0 * count * f64::EPSILON;
        let variance = (square - shift * shift).max(0.0) + rounding * square;
        (self.first_reward + shift + rounding * square.sqrt(), variance)
    }

    /// Adds the samples of `other`, which has the same key.
    fn absorb(&mut self, other: &Self) {
        let shift = other.first_reward - self.first_reward;
        self.count += other.count;
        if shift != 0.0 || other.reward_varies() {
            self.difference_sum += other.difference_sum + other.count as f64 * shift;
            self.difference_squares += other.squares(-self.first_reward).max(f64::MIN_POSITIVE);
        }
    }

    /// The sum of `(reward + offset)²` over this outcome's samples.
    #[inline]
    pub fn squares(&self, offset: f64) -> f64 {
        let first = self.first_reward + offset;
        first * (self.count as f64 * first + 2.0 * self.difference_sum) + self.difference_squares
    }
}

/// The outcomes of one pair, sorted so that nothing depends on the order they came in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    /// The samples in all.
    pub tries: u64,
    /// By next state, and then by terminal flag.
    pub outcomes: Vec<OutcomeTally>,
}

impl Tally {
    /// Counts a sample, and says whether its outcome is new.
    #[inline]
    pub fn add(&mut self, next_state: u32, terminal: bool, reward: f64) -> bool {
        self.tries += 1;
        match self.outcomes.binary_search_by_key(&(next_state, terminal), OutcomeTally::key) {
            Ok(index) => {
                let outcome = &mut self.outcomes[index];
                outcome.count += 1;
                if reward != outcome.first_reward {
                    let difference = reward - outcome.first_reward;
                    outcome.difference_sum += difference;
                    // A square that underflows must still mark the reward as varying.
                    outcome.difference_squares += (difference * difference).max(f64::MIN_POSITIVE);
                }
                false
            }
            Err(index) => {
                // Most pairs have very few outcomes, so grow no faster than doubling.
                if self.outcomes.len() < 4 {
                    self.outcomes.reserve_exact(1);
                }
                let outcome = OutcomeTally {
                    next_state,
                    terminal,
                    count: 1,
                    first_reward: reward,
                    difference_sum: 0.0,
                    difference_squares: 0.0,
                };
                self.outcomes.insert(index, outcome);
                true
            }
        }
    }

    /// Counts all the samples of `outcome`, and says whether it is new.
    pub(crate) fn add_all(&mut self, outcome: &OutcomeTally) -> bool {
        self.tries += outcome.count;
        let place = self.outcomes.binary_search_by_key(&outcome.key(), OutcomeTally::key);
        match place {
            Ok(index) => self.outcomes[index].absorb(outcome),
            Err(index) => self.outcomes.insert(index, outcome.clone()),
        }
        place.is_err()
    }

    /// Whether some outcome has come with two different rewards.
    #[inline]
    pub fn reward_varies(&self) -> bool {
        self.outcomes.iter().any(OutcomeTally::reward_varies)
    }

    /// Whether every try so far has had the same result.
    #[inline]
    pub fn is_constant(&self) -> bool {
        self.outcomes.len() <= 1 && !self.reward_varies()
    }

    /// The mean of `reward + gamma × value of the next state` over the samples.
    #[inline]
    pub fn mean_target(&self, gamma: f64, value: impl Fn(usize) -> f64) -> f64 {
        let sum: f64 = (self.outcomes.iter())
            .map(|outcome| {
                let future = outcome.continues_in().map_or(0.0, |next| gamma * value(next));
                outcome.count as f64 * (outcome.first_reward + future) + outcome.difference_sum
            })
            .sum();
        sum / self.tries as f64
    }

    /// The least mean target of any outcome, with the state that it goes on in, if there are several.
    #[inline]
    pub fn worst_outcome(&self, gamma: f64, values: &[f64]) -> Option<(f64, Option<usize>)> {
        let targets = self.outcomes.iter().map(|outcome| {
            let next = outcome.continues_in();
            (outcome.mean_reward() + next.map_or(0.0, |next| gamma * values[next]), next)
        });
        targets.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| self.outcomes.len() > 1)
    }

    /// The mean of all the pair's rewards.
    pub fn mean_reward(&self) -> f64 {
        let tries = self.tries as f64;
        self.outcomes
            .iter()
            .map(|outcome| outcome.count as f64 / tries * outcome.mean_reward())
            .sum()
    }

    /// Shows `visit` the states that episodes have gone on in, each with its share of the tries.
    pub fn successors(&self, visit: &mut dyn FnMut(usize, f64)) {
        for outcome in &self.outcomes {
            if let Some(next) = outcome.continues_in() {
                visit(next, outcome.count as f64 / self.tries as f64);
            }
        }
    }

    /// The variance of `weight × reward + future(index of the outcome)` over the samples.
    pub fn variance(&self, weight: f64, future: impl Fn(usize) -> f64) -> f64 {
        let samples = self.outcomes.iter().enumerate().map(|(index, outcome)| {
            let (mean, variance) = outcome.reward_moments();
            (outcome.count as f64 / self.tries as f64, weight * mean + future(index), variance)
        });
        let mean: f64 = samples.clone().map(|(share, target, _)| share * target).sum();
        samples
            .map(|(share, target, within)| {
                share * ((target - mean).powi(2) + weight * weight * within)
            })
            .sum()
    }

    /// The share of tries that stayed in `state`.
    #[inline]
    pub fn staying_share(&self, state: usize) -> f64 {
        let staying = self.outcomes.iter().find(|outcome| outcome.continues_in() == Some(state));
        staying.map_or(0.0, |outcome| outcome.count as f64 / self.tries as f64)
    }
}
