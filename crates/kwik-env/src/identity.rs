//! Tells whether saved experience came from the same environment.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use kwik_mdp::{Bounds, Mdp, Spec};
use kwik_report::{numbers, safe};
use kwik_runtime::{Result, invalid};
use kwik_task::option_names::{ACTION_BINS, BINS, ENV_ARG, REWARDS};
use kwik_task::{Cuts, Labels};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::options::EnvOptions;

/// A table is known by its contents, wherever it lies and whatever the order of its rows.
/// A program is known by its name, its arguments and what it declares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    name: String,
    version: Option<String>,
    args: BTreeMap<String, Value>,
    /// 0 if they are not listed.
    states: usize,
    pairs: usize,
    reward_range: Bounds,
    labels: String,
    start: String,
    transitions: Option<String>,
    /// Where continuous observations were cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cuts: Option<Cuts>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) action_bins: Option<NonZeroU64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    known_rewards: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) settings: BTreeMap<String, Value>,
}

impl Identity {
    pub(super) fn of_program(
        name: &str,
        version: Option<String>,
        args: BTreeMap<String, Value>,
        spec: &Spec,
        labels: &Labels,
    ) -> Self {
        let (mut of_labels, mut of_start) = (Digest::default(), Digest::default());
        let listed = if labels.is_unlisted() { 0 } else { spec.states() };
        for state in 0..listed {
            of_labels.text(&labels.state(state));
            of_labels.words([spec.actions(state) as u64]);
            labels.actions_of(state).for_each(|action| of_labels.text(&action));
        }
        if labels.is_unlisted() && !labels.has_own_actions() {
            labels.actions_of(0).for_each(|action| of_labels.text(&action));
        }
        for &(state, chance) in spec.start().unwrap_or_default() {
            if labels.is_unlisted() {
                of_start.text(&labels.state(state));
            }
            of_start.words([state as u64, chance.to_bits()]);
        }
        Self {
            name: name.into(),
            version,
            args,
            states: listed,
            pairs: if listed > 0 { spec.pairs() } else { 0 },
            reward_range: spec.reward_range(),
            labels: of_labels.finish(),
            start: of_start.finish(),
            transitions: None,
            cuts: None,
            action_bins: None,
            known_rewards: None,
            settings: BTreeMap::new(),
        }
    }

    pub(super) fn of_table(name: &str, mdp: &Mdp, spec: &Spec, labels: &Labels) -> Self {
        let mut digest = Digest::default();
        for outcomes in spec.each_pair().map(|(state, action)| mdp.outcomes(state, action)) {
            digest.words([outcomes.len() as u64]);
            for o in outcomes {
                digest.words([o.next_state as u64, o.terminal.into()]);
                digest.words([o.probability.to_bits(), o.reward.to_bits()]);
            }
        }
        let transitions = Some(digest.finish());
        Self { transitions, ..Self::of_program(name, None, BTreeMap::new(), spec, labels) }
    }

    /// A program whose rewards are replaced is another task.
    pub(super) fn with_known_rewards(self, rewards: Option<&[f64]>) -> Self {
        let digest = |rewards: &[f64]| {
            let mut digest = Digest::default();
            digest.words(rewards.iter().map(|reward| reward.to_bits()));
            digest.finish()
        };
        Self { known_rewards: rewards.map(digest), ..self }
    }

    /// Fills in what `options` leave open, so that they make this environment again.
    pub fn complete(&self, options: &mut EnvOptions) {
        if options.bins.is_none() && options.cuts.is_none() {
            options.cuts.clone_from(&self.cuts);
        }
        options.action_bins = options.action_bins.or(self.action_bins);
        options.needs_list |= self.states > 0;
    }

    /// Checks that what was saved here fits the environment `now`.
    ///
    /// # Errors
    /// With the first difference.
    pub fn check(&self, now: &Self) -> Result<()> {
        let Some(difference) = self.difference(now) else { return Ok(()) };
        let (saved, name) = (safe(&self.name), safe(&now.name));
        if self.name == now.name {
            return Err(invalid!("`{name}` has changed since the state was saved: {difference}"));
        }
        Err(invalid!(
            "the state was saved on `{saved}`, and `{name}` is another task: {difference}"
        ))
    }

    /// Checks that a worker's `own` environment is this one, which the job has.
    ///
    /// # Errors
    /// With the first difference.
    pub fn check_worker(&self, own: &Self) -> Result<()> {
        let Some(difference) = self.difference(own) else { return Ok(()) };
        Err(invalid!("a worker's environment is not the job's: {difference}"))
    }

    /// The first way in which `now` is another task, in words.
    pub(crate) fn difference(&self, now: &Self) -> Option<String> {
        let changed = |what: &str, was: String, is: String| {
            (was != is).then(|| format!("{what} was {} and is now {}", safe(&was), safe(&is)))
        };
        let differs = |differs: bool, what: &str| differs.then(|| what.to_owned());
        let count = |amount: usize| match amount {
            0 => "not listed".into(),
            _ => numbers::count(amount as u64),
        };
        let bins = |of: &Self| of.action_bins.map_or("not given".into(), |bins| bins.to_string());
        let range = |of: &Self| match (of.reward_range.lower(), of.reward_range.upper()) {
            (0.0, 0.0) => "not given".into(),
            _ => of.reward_range.to_string(),
        };
        let version =
            |of: &Self| of.version.as_ref().map_or("not given".into(), |v| format!("`{v}`"));
        let argument =
            |of: &Self, key| of.args.get(key).map_or("not given".into(), Value::to_string);
        let keys: BTreeSet<&String> = self.args.keys().chain(now.args.keys()).collect();
        let (was_table, is_table) = (self.transitions.is_some(), now.transitions.is_some());
        differs(was_table != is_table, "one is a table and the other a live program")
            .or_else(|| differs(!is_table && self.name != now.name, "the name differs"))
            .or_else(|| {
                keys.into_iter().find_map(|key| {
                    let flag = format!("{ENV_ARG} {}", safe(key));
                    changed(&flag, argument(self, key), argument(now, key))
                })
            })
            .or_else(|| differs(self.cuts != now.cuts, &format!("the cuts of {BINS} differ")))
            .or_else(|| {
                let what = ACTION_BINS.to_string();
                changed(&what, bins(self), bins(now)).filter(|_| self.labels != now.labels)
            })
            .or_else(|| changed("the version", version(self), version(now)))
            .or_else(|| changed("the number of states", count(self.states), count(now.states)))
            .or_else(|| {
                changed("the number of state-action pairs", count(self.pairs), count(now.pairs))
            })
            .or_else(|| {
                differs(self.labels != now.labels, "the labels of states or actions differ")
            })
            .or_else(|| {
                let what = "the table's transitions, probabilities or rewards differ";
                differs(self.transitions != now.transitions, what)
            })
            .or_else(|| {
                differs(self.known_rewards != now.known_rewards, &format!("the {REWARDS} differ"))
            })
            .or_else(|| differs(self.start != now.start, "the start distribution differs"))
            .or_else(|| changed("the reward range", range(self), range(now)))
            .or_else(|| {
                let text = |of: &Value| of.as_str().map_or_else(|| of.to_string(), str::to_owned);
                self.settings.iter().find_map(|(name, was)| {
                    let is = now.settings.get(name)?;
                    changed(&format!("its `{}`", safe(name)), text(was), text(is))
                })
            })
    }
}

/// A hash that is written to files, so unlike the standard library's it may never change.
#[derive(Default)]
pub(crate) struct Digest(pub(crate) u64);

impl Digest {
    fn words(&mut self, words: impl IntoIterator<Item = u64>) {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        for word in words {
            let mixed = (self.0 ^ word).wrapping_add(ODD);
            let mixed = (mixed ^ (mixed >> 32)).wrapping_mul(ODD);
            self.0 = mixed ^ (mixed >> 29);
        }
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.words(std::iter::once(text.len() as u64).chain(text.bytes().map(u64::from)));
    }

    fn finish(self) -> String {
        format!("{:016x}", self.0)
    }
}
