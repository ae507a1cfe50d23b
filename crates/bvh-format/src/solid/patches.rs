//! Patches: the faces that are connected through edges with exactly two. They are disjoint sets
//! (union-find), in which each face also knows whether it is flipped against its parent.

use super::edges::{Link, LooseEdge, by_edge};
use crate::parallel::Threads;
use alloc::vec;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// For each face, twice its parent, plus 1 if it is flipped against that. A parent is never a later
/// face. Any number of threads may join patches at once.
pub(super) struct Patches(Vec<AtomicU32>);

impl Patches {
    /// A patch for each face.
    pub(super) fn new(face_count: usize, threads: Threads) -> Self {
        Self(threads.tabulate(face_count, |face| AtomicU32::new((face as u32) << 1)))
    }

    /// The patches that some links make, and the sides of the links that no orientation suits, as on
    /// a Möbius strip.
    pub(super) fn linked(
        links: &[Vec<Link>],
        faces: &[[u32; 3]],
        threads: Threads,
    ) -> (Self, Vec<LooseEdge>) {
        let patches = Self::new(faces.len(), threads);
        let twisted = threads.map(links, |links| {
            let failed = links
                .iter()
                .filter(|link| !patches.join(link.sides.map(|side| side / 3), link.disagrees));
            Vec::from_iter(
                failed.flat_map(|link| link.sides).map(|side| LooseEdge::of_side(faces, side)),
            )
        });
        // Which links those are depends on their order, so then they are taken one by one.
        match twisted.concat() {
            twisted if twisted.is_empty() || !threads.are_many() => (patches, twisted),
            _ => Self::linked(links, faces, threads.only_if(false)),
        }
    }

    /// The first face of a face's patch.
    pub(super) fn root(&self, face: u32) -> u32 {
        self.find(face) >> 1
    }

    /// Whether a face is flipped against that one.
    pub(super) fn is_flipped(&self, face: u32) -> bool {
        self.find(face) & 1 == 1
    }

    /// Twice the root, plus 1 if the face is flipped against it. This halves the path on its way.
    #[inline]
    fn find(&self, mut face: u32) -> u32 {
        let mut flip = 0;
        loop {
            let parent = self.0[face as usize].load(Relaxed);
            let grandparent = self.0[parent as usize >> 1].load(Relaxed) ^ (parent & 1);
            if grandparent == parent {
                return parent ^ flip;
            }
            self.0[face as usize].store(grandparent, Relaxed);
            flip ^= grandparent & 1;
            face = grandparent >> 1;
        }
    }

    /// Joins two faces' patches. Returns false if they are one already, and oriented otherwise.
    #[inline]
    pub(super) fn join(&self, faces: [u32; 2], disagrees: bool) -> bool {
        loop {
            let [a, b] = faces.map(|face| self.find(face));
            let flip = (a ^ b) & 1 ^ u32::from(disagrees);
            let [first, later] = [a.min(b) & !1, a.max(b) & !1];
            if first == later {
                return flip == 0;
            }
            // This fails if another thread has just given the root a parent.
            if self.0[later as usize >> 1]
                .compare_exchange(later, first | flip, Relaxed, Relaxed)
                .is_ok()
            {
                return true;
            }
        }
    }

    /// Joins the faces at each loose edge that has come to have exactly two.
    pub(super) fn join_pairs(&self, loose: &[LooseEdge]) {
        for sides in by_edge(loose) {
            if let [a, b] = sides {
                self.join([a.face, b.face], a.rises == b.rises);
            }
        }
    }

    /// Whether each face must be flipped, to face as most of its patch's `votes` do.
    pub(super) fn flips(&self, votes: &[f32], threads: Threads) -> Vec<bool> {
        let mut flips = threads.tabulate(votes.len(), |face| self.is_flipped(face as u32));
        if flips.contains(&true) {
            let mut balances = vec![0.0; votes.len()];
            for ((face, &vote), &is_flipped) in (0..).zip(votes).zip(&flips) {
                balances[self.root(face) as usize] +=
                    f64::from(if is_flipped { -vote } else { vote });
            }
            for (face, is_flipped) in (0..).zip(&mut flips) {
                *is_flipped = *is_flipped != (balances[self.root(face) as usize] < 0.0);
            }
        }
        flips
    }
}
