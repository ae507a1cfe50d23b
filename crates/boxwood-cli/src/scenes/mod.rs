//! Generated scenes, for commands that are given no mesh file.

pub(crate) mod garden;
#[cfg(feature = "view")]
pub(crate) mod plaza;
mod shape;
