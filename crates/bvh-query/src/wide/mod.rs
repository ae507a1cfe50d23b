//! The BVH8 of a prepared tracer. With SIMD, one step tests eight boxes or four triangles.
//!
//! A traversal is inlined whole, to get the instruction set that was chosen at run time. On WebAssembly it
//! is not, since a debug build would then pass the limit of 50,000 locals in a function.

mod points;
mod prepare;
mod rays;
mod traverse;

use bvh_format::Pages;
use bvh_format::collapse::NO_CHILD;
use bytemuck::{Pod, Zeroable};
use fearless_simd::Level;

/// Set in a link to a leaf, whose other bits are its packet or, in the TLAS, its placement.
/// Any other link is a node's index.
const LEAF: u32 = 1 << 31;
/// The link of an unused child, and the triangle number of an unused lane.
const EMPTY: u32 = NO_CHILD;

/// Eight children, as a structure of arrays. The rows are min x, max x, min y, max y, min z, max z,
/// and the bits of the links. The eighth row is spare, so that `% 8` can replace a bounds check.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Node([[f32; 8]; 8]);

impl Node {
    const LINK_ROW: usize = 6;

    #[inline(always)]
    fn links(&self) -> &[u32; 8] {
        bytemuck::cast_ref(&self.0[Self::LINK_ROW])
    }
}

/// Up to four triangles. An unused lane has [`EMPTY`] for its number.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
struct Packet {
    /// By axis, then corner, then triangle.
    corners: [[[f32; 4]; 3]; 3],
    numbers: [u32; 4],
}

/// The BVH8 of every BLAS and of the TLAS, in shared arrays.
pub(crate) struct Bvh8 {
    /// The instruction set to traverse with.
    level: Level,
    /// The nodes, and from `node_bytes` on the packets.
    memory: Pages,
    node_bytes: usize,
    /// Each mesh's root. A mesh of custom primitives has none, and uses the blob's binary BVH.
    roots: Vec<Option<u32>>,
    /// The root of the TLAS, or `None` for a flat blob.
    top: Option<u32>,
}

impl Bvh8 {
    #[inline(always)]
    fn arrays(&self) -> (&[Node], &[Packet]) {
        let (nodes, packets) = self.memory.split_at(self.node_bytes);
        (bytemuck::cast_slice(nodes), bytemuck::cast_slice(packets))
    }
}

/// The set bits of a mask, from the lowest.
#[inline(always)]
fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
