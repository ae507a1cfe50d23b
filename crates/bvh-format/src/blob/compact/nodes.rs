//! Packs nodes as their differences from a refit.
//!
//! The *shape* is each node's count, which in preorder gives every index. A leaf's box is predicted
//! from its triangles, and an inner node's from its children. Only a plane that differs is stored,
//! as after spatial splits (SBVH). All sums are on integers, so that no processor rounds differently.

use super::damaged;
use super::streams::{Reader, Writer, unzigzag, zigzag};
use crate::records::{Sections, TreeRecord};
use crate::simd::{best_level, load_point};
use crate::{Error, Node};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use fearless_simd::{dispatch, i32x4, prelude::*};

/// In a node's mask, bits 0 to 5 say which planes are stored. This one says that its right child is.
const RIGHT_CHILD: u8 = 1 << 6;
/// This many of the planes last stored on each axis are kept to refer to.
const RECENT: usize = 16;
/// The triangles under this many nodes are fetched at once, so that cache misses overlap.
const NODES_PER_FETCH: usize = 256;

/// The minimum and maximum corners of a box, as [`key`]s. The fourth lanes hold anything.
type Keys = [[i32; 4]; 2];

/// Turns the bits of an `f32` into an integer that sorts as it does, or back again.
#[inline(always)]
fn key(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

fn keys_of(node: &Node) -> Keys {
    bytemuck::cast::<_, Keys>(*node).map(|corner| corner.map(key))
}

/// The values that the planes of one block last had. Many leaves end at the plane of one spatial split.
#[derive(Default)]
struct RecentPlanes([[i32; RECENT]; 3]);

impl RecentPlanes {
    /// What a plane is stored relative to: with a `reference` of 0 its prediction, and else a recent plane.
    fn base(&self, axis: usize, reference: u8, predicted: i32) -> i32 {
        let recent = usize::from(reference).checked_sub(1).and_then(|at| self.0[axis].get(at));
        recent.copied().unwrap_or(predicted)
    }

    /// Moves a plane to the front, in place of its reference or else of the oldest. One that is
    /// close to its prediction is no split's, and is not kept.
    fn remember(&mut self, axis: usize, reference: u8, residual: u32, plane: i32) {
        if reference != 0 || residual >= 256 {
            let replaced = usize::from(reference).wrapping_sub(1) % RECENT;
            self.0[axis].copy_within(..replaced, 1);
            self.0[axis][0] = plane;
        }
    }

    /// The reference that stores `plane` in the fewest bits, and the residual from it.
    fn cheapest(&self, axis: usize, predicted: i32, plane: i32) -> (u8, u32) {
        let with = |reference| {
            (reference, zigzag(plane.wrapping_sub(self.base(axis, reference, predicted)) as u32))
        };
        // Naming a recent plane costs bits of its own, and a chance match would spoil the list.
        let bits = |&(reference, residual): &(u8, u32)| {
            32 - residual.leading_zeros() + 10 * u32::from(reference != 0)
        };
        (0..=RECENT as u8).map(with).min_by_key(bits).unwrap_or(with(0))
    }
}

/// The indices of a mask's planes: the corner, and the axis.
fn planes_in(mask: u8) -> impl Iterator<Item = (usize, usize)> {
    let mut mask = mask & (RIGHT_CHILD - 1);
    core::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some((bit / 3, bit % 3))
    })
}

/// A tree, with its triangles if it has any.
struct TreeGeometry<'a> {
    record: TreeRecord,
    triangles: &'a [[u32; 3]],
    positions: &'a [[f32; 3]],
}

/// What is expected of a node, before its stored planes are applied.
struct Prediction {
    keys: Keys,
    /// `None` for a right child that is beyond the block.
    index: Option<u32>,
    count: u8,
}

/// Predicts the nodes of a blob from its other sections, which need not be valid.
pub(super) struct Predictor<'a> {
    trees: Vec<TreeGeometry<'a>>,
    order: &'a [u32],
    shape: &'a [u8],
    block_size: usize,
    /// For each block, the number of slots up to its end.
    slot_ends: Vec<u64>,
}

impl<'a> Predictor<'a> {
    pub(super) fn new(sections: &'a Sections<'_>, shape: &'a [u8], block_size: usize) -> Self {
        let meshes = sections.meshes.iter().map(|mesh| TreeGeometry {
            record: mesh.tree,
            triangles: sections.triangles.get(mesh.triangles.range()).unwrap_or_default(),
            positions: sections.positions.get(mesh.positions.range()).unwrap_or_default(),
        });
        let top = TreeGeometry { record: sections.scene.top, triangles: &[], positions: &[] };
        let slot_ends = shape.chunks(block_size).scan(0, |end, counts| {
            *end += slots_of(counts) as u64;
            Some(*end)
        });
        let trees = meshes.chain([top]).collect();
        Self { trees, order: &sections.order, shape, block_size, slot_ends: slot_ends.collect() }
    }

    /// Checks what predicting relies on: that the trees take the nodes in turn, and the leaves the slots.
    pub(super) fn check(&self) -> Result<(), Error> {
        let node_count = self.trees.iter().try_fold(0, |next, tree| {
            let nodes = tree.record.nodes.range();
            (nodes.start == next).then_some(nodes.end)
        });
        let slot_count = self.slot_ends.last().copied().unwrap_or(0);
        let fits = node_count == Some(self.shape.len()) && slot_count == self.order.len() as u64;
        fits.then_some(())
            .ok_or(damaged("has a shape that does not match the trees and their slots"))
    }

    pub(super) fn pack(&self, block: usize, nodes: &[Node], writer: &mut Writer) {
        let mut masks = vec![0; nodes.len()];
        let mut references = Vec::new();
        let mut residuals = Vec::new();
        let mut recent = RecentPlanes::default();
        self.walk(block, |at, predicted| {
            let keys = keys_of(&nodes[at]);
            for (corner, axis) in planes_in(u8::MAX) {
                let plane = keys[corner][axis];
                if plane != predicted.keys[corner][axis] {
                    let (reference, residual) =
                        recent.cheapest(axis, predicted.keys[corner][axis], plane);
                    recent.remember(axis, reference, residual, plane);
                    masks[at] |= 1 << (3 * corner + axis);
                    references.push(reference);
                    residuals.push(residual);
                }
            }
            if predicted.index.is_none() {
                masks[at] |= RIGHT_CHILD;
                references.push(0);
                residuals.push(nodes[at].index);
            }
            keys
        });
        writer.bytes(&masks);
        writer.bytes(&references);
        writer.gamma_coded(&residuals);
    }

    pub(super) fn unpack(
        &self,
        block: usize,
        nodes: &mut [Node],
        reader: &mut Reader<'_>,
    ) -> Result<(), Error> {
        let mut masks = vec![0; nodes.len()];
        reader.bytes(&mut masks)?;
        let mut references = vec![0; masks.iter().map(|mask| mask.count_ones() as usize).sum()];
        reader.bytes(&mut references)?;
        if masks.iter().fold(0, |all, mask| all | mask) > 127
            || references.iter().any(|&each| usize::from(each) > RECENT)
        {
            return Err(damaged("has a mask or a reference that means nothing"));
        }
        let mut stored = references.iter().copied().zip(reader.gamma_coded(references.len())?);
        let mut recent = RecentPlanes::default();
        self.walk(
            block,
            #[inline(always)]
            |at, Prediction { mut keys, index, count }| {
                let mut index = index.unwrap_or(0);
                if masks[at] != 0 {
                    for ((corner, axis), (reference, residual)) in
                        planes_in(masks[at]).zip(&mut stored)
                    {
                        let plane = &mut keys[corner][axis];
                        *plane = recent
                            .base(axis, reference, *plane)
                            .wrapping_add(unzigzag(residual) as i32);
                        recent.remember(axis, reference, residual, *plane);
                    }
                    if masks[at] & RIGHT_CHILD != 0 {
                        index = stored.next().map_or(0, |(_, right)| right);
                    }
                }
                let corner =
                    |[x, y, z, _]: [i32; 4], word: u32| [key(x), key(y), key(z), word as i32];
                nodes[at] = bytemuck::cast([corner(keys[0], index), corner(keys[1], count.into())]);
                keys
            },
        );
        Ok(())
    }

    /// Calls `visit` with each node's place in a block and its prediction, from the last node to the
    /// first. `visit` returns the node's true box.
    #[inline(always)]
    fn walk(&self, block: usize, mut visit: impl FnMut(usize, Prediction) -> Keys) {
        let start = block * self.block_size;
        let end = self.shape.len().min(start + self.block_size);
        let trees_before =
            self.trees.partition_point(|tree| tree.record.nodes.range().end <= start);
        let trees_begun = self.trees.partition_point(|tree| tree.record.nodes.range().start < end);
        let mut next_slot = self.slot_ends[block] as usize;
        let mut slot_boxes = Vec::new();
        // The subtrees that wait for their parent, as their box and their root.
        let mut waiting: Vec<(Keys, u32)> = Vec::new();
        dispatch!(best_level(), simd => for tree in self.trees[trees_before..trees_begun].iter().rev() {
            let all = tree.record.nodes.range();
            let mut node = all.end.min(end);
            waiting.clear();
            for counts in self.shape[all.start.max(start)..node].rchunks(NODES_PER_FETCH) {
                let first_slot = next_slot - slots_of(counts);
                tree.fetch_boxes(simd, &self.order[first_slot..next_slot], &mut slot_boxes);
                for &count in counts.iter().rev() {
                    node -= 1;
                    let slots = next_slot - usize::from(count) - first_slot..next_slot - first_slot;
                    next_slot -= usize::from(count);
                    let (keys, index) = if count > 0 {
                        let index = (next_slot as u32).wrapping_sub(tree.record.order.first);
                        (leaf_box(simd, &slot_boxes, slots), Some(index))
                    } else {
                        let left = waiting.pop().unwrap_or_default().0;
                        match waiting.pop() {
                            Some((right, root)) => (union(simd, &left, &right), Some(root)),
                            None => (left, None),
                        }
                    };
                    let keys = visit(node - start, Prediction { keys, index, count });
                    waiting.push((keys, (node - all.start) as u32));
                }
            }
        });
    }
}

fn slots_of(counts: &[u8]) -> usize {
    counts.iter().map(|&count| u32::from(count)).sum::<u32>() as usize
}

impl TreeGeometry<'_> {
    /// The box of the triangle in each of `slots`, or zeros where there is no such triangle.
    #[inline(always)]
    fn fetch_boxes<S: Simd>(&self, simd: S, slots: &[u32], boxes: &mut Vec<Keys>) {
        boxes.resize(boxes.len().max(slots.len()), Keys::default());
        let is_whole = |[a, b, c]: &&[u32; 3]| (*a.max(b).max(c) as usize) < self.positions.len();
        for (bounds, &triangle) in boxes.iter_mut().zip(slots) {
            let Some(&[a, b, c]) = self.triangles.get(triangle as usize).filter(is_whole) else {
                *bounds = Keys::default();
                continue;
            };
            let a = self.vertex_keys(simd, a);
            let b = self.vertex_keys(simd, b);
            let c = self.vertex_keys(simd, c);
            *bounds = [a.min(b).min(c).to_array(), a.max(b).max(c).to_array()];
        }
    }

    /// A vertex's [`key`]s, with -0 taken as +0, as builders take it.
    #[inline(always)]
    fn vertex_keys<S: Simd>(&self, simd: S, vertex: u32) -> i32x4<S> {
        let bits: i32x4<S> = load_point(simd, self.positions, vertex).bitcast();
        bits.simd_eq(i32::MIN).select(i32x4::splat(simd, 0), bits ^ (bits >> 31 & i32::MAX))
    }
}

#[inline(always)]
fn leaf_box<S: Simd>(simd: S, slot_boxes: &[Keys], slots: Range<usize>) -> Keys {
    // Nearly every leaf has at most three triangles, which two unions cover with no loop.
    let boxes = &slot_boxes[slots];
    let mut all =
        union(simd, &union(simd, &boxes[0], &boxes[boxes.len() / 2]), &boxes[boxes.len() - 1]);
    if boxes.len() > 3 {
        for each in boxes {
            all = union(simd, &all, each);
        }
    }
    all
}

#[inline(always)]
fn union<S: Simd>(simd: S, a: &Keys, b: &Keys) -> Keys {
    let min = i32x4::load_array_ref(simd, &a[0]).min(i32x4::load_array_ref(simd, &b[0]));
    let max = i32x4::load_array_ref(simd, &a[1]).max(i32x4::load_array_ref(simd, &b[1]));
    [min.to_array(), max.to_array()]
}
