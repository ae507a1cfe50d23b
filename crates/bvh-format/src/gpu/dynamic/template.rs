//! One baked mesh in the wide layout, before it has a place in the buffers.

use super::super::contract::Vec4;
use super::super::contract::wide::{LEAF, NO_CHILD, ROTATION_BITS, TrianglePair, WideNode};
use super::super::destination::Cursor;
use super::super::layouts::wide::{Wide, WideArrays};
use super::super::layouts::wide_leaves::{self, LeafFormat};
use crate::dynamic::unsplit;
use crate::{Aabb, MeshView};
use alloc::vec;
use alloc::vec::Vec;
use bytemuck::{Pod, cast_slice_mut, zeroed_vec};

/// Until [`Self::relocate`], its links and items count from its own start.
#[derive(Default)]
pub(super) struct MeshTemplate {
    /// In breadth-first order, so that a refit can take a level at a time.
    pub(super) nodes: Vec<WideNode>,
    /// Each level's first node, and its count.
    pub(super) levels: Vec<Vec4>,
    pub(super) entries: Vec<Vec4>,
    pub(super) pairs: Vec<TrianglePair>,
    /// Each entry's four vertex indices, if the mesh can be refitted.
    pub(super) corners: Vec<Vec4>,
    pub(super) items: Vec<Vec4>,
}

impl MeshTemplate {
    pub(super) fn new(mesh: MeshView<'_>) -> Self {
        fn array<T: Pod>(bytes: u64) -> Vec<T> {
            zeroed_vec(bytes as usize / size_of::<T>())
        }
        let wide = Wide::plan_mesh(mesh, LeafFormat::Refittable);
        let sizes = wide.sizes();
        let mut nodes = array(sizes.nodes);
        let mut entries = array(sizes.entries);
        let mut pairs = array(sizes.pairs);
        let mut items = array(sizes.items);
        wide.write(WideArrays {
            nodes: Cursor::new([cast_slice_mut(&mut nodes)]),
            entries: Cursor::new([cast_slice_mut(&mut entries)]),
            pairs: Cursor::new([cast_slice_mut(&mut pairs)]),
            items: Cursor::new([cast_slice_mut(&mut items)]),
        });
        let moving = if mesh.check_refit().is_ok() { &entries[..] } else { &[] };
        let triangles = mesh.triangles();
        let corners = moving.iter().map(|&entry| wide_leaves::vertices(triangles, entry)).collect();
        let (nodes, levels) = breadth_first(&nodes);
        let mut template = Self { nodes, levels, entries, pairs, corners, items };
        if mesh.is_split() && !template.corners.is_empty() {
            template.drop_repeats_on_refit(mesh);
        }
        template
    }

    /// Gives each triangle a bad vertex in every pair but its [home](unsplit), so that a refit collapses
    /// it there. The tree keeps its shape, and so the scene keeps its buffers and its shader.
    fn drop_repeats_on_refit(&mut self, mesh: MeshView<'_>) {
        const BAD_VERTEX: u32 = u32::MAX;
        let children = self.nodes.iter().flat_map(|node| (0..4).map(move |slot| (node, slot)));
        let leaves =
            children.filter(|(node, slot)| (LEAF..NO_CHILD).contains(&node.children[*slot]));
        let references = leaves.flat_map(|(node, slot)| {
            let [min, max] = [0, 1].map(|side| node.planes.map(|axis| axis[side][slot]));
            let item = node.children[slot] - LEAF;
            let [first, _, second, _] = self.entries[item as usize / 2];
            // A lone triangle fills both halves of its entry. Of equal places, the first is the home.
            [(first, Aabb { min, max }, item), (second, Aabb { min, max }, item + 1)]
        });
        let homes = unsplit::homes(mesh, references);
        let pairs = self.entries.iter().zip(&mut self.corners).zip((0..).step_by(2));
        for ((&[first, _, second, _], corners), item) in pairs {
            match (homes[first as usize] == item, homes[second as usize] == item + 1) {
                (true, true) => {}
                (true, false) => corners[3] = BAD_VERTEX,
                (false, true) => corners[1] = BAD_VERTEX,
                (false, false) => corners[0] = BAD_VERTEX,
            }
        }
        self.items.as_flattened_mut()[..homes.len()].copy_from_slice(&homes);
    }

    /// Moves every index to the mesh's place in the scene. `part_shift` is added to each triangle's part.
    pub(super) fn relocate(&mut self, root: u32, first_entry: u32, part_shift: u32) {
        for link in self.nodes.iter_mut().flat_map(|node| &mut node.children) {
            *link += match *link {
                NO_CHILD => 0,
                LEAF.. => 2 * first_entry,
                _ => root,
            };
        }
        // Custom primitives have no pairs, and their entries no parts.
        for [_, first, _, second] in &mut self.entries[..self.pairs.len()] {
            *first = first.wrapping_add(part_shift << ROTATION_BITS);
            *second = second.wrapping_add(part_shift << ROTATION_BITS);
        }
        self.items.as_flattened_mut().iter_mut().for_each(|item| *item += 2 * first_entry);
    }
}

/// The nodes in breadth-first order, and each level's first node and count.
fn breadth_first(tree: &[WideNode]) -> (Vec<WideNode>, Vec<Vec4>) {
    let mut nodes = Vec::with_capacity(tree.len());
    nodes.push(tree[0]);
    let mut levels = vec![];
    let mut level = 0..1;
    while !level.is_empty() {
        for at in level.clone() {
            nodes[at].children = { nodes[at].children }.map(|link| match link {
                LEAF.. => link,
                _ => {
                    nodes.push(tree[link as usize]);
                    nodes.len() as u32 - 1
                }
            });
        }
        levels.push([level.start as u32, level.len() as u32, 0, 0]);
        level = level.end..nodes.len();
    }
    (nodes, levels)
}
