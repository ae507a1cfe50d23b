//! Bodies: the patches that are connected through *junctions*, the edges with more than two faces.
//!
//! Solids that touch or overlap on a grid make such a body, with many repeated faces. Those are no
//! damage, and dropping them would join patches of different solids. So a body whose faces already
//! close each other, with their copies counted, is *sound*, and counts as it was written.

use super::edges::{Link, LooseEdge, Repeat, by_edge};
use super::patches::Patches;
use crate::parallel::Threads;
use crate::vector::{Vector, length, weighted_sum};
use alloc::vec;
use alloc::vec::Vec;

pub(super) struct Bodies {
    /// For each face, the first face of its body.
    pub(super) of_face: Vec<u32>,
    /// Whether the body that starts at each face is sound.
    is_sound: Vec<bool>,
}

impl Bodies {
    /// `repeats` are those of single triangles.
    pub(super) fn new(
        patches: &Patches,
        (links, loose): (&[Vec<Link>], &[LooseEdge]),
        repeats: &[Repeat],
        face_count: usize,
        threads: Threads,
    ) -> Self {
        let joined = Patches::new(face_count, threads);
        let junctions = by_edge(loose).filter(|sides| sides.len() > 2);
        for sides in junctions.clone() {
            sides.iter().for_each(|side| {
                _ = joined.join([sides[0].face, side.face].map(|face| patches.root(face)), false)
            });
        }
        let of_face = threads.tabulate(face_count, |face| joined.root(patches.root(face as u32)));
        let mut is_sound = vec![false; face_count];
        junctions.for_each(|sides| is_sound[of_face[sides[0].face as usize] as usize] = true);

        let net = net_copies(repeats, face_count);
        let mut refute = |face: u32| is_sound[of_face[face as usize] as usize] = false;
        for link in links.iter().flatten() {
            let [a, b] = link.sides.map(|side| net[side as usize / 3]);
            if a != if link.disagrees { -b } else { b } {
                refute(link.sides[0] / 3);
            }
        }
        for sides in by_edge(loose) {
            let sum: i32 =
                sides.iter().map(|side| side.direction() * net[side.face as usize]).sum();
            // The edge of a hole has one face.
            if sum != 0 && sides.len() > 1 {
                refute(sides[0].face);
            }
        }
        Self { of_face, is_sound }
    }

    /// A two-sided solid closes itself too, but to nothing. Unlike a shared wall, it has a patch of
    /// cancelled faces that wraps around. This finds the bodies with such a patch unsound.
    ///
    /// `normal` gives the area normal of each face that counts, as its patch orients it.
    pub(super) fn refute_two_sided(
        &mut self,
        patches: &Patches,
        repeats: &[Repeat],
        normal: impl Fn(u32) -> Option<Vector>,
    ) {
        let net = net_copies(repeats, self.of_face.len());
        let cancelled = (0..net.len() as u32).filter(|&face| net[face as usize] == 0);
        let mut normals =
            Vec::from_iter(cancelled.filter_map(|face| Some((patches.root(face), normal(face)?))));
        normals.sort_by_key(|&(patch, _)| patch);
        for own in normals.chunk_by(|a, b| a.0 == b.0) {
            let sum = own
                .iter()
                .fold([0.0; 3], |sum, &(_, normal)| weighted_sum([sum, normal], [1.0; 2]));
            if 2.0 * length(sum) < own.iter().map(|&(_, normal)| length(normal)).sum() {
                self.is_sound[self.of_face[own[0].0 as usize] as usize] = false;
            }
        }
    }

    pub(super) fn is_sound(&self, face: u32) -> bool {
        self.is_sound[self.of_face[face as usize] as usize]
    }
}

/// For each face that is the first of its copies: how many of those face its way, less those that do not.
pub(super) fn net_copies(repeats: &[Repeat], face_count: usize) -> Vec<i32> {
    let mut net = vec![1; face_count];
    for repeat in repeats {
        let copies = net[repeat.copy as usize];
        net[repeat.first as usize] += if repeat.is_reversed { -copies } else { copies };
    }
    net
}
