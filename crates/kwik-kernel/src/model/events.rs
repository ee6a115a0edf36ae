//! Yes-or-no events: whether a step ends the episode, and whether a state bars an action.

use rand::RngExt;

use crate::Generator;
use crate::network::{Adam, Network, Scaling};

const WIDTH: usize = 32;
/// A batch has this many rows with an event, and as many without.
const HALF_BATCH: usize = 32;

/// Logistic regression through a network, with an output for each event.
pub(super) struct Classifier(Network);

impl Classifier {
    /// Learns each row's events in `steps` batches, from the inputs that are `used`. It is `None` if
    /// no event has been seen.
    pub(super) fn fit(
        rows: &[(Vec<f64>, Vec<bool>)],
        used: &[bool],
        steps: usize,
        rng: &mut Generator,
    ) -> Option<Self> {
        let (with, without): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.1.contains(&true));
        let events = with.first()?.1.len();
        let without = if without.is_empty() { &with } else { &without };
        let scaling = Scaling::of(rows.iter().map(|row| &row.0[..]), used);
        let mut network = Network::new(scaling, WIDTH, events, rng);
        let mut adam = Adam::new(&network);
        // Endings are rare, so batches are balanced, and the odds are put right in the loss.
        let excess =
            if events == 1 { (without.len() as f32 / with.len() as f32).ln() } else { 0.0 };
        network.transform_outputs(1.0, -excess);
        for step in 0..steps {
            let draw = |place| match place {
                _ if events > 1 => &rows[rng.random_range(0..rows.len())],
                ..HALF_BATCH => with[rng.random_range(0..with.len())],
                _ => without[rng.random_range(0..without.len())],
            };
            let batch: Vec<_> = (0..2 * HALF_BATCH).map(draw).collect();
            let rate = 0.01 * (1.0 - step as f32 / steps as f32);
            adam.step(&mut network, batch.iter().map(|row| &row.0[..]), rate, |place, logits| {
                for (logit, &happened) in logits.iter_mut().zip(&batch[place].1) {
                    *logit = logistic(*logit + excess) - f32::from(happened);
                }
            });
        }
        Some(Self(network))
    }

    /// The chance of each event, for each of `rows` in turn.
    pub(super) fn chances(&self, rows: &[f64]) -> impl Iterator<Item = f64> + use<> {
        self.0.evaluate(rows).into_iter().map(|logit| f64::from(logistic(logit)))
    }
}

fn logistic(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit.clamp(-30.0, 30.0)).exp())
}
