//! Data that has tripped other tools.

use less_boltzmann::{Choices, Error, Fitter, Model, Options};
use ndarray::{Array2, array};
use proptest::prelude::*;
use rand::seq::SliceRandom;

use crate::world::*;

fn world() -> World {
    World::ragged(200, &[1.0, -0.5, 0.2], less(1.0), 1)
}

fn error(world: &World) -> Error {
    Fitter::new(Model::Boltzmann).fit(&world.choices()).unwrap_err()
}

#[test]
fn shuffled_rows_of_ragged_situations_give_the_same_fit() {
    let mut rows: Vec<usize> = (0..world().chosen.len()).collect();
    rows.shuffle(&mut rng(1));
    for model in [Model::Boltzmann, less(1.0), AUTO] {
        let (sorted, shuffled) = (world().fit(model), world().select(&rows).fit(model));
        assert_close(shuffled.weights(), sorted.weights(), 1e-12);
        assert_close(&[shuffled.log_likelihood()], &[sorted.log_likelihood()], 1e-10);
    }
}

#[test]
fn the_units_and_origin_of_a_feature_do_not_matter() {
    for (times, plus) in [(1e6, 0.0), (1.0, 1e4), (1e-9, 0.0), (1e3, 1e9), (1e60, 0.0)] {
        let mut changed = world();
        changed.features.column_mut(1).mapv_inplace(|value| value * times + plus);
        for model in [Model::Boltzmann, AUTO] {
            let (plain, changed) = (world().fit(model), changed.fit(model));
            assert_close(&[changed.log_likelihood()], &[plain.log_likelihood()], 1e-8);
            assert_close(&[changed.weights()[1] * times], &[plain.weights()[1]], 1e-8);
            assert_close(&[changed.std_errors()[1] * times], &[plain.std_errors()[1]], 1e-8);
        }
    }
}

#[test]
fn an_option_priced_out_of_reach_is_as_good_as_absent() {
    let mut with_outlier = world().with_copies(&[0]);
    with_outlier.features[[world().chosen.len(), 1]] = 999_999_999.0;
    assert_close(
        with_outlier.fit(Model::Boltzmann).weights(),
        world().fit(Model::Boltzmann).weights(),
        1e-9,
    );
}

#[test]
fn collinear_features_are_named() {
    let world = world();
    let sum =
        world.with_column(|row| 1e6 * world.features[[row, 0]] - 3e6 * world.features[[row, 2]]);
    assert_eq!(error(&sum), Error::Collinear { features: vec![0, 2, 3] });
    // Collinear only once each situation's own level is set aside.
    let shifted = world.with_column(|row| world.features[[row, 1]] + world.situations[row] as f64);
    assert_eq!(error(&shifted), Error::Collinear { features: vec![1, 3] });
    assert!(Fitter::new(AUTO).with_prior(1.0).unwrap().fit(&shifted.choices()).is_ok());
}

#[test]
fn a_feature_constant_within_every_situation_is_named() {
    let world = world();
    let income = world.with_column(|row| 0.1 * world.situations[row] as f64).with_column(|_| 1.0);
    assert_eq!(error(&income), Error::Constant { features: vec![3, 4] });
}

#[test]
fn separation_is_named_and_a_prior_cures_it() {
    let world = world();
    let chosen = |row: usize| f64::from(world.chosen[row]);
    let everywhere = world.with_column(chosen);
    let in_one_situation =
        world.with_column(|row| if world.situations[row] == 8 { -1e6 * chosen(row) } else { 0.0 });
    let jointly =
        world.with_column(|row| world.features[[row, 1]] + chosen(row) * f64::from(row < 50));
    for (world, features) in
        [(everywhere, vec![3]), (in_one_situation, vec![3]), (jointly, vec![1, 3])]
    {
        assert_eq!(error(&world), Error::Separated { features });
        let cured = Fitter::new(AUTO).with_prior(1.0).unwrap().fit(&world.choices()).unwrap();
        assert!(cured.weights().iter().all(|weight| weight.abs() < 10.0));
    }
}

#[test]
fn one_exception_is_enough_for_a_finite_fit() {
    let choices =
        Choices::new(Options::shared(array![[0.0], [1.0]]).unwrap(), &[1, u32::MAX]).unwrap();
    let fit = Fitter::new(AUTO).fit(&choices).unwrap();
    assert_close(fit.weights(), &[f64::from(u32::MAX).ln()], 1e-6);
}

#[test]
fn one_situation_of_a_hundred_thousand_options_works() {
    let world =
        World::simulated(normal(100_000, 2, 2), vec![0; 100_000], &[1.0, -0.5], less(0.0), 5000, 2);
    assert_close(world.fit(less(0.0)).weights(), &[1.0, -0.5], 0.05);

    // From zero, the first Newton step for a rare option overshoots ten-thousandfold.
    let rare = Array2::from_shape_fn((100_000, 1), |(row, _)| f64::from(row == 0));
    let mut world =
        World { features: rare, situations: vec![0; 100_000], chosen: vec![0; 100_000] };
    world.chosen[0] = 99;
    assert_eq!(error(&world), Error::Separated { features: vec![0] });
    world.chosen[1] = 1;
    assert_close(world.fit(Model::Boltzmann).weights(), &[(99.0 * 99_999f64).ln()], 1e-8);
}

#[test]
fn situations_with_no_choice_or_an_odd_number_are_reported() {
    let options = Options::grouped(normal(8, 1, 3), &[9, 9, 4, 4, 6, 6, 2, 2]).unwrap();
    let unusual =
        |chosen: [u32; 8]| Choices::new(options.clone(), &chosen).unwrap().unusual_situations();
    assert_eq!(unusual([0, 0, 1, 1, 1, 0, 0, 1]), [(4, 2), (9, 0)]);
    assert_eq!(unusual([5, 2, 1, 0, 4, 4, 0, 3]), []);
}

proptest! {
    #![proptest_config(seeded(400))]

    /// In the plane, if any direction separates then one along or across some difference does.
    #[test]
    fn separation_is_found_exactly_when_a_search_over_directions_finds_it(
        differences in prop::collection::vec((-3..=3i32, -3..=3i32), 2..8),
    ) {
        let cross = |a: &(i32, i32), b: &(i32, i32)| a.0 * b.1 - a.1 * b.0;
        prop_assume!(differences.iter().any(|a| differences.iter().any(|b| cross(a, b) != 0)));
        let separated = differences.iter().filter(|&&edge| edge != (0, 0)).any(|edge| {
            [1, -1].iter().any(|side| differences.iter().all(|other| side * cross(edge, other) >= 0))
        });
        let rows: Vec<[f64; 2]> = differences.iter().flat_map(|&(x, y)| [[0.0; 2], [x.into(), y.into()]]).collect();
        let situations = (0..rows.len()).map(|row| row / 2).collect();
        let world = World { features: rows.into(), situations, chosen: [0, 1].repeat(differences.len()) };
        match Fitter::new(Model::Boltzmann).fit(&world.choices()) {
            Ok(_) => prop_assert!(!separated),
            Err(error) => prop_assert!(separated && matches!(error, Error::Separated { .. }), "{error}"),
        }
    }
}
