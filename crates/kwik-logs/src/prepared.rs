//! Logs in the form that the library evaluates.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use kwik_evaluate::Log;
use kwik_mdp::Spec;
use kwik_report::numbers;
use kwik_runtime::{Context, Result, ensure, invalid};
use kwik_task::option_names::{COLUMN, LOGGED_POLICY, START};

use super::episodes::{Damage, Episodes};
use super::file::LogFile;
use super::read::Logs;

/// With a larger share of its episodes broken, a log is probably being misread.
const MOST_BROKEN: f64 = 0.2;
const FEW_EPISODES: usize = 20;
const LONG_EPISODE: usize = 50;

/// A log for bounds to rest on.
pub struct Prepared {
    /// The episodes and loose rows.
    pub log: Log,
    /// How many episodes were broken.
    pub broken: usize,
}

impl Logs {
    /// For estimates about the certificate's start. Episodes that speak of it are kept whole, in an
    /// order of their own, so that the files' order decides nothing.
    ///
    /// # Errors
    /// If a row does not fit `spec`.
    pub fn for_estimates(&self, spec: &Spec) -> Result<Log> {
        let (starts, rows) =
            (self.starts(), self.files.iter().map(|it| it.rows.len()).sum::<usize>());
        // A few long episodes cannot be dealt evenly, so their rows are.
        let are_few = starts.len() < FEW_EPISODES && rows > LONG_EPISODE * starts.len();
        let is_shuffled = self.episodes.iter().flatten().any(|it| it.damage == Damage::Shuffled);
        let mut spec = spec.clone();
        if (are_few || is_shuffled) && spec.start().is_none() && !starts.is_empty() {
            let mut weights = BTreeMap::new();
            starts
                .iter()
                .for_each(|&(state, times)| *weights.entry(state).or_insert(0.0) += times as f64);
            spec = spec.with_start(weights)?;
        }
        let is_own_start = spec.start().is_none();
        let (mut log, mut whole) = (empty_log(spec), Vec::new());
        let has_episodes =
            is_own_start && !is_shuffled && self.episodes.iter().all(Option::is_some);
        for (file, episodes) in self.files.iter().zip(&self.episodes) {
            let Some(episodes) = episodes.as_ref().filter(|it| has_episodes && !it.has_strays())
            else {
                add_loose(&mut log, file)?;
                continue;
            };
            for (places, is_broken) in episodes.iter() {
                if is_broken {
                    let places =
                        places.iter().map(|&it| it as usize).filter(|&it| file.is_counted(it));
                    let mut rows = places.map(|place| file.rows[place].transition());
                    rows.try_for_each(|row| log.add_loose(&row, 1)).map_err(refusal)?;
                } else {
                    whole.push((file, places));
                }
            }
        }
        whole.sort_by_cached_key(|&(file, places)| {
            let row = |&it: &u32| {
                (
                    file.rows[it as usize].key(),
                    file.propensities.get(it as usize).map(|it| it.to_bits()),
                )
            };
            places
                .iter()
                .map(row)
                .fold(0_u64, |hash, row| FixedState::default().hash_one((hash, row)))
        });
        // No bound rests on them, so propensities that cannot be true are passed over.
        let is_sound =
            |file: &LogFile| !file.propensities.is_empty() && check_propensities(file).is_ok();
        let has_propensities = self.files.iter().all(is_sound);
        for (file, places) in whole {
            add_episode(&mut log, file, places, has_propensities)?;
        }
        Ok(log)
    }

    /// For bounds. A broken episode could have had any return, and its rows are left out. With
    /// `own_start`, episodes speak of the start that they had, whatever was declared.
    ///
    /// # Errors
    /// If too many episodes are broken, or the propensities cannot be true.
    pub fn for_bounds(&self, own_start: bool, context: &Context) -> Result<Prepared> {
        let all = self.episodes.iter().map(Option::as_ref);
        let Some(all) = all.collect::<Option<Vec<_>>>() else {
            let mut log = self.blank(self.spec.clone());
            self.files.iter().try_for_each(|file| add_loose(&mut log, file))?;
            return self.prepared(log, 0, context);
        };
        let mut log = self.blank(self.spec_for(&all, own_start, context)?);
        for (file, episodes) in self.files.iter().zip(&all) {
            check_whole(file, episodes, context)?;
            let has_propensities = self.logged_policy.is_none() && !file.propensities.is_empty();
            if has_propensities {
                check_propensities(file)?;
            }
            for (places, is_broken) in episodes.iter() {
                add_episode(
                    &mut log,
                    file,
                    if is_broken { &[] } else { places },
                    has_propensities,
                )?;
            }
        }
        self.prepared(log, all.iter().map(|episodes| episodes.broken()).sum(), context)
    }

    /// Whether every log has episodes and a column of propensities.
    pub fn has_propensities(&self) -> bool {
        self.episodes.iter().all(Option::is_some)
            && self.files.iter().all(|it| !it.propensities.is_empty())
    }

    fn blank(&self, spec: Spec) -> Log {
        if self.has_every_state { empty_log(spec).with_every_state() } else { empty_log(spec) }
    }

    fn prepared(&self, mut log: Log, broken: usize, context: &Context) -> Result<Prepared> {
        if let Some(policy) = self.logged_policy.clone() {
            log = log.with_logged_policy(policy).map_err(|error| match error {
                kwik_evaluate::Error::NeverLogged { state, action } => invalid!(
                    "the logs have {}, to which {LOGGED_POLICY} gives no chance",
                    self.labels.describe(state, action)
                ),
                error => refusal(error),
            })?;
        } else if !log.has_propensities() && self.files.iter().any(|it| !it.propensities.is_empty())
        {
            context.warning(
                "the propensities are not used: every log needs them, and an `episode` column too",
            );
        }
        Ok(Prepared { log, broken })
    }

    /// Episodes speak only of the start that they had, and no test can show that to be the one declared.
    fn spec_for(&self, episodes: &[&Episodes], own_start: bool, context: &Context) -> Result<Spec> {
        let Some(declared) = self.spec.start() else { return Ok(self.spec.clone()) };
        let begins_there = |(file, episodes): (&LogFile, &&Episodes)| {
            episodes.iter().all(|(places, is_broken)| {
                is_broken || file.rows[places[0] as usize].state as usize == declared[0].0
            })
        };
        let is_their_start =
            declared.len() == 1 && self.files.iter().zip(episodes).all(begins_there);
        if !is_their_start && own_start {
            context.note(format!(
                "the gain and the two values are for the start that the episodes had, not for {START}"
            ));
        } else if !is_their_start {
            context.note(format!(
                "only counts can speak of that {START}; leave it out for the start that the episodes \
                 had, which usually gives narrower bounds"
            ));
            return Ok(self.spec.clone());
        }
        let sizes = (0..self.spec.states()).map(|state| self.spec.actions(state));
        Ok(Spec::new(sizes, self.spec.reward_range())?)
    }
}

/// Estimates need a range of rewards, so the one that was seen stands in if none was declared. The
/// caller must then drop every bound.
fn empty_log(spec: Spec) -> Log {
    let rewards = spec.reward_range();
    Log::new(spec.with_reward_range(rewards))
}

fn add_episode(
    log: &mut Log,
    file: &LogFile,
    places: &[u32],
    has_propensities: bool,
) -> Result<()> {
    let step = |&place: &u32| {
        let propensity = has_propensities.then(|| file.propensities[place as usize]);
        (file.rows[place as usize].transition(), propensity)
    };
    log.add_episode(places.iter().map(step)).map_err(refusal)?;
    if places.last().is_some_and(|&last| file.is_censored(last as usize)) {
        log.censor_last();
    }
    Ok(())
}

fn add_loose(log: &mut Log, file: &LogFile) -> Result<()> {
    file.tallied()
        .try_for_each(|(row, times)| log.add_loose(&row.transition(), times))
        .map_err(refusal)
}

/// Rows have been checked as they were read, so this is for what cannot happen.
fn refusal(error: kwik_evaluate::Error) -> kwik_runtime::Error {
    invalid!("{error}")
}

fn check_whole(file: &LogFile, episodes: &Episodes, context: &Context) -> Result<()> {
    let Some(faults) = episodes.describe_faults(file) else { return Ok(()) };
    ensure!(
        !episodes.has_strays() && episodes.broken() as f64 <= MOST_BROKEN * episodes.len() as f64,
        invalid!(
            "{faults}. An episode's rows must follow one another, or be numbered 0, 1, 2 in `step`; \
             {COLUMN} names other columns for those"
        )
    );
    let broken = numbers::plural(episodes.broken() as u64, "episode");
    context.note(format!("{faults}. The bounds allow for any return in {broken}"));
    Ok(())
}

fn check_propensities(file: &LogFile) -> Result<()> {
    let is_chance = |chance: f64| chance > 0.0 && chance <= 1.0;
    match file.rows.iter().zip(&file.propensities).find(|(_, chance)| !is_chance(**chance)) {
        Some((row, chance)) => Err(invalid!(
            "{}, line {}: a propensity is the chance that the row's action had, above 0 and at most \
             1{}",
            file.name,
            row.line,
            if chance.is_nan() {
                ", and this is no number".into()
            } else {
                format!(", not {chance}")
            }
        )),
        None => Ok(()),
    }
}
