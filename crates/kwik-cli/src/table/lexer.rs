//! Splitting bytes into records and cells.
//!
//! This is RFC 4180 with any line end and with padding round cells. Unlike the `csv` crate it
//! refuses a quote that never closes, which would silently swallow the rows after it.

use memchr::{memchr, memchr3, memrchr2};

use super::records::Records;

/// Bytes searched for delimiters at once.
const STRETCH: usize = u64::BITS as usize;

/// What records took up, with their line ends.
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
    let extent = split_cells(bytes, delimiter, ended, records);
    if extent.is_ok() {
        let starts_quoted = bytes.iter().find(|&&byte| byte != b' ') == Some(&b'"');
        records.close(first_bound, line, starts_quoted);
    } else {
        records.text.truncate(first_byte);
        records.bounds.truncate(first_bound);
    }
    extent
}

/// Adds the whole lines at the start of `bytes` that have no quotes, as [`split`] would one by one.
///
/// Cells and lines are too short for a search, a UTF-8 check and a copy each.
pub(super) fn split_plain(bytes: &[u8], delimiter: u8, line: u64, records: &mut Records) -> Extent {
    let plain = if delimiter == b' ' { "" } else { plain_lines(bytes) };
    let (bytes, first) = (plain.as_bytes(), records.text.len());
    let (mut first_bound, mut lines) = (records.bounds.len(), 0);
    records.text.push_str(plain);
    records.bounds.push(first as u32);
    for (index, stretch) in bytes.chunks(STRETCH).enumerate() {
        let mut found = cell_ends(stretch, delimiter);
        while found != 0 {
            let at = index * STRETCH + found.trailing_zeros() as usize;
            let next = (first + at + 1) as u32;
            found &= found - 1;
            if bytes[at] == delimiter {
                records.bounds.push(next);
            } else if bytes[..=at].ends_with(b"\r\n") {
                records.bounds[first_bound] = next;
            } else {
                records.bounds.push(next);
                records.close(first_bound, line + lines, false);
                (first_bound, lines) = (records.bounds.len(), lines + 1);
                records.bounds.push(next);
            }
        }
    }
    records.bounds.pop();
    Extent { bytes: bytes.len(), lines }
}

/// The whole lines before the first quote or the first byte that is not UTF-8.
fn plain_lines(bytes: &[u8]) -> &str {
    let unquoted = &bytes[..memchr(b'"', bytes).unwrap_or(bytes.len())];
    let lines = &bytes[..memrchr2(b'\n', b'\r', unquoted).map_or(0, |last| last + 1)];
    str::from_utf8(lines).unwrap_or_else(|error| plain_lines(&lines[..error.valid_up_to()]))
}

/// One bit for each of up to [`STRETCH`] bytes.
#[inline]
fn cell_ends(bytes: &[u8], delimiter: u8) -> u64 {
    // Multiplying by this moves the lowest bit of each byte into the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; STRETCH];
    for (flag, &byte) in flags.iter_mut().zip(bytes) {
        *flag = u8::from((byte == delimiter) | (byte == b'\n') | (byte == b'\r'));
    }
    let eights = flags.as_chunks().0.iter().map(|&eight| u64::from_le_bytes(eight));
    eights.rev().fold(0, |found, eight| found << 8 | eight.wrapping_mul(GATHER) >> 56)
}

fn split_cells(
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
        fn lines_without_quotes_split_at_every_delimiter_and_line_end(
            lines in prop::collection::vec(
                ("[,,a1 é\u{2c2c}-]{1,100}", prop::sample::select(vec!["\n", "\r", "\r\n"])),
                0..6,
            ),
            rest in prop::sample::select(vec![&b""[..], b"half,a", b"a,\"b\"\nc\n", b"a,\xff\nc\n"]),
        ) {
            let text: String = lines.iter().flat_map(|(line, end)| [line, *end]).collect();
            let (mut together, mut singly) = (Records::default(), Records::default());
            let extent = split_plain(&[text.as_bytes(), rest].concat(), b',', 0, &mut together);
            prop_assert_eq!(extent, Extent { bytes: text.len(), lines: lines.len() as u64 });
            prop_assert_eq!(together.len(), lines.len());
            for (index, (line, _)) in lines.iter().enumerate() {
                split(line.as_bytes(), (b',', index as u64, true), &mut singly).unwrap();
                for record in [together.get(index), singly.get(index)] {
                    prop_assert_eq!(record.line(), index as u64);
                    prop_assert!(record.cells().eq(line.split(',').map(str::trim)));
                }
            }
        }
    }
}
