//! Equations that every real state satisfies, such as `cos² + sin² = 1`.
//!
//! The learners have seen nothing off that surface, so an imagined state that drifts from it soon
//! meets nonsense. Each is moved back.

use crate::network::Scaling;
use crate::transitions::sample;

/// A term is determined by earlier ones if they leave less than this share of its sum of squares.
const LEFT_OVER: f64 = 1e-10;

/// Equations `c + sum (a_i z_i + b_i z_i²) = 0` in the standardised inputs `z`.
pub(super) struct Invariants {
    /// Each input that takes part, with its centre and its scale.
    axes: Vec<(usize, f64, f64)>,
    /// `c`, then `a_i` and `b_i` for each axis in turn.
    equations: Vec<Vec<f64>>,
}

impl Invariants {
    /// Finds them among the `eligible` inputs, by Gram-Schmidt on the terms.
    pub(super) fn new(
        states: &[&[f64]],
        scaling: &Scaling,
        eligible: impl Fn(usize) -> bool,
    ) -> Self {
        let states = sample(states, 1024);
        let axes =
            (0..scaling.inputs()).filter(|&axis| scaling.scale[axis] > 0.0 && eligible(axis));
        let axes: Vec<_> =
            axes.map(|axis| (axis, scaling.centre[axis], scaling.scale[axis])).collect();
        let terms = if states.len() >= 20 * axes.len() { 1 + 2 * axes.len() } else { 0 };
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();

        // A row holds a combination's value at each state, and then its coefficients.
        let (count, mut basis, mut equations) = (states.len(), Vec::<Vec<f64>>::new(), Vec::new());
        for term in 0..terms {
            let value = |state: &&[f64]| {
                let Some(&(axis, centre, scale)) = term.checked_sub(1).map(|t| &axes[t / 2]) else {
                    return 1.0;
                };
                ((state[axis] - centre) * scale).powi(2 - term as i32 % 2)
            };
            let mut row: Vec<_> = states.iter().map(value).collect();
            let size = dot(&row, &row);
            row.extend((0..terms).map(|other| f64::from(other == term)));
            for earlier in &basis {
                let share = dot(&row[..count], earlier) / dot(&earlier[..count], earlier);
                row.iter_mut().zip(earlier).for_each(|(entry, earlier)| *entry -= share * earlier);
            }
            if dot(&row[..count], &row) <= LEFT_OVER * size {
                equations.push(row.split_off(count));
            } else {
                basis.push(row);
            }
        }
        Self { axes, equations }
    }

    /// One step of Newton's method towards each equation.
    pub(super) fn restore(&self, state: &mut [f64]) {
        for equation in &self.equations {
            let terms = self.axes.iter().zip(equation[1..].as_chunks::<2>().0);
            let (mut error, mut squared_slope) = (equation[0], 1e-12);
            for (&(axis, centre, scale), [a, b]) in terms.clone() {
                let z = (state[axis] - centre) * scale;
                error += (a + b * z) * z;
                squared_slope += (a + 2.0 * b * z).powi(2);
            }
            for (&(axis, centre, scale), [a, b]) in terms {
                let z = (state[axis] - centre) * scale;
                state[axis] -= (error * (a + 2.0 * b * z) / squared_slope).clamp(-1.0, 1.0) / scale;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_returns_to_the_ellipse_and_a_free_input_stays() {
        let state = |t: f64| [50.0 + 9.0 * t.cos(), (0.37 * t).sin(), 0.01 * t.sin()];
        let states: Vec<_> = (0..200).map(|t| state(f64::from(t))).collect();
        let rows: Vec<_> = states.iter().map(|state| &state[..]).collect();
        let found =
            Invariants::new(&rows, &Scaling::of(rows.iter().copied(), &[true; 3]), |_| true);
        let mut drifted = [50.0 + 9.0 * 0.63, 0.5, 0.01 * 0.84];
        found.restore(&mut drifted);
        let radius = ((drifted[0] - 50.0) / 9.0).hypot(drifted[2] / 0.01);
        assert!((radius - 1.0).abs() < 2e-3 && (drifted[1] - 0.5).abs() < 1e-9, "{drifted:?}");
    }
}
