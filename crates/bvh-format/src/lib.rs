#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(target_endian = "big")]
compile_error!("blobs are little-endian and are read in place");

mod aabb;
mod affine;
mod array;
#[cfg(feature = "std")]
mod atomic_file;
mod blob;
pub mod collapse;
pub mod dynamic;
mod error;
mod pages;
pub mod parallel;
mod point;
mod ray;
pub mod records;
pub mod refit;
pub mod simd;
#[cfg(feature = "std")]
pub mod solid;
mod transform;
mod tree;
mod triangle;
#[cfg(feature = "std")]
mod vector;

// A separate layer: it uses only what the modules above make public, and they never use it.
pub mod gpu;

pub use aabb::Aabb;
pub use affine::Affine;
pub use array::Array;
#[cfg(feature = "std")]
pub use atomic_file::AtomicFile;
#[cfg(feature = "serde")]
pub use blob::Description;
pub use blob::{Blob, InstanceView, MeshView};
/// For the bytes of rays, hits and records.
pub use bytemuck;
pub use error::{Error, Fault};
pub use pages::Pages;
pub use point::PointQuery;
pub use ray::{Face, Hit, Ray, RayQuery, Work};
pub use transform::Transform;
pub use tree::{Node, Tree, placed_bounds};
pub use triangle::is_hittable;
