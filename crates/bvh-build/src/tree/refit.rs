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
    tree.collapsed = Some(refit(&mut tree.nodes, &tree.order, geometry).collapsed);
    Ok(tree)
}

pub(crate) fn refit(nodes: &mut [Node], order: &[u32], geometry: &Geometry<'_>) -> Fit {
    if nodes.is_empty() {
        return Fit { span: Span::EMPTY, area: 0.0, collapsed: 0 };
    }
    let fit =
        dispatch!(Level::new(), simd => Refit { simd, order, geometry }.in_parallel(nodes, 0));
    if fit.is_void() {
        shrink_to(nodes, [0.0; 3]);
    }
    fit
}

impl Fit {
    #[inline(always)]
    fn is_void(&self) -> bool {
        self.span.0[0] == f32::NEG_INFINITY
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
    order: &'a [u32],
    geometry: &'a Geometry<'a>,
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

    /// Goes backwards, so that children come before their parent.
    #[inline(always)]
    fn in_turn(self, nodes: &mut [Node], first: usize) -> Fit {
        // Fetching the triangles in a loop with no other branch lets many fetches overlap.
        let mut leaves = nodes.iter().filter(|node| node.is_leaf()).map(Node::slots);
        let slots = leaves
            .next()
            .map_or(0..0, |start| start.start..leaves.next_back().unwrap_or(start).end);
        let (mut spans, mut collapsed) = (Vec::with_capacity(slots.len()), 0);
        for &triangle in &self.order[slots.clone()] {
            let corners = self.geometry.corners(triangle as usize);
            spans.push(triangle_span(self.simd, corners).unwrap_or_else(|| {
                collapsed += 1;
                let is_finite = corners.as_flattened().iter().all(|value| value.is_finite());
                if is_finite { Span::new(Aabb::around(corners)) } else { Span::EMPTY }
            }));
        }
        // The finished subtrees that await their parent, and where each ends.
        let mut done: Vec<(Fit, usize)> = Vec::with_capacity(64);
        for at in (0..nodes.len()).rev() {
            let node = &mut nodes[at];
            if node.is_leaf() {
                let own = &spans[node.index as usize - slots.start..][..node.count as usize];
                let span = own.iter().fold(Span::EMPTY, |all, each| all.union(self.simd, each));
                done.push((Fit { span, area: place(node, &span), collapsed: 0 }, at + 1));
            } else if let (Some((left, _)), Some((right, end))) = (done.pop(), done.pop()) {
                let middle = node.index as usize - first - at;
                done.push((self.inner(&mut nodes[at..end], middle, left, right), end));
            }
        }
        Fit { collapsed, ..done[0].0 }
    }

    /// Fits the root of `nodes`, whose right child is at `middle`.
    #[inline(always)]
    fn inner(self, nodes: &mut [Node], middle: usize, left: Fit, right: Fit) -> Fit {
        let span = left.span.union(self.simd, &right.span);
        if left.is_void() != right.is_void() {
            let void = if left.is_void() { 1..middle } else { middle..nodes.len() };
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
