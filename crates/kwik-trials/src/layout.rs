//! Which column of a trial holds what, and whether each row is a decision of its own.

use kwik_logs::{LogOptions, aliases, ending_column, sign_of_steps};
use kwik_report::safe;
use kwik_runtime::{Context, Error, Input, Result, invalid, usage};
use kwik_table::{Column, Fault, Name, Table};
use kwik_task::option_names::COLUMN;

const ROLES: [&str; 5] = ["action", "reward", "propensity", "person", "state"];
/// The roles that only a log of several steps has a use for.
const OF_STEPS: [&str; 5] = ["next_state", "terminal", "step", "env", "episode"];
const PERSONS: &str =
    "person_id user_id customer_id patient_id subject_id participant_id client_id member_id id";

pub(crate) struct Layout {
    pub(crate) action: Column,
    pub(crate) reward: Column,
    pub(crate) propensity: Option<Column>,
    pub(crate) person: Option<Column>,
    pub(crate) state: Option<Column>,
    pub(crate) count: Option<Column>,
    /// Must be true in every row, since the log has the columns of one with steps.
    pub(crate) terminal: Option<Column>,
}

fn given<'a>(options: &'a LogOptions, role: &str) -> Option<&'a str> {
    options.column.iter().rev().find(|(own, _)| own == role).map(|(_, name)| name.as_str())
}

/// Opens a log that must also have the columns `wanted`.
fn open(input: &Input, options: &LogOptions, wanted: &[&str], context: &Context) -> Result<Table> {
    let others = ROLES.map(|role| match role {
        "action" => [&["treatment", "arm"], aliases(role)].concat(),
        "reward" => [&["outcome"], aliases(role)].concat(),
        "person" => PERSONS.split(' ').collect(),
        _ => aliases(role).into(),
    });
    let roles = ROLES.iter().zip(&others).filter(|(role, _)| given(options, role).is_none());
    let roles = roles.map(|(&role, others)| match role {
        "action" | "reward" => Name::required(role).or(others),
        _ => Name::optional(role).or(others),
    });
    let named = options.column.iter().map(|(_, name)| name).chain(&options.count);
    let named = named.map(String::as_str).chain(wanted.iter().copied()).map(Name::required);
    input.open(&Vec::from_iter(named.chain(roles)), context)
}

/// Says how to name an action or a reward that was not found.
fn with_advice(error: Error) -> Error {
    if let Error::Table(cause) = &error
        && let Fault::MissingColumns { missing, .. } = cause.fault()
        && let Some(role) = missing.iter().find(|name| ROLES[..2].contains(&name.as_str()))
    {
        return invalid!("{error}. Name it with {}", COLUMN.set_to(format!("{role}=NAME")));
    }
    error
}

/// The name of a column which suggests that one row leads to another.
fn steps(table: &Table, options: &LogOptions, is_strict: bool) -> Option<String> {
    let has_states = table.find(given(options, "state").unwrap_or("state")).is_some();
    let has_states = has_states && options.features.is_empty();
    let roles = OF_STEPS.iter().filter(|&&role| has_states || role != "episode");
    let found = sign_of_steps(table, has_states || is_strict).map(|column| table.name(column));
    roles.filter_map(|role| given(options, role)).chain(found).next().map(String::from)
}

/// Whether nothing in the header suggests steps. A pipe cannot be read twice, and is not asked.
pub(crate) fn has_one_step_a_row(input: &Input, options: &LogOptions, context: &Context) -> bool {
    let any = |_| input.open(&[Name::optional("state").or(aliases("state"))], context);
    let table = || open(input, options, &[], context).or_else(any);
    !matches!(input, Input::Path(path) if !path.is_file())
        && table().is_ok_and(|table| steps(&table, options, true).is_none())
}

impl Layout {
    pub(crate) fn open(
        input: &Input,
        options: &LogOptions,
        wanted: &[&str],
        context: &Context,
    ) -> Result<(Table, Self)> {
        let is_known = |role: &str| ROLES.contains(&role) || OF_STEPS.contains(&role);
        if let Some((role, _)) = options.column.iter().find(|(role, _)| !is_known(role)) {
            let (role, roles) = (safe(role), ROLES.join(", "));
            return Err(usage!("{COLUMN} has no role `{role}` in a trial; they are {roles}"));
        }
        let table = open(input, options, wanted, context).map_err(with_advice)?;
        let named = |role: &str| table.find(given(options, role)?);
        let taken = Vec::from_iter(options.column.iter().map(|(_, name)| table.find(name)));
        let usual = |name: &str| table.find(name).filter(|&it| !taken.contains(&Some(it)));
        let find = |role: &str| named(role).or_else(|| usual(role));
        let required = |role: &str| {
            let option = COLUMN.set_to(format!("{role}=NAME"));
            find(role).ok_or_else(|| usage!("name the {role} with {option}"))
        };
        let sign = steps(&table, options, false);
        let terminal = named("terminal").or(ending_column(&table)).filter(|_| sign.is_some());
        if let (Some(sign), None) = (sign, terminal) {
            return Err(invalid!(
                "{}: the column `{}` suggests that one row leads to another, but this question is \
                 for a log with one decision a row. If it is one, leave that column out or, if it \
                 says whose each row is, give {}",
                table.file(),
                safe(&sign),
                COLUMN.set_to(format!("person={}", safe(&sign)))
            ));
        }
        let count = options.count.as_deref().and_then(|name| table.find(name));
        if count.is_none() {
            kwik_logs::refuse_tally(&table)?;
        }
        // Where every row ends its episode, the episodes say nothing more.
        let episode = ["episode"].iter().chain(aliases("episode")).find_map(|it| usual(it));
        let person = named("person").or(named("episode")).or(usual("person"));
        let layout = Self {
            action: required("action")?,
            reward: required("reward")?,
            propensity: find("propensity"),
            person: person.or(episode.filter(|_| terminal.is_none())),
            state: find("state"),
            count,
            terminal,
        };
        Ok((table, layout))
    }

    /// Why a policy may not look at `column`, if it may not.
    pub(crate) fn objection(&self, column: Column) -> Option<&'static str> {
        let roles = [
            (Some(self.reward), "is the reward, which is not known before the decision"),
            (Some(self.action), "is the action, which is not known before the decision"),
            (self.propensity, "is the propensity, which gives the action away"),
            (self.person, "is an identifier, which says whose each row is"),
            (self.count, "counts the rows"),
        ];
        roles.into_iter().find(|(own, _)| *own == Some(column)).map(|(_, objection)| objection)
    }
}
