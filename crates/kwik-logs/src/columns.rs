//! Which column of a log holds what. Mistaking a time limit for an ending makes a bound wrong, so
//! whatever leaves that in doubt is refused.

use std::collections::BTreeMap;

use kwik_report::safe;
use kwik_runtime::{Context, Input, Result, ensure, invalid, usage};
use kwik_table::{Column, Name, Row, Table};
use kwik_task::option_names::{COLUMN, COUNT, FEATURES, IMPROVE};

use super::options::LogOptions;

/// Each role, with the other names that it is known by.
const ROLES: [(&str, &[&str]); 9] = [
    ("state", &["obs", "observation", "observations", "states", "idstatefrom", "s"]),
    ("action", &["actions", "idaction", "a"]),
    (
        "next_state",
        &[
            "next_obs",
            "next_observation",
            "next_observations",
            "next_states",
            "idstateto",
            "sp",
            "s_prime",
            "s_next",
        ],
    ),
    ("reward", &["rewards", "r"]),
    ("terminal", &[]),
    ("episode", &["episode_id", "trajectory", "trajectory_id"]),
    ("step", &["timestep"]),
    ("env", &["env_id", "env_index", "env_idx"]),
    (
        "propensity",
        &["action_prob", "action_probability", "pscore", "propensity_score", "propensities"],
    ),
];

const ENDED: [&str; 8] = [
    "terminal",
    "terminated",
    "terminals",
    "is_terminal",
    "is_terminated",
    "term",
    "termination",
    "terminations",
];
/// These are usually set by a time limit too.
const ENDED_OR_CUT: [&str; 4] = ["done", "dones", "is_done", "is_last"];
const CUT: [&str; 6] = ["truncated", "truncation", "truncations", "trunc", "timeout", "timeouts"];

const TERMINAL: Name<'static> = Name::optional("terminal").or(&ENDED).may_be_left_off();

/// What a job needs of a log.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needs {
    /// Whole transitions.
    Rewards,
    /// Transitions whose rewards are known.
    Transitions,
    /// States and actions and, if asked and as far as the log shows it, where they led.
    Demonstrations { outcomes: bool },
}

pub(super) struct Columns {
    pub(super) state: Column,
    pub(super) action: Column,
    /// `None` if it is the state of the next row.
    pub(super) next_state: Option<Column>,
    /// `None` if the rewards are known.
    pub(super) reward: Option<Column>,
    pub(super) endings: Endings,
    pub(super) episode: Option<Column>,
    pub(super) step: Option<Column>,
    /// Which of several environments wrote the row.
    pub(super) env: Option<Column>,
    pub(super) propensity: Option<Column>,
    pub(super) count: Option<Column>,
}

impl Columns {
    pub(super) fn open(
        input: &Input,
        options: &LogOptions,
        needs: Needs,
        context: &Context,
    ) -> Result<(Table, Self)> {
        ensure!(options.features.is_empty(), usage!("{FEATURES} needs the job for trials"));
        let needs_reward = needs == Needs::Rewards;
        let is_demonstration = matches!(needs, Needs::Demonstrations { .. });
        let has_outcomes = needs != Needs::Demonstrations { outcomes: false };
        let roles = ROLES.map(|(role, _)| role);
        let named: BTreeMap<_, _> = options.column.iter().cloned().collect();
        if let Some(role) = named.keys().find(|role| !roles.contains(&role.as_str())) {
            return Err(usage!(
                "{COLUMN} has no role `{}`; they are {}",
                safe(role),
                roles.join(", ")
            ));
        }
        let given = |role: &str| named.get(role).map(String::as_str);
        let is_taken = |name: &str| named.values().any(|other| other == name);
        let names = ROLES.into_iter().filter_map(|(role, aliases)| match (given(role), role) {
            (Some(name), _) => Some(Name::required(name)),
            (None, "state" | "action") => Some(Name::required(role).or(aliases)),
            (None, "reward") if needs_reward => Some(Name::required(role).or(aliases)),
            (None, "terminal") => Some(TERMINAL),
            (None, _) => (!is_taken(role)).then(|| Name::optional(role).or(aliases)),
        });
        let usual_count = is_demonstration.then(|| Name::optional("count"));
        let count = options.count.as_deref().map(Name::required).or(usual_count);
        let names: Vec<_> = names.chain(count).collect();
        let table = input.open(&names, context)?;
        let column = |role| table.column(given(role).unwrap_or(role));
        let find = |role| table.find(given(role).or(Some(role).filter(|role| !is_taken(role)))?);
        let count = options.count.as_deref().map(|name| table.column(name)).transpose()?;
        let count = count.or(table.find("count").filter(|_| is_demonstration));
        if count.is_none() && find("episode").is_none() {
            refuse_tally(&table)?;
        }
        let endings = match given("terminal") {
            _ if !has_outcomes => Endings::default(),
            Some(name) => Endings::marked_by(&table, table.column(name)?),
            None => Endings::find(&table, context)?,
        };
        let episode = find("episode").filter(|_| count.is_none() || is_demonstration);
        // Only a log that is plainly in the order of its episodes may leave out the next state.
        let is_in_order = episode.is_some()
            || endings.marks_cuts()
            || ["observations", "terminals", "terminations"]
                .iter()
                .any(|it| table.find(it).is_some());
        let next_state = find("next_state").filter(|_| has_outcomes);
        ensure!(
            is_demonstration || next_state.is_some() || is_in_order && count.is_none(),
            invalid!(
                "{} has no column `next_state`; name it with {}, or add an `episode` column if each \
                 step leads to the state of the next row. If each row is a decision of its own, \
                 {IMPROVE} finds a rule in it",
                table.file(),
                COLUMN.set_to("next_state=NAME")
            )
        );
        let columns = Self {
            state: column("state")?,
            action: column("action")?,
            next_state,
            reward: needs_reward.then(|| column("reward")).transpose()?,
            endings,
            episode,
            step: find("step").filter(|_| episode.is_some() || is_demonstration),
            env: find("env"),
            propensity: find("propensity"),
            count,
        };
        Ok((table, columns))
    }
}

/// The other names that a log's column of this role is known by.
pub fn aliases(role: &str) -> &'static [&'static str] {
    ROLES.iter().find(|(name, _)| *name == role).map_or(&[], |(_, aliases)| aliases)
}

/// The column that marks the end of the task, if one is named as such.
pub fn ending_column(table: &Table) -> Option<Column> {
    ENDED.iter().find_map(|name| table.find(name))
}

/// A column that the caller did not name, and whose name suggests that one row's step leads to
/// another's. Only in a log that `has_states` do episodes and their cuts suggest that.
pub fn sign_of_steps(table: &Table, has_states: bool) -> Option<Column> {
    let spellings = |role: &'static str| aliases(role).iter().copied().chain([role]);
    let of_episodes = ["episode", "step"].into_iter().flat_map(spellings);
    let of_episodes = of_episodes.chain(ENDED).chain(ENDED_OR_CUT).chain(CUT);
    let names = ["next_state", "terminal"].into_iter();
    let names = names.chain(spellings("next_state").chain(of_episodes).filter(|_| has_states));
    let signs = Vec::from_iter(names.filter_map(|name| table.find(name)));
    let is_next = |column| has_states && table.name(column).to_lowercase().contains("next");
    let mut others = table.others().into_iter().map(|(column, _)| column);
    others.find(|&column| signs.contains(&column) || is_next(column))
}

/// Taking tallies for single rows gives wrong estimates, and the reverse gives false bounds.
///
/// # Errors
/// If a column that the caller did not name seems to say how often each row happened.
pub fn refuse_tally(table: &Table) -> Result<()> {
    let Some(tally) = table.unclaimed_tally() else { return Ok(()) };
    let name = safe(table.name(tally));
    Err(invalid!(
        "{}: if the column `{name}` says how often a row happened, add {}; if it does not, rename \
         it or leave it out",
        table.file(),
        COUNT.set_to(&name)
    ))
}

/// The columns of a log that mark its endings.
#[derive(Default)]
pub(crate) struct Endings {
    /// All must agree.
    ended: Vec<Column>,
    cut: Option<Column>,
}

impl Endings {
    /// Finds them by their names, and refuses one that may mark time limits too.
    fn find(table: &Table, context: &Context) -> Result<Self> {
        let present = |names: &[&str]| -> Vec<Column> {
            names.iter().filter_map(|name| table.find(name)).collect()
        };
        let (file, mut ended) = (table.file(), present(&ENDED));
        ended.dedup();
        if ended.is_empty() {
            if let Some(&column) = present(&ENDED_OR_CUT).first() {
                return Err(invalid!(
                    "{file} has a column `{}`, which may mean that the task ended or that time ran \
                     out; mark only the first kind, in a column named `terminal`",
                    safe(table.name(column))
                ));
            }
            let others = table.others().into_iter().map(|(column, _)| table.name(column));
            let ignored = others.filter(|name| !name.is_empty());
            let ignored: String =
                ignored.map(|name| format!("; `{}` is ignored", safe(name))).collect();
            context.note(format!(
                "{file} has no `terminal` column, so none of its transitions ends an episode{ignored}"
            ));
        }
        Ok(Self { ended, cut: present(&CUT).first().copied() })
    }

    /// The user has named the column.
    fn marked_by(table: &Table, column: Column) -> Self {
        let cut = CUT.iter().find_map(|name| table.find(name));
        Self { ended: vec![column], cut }
    }

    pub(super) fn are_marked(&self) -> bool {
        !self.ended.is_empty()
    }

    fn marks_cuts(&self) -> bool {
        self.cut.is_some()
    }

    /// Whether the episode was cut short at this row, if the log says.
    pub(super) fn is_cut(&self, row: &Row<'_>) -> Option<bool> {
        self.cut.map(|column| row.flag(column).unwrap_or(false))
    }

    /// Whether the task ended at this row.
    #[inline]
    pub(super) fn read(&self, row: &Row<'_>) -> Result<bool> {
        let Some((&first, others)) = self.ended.split_first() else { return Ok(false) };
        let ends = row.flag(first)?;
        for &other in others {
            if row.flag(other)? != ends {
                return Err(row.error(
                    other,
                    "another column says otherwise; keep only the one that marks the end of the \
                     task, and not of the time allowed",
                ).into());
            }
        }
        Ok(ends)
    }
}
