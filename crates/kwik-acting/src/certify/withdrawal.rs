//! What is left when the logs refute an assumption of the certificate.

use kwik_evaluate::{Assessment, Error, Offline, ReturnRange};
use kwik_findings::figures::confidence;
use kwik_findings::refuted::{Assumption, Refuted};
use kwik_logs::Logs;
use kwik_mdp::Policy;
use kwik_report::numbers;
use kwik_rmax::{Experience, Settings};
use kwik_runtime::Result;
use kwik_task::Labels;
use kwik_task::objective::{meaning, scope};

use super::pick::Picker;
use super::read::count;
use crate::audit::Verdict;
use crate::evaluate;

/// A certificate that does not stand.
#[derive(Clone, Debug)]
pub(super) struct Withdrawal {
    /// A policy chosen on half of the episodes, and its value by weights on the others.
    pub(super) weighted: Option<(Policy, Assessment)>,
}

impl Withdrawal {
    /// Falls back on importance weights, or adds to `refuted` why it cannot.
    pub(super) fn new(picker: &Picker<'_>, refuted: &mut Vec<Refuted>) -> Result<Self> {
        let &Picker { logs, verdict, settings, options, context, .. } = picker;
        let can_weigh = !options.improve
            && verdict.of_all.is_none()
            && logs.has_propensities()
            && logs.spec.declares_rewards();
        let Some(prepared) = can_weigh.then(|| logs.for_bounds(false, context).ok()).flatten()
        else {
            return Ok(Self { weighted: None });
        };
        let Verdict { of_returns, of_starts, .. } = Verdict::new(logs, true);
        if let Some(drift) = of_returns.or(of_starts) {
            refuted.push(drift);
            return Ok(Self { weighted: None });
        }
        let stop = || context.check_wanted().is_err();
        let found = ReturnRange::new(
            settings.objective(),
            logs.spec.reward_range(),
            settings.return_range(),
        )
        .and_then(|range| {
            Offline::new(&prepared.log, range, settings.delta()).with_stop(&stop).choose_and_weigh()
        });
        context.check_wanted()?;
        if let Err(
            error @ (Error::Understated { .. } | Error::Overstated { .. } | Error::Kept { .. }),
        ) = &found
        {
            let evidence = evaluate::explain(error.clone(), &logs.labels).to_string();
            let remedy = "True ones would give a bound that needs no Markov state.".into();
            refuted.push(Refuted::new(Assumption::Propensities, evidence, remedy));
        }
        Ok(Self { weighted: found.ok() })
    }

    /// The lower and the upper bound. Weights say nothing of the best policy.
    pub(super) fn bounds(&self, settings: &Settings) -> (Option<f64>, Option<f64>) {
        let Some((_, worth)) = &self.weighted else { return (None, None) };
        let finite = |bound: f64| bound.is_finite().then_some(bound);
        if settings.objective().minimizes() {
            (None, finite(worth.upper))
        } else {
            (finite(worth.lower), None)
        }
    }

    pub(super) fn claim(&self, settings: &Settings) -> String {
        let Some((_, worth)) = &self.weighted else {
            return "No bound or estimate is given, since the logs refute what they would rest on. \
                    The policy is only what the counts suggest."
                .into();
        };
        let (objective, sure) = (settings.objective(), confidence(settings.delta()));
        let verb = if objective.minimizes() { "costs" } else { "earns" };
        let earns = worth.estimate.map_or(String::new(), |it| {
            let value = numbers::estimate(it.value, it.approximate);
            format!("This policy {verb} about {value} {}. ", scope(objective))
        });
        let (lower, upper) = numbers::interval(worth.lower, worth.upper);
        let proof = match self.bounds(settings) {
            (Some(_), _) => {
                format!("With {sure} confidence, the policy is worth at least {lower}. ")
            }
            (_, Some(_)) => format!("With {sure} confidence, the policy costs at most {upper}. "),
            _ => String::new(),
        };
        format!(
            "{earns}{proof}The logs refute what a certificate would rest on, so there is no bound on \
             the best policy, and none in single states."
        )
    }

    pub(super) fn assumptions(&self, settings: &Settings) -> String {
        let basis = match self.weighted {
            Some(_) => {
                "The policy was chosen on half of the episodes, and is bounded by importance weights \
                 on the others, for episodes that begin as they did. That assumes the declared \
                 ranges, independent episodes and true propensities, and holds for one look at the \
                 logs. The state need not be Markov."
            }
            None => {
                "Independent episodes with true propensities would give a bound that needs no Markov \
                 state, though it does need a range of rewards."
            }
        };
        format!("{} {basis}", meaning(settings.objective()))
    }
}

/// The evidence against a declared structure.
pub(super) fn misfits(experience: &Experience, labels: &Labels) -> Vec<Refuted> {
    let remedy = "Its states, actions and range of rewards were kept, and each pair was counted by \
                  itself. Mend the structure for narrower bounds.";
    let refuted = |evidence| Refuted::new(Assumption::Structure, evidence, remedy.into());
    kwik_declare::misfits(experience, labels).into_iter().map(refuted).collect()
}

pub(super) fn without_structure(logs: &Logs) -> Result<Experience> {
    let mut experience = Experience::new(logs.spec.clone());
    count(logs, &mut experience).map(|()| experience)
}
