//! Bounding volume hierarchies as data.
//!
//! A [`Blob`] is a validated scene: trees of 32-byte [`Node`]s, the triangles under them, and
//! where they are placed. A build returns one, a `.bxw` file opens as one, and every tracer takes
//! one. The [`gpu`] module turns it into the bytes that the kernels bind, on any WebGPU.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let bytes = std::fs::read("sponza.bxw")?;
//! let blob = bvh_format::Blob::open(&bytes)?;
//! println!("{} triangles in {:?}", blob.triangle_count(), blob.bounds());
//! # Ok(()) }
//! ```

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(target_endian = "big")]
compile_error!("blobs are little-endian and are read in place");

mod aabb;
mod blob;
mod error;
pub mod gpu;
mod ray;
pub mod records;
mod transform;
mod tree;
mod triangle;

pub use aabb::Aabb;
#[cfg(feature = "serde")]
pub use blob::Description;
pub use blob::{Blob, InstanceView, MeshView};
pub use error::{Error, Fault};
pub use ray::{Face, Hit, Ray, RayQuery, Work};
pub use transform::Transform;
pub use tree::{Node, Tree};
pub use triangle::is_hittable;
