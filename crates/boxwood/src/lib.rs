#![doc = include_str!("../README.md")]

// A browser cannot block, so it has neither `Gpu` nor `AutoTracer`.
#[cfg(all(feature = "build", feature = "cpu", not(target_family = "wasm")))]
mod auto_tracer;
#[cfg(all(feature = "build", feature = "import"))]
mod bake;
#[cfg(all(feature = "gpu", not(target_family = "wasm")))]
mod device;
mod error;
mod load;
#[cfg(all(feature = "build", feature = "import"))]
mod warnings;
#[cfg(all(feature = "build", feature = "cpu"))]
mod world;
mod world_ray;

#[cfg(all(feature = "build", feature = "cpu", not(target_family = "wasm")))]
pub use auto_tracer::{AutoTracer, Processor, TraceOptions};
#[cfg(all(feature = "build", feature = "import"))]
pub use bake::{bake, bake_with};
#[cfg(all(feature = "gpu", not(target_family = "wasm")))]
pub use device::Gpu;
pub use error::Error;
#[cfg(all(feature = "build", feature = "import"))]
pub use load::{Loaded, load, load_with};
pub use load::{is_blob_file, load_blob};
#[cfg(all(feature = "build", feature = "import"))]
pub use warnings::{Warning, bake_warnings};
#[cfg(all(feature = "build", feature = "cpu"))]
pub use world::World;
pub use world_ray::{Sphere, WorldRay};

pub use boxwood_shaders as shaders;
#[cfg(feature = "build")]
pub use bvh_build::{self as build, Builder, Geometry, Quality, Refitter, Settings, recenter};
pub use bvh_format::dynamic::{Contents, MeshId};
pub use bvh_format::{
    self as format, Aabb, Affine, Blob, Face, Hit, PointQuery, Ray, RayQuery, Transform,
};
#[cfg(feature = "cpu")]
pub use bvh_query::{self as cpu, CpuScene, CpuTracer};
#[cfg(feature = "draw")]
pub use draw_sort as draw;
#[cfg(feature = "gpu")]
pub use gpu_trace::{self as gpu, DynamicScene, Kernel, Tracer, wgpu};
#[cfg(feature = "import")]
pub use mesh_import::{self as import, Scene, import};
