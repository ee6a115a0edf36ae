//! What the tests of a job's logs refute, sorted by the bounds that rest on it.

use kwik_findings::refuted::{Assumption, Refuted};
use kwik_logs::{LeftOut, Logs};
use kwik_report::numbers;
use kwik_task::option_names::COLUMN;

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
            of_starts: audit.starts.as_ref().map(|found| Refuted::of_starts(found, &logs.labels)),
            policy_changes: audit.policy_changes,
            ..Self::untested(logs)
        };
        let Some(found) = &audit.transitions else { return verdict };
        let unit = if audit.is_sampled { "sampled row" } else { "row" };
        let refuted = Refuted::of_steps(found, &logs.labels, unit);
        match (audit.longest_kept, refuted.assumption) {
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

fn mended(left_out: &LeftOut) -> impl Iterator<Item = Refuted> {
    let LeftOut { file, repeats, resets } = left_out;
    let rows = |rows: &usize| numbers::plural(*rows as u64, "row");
    let remedy = || "The log was read without them, and nothing here rests on them.".to_owned();
    let repeats = (*repeats > 0).then(|| {
        Refuted::new(
            Assumption::CountedOnce,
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
        Refuted::new(Assumption::Transitions, evidence, remedy())
    });
    repeats.into_iter().chain(resets)
}

fn lost(faults: String) -> Refuted {
    let remedy = format!(
        "To mend it, give every row of those episodes once. {COLUMN} names other columns for the \
         episode and the step."
    );
    Refuted::new(Assumption::Complete, faults, remedy)
}

fn filtered(longest: usize, mut dependence: Refuted) -> Refuted {
    dependence.evidence = format!(
        "every episode ends, and their lengths stop short at {}, so that {}",
        numbers::plural(longest as u64, "step"),
        dependence.evidence
    );
    let remedy = "To mend it, keep the episodes that did not finish, with a last row that is not \
                  terminal. If the task itself has a deadline, add the step to the state.";
    (dependence.assumption, dependence.remedy) = (Assumption::Unfiltered, remedy.into());
    dependence
}
