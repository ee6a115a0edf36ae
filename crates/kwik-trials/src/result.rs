//! What a trial showed, in the user's units, and its JSON.

use kwik_acting::{Bounds, Delta};
use kwik_evaluate::{Assessment, Evaluation, ValueEstimate};
use kwik_findings::figures::{Figures, likely};
use kwik_findings::refuted::Refuted;
use kwik_report::safe;
use kwik_runtime::{Result, ensure, invalid};
use kwik_uplift::{Findings, Leaf, Tree};
use serde::{Serialize, Serializer};

use crate::rule::{Rule, condition};

/// Where the range of the rewards comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Range {
    Declared,
    /// Every reward in the logs is 0 or 1.
    Binary,
    /// It is only what was seen, so there are no bounds.
    Seen,
}

/// Between rewards and the algorithms' outcomes, which go from 0 at the worst to 1 at the best.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub(crate) range: Range,
    pub(crate) least: f64,
    pub(crate) most: f64,
    pub(crate) minimize: bool,
}

impl Scale {
    pub(crate) fn new(declared: Option<Bounds>, rewards: &[f64], minimize: bool) -> Result<Self> {
        let seen = |pick: fn(f64, f64) -> f64| rewards.iter().copied().fold(f64::NAN, pick);
        let (range, least, most) = match (declared, seen(f64::min), seen(f64::max)) {
            (Some(range), ..) => (Range::Declared, range.lower(), range.upper()),
            (_, 0.0, 1.0) if rewards.iter().all(|it| it.fract() == 0.0) => {
                (Range::Binary, 0.0, 1.0)
            }
            (_, least, most) => (Range::Seen, least, most),
        };
        ensure!(
            most - least < 1e300,
            invalid!("the rewards {least:e} and {most:e} are too far apart")
        );
        Ok(Self { range, least, most, minimize })
    }

    pub(crate) fn outcome(self, reward: f64) -> f64 {
        let above_worst = if self.minimize { self.most - reward } else { reward - self.least };
        above_worst / (self.most - self.least).max(f64::MIN_POSITIVE)
    }

    fn reward(self, outcome: f64) -> f64 {
        let above_worst = outcome * (self.most - self.least);
        if self.minimize { self.most - above_worst } else { self.least + above_worst }
    }

    pub(crate) fn evaluation(self, mut found: Evaluation) -> Evaluation {
        let value = |it| self.assessment(it, |outcome| self.reward(outcome));
        let gain = |it| self.assessment(it, |gain| gain * (self.most - self.least));
        (found.policy, found.baseline) = (value(found.policy), found.baseline.map(value));
        found.gain = found.gain.map(gain);
        found
    }

    fn assessment(self, found: Assessment, scaled: impl Fn(f64) -> f64) -> Assessment {
        let ends = |(a, b): (f64, f64)| (scaled(a).min(scaled(b)), scaled(a).max(scaled(b)));
        let mut own = Assessment::UNKNOWN;
        if self.range != Range::Seen && found.width().is_finite() {
            (own.lower, own.upper) = ends((found.lower, found.upper));
        }
        own.estimate =
            found.estimate.map(|it| ValueEstimate::new(scaled(it.value), ends(it.ends())));
        own
    }
}

/// What [`Question::answer`](crate::Question::answer) found.
#[derive(Clone, Debug)]
pub struct TrialResult {
    pub(crate) evaluation: Evaluation,
    /// Its own evaluation is of outcomes, and not of rewards.
    pub(crate) findings: Findings,
    pub(crate) improvement: Option<Candidate>,
    pub(crate) refuted: Vec<Refuted>,
    /// How many of those leave no bound standing.
    pub(crate) withdrawing: usize,
    /// Of the policy and of the baseline, if they have any.
    pub(crate) names: [Option<String>; 2],
    /// Those on offer come first.
    pub(crate) actions: Vec<String>,
    pub(crate) offered: usize,
    pub(crate) features: Vec<String>,
    /// The column that names the persons, or empty.
    pub(crate) person: String,
    pub(crate) rows: usize,
    pub(crate) persons: usize,
    /// False if only the logged policy was judged.
    pub(crate) is_weighted: bool,
    pub(crate) scale: Scale,
    pub(crate) delta: Delta,
}

/// The best rule found, proved or not.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub(crate) rule: Rule,
    pub(crate) leaves: Vec<Leaf>,
    pub(crate) is_the_baseline: bool,
}

/// The rows that reach one leaf.
#[derive(Serialize)]
pub(crate) struct Group<'a> {
    pub(crate) conditions: Vec<String>,
    pub(crate) action: &'a str,
    pub(crate) rows: u64,
    pub(crate) arms: Vec<Arm<'a>>,
}

/// Those of them that got one action. `mean` is NaN if none did.
#[derive(Serialize)]
pub(crate) struct Arm<'a> {
    pub(crate) action: &'a str,
    pub(crate) rows: u64,
    pub(crate) mean: f64,
}

#[derive(Serialize)]
pub(crate) struct Gap<'a> {
    pub(crate) of_baseline: bool,
    /// `None` if the log does not show which.
    pub(crate) action: Option<&'a str>,
    pub(crate) share: f64,
}

/// The conditions on the way to each leaf, after those of `path`, and its action.
fn paths(tree: &Tree<String>, path: Vec<String>) -> Vec<(Vec<String>, &str)> {
    match tree {
        Tree::Leaf { action } => vec![(path, action)],
        Tree::Split { feature, test, then, otherwise } => {
            let step = |passes| format!("{} {}", safe(feature), condition(test, passes));
            let onward = |tree, passes| paths(tree, [&path[..], &[step(passes)]].concat());
            [onward(then, true), onward(otherwise, false)].concat()
        }
    }
}

impl TrialResult {
    /// The bounds and the estimates. Those that rested on a refuted assumption are left out.
    pub fn evaluation(&self) -> &Evaluation {
        &self.evaluation
    }

    /// The rule that was found, if it is proved better than the baseline.
    pub fn rule(&self) -> Option<&Rule> {
        let proved = self.improvement.as_ref().filter(|_| self.evaluation.better() == Some(true));
        proved.map(|it| &it.rule)
    }

    /// A gain, and about how many more persons would prove it. That gain is the estimate or, for a
    /// rule that seems to gain nothing, the most that is likely.
    pub(crate) fn more_needed(&self) -> Option<(f64, f64)> {
        let gain = self.evaluation.gain.filter(|_| self.evaluation.better().is_none())?;
        let (aim, factor) = match (&self.improvement, gain.value()?) {
            (Some(_), value) if value <= 0.0 => {
                let most = likely(gain.estimate).map(|it| it.1).filter(|&it| it > 0.0)?;
                (most, ((value - gain.lower) / most).powi(2))
            }
            (_, value) => (value, self.evaluation.data_needed()?),
        };
        let more = ((factor - 1.0) * self.persons as f64).ceil().max(1.0);
        (more < 1e12 && !self.is_the_baseline()).then_some((aim, more))
    }

    pub(crate) fn is_withdrawn(&self) -> bool {
        self.withdrawing > 0
    }

    pub(crate) fn is_the_baseline(&self) -> bool {
        self.improvement.as_ref().is_some_and(|it| it.is_the_baseline)
    }

    /// The candidate's leaves, in the order of its lines.
    pub(crate) fn groups(&self) -> Vec<Group<'_>> {
        let Some(Candidate { rule, leaves, .. }) = &self.improvement else { return Vec::new() };
        let mut groups = Vec::new();
        for ((conditions, action), leaf) in paths(&rule.tree, Vec::new()).into_iter().zip(leaves) {
            let means = leaf.outcomes.iter().map(|&outcome| self.scale.reward(outcome));
            let arms = self.actions.iter().zip(&leaf.rows).zip(means);
            let arms = arms.map(|((action, &rows), mean)| Arm { action, rows, mean }).collect();
            groups.push(Group { conditions, action, rows: leaf.rows.iter().sum(), arms });
        }
        groups.into_iter().filter(|_| !self.is_withdrawn()).collect()
    }

    pub(crate) fn gaps(&self) -> Vec<Gap<'_>> {
        let all =
            self.findings.uncovered.iter().zip([false, true]).filter(|_| !self.is_withdrawn());
        let gaps = all.flat_map(|(own, of_baseline)| own.iter().map(move |it| (it, of_baseline)));
        let action = |arm: usize| self.actions[arm].as_str();
        gaps.map(|(it, of_baseline)| Gap {
            of_baseline,
            action: it.arm.map(action),
            share: it.share,
        })
        .collect()
    }
}

#[derive(Serialize)]
struct Comparison {
    baseline: Figures,
    gain: Figures,
    better: Option<bool>,
    more_episodes: Option<f64>,
}

#[derive(Serialize)]
struct Found<'a> {
    policy: Option<&'a Rule>,
    candidate: &'a Rule,
    leaves: Vec<Group<'a>>,
    held_out: usize,
}

/// The keys are those of `evaluate`, with a row for a step and a person for an episode.
#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    figures: Figures,
    #[serde(flatten)]
    comparison: Option<Comparison>,
    #[serde(flatten)]
    found: Option<Found<'a>>,
    refuted: &'a [Refuted],
    #[serde(skip_serializing_if = "Option::is_none")]
    no_bounds: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    minimize: bool,
    uncovered: Vec<Gap<'a>>,
    method: &'static str,
    steps: usize,
    episodes: usize,
    effective_episodes: f64,
    actions: &'a [String],
    features: &'a [String],
    objective: String,
    delta: Delta,
    assumptions: String,
}

impl Serialize for TrialResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let evaluation = &self.evaluation;
        let comparison = |(baseline, gain): (Assessment, Assessment)| Comparison {
            baseline: baseline.into(),
            gain: gain.into(),
            better: evaluation.better(),
            more_episodes: self.more_needed().map(|it| it.1),
        };
        Json {
            figures: evaluation.policy.into(),
            comparison: evaluation.baseline.zip(evaluation.gain).map(comparison),
            found: self.improvement.as_ref().map(|it| Found {
                policy: self.rule(),
                candidate: &it.rule,
                leaves: self.groups(),
                held_out: self.findings.persons,
            }),
            refuted: &self.refuted,
            no_bounds: (self.scale.range == Range::Seen).then_some("no_reward_range"),
            minimize: self.scale.minimize,
            uncovered: self.gaps(),
            method: if self.is_weighted { "weights" } else { "returns" },
            steps: self.rows,
            episodes: self.persons,
            effective_episodes: self.findings.effective,
            actions: &self.actions[..self.offered],
            features: &self.features,
            objective: self.quantity(),
            delta: self.delta,
            assumptions: self.assumptions(),
        }
        .serialize(serializer)
    }
}
