//! Scenes that change on the GPU, with no graphics library: BLAS refits, and BLAS and TLAS builds
//! by PLOC.
//!
//! List the meshes in [`Contents`], and make a [`Planner`] of them. Upload the
//! [`Packed`](super::Packed) that comes with it as any other, and each frame run its [`Planner::plan`] with the WGSL of
//! `boxwood_shaders::DYNAMIC`. `gpu_trace::DynamicScene` does all that on wgpu.

mod arrays;
mod change;
mod contents;
mod error;
mod objects;
mod plan;
mod planner;
mod read_back;
mod schedule;

pub use change::{Change, IndexFormat, Indices, Vertices};
pub use contents::{Contents, MeshId};
pub use error::Error;
pub use objects::Objects;
pub use plan::{Dispatch, Plan, STEP_BYTES};
pub use planner::Planner;
pub use read_back::ReadBack;
