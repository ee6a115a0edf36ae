//! Generated choices, and the models written straight from their definitions.

use less_boltzmann::{Bandwidth, ChoiceModel, Choices, Fit, Fitter, Model, Options};
use ndarray::{Array1, Array2, Axis, aview1};
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub(crate) const AUTO: Model = Model::Less(Bandwidth::Auto);

pub(crate) fn less(bandwidth: f64) -> Model {
    Model::Less(Bandwidth::Fixed(bandwidth))
}

pub(crate) fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::with_cases(cases) }
}

pub(crate) fn normal(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = rng(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal))
}

#[track_caller]
pub(crate) fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let (found, expected): (Vec<_>, Vec<_>) =
        (found.into_iter().collect(), expected.into_iter().collect());
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.into_iter().zip(expected) {
        assert!(
            (found - expected).abs() <= tolerance,
            "{found} is not within {tolerance} of {expected}"
        );
    }
}

#[derive(Debug, Clone)]
pub(crate) struct World {
    pub(crate) features: Array2<f64>,
    pub(crate) situations: Vec<usize>,
    pub(crate) chosen: Vec<u32>,
}

impl World {
    /// Situations of 2 to 6 options with normal features, and one choice in each.
    pub(crate) fn ragged(situations: usize, weights: &[f64], model: Model, seed: u64) -> Self {
        let situations: Vec<usize> = (0..situations).flat_map(|id| vec![id; 2 + id % 5]).collect();
        Self::simulated(
            normal(situations.len(), weights.len(), seed),
            situations,
            weights,
            model,
            1,
            seed,
        )
    }

    pub(crate) fn simulated(
        features: Array2<f64>,
        situations: Vec<usize>,
        weights: &[f64],
        model: Model,
        draws: u32,
        seed: u64,
    ) -> Self {
        let options = Options::grouped(features.clone(), &situations).unwrap();
        let model = ChoiceModel::new(model, &options).unwrap();
        let chosen = model.sample(&options, aview1(weights), draws, &mut rng(!seed)).unwrap();
        Self { features, situations, chosen }
    }

    pub(crate) fn options(&self) -> Options {
        Options::grouped(self.features.clone(), &self.situations).unwrap()
    }

    pub(crate) fn choices(&self) -> Choices {
        Choices::new(self.options(), &self.chosen).unwrap()
    }

    pub(crate) fn fit(&self, model: Model) -> Fit {
        Fitter::new(model).fit(&self.choices()).unwrap()
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self {
            features: self.features.select(Axis(0), rows),
            situations: rows.iter().map(|&row| self.situations[row]).collect(),
            chosen: rows.iter().map(|&row| self.chosen[row]).collect(),
        }
    }

    /// With these rows listed again, unchosen.
    pub(crate) fn with_copies(&self, copied: &[usize]) -> Self {
        let rows = self.chosen.len();
        let mut world = self.select(&(0..rows).chain(copied.iter().copied()).collect::<Vec<_>>());
        world.chosen[rows..].fill(0);
        world
    }

    pub(crate) fn with_column(&self, value: impl Fn(usize) -> f64) -> Self {
        let mut world = self.clone();
        world.features.push_column(Array1::from_shape_fn(self.chosen.len(), value).view()).unwrap();
        world
    }

    pub(crate) fn crowding_by_definition(&self, bandwidth: f64) -> Vec<f64> {
        let rows = 0..self.chosen.len();
        let same = |a: usize, b: usize| {
            self.situations[a] == self.situations[b] && self.features.row(a) == self.features.row(b)
        };
        let merged: Vec<usize> = rows.clone().filter(|&a| !(0..a).any(|b| same(a, b))).collect();
        let scaled =
            &self.features / &self.features.select(Axis(0), &merged).std_axis(Axis(0), 0.0);
        let kernel = |a: usize, b: usize| {
            let square: f64 =
                scaled.row(a).iter().zip(scaled.row(b)).map(|(a, b)| (a - b).powi(2)).sum();
            (-square / (2.0 * bandwidth * bandwidth)).exp()
        };
        let crowding = |a: usize| {
            let near = merged.iter().filter(|&&b| self.situations[a] == self.situations[b]);
            rows.clone().filter(|&b| same(a, b)).count() as f64
                * near.map(|&b| kernel(a, b)).sum::<f64>()
        };
        rows.clone().map(crowding).collect()
    }

    pub(crate) fn log_likelihood_by_definition(&self, weights: &[f64], crowding: &[f64]) -> f64 {
        let mass = self.features.dot(&aview1(weights)).exp() / aview1(crowding);
        let mut totals = vec![0.0; self.situations.iter().max().unwrap() + 1];
        self.situations.iter().zip(&mass).for_each(|(&id, mass)| totals[id] += mass);
        let term = |row: usize| {
            f64::from(self.chosen[row]) * (mass[row] / totals[self.situations[row]]).ln()
        };
        (0..mass.len()).map(term).sum()
    }
}
