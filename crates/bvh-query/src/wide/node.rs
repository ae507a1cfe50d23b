//! A node of the BVH8.

use super::EMPTY;
use bvh_format::Aabb;
use bvh_format::collapse::{EMPTY_PLANE, Planes};
use bytemuck::{Pod, Zeroable};
use std::array::from_fn;

/// Eight children, as a structure of arrays. The rows are min x, max x, min y, max y, min z, max z,
/// and the bits of the links. The eighth row is spare, so that `% 8` can replace a bounds check.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Node(pub(super) [[f32; 8]; 8]);

impl Node {
    const LINK_ROW: usize = 6;

    /// A node without children.
    pub(crate) const EMPTY: Self = {
        let min = [EMPTY_PLANE; 8];
        let max = [-EMPTY_PLANE; 8];
        Self([min, max, min, max, min, max, [f32::from_bits(EMPTY); 8], [0.0; 8]])
    };

    #[inline(always)]
    pub(super) fn set(&mut self, planes: &Planes<8>, links: [u32; 8]) {
        self.0[..Self::LINK_ROW].copy_from_slice(planes.as_flattened());
        self.0[Self::LINK_ROW] = bytemuck::cast(links);
    }

    #[inline(always)]
    pub(crate) fn links(&self) -> &[u32; 8] {
        bytemuck::cast_ref(&self.0[Self::LINK_ROW])
    }

    /// The place and the link of each child that is in use.
    pub(crate) fn children(&self) -> impl Iterator<Item = (usize, u32)> + use<> {
        (*self.links()).into_iter().enumerate().filter(|&(_, link)| link != EMPTY)
    }

    pub(crate) fn child_bounds(&self, child: usize) -> Aabb {
        Aabb {
            min: from_fn(|axis| self.0[2 * axis][child]),
            max: from_fn(|axis| self.0[2 * axis + 1][child]),
        }
    }

    /// The box around all its children.
    pub(crate) fn bounds(&self) -> Aabb {
        self.children().fold(Aabb::EMPTY, |all, (child, _)| all.union(&self.child_bounds(child)))
    }

    pub(crate) fn set_child(&mut self, child: usize, Aabb { min, max }: Aabb, link: u32) {
        for axis in 0..3 {
            self.0[2 * axis][child] = min[axis];
            self.0[2 * axis + 1][child] = max[axis];
        }
        bytemuck::cast_mut::<_, [u32; 8]>(&mut self.0[Self::LINK_ROW])[child] = link;
    }

    pub(crate) fn clear_child(&mut self, child: usize) {
        self.set_child(child, Self::EMPTY.child_bounds(0), EMPTY);
    }
}
