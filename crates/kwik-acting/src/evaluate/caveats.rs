//! What an evaluation assumes, and why its bounds may be wide.

use kwik_evaluate::Method;
use kwik_findings::figures::ask_for_range;
use kwik_report::numbers;
use kwik_task::objective::meaning;
use kwik_task::option_names::{
    HORIZON, LOGGED_POLICY, MARKOV, RETURN_RANGE, REWARD_RANGE, START, STATES, STEPS,
};

use super::result::{EvaluateResult, Logged, Start};

/// Weights that leave fewer effective episodes than this share are worth a remark.
const THIN_WEIGHTS: f64 = 0.01;

impl EvaluateResult {
    /// What a reader should know before acting on the figures.
    pub(super) fn remarks(&self) -> Vec<String> {
        if self.is_withdrawn {
            return Vec::new();
        }
        let mut remarks = Vec::from_iter(self.want_of_estimate());
        if !self.range.is_declared() {
            remarks.extend(self.want_of_bounds());
        } else if !self.evaluation.policy.width().is_finite() {
            remarks.push(format!(
                "Nothing limits what an episode can earn, so a bound is missing. {} or {} gives one.",
                RETURN_RANGE.set_to("LO,HI"),
                HORIZON.set_to("H")
            ));
        }
        let episodes = self.all_episodes();
        if self.unfinished as f64 > 0.001 * episodes as f64 {
            let steps = self.played().and_then(|it| it.time_limit).map(|limit| limit.to_string());
            remarks.push(format!(
                "{} of {} stopped before the task ended, and the {} allow for whatever would \
                 have followed. If only the first steps matter to you, add {}.",
                numbers::count(self.unfinished),
                numbers::plural(episodes, "episode"),
                if self.range.is_declared() { "bounds" } else { "estimates try to" },
                HORIZON.set_to(steps.as_deref().unwrap_or("H"))
            ));
        }
        remarks.extend(self.choice_of_horizon());
        remarks.extend(self.logged().into_iter().flat_map(|logged| self.remarks_on(logged)));
        remarks
    }

    /// How to get bounds, and what an estimate without them leaves out.
    fn want_of_bounds(&self) -> Vec<String> {
        let range = REWARD_RANGE.set_to("LO,HI");
        let Some(runs) = self.long_runs() else {
            let is_alike = self.episodes > 0
                && self.evaluation.policy.estimate.is_some_and(|it| it.approximate.is_none());
            let unseen = format!(
                "Every episode earned the same, but an outcome with a chance of up to {} may not have shown.",
                numbers::percent((3.0 / self.episodes as f64).min(1.0))
            );
            let advice = ask_for_range(Some(self.objective()));
            return is_alike.then_some(unseen).into_iter().chain([advice]).collect();
        };
        let warm_up = numbers::plural(runs.warm_up, "step");
        let restarts = format!(
            "A time limit cut the runs {}, and each part has a warm-up. Without that limit a mean settles better.",
            numbers::plural(runs.restarts, "time")
        );
        let advice = format!(
            "A warm-up of {warm_up} is left out of each run. No sample can bound a long-run average; \
             {} with {range} bounds the total of H steps.",
            HORIZON.set_to("H")
        );
        (runs.restarts > 0).then_some(restarts).into_iter().chain([advice]).collect()
    }

    /// Why there is a horizon that nobody asked for, and what it leaves out.
    fn choice_of_horizon(&self) -> Option<String> {
        let left_out = match self.played()?.outlasting? {
            0 => "No episode lasted longer.".into(),
            count => format!(
                "{} of {} lasted longer, so the whole total may be very different.",
                numbers::count(count),
                numbers::plural(self.all_episodes(), "episode")
            ),
        };
        Some(format!(
            "Nothing limits an episode's total, so only its first {} count. {left_out} {} or {} \
             changes that.",
            numbers::plural(self.objective().steps()? as u64, "step"),
            RETURN_RANGE.set_to("LO,HI"),
            HORIZON.set_to("H")
        ))
    }

    /// What would give an estimate, if one is missing.
    fn want_of_estimate(&self) -> Option<String> {
        let found = &self.evaluation;
        [Some(found.policy), found.baseline, found.gain]
            .iter()
            .flatten()
            .find(|it| it.estimate.is_none())?;
        let horizon = HORIZON.set_to("H");
        let need = match self.logged() {
            None if self.long_runs().is_some() => format!(
                "a mean that settles within a run: raise {STEPS}, unless something in the task grows without end"
            ),
            None if self.episodes == 0 => format!("a whole episode: raise {STEPS}"),
            None => format!("episodes that end, or {horizon}"),
            Some(logged) if !logged.may_be_markov => "more finished episodes that act as the policy does".into(),
            Some(logged) if !logged.converged => format!("a policy that ends its episodes, or {horizon}"),
            Some(logged) if !logged.uncovered.is_empty() && logged.has_propensities => {
                "more episodes that act as the policy does, or a policy nearer to the logged one".into()
            }
            Some(logged) if !logged.uncovered.is_empty() => {
                "more tries of the policy's actions, fewer states, or episodes with a `propensity` column".into()
            }
            Some(_) if self.unfinished > 0 => format!("more finished episodes, or {horizon}"),
            Some(_) => "a longer log".into(),
        };
        Some(format!("An estimate needs {need}."))
    }

    fn remarks_on(&self, logged: &Logged) -> impl Iterator<Item = String> {
        let by_counts = logged.methods.contains(&Method::Counts);
        let is_thin = |effective: f64| effective < THIN_WEIGHTS * self.episodes as f64;
        let is_unknown = self.evaluation.gain.is_some()
            && self.evaluation.better().is_none()
            && self.range.is_declared();
        let wants_counts = logged.effective_episodes.is_some_and(|it| is_unknown || is_thin(it));
        let left_alone = logged.states_left_alone.filter(|&states| states > 0);
        let names_logged = self.names.iter().any(|name| name == "logged");
        [
            (logged.start == Start::Unknown).then(|| {
                format!(
                    "No start is known, so values are means over the states acted in. An `episode` \
                     column or {START} gives the start."
                )
            }),
            (self.episodes == 0 && names_logged && !logged.has_every_state).then(|| {
                format!("To bound the logged policy, add an `episode` column, or declare {STATES}.")
            }),
            (by_counts && !logged.has_propensities && self.evaluation.gain.is_some()).then(|| {
                format!(
                    "Episodes with a `propensity` column, or with {LOGGED_POLICY}, often prove far \
                     more. Frequencies in the log cannot stand in for those in a bound."
                )
            }),
            (!self.is_improvement() && wants_counts && logged.may_be_markov).then(|| {
                format!(
                    "Weights say little of a policy that is far from the logged one. If the state holds \
                     all that affects what follows, {MARKOV} may give narrower bounds."
                )
            }),
            (logged.policy_changes && names_logged).then(|| {
                "The logged policy changes through the logs, so its figures are means over all its \
                 episodes, and not those of its latest form. Its bounds are proved if it changed on \
                 a fixed schedule, and not if it learnt from these episodes."
                    .into()
            }),
            left_alone.map(|states| {
                let states = numbers::plural(states as u64, "state");
                format!("In {states} the new policy has no rows: there, carry on as before.")
            }),
        ]
        .into_iter()
        .flatten()
    }

    pub(super) fn assumptions(&self) -> String {
        let (rewards, returns) = self.declared;
        let ranges =
            [("rewards lie", rewards), ("what an episode earns from any point on lies", returns)];
        let ranges = ranges.map(|(what, range)| {
            range.map(|it| format!("{what} in [{}, {}]", it.lower(), it.upper()))
        });
        let mut text = meaning(self.objective());
        if self.range.is_declared() {
            text += &format!(
                " The bounds assume that {}.",
                Vec::from_iter(ranges.into_iter().flatten()).join(", and ")
            );
        }
        if self.long_runs().is_some() {
            return text + " The estimate assumes that the task settles well within a run.";
        }
        let Some(logged) = self.logged() else {
            return text + " Each episode must start afresh. The state need not be Markov.";
        };
        for method in &logged.methods {
            text += match method {
                Method::Returns => {
                    " For returns, the episodes must be independent and follow one policy."
                }
                Method::Weights => {
                    " For weights, the episodes must be independent, and each propensity the true chance \
                     of its action given all that the chooser knew, not an estimate. Propensities that \
                     look like one table by state are taken to be one. The bounds hold for one look \
                     at the logs."
                }
                _ => {
                    " For counts, the state must be Markov, and actions must not have depended on \
                     anything hidden that affects outcomes."
                }
            };
        }
        if logged.start != Start::Episodes && self.names.iter().any(|name| name == "logged") {
            text += " The logged policy's chances must have depended on the state alone.";
        }
        if logged.start == Start::Episodes {
            text += " Values are for episodes that begin as the logged ones did.";
        }
        if !self.is_improvement() && self.names[0] != "logged" {
            text += " The policy must have been chosen without seeing these logs.";
        }
        text + " Keeping a row or an episode must not depend on its outcome or on anything later, so \
                a log of finished episodes only will not do."
    }
}
