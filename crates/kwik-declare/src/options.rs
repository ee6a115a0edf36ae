//! The options that declare a structure.

use kwik_runtime::Input;
#[cfg(feature = "clap")]
use kwik_runtime::flags;
use serde::Deserialize;

/// What is known of how the environment moves. The certificate takes your word for it.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
#[non_exhaustive]
pub struct StructureOptions {
    /// Declare every outcome that can happen: state, action, next_state, reward, and a probability
    /// where it is known, or a die and a face where pairs share their chances
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = flags::KNOWN))]
    pub structure: Option<Input>,
    /// Past draws of the structure's dice: die, face and optionally count
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = flags::KNOWN))]
    pub rolls: Option<Input>,
    /// For states that are tuples, declare what each part depends on: variable, parent
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = flags::KNOWN))]
    pub parents: Option<Input>,
}
