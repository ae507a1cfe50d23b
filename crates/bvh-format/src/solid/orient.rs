//! Decides which of an object's faces count and which way each faces, and finds the boundary that is left.

use super::bodies::{Bodies, net_copies};
use super::edges::{Edges, LooseEdge, NO_FACE, Repeat, by_edge};
use super::patches::Patches;
use super::{polygons, walls};
use crate::parallel::Threads;
use crate::vector::{area_normal, corners_of, length, scaled};
use alloc::vec::Vec;

/// A two-sided face says little about which way its surface faces, so its vote has this weight.
const TWO_SIDED_VOTE: f32 = 1.0 / 1024.0;

pub(super) struct Orientation {
    /// For each face: 1 if it counts as written, -1 if it counts flipped, and else 0.
    pub(super) signs: Vec<i8>,
    /// The edges of those faces that do not cancel, each from one vertex to another.
    pub(super) boundary: Vec<[u32; 2]>,
    pub(super) repeat_count: usize,
}

impl Orientation {
    pub(super) fn new(
        faces: &[[u32; 3]],
        positions: &[[f32; 3]],
        edges: Edges,
        threads: Threads,
    ) -> Self {
        let Edges { links, loose, mut repeats } = edges;
        let normal = |face: usize| area_normal(corners_of(positions, faces[face]));
        let mut counts = threads.tabulate(faces.len(), |face| faces[face] != NO_FACE);
        let drop_copies = |counts: &mut [bool], repeats: &[Repeat]| {
            repeats.iter().for_each(|repeat| counts[repeat.copy as usize] = false);
        };
        drop_copies(&mut counts, &repeats);
        let (patches, mut twisted) = Patches::linked(&links, faces, threads);
        patches.join_pairs(&loose);

        // Dropping faces from a junction may leave it two, which then join their patches.
        let relink = |counts: &[bool]| {
            let left =
                Vec::from_iter(loose.iter().filter(|side| counts[side.face as usize]).copied());
            patches.join_pairs(&left);
            left
        };
        let mut as_written = None;
        if by_edge(&loose).any(|sides| sides.len() > 2) {
            let net = net_copies(&repeats, faces.len());
            let mut bodies =
                Bodies::new(&patches, (&links, &loose), &repeats, faces.len(), threads);
            repeats.extend(polygons::repeats(&patches, &loose, &counts));
            drop_copies(&mut counts, &repeats);
            let left = relink(&counts);
            if repeats.iter().any(|repeat| repeat.is_reversed) {
                bodies.refute_two_sided(&patches, &repeats, |face| {
                    let sign = if patches.is_flipped(face) { -1.0 } else { 1.0 };
                    counts[face as usize].then(|| scaled(normal(face as usize), sign))
                });
                walls::remove((&patches, &bodies), &left, &repeats, &mut counts, threads);
                relink(&counts);
            }
            as_written = Some((bodies, net));
        }

        let mut votes = threads.tabulate(faces.len(), |face| {
            if counts[face] { length(normal(face)) as f32 } else { 0.0 }
        });
        for repeat in repeats.iter().filter(|repeat| repeat.is_reversed) {
            votes[repeat.first as usize] *= TWO_SIDED_VOTE;
        }
        let flips = patches.flips(&votes, threads);
        let sign = |face: usize| i8::from(counts[face]) * if flips[face] { -1 } else { 1 };
        let mut signs = threads.tabulate(faces.len(), sign);

        // Edges list only the first of a triangle's copies, so in a sound body that stands for them all.
        let sound = |face: u32| as_written.as_ref().filter(|(bodies, _)| bodies.is_sound(face));
        let weight = |face: u32| {
            sound(face).map_or(signs[face as usize].into(), |(_, net)| net[face as usize])
        };
        twisted.sort_unstable();
        let boundary = [&loose, &twisted].map(|sides| net_edges(sides, weight)).concat();
        if as_written.is_some() {
            (0..)
                .zip(&mut signs)
                .filter(|(face, _)| sound(*face).is_some())
                .for_each(|(_, sign)| *sign = 1);
            for repeat in repeats.iter().filter(|repeat| sound(repeat.first).is_some()) {
                signs[repeat.copy as usize] = 1;
            }
        }
        Self { signs, boundary, repeat_count: repeats.len() }
    }
}

/// The edges that are left once those that run opposite ways have cancelled.
fn net_edges(loose: &[LooseEdge], weight: impl Fn(u32) -> i32) -> Vec<[u32; 2]> {
    let mut net = Vec::new();
    for sides in by_edge(loose) {
        let rising: i32 = sides.iter().map(|side| side.direction() * weight(side.face)).sum();
        let [low, high] = sides[0].ends;
        let edge = if rising > 0 { [low, high] } else { [high, low] };
        net.extend(core::iter::repeat_n(edge, rising.unsigned_abs() as usize));
    }
    net
}
