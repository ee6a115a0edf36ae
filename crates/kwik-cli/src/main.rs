//! The `kwik` command.

mod commands;
mod env;
mod global;

use clap::Parser;

/// Learning that knows what it knows
#[derive(Debug, Parser)]
#[command(name = "kwik", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    global: global::Global,
}

fn main() -> anyhow::Result<()> {
    let cli = Cli::parse();
    cli.command.execute(&cli.global)
}
