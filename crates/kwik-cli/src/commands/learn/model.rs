//! The learner for the whole stream: one, or one for each group.

use anyhow::Context;
use foldhash::HashSet;
use kwik_compose::{InputPartition, OpenPartition, Recorded};
use kwik_core::{Accuracy, Error, Learner, Prediction};

use super::members::{GroupLearner, Members};
use super::recipe::{Kind, Recipe};
use super::value::{Answer, Input, Value};
use crate::global::Global;

pub(super) type RecordedModel = Recorded<Model, Input, Value>;

#[derive(Debug)]
pub(super) enum Model {
    /// Without `--by`, this has the one group that every row is in.
    Declared(InputPartition<String, GroupLearner>),
    Open(OpenPartition<String, GroupLearner>),
}

impl Model {
    pub(super) fn new(recipe: &Recipe) -> Result<Self, Error> {
        let (accuracy, owned) = (accuracy(recipe)?, recipe.clone());
        let build = move |each| Members { recipe: &owned, memory: u64::MAX }.build(each);
        match declared_groups(recipe) {
            Some(groups) => InputPartition::new(groups, accuracy, build).map(Self::Declared),
            None => OpenPartition::new(accuracy, build).map(Self::Open),
        }
    }

    /// The groups that have had a label.
    pub(super) fn groups(&self) -> u64 {
        match self {
            Self::Declared(partition) => partition.children().len() as u64,
            Self::Open(partition) => partition.children().len() as u64,
        }
    }
}

impl Learner for Model {
    type Input = Input;
    type Output = Answer;
    type Observation = Value;

    fn predict(&self, input: &Input) -> Result<Prediction<Answer>, Error> {
        match self {
            Self::Declared(partition) => partition.predict(input),
            Self::Open(partition) => partition.predict(input),
        }
    }

    fn observe(&mut self, input: &Input, label: &Value) -> Result<(), Error> {
        match self {
            Self::Declared(partition) => partition.observe(input, label),
            Self::Open(partition) => partition.observe(input, label),
        }
    }

    fn bound(&self) -> u64 {
        match self {
            Self::Declared(partition) => partition.bound(),
            Self::Open(partition) => partition.bound(),
        }
    }
}

fn accuracy(recipe: &Recipe) -> Result<Accuracy, Error> {
    Accuracy::new(recipe.epsilon.get() - recipe.printing_error(), recipe.delta.get())
}

fn declared_groups(recipe: &Recipe) -> Option<u64> {
    if recipe.by.is_some() { recipe.groups } else { Some(1) }
}

/// The most labels that can be needed, if there is such a number. Where the groups, or the inputs
/// of `memorize`, are open-ended, it is for those labelled so far.
pub(super) fn bound_so_far(model: &RecordedModel, recipe: &Recipe) -> Result<Option<u64>, Error> {
    let bound = if recipe.has(&[Kind::Memorize]) {
        let others = Members { recipe, memory: 1 }.build(accuracy(recipe)?)?.bound() - 1;
        let groups = declared_groups(recipe).unwrap_or(model.learner().groups());
        let inputs: HashSet<_> = model.observations().iter().map(|(input, _)| input).collect();
        others.saturating_mul(groups).saturating_add(inputs.len() as u64)
    } else if let Model::Open(partition) = model.learner() {
        partition.bound_so_far()
    } else {
        model.bound()
    };
    Ok((bound < u64::MAX).then_some(bound))
}

/// A new learner, taught the rows that an earlier one needed.
pub(super) fn replay(
    recipe: &Recipe,
    observations: impl Iterator<Item = (Input, Value)>,
    global: &Global,
) -> anyhow::Result<RecordedModel> {
    let mut learner = Recorded::new(Model::new(recipe)?);
    for (number, (input, label)) in (1_u64..).zip(observations) {
        check_memory(&learner, recipe, global)?;
        learner.observe(&input, &label).with_context(|| format!("observation {number}"))?;
    }
    Ok(learner)
}

pub(super) fn check_memory(
    model: &RecordedModel,
    recipe: &Recipe,
    global: &Global,
) -> anyhow::Result<()> {
    global.check_memory("the learner", memory(model, recipe))
}

/// A rough size in bytes.
fn memory(model: &RecordedModel, recipe: &Recipe) -> f64 {
    let (inputs, hypotheses) = (recipe.inputs.len() as f64, recipe.hypotheses.count() as f64);
    let factors =
        if recipe.has(&[Kind::Linear, Kind::Distance]) { 32.0 * inputs * inputs } else { 0.0 };
    let tallies = if recipe.noise() > 0.0 { 8.0 * hypotheses * hypotheses } else { 0.0 };
    let group = 400.0 + factors + tallies + 8.0 * (hypotheses + recipe.faces.len() as f64);
    let label = 200.0 + 100.0 * inputs;
    group * (model.learner().groups() + 1) as f64 + label * model.observations().len() as f64
}
