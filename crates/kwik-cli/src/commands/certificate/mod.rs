//! What `run` and `certify` share: the flags of a certificate, and the ways to show one.

mod advice;
mod flags;
mod json;
mod map;
mod wording;

use kwik_rmax::{Certificate, Experience, Settings};

pub(super) use self::flags::{Flags, parse_as, parse_count};
pub(super) use self::json::Figures;
pub(super) use self::wording::{confidence, explain};
use crate::env::{self, Labels, Map};
use crate::output::Output;
use crate::report::{IntervalPlot, Page};
use crate::{print, say};

/// A policy with more states than this is left to `--policy`.
const STATES_PRINTED: usize = 16;
const STATES_PLOTTED: usize = 40;

/// A certificate with all that is needed to put it into words.
#[derive(Clone, Copy)]
pub(super) struct Certified<'a> {
    pub(super) certificate: &'a Certificate,
    pub(super) experience: &'a Experience,
    pub(super) settings: &'a Settings,
    /// The first states have labels. A log cannot name those that it never shows.
    pub(super) labels: &'a Labels,
    pub(super) origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    IntervalAgent,
    RMax,
    Logs,
}

/// Roughly the bytes that an agent and its certificate need.
pub(super) fn memory(states: usize, pairs: usize, outcomes: usize) -> f64 {
    200.0 * states as f64 + 220.0 * pairs as f64 + 120.0 * outcomes as f64
}

impl Certified<'_> {
    /// Prints the certificate, with the command's own `fields` beside its figures.
    pub(super) fn print(&self, fields: Vec<(&'static str, String)>) {
        print::paragraph(self.claim());
        say!("");
        print::fields(self.figures().into_iter().chain(fields));
        if self.labels.states() <= STATES_PRINTED {
            say!("");
            print::table(&["state", "action", "estimate", "lower", "upper"], self.policy_rows());
        }
        if let Some(advice) = self.advice() {
            say!("");
            print::paragraph(advice.cause);
            say!("");
            print::table(&advice::HEADER, advice.pairs);
            say!("");
            print::paragraph(advice.remedy);
        }
        say!("");
        print::paragraph(self.assumptions());
    }

    pub(super) fn write_policy(&self, output: &Output) -> anyhow::Result<()> {
        let states = &self.certificate.states()[..self.labels.states()];
        let values: Vec<f64> = states.iter().map(|state| state.value).collect();
        let (lower, upper): (Vec<f64>, Vec<f64>) =
            states.iter().map(|state| (state.lower, state.upper)).unzip();
        let policy = self.certificate.policy();
        env::write_policy(
            output,
            self.labels,
            &policy[..states.len()],
            &values,
            Some((&lower, &upper)),
        )
    }

    /// Adds the policy, what holds the interval open, and the assumptions.
    pub(super) fn describe(&self, page: &mut Page, map: Option<&Map>) {
        page.section("The policy");
        if let Some(map) = map {
            page.figure("The policy on the map", map::CAPTION, map::draw(map, self.certificate));
        }
        if map.is_none() || self.labels.states() <= STATES_PLOTTED {
            let mut plot = IntervalPlot::new("discounted value");
            for (state, action, bounds) in self.acting_states() {
                plot.add(
                    &format!("{state}: {action}"),
                    "",
                    bounds.value,
                    bounds.lower,
                    bounds.upper,
                );
            }
            page.chart(
                "Each state's action and certified interval",
                "The dot is the estimated value. States in which nothing was tried are left out.",
                &plot,
            );
        }
        if let Some(advice) = self.advice() {
            page.section("Why the interval is wide").paragraph(advice.cause);
            page.table(&advice::HEADER, advice.pairs).paragraph(advice.remedy);
        }
        page.section("Assumptions").paragraph(self.assumptions());
    }

    /// The labels and bounds of the states in which the policy's action was tried.
    fn acting_states(
        &self,
    ) -> impl Iterator<Item = (String, String, &kwik_rmax::StateCertificate)> {
        self.certificate.states().iter().enumerate().filter_map(|(state, bounds)| {
            let (state, action) = self.names(state, bounds.action.filter(|_| bounds.tried)?);
            Some((state, action, bounds))
        })
    }

    fn names(&self, state: usize, action: usize) -> (String, String) {
        if state >= self.labels.states() {
            return ("(not in the logs)".into(), "(any)".into());
        }
        (self.labels.state(state).into(), self.labels.action(state, action).into())
    }

    fn policy_rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.acting_states().map(|(state, action, bounds)| {
            let (lower, upper) = print::bounds(bounds.lower, bounds.upper);
            vec![state, action, print::number(bounds.value), lower, upper]
        })
    }
}
