//! Edge adjacency: which faces meet at each edge, and which faces repeat another.
//!
//! Each side of each face is put in a list at its lower vertex. All the sides of one edge are then in one
//! short list, and the lists can be read on any number of threads.

use crate::parallel::Threads;
use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Takes the place of a triangle that has no three distinct, finite corners.
pub(super) const NO_FACE: [u32; 3] = [u32::MAX; 3];
const END_OF_LIST: u32 = u32::MAX;
const VERTICES_PER_JOB: usize = 1 << 12;

/// A mesh's edges. Of the faces that have the same corners, only the first is at any.
#[derive(Default)]
pub(super) struct Edges {
    /// The edges that have exactly two faces, in runs.
    pub(super) links: Vec<Vec<Link>>,
    /// The sides of all other edges, sorted.
    pub(super) loose: Vec<LooseEdge>,
    pub(super) repeats: Vec<Repeat>,
}

/// The two sides of an edge. A side is three times its face, plus the corner that it starts at.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) sides: [u32; 2],
    /// Whether both run the same way, so that one of the faces must be flipped.
    pub(super) disagrees: bool,
}

/// One face's side of an edge that has no other face, or more than one other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LooseEdge {
    /// The lower vertex, and the higher.
    pub(super) ends: [u32; 2],
    pub(super) face: u32,
    /// Whether the face runs from the lower vertex to the higher.
    pub(super) rises: bool,
}

/// A face that has the corners of an earlier one.
#[derive(Clone, Copy)]
pub(super) struct Repeat {
    pub(super) first: u32,
    pub(super) copy: u32,
    pub(super) is_reversed: bool,
}

/// A side in the list of its lower vertex. Sorting brings an edge's sides together, and in those a face's copies.
#[derive(Clone, Copy)]
struct ListedSide {
    high: u32,
    opposite: u32,
    side: u32,
    rises: bool,
}

impl Edges {
    pub(super) fn new(faces: &[[u32; 3]], vertex_count: usize, threads: Threads) -> Self {
        let heads = threads.tabulate(vertex_count, |_| AtomicU32::new(END_OF_LIST));
        let next = threads.tabulate(faces.len(), |face| {
            let [a, b, c] = faces[face];
            let push = |corner: u32, low: u32| {
                let head = heads.get(low as usize);
                head.map_or(END_OF_LIST, |head| head.swap(3 * face as u32 + corner, Relaxed))
            };
            [push(0, a.min(b)), push(1, b.min(c)), push(2, c.min(a))]
        });
        let jobs = (0..vertex_count).step_by(VERTICES_PER_JOB);
        let found = threads.map(jobs, |first| {
            let vertices = first..vertex_count.min(first + VERTICES_PER_JOB);
            Self::at_vertices(vertices, faces, &heads, next.as_flattened())
        });
        let mut all = Self::default();
        all.loose.reserve_exact(found.iter().map(|own| own.loose.len()).sum());
        for Self { links, loose, repeats } in found {
            all.links.extend(links);
            all.loose.extend(loose);
            all.repeats.extend(repeats);
        }
        all
    }

    fn at_vertices(
        vertices: Range<usize>,
        faces: &[[u32; 3]],
        heads: &[AtomicU32],
        next: &[u32],
    ) -> Self {
        let mut found = Self::default();
        let mut links = Vec::with_capacity(3 * vertices.len());
        let mut list = Vec::new();
        for low in vertices {
            list.clear();
            let mut side = heads[low].load(Relaxed);
            while side != END_OF_LIST {
                let [from, to, opposite] = starting_at(faces, side);
                list.push(ListedSide { high: from.max(to), opposite, side, rises: from < to });
                side = next[side as usize];
            }
            list.sort_unstable_by_key(|own| {
                (u64::from(own.high) << 32 | u64::from(own.opposite), own.side)
            });
            list.dedup_by(|copy, first| {
                let is_repeat = (copy.high, copy.opposite) == (first.high, first.opposite);
                // A repeat shows at all three of its edges, and is noted at the lowest.
                if is_repeat && copy.opposite > copy.high {
                    let is_reversed = copy.rises != first.rises;
                    found.repeats.push(Repeat {
                        first: first.side / 3,
                        copy: copy.side / 3,
                        is_reversed,
                    });
                }
                is_repeat
            });
            for sides in list.chunk_by(|a, b| a.high == b.high) {
                match sides {
                    [a, b] => {
                        links.push(Link { sides: [a.side, b.side], disagrees: a.rises == b.rises })
                    }
                    _ => found.loose.extend(sides.iter().map(|own| LooseEdge {
                        ends: [low as u32, own.high],
                        face: own.side / 3,
                        rises: own.rises,
                    })),
                }
            }
        }
        found.links.push(links);
        found
    }
}

impl LooseEdge {
    /// 1 if it rises, and else -1.
    pub(super) fn direction(&self) -> i32 {
        if self.rises { 1 } else { -1 }
    }

    pub(super) fn of_side(faces: &[[u32; 3]], side: u32) -> Self {
        let [from, to, _] = starting_at(faces, side);
        Self { ends: [from.min(to), from.max(to)], face: side / 3, rises: from < to }
    }
}

/// The sides of each edge in turn.
pub(super) fn by_edge(sorted: &[LooseEdge]) -> impl Iterator<Item = &[LooseEdge]> + Clone {
    sorted.chunk_by(|a, b| a.ends == b.ends)
}

/// A face's vertices, from the one that a side starts at.
#[inline]
fn starting_at(faces: &[[u32; 3]], side: u32) -> [u32; 3] {
    let [a, b, c] = faces[side as usize / 3];
    let twice_round = [a, b, c, a, b];
    let start = side as usize % 3;
    [twice_round[start], twice_round[start + 1], twice_round[start + 2]]
}
