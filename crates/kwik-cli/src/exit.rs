//! How a command's outcome becomes a message and an exit status.

use std::io;
use std::process::ExitCode;

use crate::print;

/// Wrong usage that shows only after the flags are parsed. It exits with 2, as clap's errors do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Usage(pub(crate) String);

/// Formats a [`Usage`] error.
#[macro_export]
macro_rules! usage {
    ($($argument:tt)*) => {
        ::anyhow::Error::new($crate::exit::Usage(format!($($argument)*)))
    };
}

pub(crate) fn conclude(outcome: anyhow::Result<()>) -> ExitCode {
    let printed = print::finish();
    match outcome.and(printed) {
        Ok(()) => ExitCode::SUCCESS,
        // `kwik export grid:300 | head` has done what was asked of it.
        Err(error) if print::closed() && is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            print::error(format_args!("{error:#}"));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
