//! BVH refit: recomputes the boxes from the leaves up after vertices move, and keeps the topology.
//!
//! Every box stays valid: a subtree with no finite triangle shrinks to a point inside its parent.

use super::Bvh;
use super::prim_ref::{CHUNK, triangle_bounds};
use super::simd_aabb::SimdAabb;
use crate::progress::Progress;
use crate::{Error, Geometry, Settings, parallel};
use bvh_format::{Aabb, Node};
use fearless_simd::{Level, Simd, dispatch};

/// The result of refitting a subtree.
#[derive(Clone, Copy)]
pub(crate) struct RefitResult {
    /// The box around the subtree's finite triangles.
    bounds: SimdAabb,
    /// The inner nodes' areas, plus each leaf's area times its count. Over the root's area, this is
    /// the SAH cost.
    pub(crate) weighted_area: f64,
    /// The number of triangles that cannot be hit.
    pub(crate) collapsed: u32,
}

/// Builds a BVH that keeps even the triangles that cannot be hit now, since a refit may restore
/// them.
pub(super) fn build_deformable(
    geometry: &Geometry<'_>,
    settings: &Settings,
    progress: &Progress<'_>,
) -> Result<Bvh, Error> {
    let is_finite = |point: &[f32; 3]| point.iter().all(|value| value.is_finite());
    let finite_point = geometry.positions.iter().copied().find(is_finite).unwrap_or_default();
    let finite_bounds = |triangle| {
        let bounds = Aabb::around(geometry.corners(triangle).into_iter().filter(is_finite));
        if bounds.is_valid() { bounds } else { Aabb::new(finite_point, finite_point) }
    };
    let boxes: Vec<_> = (0..geometry.len()).map(finite_bounds).collect();
    settings.check_fit(boxes.len(), "triangle")?;
    let mut tree = super::build(&Geometry::boxes(&boxes)?, settings, progress)?;
    let triangles = triangles_by_slot(&tree.order, &geometry.triangles);
    tree.collapsed = Some(refit(&mut tree.nodes, &triangles, &geometry.positions).collapsed);
    Ok(tree)
}

/// The vertex indices of the triangle in each slot. Looking them up all over the mesh would take a
/// third of each refit's time.
pub(crate) fn triangles_by_slot(order: &[u32], triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    order.iter().map(|&triangle| triangles[triangle as usize]).collect()
}

/// Refits `nodes` to `positions`. `triangles` comes from [`triangles_by_slot`].
pub(crate) fn refit(
    nodes: &mut [Node],
    triangles: &[[u32; 3]],
    positions: &[[f32; 3]],
) -> RefitResult {
    if nodes.is_empty() {
        return RefitResult { bounds: SimdAabb::EMPTY, weighted_area: 0.0, collapsed: 0 };
    }
    let result = dispatch!(Level::new(), simd => Refit { simd, triangles, positions }.refit_parallel(nodes, 0));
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
        // Node indices: the leaves in order, and then the inner nodes in reverse.
        let mut sorted = vec![0u16; nodes.len()];
        let mut leaves = 0;
        let mut inner = nodes.len();
        for (at, node) in (0..).zip(nodes.iter()) {
            sorted[inner - 1] = at;
            sorted[leaves] = at;
            leaves += usize::from(node.is_leaf());
            inner -= usize::from(!node.is_leaf());
        }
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
