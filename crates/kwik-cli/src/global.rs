//! Flags that every command takes.

#[derive(Debug, clap::Args)]
pub(crate) struct Global {
    /// Print one JSON value on standard output, and nothing else
    #[arg(long, global = true)]
    pub(crate) json: bool,
}
