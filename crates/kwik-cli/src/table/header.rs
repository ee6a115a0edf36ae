//! Finding the header under any title, and with it the delimiter and the shape of a row.

use anyhow::{anyhow, bail};

use super::lexer::Record;
use super::source::{Place, Source};
use super::{cells, decimal};
use crate::print;

/// How many lines of titles and notes may stand above the header.
const SEARCHED_LINES: usize = 100;
const DELIMITERS: [u8; 5] = *b",;\t| ";

/// A column that the caller expects. Case, spaces, `_`, `-` and `.` do not matter in its name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Name<'a> {
    name: &'a str,
    aliases: &'a [&'a str],
    required: bool,
    may_be_left_off: bool,
}

impl<'a> Name<'a> {
    pub(crate) const fn required(name: &'a str) -> Self {
        Self { name, aliases: &[], required: true, may_be_left_off: false }
    }

    pub(crate) const fn optional(name: &'a str) -> Self {
        Self { required: false, ..Self::required(name) }
    }

    /// Other names for it, tried in order if the file lacks its own.
    pub(crate) const fn or(self, aliases: &'a [&'a str]) -> Self {
        Self { aliases, ..self }
    }

    /// Lets a row end before this column, where it comes last. Other short rows are errors.
    pub(crate) const fn may_be_left_off(self) -> Self {
        Self { may_be_left_off: true, ..self }
    }

    fn positions(&self, names: &[String]) -> Vec<usize> {
        let mut spellings = std::iter::once(&self.name).chain(self.aliases);
        spellings
            .find_map(|name| Some(positions(name, names)).filter(|found| !found.is_empty()))
            .unwrap_or_default()
    }
}

/// The columns with exactly this name or, failing that, with another spelling of it.
fn positions(name: &str, names: &[String]) -> Vec<usize> {
    let matching = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|&index| is_match(&names[index])).collect()
    };
    let (exact, wanted) = (matching(&|other| other == name), key(name));
    if exact.is_empty() { matching(&|other| key(other) == wanted) } else { exact }
}

/// What is left of a name once spelling is set aside. NumPy starts a header with `#`.
pub(super) fn key(name: &str) -> String {
    let name = cells::text(name.trim_start_matches('#')).to_lowercase();
    name.replace(|character: char| character.is_whitespace() || "_-.".contains(character), "")
}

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

/// One way to read one line as the header.
struct Candidate {
    header: Header,
    after: Place,
    missing: usize,
    /// Expected names found, then named columns: the more, the likelier.
    merit: (usize, usize),
    is_numeric: bool,
}

impl Header {
    /// Leaves `source` at the first row.
    pub(super) fn find(source: &mut Source, wanted: &[Name<'_>]) -> anyhow::Result<Self> {
        let Candidate { mut header, after, .. } = search(source, wanted)?;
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
        let mut first = Record::default();
        while let Ok(Some(after)) = source.peek(source.place(), self.delimiter, &mut first)? {
            if self.is_filler(&first) {
                source.seek(after);
                continue;
            }
            if first.width() == self.names.len() + 1 && !self.names[0].is_empty() {
                let counting = (first.cell(0) == "1").then_some(RowNames::Counting);
                self.row_names = first.starts_quoted.then_some(RowNames::Quoted).or(counting);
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

    /// An empty row, a `#` comment, or the header again where files were joined.
    #[inline]
    pub(super) fn is_filler(&self, record: &Record) -> bool {
        let first = record.cell(0);
        (first.is_empty() && record.width() == 0)
            || (first.starts_with("# ") && record.width() == 1)
            || (first == self.names[0]
                && record.cells().eq(&self.names)
                && self.names.iter().any(|name| !name.is_empty() && !decimal::is_number(name)))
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

/// The first line that has every required name or, if there is none, the nearest miss.
fn search(source: &mut Source, wanted: &[Name<'_>]) -> anyhow::Result<Candidate> {
    let any_required = wanted.iter().any(|name| name.required);
    let (mut place, mut nearest, mut first_fault) = (source.place(), None::<Candidate>, None);
    for _ in 0..SEARCHED_LINES {
        let candidate = match read_line(source, place, wanted)? {
            Ok(Some(candidate)) => candidate,
            Ok(None) => break,
            Err(fault) => {
                first_fault.get_or_insert_with(|| source.explain(place.line, fault));
                // A title need not be valid CSV.
                match source.skip_line(place) {
                    Some(after) => place = after,
                    None => break,
                }
                continue;
            }
        };
        place = candidate.after;
        let (found, named) = candidate.merit;
        if candidate.missing == 0 && (any_required || found > 0 || named > 1) {
            return Ok(candidate);
        }
        let is_data = candidate.is_numeric && (named > 1 || !any_required);
        if nearest.as_ref().map_or(named > 0, |nearest| candidate.merit > nearest.merit) {
            nearest = Some(candidate);
        }
        if is_data {
            break;
        }
    }
    match (nearest, first_fault) {
        (Some(nearest), fault) if fault.is_none() || nearest.merit.0 > 0 => Ok(nearest),
        (_, Some(fault)) => Err(fault),
        _ => bail!("{} is empty", source.name()),
    }
}

/// Reads a line with whichever delimiter suits it best.
fn read_line(
    source: &mut Source,
    place: Place,
    wanted: &[Name<'_>],
) -> anyhow::Result<Result<Option<Candidate>, super::lexer::Fault>> {
    let required = wanted.iter().filter(|name| name.required).count();
    let (mut best, mut record) = (Ok(None::<Candidate>), Record::default());
    for delimiter in DELIMITERS {
        let after = match source.peek(place, delimiter, &mut record)? {
            Ok(Some(after)) => after,
            Ok(None) => break,
            Err(fault) => {
                best = best.and_then(|best| best.map(Some).ok_or(fault));
                continue;
            }
        };
        let names: Vec<String> = record.cells().map(|cell| cells::text(cell).into()).collect();
        let found: Vec<_> =
            wanted.iter().filter(|name| !name.positions(&names).is_empty()).collect();
        // Any sentence splits at its spaces, so that reading needs strong support.
        if delimiter == b' ' && found.len() < 3 {
            continue;
        }
        let is_name = |name: &&String| name.bytes().any(|byte| !DELIMITERS.contains(&byte));
        let named = || names.iter().filter(is_name);
        let merit = (found.len(), named().count());
        if !matches!(&best, Ok(Some(best)) if best.merit >= merit) {
            best = Ok(Some(Candidate {
                missing: required - found.iter().filter(|name| name.required).count(),
                is_numeric: merit.1 > 0 && named().all(|name| decimal::is_number(name)),
                header: Header {
                    delimiter,
                    names,
                    expected: Vec::new(),
                    line: place.line,
                    fewest_cells: 0,
                    row_names: None,
                },
                after,
                merit,
            }));
        }
    }
    Ok(best)
}

pub(super) fn list(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let quoted = names.iter().take(SHOWN).map(|name| format!("`{}`", print::safe(name.as_ref())));
    let rest = (names.len() > SHOWN).then(|| format!("and {} more", names.len() - SHOWN));
    quoted.chain(rest).collect::<Vec<_>>().join(", ")
}
