//! `kwik reward` and the demos of the choice models.
