#![doc = include_str!("../README.md")]

// Ray set-up, the slab test and the watertight triangle test, as in `shaders/wgsl/geometry`.
mod instance;
mod ray;
mod rounding;
mod slab_test;
mod triangle;
mod triangle_precise;

// Traversal: its state, and a loop for each layout of the BVH.
mod binary;
mod traversal;
mod wide;

// The public queries.
mod all_hits;
mod closest_point;
mod inside;
mod overlap;
mod tracer;
mod visit;

pub use bvh_format::{self as format, Aabb, Blob, Error, Face, Hit, Ray, RayQuery, Work};
pub use closest_point::Nearest;
pub use overlap::Region;
pub use tracer::CpuTracer;
pub use visit::{Next, Primitive, Visitor};
