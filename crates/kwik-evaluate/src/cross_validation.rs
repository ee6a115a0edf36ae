//! What a policy that was chosen on a log is worth, from how the same choice fares on rows held out.

use std::ops::Range;

use kwik_certify::ValueEstimate;
use kwik_mdp::Policy;

use crate::doubly_robust::DoublyRobust;
use crate::error::Error;
use crate::importance_sampling::Term;
use crate::interval::SamplingError;
use crate::model::Model;
use crate::offline::Offline;
use crate::partition::{Part, Partition};
use crate::plug_in::PlugIn;
use crate::propensities;

/// Raises a variance, as the folds' policies are not quite the one returned, nor independent of
/// each other's validation rows.
pub(crate) const FOLD_INFLATION: f64 = 1.3;
/// If more of the steps than this meet a pair that the rows held out lack, those estimate nothing.
const MOST_UNCOVERED: f64 = 0.5;
/// If fewer than this do, their counts estimate better than weights.
const SELDOM_UNCOVERED: f64 = 0.05;
/// Nor do they if their gaps trap this share of the episodes, which would otherwise end.
const MOST_TRAPPED: f64 = 0.1;
/// More rows give a better policy, by up to this share of the selection bias.
const STILL_TO_LEARN: f64 = 0.1;

/// Some blocks held out, and the models of them and of the rest.
pub(crate) struct Fold<'a> {
    pub(crate) training: Model<'a>,
    pub(crate) validation: Model<'a>,
}

/// Five equal parts of the first `blocks`.
pub(crate) fn five_folds(blocks: u8) -> Vec<Range<u8>> {
    (0..5).map(|fold| fold * blocks / 5..(fold + 1) * blocks / 5).collect()
}

impl<'a> Fold<'a> {
    pub(crate) fn new(
        partition: &'a Partition<'a>,
        all: Part,
        blocks: Range<u8>,
    ) -> Result<Self, Error> {
        let part = Part::of(blocks);
        let training = Model::new(partition, all.without(part))?;
        Ok(Self { training, validation: Model::new(partition, part)? })
    }

    /// A log of a few episodes leaves some folds empty.
    pub(crate) fn has_start(&self) -> bool {
        self.validation.start.iter().any(|&chance| chance > 0.0)
    }
}

impl Offline<'_> {
    /// The value of `policy`, which was chosen on the whole log as each fold's was on its training
    /// rows. The interval reaches from what those earn to what the last rows seem to have added.
    pub(crate) fn held_out_estimate(
        &self,
        partition: &Partition<'_>,
        policy: &Policy,
        folds: &[(Fold<'_>, Policy)],
    ) -> Option<ValueEstimate> {
        let whole = Model::new(partition, Part::ALL).ok()?;
        let own = PlugIn::new(&whole, Some(policy));
        if (0..whole.spec.states()).all(|state| whole.tried_pairs(state).nth(1).is_none()) {
            // There was nothing to choose, so there is no selection bias.
            return own.estimate();
        }
        let counted = by_counts(folds);
        let is_whole = counted.is_some_and(|(.., uncovered)| uncovered <= SELDOM_UNCOVERED);
        let (value, mut error, rest, uncovered) =
            match is_whole && propensities::is_a_table(self.log) {
                true => counted,
                false => self.by_weights(folds).or(counted),
            }?;
        error.variance *= FOLD_INFLATION;
        let held_out = error.around(value).plus(rest);

        let trained =
            |(fold, policy): &(Fold<'_>, Policy)| PlugIn::new(&fold.training, Some(policy)).value;
        let trained = folds.iter().map(trained).sum::<f64>() / folds.len() as f64;
        let sign = self.range.objective().sign();
        let (selection_bias, added) =
            ((sign * (trained - held_out.value)).max(0.0), own.value - trained);
        let is_biased = selection_bias > error.variance.sqrt();
        let to_learn = sign * (STILL_TO_LEARN + 0.5 * uncovered) * selection_bias;
        let reach = (added.min(to_learn).min(0.0), added.max(to_learn).max(0.0));
        let shift = ValueEstimate::new(if is_biased { 0.0 } else { added }, reach);
        Some(held_out.plus(shift)).filter(|it| it.width().is_finite() && own.values.converged)
    }

    fn by_weights(
        &self,
        folds: &[(Fold<'_>, Policy)],
    ) -> Option<(f64, SamplingError, ValueEstimate, f64)> {
        (self.weighs() && propensities::check(self.log).is_ok()).then_some(())?;
        let mut scored = DoublyRobust::default();
        for (fold, policy) in folds {
            scored.add(fold.validation.part, &fold.training, &Term::of(Some(policy)));
        }
        let (value, error, rest) = scored.parts(&self.range)?;
        self.trusts_weights(scored.effective()).then_some((value, error, rest, 0.0))
    }
}

/// The mean value, how it may err, what to add, and the share of steps that the validation rows lack.
fn by_counts(folds: &[(Fold<'_>, Policy)]) -> Option<(f64, SamplingError, ValueEstimate, f64)> {
    let (mut sums, mut errors) = ([0.0; 4], Vec::new());
    for (Fold { training, validation }, policy) in folds.iter().filter(|(fold, _)| fold.has_start())
    {
        let plug_in = PlugIn::new(validation, Some(policy));
        plug_in.values.converged.then_some(())?;
        let logged = validation.value_of(None);
        // On a long path a thin fold may lose a link, and its stand-in lead nowhere.
        let (objective, ending) = (validation.range.objective(), plug_in.ending());
        let is_total = objective.gamma() == 1.0 && objective.steps().is_none();
        let may_trap = ending < 1.0 - MOST_TRAPPED && (is_total || plug_in.uncovered() > 0.5);
        let trapped =
            if may_trap { PlugIn::new(training, Some(policy)).ending() - ending } else { 0.0 };
        let terms = [plug_in.value, logged, plug_in.uncovered_steps(), trapped];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        errors.push(plug_in.error(None));
    }
    let [value, logged, uncovered, trapped] = sums.map(|sum| sum / errors.len() as f64);
    // Where a fold lacks a pair, the logged actions stood in. The policy gains there too, if less.
    let more = uncovered * (value - logged);
    let rest = ValueEstimate::new(more, (more.min(0.0), more.max(0.0)));
    (uncovered <= MOST_UNCOVERED && trapped <= MOST_TRAPPED)
        .then(|| (value, SamplingError::of_mean(&errors), rest, uncovered))
}
