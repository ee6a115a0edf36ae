//! Everything that kwik shows on a terminal.
//!
//! Results go to standard output, and notes, warnings and progress to standard error. No write
//! panics, and no text from a user's file can steer the terminal.

use std::fmt::{Arguments, Display};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use anyhow::Context;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use kwik_report::escape_controls;
use serde::Serialize;

static BUFFER: LazyLock<Mutex<BufWriter<io::Stdout>>> = LazyLock::new(|| {
    let capacity = if io::stdout().is_terminal() { 0 } else { 1 << 16 };
    Mutex::new(BufWriter::with_capacity(capacity, io::stdout()))
});
static FAILURE: OnceLock<io::ErrorKind> = OnceLock::new();
static DIVERTED: AtomicBool = AtomicBool::new(false);

/// Standard output as a writer, in order with what `say!` prints.
#[derive(Debug)]
pub(crate) struct Stdout;

impl Stdout {
    fn attempt(action: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        if let Some(&kind) = FAILURE.get() {
            return Err(kind.into());
        }
        let mut buffer = BUFFER.lock().unwrap_or_else(PoisonError::into_inner);
        action(&mut *buffer).inspect_err(|error| _ = FAILURE.set(error.kind()))
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Self::attempt(|out| out.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Self::attempt(|out| out.flush())
    }
}

/// Leaves standard output to a file's contents: from here on, `say!` prints on standard error.
pub(crate) fn divert() {
    DIVERTED.store(true, Relaxed);
}

pub(crate) fn line(text: Arguments<'_>) {
    if DIVERTED.load(Relaxed) {
        return aside(text);
    }
    _ = Stdout.write_all(escape_controls(&format!("{text}\n")).as_bytes());
}

pub(crate) fn summary(summary: &kwik_report::Summary) {
    if let Some(text) = summary.render(kwik_report::Spelling::Flags).strip_suffix('\n') {
        line(format_args!("{text}"));
    }
}

/// Prints the one value that `--json` promises.
pub(crate) fn json(value: &impl Serialize) -> anyhow::Result<()> {
    let mut text = serde_json::to_vec_pretty(value)?;
    text.push(b'\n');
    _ = Stdout.write_all(&text);
    Ok(())
}

/// Hands over what is buffered. Call it before waiting for anyone who may be waiting for us.
pub(crate) fn flush() {
    _ = Stdout.flush();
}

/// Whether standard output takes nothing more, as after `| head`.
pub(crate) fn closed() -> bool {
    FAILURE.get().is_some()
}

/// Flushes, and reports any write that failed along the way.
pub(crate) fn finish() -> anyhow::Result<()> {
    Stdout.flush().context("cannot write to standard output")
}

pub(crate) fn note(message: impl Display) {
    aside(format_args!("note: {message}"));
}

pub(crate) fn warning(message: impl Display) {
    aside(format_args!("warning: {message}"));
}

pub(crate) fn error(message: impl Display) {
    aside(format_args!("error: {message}"));
}

/// Prints a line on standard error.
pub(crate) fn aside(text: impl Display) {
    flush();
    let text = format!("{text}\n");
    // There is nowhere left to report a failure of standard error.
    BARS.suspend(|| _ = io::stderr().write_all(escape_controls(&text).as_bytes()));
}

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A progress bar, drawn only on a terminal. Threads may share it.
/// Dropping it clears it.
#[derive(Debug)]
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// Counts `unit`s, such as "steps", towards a total if there is one.
    pub(crate) fn new(unit: &'static str, total: Option<u64>) -> Self {
        let (bar, template) = match total {
            Some(total) => (
                ProgressBar::new(total),
                "{bar:24} {human_pos}/{human_len} {prefix}, {eta} left  {wide_msg}",
            ),
            None => (
                ProgressBar::no_length(),
                "{spinner} {human_pos} {prefix} in {elapsed}  {wide_msg}",
            ),
        };
        let bar = BARS.add(bar.with_finish(ProgressFinish::AndClear));
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style);
        }
        Self(bar.with_prefix(unit))
    }

    /// A sign of life during one long call.
    pub(crate) fn spinner(activity: &'static str) -> Self {
        let bar = BARS.add(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
        bar.enable_steady_tick(std::time::Duration::from_millis(120));
        Self(bar.with_message(activity))
    }
}

impl kwik_jobs::Progress for Progress {
    fn advance(&self, amount: u64) {
        self.0.inc(amount);
    }

    fn message(&self, text: &str) {
        self.0.set_message(text.to_owned());
    }
}

/// `println!` that cannot panic and escapes control characters.
#[macro_export]
macro_rules! say {
    () => {
        $crate::print::line(format_args!(""))
    };
    ($($argument:tt)*) => {
        $crate::print::line(format_args!($($argument)*))
    };
}
