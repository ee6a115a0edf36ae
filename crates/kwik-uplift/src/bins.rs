//! Features in bins, and the best cut of one feature's sums.

use std::collections::BTreeMap;

use crate::tree::Test;
use crate::trial::Feature;

/// The most cuts of a number, and the most categories that a test may name.
const CUTS: usize = 100;
const CATEGORIES: usize = 31;
/// The bins of each feature when two are searched together.
pub(crate) const COARSE: usize = 9;

/// What a feature with one cut gains by luck.
pub(crate) const LEAST_LUCK: f64 = 0.4;

/// A set of bins, with a bit for each.
pub(crate) type Mask = u128;

/// One feature of the rows that a tree is fitted to. Bin 0 has blank numbers, or rare categories.
pub(crate) struct Binned {
    pub(crate) codes: Vec<u8>,
    /// Each bin's coarse bin.
    pub(crate) coarse: Vec<u8>,
    /// The top of each later bin but the last, or else each one's category.
    edges: Vec<f64>,
    pub(crate) is_ordered: bool,
}

impl Binned {
    pub(crate) fn new(feature: &Feature, rows: &[u32]) -> Self {
        let values: Vec<_> = rows.iter().map(|&row| feature.at(row as usize)).collect();
        let is_ordered = matches!(feature, Feature::Numbers(_));
        let edges = if is_ordered { cuts(&values) } else { commonest(&values) };
        let code = |value: &f64| match is_ordered {
            true if value.is_nan() => 0,
            true => 1 + edges.partition_point(|edge| edge < value) as u8,
            false => edges.iter().position(|edge| edge == value).map_or(0, |it| 1 + it as u8),
        };
        let bins = edges.len() + 1 + usize::from(is_ordered);
        let coarse = |bin: usize| match bin {
            _ if bins <= COARSE || bin == 0 => bin,
            _ if is_ordered => 1 + (bin - 1) * (COARSE - 1) / (bins - 1),
            _ => bin * usize::from(bin < COARSE),
        };
        let coarse = (0..bins).map(|bin| coarse(bin) as u8).collect();
        Self { codes: values.iter().map(code).collect(), coarse, edges, is_ordered }
    }

    /// About what the best cut of pure noise gains, in units of the noise of the rows' total.
    pub(crate) fn luck(&self) -> f64 {
        match self.edges.len() {
            cuts if self.is_ordered => LEAST_LUCK + 0.25 * (1.0 - 1.0 / cuts.max(1) as f64),
            categories => LEAST_LUCK * (categories.max(2) as f64 - 1.0).sqrt(),
        }
    }

    /// The sets of coarse bins that a search of two features tries first.
    pub(crate) fn coarse_masks(&self) -> Vec<Mask> {
        let bins = self.coarse.len().min(COARSE);
        let below = (1..bins).map(|bin| (1 << bin) - 2);
        match self.is_ordered {
            true => below.flat_map(|mask| [mask, mask | 1]).collect(),
            false if bins <= 6 => (1..1 << (bins - 1)).map(|mask| mask << 1).collect(),
            false => (1..bins).map(|bin| 1 << bin).collect(),
        }
    }

    pub(crate) fn test(&self, mask: Mask) -> Test {
        let named = self.edges.iter().enumerate().filter(|(place, _)| has(mask, place + 1));
        let mut edges = named.map(|(_, &edge)| edge);
        match (self.is_ordered, has(mask, 0)) {
            (true, true) => edges.next_back().map_or(Test::Blank, Test::AtMostOrBlank),
            (true, false) => Test::AtMost(edges.next_back().unwrap_or(f64::MIN)),
            (false, _) => {
                let mut categories: Vec<_> = edges.map(|edge| edge as u32).collect();
                categories.sort_unstable();
                Test::OneOf(categories)
            }
        }
    }
}

#[inline]
pub(crate) fn has(mask: Mask, bin: usize) -> bool {
    mask >> bin & 1 == 1
}

/// Every value but the greatest if they are few, and otherwise a round number near each quantile.
fn cuts(values: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<_> = values.iter().copied().filter(|it| !it.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let mut cuts = sorted.clone();
    cuts.dedup();
    if cuts.len() > CUTS {
        let quantile = |rank: usize| sorted[(2 * rank + 1) * sorted.len() / (2 * CUTS)];
        cuts = (1..CUTS).map(|rank| roundest(quantile(rank - 1), quantile(rank))).collect();
        cuts.dedup();
    }
    cuts.retain(|cut| Some(cut) < sorted.last());
    cuts
}

/// A number from `least` to `most` with as few digits as any near their middle.
fn roundest(least: f64, most: f64) -> f64 {
    let middle = f64::midpoint(least, most);
    let rounded = (0..16).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
    [0.0].into_iter().chain(rounded).find(|it| (least..=most).contains(it)).unwrap_or(least)
}

fn commonest(values: &[f64]) -> Vec<f64> {
    let mut counts = BTreeMap::<u32, usize>::new();
    values.iter().for_each(|&value| *counts.entry(value as u32).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.iter().take(CATEGORIES).map(|&(category, _)| category.into()).collect()
}

/// A set of bins that takes one option, while the rest take another.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    pub(crate) total: f64,
    pub(crate) mask: Mask,
    pub(crate) options: [usize; 2],
}

/// The best option among sums that end with a count of rows, and its sum.
pub(crate) fn best_option(sums: &[f64]) -> (usize, f64) {
    let options = sums[..sums.len() - 1].iter().copied().enumerate();
    options.fold((0, f64::NEG_INFINITY), |best, next| if next.1 > best.1 { next } else { best })
}

#[inline]
pub(crate) fn add(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

/// The sums of the columns of a table that is `width` wide.
pub(crate) fn totals(table: &[f64], width: usize) -> Vec<f64> {
    let mut sums = vec![0.0; width];
    table.chunks_exact(width).for_each(|row| add(&mut sums, row));
    sums
}

/// The cut with the highest total that leaves `fewest` rows on each side. `histogram` has each bin's
/// sum for each option, and then its count. The cut that takes the blanks alone gets `bonus`.
pub(crate) fn best_cut(
    histogram: &[f64],
    width: usize,
    is_ordered: bool,
    (fewest, bonus): (f64, f64),
) -> Option<Cut> {
    let (all, count) = (totals(histogram, width), width - 1);
    let bins = || histogram.chunks_exact(width).enumerate().filter(|(_, sums)| sums[count] > 0.0);
    let mut best = None::<Cut>;
    let mut consider = |cut: Cut, rows: f64| {
        let is_cut = rows.min(all[count] - rows) >= fewest && cut.options[0] != cut.options[1];
        if is_cut && best.is_none_or(|best| cut.total > best.total) {
            best = Some(cut);
        }
    };
    if is_ordered {
        let (last, mut rest) = (bins().next_back()?.0, all.clone());
        for takes_blanks in [false, true].into_iter().filter(|&it| !it || histogram[count] > 0.0) {
            let (mut own, first) = (vec![0.0; width], usize::from(!takes_blanks));
            for (bin, sums) in bins().filter(|(bin, _)| (first..last).contains(bin)) {
                add(&mut own, sums);
                (0..width).for_each(|column| rest[column] = all[column] - own[column]);
                let (own_best, other) = (best_option(&own), best_option(&rest));
                let (mask, options) = ((2 << bin) - 1 - first as Mask, [own_best.0, other.0]);
                let total = own_best.1 + other.1 + if mask == 1 { bonus } else { 0.0 };
                consider(Cut { total, mask, options }, own[count]);
            }
        }
        return best;
    }
    for (own, other) in (0..count).flat_map(|own| (0..count).map(move |other| (own, other))) {
        let (mut cut, mut rows) = (Cut { total: all[other], mask: 0, options: [own, other] }, 0.0);
        for (bin, sums) in bins().filter(|(bin, sums)| *bin > 0 && sums[own] > sums[other]) {
            (cut.total, cut.mask) = (cut.total + sums[own] - sums[other], cut.mask | 1 << bin);
            rows += sums[count];
        }
        // Of two ways to write one cut, the one that names fewer rows wins, so that a category that
        // was never seen goes with the majority.
        cut.total -= 1e-9 * rows * (all[own].abs() + all[other].abs()) / all[count];
        consider(cut, rows);
    }
    best
}
