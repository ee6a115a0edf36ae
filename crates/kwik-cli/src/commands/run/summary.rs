//! The runs in words.

use kwik_rmax::{Guarantee, Stopped};

use super::outcome::{Outcome, Results};
use crate::commands::certificate::confidence;
use crate::output::Output;
use crate::{print, say};

pub(super) const SPREAD_HEADER: [&str; 4] = ["over the runs", "least", "median", "greatest"];

pub(super) fn print(results: &Results<'_>, save: Option<&Output>) {
    print::paragraph(heading(results));
    say!("");
    if results.outcomes.len() > 1 {
        print::paragraph(mean_reward(results));
        say!("");
        print::table(&SPREAD_HEADER, spread(results));
        say!("");
        print::paragraph(first_of_many(results));
        say!("");
    }
    results.first().print(fields(results));
    if let Some(guarantee) = results.setup.guarantee {
        say!("");
        print::paragraph(what_tries_buy(results, guarantee));
    }
    if let Some(output) = save {
        say!("");
        say!("Saved. To go on, add --resume {}", output.path().display());
    }
}

pub(super) fn heading(results: &Results<'_>) -> String {
    let agent = if results.setup.guarantee.is_some() { "R-max" } else { "The interval agent" };
    let name = print::safe(results.source.name());
    let time = print::seconds(results.elapsed.as_secs_f64());
    if let [run] = &results.outcomes[..] {
        let ending = match run.stopped {
            Stopped::Certified => ", and stopped certified",
            Stopped::Interrupted => ", and was interrupted",
            _ => "",
        };
        let earlier = results.setup.run.steps();
        let steps =
            print::plural(run.steps - earlier, if earlier > 0 { "more step" } else { "step" });
        return format!("{agent} took {steps} on {name} in {time}{ending}.");
    }
    let mut text = format!(
        "{agent} made {} on {name} in {time}.",
        print::plural(results.outcomes.len() as u64, "run")
    );
    for (stopped, how) in [(Stopped::Certified, "Certified"), (Stopped::Interrupted, "Interrupted")]
    {
        if results.count(stopped) > 0 {
            text += &format!(" {how}: {}.", print::count(results.count(stopped) as u64));
        }
    }
    text
}

pub(super) fn mean_reward(results: &Results<'_>) -> String {
    let reward = results.mean_reward();
    let margin = reward.margin.map_or(String::new(), |margin| {
        format!(" ± {} (approximate 95% confidence interval)", print::total(margin))
    });
    let runs = print::plural(reward.runs as u64, "run");
    format!("The mean total reward over {runs} is {}{margin}.", print::total(reward.mean))
}

pub(super) fn first_of_many(results: &Results<'_>) -> String {
    format!(
        "Each run has its own policy and certificate; to pick the best run, divide --delta by the \
         number of runs. For the first, with seed {}:",
        results.setup.seed
    )
}

pub(super) fn spread(results: &Results<'_>) -> [Vec<String>; 5] {
    let row = |name: &str, figure: fn(&Outcome) -> f64, show: fn(f64) -> String| {
        let mut figures: Vec<f64> = results.outcomes.iter().map(figure).collect();
        figures.sort_by(f64::total_cmp);
        let [least, median, most] =
            [0, figures.len() / 2, figures.len() - 1].map(|i| show(figures[i]));
        vec![name.into(), least, median, most]
    };
    [
        row("steps", |run| run.steps as f64, |steps| print::count(steps as u64)),
        row("total reward", |run| run.total_reward, print::total),
        row("lower bound", |run| run.figures.lower, print::lower),
        row("estimated value", |run| run.figures.value, print::number),
        row("upper bound", |run| run.figures.upper, print::upper),
    ]
}

fn fields(results: &Results<'_>) -> Vec<(&'static str, String)> {
    let run = &results.first_run;
    let cut = run
        .episode_limit()
        .map_or(String::new(), |limit| format!(", cut at {}", print::plural(limit.get(), "step")));
    let mut fields = Vec::new();
    if results.setup.guarantee.is_some() {
        fields.push(("pairs known", print::count(run.agent().pairs_known() as u64)));
    }
    fields.push(("steps", print::count(run.steps())));
    fields.push(("episodes", format!("{}{cut}", print::count(run.episodes()))));
    fields.push(("total reward", print::total(run.total_reward())));
    fields
}

pub(super) fn what_tries_buy(results: &Results<'_>, guarantee: Guarantee) -> String {
    let agent = results.first_run.agent();
    let Guarantee { known_after, chance_error, value_error, value_span, .. } = guarantee;
    let tries = if known_after == 1 {
        "1 try".into()
    } else {
        format!("{} tries", print::count(known_after))
    };
    let in_all = known_after as f64 * agent.experience().spec().pairs() as f64;
    let cost = format!(
        "R-max knows a pair after {tries}: up to {} steps for all pairs.",
        print::total(in_all)
    );
    let (sure, chances, values) =
        (confidence(agent.settings()), print::upper(chance_error), print::upper(value_error));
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
