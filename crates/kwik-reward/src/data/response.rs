//! What became of an option: whether it was chosen, or how it was ranked.

use kwik_report::safe;
use kwik_runtime::{Result, ensure, invalid, usage};
use kwik_table::{Column, Name, Row};

use super::contest::WINNER;
use super::shape::Shape;
use crate::options::{CHOSEN, DataOptions, RANK, WIDE};

const USUAL: &str = "chosen";

pub(super) enum Response {
    /// The table lists options and no choices, or is one of pairs, whose shape reads them.
    None,
    /// How often each row was chosen. In a wide table, which option was, and perhaps how often.
    Chosen(Column, Option<Column>),
    /// Each slot's rank.
    Ranked(Vec<Option<Column>>),
}

impl Response {
    /// The column to look for when the table is opened.
    pub(super) fn name(data: &DataOptions) -> Result<Name<'_>> {
        let is_wide = !data.wide.is_empty();
        Ok(match (&data.rank, data.chosen.as_str()) {
            (Some(rank), USUAL) if is_wide => Name::optional(rank),
            (Some(rank), USUAL) => Name::required(rank),
            (Some(_), _) => return Err(usage!("give {CHOSEN} or {RANK}, not both")),
            (None, USUAL) => Name::required(USUAL).or(if is_wide { &["choice"] } else { &WINNER }),
            (None, chosen) => Name::required(chosen),
        })
    }

    /// The columns that it reads, which cannot be features too.
    pub(super) fn columns(&self) -> Vec<Column> {
        match self {
            Self::None => Vec::new(),
            Self::Chosen(column, times) => [*column].into_iter().chain(*times).collect(),
            Self::Ranked(columns) => columns.iter().flatten().copied().collect(),
        }
    }

    /// A count, or a rank that is infinite for an option left unranked.
    pub(super) fn read(&self, row: &Row, shape: &Shape, slot: usize) -> Result<f64> {
        match (self, shape) {
            (Self::None, _) => Ok(0.0),
            (Self::Ranked(columns), _) => {
                columns[slot].map_or(Ok(f64::INFINITY), |column| rank(row, column))
            }
            (&Self::Chosen(column, times), Shape::Wide(alternatives)) => {
                let text = kwik_table::label(row.text(column));
                let named = alternatives.iter().position(|one| one.is_called(&text));
                ensure!(
                    named.is_some() || row.is_missing(column),
                    row.error(column, format_args!(
                        "`{}` is none of the options in {WIDE}; if it is a code, give each option's as in {}",
                        safe(&text), WIDE.set_to("car=1,bus=2")
                    ))
                );
                Ok(f64::from(named == Some(slot))
                    * times.map_or(Ok(1.0), |column| count(row, column))?)
            }
            (&Self::Chosen(column, _), _) => count(row, column),
        }
    }
}

/// A whole number, or a share of one choice.
pub(crate) fn count(row: &Row, column: Column) -> Result<f64> {
    let error = match row.count(column) {
        Ok(count) if count <= u32::MAX.into() => return Ok(count as f64),
        Ok(_) => row.error(column, "a count can be at most 4,294,967,295"),
        Err(error) => error,
    };
    match row.number(column) {
        Ok(share) if (0.0..=u32::MAX.into()).contains(&share) => Ok(share),
        Err(_) if !row.is_missing(column) => Err(invalid!(
            "{error}; if a row is a whole situation and the column names what was chosen, list the options with {WIDE}"
        )),
        _ => Err(error.into()),
    }
}

fn rank(row: &Row, column: Column) -> Result<f64> {
    if row.is_missing(column) {
        return Ok(f64::INFINITY);
    }
    let rank = row.number(column)?;
    ensure!(
        rank >= 1.0,
        row.error(
            column,
            "ranks start at 1, the best; leave the cell blank for an option that was not ranked"
        )
    );
    Ok(rank)
}
