//! Merging the rows of a situation that agree in every feature.

use std::cmp::Ordering;
use std::ops::Range;

use rayon::prelude::*;

use crate::Options;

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
    pub(crate) fn new(options: &Options) -> Self {
        let (similarity, reward) = (options.similarity_features(), options.reward_features());
        let order = |a: &Member, b: &Member| {
            compare(similarity.row(a.position), similarity.row(b.position))
                .then_with(|| compare(reward.row(a.position), reward.row(b.position)))
        };
        let mut members: Vec<Member> =
            (0..options.rows()).map(|position| Member { position, is_copy: false }).collect();
        options.split(&mut members, 1).into_par_iter().for_each(|members| {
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

/// Lexicographic order of finite rows, in which -0 equals 0.
pub(crate) fn compare(a: &[f64], b: &[f64]) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}
