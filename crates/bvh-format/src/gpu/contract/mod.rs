//! The structs and constants that Rust and WGSL share, each defined once.
//!
//! The WGSL repeats them in its `contract.wgsl` files, mostly with the prefix `Bxw` or `BXW_`.
//! A test in `boxwood-shaders` parses the WGSL with naga, and compares every offset, size and
//! value. The kernels also read the blob's own [records](crate::records), which that test checks too.
//!
//! You need this module only to write a kernel of your own. It changes with the kernels.

pub mod dynamic;
mod scene;
mod shape;
mod solid;
pub mod wide;

pub use scene::SceneUniform;
pub use shape::{Layout, Shape, Storage};
pub use solid::SolidRecord;

/// Four words, or 16 bytes: the unit in which kernels load, and count their addresses.
pub type Vec4 = [u32; 4];

/// The size of `T` in [`Vec4`]s.
pub const fn vec4s_of<T>() -> u32 {
    (size_of::<T>() / size_of::<Vec4>()) as u32
}

/// The low bits of [`EscapeNode::slots`](super::EscapeNode::slots) that hold a leaf's count.
pub const ESCAPE_COUNT_BITS: u32 = 8;

/// Every box of a BLAS is widened by this share of its coordinates, and of its longest side. That
/// keeps every ray that the triangle test would accept.
pub const BOX_MARGIN: f32 = 4.0 * f32::EPSILON;
