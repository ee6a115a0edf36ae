//! `kwik run` and `kwik certify`.
