//! How crowded each option is: its copies times the kernel density of its neighbours.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use rayon::prelude::*;

use crate::Options;
use crate::check::LARGEST;
use crate::rows::Rows;
use crate::vector::{Points, Products, TILE};

/// The population standard deviation of each similarity feature over all merged options, or 0 for
/// one that does not vary.
pub(crate) fn scales(options: &Options) -> Vec<f64> {
    deviations(options, options.similarity_features())
}

/// The same, of the reward's features or of those for similarity.
pub(crate) fn deviations(options: &Options, features: &Rows) -> Vec<f64> {
    let rows: Vec<usize> = options.merged().distinct(0..options.rows()).collect();
    let mut squares = vec![0.0; features.width()];
    add_squares(features, &rows, &mut squares);
    let deviations = squares.iter().map(|sum| (sum / rows.len() as f64).sqrt().min(LARGEST));
    deviations.map(|deviation| if deviation < 1.0 / LARGEST { 0.0 } else { deviation }).collect()
}

/// Adds to each feature's sum its squares about its mean over these rows.
pub(crate) fn add_squares(features: &Rows, rows: &[usize], squares: &mut [f64]) {
    let (columns, count) = (features.columns_of(rows.iter().copied()), rows.len() as f64);
    let slot =
        |k| if features.is_sparse() { columns.partition_point(|&other| other < k) } else { k };
    // Measured from a row of the data, a constant feature is exactly zero.
    let offsets = || rows.iter().flat_map(|&row| features.side_by_side(row, rows[0]));
    let mut sums = vec![(0.0, count); columns.len()];
    for (k, [value, origin]) in offsets() {
        let (sum, unlisted) = &mut sums[slot(k)];
        (*sum, *unlisted) = (*sum + (value - origin), *unlisted - 1.0);
    }
    for (k, [value, origin]) in offsets() {
        squares[k] += (value - origin - sums[slot(k)].0 / count).powi(2);
    }
    for (&k, (sum, unlisted)) in columns.iter().zip(&sums) {
        squares[k] += unlisted * (sum / count).powi(2);
    }
}

/// The similarity features at these positions, in units of their scales.
pub(crate) fn standardised(options: &Options, scales: &[f64], positions: &[usize]) -> Points {
    let features = options.similarity_features();
    let mut columns = features.columns_of(positions.iter().copied());
    columns.resize(columns.len().max(1), 0);
    Points::new(positions.len(), columns.len(), |point, slot| {
        let k = columns[slot];
        let offset = features.get(positions[point], k) - features.get(positions[0], k);
        if scales[k] > 0.0 { offset / scales[k] } else { 0.0 }
    })
}

/// `ln crowding` at each position in the limit of a narrow kernel, where only options with the
/// same similarity features count.
pub(crate) fn exact(options: &Options) -> Vec<f64> {
    let features = options.similarity_features();
    let mut log_crowding = vec![0.0; options.rows()];
    let mut groups = Vec::new();
    for span in options.spans() {
        groups.clear();
        groups.extend(options.merged().groups(span));
        let alike = groups.chunk_by(|a, b| features.compare(a[0].position, b[0].position).is_eq());
        for cluster in alike.filter(|cluster| cluster.len() > 1 || cluster[0].len() > 1) {
            for group in cluster {
                let value = (group.len() as f64 * cluster.len() as f64).ln();
                group.iter().for_each(|member| log_crowding[member.position] = value);
            }
        }
    }
    log_crowding
}

/// `ln crowding` under a ladder of bandwidths, as `rungs` values a position.
///
/// The first rung is `widest`, and each next is √2 times narrower. That squares the kernel, so the
/// whole ladder costs one exponential a pair.
pub(crate) fn ladder(options: &Options, scales: &[f64], widest: f64, rungs: usize) -> Vec<f64> {
    let merged = options.merged();
    let mut log_crowding = vec![0.0; options.rows() * rungs];
    let pieces = options.split(&mut log_crowding, rungs);
    pieces.into_par_iter().enumerate().for_each(|(situation, out)| {
        let span = options.span(situation);
        let distinct: Vec<usize> = merged.distinct(span.clone()).collect();
        let points = standardised(options, scales, &distinct);
        let densities = densities(&points, -LOG2_E / (2.0 * widest * widest), rungs);
        for (point, group) in merged.groups(span.clone()).enumerate() {
            for rung in 0..rungs {
                let value = (group.len() as f64 * densities.get(point, rung)).ln();
                for member in group {
                    out[(member.position - span.start) * rungs + rung] = value;
                }
            }
        }
    });
    log_crowding
}

/// Kernel sums, laid out by tile, then rung, then point.
struct Densities {
    sums: Vec<f64>,
    rungs: usize,
    width: usize,
}

impl Densities {
    fn at(&self, point: usize, rung: usize) -> usize {
        (point / TILE * self.rungs + rung) * self.width + point % TILE
    }

    fn get(&self, point: usize, rung: usize) -> f64 {
        self.sums[self.at(point, rung)]
    }
}

/// For each point and rung `r`, the sum over all points of `2^(2^r × exponent × distance²)`.
///
/// A band of points at a time meets every later tile. Each tile's task owns that tile's sums and
/// returns the band's share, so a pair is computed once and added in a fixed order.
fn densities(points: &Points, exponent: f64, rungs: usize) -> Densities {
    const BAND_TILES: usize = 4;
    let width = points.tile_width();
    let mut all = Densities { sums: vec![0.0; points.tiles() * rungs * width], rungs, width };
    if points.tiles() == 1 {
        points.add_kernels(0..points.len(), 0, exponent, &mut all.sums, None);
        return all;
    }
    let products = Products::new(points, exponent).filter(|_| rungs == 1);
    for first in (0..points.tiles()).step_by(BAND_TILES) {
        let band: Range<usize> = first * TILE..points.len().min((first + BAND_TILES) * TILE);
        let tiles = all.sums.par_chunks_mut(rungs * width).enumerate().skip(first);
        let shares: Vec<Vec<f64>> = tiles
            .with_max_len(4)
            .map(|(tile, sums)| {
                // Within the band each pair is met from both ends, so no share is owed.
                let owed = tile >= first + BAND_TILES;
                let mut share = vec![0.0; if owed { band.len() * rungs } else { 0 }];
                let (band, owed) = (band.clone(), owed.then_some(&mut share));
                match &products {
                    Some(products) => products.add_kernels(band, tile, sums, owed),
                    None => points.add_kernels(band, tile, exponent, sums, owed),
                }
                share
            })
            .collect();
        let mut total = vec![0.0; band.len() * rungs];
        for share in shares {
            total.iter_mut().zip(share).for_each(|(sum, value)| *sum += value);
        }
        for (index, value) in total.into_iter().enumerate() {
            let at = all.at(band.start + index / rungs, index % rungs);
            all.sums[at] += value;
        }
    }
    all
}
