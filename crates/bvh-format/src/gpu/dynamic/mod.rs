//! Keeps a [`Contents`] on the GPU, with no graphics library: streaming, BLAS refits, and BLAS and
//! TLAS builds by PLOC.
//!
//! Make a [`Planner`] of the contents. Upload the [`Packed`](super::Packed) that comes with it as any
//! other, and each frame run its [`Planner::plan`] with the WGSL of `boxwood_shaders::DYNAMIC`.
//! `gpu_trace::DynamicScene` does all that on wgpu.
//!
//! | File | Job |
//! |---|---|
//! | `planner`, `plan`, `schedule` | turn what has changed into dispatches |
//! | `mirror` | records what the buffers hold, and finds what to upload |
//! | `memory`, `heap` | give each mesh its room, and take it back |
//! | `template` | converts one baked mesh |
//! | `read_back` | makes a blob of a tree that the GPU built |

mod change;
mod heap;
mod memory;
mod mirror;
mod plan;
mod planner;
mod read_back;
mod room;
mod schedule;
mod template;

pub use crate::dynamic::{Contents, Error, MeshId};
pub use change::{Change, IndexFormat, Indices, Vertices};
pub use plan::{Dispatch, Move, Plan, Rebinding, STEP_BYTES};
pub use planner::Planner;
pub use read_back::ReadBack;
pub use room::Room;
