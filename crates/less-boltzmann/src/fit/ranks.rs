//! Intervals for ranks that hold together, from estimates whose differences are about normal.
//!
//! A name is ranked below each name that is clearly ahead of it, and above each that it is clearly
//! ahead of. "Clearly" is set so that the chance of any false claim is at most `delta`, by a union
//! bound. Pairs that are far apart can hardly be claimed the wrong way round, so a first step finds
//! them and they count for less.

use crate::Estimate;
use crate::prediction::quantile;

/// The share of `delta` that the first step spends.
const FIRST_STEP: f64 = 0.1;
/// Pairs are tallied by their least true gap, rounded down to this many standard errors.
const BIN: f64 = 0.25;
const BINS: usize = 16;
const HALVINGS: usize = 16;

/// How well the difference between two scores is known.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub(super) variance: f64,
    /// How much of that comes from the contests of the less known name alone.
    pub(super) own_share: f64,
}

impl Gap {
    /// Wald's test never parts a name from those that it nearly always beats, since its standard
    /// error grows faster than its lead. So its own share has the width of Wilson's score interval.
    fn is_exceeded(self, lead: f64, critical: f64) -> bool {
        let wald = critical * critical * self.variance;
        let (own, rest) = (wald * self.own_share, wald * (1.0 - self.own_share));
        let wilson = || 2.0 * (own.sqrt() / 2.0).asinh();
        lead * lead > wald || (lead * lead > rest && lead * lead > rest + wilson().powi(2))
    }
}

/// Each name's best and worst rank. `gap` takes two names, the later first, and is `None` if they
/// cannot be compared. `can_claim` says whether one may be put ahead of another. With `freedom`,
/// differences follow Student's distribution.
pub(super) fn rank_intervals(
    scores: &[f64],
    gap: impl Fn(usize, usize) -> Option<Gap>,
    can_claim: impl Fn(usize, usize) -> bool,
    freedom: Option<usize>,
    delta: f64,
) -> Vec<[usize; 2]> {
    let count = scores.len();
    let pairs = || {
        let all = (0..count).flat_map(|a| (0..a).map(move |b| (a, b)));
        all.filter_map(|(a, b)| Some((a, b, gap(a, b)?)))
    };
    let claims = (count * (count - 1)).max(2) as f64;
    let first = quantile(FIRST_STEP * delta / claims, freedom);
    // A pair that may be tied can be wrong either way round.
    let mut tally = [0.0; BINS];
    for (a, b, gap) in pairs() {
        let least = (scores[a] - scores[b]).abs() / gap.variance.sqrt() - first;
        tally[((least / BIN) as usize).min(BINS - 1)] += if least > 0.0 { 1.0 } else { 2.0 };
    }
    let risk = |critical: f64| -> f64 {
        let tail = |value| Estimate { value, std_error: 1.0, freedom }.p_value() / 2.0;
        tally.iter().enumerate().map(|(bin, pairs)| pairs * tail(critical + BIN * bin as f64)).sum()
    };
    let (mut low, mut critical) = (0.0, first);
    for _ in 0..HALVINGS {
        let middle = (low + critical) / 2.0;
        *(if risk(middle) > (1.0 - FIRST_STEP) * delta { &mut low } else { &mut critical }) =
            middle;
    }
    let mut ranks = vec![[1, count]; count];
    for (a, b, _) in pairs().filter(|&(a, b, gap)| gap.is_exceeded(scores[a] - scores[b], critical))
    {
        let (ahead, behind) = if scores[a] > scores[b] { (a, b) } else { (b, a) };
        if can_claim(ahead, behind) {
            ranks[ahead][1] -= 1;
            ranks[behind][0] += 1;
        }
    }
    ranks
}
