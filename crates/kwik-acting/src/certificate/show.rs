//! A certificate in a summary and on a page.

use kwik_findings::refuted;
use kwik_report::{IntervalPlot, Page, Summary, numbers};
use kwik_rmax::Certificate;
use kwik_task::Map;
use kwik_task::option_names::POLICY;
use maud::Markup;

use super::certified::Certified;
use crate::schedule;

const MAP_CAPTION: &str = "An arrow is the policy's action, and a darker blue a higher \
    estimated value, or lower bound where there is no estimate. S is the start, G a goal, and black a hole. Nothing was tried in a grey cell. \
    On a map over 100 cells wide, each square shows one cell of its block.";

/// A policy with more states than this is left to `policy`.
const STATES_PRINTED: usize = 16;
const STATES_PLOTTED: usize = 40;
const POLICY_HEADER: [&str; 5] = ["state", "action", "estimate", "lower", "upper"];

impl Certified<'_> {
    /// Adds the certificate, with what the job did under its claim and the job's own `fields`
    /// beside its figures.
    pub(crate) fn summarise(
        &self,
        summary: &mut Summary,
        work: &str,
        fields: Vec<(&'static str, String)>,
    ) {
        refuted::summarise(&self.refutations(), summary.paragraph(self.claim()).gap());
        summary.paragraph(work).gap();
        summary.fields(self.figures().into_iter().chain(fields));
        if self.labels.states() <= STATES_PRINTED && self.certificate.is_markov() {
            summary.gap().table(self.policy_header(), self.policy_rows());
        }
        self.summarise_dice(summary);
        if let Some(advice) = self.advice() {
            summary.gap().paragraph(advice.cause).gap().table(advice.header, advice.rows);
            summary.gap().paragraph(advice.remedy);
        }
        summary.gap().paragraph(self.assumptions());
    }

    /// Adds the policy, what holds the interval open, and the assumptions.
    pub(crate) fn describe(&self, page: &mut Page, map: Option<&Map>) {
        if self.certificate.is_markov() {
            self.add_policy(page, map);
        }
        self.describe_dice(page);
        if let Some(advice) = self.advice() {
            page.section("Why the interval is wide").paragraph(advice.cause);
            page.table(advice.header, advice.rows).paragraph(advice.remedy);
        }
        page.section("Assumptions").paragraph(self.assumptions());
    }

    fn add_policy(&self, page: &mut Page, map: Option<&Map>) {
        page.section("The policy");
        let (rule, horizon) = (self.rule(), self.certificate.horizon());
        if let Some(map) = map {
            for step in schedule::drawn(&schedule::all_changes(&rule, horizon.unwrap_or(1))) {
                let when = horizon.map_or(String::new(), |_| format!(" at step {step}"));
                let picture = draw_map(map, self.certificate, step);
                page.figure(format!("The policy on the map{when}"), MAP_CAPTION, picture);
            }
        } else if horizon.is_some() {
            page.paragraph(
                "The action depends on the step, which counts from 0. Values are for step 0.",
            );
            page.table(self.policy_header(), self.policy_rows());
        }
        if !self.certificate.has_interval() {
            if map.is_none() && horizon.is_none() {
                let mut rows = self.policy_rows();
                if rows.len() > STATES_PLOTTED {
                    rows.truncate(STATES_PLOTTED);
                    page.paragraph(format!(
                        "These are the first {STATES_PLOTTED} states. {POLICY} has them all."
                    ));
                }
                page.table(self.policy_header(), rows);
            }
        } else if map.is_none() || self.labels.states() <= STATES_PLOTTED {
            let mut plot = IntervalPlot::new(self.axis());
            for (state, action, bounds) in self.acting_states() {
                plot.add(
                    &format!("{state}: {action}"),
                    "",
                    bounds.value.unwrap_or(f64::NAN),
                    bounds.lower,
                    bounds.upper,
                );
            }
            page.chart(
                "Each state's action and certified interval",
                "The dot is the estimated value, where enough was seen. States in which nothing was tried are left out.",
                &plot,
            );
        }
    }

    fn rule(&self) -> kwik_mdp::Policy {
        self.certificate.whole_policy(self.labels.states())
    }

    fn policy_header(&self) -> &'static [&'static str] {
        let has_estimates = self.certificate.states().iter().any(|state| state.value.is_some());
        match self.certificate.has_interval() {
            true => &POLICY_HEADER,
            false => &POLICY_HEADER[..2 + usize::from(has_estimates)],
        }
    }

    /// The states in which the policy's first action was tried.
    fn policy_rows(&self) -> Vec<Vec<String>> {
        let (rule, horizon) = (self.rule(), self.certificate.horizon());
        let columns = self.policy_header().len();
        let states = self.certificate.states()[..self.labels.states()].iter().enumerate();
        let rows = states.filter(|(_, bounds)| bounds.tried).map(|(state, bounds)| {
            let (lower, upper) = numbers::interval(bounds.lower, bounds.upper);
            let actions = schedule::actions(&rule, self.labels, state, horizon);
            let ends = self.certificate.has_interval().then_some((bounds.lower, bounds.upper));
            let mut row = vec![
                self.labels.state(state).into(),
                actions,
                bounds.value.map_or(String::new(), |value| numbers::estimate(value, ends)),
                lower,
                upper,
            ];
            row.truncate(columns);
            row
        });
        rows.collect()
    }
}

fn draw_map(map: &Map, certificate: &Certificate, step: usize) -> Markup {
    map.draw(|state| {
        let bounds = certificate.states_at(step).get(state).filter(|bounds| bounds.tried)?;
        let (lower, upper) = numbers::bounds(bounds.lower, bounds.upper);
        Some(match certificate.has_interval() {
            true => (
                bounds.value.unwrap_or(bounds.lower),
                bounds.action,
                format!("from {lower} to {upper}"),
            ),
            false => (bounds.value.unwrap_or(0.0), bounds.action, "with no bound".into()),
        })
    })
}
