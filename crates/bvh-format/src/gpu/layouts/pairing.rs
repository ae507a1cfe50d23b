//! Finds the triangles of each leaf that share an edge, and so can be tested as a pair.

use crate::MeshView;
use crate::collapse::Piece;
use crate::simd::{best_level, load_point, transpose};
use alloc::vec::Vec;
use core::array::from_fn;
use fearless_simd::{dispatch, prelude::*, u32x4};

/// A triangle looks for its partner among this many that follow it.
const WINDOW: usize = 8;

/// Two triangles of a leaf, as the label of a [`Piece`].
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Pair {
    /// Their slots, counted from the leaf's first. A triangle with no partner is both.
    pub(super) slots: [u8; 2],
    /// For each triangle, two bits that name the corner to rotate to the front.
    rotations: u8,
}

impl Pair {
    #[inline(always)]
    pub(super) fn rotations(self) -> [u32; 2] {
        [self.rotations & 3, self.rotations >> 2 & 3].map(u32::from)
    }

    #[inline(always)]
    fn piece(self, count: u8) -> Piece {
        Piece { label: bytemuck::cast(self), count }
    }
}

/// `K` keys for each corner of a triangle, as rows for corners 0, 1, 2 and 0 again. Two triangles
/// share a corner if its keys are equal.
type Corners<const K: usize> = [[u32; 4]; K];

/// Pairs triangles up. A thread reuses its memory.
#[derive(Default)]
pub(super) struct Pairer {
    /// The vertex indices in each slot.
    indices: Vec<Corners<1>>,
    /// The first slot and the size of each leaf that is left with two or more single triangles.
    unfinished: Vec<(u32, u8)>,
    /// The positions in those leaves' slots.
    positions: Vec<Corners<3>>,
}

impl Pairer {
    /// Pairs the triangles in `order`, which leaves of these `sizes` take in turn. Equal vertex
    /// indices find most pairs, and are quick to fetch. With `by_position`, the rest are found too.
    pub(super) fn pair_up(
        &mut self,
        mesh: MeshView<'_>,
        by_position: bool,
        order: &[u32],
        sizes: &[u8],
        pieces: &mut [Piece],
    ) {
        let triangles = mesh.triangles();
        // Fetching comes first, with no branch on what is fetched, so that cache misses overlap.
        self.indices.clear();
        self.indices.extend(order.iter().map(|&triangle| {
            let [a, b, c] = triangles[triangle as usize];
            [[a, b, c, a]]
        }));
        dispatch!(best_level(), simd => {
            self.pair_by_index(simd, sizes, pieces);
            if by_position {
                self.pair_by_position(simd, mesh.positions(), pieces);
            }
        });
    }

    #[inline(always)]
    fn pair_by_index<S: Simd>(&mut self, simd: S, sizes: &[u8], pieces: &mut [Piece]) {
        self.unfinished.resize(sizes.len(), (0, 0));
        let mut unfinished = 0;
        let mut first = 0;
        for &size in sizes {
            let slots = first..first + usize::from(size);
            let count = pair_leaf(simd, &self.indices[slots.clone()], &mut pieces[slots.clone()]);
            self.unfinished[unfinished] = (first as u32, size);
            unfinished += usize::from(count > size.div_ceil(2));
            first = slots.end;
        }
        self.unfinished.truncate(unfinished);
    }

    #[inline(always)]
    fn pair_by_position<S: Simd>(&mut self, simd: S, positions: &[[f32; 3]], pieces: &mut [Piece]) {
        self.positions.clear();
        for &(first, size) in &self.unfinished {
            for &[[a, b, c, _]] in &self.indices[first as usize..][..size.into()] {
                let a = load_point(simd, positions, a);
                let [x, y, z, _] = transpose([
                    a,
                    load_point(simd, positions, b),
                    load_point(simd, positions, c),
                    a,
                ]);
                self.positions.push(bytemuck::cast([x.to_array(), y.to_array(), z.to_array()]));
            }
        }
        let mut rest = &self.positions[..];
        for &(first, size) in &self.unfinished {
            let corners;
            (corners, rest) = rest.split_at(size.into());
            pair_leaf(simd, corners, &mut pieces[first as usize..]);
        }
    }
}

/// Gives each triangle in turn the first free one that shares an edge with it. Returns the number
/// of pieces.
#[inline(always)]
fn pair_leaf<S: Simd, const K: usize>(simd: S, corners: &[Corners<K>], pieces: &mut [Piece]) -> u8 {
    // Most leaves have one or two triangles, which take no further branch.
    if let last @ ..=1 = corners.len() - 1 {
        let rotations =
            shared_edge(simd, &corners[0], &corners[last]) & (last as u8).wrapping_neg();
        let is_shared = u8::from(rotations != 0);
        let count = 1 + last as u8 - is_shared;
        pieces[last] = Pair { slots: [1, 1], rotations: 0 }.piece(0);
        pieces[0] = Pair { slots: [0, is_shared], rotations }.piece(count);
        return count;
    }
    // Bit `k` says whether the triangle `k` slots on is in a pair already.
    let mut taken = 0u32;
    let mut count = 0;
    for (slot, own) in corners.iter().enumerate() {
        if taken & 1 == 0 {
            let mut pair = Pair { slots: [slot as u8; 2], rotations: 0 };
            for (step, other) in (1..WINDOW + 1).zip(&corners[slot + 1..]) {
                let rotations = shared_edge(simd, own, other);
                if rotations != 0 && taken >> step & 1 == 0 {
                    taken |= 1 << step;
                    pair = Pair { slots: from_fn(|k| (slot + k * step) as u8), rotations };
                    break;
                }
            }
            pieces[usize::from(count)] = pair.piece(0);
            count += 1;
        }
        taken >>= 1;
    }
    pieces[0].count = count;
    count
}

/// If two triangles share an edge in opposite directions, their [`Pair::rotations`] with a higher
/// bit set; otherwise 0.
#[inline(always)]
fn shared_edge<S: Simd, const K: usize>(simd: S, a: &Corners<K>, b: &Corners<K>) -> u8 {
    // Lane `i` of `differences[turn]` compares corner `i` of `a` with corner `i + turn` of `b`.
    let mut differences = [u32x4::splat(simd, 0); 3];
    for (own, other) in a.iter().zip(b) {
        let own = u32x4::load_array_ref(simd, own);
        let other = u32x4::load_array_ref(simd, other);
        differences[0] |= own ^ other;
        differences[1] |= own ^ other.rotate_elements_left::<1>();
        differences[2] |= own ^ u32x4::load_array(simd, [other[2], other[0], other[1], other[2]]);
    }
    let mut matches = 0;
    for (turn, difference) in differences.into_iter().enumerate() {
        matches |= (difference.simd_eq(0).to_bitmask() as usize & 7) << (3 * turn);
    }
    EDGES[matches]
}

/// [`shared_edge`] by which corners match. Once both triangles are rotated, the edge runs from corner
/// 2 to 0 of the first, and from corner 0 to 1 of the second.
static EDGES: [u8; 512] = {
    /// Whether corner `i` of the first triangle is corner `j` of the second.
    const fn is_same(matches: usize, i: usize, j: usize) -> bool {
        matches >> ((j + 3 - i) % 3 * 3 + i) & 1 == 1
    }
    let mut table = [0; 512];
    let mut at = 0;
    while at < 512 * 9 {
        let matches = at / 9;
        let i = at % 9 / 3;
        let j = at % 3;
        if table[matches] == 0
            && is_same(matches, i, j)
            && is_same(matches, (i + 2) % 3, (j + 1) % 3)
        {
            table[matches] = (16 | j << 2 | i) as u8;
        }
        at += 1;
    }
    table
};
