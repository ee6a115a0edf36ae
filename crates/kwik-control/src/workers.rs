//! Who takes a run's steps: one environment, or several copies of it.

use kwik_acting::{Assignment, RunOptions, share_among_workers};
use kwik_env::{Env, Source};
use kwik_kernel::Episode;
use kwik_runtime::workers::{Executor, hand_out, on_threads, to_json};
use kwik_runtime::{Context, Result};

use crate::observed::{Observed, Rules, Work};
use crate::together;

/// A worker's side of an [`Executor`], for any agent: takes an assignment's steps, and returns what
/// they showed. `env` and `options` are those of the run.
///
/// # Errors
/// If the environment is not the run's, fails, or contradicts what was declared.
pub fn play(
    env: &Env,
    options: &RunOptions,
    assignment: &str,
    context: &Context,
) -> Result<String> {
    kwik_acting::play(env, options, assignment, context, |source, (rules, work), seed| {
        to_json(&play_part(source, &rules, &work, seed, context)?)
    })
}

fn play_part(
    source: &Source,
    rules: &Rules,
    work: &Work,
    seed: u64,
    context: &Context,
) -> Result<Vec<Episode>> {
    let mut episodes = Vec::new();
    work.play(&mut Observed::open(source, rules, seed)?, &mut episodes, &|| context.should_stop())?;
    Ok(episodes)
}

pub(crate) struct Players<'a> {
    source: &'a Source,
    rules: &'a Rules,
    context: &'a Context,
    workers: Option<usize>,
    /// Without one, each worker is a thread with an environment of its own.
    executor: Option<&'a dyn Executor>,
    /// The one environment of a run without workers, and whether its copies are played together.
    own: Option<(Observed<'a>, bool)>,
}

impl<'a> Players<'a> {
    pub(crate) fn new(
        (source, rules): (&'a Source, &'a Rules),
        options: &RunOptions,
        executor: Option<&'a dyn Executor>,
        context: &'a Context,
    ) -> Result<Self> {
        let workers = share_among_workers(source, options, executor)?;
        Ok(Self { source, rules, context, workers, executor, own: None })
    }

    /// How many parts to cut work of about so many `episodes` into. A vector environment's copies
    /// are used only if each gets one: longer rounds would leave the agent fewer to learn from.
    pub(crate) fn copies(&self, episodes: u64) -> usize {
        let copies = Some(self.source.copies()).filter(|&copies| copies as u64 <= episodes);
        self.workers.or(copies).unwrap_or(1)
    }

    /// Plays each part, and leaves its episodes in `played`. Part `k` draws from `seed(k)`, if it
    /// opens an environment. Workers' parts count all together or not at all, since keeping only
    /// what is finished would favour whatever is quick to simulate.
    pub(crate) fn play(
        &mut self,
        parts: Vec<Work>,
        seed: impl Fn(u64) -> u64,
        played: &mut Vec<Vec<Episode>>,
    ) -> Result<()> {
        let Self { source, rules, context, .. } = *self;
        if self.workers.is_none() {
            let is_together = parts.len() > 1 && parts.len() == source.copies();
            let own = self.own.take().filter(|own| own.1 == is_together).map(|own| own.0);
            let own = own.map_or_else(|| Observed::open(source, rules, seed(0)), Ok)?;
            let (own, _) = self.own.insert((own, is_together));
            played.resize_with(parts.len(), Vec::new);
            if is_together {
                return together::play(own, &parts, played, context);
            }
            let stop = || context.should_stop();
            return parts
                .iter()
                .zip(played)
                .try_for_each(|(work, into)| work.play(own, into, &stop));
        }
        let seeded = parts.into_iter().zip((0..).map(seed));
        let results = match self.executor {
            Some(executor) => {
                let assignment =
                    |(work, seed)| (source.identity(), seed, Assignment::Kernel((rules, work)));
                hand_out(executor, seeded.map(assignment), context)
            }
            None => {
                on_threads(seeded, |(work, seed)| play_part(source, rules, &work, seed, context))
            }
        };
        if !context.should_stop() {
            *played = results?;
        }
        Ok(())
    }

    /// Checks that the replies so far were in step with the requests.
    pub(crate) fn settle(&mut self) -> Result<()> {
        self.own.as_mut().map_or(Ok(()), |own| own.0.instance.settle())
    }

    /// Gives the environment back to its source.
    pub(crate) fn close(&mut self) {
        self.own = None;
    }
}
