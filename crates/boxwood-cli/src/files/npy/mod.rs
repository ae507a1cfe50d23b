//! Rays and hits as NumPy files, a batch at a time.

mod header;
mod hits;
mod rays;

pub(crate) use hits::HitWriter;
pub(crate) use rays::{RayReader, Shape};
