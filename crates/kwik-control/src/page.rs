//! The report of a kernel run.

use kwik_findings::{figures, refuted};
use kwik_report::{LineChart, Page, Region, RegionMap, Series, numbers};
use kwik_task::FunctionPolicy;
use kwik_task::objective::quantity;

use crate::result::{KernelResult, RunRecord};
use crate::summary;

/// The most cells across the map of a policy.
const CELLS: usize = 56;
/// The map reaches this share of an input's range past where the policy goes, but only this share
/// past all that was seen. Exploring may have gone a long way from what matters.
const MARGINS: (f64, f64) = (0.75, 0.1);
/// How much the inputs that are not drawn count, in choosing the observation that fills them in.
const UNDRAWN_WEIGHT: f64 = 0.25;

pub(crate) fn build(result: &KernelResult) -> Page {
    let (run, (claim, remedy)) = (&result.runs[0], summary::claim(result));
    let mut page = Page::new(format!("kwik run {}", result.environment), claim);
    page.paragraph(format!("{} {remedy}", summary::heading(result)));
    if result.runs.len() > 1 {
        page.table(&summary::RUNS_HEADER, result.runs.iter().map(summary::row));
        page.paragraph(summary::first_of_many());
    }
    let estimate = figures::shown(&run.verdict.assessment).map(|it| ("estimated value", it));
    let steps = [("steps to learn", run.learning_steps), ("steps to judge", run.verdict.steps)];
    let steps = steps.map(|(name, steps)| (name, numbers::count(steps)));
    page.highlights(estimate.into_iter().chain(summary::bound(run)).chain(steps));
    refuted::describe(&run.verdict.refuted, &mut page);
    add_curve(&mut page, result);
    add_policy(&mut page, result.policy(), run);
    page.section("Assumptions").paragraph(summary::assumptions(result));
    page
}

fn add_curve(page: &mut Page, result: &KernelResult) {
    let (run, sign) = (&result.runs[0], result.settings.rules.sign());
    let scores = |exploring| {
        let points = run.curve.iter().filter(move |point| point.exploring == exploring);
        points.filter_map(move |point| Some((point.steps as f64, sign * point.score?)))
    };
    let noun = if run.objective.minimizes() { "cost" } else { "reward" };
    let mut chart = LineChart::new("steps", noun)
        .with(Series::dots("seeking reward", scores(false)))
        .with(Series::dots("exploring", scores(true)));
    if let Some(value) = run.verdict.assessment.value() {
        chart = chart.with(Series::level("the returned policy, played afresh", value));
    }
    let caption = format!(
        "Each dot gives the {} as one round of learning showed it. While exploring, the agent seeks \
         what its model does not know.",
        quantity(run.objective)
    );
    page.section("Learning").chart("The learning curve", caption, &chart);
}

fn add_policy(page: &mut Page, policy: &FunctionPolicy, run: &RunRecord) {
    let (names, importance) = (&policy.interface().inputs, &run.importance);
    let mut ranked = Vec::from_iter(0..names.len());
    ranked.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
    let mut drawn = ranked[..names.len().min(2)].to_vec();
    drawn.sort_unstable();
    let Some(map) = draw(policy, &run.visited, &drawn) else { return };
    let others = match names.len() {
        ..=2 => "",
        _ => {
            " These are the two inputs that matter most. The others are as in a typical observation nearby."
        }
    };
    let caption = format!(
        "The colour is the action. It is strong where the agent has seen the like, and pale where \
         the policy is a guess.{others}"
    );
    page.section("The policy").chart("Its actions, and the known region", caption, &map);
    let rows = ranked.iter().map(|&it| vec![names[it].clone(), numbers::percent(importance[it])]);
    page.table(&["input", "actions that change if it is shuffled"], rows);
}

/// The part of one input's range that is drawn.
struct Extent {
    least: f64,
    most: f64,
    /// That of the policy's own observations.
    median: f64,
    is_whole: bool,
}

impl Extent {
    fn of(input: usize, seen: &[&[f64]], visited: &[&[f64]]) -> Option<Self> {
        let reach = |rows: &[&[f64]], margin: f64| {
            let mut values: Vec<_> = rows.iter().map(|row| row[input]).collect();
            values.sort_by(f64::total_cmp);
            let (least, most) = (*values.first()?, *values.last()?);
            let spare = margin * (most - least);
            Some((least - spare, most + spare, values[values.len() / 2]))
        };
        let is_whole = seen.iter().all(|row| row[input].fract() == 0.0);
        let all = reach(seen, if is_whole { 0.0 } else { MARGINS.1 })?;
        let own = reach(visited, MARGINS.0).filter(|own| own.0 < own.1).unwrap_or(all);
        let [least, most] =
            [own.0.max(all.0), own.1.min(all.1)].map(|it| if is_whole { it.round() } else { it });
        Some(Self { least, most, median: own.2, is_whole })
    }

    fn share(&self, distance: f64) -> f64 {
        if self.most > self.least { distance / (self.most - self.least) } else { 0.0 }
    }

    /// The edges of each cell along it. Whole numbers have a cell each, if they are few.
    fn cells(&self) -> Vec<[f64; 2]> {
        let span = self.most - self.least;
        let (first, width, count) = match self.is_whole && span < CELLS as f64 || span == 0.0 {
            true => (self.least - 0.5, 1.0, span as usize + 1),
            false => (self.least, span / CELLS as f64, CELLS),
        };
        (0..count).map(|cell| [cell, cell + 1].map(|edge| first + width * edge as f64)).collect()
    }
}

/// `None` if nothing was seen.
fn draw(policy: &FunctionPolicy, visited: &[Vec<f64>], drawn: &[usize]) -> Option<RegionMap> {
    let interface = policy.interface();
    let visited = visited.iter().map(Vec::as_slice).filter(|it| it.len() == interface.inputs.len());
    let visited: Vec<_> = visited.collect();
    let seen: Vec<_> = policy.function().landmarks().chain(visited.iter().copied()).collect();
    let extent = |input| Extent::of(input, &seen, &visited);
    let extents: Vec<_> = (0..interface.inputs.len()).map(extent).collect::<Option<_>>()?;
    let titles = [0, 1]
        .map(|axis| drawn.get(axis).map_or_else(String::new, |&it| interface.inputs[it].clone()));
    let cells = |axis: usize| drawn.get(axis).map_or(vec![[0.0, 1.0]], |&it| extents[it].cells());
    let mut map = RegionMap::new(titles, interface.actions.clone());
    for y in cells(1) {
        for x in cells(0) {
            let middles = || drawn.iter().copied().zip([x, y].map(|[from, to]| from.midpoint(to)));
            // Inputs often move together, so medians alone could make a state that cannot occur.
            let distance = |other: &[f64]| {
                let square =
                    |input: usize, to: f64| extents[input].share(other[input] - to).powi(2);
                let undrawn = (0..extents.len()).filter(|input| !drawn.contains(input));
                middles().map(|(input, middle)| square(input, middle)).sum::<f64>()
                    + UNDRAWN_WEIGHT * undrawn.map(|it| square(it, extents[it].median)).sum::<f64>()
            };
            let nearest =
                seen.iter().map(|it| (distance(it), it)).min_by(|a, b| a.0.total_cmp(&b.0));
            let mut observation = nearest?.1.to_vec();
            middles().for_each(|(input, middle)| observation[input] = middle);
            let (class, is_known) =
                (policy.act(&observation, None).ok()?, policy.known(&observation).ok()?);
            map.add(Region { x, y, class, is_faint: !is_known });
        }
    }
    Some(map)
}
