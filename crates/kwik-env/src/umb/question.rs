//! Which of a model's labels and rewards are asked about.

use std::collections::BTreeMap;

use kwik_report::safe;
use kwik_runtime::{Context, Located, Result, ensure, invalid, usage};
use kwik_task::option_names::{AVERAGE, REACH, REWARD_MODEL, REWARDS, STEPS_TO};
use kwik_task::{Goal, ObjectiveOptions};

use super::archive::Wanted;
use super::column::{Layout, Number};
use super::index::{Annotation, Index};
use super::model::{INITIAL, Model, bit_bytes};
use crate::options::EnvOptions;

/// What a reward can be attached to.
const ENTITIES: [&str; 3] = ["states", "choices", "branches"];

pub(super) struct Question {
    /// All must hold in a goal state.
    pub(super) reach: Vec<Condition>,
    /// Any ends an episode in failure.
    pub(super) avoid: Vec<Condition>,
    pub(super) rewards: Option<Rewards>,
    pub(super) goal: Option<Goal>,
    pub(super) picks_start: bool,
}

/// That a label holds, or that it does not.
pub(super) struct Condition {
    file: String,
    holds: bool,
}

pub(super) struct Rewards {
    number: Number,
    /// The file for each of [`ENTITIES`], if the reward applies to it.
    pub(super) files: [Option<String>; 3],
}

impl Question {
    pub(super) fn new(
        index: &Index,
        options: &EnvOptions,
        objective: &ObjectiveOptions,
        name: &str,
        context: &Context,
    ) -> Result<Self> {
        let (labels, models) = (&index.annotations.aps, &index.annotations.rewards);
        let conditions = |list: &[String]| {
            let text = list.join(",");
            let words = text.split(',').filter(|_| !list.is_empty());
            words
                .map(|word| Condition::new(word.trim(), labels))
                .collect::<Result<Vec<_>>>()
                .at(name)
        };
        let counts_steps = !options.steps_to.is_empty();
        let has_rewards = options.reward_model.is_some() || objective.rewards.is_some();
        ensure!(
            !counts_steps || (options.reach.is_empty() && !has_rewards && !objective.average),
            usage!(
                "{STEPS_TO} names both the goal and what is added up, so it cannot go with {REACH}, \
                 {REWARD_MODEL}, {REWARDS} or {AVERAGE}"
            )
        );
        let reach = conditions(if counts_steps { &options.steps_to } else { &options.reach })?;
        let avoid = conditions(&options.avoid)?;
        let model = match (&options.reward_model, models.keys().next()) {
            (Some(wanted), _) => Some(find(models, wanted, "reward model").at(name)?),
            (None, _) if !reach.is_empty() || objective.rewards.is_some() => None,
            (None, Some(only)) if models.len() == 1 => {
                context
                    .note(format_args!("{name}: using its only reward model, {}", listed(models)));
                Some(only.as_str())
            }
            _ => {
                return Err(usage!(
                    "{name} needs a question: a goal with {} or {} (it has {}), or rewards with {} (it has {})",
                    REACH.set_to("LABEL"),
                    STEPS_TO.set_to("LABEL"),
                    listed(labels),
                    REWARD_MODEL.set_to("NAME"),
                    listed(models),
                ));
            }
        };
        let rewards = model.map(|id| Rewards::new(id, &models[id])).transpose().at(name)?;
        let goal = match (rewards.is_some() || objective.rewards.is_some(), objective.average) {
            _ if reach.is_empty() => None,
            _ if counts_steps => Some(Goal::Steps),
            (false, false) => Some(Goal::Chance),
            (false, true) => Some(Goal::Share),
            (true, false) => Some(Goal::Reward),
            (true, true) => {
                return Err(usage!(
                    "the reward until a goal has no long-run average; leave out {REACH} or {AVERAGE}"
                ));
            }
        };
        Ok(Self { reach, avoid, rewards, goal, picks_start: options.picks_start })
    }

    /// The files needed.
    pub(super) fn files(&self, index: &Index) -> Wanted {
        let system = &index.transition_system;
        let bits = |it: &Condition| (it.file.clone(), Layout::Bytes.of(bit_bytes(system.states)));
        let mut files: Wanted = self.reach.iter().chain(&self.avoid).map(bits).collect();
        if let Some(Rewards { number, files: names }) = &self.rewards {
            for (name, count) in names.iter().zip([system.states, system.choices, system.branches])
            {
                files.extend(name.clone().map(|name| (name, Layout::Numbers(*number).of(count))));
            }
        }
        files
    }
}

impl Condition {
    fn new(word: &str, labels: &BTreeMap<String, Annotation>) -> Result<Self> {
        let label = word.strip_prefix('!').unwrap_or(word).trim().trim_matches('"');
        let file = match find(labels, label, "label") {
            Err(_) if label == "init" => INITIAL.into(),
            id => format!("annotations/aps/{}/states/values.bin", id?),
        };
        Ok(Self { file, holds: !word.starts_with('!') })
    }

    /// Whether each state meets it.
    pub(super) fn met(&self, model: &Model) -> impl Iterator<Item = bool> {
        model.bits(&self.file).map(|bit| bit == self.holds)
    }
}

impl Rewards {
    fn new(id: &str, model: &Annotation) -> Result<Self> {
        ensure!(
            model.probability_type.is_none()
                && model.applies_to.iter().all(|to| ENTITIES.contains(&to.as_str())),
            invalid!(
                "only fixed rewards of states, choices and branches can be read, and `{}` has others",
                safe(id)
            )
        );
        let file = |entity: &str| {
            let applies = model.applies_to.iter().any(|to| to == entity);
            applies.then(|| format!("annotations/rewards/{id}/{entity}/values.bin"))
        };
        Ok(Self { number: model.kind.number()?, files: ENTITIES.map(file) })
    }
}

/// The folder of the annotation with this alias, or else of this name.
fn find<'a>(group: &'a BTreeMap<String, Annotation>, name: &str, kind: &str) -> Result<&'a str> {
    let aliased = group.iter().find(|(_, annotation)| annotation.alias.as_deref() == Some(name));
    let found = aliased.or_else(|| group.get_key_value(name)).map(|(id, _)| id.as_str());
    found.ok_or_else(|| invalid!("there is no {kind} `{}`; it has {}", safe(name), listed(group)))
}

fn listed(group: &BTreeMap<String, Annotation>) -> String {
    let shown = |(id, annotation): (&String, &Annotation)| {
        format!(
            "`{}`",
            safe(annotation.alias.as_ref().filter(|alias| !alias.is_empty()).unwrap_or(id))
        )
    };
    if group.is_empty() {
        "none".into()
    } else {
        group.iter().map(shown).collect::<Vec<_>>().join(", ")
    }
}
