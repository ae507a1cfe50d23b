//! The signed crossings of a ray with one mesh.
//!
//! Ties are not broken. A ray that runs through an edge, or near a seam, is called uncertain, and the
//! caller tries another.

use super::probe::{Probe, edge_functions};
use crate::closest_point::relative_to;
use crate::rounding::ROUNDOFF;
use crate::scene::Placed;
use crate::search::Search;
use crate::tracer::CpuTracer;
use bvh_format::solid::{FaceFlags, Solid};
use fearless_simd::prelude::*;
use glam::{Vec3A, Vec3Swizzles};

pub(super) struct Crossings<'a> {
    pub(super) probe: Probe,
    /// Each triangle that the ray crosses, in rising order, with 1 if it leaves the solid there and else -1.
    pub(super) found: Vec<(u32, i32)>,
    pub(super) is_certain: bool,
    solid: &'a Solid,
    /// For the slab test: on each axis, the direction's inverse, and the origin as the lower planes
    /// see it and as the upper ones do. Those differ, which widens every box.
    slabs: [[f32; 3]; 3],
    /// A bound on how far shearing may move a vertex.
    rounding: f32,
}

impl<'a> Crossings<'a> {
    pub(super) fn find(
        tracer: &CpuTracer<'_>,
        placed: Placed<'_>,
        solid: &'a Solid,
        probe: Probe,
    ) -> Self {
        let rounding = 16.0 * ROUNDOFF * placed.mesh.tree().radius();
        let slack = 2.0 * (solid.seam_width + rounding);
        let inverse = probe.direction().recip();
        let slabs =
            [0, 1, 2].map(|k| [inverse[k], probe.origin[k] + slack, probe.origin[k] - slack]);
        let mut crossings =
            Self { probe, found: Vec::new(), is_certain: true, solid, slabs, rounding };
        if probe.length >= 0.0 {
            tracer.search_mesh(placed, &mut crossings);
        }
        // With spatial splits, a triangle may be in several leaves.
        crossings.found.sort_unstable();
        crossings.found.dedup();
        crossings
    }

    /// Whether the ray meets a triangle's plane ahead of its origin, given the side that it meets.
    #[inline(never)]
    fn is_ahead(&mut self, corners: [[f32; 3]; 3], is_leaving: bool) -> bool {
        let [a, b, c] = relative_to(corners, self.probe.origin.into());
        let normal = (b - a).cross(c - a);
        let height = normal.dot(a);
        let size = a.abs().max(b.abs()).max(c.abs()).max_element();
        self.is_certain &= height.abs() > normal.length() * size * f64::from(8.0 * ROUNDOFF);
        (height > 0.0) == is_leaving
    }
}

impl Search for Crossings<'_> {
    const WANTS_ORDER: bool = false;

    /// 0 for each box that the ray meets, and more for the others.
    #[inline(always)]
    fn ranks<S: Simd, V: SimdFloat<S, Element = f32>>(&self, simd: S, boxes: [[V; 2]; 3]) -> V {
        let zero = V::splat(simd, 0.0);
        let mut entry = zero;
        let mut exit = V::splat(simd, f32::MAX);
        for ([min, max], [inverse, for_min, for_max]) in boxes.into_iter().zip(self.slabs) {
            let a = (min - for_min) * inverse;
            let b = (max - for_max) * inverse;
            entry = entry.max(a.min(b));
            exit = exit.min(a.max(b));
        }
        (entry - exit).max(zero)
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        0.0
    }

    #[inline(always)]
    fn test_triangle(&mut self, corners @ [a, b, c]: [[f32; 3]; 3], [_, triangle]: [u32; 2]) {
        let columns = self.probe.axes.map(|axis| Vec3A::new(a[axis % 3], b[axis % 3], c[axis % 3]));
        let [x, y, z] = self.probe.shear(columns);
        let areas = edge_functions(x, y);
        let lengths = (x.zxy() - x.yzx()).abs() + (y.zxy() - y.yzx()).abs();
        let passes_within =
            |width: f32| areas.cmpge(-width * lengths).all() || areas.cmple(width * lengths).all();
        let widest = 2.0 * self.solid.seam_width + self.rounding;
        if !passes_within(widest) || z.max_element() < 0.0 {
            return;
        }
        let flags = self.solid.faces[triangle as usize];
        let width = match flags.seam_share() {
            0.0 => 0.0,
            share => 2.0 * share * self.solid.seam_width + self.rounding,
        };
        if !flags.has(FaceFlags::COUNTS) || !passes_within(width) {
            return;
        }
        self.is_certain &= areas.abs().cmpgt(width * lengths).all();
        let is_leaving = (areas.element_sum() > 0.0) == (self.probe.sign > 0.0);
        let is_crossed = areas.min_element() > 0.0 || areas.max_element() < 0.0;
        if is_crossed && (z.min_element() > 0.0 || self.is_ahead(corners, is_leaving)) {
            let sign = if is_leaving == flags.has(FaceFlags::FLIPPED) { -1 } else { 1 };
            self.found.push((triangle, sign));
        }
    }
}
