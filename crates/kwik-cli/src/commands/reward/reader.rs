//! Turning the rows of a table into options.

use std::borrow::Cow;

use anyhow::{Context, anyhow, ensure};
use less_boltzmann::Options;
use ndarray::Array2;

use super::data::Names;
use super::labels::Labels;
use super::layout::Layout;
use super::suspicions;
use crate::env::label_order;
use crate::global::Global;
use crate::table::{Column, Row, Table};
use crate::{limits, print};

pub(super) struct Reader {
    situation: Vec<Column>,
    option: Option<Column>,
    features: Vec<Column>,
    similarity: Vec<Column>,
    constants: bool,
    /// How many options a saved model has constants for. They come first in `options`.
    known_options: Option<usize>,
    /// Whether the features were taken by default, and so may hold an id.
    pub(super) suspect_features: bool,
    options: Labels,
}

impl Reader {
    pub(super) fn new(
        situation: Vec<Column>,
        option: Option<Column>,
        features: Vec<Column>,
        similarity: Vec<Column>,
        constants: bool,
    ) -> Self {
        let (known_options, suspect_features, options) = (None, false, Labels::default());
        Self {
            situation,
            option,
            features,
            similarity,
            constants,
            known_options,
            suspect_features,
            options,
        }
    }

    /// Accepts only the options that a saved model has constants for, numbered as it has them.
    pub(super) fn expect_options(&mut self, labels: &[String]) {
        for label in labels {
            self.options.push(label);
        }
        self.options.of_row.clear();
        self.known_options = Some(self.options.distinct.len());
    }

    /// `also` reads whatever else the caller wants from each row.
    pub(super) fn read(
        mut self,
        mut table: Table,
        global: &Global,
        mut also: impl FnMut(&Row) -> anyhow::Result<()>,
    ) -> anyhow::Result<(Options, Names)> {
        let file = table.file().to_owned();
        let has_own_similarity = self.similarity != self.features;
        let (mut features, mut similarity) = (Vec::new(), Vec::new());
        let (mut situations, mut sizes) = (Labels::default(), Vec::new());
        let progress = print::Progress::new("rows", None);
        while let Some(row) = table.next_row()? {
            let situation = situations.push(&self.situation_label(&row)?);
            sizes.resize(situations.distinct.len(), 0_u64);
            sizes[situation] += 1;
            self.read_option(&row, sizes[situation])?;
            read_numbers(&row, &self.features, &mut features)?;
            if has_own_similarity {
                read_numbers(&row, &self.similarity, &mut similarity)?;
            }
            also(&row)?;
            if situations.of_row.len() % 1024 == 0 {
                self.check_memory(situations.of_row.len(), &file, global)?;
                progress.advance(1024);
            }
        }
        let rows = situations.of_row.len();
        ensure!(rows > 0, "{file} has a header but no rows");
        self.check_memory(rows, &file, global)?;
        if self.constants && self.known_options.is_none() {
            self.options = self.options.sorted_by(label_order);
        }
        let layout = self.layout(&table);
        layout.check().with_context(|| file.clone())?;

        let features = Array2::from_shape_vec((rows, self.features.len()), features)?;
        if self.suspect_features {
            suspicions::warn_of_counters(&features, &layout.features, &file);
        }
        let similarity = if has_own_similarity {
            Some(Array2::from_shape_vec((rows, self.similarity.len()), similarity)?)
        } else {
            (self.constants && !self.features.is_empty()).then(|| features.clone())
        };
        let situations = situations.sorted();
        let mut options = Options::grouped(self.with_constants(features), &situations.of_row)?;
        if let Some(similarity) = similarity {
            options = options.with_similarity(similarity)?;
        }
        let names = Names { file, layout, situations, options: self.options };
        suspicions::warn_of_labels(&names);
        Ok((options, names))
    }

    fn situation_label<'a>(&self, row: &Row<'a>) -> anyhow::Result<Cow<'a, str>> {
        if let [column] = self.situation[..] {
            return row.label(column);
        }
        let parts = self.situation.iter().map(|&column| row.label(column));
        Ok(parts.collect::<Result<Vec<_>, _>>()?.join(" / ").into())
    }

    fn read_option(&mut self, row: &Row, number: u64) -> anyhow::Result<()> {
        let Some(column) = self.option else {
            self.options.push(&number.to_string());
            return Ok(());
        };
        let label = row.label(column)?;
        let id = self.options.push(&label);
        if self.known_options.is_some_and(|known| id >= known) {
            return Err(row.error(
                column,
                format_args!("the model has no constant for `{}`", print::safe(&label)),
            ));
        }
        if self.constants {
            let features = limits::FEATURES.check((self.features.len() + id) as u64);
            features
                .map_err(|error| row.error(column, format_args!("with --constants, {error}")))?;
        }
        Ok(())
    }

    fn width(&self) -> usize {
        self.features.len() + if self.constants { self.options.distinct.len() - 1 } else { 0 }
    }

    /// Each value may be held as read, regrouped and in a kernel's buffer. A row also has its labels
    /// and its crowding at every bandwidth, and a fit has some matrices.
    fn check_memory(&self, rows: usize, file: &str, global: &Global) -> anyhow::Result<()> {
        let (width, similarity) = (self.width() as f64, self.similarity.len() as f64);
        let row = 24.0 * width + 8.0 * similarity + 300.0;
        global
            .check_memory(&format!("a model of {file}"), rows as f64 * row + 128.0 * width * width)
    }

    fn with_constants(&self, features: Array2<f64>) -> Array2<f64> {
        if !self.constants {
            return features;
        }
        let columns = features.ncols();
        Array2::from_shape_fn((features.nrows(), self.width()), |(row, k)| {
            match k.checked_sub(columns) {
                None => features[[row, k]],
                Some(constant) => f64::from(self.options.of_row[row] == constant + 1),
            }
        })
    }

    fn layout(&self, table: &Table) -> Layout {
        let name = |column: &Column| table.name(*column).to_owned();
        Layout {
            situation: self.situation.iter().map(name).collect(),
            option: self.option.as_ref().map(name),
            features: self.features.iter().map(name).collect(),
            similarity: self.similarity.iter().map(name).collect(),
            constants: if self.constants { self.options.distinct.clone() } else { Vec::new() },
        }
    }
}

pub(super) fn read_numbers(
    row: &Row,
    columns: &[Column],
    values: &mut Vec<f64>,
) -> anyhow::Result<()> {
    for &column in columns {
        values.push(match row.number(column) {
            Ok(value) if value.abs() <= 1e100 => value,
            Ok(_) => return Err(row.error(column, "the number is beyond ±1e100")),
            Err(error) => dummy(row, column, error)?,
        });
    }
    Ok(())
}

/// pandas and R write dummy variables as True and FALSE.
#[cold]
fn dummy(row: &Row, column: Column, no_number: anyhow::Error) -> anyhow::Result<f64> {
    match row.boolean(column) {
        Ok(value) => Ok(value.into()),
        Err(_) if row.is_missing(column) => Err(no_number),
        Err(_) => Err(anyhow!(
            "{no_number}; if the column is no feature, name those that are with --features; a \
             column of words needs a number or a dummy for each word"
        )),
    }
}
