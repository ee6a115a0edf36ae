//! Combinators that build KWIK learners from smaller ones.
