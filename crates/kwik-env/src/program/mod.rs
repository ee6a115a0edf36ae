//! Environments that speak the protocol of `docs/protocol.md`, in a child process or in this one.

mod bridge;
mod copies;
mod declaration;
mod instance;
mod launcher;
mod messages;
mod numbering;
mod openings;
mod pool;
mod session;
mod starts;
mod table;

pub use bridge::BRIDGE;
pub use declaration::Number;
pub use instance::ProgramInstance;
pub(super) use launcher::{Launcher, ProgramKind};
pub use numbering::MetStates;
pub(super) use numbering::Numbering;
pub use openings::Opening;
pub use pool::Program;
pub use session::{Reply, Responder};
pub(super) use table::fetch_table;
