//! Watertight rays and proximity queries on the CPU, from the blob that a GPU traces.
//!
//! Rays follow the same rules as the GPU kernels, and agree with them within rounding.
//!
//! ```no_run
//! use bvh_query::{Blob, CpuTracer, Ray};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let bytes = std::fs::read("sponza.bxw")?;
//! let blob = Blob::open(&bytes)?;
//! let down = Ray::new([0.0, 10.0, 0.0], [0.0, -1.0, 0.0]);
//! if let Some(hit) = CpuTracer::new(&blob)?.closest_hit(&down) {
//!     println!("the floor is {} below", hit.t);
//! }
//! # Ok(()) }
//! ```

mod crossings;
mod frame;
mod nearest;
mod overlap;
mod search;
mod tracer;
mod visit;
mod walk;
mod wide;

pub use bvh_format::{Aabb, Blob, Error, Face, Hit, Ray, RayQuery, Work};
pub use nearest::Nearest;
pub use overlap::Region;
pub use tracer::CpuTracer;
pub use visit::{Next, Primitive, Visitor};
