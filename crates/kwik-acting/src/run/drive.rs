//! One run, from its setup to its record, with progress, log and checkpoints along the way.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use kwik_env::{Instance, Source};
use kwik_mdp::Position;
use kwik_report::numbers;
use kwik_rmax::{Certificate, CopyStep, Run, RunError, Stopped};
use kwik_runtime::{Context, Error, Located, Output, Progress, Result};
use kwik_task::Labels;
use kwik_task::option_names::EPSILON;

use super::curve::Curve;
use super::log::Log;
use super::result::RunRecord;
use super::rounds::Workers;
use super::saved::{KIND, SavedRun};
use super::seed::environment_seed;
use super::setup::Setup;
use crate::certificate::{Certified, explain};

/// A run has stalled once its steps have grown this many times over, with nothing gained.
const STALL_GROWTH: u64 = 16;
/// Before this many steps a pair, an interval may rightly be as wide as it began.
const STEPS_A_PAIR: u64 = 2000;

/// Steps are taken in stretches of about this long, however slow the environment.
const STRETCH: Duration = Duration::from_millis(50);
const LAST_PLANNING: Duration = Duration::from_secs(2);
const CHECKPOINT_EVERY: Duration = Duration::from_secs(2);
/// Checkpoints are spaced so that writing them takes at most one part in this many of the time.
const CHECKPOINT_SPACING: u32 = 30;
/// The same for waiting on a child process, where the steps are slow and so worth more.
const SETTLE_SPACING: u32 = 8;

pub(super) struct Driver<'a> {
    pub(super) setup: &'a Setup,
    pub(super) source: &'a Source,
    pub(super) log: Option<&'a Output>,
    pub(super) save: Option<&'a Output>,
    pub(super) workers: Option<Workers<'a>>,
    pub(super) keeps_curve: bool,
    pub(super) context: &'a Context,
    pub(super) progress: Box<dyn Progress>,
    /// The lowest index of a run that failed. Later runs stop, as their results will not be shown.
    pub(super) failed: AtomicU64,
}

/// A run under way.
struct Live<'a> {
    index: u64,
    run: Run,
    instance: Instance,
    /// Whether the environment has cut an episode short.
    has_truncated: bool,
    log: Option<Log<'a>>,
    curve: Option<Curve>,
}

impl Driver<'_> {
    /// `None` if the run never began, because of Ctrl-C or an earlier failure.
    pub(super) fn drive(&self, index: u64) -> Option<Result<RunRecord>> {
        (index == 0 || !self.must_stop(index)).then(|| {
            self.complete(index).inspect_err(|_| {
                self.failed.fetch_min(index, Ordering::Relaxed);
            })
        })
    }

    fn must_stop(&self, index: u64) -> bool {
        self.context.should_stop() || self.failed.load(Ordering::Relaxed) < index
    }

    fn complete(&self, index: u64) -> Result<RunRecord> {
        let seed = self.setup.seed.wrapping_add(index);
        let mut live = Live {
            index,
            run: self.setup.run.clone(),
            instance: self.open(seed)?,
            has_truncated: false,
            log: self.log.map(|output| Log::new(output, &self.setup.run)),
            curve: self.keeps_curve.then(|| Curve::new(self.setup.run.steps(), self.setup.steps)),
        };
        if self.save.is_some_and(|output| output.is_replaceable() && !output.path().exists()) {
            self.save_live(&live)?;
        }
        let stopped = self.advance(&mut live);
        let labels = live.instance.labels().clone();
        live.run.test_assumptions();
        let place = format!("seed {seed}, after {}", numbers::plural(live.run.steps(), "step"));
        let stopped = match stopped {
            // The step that met one state too many is lost, as if the environment had failed.
            Err(RunError::Agent(error @ kwik_rmax::Error::HorizonTooLong { .. })) => {
                Err(explain(error, &labels))
            }
            // Counts that leave out the offending transition are biased, so they are not kept.
            Err(RunError::Agent(error)) => {
                return Err(explain(error, &labels).at(place));
            }
            // Nor are replies that may belong to other requests.
            Err(RunError::Environment(error))
                if matches!(error.root(), Error::Contradiction(_)) =>
            {
                return Err(error.at(place));
            }
            Err(RunError::Environment(error)) => Err(error),
            Ok(stopped) => Ok(stopped),
        };
        let Live { run, instance, has_truncated, mut log, mut curve, .. } = live;
        let position = instance.position();
        drop(instance);
        if self.keeps_files() {
            self.source.finish().at(&place)?;
        }
        let logged = log.as_mut().map_or(Ok(()), |log| log.flush(&labels));
        let kept = self.save(&run, &labels, position, None).and(logged);
        let stopped = stopped.at(place)?;
        kept?;
        let certificate = self.certificate(&run).map_err(|error| explain(error, &labels))?;
        curve.iter_mut().for_each(|curve| curve.finish(&run, &certificate));
        Ok(RunRecord {
            seed,
            steps: run.steps(),
            episodes: run.episodes(),
            total_reward: run.total_reward(),
            stopped,
            figures: Certified::of_agent(run.agent(), &certificate, &labels).json(),
            curve,
            has_truncated,
            whole: (index == 0).then(|| Box::new((run, certificate, labels))),
        })
    }

    /// After Ctrl-C, planning that drags on is cut short. The bounds still hold.
    fn certificate(&self, run: &Run) -> Result<Certificate, kwik_rmax::Error> {
        let began = Instant::now();
        run.agent()
            .certifier()
            .with_stop(&|| self.context.should_stop() && began.elapsed() > LAST_PLANNING)
            .certify()
    }

    fn keeps_files(&self) -> bool {
        self.log.is_some() || self.save.is_some()
    }

    fn open(&self, seed: u64) -> Result<Instance> {
        let (rewards, cuts) = (self.source.known_rewards(), self.source.cuts());
        let mut instance =
            self.source.open(environment_seed(seed, &self.setup.run, rewards, cuts))?;
        if let Some(position) = &self.setup.position {
            instance.restore(position.clone())?;
        }
        Ok(instance)
    }

    /// Failures to write count as the environment's: what was learned stands.
    fn advance(&self, live: &mut Live<'_>) -> Result<Stopped, RunError<Error>> {
        let last = self.setup.steps.unwrap_or(u64::MAX);
        let (mut stride, mut checkpoint_due) = (1_u64, Instant::now() + CHECKPOINT_EVERY);
        let mut stall = Stall::new(&live.run);
        loop {
            let (from, began) = (live.run.steps(), Instant::now());
            let mark = live
                .curve
                .as_mut()
                .map_or(Ok(last), |curve| curve.visit(&live.run, |run| self.certificate(run)))?;
            let stopped = match &self.workers {
                Some(workers) => self.round(live, workers, last)?,
                None => self.stretch(live, from.saturating_add(stride).min(mark).min(last))?,
            };
            let taken = live.run.steps() - from;
            self.progress.advance(taken);
            if stopped != Stopped::Steps || live.run.steps() >= last {
                return Ok(stopped);
            } else if self.must_stop(live.index) {
                return Ok(Stopped::Interrupted);
            }
            if began.elapsed() < STRETCH {
                stride = stride.max(2 * taken);
            } else {
                stride = stride.div_ceil(2);
                if let Some(width) = live.run.agent().last_width() {
                    self.progress.message(&format!("width {}", numbers::significant(width, 3)));
                }
            }
            if self.setup.steps.is_none() && live.index == 0 {
                stall.watch(&live.run, self.context);
            }
            let now = Instant::now();
            if now >= checkpoint_due && self.keeps_files()
                || live.log.as_ref().is_some_and(Log::is_full)
            {
                live.instance.settle().map_err(RunError::Environment)?;
                let settled = Instant::now();
                self.checkpoint(live).map_err(RunError::Environment)?;
                let gap = SETTLE_SPACING * (settled - now) + CHECKPOINT_SPACING * settled.elapsed();
                checkpoint_due = now + CHECKPOINT_EVERY.max(gap);
            }
        }
    }

    fn stretch(&self, live: &mut Live<'_>, until: u64) -> Result<Stopped, RunError<Error>> {
        let mut left = until.saturating_sub(live.run.steps());
        // Only a run with no limit stops once its width is out of reach, so `watch` ends its stretch.
        let until = if self.setup.steps.is_none() && left > 0 { u64::MAX } else { until };
        let watch = |taken: &CopyStep| {
            live.has_truncated |= taken.truncated;
            live.log.iter_mut().for_each(|log| log.add(taken));
            left = left.saturating_sub(1);
            let goes_on = left > 0 && !self.context.should_stop();
            if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let stopped = match (&mut live.instance, self.source.copies()) {
            // The copies step together, so a stretch may run a little over.
            (Instance::Program(copies), 2..) => live.run.advance_copies(
                copies.as_mut(),
                self.setup.steps.unwrap_or(u64::MAX),
                watch,
            )?,
            (instance, _) => live.run.advance_one_copy(instance, until, watch)?,
        };
        Ok(if stopped == Stopped::Interrupted && left == 0 { Stopped::Steps } else { stopped })
    }

    fn round(
        &self,
        live: &mut Live<'_>,
        workers: &Workers<'_>,
        last: u64,
    ) -> Result<Stopped, RunError<Error>> {
        let seed = self.setup.seed.wrapping_add(live.index);
        let until =
            if workers.advance(&mut live.run, &mut live.instance, seed, last)? { 0 } else { last };
        // In neither case is there a step to take here. This only says why.
        live.run.advance(&mut live.instance, until)
    }

    fn checkpoint(&self, live: &mut Live<'_>) -> Result<()> {
        live.log.as_mut().map_or(Ok(()), |log| log.flush(live.instance.labels()))?;
        if self.save.is_some_and(Output::is_replaceable) {
            self.save_live(live)?;
        }
        Ok(())
    }

    fn save_live(&self, live: &Live<'_>) -> Result<()> {
        self.save(&live.run, live.instance.labels(), live.instance.position(), live.log.as_ref())
    }

    fn save(
        &self,
        run: &Run,
        labels: &Labels,
        position: Option<Position>,
        log: Option<&Log<'_>>,
    ) -> Result<()> {
        let Some(output) = self.save else { return Ok(()) };
        let (saved, log) =
            (SavedRun::new(run, self.setup, self.source, labels), log.and_then(Log::length));
        kwik_runtime::save(output, KIND, &SavedRun { position, log, ..saved })
    }
}

/// Notices a run that would never reach its `epsilon`.
struct Stall {
    /// The steps, the pairs tried and the width when the run last gained something.
    gain: (u64, usize, f64),
    told: bool,
}

impl Stall {
    fn new(run: &Run) -> Self {
        Self { gain: (run.steps(), 0, f64::INFINITY), told: false }
    }

    fn watch(&mut self, run: &Run, context: &Context) {
        let (experience, (steps, pairs, width)) = (run.agent().experience(), self.gain);
        let Some(now) = run.agent().last_width().filter(|_| !self.told) else { return };
        if experience.pairs_tried() > pairs || now < 0.99 * width {
            self.gain = (run.steps(), experience.pairs_tried(), now);
        } else if run.steps() / STALL_GROWTH > steps && run.steps() / STEPS_A_PAIR > pairs as u64 {
            self.told = true;
            context.warning(format!(
                "the width has stayed near {} since step {}, so {EPSILON} may be out of reach, as \
                 when episodes are too short to get to every state; Ctrl-C stops and says what \
                 holds it open",
                numbers::significant(now, 3),
                numbers::count(steps)
            ));
        }
    }
}
