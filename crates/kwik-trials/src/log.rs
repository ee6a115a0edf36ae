//! Reading logs that have one decision a row.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use kwik_acting::Bounds;
use kwik_logs::LogOptions;
use kwik_report::{numbers, safe};
use kwik_runtime::{Context, Input, Result, ensure, invalid, usage};
use kwik_table::{Column, Role, Row, Table, limits};
use kwik_task::option_names::{FEATURES, REWARD_RANGE};

use crate::given::Given;
use crate::layout::Layout;
use crate::values::{Values, is_scattered};

/// What the algorithms hold for a row, apart from its features.
const BYTES_A_ROW: f64 = 400.0;
/// Chance does not repeat each of this many different rows equally often.
const TELLING_ROWS: usize = 30;

/// Each column has a cell for each row, or none if the logs lack it.
#[derive(Default)]
pub(crate) struct Log {
    /// Those that were listed or that a rule tests, or else any state.
    pub(crate) features: Vec<Values>,
    /// What a function is shown if no features are listed.
    pub(crate) others: Vec<Values>,
    /// What each policy reads from a row.
    pub(crate) policies: Vec<Values>,
    pub(crate) actions: Values,
    pub(crate) rewards: Values,
    pub(crate) propensities: Values,
    pub(crate) persons: Values,
    /// Each row's line, or its index in a frame.
    pub(crate) lines: Vec<u64>,
    /// A hash of each row's cells that seldom repeat.
    pub(crate) marks: Vec<u64>,
    /// The rows that were left out as copies.
    pub(crate) copies: usize,
    /// A hash of each row, and how often it happened if a column says.
    hashes: Vec<u64>,
    counts: Vec<u64>,
}

/// What is asked of the logs.
pub(crate) struct Reading<'a> {
    pub(crate) options: &'a LogOptions,
    pub(crate) policies: &'a [Given],
    pub(crate) range: Option<Bounds>,
    pub(crate) context: &'a Context,
}

impl Reading<'_> {
    pub(crate) fn read(&self, inputs: &[Input]) -> Result<Log> {
        limits::FEATURES.check(self.listed().len() as u64)?;
        let mut log = Log::default();
        log.policies.resize_with(self.policies.len(), Values::default);
        inputs.iter().try_for_each(|input| self.read_one(input, &mut log))?;
        let all = log.lines.len();
        let is_whole = |values: &mut Values| [0, all].contains(&values.cells.len());
        ensure!(log.columns().all(is_whole), invalid!("the logs must have the same columns"));
        let kept = match self.options.count {
            Some(_) => {
                let total = log.counts.iter().fold(0_u64, |sum, &it| sum.saturating_add(it));
                limits::ROWS.check(total)?;
                let each = BYTES_A_ROW + 12.0 * log.columns().count() as f64;
                self.context.check_memory("the logs", each * total as f64)?;
                let times = log.counts.iter().enumerate();
                times.flat_map(|(row, &times)| std::iter::repeat_n(row, times as usize)).collect()
            }
            None => without_copies(&log.hashes),
        };
        ensure!(!kept.is_empty(), invalid!("the logs have no rows"));
        if !kept.iter().copied().eq(0..all) {
            log.keep(&kept);
            log.copies = if self.options.count.is_none() { all - kept.len() } else { 0 };
        }
        log.features.iter().take(self.listed().len()).try_for_each(Values::refuse_identifier)?;
        let actions = self.options.actions.is_none().then_some(&mut log.actions);
        log.features
            .iter_mut()
            .chain(actions)
            .try_for_each(|it| it.merge_spellings(self.context))?;
        Ok(log)
    }

    fn listed(&self) -> Vec<&str> {
        self.options.features.iter().map(|it| it.trim()).filter(|it| !it.is_empty()).collect()
    }

    fn read_one(&self, input: &Input, log: &mut Log) -> Result<()> {
        let mut wanted = self.listed();
        wanted.extend(self.policies.iter().flat_map(Given::features));
        let all = wanted.iter().copied().chain(self.policies.iter().filter_map(Given::column));
        let (mut table, layout) =
            Layout::open(input, self.options, &Vec::from_iter(all), self.context)?;
        let mut features = Vec::new();
        for name in wanted {
            let (column, name) = (table.column(name)?, safe(name));
            if let Some(objection) = layout.objection(column) {
                return Err(usage!("`{name}` {objection}, so it cannot be among the {FEATURES}"));
            }
            features.extend((!features.contains(&column)).then_some(column));
        }
        features.extend(layout.state.filter(|_| features.is_empty()));
        let mut columns = table.columns();
        columns.retain(|&column| table.role(column) != Role::Index);
        let free = columns.iter().copied().filter(|&column| layout.objection(column).is_none());
        let scattered = Vec::from_iter(free.clone().filter(|&it| is_scattered(&table, it)));
        let has_function = self.policies.iter().any(|it| matches!(it, Given::Function(_)));
        let others = Vec::from_iter(free.filter(|_| has_function && self.listed().is_empty()));
        meet(&mut log.features, &table, &features)?;
        meet(&mut log.others, &table, &others)?;
        let readers = self.policies.iter().map(|policy| policy.reader(&table, &layout));
        let readers = readers.collect::<Result<Vec<_>>>()?;
        log.actions.name = table.name(layout.action).into();
        log.persons.name = layout.person.map_or(String::new(), |it| table.name(it).into());

        while let Some(row) = table.next_row()? {
            self.read_decision(&row, &layout, log)?;
            let cells = log.features.iter_mut().zip(&features);
            for (values, &column) in cells.chain(log.others.iter_mut().zip(&others)) {
                values.read(&row, column)?;
            }
            for (reader, values) in readers.iter().zip(&mut log.policies) {
                reader(&row, values)?;
            }
            log.lines.push(row.line());
            log.marks.push(hash(&row, &scattered));
            log.hashes.push(hash(&row, &columns));
            let rows = log.lines.len();
            if rows.is_multiple_of(4096) {
                limits::ROWS.check(rows as u64)?;
                let held: f64 = log.columns().map(|values| values.memory()).sum();
                self.context.check_memory("the logs", held + BYTES_A_ROW * rows as f64)?;
                self.context.check_wanted()?;
            }
        }
        Ok(())
    }

    fn read_decision(&self, row: &Row<'_>, layout: &Layout, log: &mut Log) -> Result<()> {
        if let Some(column) = layout.terminal {
            let message = "the episode goes on, but features, rules and policies such as `uniform` are for one decision a row";
            ensure!(row.flag(column)?, row.error(column, message));
        }
        log.actions.push(&row.label(layout.action)?);
        let truth =
            |fault| kwik_table::boolean(row.text(layout.reward)).map(f64::from).ok_or(fault);
        let reward = row.number(layout.reward).or_else(truth)? + 0.0;
        if let Some(range) = self.range.filter(|range| !range.contains(reward)) {
            let range = REWARD_RANGE.set_to(format!("{},{}", range.lower(), range.upper()));
            let message = format!("the reward {} is outside {range}", numbers::number(reward));
            return Err(row.error(layout.reward, message).into());
        }
        log.rewards.cells.push(reward);
        if let Some(column) = layout.propensity {
            let chance = row.number(column)?;
            let message = "a propensity is the chance that the row's action had, so it must be \
                           above 0 and at most 1";
            ensure!(
                (1e-100..=1.0).contains(&chance),
                row.error(column, format!("{message}, not {}", safe(row.text(column))))
            );
            log.propensities.cells.push(chance);
        }
        match layout.person {
            Some(column) if row.is_missing(column) => log.persons.cells.push(f64::NAN),
            Some(column) => log.persons.push(&row.label(column)?),
            None => {}
        }
        log.counts.extend(layout.count.map(|column| row.count(column)).transpose()?);
        Ok(())
    }
}

fn meet(all: &mut Vec<Values>, table: &Table, columns: &[Column]) -> Result<()> {
    let fits = |(values, &column): (&Values, &Column)| table.find(&values.name) == Some(column);
    ensure!(
        all.is_empty() || all.len() == columns.len() && all.iter().zip(columns).all(fits),
        invalid!("{} must have the same columns as the logs before it", table.file())
    );
    all.resize_with(columns.len(), Values::default);
    all.iter_mut().zip(columns).for_each(|(values, &column)| values.meet(table, column));
    Ok(())
}

fn hash(row: &Row<'_>, columns: &[Column]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    columns.iter().for_each(|&column| row.text(column).hash(&mut hasher));
    hasher.finish()
}

/// The rows to keep, if a join or a second paste has repeated every row.
fn without_copies(hashes: &[u64]) -> Vec<usize> {
    let mut counts = HashMap::<u64, usize>::default();
    hashes.iter().for_each(|&hash| *counts.entry(hash).or_default() += 1);
    let fewest = counts.values().copied().min().filter(|_| counts.len() >= TELLING_ROWS);
    let divides = |times: &usize| counts.values().all(|count| count % times == 0);
    let times = (1..=fewest.unwrap_or(1)).rfind(divides).unwrap_or(1);
    let is_kept = |&row: &usize| {
        let count = counts.entry(hashes[row]).or_default();
        std::mem::replace(count, *count - 1) % times == 0
    };
    (0..hashes.len()).filter(is_kept).collect()
}

impl Log {
    fn columns(&mut self) -> impl Iterator<Item = &mut Values> {
        let own = [&mut self.actions, &mut self.rewards, &mut self.propensities, &mut self.persons];
        self.features.iter_mut().chain(&mut self.others).chain(&mut self.policies).chain(own)
    }

    fn keep(&mut self, rows: &[usize]) {
        fn pick<T: Copy>(cells: &mut Vec<T>, rows: &[usize]) {
            *cells = rows.iter().filter_map(|&row| cells.get(row).copied()).collect();
        }
        self.columns().for_each(|values| pick(&mut values.cells, rows));
        [&mut self.lines, &mut self.marks].into_iter().for_each(|cells| pick(cells, rows));
    }

    /// A number for each row's person, or none if no column names them. Each blank is a new person.
    pub(crate) fn person_numbers(&self) -> Vec<u32> {
        let number = |(row, &cell): (u32, &f64)| if cell.is_nan() { !row } else { cell as u32 };
        (0..).zip(&self.persons.cells).map(number).collect()
    }
}
