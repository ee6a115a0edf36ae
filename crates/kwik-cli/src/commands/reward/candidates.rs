//! Candidate rewards, from a file or generated.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use foldhash::HashSet;
use less_boltzmann::{Hypotheses, Options};
use ndarray::Array2;

use super::data::Names;
use super::explain::quoted;
use super::reader::read_numbers;
use crate::global::Global;
use crate::print;
use crate::table::{Name, Table};

pub(super) struct Candidates {
    pub(super) names: Vec<String>,
    pub(super) hypotheses: Hypotheses,
    pub(super) generated: bool,
}

impl Candidates {
    /// `features_were_named` says that the user chose the features, so other weights may go unused.
    pub(super) fn read(
        path: &Path,
        data: &Names,
        features_were_named: bool,
        global: &Global,
    ) -> anyhow::Result<Self> {
        let features = data.layout.weights();
        let mut expected =
            vec![Name::required("name").or(&["hypothesis"]), Name::optional("prior")];
        expected.extend(features.iter().map(|name| Name::optional(name)));
        let mut table = Table::open(path, &expected, global)?;
        let file = table.file().to_owned();
        let columns = features.iter().map(|name| table.column(name)).collect::<Result<Vec<_>, _>>();
        let columns = columns.with_context(|| {
            format!(
                "a hypothesis needs a weight for each feature of {} (--features picks fewer)",
                data.file
            )
        })?;
        let unused: Vec<&str> =
            table.features()?.into_iter().map(|column| table.name(column)).collect();
        if !unused.is_empty() {
            let fault = format!(
                "{file} has weights for {}, which are not among the features",
                quoted(&unused)
            );
            if !features_were_named {
                bail!("{fault} of {}", data.file);
            }
            print::note(format_args!("{fault}, so they are not used"));
        }
        // A feature that is itself called `prior` keeps its column.
        let prior = table.find("prior").filter(|column| !columns.contains(column));
        let name = table.column("name")?;

        let (mut names, mut priors, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        let mut seen = HashSet::default();
        while let Some(row) = table.next_row()? {
            let label = row.label(name)?.into_owned();
            if !seen.insert(label.clone()) {
                return Err(row.error(name, format_args!("{} is named twice", quoted(&[&label]))));
            }
            names.push(label);
            priors.push(match prior.map(|column| (column, row.number(column))) {
                None => 1.0,
                Some((_, Ok(value))) if (1e-100..=1e100).contains(&value) => value,
                Some((column, Ok(_))) => return Err(row.error(column, "a prior must be positive")),
                Some((_, Err(error))) => return Err(error),
            });
            read_numbers(&row, &columns, &mut weights)?;
            if names.len() % 1024 == 0 {
                check_memory(names.len() as f64, features.len(), global)?;
            }
        }
        ensure!(!names.is_empty(), "{file} has a header but no hypotheses");
        let weights = Array2::from_shape_vec((names.len(), features.len()), weights)?;
        Ok(Self {
            names,
            hypotheses: Hypotheses::new(weights)?.with_priors(&priors)?,
            generated: false,
        })
    }

    pub(super) fn generate(
        options: &Options,
        directions: usize,
        levels: &[f64],
        seed: u64,
        global: &Global,
    ) -> anyhow::Result<Self> {
        check_memory(directions as f64 * levels.len() as f64, options.features(), global)?;
        let hypotheses = Hypotheses::generate(options, directions, levels, seed)?;
        let name = |index: usize| {
            format!("direction {} x {}", index / levels.len() + 1, levels[index % levels.len()])
        };
        Ok(Self { names: (0..hypotheses.count()).map(name).collect(), hypotheses, generated: true })
    }
}

/// Most of it is for writing each hypothesis out as JSON.
fn check_memory(count: f64, features: usize, global: &Global) -> anyhow::Result<()> {
    global.check_memory("the hypotheses", count * (150.0 * features as f64 + 1500.0))
}
