//! Choosing the policy to certify.

use std::num::NonZeroUsize;

use kwik_evaluate::{Offline, ReturnRange, SafestOutlook, ValueEstimate};
use kwik_logs::Logs;
use kwik_mdp::Policy;
use kwik_report::numbers;
use kwik_rmax::{Certificate, Certifier, Choice, Delta, Experience, Settings};
use kwik_runtime::{Context, Result, usage};
use kwik_task::option_names::CHOOSE;

use super::options::{CertifyOptions, Choose};
use crate::audit::Verdict;
use crate::certificate;
use crate::evaluate::{self, EvaluateResult};

/// The share of delta that a search for an improvement leaves to the bound on the best policy.
const CERTIFICATE_SHARE: f64 = 0.1;
/// Another policy is much better if it gains this share of the certificate's largest figure.
const MUCH_BETTER: f64 = 0.02;
/// A task with more values than this, over all its steps, is not searched unasked.
const MOST_VALUES_UNASKED: usize = 2_000_000;

/// Which policy was picked, and what is known of it beyond the certificate.
#[derive(Clone, Debug)]
pub(super) enum Pick {
    Safest {
        /// How much more the best is estimated to be worth, if that is clearly much.
        room: Option<f64>,
        /// Whether the estimate comes from rows held out.
        is_held_out: bool,
    },
    Best {
        is_held_out: bool,
    },
    /// The best under a structure, which pools the rows so that none needs holding out.
    Likeliest,
    Candidate {
        policy: Policy,
        result: Box<EvaluateResult>,
        /// Whether the certificate bounds the best policy under the objective that was judged.
        bounds_best: bool,
    },
}

pub(super) struct Picker<'a> {
    pub(super) logs: &'a Logs,
    pub(super) verdict: &'a Verdict,
    pub(super) experience: &'a Experience,
    pub(super) settings: &'a Settings,
    pub(super) options: &'a CertifyOptions,
    pub(super) context: &'a Context,
}

impl Picker<'_> {
    pub(super) fn pick(&self) -> Result<(Certificate, Pick)> {
        let is_structured = self.experience.structure().is_some();
        let is_refuted = self.verdict.against_counts().next().is_some();
        // With no bounds, no policy is safer than another.
        let wants_best =
            self.options.choose == Some(Choose::Best) || !self.logs.spec.declares_rewards();
        if self.options.improve {
            self.improve()
        } else if wants_best && is_structured {
            let certificate = Certifier::new(self.experience, self.settings)
                .with_policy(Choice::BestEstimate)
                .certify()
                .map_err(|error| certificate::explain(error, &self.logs.labels))?;
            Ok((certificate, Pick::Likeliest))
        } else if wants_best {
            self.best()
        } else {
            let is_plain = !is_structured && !is_refuted && !self.experience.is_deterministic();
            Ok(self.reviewed(self.safest(self.settings)?, is_plain))
        }
    }

    fn safest(&self, settings: &Settings) -> Result<Certificate> {
        let stop = || self.context.check_wanted().is_err();
        let certificate = Certifier::new(self.experience, settings).with_stop(&stop).certify();
        self.context.check_wanted()?;
        certificate.map_err(|error| certificate::explain(error, &self.logs.labels))
    }

    fn ask<T>(
        &self,
        question: impl FnOnce(Offline<'_>) -> Result<T, kwik_evaluate::Error>,
    ) -> Result<T> {
        self.context.check_wanted()?;
        let (spec, settings) = (self.experience.spec(), self.settings);
        let log = self.logs.for_estimates(spec)?;
        let stop = || self.context.check_wanted().is_err();
        ReturnRange::new(settings.objective(), spec.reward_range(), settings.return_range())
            .and_then(|range| {
                question(Offline::new(&log, range, settings.delta()).with_stop(&stop))
            })
            .map_err(|error| evaluate::explain(error, &self.logs.labels))
    }

    fn steps(&self) -> usize {
        self.settings.objective().steps().unwrap_or(1)
    }

    /// Where the bounds say little, the safest policy falls back on what looked best, luck
    /// included. Rows held out give an estimate free of that, and show whether `best` beats it.
    fn reviewed(&self, certificate: Certificate, is_plain: bool) -> (Certificate, Pick) {
        let largest = certificate.lower().abs().max(certificate.upper().abs());
        let values = self.steps().saturating_mul(self.experience.spec().states());
        let is_open = certificate.width() > MUCH_BETTER * largest || certificate.value().is_none();
        // No bound rests on this, so what stands in its way is no reason to withhold the certificate.
        let review = || self.ask(|it| it.safest_outlook(&certificate, self.settings)).ok();
        let outlook = (is_plain && is_open && values <= MOST_VALUES_UNASKED).then(review).flatten();
        let Some(SafestOutlook { value, room, .. }) = outlook else {
            return (certificate, Pick::Safest { room: None, is_held_out: false });
        };
        let room = room.filter(|&room| value.is_some_and(|it| room > MUCH_BETTER * it.value.abs()));
        let (certificate, is_held_out) = estimated(certificate, value);
        (certificate, Pick::Safest { room, is_held_out })
    }

    fn best(&self) -> Result<(Certificate, Pick)> {
        let states = self.experience.spec().states();
        self.context
            .check_memory("the policies tried", 700.0 * self.steps() as f64 * states as f64)?;
        let mut chosen = self.ask(|offline| offline.choose_best())?;
        // Where no reward has differed, only a declared range says how far off another might be.
        if let Some(estimate) =
            chosen.estimate.as_mut().filter(|_| !self.logs.spec.declares_rewards())
        {
            estimate.approximate.take_if(|ends| ends.0 == ends.1);
        }
        let places = (0..self.steps()).flat_map(|step| (0..states).map(move |state| (step, state)));
        let actions: Vec<_> =
            places.map(|(step, state)| chosen.policy.likeliest(step, state).unwrap_or(0)).collect();
        let certificate = Certifier::new(self.experience, self.settings)
            .with_policy(Choice::Given(&actions))
            .certify()
            .map_err(|error| certificate::explain(error, &self.logs.labels))?;
        let (certificate, is_held_out) = estimated(certificate, chosen.estimate);
        Ok((certificate, Pick::Best { is_held_out }))
    }

    fn improve(&self) -> Result<(Certificate, Pick)> {
        let (delta, objective) = (self.settings.delta(), &self.options.objective);
        let share = |share: f64| Delta::new(share * delta.get()).map_err(|error| usage!("{error}"));
        let mut modest = self.options.certificate.clone();
        modest.delta = Some(share(CERTIFICATE_SHARE)?);
        let planned = modest.settings(objective)?;
        let deltas = (delta, share(1.0 - CERTIFICATE_SHARE)?);
        let (policy, result) =
            evaluate::improve((self.logs, self.verdict), objective, deltas, self.context)?;
        let (goal, mut judged) = (result.objective(), objective.clone());
        (judged.gamma, judged.horizon) =
            (Some(goal.gamma()), goal.steps().and_then(NonZeroUsize::new));
        // A total that nothing limits has no certificate, which is no reason to refuse unasked.
        let (certificate, is_judged) = match self.safest(&modest.settings(&judged)?) {
            Err(_) if !objective.is_given() => (self.safest(&planned)?, false),
            certificate => (certificate?, true),
        };
        // The counts hold the repeated rows of broken episodes, and lack their lost ones.
        let bounds_best = is_judged
            && result.broken() == 0
            && self.verdict.against_counts().chain(&self.verdict.of_returns).next().is_none();
        Ok((certificate, Pick::Candidate { policy, result: Box::new(result), bounds_best }))
    }
}

/// The certificate with an estimate from rows held out, and whether there is one. Its own is no
/// substitute: where the rows held out are too thin, those that chose the policy flatter it most.
fn estimated(certificate: Certificate, held_out: Option<ValueEstimate>) -> (Certificate, bool) {
    match held_out.and_then(|it| it.reconciled(certificate.lower(), certificate.upper())) {
        Some(it) => (certificate.with_estimate(it.value, it.approximate), true),
        None => (certificate.without_estimate(), false),
    }
}

impl Pick {
    /// Which policy this is, and why.
    pub(super) fn explanation(&self, has_bounds: bool) -> String {
        let (best, safest) = (CHOOSE.set_to("best"), CHOOSE.set_to("safest"));
        let &Self::Safest { room, is_held_out } = self else {
            let reason = match self {
                Self::Likeliest => "is best if the estimated chances are the true ones",
                Self::Best { is_held_out: true } => {
                    "did best on rows held out, and its estimate comes from those"
                }
                _ => "did best on rows held out",
            };
            let advice = has_bounds.then(|| format!(" {safest} may have a safer bound."));
            return format!("This is the policy that {reason}.{}", advice.unwrap_or_default());
        };
        let advice = match room {
            None => format!(". {best} picks the one that is likely to do best."),
            Some(room) => format!(
                ", and it is likely to be far from the best: {best} picks one that is estimated to \
                 be better by about {}, though less is proved of it.",
                numbers::significant(room, 2)
            ),
        };
        let source = if is_held_out { " The estimate comes from rows held out." } else { "" };
        format!("This is the policy with the safest bound{advice}{source}")
    }
}
