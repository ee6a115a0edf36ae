//! The hot paths of less-boltzmann, at the sizes of the peer comparisons.

#![allow(clippy::unwrap_used, missing_docs)]

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use less_boltzmann::{
    Bandwidth, ChoiceModel, Choices, Fitter, Hypotheses, Model, Options, Posterior,
};
use ndarray::{Array1, Array2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const FEATURES: usize = 8;

fn normal(rows: usize, rng: &mut Xoshiro256PlusPlus) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, FEATURES), || rng.sample(StandardNormal))
}

fn choices(situations: usize, size: usize, draws: u32, rng: &mut Xoshiro256PlusPlus) -> Choices {
    let ids: Vec<usize> = (0..situations * size).map(|row| row / size).collect();
    let options = Options::grouped(normal(ids.len(), rng), &ids).unwrap();
    let model = ChoiceModel::new(Model::Boltzmann, &options).unwrap();
    let chosen = model.sample(&options, Array1::linspace(-1.0, 1.0, FEATURES).view(), draws, rng);
    Choices::new(options, &chosen.unwrap()).unwrap()
}

fn rewards(criterion: &mut Criterion) {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(0);
    let mut group = criterion.benchmark_group("rewards");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);

    let survey = choices(100_000, 10, 1, rng);
    for (name, model) in [("boltzmann", Model::Boltzmann), ("less", Model::Less(Bandwidth::Auto))] {
        group.bench_function(format!("fit {name}, 100000 x 10"), |bencher| {
            bencher.iter(|| Fitter::new(model).fit(&survey).unwrap());
        });
    }

    let hypotheses = Hypotheses::new(normal(10_000, rng)).unwrap();
    let boltzmann = ChoiceModel::new(Model::Boltzmann, survey.options()).unwrap();
    let prior = Posterior::new(hypotheses, boltzmann, 0.05).unwrap();
    for (situations, size, draws) in [(1, 100_000, 100), (25_000, 4, 1)] {
        let choices = choices(situations, size, draws, rng);
        group.bench_function(format!("posterior, 10000 x {situations} x {size}"), |bencher| {
            bencher.iter(|| prior.clone().update(&choices).unwrap());
        });
    }

    let trajectories = Options::shared(normal(50_000, rng)).unwrap();
    let less = |bandwidth| ChoiceModel::new(Model::Less(bandwidth), &trajectories).unwrap();
    group.bench_function("density, 50000", |bencher| {
        bencher.iter(|| less(Bandwidth::Fixed(1.0)).crowding(&trajectories).unwrap());
    });
    group.bench_function("kde bandwidth, 50000", |bencher| bencher.iter(|| less(Bandwidth::Kde)));
}

criterion_group!(benches, rewards);
criterion_main!(benches);
