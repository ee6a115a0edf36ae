//! Gaussian kernel sums through dot products, with half the arithmetic of differences.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::exp::quick_exp2;
use super::{Aligned, LANES, Lanes, Points, TILE, add, load, mul_add, splat, store, sum};

/// An exponent is a difference of terms up to this size, so it keeps about eleven digits.
const LARGEST_TERM: f64 = 2000.0;
/// Points of a band that share each load of a block.
const TOGETHER: usize = 2;

/// Points centred and scaled so that a kernel's exponent is `a·b - |a|²/2 - |b|²/2`.
pub(crate) struct Products {
    /// Each block has `-|point|²/2`, which is minus infinity for padding, and then the dimensions.
    blocks: Vec<Aligned>,
    stride: usize,
    level: Level,
}

impl Products {
    /// `None` if the kernel is so narrow that rounding would show.
    pub(crate) fn new(points: &Points, exponent: f64) -> Option<Self> {
        let (dimensions, len) = (points.dimensions, points.len());
        let value =
            |point: usize, k: usize| points.blocks[point / LANES * dimensions + k].0[point % LANES];
        let mean = |k| (0..len).map(|point| value(point, k)).sum::<f64>() / len as f64;
        let means: Vec<f64> = (0..dimensions).map(mean).collect();
        let (scale, stride) = ((-2.0 * exponent).sqrt(), dimensions + 1);
        let mut blocks = vec![Aligned([0.0; LANES]); len.div_ceil(LANES) * stride];
        blocks.iter_mut().step_by(stride).for_each(|halves| halves.0.fill(f64::NEG_INFINITY));
        for point in 0..len {
            let (block, mut half) = (&mut blocks[point / LANES * stride..], 0.0);
            for (k, mean) in means.iter().enumerate() {
                let scaled = scale * (value(point, k) - mean);
                block[k + 1].0[point % LANES] = scaled;
                half += scaled * scaled / 2.0;
            }
            block[0].0[point % LANES] = (half <= LARGEST_TERM).then_some(-half)?;
        }
        Some(Self { blocks, stride, level: points.level })
    }

    /// As [`Points::add_kernels`] for one rung. The band starts at a multiple of [`LANES`].
    pub(crate) fn add_kernels(
        &self,
        band: Range<usize>,
        tile: usize,
        sums: &mut [f64],
        share: Option<&mut Vec<f64>>,
    ) {
        let share = share.map_or(&mut [][..], Vec::as_mut_slice);
        dispatch!(self.level, simd => self.add_kernels_with(simd, band, tile, sums, share));
    }

    #[inline(always)]
    fn add_kernels_with<S: Simd>(
        &self,
        simd: S,
        band: Range<usize>,
        tile: usize,
        sums: &mut [f64],
        share: &mut [f64],
    ) {
        let others = &self.blocks[tile * TILE / LANES * self.stride..];
        let others = &others[..others.len().min(TILE / LANES * self.stride)];
        let mut own = vec![[0.0; TOGETHER]; self.stride];
        let mut exponents = [[Aligned([0.0; LANES]); TOGETHER]; TILE / LANES];
        let exponents = &mut exponents[..others.len() / self.stride];
        for first in band.clone().step_by(TOGETHER) {
            // Past the last point these are padding, which adds nothing.
            for (own, block) in own.iter_mut().zip(&self.blocks[first / LANES * self.stride..]) {
                own.copy_from_slice(&block.0[first % LANES..][..TOGETHER]);
            }
            for (block, out) in others.chunks_exact(self.stride).zip(exponents.iter_mut()) {
                let found = block_exponents(simd, block, &own);
                for point in 0..TOGETHER {
                    store(found[point], &mut out[point].0);
                }
            }
            let mut totals = [splat(simd, 0.0); TOGETHER];
            for (exponents, sums) in exponents.iter().zip(sums.as_chunks_mut().0) {
                let mut column = load(simd, sums);
                let kernels =
                    quick_exp2(simd, [load(simd, &exponents[0].0), load(simd, &exponents[1].0)]);
                for point in 0..TOGETHER {
                    column = add(column, kernels[point]);
                    totals[point] = add(totals[point], kernels[point]);
                }
                store(column, sums);
            }
            for (share, total) in share.iter_mut().skip(first - band.start).zip(totals) {
                *share = sum(total);
            }
        }
    }
}

#[inline(always)]
fn block_exponents<S: Simd>(
    simd: S,
    block: &[Aligned],
    own: &[[f64; TOGETHER]],
) -> [Lanes<S>; TOGETHER] {
    let mut exponents = [load(simd, &block[0].0); TOGETHER];
    for point in 0..TOGETHER {
        exponents[point] = add(exponents[point], splat(simd, own[0][point]));
    }
    for (others, own) in block[1..].iter().zip(&own[1..]) {
        let others = load(simd, &others.0);
        for point in 0..TOGETHER {
            exponents[point] = mul_add(others, splat(simd, own[point]), exponents[point]);
        }
    }
    exponents
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::vector::testing::{levels, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn kernel_sums_match_a_scalar_loop_or_are_declined(
            cloud in prop::collection::vec(prop::array::uniform3(-2.0..2.0), 2..50),
            origin in prop::sample::select(vec![0.0, 1e6]),
            exponent in prop::sample::select(vec![-1e-200, -0.05, -1.0, -150.0, -1e5, -1e200]),
        ) {
            let value = |point: usize, k: usize| origin + cloud[point][k];
            let points = Points::new(cloud.len(), 3, value);
            for level in levels() {
                let Some(products) = Products::new(&points, exponent) else {
                    prop_assert!(exponent < -1.0);
                    continue;
                };
                let (mut sums, mut share) = (vec![0.0; points.tile_width()], vec![0.0; cloud.len()]);
                Products { level, ..products }.add_kernels(0..cloud.len(), 0, &mut sums, Some(&mut share));
                for a in 0..cloud.len() {
                    let square = |b| (0..3).map(|k| (value(a, k) - value(b, k)).powi(2)).sum::<f64>();
                    let expected: f64 = (0..cloud.len()).map(|b| (exponent * square(b)).exp2()).sum();
                    prop_assert!((sums[a] / expected - 1.0).abs() < 5e-12);
                    prop_assert!((share[a] / expected - 1.0).abs() < 5e-12);
                }
            }
        }
    }
}
