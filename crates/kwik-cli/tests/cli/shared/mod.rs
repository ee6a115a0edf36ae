//! What every command has in common.

mod command_line;
#[cfg(unix)]
mod help;
#[cfg(unix)]
mod manual;
