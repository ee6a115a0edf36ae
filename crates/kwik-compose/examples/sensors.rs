//! Stands in front of an expensive measurement, with a union inside a partition.
//!
//! Each of three sensors reads either a linear function of position or the distance to a beacon.

use kwik_compose::{Compose, Error, InputPartition, Union};
use kwik_core::{Accuracy, Distance, Learner, Linear, LinearClass};

fn measure(sensor: u32, x: f64, y: f64) -> f64 {
    match sensor {
        0 => 2.0 * x - y,
        1 => (x - 3.0).hypot(y - 4.0),
        _ => (x + 1.0).hypot(y),
    }
}

fn main() -> Result<(), Error> {
    let mut learner = InputPartition::new(3, Accuracy::new(0.001, 0.05)?, |sensor| {
        Union::within(sensor.epsilon(), 0.0, |each| {
            let linear = Linear::new(LinearClass::new(2, 10.0, 10.0)?, each, 0.0)?;
            Ok(vec![linear.boxed(), Distance::new(2, 10.0, each, 0.0)?.boxed()])
        })
    })?;
    let mut measurements = 0;
    for step in 0..10_000 {
        let (sensor, time) = (step % 3, f64::from(step));
        let (x, y) = (5.0 * time.sin(), 5.0 * (0.7 * time).cos());
        let input = (sensor, vec![x, y]);
        if !learner.predict(&input)?.is_known() {
            learner.observe(&input, &measure(sensor, x, y))?;
            measurements += 1;
        }
    }
    println!("{measurements} measurements for 10,000 readings; the bound is {}", learner.bound());
    Ok(())
}
