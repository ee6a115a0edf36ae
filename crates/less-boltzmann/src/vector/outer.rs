//! Weighted sums of outer products.

use fearless_simd::{f64x4, prelude::*};

/// Rows are padded with zeros to a multiple of this.
pub(crate) const QUAD: usize = 4;

/// Adds `Σ weight × row rowᵀ` to the lower triangle of a square matrix, and to a few entries above
/// it. `rows` and `matrix` both have `quads` quads a row.
#[inline(always)]
pub(crate) fn add_outer_products<S: Simd>(
    simd: S,
    rows: &[[f64; QUAD]],
    quads: usize,
    weights: &[f64],
    matrix: &mut [[f64; QUAD]],
) {
    for down in 0..quads {
        // Two quads across give eight independent sums, which keeps both multipliers busy.
        for across in (0..down).step_by(2) {
            add_tile::<S, 2>(simd, rows, quads, weights, (down, across), matrix);
        }
        if down % 2 == 0 {
            add_tile::<S, 1>(simd, rows, quads, weights, (down, down), matrix);
        }
    }
}

#[inline(always)]
fn add_tile<S: Simd, const WIDE: usize>(
    simd: S,
    rows: &[[f64; QUAD]],
    quads: usize,
    weights: &[f64],
    (down, across): (usize, usize),
    matrix: &mut [[f64; QUAD]],
) {
    let mut tile = [[f64x4::splat(simd, 0.0); QUAD]; WIDE];
    for (row, &weight) in rows.chunks_exact(quads).zip(weights) {
        for (sums, quad) in tile.iter_mut().zip(&row[across..across + WIDE]) {
            let weighted = f64x4::load_array_ref(simd, quad) * weight;
            for (sum, &value) in sums.iter_mut().zip(&row[down]) {
                *sum = weighted.mul_add(value, *sum);
            }
        }
    }
    for (offset, sums) in tile.into_iter().enumerate() {
        for (line, sum) in sums.into_iter().enumerate() {
            let target = &mut matrix[(down * QUAD + line) * quads + across + offset];
            (f64x4::load_array_ref(simd, target) + sum).store_array(target);
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::vector::testing::{levels, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn products_match_a_scalar_loop(
            quads in 1..6usize,
            values in prop::collection::vec(-1.0..1.0f64, 200),
            weights in prop::collection::vec(0.0..1.0f64, 0..10),
            scale in prop::sample::select(vec![1e-100, 1.0, 1e100]),
        ) {
            let width = quads * QUAD;
            let values: Vec<f64> = values.iter().map(|value| value * scale).collect();
            for level in levels() {
                let mut matrix = vec![[0.0; QUAD]; width * quads];
                let rows = values.as_chunks().0;
                dispatch!(level, simd => add_outer_products(simd, rows, quads, &weights, &mut matrix));
                for (i, j) in (0..width).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                    let terms = values.chunks(width).zip(&weights).map(|(row, w)| w * row[i] * row[j]);
                    let error = matrix.as_flattened()[i * width + j] - terms.sum::<f64>();
                    prop_assert!(error.abs() < 1e-14 * scale * scale);
                }
            }
        }
    }
}
