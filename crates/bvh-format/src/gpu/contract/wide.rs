//! The wide layout: a BVH4 whose leaves are triangle pairs.
//!
//! Each triangle pair, or each lone primitive, has a leaf *entry* of one [`Vec4`]:
//!
//! | Entry of | Holds |
//! |---|---|
//! | a pair | for each triangle, its number and its *tag*: `part << ROTATION_BITS`, plus the corner that was rotated to the front |
//! | a lone primitive | where each corner starts among the words of the positions, then its number and perhaps [`LAST_IN_LEAF`] |
//!
//! An *item* names one primitive: twice the index of its entry, plus 1 for the second of a pair.

use super::Vec4;
pub use crate::collapse::{EMPTY_PLANE, NO_CHILD};
use crate::records::MeshRecord;
use bytemuck::{Pod, Zeroable};

/// A node with four children, in 112 bytes. Padded to 128 it is slower, probably because more
/// lanes then meet in one bank of the cache.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct WideNode {
    /// The children's boxes: by axis, then min or max, then child. So a ray can load its near
    /// planes by the signs of its direction.
    pub planes: [[[f32; 4]; 2]; 3],
    /// A link to each child: a node's index, [`PLACEMENT`] plus a placement's index, [`LEAF`] plus
    /// the leaf's first item, or [`NO_CHILD`].
    pub children: Vec4,
}

impl WideNode {
    /// The most nodes that a stack entry can tell apart.
    pub const MAX_COUNT: usize = 1 << (32 - PENDING_BITS);

    /// A node without children.
    pub const EMPTY: Self =
        Self { planes: [[[EMPTY_PLANE; 4], [-EMPTY_PLANE; 4]]; 3], children: [NO_CHILD; 4] };
}

/// The four corners of two triangles that share an edge, by axis and then by corner, so that a ray
/// can load the axes in its own order.
///
/// The triangles are corners 0, 1, 2 and 0, 2, 3. With no second one, corner 3 repeats corner 2.
pub type TrianglePair = [[f32; 4]; 3];

/// The low bits of a link hold an index, and the two above them its kind.
pub const LINK_INDEX_BITS: u32 = 30;
/// Marks a link to a placement, which is a leaf of the TLAS.
pub const PLACEMENT: u32 = 1 << LINK_INDEX_BITS;
/// Marks a link to a leaf of a BLAS.
pub const LEAF: u32 = 2 << LINK_INDEX_BITS;
/// The low bits of a stack entry list the children still to visit. The node's index is above them.
pub const PENDING_BITS: u32 = 8;
/// The low bits of a tag, which say how the triangle's corners were rotated.
pub const ROTATION_BITS: u32 = 2;
/// Set in the last word of the entry that ends a leaf of lone primitives.
pub const LAST_IN_LEAF: u32 = 1 << 31;
/// The word of a mesh record in which this layout keeps the mesh's radius, as `f32` bits. It
/// replaces the count of slots, which the `wide` kernel does not need.
pub const MESH_RADIUS_WORD: u32 = core::mem::offset_of!(MeshRecord, tree.order.count) as u32 / 4;
