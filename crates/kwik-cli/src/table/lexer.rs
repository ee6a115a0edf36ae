//! Splitting bytes into the cells of one record.
//!
//! This is RFC 4180 with any line end and with padding round cells. Unlike the `csv` crate it
//! refuses a quote that never closes, which would silently swallow the rows after it.

use std::ops::Range;

use memchr::{memchr, memchr3};

#[derive(Debug, Default)]
pub(super) struct Record {
    text: String,
    cells: Vec<Range<usize>>,
    /// The line on which it starts, counted from 1.
    pub(super) line: u64,
    pub(super) starts_quoted: bool,
}

impl Record {
    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }

    /// The cell without its padding. A cell past the end is empty.
    #[inline]
    pub(super) fn cell(&self, index: usize) -> &str {
        let cell = self.cells.get(index).map_or("", |range| &self.text[range.clone()]);
        match cell.as_bytes() {
            [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => cell,
            // Joining files leaves byte-order marks in the middle.
            _ => {
                cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}')
            }
        }
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.cell(index))
    }

    /// The number of cells, not counting empty ones at the end.
    pub(super) fn width(&self) -> usize {
        (0..self.len()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }
}

/// What a record took up, with its line end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Extent {
    pub(super) bytes: usize,
    pub(super) lines: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    /// The record goes on past the bytes that have arrived.
    Incomplete {
        in_quotes: bool,
    },
    TextAfterQuote {
        cell: usize,
    },
    NotUtf8,
}

/// Reads the record at the start of `bytes`. `ended` says that no more bytes will come.
///
/// A record ends at the first CR or LF outside quotes. The LF of a CRLF is left to the caller,
/// since waiting to see whether one follows would stall a pipe.
pub(super) fn split(
    bytes: &[u8],
    delimiter: u8,
    ended: bool,
    record: &mut Record,
) -> Result<Extent, Fault> {
    let mut text = std::mem::take(&mut record.text).into_bytes();
    text.clear();
    record.cells.clear();
    record.starts_quoted = false;
    let ends_cell = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
    let skip = |from: usize, wanted: &dyn Fn(u8) -> bool| {
        from + bytes[from..].iter().take_while(|&&byte| wanted(byte)).count()
    };
    // Unquoted stretches are copied whole: `bytes[copied..]` is what `text` does not hold yet.
    let (mut at, mut copied, mut lines) = (0, 0, 1);
    loop {
        while bytes.get(at) == Some(&b' ') {
            at += 1;
        }
        if bytes.get(at) == Some(&b'"') {
            record.starts_quoted |= record.cells.is_empty();
            text.extend_from_slice(&bytes[copied..at]);
            let start = text.len();
            at = unquote(bytes, at + 1, &mut text).ok_or(Fault::Incomplete { in_quotes: true })?;
            lines += line_ends(&text[start..]);
            record.cells.push(start..text.len());
            copied = at;
            at = skip(at, &|byte| byte == b' ' && delimiter != b' ');
            if bytes.get(at).is_some_and(|&byte| !ends_cell(byte)) {
                return Err(Fault::TextAfterQuote { cell: record.cells.len() });
            }
        } else {
            let start = text.len() + at - copied;
            let length = memchr3(delimiter, b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at);
            record.cells.push(start..start + length);
            at += length;
        }
        match bytes.get(at) {
            Some(&byte) if byte == delimiter => at += 1,
            None if !ended => return Err(Fault::Incomplete { in_quotes: false }),
            _ => break,
        }
    }
    text.extend_from_slice(&bytes[copied..at]);
    record.text = String::from_utf8(text).map_err(|_| Fault::NotUtf8)?;
    Ok(Extent { bytes: bytes.len().min(at + 1), lines })
}

/// Copies a quoted cell that starts at `at`, and returns the place after its closing quote.
fn unquote(bytes: &[u8], mut at: usize, text: &mut Vec<u8>) -> Option<usize> {
    loop {
        let quote = at + memchr(b'"', &bytes[at..])?;
        text.extend_from_slice(&bytes[at..quote]);
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some(quote + 1);
        }
        text.push(b'"');
        at = quote + 2;
    }
}

fn line_ends(text: &[u8]) -> u64 {
    let ends_line = |at: &usize| match text[*at] {
        b'\r' => text.get(at + 1) != Some(&b'\n'),
        byte => byte == b'\n',
    };
    (0..text.len()).filter(ends_line).count() as u64
}
