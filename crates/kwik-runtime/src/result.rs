//! What every job returns.

use kwik_report::{Page, Summary};
use serde::Serialize;

use crate::{Output, Result};

/// The result of a job. It serialises to the JSON that the command prints.
pub trait JobResult: Serialize {
    /// The result in words.
    fn summary(&self) -> Summary;

    /// The result with its charts, if the job draws any.
    fn page(&self) -> Option<Page> {
        None
    }

    /// Writes that page, if a `report` was asked for.
    ///
    /// # Errors
    /// If the file cannot be written.
    fn write_report(&self, report: Option<Output>) -> Result<()> {
        let both = report.and_then(|output| Some((output, self.page()?)));
        both.map_or(Ok(()), |(output, page)| output.write_page(&page))
    }
}
