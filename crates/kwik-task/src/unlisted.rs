//! States that are not listed beforehand: their labels, and policies over them.

use std::cmp::Reverse;
use std::fmt::Write;

use kwik_runtime::{Context, Input, Result};
use kwik_table::Interner;
use serde_json::Value;

use crate::labels::Labels;
use crate::policy_file::Choices;

/// The label of a state that a program sends as itself, such as `(3, idle)` for `[3.0, "idle"]`.
///
/// Two states share a label only if they are equal, with `true` as 1. It reads back from a table
/// unchanged.
pub fn label_of(state: &Value) -> String {
    let mut label = String::new();
    write_label(state, false, &mut label);
    label
}

fn write_label(value: &Value, is_part: bool, label: &mut String) {
    // Writing to a string cannot fail.
    match value {
        Value::Null => label.push_str("None"),
        Value::Bool(is_on) => label.push(if *is_on { '1' } else { '0' }),
        Value::Number(number) => match number.as_f64().filter(|_| number.is_f64()) {
            Some(float) if float.fract() == 0.0 && float.abs() < 9e18 => {
                _ = write!(label, "{}", float as i64);
            }
            _ => _ = write!(label, "{number}"),
        },
        Value::String(text) => write_text(text, is_part, label),
        Value::Array(parts) => {
            label.push('(');
            for (place, part) in parts.iter().enumerate() {
                label.push_str(if place > 0 { ", " } else { "" });
                write_label(part, true, label);
            }
            label.push(')');
        }
        Value::Object(fields) => {
            label.push('{');
            for (place, (key, part)) in fields.iter().enumerate() {
                label.push_str(if place > 0 { ", " } else { "" });
                write_text(key, true, label);
                label.push_str(": ");
                write_label(part, true, label);
            }
            label.push('}');
        }
    }
}

/// Text is quoted if it could pass for anything else, or if a table would change it.
fn write_text(text: &str, is_part: bool, label: &mut String) {
    let is_bare = !(matches!(text, "" | "None")
        || text.starts_with(['(', '{', '"', '<'])
        || is_part && text.contains([',', ':', '(', ')', '{', '}', '"'])
        || text.contains(char::is_control)
        || text.parse::<f64>().is_ok()
        || kwik_table::label(text.trim()) != text);
    if is_bare {
        return label.push_str(text);
    }
    for unit in Value::from(text).to_string().encode_utf16() {
        match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => label.push(byte.into()),
            None => _ = write!(label, "\\u{unit:04x}"),
        }
    }
}

/// The numbers of a label such as `3` or `(-2, 0.5)`, if it holds nothing else.
pub fn numbers_in(label: &str) -> Option<Vec<f64>> {
    let number = |part: &str| part.trim_matches(['(', ')', ' ']).parse().ok();
    label.split(',').map(|part| number(part).filter(|it: &f64| it.is_finite())).collect()
}

/// A policy file that is read before the states are numbered.
///
/// In a state that it has no row for, it takes the allowed action that it takes in the most states.
#[derive(Clone, Debug)]
pub struct NamedPolicy {
    name: String,
    states: Interner,
    actions: Interner,
    rule: kwik_mdp::Policy,
    /// The actions of step 0, the most usual first.
    usual: Vec<usize>,
}

impl NamedPolicy {
    /// # Errors
    /// If the table cannot be read, or a state's probabilities do not sum to 1.
    pub fn read(input: &Input, context: &Context) -> Result<Self> {
        let (mut states, mut actions) = (Interner::default(), Interner::default());
        let choices = Choices::read(input, context, |state, action| {
            Ok((!action.is_empty()).then(|| (states.intern(state), actions.intern(action))))
        })?;
        let label = |state| states.label(state).unwrap_or_default().into();
        let rule = choices.into_policy(states.len(), label)?;
        let mut counts = vec![0_usize; actions.len()];
        (0..states.len()).flat_map(|state| rule.choices(0, state)).for_each(|it| counts[it.0] += 1);
        let mut usual = Vec::from_iter(0..actions.len());
        usual.sort_by_key(|&action| (Reverse(counts[action]), actions.label(action)));
        usual.retain(|&action| counts[action] > 0);
        Ok(Self { name: input.to_string(), states, actions, rule, usual })
    }

    /// Whether it says what to do in the state with this label.
    pub fn has_row(&self, label: &str) -> bool {
        self.states.get(label).is_some()
    }

    /// The actions to take at `step` in a `state` of `labels`, each with its chance.
    ///
    /// # Errors
    /// If its row names an action that the state lacks.
    pub fn choices(
        &self,
        step: usize,
        state: usize,
        labels: &Labels,
        mask: Option<&[bool]>,
    ) -> Result<Vec<(usize, f64)>> {
        let name = |action| self.actions.label(action).unwrap_or_default();
        let find = |action| labels.find_action(state, name(action));
        let row = self.states.get(&labels.state(state)).map(|own| self.rule.choices(step, own));
        let Some(row) = row.filter(|row| row.len() > 0) else {
            let mut ranked =
                self.usual.iter().filter_map(|&it| find(it)).chain(0..labels.actions(state));
            let allowed = ranked.find(|&it| mask.is_none_or(|mask| mask[it]));
            return Ok(Vec::from_iter(allowed.map(|action| (action, 1.0))));
        };
        let lack = |action| labels.no_action(state, name(action)).at(&self.name);
        row.map(|(action, chance)| Ok((find(action).ok_or_else(|| lack(action))?, chance)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn unequal_states_have_labels_of_their_own_that_a_table_keeps() {
        let texts = [
            "1",
            "1.0",
            "",
            " a",
            "a",
            "a, 1",
            "(a, 1)",
            "None",
            "\"a\"",
            "{a: 1}",
            "a: 1",
            "<end>",
            "np.int64(1)",
            "\u{e9}",
            "e\u{301}",
            "a\u{a0}b",
            "a b",
            "=a",
            "'=a",
            "a\nb",
            "1e+20",
        ];
        let others =
            json!([1, 0.5, 1e20, u64::MAX, u64::MAX - 1, null, [], {}, ["a", 1], {"a": 1}]);
        let simple =
            [Vec::from(texts.map(Value::from)), others.as_array().unwrap().clone()].concat();
        let pairs = simple.iter().flat_map(|a| simple.iter().map(move |b| json!([a, b])));
        let singles = simple.iter().flat_map(|it| [it.clone(), json!([it]), json!({"b": it})]);
        let mut seen = foldhash::HashMap::default();
        for state in pairs.chain(singles) {
            let label = label_of(&state);
            assert_eq!(kwik_table::label(label.trim()), label);
            assert_eq!(seen.entry(label).or_insert_with(|| state.clone()), &state);
        }
        assert_eq!(label_of(&json!([3.0, -0.0, true, "go left"])), "(3, 0, 1, go left)");
    }

    #[test]
    fn only_a_label_of_numbers_has_numbers() {
        assert_eq!(numbers_in("((-2, 0.5), 3)"), Some(vec![-2.0, 0.5, 3.0]));
        assert_eq!([numbers_in("(1, a)"), numbers_in("inf"), numbers_in("()")], [None, None, None]);
    }
}
