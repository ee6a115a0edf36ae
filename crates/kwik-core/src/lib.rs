//! Learners that answer accurately or say that they do not know.
//!
//! In the KWIK ("knows what it knows") protocol of Li, Littman and Walsh, a [`Learner`] meets
//! inputs chosen by an adversary. It must answer within `epsilon` of the target or say
//! [`Prediction::Unknown`], and only then does it get an observation. Its
//! [`bound`](Learner::bound) limits how often that happens.
//!
//! ```
//! use kwik_core::{Epsilon, Learner, Linear, LinearClass, Prediction};
//!
//! let class = LinearClass::new(2, 10.0, 10.0)?;
//! let mut learner = Linear::new(class, Epsilon::new(1e-6)?, 0.0)?;
//! let mut observations = 0;
//! for step in 0..1000 {
//!     let input = [f64::from(step).sin(), 1.0];
//!     let truth = 3.0 * input[0] - 2.0;
//!     match learner.predict(&input)? {
//!         Prediction::Known(answer) => assert!((answer - truth).abs() <= 1e-6),
//!         Prediction::Unknown => {
//!             learner.observe(&input, &truth)?;
//!             observations += 1;
//!         }
//!     }
//! }
//! assert_eq!(observations, 2);
//! # Ok::<(), kwik_core::Error>(())
//! ```
//!
//! | target | observations | learner |
//! |---|---|---|
//! | any function on finitely many inputs | exact | [`Memorize`] |
//! | one of finitely many hypotheses | exact | [`Enumeration`] |
//! | near one of finitely many hypotheses | exact | [`MisspecifiedEnumeration`] |
//! | linear | exact, or with a bounded error | [`Linear`] |
//! | linear | noisy | [`NoisyLinear`] |
//! | nearly linear | exact or noisy | [`MisspecifiedLinear`] |
//! | the distance to an unknown point | exact, or with a bounded error | [`Distance`] |
//! | smooth | exact, or with a bounded error | [`Kernel`] |
//! | smooth | noisy | [`NoisyKernel`] |
//! | smooth, with nothing declared and nothing promised | exact or noisy | [`TunedKernel`] |
//! | of bounded slope | exact, or with a bounded error | [`Lipschitz`] |
//! | a probability | flips | [`Coin`], [`EarlyCoin`] |
//! | a distribution | rolls | [`Dice`] |
//! | an expected value | noisy | [`Mean`] |
//!
//! [`audit`] checks any learner against its promise. The `kwik-compose` crate builds larger
//! learners from these, and saves any of them.

// For kwik-compose, which words its refusals in the same way.
mod accuracy;
pub mod audit;
#[doc(hidden)]
pub mod check;
mod coin;
mod dice;
mod enumeration;
mod error;
mod interval;
mod kernel;
pub mod labels;
mod learner;
mod linear;
mod lipschitz;
mod mean;
mod memorize;
mod sample_size;
mod tuned;
mod vector;

pub use accuracy::{Accuracy, Delta, Epsilon};
pub use coin::{Coin, EarlyCoin, coin_interval};
pub use dice::Dice;
pub use enumeration::{Enumeration, MisspecifiedEnumeration};
pub use error::{Contradiction, Error};
pub use interval::Interval;
pub use kernel::{Kernel, KernelClass, NoisyKernel};
pub use learner::{Learner, Prediction};
pub use linear::{
    Distance, FreeLinear, FreeNoisyLinear, Linear, LinearClass, MisspecifiedLinear, NoisyLinear,
};
pub use lipschitz::Lipschitz;
pub use mean::Mean;
pub use memorize::Memorize;
pub use tuned::{Tolerance, TunedKernel};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
