//! The agent: how it spends its steps, what it returns, and how it is saved.

use kwik_core::{Tolerance, TunedKernel};
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::candidates::{Candidate, Measure, estimates};
use crate::coverage::Coverage;
use crate::model::{Learners, Model, Regressor};
use crate::plan::{Aim, Planner};
use crate::round::Behaviour;
use crate::transitions::moments;
use crate::{End, Episode, Error, Generator, Goal, Policy, Round, Task};

/// The share of a budget that is spent exploring, unless nothing has been found by then.
const EXPLORING_SHARE: f64 = 0.35;
/// The rounds that a budget is cut into, if its episodes are short enough.
const ROUNDS: u64 = 16;
const LEAST_ROUND: u64 = 50;
/// A prediction is known if its standard deviation is within this share of its output's.
const TOLERANCE: f64 = 0.1;
/// Planning looks about this many steps ahead, unless the user's discount says otherwise.
const HORIZON: f64 = 100.0;
const MOST_CANDIDATES: usize = 12;

/// How one round went.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CurvePoint {
    /// The steps taken by its end.
    pub steps: u64,
    /// Its mean return or reward a step, as the goal has it, if it played enough to say.
    pub score: Option<f64>,
    /// Whether it sought the unknown, and not reward.
    pub exploring: bool,
}

/// All of an agent but its learners, which learn its episodes again when it is restored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    task: Task,
    rng: Generator,
    episodes: Vec<Episode>,
    /// For each round, the episodes played by its end, and whether it explored.
    rounds: Vec<(usize, bool)>,
    /// The steps taken when the budget was last extended, and those that it allows in all.
    budget: (u64, u64),
    explorer: Planner,
    exploiter: Option<Planner>,
    candidates: Vec<Candidate>,
}

/// Learns to act in rounds: it plans, the caller plays the [`Round`], and it records the episodes.
pub struct Agent<L = TunedKernel> {
    state: Saved,
    learners: Learners<L>,
    /// Whether the round under way plays the exploiter's policy.
    exploiting: bool,
}

impl Agent {
    /// An agent whose model is made of [`TunedKernel`]s.
    ///
    /// # Errors
    /// The task is malformed, or has too many inputs or actions.
    pub fn new(task: Task, seed: u64) -> Result<Self, Error> {
        Self::with_learner(task, seed, tuned_kernel)
    }

    /// Goes on from where [`save`](Self::save) was called.
    ///
    /// # Errors
    /// The parts of `saved` disagree.
    pub fn restore(saved: Saved) -> Result<Self, Error> {
        Self::restore_with_learner(saved, tuned_kernel)
    }
}

fn tuned_kernel(dimensions: usize) -> Result<TunedKernel, kwik_core::Error> {
    TunedKernel::new(dimensions, Tolerance::Relative(TOLERANCE))
}

impl<L: Regressor> Agent<L> {
    /// An agent whose model is made of other learners. `learner` is given the length of their
    /// input, which is a state followed by an action's numbers.
    ///
    /// # Errors
    /// As for [`new`](Agent::new), or `learner` fails.
    pub fn with_learner(
        task: Task,
        seed: u64,
        learner: impl FnMut(usize) -> Result<L, kwik_core::Error>,
    ) -> Result<Self, Error> {
        task.check()?;
        let mut rng = Generator::seed_from_u64(seed);
        let saved = Saved {
            explorer: Planner::new(task.inputs, task.actions.len(), &mut rng),
            exploiter: None,
            episodes: Vec::new(),
            rounds: Vec::new(),
            budget: (0, 0),
            candidates: Vec::new(),
            task,
            rng,
        };
        Self::restore_with_learner(saved, learner)
    }

    /// [`restore`](Agent::restore), with the learners of [`with_learner`](Self::with_learner).
    ///
    /// # Errors
    /// The parts of `saved` disagree, or a learner fails.
    pub fn restore_with_learner(
        saved: Saved,
        learner: impl FnMut(usize) -> Result<L, kwik_core::Error>,
    ) -> Result<Self, Error> {
        saved.check()?;
        let (mut learners, mut first) = (Learners::new(&saved.task, learner)?, 0);
        for &(end, _) in &saved.rounds {
            learners.teach(&saved.task, &saved.episodes[..end], first)?;
            first = end;
        }
        Ok(Self { state: saved, learners, exploiting: false })
    }

    /// All that is needed to go on later.
    pub fn save(&self) -> Saved {
        self.state.clone()
    }

    /// Allows `steps` more steps from here. A share of them goes to exploring.
    pub fn extend_budget(&mut self, steps: u64) {
        self.state.budget = (self.steps(), self.steps().saturating_add(steps));
    }

    /// The real steps recorded.
    pub fn steps(&self) -> u64 {
        steps_in(&self.state.episodes)
    }

    /// Plans, and says what to play next. It is `None` if the budget is spent, or `stop` says so.
    pub fn next_round(&mut self, stop: &(dyn Fn() -> bool + Sync)) -> Option<Round> {
        let (taken, (first, last)) = (self.steps(), self.state.budget);
        if taken >= last {
            return None;
        }
        let size = ((last - first) / ROUNDS).max(LEAST_ROUND);
        let behaviour = match taken {
            0 => Behaviour::Random,
            _ if self.should_explore() => Behaviour::Exploring,
            _ => Behaviour::Greedy,
        };
        self.exploiting = behaviour == Behaviour::Greedy;
        if taken > 0 {
            self.plan(stop);
        }
        // A round's last episode is finished, which overshoots by half of one on average.
        let usual =
            if self.never_ends() { 0 } else { taken / self.state.episodes.len().max(1) as u64 };
        let steps = (size - usual.min(size) / 2).min(last - taken);
        // With no end in sight, exploring starts afresh now and then, before a queue runs away.
        let patience = match (self.never_ends(), self.exploiting) {
            (true, false) => (steps / 8).clamp(200, 1000).min(steps),
            (true, true) => steps.min(2000),
            (false, _) => (2 * size).max(500),
        };
        let planner = self.state.exploiter.as_ref().filter(|_| self.exploiting);
        (!stop()).then(|| Round {
            steps,
            most_steps: last - taken,
            episode_limit: self.state.task.limit().unwrap_or(patience),
            scores: planner.unwrap_or(&self.state.explorer).actor.clone(),
            behaviour,
            seed: self.state.rng.random(),
        })
    }

    /// Learns from all the episodes of the last round.
    ///
    /// # Errors
    /// An episode does not fit the task, and then nothing is learnt; or a learner refuses a step.
    pub fn record(&mut self, mut episodes: Vec<Episode>) -> Result<(), Error> {
        let state = &mut self.state;
        episodes.iter().try_for_each(|episode| episode.check(&state.task))?;
        episodes.retain(|episode| !episode.actions.is_empty());
        if episodes.is_empty() {
            return Ok(());
        }
        let first = state.episodes.len();
        state.episodes.append(&mut episodes);
        let exploiter = state.exploiter.as_ref().filter(|_| std::mem::take(&mut self.exploiting));
        state.rounds.push((state.episodes.len(), exploiter.is_none()));
        if let Some(planner) = exploiter {
            let episodes = first..state.episodes.len();
            state.candidates.push(Candidate { scores: planner.actor.clone(), episodes });
        }
        self.learners.teach(&state.task, &state.episodes, first)
    }

    /// The best of the policies that it has played for reward, or else its latest. This takes
    /// about as long as planning a round.
    pub fn best(&self) -> Policy {
        let state = &self.state;
        let latest = &state.exploiter.as_ref().unwrap_or(&state.explorer).actor;
        if state.episodes.is_empty() {
            return Policy::new(latest.clone(), Coverage::new(&[], latest.scaling()));
        }
        let seed = state.rng.clone().random();
        let model = Model::new(&state.task, &self.learners, &state.episodes, seed);
        let values = estimates(&state.candidates, &state.episodes, &model, self.measure(), seed);
        let best = state.candidates.iter().zip(values).max_by(|a, b| a.1.total_cmp(&b.1));
        Policy::new(best.map_or(latest, |(candidate, _)| &candidate.scores).clone(), model.coverage)
    }

    /// How each round went.
    pub fn curve(&self) -> Vec<CurvePoint> {
        let (measure, mut first, mut steps) = (self.measure(), 0, 0);
        let point = |&(end, exploring): &(usize, bool)| {
            let episodes = &self.state.episodes[std::mem::replace(&mut first, end)..end];
            let scores = measure.scores(episodes);
            steps += steps_in(episodes);
            CurvePoint {
                steps,
                score: (!scores.is_empty()).then(|| moments(scores.into_iter()).0),
                exploring,
            }
        };
        self.state.rounds.iter().map(point).collect()
    }

    /// Whether the task has no time limit, and no episode has ended.
    pub fn never_ends(&self) -> bool {
        self.state.task.limit().is_none()
            && self.state.episodes.iter().all(|episode| episode.end == End::Cut)
    }

    /// The discount that it plans with.
    pub fn planning_discount(&self) -> f64 {
        match self.state.task.goal {
            Goal::Discounted(gamma) => gamma.min(0.999),
            Goal::Return { limit: Some(limit) } => {
                1.0 - 1.0 / (3.0 * limit as f64).clamp(1.0, HORIZON)
            }
            _ => 1.0 - 1.0 / HORIZON,
        }
    }

    fn measure(&self) -> Measure {
        let ended = self.state.episodes.iter().filter(|episode| episode.end != End::Cut);
        let longest = ended.map(|episode| episode.actions.len()).max().unwrap_or(0);
        match self.state.task.goal {
            Goal::Return { limit: Some(limit) } => {
                Measure::Total { discount: 1.0, steps: limit as usize }
            }
            Goal::Return { .. } if longest > 0 => {
                Measure::Total { discount: 1.0, steps: longest.max(500) }
            }
            Goal::Discounted(discount) => Measure::Total {
                discount,
                steps: (4.0 / (1.0 - self.planning_discount())).ceil() as usize,
            },
            _ => Measure::Average,
        }
    }

    fn should_explore(&self) -> bool {
        let (episodes, (first, last)) = (&self.state.episodes, self.state.budget);
        let mut rewards = episodes.iter().flat_map(|episode| &episode.rewards);
        let usual = rewards.next();
        let share = match episodes.iter().any(|episode| episode.end == End::Terminated) {
            false if rewards.all(|reward| Some(reward) == usual) => 1.0,
            // A goal may be waiting.
            false if !self.never_ends() => 0.6,
            _ => EXPLORING_SHARE,
        };
        ((self.steps() - first) as f64) < share * (last - first) as f64
    }

    fn plan(&mut self, stop: &(dyn Fn() -> bool + Sync)) {
        let (measure, discount) = (self.measure(), self.planning_discount());
        let is_average = matches!(measure, Measure::Average);
        let baseline = is_average.then(|| self.curve().last()?.score).flatten();
        let in_a_row = self.state.rounds.iter().rev().take_while(|round| !round.1).count();
        let breadth = 1.0 / (1.0 + 0.5 * in_a_row as f64);
        let aim = Aim {
            discount,
            baseline: baseline.unwrap_or(0.0),
            optimistic: !self.exploiting,
            breadth,
        };
        let state = &mut self.state;
        let model = Model::new(&state.task, &self.learners, &state.episodes, state.rng.random());
        if self.exploiting && state.candidates.len() >= MOST_CANDIDATES {
            let values =
                estimates(&state.candidates, &state.episodes, &model, measure, state.rng.random());
            let worst = (0..values.len()).min_by(|&a, &b| values[a].total_cmp(&values[b]));
            state.candidates.remove(worst.unwrap_or(0));
        }
        // A model of few steps does not repay long planning, and one of many inputs is slow to ask.
        let inputs = model.scaling.scale.iter().filter(|&&scale| scale > 0.0).count();
        let mut updates = (state.budget.1 as usize / 16).min(400 / inputs.max(4)).max(10);
        let planner = if self.exploiting {
            state.exploiter.get_or_insert_with(|| {
                updates *= 2;
                Planner::new(state.task.inputs, state.task.actions.len(), &mut state.rng)
            })
        } else {
            updates /= 3;
            &mut state.explorer
        };
        planner.improve(&model, aim, updates, &mut state.rng, stop);
    }
}

impl Saved {
    fn check(&self) -> Result<(), Error> {
        self.task.check()?;
        self.episodes.iter().try_for_each(|episode| episode.check(&self.task))?;
        let (inputs, actions, count) =
            (self.task.inputs, self.task.actions.len(), self.episodes.len());
        let require = |holds: bool, part| if holds { Ok(()) } else { Err(Error::Damaged(part)) };
        require(
            self.episodes.iter().all(|episode| !episode.actions.is_empty()),
            "list of episodes",
        )?;
        let ends = self.rounds.iter().map(|round| round.0);
        require(ends.clone().is_sorted() && ends.max().unwrap_or(0) == count, "list of rounds")?;
        require(self.budget.0 <= self.budget.1.min(steps_in(&self.episodes)), "budget")?;
        let mut planners = self.exploiter.iter().chain([&self.explorer]);
        require(planners.all(|planner| planner.has_shape(inputs, actions)), "planner")?;
        let is_sound = |candidate: &Candidate| {
            candidate.scores.has_shape(inputs, actions)
                && self.episodes.get(candidate.episodes.clone()).is_some()
        };
        require(self.candidates.iter().all(is_sound), "list of policies")?;
        // Only the all-zero generator is left unchanged by a draw.
        let mut advanced = self.rng.clone();
        advanced.random::<u64>();
        require(advanced != self.rng, "random generator")
    }
}

fn steps_in(episodes: &[Episode]) -> u64 {
    episodes.iter().map(|episode| episode.actions.len() as u64).sum()
}
