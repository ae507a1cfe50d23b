//! Ray traversal of the BVH8, with SIMD forms of `slab_test.rs` and of the first rejection in
//! `triangle.rs`. A triangle that is not rejected goes through the whole watertight test on its own.

use super::traverse::{WideQuery, traverse};
use super::{EMPTY, LEAF, Node, Packet, lanes};
use crate::ray::{EXIT_SCALE, Frame};
use crate::traversal::Traversal;
use fearless_simd::{dispatch, f32x4, f32x8, i32x8, prelude::*, u32x4};
use glam::Vec3A;

impl Traversal<'_> {
    #[inline(always)]
    pub(crate) fn traverse_wide(&mut self) {
        let tracer = self.tracer;
        dispatch!(tracer.level, simd => match tracer.flat {
            Some(placement) => self.traverse_wide_blas(simd, placement),
            None => if let Some((nodes, root)) = tracer.scene.wide_tlas() {
                let slabs = Slabs::new(simd, &Frame::new(&self.ray, Vec3A::ZERO));
                traverse(simd, nodes, root, &mut WideRay { traversal: self, slabs, leaves: TlasLeaves });
            },
        });
    }

    #[inline(always)]
    fn traverse_wide_blas<S: Simd>(&mut self, simd: S, placement: u32) {
        let Some(blas_ray) = self.enter_blas(placement) else { return };
        let Some(blas) = self.tracer.scene.wide_blas(blas_ray.mesh_index) else {
            return self.traverse_binary_blas(placement);
        };
        let frame = blas_ray.frame();
        let slabs = Slabs::new(simd, &frame);
        let leaves = BlasLeaves { frame, placement, packets: blas.packets };
        let first = self.last_leaf.filter(|&[own, _]| own == placement);
        let mut link = first.map_or(blas.root, |[_, leaf]| leaf | LEAF);
        let ray = &mut WideRay { traversal: self, slabs, leaves };
        while !traverse(simd, blas.nodes, link, ray) && link != blas.root {
            link = blas.root;
        }
    }
}

/// A [`Frame`]'s slab test, by axis, with each value in all eight lanes.
pub(super) struct Slabs<S: Simd> {
    /// The rows of a [`Node`] that hold the planes facing the ray.
    pub(super) near_rows: [usize; 3],
    /// The inverse and the shift, for the near planes and then for the far ones.
    entries: [[f32x8<S>; 2]; 3],
    exits: [[f32x8<S>; 2]; 3],
}

impl<S: Simd> Slabs<S> {
    #[inline(always)]
    fn new(simd: S, frame: &Frame) -> Self {
        Self::between(simd, frame, frame)
    }

    /// Enters boxes as one ray does, and leaves them as another with the same signs.
    #[inline(always)]
    pub(super) fn between(simd: S, entering: &Frame, leaving: &Frame) -> Self {
        let backwards = entering.inverse.is_negative_bitmask() as usize;
        Self {
            near_rows: [backwards & 1, 2 + (backwards >> 1 & 1), 4 + (backwards >> 2 & 1)],
            entries: splat_axes(simd, entering.inverse, entering.entry_shift),
            exits: splat_axes(simd, leaving.exit_inverse, leaving.exit_shift),
        }
    }

    /// Where the ray enters each child, and a bit for each that it meets between `t_min` and `limit`.
    #[inline(always)]
    pub(super) fn test(&self, simd: S, node: &Node, t_min: f32, limit: f32) -> (f32x8<S>, u32) {
        let [x, y, z] =
            [self.on_axis(simd, node, 0), self.on_axis(simd, node, 1), self.on_axis(simd, node, 2)];
        let entry = x[0].max(y[0]).max(z[0].max(t_min.to_bits() as i32));
        let exit = x[1].min(y[1]).min(z[1].min(limit.to_bits() as i32));
        let entry: f32x8<S> = entry.bitcast();
        let exit: f32x8<S> = exit.bitcast();
        (entry, entry.simd_le(exit).to_bitmask() as u32)
    }

    /// Where the ray meets the near planes and the far ones. The distances' bits are compared as
    /// integers, which `bxw_slab_test` in `box.wgsl` explains.
    #[inline(always)]
    fn on_axis(&self, simd: S, node: &Node, axis: usize) -> [i32x8<S>; 2] {
        let row = self.near_rows[axis] % 8;
        let entry = self.entries[axis];
        let exit = self.exits[axis];
        [
            f32x8::load_array_ref(simd, &node.0[row]).mul_add(entry[0], entry[1]).bitcast(),
            f32x8::load_array_ref(simd, &node.0[row ^ 1]).mul_add(exit[0], exit[1]).bitcast(),
        ]
    }
}

#[inline(always)]
fn splat_axes<S: Simd>(simd: S, a: Vec3A, b: Vec3A) -> [[f32x8<S>; 2]; 3] {
    [
        [f32x8::splat(simd, a.x), f32x8::splat(simd, b.x)],
        [f32x8::splat(simd, a.y), f32x8::splat(simd, b.y)],
        [f32x8::splat(simd, a.z), f32x8::splat(simd, b.z)],
    ]
}

/// A ray within one tree: the TLAS or a BLAS.
struct WideRay<'s, 'a, S: Simd, L> {
    traversal: &'s mut Traversal<'a>,
    slabs: Slabs<S>,
    leaves: L,
}

/// Tests a leaf, which holds a placement in the TLAS and a packet of triangles in a BLAS.
trait LeafTest {
    fn test_leaf<S: Simd>(&self, simd: S, traversal: &mut Traversal<'_>, index: u32);
}

impl<S: Simd, L: LeafTest> WideQuery<S> for WideRay<'_, '_, S, L> {
    #[inline(always)]
    fn test_children(&self, simd: S, node: &Node) -> (f32x8<S>, u32) {
        self.slabs.test(simd, node, self.traversal.ray.t_min, self.limit())
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.traversal.ray.t_max * EXIT_SCALE
    }

    #[inline(always)]
    fn wants_order(&self) -> bool {
        !self.traversal.query.any_hit
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn test_leaf(&mut self, simd: S, index: u32) -> bool {
        // Only a ray with no finite distances can reach an unused child.
        if index != EMPTY & !LEAF {
            self.leaves.test_leaf(simd, self.traversal, index);
        }
        self.traversal.is_done()
    }
}

struct TlasLeaves;

impl LeafTest for TlasLeaves {
    #[inline(always)]
    fn test_leaf<S: Simd>(&self, simd: S, traversal: &mut Traversal<'_>, placement: u32) {
        traversal.traverse_wide_blas(simd, placement);
    }
}

struct BlasLeaves<'a> {
    frame: Frame,
    placement: u32,
    packets: &'a [Packet],
}

impl LeafTest for BlasLeaves<'_> {
    #[inline(always)]
    fn test_leaf<S: Simd>(&self, simd: S, traversal: &mut Traversal<'_>, index: u32) {
        traversal.last_leaf = Some([self.placement, index]);
        let packet = &self.packets[index as usize];
        let [x, y, z] = self.frame.axes;
        let columns = [&packet.corners[x], &packet.corners[y], &packet.corners[z]];
        let used = u32x4::load_array_ref(simd, &packet.numbers).simd_ne(EMPTY).to_bitmask();
        for lane in lanes(self.candidates(simd, columns) & used as u32) {
            self.test_lane(traversal, packet, columns, lane % 4);
        }
    }
}

impl BlasLeaves<'_> {
    /// A bit for each triangle that the ray's line may hit, judged by the edge functions with a
    /// loose tolerance. `bxw_test_pair` in `wide_leaves.wgsl` does the same on the GPU.
    #[inline(always)]
    fn candidates<S: Simd>(&self, simd: S, columns: [&[[f32; 4]; 3]; 3]) -> u32 {
        let [a, b, c] = [
            self.shear(simd, columns, 0),
            self.shear(simd, columns, 1),
            self.shear(simd, columns, 2),
        ];
        let areas = [
            b[0].mul_sub(c[1], b[1] * c[0]),
            c[0].mul_sub(a[1], c[1] * a[0]),
            a[0].mul_sub(b[1], a[1] * b[0]),
        ];
        let size =
            (a[0].abs() + a[1].abs()) + (b[0].abs() + b[1].abs()) + (c[0].abs() + c[1].abs());
        let max_depth = a[2].abs().max(b[2].abs()).max(c[2].abs());
        let position_error =
            (size + max_depth).mul_add(Frame::RELATIVE_ERROR, self.frame.thickness);
        let tolerance = size.mul_add(position_error, f32::MIN_POSITIVE);
        let min_area = areas[0].min(areas[1]).min(areas[2]);
        let max_area = areas[0].max(areas[1]).max(areas[2]);
        max_area.min(-min_area).simd_le(tolerance).to_bitmask() as u32
    }

    #[inline(always)]
    fn shear<S: Simd>(
        &self,
        simd: S,
        [x, y, z]: [&[[f32; 4]; 3]; 3],
        corner: usize,
    ) -> [f32x4<S>; 3] {
        let Frame { origin, slope, .. } = self.frame;
        let z = f32x4::load_array_ref(simd, &z[corner]) - origin[2];
        [
            z.mul_add(-slope.x, f32x4::load_array_ref(simd, &x[corner]) - origin[0]),
            z.mul_add(-slope.y, f32x4::load_array_ref(simd, &y[corner]) - origin[1]),
            z,
        ]
    }

    #[inline(always)]
    fn test_lane(
        &self,
        traversal: &mut Traversal<'_>,
        packet: &Packet,
        [x, y, z]: [&[[f32; 4]; 3]; 3],
        lane: usize,
    ) {
        let pick = |[a, b, c]: &[[f32; 4]; 3]| Vec3A::new(a[lane], b[lane], c[lane]);
        let columns = [pick(x), pick(y), pick(z)];
        traversal.test_triangle(&self.frame, self.placement, packet.numbers[lane], columns);
    }
}
