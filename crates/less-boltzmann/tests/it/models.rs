//! Probabilities, crowding, sampling and the density rule for the bandwidth.

use less_boltzmann::{Bandwidth, ChoiceModel, Choices, Error, Model, Options};
use ndarray::{Array2, Axis, Slice, array};

use crate::world::*;

fn probabilities(model: Model, options: &Options, weights: &[f64]) -> Vec<f64> {
    let model = ChoiceModel::new(model, options).unwrap();
    model.probabilities(options, weights.into()).unwrap().to_vec()
}

fn kde(features: Array2<f64>) -> f64 {
    let options = Options::shared(features).unwrap();
    ChoiceModel::new(Model::Less(Bandwidth::Kde), &options).unwrap().bandwidth().unwrap()
}

#[test]
fn one_path_on_the_left_and_three_copies_on_the_right() {
    let paths = Options::shared(array![[-1.0], [1.0], [1.0], [1.0]]).unwrap();
    assert_close(&probabilities(Model::Boltzmann, &paths, &[0.0]), &[0.25; 4], 1e-15);
    for model in [less(0.0), less(0.5), less(30.0), AUTO] {
        assert_close(
            &probabilities(model, &paths, &[0.0]),
            &[0.5, 1. / 6., 1. / 6., 1. / 6.],
            1e-15,
        );
    }
    assert_eq!(paths.originals(), [0, 1, 1, 1]);
}

#[test]
fn crowding_follows_its_definition_in_small_and_large_situations() {
    let small = World::ragged(30, &[1.0, 1.0, 1.0], AUTO, 1).with_copies(&[0, 0, 5, 40]);
    // More than two bands of tiles, and a last tile that is nearly empty.
    let large = World::simulated(normal(1283, 2, 2), vec![0; 1283], &[1.0, 1.0], less(0.0), 1, 2);
    for world in [small, large.with_copies(&[7, 1200])] {
        for bandwidth in [1e-9, 0.1, 1.0, 1e9] {
            let options = world.options();
            let found =
                ChoiceModel::new(less(bandwidth), &options).unwrap().crowding(&options).unwrap();
            assert_close(&found, &world.crowding_by_definition(bandwidth), 1e-10);
        }
    }
}

#[test]
fn a_column_of_cluster_numbers_gives_exact_clusters() {
    let options =
        Options::grouped(array![[0.0], [5.0], [1.0], [2.0], [7.0]], &[1, 0, 1, 1, 0]).unwrap();
    let options = options.with_similarity(array![[4.0], [4.0], [9.0], [9.0], [9.0]]).unwrap();
    for bandwidth in [0.0, 1e-3] {
        assert_close(
            &probabilities(less(bandwidth), &options, &[0.0]),
            &[0.5, 0.5, 0.25, 0.25, 0.5],
            1e-15,
        );
    }
}

#[test]
fn negative_zero_is_a_copy_of_zero() {
    assert_eq!(Options::shared(array![[0.0], [1.0], [-0.0]]).unwrap().originals(), [0, 1, 0]);
}

#[test]
fn rewards_of_a_thousand_neither_overflow_nor_underflow() {
    let options = Options::shared(array![[1000.0], [-1000.0], [1000.0]]).unwrap();
    let model = ChoiceModel::new(less(0.0), &options).unwrap();
    let logs = model.log_probabilities(&options, array![1.0].view()).unwrap();
    assert_close(&logs, &[-(2f64.ln()), -2000.0, -(2f64.ln())], 1e-12);
}

#[test]
fn samples_follow_the_probabilities_and_the_seed() {
    let world = World::ragged(3, &[1.0], AUTO, 3).with_copies(&[0, 4]);
    let options = world.options();
    let model = ChoiceModel::new(less(0.5), &options).unwrap();
    let sample =
        |seed| model.sample(&options, array![1.0].view(), 100_000, &mut rng(seed)).unwrap();
    let shares: Vec<f64> = sample(1).into_iter().map(|count| f64::from(count) / 1e5).collect();
    assert_close(&shares, &probabilities(less(0.5), &options, &[1.0]), 0.006);
    assert_eq!(sample(1), sample(1));
    assert_ne!(sample(1), sample(2));
}

#[test]
fn the_density_rule_finds_the_maximum_of_a_fine_scan() {
    for (rows, columns) in [(60, 1), (150, 2), (80, 5)] {
        let features = normal(rows, columns, 4).mapv(|value| value + 3.0 * value.signum());
        let scaled = &features / &features.std_axis(Axis(0), 0.0);
        let squares = Array2::from_shape_fn((rows, rows), |(a, b)| {
            if a == b { f64::INFINITY } else { (&scaled.row(a) - &scaled.row(b)).pow2().sum() }
        });
        let score = |h: f64| {
            let densities = (&squares / (-2.0 * h * h)).exp().sum_axis(Axis(1));
            densities.ln().mean().unwrap() - columns as f64 * h.ln()
        };
        let scan =
            (0..500).map(|step| (f64::from(step) / 100.0 - 4.0).exp()).map(|h| (score(h), h));
        let (best_score, best) = scan.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let found = kde(features);
        assert!((found / best - 1.0).abs() < 0.01, "{found} against {best}");
        assert!(score(found) > best_score - 1e-6);
    }
}

#[test]
fn the_density_rule_copes_with_one_or_two_distinct_rows() {
    assert_eq!(kde(array![[0.1], [0.1], [0.1]]), 0.0);
    // Two points are two standard deviations apart, and the constant column is no dimension.
    assert_close(&[kde(array![[0.0, 0.1], [8.0, 0.1], [8.0, 0.1]])], &[2.0], 1e-12);
}

#[test]
fn sliced_and_transposed_arrays_are_read_as_they_appear() {
    let mut sliced = array![[9.0, 9.0], [0.0, 1.0], [2.0, 0.0], [9.0, 9.0]];
    sliced.slice_axis_inplace(Axis(0), Slice::from(1..3));
    for features in [sliced, array![[0.0, 2.0], [1.0, 0.0]].reversed_axes()] {
        let found =
            probabilities(Model::Boltzmann, &Options::shared(features).unwrap(), &[1.0, 2.0]);
        assert_close(&found, &[0.5, 0.5], 1e-15);
    }
}

#[test]
fn bad_input_is_an_error_that_carries_the_value() {
    let error = Options::shared(array![[0.0, 1.0], [f64::NAN, 2.0]]).unwrap_err();
    assert!(matches!(error, Error::Entry { row: 1, column: 0, value, .. } if value.is_nan()));
    assert!(matches!(Options::shared(Array2::zeros((0, 2))), Err(Error::TooFew { .. })));
    assert!(matches!(Options::shared(Array2::zeros((2, 0))), Err(Error::TooFew { .. })));
    let options = Options::shared(array![[0.0], [1.0]]).unwrap();
    for bandwidth in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(
            ChoiceModel::new(less(bandwidth), &options),
            Err(Error::Parameter { .. })
        ));
    }
    let model = ChoiceModel::new(AUTO, &options).unwrap();
    assert!(model.probabilities(&options, array![f64::NAN].view()).is_err());
    assert!(model.probabilities(&options, array![1.0, 2.0].view()).is_err());
    assert!(model.crowding(&Options::shared(array![[0.0, 1.0]]).unwrap()).is_err());
    assert!(matches!(
        Choices::new(options.clone(), &[1]),
        Err(Error::Length { expected: 2, found: 1, .. })
    ));
    assert!(matches!(Choices::new(options, &[0, 0]), Err(Error::TooFew { .. })));
}
