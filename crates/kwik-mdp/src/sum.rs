//! Sums whose rounding error does not grow with the number of terms.

/// The largest relative error of one rounded operation.
pub(crate) const UNIT: f64 = f64::EPSILON / 2.0;

/// A computed number, and how far it can be from the true one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rounded {
    pub(crate) value: f64,
    pub(crate) error: f64,
}

impl Rounded {
    pub(crate) const ZERO: Self = Self { value: 0.0, error: 0.0 };
}

/// A rounded sum, and exactly what the rounding lost.
#[inline]
pub(crate) fn with_loss(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// A chance times a reward. Underflow leaves the least double, so that no reward passes for none.
#[inline]
pub(crate) fn weighted(chance: f64, reward: f64) -> f64 {
    match chance * reward {
        0.0 if reward != 0.0 => 0_f64.next_up().copysign(reward),
        product => product,
    }
}

/// Neumaier's compensated sum.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sum {
    sum: f64,
    lost: f64,
}

impl Sum {
    #[inline]
    pub(crate) fn add(&mut self, term: f64) {
        let (sum, lost) = with_loss(self.sum, term);
        (self.sum, self.lost) = (sum, self.lost + lost);
    }

    #[inline]
    pub(crate) fn get(self) -> f64 {
        if self.sum.is_finite() { self.sum + self.lost } else { self.sum }
    }
}

#[inline]
pub(crate) fn compensated(terms: impl IntoIterator<Item = f64>) -> f64 {
    let mut sum = Sum::default();
    terms.into_iter().for_each(|term| sum.add(term));
    sum.get()
}

/// Whether a compensated sum is as near 1 as dividing by it could bring it.
///
/// Such weights are left alone, so that normalising twice changes no bit.
pub(crate) fn is_one(sum: f64) -> bool {
    (sum - 1.0).abs() <= 2.0 * f64::EPSILON
}
