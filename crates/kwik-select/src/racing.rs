//! Making the replications that a race asks for, and testing what its verdict assumes of them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use kwik_bounds::Moments;
use kwik_core::Delta;
use kwik_env::Identity;
use kwik_findings::refuted::{Assumption, Refuted};
use kwik_mdp::Objective;
use kwik_race::{Goal, Race, Standing};
use kwik_refute::{History, Step, Tests};
use kwik_replicate::{Pool, Replication, Simulator};
use kwik_report::{numbers, safe};
use kwik_runtime::{Context, Progress, Result, ensure, invalid, usage};
use kwik_task::option_names::EPISODE_LIMIT;
use serde::{Deserialize, Serialize};

use crate::ledger::Ledger;
use crate::options::{Design, SelectOptions};
use crate::policies::DRIFT;
use crate::result::{SelectResult, Stopped};

const MOST_CANDIDATES: usize = 100_000;
/// The usual cap on replications: in all, or for each candidate if that is more.
const USUAL_REPLICATIONS: (u64, u64) = (100_000, 1000);
/// Long runs whose mean has not settled are made this many times as long, up to so many steps.
const LENGTHENING: (u64, u64) = (4, 128_000);
/// The chance, at one look, of taking a settled mean for one that drifts.
const FALSE_DRIFT: f64 = 0.002;
/// Two tries of one replication may differ by this share, as sums on several threads do.
const REPEAT_TOLERANCE: f64 = 1e-9;

/// The outputs of one replication, by name.
pub(crate) type Record = BTreeMap<String, f64>;

/// What a replication of a policy is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Measure {
    pub(crate) objective: Objective,
    /// The most steps that it takes.
    pub(crate) steps: u64,
    /// Whether kwik chose those, and they are no part of what was asked.
    pub(crate) is_provisional: bool,
}

/// The candidates, and what is known of their outputs beforehand.
pub(crate) struct Field<'a> {
    pub(crate) designs: Vec<Design>,
    /// The one to make best, and then those that are constrained.
    pub(crate) metrics: Vec<String>,
    /// A metric's range, from other options than `metric_range`.
    pub(crate) known_range: Option<(String, (f64, f64))>,
    pub(crate) measure: Option<Measure>,
    pub(crate) environment: Option<Identity>,
    /// Whether kwik seeds the generators itself, so that what never varies is deterministic.
    pub(crate) is_seeded_by_kwik: bool,
    /// Where to tell the simulators that a replication did not repeat.
    pub(crate) ignores_seed: Option<&'a AtomicBool>,
}

/// A replication, as a message names it.
pub(crate) fn place_of(name: &str, at: Replication) -> String {
    format!("candidate `{}`, seed {}", safe(name), at.seed)
}

pub(crate) struct Racing<'a, S> {
    pub(crate) field: Field<'a>,
    pub(crate) goal: Goal,
    pub(crate) race: Race,
    pub(crate) ledger: Ledger,
    pub(crate) refuted: Vec<Refuted>,
    pool: Pool<'a, S>,
    progress: Box<dyn Progress>,
    context: &'a Context,
}

pub(crate) fn race<'a, S: Simulator<Order = Option<Measure>, Outcome = Record>>(
    field: Field<'a>,
    pool: Pool<'a, S>,
    mut ledger: Ledger,
    options: &SelectOptions,
    context: &'a Context,
) -> Result<SelectResult> {
    let (count, mut names) = (field.designs.len(), BTreeSet::new());
    ensure!(
        (1..=MOST_CANDIDATES).contains(&count),
        usage!("there are {count} candidates, and kwik takes 1 to 100,000")
    );
    if let Some(twin) = field.designs.iter().find(|it| !names.insert(&it.name)) {
        return Err(usage!("two candidates are called `{}`", safe(&twin.name)));
    }
    ledger.enter(&field)?;
    let goal = goal(&field, options)?;
    ledger.ask(&field, &goal);
    let most = options
        .replications
        .map_or(USUAL_REPLICATIONS.0.max(USUAL_REPLICATIONS.1 * count as u64), u64::from);
    let (race, progress) = (
        new_race(&field, &goal)?,
        context.progress("replications", options.replications.map(u64::from)),
    );
    let mut racing =
        Racing { field, goal, race, ledger, refuted: Vec::new(), pool, progress, context };
    context.can_stop();
    let stopped = racing.run(most);
    let saved = racing.ledger.save();
    let stopped = stopped.and_then(|stopped| saved.map(|()| stopped))?;
    racing.doubt_constants();
    let is_withdrawn = racing.test_assumptions();
    kwik_findings::refuted::warn(&racing.refuted, context);
    racing.field.measure = racing.field.measure.map(Measure::named).transpose()?;
    Ok(SelectResult::new(racing, stopped, is_withdrawn))
}

fn goal(field: &Field<'_>, options: &SelectOptions) -> Result<Goal> {
    let delta = options.delta.unwrap_or(Delta::USUAL);
    let mut goal = Goal::new(Default::default(), options.epsilon.unwrap_or(0.0), delta);
    (goal.metrics, goal.minimize) = (options.metrics(&field.metrics)?, options.objective.minimize);
    if let Some((name, range)) = &field.known_range {
        let mut ranged = goal.metrics.clone();
        for (metric, _) in ranged.iter_mut().zip(&field.metrics).filter(|it| it.1 == name) {
            metric.range.get_or_insert(*range);
        }
        // An environment's range is wide, and worth its cost only if it completes a proof.
        if field.environment.is_none() || ranged.iter().all(|it| it.range.is_some()) {
            goal.metrics = ranged;
        }
    }
    Ok(goal)
}

fn new_race(field: &Field<'_>, goal: &Goal) -> Result<Race> {
    Race::new(field.designs.len(), goal.clone()).map_err(|error| match error {
        kwik_race::Error::Interval { metric, .. } => {
            usage!("for `{}`, {error}", safe(&field.metrics[metric]))
        }
        error => usage!("{error}"),
    })
}

impl<S: Simulator<Order = Option<Measure>, Outcome = Record>> Racing<'_, S> {
    /// Goes on until the race is decided, or `most` replications are made.
    fn run(&mut self, most: u64) -> Result<Stopped> {
        self.try_seed(most)?;
        self.test_premises();
        loop {
            let wanted = self.race.next_round();
            if let Some(longer) = self.longer_runs()? {
                self.context.note(format_args!(
                    "the mean had not settled, so runs now take {}",
                    numbers::plural(longer.steps, "step")
                ));
                self.ledger.restart(longer);
                (self.field.measure, self.race) =
                    (Some(longer), new_race(&self.field, &self.goal)?);
                continue;
            }
            if wanted.is_empty() && self.doubt_constants() {
                continue;
            }
            let left = most
                .saturating_sub(self.race.replications())
                .saturating_sub(self.ledger.saved.discarded);
            match () {
                () if wanted.is_empty() => return Ok(Stopped::Decided),
                () if self.context.should_stop() => return Ok(Stopped::Interrupted),
                () if left == 0 => return Ok(Stopped::Replications),
                () => {}
            }
            let open = self.race.standings().iter().filter(|&&it| it == Standing::Open).count();
            self.progress
                .message(&format!("{} still in", numbers::plural(open as u64, "candidate")));
            let round = wanted.into_iter().take(left.try_into().unwrap_or(usize::MAX));
            let round: Vec<_> =
                round.map(|(candidate, index)| self.replication(candidate, index as u64)).collect();
            self.make(&round)?;
            round.into_iter().try_for_each(|at| self.count(at))?;
        }
    }

    fn replication(&self, candidate: usize, index: u64) -> Replication {
        Replication::new(candidate, index, self.ledger.saved.seed)
    }

    /// Makes those of `round` that the ledger lacks.
    fn make(&mut self, round: &[Replication]) -> Result<()> {
        let new: Vec<_> =
            round.iter().copied().filter(|at| !self.ledger.has(at.candidate, at.index)).collect();
        self.progress.advance((round.len() - new.len()) as u64);
        self.pool.run(&self.field.measure, &new, |place, record| {
            self.progress.advance(1);
            self.ledger
                .add(new[place].candidate, new[place].index, record)
                .map(ControlFlow::Continue)
        })
    }

    /// Gives the race a replication, unless an interruption has left a gap before it.
    fn count(&mut self, at: Replication) -> Result<()> {
        if !self.ledger.has(at.candidate, at.index)
            || self.race.outputs(at.candidate, 0).len() as u64 != at.index
        {
            return Ok(());
        }
        self.inspect(at);
        let output = |name: &String| {
            let output = self.ledger.output(at.candidate, at.index, name);
            output.ok_or_else(|| invalid!("{} was saved without `{}`", self.place(at), safe(name)))
        };
        let outputs = self.field.metrics.iter().map(output).collect::<Result<Vec<_>>>()?;
        self.race
            .add(at.candidate, &outputs)
            .map_err(|error| invalid!("{}: {error}", self.place(at)))
    }

    /// Repeats the first saved replication. That shows a simulation which ignores its seed or, on
    /// resuming, has changed. Any policy may have changed under its name, so each is tried then.
    fn try_seed(&mut self, most: u64) -> Result<()> {
        let (first, was_heeded) = (self.replication(0, 0), self.ledger.saved.heeds_seed);
        let tried = match was_heeded {
            None if most > 1 => self.make(&[first]).map(|()| 1)?,
            Some(true) if self.field.environment.is_some() => self.field.designs.len(),
            Some(true) => 1,
            _ => 0,
        };
        let again: Vec<_> = (0..self.field.designs.len())
            .filter_map(|it| Some(self.replication(it, self.ledger.indices(it).next()?)))
            .take(tried)
            .collect();
        self.pool.run(&self.field.measure, &again, |place, record| {
            let is_same = self.field.metrics.iter().all(|name| {
                let both = record.get(name).zip(self.ledger.output(again[place].candidate, again[place].index, name));
                both.is_none_or(|(now, then)| (now - then).abs() <= REPEAT_TOLERANCE * then.abs())
            });
            if was_heeded.is_none() {
                self.ledger.note_repeat(is_same);
            }
            let place = place_of(&self.field.designs[again[place].candidate].name, again[place]);
            ensure!(
                is_same || was_heeded.is_none(),
                invalid!("{place} gives other outputs than those saved, so it or the simulation has changed")
            );
            Ok(ControlFlow::Continue(()))
        })?;
        if self.ledger.saved.heeds_seed == Some(false) {
            self.field.ignores_seed.inspect(|flag| flag.store(true, Relaxed));
            self.context.warning(format_args!(
                "{} gave other outputs when it was repeated, so the simulation ignores its seed. Draw \
                 all random numbers from the seed, or results may not repeat and may need more replications",
                place_of(&self.field.designs[0].name, first)
            ));
        }
        Ok(())
    }

    /// A candidate whose mean still moves within a long run, by enough to change the verdict.
    fn unsettled(&self) -> Option<&str> {
        self.field.measure.filter(|it| it.is_average())?;
        let (key, count) = (format!("{DRIFT}{}", self.field.metrics[0]), self.field.designs.len());
        let drifts = |&candidate: &usize| {
            let indices = 0..self.race.outputs(candidate, 0).len() as u64;
            let rises = indices.filter_map(|index| self.ledger.output(candidate, index, &key));
            let gains: Moments =
                rises.map(|rise| if self.goal.minimize { -rise } else { rise }).collect();
            let is_leader = self.race.leader() == candidate;
            let level = FALSE_DRIFT / if is_leader { 1.0 } else { count as f64 };
            let interval = gains.interval_from(2, level, (f64::NEG_INFINITY, f64::INFINITY));
            gains.mean().abs() > self.goal.epsilon / 2.0
                && interval.is_some_and(|(least, most)| least > 0.0 || is_leader && most < 0.0)
        };
        (0..count).find(drifts).map(|it| self.field.designs[it].name.as_str())
    }

    fn longer_runs(&self) -> Result<Option<Measure>> {
        let measure = self.field.measure.filter(|it| it.is_provisional && it.steps < LENGTHENING.1);
        measure
            .filter(|_| self.unsettled().is_some())
            .map(|it| it.lasting(LENGTHENING.0 * it.steps))
            .transpose()
    }

    /// Notes what the outputs refute, and says whether that leaves no verdict.
    fn test_assumptions(&mut self) -> bool {
        let before = self.refuted.len();
        if let Some(name) = self.unsettled() {
            let evidence =
                format!("the mean of `{}` was still moving at the end of its runs", safe(name));
            let remedy =
                format!("Raise {EPISODE_LIMIT}, unless something in the task grows without end.");
            self.refuted.push(Refuted::new(Assumption::Settled, evidence, remedy));
        }
        let (mut tests, mut history) = (Tests::default(), History::default());
        for &output in self.race.outputs(self.race.leader(), 0) {
            tests.observe(&mut history, &Step::new(0, 0, output, Some(0)));
        }
        if let Some(found) = tests.refutation() {
            self.refuted.push(Refuted::of_played_returns(&found));
        }
        // Many environments are deterministic, so one that never varies keeps its verdict.
        if self.field.environment.is_none() && self.never_varies() {
            let evidence = "each candidate gave the same output for every seed".into();
            let remedy = "Nothing is then known of the noise. Draw all random numbers from the seed; if \
                          there are none, compare the values directly.";
            self.refuted.push(Refuted::new(Assumption::Seeded, evidence, remedy.into()));
        }
        self.refuted.len() > before
    }
}

impl<S> Racing<'_, S> {
    pub(crate) fn never_varies(&self) -> bool {
        let metrics = |candidate| {
            (0..self.field.metrics.len()).map(move |metric| self.race.outputs(candidate, metric))
        };
        let mut all = (0..self.field.designs.len()).flat_map(metrics);
        all.all(|outputs| outputs.len() > 1 && outputs.iter().all(|it| *it == outputs[0]))
    }
}
