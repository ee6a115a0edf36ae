//! Simulates a driver, then recovers the reward from a list of routes in which one is repeated.

use less_boltzmann::{
    Bandwidth, ChoiceModel, Choices, Error, Fitter, Hypotheses, Model, Options, Posterior,
};
use ndarray::array;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

fn main() -> Result<(), Error> {
    // Hours and toll. The motorway is listed six times.
    let routes = Options::shared(array![
        [2.0, 0.0],
        [1.6, 1.0],
        [1.5, 3.0],
        [1.0, 2.0],
        [1.0, 2.0],
        [1.0, 2.0],
        [1.0, 2.0],
        [1.0, 2.0],
        [1.0, 2.0],
    ])?;
    let less = Model::Less(Bandwidth::Fixed(0.0));
    let truth = array![-2.0, -0.5];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let chosen = ChoiceModel::new(less, &routes)?.sample(&routes, truth.view(), 500, &mut rng)?;
    let choices = Choices::new(routes, &chosen)?;

    println!("true weights {truth:.2}");
    for (name, model) in [("LESS", less), ("Boltzmann", Model::Boltzmann)] {
        let fit = Fitter::new(model).fit(&choices)?;
        println!("{name:<12} {:.2} ± {:.2}", fit.weights(), fit.std_errors());
    }

    let hypotheses = Hypotheses::new(array![[-2.0, -0.5], [-0.5, -2.0], [0.0, 0.0]])?;
    let posterior = Posterior::infer(hypotheses, less, &choices, 0.05)?;
    println!("belief in each candidate {:.3}", posterior.probabilities());
    match posterior.predict(choices.options())?.best()[0] {
        Some(row) => println!("the best route is row {row}"),
        None => println!("the best route is unknown"),
    }
    Ok(())
}
