//! Builds bounding volume hierarchies over triangles, boxes and whole scenes.
//!
//! The depth cap and the leaf limit always hold, and the same input and settings give the same
//! bytes on any thread count and instruction set.
//!
//! ```
//! use bvh_build::{Builder, Geometry, Quality};
//!
//! let positions = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
//! let quad = Geometry::indexed(&positions, &[0u16, 1, 2, 0, 2, 3])?;
//! let blob = Builder::new(Quality::Balanced).build(quad)?;
//! assert_eq!(blob.triangle_count(), 2);
//! # Ok::<(), bvh_build::Error>(())
//! ```

mod builder;
mod error;
mod geometry;
mod parallel;
mod progress;
mod scene;
mod settings;
mod tree;

pub use builder::{Builder, restore_geometry};
pub use bvh_format::{Aabb, Blob, Transform};
pub use error::Error;
pub use geometry::{Geometry, Index};
pub use scene::{Object, Refitter};
pub use settings::{Axes, Merge, Method, Quality, Settings};
