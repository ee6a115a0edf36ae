//! Sums whose rounding error does not grow with the number of terms.

/// Neumaier's compensated sum.
pub(crate) fn compensated(terms: impl IntoIterator<Item = f64>) -> f64 {
    let (mut sum, mut lost) = (0.0_f64, 0.0);
    for term in terms {
        let next = sum + term;
        lost += if sum.abs() >= term.abs() { (sum - next) + term } else { (term - next) + sum };
        sum = next;
    }
    if sum.is_finite() { sum + lost } else { sum }
}

/// Whether a compensated sum is as near 1 as dividing by it could bring it.
///
/// Such weights are left alone, so that normalising twice changes no bit.
pub(crate) fn is_one(sum: f64) -> bool {
    (sum - 1.0).abs() <= 2.0 * f64::EPSILON
}
