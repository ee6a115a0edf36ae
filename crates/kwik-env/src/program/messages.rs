//! The replies of the protocol, other than the declaration.

use kwik_report::safe;
use kwik_runtime::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Debug, Deserialize)]
pub(super) struct Reset<S = Value> {
    pub(super) state: S,
    /// Those of an unlisted state, unless all states have the same.
    pub(super) actions: Option<Vec<Value>>,
    pub(super) action_mask: Option<Vec<Allowed>>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Stepped<S = Value> {
    pub(super) next_state: S,
    pub(super) actions: Option<Vec<Value>>,
    /// What a [`Reply::Step`](super::Reply::Step) will call this state.
    pub(super) kwik_key: Option<usize>,
    pub(super) reward: f64,
    /// Required, so that a program which says `done` does not seem never to end.
    pub(super) terminated: bool,
    #[serde(default)]
    pub(super) truncated: bool,
    pub(super) info: Option<Value>,
    pub(super) action_mask: Option<Vec<Allowed>>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "`action_mask` holds true or false, or 1 or 0")]
pub(super) enum Allowed {
    Number(u8),
    Boolean(bool),
}

impl Allowed {
    pub(super) fn is_on(&self) -> bool {
        !matches!(self, Self::Number(0) | Self::Boolean(false))
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct TablePart {
    /// State, action, next state, probability, reward, terminal.
    pub(super) outcomes: Vec<(usize, usize, usize, f64, f64, bool)>,
    #[serde(default)]
    pub(super) more: bool,
}

/// Whether the line answers a `reset` or a `step`.
pub(super) fn is_move(line: &str) -> bool {
    parse::<Reset>(line).is_ok() || parse::<Stepped>(line).is_ok()
}

/// The reply, or the rest of a sentence about the program that sent it.
pub(super) fn parse<T: DeserializeOwned>(line: &str) -> Result<T, String> {
    // Serde would also fill a struct from an array, such as a stray `print([3])`.
    let is_object = line.trim_start().starts_with('{');
    if line.contains("\"error\"")
        && let Ok(reply) = serde_json::from_str::<Value>(line)
        && let Some(error) = reply.get("error").filter(|error| !error.is_null())
    {
        return Err(format!(
            "failed: {}",
            error.as_str().map_or_else(|| error.to_string(), str::to_owned)
        ));
    }
    let shown = || safe(line);
    match serde_json::from_str(line) {
        Ok(reply) if is_object => Ok(reply),
        Err(error) if is_object && error.is_data() => {
            let error = error.to_string().replace("usize", "an index from 0, not a label");
            Err(format!("sent a reply that does not fit the protocol ({error}): `{}`", shown()))
        }
        Err(_) if is_object => Err(format!(
            "sent a line that is not valid JSON, which has double quotes and no NaN: `{}`",
            shown()
        )),
        _ => Err(format!(
            "sent a line that is not a JSON object: `{}`; its standard output is for replies \
             alone, so print anything else to standard error",
            shown()
        )),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const STEP: &str = r#"{"next_state":3,"reward":-1.5,"terminated":false,"truncated":true}"#;

    #[test]
    fn a_reply_is_an_object_with_the_required_keys() {
        let step: Stepped<usize> = parse(STEP).unwrap();
        assert_eq!((step.next_state, step.reward, step.truncated), (3, -1.5, true));
        let fault = |line| parse::<Stepped>(line).unwrap_err();
        assert!(fault(r#"{"next_state":3,"reward":0,"done":true}"#).contains("`terminated`"));
        assert!(fault("[3, 0, true]").contains("not a JSON object"));
        assert!(fault(r#"{"next_state":3,"reward":NaN}"#).contains("NaN"));
        assert_eq!(fault(&STEP.replace('{', r#"{"error":"fell over","#)), "failed: fell over");
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn a_damaged_reply_is_an_error_or_a_finite_step(
            at in 0..STEP.len(),
            cut in 0..6_usize,
            junk in r#"[-0-9e.,:"{}\[\]]{0,5}|e999|\PC{0,3}"#,
        ) {
            let line = format!("{}{junk}{}", &STEP[..at], &STEP[STEP.len().min(at + cut)..]);
            match parse::<Stepped>(&line) {
                Ok(step) => prop_assert!(step.reward.is_finite()),
                Err(fault) => prop_assert!(fault.starts_with("sent a"), "{fault}"),
            }
        }
    }
}
