//! Watertight ray tracing in compute shaders, on your own wgpu device.
//!
//! It needs no feature of the device, and works within WebGPU's default limits.
//!
//! ```no_run
//! use gpu_trace::{Blob, Tracer, wgpu};
//!
//! # fn frame(device: wgpu::Device, queue: wgpu::Queue, mut encoder: wgpu::CommandEncoder,
//! #     rays: wgpu::Buffer, hits: wgpu::Buffer, bytes: Vec<u8>) -> Result<(), gpu_trace::Error> {
//! let blob = Blob::open(&bytes)?;
//! let tracer = Tracer::new(&device, &queue, &blob)?;
//! tracer.closest_hits(&mut encoder, &rays, &hits)?;
//! # Ok(()) }
//! ```

mod batch;
pub mod dynamic;
mod error;
mod grouping;
mod hooks;
mod options;
mod pipelines;
mod readback;
mod resources;
mod scene;
mod tracer;
mod tune;
mod work;

pub use boxwood_shaders::{Kernel, Shader};
pub use bvh_format::{Blob, Face, Hit, Ray, RayQuery, Work};
pub use dynamic::DynamicScene;
pub use error::Error;
pub use hooks::Hooks;
pub use options::{Choice, Options};
pub use tracer::Tracer;
pub use tune::Tuning;
pub use wgpu;
