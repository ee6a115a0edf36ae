#![doc = include_str!("../README.md")]

mod bins;
#[cfg(feature = "clap")]
mod flags;
mod function_policy;
mod known_rewards;
mod label_list;
mod labels;
mod map;
mod names;
pub mod objective;
pub mod option_names;
mod policy_array;
mod policy_file;
mod sparse;
mod task;
mod unlisted;

pub use bins::{Bins, Cuts, read_action_bins, read_cuts};
#[cfg(feature = "clap")]
pub use flags::parse_bounds;
pub use function_policy::{FunctionPolicy, Interface, View};
pub use known_rewards::{KnownRewards, range_of};
pub use label_list::{LabelList, in_order, pairs};
pub use labels::{DieLabels, Forms, Labels};
pub use map::Map;
pub use names::{Names, plain_number};
pub use objective::{Episodic, ObjectiveFigures, ObjectiveOptions};
pub use policy_array::Places;
pub use policy_file::{Choices, read_policy};
pub use sparse::SparseTable;
pub use task::start_weights;
pub use task::{Goal, Task, check_size, finish, model_memory};
pub use unlisted::{NamedPolicy, label_of, numbers_in};
