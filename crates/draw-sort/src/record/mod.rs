//! Turns sorted draws into graphics API calls, with no redundant state changes.

mod counters;
mod encoder;
mod recorder;
mod settings;
mod state;

pub use counters::{Count, Counters};
pub use encoder::{Encoder, Group, Mesh};
pub use recorder::Recorder;
pub use settings::{Batching, Rule, Settings};
