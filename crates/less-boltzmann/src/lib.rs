//! Reward inference from choices that duplicate options do not mislead.
