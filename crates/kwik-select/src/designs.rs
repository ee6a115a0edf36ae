//! Candidates that are parameters for a function or a command.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use kwik_replicate::{Replication, Simulator};
use kwik_report::safe;
use kwik_runtime::child::{self, LineChild};
use kwik_runtime::{Context, Error, ExternalError, Input, Result, ensure, invalid, usage};
use kwik_table::{Name, Role, is_number};
use serde_json::{Value, json};

use crate::options::{Candidates, Design, METRIC, SelectOptions, TIMEOUT, VALUE};
use crate::racing::{Field, Measure, Record, place_of};

const USUAL_TIMEOUT_SECONDS: f64 = 600.0;

/// What one replication gives.
#[derive(Clone, Debug)]
pub enum Outputs {
    /// The one metric.
    Number(f64),
    /// Several, by name.
    Metrics(BTreeMap<String, f64>),
}

/// A simulation in the caller's own code. Without workers, it is called on the thread that called the job.
pub trait Simulate: Debug + Send + Sync {
    /// One replication of the candidate at this place. Its random draws should follow from `seed`.
    ///
    /// # Errors
    /// If it fails. The job returns the error as [`Error::External`].
    fn simulate(&self, candidate: usize, seed: u64) -> Result<Outputs, ExternalError>;
}

pub(crate) struct Designs<'a> {
    list: Vec<Design>,
    candidates: &'a Candidates,
    options: &'a SelectOptions,
    timeout: Option<Duration>,
    /// Copies of a program that ignores its seed may repeat each other's draws. Started afresh for
    /// each replication, such a program gives the same output every time, which is noticed.
    ignores_seed: AtomicBool,
    context: &'a Context,
}

impl<'a> Designs<'a> {
    pub(crate) fn new(
        candidates: &'a Candidates,
        options: &'a SelectOptions,
        context: &'a Context,
    ) -> Result<Self> {
        let list = match candidates {
            Candidates::Command { table, .. } => read_designs(table, context)?,
            Candidates::Function { designs, .. } => designs.clone(),
            Candidates::Policies { .. } => Vec::new(),
        };
        let seconds = options.timeout.or(options.env.env_timeout).unwrap_or(USUAL_TIMEOUT_SECONDS);
        let timeout = Duration::try_from_secs_f64(seconds).map_err(|_| {
            usage!("{TIMEOUT} must be a number of seconds from 0 up, not {seconds}")
        })?;
        let timeout = Some(timeout).filter(|it| !it.is_zero());
        Ok(Self { list, candidates, options, timeout, ignores_seed: false.into(), context })
    }

    pub(crate) fn field(&self, options: &SelectOptions) -> Field<'_> {
        let (metrics, range) =
            (options.metric_names(VALUE), options.objective.return_range.or(options.reward_range));
        Field {
            designs: self.list.clone(),
            known_range: range.map(|range| (metrics[0].clone(), (range.lower(), range.upper()))),
            metrics,
            measure: None,
            environment: None,
            is_seeded_by_kwik: false,
            ignores_seed: Some(&self.ignores_seed),
        }
    }

    pub(crate) fn simulator(&'a self) -> Runner<'a> {
        Runner { designs: self, program: None, metrics: self.options.metric_names(VALUE) }
    }
}

/// A `name` column names the rows, and otherwise their parameters do.
fn read_designs(input: &Input, context: &Context) -> Result<Vec<Design>> {
    let mut table = input.open(&[Name::optional("name")], context)?;
    let (name, mut columns) = (table.find("name"), Vec::new());
    for (column, _) in table.others().into_iter().filter(|it| it.1 != Role::Index) {
        let cells = table.cells_in_sight(column);
        let has_leading_zero = |cell: &str| matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let is_numeric = cells.iter().all(|cell| is_number(cell) && !has_leading_zero(cell));
        let is_boolean =
            cells.iter().all(|cell| ["true", "false"].contains(&&*cell.to_lowercase()));
        columns.push((column, table.name(column).to_owned(), is_numeric, is_boolean));
    }
    let mut designs = Vec::new();
    while let Some(row) = table.next_row()? {
        let (mut parameters, mut shown) = (serde_json::Map::new(), Vec::new());
        for (column, key, is_numeric, is_boolean) in &columns {
            let text = row.text(*column);
            let value = match (is_numeric, is_boolean) {
                (false, false) if !text.is_empty() => text.into(),
                _ if row.is_missing(*column) => Value::Null,
                (false, _) => row.boolean(*column)?.into(),
                (true, _) => text
                    .parse::<i64>()
                    .map(Value::from)
                    .or_else(|_| row.number(*column).map(Value::from))?,
            };
            shown.push(if columns.len() == 1 { text.to_owned() } else { format!("{key}={text}") });
            parameters.insert(key.clone(), value);
        }
        let own = name.map(|column| row.label(column)).transpose()?.map(String::from);
        parameters.extend(own.iter().map(|name| ("name".into(), name.as_str().into())));
        designs.push(Design {
            name: own.unwrap_or_else(|| shown.join(", ")),
            parameters: parameters.into(),
            is_unnamed: false,
        });
    }
    Ok(designs)
}

/// One worker's copy of the simulation.
pub(crate) struct Runner<'a> {
    designs: &'a Designs<'a>,
    program: Option<LineChild>,
    metrics: Vec<String>,
}

impl Runner<'_> {
    /// Parameters travel as JSON on standard input, so the shell never sees them.
    fn ask(&mut self, command: &str, at: Replication) -> Result<Option<Outputs>> {
        let Designs { list, timeout, context, ignores_seed, .. } = self.designs;
        let kept = self.program.take().filter(|_| !ignores_seed.load(Relaxed));
        let (is_new, start) = (kept.is_none(), || {
            LineChild::spawn("the simulation", child::shell(command), *timeout, context)
        });
        let mut program = kept.map_or_else(start, Ok)?;
        let request = json!({"candidate": list[at.candidate].parameters, "seed": at.seed});
        let outputs = match program.send(&request.to_string()).and_then(|()| program.receive()) {
            Ok(line) => parse_outputs(line)?,
            // A script may just as well answer once, and exit.
            Err(child::Error::Exited { status: Some(status), .. })
                if status.success() && !is_new =>
            {
                return self.ask(command, at);
            }
            Err(child::Error::Silent { .. }) if context.should_stop() => {
                context.warning(format_args!(
                    "{} was given up",
                    place_of(&list[at.candidate].name, at)
                ));
                return Ok(None);
            }
            Err(error @ child::Error::Silent { .. }) => {
                return Err(invalid!("{error}; if it is only slow, raise {TIMEOUT}"));
            }
            Err(error) => return Err(error.into()),
        };
        if is_new {
            // Printing more than the answer is a common slip, and would shift every later answer.
            program.forget_delays();
            program.settle()?;
        }
        self.program = Some(program);
        Ok(Some(outputs))
    }

    /// The finite outputs by name, among which must be every metric that decides.
    fn record(&self, outputs: Outputs) -> Result<Record> {
        let is_named = self.designs.options.metric.is_some();
        let mut record = match outputs {
            Outputs::Number(value) => Record::from([(self.metrics[0].clone(), value)]),
            Outputs::Metrics(all) if !is_named && all.len() == 1 => {
                all.into_values().map(|it| (VALUE.into(), it)).collect()
            }
            Outputs::Metrics(all) => all,
        };
        for name in &self.metrics {
            let Some(value) = record.get(name) else {
                let keys = record
                    .keys()
                    .map(|key| format!("`{}`", safe(key)))
                    .collect::<Vec<_>>()
                    .join(", ");
                ensure!(
                    is_named || name != VALUE,
                    usage!("the simulation gave {keys}; say which to make best with {METRIC}")
                );
                return Err(invalid!(
                    "the simulation gave no number for `{}`, only for {keys}",
                    safe(name)
                ));
            };
            ensure!(
                value.is_finite(),
                invalid!("the simulation gave {value} for `{}`", safe(name))
            );
        }
        record.retain(|_, value| value.is_finite());
        Ok(record)
    }
}

fn parse_outputs(line: &str) -> Result<Outputs> {
    let number = |value: &Value| value.as_f64().or(value.as_bool().map(f64::from));
    let found = match serde_json::from_str(line) {
        Ok(Value::Object(all)) => Some(Outputs::Metrics(
            all.iter().filter_map(|(key, it)| Some((key.clone(), number(it)?))).collect(),
        )),
        _ => line.trim().parse().ok().map(Outputs::Number),
    };
    found.ok_or_else(|| {
        invalid!(
            "the simulation printed `{}`; it must print a number or a JSON object of numbers, with no \
             NaN, and anything else to standard error",
            safe(line)
        )
    })
}

impl Simulator for Runner<'_> {
    type Order = Option<Measure>;
    type Outcome = Record;

    fn replicate(&mut self, _: &mut Self::Order, at: Replication) -> Result<Option<Record>> {
        let design =
            self.designs.list.get(at.candidate).ok_or_else(|| invalid!("no such candidate"))?;
        let outputs = match self.designs.candidates {
            Candidates::Command { command, .. } => self.ask(command, at),
            Candidates::Function { simulate, .. } => {
                simulate.simulate(at.candidate, at.seed).map(Some).map_err(Error::External)
            }
            Candidates::Policies { .. } => Ok(None),
        };
        let record = outputs.and_then(|outputs| outputs.map(|it| self.record(it)).transpose());
        record.map_err(|error| error.at(place_of(&design.name, at)))
    }
}
