//! One run of one candidate, and what carries it out.

use kwik_env::Identity;
use kwik_runtime::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Any language's generator takes a seed of 31 bits.
const LOW_BITS: u64 = (1 << 31) - 1;

/// One run of one candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replication {
    /// The candidate's place in the list.
    pub candidate: usize,
    /// Which of its replications this is, from 0.
    pub index: u64,
    /// It is the same for every candidate, and differs from index to index.
    pub seed: u64,
}

impl Replication {
    /// A replication of a job that was given `job_seed`.
    pub fn new(candidate: usize, index: u64, job_seed: u64) -> Self {
        // Weak generators give related draws for neighbouring seeds. Each step here is one-to-one.
        let offset = job_seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33;
        let scramble = |seed: u64, odd: u64| (seed ^ (seed >> 15)).wrapping_mul(odd) & LOW_BITS;
        let low = [0x2c1b_3c6d, 0x297a_2d39]
            .into_iter()
            .fold(index.wrapping_add(offset) & LOW_BITS, scramble);
        Self { candidate, index, seed: (index & !LOW_BITS) | (low ^ (low >> 15)) }
    }
}

/// What one worker makes replications with.
pub trait Simulator: Send {
    /// What is asked of all the replications of a round.
    type Order: Clone + Send + Sync + Serialize + DeserializeOwned;
    /// What one of them gives.
    type Outcome: Send + Serialize + DeserializeOwned;

    /// The outcome must depend only on `order` and `at`. It is `None` if the user asked to stop.
    ///
    /// # Errors
    /// If the simulation fails.
    fn replicate(
        &mut self,
        order: &mut Self::Order,
        at: Replication,
    ) -> Result<Option<Self::Outcome>>;

    /// The environment, which must be the same on every worker.
    fn identity(&self) -> Option<Identity> {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn seeds_are_small_and_distinct_and_other_jobs_have_others() {
        let seeds =
            |job| (0..20_000).map(|it| Replication::new(0, it, job).seed).collect::<BTreeSet<_>>();
        assert!(seeds(0).len() == 20_000 && seeds(0).last() < Some(&(1 << 31)));
        assert!(seeds(0).is_disjoint(&seeds(1)));
        assert_ne!(Replication::new(0, 1 << 31, 0).seed, Replication::new(0, 0, 0).seed);
    }

    /// A saved selection goes on with the seeds that it would have had.
    #[test]
    fn the_seeds_are_pinned() {
        assert_eq!(
            [Replication::new(0, 0, 0).seed, Replication::new(3, 5, 7).seed],
            [117_930_986, 685_605_679]
        );
    }
}
