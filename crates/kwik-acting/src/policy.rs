//! A policy with its values, as a job found it.

use std::sync::Arc;

use kwik_rmax::Certificate;
use kwik_runtime::{Output, Result};
use kwik_task::{Cuts, Labels};

/// A policy with labels, and a value for each state that has one. With a horizon, that is for step 0.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// What the states and actions are called.
    pub labels: Arc<Labels>,
    /// Each state's value: exact from a table, and from experience an estimate, or NaN if too
    /// little was seen.
    pub values: Vec<f64>,
    /// Each state's certified lower and upper bound, if there is a certificate.
    pub bounds: Option<Vec<(f64, f64)>>,
    /// The whole policy, which may be random and may depend on the step.
    pub rule: kwik_mdp::Policy,
    /// The steps that count, if they are limited.
    pub horizon: Option<usize>,
    /// Where continuous observations are cut, if the states are bins.
    pub cuts: Option<Cuts>,
    /// The values from step 1 on, as far as they were kept.
    pub(crate) later: Vec<StepValues>,
}

#[derive(Clone, Debug)]
pub(crate) struct StepValues {
    pub(crate) values: Vec<f64>,
    pub(crate) bounds: Option<Vec<(f64, f64)>>,
}

impl Policy {
    pub(crate) fn certified(certificate: &Certificate, labels: &Arc<Labels>) -> Self {
        let states_at = |step| certificate.states_at(step)[..labels.states()].iter();
        let values_at = |step| StepValues {
            values: states_at(step).map(|state| state.value.unwrap_or(f64::NAN)).collect(),
            bounds: (certificate.has_interval())
                .then(|| states_at(step).map(|state| (state.lower, state.upper)).collect()),
        };
        let (StepValues { values, bounds }, horizon) = (values_at(0), certificate.horizon());
        Self {
            labels: labels.clone(),
            rule: certificate.whole_policy(labels.states()),
            values,
            bounds,
            horizon,
            cuts: None,
            later: (1..horizon.unwrap_or(1)).map(values_at).collect(),
        }
    }

    /// The same policy, with NaN for every value and bound.
    pub(crate) fn withdrawn(mut self) -> Self {
        let later = self.later.iter_mut().map(|it| (&mut it.values, &mut it.bounds));
        for (values, bounds) in later.chain([(&mut self.values, &mut self.bounds)]) {
            values.fill(f64::NAN);
            bounds.iter_mut().for_each(|bounds| bounds.fill((f64::NAN, f64::NAN)));
        }
        self
    }

    /// A policy whose value is known only from the start. Its values are NaN.
    pub(crate) fn unvalued(
        rule: kwik_mdp::Policy,
        labels: &Arc<Labels>,
        horizon: Option<usize>,
    ) -> Self {
        Self {
            labels: labels.clone(),
            values: vec![f64::NAN; labels.states()],
            bounds: None,
            rule,
            horizon,
            cuts: None,
            later: Vec::new(),
        }
    }

    /// Each state's value at `step`, for the steps that are left, if that was kept.
    pub fn values_at(&self, step: usize) -> Option<&[f64]> {
        step.checked_sub(1).map_or(Some(&self.values), |later| Some(&self.later.get(later)?.values))
    }

    /// As [`values_at`](Self::values_at), for the certified bounds.
    pub fn bounds_at(&self, step: usize) -> Option<&[(f64, f64)]> {
        step.checked_sub(1).map_or(self.bounds.as_deref(), |i| self.later.get(i)?.bounds.as_deref())
    }
}

/// Writes a row for each action that may be taken, at each step if there is a horizon.
pub(crate) fn write_policy(out: &Output, policy: &Policy) -> Result<()> {
    let Policy { labels, rule, horizon, .. } = policy;
    let order = &labels.in_order();
    let places = || {
        let states = || order.iter().copied().filter(|&state| labels.actions(state) > 0);
        (0..horizon.unwrap_or(1)).flat_map(move |step| states().map(move |state| (step, state)))
    };
    let is_random = places().any(|(step, state)| rule.choices(step, state).len() > 1);
    let mut header = vec!["state", "action"];
    header.extend(horizon.map(|_| "step"));
    header.extend(is_random.then_some("probability"));
    header.push("value");
    header.extend(policy.bounds.iter().flat_map(|_| ["lower", "upper"]));
    header.extend(policy.cuts.as_ref().map(|_| "cuts"));
    let action_bins = labels.forms().action_bins;
    header.extend(action_bins.map(|_| "action_bins"));
    let mut cuts = policy.cuts.as_ref().map(|cuts| serde_json::json!(cuts).to_string());
    let mut csv = out.csv(&header)?;
    for (step, state) in places() {
        for (action, probability) in rule.choices(step, state) {
            csv.label(&labels.state(state))?;
            csv.label(&labels.action(state, action))?;
            horizon.map_or(Ok(()), |_| csv.integer(step as u64))?;
            if is_random {
                csv.number(probability)?;
            }
            csv.number(policy.values_at(step).map_or(f64::NAN, |values| values[state]))?;
            if let Some(bounds) = policy.bounds_at(step) {
                csv.number(bounds[state].0)?;
                csv.number(bounds[state].1)?;
            }
            if policy.cuts.is_some() {
                // The first row has them for all.
                csv.label(&cuts.take().unwrap_or_default())?;
            }
            action_bins.map_or(Ok(()), |bins| csv.integer(bins.get()))?;
            csv.end_row()?;
        }
    }
    csv.finish()?.commit()
}
