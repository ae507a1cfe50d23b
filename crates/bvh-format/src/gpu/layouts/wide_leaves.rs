//! Fills the wide layout's leaves, pairing up triangles that share an edge.
//! [`contract::wide`](super::super::contract::wide) describes entries, items and tags.

use super::super::contract::Vec4;
use super::super::contract::wide::{LAST_IN_LEAF, ROTATION_BITS, TrianglePair};
use crate::{Aabb, Blob, MeshView};
use alloc::vec;
use alloc::vec::Vec;
use bytemuck::cast;
use core::ops::Range;

/// A triangle looks for its partner among this many that follow it.
const PAIRING_WINDOW: usize = 8;

/// A key for each corner of a triangle. Two triangles share a corner if the keys are equal.
type CornerKeys = [[u32; 3]; 3];

/// How triangles are stored, from the fastest to the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in super::super) enum LeafFormat {
    /// Two that share an edge are copied as four corners. Corners are matched by position.
    Paired,
    /// As `Paired`, but corners are matched by vertex index, so that pairs survive a refit.
    Refittable,
    /// Each is a lone primitive that points to the blob's vertices.
    Indexed,
    /// As `Indexed`, and a small subtree becomes one leaf.
    Merged,
}

impl LeafFormat {
    pub(in super::super) const MERGED_SLOTS: usize = 8;

    pub(in super::super) fn has_pairs(self) -> bool {
        matches!(self, Self::Paired | Self::Refittable)
    }
}

pub(in super::super) struct Leaves {
    pub(in super::super) format: LeafFormat,
    pub(in super::super) entries: Vec<Vec4>,
    /// The corners of each entry, in the formats that have pairs.
    pub(in super::super) pairs: Vec<TrianglePair>,
    /// For each triangle of the blob, an item that holds it. That leads from a hit to its corners.
    pub(in super::super) items: Vec<u32>,
    /// The triangles of a leaf that are yet to be stored, in reverse.
    waiting: Vec<(u32, CornerKeys)>,
}

impl Leaves {
    pub(in super::super) fn new(blob: &Blob<'_>, format: LeafFormat) -> Self {
        let slots = blob.sections().order.len();
        let items = vec![0; blob.sections().triangles.len()];
        let pairs = Vec::with_capacity(if format.has_pairs() { slots } else { 0 });
        Self { format, entries: Vec::with_capacity(slots), pairs, items, waiting: Vec::new() }
    }

    /// Whether this mesh's entries are pairs.
    pub(in super::super) fn is_paired(&self, mesh: MeshView<'_>) -> bool {
        self.format.has_pairs() && !mesh.is_custom()
    }

    /// Stores the primitives of a leaf, and returns their entries.
    pub(in super::super) fn push(&mut self, mesh: MeshView<'_>, primitives: &[u32]) -> Range<u32> {
        let first = self.entries.len();
        if self.is_paired(mesh) {
            self.pairs.resize(first, [[0.0; 4]; 3]);
            let positions = mesh.positions();
            let triangles = mesh.triangles();
            let moves = self.format == LeafFormat::Refittable && mesh.check_refit().is_ok();
            let key =
                |vertex: u32| if moves { [vertex; 3] } else { cast(positions[vertex as usize]) };
            self.waiting.extend(primitives.iter().rev().map(|&triangle| {
                let [a, b, c] = triangles[triangle as usize];
                (triangle, [key(a), key(b), key(c)])
            }));
            while let Some((triangle, corners)) = self.waiting.pop() {
                self.push_pair(mesh, triangle, corners);
            }
        } else {
            primitives.iter().for_each(|&primitive| self.push_lone(mesh, primitive));
            self.entries[first + primitives.len() - 1][3] |= LAST_IN_LEAF;
        }
        first as u32..self.entries.len() as u32
    }

    fn push_lone(&mut self, mesh: MeshView<'_>, primitive: u32) {
        let mut starts = [0; 3];
        if let Some(vertices) = mesh.triangles().get(primitive as usize) {
            starts =
                vertices.map(|vertex| (mesh.record().positions.first + vertex).wrapping_mul(3));
            self.record_item(mesh, primitive, 0);
        }
        self.entries.push([starts[0], starts[1], starts[2], primitive]);
    }

    /// Stores a triangle, together with a waiting one that shares an edge if there is one.
    fn push_pair(&mut self, mesh: MeshView<'_>, triangle: u32, a: CornerKeys) {
        let mut waiting = self.waiting.iter().enumerate().rev().take(PAIRING_WINDOW);
        let found = waiting.find_map(|(index, (_, b))| Some((index, shared_edge(&a, b)?)));
        let (other, [rotation, other_rotation]) = match found {
            Some((index, rotations)) => (self.waiting.remove(index).0, rotations),
            None => (triangle, [0, 0]),
        };
        let positions = mesh.positions();
        let entry = [triangle, rotation as u32, other, other_rotation as u32];
        let [a, b, c, d] = vertices(mesh.triangles(), entry);
        let at = |vertex: u32| positions[vertex as usize];
        let [a, b, c, d] = without_non_finite([at(a), at(b), at(c), at(d)]);
        self.pairs.push([
            [a[0], b[0], c[0], d[0]],
            [a[1], b[1], c[1], d[1]],
            [a[2], b[2], c[2], d[2]],
        ]);

        self.record_item(mesh, other, 1);
        self.record_item(mesh, triangle, 0);
        let tag = |triangle: u32, rotation: usize| {
            let part = mesh.parts().partition_point(|part| part.primitives.first <= triangle) - 1;
            (mesh.record().parts.first + part as u32) << ROTATION_BITS | rotation as u32
        };
        self.entries.push([triangle, tag(triangle, rotation), other, tag(other, other_rotation)]);
    }

    /// Records that `triangle` is in the next entry, as its first (0) or `second` (1).
    fn record_item(&mut self, mesh: MeshView<'_>, triangle: u32, second: u32) {
        let item = (self.entries.len() as u32) << 1 | second;
        self.items[(mesh.record().triangles.first + triangle) as usize] = item;
    }

    /// The box around some pairs.
    pub(in super::super) fn bounds(&self, pairs: Range<u32>) -> Aabb {
        let pairs = &self.pairs[pairs.start as usize..pairs.end as usize];
        Aabb::around(pairs.iter().flat_map(|[x, y, z]| (0..4).map(|k| [x[k], y[k], z[k]])))
    }
}

/// The corner of its triangle that a tag says was rotated to the front.
pub(in super::super) fn rotation_of(tag: u32) -> u32 {
    tag % (1 << ROTATION_BITS)
}

/// The four vertex indices of a pair, given its entry.
#[inline]
pub(in super::super) fn vertices(triangles: &[[u32; 3]], [a, a_tag, b, b_tag]: Vec4) -> Vec4 {
    let corner = |triangle: u32, tag: u32, at: u32| {
        triangles[triangle as usize][(rotation_of(tag) + at) as usize % 3]
    };
    [corner(a, a_tag, 0), corner(a, a_tag, 1), corner(a, a_tag, 2), corner(b, b_tag, 2)]
}

/// Collapses each triangle of a pair that has a corner that is not finite, as `refit_pairs` does.
#[inline]
fn without_non_finite(corners @ [a, b, c, d]: [[f32; 3]; 4]) -> [[f32; 3]; 4] {
    let is_finite = |values: &[f32]| values.iter().fold(true, |all, value| all & value.is_finite());
    if is_finite(corners.as_flattened()) {
        return corners;
    }
    match corners.map(|corner| is_finite(&corner)) {
        [true, first, true, second] => {
            [a, if first { b } else { a }, c, if second { d } else { c }]
        }
        _ => [[0.0; 3]; 4],
    }
}

/// If two triangles share an edge, in opposite directions, the corner of each to rotate to the
/// front. The edge then runs from corner 2 to 0 of `a`, and from corner 0 to 1 of `b`.
fn shared_edge(a: &CornerKeys, b: &CornerKeys) -> Option<[usize; 2]> {
    // Bit `3 * i + j` says whether corner `i` of `a` is corner `j` of `b`. It takes no branch.
    let same = |i: usize, j: usize| (0..3).fold(true, |same, k| same & (a[i][k] == b[j][k]));
    let bits = (0..9).fold(0u32, |bits, at| bits | u32::from(same(at / 3, at % 3)) << at);
    let partner = |at: usize| (at / 3 + 2) % 3 * 3 + (at % 3 + 1) % 3;
    let edges = (0..9).fold(0, |edges, at| edges | (bits >> at & bits >> partner(at) & 1) << at);
    (edges != 0).then(|| edges.trailing_zeros() as usize).map(|at| [at / 3, at % 3])
}
