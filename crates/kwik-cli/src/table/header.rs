//! A table's columns, and the shape that they give its rows.

use anyhow::{anyhow, bail};

use super::decimal;
use super::name::{Name, positions};
use super::records::{Record, Records};
use super::search::{Candidate, search};
use super::source::Source;
use crate::print;

#[derive(Debug)]
pub(super) struct Header {
    pub(super) delimiter: u8,
    pub(super) names: Vec<String>,
    /// The caller's names, each with its column.
    expected: Vec<(String, usize)>,
    line: u64,
    fewest_cells: usize,
    row_names: Option<RowNames>,
}

/// R's `write.table` starts each row with a name that has no cell in the header.
#[derive(Clone, Copy, Debug, PartialEq)]
enum RowNames {
    Quoted,
    /// Bare ones must count 1, 2, 3, or a stray delimiter could pass for them.
    Counting,
}

impl Header {
    /// Leaves `source` at the first row.
    pub(super) fn find(source: &mut Source, wanted: &[Name<'_>]) -> anyhow::Result<Self> {
        let Candidate { names, delimiter, line, after, .. } = search(source, wanted)?;
        let mut header =
            Self { delimiter, names, expected: Vec::new(), line, fewest_cells: 0, row_names: None };
        let missing = wanted.iter().filter(|name| name.required);
        let missing = missing.filter(|name| name.positions(&header.names).is_empty());
        let missing: Vec<_> = missing.map(|name| name.name).collect();
        if !missing.is_empty() {
            return Err(header.lacks(source.name(), &missing));
        }
        source.seek(after);
        header.detect_row_names(source)?;
        let place = format!("{}, line {}", source.name(), header.line);
        header.bind(wanted).map_err(|fault| anyhow!("{place}: {fault}"))?;
        Ok(header)
    }

    fn detect_row_names(&mut self, source: &mut Source) -> anyhow::Result<()> {
        let mut peeked = Records::default();
        while let Ok(Some(after)) = source.peek(source.place(), self.delimiter, &mut peeked)? {
            let first = peeked.get(0);
            if self.is_filler(&first) {
                source.seek(after);
                continue;
            }
            if first.width() == self.names.len() + 1 && !self.names[0].is_empty() {
                let counting = (first.cell(0) == "1").then_some(RowNames::Counting);
                self.row_names = first.starts_quoted().then_some(RowNames::Quoted).or(counting);
            }
            break;
        }
        if self.row_names.is_some() {
            self.names.insert(0, String::new());
        }
        Ok(())
    }

    fn bind(&mut self, wanted: &[Name<'_>]) -> anyhow::Result<()> {
        let mut seen = foldhash::HashSet::default();
        if let Some(name) = self.names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            bail!("two columns are named `{}`; rename one", print::safe(name));
        }
        let mut dispensable: Vec<_> = self.names.iter().map(String::is_empty).collect();
        for name in wanted {
            match name.positions(&self.names)[..] {
                [] => {}
                [index] => {
                    self.expected.push((name.name.into(), index));
                    dispensable[index] = name.may_be_left_off && self.row_names.is_none();
                }
                [one, other, ..] => bail!(
                    "both `{}` and `{}` could be the column `{}`; rename one",
                    print::safe(&self.names[one]),
                    print::safe(&self.names[other]),
                    name.name,
                ),
            }
        }
        self.fewest_cells =
            dispensable.iter().rposition(|&spare| !spare).map_or(0, |last| last + 1);
        Ok(())
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        let expected = self.expected.iter().find(|(known, _)| known == name);
        expected.map(|&(_, index)| index).or_else(|| match positions(name, &self.names)[..] {
            [index] => Some(index),
            _ => None,
        })
    }

    pub(super) fn is_expected(&self, index: usize) -> bool {
        self.expected.iter().any(|&(_, known)| known == index)
    }

    pub(super) fn lacks(&self, file: &str, missing: &[&str]) -> anyhow::Error {
        let place = format!("{file}, line {}", self.line);
        if self.names.iter().any(|name| name.contains('\0')) {
            return anyhow!(
                "{place}: this is not UTF-8 text; save it as a UTF-8 CSV file, or name its \
                 encoding, as in --encoding utf-16le"
            );
        }
        let present: Vec<_> = self.names.iter().filter(|name| !name.is_empty()).collect();
        anyhow!("{place}: the header has no column {}; it has {}", list(missing), list(&present))
    }

    /// An empty row, a `#` comment, or the header again.
    #[inline]
    pub(super) fn is_filler(&self, record: &Record) -> bool {
        let first = record.cell(0);
        // In a table of one column, pandas writes a missing value as "".
        let is_missing_value = record.starts_quoted() && self.names.len() == 1;
        (first.is_empty() && record.width() == 0 && !is_missing_value)
            || (first.starts_with("# ") && record.width() == 1)
            || (first == self.names[0] && self.is_repeated_by(record))
    }

    /// Joining files repeats the header. A lone name proves nothing: `y` is also a value of `y`.
    pub(super) fn is_repeated_by(&self, record: &Record) -> bool {
        let words = self.names.iter().filter(|name| !name.is_empty() && !decimal::is_number(name));
        record.cells().eq(&self.names) && words.count() > 1
    }

    /// Checks that the cells of row number `row` line up with the columns.
    #[inline]
    pub(super) fn check(&self, record: &Record, row: u64) -> Result<(), String> {
        let columns = self.names.len();
        if self.row_names == Some(RowNames::Counting) && record.cell(0).parse() != Ok(row) {
            return Err(format!(
                "the first row has one cell more than the header on line {}, but the first cells \
                 do not number the rows; give every column a name",
                self.line
            ));
        }
        let (cells, remedy) = if record.len() < self.fewest_cells {
            (record.len(), "")
        } else if record.len() > columns && record.width() > columns {
            (record.width(), "; put quotes round a cell that contains the delimiter")
        } else {
            return Ok(());
        };
        let cells = print::plural(cells as u64, "cell");
        Err(format!("{cells}, but the header on line {} has {columns}{remedy}", self.line))
    }
}

fn list(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let quoted = names.iter().take(SHOWN).map(|name| format!("`{}`", print::safe(name.as_ref())));
    let rest = (names.len() > SHOWN).then(|| format!("and {} more", names.len() - SHOWN));
    quoted.chain(rest).collect::<Vec<_>>().join(", ")
}
