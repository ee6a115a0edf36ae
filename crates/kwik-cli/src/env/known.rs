//! A task whose whole table is at hand.

use anyhow::anyhow;
use kwik_mdp::{Mdp, MdpBuilder};

use super::{Labels, Map};
use crate::global::Global;
use crate::{limits, print};

/// How far a pair's probabilities may sum from 1, as three times 0.33 does.
const ROUNDING: f64 = 0.01;

pub(crate) struct Known {
    pub(crate) name: String,
    pub(crate) mdp: Mdp,
    pub(crate) labels: Labels,
    pub(crate) map: Option<Map>,
}

impl Known {
    pub(super) fn starting_in(self, list: &str) -> anyhow::Result<Self> {
        let mut states = self.labels.find_states(list)?;
        states.sort_unstable();
        states.dedup();
        let mdp = self.mdp.with_start(states.into_iter().map(|state| (state, 1.0)));
        Ok(Self { mdp: mdp.map_err(|error| self.labels.explain(&error))?, ..self })
    }
}

/// Refuses a table that passes a limit, or that could not be held and solved in memory.
pub(super) fn check_size(
    states: u64,
    pairs: u64,
    rows: u64,
    global: &Global,
) -> anyhow::Result<()> {
    limits::STATES.check(states)?;
    limits::ROWS.check(rows)?;
    let bytes = 60.0 * states as f64 + 28.0 * pairs as f64 + 36.0 * rows as f64;
    global.check_memory("the table", bytes)
}

/// Builds a table that a person or another program wrote, allowing for its rounding.
pub(super) fn finish(mut table: MdpBuilder, labels: &Labels, name: &str) -> anyhow::Result<Mdp> {
    table.allow_rounding(ROUNDING)?;
    let mdp = table.build().map_err(|error| anyhow!("{name}: {}", labels.explain(&error)))?;
    if let Some(rescaled) = mdp.rescaled() {
        print::note(format_args!(
            "{name}: normalised the probabilities of {}, taking the gap as rounding; the furthest \
             from 1 is {}, with a sum of {}",
            print::plural(rescaled.pairs as u64, "state-action pair"),
            labels.describe(rescaled.state, rescaled.action),
            print::significant(rescaled.sum, 10),
        ));
    }
    Ok(mdp)
}
