//! Saved state: the settings, and the labelled rows that the learner needed.
//!
//! Resuming teaches those rows to a new learner, so the file holds nothing of a learner's insides.
//! It does hold the sums behind the tests of assumptions, which have seen other rows too.

use std::io;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use kwik_core::{Delta, Epsilon};
use kwik_report::{OptionName, safe};
use kwik_runtime::{Context, Error, Located, Output, Result, ensure, invalid};
use kwik_table::limits;
use serde::{Deserialize, Serialize};

use crate::evidence::Evidence;
use crate::hypotheses::Hypotheses;
use crate::kind::Kind;
use crate::model::{self, RecordedModel};
use crate::options::{HYPOTHESES, LENGTH_SCALE};
use crate::session::Session;
use crate::settings::Settings;
use crate::value::{GroupedInput, Value};

const KIND: &str = "learner";

/// How a file holds the settings. Each key is the name of an option.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Settings")]
struct SavedSettings {
    learners: Vec<Kind>,
    target: String,
    inputs: Vec<String>,
    by: Option<String>,
    groups: Option<u64>,
    epsilon: Epsilon,
    delta: Delta,
    weight_bound: f64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    any_weights: bool,
    input_bound: f64,
    #[serde(default)]
    input_bound_grows: bool,
    intercept: bool,
    noise: f64,
    label_error: f64,
    lipschitz: f64,
    misspecification: f64,
    hoeffding: bool,
    faces: Vec<String>,
    hypotheses: Hypotheses,
    #[serde(default, skip_serializing_if = "is_unset")]
    length_scale: f64,
    #[serde(skip)]
    given: Vec<OptionName>,
}

fn is_unset(number: &f64) -> bool {
    *number == 0.0
}

#[derive(Debug, Serialize, Deserialize)]
struct Observation {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    group: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    inputs: Vec<Value>,
    label: Value,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct SavedLearner {
    #[serde(with = "SavedSettings")]
    pub(super) settings: Settings,
    observations: Vec<Observation>,
    #[serde(default, skip_serializing_if = "Evidence::is_empty")]
    pub(super) evidence: Evidence,
}

impl SavedLearner {
    pub(super) fn new(settings: &Settings, observations: &[(GroupedInput, Value)]) -> Self {
        let observations = (observations.iter().cloned())
            .map(|((group, inputs), label)| Observation { group, inputs, label });
        Self {
            settings: settings.clone(),
            observations: observations.collect(),
            evidence: Evidence::default(),
        }
    }

    pub(super) fn with(self, evidence: Evidence) -> Self {
        Self { evidence, ..self }
    }

    pub(super) fn push(&mut self, ((group, inputs), label): (GroupedInput, Value)) {
        self.observations.push(Observation { group, inputs, label });
    }

    pub(super) fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string(self).map_err(io::Error::from)?)
    }

    pub(super) fn from_json(json: &str) -> Result<Self> {
        let state = serde_json::from_str(json).map_err(|cause| invalid!("{cause}"));
        state.and_then(|state: Self| state.check().map(|()| state)).at("the learner is damaged")
    }

    pub(super) fn save(&self, output: &Output) -> Result<()> {
        kwik_runtime::save(output, KIND, self)
    }

    pub(super) fn load(path: &Path, context: &Context) -> Result<Self> {
        let state: Self = kwik_runtime::load(path, KIND, context)?;
        state.check().at(format_args!("{} is damaged", path.display()))?;
        Ok(state)
    }

    fn check(&self) -> Result<()> {
        if let Some(conflict) = self.settings.conflict() {
            return Err(Error::Invalid(conflict));
        }
        limits::FEATURES.check(self.settings.inputs.len() as u64)?;
        let fits = |seen: &Observation| {
            seen.inputs.len() == self.settings.inputs.len()
                && seen.group.is_empty() == self.settings.by.is_none()
        };
        ensure!(
            self.observations.iter().all(fits),
            invalid!("an observation does not match the columns")
        );
        Ok(())
    }

    /// Checks that `wanted` only widens the saved bounds, as an input that broke one calls for.
    pub(super) fn continued(&self, mut wanted: Settings, path: &Path) -> Result<Settings> {
        let (saved, file) = (&self.settings, path.display());
        ensure!(
            saved.learners == wanted.learners,
            invalid!("{file} holds the learner {}, not {}", saved.name(), wanted.name())
        );
        ensure!(
            saved.hypotheses.agrees_with(&wanted.hypotheses),
            invalid!("{file} was saved with other {HYPOTHESES}")
        );
        if saved.any_weights {
            // No bound is wider than none.
            (wanted.any_weights, wanted.weight_bound) = (true, saved.weight_bound);
        }
        ensure!(
            wanted.length_scale == 0.0 || !saved.is_tuned(),
            invalid!("{file} was saved without {LENGTH_SCALE}")
        );
        let comparable = Settings {
            target: saved.target.clone(),
            weight_bound: wanted.weight_bound.min(saved.weight_bound),
            input_bound: wanted.input_bound.min(saved.input_bound),
            input_bound_grows: saved.input_bound_grows,
            hypotheses: saved.hypotheses.clone(),
            ..wanted.clone()
        };
        let keys = |settings| {
            SavedSettings::serialize(settings, serde_json::value::Serializer).unwrap_or_default()
        };
        let (old, new) = (keys(saved), keys(&comparable));
        let mut keys = old.as_object().into_iter().flatten();
        if let Some((key, old)) = keys.find(|(key, old)| new[key] != **old) {
            let option = OptionName::borrowed(key);
            return Err(match old.to_string().as_str() {
                "null" | "false" => invalid!("{file} was saved without {option}"),
                old => invalid!("{file} was saved with {option} {}; leave the flag out", safe(old)),
            });
        }
        ensure!(
            self.observations.is_empty() || !saved.spends_delta_again(&wanted),
            invalid!(
                "{file} holds noisy labels, and learning them again under other bounds would risk \
                 delta a second time; keep the saved bounds, or start afresh"
            )
        );
        Ok(wanted)
    }

    pub(super) fn replay(
        self,
        settings: &Settings,
        context: &Context,
    ) -> Result<(RecordedModel, Evidence)> {
        // A wider class is another assumption. With noise, `continued` allows none.
        let is_wider = settings.weight_bound > self.settings.weight_bound;
        let evidence = if is_wider { Evidence::default() } else { self.evidence };
        let rows =
            self.observations.into_iter().map(|seen| ((seen.group, seen.inputs), seen.label));
        Ok((model::replay(settings, rows, context)?, evidence))
    }
}

/// Half of the ten seconds promised, which leaves time to write.
const DELAY: Duration = Duration::from_secs(5);

enum Update {
    Label((GroupedInput, Value)),
    Everything(Box<SavedLearner>),
}

/// Saves labels that cannot be read again, while the run waits for a row or for the oracle. It is a
/// thread with its own copy of them.
pub(super) struct Autosave<'scope> {
    updates: Sender<Update>,
    thread: ScopedJoinHandle<'scope, Result<bool>>,
    /// The labels learnt and the input bound, as the thread last heard.
    labels: u64,
    input_bound: Option<f64>,
}

impl<'scope> Autosave<'scope> {
    pub(super) fn start(scope: &'scope Scope<'scope, '_>, output: &'scope Output) -> Result<Self> {
        let (updates, received) = mpsc::channel();
        let thread =
            std::thread::Builder::new().spawn_scoped(scope, move || keep(&received, output))?;
        Ok(Self { updates, thread, labels: 0, input_bound: None })
    }

    /// Call it after each row. False if saving has failed; [`Self::finish`] says why.
    pub(super) fn follow(&mut self, session: &Session) -> bool {
        let Session { settings, learner, counts, .. } = session;
        let Some(last) = learner.observations().last().filter(|_| counts.labels > self.labels)
        else {
            return true;
        };
        let update = if self.input_bound == Some(settings.input_bound) {
            Update::Label(last.clone())
        } else {
            Update::Everything(Box::new(SavedLearner::new(settings, learner.observations())))
        };
        (self.labels, self.input_bound) = (counts.labels, Some(settings.input_bound));
        self.updates.send(update).is_ok()
    }

    /// Stops, and says whether the file was ever written.
    pub(super) fn finish(self) -> Result<bool> {
        drop(self.updates);
        self.thread.join().map_err(|_| invalid!("saving failed"))?
    }
}

fn keep(updates: &Receiver<Update>, output: &Output) -> Result<bool> {
    let (mut state, mut due, mut has_written) = (None, None::<Instant>, false);
    loop {
        let wait = due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
        match (updates.recv_timeout(wait), &mut state) {
            (Ok(Update::Everything(everything)), _) => state = Some(everything),
            (Ok(Update::Label(label)), Some(state)) => state.push(label),
            (Err(RecvTimeoutError::Disconnected), _) => return Ok(has_written),
            _ => {}
        }
        if *due.get_or_insert_with(|| Instant::now() + DELAY) <= Instant::now() {
            state.iter().try_for_each(|state| state.save(output))?;
            (due, has_written) = (None, true);
        }
    }
}
