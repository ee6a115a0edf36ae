//! `kwik learn` and the demos of the learners.
