//! Intervals and best options.

use less_boltzmann::{ChoiceModel, Choices, Fitter, Hypotheses, Model, Options, Posterior};
use ndarray::{Array2, array};

use crate::world::*;

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[test]
fn a_fits_interval_is_the_textbook_one_on_the_log_odds() {
    let pair = Options::shared(array![[0.0], [1.0]]).unwrap();
    let fit = Fitter::new(AUTO).fit(&Choices::new(pair, &[10, 30]).unwrap()).unwrap();
    let (lower, upper) = fit.estimates()[0].interval(0.1).unwrap();
    let options =
        Options::grouped(array![[1.0], [4.0], [0.0], [0.0], [60.0]], &[1, 2, 1, 0, 0]).unwrap();
    let predictions = fit.predict(&options, 0.1).unwrap();
    assert_close(predictions.probabilities(), &[0.75, 1.0, 0.25, 0.0, 1.0], 1e-12);
    assert_close(
        predictions.lower(),
        &[logistic(lower), 1.0, logistic(-upper), 0.0, logistic(60.0 * lower)],
        1e-12,
    );
    assert_close(&[predictions.upper()[3].ln()], &[-60.0 * lower], 1e-9);
    assert_eq!(predictions.best(), [Some(4), Some(0), Some(1)]);
    assert_eq!(fit.predict(&options, 1e-4).unwrap().best(), [None, None, Some(1)]);
}

#[test]
fn a_fits_intervals_cover_and_near_ties_are_seldom_misnamed() {
    const RUNS: u64 = 400;
    let truth = [1.0, -1.0];
    let options =
        Options::shared(array![[1e-3, 0.0], [1.0, 1.0], [-1.0, -1.0], [0.0, 1.0]]).unwrap();
    let boltzmann = ChoiceModel::new(Model::Boltzmann, &options).unwrap();
    let probability = boltzmann.probabilities(&options, (&truth).into()).unwrap()[1];
    let (mut missed, mut misnamed) = (0, 0);
    for seed in 0..RUNS {
        let fit = World::ragged(200, &truth, Model::Boltzmann, seed).fit(Model::Boltzmann);
        let predictions = fit.predict(&options, 0.1).unwrap();
        missed +=
            u64::from(!(predictions.lower()[1]..predictions.upper()[1]).contains(&probability));
        misnamed += u64::from(predictions.best()[0].is_some_and(|row| row != 0));
    }
    assert!((25..=55).contains(&missed), "{missed} of {RUNS}");
    assert!(misnamed <= RUNS / 10, "{misnamed} of {RUNS}");
}

#[test]
fn a_posterior_names_a_best_option_only_when_every_plausible_hypothesis_agrees() {
    let seen =
        Choices::new(Options::shared(array![[0.0, 0.0], [1.0, 0.0]]).unwrap(), &[3, 8]).unwrap();
    let hypotheses = Hypotheses::new(array![[1.0, 1.0], [1.0, -1.0], [-2.0, 0.0]]).unwrap();
    let posterior =
        Posterior::infer(hypotheses.with_priors(&[3.0, 1.0, 1.0]).unwrap(), less(0.0), &seen, 0.05)
            .unwrap();
    assert_eq!(posterior.plausible(), [true, true, false]);

    let features = array![[0.0, 0.0], [0.0, 1.0], [0.0, 0.0], [2.0, 1.0], [2.0, 1.0]];
    let predictions =
        posterior.predict(&Options::grouped(features, &[1, 1, 0, 0, 0]).unwrap()).unwrap();
    assert_eq!(predictions.best(), [Some(3), None]);
    let expected = [logistic(-1.0), 0.75 * logistic(1.0) + 0.25 * logistic(-1.0), logistic(1.0)];
    assert_close(
        &[predictions.lower()[1], predictions.probabilities()[1], predictions.upper()[1]],
        &expected,
        1e-12,
    );
    assert_close(
        &[predictions.lower()[4], predictions.upper()[4]],
        &[logistic(1.0) / 2.0, logistic(3.0) / 2.0],
        1e-12,
    );
}

#[test]
fn a_large_situation_gets_the_range_of_its_hypotheses_probabilities() {
    let (options, weights) = (Options::shared(normal(1500, 2, 1)).unwrap(), normal(11, 2, 2));
    let model = ChoiceModel::new(less(0.3), &options).unwrap();
    let mut each = Array2::zeros((0, 1500));
    for row in weights.rows() {
        each.push_row(model.probabilities(&options, row).unwrap().view()).unwrap();
    }
    let predictions = Posterior::new(Hypotheses::new(weights).unwrap(), model, 0.05)
        .unwrap()
        .predict(&options)
        .unwrap();
    assert_close(predictions.probabilities(), &each.mean_axis(ndarray::Axis(0)).unwrap(), 1e-14);
    assert_close(
        predictions.upper(),
        &each.fold_axis(ndarray::Axis(0), 0.0, |a: &f64, b| a.max(*b)),
        1e-14,
    );
}
