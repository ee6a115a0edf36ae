//! Logged decisions, policies for them, and the random order in which persons are used.

use std::ops::Range;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

/// How far from 1 chances that were rounded in a file may add up.
pub(crate) const ROUNDING: f64 = 1e-5;

/// Why a trial cannot be judged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error("there are no rows")]
    Empty,
    #[error("there are {length} {what}, where the rows need {expected}")]
    Length { what: &'static str, length: usize, expected: usize },
    #[error("row {row} has {value} for its {what}")]
    Value { what: &'static str, row: usize, value: f64 },
    #[error("without propensities, only the logged policy can be judged")]
    NoPropensities,
    #[error("a tree may have up to {most} levels, not {0}", most = crate::MOST_LEVELS)]
    Depth(usize),
    #[error("the outcome model failed: {0}")]
    Model(String),
    #[error("stopped")]
    Stopped,
}

/// Something known of each row before its action was drawn.
#[derive(Clone, Debug, PartialEq)]
pub enum Feature {
    /// NaN is a blank.
    Numbers(Vec<f64>),
    /// Categories, numbered from 0.
    Categories(Vec<u32>),
}

impl Feature {
    /// The row's number, or that of its category.
    pub fn at(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(values) => values[row],
            Self::Categories(codes) => codes[row].into(),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Categories(codes) => codes.len(),
        }
    }
}

/// What a policy does in each row of a trial.
#[derive(Clone, Debug, PartialEq)]
pub enum Policy {
    /// Whatever wrote the rows.
    Logged,
    /// Each arm on offer is as likely.
    Uniform,
    /// One arm for all.
    Always(u32),
    /// An arm for each row.
    Actions(Vec<u32>),
    /// For each of the first arms, its chance in each row.
    Chances(Vec<Vec<f64>>),
    /// The chance of each row's logged action. Those of the other arms are not known.
    ChanceOfLogged(Vec<f64>),
}

impl Policy {
    /// Whether the chances of all arms are known.
    pub(crate) fn is_whole(&self) -> bool {
        !matches!(self, Self::Logged | Self::ChanceOfLogged(_))
    }
}

/// The columns of a log with one decision a row.
#[derive(Clone, Debug)]
pub struct Rows {
    /// What a rule and the outcome model may use.
    pub features: Vec<Feature>,
    /// The arm that each row got.
    pub actions: Vec<u32>,
    /// From 0 to 1, where more is better.
    pub outcomes: Vec<f64>,
    /// Whose each row is, or empty if all are of different persons. Each person counts once.
    pub persons: Vec<u32>,
    /// What drew the actions. With [`Policy::Logged`] that is not known.
    pub logging: Policy,
    /// The arms on offer are numbered below this.
    pub offered: usize,
    /// Those and the arms that only a policy names.
    pub arms: usize,
}

impl Rows {
    /// The chance that `policy` gives to `arm` in `row`, or NaN if that is not known.
    #[inline]
    pub fn chance(&self, policy: &Policy, row: usize, arm: usize) -> f64 {
        match policy {
            Policy::Uniform => f64::from(arm < self.offered) / self.offered as f64,
            Policy::Always(own) => f64::from(*own as usize == arm),
            Policy::Actions(own) => f64::from(own[row] as usize == arm),
            Policy::Chances(arms) => arms.get(arm).map_or(0.0, |chances| chances[row]),
            Policy::ChanceOfLogged(own) if self.actions[row] as usize == arm => own[row],
            _ => f64::NAN,
        }
    }

    pub(crate) fn check(&self, policy: &Policy) -> Result<(), Error> {
        let arm = |arm: u32| Some(f64::from(arm)).filter(|&arm| arm >= self.arms as f64);
        let chance = |chance: f64| Some(chance).filter(|it| !(0.0..=1.0).contains(it));
        match policy {
            Policy::Logged | Policy::Uniform => Ok(()),
            Policy::Always(own) => self.each("arm", self.actions.len(), |_| arm(*own)),
            Policy::Actions(own) => self.each("arm", own.len(), |row| arm(own[row])),
            Policy::ChanceOfLogged(own) => self.each("chance", own.len(), |row| chance(own[row])),
            Policy::Chances(arms) => {
                for own in arms {
                    self.each("chance", own.len(), |row| chance(own[row]))?;
                }
                self.each("sum of chances", self.actions.len(), |row| {
                    let sum: f64 = arms.iter().take(self.arms).map(|own| own[row]).sum();
                    ((sum - 1.0).abs() > ROUNDING).then_some(sum)
                })
            }
        }
    }

    /// Checks that a column has a cell for each row, and that `fault` objects to none.
    fn each(
        &self,
        what: &'static str,
        length: usize,
        fault: impl Fn(usize) -> Option<f64>,
    ) -> Result<(), Error> {
        let expected = self.actions.len();
        if length != expected {
            return Err(Error::Length { what, length, expected });
        }
        let found = (0..length).find_map(|row| Some((row, fault(row)?)));
        found.map_or(Ok(()), |(row, value)| Err(Error::Value { what, row, value }))
    }
}

/// Rows that were checked, with their persons in a random order.
#[derive(Clone, Debug)]
pub struct Trial {
    pub(crate) rows: Rows,
    /// NaN if the logging policy is not known.
    pub(crate) propensities: Vec<f64>,
    /// A hash of each row's features.
    pub(crate) profiles: Vec<u64>,
    /// The rows, person by person, and where in that each person begins.
    order: Vec<u32>,
    starts: Vec<usize>,
}

impl Trial {
    /// The order of the rows decides nothing.
    ///
    /// # Errors
    /// If the columns differ in length, a value is out of range, or a row's action had no chance.
    pub fn new(rows: Rows) -> Result<Self, Error> {
        let Rows { features, actions, outcomes, persons, logging, .. } = &rows;
        let (all, offered) = (actions.len(), rows.offered.min(rows.arms));
        (all > 0).then_some(()).ok_or(Error::Empty)?;
        rows.each("arm", all, |row| Some(actions[row].into()).filter(|&it| it >= offered as f64))?;
        let outcome = |row: usize| Some(outcomes[row]).filter(|it| !(0.0..=1.0).contains(it));
        rows.each("outcome", outcomes.len(), outcome)?;
        rows.each("person", if persons.is_empty() { all } else { persons.len() }, |_| None)?;
        for feature in features {
            let value = |row| Some(feature.at(row)).filter(|it| it.is_infinite());
            rows.each("feature", feature.len(), value)?;
        }
        rows.check(logging)?;
        let propensities: Vec<_> =
            (0..all).map(|row| rows.chance(logging, row, actions[row] as usize)).collect();
        rows.each("propensity", all, |row| Some(propensities[row]).filter(|&it| it < 1e-100))?;

        let mut profiles = vec![0_u64; all];
        for feature in features {
            let bits = |row| feature.at(row).to_bits();
            let salt = (0..all).fold(0_u64, |sum, row| sum.wrapping_add(hash(bits(row))));
            for (row, profile) in profiles.iter_mut().enumerate() {
                *profile = profile.wrapping_add(hash(salt ^ bits(row)));
            }
        }
        // Sorting by content first makes the shuffle blind to the order of rows and of features.
        let content = |row: usize| {
            let propensity = (propensities[row] as f32).to_bits();
            (profiles[row], actions[row], outcomes[row].to_bits(), propensity)
        };
        let mut by_person = Vec::from_iter(0..all as u32);
        by_person.sort_by_key(|&row| (persons.get(row as usize), content(row as usize)));
        let person = |row: &u32| persons.get(*row as usize).copied().unwrap_or(*row);
        let mut groups = Vec::from_iter(by_person.chunk_by(|a, b| person(a) == person(b)));
        groups.sort_by_cached_key(|own| content(own[0] as usize));
        // One log gives one answer. A constant seed would give every log of this size the same luck,
        // since the sort has put the outcomes in order.
        let seed = groups.iter().copied().flatten().fold(0, |seed, &row| {
            let (profile, action, outcome, _) = content(row as usize);
            [profile, action.into(), outcome].into_iter().fold(seed, |seed, it| hash(seed ^ it))
        });
        groups.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut starts = vec![0];
        groups.iter().for_each(|own| starts.push(starts[starts.len() - 1] + own.len()));
        Ok(Self { order: groups.concat(), starts, propensities, profiles, rows })
    }

    /// The rows as they were given.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// How many persons there are.
    pub fn persons(&self) -> usize {
        self.starts.len() - 1
    }

    /// The rows of some persons, by their places in the random order.
    pub(crate) fn rows_of(&self, persons: Range<usize>) -> &[u32] {
        &self.order[self.starts[persons.start]..self.starts[persons.end]]
    }

    /// Each person's mean of `score` over their rows.
    pub(crate) fn means(&self, persons: Range<usize>, score: impl Fn(usize) -> f64) -> Vec<f64> {
        let mean = |own: &[u32]| {
            own.iter().map(|&row| score(row as usize)).sum::<f64>() / own.len() as f64
        };
        persons.map(|person| mean(self.rows_of(person..person + 1))).collect()
    }

    /// The first persons, who settle how the others are scored and enter no bound.
    pub(crate) fn pilot(&self) -> usize {
        (self.persons() / 16).max(10 * self.rows.offered).min(self.persons() / 4)
    }

    /// The importance weight of a row.
    pub(crate) fn weight(&self, policy: &Policy, row: usize) -> f64 {
        let arm = self.rows.actions[row] as usize;
        match policy {
            Policy::Logged => 1.0,
            _ => self.rows.chance(policy, row, arm) / self.propensities[row],
        }
    }

    pub(crate) fn check(&self, policy: &Policy) -> Result<(), Error> {
        match (policy, &self.rows.logging) {
            (Policy::Logged, _) => Ok(()),
            (_, Policy::Logged) => Err(Error::NoPropensities),
            _ => self.rows.check(policy),
        }
    }
}

/// SplitMix64's finaliser, which unlike the standard hashers is the same in every release.
fn hash(value: u64) -> u64 {
    let mut mixed = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sorted logs that differ in a few outcomes would have nearly the same halves under one shuffle.
    #[test]
    fn logs_of_one_size_do_not_share_their_luck() {
        let excess = |wins: u32| {
            let outcomes = (0..1000).map(|row| f64::from(row < wins)).collect();
            let (features, persons, logging) = (Vec::new(), Vec::new(), Policy::Uniform);
            let actions = vec![0; 1000];
            let rows = Rows { features, actions, outcomes, persons, logging, offered: 1, arms: 1 };
            let trial = Trial::new(rows).unwrap();
            let half: f64 = trial.means(0..500, |row| trial.rows.outcomes[row]).iter().sum();
            half - f64::from(wins) / 2.0
        };
        let changes = (470..530).map(|wins| (excess(wins + 1) - excess(wins)).powi(2));
        // Twice the hypergeometric variance of 62.6.
        assert!((70.0..200.0).contains(&(changes.sum::<f64>() / 60.0)));
    }
}
