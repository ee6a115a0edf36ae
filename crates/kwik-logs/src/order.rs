//! Whether the order of logs says anything of time. It says nothing if they were sorted by what
//! happened, or built in blocks.
//!
//! However chances drift, neighbours are about alike, so that at least a third of a series' changes
//! are spikes: one value above or below both of its neighbours. A sorted series has next to none.

use foldhash::{HashMap, HashMapExt};

use super::file::{LogFile, Row};
use super::read::Logs;

/// A shorter series may lack spikes by chance.
const LEAST_LENGTH: usize = 16;
/// Stands for any discount in a return that episodes were sorted by.
const DISCOUNT: f64 = 0.95;

/// What logs were plainly put in order by.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Sorting {
    /// The outcomes of rows.
    pub(super) rows: bool,
    /// The outcomes of episodes, such as their returns or lengths.
    pub(super) episodes: bool,
    /// How episodes began.
    pub(super) starts: bool,
    /// Outcomes also decide which log holds a row.
    pub(super) files: bool,
}

impl Sorting {
    pub(super) fn of(logs: &Logs) -> Self {
        let (mut rows, mut episodes, mut starts) = (Keys::new(), Keys::new(), Keys::new());
        let longest = logs.whole_episodes().map(|(_, places)| places.len()).max();
        for (file, own) in logs.files.iter().zip(&logs.episodes) {
            for (_, row) in file.rows.iter().enumerate().filter(|it| !file.is_censored(it.0)) {
                rows.push([Some(row.pair())], [row.reward, row.terminal.into(), led_to(row)]);
            }
            let mut own = Vec::from_iter(own.iter().flat_map(|it| it.iter()).map(|it| it.0));
            own.sort_unstable_by_key(|places| places[0]);
            for places in own {
                let [first, last] = [0, places.len() - 1].map(|it| &file.rows[places[it] as usize]);
                let propensity = file.propensities.get(places[0] as usize).copied().unwrap_or(0.0);
                starts.push([None], [first.state.into(), first.action.into(), propensity]);
                // The episodes that were under way when a log stopped come last, but unsorted.
                if last.terminal || Some(places.len()) == longest {
                    episodes.push([None, Some(first.pair())], outcomes(file, places));
                }
            }
            rows.end_file();
            episodes.end_file();
        }
        Self {
            rows: rows.are_sorted() || logs.files.iter().any(|file| !file.counts.is_empty()),
            episodes: episodes.are_sorted(),
            starts: starts.are_sorted(),
            files: rows.divide_files() || episodes.divide_files(),
        }
    }

    pub(super) fn is_by_outcome(self) -> bool {
        self.rows || self.episodes
    }
}

/// Whether some numbers are plainly sorted, over all or within the groups that they come with.
pub fn is_sorted(series: impl IntoIterator<Item = (u32, f64)>) -> bool {
    let mut keys = Keys::new();
    series.into_iter().for_each(|(group, key)| keys.push([None, Some((group, 0))], [key]));
    keys.are_sorted()
}

/// NaN, which a series passes over, if the task ended.
fn led_to(row: &Row) -> f64 {
    if row.terminal { f64::NAN } else { row.next_state.into() }
}

/// What an episode may have been sorted by.
fn outcomes(file: &LogFile, places: &[u32]) -> [f64; 9] {
    let rewards = || places.iter().map(|&place| file.rows[place as usize].reward);
    let (total, length) = (rewards().sum::<f64>(), places.len() as f64);
    let discounted = rewards().rev().fold(0.0, |later, reward| reward + DISCOUNT * later);
    let last = &file.rows[places[places.len() - 1] as usize];
    let (wins, state, ends) = (f64::from(total > 0.0), last.state.into(), last.terminal.into());
    [total, discounted, total / length, wins, length, last.reward, state, led_to(last), ends]
}

/// `N` series for each group, such as the tries of one pair. `None` is the group of everything.
struct Keys<const N: usize> {
    groups: HashMap<Option<(u32, u32)>, [Series; N]>,
    /// The least and the greatest of each key, in each log.
    ranges: Vec<[(f64, f64); N]>,
}

impl<const N: usize> Keys<N> {
    const EMPTY: [(f64, f64); N] = [(f64::INFINITY, f64::NEG_INFINITY); N];

    fn new() -> Self {
        Self { groups: HashMap::new(), ranges: vec![Self::EMPTY] }
    }

    fn push(&mut self, groups: impl IntoIterator<Item = Option<(u32, u32)>>, keys: [f64; N]) {
        for group in groups {
            let series = self.groups.entry(group).or_insert([Series::default(); N]);
            series.iter_mut().zip(keys).for_each(|(series, key)| series.push(key));
        }
        for (range, key) in self.ranges.last_mut().into_iter().flatten().zip(keys) {
            *range = (range.0.min(key), range.1.max(key));
        }
    }

    fn end_file(&mut self) {
        self.ranges.push(Self::EMPTY);
    }

    /// Whether some key is sorted, over everything or within the groups.
    fn are_sorted(&self) -> bool {
        let is_sorted = |key: usize, is_grouped: bool| {
            let groups = self.groups.iter().filter(|(group, _)| group.is_some() == is_grouped);
            let series = groups.map(|(_, series)| series[key]).filter(|it| it.all >= LEAST_LENGTH);
            let (changes, spikes, support) = series.fold((0, 0, 0), |sums, it| {
                (sums.0 + it.changes, sums.1 + it.spikes, sums.2 + it.support())
            });
            4 * spikes <= changes + 2 && support > 2
        };
        (0..N).any(|key| is_sorted(key, false) || is_sorted(key, true))
    }

    /// Whether some key that varies has a range of its own in each log.
    fn divide_files(&self) -> bool {
        (0..N).any(|key| {
            let mut ranges: Vec<_> = self.ranges.iter().map(|it| it[key]).collect();
            ranges.retain(|range| range.0 <= range.1);
            ranges.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
            ranges.windows(2).all(|pair| pair[0].1 <= pair[1].0)
                && ranges.windows(2).any(|pair| pair[0] != pair[1])
        })
    }
}

/// A series of numbers, as runs of equal ones.
#[derive(Clone, Copy, Default)]
struct Series {
    /// The value and the length of the last run but one, and of the last.
    before: (f64, usize),
    last: (f64, usize),
    all: usize,
    changes: usize,
    spikes: usize,
    earlier_support: usize,
}

impl Series {
    fn push(&mut self, value: f64) {
        if value.is_nan() {
            return;
        } else if self.all > 0 && value != self.last.0 {
            let turns = (self.last.0 > self.before.0) == (self.last.0 > value);
            self.spikes += usize::from(self.changes > 0 && self.last.1 == 1 && turns);
            (self.earlier_support, self.changes) = (self.support(), self.changes + 1);
            (self.before, self.last.1) = (self.last, 0);
        }
        (self.last, self.all) = ((value, self.last.1 + 1), self.all + 1);
    }

    /// The shorter run at each change, added up. One odd value shows no sorting.
    fn support(self) -> usize {
        self.earlier_support + self.before.1.min(self.last.1)
    }
}
