//! How `delta` is divided. The shares sum to 1, and never depend on what was seen.

/// For the confidence sets, which give the bounds in every state.
pub const SETS: f64 = 0.7;
/// For the fresh episodes of all frozen policies together.
pub const EPISODES: f64 = 0.28;
/// For the mean over a start distribution that was not declared.
pub const STARTS: f64 = 0.02;

/// The part of the sets' share that goes to one of some unlisted states, numbered from 0 as they
/// were met. The parts sum to less than the integral of `√2 (k + 8)^-1.5` from 0, which is 1.
#[inline]
pub fn of_unlisted_state(state: usize) -> f64 {
    let shifted = state as f64 + 9.0;
    (2.0 / shifted).sqrt() / shifted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sum_to_no_more_than_delta() {
        assert!((0.99..=1.0).contains(&[SETS, EPISODES, STARTS].iter().sum::<f64>()));
        assert!((0.96..0.97).contains(&(0..1_000_000).map(of_unlisted_state).sum::<f64>()));
    }
}
