//! The policy of a result, which its JSON does not hold.

use kwik_jobs::acting::{self, AgentResult, CertifyResult, SolveResult};
use kwik_jobs::control::Outcome;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::result::BoxedResult;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// What `kwiklearn.Policy` is made from, with the states in the order to show them.
#[pyclass(frozen, module = "kwiklearn._native")]
pub(crate) struct Policy(acting::Policy, Vec<usize>);

impl From<acting::Policy> for Policy {
    fn from(policy: acting::Policy) -> Self {
        let order = policy.labels.in_order();
        Self(policy, order)
    }
}

#[pymethods]
impl Policy {
    #[new]
    fn new(outcome: &BoxedResult) -> PyResult<Self> {
        if let Ok(Outcome::Table(run)) = outcome.get() {
            return Ok(run.policy().into());
        }
        let policy = outcome.get().map(SolveResult::policy);
        let policy = policy.or_else(|_| outcome.get().map(AgentResult::policy));
        policy.or_else(|_| outcome.get().map(CertifyResult::policy)).map(Self::from)
    }

    fn states(&self) -> Vec<String> {
        self.1.iter().map(|&state| self.0.labels.state(state).into()).collect()
    }

    fn is_unlisted(&self) -> bool {
        self.0.labels.is_unlisted()
    }

    /// How the environment holds observations and actions, as JSON.
    fn forms(&self) -> String {
        serde_json::json!(self.0.labels.forms()).to_string()
    }

    /// The labels of each state's actions.
    fn actions(&self) -> Vec<Vec<String>> {
        let labels = &self.0.labels;
        self.1.iter().map(|&state| labels.actions_of(state).map(Into::into).collect()).collect()
    }

    fn steps(&self) -> usize {
        self.0.horizon.or(self.0.rule.steps()).unwrap_or(1)
    }

    /// Wherever a state's choice changes, in order, for each action that may then be taken:
    /// `state * steps + step`, the action's place among its state's, and its chance. A gap has
    /// one action, of chance 0.
    fn choices<'py>(
        &self,
        py: Python<'py>,
    ) -> (Array<'py, usize>, Array<'py, usize>, Array<'py, f64>) {
        let acting::Policy { labels, rule, .. } = &self.0;
        let steps = self.steps();
        let (mut places, mut actions, mut chances) = (Vec::new(), Vec::new(), Vec::new());
        for (place, &state) in self.1.iter().enumerate().filter(|it| labels.actions(*it.1) > 0) {
            for step in rule.changes_in(state).take_while(|&step| step < steps) {
                let choices = rule.choices(step, state);
                let gap = (choices.len() == 0).then_some((0, 0.0));
                for (action, chance) in choices.chain(gap) {
                    places.push(place * steps + step);
                    actions.push(action);
                    chances.push(chance);
                }
            }
        }
        (places.into_pyarray(py), actions.into_pyarray(py), chances.into_pyarray(py))
    }

    fn values<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        PyArray1::from_iter(py, self.1.iter().map(|&state| self.0.values[state]))
    }

    /// Each state's lower bound and then its upper, or nothing without a certificate.
    fn bounds<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        let bounds = self.0.bounds.iter().flat_map(|all| self.1.iter().map(|&state| &all[state]));
        PyArray1::from_iter(py, bounds.flat_map(|&(lower, upper)| [lower, upper]))
    }
}
