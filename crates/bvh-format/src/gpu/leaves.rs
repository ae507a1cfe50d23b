//! The wide layout's primitives, one for each slot of the meshes' trees.

use super::Quad;
use super::heap::padded;
use crate::{Blob, MeshView};
use alloc::vec;
use alloc::vec::Vec;

/// Set in the last word of each quad of a leaf's last primitive.
const LAST: u32 = 1 << 31;

/// How a triangle is stored. The last word of a primitive's first quad is always its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// A quad for each axis, so that a ray loads them in the order it needs. The last word of the
    /// second is its part.
    Copied,
    /// One quad, with where each corner starts among the words of the positions.
    Indexed,
}

impl Form {
    fn quads(self) -> usize {
        if self == Self::Copied { 3 } else { 1 }
    }

    /// The bytes of [`Self::primitives`], of [`slots_by_triangle`], and of the positions if needed.
    pub(super) fn bytes(self, blob: &Blob<'_>) -> u64 {
        let sections = blob.sections();
        let positions = if self == Self::Indexed { padded(&sections.positions) } else { 0 };
        let slots = u64::from(sections.scene.top.order.first) * self.quads() as u64;
        16 * (slots + sections.triangles.len().div_ceil(4) as u64) + positions
    }

    /// Every primitive, given the slots at which leaves end.
    pub(super) fn primitives(self, blob: &Blob<'_>, last_slots: &[u32]) -> Vec<Quad> {
        let mut quads = Vec::with_capacity(blob.sections().order.len() * self.quads());
        for mesh in blob.meshes() {
            for &primitive in mesh.tree().order() {
                quads.extend_from_slice(&self.primitive(mesh, primitive)[..self.quads()]);
            }
        }
        for &slot in last_slots {
            quads[slot as usize * self.quads()..][..self.quads()]
                .iter_mut()
                .for_each(|quad| quad[3] |= LAST);
        }
        quads
    }

    #[inline]
    fn primitive(self, mesh: MeshView<'_>, primitive: u32) -> [Quad; 3] {
        if mesh.is_custom() {
            return [[0, 0, 0, primitive]; 3];
        }
        if self == Self::Indexed {
            let vertices = mesh.triangles()[primitive as usize];
            let [a, b, c] = vertices.map(|vertex| 3 * (mesh.record.positions.first + vertex));
            return [[a, b, c, primitive]; 3];
        }
        let part = mesh.parts().partition_point(|part| part.primitives.first <= primitive) - 1;
        let tags = [primitive, mesh.record.parts.first + part as u32, 0];
        let [a, b, c] = mesh.corners(primitive);
        core::array::from_fn(|k| [a[k].to_bits(), b[k].to_bits(), c[k].to_bits(), tags[k]])
    }
}

/// For each triangle of the blob, a slot that holds it. That leads from a hit back to its corners.
pub(super) fn slots_by_triangle(blob: &Blob<'_>) -> Vec<u32> {
    let mut slots = vec![0; blob.sections().triangles.len()];
    for mesh in blob.meshes().filter(|mesh| !mesh.is_custom()) {
        let slots = &mut slots[mesh.record.triangles.range()];
        for (slot, &triangle) in (mesh.record.tree.order.first..).zip(mesh.tree().order()) {
            slots[triangle as usize] = slot;
        }
    }
    slots
}
