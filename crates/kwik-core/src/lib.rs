//! Learners that answer accurately or say that they do not know.

mod accuracy;
mod check;
mod coin;
mod error;
mod hoeffding;
mod interval;
mod learner;
mod mean;

pub use accuracy::{Accuracy, Delta, Epsilon};
pub use coin::Coin;
pub use error::{Contradiction, Error};
pub use interval::{Interval, coin_interval};
pub use learner::{Learner, Prediction};
pub use mean::Mean;
