//! Writes a learner, and lets the audit find out whether it keeps its promise.

use kwik_core::audit::rand::RngExt;
use kwik_core::audit::{Audit, Target};
use kwik_core::{Error, Learner, Prediction};

/// Learns the threshold at which a target on `0..=100` turns true.
struct Threshold {
    lowest: u32,
    highest: u32,
    /// Inputs this near the highest possible threshold are guessed to be past it.
    daring: u32,
}

impl Learner for Threshold {
    type Input = u32;
    type Output = bool;
    type Observation = bool;

    fn predict(&self, &input: &u32) -> Result<Prediction<bool>, Error> {
        Ok(if input < self.lowest {
            Prediction::Known(false)
        } else if input + self.daring >= self.highest {
            Prediction::Known(true)
        } else {
            Prediction::Unknown
        })
    }

    fn observe(&mut self, &input: &u32, &past: &bool) -> Result<(), Error> {
        if past {
            self.highest = self.highest.min(input);
        } else {
            self.lowest = self.lowest.max(input + 1);
        }
        Ok(())
    }

    fn bound(&self) -> u64 {
        100
    }
}

fn main() -> Result<(), Error> {
    for daring in [0, 1] {
        let report = Audit::exact().run(|random| {
            let threshold = random.random_range(0..=100);
            let target =
                Target::exact(|random| random.random_range(0..=100), move |x| *x >= threshold)
                    .between(|a: &u32, b| a.midpoint(*b));
            Ok((Threshold { lowest: 0, highest: 100, daring }, target))
        })?;
        println!("daring {daring}: {report}\n");
    }
    Ok(())
}
