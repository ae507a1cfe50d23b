#![doc = include_str!("../README.md")]

mod builder;
mod error;
mod geometry;
mod progress;
mod scene;
mod settings;
mod tree;

use bvh_format::parallel;

pub use builder::{Builder, restore_geometry};
pub use bvh_format::{self as format, Aabb, Blob, Transform};
pub use error::Error;
pub use geometry::{Geometry, Index};
pub use scene::{Object, OwnMesh, Refitter, origin_for, own_mesh, own_transform, recenter};
pub use settings::{Axes, Merge, Method, Quality, Settings};
