//! Splitting bytes into the cells of one record.
//!
//! This is RFC 4180 with any line end and with padding round cells. Unlike the `csv` crate it
//! refuses a quote that never closes, which would silently swallow the rows after it.

use memchr::{memchr, memchr3};

use super::records::{Head, Records};

/// Bytes searched for delimiters at once.
const STRETCH: usize = u32::BITS as usize;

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

/// Adds the record at the start of `bytes`, which is `line`. `ended` says that no more will come.
///
/// A record ends at the first CR or LF outside quotes. The LF of a CRLF is left to the caller,
/// since waiting to see whether one follows would stall a pipe.
#[inline(always)]
pub(super) fn split(
    bytes: &[u8],
    (delimiter, line, ended): (u8, u64, bool),
    records: &mut Records,
) -> Result<Extent, Fault> {
    let (first_byte, first_bound) = (records.text.len(), records.bounds.len());
    records.bounds.push(first_byte as u32);
    let (extent, starts_quoted) = match memchr3(b'\n', b'\r', b'"', bytes) {
        Some(end) if bytes[end] != b'"' && delimiter != b' ' && end + STRETCH < bytes.len() => {
            (split_plain(bytes, end + 1, delimiter, records), false)
        }
        _ => (
            split_any(bytes, delimiter, ended, records),
            bytes.iter().find(|&&byte| byte != b' ') == Some(&b'"'),
        ),
    };
    if extent.is_ok() {
        let cells = (records.bounds.len() - first_bound - 1) as u32;
        records.heads.push(Head { first_bound: first_bound as u32, cells, line, starts_quoted });
    } else {
        records.text.truncate(first_byte);
        records.bounds.truncate(first_bound);
    }
    extent
}

/// Splits the first `length` bytes, a whole line with no quotes. [`STRETCH`] more follow them.
#[inline]
fn split_plain(
    bytes: &[u8],
    length: usize,
    delimiter: u8,
    records: &mut Records,
) -> Result<Extent, Fault> {
    let first = records.text.len();
    records.text.push_str(text(&bytes[..length])?);
    // Cells are too short for a search each, and their lengths are hard to predict.
    for (at, stretch) in (0..length).step_by(STRETCH).zip(bytes.as_chunks().0) {
        let mut found =
            delimiters(stretch, delimiter) & u32::MAX >> (at + STRETCH).saturating_sub(length);
        while found != 0 {
            records.bounds.push((first + at) as u32 + found.trailing_zeros() + 1);
            found &= found - 1;
        }
    }
    records.bounds.push((first + length) as u32);
    Ok(Extent { bytes: length, lines: 1 })
}

/// One bit for each byte.
#[inline]
fn delimiters(bytes: &[u8; STRETCH], delimiter: u8) -> u32 {
    // Multiplying by this moves the lowest bit of each byte into the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let flags = bytes.map(|byte| u8::from(byte == delimiter));
    let eights = flags.as_chunks().0.iter().map(|&eight| u64::from_le_bytes(eight));
    eights.rev().fold(0, |found, eight| found << 8 | (eight.wrapping_mul(GATHER) >> 56) as u32)
}

fn split_any(
    bytes: &[u8],
    delimiter: u8,
    ended: bool,
    records: &mut Records,
) -> Result<Extent, Fault> {
    let ends_cell = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
    let skip_spaces = |from: usize| from + bytes[from..].iter().take_while(|&&b| b == b' ').count();
    let (mut at, mut lines, mut cell) = (0, 1, 0);
    loop {
        (at, cell) = (skip_spaces(at), cell + 1);
        let mut unquoted: &[u8] = &[];
        if bytes.get(at) == Some(&b'"') {
            let start = records.text.len();
            at = unquote(bytes, at + 1, &mut records.text)?;
            lines += line_ends(&records.text.as_bytes()[start..]);
            at = if delimiter == b' ' { at } else { skip_spaces(at) };
            if bytes.get(at).is_some_and(|&byte| !ends_cell(byte)) {
                return Err(Fault::TextAfterQuote { cell });
            }
        } else {
            let length = memchr3(delimiter, b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at);
            unquoted = &bytes[at..at + length];
            at += length;
        }
        if at == bytes.len() && !ended {
            return Err(Fault::Incomplete { in_quotes: false });
        }
        records.text.push_str(text(unquoted)?);
        records.text.push(',');
        records.bounds.push(records.text.len() as u32);
        if bytes.get(at) != Some(&delimiter) {
            return Ok(Extent { bytes: bytes.len().min(at + 1), lines });
        }
        at += 1;
    }
}

/// Copies a quoted cell that starts at `at`, and returns the place after its closing quote.
fn unquote(bytes: &[u8], mut at: usize, into: &mut String) -> Result<usize, Fault> {
    loop {
        let quote = at + memchr(b'"', &bytes[at..]).ok_or(Fault::Incomplete { in_quotes: true })?;
        into.push_str(text(&bytes[at..quote])?);
        if bytes.get(quote + 1) != Some(&b'"') {
            return Ok(quote + 1);
        }
        into.push('"');
        at = quote + 2;
    }
}

#[inline]
fn text(bytes: &[u8]) -> Result<&str, Fault> {
    str::from_utf8(bytes).map_err(|_| Fault::NotUtf8)
}

fn line_ends(text: &[u8]) -> u64 {
    let ends_line = |at: &usize| match text[*at] {
        b'\r' => text.get(at + 1) != Some(&b'\n'),
        byte => byte == b'\n',
    };
    (0..text.len()).filter(ends_line).count() as u64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn a_line_without_quotes_splits_at_every_delimiter(line in "[,,a1 é\u{2c2c}-]{0,200}") {
            let mut records = Records::default();
            // With nothing after it, it takes the general path.
            for bytes in [format!("{line}\n{}", ",".repeat(STRETCH)), line.clone()] {
                split(bytes.as_bytes(), (b',', 1, true), &mut records).unwrap();
                let cells = records.get(records.len() - 1).cells();
                prop_assert!(cells.eq(line.split(',').map(str::trim)));
            }
        }
    }
}
