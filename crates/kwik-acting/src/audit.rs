//! What the tests of a job's logs refute, sorted by the bounds that rest on it.

use kwik_logs::{LeftOut, Logs};
use kwik_refute::{Assumption, Event, Refutation};
use kwik_report::{numbers, safe};
use kwik_runtime::Context;
use kwik_task::option_names::{COLUMN, START};

use crate::refuted::Refuted;

#[derive(Clone, Debug, Default)]
pub(crate) struct Verdict {
    /// The logs were read without these rows, so no bound rests on them.
    pub(crate) mended: Vec<Refuted>,
    /// Counts need every row once. Returns and weights allow for anything in a broken episode.
    pub(crate) lost: Vec<Refuted>,
    /// Counts and models rest on this.
    pub(crate) of_counts: Option<Refuted>,
    /// Returns and weights do.
    pub(crate) of_returns: Option<Refuted>,
    /// Values do, if they are for the distribution that the episodes' starts were drawn from.
    pub(crate) of_starts: Option<Refuted>,
    /// Every bound does.
    pub(crate) of_all: Option<Refuted>,
    /// The logged policy is then several, and its value is their mean.
    pub(crate) policy_changes: bool,
}

impl Verdict {
    /// Returns and starts are tested only if bounds may rest on `episodes`.
    pub(crate) fn new(logs: &Logs, episodes: bool) -> Self {
        let audit = logs.audit(episodes);
        let mut verdict = Self {
            lost: logs.lost_rows().into_iter().map(lost).collect(),
            of_returns: audit.returns.as_ref().map(Refuted::of_returns),
            of_starts: audit.starts.as_ref().map(|found| of_starts(found, logs)),
            policy_changes: audit.policy_changes,
            ..Self::untested(logs)
        };
        let Some(found) = &audit.transitions else { return verdict };
        let unit = if audit.is_sampled { "sampled row" } else { "row" };
        let refuted = Refuted::of_steps(found, &logs.labels, unit);
        match (audit.longest_kept, found.context.assumption()) {
            (Some(longest), _) => verdict.of_all = Some(filtered(longest, refuted)),
            (_, Assumption::Stationary) => verdict.of_all = Some(refuted),
            _ => verdict.of_counts = Some(refuted),
        }
        verdict
    }

    pub(crate) fn untested(logs: &Logs) -> Self {
        Self { mended: logs.left_out.iter().flat_map(mended).collect(), ..Self::default() }
    }

    /// What a certificate rests on.
    pub(crate) fn against_counts(&self) -> impl Iterator<Item = &Refuted> {
        self.lost.iter().chain(&self.of_all).chain(&self.of_counts)
    }
}

/// Tells of each finding, for those who read only the figures.
pub fn warn<'a>(refuted: impl IntoIterator<Item = &'a Refuted>, context: &Context) {
    for Refuted { assumption, evidence, .. } in refuted {
        match *assumption {
            "counted_once" | "transitions" => {
                context.note(format!("{evidence}; those are left out"))
            }
            _ => context.warning(format!("what assumed otherwise is withdrawn: {evidence}")),
        }
    }
}

fn mended(left_out: &LeftOut) -> impl Iterator<Item = Refuted> {
    let LeftOut { file, repeats, resets } = left_out;
    let rows = |rows: &usize| numbers::plural(*rows as u64, "row");
    let remedy = || "The log was read without them, and nothing here rests on them.".to_owned();
    let repeats = (*repeats > 0).then(|| {
        Refuted::new(
            "counted_once",
            format!("{file} has {} too many, in copies of others", rows(repeats)),
            remedy(),
        )
    });
    let resets = (*resets > 0).then(|| {
        let evidence = format!(
            "{file} has {} that start where an episode stopped, earn nothing and lead to a start, \
             as when a vector environment resets",
            rows(resets)
        );
        Refuted::new("transitions", evidence, remedy())
    });
    repeats.into_iter().chain(resets)
}

fn lost(faults: String) -> Refuted {
    let remedy = format!(
        "To mend it, give every row of those episodes once. {COLUMN} names other columns for the \
         episode and the step."
    );
    Refuted::new("complete", faults, remedy)
}

fn filtered(longest: usize, dependence: Refuted) -> Refuted {
    let evidence = format!(
        "every episode ends, and their lengths stop short at {}, so that {}",
        numbers::plural(longest as u64, "step"),
        dependence.evidence
    );
    let remedy = "To mend it, keep the episodes that did not finish, with a last row that is not \
                  terminal. If the task itself has a deadline, add the step to the state.";
    Refuted { assumption: "unfiltered", evidence, remedy: remedy.into(), ..dependence }
}

fn of_starts(found: &Refutation, logs: &Logs) -> Refuted {
    let named = |state: usize| format!("`{}`", safe(&logs.labels.state(state)));
    let event = match found.event {
        Event::LeadsTo(state) => format!("it began in {}", named(state)),
        Event::LeadsAbove(state) => format!("it began in a state listed after {}", named(state)),
        _ => String::new(),
    };
    let remedy =
        format!("To mend it, use a stretch of time in which they do not, or give {START}.");
    let claim = "the starts change from earlier episodes to later ones";
    Refuted { remedy, ..Refuted::of_episodes(found, claim, event) }
}
