//! Reads UMB, the binary format of Markov models that PRISM, Storm and Modest share.

mod archive;
mod column;
mod episodes;
mod index;
mod model;
mod question;

use std::path::Path;

use kwik_runtime::{Context, Located, Result};
use kwik_task::{ObjectiveOptions, Task, check_size};

use self::model::Model;
use self::question::Question;
use super::options::EnvOptions;

/// Whether the file's name ends in `.umb`, or in that and the mark of its compression.
pub(super) fn is_named(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    [".umb", ".umb.gz", ".umb.xz"].iter().any(|ending| name.ends_with(ending))
}

/// The task that `options` and `objective` ask of the model.
pub(super) fn read(
    path: &Path,
    options: &EnvOptions,
    objective: &ObjectiveOptions,
    context: &Context,
) -> Result<Task> {
    let name = path.display().to_string();
    path.metadata().at(format_args!("cannot read {name}"))?;
    context.claim_input(path)?;
    let index = archive::read_index(path).at(&name)?;
    let system = &index.transition_system;
    system.check_kind().at(&name)?;
    // Labels and rewards are held beside the table that is made from them.
    let rows = system.branches.max(system.choices);
    check_size(system.states, system.choices, rows, context)
        .and_then(|()| context.check_memory("the model", 80.0 * (system.states + rows) as f64))
        .at(format_args!("{name} is too large"))?;
    let question = Question::new(&index, options, objective, &name, context)?;
    let model = Model::read(path, &index, question.files(&index)).at(&name)?;
    episodes::task(model, &question, name, context)
}
