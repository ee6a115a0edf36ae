//! Letting the choices pick the model.

use super::{Candidates, Fit, Fitter, Solution};
use crate::listing::{self, Listing};
use crate::{Bandwidth, Choices, Error, Model, check};

/// The gain in log-likelihood that is clear. One wrong model reaches it at most about 1 time in 400.
const CLEAR_GAIN: f64 = 4.0;
/// Rows that look like copies are merged unless that costs this much log-likelihood.
const OBJECTION: f64 = 2.0;
/// Near copies may cost this much more a choice, since no kernel merges them exactly.
const NEAR_OBJECTION: f64 = 0.01;

/// Why a model was picked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// Boltzmann, since nothing clearly favours LESS.
    NoClearGain,
    /// LESS, since it fits clearly better.
    ClearGain,
    /// LESS, since options are listed several times and the choices do not object to merging them.
    Copies(Listing),
}

/// The fit of the model that [`Fitter::select`] picked.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// The fit.
    pub fit: Fit,
    /// Why it is of that model.
    pub reason: Reason,
    /// The log-likelihood of LESS less that of Boltzmann. If Boltzmann was picked, this is at the
    /// best bandwidth.
    pub gain: f64,
}

impl Fitter {
    /// Fits Boltzmann, unless the choices clearly favour LESS or options are listed several times.
    ///
    /// LESS then has the narrowest bandwidth that merges the copies, unless a wider one is clearly
    /// better, so that copies leave the weights as they were. With robust errors, a gain is divided
    /// by how much they exceed the classical variances. The fitter's own model and strength play
    /// no part. `names` numbers the name of each row's option, if options have names.
    ///
    /// # Errors
    /// As [`fit`](Self::fit), and if there is not one name a row.
    pub fn select(&self, choices: &Choices, names: Option<&[usize]>) -> Result<Selection, Error> {
        let options = choices.options();
        names.map(|names| check::length("names", options.rows(), names.len())).transpose()?;
        let fitter = self.clone().with_fitted_strength(false);
        let solve = |model, start: &[f64]| {
            let candidates = Candidates { start: start.into(), ..Candidates::new(model, options)? };
            fitter.solve(choices, choices.counts(), &candidates)
        };
        let boltzmann = solve(Model::Boltzmann, &vec![0.0; options.features()])?;
        let start = boltzmann.maximum.parameters.clone();
        let (base, classical) =
            (boltzmann.maximum.log_likelihood, boltzmann.maximum.information.inverse());
        let boltzmann = fitter.finish(choices, boltzmann)?;
        let ratios = &boltzmann.covariance().diag() / &classical.diag();
        let design_effect = ratios.mean().unwrap_or(1.0).max(1.0);
        let gain = |solution: &Solution| solution.maximum.log_likelihood - base;
        let evidence = |solution: &Solution| gain(solution) / design_effect;

        let (listing, reach) = listing::find(choices, names).unzip();
        let reach = reach.unwrap_or(0.0);
        let leeway = if reach > 0.0 { NEAR_OBJECTION * choices.total() as f64 } else { 0.0 };
        let narrow = solve(Model::Less(Bandwidth::Fixed(reach)), &start)?;
        // Wider kernels would take time in the square of a ranking's length.
        let widest = if choices.has_stages() { Bandwidth::Fixed(reach) } else { Bandwidth::Auto };
        let best = solve(Model::Less(widest), &narrow.maximum.parameters)?;
        let (less, reason) = match listing {
            _ if evidence(&best) > evidence(&narrow).max(0.0) + CLEAR_GAIN => {
                (best, Reason::ClearGain)
            }
            _ if evidence(&narrow) > CLEAR_GAIN => (narrow, Reason::ClearGain),
            Some(sign) if evidence(&narrow) > -OBJECTION - leeway => (narrow, Reason::Copies(sign)),
            _ if evidence(&best) > CLEAR_GAIN => (best, Reason::ClearGain),
            _ => {
                return Ok(Selection {
                    fit: boltzmann,
                    reason: Reason::NoClearGain,
                    gain: gain(&best),
                });
            }
        };
        Ok(Selection { gain: gain(&less), fit: fitter.finish(choices, less)?, reason })
    }
}
