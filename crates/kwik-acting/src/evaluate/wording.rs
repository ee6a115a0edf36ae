//! An evaluation in sentences.

use kwik_evaluate::{Assessment, Ending, Method};
use kwik_findings::figures::{between, confidence, likely, sentence, shown, toward_zero};
use kwik_report::{numbers, safe};
use kwik_task::objective::scope;
use kwik_task::option_names::EPSILON;

use super::result::{Account, EvaluateResult, Logged};

impl EvaluateResult {
    pub(super) fn logged(&self) -> Option<&Logged> {
        if let Account::Logged(logged) = &self.account { Some(logged) } else { None }
    }

    pub(super) fn is_improvement(&self) -> bool {
        self.logged().is_some_and(|logged| logged.states_left_alone.is_some())
    }

    /// "the logged policy" or "`new.csv`", for the policy at 0 and the baseline at 1.
    pub(super) fn name(&self, index: usize) -> String {
        match self.names[index].as_str() {
            "logged" => "the logged policy".into(),
            "new" if self.is_improvement() => "the new policy".into(),
            _ if index == 0 => "this policy".into(),
            _ => "the baseline".into(),
        }
    }

    pub(super) fn heading(&self) -> String {
        let episodes =
            numbers::plural(self.episodes, self.long_runs().map_or("episode", |_| "run"));
        match &self.account {
            Account::Played(played) => {
                let players =
                    self.names.iter().map(|name| safe(name)).collect::<Vec<_>>().join(" and ");
                let each = if self.names.len() > 1 { " each" } else { "" };
                let end = match (played.stopped, played.epsilon) {
                    (Ending::Interrupted, _) => ", and was interrupted".into(),
                    _ if self.is_withdrawn => String::new(),
                    (Ending::Certified | Ending::Estimated, Some(aim)) => {
                        format!(", and reached {EPSILON} {aim}")
                    }
                    (_, Some(aim)) => format!(", and did not reach {EPSILON} {aim}"),
                    _ => String::new(),
                };
                let (env, steps) = (safe(&played.environment), numbers::plural(self.steps, "step"));
                format!("Played {players} in {env} for {steps}, {episodes}{each}{end}.")
            }
            Account::Logged(logged) => {
                let transitions = numbers::plural(self.steps, "transition");
                let within =
                    if self.episodes > 0 { format!(" in {episodes},") } else { String::new() };
                format!(
                    "From {transitions}{within} in {}.",
                    numbers::plural(logged.files as u64, "log")
                )
            }
        }
    }

    /// What the policy earns, and then what is proved.
    pub(super) fn claim(&self) -> String {
        if !self.is_withdrawn {
            return format!("{} {}", self.earnings(), self.proof());
        }
        let unknown = usize::from(self.evaluation.policy != Assessment::UNKNOWN);
        format!(
            "No bound or estimate is given for {}{}, since the data refutes what they would rest on.",
            self.name(unknown),
            if self.evaluation.gain.is_some() { " or for the gain" } else { "" }
        )
    }

    fn earnings(&self) -> String {
        let objective = self.objective();
        let verb = if objective.minimizes() { "costs" } else { "earns" };
        let scope =
            if objective.steps() == Some(1) { "in one step".into() } else { scope(objective) };
        let is_unproved = self.is_improvement() && self.evaluation.better() != Some(true);
        let policy = if is_unproved { "the best candidate".into() } else { self.name(0) };
        let other = self.evaluation.baseline.as_ref().and_then(shown);
        sentence(match (shown(&self.evaluation.policy), other) {
            (Some(own), None) => format!("{policy} {verb} about {own} {scope}."),
            (Some(own), Some(other)) => {
                format!("{policy} {verb} about {own} {scope}, and {} about {other}.", self.name(1))
            }
            (None, None) => {
                format!("too little was seen to estimate what {policy} {verb} {scope}.")
            }
            (None, Some(other)) => format!(
                "{} {verb} about {other} {scope}, but too little was seen to estimate what {policy} does.",
                self.name(1)
            ),
        })
    }

    /// What stands in for a proof where nothing was declared.
    fn likelihood(&self) -> String {
        let interval = |found: &Assessment| {
            let (least, most) = likely(found.estimate)?;
            let (lower, upper) = numbers::interval(least, most);
            let text = format!(
                "likely between {lower} and {upper} (an approximate 95% interval, not a bound)"
            );
            Some((text, least, most))
        };
        let (policy, gain) = (self.evaluation.policy, self.evaluation.gain);
        match (interval(&gain.unwrap_or(policy)), gain.as_ref().and_then(shown)) {
            (None, _) => "Nothing is proved.".into(),
            (Some((text, ..)), None) => format!("That is {text}."),
            (Some((text, least, most)), Some(gain)) => {
                let (policy, baseline) = (self.name(0), self.name(1));
                let verdict = match (least > 0.0, most < 0.0) {
                    (true, _) => format!("{policy} is likely better than {baseline}"),
                    (_, true) => format!("{policy} is likely worse than {baseline}"),
                    _ => format!("whether {policy} is better than {baseline} is unknown"),
                };
                sentence(format!("{verdict}: the gain is about {gain}, and {text}."))
            }
        }
    }

    fn proof(&self) -> String {
        if !self.range.is_declared() {
            return self.likelihood();
        }
        let sure = format!("with {} confidence", confidence(self.delta));
        let (policy, is_cost) = (self.name(0), self.objective().minimizes());
        let (least, most) = (self.range.least(), self.range.most());
        let Some(gain) = self.evaluation.gain else {
            let verb = if is_cost { "costs" } else { "earns" };
            return match between(&self.evaluation.policy, (least, most)) {
                Some(range) => format!("It {verb} {range}, {sure}."),
                None => "No bound is proved beyond what the ranges allow.".into(),
            };
        };
        let baseline = self.name(1);
        let verb = if is_cost { "saves" } else { "gains" };
        let estimate =
            shown(&gain).map_or(String::new(), |it| format!(" The estimated gain is {it}."));
        let unknown = || {
            let range = between(&gain, (least - most, most - least));
            let range = range.map_or("has no bound".into(), |it| format!("is {it}, {sure}"));
            format!("The gain {range}.{estimate}{}", self.outlook())
        };
        sentence(match self.evaluation.better() {
            Some(true) => format!(
                "{policy} is better than {baseline}: it {verb} at least {}, {sure}.{estimate}",
                toward_zero(gain.lower)
            ),
            _ if self.is_improvement() => format!(
                "No policy was proved better than {baseline}. Whether the best candidate is better \
                 is {}. {}",
                if gain.upper < 0.0 { "settled: it is not" } else { "unknown" },
                unknown()
            ),
            Some(false) => format!(
                "{policy} is worse than {baseline}: it loses at least {}, {sure}.{estimate}",
                toward_zero(-gain.upper)
            ),
            None => format!("Whether {policy} is better than {baseline} is unknown. {}", unknown()),
        })
    }

    fn outlook(&self) -> String {
        let Some(more) = self.more_needed().filter(|&more| more < 1e12) else {
            let is_stuck = self.evaluation.data_needed().is_some();
            return if is_stuck { " More of the same data is unlikely to settle it." } else { "" }
                .into();
        };
        let unit = if self.episodes > 0 { "episodes" } else { "transitions" };
        let more = numbers::rough_count(more as u64);
        format!(" If that is right, about {more} more {unit} would settle it.")
    }

    /// Which method gave the bounds.
    pub(super) fn basis(&self) -> String {
        let Some(logged) = self.logged() else { return "the returns of fresh episodes".into() };
        let name = |method: &Method| match method {
            Method::Returns => "the episodes' returns",
            Method::Weights => "importance weights",
            _ => "counts of transitions",
        };
        logged.methods.iter().map(name).collect::<Vec<_>>().join(", and for the baseline ")
    }
}
