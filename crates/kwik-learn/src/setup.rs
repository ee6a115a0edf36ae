//! From options and saved state to a learner.

use std::collections::BTreeSet;
use std::path::Path;

use kwik_compose::Recorded;
use kwik_runtime::{Context, Located, Result, ensure, usage};
use kwik_table::limits;

use crate::evidence::Evidence;
use crate::explain;
use crate::hypotheses::Hypotheses;
use crate::kind::Kind;
use crate::model::{Footprint, Model, RecordedModel};
use crate::options::{
    FACES, HOEFFDING, HYPOTHESES, INPUT_BOUND, INTERCEPT, LENGTH_SCALE, LIPSCHITZ, LearnOptions,
    MISSPECIFICATION, NOISE, WEIGHT_BOUND,
};
use crate::saved::SavedLearner;
use crate::settings::Settings;

pub(super) const MOST_FACES: usize = 100_000;

pub(super) fn resume(
    path: &Path,
    options: &LearnOptions,
    context: &Context,
) -> Result<(Settings, RecordedModel, Evidence)> {
    let saved = SavedLearner::load(path, context)?;
    let settings = saved.continued(apply(options, saved.settings.clone(), context)?, path)?;
    let (learner, evidence) =
        saved.replay(&settings, context).at(format_args!("cannot resume {}", path.display()))?;
    Ok((settings, learner, evidence))
}

pub(super) fn blank(settings: &Settings, context: &Context) -> Result<RecordedModel> {
    let model = Model::new(settings).map_err(|error| explain::unbuildable(&error, settings))?;
    Footprint::default().check(settings, 0, context)?;
    Ok(Recorded::new(model))
}

pub(super) fn read_hypotheses(
    options: &LearnOptions,
    settings: &mut Settings,
    context: &Context,
) -> Result<()> {
    if let Some(table) = options.hypotheses.as_ref().filter(|_| settings.has(&[Kind::Enumerate])) {
        let types = (settings.input_type(), settings.output_type());
        settings.hypotheses = Hypotheses::read(table, &settings.inputs, types, context)?;
    }
    Ok(())
}

/// `base`, with whatever the options say in its place.
pub(super) fn apply(options: &LearnOptions, base: Settings, context: &Context) -> Result<Settings> {
    let mut settings = Settings {
        learners: BTreeSet::from_iter(options.learners.iter().copied()).into_iter().collect(),
        target: options.target.clone().unwrap_or(base.target),
        inputs: options.inputs.as_deref().map_or(base.inputs, trimmed),
        by: options.by.clone().or(base.by),
        groups: options.groups.or(base.groups),
        epsilon: options.epsilon.unwrap_or(base.epsilon),
        delta: options.delta.unwrap_or(base.delta),
        weight_bound: options.weight_bound.unwrap_or(base.weight_bound),
        any_weights: options.weight_bound.is_none() && base.any_weights,
        input_bound: options.input_bound.unwrap_or(base.input_bound),
        input_bound_grows: options.input_bound.is_none() && base.input_bound_grows,
        intercept: options.intercept || base.intercept,
        noise: options.noise.unwrap_or(base.noise),
        label_error: options.label_error.unwrap_or(base.label_error),
        lipschitz: options.lipschitz.unwrap_or(base.lipschitz),
        misspecification: options.misspecification.unwrap_or(base.misspecification),
        hoeffding: options.hoeffding || base.hoeffding,
        faces: (options.faces.as_deref().filter(|_| options.learners.contains(&Kind::Dice)))
            .map_or(Ok(base.faces), listed_faces)?,
        hypotheses: base.hypotheses,
        length_scale: options.length_scale.unwrap_or(base.length_scale),
        given: options.given(),
    };
    if let Some(conflict) = settings.conflict() {
        return Err(usage!("{conflict}"));
    }
    limits::FEATURES.check(settings.inputs.len() as u64)?;
    warn_of_idle_options(&settings, context);
    if settings.hypotheses.count() > 0 {
        read_hypotheses(options, &mut settings, context)?;
    }
    Ok(settings)
}

fn trimmed(names: &[String]) -> Vec<String> {
    names.iter().map(|name| kwik_table::label(name.trim()).into()).collect()
}

/// `can_scan` says whether the labels can be read beforehand.
pub(super) fn require_options(
    options: &LearnOptions,
    settings: &Settings,
    can_scan: bool,
) -> Result<()> {
    ensure!(
        !settings.has(&[Kind::Enumerate]) || options.hypotheses.is_some(),
        usage!("enumerate needs {}", HYPOTHESES.set_to("FILE"))
    );
    ensure!(
        !settings.has(&[Kind::Lipschitz]) || options.lipschitz.is_some(),
        usage!("lipschitz needs {}, the steepest that the target can be", LIPSCHITZ.set_to("K"))
    );
    let needs_class = settings.has(&[Kind::Kernel]) && !settings.is_tuned();
    ensure!(
        !needs_class || options.length_scale.is_some(),
        usage!(
            "kernel needs {}, a distance between inputs over which the target changes little; it \
             tunes itself only alone, with no {WEIGHT_BOUND}, {NOISE} or {MISSPECIFICATION}",
            LENGTH_SCALE.set_to("L")
        )
    );
    ensure!(
        !needs_class || options.weight_bound.is_some(),
        usage!(
            "kernel needs {}, the most that the target's norm can be; try a few times its largest value",
            WEIGHT_BOUND.set_to("B")
        )
    );
    ensure!(
        !settings.only(&[Kind::Mean]) || options.noise.or(options.label_error).is_some(),
        usage!(
            "mean needs {}: half the width of the labels' range, or a normal standard deviation",
            NOISE.set_to("S")
        )
    );
    ensure!(
        !settings.has(&[Kind::Dice]) || options.faces.is_some() || can_scan,
        usage!(
            "dice needs {FACES}, such as 6 or red,green,blue, unless all the labels are in a file"
        )
    );
    Ok(())
}

fn warn_of_idle_options(settings: &Settings, context: &Context) {
    use Kind::{Coin, Dice, Distance, Enumerate, Kernel, Linear, Lipschitz, Mean};
    let uses: [(_, &[Kind]); 9] = [
        (WEIGHT_BOUND, &[Linear, Distance, Kernel]),
        (INPUT_BOUND, &[Linear, Distance, Lipschitz, Kernel]),
        (INTERCEPT, &[Linear]),
        (NOISE, &[Enumerate, Linear, Distance, Lipschitz, Mean, Kernel]),
        (LIPSCHITZ, &[Lipschitz]),
        (LENGTH_SCALE, &[Kernel]),
        (HYPOTHESES, &[Enumerate]),
        (HOEFFDING, &[Coin]),
        (FACES, &[Dice]),
    ];
    let is_idle = |name, users| !settings.has(users) || name == INPUT_BOUND && settings.is_tuned();
    for (name, _) in
        uses.iter().filter(|(name, users)| settings.given.contains(name) && is_idle(*name, users))
    {
        context.warning(format_args!("{name} has no effect on {}", settings.name()));
    }
}

fn listed_faces(faces: &[String]) -> Result<Vec<String>> {
    let faces = match (faces.len(), faces.first().and_then(|count| count.parse().ok())) {
        (1, Some(count @ ..=MOST_FACES)) => (1..=count).map(|face| face.to_string()).collect(),
        _ => trimmed(faces),
    };
    if faces.len() < 2 || BTreeSet::from_iter(&faces).len() < faces.len() {
        return Err(usage!(
            "{FACES} takes two or more distinct labels, or a number from 2 to {MOST_FACES}"
        ));
    }
    Ok(faces)
}
