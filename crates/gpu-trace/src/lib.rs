#![doc = include_str!("../README.md")]

mod batch;
mod bindings;
pub mod dynamic;
mod error;
mod grouping;
mod hardware;
mod hooks;
mod options;
mod pipelines;
mod points;
mod readback;
mod refill;
mod resources;
mod scene;
mod tracer;
mod tune;
mod work;

pub use boxwood_shaders::{self as shaders, Kernel, Shader};
pub use bvh_format::{
    self as format, Aabb, Blob, Face, Hit, PointQuery, Ray, RayQuery, Transform, Work,
};
pub use dynamic::DynamicScene;
pub use error::Error;
pub use hardware::HardwareFallback;
pub use hooks::Hooks;
pub use options::{Choice, Options};
pub use tracer::Tracer;
pub use tune::Tuning;
pub use wgpu;
