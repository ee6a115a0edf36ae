//! A kernel run: rounds of learning, then fresh episodes of the best policy.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use kwik_acting::{Executor, RunOptions, RunOutputs, worker_seed};
use kwik_findings::refuted;
use kwik_kernel::{Agent, Episode};
use kwik_report::numbers;
use kwik_runtime::{Context, Error, JobResult, Located, Output, Progress, Result, invalid};
use kwik_task::FunctionPolicy;
use rayon::ThreadPool;

use crate::judging::Judged;
use crate::observed::Work;
use crate::result::{KernelResult, RunRecord};
use crate::setup::{KIND, Record, SavedRun, Settings, Setup};
use crate::workers::Players;

/// How often the job's own thread asks whether to stop, while the agent plans.
const TICK: Duration = Duration::from_millis(50);
const CHECKPOINT_EVERY: Duration = Duration::from_secs(2);
/// Checkpoints are spaced so that writing them takes at most one part in this many of the time.
const CHECKPOINT_SPACING: u32 = 30;
/// A step is held by the agent and by each output's learner, and again while it is saved.
const COPIES_OF_A_STEP: f64 = 8.0;

pub(crate) fn perform(
    mut setup: Setup,
    RunOutputs { policy, save, report, .. }: RunOutputs,
    options: &RunOptions,
    executor: Option<&dyn Executor>,
    context: &Context,
) -> Result<KernelResult> {
    policy.iter().try_for_each(|it| it.check_state(Some(FunctionPolicy::KIND)))?;
    save.iter().try_for_each(|it| it.check_state(Some(KIND)))?;
    let (settings, earlier_steps) = (setup.settings.clone(), setup.record.steps);
    let Settings { steps, rules, .. } = &settings;
    let row = 8 * (rules.interface.inputs.len() + 2) + rules.interface.actions.len();
    context.check_memory("the kernel agent", COPIES_OF_A_STEP * row as f64 * *steps as f64)?;

    let threads = context.threads().unwrap_or_else(rayon::current_num_threads);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| invalid!("cannot start {threads} threads: {error}"))?;
    let left = steps.saturating_sub(earlier_steps).saturating_mul(options.runs());
    let (began, progress) = (Instant::now(), context.progress("steps", Some(left)));
    context.can_stop();
    let mut runs = Vec::new();
    for seed in (0..options.runs()).map(|index| settings.seed.wrapping_add(index)) {
        let run = Run {
            agent: setup.take_agent(seed)?,
            players: Players::new((&setup.source, rules), options, executor, context)?,
            record: setup.record.clone(),
            seed,
            settings: &settings,
            save: save.as_ref(),
            pool: &pool,
            progress: &*progress,
            context,
        };
        runs.push(run.complete(&setup)?);
        if context.should_stop() {
            break;
        }
    }
    drop(progress);
    setup.source.finish()?;
    let result = KernelResult {
        environment: setup.source.name().into(),
        reward_range: setup.source.spec().declared_rewards(),
        time_limit: setup.source.time_limit().into_iter().chain(settings.episode_limit).min(),
        earlier_steps: if setup.record.episodes > 0 { earlier_steps } else { 0 },
        settings,
        runs,
        elapsed: began.elapsed(),
        saved_to: options.save.clone(),
        context: context.clone(),
    };
    refuted::warn(result.runs.iter().flat_map(|run| &run.verdict.refuted), context);
    if let Some(output) = &policy {
        result.policy().write(output)?;
    }
    result.write_report(report)?;
    Ok(result)
}

struct Run<'a> {
    agent: Agent,
    players: Players<'a>,
    record: Record,
    seed: u64,
    settings: &'a Settings,
    save: Option<&'a Output>,
    pool: &'a ThreadPool,
    progress: &'a dyn Progress,
    context: &'a Context,
}

impl Run<'_> {
    fn complete(mut self, setup: &Setup) -> Result<RunRecord> {
        if self.save.is_some_and(|output| output.is_replaceable() && !output.path().exists()) {
            self.save()?;
        }
        let played = self.learn().and_then(|()| self.judge());
        let place =
            format!("seed {}, after {}", self.seed, numbers::plural(self.record.steps, "step"));
        let played = match played {
            // Replies that may belong to other requests are not kept, nor is a contradiction.
            Err(error) if matches!(error.root(), Error::Contradiction(_)) => {
                return Err(error.at(place));
            }
            played => played,
        };
        self.players.close();
        self.save.map_or(Ok(()), |_| setup.source.finish()).at(&place)?;
        let kept = self.save();
        let judged = played.at(&place)?;
        kept?;
        let verdict = judged.verdict(self.settings, &setup.source).at(place)?;
        let Self { seed, agent, record, .. } = self;
        Ok(RunRecord {
            seed,
            steps: record.steps,
            learning_steps: agent.steps(),
            episodes: record.episodes,
            total_reward: record.total_reward,
            curve: agent.curve(),
            is_finished: record.steps >= self.settings.steps,
            planning_gamma: agent.planning_discount(),
            objective: judged.objective,
            verdict,
            importance: judged.policy.function().importance(),
            visited: judged.visited,
            policy: judged.policy,
        })
    }

    fn learn(&mut self) -> Result<()> {
        let mut checkpoint_due = Instant::now() + CHECKPOINT_EVERY;
        loop {
            let context = self.context;
            let round = self.think(|agent| agent.next_round(&|| context.should_stop()))?;
            let Some(round) = round else { return Ok(()) };
            let episodes =
                round.steps.saturating_mul(self.record.episodes) / self.record.steps.max(1);
            let parts = round.split(self.players.copies(episodes)).into_iter().map(Work::Explore);
            let (played, outcome) = self.play(parts.collect());
            self.record.judged.take_if(|_| played.iter().any(|part| !part.is_empty()));
            let recorded = self.think(|agent| agent.record(played.concat()))?;
            outcome.and(recorded.map_err(|error| invalid!("{error}")))?;
            if let Some(score) = self.agent.curve().last().and_then(|point| point.score) {
                let score = numbers::significant(self.settings.rules.sign() * score, 3);
                self.progress.message(&format!("last round {score}"));
            }
            let now = Instant::now();
            if now >= checkpoint_due && self.save.is_some_and(Output::is_replaceable) {
                self.players.settle()?;
                self.save()?;
                checkpoint_due = now + CHECKPOINT_EVERY.max(CHECKPOINT_SPACING * now.elapsed());
            }
        }
    }

    /// Judging that was interrupted begins again, unless fewer steps are left than it has had. It
    /// cannot go on, since the episode that it dropped would be missing from the middle.
    fn judge(&mut self) -> Result<Judged> {
        let left = |record: &Record| self.settings.steps.saturating_sub(record.steps);
        if let Some(earlier) =
            self.record.judged.clone().filter(|it| it.steps() >= left(&self.record))
        {
            return Ok(earlier);
        }
        self.progress.message("judging the policy");
        let interface = self.settings.rules.interface.clone();
        let policy = FunctionPolicy::new(interface, self.think(|agent| agent.best())?)?;
        let mut judged = Judged::new(policy, self.settings, &self.record)?;
        while self.record.steps < self.settings.steps && !self.context.should_stop() {
            let left = self.settings.steps - self.record.steps;
            let (played, outcome) = self.play(judged.wave(left, self.players.copies(u64::MAX)));
            outcome?;
            judged.add(played, self.settings.rules.sign())?;
        }
        Ok(self.record.judged.insert(judged).clone())
    }

    /// Each part's episodes, even after a failure.
    fn play(&mut self, parts: Vec<Work>) -> (Vec<Vec<Episode>>, Result<()>) {
        let (seed, first_step, mut played) = (self.seed, self.record.steps, Vec::new());
        // Each part takes at least one step, so no two parts of a run share a seed.
        let seed = |part| worker_seed(seed, first_step + part);
        let outcome = self.players.play(parts, seed, &mut played);
        played.iter().for_each(|part| self.record.count(part));
        self.progress.advance(self.record.steps - first_step);
        (played, outcome)
    }

    /// Does `work` on the pool. This thread stays free to hear Ctrl-C, which in Python no other can.
    fn think<T: Send>(&mut self, work: impl FnOnce(&mut Agent) -> T + Send) -> Result<T> {
        let ((sender, receiver), agent) = (mpsc::channel(), &mut self.agent);
        self.pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(work(agent)));
            loop {
                match receiver.recv_timeout(TICK) {
                    Err(mpsc::RecvTimeoutError::Timeout) => _ = self.context.should_stop(),
                    found => return found.map_err(|_| invalid!("planning failed")),
                }
            }
        })
    }

    fn save(&self) -> Result<()> {
        let Some(output) = self.save else { return Ok(()) };
        let (settings, record) = (self.settings.clone(), self.record.clone());
        kwik_runtime::save(output, KIND, &SavedRun { settings, record, agent: self.agent.save() })
    }
}
