//! The one argument that every job shares, and how a job reaches whoever is waiting for it.

use std::fmt::{self, Display};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use kwik_report::{OptionName, Spelling};
use kwik_table::{DecimalMark, Encoding, Notice, Reading};

use crate::claims::{Claims, Use};
use crate::cleanup::Cleanups;
use crate::error::{Error, Result};
use crate::memory::{MemoryLimit, default_memory};

/// What a job needs from its caller besides its options: someone to tell, how to read tables, and
/// how much memory to allow.
///
/// It remembers the files that a job reads and writes, so that no output lands on another of them.
/// Make a new one for each job. Clones are the same context.
#[derive(Clone)]
pub struct Context {
    pub(crate) monitor: Arc<dyn Monitor>,
    pub(crate) spelling: Spelling,
    #[cfg_attr(not(feature = "reports"), expect(dead_code))]
    pub(crate) command: String,
    pub(crate) claims: Claims,
    pub(crate) cleanups: Cleanups,
    reading: Reading,
    max_memory: Option<MemoryLimit>,
    threads: Option<usize>,
}

impl Context {
    /// A context that reports to `monitor`. With `()`, it reports to nobody.
    pub fn new(monitor: impl Monitor + 'static) -> Self {
        Self {
            monitor: Arc::new(monitor),
            spelling: Spelling::default(),
            command: String::new(),
            claims: Claims::default(),
            cleanups: Cleanups::default(),
            reading: Reading::new(),
            max_memory: None,
            threads: None,
        }
    }

    /// Says how notes, results and reports name options.
    #[must_use]
    pub fn with_spelling(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    /// Gives the command or call that a report shows as its origin.
    #[must_use]
    pub fn with_command(self, command: impl Into<String>) -> Self {
        Self { command: command.into(), ..self }
    }

    /// Names the encoding of tables that have no byte-order mark. The default is UTF-8.
    #[must_use]
    pub fn with_encoding(self, encoding: Option<Encoding>) -> Self {
        Self { reading: self.reading.with_encoding(encoding), ..self }
    }

    /// Names the decimal mark of tables. By default each file must show its own.
    #[must_use]
    pub fn with_decimal(self, decimal: Option<DecimalMark>) -> Self {
        Self { reading: self.reading.with_decimal(decimal), ..self }
    }

    /// Refuses work estimated to need more. The default is three quarters of the machine's memory.
    #[must_use]
    pub fn with_max_memory(self, max_memory: Option<MemoryLimit>) -> Self {
        Self { max_memory, ..self }
    }

    /// Limits the threads of a job that starts its own. By default it has as many as rayon's pool.
    #[must_use]
    pub fn with_threads(self, threads: Option<usize>) -> Self {
        Self { threads, ..self }
    }

    /// See [`Self::with_threads`].
    pub fn threads(&self) -> Option<usize> {
        self.threads
    }

    /// Gives standard output to one option, so that it carries that option's file or value alone.
    ///
    /// # Errors
    /// If another option has it.
    pub fn claim_standard_output(&self, option: OptionName) -> Result<()> {
        self.claims.standard_output(option)
    }

    /// The option that standard output has been given to, if any.
    pub fn standard_output_owner(&self) -> Option<OptionName> {
        self.claims.standard_output_owner()
    }

    /// Kills the job's child processes and removes its temporary files. It is for a process that is
    /// about to exit without unwinding.
    pub fn abandon(&self) {
        self.cleanups.run();
    }

    /// Says how something was understood.
    pub fn note(&self, text: impl Display) {
        self.monitor.note(&self.spell(text));
    }

    /// Says that something may not be what the user meant.
    pub fn warning(&self, text: impl Display) {
        self.monitor.warning(&self.spell(text));
    }

    /// See [`Monitor::progress`].
    pub fn progress(&self, unit: &'static str, total: Option<u64>) -> Box<dyn Progress> {
        self.monitor.progress(unit, total)
    }

    /// See [`Monitor::busy`].
    pub fn busy(&self, activity: &'static str) -> Box<dyn Progress> {
        self.monitor.busy(activity)
    }

    /// Registers a file that is read other than as an [`Input`](crate::Input).
    ///
    /// # Errors
    /// If it is also an output.
    pub fn claim_input(&self, path: &Path) -> Result<()> {
        self.claims.register(path, Use::Input)
    }

    /// See [`Monitor::can_stop`].
    pub fn can_stop(&self) {
        self.monitor.can_stop();
    }

    /// Whether the user has asked to stop.
    #[inline]
    pub fn should_stop(&self) -> bool {
        self.monitor.should_stop()
    }

    /// Lets a job's threads end with it.
    ///
    /// # Errors
    /// Once the job has been [abandoned](Self::abandon).
    pub fn check_wanted(&self) -> std::io::Result<()> {
        if self.cleanups.have_run() { Err(std::io::Error::other("interrupted")) } else { Ok(()) }
    }

    /// Text as the user should read it, for where no summary or page will spell it, as in JSON.
    pub fn spell(&self, text: impl Display) -> String {
        self.spelling.spell(&text.to_string()).into_owned()
    }

    /// Refuses work before it allocates. The estimate is a float so that products cannot overflow.
    ///
    /// # Errors
    /// If `what` needs more bytes than are allowed.
    pub fn check_memory(&self, what: &str, needed: f64) -> Result<()> {
        let allowed = self.max_memory.map_or_else(default_memory, |limit| limit.0);
        if needed <= allowed {
            Ok(())
        } else {
            Err(Error::Memory { what: what.into(), needed, allowed })
        }
    }

    /// How tables are read, with their notes passed on to the monitor.
    pub fn reading(&self) -> Reading {
        let context = self.clone();
        self.reading.clone().with_listener(move |notice| match notice {
            Notice::Note(text) => context.note(text),
            Notice::Warning(text) => context.warning(text),
        })
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new(())
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Context").field("reading", &self.reading).finish_non_exhaustive()
    }
}

/// A front end's side of a job. By default nothing is shown and nothing is stopped.
///
/// A job may call these from several threads.
pub trait Monitor: Send + Sync {
    /// Says how something was understood.
    fn note(&self, _text: &str) {}

    /// Says that something may not be what the user meant.
    fn warning(&self, _text: &str) {}

    /// Begins a count of `unit`s, such as "steps", towards a total if there is one. It ends when
    /// the value is dropped.
    fn progress(&self, _unit: &'static str, _total: Option<u64>) -> Box<dyn Progress> {
        Box::new(())
    }

    /// Begins an activity, such as "fitting", that has no steps to count. It ends when the value is
    /// dropped.
    fn busy(&self, _activity: &'static str) -> Box<dyn Progress> {
        Box::new(())
    }

    /// Says that from here on the job heeds [`Monitor::should_stop`], and returns what it has.
    fn can_stop(&self) {}

    /// Whether the user has asked to stop. It may be called at every step, so it must be quick.
    fn should_stop(&self) -> bool {
        false
    }

    /// Says that the job is about to wait for input, so that buffered output can be handed over.
    fn waiting(&self) {}

    /// What the input path `-` reads. It may end early once the user asks to stop.
    fn standard_input(&self) -> Box<dyn Read + Send> {
        Box::new(io::stdin())
    }

    /// What the output path `-` writes to.
    fn standard_output(&self) -> Box<dyn Write + Send> {
        Box::new(io::stdout())
    }
}

impl Monitor for () {}

/// A count of work done.
pub trait Progress: Send + Sync {
    /// Counts `amount` more units as done.
    fn advance(&self, _amount: u64) {}

    /// Replaces the few words shown beside the count.
    fn message(&self, _text: &str) {}
}

impl Progress for () {}
