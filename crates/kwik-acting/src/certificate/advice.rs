//! Why an interval is wide, and what would narrow it.

use kwik_report::{numbers, safe};
use kwik_task::option_names::{
    AGENT, DETERMINISTIC, EPSILON, GAMMA, HORIZON, RETURN_RANGE, ROLLS, STEPS, STRUCTURE,
    VALUE_RANGE,
};

use super::certified::{Certified, Origin};
use super::structure::WidthSources;

const HEADER: [&str; 4] = ["state", "action", "tries", "share of the width"];
const PAIRS_SHOWN: usize = 5;
/// With no `epsilon`, an interval is wide when it passes this share of the values in it.
const WIDE: f64 = 0.05;

pub(super) struct Advice {
    pub(super) cause: String,
    pub(super) header: &'static [&'static str],
    pub(super) rows: Vec<Vec<String>>,
    pub(super) remedy: String,
}

impl Certified<'_> {
    pub(super) fn advice(&self) -> Option<Advice> {
        let certificate = self.certificate;
        if !self.is_wide() || certificate.open_pairs().is_empty() {
            return None;
        }
        if let Some(WidthSources { noun, header, rows }) =
            self.width_sources().filter(|_| certificate.converged())
        {
            let cause = format!(
                "The interval is wide because the chances are still uncertain. These {noun} hold it open:"
            );
            let remedy = match (self.origin, &self.dice()[..]) {
                (Origin::Logs, []) => "To narrow it, log more transitions.".into(),
                (Origin::Logs, _) => {
                    format!("To narrow it, give more {ROLLS} of those dice, or more logs.")
                }
                _ => self.remedy(),
            };
            return Some(Advice { cause, header, rows, remedy });
        }
        let cause = if self.is_held_by_loop() {
            "a policy can loop for ever, and the loop might hide a rare way out"
        } else if !certificate.converged() {
            &format!("planning met its limit on work, as it can with {GAMMA} this near 1")
        } else if self.waits_on_untried() {
            "pairs that were never tried could be worth anything"
        } else if self.experience.is_deterministic() {
            "the arithmetic is rounded"
        } else if certificate.unseen_share() > 0.5 {
            "a rare outcome, not yet seen, could still be very good or very bad"
        } else {
            "the chances of the outcomes seen are still uncertain"
        };
        let pairs = certificate.open_pairs().iter().take(PAIRS_SHOWN).map(|pair| {
            let (state, action) = self.names(pair.state, pair.action);
            vec![
                safe(&state).into(),
                action,
                numbers::count(pair.tries),
                numbers::percent(pair.share),
            ]
        });
        Some(Advice {
            cause: format!(
                "The interval is wide mainly because {cause}. These pairs hold it open:"
            ),
            header: &HEADER,
            rows: pairs.collect(),
            remedy: self.remedy(),
        })
    }

    /// With a structure, a loop holds the bound only until its listed exits have shown.
    fn is_held_by_loop(&self) -> bool {
        self.certificate.held_by_loop() && self.experience.structure().is_none()
    }

    fn is_wide(&self) -> bool {
        let (certificate, rewards) = (self.certificate, self.experience.spec().reward_range());
        let size = certificate.lower().abs().max(certificate.upper().abs());
        // An interval round zero is narrow once it is tiny beside one step's reward.
        let negligible = 1e-6 * rewards.lower().abs().max(rewards.upper().abs());
        let narrow = self.settings.epsilon().map_or((WIDE * size).max(negligible), |aim| aim.get());
        certificate.width() > narrow
    }

    fn waits_on_untried(&self) -> bool {
        let share = |untried: bool| -> f64 {
            let pairs = self.certificate.open_pairs().iter();
            pairs.filter(|pair| (pair.tries == 0) == untried).map(|pair| pair.share).sum()
        };
        share(true) > share(false)
    }

    fn remedy(&self) -> String {
        if self.is_held_by_loop() {
            return format!(
                "No number of steps rules that out. To narrow it, count H steps with {}, use a \
                 {GAMMA} below 1, or declare the possible outcomes with {STRUCTURE}.",
                HORIZON.set_to("H")
            );
        }
        let aiming = self.settings.epsilon().is_some();
        let (interval, width) = (AGENT.set_to("interval"), EPSILON.set_to("WIDTH"));
        let mut text = match self.origin {
            Origin::Logs => "To narrow it, log more tries of those pairs.".into(),
            Origin::RMax if aiming => {
                format!("R-max stops exploring. To narrow it, use {interval}, which does not.")
            }
            Origin::RMax => format!("To narrow it, use {interval} with {width}."),
            _ if self.experience.is_deterministic() && !self.waits_on_untried() => {
                "More steps will not narrow it.".into()
            }
            Origin::IntervalAgent if aiming && self.waits_on_untried() => {
                format!(
                    "To narrow it, allow more {STEPS}, or longer episodes if a time limit keeps those \
                 pairs out of reach."
                )
            }
            Origin::IntervalAgent if aiming => format!("To narrow it, allow more {STEPS}."),
            Origin::IntervalAgent => {
                format!(
                    "To narrow it, add {width}: the agent then explores to close the interval \
                 rather than to earn reward."
                )
            }
        };
        if self.experience.is_deterministic() || self.experience.structure().is_some() {
            return text;
        }
        if self.experience.steps() > self.experience.pairs_tried() as u64
            && !self.experience.is_noisy()
        {
            text += &format!(
                " No pair has had a second outcome: if you know that none can, \
                     {DETERMINISTIC} settles each in one try."
            );
        } else if self.settings.value_range().or(self.settings.return_range()).is_none()
            && self.certificate.unseen_share() > 0.25
        {
            text += &format!(
                " If you know what any episode can earn, {} helps too; so does {}, for mean values.",
                RETURN_RANGE.set_to("LO,HI"),
                VALUE_RANGE.set_to("LO,HI")
            );
        }
        text
    }
}
