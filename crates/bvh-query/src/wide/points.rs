//! Closest-point queries on the BVH8. Distances are squared, and measured in world space.

use super::traverse::{WideQuery, traverse};
use super::{Bvh8, EMPTY, Node, Packet, lanes};
use crate::closest_point::ClosestPointSearch;
use crate::rounding::two_to;
use crate::tracer::CpuTracer;
use bvh_format::Transform;
use fearless_simd::{dispatch, f32x4, f32x8, prelude::*, u32x4, u32x8};

impl Bvh8 {
    pub(crate) fn closest(&self, tracer: &CpuTracer<'_>, closest: &mut ClosestPointSearch) {
        dispatch!(self.level, simd => {
            let (nodes, packets) = self.arrays();
            let mut query = PointQuery { wide: self, packets, tracer, closest, to_world: None, placement: None };
            match self.top {
                None => query.enter_blas(simd, 0),
                Some(root) => _ = traverse(simd, nodes, root, &mut query),
            }
        });
    }
}

/// A closest-point query within one tree: the TLAS or a BLAS.
struct PointQuery<'s, 'a> {
    wide: &'s Bvh8,
    packets: &'s [Packet],
    tracer: &'s CpuTracer<'a>,
    closest: &'s mut ClosestPointSearch,
    /// The placement's transform, or `None` for the identity.
    to_world: Option<&'s Transform>,
    /// `None` in the TLAS.
    placement: Option<u32>,
}

impl PointQuery<'_, '_> {
    #[inline(never)]
    fn enter_blas<S: Simd>(&mut self, simd: S, placement: u32) {
        let Self { wide, packets, tracer, .. } = *self;
        let record = &tracer.blob.sections().placements[placement as usize];
        let root = wide.roots[record.mesh as usize].filter(|_| record.mask & tracer.mask != 0);
        let to_world = Some(&record.to_world).filter(|&&to| to != Transform::IDENTITY);
        let mut blas_query = PointQuery {
            wide,
            packets,
            tracer,
            closest: self.closest,
            to_world,
            placement: Some(placement),
        };
        if let Some(root) = root {
            simd.vectorize(
                #[inline(always)]
                || traverse(simd, wide.arrays().0, root, &mut blas_query),
            );
        }
    }

    /// The squared distance to boxes, given as their minimum and maximum on each axis. A box in
    /// a BLAS is first replaced by a conservative box in world space.
    #[inline(always)]
    fn distances<S: Simd, V: SimdFloat<S, Element = f32>>(&self, simd: S, boxes: [[V; 2]; 3]) -> V {
        let zero = V::splat(simd, 0.0);
        let mut sum = V::splat(simd, 0.0);
        for (axis, mut interval) in boxes.into_iter().enumerate() {
            if let Some(Transform(columns)) = self.to_world {
                let offset = V::splat(simd, columns[3][axis]);
                let mut size = offset.abs();
                interval = [offset; 2];
                for (column, [low, high]) in columns.iter().zip(boxes) {
                    let a = low * column[axis];
                    let b = high * column[axis];
                    interval = [interval[0] + a.min(b), interval[1] + a.max(b)];
                    size += a.abs().max(b.abs());
                }
                interval = [interval[0] - size * two_to(-21), interval[1] + size * two_to(-21)];
            }
            let point = V::splat(simd, self.closest.point[axis]);
            let gap = (interval[0] - point).max(point - interval[1]).max(zero);
            sum = gap.mul_add(gap, sum);
        }
        sum
    }

    #[inline(always)]
    fn test_packet<S: Simd>(&mut self, simd: S, packet: &Packet, placement: u32) {
        let [x, y, z] = &packet.corners;
        let distances = self.distances(
            simd,
            [triangle_bounds(simd, x), triangle_bounds(simd, y), triangle_bounds(simd, z)],
        );
        let used = u32x4::load_array_ref(simd, &packet.numbers).simd_ne(EMPTY).to_bitmask();
        for lane in
            lanes((distances.simd_le(self.closest.limit_squared).to_bitmask() & used) as u32)
        {
            if distances[lane % 4] <= self.closest.limit_squared {
                let corner = |at: usize| [x[at][lane % 4], y[at][lane % 4], z[at][lane % 4]];
                let mut corners = [corner(0), corner(1), corner(2)];
                if let Some(to_world) = self.to_world {
                    corners = corners.map(|corner| to_world.point(corner));
                }
                self.closest.test_triangle(corners, [placement, packet.numbers[lane % 4]]);
            }
        }
    }
}

#[inline(always)]
fn triangle_bounds<S: Simd>(simd: S, [a, b, c]: &[[f32; 4]; 3]) -> [f32x4<S>; 2] {
    let a = f32x4::load_array_ref(simd, a);
    let b = f32x4::load_array_ref(simd, b);
    let c = f32x4::load_array_ref(simd, c);
    [a.min(b).min(c), a.max(b).max(c)]
}

#[inline(always)]
fn child_bounds<S: Simd>(simd: S, node: &Node, axis: usize) -> [f32x8<S>; 2] {
    let rows = &node.0[2 * axis..];
    [f32x8::load_array_ref(simd, &rows[0]), f32x8::load_array_ref(simd, &rows[1])]
}

impl<S: Simd> WideQuery<S> for PointQuery<'_, '_> {
    #[inline(always)]
    fn test_children(&self, simd: S, node: &Node) -> (f32x8<S>, u32) {
        let boxes =
            [child_bounds(simd, node, 0), child_bounds(simd, node, 1), child_bounds(simd, node, 2)];
        let distances = self.distances(simd, boxes);
        let used = u32x8::load_array_ref(simd, node.links()).simd_ne(EMPTY).to_bitmask();
        (distances, (distances.simd_le(self.closest.limit_squared).to_bitmask() & used) as u32)
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.closest.limit_squared
    }

    #[inline(always)]
    fn wants_order(&self) -> bool {
        true
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn test_leaf(&mut self, simd: S, index: u32) -> bool {
        let Some(placement) = self.placement else {
            self.enter_blas(simd, index);
            return false;
        };
        self.test_packet(simd, &self.packets[index as usize], placement);
        false
    }
}
