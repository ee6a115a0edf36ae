//! Making a certificate.

use super::bracket::Choice;
use super::episodes::FreshEvidence;
use super::planning::Planning;
use super::value::{ValueEstimate, is_narrow};
use super::{Certificate, StateCertificate};
use crate::error::Error;
use crate::experience::{Experience, StructureCounts};
use crate::iteration::Effort;
use crate::settings::Settings;

/// Makes a [`Certificate`]. The [crate's first example](crate) shows it in use.
#[must_use]
pub struct Certifier<'a, S> {
    experience: &'a Experience<S>,
    settings: Settings,
    choice: Choice<'a>,
    fresh: FreshEvidence<'a>,
    caution: f64,
    is_withdrawn: bool,
    stop: &'a dyn Fn() -> bool,
}

impl<'a, S: StructureCounts> Certifier<'a, S> {
    /// For the policy with the highest lower bound, from counts alone.
    pub fn new(experience: &'a Experience<S>, settings: &Settings) -> Self {
        let (choice, fresh) = (Choice::BestLower, FreshEvidence::default());
        Self {
            experience,
            settings: *settings,
            choice,
            fresh,
            caution: 0.0,
            is_withdrawn: false,
            stop: &|| false,
        }
    }

    /// For another policy.
    pub fn with_policy(self, choice: Choice<'a>) -> Self {
        Self { choice, ..self }
    }

    /// Also draws on the episodes of frozen policies, which must be of the same environment.
    pub fn with_episodes(self, fresh: FreshEvidence<'a>) -> Self {
        Self { fresh, ..self }
    }

    /// See [`Planning::with_caution`].
    pub fn with_caution(self, caution: f64) -> Self {
        Self { caution, ..self }
    }

    /// Planning that drags on ends once `stop` says so. The bounds then still hold, and the
    /// certificate has not [`converged`](Certificate::converged).
    pub fn with_stop(self, stop: &'a dyn Fn() -> bool) -> Self {
        Self { stop, ..self }
    }

    /// Gives the policy with no bound and no estimate, for experience that proves nothing.
    pub fn withdrawn(self) -> Self {
        Self { settings: self.settings.with_markov(false), is_withdrawn: true, ..self }
    }

    /// Plans, and gives the certificate.
    ///
    /// # Errors
    /// The experience contradicts what was declared, the rewards are too large, or a given policy
    /// names an action that is unknown or barred.
    pub fn certify(self) -> Result<Certificate, Error> {
        let minimizes = self.settings.objective().minimizes();
        let negated = minimizes.then(|| self.experience.negated());
        let gains = negated.as_ref().unwrap_or(self.experience);
        let mut certificate =
            Planning::new(gains, self.settings.maximizing(), Effort::full(self.stop))
                .map(|planning| planning.with_caution(self.caution))
                .and_then(|planning| Certificate::maximizing(planning, self.choice, &self.fresh))
                .map_err(|error| error.in_terms_of(&self.settings))?;
        certificate.is_learnt.0 &= !self.is_withdrawn;
        certificate.is_withdrawn = self.is_withdrawn;
        Ok(if minimizes { certificate.negated() } else { certificate })
    }
}

impl Certificate {
    fn maximizing(
        mut planning: Planning,
        choice: Choice,
        fresh: &FreshEvidence,
    ) -> Result<Self, Error> {
        let (counts, counts_prove) = (planning.counts, planning.counts_prove());
        let likeliest = planning.likeliest();
        let mut bracket = planning.bracket(&likeliest, choice, fresh)?;
        let mut range = (planning.scale.least_value, planning.scale.most_value);
        if !planning.scale.gives_bounds {
            range = (f64::NEG_INFINITY, f64::INFINITY);
            ((bracket.lower, bracket.upper), bracket.returns) = (range, None);
            bracket.lowers.fill(range.0);
            bracket.uppers.fill(range.1);
        }
        let (states, well_sampled) =
            (counts.spec().states(), planning.well_sampled(&bracket.chosen.policy));
        let places: Vec<_> = (bracket.chosen.policy.iter().enumerate())
            .map(|(place, &action)| {
                let (state, action) = (place % states, action as usize);
                let (lower, upper) = (bracket.lowers[place], bracket.uppers[place]);
                StateCertificate {
                    action: (counts.spec().actions(state) > 0).then_some(action),
                    tried: counts.tries(state, action) > 0
                        || counts
                            .spec()
                            .pair(state, action)
                            .is_some_and(|it| planning.sets.is_listed(it)),
                    value: (well_sampled[place] || is_narrow(lower, upper))
                        .then(|| bracket.chosen.estimate[place].min(upper).max(lower)),
                    lower,
                    upper,
                }
            })
            .collect();
        let played = fresh.played(&bracket.chosen.policy);
        let estimate = planning.value_estimate(&bracket.chosen, played).or_else(|| {
            let (value, ends) =
                (planning.value_of(&bracket.chosen), (bracket.lower, bracket.upper));
            let estimate = ValueEstimate::new(value, ends);
            is_narrow(bracket.lower, bracket.upper).then_some(estimate)
        });
        // While all rewards are 0, nothing says how large another might be.
        let has_no_scale = !counts.spec().declares_rewards() && planning.scale.reward_unit() == 0.0;
        let estimate = estimate.map(|it| ValueEstimate {
            approximate: it.approximate.filter(|_| !has_no_scale),
            ..it
        });
        let (open_pairs, unseen_share) =
            if counts_prove { planning.open_pairs(&bracket) } else { (Vec::new(), 0.0) };
        let shared =
            if counts_prove { planning.shared_distributions(&bracket) } else { Vec::new() };
        Ok(Self {
            lower: bracket.lower,
            upper: bracket.upper,
            range,
            estimate: estimate.map(|estimate| estimate.within(bracket.lower, bracket.upper)),
            episode_returns: played.and_then(|played| {
                Some((played.whole_episodes()?.clone(), planning.episode_range(played)))
            }),
            episodes: bracket.returns.map(|returns| returns.episodes),
            starts: bracket.starts,
            horizon: planning.scale.horizon,
            places,
            open_pairs,
            unseen_share,
            shared,
            is_markov: planning.settings.is_markov(),
            is_learnt: (planning.scale.gives_bounds, counts_prove),
            is_withdrawn: false,
            held_by_loop: counts_prove && planning.is_held_by_loop(&bracket),
            converged: planning.converged,
        })
    }

    fn negated(mut self) -> Self {
        // Subtracting from 0 leaves no zero with a minus sign.
        let flip = |(lower, upper): (f64, f64)| (0.0 - upper, 0.0 - lower);
        for place in &mut self.places {
            (place.lower, place.upper) = flip((place.lower, place.upper));
            place.value = place.value.map(|value| 0.0 - value);
        }
        let (lower, upper) = flip((self.lower, self.upper));
        Self {
            lower,
            upper,
            range: flip(self.range),
            is_learnt: (self.is_learnt.1, self.is_learnt.0),
            estimate: self.estimate.map(|estimate| estimate.times(-1.0)),
            episode_returns: self
                .episode_returns
                .map(|(returns, range)| (returns.negated(), flip(range))),
            ..self
        }
    }
}
