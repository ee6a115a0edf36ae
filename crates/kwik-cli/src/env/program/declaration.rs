//! A program's reply to `hello`.

use anyhow::{Context, anyhow, bail, ensure};
use kwik_mdp::{Bounds, Spec};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::env::names::Names;
use crate::env::{Labels, Map};
use crate::{limits, print, table};

pub(super) const PROTOCOL: u64 = 1;

type Object = serde_json::Map<String, Value>;

pub(in crate::env) struct Declaration {
    /// Its reward range means nothing unless `reward_range` is there too.
    pub(in crate::env) spec: Spec,
    pub(in crate::env) reward_range: Option<Bounds>,
    pub(in crate::env) labels: Labels,
    pub(in crate::env) map: Option<Map>,
    pub(super) name: Option<String>,
    pub(super) version: Option<String>,
    pub(super) warnings: Vec<String>,
    pub(super) has_table: bool,
}

/// The reply so far: long lists go on over further lines.
pub(super) struct Hello {
    fields: Object,
    more: bool,
}

impl Hello {
    pub(super) fn new(fields: Object) -> anyhow::Result<Self> {
        match fields.get("protocol") {
            Some(version) if *version == PROTOCOL => {}
            Some(other) => bail!("it speaks protocol {other}, and this kwik speaks {PROTOCOL}"),
            None => bail!("its reply to `hello` lacks \"protocol\": {PROTOCOL}"),
        }
        Ok(Self { more: says_more(&fields), fields })
    }

    pub(super) fn has_more(&self) -> bool {
        self.more
    }

    pub(super) fn extend(&mut self, mut line: Object) -> anyhow::Result<()> {
        self.more = says_more(&line);
        let mut added = 0;
        for key in ["states", "actions", "start"] {
            let Some(items) = line.remove(key) else { continue };
            let list = self.fields.entry(key).or_insert_with(|| Value::Array(Vec::new()));
            let (Value::Array(list), Value::Array(items)) = (list, items) else {
                bail!("`{key}` can go on over several lines only as a list");
            };
            added += items.len();
            list.extend(items);
            limits::STATES.check(list.len() as u64).with_context(|| format!("`{key}`"))?;
        }
        ensure!(added > 0 || !self.more, "a line promises `more` and adds nothing");
        Ok(())
    }

    pub(super) fn finish(mut self) -> anyhow::Result<Declaration> {
        let states = self.take("states")?.context("`states` is missing")?;
        let actions = self.take("actions")?.context("`actions` is missing")?;
        let states = names(states).context("`states`")?;
        limits::STATES.check(states.len() as u64).context("`states`")?;
        let labels = with_actions(states, actions).context("`actions`")?;

        let range = self.take::<(f64, f64)>("reward_range")?;
        let reward_range =
            range.map(|(lo, hi)| Bounds::new(lo, hi)).transpose().context("`reward_range`")?;
        let counts = (0..labels.states()).map(|state| labels.actions(state));
        let mut spec = Spec::new(counts, reward_range.map_or(Bounds::new(0.0, 0.0), Ok)?)?;
        if let Some(start) = self.take::<Vec<(usize, f64)>>("start")? {
            spec = spec.with_start(start).context("`start`")?;
        }
        let map = self.take::<Map>("map")?;
        map.as_ref().map(|map| map.check(spec.states())).transpose().context("`map`")?;
        let version = self.take::<Value>("version")?;
        Ok(Declaration {
            spec,
            reward_range,
            labels,
            map,
            name: self.take("name")?,
            version: version.map(|v| v.as_str().map_or_else(|| v.to_string(), str::to_owned)),
            warnings: self.take("warnings")?.unwrap_or_default(),
            has_table: self.take("table")?.unwrap_or(false),
        })
    }

    fn take<T: DeserializeOwned>(&mut self, key: &str) -> anyhow::Result<Option<T>> {
        let value = self.fields.remove(key).unwrap_or_default();
        serde_json::from_value(value).with_context(|| format!("`{key}`"))
    }
}

fn says_more(line: &Object) -> bool {
    line.get("more") == Some(&Value::Bool(true))
}

fn with_actions(states: Names, actions: Value) -> anyhow::Result<Labels> {
    if !actions.get(0).is_some_and(Value::is_array) {
        return Ok(Labels::everywhere(states, names(actions)?));
    }
    let lists: Vec<Vec<Value>> = serde_json::from_value(actions)?;
    ensure!(
        lists.len() == states.len(),
        "there are {} lists for {} states",
        lists.len(),
        states.len()
    );
    let lists: Vec<_> = lists.into_iter().map(distinct_labels).collect::<Result<_, _>>()?;
    Ok(Labels::with_lists(states, &lists))
}

/// A count, a list of labels, or `{"ranges": [[first, last], ...]}`.
fn names(value: Value) -> anyhow::Result<Names> {
    let expected =
        || anyhow!("expected a count, a list of labels or {{\"ranges\": [[first, last]]}}");
    match value {
        Value::Number(count) => {
            Ok(Names::numbered(count.as_u64().ok_or_else(expected)?.try_into()?))
        }
        Value::Array(labels) => Ok(Names::listed(distinct_labels(labels)?)),
        Value::Object(mut object) => {
            let ranges = object.remove("ranges").ok_or_else(expected)?;
            let ranges: Vec<(i64, i64)> = serde_json::from_value(ranges)?;
            ensure!(!ranges.is_empty(), expected());
            let parts = ranges.into_iter().map(|(first, last)| {
                ensure!(first <= last, "the range from {first} to {last} is empty");
                Ok((first, usize::try_from(last.abs_diff(first))?.saturating_add(1)))
            });
            Ok(Names::Ranges(parts.collect::<anyhow::Result<_>>()?))
        }
        _ => Err(expected()),
    }
}

/// Labels as they will read back from a policy file or a log.
fn distinct_labels(values: Vec<Value>) -> anyhow::Result<Vec<String>> {
    let label = |value: Value| match value {
        Value::String(text) if !text.trim().is_empty() => {
            Ok(table::label(text.trim()).into_owned())
        }
        Value::Number(number) => Ok(table::label(&number.to_string()).into_owned()),
        other => {
            Err(anyhow!("a label is a name or a number, not {}", print::safe(&other.to_string())))
        }
    };
    let labels: Vec<String> = values.into_iter().map(label).collect::<Result<_, _>>()?;
    let mut seen = foldhash::HashSet::default();
    if let Some(twice) = labels.iter().find(|&label| !seen.insert(label)) {
        bail!("the label `{}` is there twice", print::safe(twice));
    }
    Ok(labels)
}

#[cfg(test)]
mod tests;
