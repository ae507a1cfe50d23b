//! What `draw-sort` promises.

mod keys;
mod lists;
mod model;
#[cfg(feature = "wgpu")]
mod pixels;
mod recording;
