//! An agent's certificate at one moment.

use std::sync::Arc;

use kwik_findings::refuted;
use kwik_report::{Page, Summary, numbers};
use kwik_rmax::Certificate;
use kwik_runtime::{Context, JobResult};
use kwik_task::{Labels, ObjectiveFigures};
use serde::{Serialize, Serializer};

use crate::certificate::{Certified, Figures};
use crate::policy::Policy;

/// What [`Agent::certificate`](super::Agent::certificate) found.
#[derive(Clone, Debug)]
pub struct AgentResult {
    certificate: Certificate,
    agent: kwik_rmax::Agent,
    labels: Arc<Labels>,
    assumptions: String,
}

impl AgentResult {
    pub(super) fn new(
        certificate: Certificate,
        agent: kwik_rmax::Agent,
        labels: &Arc<Labels>,
        context: &Context,
    ) -> Self {
        let certified = Certified::of_agent(&agent, &certificate, labels);
        certified.warn_of_refutations(context);
        let assumptions = context.spell(certified.assumptions());
        Self { certificate, agent, labels: labels.clone(), assumptions }
    }

    /// The certificate.
    pub fn certificate(&self) -> &Certificate {
        &self.certificate
    }

    /// The policy that it is about.
    pub fn policy(&self) -> Policy {
        Policy::certified(&self.certificate, &self.labels)
    }

    fn certified(&self) -> Certified<'_> {
        Certified::of_agent(&self.agent, &self.certificate, &self.labels)
    }

    fn heading(&self) -> String {
        format!("After {}.", numbers::plural(self.agent.experience().steps(), "step"))
    }
}

impl JobResult for AgentResult {
    fn summary(&self) -> Summary {
        let mut summary = Summary::new();
        self.certified().summarise(&mut summary, &self.heading(), Vec::new());
        summary
    }

    fn page(&self) -> Option<Page> {
        let certified = self.certified();
        let mut page = Page::new("An agent's certificate", certified.claim());
        page.paragraph(self.heading()).highlights(certified.highlights());
        refuted::describe(&certified.refutations(), &mut page);
        certified.describe(&mut page, None);
        Some(page)
    }
}

impl Serialize for AgentResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Report<'a> {
            #[serde(flatten)]
            figures: Figures,
            #[serde(flatten)]
            objective: ObjectiveFigures,
            steps: u64,
            delta: f64,
            certified: Option<bool>,
            assumptions: &'a str,
        }
        let settings = self.agent.settings();
        let report = Report {
            figures: self.certified().json(),
            objective: settings.objective().into(),
            steps: self.agent.experience().steps(),
            delta: settings.delta().get(),
            certified: settings
                .epsilon()
                .map(|aim| self.certificate.is_markov() && self.certificate.width() <= aim.get()),
            assumptions: &self.assumptions,
        };
        report.serialize(serializer)
    }
}
