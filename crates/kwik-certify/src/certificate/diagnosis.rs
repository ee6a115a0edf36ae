//! Which pairs or shared distributions a certificate's width comes from.
//!
//! Following a bound's own policy through the empirical model, the bound departs from the
//! empirical value by a little at each pair. Those departures, weighted by discounted visits, add
//! up to the whole gap.

use super::bracket::Bracket;
use super::likeliest::Visit;
use super::planning::Planning;
use crate::confidence::{Backup, SharedDistribution};
use crate::scale::Side;

const PAIRS_LISTED: usize = 10;

/// A state-action pair whose uncertainty widens a certificate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OpenPair {
    /// The state.
    pub state: usize,
    /// The action.
    pub action: usize,
    /// How often it was tried.
    pub tries: u64,
    /// Roughly its share of the width, from 0 to 1.
    pub share: f64,
}

impl Planning<'_> {
    /// The pairs with the largest shares, and the share of the width that is for things never seen.
    pub(super) fn open_pairs(&mut self, bracket: &Bracket) -> (Vec<OpenPair>, f64) {
        let mut parts = Vec::new();
        let mut for_unseen = 0.0;
        let sides = [
            (&bracket.optimistic, &bracket.uppers, self.scale.most_value),
            (&bracket.chosen.policy, &bracket.lowers, self.scale.least_value),
        ];
        // No pair widens a lower bound that comes from fresh episodes.
        for (policy, values, extreme) in
            sides.into_iter().take(2 - usize::from(bracket.returns.is_some()))
        {
            for visit in self.visits(policy) {
                let Visit { place, state, pair, tally, visits } = visit;
                let (gap, unseen) = match self.target(&visit, values) {
                    None => (values[place] - self.scale.least_value, f64::INFINITY),
                    Some(target) => (
                        (values[place] - target).abs(),
                        self.sets.unseen(pair) * (extreme - target).abs(),
                    ),
                };
                for_unseen += visits * unseen.min(gap);
                let action = policy[place] as usize;
                parts.push(OpenPair { state, action, tries: tally.tries, share: visits * gap });
            }
        }
        largest(parts, for_unseen)
    }

    /// Whether rounding alone keeps the width above `epsilon`.
    pub fn is_out_of_reach(&self, bracket: &Bracket, epsilon: f64) -> bool {
        let rounding = 16.0 * f64::EPSILON * self.scale.magnitude();
        // Rounding adds up over the steps that count.
        let is_settled = || bracket.width() <= 8.0 * rounding * self.scale.total_weight().min(1e7);
        bracket.width() > epsilon
            && if self.counts.is_deterministic() { is_settled() } else { epsilon < rounding }
    }

    /// The mean target of a visit's pair in the most likely model, if anything is known of it.
    fn target(&mut self, visit: &Visit, values: &[f64]) -> Option<f64> {
        let (states, later) = (self.counts.spec().states(), self.next_step(visit.place));
        let Some(values) = values.get(later..later + states) else {
            return (visit.tally.tries > 0).then(|| visit.tally.mean_reward());
        };
        let from = Backup { values, edge: self.scale.least_value, scale: &self.scale };
        let estimate = self.sets.estimate(self.counts, visit.state, visit.pair, &from)?;
        Some(estimate.elsewhere + self.scale.gamma * estimate.staying * values[visit.state])
    }
}

fn largest(mut parts: Vec<OpenPair>, for_unseen: f64) -> (Vec<OpenPair>, f64) {
    parts.retain(|part| part.share > 0.0);
    parts.sort_by_key(|part| (part.state, part.action));
    parts.dedup_by(|later, kept| {
        let same = (later.state, later.action) == (kept.state, kept.action);
        kept.share += if same { later.share } else { 0.0 };
        same
    });
    let total: f64 = parts.iter().map(|part| part.share).sum();
    parts.sort_by(|a, b| b.share.total_cmp(&a.share));
    parts.truncate(PAIRS_LISTED);
    parts.iter_mut().for_each(|part| part.share /= total);
    (parts, if total > 0.0 { (for_unseen / total).min(1.0) } else { 0.0 })
}

impl Planning<'_> {
    /// The distributions that pairs share, each with its share of the width.
    pub(super) fn shared_distributions(&mut self, bracket: &Bracket) -> Vec<SharedDistribution> {
        let mut shared = self.sets.shared_distributions();
        if shared.is_empty() {
            return shared;
        }
        let states = self.counts.spec().states();
        let (mut gaps, ended) = (vec![0.0; shared.len() + 1], vec![0.0; states]);
        let sides = [
            (Side::Upper, &bracket.optimistic, &bracket.uppers),
            (Side::Lower, &bracket.chosen.policy, &bracket.lowers),
        ];
        // No distribution widens a lower bound that comes from fresh episodes.
        for (side, policy, values) in
            sides.into_iter().take(2 - usize::from(bracket.returns.is_some()))
        {
            for visit in self.visits(policy) {
                let later = self.next_step(visit.place);
                let values = values.get(later..later + states).unwrap_or(&ended);
                let from = Backup { values, edge: 0.0, scale: &self.scale };
                self.sets.add_gaps(&mut gaps, visit.pair, side, &from, visit.visits);
            }
        }
        let total = gaps.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        shared.iter_mut().zip(gaps).for_each(|(it, gap)| it.share = gap / total);
        shared
    }
}
