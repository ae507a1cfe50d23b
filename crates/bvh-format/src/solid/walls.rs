//! Finds the walls that touching solids share, as the cubes of a voxel model do.
//!
//! Each solid has its own copy of such a wall, and the two cancel. A face that was written for both
//! of its sides looks the same, but must count once. The surface around tells them apart.
//!
//! Take two cubes side by side, with some faces flipped. The wall has two copies where the other patches
//! have one, and each of its edges has three faces. Without it each has two, which is a closed surface.

use super::bodies::Bodies;
use super::edges::{LooseEdge, Repeat, by_edge};
use super::patches::Patches;
use crate::parallel::Threads;
use alloc::vec;
use alloc::vec::Vec;

/// What is known of a patch. It is kept at the patch's first face.
#[derive(Clone, Copy)]
struct Patch {
    /// The fewest copies that any of its faces has.
    copies: u32,
    has_reversed_copy: bool,
    /// Whether it has an edge that no other face shares.
    has_border: bool,
}

/// Makes the faces of each shared wall count no longer.
pub(super) fn remove(
    (patches, bodies): (&Patches, &Bodies),
    loose: &[LooseEdge],
    repeats: &[Repeat],
    counts: &mut [bool],
    threads: Threads,
) {
    let junctions = by_edge(loose).filter(|sides| sides.len() > 2);
    let roots = threads.tabulate(counts.len(), |face| patches.root(face as u32));
    let root = |side: &LooseEdge| roots[side.face as usize];
    let known = describe(&roots, loose, repeats, counts);

    let mut fewest_copies = vec![u32::MAX; roots.len()];
    for patch in junctions.clone().flatten().map(root) {
        let fewest = &mut fewest_copies[bodies.of_face[patch as usize] as usize];
        *fewest = known[patch as usize].copies.min(*fewest);
    }
    let may_be_wall = Vec::from_iter(known.iter().enumerate().map(|(patch, own)| {
        !own.has_border && own.copies / 2 >= fewest_copies[bodies.of_face[patch] as usize]
    }));

    // Walls that meet each other go or stay together. They go if fewer edges then have an odd number of faces.
    let walls_at = |sides: &'_ [LooseEdge]| {
        Vec::from_iter(sides.iter().map(root).filter(|&patch| may_be_wall[patch as usize]))
    };
    let meetings = Vec::from_iter(junctions.map(|sides| (sides.len(), walls_at(sides))));
    let groups = Patches::new(roots.len(), threads);
    for (_, walls) in &meetings {
        walls.iter().for_each(|&wall| _ = groups.join([walls[0], wall], false));
    }
    let mut gains = vec![0_i64; roots.len()];
    let mut is_two_sided = vec![false; roots.len()];
    for (faces, walls) in meetings.iter().filter(|(_, walls)| !walls.is_empty()) {
        let group = groups.root(walls[0]) as usize;
        gains[group] += (faces % 2) as i64 - ((faces - walls.len()) % 2) as i64;
        is_two_sided[group] |= walls.iter().any(|&wall| known[wall as usize].has_reversed_copy);
    }
    for (counts, &patch) in counts.iter_mut().zip(&roots) {
        let group = groups.root(patch) as usize;
        *counts &= gains[group] <= 0 || !is_two_sided[group];
    }
}

fn describe(roots: &[u32], loose: &[LooseEdge], repeats: &[Repeat], counts: &[bool]) -> Vec<Patch> {
    let unknown = Patch { copies: u32::MAX, has_reversed_copy: false, has_border: false };
    let mut known = vec![unknown; roots.len()];
    let mut copies = vec![1; roots.len()];
    for repeat in repeats {
        copies[repeat.first as usize] += copies[repeat.copy as usize];
        known[roots[repeat.first as usize] as usize].has_reversed_copy |= repeat.is_reversed;
    }
    for (face, &root) in roots.iter().enumerate().filter(|&(face, _)| counts[face]) {
        known[root as usize].copies = known[root as usize].copies.min(copies[face]);
    }
    for sides in by_edge(loose).filter(|sides| sides.len() == 1) {
        known[roots[sides[0].face as usize] as usize].has_border = true;
    }
    known
}
