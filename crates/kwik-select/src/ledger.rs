//! Every finished replication, which is all that a selection saves.
//!
//! A race depends only on the outputs that it is given, so resuming runs it again from the start and
//! finds the earlier outputs here.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use kwik_env::Identity;
use kwik_race::Goal;
use kwik_report::safe;
use kwik_runtime::{Context, Output, Result, ensure, invalid};
use kwik_task::objective::quantity;
use kwik_task::option_names::SEED;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::options::SelectOptions;
use crate::racing::{Field, Measure, Record};

const KIND: &str = "selection";
/// Saves are at least this far apart, and take at most the inverse of this share of the time.
const SAVE_SPACING: (Duration, u32) = (Duration::from_secs(1), 20);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub(crate) seed: u64,
    environment: Option<Identity>,
    pub(crate) measure: Option<Measure>,
    /// Whether a replication gave the same outputs twice, once that has been tried.
    pub(crate) heeds_seed: Option<bool>,
    /// The candidates and the goal but for epsilon, as JSON text.
    question: Option<String>,
    /// Whether those ever changed once there were outputs to see.
    #[serde(default)]
    pub(crate) is_revised: bool,
    /// The replications that were made and count for nothing.
    pub(crate) discarded: u64,
    pub(crate) metrics: Vec<String>,
    /// With any that the selection now leaves out.
    candidates: Vec<Candidate>,
}

#[derive(Serialize, Deserialize)]
struct Candidate {
    name: String,
    parameters: Value,
    /// By the replication's index, an output for each of the first so many metrics.
    outputs: BTreeMap<u64, Vec<Option<f64>>>,
}

pub(crate) struct Ledger {
    pub(crate) saved: Saved,
    is_resumed: bool,
    /// Where each candidate of the race is among the saved ones.
    places: Vec<usize>,
    output: Option<Output>,
    next_save: Instant,
}

impl Ledger {
    pub(crate) fn open(
        options: &SelectOptions,
        output: Option<Output>,
        context: &Context,
    ) -> Result<Self> {
        output.as_ref().map_or(Ok(()), |output| output.check_state(Some(KIND)))?;
        let saved = options.resume.as_deref().map(|path| kwik_runtime::load(path, KIND, context));
        let fresh = || Saved { seed: options.seed.unwrap_or(0), ..Saved::default() };
        let saved = saved.transpose()?.unwrap_or_else(fresh);
        ensure!(
            options.seed.is_none_or(|seed| seed == saved.seed),
            invalid!("the selection was saved with {}", SEED.set_to(saved.seed))
        );
        Ok(Self {
            saved,
            is_resumed: options.resume.is_some(),
            places: Vec::new(),
            output,
            next_save: Instant::now(),
        })
    }

    /// Finds the candidates of `field` among the saved ones, and adds those that are new.
    pub(crate) fn enter(&mut self, field: &Field<'_>) -> Result<()> {
        let saved = &mut self.saved;
        if self.is_resumed {
            if let Some((then, now)) = saved.environment.as_ref().zip(field.environment.as_ref()) {
                then.check(now)?;
            }
            let measured =
                |it: Option<Measure>| it.map(|it| (it.objective.with_minimize(false), it.steps));
            let then = saved.measure.map_or("a simulation's outputs".into(), |it| {
                format!("the {}, in {} steps", quantity(it.objective), it.steps)
            });
            ensure!(
                measured(saved.measure) == measured(field.measure),
                invalid!("the saved replications measure something else: {then}")
            );
        }
        (saved.environment, saved.measure) = (field.environment.clone(), field.measure);
        let known: BTreeMap<_, _> =
            saved.candidates.iter().map(|it| it.name.clone()).zip(0..).collect();
        for design in &field.designs {
            let place = known.get(&design.name).copied().unwrap_or_else(|| {
                let (name, parameters) = (design.name.clone(), design.parameters.clone());
                saved.candidates.push(Candidate { name, parameters, outputs: BTreeMap::new() });
                saved.candidates.len() - 1
            });
            let then = &saved.candidates[place].parameters;
            ensure!(
                *then == design.parameters,
                invalid!(
                    "`{}` was saved with other parameters, {}; give it a new name",
                    safe(&design.name),
                    safe(&then.to_string())
                )
            );
            self.places.push(place);
        }
        Ok(())
    }

    /// Notes what is asked. Another epsilon is no other question, as a bet is monotone in its level.
    pub(crate) fn ask(&mut self, field: &Field<'_>, goal: &Goal) {
        let names = Vec::from_iter(field.designs.iter().map(|it| &it.name));
        let limits =
            Vec::from_iter(goal.metrics.iter().map(|it| (it.range, it.at_least, it.at_most)));
        let question = json!([names, field.metrics, limits, goal.minimize, goal.delta.get()]);
        let question = Some(question.to_string());
        self.saved.is_revised |= self.is_resumed && self.saved.question != question;
        self.saved.question = question;
    }

    /// Which replications a candidate has, in order.
    pub(crate) fn indices(&self, candidate: usize) -> impl Iterator<Item = u64> {
        self.saved.candidates[self.places[candidate]].outputs.keys().copied()
    }

    /// Notes what a second try of one replication showed.
    pub(crate) fn note_repeat(&mut self, is_same: bool) {
        self.saved.heeds_seed = Some(is_same);
        self.saved.discarded = self.saved.discarded.saturating_add(1);
    }

    /// Gives up all replications, for ones that measure something else.
    pub(crate) fn restart(&mut self, measure: Measure) {
        for candidate in &mut self.saved.candidates {
            let made = std::mem::take(&mut candidate.outputs).len() as u64;
            self.saved.discarded = self.saved.discarded.saturating_add(made);
        }
        self.saved.measure = Some(measure);
    }

    pub(crate) fn has(&self, candidate: usize, index: u64) -> bool {
        self.saved.candidates[self.places[candidate]].outputs.contains_key(&index)
    }

    pub(crate) fn output(&self, candidate: usize, index: u64, metric: &str) -> Option<f64> {
        let column = self.saved.metrics.iter().position(|it| it == metric)?;
        *self.saved.candidates[self.places[candidate]].outputs.get(&index)?.get(column)?
    }

    /// Adds a replication, and saves if that is due.
    pub(crate) fn add(&mut self, candidate: usize, index: u64, mut record: Record) -> Result<()> {
        let mut outputs: Vec<_> =
            self.saved.metrics.iter().map(|metric| record.remove(metric)).collect();
        outputs.extend(record.values().copied().map(Some));
        self.saved.metrics.extend(record.into_keys());
        self.saved.candidates[self.places[candidate]].outputs.insert(index, outputs);
        let is_due = self.output.as_ref().is_some_and(Output::is_replaceable)
            && Instant::now() >= self.next_save;
        if is_due { self.save() } else { Ok(()) }
    }

    pub(crate) fn save(&mut self) -> Result<()> {
        // A failure before the first replication must not replace an earlier selection with nothing.
        let Some(output) = self.output.as_ref().filter(|_| !self.saved.metrics.is_empty()) else {
            return Ok(());
        };
        let began = Instant::now();
        kwik_runtime::save(output, KIND, &self.saved)?;
        self.next_save = Instant::now() + SAVE_SPACING.0.max(SAVE_SPACING.1 * began.elapsed());
        Ok(())
    }
}
