//! Files that a job writes.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use kwik_report::{OptionName, safe};

use super::draft::{Destination, Draft};
use super::saved::Heading;
use crate::claims::{SAVE, Use};
use crate::context::Context;
use crate::error::{Error, Located, Result};
use crate::{ensure, option_names, usage};

/// A table being written. Put it in place with `finish()?.commit()`.
pub type CsvWriter = kwik_table::Writer<Draft>;

/// A path that could be written when it was claimed, and is no input, no other output and no
/// file of another kind.
///
/// Claim it before the long work starts. Its contents appear all at once: they are written beside
/// it and renamed, so a kill at any moment leaves the old file or the new one.
#[derive(Debug)]
pub struct Output {
    option: OptionName,
    path: PathBuf,
    destination: Destination,
    existing: Contents,
    context: Context,
}

impl Output {
    /// `option` names the output in messages. The path `-` is standard output.
    ///
    /// # Errors
    /// If the path cannot be written, the job has another use for it, or it holds other work.
    pub fn claim(option: OptionName, path: &Path, context: &Context) -> Result<Self> {
        let action = format!("cannot write {option} {}", path.display());
        let destination = Destination::of(path).at(&action)?;
        let mut existing = Contents::Nothing;
        match &destination {
            Destination::File(file) => {
                context.claims.register(file, Use::Output(option))?;
                existing = Contents::of(file).at(&action)?;
            }
            Destination::Stdout => context.claim_standard_output(option)?,
            Destination::Stream(_) => {}
        }
        destination.probe(&context.cleanups).at(&action)?;
        let output =
            Self { option, path: path.into(), destination, existing, context: context.clone() };
        ensure!(output.existing.is_replaceable_by(option), output.refusal());
        Ok(output)
    }

    /// Saved state replaces only saved state of its own `kind`, and nothing else replaces that. A
    /// `reward-fit` and a `reward-posterior` are one kind of model.
    ///
    /// # Errors
    /// If the file holds something else.
    pub fn check_state(&self, kind: Option<&str>) -> Result<()> {
        fn family(kind: &str) -> &str {
            kind.split_once('-').map_or(kind, |(family, _)| family)
        }
        let fits = match &self.existing {
            Contents::Nothing => true,
            Contents::State(held) => kind.map(family) == Some(family(held)),
            _ => kind.is_none(),
        };
        if fits { Ok(()) } else { Err(self.refusal()) }
    }

    fn refusal(&self) -> Error {
        usage!(
            "{} would overwrite {}, which holds {}; choose another path, or remove that file",
            self.option,
            self.path.display(),
            self.existing.describe()
        )
    }

    /// Writes a report.
    ///
    /// # Errors
    /// If the file cannot be written. An older one is then left as it was.
    #[cfg(feature = "reports")]
    pub fn write_page(&self, page: &kwik_report::Page) -> Result<()> {
        let html = page.render(&self.context.command, self.context.spelling);
        self.write(|file| Ok(file.write_all(html.as_bytes())?))
    }

    /// As [`Output::claim`], for an option that may be absent.
    ///
    /// # Errors
    /// As that does.
    pub fn claim_if(
        option: OptionName,
        path: Option<&Path>,
        context: &Context,
    ) -> Result<Option<Self>> {
        path.map(|path| Self::claim(option, path, context)).transpose()
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a second version would replace the first. On a pipe it would follow it.
    pub fn is_replaceable(&self) -> bool {
        matches!(self.destination, Destination::File(_))
    }

    /// Starts a new version of the file. The old one stands until the draft is committed.
    ///
    /// # Errors
    /// If the draft cannot be made.
    pub fn create(&self) -> Result<Draft> {
        Ok(Draft::new(&self.path, &self.destination, &self.context)?)
    }

    /// Replaces the file with what `contents` writes, or leaves it alone if that fails.
    ///
    /// # Errors
    /// As `contents`, and if the file cannot be written.
    pub fn write(&self, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut draft = self.create()?;
        contents(&mut draft)?;
        draft.commit()
    }

    /// Starts a new version of the file, as a table.
    ///
    /// # Errors
    /// As [`Output::create`].
    pub fn csv(&self, header: &[impl AsRef<str>]) -> Result<CsvWriter> {
        Ok(CsvWriter::new(self.create()?, header)?)
    }
}

option_names!(LOG = "log", OUTPUT = "output", PATH = "path", POLICY = "policy", REPORT = "report");

const POLICY_COLUMNS: [&str; 8] =
    ["state", "action", "step", "probability", "value", "lower", "upper", "cuts"];

/// What an output's path holds already. An output replaces only an earlier output of its own kind:
/// anything else is somebody's work, whether or not this job reads it.
#[derive(Debug, PartialEq)]
enum Contents {
    /// No file, or one that only holds the place: it is blank, or a few words on one line.
    Nothing,
    /// Saved state of this kind.
    State(String),
    Report,
    Log,
    Policy,
    /// Predictions, or fitted rewards.
    Answers,
    ExportedTable,
    Foreign,
}

impl Contents {
    fn of(path: &Path) -> io::Result<Self> {
        let open = || File::open(path).map(|file| kwik_table::decode(file, None));
        let mut start = Vec::new();
        match open() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::Nothing),
            file => file?.take(1 << 16).read_to_end(&mut start)?,
        };
        let start = String::from_utf8_lossy(&start);
        let start = start.trim();
        Ok(if start.len() < 40 && start.chars().all(|c| c.is_alphabetic() || c == ' ') {
            Self::Nothing
        } else if start.starts_with('{') {
            match serde_json::from_reader(BufReader::new(open()?)) {
                Ok(Heading { format: Some(_), kind: Some(kind) }) => Self::State(kind),
                _ => Self::Foreign,
            }
        } else if start.starts_with("<!DOCTYPE html><html") {
            if start.contains("class=\"finding\"") { Self::Report } else { Self::Foreign }
        } else {
            Self::with_header(start.lines().next().unwrap_or_default())
        })
    }

    /// kwik's own tables are known by their headers.
    fn with_header(header: &str) -> Self {
        let has = |name| header.split(',').any(|column| column == name);
        if header.starts_with("state,action,reward,next_state,terminal,episode,step") {
            Self::Log
        } else if header == "state,action,next_state,probability,reward,terminal,start" {
            Self::ExportedTable
        } else if header.split(',').all(|column| POLICY_COLUMNS.contains(&column))
            && has("action")
            && (has("value") || has("probability"))
        {
            Self::Policy
        } else if header.contains("line,status,prediction")
            || header.contains("probability,lower,upper,best")
            || ["state,action,reward", "option,chosen,north,turns"].contains(&header)
        {
            Self::Answers
        } else {
            Self::Foreign
        }
    }

    /// Whether the output of `option` may replace it. A caller's own option replaces anything.
    fn is_replaceable_by(&self, option: OptionName) -> bool {
        match option {
            _ if *self == Self::Nothing => true,
            LOG => *self == Self::Log,
            OUTPUT => *self == Self::Answers,
            POLICY => match self {
                Self::State(kind) => kind == "rule" || kind.starts_with("policy"),
                _ => *self == Self::Policy,
            },
            REPORT => *self == Self::Report,
            SAVE => matches!(self, Self::State(_)),
            PATH => matches!(self, Self::State(_) | Self::ExportedTable),
            _ => true,
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::State(kind) => return format!("saved state of the kind `{}`", safe(kind)),
            Self::Report => "a report",
            Self::Log => "a log",
            Self::Policy => "a policy",
            Self::Answers => "predictions or rewards",
            Self::ExportedTable => "a table of transitions",
            Self::Nothing | Self::Foreign => "something other than an earlier output of this kind",
        }
        .into()
    }
}
