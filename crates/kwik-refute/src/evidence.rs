//! From counts to a refutation, by universal inference (Wasserman, Ramdas and Balakrishnan, 2020).
//!
//! For one pair, event and context, split the context's values in two. The likelihood of "each side
//! has its own chance", mixed over those chances, is divided by the best likelihood of "one chance
//! serves both". That ratio is at most a martingale, and so are means and products of such ratios.

use serde::{Deserialize, Serialize};

use crate::counts::{Cell, EVENTS, Event, Pair, Tests};
use crate::history::{Assumption, Context, MOST_LEVELS, Value};

/// The chance that [`Tests`] ever refutes assumptions that hold.
pub const FALSE_ALARMS: f64 = 2.5e-4;
/// The shares of pairs that may depend on a context: many a little, or one a lot.
const SHARES: [f64; 4] = [0.5, 1.0 / 16.0, 1.0 / 256.0, 1.0 / 4096.0];
/// Pearson's statistic is above the log of the likelihood ratio, and is quicker to find. A split
/// with less than this cannot pay for its parameters, and counts for nothing.
const LEAST_PEARSON: f64 = 4.0;

/// The clearest case of a dependence that the steps prove.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refutation {
    /// What outcomes depend on.
    pub context: Context,
    /// The state where that is clearest.
    pub state: usize,
    /// The action there.
    pub action: usize,
    /// The event whose chance changes.
    pub event: Event,
    /// That pair's tries, for each value of the context.
    pub groups: Vec<Group>,
    /// How many pairs show the dependence, this one included.
    pub pairs: usize,
    /// The steps that had been seen.
    pub steps: u64,
}

/// The tries that followed one value of a context.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Group {
    code: u64,
    /// How many there were.
    pub tries: u64,
    /// How many had the event.
    pub hits: u64,
    /// Whether it is on the side of the split where the event is more common.
    pub is_high: bool,
}

impl Refutation {
    /// What the context was in `group`.
    pub fn value(&self, group: &Group) -> Value {
        self.context.decode(group.code)
    }

    /// The hits and the tries on one side of the split.
    pub fn side(&self, is_high: bool) -> (u64, u64) {
        let groups = self.groups.iter().filter(|group| group.is_high == is_high);
        groups.fold((0, 0), |sum, group| (sum.0 + group.hits, sum.1 + group.tries))
    }
}

/// A split of one pair's tries, with the log of its e-value.
struct Split {
    log_evidence: f64,
    event: usize,
    /// The cells of one side come first.
    cells: Vec<Cell>,
    first_side: usize,
}

impl Tests {
    /// The strongest dependence, if any is proved. This reads all the counts, so it costs far more
    /// than a step.
    pub fn refutation(&self) -> Option<Refutation> {
        self.strongest(|_| true)
    }

    /// As [`refutation`](Self::refutation), among the dependences that refute `assumption`.
    pub fn refutation_of(&self, assumption: Assumption) -> Option<Refutation> {
        self.strongest(|context| context.assumption() == assumption)
    }

    fn strongest(&self, is_wanted: impl Fn(Context) -> bool) -> Option<Refutation> {
        let needed = ((Context::ALL.len() * SHARES.len()) as f64 / FALSE_ALARMS).ln();
        let mut strongest = (needed, None);
        for (index, context) in Context::ALL.into_iter().enumerate().filter(|it| is_wanted(it.1)) {
            let tested = self.pairs.iter().filter(|(_, pair)| !pair.cells[index].is_empty());
            let splits: Vec<_> = tested
                .map(|(&key, pair)| (key, pair, best_split(&pair.cells[index], context)))
                .collect();
            let pooled = |share: f64| -> f64 {
                let each = splits.iter().map(|(.., split)| match split {
                    Some(split) => log_mixture(share, split.log_evidence),
                    None => (1.0 - share).ln(),
                });
                each.sum()
            };
            let log_evidence = SHARES.map(pooled).into_iter().fold(f64::MIN, f64::max);
            if log_evidence > strongest.0 {
                let found = splits.into_iter().filter_map(|(key, pair, it)| Some((key, pair, it?)));
                let telling = found.filter(|(.., split)| split.log_evidence > 0.0).collect();
                strongest = (log_evidence, self.clearest(context, telling));
            }
        }
        strongest.1
    }

    fn clearest(&self, context: Context, splits: Vec<(u64, &Pair, Split)>) -> Option<Refutation> {
        let pairs = splits.len();
        let (key, pair, split) =
            splits.into_iter().max_by(|a, b| a.2.log_evidence.total_cmp(&b.2.log_evidence))?;
        let (first, second) = split.cells.split_at(split.first_side);
        let first_is_high =
            Sum::of(first, split.event).share() > Sum::of(second, split.event).share();
        let mut groups: Vec<Group> = (split.cells.iter().enumerate())
            .map(|(place, &Cell(code, tries, hits))| Group {
                code,
                tries: tries.into(),
                hits: hits[split.event].into(),
                is_high: (place < split.first_side) == first_is_high,
            })
            .collect();
        groups.sort_by_key(|group| context.key(group.code));
        let (state, action) = ((key >> 32) as usize, key as u32 as usize);
        let event = pair.events[split.event];
        Some(Refutation { context, state, action, event, groups, pairs, steps: self.steps() })
    }
}

/// `ln(1 - share + share × exp(log_evidence))`, without overflow.
fn log_mixture(share: f64, log_evidence: f64) -> f64 {
    let (null, alternative) = ((1.0 - share).ln(), share.ln() + log_evidence);
    null.max(alternative) + (-(null - alternative).abs()).exp().ln_1p()
}

/// The best split of `cells`, each weighted by its prior. The priors sum to at most 1.
fn best_split(cells: &[Cell], context: Context) -> Option<Split> {
    let ways = if context.is_ordered() { 2.0 } else { 1.0 };
    let log_prior = -(ways * EVENTS as f64).ln();
    let mut best: Option<Split> = None;
    for event in 0..EVENTS {
        let all = Sum::of(cells, event);
        if all.hits == 0.0 || all.hits >= all.tries {
            continue;
        }
        let mut consider = |cells: &[Cell], log_weight: &dyn Fn(usize) -> f64| {
            let mut first = Sum::default();
            let splits = (1..cells.len()).filter_map(|size| {
                first = first.with(&cells[size - 1], event);
                Some((log_ratio(first, all)? + log_prior + log_weight(size), size))
            });
            if let Some((log_evidence, first_side)) = splits.min_by(|a, b| b.0.total_cmp(&a.0))
                && best.as_ref().is_none_or(|best| log_evidence > best.log_evidence)
            {
                best = Some(Split { log_evidence, event, cells: cells.to_vec(), first_side });
            }
        };
        if context.is_ordered() {
            consider(cells, &|_| -(MOST_LEVELS as f64).ln());
        }
        // The best of all subsets is among those that take the values in the order of their shares.
        let mut sorted = cells.to_vec();
        let share = |cell: &Cell| Sum::default().with(cell, event).share();
        sorted.sort_by(|a, b| share(a).total_cmp(&share(b)));
        consider(&sorted, &|chosen| log_laplace(chosen, cells.len()));
    }
    best
}

/// The log of the chance that Laplace's rule gives to one subset of `chosen` among `all` values.
/// It does not change what earlier values were given, so `all` may grow with the steps.
fn log_laplace(chosen: usize, all: usize) -> f64 {
    let log_ways: f64 = (0..chosen).map(|k| ((all - k) as f64 / (k + 1) as f64).ln()).sum();
    -log_ways - ((all + 1) as f64).ln()
}

/// At most the log of the likelihood ratio of splitting `all` into `first` and the rest. `None` if
/// it is too small to matter.
fn log_ratio(first: Sum, all: Sum) -> Option<f64> {
    let second = Sum { tries: all.tries - first.tries, hits: all.hits - first.hits };
    let variance = all.share() * (1.0 - all.share()) * first.tries * second.tries / all.tries;
    let pearson = (first.hits - first.tries * all.share()).powi(2) / variance;
    // Jeffreys' mixture is within 2 √n of the best likelihood (Krichevsky and Trofimov).
    let mixed = |side: Sum| side.log_likelihood() - (2.0 * side.tries.sqrt()).ln();
    (pearson >= LEAST_PEARSON).then(|| mixed(first) + mixed(second) - all.log_likelihood())
}

#[derive(Clone, Copy, Default)]
struct Sum {
    tries: f64,
    hits: f64,
}

impl Sum {
    fn of(cells: &[Cell], event: usize) -> Self {
        cells.iter().fold(Self::default(), |sum, cell| sum.with(cell, event))
    }

    fn with(self, cell: &Cell, event: usize) -> Self {
        Self { tries: self.tries + f64::from(cell.1), hits: self.hits + f64::from(cell.2[event]) }
    }

    fn share(self) -> f64 {
        self.hits / self.tries
    }

    /// The log of the likelihood at the best chance.
    fn log_likelihood(self) -> f64 {
        let term = |count: f64| if count > 0.0 { count * (count / self.tries).ln() } else { 0.0 };
        term(self.hits) + term(self.tries - self.hits)
    }
}
