//! What is wrong with a structure, in the user's labels.

use kwik_report::{numbers, safe};
use kwik_rmax::{
    Delta, Error, Experience, Misfit, PairFault, Sample, Source, StructureError, Structured,
    Transition,
};
use kwik_runtime::invalid;
use kwik_task::Labels;

const FACES_NAMED: usize = 6;

pub(crate) fn explain_structure(
    error: impl Into<StructureError>,
    labels: &Labels,
) -> kwik_runtime::Error {
    let name = |state| safe(&labels.state(state)).into_owned();
    match error.into() {
        StructureError::Pair { state, action, fault } => {
            invalid!("{} {}", labels.describe(state, action), explain_fault(fault, labels))
        }
        StructureError::Unlisted { state } => invalid!(
            "an episode can be in `{}`, which has no rows of its own; correct the name, add its \
             rows, or mark the transitions into it as `terminal`",
            name(state)
        ),
        StructureError::Irregular { state } => {
            invalid!("state `{}` is not a tuple like the others, or repeats one", name(state))
        }
        StructureError::Declared(Error::UnlistedAction { state, action }) => {
            invalid!("{} has no rows", labels.describe(state, action))
        }
        StructureError::Declared(error) => error.into(),
        error => invalid!("{error}"),
    }
}

fn explain_fault(fault: PairFault, labels: &Labels) -> String {
    let face_of = |die: usize, face: usize| {
        let die = &labels.dice()[die];
        format!("face `{}` of die `{}`", safe(&die.faces[face]), safe(&die.name))
    };
    match fault {
        PairFault::MissingFace { die, face } => {
            format!("has no row for {}; a pair lists every face of its die", face_of(die, face))
        }
        PairFault::RepeatedFace { die, face } => format!("has two rows for {}", face_of(die, face)),
        PairFault::Sum(sum) => {
            format!("has probabilities that sum to {}, not 1", numbers::significant(sum, 10))
        }
        _ => fault.to_string(),
    }
}

/// A transition that the structure does not have, as a sentence.
pub fn explain_ruled_out(transition: &Transition, labels: &Labels) -> String {
    let &Transition { state, action, reward, next_state, terminal } = transition;
    format!(
        "{} led to `{}` with reward {reward}, and the episode {}; the declared structure rules that \
         out",
        labels.describe(state, action),
        safe(&labels.state(next_state)),
        if terminal { "ended" } else { "went on" },
    )
}

/// The evidence against a structure, a clause for each finding.
pub fn misfits(experience: &Experience, labels: &Labels) -> Vec<String> {
    let found = Delta::new(kwik_refute::FALSE_ALARMS).map(|rate| experience.misfits(rate));
    found.iter().flatten().map(|misfit| explain_misfit(misfit, labels)).collect()
}

fn explain_misfit(misfit: &Misfit, labels: &Labels) -> String {
    match *misfit {
        Misfit::Die { die, ref faces, rare, common, .. } => {
            let die = &labels.dice()[die];
            let mut named: Vec<_> =
                faces.iter().map(|&face| format!("`{}`", safe(&die.faces[face]))).collect();
            if named.len() > FACES_NAMED {
                named.splice(
                    FACES_NAMED - 1..,
                    [format!("{} others", faces.len() + 1 - FACES_NAMED)],
                );
            }
            let (faces, rare, common) =
                (named.join(" or "), seen(rare, labels), seen(common, labels));
            format!("die `{}` showed {faces} in {rare}, but in {common}", safe(&die.name))
        }
        Misfit::Known { pair: (state, action), next_state, chance, frequency, .. } => format!(
            "{} led to `{}` in {} of its tries, but its probability is given as {}",
            labels.describe(state, action),
            safe(&labels.state(next_state)),
            numbers::percent(frequency),
            numbers::number(chance),
        ),
        Misfit::Parent { variable, other, .. } => {
            format!(
                "variable {variable} depends on variable {other}, which is not among its parents"
            )
        }
        _ => format!("{misfit:?}"),
    }
}

fn seen(Sample { source, count, rolls, .. }: Sample, labels: &Labels) -> String {
    let place = match source {
        Source::Pair(state, action) => format!("at {}", labels.describe(state, action)),
        Source::Rolls => "given on their own".into(),
        _ => "overall".into(),
    };
    format!("{} of {} {place}", numbers::count(count), numbers::plural(rolls, "roll"))
}
