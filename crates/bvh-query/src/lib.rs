#![doc = include_str!("../README.md")]

// Ray set-up, the slab test and the watertight triangle test, as in `shaders/wgsl/geometry`.
mod instance;
mod ray;
mod rounding;
mod slab_test;
mod triangle;
mod triangle_precise;

// Traversal: the scene, the state of a ray, and a loop for each layout of the BVH.
mod binary;
mod live;
mod scene;
mod search;
mod traversal;
mod wide;

// The public queries.
mod all_hits;
mod among;
mod cast;
mod closest_point;
mod inside;
mod overlap;
mod tracer;
mod visit;

pub use among::Among;
pub use bvh_format::dynamic::Contents;
pub use bvh_format::solid::Topology;
pub use bvh_format::{
    self as format, Aabb, Blob, Error, Face, Hit, PointQuery, Ray, RayQuery, Work,
};
pub use cast::{Capsule, Contact};
pub use closest_point::Nearest;
pub use live::{CpuScene, PreparedAsset};
pub use overlap::Region;
pub use tracer::CpuTracer;
pub use visit::{Next, Primitive, Visitor};
