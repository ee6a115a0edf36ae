//! `kwik solve`, `kwik export` and the kinds of environment.
