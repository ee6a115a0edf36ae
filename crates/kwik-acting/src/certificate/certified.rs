//! A certificate with what it was made from.

use kwik_declare::misfits;
use kwik_findings::EpisodeReturn;
use kwik_findings::refuted::{Assumption, Refuted};
use kwik_rmax::{Agent, Certificate, Experience, Settings, StateCertificate};
use kwik_runtime::Context;
use kwik_task::Labels;
use kwik_task::objective::quantity;

/// A certificate with all that is needed to put it into words.
#[derive(Clone, Copy)]
pub(crate) struct Certified<'a> {
    pub(crate) certificate: &'a Certificate,
    pub(crate) experience: &'a Experience,
    pub(crate) settings: &'a Settings,
    /// The first states have labels. A log cannot name those that it never shows.
    pub(crate) labels: &'a Labels,
    pub(crate) origin: Origin,
    /// What an agent has found to be false.
    pub(crate) refuted: &'a [kwik_rmax::Refuted],
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    IntervalAgent,
    RMax,
    Logs,
}

impl<'a> Certified<'a> {
    pub(crate) fn of_agent(
        agent: &'a Agent,
        certificate: &'a Certificate,
        labels: &'a Labels,
    ) -> Self {
        let origin =
            if agent.known_after().is_some() { Origin::RMax } else { Origin::IntervalAgent };
        let (experience, settings) = (agent.experience(), agent.settings());
        Self { certificate, experience, settings, labels, origin, refuted: agent.refuted() }
    }

    /// The labels and bounds of the states in which the policy's action was tried.
    pub(super) fn acting_states(
        &self,
    ) -> impl Iterator<Item = (String, String, &StateCertificate)> {
        self.certificate.states().iter().enumerate().filter_map(|(state, bounds)| {
            let (state, action) = self.names(state, bounds.action.filter(|_| bounds.tried)?);
            Some((state, action, bounds))
        })
    }

    /// What the agent has found to be false, in the user's terms.
    pub(crate) fn refutations(&self) -> Vec<Refuted> {
        let told = |refuted: &kwik_rmax::Refuted| match refuted {
            kwik_rmax::Refuted::Steps(found) => Refuted::of_steps(found, self.labels, "step"),
            kwik_rmax::Refuted::Returns(found) => Refuted::of_returns(found),
            kwik_rmax::Refuted::Declared(reason) => Refuted::new(
                Assumption::Markov,
                reason.clone(),
                "The environment says so itself.".into(),
            ),
            kwik_rmax::Refuted::Structure => {
                let misfit = misfits(self.experience, self.labels).into_iter().next();
                let evidence = misfit.unwrap_or_else(|| "earlier counts did not fit it".into());
                Refuted::new(
                    Assumption::Structure,
                    evidence,
                    "To mend it, correct the structure or leave it out.".into(),
                )
            }
        };
        self.refuted.iter().map(told).collect()
    }

    /// For those who read only the figures.
    pub(crate) fn warn_of_refutations(&self, context: &Context) {
        for refuted in self.refutations() {
            context.warning(format_args!(
                "the bounds that assumed otherwise are withdrawn: {}",
                refuted.evidence
            ));
        }
    }

    /// What the policy's whole episodes earned, if it played any.
    pub(crate) fn episode_return(&self) -> Option<EpisodeReturn> {
        let (returns, range) = self.certificate.episode_returns()?;
        let mut played = EpisodeReturn::new(returns, self.settings.delta(), range)?;
        // With no range, returns that are all 0 give no scale for an interval.
        played.approximate.take_if(|it| it.0 == it.1 && !self.experience.spec().declares_rewards());
        Some(played)
    }

    /// What a chart's axis calls a value.
    pub(crate) fn axis(&self) -> String {
        quantity(self.settings.objective())
    }

    pub(super) fn names(&self, state: usize, action: usize) -> (String, String) {
        if state >= self.labels.states() {
            return ("(not in the logs)".into(), "(any)".into());
        }
        (self.labels.state(state).into(), self.labels.action(state, action).into())
    }
}
