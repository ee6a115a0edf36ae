//! What copying an option does to each model.

use less_boltzmann::{Bandwidth, Hypotheses, Model, Posterior};
use ndarray::Array1;
use proptest::prelude::*;

use crate::world::*;

fn belief(world: &World, model: Model) -> Array1<f64> {
    let hypotheses = Hypotheses::new(normal(20, 2, 9)).unwrap();
    Posterior::infer(hypotheses, model, &world.choices(), 0.05).unwrap().log_probabilities()
}

#[test]
fn listing_the_cheap_offers_ten_times_flips_boltzmanns_price_weight_but_not_ours() {
    let mut offers = normal(4000, 2, 1);
    offers.column_mut(0).mapv_inplace(|value| if value < 0.0 { 7.0 } else { 9.0 });
    let situations = (0..4000).map(|row| row / 4).collect();
    let clean = World::simulated(offers, situations, &[-0.6, 1.0], Model::Boltzmann, 1, 1);
    let cheap: Vec<usize> = (0..4000).filter(|&row| clean.features[[row, 0]] == 7.0).collect();
    let duplicated = clean.with_copies(&cheap.repeat(9));

    // Ten copies add ln 10 to the cheap offers' score, which the price weight must take back.
    let (before, after) =
        (clean.fit(Model::Boltzmann).weights()[0], duplicated.fit(Model::Boltzmann).weights()[0]);
    assert!(before < -0.5 && after > 0.5);
    assert_close(&[after - before], &[10f64.ln() / 2.0], 1e-9);
    for model in [AUTO, less(0.0), less(3.0), Model::Less(Bandwidth::Kde)] {
        let (before, after) = (clean.fit(model), duplicated.fit(model));
        assert!(after.weights()[0] < -0.5);
        assert_close(after.weights(), before.weights(), 1e-10);
        assert_close(&after.std_errors(), &before.std_errors(), 1e-7);
        assert_eq!(after.model(), before.model());
    }
}

#[test]
fn generated_hypotheses_ignore_copies_and_follow_the_units() {
    let world = World::ragged(20, &[1.0, 0.0, 0.0], AUTO, 2);
    let generate =
        |world: &World| Hypotheses::generate(&world.options(), 10, &[1.0, 3.0], 7).unwrap();
    let plain = generate(&world);
    assert_eq!(plain, generate(&world.with_copies(&[0, 0, 9])));
    assert_close(plain.weights(5).unwrap(), &(&plain.weights(4).unwrap() * 3.0), 1e-12);
    let in_cents = generate(&World { features: &world.features * 100.0, ..world });
    assert_close(&(&in_cents.weights(19).unwrap() * 100.0), plain.weights(19).unwrap(), 1e-12);
    assert_eq!(plain.weights(20), None);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn copying_an_option_never_changes_the_less_posterior(
        seed: u64,
        copied in prop::collection::vec(0..20usize, 1..30),
        model in prop::sample::select(vec![less(0.0), less(0.3), less(1.0), less(50.0), AUTO]),
    ) {
        let world = World::ragged(5, &[1.0, -1.0], model, seed);
        let mut with_copies = world.with_copies(&copied);
        // It does not matter which copy was the chosen one, either.
        with_copies.chosen.swap(copied[0], 20);
        assert_close(&belief(&with_copies, model), &belief(&world, model), 1e-10);
        let moved = belief(&with_copies, Model::Boltzmann) - belief(&world, Model::Boltzmann);
        prop_assert!(moved.abs().sum() > 1e-3);
    }

    #[test]
    fn with_equal_cluster_sizes_the_models_agree_at_bandwidth_zero(seed: u64, size in 1..5usize) {
        let world = World::ragged(5, &[1.0, -1.0], Model::Boltzmann, seed);
        let world = world.with_copies(&(0..20).collect::<Vec<_>>().repeat(size - 1));
        assert_close(&belief(&world, less(0.0)), &belief(&world, Model::Boltzmann), 1e-10);
    }
}
