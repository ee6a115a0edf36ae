//! Sparse features and whole rankings give what their written-out forms do.

use less_boltzmann::{
    Bandwidth, Choices, Error, Fit, Fitter, Hypotheses, Model, Options, Posterior, Rows, StdErrors,
};
use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A number, then a dummy for each level but one.
fn design(rows: usize, width: usize) -> Array2<f64> {
    let (mut rng, mut matrix) =
        (Xoshiro256PlusPlus::seed_from_u64(2), Array2::zeros((rows, width)));
    for mut row in matrix.rows_mut() {
        row[rng.random_range(0..width)] = 1.0;
        row[0] = rng.random_range(-1.0..1.0);
    }
    matrix
}

fn sparse(matrix: &Array2<f64>) -> Rows {
    let rows = matrix
        .outer_iter()
        .map(|row| row.into_iter().copied().enumerate().filter(|entry| entry.1 != 0.0));
    Rows::sparse(matrix.ncols(), rows)
}

fn choices(features: Rows, rows: usize) -> Choices {
    let by_row = |of: fn(usize) -> usize| (0..rows).map(of).collect::<Vec<_>>();
    let chosen: Vec<u32> = (0..rows).map(|row| u32::from(row % 3 == 0)).collect();
    let options = Options::grouped(features, &by_row(|row| row / 3)).unwrap();
    Choices::new(options, &chosen).unwrap().with_persons(&by_row(|row| row / 6)).unwrap()
}

#[track_caller]
fn assert_same<'a>(a: impl IntoIterator<Item = &'a f64>, b: impl IntoIterator<Item = &'a f64>) {
    a.into_iter().zip(b).for_each(|(a, b)| assert!((a - b).abs() < 1e-6, "{a} and {b}"));
}

#[track_caller]
fn assert_same_fit(a: &Fit, b: &Fit) {
    assert_same(a.weights(), b.weights());
    assert_same(&a.covariance(), &b.covariance());
    assert_same([&a.log_likelihood()], [&b.log_likelihood()]);
}

#[test]
fn sparse_features_change_no_result() {
    for (width, model) in [
        (6, Model::Less(Bandwidth::Kde)),
        (9, Model::Less(Bandwidth::Auto)),
        (140, Model::Boltzmann),
    ] {
        let matrix = design(600, width);
        let both = [sparse(&matrix), matrix.into()].map(|features| choices(features, 600));
        let fitter = Fitter::new(model).with_prior(2.0).unwrap().with_fitted_strength(width == 6);
        for errors in [StdErrors::Robust, StdErrors::ByPerson] {
            let fits =
                both.each_ref().map(|of| fitter.clone().with_std_errors(errors).fit(of).unwrap());
            assert_same_fit(&fits[0], &fits[1]);
            let [a, b] = both.each_ref().map(|of| fits[0].predict(of.options(), 0.05).unwrap());
            assert_same(a.lower(), b.lower());
        }
        let [a, b] = both.each_ref().map(|of| {
            let hypotheses = Hypotheses::generate(of.options(), 5, &[1.0], 0).unwrap();
            Posterior::infer(hypotheses, model, of, 0.05).unwrap()
        });
        assert_same(a.log_likelihoods(), b.log_likelihoods());
    }
}

#[test]
fn collinear_features_are_named_among_many() {
    let mut matrix = design(9000, 150);
    let sum = &matrix.column(3) + &matrix.column(80);
    matrix.column_mut(140).assign(&sum);
    let fit = Fitter::new(Model::Boltzmann).fit(&choices(sparse(&matrix), 9000));
    assert_eq!(fit, Err(Error::Collinear { features: vec![3, 80, 140] }));
}

#[test]
fn a_whole_ranking_is_a_choice_at_each_stage() {
    // Ten rankings of twelve, in which options tie in twos and the last four are not ranked.
    let ids: Vec<usize> = (0..120).map(|row| row / 12).collect();
    let options = Options::grouped(design(120, 4), &ids).unwrap();
    let begins: Vec<bool> = (0..120).map(|row| row % 2 == 0 && row % 12 < 8).collect();
    let (mut rows, mut stages, mut chosen) = (Vec::new(), Vec::new(), Vec::new());
    for first in (0..120).filter(|&row| begins[row]) {
        for row in first..(first + 1).next_multiple_of(12) {
            rows.push(row);
            stages.push(first);
            chosen.push(u32::from(row < first + 2));
        }
    }
    let persons: Vec<usize> = rows.iter().map(|&row| ids[row]).collect();
    let unfolded = Choices::new(options.select(&rows, &stages).unwrap(), &chosen).unwrap();
    let chosen: Vec<u32> = (0..120).map(|row| u32::from(row % 12 < 8)).collect();
    let whole = Choices::new(options, &chosen).unwrap().with_stages(&begins).unwrap();
    let both = [whole.with_persons(&ids).unwrap(), unfolded.with_persons(&persons).unwrap()];

    let fitter = Fitter::new(Model::Boltzmann).with_std_errors(StdErrors::ByPerson);
    assert_same_fit(&fitter.fit(&both[0]).unwrap(), &fitter.fit(&both[1]).unwrap());
    let [a, b] = both.each_ref().map(|of| {
        let hypotheses = Hypotheses::new(design(1, 4)).unwrap();
        let posterior = Posterior::infer(hypotheses, Model::Boltzmann, of, 0.05).unwrap();
        let held_out = fitter.held_out(of, 2, 0).unwrap();
        [of.null_log_likelihood(), posterior.log_likelihoods()[0], held_out.log_likelihood]
    });
    assert_same(&a, &b);
}

#[test]
fn many_persons_who_each_say_all_twice_count_once() {
    // So many that their totals are kept sparse.
    let (persons, width) = (30_000, 300);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let levels: Vec<usize> = (0..2 * persons).map(|_| rng.random_range(0..=width)).collect();
    let fit = |times: usize, errors| {
        let rows = || 0..times * levels.len();
        let dummies = rows().map(|row| levels[row % levels.len()].checked_sub(1).map(|k| (k, 1.0)));
        let ids: Vec<usize> = rows().map(|row| row / 2).collect();
        let options = Options::grouped(Rows::sparse(width, dummies), &ids).unwrap();
        let chosen: Vec<u32> = rows().map(|row| u32::from(row % 2 == 0)).collect();
        let who: Vec<usize> = ids.iter().map(|id| id % persons).collect();
        let choices = Choices::new(options, &chosen).unwrap().with_persons(&who).unwrap();
        Fitter::new(Model::Boltzmann).with_std_errors(errors).fit(&choices).unwrap().covariance()
    };
    let correction = persons as f64 / (persons - 1) as f64;
    assert_same(&fit(2, StdErrors::ByPerson), &(fit(1, StdErrors::Robust) * correction));
}
