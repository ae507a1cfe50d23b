//! Fits a tree's boxes to where its triangles now are.

use super::Built;
use super::item::{CHUNK, Span, triangle_span};
use crate::progress::Progress;
use crate::{Error, Geometry, Settings, parallel};
use bvh_format::{Aabb, Node};
use fearless_simd::{Level, Simd, dispatch};

/// What a subtree came to.
#[derive(Clone, Copy)]
pub(crate) struct Fit {
    /// Around its finite triangles.
    span: Span,
    /// The inner nodes' areas, plus each leaf's times its count.
    pub(crate) area: f64,
    /// The triangles that cannot be hit.
    pub(crate) collapsed: u32,
}

/// Builds a tree that holds every triangle, whatever state it is in.
pub(super) fn build_deformable(
    geometry: &Geometry<'_>,
    settings: &Settings,
    progress: &Progress<'_>,
) -> Result<Built, Error> {
    let is_finite = |point: &[f32; 3]| point.iter().all(|value| value.is_finite());
    let anywhere = geometry.positions.iter().copied().find(is_finite).unwrap_or_default();
    let stand_in = |triangle| {
        let bounds = Aabb::around(geometry.corners(triangle).into_iter().filter(is_finite));
        if bounds.is_valid() { bounds } else { Aabb::new(anywhere, anywhere) }
    };
    let boxes: Vec<_> = (0..geometry.len()).map(stand_in).collect();
    settings.check_fit(boxes.len(), "triangle")?;
    let mut tree = super::build(&Geometry::boxes(&boxes)?, settings, progress)?;
    let triangles = by_slot(&tree.order, &geometry.triangles);
    tree.collapsed = Some(refit(&mut tree.nodes, &triangles, &geometry.positions).collapsed);
    Ok(tree)
}

/// The triangle in each slot. Looking them up all over the mesh would take a third of a refit.
pub(crate) fn by_slot(order: &[u32], triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    order.iter().map(|&triangle| triangles[triangle as usize]).collect()
}

/// Takes the triangles [`by_slot`].
pub(crate) fn refit(nodes: &mut [Node], triangles: &[[u32; 3]], positions: &[[f32; 3]]) -> Fit {
    if nodes.is_empty() {
        return Fit { span: Span::EMPTY, area: 0.0, collapsed: 0 };
    }
    let fit =
        dispatch!(Level::new(), simd => Refit { simd, triangles, positions }.in_parallel(nodes, 0));
    if fit.span.is_void() {
        shrink_to(nodes, [0.0; 3]);
    }
    fit
}

impl Span {
    #[inline(always)]
    fn is_void(&self) -> bool {
        self.0[0] == f32::NEG_INFINITY
    }
}

/// A subtree with nothing finite still needs valid boxes. A point of its sibling spoils no parent.
#[cold]
fn shrink_to(nodes: &mut [Node], point: [f32; 3]) {
    nodes.iter_mut().for_each(|node| (node.min, node.max) = (point, point));
}

#[derive(Clone, Copy)]
struct Refit<'a, S> {
    simd: S,
    triangles: &'a [[u32; 3]],
    positions: &'a [[f32; 3]],
}

impl<S: Simd> Refit<'_, S> {
    /// Fits `nodes`, a subtree whose root is node `first` of the tree.
    fn in_parallel(self, nodes: &mut [Node], first: usize) -> Fit {
        if nodes.len() <= CHUNK {
            return self.simd.vectorize(
                #[inline(always)]
                || self.in_turn(nodes, first),
            );
        }
        let middle = nodes[0].index as usize - first;
        let (left, right) = nodes[1..].split_at_mut(middle - 1);
        let (left, right) = parallel::join(
            || self.in_parallel(left, first + 1),
            || self.in_parallel(right, first + middle),
        );
        self.inner(nodes, middle, left, right)
    }

    /// Takes each step for all nodes in a loop of its own, so that few branches
    /// are mispredicted and many fetches overlap.
    #[inline(always)]
    fn in_turn(self, nodes: &mut [Node], first: usize) -> Fit {
        let (mut sorted, mut leaves, mut inner) = (vec![0u16; nodes.len()], 0, nodes.len());
        for (at, node) in (0..).zip(nodes.iter()) {
            (sorted[inner - 1], sorted[leaves]) = (at, at);
            (leaves, inner) =
                (leaves + usize::from(node.is_leaf()), inner - usize::from(!node.is_leaf()));
        }
        let slots = nodes[usize::from(sorted[0])].slots().start..nodes[nodes.len() - 1].slots().end;
        let (mut spans, mut collapsed) = (Vec::with_capacity(slots.len()), 0);
        for &[a, b, c] in &self.triangles[slots.clone()] {
            let at = |vertex: u32| self.positions[vertex as usize];
            let corners = [at(a), at(b), at(c)];
            spans.push(triangle_span(self.simd, corners).unwrap_or_else(|| {
                collapsed += 1;
                let is_finite = corners.as_flattened().iter().all(|value| value.is_finite());
                if is_finite { Span::new(Aabb::around(corners)) } else { Span::EMPTY }
            }));
        }

        let (mut boxes, mut area) = (vec![Span::EMPTY; nodes.len()], 0.0);
        for at in sorted[..leaves].iter().map(|&at| usize::from(at)) {
            let own = &spans[nodes[at].index as usize - slots.start..][..nodes[at].count as usize];
            let last = own.len() - 1;
            // The first, the middle and the last are the whole of nearly every leaf.
            let mut span = own[0].union(self.simd, &own[last / 2]).union(self.simd, &own[last]);
            if last > 2 {
                span = own.iter().fold(span, |all, each| all.union(self.simd, each));
            }
            (boxes[at], area) = (span, area + place(&mut nodes[at], &span));
        }
        // These are in reverse, so children come before their parent.
        for at in sorted[leaves..].iter().map(|&at| usize::from(at)) {
            let span = boxes[at + 1].union(self.simd, &boxes[nodes[at].index as usize - first]);
            (boxes[at], area) = (span, area + place(&mut nodes[at], &span));
        }
        if collapsed > 0 && !boxes[0].is_void() {
            for at in sorted[leaves..].iter().rev().map(|&at| usize::from(at)) {
                let (point, children) = (nodes[at].min, [at + 1, nodes[at].index as usize - first]);
                let void = children.into_iter().filter(|&child| boxes[child].is_void());
                void.for_each(|child| shrink_to(&mut nodes[child..=child], point));
            }
        }
        Fit { span: boxes[0], area, collapsed }
    }

    /// Fits the root of `nodes`, whose right child is at `middle`.
    #[inline(always)]
    fn inner(self, nodes: &mut [Node], middle: usize, left: Fit, right: Fit) -> Fit {
        let span = left.span.union(self.simd, &right.span);
        if left.span.is_void() != right.span.is_void() {
            let void = if left.span.is_void() { 1..middle } else { middle..nodes.len() };
            shrink_to(&mut nodes[void], span.aabb().min);
        }
        let area = left.area + right.area + place(&mut nodes[0], &span);
        Fit { span, area, collapsed: left.collapsed + right.collapsed }
    }
}

/// Gives a node its box, and returns what it adds to the cost.
#[inline(always)]
fn place(node: &mut Node, span: &Span) -> f64 {
    let bounds @ Aabb { min, max } = span.aabb();
    (node.min, node.max) = (min, max);
    if min[0] <= max[0] { bounds.area() * f64::from(node.count.max(1)) } else { 0.0 }
}
