//! A loaded environment, from which each run opens its own instance.

use std::sync::Arc;

use kwik_mdp::{Bounds, Environment, Mdp, Position, Simulator, Spec, Step};

use super::program::{Live, Program};
use super::{Identity, Known, Labels, Map};
use crate::{print, usage};

pub(crate) struct Source {
    name: String,
    /// With the user's reward range, if one was given.
    spec: Spec,
    origin: Origin,
}

enum Origin {
    Table { mdp: Arc<Mdp>, labels: Box<Labels>, map: Option<Map> },
    Program(Arc<Program>),
}

impl Source {
    pub(super) fn simulated(known: Known, range: Option<Bounds>) -> anyhow::Result<Self> {
        let Known { name, mdp, labels, map } = known;
        let actual = mdp.spec().reward_range();
        let range = range.unwrap_or(actual);
        anyhow::ensure!(
            covers(range, actual),
            "{name} has rewards in {actual}, outside the --reward-range {range}"
        );
        let spec = mdp.spec().clone().with_reward_range(range);
        Ok(Self {
            name,
            spec,
            origin: Origin::Table { mdp: mdp.into(), labels: labels.into(), map },
        })
    }

    pub(super) fn live(program: Box<Program>, given: Option<Bounds>) -> anyhow::Result<Self> {
        let (name, declared) = (program.name(), program.declared().reward_range);
        let Some(range) = given.or(declared) else {
            return Err(usage!(
                "{name} does not declare its rewards; give the least and the greatest reward of \
                 one step with --reward-range LO,HI"
            ));
        };
        if let Some(declared) = declared.filter(|&declared| !covers(range, declared)) {
            print::warning(format_args!(
                "{name} declares rewards in {declared}; the certificate holds only if they all \
                 lie in the --reward-range {range}"
            ));
        }
        let spec = program.declared().spec.clone().with_reward_range(range);
        Ok(Self { name, spec, origin: Origin::Program(program.into()) })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.spec
    }

    pub(crate) fn labels(&self) -> &Labels {
        match &self.origin {
            Origin::Table { labels, .. } => labels,
            Origin::Program(program) => &program.declared().labels,
        }
    }

    pub(crate) fn map(&self) -> Option<&Map> {
        match &self.origin {
            Origin::Table { map, .. } => map.as_ref(),
            Origin::Program(program) => program.declared().map.as_ref(),
        }
    }

    /// The table of a built-in task or a file.
    pub(crate) fn mdp(&self) -> Option<&Mdp> {
        match &self.origin {
            Origin::Table { mdp, .. } => Some(mdp),
            Origin::Program(_) => None,
        }
    }

    pub(crate) fn identity(&self) -> Identity {
        match &self.origin {
            Origin::Table { mdp, labels, .. } => {
                Identity::of_table(&self.name, mdp, &self.spec, labels)
            }
            Origin::Program(program) => program.identity(program.declared(), &self.spec),
        }
    }

    /// Instances are independent, so several threads may each have one.
    pub(crate) fn open(&self, seed: u64) -> anyhow::Result<Instance> {
        Ok(match &self.origin {
            Origin::Table { mdp, .. } => Instance::Table(Simulator::new(Arc::clone(mdp), seed)),
            Origin::Program(program) => {
                Instance::Program(Box::new(Live::open(Arc::clone(program), seed)?))
            }
        })
    }
}

fn covers(outer: Bounds, inner: Bounds) -> bool {
    outer.contains(inner.lower()) && outer.contains(inner.upper())
}

/// Its own `spec` ignores `--reward-range`: give agents [`Source::spec`].
pub(crate) enum Instance {
    Table(Simulator),
    Program(Box<Live>),
}

impl Instance {
    /// Where a simulator is. A program cannot be saved.
    pub(crate) fn position(&self) -> Option<Position> {
        match self {
            Self::Table(simulator) => Some(simulator.position()),
            Self::Program(_) => None,
        }
    }

    pub(crate) fn restore(&mut self, position: Position) -> anyhow::Result<()> {
        match self {
            Self::Table(simulator) => Ok(simulator.restore(position)?),
            Self::Program(_) => anyhow::bail!("a live program cannot take up a saved position"),
        }
    }
}

impl Environment for Instance {
    type Error = anyhow::Error;

    fn spec(&self) -> &Spec {
        match self {
            Self::Table(simulator) => simulator.spec(),
            Self::Program(live) => live.spec(),
        }
    }

    #[inline]
    fn reset(&mut self) -> anyhow::Result<usize> {
        match self {
            Self::Table(simulator) => Ok(simulator.reset()?),
            Self::Program(live) => live.reset(),
        }
    }

    #[inline]
    fn step(&mut self, action: usize) -> anyhow::Result<Step> {
        match self {
            Self::Table(simulator) => Ok(simulator.step(action)?),
            Self::Program(live) => live.step(action),
        }
    }
}
