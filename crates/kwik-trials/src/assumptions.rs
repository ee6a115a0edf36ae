//! What a trial's rows refute, in the user's terms.

use kwik_findings::refuted::{Assumption, Refuted};
use kwik_logs::is_sorted;
use kwik_refute::Tests;
use kwik_report::{numbers, safe};
use kwik_task::option_names::{ACTIONS, COLUMN};
use kwik_uplift::{Guess, Refutation, Rows, Tree};

use crate::given::Arms;
use crate::rule::Described;

/// About this many rows, evenly spread, are tested for drift.
const ROWS_TESTED: usize = 100_000;

pub(crate) fn copies(rows: usize) -> Refuted {
    let rows = numbers::plural(rows as u64, "row");
    let evidence = format!("the logs have {rows} too many, in copies of others");
    Refuted::new(Assumption::CountedOnce, evidence, "Nothing here rests on those.".into())
}

/// A change in what an action earns, unless the rows were sorted by something that explains it.
pub(crate) fn drift(rows: &Rows, rewards: &[f64], arms: &Arms) -> Option<Refuted> {
    // A person's rows are alike, so only the first is tested.
    let mut met = foldhash::HashSet::default();
    let is_first = |row: &usize| rows.persons.get(*row).is_none_or(|person| met.insert(person));
    let firsts = Vec::from_iter((0..rewards.len()).filter(is_first));
    let mut tests = Tests::default();
    for &row in firsts.iter().step_by(firsts.len().div_ceil(ROWS_TESTED)) {
        tests.observe_number(rows.actions[row] as usize, rewards[row]);
    }
    let found = tests.refutation_of(kwik_refute::Assumption::Stationary)?;
    let is_sorted_by = |key: &dyn Fn(usize) -> f64| {
        is_sorted(firsts.iter().map(|&row| (rows.actions[row], key(row))))
    };
    let is_explained = is_sorted_by(&|row| rewards[row])
        || rows.features.iter().any(|feature| is_sorted_by(&|row| feature.at(row)));
    let unit = if tests.steps() < rewards.len() as u64 { "sampled row" } else { "row" };
    (!is_explained).then(|| Refuted::of_rows(&found, arms.name(found.action), unit))
}

pub(crate) fn of_guess(found: &Refutation, features: &[Described], arms: &Arms) -> Refuted {
    let [seen, allowed] = [found.hits as f64, found.allowed].map(|it| it / found.tries as f64);
    let [seen, allowed] = [seen, allowed].map(numbers::percent);
    let rows = numbers::plural(found.tries as u64, "row");
    let mend = "To mend it, give the chance that each row's own action had";
    let (what, remedy) = match &found.guess {
        Guess::Tree(Tree::Leaf { action }) => (
            format!("`{}` was taken", safe(arms.name(*action as usize))),
            format!("{mend}, and keep the rows of every action. {ACTIONS} lists those on offer."),
        ),
        Guess::Tree(tree) => {
            let is_tested = |(place, _): &(u32, _)| tree.tests().iter().any(|it| it.0 == place);
            let tested = (0..).zip(features).filter(is_tested);
            let names = Vec::from_iter(tested.map(|(_, it)| format!("`{}`", safe(&it.name))));
            (
                format!("the action can be told from {}", names.join(" and ")),
                format!("{mend}. Leave out any feature that was recorded after the action."),
            )
        }
        Guess::Likely(above) => (
            format!("actions with chances above {} were taken", numbers::significant(*above, 2)),
            format!("{mend}, and not that of being treated."),
        ),
        Guess::Twin => (
            "among rows that look like another, the two have the same action".into(),
            format!(
                "To mend it, remove the copies, or say whose each row is with {}.",
                COLUMN.set_to("person=NAME")
            ),
        ),
    };
    let evidence =
        format!("{what} in {seen} of {rows}, where the propensities allow about {allowed}");
    let assumption =
        if found.guess == Guess::Twin { Assumption::CountedOnce } else { Assumption::Propensities };
    Refuted::new(assumption, evidence, remedy)
}
