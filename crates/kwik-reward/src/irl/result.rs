//! A fit to demonstrations, in figures and in words.

use kwik_report::numbers;
use serde::Serialize;

use super::behaviour::Behaviour;
use super::options::{IrlOptions, REWARDS};
use crate::account::{Account, told_by_account};
use crate::estimates::Estimates;
use crate::options::OUTPUT;
use crate::weights::{self, Estimate};

/// Weights fitted to demonstrations.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct IrlResult {
    /// The weights, and the figures of their fit.
    #[serde(flatten)]
    pub estimates: Estimates,
    /// How many actions repeat another of their state. With none, the two models are the same.
    pub copies: usize,
    /// The demonstrator's discount.
    pub gamma: f64,
    /// How many steps the demonstrator plans for.
    pub horizon: Option<usize>,
    #[serde(skip)]
    pub(super) behaviour: Behaviour,
    #[serde(skip)]
    pub(super) account: Account,
}

told_by_account!(IrlResult);

impl std::ops::Deref for IrlResult {
    type Target = Estimates;

    fn deref(&self) -> &Estimates {
        &self.estimates
    }
}

impl IrlResult {
    /// Each state and action with its fitted reward.
    pub fn rewards(&self) -> impl Iterator<Item = (String, String, f64)> {
        self.behaviour
            .pairs()
            .map(|(state, action, pair)| (state, action, self.behaviour.rewards[pair]))
    }

    /// The chance that the demonstrator takes each of those actions, at a step counted from 0.
    pub fn probabilities(&self, step: usize) -> Vec<f64> {
        let probabilities = self.behaviour.policy.probabilities(step);
        self.behaviour.pairs().map(|(.., pair)| probabilities[pair]).collect()
    }

    pub(super) fn tell(&mut self, named: &[(String, Estimate)], options: &IrlOptions) {
        let (account, fit) = (&mut self.account, &self.estimates);
        let mut fields =
            vec![("model", fit.model.in_prose().into()), ("gamma", numbers::number(self.gamma))];
        fields.extend(self.horizon.map(|steps| ("horizon", numbers::count(steps as u64))));
        fields.extend([
            ("choices", numbers::count(fit.choices)),
            ("states visited", numbers::count(fit.situations as u64)),
        ]);
        fields.extend(fit.likelihood_fields());
        account.fields(fields);
        weights::chart(account, &[("", named)], fit.delta);
        account.table(&Estimate::HEADER, named.iter().map(|(name, weight)| weight.row(name)));
        self.behaviour.draw(account);
        if self.copies > 0 {
            account.paragraph(format!(
                "The task has {}, with the same features and outcomes as another of the same state. \
                 Boltzmann counts each in full, and LESS counts them as one.",
                numbers::plural(self.copies as u64, "repeated action")
            ));
        }
        let dynamics = if options.env.is_some() {
            "the task's transitions"
        } else {
            "the transitions' frequencies in the demonstrations"
        };
        let model = if options.robust { "but not" } else { "and" };
        account.paragraph(format!(
            "Standard errors are large-sample approximations. They take {dynamics} as exact, and assume \
             independent choices {model} that the model is right.{}",
            weights::prior_in_words(options.prior)
        ));
        if options.output.is_none() {
            account.paragraph(format!(
                "{} writes the reward, for {REWARDS} to pursue.",
                OUTPUT.set_to("FILE")
            ));
        }
    }
}
