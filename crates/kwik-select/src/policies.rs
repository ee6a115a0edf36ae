//! Candidates that are policies. A replication is an episode or, for an average, a long run.

use kwik_env::{Env, Identity};
use kwik_mdp::{Criterion, Environment, Objective, Step};
use kwik_replicate::{Arena, Player, Replication, Simulator, Stage};
use kwik_report::safe;
use kwik_runtime::{Context, Located, Result, ensure, invalid, usage};
use kwik_task::option_names::AVERAGE;
use serde_json::Value;

use crate::ledger::Ledger;
use crate::options::{Design, REWARD, SelectOptions};
use crate::racing::{Field, Measure, Record, place_of};

/// Outputs for kwik's own use: 1 if an episode outlasted a limit that nobody asked for, and, before
/// a metric's name, by how much its mean rose from the first half of a long run to the second.
pub(crate) const OUTLASTED: &str = "kwik:outlasted";
pub(crate) const DRIFT: &str = "kwik:drift:";
/// Likewise, 1 if the environment cut an episode short of the steps that count.
pub(crate) const TRUNCATED: &str = "kwik:truncated";

/// A discounted episode stops when its rewards have this weight.
const LAST_WEIGHT: f64 = 1e-4;
/// The most steps in an episode that nothing else limits.
const LONGEST_EPISODE: u64 = 10_000;
/// The steps in a long run at first, and the fewest allowed.
const RUN_STEPS: (u64, u64) = (2000, 8);
/// A long run has this many parts, the first of which is its warm-up.
pub(crate) const PARTS: u64 = 4;
/// The relative error allowed for rounding in a sum of rewards.
const ROUNDING: f64 = 1e-9;

pub(crate) fn arena<'a>(
    env: &Env,
    policies: &[(String, Player)],
    options: &SelectOptions,
    context: &'a Context,
) -> Result<Arena<'a>> {
    ensure!(!policies.is_empty(), usage!("there are no candidates"));
    Arena::new(env, policies, (&options.env, &options.objective, options.reward_range), context)
}

impl Field<'_> {
    pub(crate) fn of_policies(
        env: &Env,
        arena: &Arena<'_>,
        policies: &[(String, Player)],
        ledger: &Ledger,
        options: &SelectOptions,
    ) -> Result<Self> {
        let mut measure = measure(arena, ledger.saved.seed, options)?;
        if let Some(saved) =
            ledger.saved.measure.filter(|saved| saved.is_provisional && measure.is_provisional)
        {
            measure = measure.lasting(saved.steps)?;
        }
        let range_of =
            |it: Measure| arena.return_range(it.objective).map_err(|error| invalid!("{error}"));
        let range = (!options.objective.average).then(|| range_of(measure)).transpose()?;
        // A total with no range gets none from the cut alone, which would be too wide to use.
        let range = range.filter(|it| (it.most() - it.least()).is_finite());
        let range = range.map(|_| range_of(measure.named()?)).transpose()?.map(|range| {
            let rounding = ROUNDING * range.least().abs().max(range.most().abs());
            (range.least() - rounding, range.most() + rounding)
        });
        let design = |(name, _): &(String, _)| Design {
            name: name.clone(),
            parameters: Value::Null,
            is_unnamed: false,
        };
        Ok(Self {
            designs: policies.iter().map(design).collect(),
            metrics: options.metric_names(REWARD),
            known_range: range.filter(|it| (it.1 - it.0).is_finite()).map(|it| (REWARD.into(), it)),
            measure: Some(measure),
            environment: Some(arena.source().identity()),
            is_seeded_by_kwik: !matches!(env, Env::Named(name) if name.to_string_lossy().starts_with("exec:")),
            ignores_seed: None,
        })
    }
}

/// The objective that `evaluate` would take, with the step at which a replication stops.
fn measure(arena: &Arena<'_>, seed: u64, options: &SelectOptions) -> Result<Measure> {
    let limit = options.episode_limit.map(u64::from);
    if options.objective.average {
        let time_limit = arena.source().time_limit().map(u64::from);
        let steps = limit.unwrap_or(RUN_STEPS.0).min(time_limit.unwrap_or(u64::MAX));
        if steps < RUN_STEPS.1 {
            return Err(usage!(
                "{AVERAGE} needs runs of at least {} steps, not {steps}",
                RUN_STEPS.1
            ));
        }
        return Ok(Measure {
            objective: arena.objective().for_table()?,
            steps,
            is_provisional: limit.or(time_limit).is_none(),
        });
    }
    let (episodic, is_piloted) = arena.episodic(seed, (LONGEST_EPISODE, options.episode_limit))?;
    let objective = arena.objective().judging(episodic).objective()?;
    let fading = (objective.gamma() < 1.0)
        .then(|| LAST_WEIGHT.log(objective.gamma()).ceil().max(1.0) as u64);
    let limits = [objective.steps(), episodic.limit()].map(|steps| steps.map(|it| it as u64));
    let steps = limits.into_iter().chain([limit, fading]).flatten().min();
    let measure = Measure {
        objective,
        steps: LONGEST_EPISODE,
        is_provisional: steps.is_none() || is_piloted,
    };
    steps.map_or(Ok(measure), |steps| measure.lasting(steps))
}

impl Measure {
    pub(crate) fn is_average(self) -> bool {
        self.objective.criterion() == Criterion::Average
    }

    /// The same with so many steps. A total stays one at the usual cut, until it is [`named`](Self::named).
    pub(crate) fn lasting(self, steps: u64) -> Result<Self> {
        if self.objective.criterion() == Criterion::Total && steps == self.steps {
            return Ok(self);
        }
        Self { steps, ..self }.named()
    }

    /// With the horizon in its objective, since nothing is known of later steps.
    pub(crate) fn named(self) -> Result<Self> {
        if self.is_average() {
            return Ok(self);
        }
        let steps = self.steps;
        let gamma = if steps == 1 { 1.0 } else { self.objective.gamma() };
        let objective =
            Objective::horizon(steps as usize, gamma)?.with_minimize(self.objective.minimizes());
        Ok(Self { objective, ..self })
    }
}

pub(crate) struct Episodes<'a> {
    stage: Stage<'a>,
    /// The metrics that are read from `info`.
    keys: &'a [String],
}

/// The weighted sum of the reward, and then of each key of `info` that any step has had.
struct Totals<'a>(&'a [String], Vec<Option<f64>>);

impl Totals<'_> {
    fn add(&mut self, stage: &Stage<'_>, step: Step, weight: f64) {
        let values =
            [Some(step.reward)].into_iter().chain(self.0.iter().map(|key| stage.info(key)));
        for (total, value) in self.1.iter_mut().zip(values) {
            *total = value.map(|value| total.unwrap_or(0.0) + weight * value).or(*total);
        }
    }

    fn record(self) -> Result<Record> {
        let names = [REWARD].into_iter().chain(self.0.iter().map(String::as_str));
        let entry = |(name, total): (&str, Option<f64>)| match total {
            Some(total) if total.is_finite() => Ok((name.to_owned(), total)),
            Some(total) => Err(invalid!("`{}` adds up to {total}", safe(name))),
            None => Err(invalid!("no step had `{}` in its `info`", safe(name))),
        };
        names.zip(self.1).map(entry).collect()
    }
}

impl<'a> Episodes<'a> {
    pub(crate) fn new(arena: &'a Arena<'a>, keys: &'a [String]) -> Self {
        Self { stage: arena.stage(keys), keys }
    }

    fn totals(&self) -> Totals<'a> {
        Totals(self.keys, vec![None; 1 + self.keys.len()])
    }

    fn episode(&mut self, measure: Measure) -> Result<Option<Record>> {
        let (mut totals, should_stop) = (self.totals(), self.stage.should_stop());
        let (mut state, mut weight, mut has_stopped) = (self.stage.reset()?, 1.0, false);
        let mut is_cut = false;
        for age in 0..measure.steps as usize {
            if should_stop() {
                return Ok(None);
            }
            let action = self.stage.act(age, state)?;
            let step = self.stage.step(action)?;
            totals.add(&self.stage, step, weight);
            (state, weight) = (step.next_state, weight * measure.objective.gamma());
            has_stopped = step.terminated || step.truncated;
            is_cut = step.truncated && !step.terminated && age as u64 + 1 < measure.steps;
            if has_stopped {
                break;
            }
        }
        let mut record = totals.record()?;
        record.extend((measure.is_provisional && !has_stopped).then(|| (OUTLASTED.into(), 1.0)));
        record.extend(is_cut.then(|| (TRUNCATED.into(), 1.0)));
        Ok(Some(record))
    }

    fn long_run(&mut self, steps: u64) -> Result<Option<Record>> {
        let (warm_up, mut age) = (steps / PARTS, 0);
        let (mut means, mut drift, middle) =
            (self.totals(), self.totals(), u64::midpoint(warm_up, steps));
        let is_whole = self.stage.play_on(steps, |stage, step| {
            let kept = f64::from(age >= warm_up);
            let half =
                if age < middle { -((middle - warm_up) as f64) } else { (steps - middle) as f64 };
            means.add(stage, step, kept / (steps - warm_up) as f64);
            drift.add(stage, step, kept / half);
            age += 1;
        })?;
        if !is_whole {
            return Ok(None);
        }
        let mut record = means.record()?;
        record.extend(
            drift.record()?.into_iter().map(|(name, drift)| (format!("{DRIFT}{name}"), drift)),
        );
        Ok(Some(record))
    }
}

impl Simulator for Episodes<'_> {
    type Order = Option<Measure>;
    type Outcome = Record;

    fn replicate(&mut self, measure: &mut Self::Order, at: Replication) -> Result<Option<Record>> {
        let (measure, arena) =
            (measure.ok_or_else(|| invalid!("no objective was sent"))?, self.stage.arena());
        let record = self.stage.begin(at).and_then(|()| match measure.is_average() {
            true => self.long_run(measure.steps),
            false => self.episode(measure),
        });
        record.at(place_of(arena.name(at.candidate), at))
    }

    fn identity(&self) -> Option<Identity> {
        Some(self.stage.arena().source().identity())
    }
}
