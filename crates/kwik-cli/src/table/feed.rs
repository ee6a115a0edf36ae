//! Batches of records. A large file is split on a second thread while the first uses the rows.

use std::sync::mpsc::{self, Receiver, Sender, TrySendError};

use anyhow::Context;

use super::decimal::DecimalMark;
use super::records::Records;
use super::source::Source;

const BATCHES_AHEAD: usize = 3;

#[derive(Default)]
pub(super) struct Batch {
    pub(super) records: Records,
    /// How the input ends after these records, if it does.
    pub(super) ending: Option<anyhow::Result<()>>,
}

/// The columns that have been read as numbers, and their decimal mark.
pub(super) type Numeric = Option<(DecimalMark, Vec<usize>)>;

pub(super) struct Feed {
    /// Until the second thread takes it.
    source: Option<Source>,
    delimiter: u8,
    channels: Option<Channels>,
}

struct Channels {
    ready: Receiver<Batch>,
    used: Sender<(Batch, Numeric)>,
}

impl Feed {
    /// Also returns the first batch.
    pub(super) fn new(mut source: Source, delimiter: u8) -> (Self, Batch) {
        let mut batch = Batch::default();
        batch.refill(&mut source, delimiter);
        (Self { source: Some(source), delimiter, channels: None }, batch)
    }

    /// Replaces a batch that has been used up by the next.
    pub(super) fn advance(&mut self, batch: &mut Batch, numeric: Numeric) -> anyhow::Result<()> {
        let may_hurry =
            |source: &mut Source| source.can_read_ahead() && rayon::current_num_threads() > 1;
        if let Some(source) = self.source.take_if(may_hurry) {
            self.read_ahead(source)?;
        }
        if let Some(source) = &mut self.source {
            batch.refill(source, self.delimiter);
        } else if let Some(Channels { ready, used }) = &self.channels {
            // The thread has gone once it has sent the last batch.
            _ = used.send((std::mem::replace(batch, ready.recv()?), numeric));
        }
        Ok(())
    }

    fn read_ahead(&mut self, mut source: Source) -> anyhow::Result<()> {
        let (sender, ready) = mpsc::sync_channel(BATCHES_AHEAD);
        let (used, returned) = mpsc::channel::<(Batch, Numeric)>();
        let delimiter = self.delimiter;
        let work = move || {
            let mut goes_on = true;
            while goes_on {
                let (mut batch, numeric) = returned.try_recv().unwrap_or_default();
                batch.refill(&mut source, delimiter);
                goes_on = batch.ending.is_none();
                goes_on &= match sender.try_send(batch) {
                    // The other thread is the slower, so this one takes on some of its work.
                    Err(TrySendError::Full(mut batch)) => {
                        if let Some((mark, columns)) = numeric {
                            batch.records.parse_numbers(mark, &columns);
                        }
                        sender.send(batch).is_ok()
                    }
                    sent => sent.is_ok(),
                };
            }
        };
        std::thread::Builder::new().spawn(work).context("cannot start a thread to read ahead")?;
        self.channels = Some(Channels { ready, used });
        Ok(())
    }
}

impl Batch {
    fn refill(&mut self, source: &mut Source, delimiter: u8) {
        self.ending = match source.read(delimiter, &mut self.records) {
            Ok(()) if self.records.len() > 0 => None,
            ending => Some(ending),
        };
    }
}
