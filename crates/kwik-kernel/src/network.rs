//! A small multilayer perceptron, for the functions that planning fits to imagined data.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::Generator;
use crate::transitions::moments;

/// A standardised input is clipped here, so that a wild one cannot swamp the others.
const FARTHEST: f64 = 10.0;
/// A unit gives `(z + sqrt(z² + SOFTNESS)) / 2`. Planning compares values at nearby states, so their slope must be smooth.
const SOFTNESS: f32 = 0.1;

/// How inputs are standardised. One whose `scale` is 0 is ignored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling {
    pub(crate) centre: Vec<f64>,
    /// The reciprocal of each standard deviation.
    pub(crate) scale: Vec<f64>,
}

impl Scaling {
    /// Ignores every input.
    pub(crate) fn blind(inputs: usize) -> Self {
        Self { centre: vec![0.0; inputs], scale: vec![0.0; inputs] }
    }

    /// Standardises the columns of `rows` that are `used` and not constant.
    pub(crate) fn of<'a>(rows: impl Iterator<Item = &'a [f64]> + Clone, used: &[bool]) -> Self {
        let column = |(axis, &used): (usize, &bool)| {
            let (mean, deviation) = moments(rows.clone().map(|row| row[axis]));
            (mean, if used && deviation > 1e-100 { deviation.recip() } else { 0.0 })
        };
        let (centre, scale) = used.iter().enumerate().map(column).unzip();
        Self { centre, scale }
    }

    pub(crate) fn inputs(&self) -> usize {
        self.centre.len()
    }

    fn apply<'a>(&'a self, row: &'a [f64]) -> impl Iterator<Item = f32> + 'a {
        let columns = row.iter().zip(&self.centre).zip(&self.scale);
        columns.map(|((x, centre), scale)| ((x - centre) * scale).clamp(-FARTHEST, FARTHEST) as f32)
    }
}

/// Two hidden layers of softly rectified units, and a linear output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Network {
    scaling: Scaling,
    width: usize,
    outputs: usize,
    /// Each layer's matrix, row by row: a row for each of its inputs, and a last one of biases.
    layers: [Vec<f32>; 3],
}

impl Network {
    /// He's initialisation, with outputs that start at 0.
    pub(crate) fn new(scaling: Scaling, width: usize, outputs: usize, rng: &mut Generator) -> Self {
        let mut hidden = |inputs: usize| {
            let reach = (6.0 / (inputs + 1) as f32).sqrt();
            (0..(inputs + 1) * width).map(|_| rng.random_range(-reach..reach)).collect()
        };
        let layers = [hidden(scaling.inputs()), hidden(width), vec![0.0; (width + 1) * outputs]];
        Self { scaling, width, outputs, layers }
    }

    pub(crate) fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    pub(crate) fn outputs(&self) -> usize {
        self.outputs
    }

    /// Whether a network from a file has this shape, and parts that agree.
    pub(crate) fn has_shape(&self, inputs: usize, outputs: usize) -> bool {
        let fits = |layer: usize| {
            let (rows, columns) = self.shape(layer);
            rows.checked_mul(columns) == Some(self.layers[layer].len())
        };
        (self.scaling.inputs(), self.scaling.scale.len(), self.outputs) == (inputs, inputs, outputs)
            && (1..=4096).contains(&self.width)
            && (0..3).all(fits)
            && self.layers.iter().flatten().all(|weight| weight.is_finite())
    }

    /// Standardises inputs in a new way, and adjusts the first layer to compute the same function.
    pub(crate) fn rescale(&mut self, new: &Scaling) {
        let (weights, biases) = self.layers[0].split_at_mut(new.inputs() * self.width);
        for (axis, row) in weights.chunks_exact_mut(self.width).enumerate() {
            let old_scale = self.scaling.scale[axis];
            if old_scale > 0.0 && new.scale[axis] > 0.0 {
                let shift = (new.centre[axis] - self.scaling.centre[axis]) * old_scale;
                // A leap in scale is not followed, since it would leave weights too large to train.
                let ratio = (old_scale / new.scale[axis]).clamp(0.25, 4.0);
                for (weight, bias) in row.iter_mut().zip(&mut *biases) {
                    *bias += *weight * shift.clamp(-4.0, 4.0) as f32;
                    *weight *= ratio as f32;
                }
            }
        }
        self.scaling = new.clone();
    }

    /// Turns every output `y` into `factor y + shift`.
    pub(crate) fn transform_outputs(&mut self, factor: f32, shift: f32) {
        self.layers[2].iter_mut().for_each(|weight| *weight *= factor);
        self.layers[2][self.width * self.outputs..].iter_mut().for_each(|bias| *bias += shift);
    }

    /// The outputs for `rows`, which lie one after another: a row of outputs for each.
    pub(crate) fn evaluate(&self, rows: &[f64]) -> Array2<f32> {
        let [.., outputs] = self.activations(rows.chunks_exact(self.scaling.inputs()));
        outputs
    }

    fn shape(&self, layer: usize) -> (usize, usize) {
        let sizes = [self.scaling.inputs(), self.width, self.width, self.outputs];
        (sizes[layer] + 1, sizes[layer + 1])
    }

    fn matrix(&self, layer: usize) -> ArrayView2<'_, f32> {
        // The shape was checked when the network was made or read.
        ArrayView2::from_shape(self.shape(layer), &self.layers[layer])
            .unwrap_or_else(|_| ndarray::aview2::<f32, 0>(&[]))
    }

    fn activations<'a>(&self, rows: impl ExactSizeIterator<Item = &'a [f64]>) -> [Array2<f32>; 4] {
        let mut inputs = Array2::zeros((rows.len(), self.scaling.inputs()));
        for (mut standard, row) in inputs.rows_mut().into_iter().zip(rows) {
            standard.iter_mut().zip(self.scaling.apply(row)).for_each(|(entry, x)| *entry = x);
        }
        let forward = |below: &Array2<f32>, layer: usize| {
            let (weights, biases) = self.matrix(layer).split_at(Axis(0), below.ncols());
            let mut sums = below.dot(&weights);
            sums += &biases;
            if layer < 2 {
                sums.mapv_inplace(|sum| (sum + (sum * sum + SOFTNESS).sqrt()) / 2.0);
            }
            sums
        };
        let first = forward(&inputs, 0);
        let second = forward(&first, 1);
        let outputs = forward(&second, 2);
        [inputs, first, second, outputs]
    }
}

/// Kingma and Ba's optimiser.
pub(crate) struct Adam {
    /// For each weight, the running means of its gradient and of the square of that.
    moments: [Vec<(f32, f32)>; 3],
    steps: i32,
}

impl Adam {
    pub(crate) fn new(network: &Network) -> Self {
        Self { moments: network.layers.each_ref().map(|w| vec![(0.0, 0.0); w.len()]), steps: 0 }
    }

    /// One step on a batch. `gradient` is given a row's place in the batch and its outputs, which
    /// it replaces with the loss's gradient with respect to them.
    pub(crate) fn step<'a>(
        &mut self,
        network: &mut Network,
        rows: impl ExactSizeIterator<Item = &'a [f64]>,
        rate: f32,
        mut gradient: impl FnMut(usize, &mut [f32]),
    ) {
        let [inputs, first, second, mut above] = network.activations(rows);
        for (place, mut outputs) in above.rows_mut().into_iter().enumerate() {
            gradient(place, outputs.as_slice_mut().unwrap_or_default());
        }
        self.steps = self.steps.saturating_add(1);
        let rate =
            rate * (1.0 - 0.99_f32.powi(self.steps)).sqrt() / (1.0 - 0.9_f32.powi(self.steps));
        for (layer, below) in [inputs, first, second].iter().enumerate().rev() {
            let mut slopes = Array2::zeros(network.shape(layer));
            let (mut of_weights, mut of_biases): (ArrayViewMut2<'_, f32>, _) =
                slopes.view_mut().split_at(Axis(0), below.ncols());
            general_mat_mul(1.0, &below.t(), &above, 0.0, &mut of_weights);
            of_biases.assign(&above.sum_axis(Axis(0)));
            if layer > 0 {
                let mut passed = Array2::zeros(below.raw_dim());
                let (weights, _) = network.matrix(layer).split_at(Axis(0), below.ncols());
                general_mat_mul(1.0, &above, &weights.t(), 0.0, &mut passed);
                passed.zip_mut_with(below, |slope, &unit| {
                    *slope *= unit * unit / (unit * unit + SOFTNESS / 4.0)
                });
                above = passed;
            }
            let weights = network.layers[layer].iter_mut().zip(&mut self.moments[layer]);
            for ((weight, (mean, square)), slope) in
                weights.zip(slopes.as_slice().unwrap_or_default())
            {
                // The tiny terms keep a dead unit's moments from becoming denormal, which is slow.
                *mean = 0.9 * *mean + 0.1 * slope + 1e-20;
                *square = 0.99 * *square + 0.01 * slope * slope + 1e-14;
                *weight -= rate * *mean / square.sqrt();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn it_fits_a_bowl_and_keeps_it_through_rescaling() {
        let mut rng = Generator::seed_from_u64(0);
        let rows: Vec<f64> = (0..256).map(|_| rng.random_range(90.0..110.0)).collect();
        let bowl = |row: &[f64]| (((row[0] - 100.0).powi(2) + row[1] - 100.0) / 100.0) as f32;
        let mut network = Network::new(Scaling::of(rows.chunks(2), &[true; 2]), 16, 1, &mut rng);
        let mut adam = Adam::new(&network);
        for _ in 0..600 {
            adam.step(&mut network, rows.chunks(2), 0.005, |i, y| y[0] -= bowl(&rows[2 * i..]));
        }
        network.rescale(&Scaling { centre: vec![95.0, 104.0], scale: vec![0.1, 0.3] });
        for (row, fitted) in rows.chunks(2).zip(network.evaluate(&rows)) {
            assert!((fitted - bowl(row)).abs() < 0.08, "{row:?}: {fitted}");
        }
    }
}
