//! The node layouts that are derived from a blob's binary BVH at upload.

pub(super) mod escape;
mod pairing;
#[cfg(feature = "std")]
pub(super) mod solids;
pub(super) mod wide;
pub(super) mod wide_leaves;
