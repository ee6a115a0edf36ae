//! The learner for the whole stream: one, or one for each group.

use foldhash::{HashMap, HashSet};
use kwik_compose::{InputPartition, OpenPartition, Recorded};
use kwik_core::{Accuracy, Error, Interval, Learner, Prediction};
use kwik_runtime::{Context, Located, Result};

use crate::evidence;
use crate::kind::Kind;
use crate::members::{GroupBuilder, GroupLearner, point_reach};
use crate::settings::Settings;
use crate::value::{Answer, GroupedInput, Value};

pub(super) type RecordedModel = Recorded<Model, GroupedInput, Value>;

#[derive(Debug)]
pub(super) enum Model {
    /// Without `by`, this has the one group that every row is in.
    Declared(InputPartition<String, GroupLearner>),
    Open(OpenPartition<String, GroupLearner>),
}

impl Model {
    pub(super) fn new(settings: &Settings) -> Result<Self, Error> {
        let (accuracy, owned) = (accuracy(settings)?, settings.clone());
        let build = move |each| GroupBuilder { settings: &owned, memory: u64::MAX }.build(each);
        match declared_groups(settings) {
            Some(groups) => InputPartition::new(groups, accuracy, build).map(Self::Declared),
            None => OpenPartition::new(accuracy, build).map(Self::Open),
        }
    }

    fn partition(
        &self,
    ) -> &dyn Learner<Input = GroupedInput, Output = Answer, Observation = Value> {
        match self {
            Self::Declared(partition) => partition,
            Self::Open(partition) => partition,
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
    type Input = GroupedInput;
    type Output = Answer;
    type Observation = Value;

    fn predict(&self, input: &GroupedInput) -> Result<Prediction<Answer>, Error> {
        self.partition().predict(input)
    }

    fn interval(&self, input: &GroupedInput) -> Result<Option<Interval>, Error> {
        self.partition().interval(input)
    }

    fn observe(&mut self, input: &GroupedInput, label: &Value) -> Result<(), Error> {
        match self {
            Self::Declared(partition) => partition.observe(input, label),
            Self::Open(partition) => partition.observe(input, label),
        }
    }

    fn bound(&self) -> u64 {
        self.partition().bound()
    }
}

fn accuracy(settings: &Settings) -> Result<Accuracy, Error> {
    Accuracy::new(settings.epsilon.get() - settings.printing_error(), settings.delta.get())
}

fn declared_groups(settings: &Settings) -> Option<u64> {
    if settings.by.is_some() { settings.groups } else { Some(1) }
}

/// Whether the bound is for the region met. A kernel's would be vast for the default input bound.
fn follows_region(settings: &Settings) -> bool {
    settings.only(&[Kind::Kernel])
        && settings.input_bound_grows
        && declared_groups(settings).is_some()
}

/// What [`bound_so_far`] is limited to, where more could come.
pub(super) fn scope_of_bound(settings: &Settings) -> &'static str {
    if settings.has(&[Kind::Memorize]) {
        " for the inputs seen"
    } else if declared_groups(settings).is_none() {
        " for the groups seen"
    } else if follows_region(settings) {
        " for the region labelled"
    } else {
        ""
    }
}

/// The most labels that can be needed, if there is such a number.
pub(super) fn bound_so_far(
    model: &RecordedModel,
    settings: &Settings,
) -> Result<Option<u64>, Error> {
    let bound = if settings.is_tuned() {
        u64::MAX
    } else if settings.has(&[Kind::Memorize]) {
        let others = GroupBuilder { settings, memory: 1 }.build(accuracy(settings)?)?.bound() - 1;
        let groups = declared_groups(settings).unwrap_or(model.learner().groups());
        let inputs: HashSet<_> = model.observations().iter().map(|(input, _)| input).collect();
        others.saturating_mul(groups).saturating_add(inputs.len() as u64)
    } else if let Model::Open(partition) = model.learner() {
        partition.bound_so_far()
    } else if follows_region(settings) {
        let input_bound = labelled_radius(model, settings).clamp(1e-30, 1e30);
        Model::new(&Settings { input_bound, ..settings.clone() })?.bound()
    } else if settings.any_weights && settings.has(&[Kind::Distance]) {
        let weight_bound = settings.radius().max(labelled_reach(model, settings));
        Model::new(&Settings { weight_bound, ..settings.clone() })
            .map_or(u64::MAX, |wide| wide.bound())
    } else {
        model.bound()
    };
    Ok((bound < u64::MAX).then_some(bound))
}

/// How far from the origin each group's first label puts the point of `distance`, at most.
fn labelled_reach(model: &RecordedModel, settings: &Settings) -> f64 {
    let error = settings.label_error + settings.noise() + settings.misspecification;
    let mut groups = HashSet::default();
    let firsts = model.observations().iter().filter(|((group, _), _)| groups.insert(group));
    let reach = |((_, inputs), label): &(GroupedInput, Value)| {
        point_reach(inputs.iter().flat_map(Value::number), label.number().unwrap_or(0.0), error)
    };
    firsts.map(reach).fold(0.0, f64::max)
}

/// The radius of a ball that holds the labelled inputs. A kernel does not care where its centre is.
fn labelled_radius(model: &RecordedModel, settings: &Settings) -> f64 {
    let half_range = |column: usize| {
        let values =
            || model.observations().iter().flat_map(|((_, inputs), _)| inputs[column].number());
        let (least, most) = (values().reduce(f64::min), values().reduce(f64::max));
        least.zip(most).map_or(0.0, |(least, most)| (most - least) / 2.0)
    };
    (0..settings.inputs.len()).map(half_range).fold(0.0, f64::hypot)
}

/// A new learner, taught the rows that an earlier one needed.
pub(super) fn replay(
    settings: &Settings,
    observations: impl Iterator<Item = (GroupedInput, Value)>,
    context: &Context,
) -> Result<RecordedModel> {
    let mut learner = Recorded::new(Model::new(settings)?);
    let mut footprint = Footprint::default();
    for (number, (input, label)) in (1_u64..).zip(observations) {
        footprint.add(settings, &input, &label);
        footprint.check(settings, learner.learner().groups(), context)?;
        teach(&mut learner, settings, &input, &label).at(format_args!("observation {number}"))?;
    }
    Ok(learner)
}

/// A tuned kernel also learns the labels that showed it wrong, and no kernel is worth asking twice.
pub(super) fn teach(
    learner: &mut RecordedModel,
    settings: &Settings,
    input: &GroupedInput,
    label: &Value,
) -> Result<(), Error> {
    if settings.has(&[Kind::Kernel]) {
        learner.correct(input, label)
    } else {
        learner.observe(input, label)
    }
}

/// A label is held by the learner, by its record, and while being saved. Growing tables take more.
const COPIES: f64 = 4.0;
/// A tuned kernel's matrices grow no further than this.
const MOST_INDUCING_POINTS: u64 = 1024;
/// A noisy kernel's grow with its features, which would take hours to pass this by much.
const LIKELY_FEATURES: u64 = 4096;

/// How much memory a learner takes, so that it is refused before it runs out.
#[derive(Default)]
pub(super) struct Footprint {
    label_bytes: f64,
    /// Kept only for kernels, whose matrices grow with the square of a group's labels.
    labels_of_group: HashMap<String, u64>,
}

impl Footprint {
    pub(super) fn add(
        &mut self,
        settings: &Settings,
        (group, inputs): &GroupedInput,
        label: &Value,
    ) {
        let text: usize = inputs.iter().chain([label]).map(Value::text_bytes).sum();
        let cells = 120 + 56 * inputs.len() + group.len() + text;
        self.label_bytes += COPIES * cells as f64;
        if settings.has(&[Kind::Kernel]) {
            let labels = self.labels_of_group.entry(group.clone()).or_default();
            *labels += 1;
            let is_full = (settings.is_tuned() && *labels > MOST_INDUCING_POINTS)
                || (settings.noise() > 0.0 && *labels > LIKELY_FEATURES);
            self.label_bytes += if is_full { 0.0 } else { 16.0 * *labels as f64 };
        }
    }

    pub(super) fn check(&self, settings: &Settings, groups: u64, context: &Context) -> Result<()> {
        let (inputs, hypotheses) =
            (settings.inputs.len() as f64, settings.hypotheses.count() as f64);
        let is_linear = settings.has(&[Kind::Linear, Kind::Distance]);
        let factors = if is_linear { 32.0 * inputs * inputs } else { 0.0 };
        let tallies = if settings.noise() > 0.0 { 8.0 * hypotheses * hypotheses } else { 0.0 };
        let tests = 4000.0 + 128.0 * settings.faces.len() as f64;
        let tests = if evidence::is_tested(settings) { tests } else { 0.0 };
        let group =
            600.0 + tests + factors + tallies + 8.0 * (hypotheses + settings.faces.len() as f64);
        context.check_memory("the learner", group * (groups + 1) as f64 + self.label_bytes)
    }
}
