//! The `kwik` command.

fn main() {}
