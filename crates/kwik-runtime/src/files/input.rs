//! Where a table comes from.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use kwik_table::{CutOff, Frame, Name, Table};
use serde::Deserialize;

use crate::claims::Use;
use crate::context::{Context, Monitor};
use crate::error::{Located, Result};

/// A table for a job to read. It deserialises from a path, or from the name of a table that is
/// [lent](Self::lending).
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Given")]
#[non_exhaustive]
pub enum Input {
    /// A file or a pipe. `-` is standard input, and a name that ends in `.gz` is unpacked.
    Path(PathBuf),
    /// Columns in memory.
    Frame(Frame),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a path or a table")]
enum Given {
    Path(PathBuf),
    Lent { table: String },
}

thread_local! {
    static LENT: RefCell<BTreeMap<String, Input>> = RefCell::default();
}

impl TryFrom<Given> for Input {
    type Error = &'static str;

    fn try_from(given: Given) -> Result<Self, Self::Error> {
        match given {
            Given::Path(path) => Ok(Self::Path(path)),
            Given::Lent { table } => LENT
                .with_borrow(|lent| lent.get(&table).cloned())
                .ok_or("expected a path or a table"),
        }
    }
}

impl Input {
    /// While `read` runs, `{"table": NAME}` deserialises to that one of `tables`. Passing the cells
    /// through serde would copy each of them several times.
    pub fn lending<T>(tables: &BTreeMap<String, Self>, read: impl FnOnce() -> T) -> T {
        let earlier = LENT.replace(tables.clone());
        let found = read();
        LENT.set(earlier);
        found
    }

    /// Opens the table, and finds the header that has the required names.
    ///
    /// # Errors
    /// If it cannot be read, lacks one of them, or is also an output.
    pub fn open(&self, names: &[Name<'_>], context: &Context) -> Result<Table> {
        let (name, reading) = (self.to_string(), context.reading());
        let live = |pipe| Pipe { pipe, monitor: context.monitor.clone() };
        Ok(match self {
            Self::Frame(frame) => Table::from_frame(frame, names, &reading)?,
            Self::Path(path) if path == Path::new("-") => {
                // It may be redirected from the very file that an output names.
                context.claims.register(Path::new("/dev/stdin"), Use::Input)?;
                let pipe = live(context.monitor.standard_input());
                Table::from_stream("standard input", pipe, names, &reading)?
            }
            Self::Path(path) => {
                let file = File::open(path).at(format_args!("cannot read {name}"))?;
                context.claims.register(path, Use::Input)?;
                let whole = |file| Interruptible(file, context.clone());
                if path.extension().is_some_and(|extension| extension == "gz") {
                    Table::from_reader(&name, MultiGzDecoder::new(whole(file)), names, &reading)?
                } else if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
                    Table::from_reader(&name, whole(file), names, &reading)?
                } else {
                    Table::from_stream(&name, live(Box::new(file)), names, &reading)?
                }
            }
        })
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(formatter),
            Self::Frame(frame) => frame.name().fmt(formatter),
        }
    }
}

impl From<PathBuf> for Input {
    fn from(path: PathBuf) -> Self {
        Self::Path(path)
    }
}

impl From<&Path> for Input {
    fn from(path: &Path) -> Self {
        Self::Path(path.into())
    }
}

impl From<&str> for Input {
    fn from(path: &str) -> Self {
        Self::Path(path.into())
    }
}

impl From<Frame> for Input {
    fn from(frame: Frame) -> Self {
        Self::Frame(frame)
    }
}

/// A file that is read no further once its job is abandoned.
struct Interruptible(File, Context);

impl Read for Interruptible {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.1.check_wanted()?;
        self.0.read(bytes)
    }
}

/// A pipe whose writer may be waiting for our answers.
struct Pipe {
    pipe: Box<dyn Read + Send>,
    monitor: Arc<dyn Monitor>,
}

impl Read for Pipe {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.monitor.waiting();
        match self.pipe.read(bytes)? {
            0 if self.monitor.should_stop() => Err(io::Error::other(CutOff)),
            length => Ok(length),
        }
    }
}
