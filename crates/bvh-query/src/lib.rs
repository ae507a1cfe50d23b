#![doc = include_str!("../README.md")]

mod all_hits;
mod crossing;
mod frame;
mod inside;
mod nearest;
mod overlap;
mod seams;
mod search;
mod tracer;
mod visit;
mod walk;
mod wide;

pub use bvh_format::{self as format, Aabb, Blob, Error, Face, Hit, Ray, RayQuery, Work};
pub use nearest::Nearest;
pub use overlap::Region;
pub use tracer::CpuTracer;
pub use visit::{Next, Primitive, Visitor};
