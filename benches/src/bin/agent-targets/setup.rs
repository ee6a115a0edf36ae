//! One agent on one task, for any seed.

use std::num::NonZeroU64;
use std::sync::Arc;

use kwik_mdp::{Mdp, Objective, Simulator, Spec, evaluate, solve};
use kwik_rmax::{
    Agent, Bounds, Delta, Discount, Epsilon, Experience, Run, Settings, Stopped, Structure,
};
use rayon::prelude::*;

use crate::numbering::Numbering;
use crate::trial::Failure;

#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) task: Arc<Mdp>,
    pub(crate) gamma: f64,
    pub(crate) epsilon: Option<f64>,
    pub(crate) return_range: Option<Bounds>,
    pub(crate) episode_limit: Option<u64>,
    pub(crate) deterministic: bool,
    /// Whether the states, and the range of rewards, are kept from the agent.
    pub(crate) unlisted: bool,
    pub(crate) no_reward_range: bool,
    /// Whether the list has one more state, which is never reached.
    pub(crate) has_spare_state: bool,
    pub(crate) structure: Option<Structure>,
    /// R-max with this setting, in place of the interval agent.
    pub(crate) known_after: Option<u64>,
}

impl Setup {
    /// The defaults of `kwik run`.
    pub(crate) fn new(task: impl Into<Arc<Mdp>>, episode_limit: Option<u64>) -> Self {
        Self {
            task: task.into(),
            gamma: 0.95,
            epsilon: None,
            return_range: None,
            episode_limit,
            deterministic: false,
            unlisted: false,
            no_reward_range: false,
            has_spare_state: false,
            structure: None,
            known_after: None,
        }
    }

    pub(crate) fn start(&self, seed: u64) -> Result<(Run, Simulator), Failure> {
        Ok((self.run_in(self.task.spec().clone())?, Simulator::new(Arc::clone(&self.task), seed)))
    }

    fn start_numbering(&self, seed: u64) -> Result<(Run, Numbering), Failure> {
        let task = Arc::clone(&self.task);
        let mut numbering = match self.unlisted {
            true => Numbering::unlisted(task, seed)?,
            false => Numbering::listed(task, seed),
        };
        if self.has_spare_state {
            numbering.spec.add_state(1)?;
        }
        let spec = numbering.spec.clone();
        Ok((
            self.run_in(if self.no_reward_range { spec.without_reward_range() } else { spec })?,
            numbering,
        ))
    }

    fn run_in(&self, spec: Spec) -> Result<Run, Failure> {
        let mut settings = Settings::new(Objective::endless(self.gamma)?, Delta::new(0.05)?);
        if let Some(range) = self
            .structure
            .as_ref()
            .filter(|_| self.gamma == 1.0)
            .and_then(|it| it.return_range(settings.objective()))
        {
            settings = settings.with_return_range(range);
        }
        if let Some(epsilon) = self.epsilon {
            settings = settings.with_epsilon(Epsilon::new(epsilon)?);
        }
        if let Some(range) = self.return_range {
            settings = settings.with_return_range(range);
        }
        let experience = if let Some(structure) = &self.structure {
            Experience::structured(spec, structure.clone())?
        } else if self.deterministic {
            Experience::deterministic(spec)
        } else {
            Experience::new(spec)
        };
        let mut run = Run::new(match self.known_after {
            Some(tries) => Agent::rmax(experience, settings, tries)?,
            None => Agent::interval(experience, settings)?,
        });
        if let Some(limit) = self.episode_limit.and_then(NonZeroU64::new) {
            run = run.with_episode_limit(limit);
        }
        Ok(run)
    }

    pub(crate) fn total_reward(&self, seed: u64, steps: u64) -> Result<f64, Failure> {
        let (mut run, mut simulator) = self.start_numbering(seed)?;
        run.advance(&mut simulator, steps)?;
        Ok(run.total_reward())
    }

    /// The steps to a certificate within epsilon: infinite if a billion are not enough.
    pub(crate) fn steps_to_certify(&self, seed: u64) -> Result<f64, Failure> {
        let (mut run, mut simulator) = self.start_numbering(seed)?;
        let certified = run.advance(&mut simulator, 1_000_000_000)? == Stopped::Certified;
        Ok(if certified { run.steps() as f64 } else { f64::INFINITY })
    }

    /// The first multiple of `every` steps at which the policy, evaluated exactly, is worth `share`
    /// of the best: infinite if a hundred looks are not enough.
    pub(crate) fn steps_to_share(&self, seed: u64, share: f64, every: u64) -> Result<f64, Failure> {
        let gamma = Discount::new(self.gamma)?;
        let enough = share * solve(&self.task, gamma)?.value() - 2e-6;
        let (mut run, mut simulator) = self.start(seed)?;
        for look in 1..=100 {
            run.advance(&mut simulator, look * every)?;
            if evaluate(&self.task, &run.agent().certificate()?.policy(), gamma)?.value() >= enough
            {
                return Ok(run.steps() as f64);
            }
        }
        Ok(f64::INFINITY)
    }
}

pub(crate) fn over_seeds<T: Send>(
    seeds: u64,
    measure: impl Fn(u64) -> Result<T, Failure> + Send + Sync,
) -> Result<Vec<T>, Failure> {
    (0..seeds).into_par_iter().map(measure).collect()
}

pub(crate) fn print_median(what: &str, mut figures: Vec<f64>) {
    figures.sort_by(f64::total_cmp);
    let (seeds, median) = (figures.len(), figures[figures.len() / 2]);
    println!(
        "{what}: median {median}, from {} to {}, {seeds} seeds",
        figures[0],
        figures[seeds - 1]
    );
}
