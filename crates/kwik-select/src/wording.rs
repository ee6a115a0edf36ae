//! A selection in sentences.

use kwik_findings::figures::confidence;
use kwik_race::{Estimate, Verdict};
use kwik_report::{numbers, safe};
use kwik_task::objective::scope;
use kwik_task::option_names::{EPISODE_LIMIT, EPSILON, RESUME, RETURN_RANGE, SAVE};

use crate::options::{METRIC_RANGE, REPLICATIONS, REWARD, VALUE};
use crate::policies::PARTS;
use crate::result::{SelectResult, Stopped};

/// The most candidates that a sentence names.
const NAMED: usize = 6;

/// The estimate, to the digits that its interval supports.
pub(crate) fn shown(found: &Estimate) -> Option<String> {
    Some(numbers::estimate(found.value?, found.approximate))
}

impl SelectResult {
    fn name(&self, candidate: usize) -> String {
        format!("`{}`", safe(&self.designs[candidate].name))
    }

    /// The metric to make best, as a noun.
    pub(crate) fn noun(&self) -> String {
        match self.metrics[0].as_str() {
            REWARD if self.goal.minimize => "cost".into(),
            name => safe(name).into(),
        }
    }

    /// The places of the metrics that have a limit.
    pub(crate) fn constrained(&self) -> impl Iterator<Item = usize> {
        let limits = self.goal.metrics.iter().map(|it| it.at_least.or(it.at_most));
        limits.enumerate().filter_map(|(metric, limit)| limit.map(|_| metric))
    }

    /// Such as "abandoned at most 0.02".
    pub(crate) fn constraint(&self, metric: usize) -> String {
        let limits = [
            ("at least", self.goal.metrics[metric].at_least),
            ("at most", self.goal.metrics[metric].at_most),
        ];
        let limits =
            limits.into_iter().filter_map(|(words, limit)| Some(format!("{words} {}", limit?)));
        format!("{} {}", safe(&self.metrics[metric]), limits.collect::<Vec<_>>().join(" and "))
    }

    /// The answer, and how sure it is.
    pub(crate) fn claim(&self) -> String {
        let confidence = confidence(self.goal.delta);
        let sure = match self.selection.is_proved {
            true => format!("That is proved, with {confidence} confidence."),
            false => {
                format!("The confidence is about {confidence}; it is approximate, and not proved.")
            }
        };
        let limits =
            self.constrained().map(|it| self.constraint(it)).collect::<Vec<_>>().join(", and ");
        match self.selection.verdict {
            _ if self.is_withdrawn => {
                "No candidate is chosen, since the outputs refute what a choice would rest on."
                    .into()
            }
            Verdict::NoneFeasible => {
                format!("No candidate is feasible: none has a mean of {limits}. {sure}")
            }
            Verdict::Unknown => {
                format!("Which is best is not known yet. {} {}", self.contenders(), self.outlook())
            }
            Verdict::Best(winner) => {
                let among = if limits.is_empty() {
                    String::new()
                } else {
                    format!(" of those with {limits}")
                };
                let within = if self.goal.epsilon > 0.0 {
                    format!(", or within {} of it", self.goal.epsilon)
                } else {
                    String::new()
                };
                format!(
                    "{} is the best{among}{within}. {sure}{}",
                    self.name(winner),
                    self.worth(winner).unwrap_or_default()
                )
            }
        }
    }

    fn worth(&self, winner: usize) -> Option<String> {
        let value = shown(&self.selection.candidates[winner].metrics[0])?;
        let scope = self.measure.map_or(String::new(), |it| format!(" {}", scope(it.objective)));
        let noun =
            if self.metrics[0] == VALUE { String::new() } else { format!(" {}", self.noun()) };
        Some(format!(" Its mean{noun} is estimated at {value}{scope}."))
    }

    fn contenders(&self) -> String {
        let plausible: Vec<_> =
            self.ranked().into_iter().filter(|&it| self.status(it) == "plausible").collect();
        let names =
            plausible.iter().take(NAMED).map(|&it| self.name(it)).collect::<Vec<_>>().join(", ");
        match plausible.len() {
            1 => format!(
                "Only {names} is still plausible, but it has not been tried enough to be sure."
            ),
            count if count > NAMED => format!(
                "{} candidates are still plausible, led by {names}.",
                numbers::count(count as u64)
            ),
            count => format!("{count} candidates are still plausible: {names}."),
        }
    }

    fn outlook(&self) -> String {
        let Some(more) = self.selection.more_needed else {
            return "They are too close to each other, or to a limit, to tell how many more replications it would take.".into();
        };
        format!(
            "If the means are as they look, it needs about {} more replications.",
            numbers::rough_count(more)
        )
    }

    pub(crate) fn heading(&self) -> String {
        let end = match self.stopped {
            Stopped::Decided => String::new(),
            Stopped::Replications => format!(", and reached the limit of {REPLICATIONS}"),
            Stopped::Interrupted => ", and was interrupted".into(),
        };
        let (made, count) =
            (numbers::plural(self.replications, "replication"), self.designs.len() as u64);
        format!("Made {made} of {}, on shared seeds{end}.", numbers::plural(count, "candidate"))
    }

    /// What a reader should know before acting on the figures.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let (mut remarks, is_unknown) = (Vec::new(), self.selection.verdict == Verdict::Unknown);
        if self.is_withdrawn {
            return remarks;
        }
        if let Some(winner) = self.winner().map(|it| &self.selection.candidates[it]) {
            remarks.push(match (winner.replications - winner.estimated_from) as u64 {
                0 => "No replication was left to estimate the winner afresh, and those that it won with would flatter it.".into(),
                fresh => format!(
                    "The winner's estimates come from {} made after it had won, so its luck in the race does not flatter them.",
                    numbers::plural(fresh, "replication")
                ),
            });
        }
        if self.goal.metrics.iter().any(|it| it.range.is_some()) {
            remarks.push(format!(
                "The bounds hold together with {} confidence. Their chance of failing is apart from the choice's, and adds to it.",
                confidence(self.goal.delta)
            ));
        }
        if is_unknown {
            let tie =
                if self.goal.epsilon > 0.0 { "A wider" } else { "A tie is never decided without" };
            let effect = if self.goal.epsilon > 0.0 { " needs fewer" } else { "" };
            remarks.push(format!(
                "{SAVE} and {RESUME} keep the replications made so far. {tie} {EPSILON}{effect}."
            ));
        }
        remarks.extend(
            self.never_varies.then(|| "Each policy earned the same in all its episodes.".into()),
        );
        if let Some(measure) = self.measure.filter(|_| self.outlasting > 0) {
            remarks.push(format!(
                "{} had not ended after {}, and only those count. {EPISODE_LIMIT} changes that.",
                numbers::plural(self.outlasting, "episode"),
                numbers::plural(measure.steps, "step")
            ));
        }
        remarks
    }

    pub(crate) fn assumptions(&self) -> String {
        let mut text = "Replications must be independent, and each must depend only on its candidate and its seed.".to_owned();
        if self.selection.is_proved {
            let ranges = self.metrics.iter().zip(&self.goal.metrics).filter_map(|(name, it)| {
                let (least, most) = it.range?;
                // An end of 0 may have been moved a little, to allow for rounding.
                let is_zero = |end: f64| end.abs() < 1e-8 * (most - least);
                let [least, most] =
                    [least, most].map(|it| numbers::number(if is_zero(it) { 0.0 } else { it }));
                Some(format!("{} in [{least}, {most}]", safe(name)))
            });
            return format!(
                "{text} The proof assumes that each has {}.",
                ranges.collect::<Vec<_>>().join(", and ")
            );
        }
        if let Some(tried) = self.winner().map(|it| self.selection.candidates[it].replications) {
            let chance = numbers::percent(3.0 / tried as f64);
            text += &format!(
                " A cost with a chance below about {chance} may not have shown in the winner, nor a rare \
                 gain in a candidate that was dropped early."
            );
        }
        match self.measure.filter(|it| it.is_average()) {
            Some(measure) => format!(
                "{text} A replication is a run of {}, less a warm-up of {}. No sample can prove a long-run average.",
                numbers::plural(measure.steps, "step"),
                numbers::count(measure.steps / PARTS)
            ),
            None if !self.refuted.is_empty() => text,
            None if self.metrics.len() == 1 && [REWARD, VALUE].contains(&&*self.metrics[0]) => {
                format!(
                    "{text} For a proof, say what one replication can give with {}.",
                    RETURN_RANGE.set_to("LO,HI")
                )
            }
            None => format!(
                "{text} For a proof, give each metric's range in one replication with {METRIC_RANGE}."
            ),
        }
    }
}
