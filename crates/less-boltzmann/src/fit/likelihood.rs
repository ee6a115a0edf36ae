//! The log-likelihood with its first two derivatives, in one pass over the data.
//!
//! Situations go through a small buffer a batch at a time, so a pass needs no copy of the data.

use std::f64::consts::{LN_2, LOG2_E};
use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x4, prelude::*};
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::situation;
use crate::Choices;
use crate::vector::{LANES, QUAD, add_outer_products, exp2_in_place};

const BATCH_ROWS: usize = 192;

/// The parameters are the weights and then, if it is free, the strength less 1.
pub(super) struct Likelihood<'a> {
    pub(super) choices: &'a Choices,
    /// All those of the choices, or a part.
    pub(super) counts: &'a [f64],
    pub(super) log_crowding: Option<&'a [f64]>,
    pub(super) free_strength: bool,
}

pub(super) struct Evaluation {
    pub(super) value: f64,
    pub(super) gradient: Array1<f64>,
    /// The negative of the Hessian.
    pub(super) information: Array2<f64>,
}

/// The same over a part of the data, in rows padded to whole quads and with only the lower triangle.
pub(super) struct Sums {
    pub(super) value: f64,
    pub(super) gradient: Vec<[f64; QUAD]>,
    pub(super) information: Vec<[f64; QUAD]>,
}

impl Sums {
    pub(super) fn new(parameters: usize) -> Self {
        let (quads, zero) = (parameters.div_ceil(QUAD), [0.0; QUAD]);
        Self {
            value: 0.0,
            gradient: vec![zero; quads],
            information: vec![zero; quads * QUAD * quads],
        }
    }

    fn add(mut self, other: Self) -> Self {
        let ours = self.gradient.iter_mut().chain(&mut self.information).flatten();
        let theirs = other.gradient.iter().chain(&other.information).flatten();
        ours.zip(theirs).for_each(|(sum, value)| *sum += value);
        Self { value: self.value + other.value, ..self }
    }
}

impl Likelihood<'_> {
    pub(super) fn parameters(&self) -> usize {
        self.choices.options().features() + usize::from(self.free_strength)
    }

    /// The value that multiplies a parameter in the score at a position.
    pub(super) fn regressor(&self, position: usize, parameter: usize) -> f64 {
        let features = self.choices.options().reward_features();
        if parameter < features.width() {
            features.get(position, parameter)
        } else {
            -self.penalty(position)
        }
    }

    #[inline]
    pub(super) fn penalty(&self, position: usize) -> f64 {
        self.log_crowding.map_or(0.0, |values| values[position])
    }

    /// A chosen position of a situation. Features are measured from it, which keeps their precision.
    #[inline]
    pub(super) fn reference(&self, span: Range<usize>) -> Option<usize> {
        Some(span.start + self.counts[span].iter().position(|&count| count > 0.0)?)
    }

    pub(super) fn evaluate(&self, parameters: &[f64]) -> Evaluation {
        self.evaluate_sample(parameters, 1)
    }

    /// Takes only one situation in `every`.
    pub(super) fn evaluate_sample(&self, parameters: &[f64], every: usize) -> Evaluation {
        self.evaluate_at(Level::new(), parameters, every)
    }

    fn evaluate_at(&self, level: Level, parameters: &[f64], every: usize) -> Evaluation {
        let size = parameters.len();
        // Each part keeps a matrix of its own, so there are fewer when it is large.
        let options = self.choices.options();
        let is_plain = !options.reward_features().is_sparse() && !self.choices.has_stages();
        let (room, fewest) = if is_plain { (1 << 22, 4) } else { (1 << 18, 2) };
        let parts = options.parts((room / (size * size)).clamp(fewest, 64));
        let sum_part = |situations: Range<usize>| match size.div_ceil(QUAD) {
            _ if !is_plain => situation::sums(self, parameters, situations.step_by(every)),
            1 => Pass::<1>::new(self, parameters).sum(level, situations, every),
            2 => Pass::<2>::new(self, parameters).sum(level, situations, every),
            _ => Pass::<0>::new(self, parameters).sum(level, situations, every),
        };
        let parts: Vec<Sums> = parts.into_par_iter().with_max_len(1).map(sum_part).collect();
        let sums = parts.into_iter().reduce(Sums::add).unwrap_or_else(|| Sums::new(size));
        let (lower, width) = (sums.information.as_flattened(), size.next_multiple_of(QUAD));
        Evaluation {
            value: sums.value,
            gradient: sums.gradient.as_flattened()[..size].iter().copied().collect(),
            information: Array2::from_shape_fn((size, size), |(i, j)| {
                lower[i.max(j) * width + i.min(j)]
            }),
        }
    }
}

/// The sums over one part of the data, and the buffers of its current batch.
///
/// `QUADS` is the length of a row, which unrolls the loops, or 0 for any length.
struct Pass<'a, const QUADS: usize> {
    of: &'a Likelihood<'a>,
    parameters: Vec<[f64; QUAD]>,
    sums: Sums,
    /// Regressors less the reference's, and later less their mean.
    rows: Vec<[f64; QUAD]>,
    /// Scores in base 2, then their powers, then each row's expected count.
    scores: Vec<f64>,
    /// Each situation's number of rows and of choices.
    batch: Vec<(usize, f64)>,
    filled: usize,
}

impl<'a, const QUADS: usize> Pass<'a, QUADS> {
    fn new(of: &'a Likelihood, values: &[f64]) -> Self {
        let mut parameters = vec![[0.0; QUAD]; values.len().div_ceil(QUAD)];
        parameters.as_flattened_mut()[..values.len()].copy_from_slice(values);
        Self {
            of,
            parameters,
            sums: Sums::new(values.len()),
            rows: Vec::new(),
            scores: Vec::new(),
            batch: Vec::new(),
            filled: 0,
        }
    }

    fn sum(mut self, level: Level, situations: Range<usize>, every: usize) -> Sums {
        dispatch!(level, simd => self.run(simd, situations, every));
        self.sums
    }

    #[inline(always)]
    fn quads(&self) -> usize {
        if QUADS > 0 { QUADS } else { self.parameters.len() }
    }

    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, situations: Range<usize>, every: usize) {
        for situation in situations.clone().step_by(every) {
            let span = self.of.choices.options().span(situation);
            if let Some(reference) = self.of.reference(span.clone()) {
                self.gather(simd, span.clone(), reference);
                self.score(simd, span, reference);
            }
            if self.filled >= BATCH_ROWS || situation + every >= situations.end {
                self.finish_batch(simd);
            }
        }
    }

    #[inline(always)]
    fn gather<S: Simd>(&mut self, simd: S, span: Range<usize>, reference: usize) {
        let (quads, end) = (self.quads(), self.filled + span.len());
        if self.scores.len() < end + LANES {
            self.scores.resize(end + LANES, 0.0);
            self.rows.resize((end + LANES) * quads, [0.0; QUAD]);
        }
        let features = self.of.choices.options().reward_features();
        let (width, values) = (features.width(), features.slice(span.clone()));
        let rows = &mut self.rows[self.filled * quads..end * quads];
        let (whole, rest) = features.row(reference).as_chunks::<QUAD>();
        for (row, out) in rows.chunks_exact_mut(quads).enumerate() {
            let values = &values[row * width..][..whole.len() * QUAD];
            for ((out, values), base) in out.iter_mut().zip(values.as_chunks().0).zip(whole) {
                (f64x4::load_array_ref(simd, values) - f64x4::load_array_ref(simd, base))
                    .store_array(out);
            }
        }
        for (lane, base) in rest.iter().enumerate() {
            for row in 0..span.len() {
                rows[row * quads + whole.len()][lane] =
                    values[row * width + whole.len() * QUAD + lane] - base;
            }
        }
        if self.of.free_strength {
            for (row, position) in span.enumerate() {
                rows[row * quads + whole.len()][rest.len()] =
                    self.of.penalty(reference) - self.of.penalty(position);
            }
        }
    }

    /// Scores the gathered situation, and adds what its chosen rows contribute.
    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, span: Range<usize>, reference: usize) {
        let quads = self.quads();
        let scores = &mut self.scores[self.filled..][..span.len()];
        let rows = &self.rows[self.filled * quads..][..span.len() * quads];
        let mut top = f64::NEG_INFINITY;
        let parameters = &self.parameters[..quads];
        for (row, (score, values)) in scores.iter_mut().zip(rows.chunks_exact(quads)).enumerate() {
            let mut reward = f64x4::splat(simd, 0.0);
            for (values, weights) in values.iter().zip(parameters) {
                reward = f64x4::load_array_ref(simd, values)
                    .mul_add(f64x4::load_array_ref(simd, weights), reward);
            }
            *score = reward.reduce_sum() - self.of.penalty(span.start + row);
            top = if *score > top { *score } else { top };
        }
        for score in scores.iter_mut() {
            *score = (*score - top) * LOG2_E;
        }
        let counts = &self.of.counts[span.clone()];
        let choices = crate::choices::total(counts);
        if choices == self.of.counts[reference] {
            // The usual case: only the reference was chosen, and its row is zero.
            self.sums.value += choices * scores[reference - span.start] * LN_2;
        } else {
            for (row, &count) in counts.iter().enumerate() {
                self.sums.value += count * scores[row] * LN_2;
                for (sum, values) in self.sums.gradient.iter_mut().zip(&rows[row * quads..]) {
                    let values = f64x4::load_array_ref(simd, values);
                    values.mul_add(count, f64x4::load_array_ref(simd, sum)).store_array(sum);
                }
            }
        }
        self.batch.push((span.len(), choices));
        self.filled += span.len();
    }

    #[inline(always)]
    fn finish_batch<S: Simd>(&mut self, simd: S) {
        let quads = self.quads();
        exp2_in_place(simd, &mut self.scores[..self.filled.next_multiple_of(LANES)]);
        let mut start = 0;
        for (len, choices) in self.batch.drain(..) {
            let powers = &mut self.scores[start..][..len];
            let rows = &mut self.rows[start * quads..][..len * quads];
            let total: f64 = powers.iter().sum();
            let share = total.recip();
            self.sums.value -= choices * total.ln();
            for (quad, gradient) in self.sums.gradient[..quads].iter_mut().enumerate() {
                let mut mean = f64x4::splat(simd, 0.0);
                for (row, &power) in rows.chunks_exact(quads).zip(&*powers) {
                    mean = f64x4::load_array_ref(simd, &row[quad]).mul_add(power, mean);
                }
                mean *= share;
                mean.mul_add(-choices, f64x4::load_array_ref(simd, gradient)).store_array(gradient);
                for row in rows.chunks_exact_mut(quads) {
                    let values = &mut row[quad];
                    (f64x4::load_array_ref(simd, values) - mean).store_array(values);
                }
            }
            for power in powers {
                *power *= choices * share;
            }
            start += len;
        }
        add_outer_products(
            simd,
            &self.rows,
            quads,
            &self.scores[..self.filled],
            &mut self.sums.information,
        );
        self.filled = 0;
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Axis;
    use proptest::prelude::*;
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::model::normalise_logs;
    use crate::vector::testing::{levels, seeded};
    use crate::{Options, Rows};

    fn by_definition(of: &Likelihood, parameters: &[f64]) -> Evaluation {
        let size = parameters.len();
        let (mut value, mut gradient, mut information) =
            (0.0, Array1::zeros(size), Array2::zeros((size, size)));
        let stages = |span: Range<usize>| {
            of.choices.stages(span.clone()).map(move |stage| (stage.end, stage.start..span.end))
        };
        for (end, span) in of.choices.options().spans().flat_map(stages) {
            let rows =
                Array2::from_shape_fn((span.len(), size), |(i, k)| of.regressor(span.start + i, k));
            let penalties: Array1<f64> =
                span.clone().map(|position| of.penalty(position)).collect();
            let mut logs = (rows.dot(&ndarray::aview1(parameters)) - penalties).to_vec();
            normalise_logs(&mut logs);
            let counts: Array1<f64> =
                span.map(|at| if at < end { of.counts[at] } else { 0.0 }).collect();
            let probabilities = ndarray::aview1(&logs).exp();
            let centred = &rows - &probabilities.dot(&rows);
            value += counts.dot(&ndarray::aview1(&logs));
            gradient += &counts.dot(&centred);
            let expected = (probabilities * counts.sum()).insert_axis(Axis(1));
            information += &centred.t().dot(&(&centred * &expected));
        }
        Evaluation { value, gradient, information }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_pass_matches_the_definitions(
            seed: u64,
            features in 1..14usize,
            rows in 1..500usize,
            situations in prop::sample::select(vec![1usize, 3, 100]),
            steepness in prop::sample::select(vec![0.0, 1.0, 1e3]),
            free_strength: bool,
            is_sparse: bool,
            is_ranked: bool,
        ) {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let matrix = Array2::from_shape_simple_fn((rows, features), || rng.random_range(-1.0..1.0));
            let ids: Vec<usize> = (0..rows).map(|_| rng.random_range(0..situations)).collect();
            let counts: Vec<f64> = (0..rows).map(|_| 0.75 * f64::from(rng.random_range(0..9u32).saturating_sub(6))).collect();
            let log_crowding: Vec<f64> = (0..rows).map(|_| rng.random()).collect();
            let listed = matrix.outer_iter().map(|row| row.into_iter().copied().enumerate().filter(|entry| entry.1 > 0.4));
            let features = if is_sparse { Rows::sparse(features, listed) } else { matrix.clone().into() };
            let mut choices = Choices::new(Options::grouped(features, &ids).unwrap(), &vec![1; rows]).unwrap();
            if is_ranked && rows < 100 {
                choices = choices.with_stages(&(0..rows).map(|_| rng.random()).collect::<Vec<_>>()).unwrap();
            }
            let of = Likelihood { choices: &choices, counts: &counts, log_crowding: Some(&log_crowding), free_strength };
            let parameters: Vec<f64> = (0..of.parameters()).map(|_| steepness * rng.random_range(-1.0..1.0)).collect();

            let expected = by_definition(&of, &parameters);
            let tolerance = 1e-13 * rows as f64 * (1.0 + steepness);
            for level in levels() {
                let found = of.evaluate_at(level, &parameters, 1);
                prop_assert!((found.value - expected.value).abs() < tolerance);
                prop_assert!((found.gradient - &expected.gradient).iter().all(|error| error.abs() < tolerance));
                prop_assert!((found.information - &expected.information).iter().all(|error| error.abs() < tolerance));
            }
        }
    }
}
