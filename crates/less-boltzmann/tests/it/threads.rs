//! The number of threads changes no bit of a result.

use less_boltzmann::{Fitter, Hypotheses, Posterior, StdErrors};

use crate::world::*;

#[test]
fn results_are_the_same_at_any_thread_count() {
    // Many small situations and one large one, so that every kind of split happens.
    let situations = (0..9000).map(|row| if row < 1400 { 0 } else { row / 4 }).collect();
    let world =
        World::simulated(normal(9000, 3, 1), situations, &[1.0, -0.5, 0.0], less(0.5), 1, 1);
    let small = world.select(&(0..1500).collect::<Vec<_>>());
    let run = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let fit =
                Fitter::new(AUTO).with_std_errors(StdErrors::Robust).fit(&world.choices()).unwrap();
            let hypotheses = Hypotheses::new(normal(40, 3, 2)).unwrap();
            let mut posterior = Posterior::infer(hypotheses, AUTO, &small.choices(), 1e-9).unwrap();
            let predictions = posterior.predict(&small.options()).unwrap();
            posterior.update(&world.choices()).unwrap();
            (fit, posterior, predictions)
        })
    };
    let alone = run(1);
    assert_eq!(run(2), alone);
    assert_eq!(run(5), alone);
}
