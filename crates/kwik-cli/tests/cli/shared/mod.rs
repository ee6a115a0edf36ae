//! What every command has in common.

mod command_line;
