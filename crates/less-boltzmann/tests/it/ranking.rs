//! Contests between names, and the intervals of their ranks.

use less_boltzmann::{Choices, Error, Fitter, Model, Options, Ranking, Rows, StdErrors};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Two names, the wins of each, and the judge.
type Contest = ([usize; 2], [f64; 2], usize);

fn rank(contests: &[Contest], errors: StdErrors) -> Result<Ranking, Error> {
    let names: Vec<usize> = contests.iter().flat_map(|contest| contest.0).collect();
    let wins: Vec<f64> = contests.iter().flat_map(|contest| contest.1).collect();
    let judges: Vec<usize> = contests.iter().flat_map(|contest| [contest.2; 2]).collect();
    let dummies = names.iter().map(|name| name.checked_sub(1).map(|column| (column, 1.0)));
    let features = Rows::sparse(*names.iter().max().unwrap(), dummies);
    let ids: Vec<usize> = (0..names.len()).map(|row| row / 2).collect();
    let choices =
        Choices::fractional(Options::grouped(features, &ids)?, &wins)?.with_persons(&judges)?;
    Fitter::new(Model::Boltzmann).with_std_errors(errors).rank(&choices, &names, 0.05)
}

/// In how many of 100 arenas of ten equal names some name's interval leaves out a rank.
fn misses(errors: StdErrors, ties: impl Fn([usize; 2]) -> f64, taste: f64) -> usize {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut is_missed = || {
        let mut contests = Vec::new();
        for judge in 0..30 {
            let likes: Vec<f64> = (0..10).map(|_| taste * rng.random_range(-1.0..1.0)).collect();
            for _ in 0..50 {
                let first = rng.random_range(0..10);
                let pair = [first, (first + rng.random_range(1..10)) % 10];
                let won = rng.random_bool(1.0 / (1.0 + (likes[pair[1]] - likes[pair[0]]).exp()));
                let share = if rng.random_bool(ties(pair)) { 0.5 } else { f64::from(won) };
                contests.push((pair, [share, 1.0 - share], judge));
            }
        }
        rank(&contests, errors).unwrap().ranks != [[1, 10]; 10]
    };
    (0..100).filter(|_| is_missed()).count()
}

/// Intervals that held for each name alone would miss about 25 times, and for each pair about 60.
#[test]
fn the_intervals_hold_together() {
    assert!(misses(StdErrors::Classical, |_| 0.0, 0.0) <= 8);
    // Three names never tie, so they vary more than the share of all ties suggests.
    let uneven = |pair: [usize; 2]| if pair[0].min(pair[1]) < 3 { 0.0 } else { 0.95 };
    assert!(misses(StdErrors::Classical, uneven, 0.0) <= 8);
    assert!(misses(StdErrors::ByPerson, |_| 0.3, 2.0) <= 8);
    assert!(misses(StdErrors::Classical, |_| 0.3, 2.0) > 30);
}

#[test]
fn ties_count_as_evidence_of_a_small_variance() {
    // A sign test finds 30 to 10 clear, and 25 to 15 not, however many ties there are beside them.
    let ranks = |won, lost| {
        let outcomes = [[won, 0.0], [0.0, lost], [200.0, 200.0]];
        rank(&outcomes.map(|wins| ([0, 1], wins, 0)), StdErrors::Classical).unwrap().ranks
    };
    assert_eq!(ranks(30.0, 10.0), [[1, 1], [2, 2]]);
    assert_eq!(ranks(25.0, 15.0), [[1, 2], [1, 2]]);
}

#[test]
fn a_name_that_never_lost_comes_first_and_leaves_the_others_as_they_were() {
    let mut contests = vec![([0, 1], [300.0, 0.0], 0), ([0, 1], [0.0, 100.0], 0)];
    contests.extend([([2, 0], [30.0, 0.0], 0), ([1, 3], [1.0, 0.0], 0)]);
    let found = rank(&contests, StdErrors::Classical).unwrap();
    assert_eq!(found.one_sided, [2, 3]);
    assert!((found.scores[0] - found.scores[1] - 3f64.ln()).abs() < 1e-9);
    assert!((found.scores[2] - found.scores[0] - 61f64.ln()).abs() < 1e-9);
    assert_eq!(found.ranks, [[2, 3], [3, 4], [1, 1], [2, 4]]);

    contests.push(([4, 5], [0.5, 0.5], 0));
    assert_eq!(
        rank(&contests, StdErrors::Classical),
        Err(Error::Unconnected { names: vec![4, 5] })
    );
}

#[test]
fn a_name_that_never_won_is_put_ahead_of_none() {
    let mut contests = vec![([0, 3], [1.0, 0.0], 0)];
    for pair in [[0, 1], [1, 2]] {
        contests.extend([(pair, [900.0, 0.0], 0), (pair, [0.0, 100.0], 0)]);
    }
    assert_eq!(rank(&contests, StdErrors::Classical).unwrap().ranks[3][1], 4);
}

#[test]
fn a_name_that_few_judges_saw_is_not_ranked_by_their_tastes() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    for seen_by in 1..=3 {
        let mut is_missed = || {
            let mut contests = Vec::new();
            for judge in 0..40 {
                for pair in
                    [[0, 1], [2, 0], [2, 1]].into_iter().take(if judge < seen_by { 3 } else { 1 })
                {
                    let share = rng.random_range(0.1..0.9);
                    let won = (0..50).filter(|_| rng.random_bool(share)).count() as f64;
                    contests.extend([
                        (pair, [won + 1.0, 0.0], judge),
                        (pair, [0.0, 51.0 - won], judge),
                    ]);
                }
            }
            rank(&contests, StdErrors::ByPerson).unwrap().ranks != [[1, 3]; 3]
        };
        assert!((0..100).filter(|_| is_missed()).count() <= 9, "{seen_by}");
    }
}

#[test]
fn a_long_ladder_adds_up_its_rungs() {
    let rung = |name| [([name, name + 1], [6.0, 0.0], 0), ([name, name + 1], [0.0, 3.0], 0)];
    let found = rank(&(0..150).flat_map(rung).collect::<Vec<_>>(), StdErrors::Classical).unwrap();
    assert!((found.scores[0] - 75.0 * 2f64.ln()).abs() < 1e-6);
    // Each rung adds a variance of 1 / (9 × 2/3 × 1/3).
    assert!((found.fit.std_errors()[149] - 75f64.sqrt()).abs() < 1e-6);
}
