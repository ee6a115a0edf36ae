//! A kernel run in words.

use kwik_findings::figures::{self, confidence};
use kwik_findings::refuted;
use kwik_mdp::Criterion;
use kwik_report::{JobName, Summary, numbers, safe};
use kwik_task::objective::{meaning, scope};
use kwik_task::option_names::{AGENT, DELTA, HORIZON, RESUME, RETURN_RANGE, STEPS};

use crate::choice::Reason;
use crate::result::{KernelResult, RunRecord};

pub(crate) const RUNS_HEADER: [&str; 4] = ["seed", "steps", "estimate", "bound"];

pub(crate) fn build(result: &KernelResult) -> Summary {
    let mut summary = Summary::new();
    if result.runs.len() > 1 {
        summary.table(&RUNS_HEADER, result.runs.iter().map(row)).gap();
        summary.paragraph(first_of_many()).gap();
    }
    let (claim, remedy) = claim(result);
    summary.paragraph(format!("{claim} {remedy}")).gap().paragraph(heading(result)).gap();
    summary.fields(fields(result));
    refuted::summarise(&result.runs[0].verdict.refuted, &mut summary);
    summary.gap().paragraph(assumptions(result));
    if let Some(path) = &result.saved_to {
        summary.gap().line(format!("Saved. To go on, add {}", RESUME.set_to(path.display())));
    }
    summary
}

pub(crate) fn first_of_many() -> String {
    format!(
        "Each run has its own policy and bound; to pick the best run, divide {DELTA} by the number \
         of runs. For the first:"
    )
}

pub(crate) fn row(run: &RunRecord) -> Vec<String> {
    let figures = [figures::shown(&run.verdict.assessment), bound(run).map(|(_, bound)| bound)];
    let figures = figures.map(|figure| figure.unwrap_or("none".into()));
    [[run.seed.to_string(), numbers::count(run.steps)], figures].concat()
}

/// The name of the one bound, and its figure.
pub(crate) fn bound(run: &RunRecord) -> Option<(&'static str, String)> {
    let (found, (lower, upper)) = (&run.verdict.assessment, figures::ends(&run.verdict.assessment));
    let lower = found.lower.is_finite().then_some(("lower bound", lower));
    lower.or(found.upper.is_finite().then_some(("upper bound", upper)))
}

/// What the policy earns and what is proved, and then how to get whichever is missing.
pub(crate) fn claim(result: &KernelResult) -> (String, String) {
    let RunRecord { objective, verdict, is_finished, .. } = &result.runs[0];
    let (verb, scope) = (if objective.minimizes() { "costs" } else { "earns" }, scope(*objective));
    let is_average = objective.criterion() == Criterion::Average;
    let proof = figures::between(&verdict.assessment, verdict.range).map(|bound| {
        format!(" With {} confidence, it {verb} {bound}.", confidence(result.settings.delta))
    });
    let Some(value) = figures::shown(&verdict.assessment) else {
        let cause = match is_finished {
            _ if !verdict.refuted.is_empty() => "The episodes are too unlike each other",
            false => "The run was stopped too soon",
            true if is_average => "The fresh steps were too few or too unsettled",
            true => "Too few fresh episodes were finished",
        };
        let claim = format!("{cause} to say what this policy {verb} {scope}.");
        let remedy = format!("More {STEPS} would tell, as would `{}`.", JobName::new("evaluate"));
        let remedy = if verdict.refuted.is_empty() { remedy } else { String::new() };
        return (claim + &proof.unwrap_or_default(), remedy);
    };
    let (horizon, episodes) =
        (HORIZON.set_to("H"), numbers::plural(verdict.episodes, "fresh episode"));
    let remedy = match proof {
        Some(_) => String::new(),
        None if is_average => {
            format!(
                "No sample can bound a long-run average; {horizon} bounds the sum over H steps."
            )
        }
        None if !result.has_range() => figures::ask_for_range(Some(*objective)),
        None if bound(&result.runs[0]).is_none() => {
            format!("For a proved bound, give {} or {horizon}.", RETURN_RANGE.set_to("LO,HI"))
        }
        None => "Little is proved yet beyond what the rewards allow.".into(),
    };
    let source = if is_average { String::new() } else { format!(", going by {episodes}") };
    (
        format!("This policy {verb} about {value} {scope}{source}.{}", proof.unwrap_or_default()),
        remedy,
    )
}

pub(crate) fn heading(result: &KernelResult) -> String {
    let (run, earlier) = (&result.runs[0], result.earlier_steps);
    let steps = result.runs.iter().map(|run| run.steps - earlier).sum();
    let why = match result.settings.reason {
        Reason::Named => String::new(),
        Reason::Continuous => " It was chosen because the observations are continuous.".into(),
        Reason::SeldomRepeats => format!(
            " It was chosen because the states seldom repeat; {} keeps a table of them instead.",
            AGENT.set_to("interval")
        ),
    };
    format!(
        "The kernel agent took {} on {} in {}{}.{why}",
        numbers::plural(steps, if earlier > 0 { "more step" } else { "step" }),
        safe(&result.environment),
        numbers::seconds(result.elapsed.as_secs_f64()),
        if run.is_finished { "" } else { ", and was interrupted" },
    )
}

fn fields(result: &KernelResult) -> Vec<(&'static str, String)> {
    let (run, mut fields) = (&result.runs[0], Vec::new());
    let found = &run.verdict.assessment;
    fields.extend(
        figures::shown(found)
            .map(|it| ("estimated value", format!("{it} (an estimate, not a bound)"))),
    );
    fields.extend(figures::likely(found.estimate).map(|it| {
        ("likely range", format!("{} (an approximate interval, not a bound)", numbers::span(it)))
    }));
    fields.extend(run.verdict.episode_return.as_ref().map(|played| played.field()));
    fields.extend(bound(run));
    let [all, learning, judging] =
        [run.steps, run.learning_steps, run.verdict.steps].map(numbers::count);
    let rest = match run.steps.saturating_sub(run.learning_steps + run.verdict.steps) {
        0 => String::new(),
        rest if result.earlier_steps == 0 => format!(", {} to probe", numbers::count(rest)),
        rest => format!(", {} to probe or to judge earlier ones", numbers::count(rest)),
    };
    let steps = format!("{all}: {learning} to learn, {judging} to judge the policy{rest}");
    fields.push(("steps", steps));
    fields
}

pub(crate) fn assumptions(result: &KernelResult) -> String {
    let run = &result.runs[0];
    let mut text = meaning(run.objective);
    if run.planning_gamma != run.objective.gamma() {
        text += &format!(
            " The agent planned with a discount of {}.",
            numbers::significant(run.planning_gamma, 4)
        );
    }
    text += " Nothing is proved of how much better another policy could do.";
    if bound(run).is_some() {
        let ranges = [("rewards", result.reward_range), ("returns", result.settings.return_range)];
        let ranges = ranges
            .iter()
            .filter_map(|(what, range)| Some(format!(", and {what} in {}", (*range)?)));
        text += &format!(
            " The bound assumes episodes that each start afresh{}.",
            ranges.collect::<String>()
        );
    }
    text
}
