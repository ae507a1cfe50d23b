//! Samples a scene's distance field: over a volume, or in a plane as a picture.

mod grid;
mod slice;

pub(crate) use grid::Grid;
pub(crate) use slice::{Axis, Slice};
