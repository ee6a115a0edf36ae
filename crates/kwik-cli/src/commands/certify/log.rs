//! Reading one log.

use std::path::Path;

use super::declared::Declared;
use crate::global::Global;
use crate::table::{Name, Table};
use crate::{limits, print};

/// A row is held here, once more while it is sorted, and as a hash.
const BYTES_A_ROW: f64 = 90.0;

/// A transition whose states are numbered in the order that they turned up.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) state: u32,
    pub(super) action: u32,
    pub(super) next_state: u32,
    pub(super) terminal: bool,
    pub(super) reward: f64,
    pub(super) line: u64,
}

pub(super) struct Log {
    pub(super) name: String,
    pub(super) rows: Vec<Row>,
}

impl Row {
    /// All that the row says.
    pub(super) fn key(&self) -> (u32, u32, u32, bool, u64) {
        (self.state, self.action, self.next_state, self.terminal, self.reward.to_bits())
    }
}

impl Log {
    pub(super) fn read(
        path: &Path,
        declared: &mut Declared,
        rows_before: usize,
        global: &Global,
    ) -> anyhow::Result<Self> {
        let names = [
            Name::required("state").or(&["obs", "observation", "idstatefrom"]),
            Name::required("action").or(&["idaction"]),
            Name::required("reward"),
            Name::required("next_state").or(&["next_obs", "next_observation", "idstateto"]),
            Name::optional("terminal").or(&["terminated"]).may_be_left_off(),
        ];
        let mut table = Table::open(path, &names, global)?;
        let (state, action) = (table.column("state")?, table.column("action")?);
        let (reward, next_state) = (table.column("reward")?, table.column("next_state")?);
        let (name, terminal) = (table.file().to_string(), table.find("terminal"));
        if terminal.is_none() {
            // `done` is usually also set by a time limit, which would make the certificate wrong.
            anyhow::ensure!(
                table.find("done").is_none(),
                "{name} has a column `done`, which may mean that the task ended or that time ran \
                 out; mark only the first kind, in a column named `terminal`"
            );
            print::note(format!(
                "{name} has no `terminal` column, so none of its transitions ends an episode"
            ));
        }
        let mut rows = Vec::new();
        while let Some(row) = table.next_row()? {
            let ends = match terminal {
                Some(column) if !row.is_missing(column) => row.boolean(column)?,
                _ => false,
            };
            let at = |column, problem: anyhow::Error| row.error(column, problem);
            let from = declared.state(&row.label(state)?, true).map_err(|e| at(state, e))?;
            rows.push(Row {
                state: from,
                action: declared.action(from, &row.label(action)?).map_err(|e| at(action, e))?,
                next_state: declared
                    .state(&row.label(next_state)?, !ends)
                    .map_err(|e| at(next_state, e))?,
                terminal: ends,
                reward: declared.reward(row.number(reward)?).map_err(|e| at(reward, e))?,
                line: row.line(),
            });
            if rows.len().is_multiple_of(4096) {
                let all = rows_before + rows.len();
                limits::ROWS.check(all as u64)?;
                global.check_memory("the logs", BYTES_A_ROW * all as f64)?;
            }
        }
        Ok(Self { name, rows })
    }
}
