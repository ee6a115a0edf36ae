//! A model's `index.json`, as far as it is needed.

use std::collections::BTreeMap;

use kwik_report::safe;
use kwik_runtime::{Result, ensure, invalid};
use serde::Deserialize;

use super::column::Number;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Index {
    pub(super) transition_system: System,
    #[serde(default)]
    pub(super) annotations: Annotations,
}

#[derive(Deserialize)]
pub(super) struct System {
    time: String,
    #[serde(rename = "#players")]
    players: u64,
    #[serde(rename = "#states")]
    pub(super) states: u64,
    #[serde(rename = "#choices")]
    pub(super) choices: u64,
    #[serde(rename = "#branches")]
    pub(super) branches: u64,
    #[serde(rename = "#choice-actions", default)]
    pub(super) actions: u64,
    #[serde(rename = "#observations", default)]
    observations: u64,
    #[serde(rename = "branch-probability-type")]
    probability: Option<Type>,
}

/// Each group is keyed by the name of its folders.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Annotations {
    pub(super) aps: BTreeMap<String, Annotation>,
    pub(super) rewards: BTreeMap<String, Annotation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Annotation {
    pub(super) alias: Option<String>,
    pub(super) applies_to: Vec<String>,
    #[serde(rename = "type")]
    pub(super) kind: Type,
    /// Present if each value is a distribution.
    pub(super) probability_type: Option<Type>,
}

#[derive(Deserialize)]
pub(super) struct Type {
    #[serde(rename = "type")]
    name: String,
    /// In bits.
    size: Option<u32>,
}

impl System {
    /// Refuses all but MDPs and discrete-time Markov chains, by name.
    pub(super) fn check_kind(&self) -> Result<()> {
        let kind = match (self.time.as_str(), self.players, &self.probability) {
            ("stochastic", 0, _) => "a continuous-time Markov chain (CTMC)",
            ("stochastic", ..) => "a continuous-time MDP (CTMDP)",
            ("urgent-stochastic", ..) => "a Markov automaton (MA)",
            ("discrete", 2.., _) => "a game of several players",
            ("discrete", ..) if self.observations > 0 => "a partially observable model (POMDP)",
            ("discrete", _, None) => "a transition system without probabilities (LTS)",
            ("discrete", _, Some(chance)) if chance.name.ends_with("interval") => {
                "an interval model (IMDP or IDTMC)"
            }
            ("discrete", ..) => return Ok(()),
            (time, ..) => &format!("a model whose time is `{}`", safe(time)),
        };
        Err(invalid!(
            "this is {kind}; only MDPs and discrete-time Markov chains (DTMCs) can be read"
        ))
    }

    pub(super) fn probability(&self) -> Result<Number> {
        self.probability.as_ref().map_or(Ok(Number::Double), Type::number)
    }
}

impl Type {
    pub(super) fn number(&self) -> Result<Number> {
        let name = safe(&self.name);
        match (self.name.as_str(), self.size) {
            ("double", None | Some(64)) => Ok(Number::Double),
            ("int", None | Some(64)) => Ok(Number::Signed),
            ("uint", None | Some(64)) => Ok(Number::Unsigned),
            ("rational", size) => {
                let bits = size.unwrap_or(128);
                ensure!(
                    bits.is_multiple_of(128) && (128..=2048).contains(&bits),
                    invalid!(
                        "rationals of {bits} bits cannot be read; export the model with doubles"
                    )
                );
                Ok(Number::Rational(bits as usize / 8))
            }
            _ => Err(invalid!(
                "numbers of type `{name}` cannot be read; only doubles, rationals and 64-bit integers can"
            )),
        }
    }
}
