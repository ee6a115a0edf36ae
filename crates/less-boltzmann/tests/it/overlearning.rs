//! The over-learning analysis against full posteriors.

use less_boltzmann::{ClusterOdds, Disagreement, Hypotheses, Model, Posterior, Verdict};
use ndarray::{Array1, Array2, aview1};
use proptest::prelude::*;

use crate::world::*;

fn odds(sizes: &[u32], first: &[f64], second: &[f64], chosen: usize) -> ClusterOdds {
    ClusterOdds::new(sizes, aview1(first), aview1(second), chosen).unwrap()
}

#[test]
fn the_three_verdicts_each_have_an_example() {
    let check = |odds: ClusterOdds, expected: [f64; 2], verdict| {
        let found = odds.disagreement();
        assert_close(&[found.less_log_odds.exp(), found.boltzmann_log_odds.exp()], &expected, 1e-6);
        assert_eq!(found.verdict(), verdict);
    };
    let e = std::f64::consts::E;
    check(
        odds(&[1, 3], &[1., 0.], &[0., 1.], 0),
        [e, e * (1. + 3. * e) / (e + 3.)],
        Verdict::OverLearns,
    );
    check(
        odds(&[1, 4, 2], &[2., 2., 0.], &[0., 0., 2.], 0),
        [4.396994, 3.752485],
        Verdict::UnderLearns,
    );
    check(
        odds(&[1, 10, 2], &[1., 1., -2.], &[0., -2., 1.], 0),
        [1.880008, 0.701821],
        Verdict::Reversed,
    );
    check(odds(&[4, 4], &[1001., 1000.], &[-1000., -999.], 0), [e, e], Verdict::Agrees);
    assert!(ClusterOdds::new(&[1, 0], aview1(&[0.0; 2]), aview1(&[0.0; 2]), 0).is_err());
    assert!(ClusterOdds::new(&[1, 1], aview1(&[0.0; 2]), aview1(&[0.0; 2]), 2).is_err());
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_factors_and_the_exact_condition_hold_on_random_worlds(
        sizes in prop::collection::vec(1..20u32, 2..8),
        pick in any::<prop::sample::Index>(),
        seed: u64,
    ) {
        let (rewards, chosen) = (normal(sizes.len(), 2, seed), pick.index(sizes.len()));
        let odds = ClusterOdds::new(&sizes, rewards.column(0), rewards.column(1), chosen).unwrap();

        let mut world = World { features: rewards.clone(), situations: vec![0; sizes.len()], chosen: vec![0; sizes.len()] };
        world.chosen[chosen] = 1;
        let copies: Vec<usize> = (0..sizes.len()).flat_map(|c| vec![c; sizes[c] as usize - 1]).collect();
        let choices = world.with_copies(&copies).choices();
        let infer = |model| Posterior::infer(Hypotheses::new(Array2::eye(2)).unwrap(), model, &choices, 0.05).unwrap();
        let full = Disagreement::between(&infer(less(0.0)), &infer(Model::Boltzmann), 0, 1).unwrap();

        let factored = odds.disagreement();
        assert_close(&[factored.less_log_odds, factored.boltzmann_log_odds], &[full.less_log_odds, full.boltzmann_log_odds], 1e-12);
        assert_close(&[full.boltzmann_log_odds - full.less_log_odds], &[(odds.mean_sizes[1] / odds.mean_sizes[0]).ln()], 1e-12);

        let sizes: Array1<f64> = sizes.iter().map(|&size| f64::from(size)).collect();
        let cosine = |k| {
            let exponentials = rewards.column(k).exp();
            exponentials.dot(&sizes) / (exponentials.dot(&exponentials) * sizes.dot(&sizes)).sqrt()
        };
        assert_close(&[odds.boltzmann_log_cosine_ratio], &[(cosine(1) / cosine(0)).ln()], 1e-12);
    }
}
