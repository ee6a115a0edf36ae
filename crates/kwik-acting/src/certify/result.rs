//! What the logs certify.

use std::sync::Arc;

use kwik_findings::refuted::{self, Assumption, Refuted};
use kwik_report::{Page, Summary, numbers};
use kwik_rmax::{Certificate, Experience, Settings, Structured};
use kwik_runtime::{JobResult, Result};
use kwik_task::{Labels, ObjectiveFigures};
use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::pick::Pick;
use super::withdrawal::Withdrawal;
use crate::certificate::{Certified, Origin};
use crate::evaluate::EvaluateResult;
use crate::policy::Policy;

/// What [`certify()`](crate::certify()) found.
#[derive(Clone, Debug)]
pub struct CertifyResult {
    pub(super) certificate: Certificate,
    pub(super) pick: Pick,
    pub(super) refuted: Vec<Refuted>,
    pub(super) withdrawal: Option<Withdrawal>,
    pub(super) experience: Experience,
    pub(super) settings: Settings,
    pub(super) labels: Arc<Labels>,
    pub(super) logs: usize,
}

impl CertifyResult {
    /// The certificate, which does not hold if it [is withdrawn](Self::is_withdrawn). After a search
    /// for an improvement, it is that of the safest policy, and is discounted if nothing limits the total.
    pub fn certificate(&self) -> &Certificate {
        &self.certificate
    }

    /// Whether the logs refute an assumption of the certificate.
    pub fn is_withdrawn(&self) -> bool {
        self.withdrawal.is_some()
    }

    /// The policy. After a search for an improvement that failed, it is the unproved candidate.
    pub fn policy(&self) -> Policy {
        match (&self.pick, &self.withdrawal) {
            (Pick::Candidate { policy, .. }, _) => {
                Policy::unvalued(policy.clone(), &self.labels, policy.steps())
            }
            (_, Some(withdrawal)) => {
                let mut policy = Policy::certified(&self.certificate, &self.labels).withdrawn();
                withdrawal.weighted.iter().for_each(|(rule, _)| policy.rule = rule.clone());
                policy
            }
            _ => Policy::certified(&self.certificate, &self.labels),
        }
    }

    /// How the policy compares with the logged one, if an improvement was asked for.
    pub fn improvement(&self) -> Option<&EvaluateResult> {
        if let Pick::Candidate { result, .. } = &self.pick { Some(result) } else { None }
    }

    /// An improvement speaks for the whole result, so it lists what was refuted.
    pub(super) fn share_refutations(&mut self) {
        if let Pick::Candidate { result, .. } = &mut self.pick {
            let misfits = self.refuted.iter().filter(|it| it.assumption == Assumption::Structure);
            result.refuted.extend(misfits.cloned());
        }
    }

    pub(super) fn has_policy(&self) -> bool {
        self.improvement().is_none_or(|result| result.evaluation().better() == Some(true))
    }

    pub(super) fn certified(&self) -> Certified<'_> {
        let Self { certificate, experience, settings, labels, .. } = self;
        Certified { certificate, experience, settings, labels, origin: Origin::Logs, refuted: &[] }
    }

    fn heading(&self) -> String {
        let transitions = numbers::plural(self.experience.steps(), "transition");
        let logs = format!("{transitions} in {}", numbers::plural(self.logs as u64, "log"));
        let rolls = self.experience.recorded_rolls().iter().flatten();
        match (self.logs, rolls.fold(0, |all: u64, &rolls| all.saturating_add(rolls))) {
            (0, 0) => "From the structure alone.".into(),
            (0, rolls) => format!("From {}.", numbers::plural(rolls, "roll")),
            (_, 0) => format!("From {logs}."),
            (_, rolls) => format!("From {logs}, and {}.", numbers::plural(rolls, "roll")),
        }
    }
}

impl JobResult for CertifyResult {
    fn summary(&self) -> Summary {
        if let Some(improvement) = self.improvement() {
            return improvement.summary();
        }
        let mut summary = Summary::new();
        if let Some(withdrawal) = &self.withdrawal {
            summary.paragraph(withdrawal.claim(&self.settings)).gap();
            refuted::summarise(&self.refuted, &mut summary);
            summary
                .paragraph(self.heading())
                .gap()
                .paragraph(withdrawal.assumptions(&self.settings));
            return summary;
        }
        self.certified().summarise(&mut summary, &self.heading(), Vec::new());
        refuted::summarise(&self.refuted, summary.gap());
        summary.paragraph(self.pick.explanation(self.experience.spec().declares_rewards()));
        summary
    }

    fn page(&self) -> Option<Page> {
        if let Some(improvement) = self.improvement() {
            return improvement.page();
        }
        if let Some(withdrawal) = &self.withdrawal {
            let mut page = Page::new("kwik certify", withdrawal.claim(&self.settings));
            refuted::describe(&self.refuted, page.paragraph(self.heading()));
            page.section("Assumptions").paragraph(withdrawal.assumptions(&self.settings));
            return Some(page);
        }
        let certified = self.certified();
        let mut page = Page::new("kwik certify", certified.claim());
        page.paragraph(self.heading()).highlights(certified.highlights());
        page.paragraph(self.pick.explanation(self.experience.spec().declares_rewards()));
        refuted::describe(&self.refuted, &mut page);
        certified.describe(&mut page, None);
        Some(page)
    }
}

impl Serialize for CertifyResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (certified, settings) = (self.certified(), &self.settings);
        let mut report = serde_json::to_value(certified.json()).map_err(S::Error::custom)?;
        report["steps"] = json!(self.experience.steps());
        let objective = json!(ObjectiveFigures::from(settings.objective()));
        objective
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| report[key] = value.clone());
        report["delta"] = json!(settings.delta());
        report["certified"] =
            json!(settings.epsilon().map(|aim| self.certificate.width() <= aim.get()));
        report["assumptions"] = json!(certified.assumptions());
        report["refuted"] = json!(self.refuted);
        let misfits =
            Vec::from_iter(self.refuted.iter().filter(|it| it.assumption == Assumption::Structure));
        if !misfits.is_empty() {
            report["misfits"] = json!(Vec::from_iter(misfits.iter().map(|it| &it.evidence)));
        }
        if let Some(withdrawal) = &self.withdrawal {
            let (lower, upper) = withdrawal.bounds(settings);
            let estimate = withdrawal.weighted.as_ref().and_then(|(_, worth)| worth.estimate);
            (report["lower"], report["upper"]) = (json!(lower), json!(upper));
            report["value"] = json!(estimate.map(|it| it.value));
            report["approximate"] = json!(estimate.and_then(|it| it.approximate));
            report["certified"] = json!(settings.epsilon().map(|_| false));
            report["assumptions"] = json!(withdrawal.assumptions(settings));
            for key in ["open_pairs", "dice", "variables"] {
                report.get_mut(key).into_iter().for_each(|list| *list = json!([]));
            }
            if withdrawal.weighted.is_some() {
                (report["method"], report["start"]) = (json!("weights"), json!("sampled"));
            }
        }
        match &self.pick {
            Pick::Safest { room, .. } => {
                (report["choose"], report["best_gains"]) = (json!("safest"), json!(room));
            }
            Pick::Best { .. } | Pick::Likeliest => report["choose"] = json!("best"),
            Pick::Candidate { result: improvement, bounds_best, .. } => {
                // One end bounds the best policy, as in any certificate, and the other this one.
                let best = if settings.objective().minimizes() { "lower" } else { "upper" };
                let found = serde_json::to_value(improvement).map_err(S::Error::custom)?;
                let found = found.as_object().into_iter().flatten();
                found
                    .filter(|(key, _)| *key != best)
                    .for_each(|(key, it)| report[key] = it.clone());
                report["certified"] = json!(null);
                if !bounds_best {
                    report[best] = json!(null);
                }
                report["assumptions"] = json!(format!(
                    "{} `{best}` alone is a certificate's, for the start that `start` names. {}",
                    report["assumptions"].as_str().unwrap_or_default(),
                    certified.assumptions()
                ));
            }
        }
        report.serialize(serializer)
    }
}
