//! A program's reply to `hello`.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU64};
use std::sync::Arc;

use kwik_mdp::{Bounds, Spec};
use kwik_report::safe;
use kwik_runtime::{Located, Result, ensure, invalid};
use kwik_table::limits;
use kwik_task::{Cuts, Labels, Map, Names, label_of};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::messages::Reset;
use super::numbering::{Numbering, find, spec_of};

pub(super) const PROTOCOL: u64 = 1;

type Object = serde_json::Map<String, Value>;

pub(crate) struct Declaration {
    /// If states are unlisted, it has those that were declared as starts, and a first one.
    pub(crate) spec: Spec,
    pub(crate) reward_range: Option<Bounds>,
    pub(crate) labels: Arc<Labels>,
    pub(crate) map: Option<Map>,
    /// The steps after which it cuts an episode short.
    pub(crate) time_limit: Option<NonZeroU64>,
    /// Where its continuous observations are cut, if its states are bins.
    pub(crate) cuts: Option<Cuts>,
    pub(super) name: Option<String>,
    pub(super) version: Option<String>,
    pub(super) settings: BTreeMap<String, Value>,
    pub(super) warnings: Vec<String>,
    pub(super) has_table: bool,
    /// Whether it draws its steps from that table, which is then exact.
    pub(crate) plays_table: bool,
    /// Why its state is not Markov, if it knows that.
    pub(crate) hidden_state: Option<String>,
    /// What each number of a state is, if states hold nothing else.
    pub(crate) numbers: Vec<Number>,
    /// Whether its states vary continuously, so that none comes twice.
    pub(crate) is_continuous: bool,
    /// How many copies of the task it steps together.
    pub(crate) copies: usize,
}

/// One of the numbers that make up a state.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Number {
    /// What it is called.
    pub name: String,
    /// The least that it can be, if that is known.
    pub low: Option<f64>,
    /// The greatest.
    pub high: Option<f64>,
    /// Whether it is always a whole number.
    #[serde(default)]
    pub whole: bool,
}

/// The reply so far: long lists go on over further lines.
pub(super) struct Hello {
    fields: Object,
    more: bool,
    /// The size of the lists that further lines have added.
    bytes: usize,
}

impl Hello {
    pub(super) fn new(fields: Object) -> Result<Self> {
        match fields.get("protocol") {
            Some(version) if *version == PROTOCOL => {}
            Some(other) => {
                return Err(invalid!(
                    "it speaks protocol {other}, and this kwik speaks {PROTOCOL}"
                ));
            }
            None => return Err(invalid!("its reply to `hello` lacks \"protocol\": {PROTOCOL}")),
        }
        Ok(Self { more: says_more(&fields), fields, bytes: 0 })
    }

    pub(super) fn has_more(&self) -> bool {
        self.more
    }

    /// Roughly the bytes needed to hold the lists, let them grow, and convert them.
    pub(super) fn memory(&self) -> f64 {
        2.0 * self.bytes as f64
    }

    pub(super) fn extend(&mut self, mut line: Object) -> Result<()> {
        self.more = says_more(&line);
        let mut added = 0;
        for key in ["states", "actions", "start"] {
            let Some(items) = line.remove(key) else { continue };
            let list = self.fields.entry(key).or_insert_with(|| Value::Array(Vec::new()));
            let (Value::Array(list), Value::Array(items)) = (list, items) else {
                return Err(invalid!("`{key}` can go on over several lines only as a list"));
            };
            added += items.len();
            self.bytes += items.iter().map(size).sum::<usize>();
            list.extend(items);
            limits::STATES.check(list.len() as u64).at(format_args!("`{key}`"))?;
        }
        ensure!(added > 0 || !self.more, invalid!("a line promises `more` and adds nothing"));
        Ok(())
    }

    pub(super) fn is_unlisted(&self) -> bool {
        self.fields.get("states").is_some_and(|states| states == "unlisted")
    }

    fn listed(&mut self, reward_range: Option<Bounds>) -> Result<Numbering> {
        let states = self.take("states")?.ok_or_else(|| invalid!("`states` is missing"))?;
        let actions = self.take("actions")?.ok_or_else(|| invalid!("`actions` is missing"))?;
        let states = names(states).at("`states`")?;
        limits::STATES.check(states.len() as u64).at("`states`")?;
        let labels = with_actions(states, actions).at("`actions`")?;
        let mut spec = spec_of(&labels, reward_range)?;
        if let Some(start) = self.take::<Vec<(usize, f64)>>("start")? {
            spec = spec.with_start(start).at("`start`")?;
        }
        Ok(Numbering { spec, labels: labels.into() })
    }

    fn unlisted(&mut self, reward_range: Option<Bounds>, first: Reset) -> Result<Numbering> {
        let shared = self.take("actions")?.map(names).transpose().at("`actions`")?;
        let own = first.actions.filter(|_| shared.is_none()).map(distinct_labels).transpose()?;
        let start = self.take::<Vec<(Value, f64)>>("start")?.unwrap_or_default();
        let start = Vec::from_iter(start.iter().map(|(state, weight)| (label_of(state), *weight)));
        let (mut labels, first) = (Labels::unlisted(shared), label_of(&first.state));
        for label in start.iter().map(|entry| &entry.0).chain([&first]) {
            let actions = own.as_deref().filter(|_| *label == first);
            if find(&labels, label, actions)?.is_none() {
                labels.add_state(label, actions);
            }
        }
        Numbering::of(labels, reward_range, start)
    }

    /// `first` is the reply to a `reset`, if the states are unlisted.
    pub(super) fn finish(mut self, first: Option<Reset>) -> Result<Declaration> {
        let range = self.take::<(f64, f64)>("reward_range")?;
        let reward_range =
            range.map(|(lo, hi)| Bounds::new(lo, hi)).transpose().at("`reward_range`")?;
        let Numbering { spec, mut labels } = match first {
            Some(first) => self.unlisted(reward_range, first)?,
            None => self.listed(reward_range)?,
        };
        Arc::make_mut(&mut labels).set_forms(self.take("kwik_forms")?.unwrap_or_default());
        let map = self.take::<Map>("map")?;
        map.as_ref().map(|map| map.check(spec.states())).transpose().at("`map`")?;
        let version = self.take::<Value>("version")?;
        Ok(Declaration {
            spec,
            reward_range,
            labels,
            map,
            time_limit: self.take("time_limit")?,
            cuts: self.take("cuts")?,
            name: self.take("name")?,
            version: version.map(|v| v.as_str().map_or_else(|| v.to_string(), str::to_owned)),
            // A program may use this key for something of its own.
            settings: self.take("settings").ok().flatten().unwrap_or_default(),
            warnings: self.take("warnings")?.unwrap_or_default(),
            plays_table: self.take("plays_table")?.unwrap_or(false),
            hidden_state: self.take("hidden_state")?,
            // A program may use this key for something of its own.
            numbers: self.take("numbers").ok().flatten().unwrap_or_default(),
            is_continuous: self.take("kwik_continuous")?.unwrap_or(false),
            copies: self.take("kwik_copies")?.map_or(1, |count: NonZeroU16| count.get().into()),
            has_table: self.take("table")?.unwrap_or(false),
        })
    }

    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let value = self.fields.remove(key).unwrap_or_default();
        parse(value).at(format_args!("`{key}`"))
    }
}

fn parse<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| invalid!("{error}"))
}

/// Roughly the bytes that a value takes. No list has room for fewer than four items.
fn size(value: &Value) -> usize {
    let own = size_of::<Value>();
    own + match value {
        Value::String(text) => own + text.len(),
        Value::Array(items) => 4 * own + items.iter().map(size).sum::<usize>(),
        Value::Object(fields) => {
            fields.iter().map(|(key, item)| 20 * own + key.len() + size(item)).sum()
        }
        _ => 0,
    }
}

fn says_more(line: &Object) -> bool {
    line.get("more") == Some(&Value::Bool(true))
}

fn with_actions(states: Names, actions: Value) -> Result<Labels> {
    if !actions.get(0).is_some_and(Value::is_array) {
        return Ok(Labels::everywhere(states, names(actions)?));
    }
    let lists: Vec<Vec<Value>> = parse(actions)?;
    ensure!(
        lists.len() == states.len(),
        invalid!("there are {} lists for {} states", lists.len(), states.len())
    );
    let lists: Vec<_> = lists.into_iter().map(distinct_labels).collect::<Result<_, _>>()?;
    Ok(Labels::with_lists(states, &lists))
}

/// A count, a list of labels, or `{"ranges": [[first, last], ...]}`.
fn names(value: Value) -> Result<Names> {
    let expected =
        || invalid!("expected a count, a list of labels or {{\"ranges\": [[first, last]]}}");
    match value {
        Value::Number(count) => Ok(Names::numbered(
            count.as_u64().and_then(|count| count.try_into().ok()).ok_or_else(expected)?,
        )),
        Value::Array(labels) => Ok(Names::listed(distinct_labels(labels)?)),
        Value::Object(mut object) => {
            let ranges = object.remove("ranges").ok_or_else(expected)?;
            let ranges: Vec<(i64, i64)> = parse(ranges)?;
            ensure!(!ranges.is_empty(), expected());
            let parts = ranges.into_iter().map(|(first, last)| {
                ensure!(first <= last, invalid!("the range from {first} to {last} is empty"));
                Ok((
                    first,
                    usize::try_from(last.abs_diff(first)).unwrap_or(usize::MAX).saturating_add(1),
                ))
            });
            Ok(Names::Ranges(parts.collect::<Result<_>>()?))
        }
        _ => Err(expected()),
    }
}

/// Labels as they will read back from a policy file or a log.
pub(super) fn distinct_labels(values: Vec<Value>) -> Result<Vec<String>> {
    let label = |value: Value| match value {
        Value::String(text) if !text.trim().is_empty() => {
            Ok(kwik_table::label(text.trim()).into_owned())
        }
        Value::Number(number) => Ok(kwik_table::label(&number.to_string()).into_owned()),
        other => Err(invalid!("a label is a name or a number, not {}", safe(&other.to_string()))),
    };
    let labels: Vec<String> = values.into_iter().map(label).collect::<Result<_, _>>()?;
    let mut seen = foldhash::HashSet::default();
    if let Some(twice) = labels.iter().find(|&label| !seen.insert(label)) {
        return Err(invalid!("the label `{}` is there twice", safe(twice)));
    }
    Ok(labels)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn object(value: Value) -> Object {
        serde_json::from_value(value).unwrap()
    }

    /// A valid declaration of two states, with some fields replaced.
    fn declare(changes: Value) -> Result<Declaration> {
        let mut fields = object(json!({"protocol": 1, "states": 2, "actions": 2}));
        fields.extend(object(changes));
        Hello::new(fields)?.finish(None)
    }

    #[test]
    fn states_may_have_their_own_actions() {
        let lists = json!({"states": ["on", "off"], "actions": [["wait", "stop"], []]});
        let Declaration { spec, labels, .. } = declare(lists).unwrap();
        assert_eq!((spec.actions(0), spec.actions(1)), (2, 0));
        assert_eq!((labels.find_action(0, "stop"), labels.find_action(1, "stop")), (Some(1), None));
        assert_eq!(labels.describe(0, 0), "state `on`, action `wait`");
    }

    #[test]
    fn long_lists_go_on_over_lines() {
        let first = json!({"protocol": 1, "states": ["a"], "actions": 1, "more": true});
        let mut hello = Hello::new(object(first)).unwrap();
        assert!(hello.extend(object(json!({"more": true}))).is_err());
        hello.extend(object(json!({"states": ["b"], "start": [[1, 2]]}))).unwrap();
        assert!(!hello.has_more());
        assert_eq!(hello.finish(None).unwrap().spec.start(), Some(&[(1, 1.0)][..]));
    }

    #[test]
    fn each_fault_is_named() {
        for (changes, expected) in [
            (json!({"protocol": 2}), "speaks protocol 2"),
            (json!({"states": null}), "`states` is missing"),
            (json!({"states": ["a", "a"]}), "`a` is there twice"),
            (json!({"states": 1e30}), "expected a count"),
            (
                json!({"states": {"ranges": [[0, 99_999], [0, 99_999]]}}),
                "limit of 10,000,000 states",
            ),
            (json!({"actions": 0}), "no state has an action"),
            (json!({"actions": u64::MAX}), "limit"),
            (json!({"actions": [["a"]]}), "1 lists for 2 states"),
            (json!({"reward_range": [1, 0]}), "`reward_range`"),
            (json!({"start": [[2, 1]]}), "`start`: there is no state 2"),
            (json!({"map": {"rows": 3, "columns": 1, "arrows": []}}), "3 x 1 is not 2 states"),
        ] {
            let message = format!("{:#}", declare(changes).err().unwrap());
            assert!(message.contains(expected), "{message}");
        }
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let odd = [
            json!(null),
            json!(true),
            json!(""),
            json!("é"),
            json!(0.5),
            json!(u64::MAX),
            json!(i64::MIN),
        ];
        let leaf = prop_oneof![3 => (-1..4).prop_map(Value::from), 1 => prop::sample::select(odd.to_vec())];
        leaf.prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                4 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                1 => (inner.clone(), inner.clone()).prop_map(|(a, b)| json!({"ranges": [[a, b]]})),
                1 => (inner.clone(), inner).prop_map(|(rows, marks)| {
                    json!({"rows": rows, "columns": 2, "marks": marks, "arrows": ["<"]})
                }),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn any_declaration_is_refused_or_usable(
            key in "states|actions|start|reward_range|map|name|version|warnings|table|time_limit|cuts",
            value in any_json(),
        ) {
            if let Ok(Declaration { spec, labels, .. }) = declare(json!({key: value})) {
                for state in 0..spec.states() {
                    prop_assert_eq!(labels.find_state(&labels.state(state)), Some(state));
                    for action in 0..spec.actions(state) {
                        let label = labels.action(state, action);
                        prop_assert_eq!(labels.find_action(state, &label), Some(action));
                    }
                }
            }
        }
    }
}
