//! A run shared among workers, in rounds.

use kwik_certify::{Error, FreshEpisode, PlayedSteps};
use kwik_mdp::{Environment, Spec};
use kwik_refute::Step;
use kwik_structure::Experience;
use serde::{Deserialize, Serialize};

use crate::agent::tested_step;
use crate::copies::CopyStep;
use crate::run::{Run, RunError};

/// A worker gets at least this many steps, if that many are left.
const LEAST_STEPS: u64 = 256;
/// It sends back at most this many of a round's first steps, for the tests of assumptions.
const MOST_TESTED: usize = 50_000;

/// One worker's part of a round: a copy of the run, and how far to take it.
///
/// The outcome of a run in rounds depends on the workers' number and random numbers, and not on
/// where or in what order they work.
///
/// ```
/// use kwik_mdp::{Simulator, tasks};
/// use kwik_rmax::{Agent, Delta, Discount, Epsilon, Experience, Run, Settings};
///
/// let task = tasks::chain();
/// let settings =
///     Settings::new(Discount::new(0.9)?, Delta::new(0.05)?).with_epsilon(Epsilon::new(5.0)?);
/// let mut run = Run::new(Agent::interval(Experience::new(task.spec().clone()), settings)?);
/// let mut seed = 0;
/// while let rounds @ [_, ..] = &run.plan_round(4, u64::MAX)[..] {
///     let mut results = Vec::new();
///     for round in rounds {
///         seed += 1;
///         results.push(round.play(&mut Simulator::new(task.clone(), seed))?);
///     }
///     run.merge_round(&results)?;
/// }
/// assert!(run.agent().certificate()?.width() <= 5.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Round {
    run: Run,
    worker: usize,
    steps: u64,
}

/// What a worker found: counts, and the returns of any frozen policy's episodes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoundResult {
    /// The steps of the run when the round was planned.
    planned_at: u64,
    worker: usize,
    counts: Experience,
    returns: Vec<FreshEpisode>,
    /// Each with whether it began an episode.
    tested: Vec<(Step, bool)>,
    steps_played: u64,
    rewards_played: Option<PlayedSteps>,
    longest_episode: u64,
    total_reward: f64,
}

impl Round {
    /// The steps that the worker is to take.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Takes the steps. The environment's random numbers must be used for nothing else in the run,
    /// by this worker or another.
    ///
    /// # Errors
    /// The environment fails, or contradicts what was declared.
    pub fn play<E: Environment + ?Sized>(
        &self,
        environment: &mut E,
    ) -> Result<RoundResult, RunError<E::Error>> {
        let mut run = self.run.clone();
        run.cut_episode();
        run.add_new_states(environment.spec())?;
        run.check_shape(environment.spec())?;
        run.agent.become_worker(self.steps);
        let mut counts = run.agent.experience().emptied()?;
        let (mut total_reward, mut tested) = (0.0, Vec::new());
        run.agent.skip_tests_of_steps(environment.is_table());
        let most_tested = if run.agent.tests_steps() { MOST_TESTED } else { 0 };
        run.agent.skip_tests_of_steps(true);
        for _ in 0..self.steps {
            let CopyStep { transition, step, .. } = run.step(environment)?;
            let met = run.agent.experience().spec();
            for state in counts.spec().states()..met.states() {
                counts.add_state(met.actions(state))?;
            }
            if step == 0 {
                counts.record_start(transition.state)?;
            }
            if tested.len() < most_tested {
                tested.push((tested_step(&transition), step == 0));
            }
            counts.record(&transition)?;
            total_reward += transition.reward;
        }
        for (state, mask) in run.agent.experience().masks() {
            counts.set_mask(state, mask)?;
        }
        let longest_episode = run.agent.longest_episode();
        let (returns, steps_played, rewards_played) = run.agent.into_returns();
        let steps_played = steps_played - self.run.agent.steps_played();
        let (planned_at, worker) = (self.run.steps(), self.worker);
        Ok(RoundResult {
            planned_at,
            worker,
            counts,
            returns,
            tested,
            steps_played,
            rewards_played,
            longest_episode,
            total_reward,
        })
    }
}

impl RoundResult {
    /// The same result in the run's numbers, where a worker has numbered unlisted states for itself.
    /// `numbers` has the run's number for each of the worker's, and `spec` has all those states.
    /// Number the first worker's new states first, and each worker's in their own order.
    ///
    /// # Errors
    /// The states are listed, or one has no number or other actions in `spec`.
    pub fn renumbered(mut self, numbers: &[usize], spec: &Spec) -> Result<Self, Error> {
        self.counts = self.counts.renumbered(numbers, spec)?;
        let number = |state: usize| numbers.get(state).copied().unwrap_or(state);
        for (step, _) in &mut self.tested {
            (step.state, step.next_state) = (number(step.state), step.next_state.map(number));
        }
        Ok(self)
    }
}

impl Run {
    /// The next round, for at most `workers` workers and until the run has `steps` steps in all.
    /// It is empty once [`advance`](Self::advance) would stop.
    pub fn plan_round(&self, workers: usize, steps: u64) -> Vec<Round> {
        if self.agent.is_certified() || steps == u64::MAX && self.agent.is_out_of_reach() {
            return Vec::new();
        }
        let workers = workers.max(1) as u64;
        let each = (self.agent.steps_undisturbed().div_ceil(workers))
            .max(self.agent.least_round(workers))
            .max(LEAST_STEPS);
        let total = each.saturating_mul(workers).min(steps.saturating_sub(self.steps()));
        let mut run = self.clone();
        run.agent.forget_tests();
        let part = |worker: u64| Round {
            run: run.clone(),
            worker: worker as usize,
            steps: total / workers + u64::from(worker < total % workers),
        };
        (0..workers.min(total)).map(part).collect()
    }

    /// Adds the results of the round last planned, in its order. Wait for them all: keeping only
    /// the first to finish would favour short episodes.
    ///
    /// # Errors
    /// A result is out of order or of another round, and nothing is added. Or together they
    /// contradict what was declared.
    pub fn merge_round(&mut self, results: &[RoundResult]) -> Result<(), Error> {
        let steps = self.steps();
        if !results
            .iter()
            .enumerate()
            .all(|(index, it)| (it.worker, it.planned_at) == (index, steps))
        {
            return Err(Error::OtherRound { steps });
        }
        self.cut_episode();
        for result in results {
            self.add_new_states(result.counts.spec())?;
            self.agent.absorb(
                &result.counts,
                &result.returns,
                result.steps_played,
                result.rewards_played.clone(),
                result.longest_episode,
            )?;
            self.agent.test_steps(&result.tested);
            let begun = result.counts.starts_seen().map(|(_, count)| count);
            self.episodes = begun.fold(self.episodes, u64::saturating_add);
            self.total_reward += result.total_reward;
        }
        self.agent.catch_up()
    }
}
