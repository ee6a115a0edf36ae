//! The log of a situation's normalising sum, under [`LANES`] hypotheses at once.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::{Level, dispatch, prelude::*};

use super::exp::{exp2, quick_exp2};
use super::{Aligned, LANES, Lanes, add, load, max, mul, mul_add, splat, store, sub};

/// Options scored before their exponentials are taken.
const BLOCK: usize = 128;

/// One situation's options, each as its penalty's negative and then its features, and how many
/// choices were made in it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ScoredRows<'a> {
    pub(crate) rows: &'a [f64],
    pub(crate) choices: f64,
}

/// The weights of up to [`LANES`] hypotheses, a feature at a time and in base 2.
pub(crate) struct Normaliser {
    weights: Vec<Aligned>,
    level: Level,
}

impl Normaliser {
    /// `weights` holds one hypothesis after another.
    pub(crate) fn new(weights: &[f64], features: usize) -> Self {
        let mut columns = vec![Aligned([0.0; LANES]); features];
        for (index, weight) in weights.iter().enumerate() {
            columns[index % features].0[index / features] = weight * LOG2_E;
        }
        Self { weights: columns, level: Level::new() }
    }

    /// The sum over situations of `choices × ln Σ exp(reward - penalty)`, for each hypothesis.
    pub(crate) fn total(&self, situations: &[ScoredRows]) -> [f64; LANES] {
        dispatch!(self.level, simd => self.total_with(simd, situations))
    }

    #[inline(always)]
    fn total_with<S: Simd>(&self, simd: S, situations: &[ScoredRows]) -> [f64; LANES] {
        let mut scores = [Aligned([0.0; LANES]); BLOCK];
        let mut logs = [0.0; LANES];
        let mut tops = splat(simd, 0.0);
        // A logarithm costs more than a small situation, so sums are multiplied up first. Each is
        // between 1 and its number of options, which bounds the product.
        let (mut product, mut product_bound) = (splat(simd, 1.0), 1.0);
        for situation in situations {
            let (top, sum) = self.shifted_sum(simd, situation.rows, &mut scores);
            tops = mul_add(top, splat(simd, situation.choices), tops);
            if situation.choices != 1.0 {
                add_logs(sum, situation.choices, &mut logs);
                continue;
            }
            product = mul(product, sum);
            product_bound *= situation.rows.len() as f64;
            if product_bound > 1e280 {
                add_logs(product, 1.0, &mut logs);
                (product, product_bound) = (splat(simd, 1.0), 1.0);
            }
        }
        add_logs(product, 1.0, &mut logs);
        store(mul_add(tops, splat(simd, LN_2), load(simd, &logs)), &mut logs);
        logs
    }

    /// The top score in base 2, and the sum of `2^(score - top)`.
    #[inline(always)]
    fn shifted_sum<S: Simd>(
        &self,
        simd: S,
        mut rows: &[f64],
        scores: &mut [Aligned; BLOCK],
    ) -> (Lanes<S>, Lanes<S>) {
        let stride = self.weights.len() + 1;
        let (mut top, mut sum) = (splat(simd, f64::NEG_INFINITY), splat(simd, 0.0));
        let mut is_first = true;
        while !rows.is_empty() {
            let (mut filled, previous_top) = (0, top);
            while filled < BLOCK && !rows.is_empty() {
                // Two options share each load of the weights. A last odd one is paired with itself.
                let taken = if rows.len() > stride { 2 } else { 1 };
                let pair = self.score_pair(simd, &rows[..stride], &rows[(taken - 1) * stride..]);
                store(pair[0], &mut scores[filled].0);
                store(pair[1], &mut scores[filled + 1].0);
                top = max(top, max(pair[0], pair[1]));
                filled += taken;
                rows = &rows[taken * stride..];
            }
            if !is_first {
                sum = mul(sum, exp2(simd, sub(previous_top, top)));
            }
            // Errors would add up over many small situations, so only a long one takes the shortcut.
            let (exact, quick) =
                scores[..filled].split_at(if is_first { filled } else { filled % 2 });
            for score in exact {
                sum = add(sum, exp2(simd, sub(load(simd, &score.0), top)));
            }
            for [a, b] in quick.as_chunks().0 {
                let [a, b] =
                    quick_exp2(simd, [sub(load(simd, &a.0), top), sub(load(simd, &b.0), top)]);
                sum = add(sum, add(a, b));
            }
            is_first = false;
        }
        (top, sum)
    }

    #[inline(always)]
    fn score_pair<S: Simd>(&self, simd: S, first: &[f64], second: &[f64]) -> [Lanes<S>; 2] {
        let mut scores = [splat(simd, first[0] * LOG2_E), splat(simd, second[0] * LOG2_E)];
        for ((weights, &a), &b) in self.weights.iter().zip(&first[1..]).zip(&second[1..]) {
            let weights = load(simd, &weights.0);
            scores[0] = mul_add(weights, splat(simd, a), scores[0]);
            scores[1] = mul_add(weights, splat(simd, b), scores[1]);
        }
        scores
    }
}

#[inline(always)]
fn add_logs<S: Simd>(values: Lanes<S>, times: f64, totals: &mut [f64; LANES]) {
    let mut plain = [0.0; LANES];
    store(values, &mut plain);
    for (total, value) in totals.iter_mut().zip(plain) {
        *total += times * value.ln();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::normalise_logs;
    use crate::vector::testing::{levels, seeded};

    const FEATURES: usize = 3;

    fn situation() -> impl Strategy<Value = (Vec<f64>, f64)> {
        let sizes = prop::sample::select(vec![1, 2, 3, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK + 3]);
        let rows =
            sizes.prop_flat_map(|size| prop::collection::vec(-1.0..1.0, size * (FEATURES + 1)));
        (rows, prop::sample::select(vec![1.0, 1.0, 2.0, 4e9]))
    }

    fn scalar(weights: &[f64], situation: &ScoredRows) -> f64 {
        let score =
            |row: &[f64]| row[0] + row[1..].iter().zip(weights).map(|(x, w)| x * w).sum::<f64>();
        let mut scores: Vec<f64> = situation.rows.chunks(FEATURES + 1).map(score).collect();
        situation.choices * normalise_logs(&mut scores)
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn totals_match_a_scalar_loop(
            situations in prop::collection::vec(situation(), 1..4),
            weights in prop::collection::vec(-1.0..1.0f64, 13 * FEATURES),
            scale in prop::sample::select(vec![0.0, 1.0, 1e3, 1e200]),
        ) {
            let weights: Vec<f64> = weights.iter().map(|weight| weight * scale).collect();
            let situations: Vec<ScoredRows> =
                situations.iter().map(|(rows, choices)| ScoredRows { rows, choices: *choices }).collect();
            let choices: f64 = situations.iter().map(|situation| situation.choices).sum();
            for level in levels() {
                let totals = Normaliser { level, ..Normaliser::new(&weights, FEATURES) }.total(&situations);
                for (weights, total) in weights.chunks(FEATURES).zip(totals) {
                    let expected: f64 = situations.iter().map(|one| scalar(weights, one)).sum();
                    prop_assert!((total - expected).abs() < choices * (1e-14 * scale + 2.3e-12));
                }
            }
        }
    }

    #[test]
    fn a_long_product_of_sums_does_not_overflow() {
        let rows = [0.0; 10 * (FEATURES + 1)];
        let situations = vec![ScoredRows { rows: &rows, choices: 1.0 }; 5000];
        let totals = Normaliser::new(&[1.0; FEATURES], FEATURES).total(&situations);
        assert!((totals[0] - 5000.0 * 10f64.ln()).abs() < 1e-9);
    }
}
