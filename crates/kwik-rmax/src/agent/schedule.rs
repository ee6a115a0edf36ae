//! Dividing the steps between exploring and playing a frozen policy. These are heuristics: they
//! decide how soon a certificate is narrow, never whether it is right.

use kwik_certify::{Candidate, Planning, Settings, ValuedPolicy};
use kwik_structure::Experience;

use super::trial::Trial;
use super::trials::Play;

/// Routine trials are considered at this step, and whenever the steps have doubled.
const FIRST_ROUTINE: u64 = 10_000;
/// A routine trial lasts `steps / FULL_LENGTH_AT` of the steps so far, within these shares.
const ROUTINE_LENGTH: (f64, f64) = (0.1, 0.25);
const FULL_LENGTH_AT: f64 = 320_000.0;
/// It is played only if it should leave less than this part of the gap that the counts leave.
const WORTHWHILE: f64 = 0.5;
/// The part of the unspent `delta` that a policy gets: in a routine trial, in one on the way to an
/// epsilon, in one that should close the certificate, and in a run's last.
const ROUTINE_SHARE: f64 = 0.2;
const PASSING_SHARE: f64 = 0.04;
const CLOSING_SHARE: f64 = 0.6;
const FINAL_SHARE: f64 = 0.5;
/// The upper bound's gap falls about as the steps to minus this power.
const UPPER_RATE: f64 = 0.6;
/// A policy is played for at most this many times the other steps.
const MOST_PLAY: f64 = 4.0;
/// After this many episodes their variance is trusted over the model's.
const ENOUGH_FOR_VARIANCE: u64 = 100;

/// A run of known length ends by playing its policy for one part in this many of its steps.
const FINAL_PARTS: u64 = 5;
/// A shorter run has no steps to spare for that.
const LEAST_RUN_TO_TEST: u64 = 1000;
/// An episode that is to give an estimate goes on until this share of a value is at stake.
const AT_STAKE: f64 = 0.002;
/// One that can end is played whole, if there are steps enough for this many such.
const WHOLE_EPISODES: u64 = 20;

/// The step at which the final trial begins, in a run that ends at `last`.
#[inline]
pub(super) fn final_trial(last: u64) -> Option<u64> {
    (last >= LEAST_RUN_TO_TEST).then(|| last - last / FINAL_PARTS)
}

/// The step of the routine look that follows one at `last`.
#[inline]
pub(super) fn next_routine(last: u64) -> u64 {
    FIRST_ROUTINE.saturating_mul((last / FIRST_ROUTINE).saturating_add(1).next_power_of_two())
}

/// What the choice to play rests on.
pub(super) struct Schedule<'a, 'b> {
    pub(super) planning: &'a mut Planning<'b>,
    pub(super) likeliest: &'a ValuedPolicy,
    pub(super) experience: &'a Experience,
    pub(super) settings: &'a Settings,
    pub(super) current: Option<&'a Trial>,
    pub(super) steps: u64,
    /// The `delta` of all fresh episodes together, and the part of it that is unspent.
    pub(super) delta: f64,
    pub(super) unspent: f64,
    pub(super) gamma: f64,
    pub(super) longest_episode: u64,
}

/// A policy that might be played: a new one, or the one that is frozen.
struct Contender {
    candidate: Candidate,
    share: Option<f64>,
    delta: f64,
    played: f64,
    /// How far the returns so far fall short of the estimate, by luck or by being cut.
    shortfall: f64,
}

impl Contender {
    /// The lower bound expected after `steps` of play in all.
    fn lower(&self, steps: f64) -> f64 {
        let gap = self.candidate.forecast(steps, self.delta).gap;
        self.candidate.value - gap - self.shortfall * self.played / steps
    }

    /// The best total of steps when each further one costs `price`, and the bound less that cost.
    fn best_total(&self, price: f64, most: f64) -> (f64, f64) {
        let first = self.played.max(1.0);
        let totals =
            std::iter::successors(Some(first), |total| Some(1.1 * total).filter(|&it| it <= most));
        let worth = |total: f64| (total, self.lower(total) - price * (total - self.played));
        totals.map(worth).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_else(|| worth(first))
    }

    fn play(self, steps: f64, total: f64) -> Play {
        let cut = self.candidate.forecast(total, self.delta).cut;
        Play { candidate: self.candidate, share: self.share, cut, steps: steps.ceil() as u64 }
    }
}

impl Schedule<'_, '_> {
    /// Keeps the lower bound and the estimate useful whenever the run may end.
    pub(super) fn routine(&mut self, has_epsilon: bool) -> Option<Play> {
        let share = if has_epsilon { PASSING_SHARE } else { ROUTINE_SHARE };
        let contenders = self.contenders(share);
        let Candidate { value, counts_gap, is_modelled, .. } = contenders[0].candidate;
        let (steps, (least, most)) = (self.steps as f64, ROUTINE_LENGTH);
        if !self.settings.gives_bounds(self.experience.spec()) {
            // Playing can only give an estimate, in case the run is stopped early.
            return if is_modelled { None } else { self.play_likeliest(contenders, least * steps) };
        } else if !is_modelled && !has_epsilon {
            // The model cannot be trusted to say which is better, or that play is not worth it.
            return self.play_likeliest(contenders, most * steps);
        }
        let length = steps * (steps / FULL_LENGTH_AT).clamp(least, most);
        let length = if has_epsilon { length / 2.0 } else { length };
        let lower = |contender: &Contender| contender.lower(contender.played + length);
        let best = contenders.into_iter().max_by(|a, b| lower(a).total_cmp(&lower(b)))?;
        let (total, enough) = (best.played + length, value - WORTHWHILE * counts_gap);
        (lower(&best) > enough).then(|| {
            let play = best.play(length, total);
            if has_epsilon { play } else { self.lengthened(play) }
        })
    }

    /// Plays the policy that will be returned, for the `steps` that are left.
    pub(super) fn last(&mut self, steps: u64) -> Option<Play> {
        let mut contenders = self.contenders(FINAL_SHARE);
        // A run that is resumed for a few steps has too few to test another policy.
        if self.current.is_some_and(|trial| trial.steps > 2 * steps) {
            let frozen = contenders.pop()?;
            let total = frozen.played + steps as f64;
            return Some(self.lengthened(frozen.play(steps as f64, total)));
        }
        self.play_likeliest(contenders, steps as f64)
    }

    fn play_likeliest(&self, contenders: Vec<Contender>, length: f64) -> Option<Play> {
        // If it is frozen already, its episodes add to those that it has.
        let is_frozen = self.current.is_some_and(|trial| {
            *trial.policy(self.experience) == self.likeliest.policy && !trial.played.is_cut_short()
        });
        let contender = contenders.into_iter().nth(usize::from(is_frozen))?;
        let total = contender.played + length;
        Some(self.lengthened(contender.play(length, total)))
    }

    /// The cut that is best for the bound may leave too much unseen for an estimate.
    fn lengthened(&self, play: Play) -> Play {
        if self.settings.is_average() {
            return Play { cut: play.steps, ..play };
        }
        let room = play.steps / WHOLE_EPISODES;
        let fading = match self.gamma < 1.0 {
            true => (AT_STAKE.ln() / self.gamma.ln()).ceil() as u64,
            false => room,
        };
        let fading = if play.candidate.is_modelled { 0 } else { fading.min(3 * room / 2) };
        let whole =
            if self.longest_episode > 0 { room.max(self.longest_episode.min(2 * room)) } else { 0 };
        // A policy's later episodes are no shorter than those that it has.
        let earlier = self.current.filter(|_| play.share.is_none()).map_or(0, |trial| trial.cut);
        Play { cut: play.cut.max(fading).max(whole).max(earlier), ..play }
    }

    /// Plays if that is the quickest way from `width` to `epsilon`: once exploring further would
    /// cost more steps than it saves, and for as long as a step of play gains more than one of
    /// exploring.
    pub(super) fn closing(&mut self, upper: f64, width: f64, epsilon: f64) -> Option<Play> {
        let value = self.planning.value_of(self.likeliest);
        let explored =
            self.steps.saturating_sub(self.current.map_or(0, |trial| trial.steps)).max(1) as f64;
        let price = UPPER_RATE * (upper - value).max(0.0) / explored;
        let contenders = self.contenders(CLOSING_SHARE);
        let from_counts = value - contenders[0].candidate.counts_gap;
        let ((total, worth), best) = (contenders.into_iter())
            .map(|contender| (contender.best_total(price, MOST_PLAY * explored), contender))
            .max_by(|a, b| a.0.1.total_cmp(&b.0.1))?;
        let lower = best.lower(total);
        let is_in_reach = upper - lower <= epsilon * if best.share.is_some() { 1.0 } else { 1.2 };
        if !is_in_reach || worth <= from_counts || total <= best.played.max(1.0) {
            return None;
        }
        // Stopping short of the forecast lets the next review catch an early finish.
        let mut needed = total;
        while needed / 1.02 > best.played.max(1.0) && upper - best.lower(needed / 1.02) <= epsilon {
            needed /= 1.02;
        }
        let least = self.steps as f64 * (width / epsilon - 1.0).clamp(0.01, 0.03);
        let steps = (0.6 * (needed - best.played)).clamp(least, 0.25 * self.steps as f64);
        Some(best.play(steps, total))
    }

    /// The likeliest policy first, with `share` of what is unspent, and then any that is frozen.
    fn contenders(&mut self, share: f64) -> Vec<Contender> {
        let share = share * self.unspent;
        let candidate = self.planning.candidate(self.likeliest);
        let delta = share * self.delta;
        let mut all =
            vec![Contender { candidate, share: Some(share), delta, played: 0.0, shortfall: 0.0 }];
        if let Some(trial) = self.current {
            let valued = self.planning.valued(&trial.policy(self.experience), self.likeliest);
            let (mut candidate, returns) = (self.planning.candidate(&valued), trial.kept());
            if returns.episodes >= ENOUGH_FOR_VARIANCE {
                candidate.variance = returns.squares / returns.episodes as f64;
                all[0].candidate.variance = all[0].candidate.variance.max(candidate.variance);
            }
            let shortfall = if returns.episodes > 0 { candidate.value - returns.mean } else { 0.0 };
            let played = trial.steps as f64;
            all.push(Contender { candidate, share: None, delta: trial.delta, played, shortfall });
        }
        all
    }
}
