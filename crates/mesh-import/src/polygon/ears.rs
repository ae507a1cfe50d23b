//! Ear clipping. An ear is a convex corner whose triangle holds no other corner; every simple
//! polygon has one, and is still simple without it (Meisters, "Polygons have ears", 1975).

use std::collections::VecDeque;

use glam::DVec2;

use super::point_tree::PointTree;
use super::{Tangled, turn};

/// The search steps allowed for each corner, which keeps the time linear on any input.
const STEPS_PER_CORNER: usize = 2048;

/// Cuts an anticlockwise outline into n - 2 triangles, given as indices into it.
pub(super) fn clip(outline: &[DVec2]) -> (Vec<[usize; 3]>, Result<(), Tangled>) {
    let mut ring = Ring::new(outline);
    // If a triangle holds any corner, it holds one that is not convex.
    let blockers = PointTree::new(outline, (0..outline.len()).filter(|&at| ring.turn(at) <= 0.0));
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
        let current = ring.holds(corner) && ring.triangle(corner) == triangle;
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

    let left: Vec<usize> = ring.corners().collect();
    let mut outcome = Ok(());
    for edge in left[1..].windows(2) {
        triangles.push([left[0], edge[0], edge[1]]);
        if turn(outline[left[0]], outline[edge[0]], outline[edge[1]]) < 0.0 {
            outcome = Err(Tangled);
        }
    }
    (triangles, outcome)
}

/// The corners that are left, linked both ways.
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

    fn holds(&self, corner: usize) -> bool {
        self.next[self.previous[corner]] == corner
    }

    fn triangle(&self, corner: usize) -> [usize; 3] {
        [self.previous[corner], corner, self.next[corner]]
    }

    fn points(&self, corner: usize) -> [DVec2; 3] {
        self.triangle(corner).map(|at| self.outline[at])
    }

    fn turn(&self, corner: usize) -> f64 {
        let [a, b, c] = self.points(corner);
        turn(a, b, c)
    }

    fn remove(&mut self, corner: usize) -> [usize; 3] {
        let [previous, _, next] = self.triangle(corner);
        (self.next[previous], self.previous[next]) = (next, previous);
        self.first = next;
        self.len -= 1;
        [previous, corner, next]
    }

    /// Whether the outline stops or doubles back here, so that the corner bounds no area.
    fn is_spike(&self, corner: usize) -> bool {
        let [a, b, c] = self.points(corner);
        let onward = (b - a).dot(c - b);
        turn(a, b, c) == 0.0 && onward <= 0.0
    }

    fn is_ear(&self, corner: usize, blockers: &PointTree, steps: &mut usize) -> bool {
        let triangle @ [a, b, c] = self.points(corner);
        let inside_corner = |point| turn(a, b, point) > 0.0 && turn(b, c, point) > 0.0;
        // An outline passes a point twice at the bridge to a hole. Such a twin is in the way only
        // if its edges lead into the triangle.
        let blocks = |other: usize| {
            let [before, point, after] = self.points(other);
            let touches = triangle.contains(&point);
            let enters = point == b && (inside_corner(before) || inside_corner(after));
            self.holds(other) && (!touches || enters)
        };
        turn(a, b, c) > 0.0 && !blockers.any_within(triangle, &blocks, steps)
    }
}
