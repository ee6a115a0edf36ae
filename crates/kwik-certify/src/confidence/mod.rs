//! The models that are still plausible for each pair, and what planning asks of them.

mod ball;
mod count_sets;
mod intervals;

use kwik_mdp::Objective;

use crate::counts::Counts;
use crate::scale::{Scale, Side};

pub use ball::Ball;
pub use count_sets::CountSets;

/// What a pair is backed up from. Its *target* is `reward + gamma × values[next state]`, or the
/// reward alone if the episode ends.
#[derive(Clone, Copy)]
pub struct Backup<'a> {
    /// The value of each state, one step later.
    pub values: &'a [f64],
    /// The least or the greatest value of any state, on the side that is asked for.
    pub edge: f64,
    /// The discount, and the extremes at this step.
    pub scale: &'a Scale,
}

/// A pair's mean target in the most likely model, which is `elsewhere + gamma × staying × own
/// value`. Giving the loop on the pair's own state apart lets planning solve it at once.
#[derive(Clone, Copy)]
pub struct Estimate {
    /// The mean reward, plus the discounted value of the outcomes that leave the state.
    pub elsewhere: f64,
    /// The chance of staying in it.
    pub staying: f64,
}

/// For each pair, a set of models that holds the true one: for all pairs and at all times, with
/// the confidence that the sets were built for. `counts` are what they were built from.
pub trait ConfidenceSets {
    /// The least or greatest mean target in the pair's set, rounded outward.
    fn extreme(&mut self, counts: &Counts, pair: usize, side: Side, from: &Backup) -> f64;

    /// At least the optimal value of the pair's state, provided that the pair is that state's first
    /// optimal action and that `from` bounds the optimal values from above. Asking no more than
    /// that can give less than [`extreme`](Self::extreme).
    fn optimistic(&mut self, counts: &Counts, pair: usize, from: &Backup) -> f64 {
        self.extreme(counts, pair, Side::Upper, from)
    }

    /// `None` if nothing is known of `pair`, which belongs to `state`. No bound rests on this.
    fn estimate(
        &mut self,
        counts: &Counts,
        state: usize,
        pair: usize,
        from: &Backup,
    ) -> Option<Estimate>;

    /// The samples that the pair's estimate rests on: the most possible if it needs none.
    fn samples(&self, counts: &Counts, pair: usize) -> u64 {
        counts.tallies()[pair].tries
    }

    /// The states of which something is known, in order. The others keep the extreme values.
    fn informed_states(&self, counts: &Counts) -> Vec<usize>;

    /// Whether [`successors`](Self::successors) names every state whose value a backup reads, the
    /// edge aside. If not, planning takes every state to depend on every other.
    fn lists_successors(&self) -> bool {
        false
    }

    /// Shows `visit` the states that the episode may go on in, each with its estimated chance.
    fn successors(&self, _: &Counts, _pair: usize, _visit: &mut dyn FnMut(usize, f64)) {}

    /// About how many plain means one [`optimistic`](Self::optimistic) value takes as long as.
    fn effort(&self) -> i64 {
        1
    }

    /// Whether each pair's estimate rests on its own counts alone, as the approximate interval
    /// assumes.
    fn has_independent_pairs(&self) -> bool {
        false
    }

    /// Whether [`extreme`](Self::extreme) holds for any values within the scale, and is all that
    /// [`optimistic`](Self::optimistic) gives under a discount. Planning may then guess and check.
    fn holds_for_any_values(&self) -> bool {
        false
    }

    /// No episode earns less than this, whatever the chances are.
    fn least_return(&self, _: Objective) -> f64 {
        f64::NEG_INFINITY
    }

    /// The most chance that the pair's set leaves to outcomes never seen. Only a diagnosis.
    fn unseen(&self, _pair: usize) -> f64 {
        0.0
    }

    /// Whether the pair's outcomes were declared, so that something is known of it untried.
    fn is_listed(&self, _pair: usize) -> bool {
        false
    }

    /// About how many outcomes a backup of every informed pair visits.
    fn sweep_work(&self, counts: &Counts) -> u64 {
        counts.outcomes_seen() as u64
    }

    /// The distributions that pairs share, if any, each with a `share` of 0.
    fn shared_distributions(&self) -> Vec<SharedDistribution> {
        Vec::new()
    }

    /// Adds to `gaps` how far the uncertainty of each shared distribution moves a pair's bound from
    /// its estimate, times `visits`. One more entry, the last, is for all that is not shared.
    fn add_gaps(
        &mut self,
        _gaps: &mut [f64],
        _pair: usize,
        _side: Side,
        _from: &Backup,
        _visits: f64,
    ) {
    }
}

/// An unknown distribution that many pairs share, such as a die, or a family of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SharedDistribution {
    /// Its samples, including those that told only some outcomes apart. 0 for a family.
    pub samples: u64,
    /// Roughly its share of a certificate's width, from 0 to 1. A diagnosis, not a bound.
    pub share: f64,
    /// The chance of each outcome. The intervals hold together with the certificate. Empty for a
    /// family.
    pub chances: Vec<ChanceInterval>,
}

/// The chance of one outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChanceInterval {
    /// Its frequency in the samples that could tell it from the others, if there were any.
    pub estimate: Option<f64>,
    /// The chance is at least this.
    pub lower: f64,
    /// The chance is at most this.
    pub upper: f64,
}
