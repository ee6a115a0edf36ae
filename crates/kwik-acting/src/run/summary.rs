//! The runs in words.

use kwik_findings::figures::confidence;
use kwik_report::{Summary, numbers, safe};
use kwik_rmax::{Guarantee, Stopped};
use kwik_task::option_names::{DELTA, EPSILON, HORIZON, POLICY, RESUME, STEPS};

use super::result::{RunRecord, RunResult};

pub(super) const SPREAD_HEADER: [&str; 4] = ["over the runs", "least", "median", "greatest"];

pub(super) fn build(result: &RunResult) -> Summary {
    let mut summary = Summary::new();
    if result.outcomes.len() > 1 {
        summary.paragraph(mean_reward(result)).gap().table(&SPREAD_HEADER, spread(result)).gap();
        summary.paragraph(first_of_many(result)).gap();
    }
    result.first().summarise(&mut summary, &heading(result), fields(result));
    for remark in remarks(result) {
        summary.gap().paragraph(remark);
    }
    if let Some(guarantee) = result.guarantee.filter(|_| result.certificate().is_markov()) {
        summary.gap().paragraph(what_tries_buy(result, guarantee));
    }
    if let Some(path) = &result.saved_to {
        summary.gap().line(format!("Saved. To go on, add {}", RESUME.set_to(path.display())));
    }
    summary
}

/// What the reader should know of time limits and bins.
pub(super) fn remarks(result: &RunResult) -> Vec<String> {
    let mut remarks = Vec::new();
    if let Some(meaning) = result.time_limit_meaning() {
        let steps = result.time_limit.map_or("H".into(), |limit| limit.to_string());
        remarks.push(format!(
            "{meaning} {} counts only the rewards within it.",
            HORIZON.set_to(steps)
        ));
    }
    if let Some(cuts) = &result.cuts {
        let parts = cuts.iter().flatten().map(|cuts| (cuts.len() + 1).to_string());
        let mut text = format!(
            "The continuous observations are cut into {} bins. {} keeps the cuts with the policy.",
            parts.collect::<Vec<_>>().join(" × "),
            POLICY.set_to("FILE")
        );
        if result.certificate().episodes().is_none()
            && result.certificate().bounds() != (None, None)
        {
            text += &format!(
                " The policy has not been played yet, so its bound is only what the rewards allow; \
                 give more {STEPS}."
            );
        }
        remarks.push(text);
    }
    remarks
}

pub(super) fn heading(result: &RunResult) -> String {
    let agent = if result.guarantee.is_some() { "R-max" } else { "The interval agent" };
    let name = safe(&result.environment);
    let time = numbers::seconds(result.elapsed.as_secs_f64());
    if let [run] = &result.outcomes[..] {
        let ending = match run.stopped {
            Stopped::Certified => ", and stopped certified",
            Stopped::Interrupted => ", and was interrupted",
            Stopped::OutOfReach => &format!(
                ", and stopped because no number of steps would reach {EPSILON}: {}",
                match result.certificate().held_by_loop() {
                    _ if !result.first_run.agent().refuted().is_empty() =>
                        "an assumption is refuted",
                    true => "a loop holds the interval open",
                    false => "rounding alone is wider",
                }
            ),
            _ => "",
        };
        let earlier = result.earlier_steps;
        let steps =
            numbers::plural(run.steps - earlier, if earlier > 0 { "more step" } else { "step" });
        return format!("{agent} took {steps} on {name} in {time}{ending}.");
    }
    let mut text = format!(
        "{agent} made {} on {name} in {time}.",
        numbers::plural(result.outcomes.len() as u64, "run")
    );
    for (stopped, how) in [
        (Stopped::Certified, "Certified"),
        (Stopped::Interrupted, "Interrupted"),
        (Stopped::OutOfReach, "Could not reach the width"),
    ] {
        if result.count(stopped) > 0 {
            text += &format!(" {how}: {}.", numbers::count(result.count(stopped) as u64));
        }
    }
    text
}

pub(super) fn mean_reward(result: &RunResult) -> String {
    let reward = result.mean_reward();
    let margin = reward.margin.map_or(String::new(), |margin| {
        format!(" ± {} (approximate 95% confidence interval)", numbers::total(margin))
    });
    let runs = numbers::plural(reward.runs as u64, "run");
    format!("The mean {} over {runs} is {}{margin}.", total(result), numbers::total(reward.mean))
}

fn total(result: &RunResult) -> &'static str {
    if result.first().settings.objective().minimizes() { "total cost" } else { "total reward" }
}

pub(super) fn first_of_many(result: &RunResult) -> String {
    format!(
        "Each run has its own policy and certificate; to pick the best run, divide {DELTA} by the \
         number of runs. For the first, with seed {}:",
        result.outcomes[0].seed
    )
}

pub(super) fn spread(result: &RunResult) -> Vec<Vec<String>> {
    let row = |name: &str, figure: fn(&RunRecord) -> Option<f64>, show: fn(f64) -> String| {
        let mut figures: Vec<f64> = result.outcomes.iter().map(figure).collect::<Option<_>>()?;
        figures.sort_by(f64::total_cmp);
        let [least, median, most] =
            [0, figures.len() / 2, figures.len() - 1].map(|i| show(figures[i]));
        Some(vec![name.into(), least, median, most])
    };
    [
        row("steps", |run| Some(run.steps as f64), |steps| numbers::count(steps as u64)),
        row(total(result), |run| Some(run.total_reward), numbers::total),
        row("lower bound", |run| run.figures.lower, numbers::lower),
        row("estimated value", |run| run.figures.value, numbers::number),
        row("upper bound", |run| run.figures.upper, numbers::upper),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn fields(result: &RunResult) -> Vec<(&'static str, String)> {
    let run = &result.first_run;
    let cut = run.episode_limit().map_or(String::new(), |limit| {
        format!(", cut at {}", numbers::plural(limit.get(), "step"))
    });
    let mut fields = Vec::new();
    if result.guarantee.is_some() {
        fields.push(("pairs known", numbers::count(run.agent().pairs_known() as u64)));
    }
    fields.push(("steps", numbers::count(result.outcomes[0].steps)));
    fields.push(("episodes", format!("{}{cut}", numbers::count(run.episodes()))));
    fields.push((total(result), numbers::total(run.total_reward())));
    fields
}

pub(super) fn what_tries_buy(result: &RunResult, guarantee: Guarantee) -> String {
    let agent = result.first_run.agent();
    let Guarantee { known_after, chance_error, value_error, value_span, .. } = guarantee;
    let tries = if known_after == 1 {
        "1 try".into()
    } else {
        format!("{} tries", numbers::count(known_after))
    };
    let in_all = known_after as f64 * agent.experience().spec().pairs() as f64;
    let cost = match agent.experience().structure() {
        Some(_) => format!("R-max knows a pair after {tries} of each of its dice, by any pairs."),
        None => format!(
            "R-max knows a pair after {tries}: up to {} steps for all pairs.",
            numbers::total(in_all)
        ),
    };
    let (sure, chances, values) = (
        confidence(agent.settings().delta()),
        numbers::upper(chance_error),
        numbers::upper(value_error),
    );
    let bought = if agent.experience().is_deterministic() {
        "In a deterministic environment that makes its model exact.".into()
    } else if chance_error >= 1.0 {
        "Unless the environment is deterministic, that guarantees nothing about its model.".into()
    } else if value_error >= value_span {
        format!(
            "With {sure} confidence that puts each learned chance within {chances}, which is too \
             loose to guarantee anything about values."
        )
    } else {
        format!(
            "With {sure} confidence that puts each learned chance within {chances}, and the error \
             that the known pairs add to any value within {values}."
        )
    };
    format!("{cost} {bought} The certificate does not rest on this.")
}
