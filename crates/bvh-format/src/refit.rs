//! BVH refit: recomputes the boxes from the leaves up after vertices move, and keeps the topology.
//!
//! Every box stays valid: a subtree with no finite triangle shrinks to a point inside its parent.

use crate::simd::{SimdAabb, best_level, sort_by_kind, triangle_bounds};
use crate::{Aabb, Node, parallel};
use alloc::vec;
use alloc::vec::Vec;
use fearless_simd::{Simd, dispatch};

/// One thread refits a subtree of up to this many nodes.
const CHUNK: usize = 4096;

/// The result of refitting a subtree.
#[derive(Clone, Copy, Debug)]
pub struct RefitResult {
    /// The box around the subtree's finite triangles.
    bounds: SimdAabb,
    /// The inner nodes' areas, plus each leaf's area times its count. Over the root's area, this is
    /// the SAH cost.
    pub weighted_area: f64,
    /// The number of slots whose triangles cannot be hit.
    pub collapsed: u32,
}

/// The vertex indices of the triangle in each slot. Looking them up all over the mesh would take a
/// third of each refit's time.
pub fn triangles_by_slot(order: &[u32], triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    order.iter().map(|&triangle| triangles[triangle as usize]).collect()
}

/// Refits `nodes` to `positions`. `triangles` comes from [`triangles_by_slot`].
///
/// # Panics
///
/// If the nodes are not a valid tree over those triangles and positions.
pub fn refit(nodes: &mut [Node], triangles: &[[u32; 3]], positions: &[[f32; 3]]) -> RefitResult {
    if nodes.is_empty() {
        return RefitResult { bounds: SimdAabb::EMPTY, weighted_area: 0.0, collapsed: 0 };
    }
    let result = dispatch!(best_level(), simd => Refit { simd, triangles, positions }.refit_parallel(nodes, 0));
    if result.bounds.is_empty() {
        shrink_to(nodes, [0.0; 3]);
    }
    result
}

impl SimdAabb {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.0[0] == f32::NEG_INFINITY
    }
}

/// Gives valid boxes to a subtree with no finite triangle. A point in the sibling's box enlarges no
/// ancestor.
#[cold]
fn shrink_to(nodes: &mut [Node], point: [f32; 3]) {
    for node in nodes {
        node.min = point;
        node.max = point;
    }
}

#[derive(Clone, Copy)]
struct Refit<'a, S> {
    simd: S,
    triangles: &'a [[u32; 3]],
    positions: &'a [[f32; 3]],
}

impl<S: Simd> Refit<'_, S> {
    /// Refits `nodes`, a subtree whose root is node `first` of the tree.
    fn refit_parallel(self, nodes: &mut [Node], first: usize) -> RefitResult {
        if nodes.len() <= CHUNK {
            return self.simd.vectorize(
                #[inline(always)]
                || self.refit_serial(nodes, first),
            );
        }
        let middle = nodes[0].index as usize - first;
        let (left, right) = nodes[1..].split_at_mut(middle - 1);
        let (left, right) = parallel::join(
            || self.refit_parallel(left, first + 1),
            || self.refit_parallel(right, first + middle),
        );
        self.refit_root(nodes, middle, left, right)
    }

    /// Refits a subtree on this thread. The triangles, the leaves and the inner nodes each have a
    /// loop of their own, so that few branches are mispredicted and many fetches overlap.
    #[inline(always)]
    fn refit_serial(self, nodes: &mut [Node], first: usize) -> RefitResult {
        let mut sorted = vec![0; nodes.len()];
        let leaves = sort_by_kind(nodes, &mut sorted);
        let slots = nodes[usize::from(sorted[0])].slots().start..nodes[nodes.len() - 1].slots().end;
        let mut slot_boxes = Vec::with_capacity(slots.len());
        let mut collapsed = 0;
        for &[a, b, c] in &self.triangles[slots.clone()] {
            let at = |vertex: u32| self.positions[vertex as usize];
            let corners = [at(a), at(b), at(c)];
            slot_boxes.push(triangle_bounds(self.simd, corners).unwrap_or_else(|| {
                collapsed += 1;
                let is_finite = corners.as_flattened().iter().all(|value| value.is_finite());
                if is_finite { SimdAabb::new(Aabb::around(corners)) } else { SimdAabb::EMPTY }
            }));
        }

        let mut boxes = vec![SimdAabb::EMPTY; nodes.len()];
        let mut weighted_area = 0.0;
        for at in sorted[..leaves].iter().map(|&at| usize::from(at)) {
            let leaf_boxes =
                &slot_boxes[nodes[at].index as usize - slots.start..][..nodes[at].count as usize];
            let last = leaf_boxes.len() - 1;
            // Nearly every leaf has at most three triangles, which these three unions cover with no
            // loop.
            let mut bounds = leaf_boxes[0]
                .union(self.simd, &leaf_boxes[last / 2])
                .union(self.simd, &leaf_boxes[last]);
            if last > 2 {
                bounds = leaf_boxes.iter().fold(bounds, |all, each| all.union(self.simd, each));
            }
            boxes[at] = bounds;
            weighted_area += set_bounds(&mut nodes[at], &bounds);
        }
        // The inner nodes are in reverse preorder, so children come before their parent.
        for at in sorted[leaves..].iter().map(|&at| usize::from(at)) {
            let bounds = boxes[at + 1].union(self.simd, &boxes[nodes[at].index as usize - first]);
            boxes[at] = bounds;
            weighted_area += set_bounds(&mut nodes[at], &bounds);
        }
        if collapsed > 0 && !boxes[0].is_empty() {
            for at in sorted[leaves..].iter().rev().map(|&at| usize::from(at)) {
                let point = nodes[at].min;
                let children = [at + 1, nodes[at].index as usize - first];
                let empty = children.into_iter().filter(|&child| boxes[child].is_empty());
                empty.for_each(|child| shrink_to(&mut nodes[child..=child], point));
            }
        }
        RefitResult { bounds: boxes[0], weighted_area, collapsed }
    }

    /// Refits the root of `nodes` from its children. The right child is at `middle`.
    #[inline(always)]
    fn refit_root(
        self,
        nodes: &mut [Node],
        middle: usize,
        left: RefitResult,
        right: RefitResult,
    ) -> RefitResult {
        let bounds = left.bounds.union(self.simd, &right.bounds);
        if left.bounds.is_empty() != right.bounds.is_empty() {
            let empty = if left.bounds.is_empty() { 1..middle } else { middle..nodes.len() };
            shrink_to(&mut nodes[empty], bounds.aabb().min);
        }
        let weighted_area =
            left.weighted_area + right.weighted_area + set_bounds(&mut nodes[0], &bounds);
        RefitResult { bounds, weighted_area, collapsed: left.collapsed + right.collapsed }
    }
}

/// Gives a node its box, and returns the node's term of [`RefitResult::weighted_area`].
#[inline(always)]
fn set_bounds(node: &mut Node, bounds: &SimdAabb) -> f64 {
    let aabb @ Aabb { min, max } = bounds.aabb();
    node.min = min;
    node.max = max;
    if min[0] <= max[0] { aabb.area() * f64::from(node.count.max(1)) } else { 0.0 }
}
