//! Telling an option that is listed many times from distinct options that happen to be alike.
//!
//! Where the number of copies follows the features, Boltzmann absorbs it into the weights and fits
//! as well as LESS. Only the layout of the rows can then tell the two apart.

use std::collections::BTreeMap;

use crate::{Choices, Options, crowding};

/// How far apart copies may be, in standard deviations of the features, with a bandwidth that
/// reaches over that and little else.
const REACHES: [(f64, f64); 3] = [(0.0, 0.0), (0.01, 0.02), (0.2, 0.125)];
const ROUNDING: f64 = 1e-9;
/// Rows are sorted, so a row's copies are among this many groups before it.
const LOOK_BACK: usize = 64;
/// Choices that never stray from one copy count if chance would do that once in a million.
const TELLING_SURPRISE: f64 = 13.8;
/// Fewer groups of copies than this may share a size by chance.
const TELLING_GROUPS: usize = 10;

/// A sign that rows which are alike are one option, listed several times.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// They have the same name.
    SameName,
    /// Only the first of them is ever chosen, or only the last.
    SamePlace,
    /// They nearly always come in the same number, and make situations of like size unequal.
    SameNumber,
}

/// The first sign that the choices show of exact copies, or else of near ones, with the bandwidth
/// that merges them. `names` numbers the name of each row, if the rows have any.
pub(crate) fn find(choices: &Choices, names: Option<&[usize]>) -> Option<(Listing, f64)> {
    let sign = |(apart, bandwidth)| Some((Groups::new(choices, apart).listing(names)?, bandwidth));
    REACHES.into_iter().find_map(sign)
}

/// The positions of each situation, in groups of rows that are equal or nearly so.
struct Groups<'a> {
    choices: &'a Choices,
    situations: Vec<Vec<Vec<usize>>>,
}

impl<'a> Groups<'a> {
    fn new(choices: &'a Choices, apart: f64) -> Self {
        let options = choices.options();
        let features = options.reward_features();
        let scales = crowding::deviations(options, features);
        let is_near = |a, b| features.squared_distance(a, b, &scales) <= (apart + ROUNDING).powi(2);
        let group = |span| {
            let mut groups: Vec<Vec<usize>> = Vec::new();
            for position in options.merged().groups(span).flatten().map(|row| row.position) {
                let mut recent = groups.iter_mut().rev().take(LOOK_BACK);
                match recent.find(|group| is_near(group[0], position)) {
                    Some(group) => group.push(position),
                    None => groups.push(vec![position]),
                }
            }
            groups.iter_mut().for_each(|group| group.sort_unstable());
            groups
        };
        Self { choices, situations: options.spans().map(group).collect() }
    }

    fn options(&self) -> &Options {
        self.choices.options()
    }

    fn repeated(&self) -> impl Iterator<Item = &Vec<usize>> {
        self.situations.iter().flatten().filter(|group| group.len() > 1)
    }

    fn listing(&self, names: Option<&[usize]>) -> Option<Listing> {
        let signs = [
            (Listing::SameName, names.is_some_and(|names| self.share_names(names))),
            (Listing::SamePlace, self.share_a_place(<[usize]>::first, |span| span.start)),
            (Listing::SamePlace, self.share_a_place(<[usize]>::last, |span| span.end - 1)),
            (Listing::SameNumber, self.share_a_number()),
        ];
        signs.into_iter().find_map(|(sign, is_seen)| is_seen.then_some(sign))
    }

    fn share_names(&self, names: &[usize]) -> bool {
        let name = |position: usize| names[self.options().row_at(position)];
        let has_one_name =
            |group: &&Vec<usize>| group.iter().all(|&other| name(other) == name(group[0]));
        2 * self.repeated().filter(has_one_name).count() > self.repeated().count()
    }

    fn share_a_place(
        &self,
        place: fn(&[usize]) -> Option<&usize>,
        end: fn(&std::ops::Range<usize>) -> usize,
    ) -> bool {
        let counts = self.choices.counts();
        let mut surprise = 0.0;
        for group in self.repeated() {
            for position in group.iter().filter(|&&position| counts[position] > 0.0) {
                if place(group) != Some(position) {
                    return false;
                }
                surprise += self.choices.draws(*position) * (group.len() as f64).ln();
            }
        }
        // A table that lists each choice at one end of its situation says nothing by that.
        let is_sorted = self.options().spans().all(|span| {
            span.clone().all(|position| counts[position] == 0.0 || position == end(&span))
        });
        surprise > TELLING_SURPRISE && !is_sorted
    }

    fn share_a_number(&self) -> bool {
        let mut sizes = BTreeMap::<usize, usize>::new();
        self.repeated().for_each(|group| *sizes.entry(group.len()).or_default() += 1);
        let commonest = sizes.values().copied().max().unwrap_or(0);
        let rows: Vec<usize> = self.options().spans().map(|span| span.len()).collect();
        let merged: Vec<usize> = self.situations.iter().map(Vec::len).collect();
        commonest >= TELLING_GROUPS
            && 5 * commonest >= 4 * sizes.values().sum::<usize>()
            && 4.0 * spread(&merged) < spread(&rows)
    }
}

/// The sum of squares about the mean.
fn spread(sizes: &[usize]) -> f64 {
    let mean = sizes.iter().sum::<usize>() as f64 / sizes.len() as f64;
    sizes.iter().map(|&size| (size as f64 - mean).powi(2)).sum()
}
