//! The work that is too costly for every step: looking at the certificate, and dividing the steps.

use kwik_certify::{Choice, Effort, Error, Planning, Starts, ValuedPolicy, shares};

use super::schedule::Schedule;
use super::trials::Play;
use super::{Agent, Strategy};

/// On the way to an epsilon, routine trials end once the upper bound is this many epsilons above
/// the estimate.
const FAR: f64 = 4.0;
/// Between two looks there is a step for every this many outcomes of a structure.
const OUTCOMES_A_STEP: u64 = 64;
/// A policy on probation is looked at every so many parts of the run, until one in so many is left.
const PROBATION: (u64, u64) = (50, 12);
/// It is replaced if it then seems worse than the best by this share.
const TOLERATED_LOSS: f64 = 0.05;

impl Agent {
    /// The step at which [`review_if_due`](Self::review_if_due) next has work.
    #[inline]
    pub(crate) fn review_due(&self) -> u64 {
        self.review.due.min(self.trials.routine_due())
    }

    #[cold]
    pub(super) fn review_if_due(&mut self) -> Result<(), Error> {
        let steps = self.experience.steps();
        self.test_if_due();
        let is_routine = steps >= self.trials.routine_due();
        if is_routine {
            self.trials.last_routine = steps;
        }
        let is_due = steps >= self.review.due;
        if is_due {
            self.update_optimism();
            self.update_ceiling();
            self.update_caution();
            self.review.due = steps + 1 + steps / 4;
        }
        let unfinished = self.unfinished_returns(self.trusted_settings().is_markov());
        if let Some(trial) = &mut self.trials.current {
            trial.keep_bound(&unfinished);
        }
        let play = match self.settings.epsilon().filter(|_| self.aims_at_width()) {
            Some(epsilon) if is_due || is_routine => self.review_width(epsilon.get(), is_routine),
            None if is_routine && self.can_test_policies() => self.routine(),
            None if is_due && self.is_on_probation() => self.reconsider(),
            _ => Ok(None),
        };
        if let Some(play) = play.map_err(|error| error.in_terms_of(&self.settings))? {
            if let Some(share) = play.share {
                self.record(|experience| experience.spend_delta(share));
                self.cut_frozen_episodes();
            }
            let delta = shares::EPISODES * self.settings.delta().get();
            self.trials.play(play, &self.experience, &self.exact_scale, delta);
            if let Some(trial) = self.trials.current.as_mut().filter(|_| self.settings.is_average())
            {
                trial.played.long_run.get_or_insert_default();
            }
            if !self.trusted_settings().is_markov() {
                self.trials.distrust_counts(&self.exact_scale);
            }
        }
        if let Some(last) = self.trials.last_step.filter(|_| self.is_on_probation()) {
            self.review.due = self.review.due.min(steps + 1 + last / PROBATION.0);
        }
        if self.is_certified() {
            self.test_assumptions();
        }
        if let Some(last) = self.trials.last_step.filter(|_| self.settings.epsilon().is_some()) {
            self.review.is_out_of_reach = steps >= last;
            self.review.due = self.review.due.min(if steps < last { last } else { u64::MAX });
        }
        Ok(())
    }

    /// Certain bounds need no episodes, and R-max is left as its authors wrote it.
    fn can_test_policies(&self) -> bool {
        let counts_suffice =
            self.experience.is_deterministic() || matches!(self.strategy, Strategy::RMax(_));
        let is_needed =
            !counts_suffice || !self.trusted_settings().is_markov() || !self.scale.gives_bounds;
        is_needed
            && !self.has_drifted()
            && self.exact_scale.least_return.is_finite()
            && self.experience.delta_spent() < 1.0 - 1e-9
            && self.trials.are_representative(&self.experience)
    }

    fn planning(&self) -> Result<Planning<'_>, Error> {
        let effort = Effort::review(self.experience.steps());
        let planning =
            Planning::new(&self.experience, self.trusted_settings().maximizing(), effort)?;
        Ok(planning.with_caution(self.caution()))
    }

    fn schedule<'a, 'b>(
        &'a self,
        planning: &'a mut Planning<'b>,
        likeliest: &'a ValuedPolicy,
    ) -> Schedule<'a, 'b> {
        Schedule {
            planning,
            likeliest,
            experience: &self.experience,
            settings: &self.settings,
            current: self.trials.current.as_ref(),
            steps: self.experience.steps(),
            delta: shares::EPISODES * self.settings.delta().get(),
            unspent: 1.0 - self.experience.delta_spent(),
            gamma: self.exact_scale.gamma,
            longest_episode: self.trials.longest_episode,
        }
    }

    fn routine(&self) -> Result<Option<Play>, Error> {
        let mut planning = self.planning()?;
        let likeliest = planning.likeliest();
        let mut schedule = self.schedule(&mut planning, &likeliest);
        Ok(match self.trials.final_steps(self.experience.steps()) {
            Some(steps) => schedule.last(steps),
            None => schedule.routine(false),
        })
    }

    /// A cautious policy may still meet an outcome that sends it round a loop. That shows early in
    /// the final trial, while there is time to freeze another.
    fn is_on_probation(&self) -> bool {
        let left = self.trials.final_steps(self.experience.steps());
        left.zip(self.trials.last_step).is_some_and(|(left, last)| left > last / PROBATION.1)
            && self.caution() > 0.0
            && self.can_test_policies()
    }

    fn reconsider(&self) -> Result<Option<Play>, Error> {
        let left = self.trials.final_steps(self.experience.steps());
        let Some((trial, left)) = self.trials.current.as_ref().zip(left) else { return Ok(None) };
        let mut planning = self.planning()?;
        let likeliest = planning.likeliest();
        let frozen = planning.valued(&trial.policy(&self.experience), &likeliest);
        let [best, frozen] = [&likeliest, &frozen].map(|it| planning.value_of(it));
        let has_failed = best - frozen > TOLERATED_LOSS * best.abs();
        Ok(has_failed.then(|| self.schedule(&mut planning, &likeliest).last(left)).flatten())
    }

    /// Finds the certificate's width, whether to play, and when to look again.
    fn review_width(&mut self, epsilon: f64, is_routine: bool) -> Result<Option<Play>, Error> {
        let (steps, is_markov) = (self.experience.steps(), self.settings.is_markov());
        let mut planning = self.planning()?;
        let likeliest = planning.likeliest();
        let bracket = planning.bracket(
            &likeliest,
            Choice::BestLower,
            &self.trials.fresh(&self.experience, &self.unfinished_returns(is_markov), is_markov),
        )?;
        let (width, upper_gap) =
            (bracket.width(), bracket.sampled_upper - planning.value_of(&likeliest));
        let is_out_of_reach = planning.is_out_of_reach(&bracket, epsilon);
        // Widths seldom fall faster than 1 / steps, so a wide certificate can wait.
        let mut growth = (width / epsilon - 1.0).clamp(0.01, 0.25);
        let mut play = None;
        if width > epsilon && self.can_test_policies() {
            let mut schedule = self.schedule(&mut planning, &likeliest);
            if is_routine && (upper_gap > FAR * epsilon || !is_markov) {
                play = schedule.routine(is_markov);
            } else if upper_gap < epsilon && is_markov {
                play = schedule.closing(bracket.sampled_upper, width, epsilon);
                growth = match &play {
                    Some(play) => play.steps as f64 / steps as f64,
                    None => growth.min(0.08),
                };
            }
        }
        drop(planning);
        // Bounds for the few starts seen may be narrow, and say nothing of the others.
        let is_early = width <= epsilon
            && matches!(bracket.starts, Starts::Seen(_))
            && self.trials.expects_new_starts();
        if is_early {
            growth = 0.1;
        }
        self.review.width = (!is_early).then_some(width);
        self.review.is_out_of_reach = is_out_of_reach;
        // A structure is as costly to plan in at the first step as at the last.
        let pause = self.experience.structure().map_or(0, |it| it.sweep_work() / OUTCOMES_A_STEP);
        self.review.due = steps + 1 + pause.max((growth * steps as f64) as u64);
        self.plan.refine(&self.scale, width.max(epsilon));
        Ok(play)
    }

    fn update_ceiling(&mut self) {
        if let Strategy::Closing(closing) = &mut self.strategy
            && !self.experience.spec().has_unlisted_states()
        {
            let values =
                self.experience.states_with_actions().map(|state| self.plan.values()[state]);
            let moved =
                closing.set_ceiling(values.fold(f64::MIN, f64::max).min(self.scale.most_value));
            self.plan.requeue_all(&self.experience, moved);
        }
    }
}
