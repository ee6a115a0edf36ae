//! The `--oracle` program: a row of inputs a line in, a label a line out.

use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};

use super::recipe::Reading;
use super::value::{Input, Value};
use crate::child::{self, LineChild};
use crate::{interrupt, print, table};

/// How often a wait looks for Ctrl-C.
const SLICE: Duration = Duration::from_secs(1);
/// A first answer this late is more often an unflushed buffer than a slow program.
const SUSPICIOUS: Duration = Duration::from_secs(5);

pub(super) struct Oracle<'a> {
    command: &'a str,
    timeout: Option<Duration>,
    /// Started at the first question, since there may be none.
    process: Option<LineChild>,
}

impl<'a> Oracle<'a> {
    pub(super) fn new(command: &'a str, timeout: Option<Duration>) -> Self {
        Self { command, timeout, process: None }
    }

    /// The label, unless the user interrupts the wait.
    pub(super) fn ask(&mut self, input: &Input, reading: Reading) -> anyhow::Result<Option<Value>> {
        let mut hint_due = self.process.is_none();
        let process = match &mut self.process {
            Some(process) => process,
            None => {
                let mut command = child::shell(self.command);
                command.env("PYTHONUNBUFFERED", "1");
                self.process.insert(LineChild::spawn("the oracle", command, None)?)
            }
        };
        process.set_timeout(self.timeout);
        process.send(&request(input)?)?;
        process.set_timeout(Some(self.timeout.map_or(SLICE, |timeout| timeout.min(SLICE))));
        let asked = Instant::now();
        while !interrupt::requested() {
            let role = match process.receive() {
                Ok(reply) => return parse(reply, reading).map(Some),
                Err(child::Error::Silent { role, .. }) => role,
                Err(error) => return Err(error.into()),
            };
            if let Some(waited) = self.timeout.filter(|&timeout| asked.elapsed() >= timeout) {
                return Err(child::Error::Silent { role, waited }.into());
            }
            if hint_due && asked.elapsed() >= SUSPICIOUS {
                hint_due = false;
                print::note(
                    "still waiting for the oracle, which must flush its output after each line",
                );
            }
        }
        Ok(None)
    }
}

/// One line of CSV: the group if there is one, then the inputs.
fn request((group, inputs): &Input) -> anyhow::Result<String> {
    let group = Some(group.clone()).filter(|group| !group.is_empty());
    let cells: Vec<_> = group.into_iter().chain(inputs.iter().map(Value::to_string)).collect();
    ensure!(
        !cells.iter().any(|cell| cell.contains(['\n', '\r'])),
        "an input with a line break in it cannot be sent to the oracle"
    );
    if cells.is_empty() {
        return Ok(String::new());
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells)?;
    Ok(String::from_utf8(writer.into_inner()?)?.trim_end_matches('\n').into())
}

fn parse(reply: &str, reading: Reading) -> anyhow::Result<Value> {
    let text = table::label(reply.trim());
    let number = || text.parse().ok().filter(|number: &f64| number.is_finite());
    let (value, expected) = match reading {
        Reading::Number => (number().map(Value::Number), "a finite number"),
        Reading::Flip => {
            let flip = match text.to_lowercase().as_str() {
                "1" | "true" | "yes" | "heads" => Some(1.0),
                "0" | "false" | "no" | "tails" => Some(0.0),
                _ => None,
            };
            (flip.map(Value::Number), "1 or 0")
        }
        Reading::Text => (Some(Value::Text(text.to_string())), "a label"),
        Reading::NumberOrText => (Some(Value::guess(&text, number)), "a label"),
    };
    value.filter(|_| !text.is_empty()).ok_or_else(|| {
        let reply = print::safe(reply);
        anyhow!("the oracle answered `{reply}`, not {expected}; anything else it prints must go to standard error")
    })
}
