//! Checks a declared start distribution against the starts that come.

/// The chance, over a whole run, of refusing a true declaration.
const FALSE_ALARM: f64 = 1e-9;

#[derive(Debug, PartialEq)]
pub(super) enum Mismatch {
    /// The declaration gives this start no chance.
    Impossible,
    /// After this many starts, their frequencies rule the declaration out.
    Frequencies(u64),
}

/// A sequential likelihood-ratio test of a declared start distribution.
///
/// The ratio of the Krichevsky-Trofimov forecast to the declared distribution is a martingale if the
/// declaration is true. By Ville's inequality it then ever passes `x` with a chance of at most `1 / x`.
#[derive(Default)]
pub(super) struct StartCheck {
    counts: Vec<f64>,
    starts: u64,
    log_ratio: f64,
}

impl StartCheck {
    pub(super) fn observe(
        &mut self,
        declared: &[(usize, f64)],
        state: usize,
    ) -> Result<(), Mismatch> {
        let place = declared.binary_search_by_key(&state, |&(state, _)| state);
        let place = place.map_err(|_| Mismatch::Impossible)?;
        self.counts.resize(declared.len(), 0.0);
        let forecast =
            (self.counts[place] + 0.5) / (self.starts as f64 + 0.5 * declared.len() as f64);
        self.log_ratio += (forecast / declared[place].1).ln();
        self.counts[place] += 1.0;
        self.starts += 1;
        if self.log_ratio > -FALSE_ALARM.ln() {
            Err(Mismatch::Frequencies(self.starts))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn watch(true_chance: f64, seed: u64) -> Result<(), Mismatch> {
        let (mut check, mut random) =
            (StartCheck::default(), Xoshiro256PlusPlus::seed_from_u64(seed));
        (0..5000).try_for_each(|_| {
            check.observe(&[(0, 0.7), (1, 0.3)], random.random_bool(true_chance).into())
        })
    }

    #[test]
    fn only_a_false_declaration_is_refused() {
        for seed in 0..100 {
            assert_eq!(watch(0.3, seed), Ok(()));
            assert!(matches!(watch(0.4, seed), Err(Mismatch::Frequencies(_))));
            assert!(matches!(watch(0.0, seed), Err(Mismatch::Frequencies(..100))));
        }
        assert_eq!(StartCheck::default().observe(&[(0, 1.0)], 1), Err(Mismatch::Impossible));
    }
}
