//! All the logs of a job, with the policies that it asks about.

use std::num::NonZeroUsize;

use kwik_evaluate::ReturnRange;
use kwik_mdp::{Policy, Spec};
use kwik_runtime::{Context, Input, Result, ensure, invalid};
use kwik_task::{Episodic, Labels};

use super::columns::{Columns, Needs};
use super::declared::Declared;
use super::episodes::{Damage, Episodes};
use super::file::LogFile;
use super::options::LogOptions;
use super::{next_row, overlap};

/// Rows of one log that were plainly no transitions of their own, and were left out.
#[derive(Clone, Debug)]
pub struct LeftOut {
    /// What messages call the log.
    pub file: String,
    /// The rows that repeated others.
    pub repeats: usize,
    /// The rows that an automatic reset added.
    pub resets: usize,
}

/// The logs of one job. States and actions are numbered in the order of their labels, so the rows'
/// order decides nothing.
pub struct Logs {
    /// Those that share episodes are joined.
    pub files: Vec<LogFile>,
    /// How many logs were given.
    pub inputs: usize,
    /// The states, actions and rewards that were declared.
    pub spec: Spec,
    /// What the states and actions are called.
    pub labels: Labels,
    /// One for each policy that was given.
    pub policies: Vec<Policy>,
    /// Whether every state was declared, seen or not.
    pub has_every_state: bool,
    /// One for each log that was given.
    pub left_out: Vec<LeftOut>,
    pub(super) logged_policy: Option<Policy>,
    /// One for each file.
    pub(super) episodes: Vec<Option<Episodes>>,
}

impl Logs {
    /// Reads logs, and policies over their states. In a `deterministic` task one log may stand
    /// inside another by right.
    ///
    /// # Errors
    /// If a row is outside what is declared, or one log repeats another.
    pub fn read(
        inputs: &[Input],
        policies: &[&Input],
        options: &LogOptions,
        (mut declared, deterministic): (Declared, bool),
        context: &Context,
    ) -> Result<Self> {
        let (mut files, mut left_out) = (Vec::<LogFile>::new(), Vec::new());
        let needs =
            if declared.known_rewards.is_some() { Needs::Transitions } else { Needs::Rewards };
        for input in inputs {
            let rows_before = files.iter().map(|file| file.rows.len()).sum();
            let opened = Columns::open(input, options, needs, context)?;
            let mut file = LogFile::read(input, opened, rows_before, |_| {}, context)?;
            let (repeats, resets) = (file.remove_regular_repeats(), file.remove_resets());
            file.declare(&mut declared)?;
            file.refuse_cuts_marked_terminal()?;
            left_out.push(LeftOut { file: file.name.clone(), repeats, resets });
            files.push(file);
        }
        context.check_wanted()?;
        let total = files.iter().flat_map(LogFile::tallied).map(|(_, times)| u128::from(times));
        let total: u128 = total.sum();
        ensure!(total > 0 || files.is_empty(), invalid!("the logs hold no transitions"));
        ensure!(total < 1 << 53, invalid!("the counts add up to {total}, which is too many"));
        overlap::refuse_twins(&files)?;
        let mut runs = Vec::new();
        for (file, left_out) in files.into_iter().zip(&mut left_out) {
            for mut run in file.into_runs() {
                left_out.repeats += run.remove_copies();
                runs.push(run);
            }
        }
        let mut files = overlap::join(runs, context)?;
        if !deterministic {
            overlap::refuse_overlaps(&files)?;
        }
        next_row::link(&mut files);

        let all = policies.iter().copied().chain(&options.logged_policy);
        let read = all.map(|input| declared.read_policy(input, context));
        let choices = read.collect::<Result<Vec<_>>>()?;
        let (has_every_state, allows_zero) = (declared.has_every_state(), declared.allows_zero);
        let (mut spec, labels, numbering) = declared.finish(&options.start.list(), context)?;
        let numbered = choices.into_iter().map(|choices| numbering.policy(choices, &spec, &labels));
        let mut policies = numbered.collect::<Result<Vec<_>>>()?;
        let logged_policy = policies.pop_if(|_| options.logged_policy.is_some());

        let mut is_acted_in = vec![false; spec.states()];
        for row in files.iter_mut().flat_map(|file| &mut file.rows) {
            numbering.renumber(row);
            spec.admit_reward(row.reward);
            is_acted_in[row.state as usize] = true;
        }
        for file in files.iter().filter(|file| !file.marks_endings) {
            file.check_unmarked_endings((&is_acted_in, &labels), allows_zero, context)?;
        }
        let episodes = files.iter().map(|file| Episodes::of(file, &labels)).collect();
        let inputs = inputs.len();
        Ok(Self {
            files,
            inputs,
            spec,
            labels,
            policies,
            has_every_state,
            left_out,
            logged_policy,
            episodes,
        })
    }

    /// The first state of each episode that is not broken, with how often it happened, if every
    /// log has episodes. A tallied row is an episode if all are terminal.
    pub fn starts(&self) -> Vec<(usize, u64)> {
        let mut starts = Vec::new();
        for (file, episodes) in self.files.iter().zip(&self.episodes) {
            if let Some(episodes) = episodes {
                let Some(firsts) = episodes.starts(file) else { return Vec::new() };
                starts.extend(firsts.into_iter().map(|state| (state as usize, 1)));
            } else if file.tallied().all(|(row, times)| row.terminal || times == 0) {
                let rows = file.tallied().filter(|&(_, times)| times > 0);
                starts.extend(rows.map(|(row, times)| (row.state as usize, times)));
            } else {
                return Vec::new();
            }
        }
        starts
    }

    /// How the episodes stop. They have a time limit if most of those that were cut are the longest.
    pub fn episodic(&self) -> Episodic {
        let rows = || self.files.iter().flat_map(LogFile::tallied).filter(|&(_, times)| times > 0);
        let (mut longest, mut cuts) = (0, Vec::new());
        for (file, episodes) in self.files.iter().zip(&self.episodes) {
            for (places, _) in episodes.iter().flat_map(Episodes::iter).filter(|it| !it.1) {
                let last = places[places.len() - 1] as usize;
                longest = longest.max(places.len());
                cuts.extend((!file.rows[last].terminal).then(|| (places.len(), file.is_cut(last))));
            }
        }
        let at_limit = || cuts.iter().filter(|&&(length, _)| length == longest);
        let is_plain = at_limit().count() > 1 || at_limit().any(|&(_, is_marked)| is_marked);
        match NonZeroUsize::new(longest) {
            Some(limit) if is_plain && 2 * at_limit().count() >= cuts.len() => {
                Episodic::Limited(limit)
            }
            _ if longest <= 1 && rows().all(|(row, _)| row.terminal) => {
                Episodic::Limited(NonZeroUsize::MIN)
            }
            _ if rows().any(|(row, _)| row.terminal) => Episodic::Ending,
            _ => Episodic::Endless,
        }
    }

    /// The broken episodes that show rows to be lost or in conflict, in words for each log.
    pub fn lost_rows(&self) -> Vec<String> {
        self.faults(Damage::Lost).collect()
    }

    /// Names the other broken episodes, for a job that reads rows one by one.
    pub fn note_harmless_faults(&self, context: &Context) {
        for faults in self.faults(Damage::Harmless).chain(self.faults(Damage::Shuffled)) {
            context.note(format!("{faults}. Counts need neither whole episodes nor rows in order"));
        }
    }

    fn faults(&self, damage: Damage) -> impl Iterator<Item = String> {
        self.files.iter().zip(&self.episodes).filter_map(move |(file, episodes)| {
            episodes.as_ref().filter(|it| it.damage == damage)?.describe_faults(file)
        })
    }

    /// The places of each whole episode's rows, in the logs that are not shuffled.
    pub(super) fn whole_episodes(&self) -> impl Iterator<Item = (&LogFile, &[u32])> {
        self.files.iter().zip(&self.episodes).flat_map(|(file, episodes)| {
            let ordered = episodes.iter().filter(|it| it.damage != Damage::Shuffled);
            ordered.flat_map(Episodes::iter).filter(|it| !it.1).map(move |it| (file, it.0))
        })
    }

    /// Checks what each whole episode earns against the declared range of returns.
    ///
    /// # Errors
    /// If one earns too much or too little, from any point on.
    pub fn check_returns(&self, range: &ReturnRange) -> Result<(), kwik_evaluate::Error> {
        self.whole_episodes().try_for_each(|(file, places)| {
            let rows = places.iter().map(|&place| &file.rows[place as usize]);
            range.check_episode(rows.map(|row| (row.reward, row.terminal)))
        })
    }
}
