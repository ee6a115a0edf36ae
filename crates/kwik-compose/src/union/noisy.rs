//! The union of classes, from noisy observations.

use kwik_core::{Accuracy, Error, Interval, Learner, Prediction, check};

use super::{Children, Replies, midpoint};

/// The share of `epsilon` that children get by default. Near it, the cost of teaching them
/// balances the cost of telling them apart.
const CHILD_SHARE: f64 = 0.2;
/// Memory follows the pairs of children.
const MOST_CHILDREN: usize = 4096;

/// The evidence between two children, from the rounds in which they were far apart.
#[derive(Clone, Copy, Debug, Default)]
struct Duel {
    rounds: u64,
    /// Positive when the observations lean towards the earlier child.
    lead: f64,
}

/// Learns a target that is in one of its children's classes, from noisy observations: the
/// "k meteorologists" problem.
///
/// It abstains if a live child does, or if their answers are too far apart. In the second case each
/// distant pair is scored by which of the two the observation is nearer to, and a child that falls
/// far enough behind another is ruled out.
///
/// - **Assumes** that some child answers within `D < epsilon / 3` with probability `1 - delta / 2`,
///   and noise as for [`Mean`](kwik_core::Mean).
/// - **Promises** that with probability `1 - delta` every answer is within `epsilon`.
/// - **Bound:** `sum B_i + (k - 1) m` for `k` children with bounds `B_i`, where
///   `m = ceil(8 noise² ln(2 (k - 1) / delta) / (epsilon - 3 D)²)`. No pair is scored more than `m`
///   times, and every disagreement scores a pair that holds the last survivor.
///
/// ```
/// use kwik_compose::{Expert, NoisyUnion};
/// use kwik_core::{Accuracy, Learner, Prediction};
///
/// // Three forecasts of the chance of rain. It rains on three days in four.
/// let forecasts = [0.25, 0.5, 0.75].map(|chance| Expert::new(move |(): &()| chance));
/// let mut union = NoisyUnion::from_children(Accuracy::new(0.1, 0.05)?, 0.5, 0.0, forecasts)?;
/// for rain in [1.0, 1.0, 0.0, 1.0].repeat(100) {
///     union.observe(&(), &rain)?;
/// }
/// assert_eq!(union.predict(&())?, Prediction::Known(0.75));
/// # Ok::<(), kwik_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NoisyUnion<L> {
    children: Children<L>,
    /// Two answers further apart than this are scored.
    gap: f64,
    /// The least that the right child gains on average in a scored round.
    drift: f64,
    most_rounds: u64,
    /// `duels[later][earlier]`.
    duels: Vec<Vec<Duel>>,
}

impl<L: Learner<Output = f64, Observation = f64>> NoisyUnion<L> {
    /// A union whose children are built by `children`, at a fifth of `epsilon` and half of `delta`.
    ///
    /// # Errors
    /// As [`from_children`](Self::from_children), or `children` fails.
    pub fn new(
        accuracy: Accuracy,
        noise: f64,
        children: impl FnOnce(Accuracy) -> Result<Vec<L>, Error>,
    ) -> Result<Self, Error> {
        let child_error = CHILD_SHARE * accuracy.epsilon().get();
        let each = Accuracy::new(child_error, accuracy.delta().get())?.split(2)?;
        Self::from_children(accuracy, noise, child_error, children(each)?)
    }

    /// A union of children that are already built, one of which answers within `child_error`.
    ///
    /// For fixed [`Expert`](crate::Expert)s that is how far the best may be from the target: 0 if
    /// one of them is the target.
    ///
    /// # Errors
    /// There are no children or more than 4,096, a number is negative, or `epsilon` is not above
    /// three times `child_error`.
    pub fn from_children(
        accuracy: Accuracy,
        noise: f64,
        child_error: f64,
        children: impl IntoIterator<Item = L>,
    ) -> Result<Self, Error> {
        let epsilon = accuracy.epsilon().get();
        let drift = (epsilon - 3.0 * check::non_negative("a child's error", child_error)?) / 2.0;
        if drift <= 0.0 {
            let requirement = "above three times the error of the best child";
            return Err(Error::Unattainable { epsilon, requirement });
        }
        let children = Children::new(children.into_iter().collect())?;
        let count = children.live().len();
        check::require(
            count <= MOST_CHILDREN,
            "the number of hypotheses, or children, of a union with noise",
            count as f64,
            "at most 4096",
        )?;
        let rivals = (count - 1).max(1) as f64;
        let surprise = (2.0 * rivals).ln() - accuracy.delta().get().ln();
        let rounds = 2.0 * (check::non_negative("noise", noise)? / drift).powi(2) * surprise;
        Ok(Self {
            children,
            gap: epsilon - child_error,
            drift,
            most_rounds: (rounds.ceil() as u64).max(1),
            duels: (0..count).map(|later| vec![Duel::default(); later]).collect(),
        })
    }

    /// The children not yet ruled out, each with its place among those given.
    pub fn survivors(&self) -> impl ExactSizeIterator<Item = (usize, &L)> {
        self.children.live()
    }

    fn answer(&self, replies: &Replies<f64>) -> Option<f64> {
        replies.abstainers.is_empty().then(|| midpoint(&replies.answers, self.gap)).flatten()
    }

    /// Scores every distant pair, and returns the children that have lost.
    fn score(&mut self, answers: &[(usize, f64)], observed: f64) -> Vec<usize> {
        let mut lost = vec![false; self.duels.len()];
        for (index, &(later, second)) in answers.iter().enumerate() {
            for &(earlier, first) in &answers[..index] {
                // Equality counts, or rounding could leave a child in the middle unscored.
                if lost[earlier] || lost[later] || (first - second).abs() < self.gap {
                    continue;
                }
                let duel = &mut self.duels[later][earlier];
                duel.rounds += 1;
                duel.lead += (first - second).signum() * (observed - first.midpoint(second));
                let rounds_left = self.most_rounds.saturating_sub(duel.rounds);
                if duel.lead.abs() >= self.drift * rounds_left as f64 / 2.0 {
                    lost[if duel.lead >= 0.0 { later } else { earlier }] = true;
                }
            }
        }
        (0..lost.len()).filter(|&place| lost[place]).collect()
    }
}

impl<L: Learner<Output = f64, Observation = f64>> Learner for NoisyUnion<L> {
    type Input = L::Input;
    type Output = f64;
    type Observation = f64;

    fn predict(&self, input: &L::Input) -> Result<Prediction<f64>, Error> {
        Ok(self.answer(&self.children.ask(input)?).into())
    }

    fn interval(&self, input: &L::Input) -> Result<Option<Interval>, Error> {
        self.children.interval(input)
    }

    fn observe(&mut self, input: &L::Input, observed: &f64) -> Result<(), Error> {
        check::finite("an observation", *observed)?;
        let mut replies = self.children.ask(input)?;
        if self.answer(&replies).is_some() {
            return Ok(());
        }
        if replies.abstainers.is_empty() {
            replies.ruled_out.extend(self.score(&replies.answers, *observed));
        }
        self.children.teach(replies, input, observed)
    }

    fn bound(&self) -> u64 {
        self.children.bound(self.most_rounds)
    }
}
