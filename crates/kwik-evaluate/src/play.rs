//! Evaluating a policy by playing it.

use std::num::NonZeroU64;
use std::ops::{ControlFlow, Range};

use kwik_bounds::EpisodeReturns;
use kwik_core::{Delta, Epsilon};
use kwik_mdp::Environment;
use kwik_refute::{History, Refutation, Tests};

use crate::episode::{Episode, Rules, Stop};
use crate::error::Error;
use crate::patience::Patience;
use crate::range::{PartialReturn, ReturnRange};
use crate::result::{Assessment, Evaluation};
use crate::returns::Returns;

/// An episode is cut when this share of the width aimed for, or reached so far, is left at stake.
const CUT_SHARE: f64 = 0.02;
/// With no range, it is cut when its next reward has the first of these weights, or the second if
/// a width is aimed for.
const CUT_WEIGHTS: (f64, f64) = (1e-3, 1e-6);
/// The replications in a round whose rules cannot change, at least, and in any round at most.
const ROUND: (u64, u64) = (256, 1 << 16);
/// The most steps that go to finishing one episode in which nothing is at stake.
const LONGEST_FINISH: f64 = 10_000.0;
/// The bounds are worked out whenever the episodes have grown by this factor.
const LOOK_GROWTH: f64 = 1.03;
/// The episodes after which a width that unfinished ones rule out is given up, and before which
/// an approximate interval is no reason to stop.
const EPISODES_TO_STALL: u64 = 200;
/// The share of the steps that may go to finishing episodes in which a discount leaves nothing at stake.
const FINISHING_SHARE: f64 = 0.1;

/// Which of the two policies is asked for an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Player {
    /// The policy being evaluated.
    Policy,
    /// The one that it is compared with.
    Baseline,
}

/// Why playing stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Ending {
    /// It has taken the steps asked for.
    Steps,
    /// It has played the episodes asked for.
    Episodes,
    /// The bounds on the policy, and on any gain, are within epsilon.
    Certified,
    /// With no range there are no bounds, and the approximate intervals are within epsilon.
    Estimated,
    /// Unfinished episodes alone leave more than epsilon in doubt.
    Stalled,
    /// The caller asked it to stop.
    Interrupted,
}

/// Why playing failed.
#[derive(Debug, thiserror::Error)]
pub enum PlayError<E> {
    /// The environment or a policy failed.
    #[error(transparent)]
    Playing(E),
    /// The rewards contradict what was declared.
    #[error(transparent)]
    Evaluation(#[from] Error),
}

/// Episodes of a fixed policy, and of a baseline in turn with it.
///
/// [`advance`](Self::advance) plays them here. To have workers play them, take the rules of the
/// [`next_round`](Self::next_round), and [`record`](Self::record) its episodes in order.
///
/// - **Assumes** that each episode starts afresh, and that rewards and returns stay in range. The
///   state need not be Markov, and a policy may be random and remember its episode.
/// - **Promises** that with probability `1 - delta` every [`Evaluation`] that it gives is right.
///
/// ```
/// use std::ops::ControlFlow;
/// use kwik_core::Delta;
/// use kwik_evaluate::{Play, ReturnRange};
/// use kwik_mdp::{Objective, Simulator, tasks};
///
/// let chain = tasks::chain();
/// let range = ReturnRange::new(Objective::horizon(10, 1.0)?, chain.spec().reward_range(), None)?;
/// let mut play = Play::new(range, Delta::new(0.05)?);
/// let always_back = |_player, _step, _state| Ok(1);
/// play.advance(&mut Simulator::new(chain, 1), always_back, 50_000, |_| ControlFlow::Continue(()))?;
/// let worth = play.evaluation()?.policy;
/// assert!(15.0 < worth.lower && worth.upper < 17.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Play {
    range: ReturnRange,
    delta: Delta,
    epsilon: Option<Epsilon>,
    episode_limit: Option<NonZeroU64>,
    policy: Returns,
    /// The baseline's returns, and the gains.
    comparison: Option<(Returns, Returns)>,
    steps: u64,
    rounds: u64,
    unfinished: u64,
    outlasting: u64,
    /// The steps first asked for, and those last asked for.
    budget: Option<(u64, u64)>,
    /// The policy's episode, while it waits for the baseline's.
    waiting: Option<Episode>,
    patience: [Patience; 2],
    next_look: u64,
    width: f64,
    finishes_episodes: bool,
    /// The steps taken only to see how episodes end.
    finishing_steps: u64,
    episode_returns: [EpisodeReturns; 2],
    tests: Tests,
    /// Each player's returns, as the rewards of one long episode.
    histories: [History; 2],
}

impl Play {
    /// No episodes yet.
    pub fn new(range: ReturnRange, delta: Delta) -> Self {
        Self {
            range,
            delta,
            epsilon: None,
            episode_limit: None,
            policy: Returns::of_policy(&range),
            comparison: None,
            steps: 0,
            rounds: 0,
            unfinished: 0,
            outlasting: 0,
            budget: None,
            waiting: None,
            patience: Default::default(),
            next_look: 1,
            width: range.most() - range.least(),
            finishes_episodes: false,
            finishing_steps: 0,
            episode_returns: Default::default(),
            tests: Tests::default(),
            histories: Default::default(),
        }
    }

    /// Also plays a baseline, after each episode of the policy.
    #[must_use]
    pub fn with_baseline(self) -> Self {
        let comparison = (Returns::of_policy(&self.range), Returns::of_gain(&self.range));
        Self { comparison: Some(comparison), ..self }
    }

    /// Stops once the bounds or, if no range is declared, the approximate intervals are within `epsilon`.
    ///
    /// # Errors
    /// [`Error::Unlimited`] if the declared ranges leave returns no floor or no ceiling.
    pub fn with_epsilon(self, epsilon: Epsilon) -> Result<Self, Error> {
        let is_limited =
            (self.range.most() - self.range.least()).is_finite() || !self.range.is_declared();
        is_limited.then_some(Self { epsilon: Some(epsilon), ..self }).ok_or(Error::Unlimited)
    }

    /// Cuts episodes after `steps` steps. The bounds allow for whatever would have followed.
    #[must_use]
    pub fn with_episode_limit(self, steps: NonZeroU64) -> Self {
        Self { episode_limit: Some(steps), ..self }
    }

    /// Keeps undiscounted returns, for a task whose episodes end or have a time limit.
    /// Some episodes are then played on after a discount has left nothing at stake.
    #[must_use]
    pub fn with_episode_returns(self) -> Self {
        Self { finishes_episodes: true, ..self }
    }

    /// The fewest episodes in which the bounds can come within epsilon, even if all are alike: `n`
    /// of them cannot rule out a chance of `1 - (delta / 2)^(1/n)` at either end of the range.
    pub fn fewest_episodes(&self) -> Option<f64> {
        let share = self.epsilon?.get() / (self.range.most() - self.range.least());
        (share > 0.0).then(|| ((self.delta.get() / 2.0).ln() / (-share.min(1.0)).ln_1p()).max(1.0))
    }

    /// Plays until `steps` steps are taken in all, or the width is reached. `act` gets the player,
    /// the step of the episode and the state. `watch` is called before each step, with the episodes counted so far, and may interrupt.
    /// An episode that is under way at the end is not counted, so do not call this in small portions:
    /// that would leave out the long ones.
    ///
    /// # Errors
    /// The environment or `act` fails, or a reward or a return is out of range.
    pub fn advance<E: Environment + ?Sized>(
        &mut self,
        environment: &mut E,
        mut act: impl FnMut(Player, usize, usize) -> Result<usize, E::Error>,
        steps: u64,
        mut watch: impl FnMut(&Self) -> ControlFlow<()>,
    ) -> Result<Ending, PlayError<E::Error>> {
        let players = &[Player::Policy, Player::Baseline][..self.players()];
        loop {
            let (mut rules, replications) = self.next_round(steps);
            for (replication, &player) in
                replications.flat_map(|it| players.iter().map(move |who| (it, who)))
            {
                let act = |_: &mut E, step, state| act(player, step, state);
                let episode = rules.play((player as usize, replication), environment, act, || {
                    watch(self).is_break()
                });
                if let Some(ending) = self.record(episode.map_err(PlayError::Playing)?)? {
                    return Ok(ending);
                }
            }
        }
    }

    /// The rules and the replications of the next round, in a play of `steps` in all. They depend
    /// only on what was recorded. A replication is an episode of each policy.
    pub fn next_round(&mut self, steps: u64) -> (Rules, Range<u64>) {
        let budget = self.budget.map_or(steps, |(first, _)| first);
        (self.budget, self.waiting) = (Some((budget, steps)), None);
        let has_patience = self.may_never_end() && self.episode_limit.is_none();
        let is_fixed = self.range.objective().gamma() == 1.0 && !has_patience;
        let count = self.rounds.clamp(if is_fixed { ROUND.0 } else { 1 }, ROUND.1);
        let limit = self.episode_limit.map_or(u64::MAX, NonZeroU64::get);
        let limits =
            self.patience.map(|it| if has_patience { it.limit(budget) as u64 } else { limit });
        let [negligible, earliest] = [self.width, 2.0 * (self.range.most() - self.range.least())]
            .map(|width| match (self.range.is_declared(), self.epsilon) {
                (true, aim) => (CUT_SHARE * aim.map_or(width, Epsilon::get)).min(f64::MAX),
                (false, None) => CUT_WEIGHTS.0,
                (false, Some(_)) => CUT_WEIGHTS.1,
            });
        let rules = Rules {
            range: self.range,
            steps_left: steps.saturating_sub(self.steps),
            limits,
            negligible,
            whole_before: self.rounds.saturating_add(self.affordable_wholes(count)),
            finishing_allowance: (FINISHING_SHARE * steps as f64).min(LONGEST_FINISH) as u64,
            earliest_cut: (
                if self.may_never_end() { Patience::least(budget) as u64 } else { u64::MAX },
                earliest,
            ),
        };
        (rules, self.rounds..self.rounds + count)
    }

    /// How many of the next `count` replications are played to their end. That is settled
    /// beforehand, or the returns kept would be those of short episodes.
    fn affordable_wholes(&self, count: u64) -> u64 {
        let (wholes, spent) =
            (self.episode_returns[0].moments().count(), self.finishing_steps as f64);
        let expected_steps = self.steps as f64 * (1.0 + count as f64 / self.rounds.max(1) as f64);
        match self.finishes_episodes {
            false => 0,
            true if spent == 0.0 => count,
            true => ((FINISHING_SHARE * expected_steps - spent) / spent * wholes as f64) as u64,
        }
    }

    /// Counts the next episode: the policy's, and then any baseline's. One that was interrupted, or
    /// passes the steps of the [`next_round`](Self::next_round), is left out and ends the play.
    ///
    /// # Errors
    /// A reward or a return is out of range.
    pub fn record(&mut self, episode: Episode) -> Result<Option<Ending>, Error> {
        let (index, earned) = (usize::from(self.waiting.is_some()), episode.earned);
        let left = self.budget.map_or(u64::MAX, |(_, steps)| steps).saturating_sub(self.steps);
        let steps = episode.steps().min(left);
        self.steps += steps;
        if episode.stop == Stop::Abandoned || episode.steps() > left {
            self.abandon(index, steps as usize);
            return Ok(Some(if steps == left { Ending::Steps } else { Ending::Interrupted }));
        }
        if episode.stop == Stop::Contradicted {
            earned.check_step(&self.range)?;
        }
        if episode.is_settled {
            self.patience[index].finish(earned.steps);
        } else {
            self.patience[index].cut(earned.steps);
            self.unfinished += 1;
        }
        let was_given_up = episode.stop == Stop::Negligible
            || episode.stop == Stop::TooLong && self.episode_limit.is_none();
        self.finishes_episodes &= !(was_given_up && episode.total.is_some());
        self.finishing_steps += episode.finishing_steps;
        self.outlasting += u64::from(episode.stop == Stop::Horizon);
        let opening =
            kwik_refute::Step::new(0, index, episode.opening.unwrap_or(earned.sum), Some(0));
        self.tests.observe(&mut self.histories[index], &opening);
        if index + 1 < self.players() {
            self.waiting = Some(episode);
            return Ok(None);
        }
        let own = self.waiting.take().unwrap_or(episode);
        for (returns, total) in
            self.episode_returns.iter_mut().zip([own.total, episode.total]).take(index + 1)
        {
            total.inspect(|&total| returns.add(total));
        }
        self.count(&own.earned, &earned)
    }

    fn players(&self) -> usize {
        1 + usize::from(self.comparison.is_some())
    }

    /// Leaves out the episode under way. If it seems stuck, the others are no fair sample.
    fn abandon(&mut self, index: usize, steps: usize) {
        if self.may_never_end() && self.patience[index].is_overdue(steps) {
            self.patience[index].cut(steps);
            self.finishes_episodes = false;
        }
    }

    fn may_never_end(&self) -> bool {
        let objective = self.range.objective();
        objective.gamma() == 1.0 && objective.steps().is_none()
    }

    fn count(
        &mut self,
        episode: &PartialReturn,
        other: &PartialReturn,
    ) -> Result<Option<Ending>, Error> {
        self.rounds += 1;
        self.policy.add(episode);
        if let Some((baseline, gains)) = &mut self.comparison {
            baseline.add(other);
            gains.add_gain(episode, other);
        }
        if self.rounds < self.next_look {
            return Ok(None);
        }
        self.next_look = (self.rounds as f64 * LOOK_GROWTH) as u64 + 1;
        let found @ Evaluation { policy, gain, .. } = self.evaluation()?;
        self.width = policy.width().max(gain.map_or(0.0, |gain| gain.width()));
        let Some(aim) = self.epsilon.map(Epsilon::get) else { return Ok(None) };
        if !self.range.is_declared() {
            let is_often_cut = self.unfinished as f64 > CUT_SHARE * self.rounds as f64;
            let ending = match found.approximate_width() {
                Some(width) if width <= aim => Some(Ending::Estimated),
                width => (width.is_none() || is_often_cut).then_some(Ending::Stalled),
            };
            return Ok(ending.filter(|_| self.rounds >= EPISODES_TO_STALL));
        }
        let widest = self.comparison.as_ref().map_or(&self.policy, |(_, gains)| gains);
        let least_width = widest.unfinished_width() + 4.0 * self.range.rounding();
        Ok(if self.width <= aim {
            Some(Ending::Certified)
        } else {
            (self.rounds >= EPISODES_TO_STALL && least_width > 0.9 * aim).then_some(Ending::Stalled)
        })
    }

    /// The bounds and estimates so far.
    ///
    /// # Errors
    /// [`Error::Crossed`], which the assumptions make less likely than `delta`.
    pub fn evaluation(&self) -> Result<Evaluation, Error> {
        let delta = self.delta.get();
        let [own, other] = self.patience.map(|it| it.stuck());
        let Some((baseline, gains)) = &self.comparison else {
            return Ok(Evaluation::alone(self.unless_stuck(self.policy.assess(delta)?, own)));
        };
        let gain = gains.bounds(delta / 2.0)?.with(gains.gain_estimate(&self.policy, baseline));
        Evaluation::compared(
            self.unless_stuck(self.policy.assess(delta / 4.0)?, own),
            self.unless_stuck(baseline.assess(delta / 4.0)?, other),
            self.unless_stuck(gain, own + other),
            self.range.safe_side(),
        )
    }

    /// Drops an estimate that `stuck` episodes could move by more than a tenth of its interval.
    fn unless_stuck(&self, found: Assessment, stuck: u64) -> Assessment {
        if stuck == 0 || !self.may_never_end() {
            return found;
        }
        let open = stuck as f64 / self.rounds as f64 * (self.range.most() - self.range.least());
        found.with(found.estimate.filter(|it| open < it.width() / 10.0))
    }

    /// Proof that the returns of one policy drift, or depend on those before them. Episodes then do
    /// not start afresh, and the evaluation is not to be trusted.
    pub fn refutation(&self) -> Option<Refutation> {
        self.tests.refutation()
    }

    /// The steps taken, by both policies.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The episodes counted for each policy.
    pub fn episodes(&self) -> u64 {
        self.rounds
    }

    /// The episodes, of either policy, that were cut with much still at stake.
    pub fn unfinished(&self) -> u64 {
        self.unfinished
    }

    /// The episodes, of either policy, that were still going at the horizon.
    pub fn outlasting(&self) -> u64 {
        self.outlasting
    }

    /// The undiscounted returns of the episodes that were played to their end, horizon or time
    /// limit. `None` if they were not asked for, or one that was meant to be played out could not be.
    pub fn episode_returns(&self, player: Player) -> Option<&EpisodeReturns> {
        self.finishes_episodes.then(|| &self.episode_returns[player as usize])
    }

    /// The widest of the bounds on the policy and on the gain, when they were last worked out.
    pub fn width(&self) -> f64 {
        self.width
    }
}
