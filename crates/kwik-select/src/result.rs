//! What a selection found, and its JSON.

use std::collections::BTreeMap;

use kwik_findings::refuted::Refuted;
use kwik_race::{Estimate, Goal, Selection, Standing, Verdict};
use kwik_task::ObjectiveFigures;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::options::Design;
use crate::policies::{DRIFT, OUTLASTED, TRUNCATED};
use crate::racing::{Measure, Racing};

/// Why no more replications were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stopped {
    Decided,
    Replications,
    Interrupted,
}

/// What [`select()`](crate::select()) found.
#[derive(Clone, Debug)]
pub struct SelectResult {
    pub(crate) selection: Selection,
    pub(crate) goal: Goal,
    pub(crate) designs: Vec<Design>,
    /// Those of the goal.
    pub(crate) metrics: Vec<String>,
    /// Each candidate's mean of every output, of the goal or not.
    means: Vec<BTreeMap<String, Option<f64>>>,
    pub(crate) measure: Option<Measure>,
    pub(crate) replications: u64,
    /// The episodes that outlasted a limit that nobody asked for.
    pub(crate) outlasting: u64,
    pub(crate) never_varies: bool,
    pub(crate) stopped: Stopped,
    seed: u64,
    pub(crate) refuted: Vec<Refuted>,
    /// Whether what was refuted leaves no verdict.
    pub(crate) is_withdrawn: bool,
}

impl SelectResult {
    pub(crate) fn new<S>(mut racing: Racing<'_, S>, stopped: Stopped, is_withdrawn: bool) -> Self {
        let (mut selection, ledger) = (racing.race.selection(), &racing.ledger);
        if is_withdrawn {
            selection.withdraw();
        }
        let (mut means, mut outlasting) = (Vec::new(), 0);
        for (place, candidate) in selection.candidates.iter().enumerate() {
            let outputs = |first: usize, name| {
                (first..candidate.replications)
                    .map(move |index| ledger.output(place, index as u64, name))
            };
            let count = (candidate.replications - candidate.estimated_from) as f64;
            let mean = |name| {
                outputs(candidate.estimated_from, name).sum::<Option<f64>>().map(|sum| sum / count)
            };
            let names = ledger.saved.metrics.iter().filter(|name| {
                *name != OUTLASTED && *name != TRUNCATED && !name.starts_with(DRIFT)
            });
            let deciding = racing
                .field
                .metrics
                .iter()
                .cloned()
                .zip(candidate.metrics.iter().map(|it| it.value));
            means.push(names.map(|name| (name.clone(), mean(name))).chain(deciding).collect());
            outlasting += outputs(0, OUTLASTED).flatten().count() as u64;
        }
        Self {
            replications: racing.race.replications(),
            never_varies: racing.never_varies(),
            seed: ledger.saved.seed,
            goal: racing.goal,
            designs: racing.field.designs,
            metrics: racing.field.metrics,
            measure: racing.field.measure,
            refuted: racing.refuted,
            selection,
            means,
            outlasting,
            stopped,
            is_withdrawn,
        }
    }

    /// The name of a feasible candidate within epsilon of the best. `None` if that is unknown, or
    /// none is feasible.
    pub fn best(&self) -> Option<&str> {
        self.winner().map(|it| self.designs[it].name.as_str())
    }

    /// The verdict and the figures, with the candidates in the order given.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    pub(crate) fn winner(&self) -> Option<usize> {
        if let Verdict::Best(winner) = self.selection.verdict { Some(winner) } else { None }
    }

    pub(crate) fn status(&self, candidate: usize) -> &'static str {
        match self.selection.candidates[candidate].standing {
            _ if self.winner() == Some(candidate) => "best",
            Standing::Open => "plausible",
            Standing::Beaten => "dropped",
            Standing::Infeasible(_) => "infeasible",
        }
    }

    fn identifier(&self, candidate: usize) -> Value {
        let Design { name, parameters, is_unnamed } = &self.designs[candidate];
        if *is_unnamed { parameters.clone() } else { name.as_str().into() }
    }
}

#[derive(Serialize)]
struct Figures {
    value: Option<f64>,
    approximate: Option<(f64, f64)>,
    lower: Option<f64>,
    upper: Option<f64>,
}

impl From<Estimate> for Figures {
    fn from(Estimate { value, approximate, bounds, .. }: Estimate) -> Self {
        Self { value, approximate, lower: bounds.map(|it| it.0), upper: bounds.map(|it| it.1) }
    }
}

#[derive(Serialize)]
struct Candidate<'a> {
    name: &'a str,
    parameters: &'a Value,
    status: &'static str,
    replications: usize,
    dropped_at: Option<u64>,
    #[serde(flatten)]
    figures: Figures,
    shortfall: Option<Figures>,
    metrics: &'a BTreeMap<String, Option<f64>>,
    constraints: BTreeMap<&'a str, Figures>,
}

#[derive(Serialize)]
struct Json<'a> {
    best: Option<Value>,
    plausible: Vec<Value>,
    none_feasible: bool,
    proved: bool,
    replications: u64,
    more_replications: Option<u64>,
    stopped: Stopped,
    candidates: Vec<Candidate<'a>>,
    refuted: &'a [Refuted],
    metric: &'a str,
    #[serde(flatten)]
    objective: Option<ObjectiveFigures>,
    minimize: bool,
    epsilon: f64,
    delta: f64,
    seed: u64,
    assumptions: String,
}

impl Serialize for SelectResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let found = &self.selection;
        let candidates = found.candidates.iter().enumerate().map(|(place, it)| Candidate {
            name: &self.designs[place].name,
            parameters: &self.designs[place].parameters,
            status: self.status(place),
            replications: it.replications,
            dropped_at: it.dropped_at,
            figures: it.metrics[0].into(),
            shortfall: it.shortfall.map(Figures::from),
            metrics: &self.means[place],
            constraints: self
                .constrained()
                .map(|metric| (self.metrics[metric].as_str(), it.metrics[metric].into()))
                .collect(),
        });
        Json {
            best: self.winner().map(|it| self.identifier(it)),
            plausible: found.plausible.iter().map(|&it| self.identifier(it)).collect(),
            none_feasible: found.verdict == Verdict::NoneFeasible,
            proved: found.is_proved,
            replications: self.replications,
            more_replications: found.more_needed,
            stopped: self.stopped,
            candidates: candidates.collect(),
            refuted: &self.refuted,
            metric: &self.metrics[0],
            objective: self.measure.map(|it| it.objective.with_minimize(false).into()),
            minimize: self.goal.minimize,
            epsilon: self.goal.epsilon,
            delta: self.goal.delta.get(),
            seed: self.seed,
            assumptions: self.assumptions(),
        }
        .serialize(serializer)
    }
}
