//! The subcommands.

mod acting;
mod completions;
mod demo;
mod learn;
mod reward;
mod select;

use clap::builder::StyledStr;
use kwik_jobs::Context;

#[derive(Debug, clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process makes one")]
pub(crate) enum Command {
    #[command(flatten)]
    Acting(acting::Command),
    Select(select::Args),
    Learn(learn::Args),
    #[command(subcommand)]
    Reward(reward::Command),
    #[command(subcommand)]
    Demo(demo::Demo),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn execute(self, context: &Context) -> anyhow::Result<()> {
        match self {
            Self::Acting(command) => command.execute(context),
            Self::Select(args) => select::execute(args, context),
            Self::Learn(args) => learn::execute(args, context),
            Self::Reward(command) => command.execute(context),
            Self::Demo(demo) => demo::execute(demo, context),
            Self::Completions(args) => completions::execute(&args, context),
        }
    }
}

/// Respells the help of `command` and those under it: `known_after` becomes `--known-after`.
pub(crate) fn spell_help(command: clap::Command) -> clap::Command {
    command.mut_subcommands(spell_help).mut_args(|flag| {
        let (short, long) = (flag.get_help().map(as_flags), flag.get_long_help().map(as_flags));
        let flag = short.into_iter().fold(flag, clap::Arg::help);
        long.into_iter().fold(flag, clap::Arg::long_help)
    })
}

fn as_flags(help: &StyledStr) -> String {
    let spell = |(place, part): (usize, &str)| match place % 2 {
        0 => part.to_owned(),
        _ if part.contains([' ', '-']) => format!("`{part}`"),
        _ => format!("--{}", part.replace('_', "-")),
    };
    help.to_string().split('`').enumerate().map(spell).collect()
}
