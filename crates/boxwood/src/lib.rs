#![doc = include_str!("../README.md")]

#[cfg(all(feature = "build", feature = "import"))]
mod bake;

#[cfg(all(feature = "build", feature = "import"))]
pub use bake::{bake, bake_with};
pub use boxwood_shaders as shaders;
#[cfg(feature = "build")]
pub use bvh_build::{self as build, Builder, Geometry, Quality, Refitter, Settings, recenter};
pub use bvh_format::{self as format, Aabb, Blob, Face, Hit, Ray, RayQuery, Transform};
#[cfg(feature = "cpu")]
pub use bvh_query::{self as cpu, CpuTracer};
#[cfg(feature = "draw")]
pub use draw_sort as draw;
#[cfg(feature = "gpu")]
pub use gpu_trace::{self as gpu, DynamicScene, Kernel, Tracer, wgpu};
#[cfg(feature = "import")]
pub use mesh_import::{self as import, Scene, import};
