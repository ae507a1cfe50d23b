//! Watertight ray queries on the CPU, straight on a blob's nodes.
//!
//! They follow the same rules as the GPU kernels, and agree with them within rounding.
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

mod frame;
mod tracer;
mod walk;

pub use bvh_format::{Blob, Error, Face, Hit, Ray, RayQuery, Work};
pub use tracer::CpuTracer;
