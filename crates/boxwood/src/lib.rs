//! Build a bounding volume hierarchy once, ship it as a file, and trace it on any GPU.
//!
//! ```no_run
//! use boxwood::{Blob, Quality, Tracer, wgpu};
//!
//! # fn example(device: wgpu::Device, queue: wgpu::Queue, mut encoder: wgpu::CommandEncoder,
//! #     rays: wgpu::Buffer, hits: wgpu::Buffer) -> Result<(), Box<dyn std::error::Error>> {
//! // Offline
//! let scene = boxwood::import("sponza.glb")?;
//! boxwood::bake(&scene, Quality::Best)?.save("sponza.bxw")?;
//!
//! // In the app
//! let bytes = std::fs::read("sponza.bxw")?;
//! let blob = Blob::open(&bytes)?;
//! let tracer = Tracer::new(&device, &queue, &blob)?;
//! tracer.closest_hits(&mut encoder, &rays, &hits)?;
//! # Ok(()) }
//! ```
//!
//! Each module is a crate that also works alone, behind a default feature of the module's name.

#[cfg(all(feature = "build", feature = "import"))]
mod bake;

#[cfg(all(feature = "build", feature = "import"))]
pub use bake::bake;
#[cfg(feature = "build")]
pub use bvh_build::{self as build, Builder, Geometry, Quality, Refitter, Settings};
pub use bvh_format::{self as format, Aabb, Blob, Face, Hit, Ray, RayQuery, Transform};
#[cfg(feature = "cpu")]
pub use bvh_query::{self as cpu, CpuTracer};
#[cfg(feature = "draw")]
pub use draw_sort as draw;
#[cfg(feature = "gpu")]
pub use gpu_trace::{self as gpu, DynamicScene, Kernel, Tracer, wgpu};
#[cfg(feature = "import")]
pub use mesh_import::{self as import, Scene, import};
