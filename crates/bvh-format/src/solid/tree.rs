//! Builds the trees of [`SolidNode`]s, from the top down: over an object's caps, a mesh's objects and a scene's placements.

use super::node::Series;
use super::{Cap, SolidNode};
use crate::Aabb;
use crate::parallel::Threads;
use crate::vector::corners_of;
use alloc::vec::Vec;
use bytemuck::Zeroable;
use core::array::from_fn;

const CAPS_PER_LEAF: usize = 8;
/// The most items that are looked at to choose a plane.
const SAMPLES: usize = 64;
/// Subtrees with fewer items than this are built on one thread.
const ITEMS_PER_JOB: usize = 1 << 11;

/// The tree over some triangles, and those as caps in the order of its leaves.
pub(super) fn over_caps(
    triangles: &[[u32; 3]],
    positions: &[[f32; 3]],
    threads: Threads,
) -> (Vec<SolidNode>, Vec<Cap>) {
    let corners = |index: usize| corners_of(positions, triangles[index]);
    let mut items =
        threads.tabulate(triangles.len(), |at| Item::new(at, Aabb::around(corners(at))));
    let leaf = |items: &[Item], first: usize| {
        let own = items.iter().map(|item| corners(item.index as usize));
        let leaf =
            SolidNode::new(Aabb::around(own.clone().flatten()), own.map(Series::of_triangle));
        SolidNode { first: first as u32, count: items.len() as u32, ..leaf }
    };
    let mut nodes = Vec::with_capacity(items.len() / 2);
    Builder { max_leaf: CAPS_PER_LEAF, leaf, threads }.build(&mut items, 0, &mut nodes);
    let caps = threads.tabulate(items.len(), |at| {
        let [a, b, c] = corners(items[at].index as usize);
        from_fn(|axis| [a[axis], b[axis], c[axis], 0.0])
    });
    (nodes, caps)
}

/// The tree over some leaves.
pub(super) fn over_leaves(leaves: &[SolidNode], threads: Threads) -> Vec<SolidNode> {
    let mut items = threads.tabulate(leaves.len(), |at| Item::new(at, leaves[at].bounds()));
    let leaf = |items: &[Item], _| leaves[items[0].index as usize];
    let mut nodes = Vec::with_capacity(2 * leaves.len());
    Builder { max_leaf: 1, leaf, threads }.build(&mut items, 0, &mut nodes);
    nodes
}

/// One object's tree and caps, and the `instance` of its part.
pub(super) struct ObjectTree<'a> {
    pub(super) nodes: &'a [SolidNode],
    pub(super) caps: &'a [Cap],
    pub(super) owner: u32,
}

/// The tree over the trees of a mesh's open objects, and all their caps.
pub(super) fn over_objects(
    objects: &[ObjectTree<'_>],
    threads: Threads,
) -> (Vec<SolidNode>, Vec<Cap>) {
    let roots = (0..).zip(objects).map(|(first, own)| SolidNode { first, size: 1, ..own.nodes[0] });
    let top = over_leaves(&Vec::from_iter(roots), threads);
    let object = |node: &SolidNode| (node.size == 1).then(|| &objects[node.first as usize]);

    // Each leaf of that top gives way to its object's whole tree.
    let mut starts = alloc::vec![0];
    for node in &top {
        starts.push(starts[starts.len() - 1] + object(node).map_or(1, |own| own.nodes.len()));
    }
    let mut nodes = bytemuck::zeroed_vec(starts[top.len()]);
    let mut caps = bytemuck::zeroed_vec(objects.iter().map(|own| own.caps.len()).sum());
    let cap_count = caps.len();
    let (mut free_nodes, mut free_caps) = (&mut nodes[..], &mut caps[..]);
    let mut copies = Vec::with_capacity(objects.len());
    for (at, node) in top.iter().enumerate() {
        let Some(to) = free_nodes.split_off_mut(..starts[at + 1] - starts[at]) else { break };
        let first_cap = (cap_count - free_caps.len()) as u32;
        match object(node) {
            Some(own) => copies.extend(
                free_caps.split_off_mut(..own.caps.len()).map(|caps| (own, to, caps, first_cap)),
            ),
            None => {
                to[0] = SolidNode {
                    size: (starts[at + node.size as usize] - starts[at]) as u32,
                    ..*node
                }
            }
        }
    }
    threads.map(copies, |(own, nodes, caps, first_cap)| {
        caps.copy_from_slice(own.caps);
        for (to, from) in nodes.iter_mut().zip(own.nodes) {
            *to = SolidNode { first: first_cap + from.first, owner: own.owner, ..*from };
        }
    });
    (nodes, caps)
}

/// A box, as a point in four dimensions: its centre and its size. So large boxes are parted from small
/// ones, whose nodes they would make large too.
#[derive(Clone, Copy)]
struct Item {
    key: [f32; 4],
    index: u32,
}

impl Item {
    fn new(index: usize, Aabb { min, max }: Aabb) -> Self {
        // Quarters, so that no sum or difference of them overflows.
        let [x, y, z] = from_fn(|k| min[k] / 4.0 + max[k] / 4.0);
        let size = (0..3).map(|k| max[k] / 4.0 - min[k] / 4.0).fold(0.0, f32::max);
        Self { key: [x, y, z, size], index: index as u32 }
    }
}

struct Builder<L> {
    max_leaf: usize,
    /// Makes the leaf for some items, given the place of the first among all items.
    leaf: L,
    threads: Threads,
}

impl<L: Fn(&[Item], usize) -> SolidNode + Sync> Builder<L> {
    /// Appends the subtree over `items`, which start at place `first`.
    fn build(&self, items: &mut [Item], first: usize, nodes: &mut Vec<SolidNode>) {
        if items.is_empty() {
            return;
        }
        if items.len() <= self.max_leaf {
            return nodes.push((self.leaf)(items, first));
        }
        let threads = self.threads.only_if(items.len() >= ITEMS_PER_JOB);
        let middle = divide(items);
        let (left, right) = items.split_at_mut(middle);
        let at = nodes.len();
        nodes.push(SolidNode::zeroed());
        if threads.are_many() {
            let mut later = Vec::new();
            crate::parallel::join(
                || self.build(left, first, nodes),
                || self.build(right, first + middle, &mut later),
            );
            nodes.extend(later);
        } else {
            self.build(left, first, nodes);
            self.build(right, first + middle, nodes);
        }
        let left = &nodes[at + 1];
        let right = &nodes[at + 1 + left.size as usize];
        let parent =
            SolidNode::new(left.bounds().union(&right.bounds()), [left.series(), right.series()]);
        nodes[at] = SolidNode { size: (nodes.len() - at) as u32, ..parent };
    }
}

/// Parts two or more items at the middle of their longest extent, and returns the size of the first
/// part. If that leaves few on one side it takes the median, which bounds the tree's depth.
fn divide(items: &mut [Item]) -> usize {
    let pick = |replace: bool, new: f32, old: f32| if replace { new } else { old };
    let (low, high) = items.iter().step_by(items.len().div_ceil(SAMPLES)).fold(
        (items[0].key, items[0].key),
        |(low, high), Item { key, .. }| {
            (
                from_fn(|k| pick(key[k] < low[k], key[k], low[k])),
                from_fn(|k| pick(key[k] > high[k], key[k], high[k])),
            )
        },
    );
    let extent = |axis: usize| high[axis] - low[axis];
    let axis =
        (1..4).fold(0, |longest, axis| if extent(axis) > extent(longest) { axis } else { longest });
    let plane = low[axis] + extent(axis) / 2.0;
    let mut middle = 0;
    for at in 0..items.len() {
        let is_low = items[at].key[axis] < plane;
        items.swap(at, middle);
        middle += usize::from(is_low);
    }
    if middle.min(items.len() - middle) <= items.len() / 64 {
        middle = items.len() / 2;
        items.select_nth_unstable_by(middle, |a, b| a.key[axis].total_cmp(&b.key[axis]));
    }
    middle
}
