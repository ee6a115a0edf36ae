//! Serialising, and refusing what a constructor would refuse.

use less_boltzmann::{Fit, Fitter, Hypotheses, Posterior};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::world::*;

fn both() -> (Fit, Posterior) {
    let choices = World::ragged(50, &[1.0, -1.0], less(1.0), 1).choices();
    let hypotheses =
        Hypotheses::new(normal(3, 2, 2)).unwrap().with_priors(&[0.1, 0.2, 0.3]).unwrap();
    let fit = Fitter::new(less(1.0)).with_fitted_strength(true).fit(&choices).unwrap();
    (fit, Posterior::infer(hypotheses, AUTO, &choices, 0.05).unwrap())
}

fn refuses<T: DeserializeOwned>(saved: &Value, changes: Value) {
    for (pointer, bad) in changes.as_object().unwrap() {
        let mut broken = saved.clone();
        *broken.pointer_mut(pointer).unwrap() = bad.clone();
        assert!(serde_json::from_value::<T>(broken).is_err(), "{pointer} = {bad} was accepted");
    }
}

#[test]
fn models_come_back_exactly() {
    let text = serde_json::to_string(&both()).unwrap();
    assert_eq!(serde_json::from_str::<(Fit, Posterior)>(&text).unwrap(), both());
}

#[test]
fn loading_checks_what_construction_checks() {
    refuses::<Fit>(
        &json!(both().0),
        json!({
            "/model/bandwidth": -1, "/model/scales/0": -1, "/model/name": "probit", "/weights": [1],
            "/weights/0": 1e300, "/covariance/1": [1], "/covariance/0/0": -1, "/strength_fitted": false,
            "/log_likelihood": 1,
        }),
    );
    refuses::<Posterior>(
        &json!(both().1),
        json!({
            "/delta": 1, "/log_likelihoods": [0], "/log_likelihoods/0": 1, "/hypotheses/priors/0": 0,
            "/hypotheses/weights/1": [1], "/hypotheses/weights": [], "/shortfall/gap": -1,
        }),
    );
}
