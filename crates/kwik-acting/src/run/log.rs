//! The log of a run, which grows in step with the saved run.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use kwik_rmax::{CopyStep, Run};
use kwik_runtime::{Draft, Located, Output, Result};
use kwik_table::Writer;
use kwik_task::Labels;
use serde::{Deserialize, Serialize};

const HEADER: [&str; 7] =
    ["state", "action", "reward", "next_state", "terminal", "episode", "step"];

/// Rows wait in memory for the next checkpoint, so a kill leaves the rows that the save has counted.
pub(super) struct Log<'a> {
    output: &'a Output,
    /// Each step with the number of its episode.
    waiting: Vec<(CopyStep, u64)>,
    /// The episodes begun, and the number of that under way in each copy of the environment.
    episodes: u64,
    under_way: Vec<u64>,
    /// Open from the first flush on, if the output is a pipe.
    pipe: Option<Draft>,
    written: u64,
}

/// How long a log was when its run was saved.
#[derive(Serialize, Deserialize)]
pub(super) struct LogLength {
    pub(super) path: PathBuf,
    bytes: u64,
}

impl LogLength {
    /// Whether the log has more, as when a kill came between writing it and saving.
    pub(super) fn is_passed(&self) -> bool {
        self.path.metadata().is_ok_and(|file| file.len() > self.bytes)
    }
}

impl<'a> Log<'a> {
    pub(super) fn new(output: &'a Output, run: &Run) -> Self {
        let (episodes, under_way) = (run.episodes(), vec![run.episodes().saturating_sub(1)]);
        Self { output, waiting: Vec::new(), episodes, under_way, pipe: None, written: 0 }
    }

    pub(super) fn add(&mut self, taken: &CopyStep) {
        self.under_way.resize(self.under_way.len().max(taken.copy + 1), 0);
        if taken.step == 0 {
            (self.under_way[taken.copy], self.episodes) =
                (self.episodes, self.episodes.saturating_add(1));
        }
        self.waiting.push((*taken, self.under_way[taken.copy]));
    }

    pub(super) fn is_full(&self) -> bool {
        self.waiting.len() > 1 << 20
    }

    fn rows(&mut self, labels: &Labels) -> Result<Vec<u8>> {
        let mut row = match self.written {
            0 => Writer::new(Vec::new(), &HEADER)?,
            _ => Writer::without_header(Vec::new()),
        };
        for (CopyStep { transition, step, .. }, episode) in self.waiting.drain(..) {
            row.label(&labels.state(transition.state))?;
            row.label(&labels.action(transition.state, transition.action))?;
            row.number(transition.reward)?;
            row.label(&labels.state(transition.next_state))?;
            row.boolean(transition.terminal)?;
            row.integer(episode)?;
            row.integer(step)?;
            row.end_row()?;
        }
        Ok(row.finish()?)
    }

    /// Writes the waiting rows. The first of them replace any older file.
    pub(super) fn flush(&mut self, labels: &Labels) -> Result<()> {
        let rows = self.rows(labels)?;
        if !self.output.is_replaceable() {
            let mut pipe = self.pipe.take().map_or_else(|| self.output.create(), Ok)?;
            pipe.write_all(&rows).and_then(|()| pipe.flush())?;
            self.pipe = Some(pipe);
        } else if self.written == 0 {
            self.output.write(|file| Ok(file.write_all(&rows)?))?;
        } else {
            self.append(&rows).at(format_args!("cannot write {}", self.output.path().display()))?;
        }
        self.written += rows.len() as u64;
        Ok(())
    }

    fn append(&self, rows: &[u8]) -> std::io::Result<()> {
        let mut file = File::options().append(true).open(self.output.path())?;
        // A full disk must not leave half a row.
        file.write_all(rows)
            .and_then(|()| file.sync_data())
            .inspect_err(|_| _ = file.set_len(self.written))
    }

    pub(super) fn length(&self) -> Option<LogLength> {
        let path =
            std::path::absolute(self.output.path()).ok().filter(|path| path.to_str().is_some())?;
        let is_older_file = self.written == 0 && path.exists();
        (self.output.is_replaceable() && !is_older_file)
            .then_some(LogLength { path, bytes: self.written })
    }
}
