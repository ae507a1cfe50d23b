//! Hole filling: chains a surface's boundary into loops, and triangulates each by ear clipping.
//!
//! Any triangles with the loop as their boundary give the same winding number, even if they cross
//! each other. Small ones are quicker to sum, so the shortest diagonals are cut first.

use crate::parallel::Threads;
use crate::vector::{Vector, area_normal, corners_of, dot, length, minus, widen};
use alloc::borrow::ToOwned;
use alloc::vec;
use alloc::vec::Vec;

const NONE: u32 = u32::MAX;
/// Where more loops than this meet at a vertex, only so many are compared.
const MOST_CHOICES: usize = 8;
const LOOPS_PER_JOB: usize = 128;

/// The holes that are wider than a hairline.
#[derive(Default)]
pub(super) struct Holes {
    /// Triangles whose own boundary is that of the holes.
    pub(super) caps: Vec<[u32; 3]>,
    pub(super) edge_count: u64,
}

/// Caps a boundary, in which as many edges enter each vertex as leave it. A loop no wider than
/// `hairline`, such as the crack at a T-junction, is marked in `at_seam` instead.
pub(super) fn close(
    boundary: &[[u32; 2]],
    positions: &[[f32; 3]],
    hairline: f32,
    at_seam: &mut [bool],
    threads: Threads,
) -> Holes {
    if boundary.is_empty() {
        return Holes::default();
    }
    let (vertices, lengths) = chain(boundary, positions);
    let mut rest = &vertices[..];
    let loops = Vec::from_iter(lengths.into_iter().filter_map(|length| rest.split_off(..length)));
    let closed = threads.map(loops.chunks(LOOPS_PER_JOB), |loops| {
        let mut holes = Holes::default();
        let mut cracks = Vec::new();
        let mut outline = Vec::new();
        for &own in loops {
            let first = holes.caps.len();
            own.clone_into(&mut outline);
            clip_ears(&mut outline, positions, &mut holes.caps);
            if holes.caps[first..].iter().all(|&cap| is_thin(cap, positions, hairline)) {
                holes.caps.truncate(first);
                cracks.extend_from_slice(own);
            } else {
                holes.edge_count += own.len() as u64;
            }
        }
        (holes, cracks)
    });
    let mut all = Holes::default();
    for (holes, cracks) in closed {
        all.caps.extend(holes.caps);
        all.edge_count += holes.edge_count;
        cracks.into_iter().for_each(|vertex| at_seam[vertex as usize] = true);
    }
    all
}

/// The vertices of each loop in turn, and each loop's length. No loop has a vertex twice.
fn chain(boundary: &[[u32; 2]], positions: &[[f32; 3]]) -> (Vec<u32>, Vec<usize>) {
    let mut unused = UnusedEdges::new(boundary, positions.len());
    let mut vertices = Vec::with_capacity(boundary.len());
    let mut lengths = Vec::new();
    let mut path: Vec<u32> = Vec::new();
    let mut place_in_path = vec![NONE; positions.len()];
    for &[start, _] in boundary {
        path.push(start);
        place_in_path[start as usize] = 0;
        while let Some(next) = unused.take_next(&path, positions) {
            let place = place_in_path[next as usize];
            if place != NONE {
                lengths.push(path.len() - place as usize);
                for vertex in path.drain(place as usize..) {
                    place_in_path[vertex as usize] = NONE;
                    vertices.push(vertex);
                }
            }
            place_in_path[next as usize] = path.len() as u32;
            path.push(next);
        }
        path.drain(..).for_each(|vertex| place_in_path[vertex as usize] = NONE);
    }
    (vertices, lengths)
}

/// For each vertex, a linked list of the edges that leave it and are in no loop yet.
struct UnusedEdges {
    heads: Vec<u32>,
    /// Each edge's end, and the next edge of its list.
    edges: Vec<[u32; 2]>,
}

impl UnusedEdges {
    fn new(boundary: &[[u32; 2]], vertex_count: usize) -> Self {
        let mut heads = vec![NONE; vertex_count];
        let push = |(edge, &[from, to]): (u32, &[u32; 2])| {
            [to, core::mem::replace(&mut heads[from as usize], edge)]
        };
        let edges = (0..).zip(boundary).map(push).collect();
        Self { heads, edges }
    }

    /// Takes an edge that leaves the path's last vertex, and returns its end. The sharpest turn is
    /// taken, so that a crack's two banks make one loop.
    fn take_next(&mut self, path: &[u32], positions: &[[f32; 3]]) -> Option<u32> {
        let here = *path.last()? as usize;
        let first = self.heads[here] as usize;
        let [mut end, rest] = *self.edges.get(first)?;
        self.heads[here] = rest;
        if let [.., before, _] = *path {
            let offset =
                |vertex: u32| minus(widen(positions[vertex as usize]), widen(positions[here]));
            let sharpness = |end: u32| dot(offset(before), offset(end)) / length(offset(end));
            let mut other = rest;
            for _ in 1..MOST_CHOICES {
                let Some([other_end, next]) = self.edges.get_mut(other as usize) else { break };
                if sharpness(*other_end) > sharpness(end) {
                    core::mem::swap(other_end, &mut end);
                }
                other = *next;
            }
        }
        Some(end)
    }
}

/// Triangulates a loop. Each round cuts off the ears whose diagonal is within a limit, which then grows.
fn clip_ears(outline: &mut Vec<u32>, positions: &[[f32; 3]], caps: &mut Vec<[u32; 3]>) {
    let squared_distance = |a: u32, b: u32| {
        let offset = minus(widen(positions[a as usize]), widen(positions[b as usize]));
        dot(offset, offset)
    };
    let mut limit: f64 = 0.0;
    while outline.len() > 3 {
        let diagonals = outline.windows(3).map(|ear| squared_distance(ear[0], ear[2]));
        limit = 2.0 * diagonals.fold(f64::INFINITY, f64::min).max(limit);
        // The first `kept` vertices are a stack, so that a slit zips up in one round.
        let mut kept = 0;
        for at in 0..outline.len() {
            let next = outline[at];
            while let [.., before, tip] = outline[..kept]
                && squared_distance(before, next) <= limit
                && kept + outline.len() - at > 3
            {
                caps.push([before, tip, next]);
                kept -= 1;
            }
            outline[kept] = next;
            kept += 1;
        }
        outline.truncate(kept);
        // The two ends were no ear's tip, and get their turn next.
        outline.rotate_left(kept / 2);
    }
    caps.extend(<[u32; 3]>::try_from(&outline[..]));
}

/// Whether a triangle's least height is within `width`.
fn is_thin(triangle: [u32; 3], positions: &[[f32; 3]], width: f32) -> bool {
    let corners @ [a, b, c] = corners_of(positions, triangle);
    let squared = |vector: Vector| dot(vector, vector);
    let side = |from, to| squared(minus(widen(to), widen(from)));
    squared(area_normal(corners))
        <= side(a, b).max(side(b, c)).max(side(c, a)) * f64::from(width).powi(2)
}
