//! Scenes that change on the GPU, with no graphics library.
//!
//! List the meshes in [`Contents`], and make a [`Planner`] of them. Upload the
//! [`Packed`](super::Packed) that comes with it as any other, and each frame run its [`Planner::plan`] with the WGSL of
//! `boxwood_shaders::DYNAMIC`. `gpu_trace::DynamicScene` does all that on wgpu.

mod change;
mod contents;
mod error;
mod layout;
mod objects;
mod planner;
mod read_back;
mod steps;

pub use change::{Change, IndexFormat, Indices, Vertices};
pub use contents::{Contents, MeshId};
pub use error::Error;
pub use objects::Objects;
pub use planner::Planner;
pub use read_back::ReadBack;
pub use steps::{Dispatch, Plan, STEP_BYTES};
