//! The GPU layer: a blob as the bytes that the kernels bind, with no graphics library.
//!
//! [`Packed`] gives the buffers and a [`Shape`], and `boxwood-shaders` turns that shape into WGSL
//! that reads them. `gpu-trace` joins the two on wgpu, and an engine on any other WebGPU can do
//! the same.
//!
//! This layer sits on top of the rest of the crate. It uses only what is public there, and nothing
//! there uses it. A blob's bytes never change, while the bytes made here change with the kernels,
//! and must not be stored.
//!
//! | Module | Job |
//! |---|---|
//! | [`contract`] | every struct and constant that Rust and WGSL share |
//! | `layouts` | converts a binary BVH to the node layout of a kernel |
//! | `arena`, `packer` | lay the arrays out in buffers, within the device's limits |
//! | `destination`, `packed` | where those buffers are written: to the caller's memory, or to our own |
//! | [`dynamic`] | plans the passes that refit and build trees on the GPU |

mod arena;
pub mod contract;
mod destination;
pub mod dynamic;
mod layouts;
mod packed;
mod packer;

pub use contract::{Layout, Shape, Storage};
pub use destination::Destination;
pub use layouts::escape::{EscapeNode, escape_nodes};
pub use packed::{Buffer, Limits, Packed};
pub use packer::Packer;
