//! The vector kernels. Each is generic over the instruction set, which is chosen at run time.
//!
//! Everything that a dispatched function calls must be `#[inline(always)]`, or it is compiled for
//! the baseline processor. That is also why these loops use no closures.

mod exp;
mod normalisers;
mod outer;
mod points;
mod products;

pub(crate) use exp::{exp2_in_place, sum_exp2};
pub(crate) use normalisers::{Normaliser, ScoredRows};
pub(crate) use outer::{QUAD, add_outer_products};
pub(crate) use points::{Points, TILE};
pub(crate) use products::Products;

use fearless_simd::{f64x8, prelude::*};

/// Values handled together: enough independent work to hide the latency of a multiplication.
pub(crate) const LANES: usize = 16;

type Lanes<S> = [f64x8<S>; 2];

/// Lanes in memory, placed so that no vector straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned([f64; LANES]);

#[inline(always)]
fn splat<S: Simd>(simd: S, value: f64) -> Lanes<S> {
    [f64x8::splat(simd, value); 2]
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f64; LANES]) -> Lanes<S> {
    [f64x8::from_slice(simd, &values[..8]), f64x8::from_slice(simd, &values[8..])]
}

#[inline(always)]
fn store<S: Simd>(lanes: Lanes<S>, values: &mut [f64; LANES]) {
    lanes[0].store_slice(&mut values[..8]);
    lanes[1].store_slice(&mut values[8..]);
}

#[inline(always)]
fn add<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> Lanes<S> {
    [a[0] + b[0], a[1] + b[1]]
}

#[inline(always)]
fn sub<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> Lanes<S> {
    [a[0] - b[0], a[1] - b[1]]
}

#[inline(always)]
fn mul<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> Lanes<S> {
    [a[0] * b[0], a[1] * b[1]]
}

#[inline(always)]
fn mul_add<S: Simd>(a: Lanes<S>, b: Lanes<S>, c: Lanes<S>) -> Lanes<S> {
    [a[0].mul_add(b[0], c[0]), a[1].mul_add(b[1], c[1])]
}

#[inline(always)]
fn max<S: Simd>(a: Lanes<S>, b: Lanes<S>) -> Lanes<S> {
    [a[0].max(b[0]), a[1].max(b[1])]
}

#[inline(always)]
fn sum<S: Simd>(lanes: Lanes<S>) -> f64 {
    (lanes[0] + lanes[1]).reduce_sum()
}

#[cfg(test)]
pub(crate) mod testing {
    use fearless_simd::Level;
    use proptest::test_runner::{Config, RngSeed};

    /// The best instruction set here, and the one that every processor of this kind has.
    pub(crate) fn levels() -> [Level; 2] {
        [Level::new(), Level::baseline()]
    }

    pub(crate) fn seeded() -> Config {
        Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::with_cases(128) }
    }
}
