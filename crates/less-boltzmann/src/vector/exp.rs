//! Powers of two. Callers scale by `log2(e)` once, outside their loops.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{LANES, Lanes, add, load, mul, splat, store, sub, sum};

/// Lower exponents give `2^FLOOR`: nothing beside a sum's largest term, which callers scale to 1,
/// yet large enough that squaring it makes no slow subnormal number.
pub(super) const FLOOR: f64 = -500.0;

/// Adding this rounds to an integer, which is left in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// `2^r` on [-1/2, 1/2], highest power first: `(2^r - 1)/r` interpolated at ten Chebyshev nodes.
/// It is exact at 0, and its relative error is below 6e-16.
const POLYNOMIAL: [f64; 11] = [
    7.070977866508139e-9,
    1.0205905413765595e-7,
    1.3215451633221434e-6,
    1.5252672924850737e-5,
    1.5403530424776529e-4,
    1.3333558200794592e-3,
    9.618129107618665e-3,
    5.550410866465167e-2,
    2.4022650695910075e-1,
    std::f64::consts::LN_2 + 9e-16,
    1.0,
];

/// The same at eight nodes, with a relative error below 2.2e-12.
const QUICK_POLYNOMIAL: [f64; 9] = [
    1.3250799846194405e-6,
    1.530370076307663e-5,
    1.5403475208480537e-4,
    1.3333478473484966e-3,
    9.618129135214766e-3,
    5.550410906326001e-2,
    2.4022650695888528e-1,
    std::f64::consts::LN_2 - 3.113e-12,
    1.0,
];

/// `2^x` for `x` at most 0, minus infinity included.
#[inline(always)]
pub(super) fn exp2<S: Simd>(simd: S, x: Lanes<S>) -> Lanes<S> {
    exp2_by(simd, x, &POLYNOMIAL)
}

/// As [`exp2`] to eleven digits, for the terms of a long sum that is used once.
#[inline(always)]
pub(super) fn quick_exp2<S: Simd>(simd: S, [[a, b], [c, d]]: [Lanes<S>; 2]) -> [Lanes<S>; 2] {
    let [a, b, c, d] = exp2_by(simd, [a, b, c, d], &QUICK_POLYNOMIAL);
    [[a, b], [c, d]]
}

/// The vectors go in step, so that each fills the others' waits.
#[inline(always)]
fn exp2_by<S: Simd, const VECTORS: usize, const TERMS: usize>(
    simd: S,
    x: [f64x8<S>; VECTORS],
    polynomial: &[f64; TERMS],
) -> [f64x8<S>; VECTORS] {
    let (mut rounded, mut fraction) = (x, x);
    for k in 0..VECTORS {
        let x = x[k].max(FLOOR);
        rounded[k] = x + ROUNDER;
        fraction[k] = x - (rounded[k] - ROUNDER);
    }
    let mut power = [f64x8::splat(simd, polynomial[0]); VECTORS];
    for &coefficient in &polynomial[1..] {
        for k in 0..VECTORS {
            power[k] = power[k].mul_add(fraction[k], coefficient);
        }
    }
    for k in 0..VECTORS {
        power[k] = add_to_exponent(power[k], rounded[k]);
    }
    power
}

#[inline(always)]
fn add_to_exponent<S: Simd>(value: f64x8<S>, rounded: f64x8<S>) -> f64x8<S> {
    f64x8::from_bits(value.to_bits() + (rounded.to_bits() << 52))
}

/// Replaces each value, at most 0, by its power of two. The length is a multiple of [`LANES`].
#[inline(always)]
pub(crate) fn exp2_in_place<S: Simd>(simd: S, values: &mut [f64]) {
    for chunk in values.as_chunks_mut::<LANES>().0 {
        store(exp2(simd, load(simd, chunk)), chunk);
    }
}

/// The sum of `2^(rate × (value - least))` for a negative rate. The length is a multiple of [`LANES`].
pub(crate) fn sum_exp2(values: &[f64], least: f64, rate: f64) -> f64 {
    dispatch!(Level::new(), simd => sum_exp2_with(simd, values, least, rate))
}

#[inline(always)]
fn sum_exp2_with<S: Simd>(simd: S, values: &[f64], least: f64, rate: f64) -> f64 {
    let mut total = splat(simd, 0.0);
    for chunk in values.as_chunks::<LANES>().0 {
        let excess = sub(load(simd, chunk), splat(simd, least));
        total = add(total, exp2(simd, mul(excess, splat(simd, rate))));
    }
    sum(total)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::vector::testing::{levels, seeded};

    fn exponent() -> impl Strategy<Value = f64> {
        let extremes =
            vec![0.0, -0.0, -5e-324, -0.5, -1.5, FLOOR, -1075.0, f64::MIN, f64::NEG_INFINITY];
        prop_oneof![-1.0..0.0, -600.0..0.0, prop::sample::select(extremes)]
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn powers_match_the_standard_library(exponents in prop::collection::vec(exponent(), 64)) {
            for level in levels() {
                let mut powers = exponents.clone();
                dispatch!(level, simd => exp2_in_place(simd, &mut powers));
                for (&exponent, power) in exponents.iter().zip(powers) {
                    let expected = exponent.max(FLOOR).exp2();
                    prop_assert!((power / expected - 1.0).abs() < 1e-15, "2^{exponent} = {power}");
                    prop_assert!(exponent != 0.0 || power == 1.0);
                }
            }
        }

        #[test]
        fn quick_powers_have_eleven_digits(exponents in prop::array::uniform16(exponent())) {
            for level in levels() {
                let mut powers = [0.0; LANES];
                dispatch!(level, simd => store(quick_exp2(simd, [load(simd, &exponents); 2])[1], &mut powers));
                for (exponent, power) in exponents.into_iter().zip(powers) {
                    prop_assert!((power / exponent.max(FLOOR).exp2() - 1.0).abs() < 2.2e-12);
                }
            }
        }

        #[test]
        fn sums_match_a_scalar_loop(exponents in prop::collection::vec(exponent(), 48)) {
            let mut values: Vec<f64> = exponents.iter().map(|exponent| 3.0 - exponent).collect();
            values[7] = 3.0;
            let expected: f64 = values.iter().map(|value| (-2.0 * (value - 3.0)).exp2()).sum();
            for level in levels() {
                let total = dispatch!(level, simd => sum_exp2_with(simd, &values, 3.0, -2.0));
                prop_assert!((total / expected - 1.0).abs() < 1e-14);
            }
        }
    }
}
