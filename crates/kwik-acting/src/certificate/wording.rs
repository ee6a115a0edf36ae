//! A certificate and its assumptions in words.

use kwik_findings::figures::{ask_for_range, confidence};
use kwik_report::{JobName, numbers};
use kwik_rmax::Starts;
use kwik_task::objective::{meaning, scope};
use kwik_task::option_names::{EPSILON, GAMMA, HORIZON, START, STEPS};

use super::certified::{Certified, Origin};

/// A bound is no headline until it has come this share of the way from the end of the declared
/// range to the estimate.
const TELLING: f64 = 0.1;

impl Certified<'_> {
    /// What the policy earns, and then what is proved.
    pub(crate) fn claim(&self) -> String {
        if self.certificate.is_withdrawn() {
            return "The environment changed while the agent learnt, so there is no estimate of \
                    this policy's value, and no bound."
                .into();
        }
        let proof = self.why_no_bounds().unwrap_or_else(|| self.proof());
        format!("{} {proof}{}{}", self.earnings(), self.start_caveat(), self.novelty_caveat())
    }

    /// `None` if samples can bound a value.
    fn why_no_bounds(&self) -> Option<String> {
        if self.settings.is_average() {
            let horizon = HORIZON.set_to("H");
            Some(format!(
                "No sample can bound a long-run average; {horizon} bounds the sum over H steps."
            ))
        } else {
            (!self.experience.spec().declares_rewards())
                .then(|| ask_for_range(Some(self.settings.objective())))
        }
    }

    fn earnings(&self) -> String {
        let (objective, certificate) = (self.settings.objective(), self.certificate);
        let (verb, scope) =
            (if objective.minimizes() { "costs" } else { "earns" }, scope(objective));
        let valued = certificate.estimate().map(|estimate| {
            format!("about {} {scope}", numbers::estimate(estimate.value, estimate.approximate))
        });
        // With no discount the value says the same, unless a time limit cut episodes short.
        let played = (self.episode_return())
            .filter(|it| it.approximate.is_some() && (valued.is_none() || objective.gamma() < 1.0))
            .filter(|_| valued.is_none() || !self.has_one_step_episodes())
            .map(|it| format!("about {} in an episode", it.shown()));
        let (evaluate, steps) = (JobName::new("evaluate"), STEPS);
        match (played, valued) {
            (_, None) if self.settings.is_average() && self.has_ended() => format!(
                "Episodes end here, and earn 0 a step from then on, so the long-run average says \
                 little; {} adds up an episode.",
                GAMMA.set_to(1)
            ),
            (Some(played), Some(valued)) => format!("This policy {verb} {played}, and {valued}."),
            (None, Some(valued)) => format!("This policy {verb} {valued}."),
            (Some(played), None) => format!(
                "This policy {verb} {played}, as far as the time limit. Too much lies beyond that \
                 to estimate its value."
            ),
            (None, None) if self.settings.is_average() => format!(
                "What this policy {verb} has not settled to a long-run mean, so there is no \
                 estimate. It may have none, as in a queue that grows for ever, or need more {steps}."
            ),
            (None, None) => format!(
                "Too little has been seen to estimate what this policy {verb} {scope}. {}",
                match self.origin {
                    Origin::Logs => format!(
                        "More rows where it acts would give an estimate, as would `{evaluate}` in a \
                         simulator."
                    ),
                    _ => format!("More {steps} would give an estimate, as would `{evaluate}`."),
                }
            ),
        }
    }

    /// Where nearly every step meets a new state, as with a float beside a text.
    fn novelty_caveat(&self) -> &'static str {
        let (steps, states) = (self.experience.steps(), self.experience.states_seen() as u64);
        match self.origin {
            _ if steps < 500 || 10 * states <= 9 * steps => "",
            Origin::Logs => " The states seldom repeat, so a table learns little. Round them.",
            _ if self.experience.spec().has_unlisted_states() => {
                " The states seldom repeat, so a table learns little. Round them, or make them \
                 numbers alone for the kernel agent."
            }
            _ => "",
        }
    }

    fn has_ended(&self) -> bool {
        let mut outcomes = self.experience.tallies().iter().flat_map(|tally| &tally.outcomes);
        outcomes.any(|outcome| outcome.terminal)
    }

    /// No discount applies to those.
    fn has_one_step_episodes(&self) -> bool {
        self.experience.steps() <= self.experience.starts_seen().map(|(_, count)| count).sum()
    }

    fn proof(&self) -> String {
        let certificate = self.certificate;
        let (lower, upper, (least, most)) =
            (certificate.lower(), certificate.upper(), certificate.range());
        let middle = certificate.value();
        let is_narrow = certificate.width() <= TELLING * (most - least);
        let floor_tells = is_narrow || lower - least > TELLING * (middle.unwrap_or(upper) - least);
        let ceiling_tells = is_narrow || most - upper > TELLING * (most - middle.unwrap_or(lower));
        let (lower, upper) = self.shown_bounds();
        let (own, best) = match self.settings.objective().minimizes() {
            true => (
                ceiling_tells.then(|| format!("it costs at most {upper}")),
                floor_tells.then(|| format!("no policy costs less than {lower}")),
            ),
            false => (
                floor_tells.then(|| format!("it is worth at least {lower}")),
                ceiling_tells.then(|| format!("no policy is worth more than {upper}")),
            ),
        };
        let sureness = match self.experience.is_deterministic() && certificate.is_markov() {
            true => "If the environment is deterministic".into(),
            false => format!("With {} confidence", confidence(self.settings.delta())),
        };
        match (own, best.filter(|_| certificate.is_markov())) {
            (Some(own), Some(best)) => format!("{sureness}, {own}, and {best}."),
            (Some(own), None) if certificate.is_markov() => {
                format!("{sureness}, {own}. Little is proved yet of the best policy.")
            }
            (Some(own), None) if !self.refuted.is_empty() => format!(
                "{sureness}, {own}, from fresh episodes alone. The data refutes an assumption of \
                 the other bounds, so they are withdrawn."
            ),
            (None, None) if !self.refuted.is_empty() => {
                "The data refutes an assumption, so little is proved yet.".into()
            }
            (Some(own), None) => format!(
                "{sureness}, {own}. Bins are not Markov states, so there is no bound on the best \
                 policy, and none in single states."
            ),
            (None, Some(best)) => format!("{sureness}, {best}. Little is proved yet of this one."),
            (None, None) => "Little is proved yet beyond what the rewards allow.".into(),
        }
    }

    /// Rounded outward, with more digits if that would seem to miss the width aimed for.
    fn shown_bounds(&self) -> (String, String) {
        let (lower, upper) = (self.certificate.lower(), self.certificate.upper());
        match self.settings.epsilon() {
            Some(_) => numbers::bounds(lower, upper),
            None => numbers::interval(lower, upper),
        }
    }

    fn start_caveat(&self) -> String {
        match self.certificate.starts() {
            Starts::Declared | Starts::Sampled(_) => String::new(),
            _ if self.certificate.bounds() == (None, None)
                && self.certificate.value().is_none() =>
            {
                String::new()
            }
            Starts::Seen(starts) => format!(
                " This covers only the {} seen, weighted by how often: no start distribution was \
                 declared.",
                numbers::plural(starts as u64, "start")
            ),
            Starts::Unknown(states) if self.experience.steps() > 0 => format!(
                " No start is known, so this is the mean over the {} acted in{}.",
                numbers::plural(states as u64, "state"),
                if self.origin == Origin::Logs {
                    format!("; {START} names the start")
                } else {
                    String::new()
                }
            ),
            _ => " No start is known, so this is the mean over all states.".into(),
        }
    }

    pub(crate) fn figures(&self) -> Vec<(&'static str, String)> {
        let (certificate, spec) = (self.certificate, self.experience.spec());
        let of = |part: usize, whole: usize| {
            format!("{} of {}", numbers::count(part as u64), numbers::count(whole as u64))
        };
        let aim = self.settings.epsilon().map_or(String::new(), |epsilon| {
            let verdict =
                if certificate.width() <= epsilon.get() { "within" } else { "wider than" };
            format!(" ({verdict} {EPSILON} {epsilon})")
        });
        let mut figures = Vec::new();
        figures.extend(certificate.estimate().map(|estimate| {
            let source = estimate.episodes.map_or(String::new(), |episodes| {
                format!(" from {}", numbers::plural(episodes, "played episode"))
            });
            let value = numbers::estimate(estimate.value, estimate.approximate);
            ("estimated value", format!("{value} (an estimate{source}, not a bound)"))
        }));
        figures.extend(certificate.approximate().map(|likely| {
            let (range, level) = (numbers::span(likely), confidence(self.settings.delta()));
            ("likely range", format!("{range} (an approximate {level} interval, not a bound)"))
        }));
        figures.extend(self.episode_return().map(|played| played.field()));
        let ((lower, upper), learnt) = (self.shown_bounds(), self.certificate.bounds());
        figures.extend(learnt.0.map(|_| ("lower bound", lower)));
        figures.extend(learnt.1.map(|_| ("upper bound", upper)));
        if certificate.has_interval() {
            figures
                .push(("interval width", format!("{}{aim}", numbers::upper(certificate.width()))));
        }
        figures.extend(certificate.episodes().map(|episodes| {
            ("fresh episodes", format!("{}, played to bound this policy", numbers::count(episodes)))
        }));
        let seen = self.experience.states_seen();
        figures.push(match spec.has_unlisted_states() {
            true => ("states seen", format!("{}; there may be more", numbers::count(seen as u64))),
            false => ("states seen", of(seen, spec.states())),
        });
        figures.push(("pairs tried", of(self.experience.pairs_tried(), spec.pairs())));
        figures
    }

    pub(crate) fn highlights(&self) -> Vec<(&'static str, String)> {
        let ((lower, upper), learnt) = (self.shown_bounds(), self.certificate.bounds());
        let estimate = self.certificate.estimate();
        let figures = [
            self.episode_return().map(|played| ("episode return", played.shown())),
            estimate.map(|it| ("estimated value", numbers::estimate(it.value, it.approximate))),
            learnt.0.map(|_| ("lower bound", lower)),
            learnt.1.map(|_| ("upper bound", upper)),
        ];
        figures.into_iter().flatten().collect()
    }

    pub(crate) fn assumptions(&self) -> String {
        let spec = self.experience.spec();
        let (rewards, mut meaning) = (spec.reward_range(), meaning(self.settings.objective()));
        if spec.has_unlisted_states() {
            meaning += " In a state that was never met, the policy takes its most common action.";
        }
        if self.certificate.bounds() == (None, None) {
            let basis = " The estimate assumes a Markov state, and logged actions that depended on nothing hidden.";
            return meaning + if self.origin == Origin::Logs { basis } else { "" };
        }
        let environment = match self.certificate.is_markov() {
            true if spec.has_unlisted_states() => {
                "a stationary Markov environment with any number of states,".into()
            }
            true => format!(
                "a stationary Markov environment with {}, the declared actions,",
                numbers::plural(spec.states() as u64, "state")
            ),
            false => "an environment that does not change between episodes,".into(),
        };
        let mut text = format!(
            "{meaning} The certificate assumes {environment} and rewards in [{}, {}].",
            rewards.lower(),
            rewards.upper(),
        );
        if self.certificate.episodes().is_some() {
            text += match self.certificate.starts() {
                Starts::Declared => {
                    " Each reset must draw its start afresh, with the declared chances."
                }
                _ => " Each reset must draw its start afresh, and values are for those starts.",
            };
        }
        if let Some(range) = self.settings.return_range() {
            let [lower, upper] = [range.lower(), range.upper()].map(numbers::number);
            text +=
                &format!(" It assumes that the rest of any episode earns from {lower} to {upper}.");
        }
        if !self.certificate.is_markov() {
            return text;
        }
        if self.experience.is_deterministic() {
            text += " It takes your word that each action has one outcome.";
        }
        text += &self.structure_assumptions();
        if let Some(range) = self.settings.value_range() {
            let (lower, upper) = (range.lower(), range.upper());
            text += &format!(
                " It takes your word that all policies' values lie in [{lower}, {upper}]."
            );
        }
        if self.origin == Origin::Logs && self.experience.steps() > 0 {
            text += " The logs must hold each transition once. Keeping a row must not depend on its \
                     outcome or on anything later, so a log of finished episodes only will not do. \
                     No two logs may come from one seed of a simulator; the actions must not have \
                     depended on anything hidden that affects outcomes; and an episode cut short \
                     must not be marked terminal.";
        }
        text
    }
}
