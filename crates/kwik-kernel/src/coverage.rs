//! The region that real states have been seen in.
//!
//! A learner that has only seen rewards of 0 believes in 0 everywhere. So a state is known only if
//! it is also near one that was seen.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::Generator;
use crate::network::Scaling;
use crate::transitions::sample;

const MOST_LANDMARKS: usize = 512;
/// The least radius, in standard deviations.
const LEAST_RADIUS: f64 = 0.25;

/// Balls around a few real states, which together hold nearly all the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coverage {
    /// What a difference in each input is multiplied by.
    scale: Vec<f64>,
    radius: f64,
    landmarks: Vec<Vec<f64>>,
}

impl Coverage {
    /// Gonzalez's farthest-first traversal.
    pub(crate) fn new(states: &[&[f64]], scaling: &Scaling) -> Self {
        let states = sample(states, 8192);
        let mut cover = Self { scale: scaling.scale.clone(), radius: 0.0, landmarks: Vec::new() };
        let mut squares = vec![f64::INFINITY; states.len()];
        while let Some((far, square)) = squares.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))
        {
            if square.sqrt() <= LEAST_RADIUS || cover.landmarks.len() == MOST_LANDMARKS {
                // The margin is for states like those seen, which the sample left out.
                cover.radius = 1.2 * square.sqrt().max(LEAST_RADIUS);
                break;
            }
            for (square, state) in squares.iter_mut().zip(&states) {
                *square = square.min(cover.squared_distance(state, states[far]));
            }
            cover.landmarks.push(states[far].to_vec());
        }
        cover
    }

    pub(crate) fn contains(&self, state: &[f64]) -> bool {
        let square = self.radius * self.radius;
        self.landmarks().any(|landmark| self.squared_distance(state, landmark) <= square)
    }

    pub(crate) fn landmarks(&self) -> impl Iterator<Item = &[f64]> {
        self.landmarks.iter().map(Vec::as_slice)
    }

    /// A real state, drawn about evenly from the region. There must be one.
    pub(crate) fn draw(&self, rng: &mut Generator) -> &[f64] {
        &self.landmarks[rng.random_range(0..self.landmarks.len())]
    }

    pub(crate) fn has_inputs(&self, inputs: usize) -> bool {
        self.scale.len() == inputs && self.landmarks().all(|landmark| landmark.len() == inputs)
    }

    fn squared_distance(&self, from: &[f64], to: &[f64]) -> f64 {
        from.iter().zip(to).zip(&self.scale).map(|((a, b), scale)| ((a - b) * scale).powi(2)).sum()
    }
}
