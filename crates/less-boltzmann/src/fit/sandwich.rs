//! The covariance of the fitted parameters.

use ndarray::Array2;

use super::likelihood::Likelihood;
use super::maximum::Maximum;
use super::situation::for_each_score;
use crate::{Error, check, cholesky};

/// With sparse features, each person's total is a whole row while all have at most so many entries.
const MOST_TOTALS: usize = 1 << 23;

/// How to estimate standard errors. All are large-sample approximations, and take the bandwidth as
/// given even when the fit chose it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum StdErrors {
    /// From the curvature of the likelihood: right if the model is.
    Classical,
    /// The sandwich estimate: right for independent choices even if the model is not.
    Robust,
    /// The sandwich estimate over the [persons](crate::Choices::with_persons), times `G / (G - 1)`
    /// for `G` of them: right even if a person's choices depend on each other. Intervals are then
    /// Student's, with `G - 1` degrees of freedom.
    ByPerson,
}

pub(super) fn covariance(
    kind: StdErrors,
    of: &Likelihood,
    maximum: &Maximum,
) -> Result<Array2<f64>, Error> {
    let bread = maximum.information.inverse();
    let meat = match kind {
        StdErrors::Classical => return Ok(bread),
        StdErrors::ByPerson => by_person(of, &maximum.parameters)?,
        StdErrors::Robust => {
            let mut meat = Array2::zeros(bread.dim());
            for_each_score(of, &maximum.parameters, |position, score| {
                add_outer_product(
                    &mut meat,
                    of.counts[position].powi(2) / of.choices.draws(position),
                    score,
                );
            });
            meat
        }
    };
    Ok(cholesky::sandwich(&bread, &meat))
}

/// The sum of the outer products of each person's gradient.
pub(super) fn by_person(of: &Likelihood, parameters: &[f64]) -> Result<Array2<f64>, Error> {
    let (persons, size) = (of.choices.persons(), of.parameters());
    check::at_least("persons", 2, persons)?;
    let numbers = of.choices.person_numbers().unwrap_or_default();
    let correction = persons as f64 / (persons as f64 - 1.0);
    if !of.choices.options().reward_features().is_sparse() || persons * size <= MOST_TOTALS {
        let mut totals = Array2::<f64>::zeros((persons, size));
        for_each_score(of, parameters, |at, score| {
            score.iter().for_each(|&(k, value)| totals[[numbers[at], k]] += of.counts[at] * value);
        });
        return Ok(totals.t().dot(&totals) * correction);
    }
    let (mut parts, mut meat) = (vec![Vec::new(); persons], Array2::zeros((size, size)));
    for_each_score(of, parameters, |at, score| {
        parts[numbers[at]].extend(score.iter().map(|&(k, value)| (k, of.counts[at] * value)));
    });
    for mut parts in parts {
        parts.sort_by_key(|part| part.0);
        let add_up = |same: &[(usize, f64)]| (same[0].0, same.iter().map(|part| part.1).sum());
        let total: Vec<_> = parts.chunk_by(|a, b| a.0 == b.0).map(add_up).collect();
        add_outer_product(&mut meat, correction, &total);
    }
    Ok(meat)
}

/// Of a vector that is given as columns and values.
pub(super) fn add_outer_product(matrix: &mut Array2<f64>, scale: f64, vector: &[(usize, f64)]) {
    for &(i, a) in vector {
        vector.iter().for_each(|&(j, b)| matrix[[i, j]] += scale * a * b);
    }
}
