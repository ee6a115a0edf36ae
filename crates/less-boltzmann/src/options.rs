//! What there was to choose from.
//!
//! Rows are stored grouped by situation. Inside the crate a *position* is an index into that order
//! and a *row* is an index into the caller's.

use std::ops::Range;
use std::sync::OnceLock;

use ndarray::Array2;
use rayon::prelude::*;

use crate::rows::Rows;
use crate::{Error, check};

/// Options, one a row, each with its features and its situation.
///
/// Rows may come in any order, and situations may differ in size. Every result with one value an
/// option follows the order of the rows given here.
#[derive(Debug, Clone)]
pub struct Options {
    features: Rows,
    similarity: Option<Rows>,
    /// Where each situation starts, then the number of rows.
    starts: Vec<usize>,
    ids: Vec<usize>,
    /// The row at each position, unless the rows came grouped.
    order: Option<Vec<usize>>,
    merged: OnceLock<Merged>,
}

impl Options {
    /// One situation, with id 0, that holds every row: a robot's sampled trajectories, say.
    ///
    /// # Errors
    /// If the matrix is empty, or an entry is not a number within ±1e100.
    pub fn shared(features: Array2<f64>) -> Result<Self, Error> {
        let situations = vec![0; features.nrows()];
        Self::grouped(features, &situations)
    }

    /// Rows with the same id in `situations` were on offer together.
    ///
    /// # Errors
    /// As [`shared`](Self::shared), and if there is not one id a row.
    pub fn grouped(features: impl Into<Rows>, situations: &[usize]) -> Result<Self, Error> {
        let mut features = features.into().checked("the feature")?;
        check::length("situation ids", features.len(), situations.len())?;
        let order = (!situations.is_sorted()).then(|| {
            let mut order: Vec<usize> = (0..situations.len()).collect();
            order.sort_by_key(|&row| situations[row]);
            features = features.select(&order);
            order
        });
        let (mut starts, mut ids) = (Vec::new(), Vec::new());
        for position in 0..situations.len() {
            let id = situations[order.as_ref().map_or(position, |order| order[position])];
            if ids.last() != Some(&id) {
                starts.push(position);
                ids.push(id);
            }
        }
        starts.push(situations.len());
        Ok(Self { features, similarity: None, starts, ids, order, merged: OnceLock::new() })
    }

    /// Judges how alike options are by these features, in place of the reward's.
    ///
    /// A single column of cluster numbers, at bandwidth 0, gives exact clusters.
    ///
    /// # Errors
    /// As [`shared`](Self::shared), and if the number of rows differs.
    pub fn with_similarity(self, similarity: impl Into<Rows>) -> Result<Self, Error> {
        let mut similarity = similarity.into().checked("the similarity feature")?;
        check::length("rows of similarity features", self.rows(), similarity.len())?;
        if let Some(order) = &self.order {
            similarity = similarity.select(order);
        }
        Ok(Self { similarity: Some(similarity), merged: OnceLock::new(), ..self })
    }

    /// These `rows`, in the new `situations`. A row may be listed more than once, as when a ranking
    /// is taken as a choice among all options, then one among the rest, and so on.
    ///
    /// # Errors
    /// If there are no rows, one does not exist, or there is not one id for each.
    pub fn select(&self, rows: &[usize], situations: &[usize]) -> Result<Self, Error> {
        rows.iter().try_for_each(|&row| check::index("row", row, self.rows()))?;
        let positions = self.by_row((0..self.rows()).collect());
        let picked: Vec<usize> = rows.iter().map(|&row| positions[row]).collect();
        let options = Self::grouped(self.features.select(&picked), situations)?;
        match &self.similarity {
            Some(similarity) => options.with_similarity(similarity.select(&picked)),
            None => Ok(options),
        }
    }

    /// How many options there are, over all situations.
    pub fn rows(&self) -> usize {
        self.features.len()
    }

    /// How many reward features each option has.
    pub fn features(&self) -> usize {
        self.features.width()
    }

    /// The reward features, one option a row.
    pub fn to_features(&self) -> Array2<f64> {
        let positions = self.by_row((0..self.rows()).collect());
        Array2::from_shape_fn((self.rows(), self.features()), |(row, k)| {
            self.features.get(positions[row], k)
        })
    }

    /// The same without a copy: each row's columns and values, but for zeros that it does not list.
    pub fn entries(&self) -> impl Iterator<Item = impl Iterator<Item = (usize, f64)>> {
        let positions = self.by_row((0..self.rows()).collect());
        positions.into_iter().map(|position| self.features.entries(position))
    }

    /// The id of each situation, in ascending order.
    pub fn situations(&self) -> &[usize] {
        &self.ids
    }

    /// For each row, the first row of its situation that agrees with it in every feature. That is
    /// the row itself unless it is a copy.
    pub fn originals(&self) -> Vec<usize> {
        let mut originals = vec![0; self.rows()];
        for group in self.merged().groups(0..self.rows()) {
            let first = self.row_at(group[0].position);
            group.iter().for_each(|member| originals[self.row_at(member.position)] = first);
        }
        originals
    }

    #[inline]
    pub(crate) fn reward_features(&self) -> &Rows {
        &self.features
    }

    pub(crate) fn similarity_features(&self) -> &Rows {
        self.similarity.as_ref().unwrap_or(&self.features)
    }

    /// The positions of the situation at this index of [`Self::situations`].
    #[inline]
    pub(crate) fn span(&self, situation: usize) -> Range<usize> {
        self.starts[situation]..self.starts[situation + 1]
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.windows(2).map(|pair| pair[0]..pair[1])
    }

    fn situation_at(&self, position: usize) -> usize {
        self.starts.partition_point(|&start| start <= position) - 1
    }

    /// At most `count` runs of whole situations with about as many rows each. The cuts depend on
    /// the data alone, so sums over the runs do not depend on the number of threads.
    pub(crate) fn parts(&self, count: usize) -> Vec<Range<usize>> {
        const FEWEST_ROWS: usize = 2048;
        let step = self.rows().div_ceil(count).max(FEWEST_ROWS);
        let mut cuts: Vec<usize> =
            (0..self.rows()).step_by(step).map(|position| self.situation_at(position)).collect();
        cuts.push(self.ids.len());
        cuts.dedup();
        cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// Cuts a buffer with `stride` values a position into one piece a situation.
    pub(crate) fn split<'a, T>(&self, mut buffer: &'a mut [T], stride: usize) -> Vec<&'a mut [T]> {
        self.spans().filter_map(|span| buffer.split_off_mut(..span.len() * stride)).collect()
    }

    pub(crate) fn merged(&self) -> &Merged {
        self.merged
            .get_or_init(|| Merged::new(self.similarity_features(), &self.features, self.spans()))
    }

    pub(crate) fn row_at(&self, position: usize) -> usize {
        self.order.as_ref().map_or(position, |order| order[position])
    }

    pub(crate) fn by_position<T: Copy>(&self, by_row: &[T]) -> Vec<T> {
        match &self.order {
            Some(order) => order.iter().map(|&row| by_row[row]).collect(),
            None => by_row.to_vec(),
        }
    }

    pub(crate) fn by_row<T: Copy>(&self, by_position: Vec<T>) -> Vec<T> {
        let Some(order) = &self.order else { return by_position };
        let mut by_row = by_position.clone();
        order.iter().zip(by_position).for_each(|(&row, value)| by_row[row] = value);
        by_row
    }

    /// The reward at a position, less the reward at `reference`. Subtracting the features first
    /// keeps the precision when they have a large common part.
    pub(crate) fn advantage(&self, weights: &[f64], position: usize, reference: usize) -> f64 {
        if self.features.is_sparse() {
            let pairs = self.features.side_by_side(position, reference);
            return pairs.map(|(k, [value, base])| weights[k] * (value - base)).sum();
        }
        let pairs = self.features.row(position).iter().zip(self.features.row(reference));
        pairs.zip(weights).map(|((value, base), weight)| weight * (value - base)).sum()
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Member {
    pub(crate) position: usize,
    is_copy: bool,
}

/// Each situation's positions, sorted by similarity features and then by reward features.
///
/// What is computed in this order depends neither on the order of the rows nor on their copies.
#[derive(Debug, Clone)]
pub(crate) struct Merged(Vec<Member>);

impl Merged {
    pub(crate) fn new(
        similarity: &Rows,
        reward: &Rows,
        situations: impl Iterator<Item = Range<usize>>,
    ) -> Self {
        let order = |a: &Member, b: &Member| {
            similarity
                .compare(a.position, b.position)
                .then_with(|| reward.compare(a.position, b.position))
        };
        let sizes: Vec<usize> = situations.map(|span| span.len()).collect();
        let mut members: Vec<Member> =
            (0..sizes.iter().sum()).map(|position| Member { position, is_copy: false }).collect();
        let mut rest = &mut members[..];
        let parts: Vec<_> = sizes.iter().filter_map(|&size| rest.split_off_mut(..size)).collect();
        parts.into_par_iter().for_each(|members| {
            members.sort_by(order);
            for next in 1..members.len() {
                members[next].is_copy = order(&members[next - 1], &members[next]).is_eq();
            }
        });
        Self(members)
    }

    /// The merged options of whole situations, each as its rows.
    pub(crate) fn groups(&self, span: Range<usize>) -> impl Iterator<Item = &[Member]> + Clone {
        self.0[span].chunk_by(|_, next| next.is_copy)
    }

    /// One position for each merged option of whole situations.
    pub(crate) fn distinct(&self, span: Range<usize>) -> impl Iterator<Item = usize> + Clone {
        self.0[span].iter().filter(|member| !member.is_copy).map(|member| member.position)
    }
}
