//! Squared distances and Gaussian kernel sums among points.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::exp::{FLOOR, exp2};
use super::{Aligned, LANES, Lanes, add, load, max, mul, mul_add, splat, store, sub, sum};

/// Points a tile: with a handful of dimensions, a tile and its sums stay in the first-level cache.
pub(crate) const TILE: usize = 256;

/// Points in blocks of [`LANES`], each block a dimension at a time.
pub(crate) struct Points {
    /// The last block is filled up with points at infinity.
    pub(super) blocks: Vec<Aligned>,
    pub(super) dimensions: usize,
    len: usize,
    pub(super) level: Level,
}

impl Points {
    pub(crate) fn new(len: usize, dimensions: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        let mut blocks = vec![Aligned([f64::INFINITY; LANES]); len.div_ceil(LANES) * dimensions];
        for point in 0..len {
            for k in 0..dimensions {
                blocks[point / LANES * dimensions + k].0[point % LANES] = value(point, k);
            }
        }
        Self { blocks, dimensions, len, level: Level::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn tiles(&self) -> usize {
        self.len.div_ceil(TILE)
    }

    pub(crate) fn tile_width(&self) -> usize {
        self.len.next_multiple_of(LANES).min(TILE)
    }

    /// Fills `squares` with the squared distances from a point, infinite for itself and for the
    /// padding, and returns the least.
    pub(crate) fn distances_to_others(&self, point: usize, squares: &mut Vec<f64>) -> f64 {
        squares.resize(self.len.next_multiple_of(LANES), 0.0);
        dispatch!(self.level, simd => self.distances_to_others_with(simd, point, squares))
    }

    /// Adds the kernel `2^(2^rung × exponent × distance²)` between the points of `band` and those
    /// of a tile to the tile's `sums` (by rung, then point) and writes the band's to `share` (by
    /// point, then rung).
    pub(crate) fn add_kernels(
        &self,
        band: Range<usize>,
        tile: usize,
        exponent: f64,
        sums: &mut [f64],
        share: Option<&mut Vec<f64>>,
    ) {
        dispatch!(self.level, simd => self.add_kernels_with(simd, band, tile, exponent, sums, share));
    }

    #[inline(always)]
    fn distances_to_others_with<S: Simd>(&self, simd: S, point: usize, squares: &mut [f64]) -> f64 {
        self.squared_distances(simd, point, 0, squares.as_chunks_mut().0);
        squares[point] = f64::INFINITY;
        let mut least = splat(simd, f64::INFINITY);
        for chunk in squares.as_chunks().0 {
            let values = load(simd, chunk);
            least = [least[0].min(values[0]), least[1].min(values[1])];
        }
        least[0].min(least[1]).reduce_min()
    }

    /// Differences, not `|a|² + |b|² - 2 a·b`, which a narrow kernel would turn into noise.
    #[inline(always)]
    fn squared_distances<S: Simd>(
        &self,
        simd: S,
        point: usize,
        first_block: usize,
        out: &mut [[f64; LANES]],
    ) {
        let own = &self.blocks[point / LANES * self.dimensions..][..self.dimensions];
        let mut blocks = &self.blocks[first_block * self.dimensions..];
        for out in out {
            let (block, rest) = blocks.split_at(self.dimensions);
            blocks = rest;
            let mut total = splat(simd, 0.0);
            for (others, own) in block.iter().zip(own) {
                let difference = sub(load(simd, &others.0), splat(simd, own.0[point % LANES]));
                total = mul_add(difference, difference, total);
            }
            store(total, out);
        }
    }

    #[inline(always)]
    fn add_kernels_with<S: Simd>(
        &self,
        simd: S,
        band: Range<usize>,
        tile: usize,
        exponent: f64,
        sums: &mut [f64],
        mut share: Option<&mut Vec<f64>>,
    ) {
        let width = self.tile_width();
        let rungs = sums.len() / width;
        let mut buffer = [[0.0; LANES]; TILE / LANES];
        let buffer = &mut buffer[..(self.len - tile * TILE).min(TILE).div_ceil(LANES)];
        let floor = splat(simd, FLOOR.exp2());
        for point in band.clone() {
            self.squared_distances(simd, point, tile * TILE / LANES, buffer);
            for rung in 0..rungs {
                let sums = sums[rung * width..].as_chunks_mut().0;
                let mut total = splat(simd, 0.0);
                if rung == 0 {
                    for (values, sums) in buffer.iter_mut().zip(sums) {
                        let kernel = exp2(simd, mul(load(simd, values), splat(simd, exponent)));
                        record(simd, kernel, values, sums, &mut total);
                    }
                } else {
                    for (values, sums) in buffer.iter_mut().zip(sums) {
                        let wider = max(load(simd, values), floor);
                        record(simd, mul(wider, wider), values, sums, &mut total);
                    }
                }
                if let Some(share) = &mut share {
                    share[(point - band.start) * rungs + rung] = sum(total);
                }
            }
        }
    }
}

#[inline(always)]
fn record<S: Simd>(
    simd: S,
    kernel: Lanes<S>,
    kept: &mut [f64; LANES],
    sums: &mut [f64; LANES],
    total: &mut Lanes<S>,
) {
    store(kernel, kept);
    store(add(load(simd, sums), kernel), sums);
    *total = add(*total, kernel);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::vector::testing::{levels, seeded};

    fn cloud() -> impl Strategy<Value = Vec<Vec<f64>>> {
        let coordinate =
            prop_oneof![8 => -2.0..2.0, 1 => prop::sample::select(vec![0.0, 1e-200, 1e200])];
        (1..6usize).prop_flat_map(move |dimensions| {
            prop::collection::vec(prop::collection::vec(coordinate.clone(), dimensions), 2..50)
        })
    }

    fn square(a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
    }

    fn points(cloud: &[Vec<f64>], level: Level) -> Points {
        Points { level, ..Points::new(cloud.len(), cloud[0].len(), |point, k| cloud[point][k]) }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn kernel_sums_match_a_scalar_loop(
            cloud in cloud(),
            exponent in prop::sample::select(vec![-1e-200, -0.05, -1.0, -300.0, -1e200]),
        ) {
            const RUNGS: usize = 4;
            for level in levels() {
                let points = points(&cloud, level);
                let mut sums = vec![0.0; RUNGS * points.tile_width()];
                let mut share = vec![0.0; RUNGS * cloud.len()];
                points.add_kernels(0..cloud.len(), 0, exponent, &mut sums, Some(&mut share));
                for (i, a) in cloud.iter().enumerate() {
                    for rung in 0..RUNGS {
                        let rate = exponent * f64::from(1 << rung);
                        let expected: f64 = cloud.iter().map(|b| (rate * square(a, b)).exp2()).sum();
                        for found in [sums[rung * points.tile_width() + i], share[i * RUNGS + rung]] {
                            prop_assert!((found / expected - 1.0).abs() < 1e-13);
                        }
                    }
                }
            }
        }

        #[test]
        fn the_nearest_point_matches_a_scalar_search(cloud in cloud()) {
            let expected = cloud[1..].iter().map(|b| square(&cloud[0], b)).fold(f64::INFINITY, f64::min);
            for level in levels() {
                let found = points(&cloud, level).distances_to_others(0, &mut Vec::new());
                prop_assert!(found == expected || (found / expected - 1.0).abs() < 1e-14);
            }
        }
    }
}
