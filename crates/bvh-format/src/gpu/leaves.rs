//! The wide layout's primitives, which `leaves.wgsl` reads.
//!
//! Each pair of triangles, or each lone primitive, has an entry of one quad. An item is twice
//! the index of an entry, plus 1 for the second triangle of a pair.

use super::Quad;
use crate::{Aabb, Blob, MeshView};
use alloc::vec;
use alloc::vec::Vec;
use bytemuck::cast;
use core::ops::Range;

/// Set in the last word of the entry that ends a leaf of lone primitives.
const LAST: u32 = 1 << 31;
/// A triangle looks for its partner among this many that follow it.
const WINDOW: usize = 8;

/// For each corner of a triangle, what must be equal for another to share it.
type Corners = [[u32; 3]; 3];

/// How triangles are stored, from the fastest to the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// Two that share an edge are copied as four corners. The entry has, for each, its number and
    /// then its part times 4 plus the corner that was turned to the front.
    Paired,
    /// As `Paired`, but two share an edge only if they share its vertices, which may then move.
    Moving,
    /// The entry has where each corner starts among the words of the positions, then the number.
    Indexed,
    /// As `Indexed`, and a small subtree becomes one leaf.
    Merged,
}

impl Form {
    pub(super) const MERGED_SLOTS: usize = 8;

    pub(super) fn has_pairs(self) -> bool {
        matches!(self, Self::Paired | Self::Moving)
    }
}

pub(super) struct Leaves {
    pub(super) form: Form,
    pub(super) entries: Vec<Quad>,
    /// For each entry, by axis and then by corner, so that a ray loads the axes in its own order.
    /// The triangles are corners 0, 1, 2 and 0, 2, 3. With no second, corner 3 repeats corner 2.
    pub(super) pairs: Vec<[[f32; 4]; 3]>,
    /// For each triangle of the blob, an item that holds it. That leads from a hit to its corners.
    pub(super) items: Vec<u32>,
    /// The triangles of a leaf that are yet to be stored, in reverse.
    waiting: Vec<(u32, Corners)>,
}

impl Leaves {
    pub(super) fn new(blob: &Blob<'_>, form: Form) -> Self {
        let (slots, items) =
            (blob.sections().order.len(), vec![0; blob.sections().triangles.len()]);
        let pairs = Vec::with_capacity(if form.has_pairs() { slots } else { 0 });
        Self { form, entries: Vec::with_capacity(slots), pairs, items, waiting: Vec::new() }
    }

    /// Whether this mesh's entries are pairs.
    pub(super) fn pairs(&self, mesh: MeshView<'_>) -> bool {
        self.form.has_pairs() && !mesh.is_custom()
    }

    /// Stores the primitives of a leaf, and returns their entries.
    pub(super) fn push(&mut self, mesh: MeshView<'_>, primitives: &[u32]) -> Range<u32> {
        let first = self.entries.len();
        if self.pairs(mesh) {
            self.pairs.resize(first, [[0.0; 4]; 3]);
            let (positions, triangles) = (mesh.positions(), mesh.triangles());
            let moves = self.form == Form::Moving && mesh.check_refit().is_ok();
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
            self.entries[first + primitives.len() - 1][3] |= LAST;
        }
        first as u32..self.entries.len() as u32
    }

    fn push_lone(&mut self, mesh: MeshView<'_>, primitive: u32) {
        let mut starts = [0; 3];
        if let Some(vertices) = mesh.triangles().get(primitive as usize) {
            starts = vertices.map(|vertex| (mesh.record.positions.first + vertex).wrapping_mul(3));
            self.note_item(mesh, primitive, 0);
        }
        self.entries.push([starts[0], starts[1], starts[2], primitive]);
    }

    /// Stores a triangle, together with a waiting one that shares an edge if there is one.
    fn push_pair(&mut self, mesh: MeshView<'_>, triangle: u32, a: Corners) {
        let mut waiting = self.waiting.iter().enumerate().rev().take(WINDOW);
        let found = waiting.find_map(|(index, (_, b))| Some((index, shared_edge(&a, b)?)));
        let (other, [turn, other_turn]) = match found {
            Some((index, turns)) => (self.waiting.remove(index).0, turns),
            None => (triangle, [0, 0]),
        };
        let (positions, entry) =
            (mesh.positions(), [triangle, turn as u32, other, other_turn as u32]);
        let [a, b, c, d] = vertices(mesh.triangles(), entry);
        let at = |vertex: u32| positions[vertex as usize];
        let [a, b, c, d] = patched([at(a), at(b), at(c), at(d)]);
        self.pairs.push([
            [a[0], b[0], c[0], d[0]],
            [a[1], b[1], c[1], d[1]],
            [a[2], b[2], c[2], d[2]],
        ]);

        self.note_item(mesh, other, 1);
        self.note_item(mesh, triangle, 0);
        let tag = |triangle: u32, turn: usize| {
            let part = mesh.parts().partition_point(|part| part.primitives.first <= triangle) - 1;
            (mesh.record.parts.first + part as u32) << 2 | turn as u32
        };
        self.entries.push([triangle, tag(triangle, turn), other, tag(other, other_turn)]);
    }

    /// Notes that the next entry holds a triangle.
    fn note_item(&mut self, mesh: MeshView<'_>, triangle: u32, second: u32) {
        let item = (self.entries.len() as u32) << 1 | second;
        self.items[(mesh.record.triangles.first + triangle) as usize] = item;
    }

    /// The box around some pairs.
    pub(super) fn bounds(&self, pairs: Range<u32>) -> Aabb {
        let pairs = &self.pairs[pairs.start as usize..pairs.end as usize];
        Aabb::around(pairs.iter().flat_map(|[x, y, z]| (0..4).map(|k| [x[k], y[k], z[k]])))
    }
}

/// The four vertices of a pair, given its entry.
#[inline]
pub(super) fn vertices(triangles: &[[u32; 3]], [a, a_tag, b, b_tag]: Quad) -> Quad {
    let corner = |triangle: u32, tag: u32, at: u32| {
        triangles[triangle as usize][((tag & 3) + at) as usize % 3]
    };
    [corner(a, a_tag, 0), corner(a, a_tag, 1), corner(a, a_tag, 2), corner(b, b_tag, 2)]
}

/// Collapses each triangle of a pair that has a corner that is not finite, as `fit_pairs` does.
#[inline]
fn patched(corners @ [a, b, c, d]: [[f32; 3]; 4]) -> [[f32; 3]; 4] {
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

/// The corners to put first, so that the edge into `a`'s is the edge out of `b`'s, reversed.
fn shared_edge(a: &Corners, b: &Corners) -> Option<[usize; 2]> {
    // Bit `3 * i + j` says whether corner `i` of `a` is corner `j` of `b`. It takes no branch.
    let same = |i: usize, j: usize| (0..3).fold(true, |same, k| same & (a[i][k] == b[j][k]));
    let bits = (0..9).fold(0u32, |bits, at| bits | u32::from(same(at / 3, at % 3)) << at);
    let partner = |at: usize| (at / 3 + 2) % 3 * 3 + (at % 3 + 1) % 3;
    let edges = (0..9).fold(0, |edges, at| edges | (bits >> at & bits >> partner(at) & 1) << at);
    (edges != 0).then(|| edges.trailing_zeros() as usize).map(|at| [at / 3, at % 3])
}
