//! Records that have been split into cells, stored side by side.

use super::decimal::DecimalMark;

#[derive(Debug, Default)]
pub(super) struct Records {
    /// Every cell, each followed by one byte that is not part of it.
    pub(super) text: String,
    /// For each record, where each of its cells starts, and then where another would.
    pub(super) bounds: Vec<u32>,
    heads: Vec<Head>,
    /// Empty, or beside `bounds` the numbers parsed ahead of need, with NaN for the rest.
    numbers: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Head {
    first_bound: u32,
    cells: u32,
    line: u64,
    starts_quoted: bool,
}

impl Records {
    pub(super) fn len(&self) -> usize {
        self.heads.len()
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.bounds.clear();
        self.heads.clear();
        self.numbers.clear();
    }

    /// Makes a record of the bounds from `first_bound` on.
    #[inline]
    pub(super) fn close(&mut self, first_bound: usize, line: u64, starts_quoted: bool) {
        let cells = (self.bounds.len() - first_bound - 1) as u32;
        self.heads.push(Head { first_bound: first_bound as u32, cells, line, starts_quoted });
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> Record<'_> {
        let head = &self.heads[index];
        let span = head.first_bound as usize..(head.first_bound + head.cells) as usize;
        Record {
            text: &self.text,
            bounds: &self.bounds[span.start..=span.end],
            numbers: self.numbers.get(span).unwrap_or_default(),
            head,
        }
    }

    pub(super) fn parse_numbers(&mut self, mark: DecimalMark, columns: &[usize]) {
        self.numbers.resize(self.bounds.len(), f64::NAN);
        for head in &self.heads {
            for column in columns.iter().filter(|&&column| column < head.cells as usize) {
                let at = head.first_bound as usize + column;
                let cell = self.bounds[at] as usize..self.bounds[at + 1] as usize - 1;
                self.numbers[at] = mark.parse_plain(&self.text[cell]).unwrap_or(f64::NAN);
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Record<'a> {
    text: &'a str,
    bounds: &'a [u32],
    numbers: &'a [f64],
    /// By reference, since a record with a `bool` in it is copied in pieces, which stalls.
    head: &'a Head,
}

impl<'a> Record<'a> {
    /// The line on which it starts, counted from 1.
    pub(super) fn line(&self) -> u64 {
        self.head.line
    }

    pub(super) fn starts_quoted(&self) -> bool {
        self.head.starts_quoted
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The cell without its padding. A cell past the end is empty.
    #[inline]
    pub(super) fn cell(&self, index: usize) -> &'a str {
        let Some(&[start, next]) = self.bounds.get(index..index + 2) else { return "" };
        let cell = &self.text[start as usize..next as usize - 1];
        match cell.as_bytes() {
            [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => cell,
            _ => trim(cell),
        }
    }

    #[inline]
    pub(super) fn parsed_number(&self, index: usize) -> Option<f64> {
        self.numbers.get(index).copied().filter(|number| !number.is_nan())
    }

    pub(super) fn cells(self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(move |index| self.cell(index))
    }

    /// The number of cells, not counting empty ones at the end.
    pub(super) fn width(&self) -> usize {
        (0..self.len()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }
}

/// Joining files leaves byte-order marks in the middle, so those count as padding.
#[inline(never)]
fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}')
}
