//! Finds polygons that are repeated with another triangulation.
//!
//! A quad that is written for both of its sides, as `1 2 3 4` and `4 3 2 1`, is cut along one diagonal
//! in front and the other behind. No triangle then repeats another. But both patches have the same
//! outline, and no vertex within it.

use super::edges::{LooseEdge, Repeat};
use super::patches::Patches;
use alloc::vec::Vec;

/// A repeat for each face of a later copy of a polygon. Its `first` is a face of the earliest copy.
pub(super) fn repeats(patches: &Patches, loose: &[LooseEdge], counts: &[bool]) -> Vec<Repeat> {
    // Each patch's outline, and its faces, in runs by patch.
    let mut sides = Vec::from_iter(loose.iter().map(|side| (patches.root(side.face), side)));
    sides.sort_by_key(|&(patch, _)| patch);
    let mut sizes = alloc::vec![0; counts.len()];
    let faces = (0..counts.len() as u32).filter(|&face| counts[face as usize]);
    faces.clone().for_each(|face| sizes[patches.root(face) as usize] += 1);
    let is_polygon = |outline: &&[(u32, _)]| {
        outline.len() > 3 && outline.len() == sizes[outline[0].0 as usize] + 2
    };
    let mut polygons = Vec::from_iter(sides.chunk_by(|a, b| a.0 == b.0).filter(is_polygon));
    polygons.sort_by(|a, b| ends(a).cmp(ends(b)));

    let mut copies = Vec::new();
    for same in polygons.chunk_by(|a, b| ends(a).eq(ends(b))) {
        let (first, first_side) = same[0][0];
        copies.extend(
            same[1..].iter().map(|own| (first, own[0].0, own[0].1.rises != first_side.rises)),
        );
    }
    if copies.is_empty() {
        return Vec::new();
    }
    let mut members = Vec::from_iter(faces.map(|face| (patches.root(face), face)));
    members.sort_unstable();
    let faces_of = |patch: u32| {
        let start = members.partition_point(|member| member.0 < patch);
        members[start..][..sizes[patch as usize]].iter().map(|member| member.1)
    };
    let pair_up = |(first, copy, is_reversed)| {
        faces_of(first).zip(faces_of(copy)).map(move |(first, copy)| Repeat {
            first,
            copy,
            is_reversed,
        })
    };
    copies.into_iter().flat_map(pair_up).collect()
}

fn ends(outline: &[(u32, &LooseEdge)]) -> impl Iterator<Item = [u32; 2]> {
    outline.iter().map(|(_, side)| side.ends)
}
