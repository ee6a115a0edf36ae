#![doc = include_str!("../README.md")]

mod episode_return;
pub mod figures;
pub mod refuted;

pub use episode_return::EpisodeReturn;
