//! A table's bytes: decoded, buffered, and split into records.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, anyhow};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::lexer::{self, Extent, Fault};
use super::records::Records;
use crate::{interrupt, limits, output, print};

/// How much is read at once, and so how far the reader can look ahead.
const CHUNK: usize = 1 << 18;
/// The fewest lines between two searches for unquoted lines. Some files have none.
const QUOTED_RUN: u64 = 32;

/// Follows a byte-order mark, or else `encoding`. UTF-8 passes through for the caller to check.
pub(crate) fn decode<R: Read>(bytes: R, encoding: Option<&'static Encoding>) -> impl Read + use<R> {
    DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

/// A place in the input, between two records.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    /// An index into the buffer, good until the next [`Source::read`].
    offset: usize,
    pub(super) line: u64,
    /// Whether the last line ended in CR, so that an LF here belongs to it.
    after_return: bool,
}

pub(super) struct Source {
    name: String,
    input: Box<dyn Read + Send>,
    /// Whether reading may have to wait for the writer, who may be waiting for our answer.
    is_live: bool,
    buffer: Vec<u8>,
    /// The start of the next record.
    next: Place,
    ended: bool,
}

impl Source {
    pub(super) fn open(path: &Path, encoding: Option<&'static Encoding>) -> anyhow::Result<Self> {
        if path == Path::new("-") {
            // It may be redirected from the very file that an output names.
            output::protect(Path::new("/dev/stdin"))?;
            return Ok(Self::new("standard input", decode(Stdin, encoding), true));
        }
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        output::protect(path)?;
        let is_live = !file.metadata().is_ok_and(|metadata| metadata.is_file());
        Ok(Self::new(&name, decode(file, encoding), is_live))
    }

    pub(super) fn new(name: &str, input: impl Read + Send + 'static, is_live: bool) -> Self {
        let next = Place { offset: 0, line: 1, after_return: false };
        let (name, input) = (name.into(), Box::new(input));
        Self { name, input, is_live, buffer: Vec::new(), next, ended: false }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn can_read_ahead(&self) -> bool {
        !self.is_live && !self.ended
    }

    pub(super) fn place(&self) -> Place {
        self.next
    }

    /// Goes on from a place that [`Source::peek`] returned.
    pub(super) fn seek(&mut self, place: Place) {
        self.next = place;
    }

    /// Waits for a record, and reads it with all that have arrived after it. At the end there are
    /// none.
    pub(super) fn read(&mut self, delimiter: u8, records: &mut Records) -> anyhow::Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.next.offset));
        let mut outcome = self.peek(self.next, delimiter, records)?;
        outcome.map_err(|fault| self.explain(self.next.line, fault))?;
        let mut plain_from = 0;
        // A later fault is met again, as the first record of the next call.
        while let Ok(Some(after)) = outcome {
            self.next = after;
            if after.line >= plain_from {
                let start = self.start_of(after);
                let plain =
                    lexer::split_plain(&self.buffer[start..], delimiter, after.line, records);
                self.next = self.after(start, after.line, plain);
                plain_from = after.line + QUOTED_RUN;
            }
            outcome = self.split(self.next, delimiter, records);
        }
        Ok(())
    }

    /// Reads just the record at `place`, without consuming it, and returns the place after it.
    pub(super) fn peek(
        &mut self,
        place: Place,
        delimiter: u8,
        records: &mut Records,
    ) -> anyhow::Result<Result<Option<Place>, Fault>> {
        loop {
            records.clear();
            let outcome = self.split(place, delimiter, records);
            let end = match outcome {
                Ok(Some(after)) => after.offset,
                Err(Fault::Incomplete { .. }) => self.buffer.len(),
                _ => return Ok(outcome),
            };
            // Line ends do not count, and there may be one on each side.
            if (end - place.offset) as u64 > limits::LINE_BYTES.max + 2 {
                records.clear();
                return Ok(outcome.and(Err(Fault::Incomplete { in_quotes: false })));
            }
            if outcome.is_ok() || self.ended {
                return Ok(outcome);
            }
            self.fill(place).with_context(|| format!("cannot read {}", self.name))?;
        }
    }

    /// The place after the line at `place`, whatever it holds, if its end has arrived.
    pub(super) fn skip_line(&self, place: Place) -> Option<Place> {
        let start = self.start_of(place);
        let length = self.buffer[start..].iter().position(|byte| b"\r\n".contains(byte))?;
        Some(self.after(start, place.line, Extent { bytes: length + 1, lines: 1 }))
    }

    fn start_of(&self, place: Place) -> usize {
        let line_feed = place.after_return && self.buffer.get(place.offset) == Some(&b'\n');
        place.offset + usize::from(line_feed)
    }

    #[inline(always)]
    fn split(
        &self,
        place: Place,
        delimiter: u8,
        records: &mut Records,
    ) -> Result<Option<Place>, Fault> {
        let start = self.start_of(place);
        if self.ended && start >= self.buffer.len() {
            return Ok(None);
        }
        let extent =
            lexer::split(&self.buffer[start..], (delimiter, place.line, self.ended), records)?;
        Ok(Some(self.after(start, place.line, extent)))
    }

    fn after(&self, start: usize, line: u64, extent: Extent) -> Place {
        let offset = start + extent.bytes;
        Place { offset, line: line + extent.lines, after_return: self.buffer[offset - 1] == b'\r' }
    }

    /// Reads more of the record that starts at `unfinished`.
    fn fill(&mut self, unfinished: Place) -> io::Result<()> {
        if !self.is_live {
            let mut chunk = self.input.by_ref().take(CHUNK as u64);
            self.ended = chunk.read_to_end(&mut self.buffer)? < CHUNK;
            return Ok(());
        }
        print::flush();
        let mut chunk = [0; 1 << 16];
        let length = self.input.read(&mut chunk)?;
        self.buffer.extend_from_slice(&chunk[..length]);
        self.ended = length == 0;
        if self.ended && interrupt::requested() {
            // Half a row is not a row.
            self.buffer.truncate(unfinished.offset);
        }
        Ok(())
    }

    pub(super) fn explain(&self, line: u64, fault: Fault) -> anyhow::Error {
        let message = match fault {
            Fault::Incomplete { in_quotes: true } => "a quote opens here and never closes".into(),
            Fault::Incomplete { in_quotes: false } => {
                format!("the line is over {}", limits::LINE_BYTES)
            }
            Fault::TextAfterQuote { cell } => format!(
                "column {cell} goes on after its closing quote; double any quote inside a quoted cell"
            ),
            Fault::NotUtf8 => {
                "this is not UTF-8 text; unpack it or save it as a UTF-8 CSV file, or \
                               name its encoding, as in --encoding windows-1252"
                    .into()
            }
        };
        anyhow!("{}, line {line}: {message}", self.name)
    }
}

/// Standard input, which ends early if the user asks to stop while it waits.
struct Stdin;

impl Read for Stdin {
    #[cfg(unix)]
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let (stdin, patience) = (io::stdin(), std::time::Duration::from_millis(100));
        while !crate::child::is_ready(&stdin, rustix::event::PollFlags::IN, patience)? {
            if interrupt::requested() {
                return Ok(0);
            }
        }
        // Not through std, whose own buffer would hide bytes from `poll`.
        Ok(rustix::io::retry_on_intr(|| rustix::io::read(&stdin, &mut *bytes))?)
    }

    #[cfg(not(unix))]
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        io::stdin().read(bytes)
    }
}
