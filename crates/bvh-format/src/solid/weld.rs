//! Vertex welding: of equal positions by hashing, and across hairline seams by a sweep.

use super::edges::{LooseEdge, by_edge};
use crate::Aabb;
use crate::parallel::Threads;
use crate::vector::{dot, minus, widen};
use alloc::vec;
use alloc::vec::Vec;
use core::hash::BuildHasher;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::hash::RandomState;

/// What [`first_equal`] gives for a vertex that is not finite.
pub(super) const NOT_FINITE: u32 = u32::MAX;
/// The sweep measures in steps this much finer than a seam's width.
const STEPS_PER_WIDTH: u64 = 16;
/// The sweep compares a vertex with at most this many earlier ones. A seam that it misses gets caps.
const SWEEP_WINDOW: usize = 32;

/// For each vertex, the first one at the same position.
pub(super) fn first_equal(positions: &[[f32; 3]], threads: Threads) -> Vec<u32> {
    const FREE: u32 = u32::MAX;
    let bits = |vertex: usize| positions[vertex].map(|value| (value + 0.0).to_bits());
    // No file can be made to collide under a random seed. The result does not depend on it.
    let seed = RandomState::new().hash_one(());
    let table =
        threads.tabulate((2 * positions.len()).next_power_of_two(), |_| AtomicU32::new(FREE));
    let slots = threads.tabulate(positions.len(), |vertex| {
        if !positions[vertex].iter().all(|value| value.is_finite()) {
            return NOT_FINITE;
        }
        let own = bits(vertex);
        let mut slot = hash(own, seed) as usize;
        loop {
            slot = slot.wrapping_add(1) & (table.len() - 1);
            let Err(other) = table[slot].compare_exchange(FREE, vertex as u32, Relaxed, Relaxed)
            else {
                return slot as u32;
            };
            if bits(other as usize) == own {
                if other > vertex as u32 {
                    table[slot].fetch_min(vertex as u32, Relaxed);
                }
                return slot as u32;
            }
        }
    });
    threads.tabulate(slots.len(), |vertex| {
        table.get(slots[vertex] as usize).map_or(NOT_FINITE, |first| first.load(Relaxed))
    })
}

fn hash([x, y, z]: [u32; 3], seed: u64) -> u64 {
    let mix = |value: u64| {
        let product = u128::from(value) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    };
    mix(mix((u64::from(x) << 32 | u64::from(y)) ^ seed) ^ u64::from(z))
}

/// The widest gap that rounding explains in an object: that of six decimals of its size, and of a few
/// ULP of its coordinates, as counted from 0 or from one of `origins`. It stays too thin to see even where the object is far from the origin.
pub(super) fn hairline_width(positions: &[[f32; 3]], origins: [[f32; 3]; 2]) -> f32 {
    let finite = positions.iter().filter(|position| position.iter().all(|value| value.is_finite()));
    let bounds = Aabb::around(finite.copied());
    let size = (0..3).map(|k| bounds.max[k] - bounds.min[k]).fold(0.0, f32::max).min(f32::MAX);
    let farthest = |origin: [f32; 3]| {
        (0..3).map(move |k| (bounds.max[k] - origin[k]).max(origin[k] - bounds.min[k]))
    };
    let radius = origins.into_iter().flat_map(farthest).fold(bounds.radius(), f32::max);
    (size * 16.0 * f32::EPSILON + radius * 4.0 * f32::EPSILON).min(size / 8192.0)
}

/// Joins the ends of loose edges that are within `width` of each other on every axis, marks them in
/// `at_seam`, and sorts the edges again. Returns the number of edges that thereby met another.
pub(super) fn shut_seams(
    loose: &mut Vec<LooseEdge>,
    positions: &[[f32; 3]],
    width: f32,
    at_seam: &mut [bool],
    threads: Threads,
) -> u64 {
    // No plane that a modeller would choose is square to this, and its components sum to 1.
    const SWEEP: [f64; 3] = [0.2137, 0.3279, 0.4584];
    let Some(first) = loose.first() else { return 0 };
    let start = widen(positions[first.ends[0] as usize]);
    let mut is_end = vec![false; positions.len()];
    loose.iter().flat_map(|edge| edge.ends).for_each(|vertex| is_end[vertex as usize] = true);
    // A key has the distance along the sweep above the vertex. An object is far under 2^30 steps long.
    let key = |vertex: usize| {
        let widths = dot(minus(widen(positions[vertex]), start), SWEEP) / f64::from(width);
        ((widths * STEPS_PER_WIDTH as f64 + f64::from(1 << 30)) as u64) << 32 | vertex as u64
    };
    let mut keys = Vec::from_iter((0..positions.len()).filter(|&vertex| is_end[vertex]).map(key));
    threads.sort(&mut keys);

    // A vertex is joined only to one that stays, so none moves by more than the width.
    let mut staying: Vec<(u64, [f32; 3])> = Vec::with_capacity(keys.len());
    let mut joined = Vec::new();
    for key in keys {
        let own = positions[key as u32 as usize];
        let recent = staying.iter().rev().take(SWEEP_WINDOW);
        let near = recent
            .take_while(|(other, _)| (key >> 32) - (other >> 32) <= STEPS_PER_WIDTH + 1)
            .find(|(_, other)| {
                (0..3).fold(true, |near, k| near & ((own[k] - other[k]).abs() <= width))
            });
        match near {
            Some(&(other, _)) => joined.push([key as u32, other as u32]),
            None => staying.push((key, own)),
        }
    }
    if joined.is_empty() {
        return 0;
    }

    let mut target = Vec::from_iter(0..positions.len() as u32);
    for [from, to] in joined {
        target[from as usize] = to;
        at_seam[from as usize] = true;
        at_seam[to as usize] = true;
    }
    let edge_count = by_edge(loose).count();
    loose.retain_mut(|edge| {
        let [a, b] = edge.ends.map(|vertex| target[vertex as usize]);
        *edge = LooseEdge { ends: [a.min(b), a.max(b)], rises: edge.rises == (a < b), ..*edge };
        a != b
    });
    threads.sort(loose);
    (edge_count - by_edge(loose).count()) as u64
}
