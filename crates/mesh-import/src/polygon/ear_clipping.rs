//! Ear clipping. An ear is a convex corner whose triangle holds no other corner; every simple
//! polygon has one, and is still simple without it (Meisters, "Polygons have ears", 1975).

use std::collections::VecDeque;

use glam::DVec2;

use super::kd_tree::KdTree;
use super::{Tangled, orient2d};

/// The search steps allowed for each corner, which keeps the time linear on any input.
const STEPS_PER_CORNER: usize = 2048;

/// Cuts an anticlockwise outline into n - 2 triangles, given as indices into it.
pub(super) fn clip(outline: &[DVec2]) -> (Vec<[usize; 3]>, Result<(), Tangled>) {
    let mut ring = Ring::new(outline);
    // If a triangle holds any corner, it holds one that is not convex.
    let blockers =
        KdTree::new(outline, (0..outline.len()).filter(|&at| ring.orientation(at) <= 0.0));
    let mut steps = outline.len().saturating_mul(STEPS_PER_CORNER);
    let mut triangles = Vec::with_capacity(outline.len() - 2);
    let mut candidates = VecDeque::new();
    let mut clipped_at_last_sweep = None;

    while ring.len > 3 && steps > 0 {
        let Some((corner, triangle)) = candidates.pop_front() else {
            // Only the neighbours of an ear can become ears, except where the outline touches
            // itself. So look at every corner again, for as long as that helps.
            if clipped_at_last_sweep.replace(triangles.len()) == Some(triangles.len()) {
                break;
            }
            candidates.extend(ring.corners().map(|corner| (corner, ring.triangle(corner))));
            continue;
        };
        steps -= 1;
        // A corner whose neighbours changed is in the queue again, further back. Letting it wait
        // keeps the triangles small, and with them the searches.
        let current = ring.contains(corner) && ring.triangle(corner) == triangle;
        if current && (ring.is_spike(corner) || ring.is_ear(corner, &blockers, &mut steps)) {
            triangles.push(ring.remove(corner));
            for neighbour in [triangle[0], triangle[2]] {
                let candidate = (neighbour, ring.triangle(neighbour));
                if ring.is_spike(neighbour) {
                    candidates.push_front(candidate);
                } else {
                    candidates.push_back(candidate);
                }
            }
        }
    }

    // The rest becomes a fan, which is a single triangle if clipping ran to the end.
    let remaining: Vec<usize> = ring.corners().collect();
    let mut outcome = Ok(());
    for edge in remaining[1..].windows(2) {
        triangles.push([remaining[0], edge[0], edge[1]]);
        if orient2d(outline[remaining[0]], outline[edge[0]], outline[edge[1]]) < 0.0 {
            outcome = Err(Tangled);
        }
    }
    (triangles, outcome)
}

/// The corners that are not yet clipped, as a circular doubly linked list.
struct Ring<'a> {
    outline: &'a [DVec2],
    previous: Vec<usize>,
    next: Vec<usize>,
    first: usize,
    len: usize,
}

impl<'a> Ring<'a> {
    fn new(outline: &'a [DVec2]) -> Self {
        let len = outline.len();
        let previous = (0..len).map(|at| (at + len - 1) % len).collect();
        let next = (0..len).map(|at| (at + 1) % len).collect();
        Self { outline, previous, next, first: 0, len }
    }

    fn corners(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.first), |&corner| Some(self.next[corner])).take(self.len)
    }

    fn contains(&self, corner: usize) -> bool {
        self.next[self.previous[corner]] == corner
    }

    fn triangle(&self, corner: usize) -> [usize; 3] {
        [self.previous[corner], corner, self.next[corner]]
    }

    fn points(&self, corner: usize) -> [DVec2; 3] {
        self.triangle(corner).map(|at| self.outline[at])
    }

    fn orientation(&self, corner: usize) -> f64 {
        let [a, b, c] = self.points(corner);
        orient2d(a, b, c)
    }

    fn remove(&mut self, corner: usize) -> [usize; 3] {
        let [previous, _, next] = self.triangle(corner);
        self.next[previous] = next;
        self.previous[next] = previous;
        self.first = next;
        self.len -= 1;
        [previous, corner, next]
    }

    /// Whether the outline stops or doubles back here, so that the corner bounds no area.
    fn is_spike(&self, corner: usize) -> bool {
        let [a, b, c] = self.points(corner);
        let onward = (b - a).dot(c - b);
        orient2d(a, b, c) == 0.0 && onward <= 0.0
    }

    fn is_ear(&self, corner: usize, blockers: &KdTree, steps: &mut usize) -> bool {
        let triangle @ [a, b, c] = self.points(corner);
        let inside_corner = |point| orient2d(a, b, point) > 0.0 && orient2d(b, c, point) > 0.0;
        // An outline passes a point twice at the bridge to a hole. Such a duplicate corner blocks
        // the ear only if its edges lead into the triangle.
        let blocks = |other: usize| {
            let [before, point, after] = self.points(other);
            let touches = triangle.contains(&point);
            let enters = point == b && (inside_corner(before) || inside_corner(after));
            self.contains(other) && (!touches || enters)
        };
        orient2d(a, b, c) > 0.0 && !blockers.any_within(triangle, &blocks, steps)
    }
}
