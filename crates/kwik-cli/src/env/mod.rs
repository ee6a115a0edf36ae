//! The ENV argument: built-in tasks, tables and child processes.
