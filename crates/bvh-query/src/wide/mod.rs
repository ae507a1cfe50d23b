//! The BVH8 of a prepared tracer. With SIMD, one step tests eight boxes or four triangles.
//!
//! A traversal is inlined whole, to get the instruction set that was chosen at run time. On WebAssembly it
//! is not, since a debug build would then pass the limit of 50,000 locals in a function.

mod batch;
mod node;
mod prepare;
mod proximity;
mod ray_packet;
mod rays;
mod traverse;

pub(crate) use batch::FlatBatch;
pub(crate) use node::Node;
pub(crate) use prepare::tlas_nodes;

use bvh_format::Pages;
use bvh_format::collapse::NO_CHILD;
use bytemuck::{Pod, Zeroable};

/// Set in a link to a leaf, whose other bits are its packet or, in the TLAS, its placement.
/// Any other link is a node's index.
pub(crate) const LEAF: u32 = 1 << 31;
/// The link of an unused child, and the triangle number of an unused lane.
pub(crate) const EMPTY: u32 = NO_CHILD;

/// Up to four triangles. An unused lane has [`EMPTY`] for its number.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Packet {
    /// By axis, then corner, then triangle.
    corners: [[[f32; 4]; 3]; 3],
    numbers: [u32; 4],
}

/// The BVH8 of one BLAS, or of all of a blob's and its TLAS, in shared arrays.
pub(crate) struct Bvh8 {
    /// The nodes, and from `node_bytes` on the packets.
    memory: Pages,
    node_bytes: usize,
    /// Each mesh's root. A mesh of custom primitives has none, and uses the blob's binary BVH.
    roots: Vec<Option<u32>>,
    /// The root of the TLAS, or `None` for a flat blob.
    top: Option<u32>,
}

/// One BLAS of a [`Bvh8`].
pub(crate) struct WideBlas<'a> {
    nodes: &'a [Node],
    packets: &'a [Packet],
    root: u32,
}

impl Bvh8 {
    #[inline(always)]
    pub(crate) fn tlas(&self) -> Option<(&[Node], u32)> {
        Some((self.arrays().0, self.top?))
    }

    #[inline(always)]
    pub(crate) fn blas(&self, mesh: u32) -> Option<WideBlas<'_>> {
        let (nodes, packets) = self.arrays();
        Some(WideBlas { nodes, packets, root: (*self.roots.get(mesh as usize)?)? })
    }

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
