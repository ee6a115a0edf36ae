//! How many flips make the frequency of heads accurate, by exact binomial tails.

use statrs::function::erf::erfc_inv;
use statrs::function::factorial::ln_binomial;

use super::FLIP_NOISE;
use crate::{Accuracy, hoeffding};

/// Past this many flips by Hoeffding's inequality, the search costs more than a tenth of a second.
const SEARCH_LIMIT: u64 = 100_000;
/// A tail is summed until the bound on its remainder is this small a share of it.
const TAIL_PRECISION: f64 = 1e-6;

/// A number of flips after which the frequency meets `accuracy`, whatever the coin.
pub(super) fn flips_needed(accuracy: Accuracy) -> u64 {
    let (epsilon, delta) = (accuracy.epsilon().get(), accuracy.delta().get());
    let enough = hoeffding::samples(accuracy, FLIP_NOISE);
    if enough > SEARCH_LIMIT {
        return enough;
    }
    // The chance of a miss is not monotone in the flips, so each count is tried in turn, from a
    // little below the normal approximation.
    let normal = (erfc_inv(delta) / epsilon).powi(2) / 2.0;
    (hoeffding::round_up(0.9 * normal)..enough)
        .find(|&flips| miss_chances(flips, epsilon).all(|chance| chance <= delta))
        .unwrap_or(enough)
}

/// The chance that the frequency misses by `epsilon`, for each coin where that chance peaks.
///
/// The peaks are where `epsilon` below the coin is exactly a possible frequency, and their mirror
/// images. Coins near one half miss most, and come first.
fn miss_chances(flips: u64, epsilon: f64) -> impl Iterator<Item = f64> {
    let count = flips as f64;
    // Rounding down keeps a product such as 2 × 105 × 0.1 from landing just above 21.
    let gap = (2.0 * count * epsilon * (1.0 - 4.0 * f64::EPSILON)).ceil() as u64;
    let middle = (count * (0.5 - epsilon)) as u64;
    (middle..flips).chain(0..middle).filter_map(move |low| {
        let chance = low as f64 / count + epsilon;
        (chance < 1.0).then(|| {
            let too_few_tails = flips.checked_sub(low + gap);
            lower_tail(low, flips, chance)
                + too_few_tails.map_or(0.0, |tails| lower_tail(tails, flips, 1.0 - chance))
        })
    })
}

/// A tight upper bound on the chance of at most `most` hits, for `most` below the mean.
fn lower_tail(most: u64, flips: u64, chance: f64) -> f64 {
    let (hits, misses) = (most as f64, (flips - most) as f64);
    let log_last = ln_binomial(flips, most) + hits * chance.ln() + misses * (-chance).ln_1p();
    let odds = (1.0 - chance) / chance;
    let (mut term, mut sum) = (1.0, 1.0);
    for hits in (1..=most).rev() {
        // The ratio falls at each step, so a geometric series bounds what is left.
        let ratio = odds * hits as f64 / (flips - hits + 1) as f64;
        term *= ratio;
        if term <= TAIL_PRECISION * sum * (1.0 - ratio) {
            break;
        }
        sum += term;
    }
    log_last.exp() * sum * (1.0 + 2.0 * TAIL_PRECISION)
}

#[cfg(test)]
mod tests {
    use super::miss_chances;

    #[test]
    fn more_flips_can_miss_more_often() {
        let worst = |flips| miss_chances(flips, 0.1).fold(0.0, f64::max);
        assert!(worst(101) <= 0.05, "{}", worst(101));
        assert!(worst(105) > 0.05, "{}", worst(105));
    }
}
