//! The wide layout's primitives, which `leaves.wgsl` reads.
//!
//! Each pair of triangles, or each lone primitive, has an entry of one quad. An item is twice
//! the index of an entry, plus 1 for the second triangle of a pair.

use super::Quad;
use crate::{Aabb, Blob, MeshView};
use alloc::vec;
use alloc::vec::Vec;
use core::array::from_fn;
use core::ops::Range;

/// Set in the last word of the entry that ends a leaf of lone primitives.
const LAST: u32 = 1 << 31;
/// A triangle looks for its partner among this many that follow it.
const WINDOW: usize = 8;

type Corners = [[f32; 3]; 3];

/// How triangles are stored, from the fastest to the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// Two that share an edge are copied as four corners. The entry has, for each, its number and
    /// then its part times 4 plus the corner that was turned to the front.
    Paired,
    /// The entry has where each corner starts among the words of the positions, then the number.
    Indexed,
    /// As `Indexed`, and a small subtree becomes one leaf.
    Merged,
}

impl Form {
    pub(super) const MERGED_SLOTS: usize = 8;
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
        let pairs = Vec::with_capacity(if form == Form::Paired { slots } else { 0 });
        Self { form, entries: Vec::with_capacity(slots), pairs, items, waiting: Vec::new() }
    }

    /// Whether this mesh's entries are pairs.
    pub(super) fn pairs(&self, mesh: MeshView<'_>) -> bool {
        self.form == Form::Paired && !mesh.is_custom()
    }

    /// Stores the primitives of a leaf, and returns their entries.
    pub(super) fn push(&mut self, mesh: MeshView<'_>, primitives: &[u32]) -> Range<u32> {
        let first = self.entries.len();
        if self.pairs(mesh) {
            self.pairs.resize(first, [[0.0; 4]; 3]);
            self.waiting.extend(primitives.iter().rev().map(|&each| (each, mesh.corners(each))));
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
        let ((other, b), [turn, other_turn]) = match found {
            Some((index, turns)) => (self.waiting.remove(index), turns),
            None => ((triangle, a), [0, 0]),
        };
        let corners = [a[turn], a[(turn + 1) % 3], a[(turn + 2) % 3], b[(other_turn + 2) % 3]];
        self.pairs.push(from_fn(|axis| corners.map(|corner| corner[axis])));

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

/// The corners to put first, so that the edge into `a`'s is the edge out of `b`'s, reversed.
fn shared_edge(a: &Corners, b: &Corners) -> Option<[usize; 2]> {
    // Bit `3 * i + j` says whether corner `i` of `a` is corner `j` of `b`. It takes no branch.
    let same = |i: usize, j: usize| (0..3).fold(true, |same, k| same & (a[i][k] == b[j][k]));
    let bits = (0..9).fold(0u32, |bits, at| bits | u32::from(same(at / 3, at % 3)) << at);
    let partner = |at: usize| (at / 3 + 2) % 3 * 3 + (at % 3 + 1) % 3;
    let edges = (0..9).fold(0, |edges, at| edges | (bits >> at & bits >> partner(at) & 1) << at);
    (edges != 0).then(|| edges.trailing_zeros() as usize).map(|at| [at / 3, at % 3])
}
