//! A run's history, for the report. The steps at which it is sampled are the same in every run.

use kwik_rmax::{Certificate, Error, Run};
use kwik_runtime::Result;

/// A run of known length is sampled in this many equal windows.
const WINDOWS: u64 = 50;
/// A structure is as costly to certify at the first step as at the last, so between two
/// certificates there is a step for every this many of its outcomes.
const OUTCOMES_A_STEP: u64 = 32;

#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub(super) steps: u64,
    /// The reward a step since the last sample.
    pub(super) reward_rate: f64,
    pub(super) known_share: f64,
}

#[derive(Clone, Debug)]
pub(super) struct BoundsAt {
    pub(super) steps: u64,
    pub(super) lower: f64,
    pub(super) value: Option<f64>,
    pub(super) upper: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Curve {
    pub(super) samples: Vec<Sample>,
    /// Taken at growing gaps, as certificates are costly and change ever more slowly.
    pub(super) bounds: Vec<BoundsAt>,
    /// `None` if the run's length is not known, in which case the windows grow too.
    window: Option<u64>,
    /// The steps and the total reward at the last sample.
    last: Option<(u64, f64)>,
    sample_due: u64,
    bounds_due: u64,
    is_markov: bool,
}

impl Curve {
    pub(super) fn new(from: u64, until: Option<u64>) -> Self {
        Self {
            samples: Vec::new(),
            bounds: Vec::new(),
            window: until.map(|until| until.saturating_sub(from).div_ceil(WINDOWS).max(1)),
            last: None,
            sample_due: from,
            bounds_due: from.max(10),
            is_markov: true,
        }
    }

    /// Records what is due, and returns the step at which something next is.
    pub(super) fn visit(
        &mut self,
        run: &Run,
        certify: impl Fn(&Run) -> Result<Certificate, Error>,
    ) -> Result<u64, Error> {
        let steps = run.steps();
        if steps >= self.sample_due {
            self.sample(run);
            self.sample_due = steps.saturating_add(self.window.unwrap_or((steps / 4).max(10)));
        }
        if steps >= self.bounds_due {
            self.bound(steps, &certify(run)?);
            let structure = run.agent().experience().structure();
            let pause = structure.map_or(0, |it| it.sweep_work() / OUTCOMES_A_STEP);
            self.bounds_due = steps + pause.max(steps / 3);
        }
        Ok(self.sample_due.min(self.bounds_due))
    }

    pub(super) fn finish(&mut self, run: &Run, certificate: &Certificate) {
        self.sample(run);
        self.bound(run.steps(), certificate);
    }

    fn sample(&mut self, run: &Run) {
        let (steps, total) = (run.steps(), run.total_reward());
        if let Some((then, earlier)) =
            self.last.replace((steps, total)).filter(|last| last.0 < steps)
        {
            let pairs = run.agent().experience().spec().pairs();
            self.samples.push(Sample {
                steps,
                reward_rate: (total - earlier) / (steps - then) as f64,
                known_share: run.agent().pairs_known() as f64 / pairs as f64,
            });
        }
    }

    fn bound(&mut self, steps: u64, certificate: &Certificate) {
        // Bounds from before an assumption was refuted are withdrawn too.
        if std::mem::replace(&mut self.is_markov, certificate.is_markov()) && !self.is_markov {
            self.bounds.clear();
        }
        let (lower, value, upper) = (certificate.lower(), certificate.value(), certificate.upper());
        self.bounds.push(BoundsAt { steps, lower, value, upper });
    }
}
