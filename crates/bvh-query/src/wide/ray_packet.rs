//! Packet traversal of the BVH8 (Wald et al., 2001), for rays that run side by side. Each ray has a lane.
//!
//! A node's children are first tested against bounds on all the rays, by interval arithmetic (Boulos,
//! Wald and Shirley, 2006). Those that pass are tested against each ray. The box and triangle tests do the
//! same sums as `ray.rs` and `triangle.rs`, and leave a ray with a near miss to be traced on its own.

use super::rays::Slabs;
use super::traverse::{WideQuery, traverse};
use super::{EMPTY, LEAF, Node, Packet, WideBlas, lanes};
use crate::ray::{EXIT_SCALE, Frame, MAX_DISTANCE, ScaledRay};
use crate::rounding::{ROUNDOFF, two_to};
use crate::triangle::{DEPTH_TOLERANCE, Intersection};
use bvh_format::Ray;
use fearless_simd::{f32x8, f32x16, prelude::*, u32x16};
use glam::Vec3A;

pub(super) const WIDTH: usize = 16;
/// With fewer rays than this in the average box, they are quicker alone.
const MIN_RAYS_PER_BOX: u32 = 3;
/// The `t_max` of a ray that needs no more tests.
const FINISHED: f32 = -1.0;

type Floats<S> = f32x16<S>;

/// What became of each ray of a packet.
pub(super) struct PacketHits {
    /// The triangle that was hit, or [`EMPTY`].
    pub(super) primitives: [u32; WIDTH],
    pub(super) t: [f32; WIDTH],
    pub(super) uv: [[f32; WIDTH]; 2],
    /// A bit for each ray that must be traced again on its own.
    pub(super) undecided: u32,
    /// Whether enough rays shared each box for the packet to have been quicker than they alone.
    pub(super) has_paid: bool,
}

/// Valid rays with the same signs and the same dominant axis, as [`ScaledRay`] and [`Frame`] have one.
pub(super) struct RayPacket<S: Simd> {
    origin: [Floats<S>; 3],
    direction: [Floats<S>; 3],
    t_min: Floats<S>,
    t_max: Floats<S>,
    t_scale: Floats<S>,
    /// A bit for each axis along which the rays run backwards.
    backwards: u32,
    axes: [usize; 3],
}

impl<S: Simd> RayPacket<S> {
    /// `None` unless the rays are all valid, with the same signs and the same dominant axis.
    #[inline(always)]
    pub(super) fn new(simd: S, rays: &[Ray; WIDTH]) -> Option<Self> {
        let signs = |ray: &Ray| Vec3A::from(ray.direction).cmplt(Vec3A::ZERO).bitmask();
        let backwards = signs(&rays[0]);
        if signs(&rays[1]) != backwards || signs(&rays[WIDTH - 1]) != backwards {
            return None;
        }
        let floats: &[[f32; 8]; WIDTH] = bytemuck::cast_ref(rays);
        let origin = [column(simd, floats, 0), column(simd, floats, 1), column(simd, floats, 2)];
        let [x, y, z] = [column(simd, floats, 4), column(simd, floats, 5), column(simd, floats, 6)];
        let [t_min, t_max] = [column(simd, floats, 3), column(simd, floats, 7)];

        let exponent = x.abs().max(y.abs()).max(z.abs()).to_bits() >> 23;
        let t_scale = Floats::from_bits((u32x16::splat(simd, 254) - exponent.min(253)) << 23);
        let direction = [x * t_scale, y * t_scale, z * t_scale];
        let is_finite = (origin[0].is_finite() & origin[1].is_finite() & origin[2].is_finite())
            & (x.is_finite() & y.is_finite() & z.is_finite());
        let is_in_order = t_min.simd_le(t_max) & t_max.simd_ge(0.0) & t_min.simd_le(f32::MAX);
        let mut is_alike = is_finite & is_in_order & exponent.simd_ne(0);

        let last =
            Vec3A::new(direction[0][0], direction[1][0], direction[2][0]).abs().max_position();
        let axes = [(last + 1) % 3, (last + 2) % 3, last];
        let longest = direction[last].abs();
        for (axis, own) in direction.into_iter().enumerate() {
            let has_sign =
                if backwards >> axis & 1 == 1 { own.simd_lt(0.0) } else { own.simd_ge(0.0) };
            is_alike = is_alike & has_sign & own.abs().simd_le(longest);
        }
        let t_min = (t_min.max(0.0) / t_scale).min(MAX_DISTANCE).abs();
        let t_max = (t_max.min(f32::MAX) / t_scale).min(MAX_DISTANCE).abs();
        is_alike.all_true().then_some(Self {
            origin,
            direction,
            t_min,
            t_max,
            t_scale,
            backwards,
            axes,
        })
    }

    /// Traces the packet through an unmoved mesh. `precisely(lane, primitive)` is asked where `f32` cannot tell.
    #[inline(always)]
    pub(super) fn trace(
        self,
        simd: S,
        blas: &WideBlas<'_>,
        any_hit: bool,
        precisely: impl FnMut(usize, u32) -> Option<Intersection>,
    ) -> PacketHits {
        let zero = Floats::splat(simd, 0.0);
        let [x, y, z] = self.axes;
        let mut walk = PacketWalk {
            bounds: self.bounds(simd),
            slabs: [self.slab(0), self.slab(1), self.slab(2)],
            origin: [self.origin[x], self.origin[y], self.origin[z]],
            slope: [self.direction[x] / self.direction[z], self.direction[y] / self.direction[z]],
            direction_z: self.direction[z],
            thickness: self.origin[0].abs().max(self.origin[1].abs()).max(self.origin[2].abs())
                * (4.0 * ROUNDOFF),
            earliest: self.t_min.reduce_min(),
            latest: self.t_max.reduce_max(),
            rays: &self,
            t_max: self.t_max,
            any_hit,
            precisely,
            packets: blas.packets,
            primitives: u32x16::splat(simd, EMPTY),
            t: zero,
            uv: [zero; 2],
            undecided: 0,
            box_tests: 0.into(),
            box_hits: 0.into(),
        };
        traverse(simd, blas.nodes, blas.root, &mut walk);
        PacketHits {
            primitives: walk.primitives.to_array(),
            t: (walk.t * self.t_scale + 0.0).to_array(),
            uv: [walk.uv[0].to_array(), walk.uv[1].to_array()],
            undecided: walk.undecided,
            has_paid: walk.box_hits.get() >= MIN_RAYS_PER_BOX * walk.box_tests.get(),
        }
    }

    /// A slab test that no ray enters sooner than, or leaves later than.
    #[inline(always)]
    fn bounds(&self, simd: S) -> Slabs<S> {
        let backwards = glam::BVec3A::from([0, 1, 2].map(|axis| self.backwards >> axis & 1 == 1));
        let frame = |origin, direction| {
            Frame::new(
                &ScaledRay { origin, direction, t_min: 0.0, t_max: 0.0, t_scale: 1.0 },
                Vec3A::ZERO,
            )
        };
        let [first_origin, last_origin] = extremes(&self.origin, backwards);
        let [fastest, slowest] = extremes(&self.direction, backwards);
        Slabs::between(simd, &frame(first_origin, fastest), &frame(last_origin, slowest))
    }

    /// As in [`Frame`], for one axis: the inverse and the shift, for the near plane and then for the far one.
    #[inline(always)]
    fn slab(&self, axis: usize) -> [[Floats<S>; 2]; 2] {
        let origin = self.origin[axis];
        let smallest = origin.abs().max(two_to(40)) * two_to(-120);
        let size = self.direction[axis].abs().max(smallest).recip();
        let inverse = if self.backwards >> axis & 1 == 1 { -size } else { size };
        let exit_inverse = inverse * EXIT_SCALE;
        let rounding = origin.abs() * (8.0 * ROUNDOFF) * size;
        [[inverse, -origin * inverse - rounding], [exit_inverse, rounding - origin * exit_inverse]]
    }
}

#[inline(always)]
fn column<S: Simd>(simd: S, rays: &[[f32; 8]; WIDTH], field: usize) -> Floats<S> {
    let mut values = [0.0; WIDTH];
    for (value, ray) in values.iter_mut().zip(rays) {
        *value = ray[field];
    }
    Floats::load_array(simd, values)
}

/// On each axis, the value that is farthest along the rays' way, and the one that is least far.
#[inline(always)]
fn extremes<S: Simd>([x, y, z]: &[Floats<S>; 3], backwards: glam::BVec3A) -> [Vec3A; 2] {
    let min = Vec3A::new(x.reduce_min(), y.reduce_min(), z.reduce_min());
    let max = Vec3A::new(x.reduce_max(), y.reduce_max(), z.reduce_max());
    [Vec3A::select(backwards, min, max), Vec3A::select(backwards, max, min)]
}

struct PacketWalk<'a, S: Simd, F> {
    rays: &'a RayPacket<S>,
    bounds: Slabs<S>,
    slabs: [[[Floats<S>; 2]; 2]; 3],
    /// For the triangle test, as in [`Frame`].
    origin: [Floats<S>; 3],
    slope: [Floats<S>; 2],
    direction_z: Floats<S>,
    thickness: Floats<S>,
    /// Each ray's shrinks to its hit. `earliest` and `latest` bound the ranges of all.
    t_max: Floats<S>,
    earliest: f32,
    latest: f32,
    any_hit: bool,
    precisely: F,
    packets: &'a [Packet],
    primitives: u32x16<S>,
    t: Floats<S>,
    uv: [Floats<S>; 2],
    undecided: u32,
    /// The boxes that were tested against each ray, and the rays that hit them.
    box_tests: std::cell::Cell<u32>,
    box_hits: std::cell::Cell<u32>,
}

impl<S: Simd, F: FnMut(usize, u32) -> Option<Intersection>> WideQuery<S> for PacketWalk<'_, S, F> {
    #[inline(always)]
    fn test_children(&self, simd: S, node: &Node) -> (f32x8<S>, u32) {
        let (entries, mut hit_mask) = self.bounds.test(simd, node, self.earliest, self.limit());
        let limits = self.t_max * EXIT_SCALE;
        for child in lanes(hit_mask) {
            let mut entry = self.rays.t_min;
            let mut exit = limits;
            for (row, [near, far]) in self.bounds.near_rows.into_iter().zip(&self.slabs) {
                entry = entry.max(near[0].mul_add(node.0[row % 8][child % 8], near[1]));
                exit = exit.min(far[0].mul_add(node.0[(row ^ 1) % 8][child % 8], far[1]));
            }
            let hits = entry.simd_le(exit).to_bitmask().count_ones();
            hit_mask ^= u32::from(hits == 0) << child;
            self.box_tests.update(|count| count.saturating_add(1));
            self.box_hits.update(|count| count.saturating_add(hits));
        }
        (entries, hit_mask)
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.latest * EXIT_SCALE
    }

    #[inline(always)]
    fn wants_order(&self) -> bool {
        !self.any_hit
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn test_leaf(&mut self, simd: S, index: u32) -> bool {
        if index != EMPTY & !LEAF {
            let packet = &self.packets[index as usize];
            for lane in (0..4).filter(|&lane| packet.numbers[lane] != EMPTY) {
                self.test_triangle(simd, packet, lane);
            }
            self.latest = self.t_max.reduce_max();
        }
        self.latest == FINISHED
    }
}

impl<S: Simd, F: FnMut(usize, u32) -> Option<Intersection>> PacketWalk<'_, S, F> {
    /// [`Frame::intersect_triangle`] in every lane, which explains each step.
    #[inline(always)]
    fn test_triangle(&mut self, simd: S, packet: &Packet, lane: usize) {
        let [a, b, c] = [
            self.shear(simd, packet, 0, lane),
            self.shear(simd, packet, 1, lane),
            self.shear(simd, packet, 2, lane),
        ];
        let areas =
            [b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0], a[0] * b[1] - a[1] * b[0]];
        let size_x = a[0].abs().max(b[0].abs()).max(c[0].abs());
        let size_y = a[1].abs().max(b[1].abs()).max(c[1].abs());
        let max_depth = a[2].abs().max(b[2].abs()).max(c[2].abs());
        let position_error =
            self.thickness + (size_x.max(size_y) + max_depth) * Frame::RELATIVE_ERROR;
        let tolerance = (size_x + size_y) * 2.0 * position_error + f32::MIN_POSITIVE;
        let min_area = areas[0].min(areas[1]).min(areas[2]);
        let max_area = areas[0].max(areas[1]).max(areas[2]);
        let is_near = !max_area.min(-min_area).simd_gt(tolerance) & self.t_max.simd_ne(FINISHED);
        if !is_near.any_true() {
            return;
        }

        let error_x = (self.slope[0].abs() * max_depth + size_x) * (6.0 * ROUNDOFF);
        let error_y = (self.slope[1].abs() * max_depth + size_y) * (6.0 * ROUNDOFF);
        let area_error = (error_x * size_y + error_y * size_x) * 2.0 + 4.0 * f32::MIN_POSITIVE;
        let is_inside = min_area.max(-max_area).simd_gt(area_error);
        let area = (areas[0] + areas[1] + areas[2]).abs();
        let [u, v] = [areas[1].abs() / area, areas[2].abs() / area];
        let offsets = [b[2] - a[2], c[2] - a[2]];
        let t = (a[2] + (u * offsets[0] + v * offsets[1])) / self.direction_z;
        let t_extent = offsets[0].abs().max(offsets[1].abs()) / self.direction_z.abs();
        let likely_error = t_extent * (8.0 * ROUNDOFF) * (size_x * size_y / area + 1.0);
        let worst_error = t_extent * 6.0 * (area_error / area) + t.abs() * (8.0 * ROUNDOFF);
        let is_inaccurate =
            likely_error.simd_gt(t.abs() * DEPTH_TOLERANCE) | worst_error.simd_gt(t.abs());
        let may_be_in_range =
            (t + worst_error).simd_ge(self.rays.t_min) & (t - worst_error).simd_le(self.t_max);
        let is_certain = is_inside & !(is_inaccurate & may_be_in_range);

        let primitive = packet.numbers[lane];
        let is_hit = is_near & is_certain & t.simd_ge(self.rays.t_min) & t.simd_le(self.t_max);
        self.primitives = is_hit.select(u32x16::splat(simd, primitive), self.primitives);
        self.t = is_hit.select(t, self.t);
        self.uv = [is_hit.select(u, self.uv[0]), is_hit.select(v, self.uv[1])];
        self.t_max =
            is_hit.select(if self.any_hit { Floats::splat(simd, FINISHED) } else { t }, self.t_max);
        for ray in lanes((is_near & !is_certain).to_bitmask() as u32) {
            match (self.precisely)(ray, primitive) {
                Some(Intersection { t, uv: [u, v], tie_range: None, .. })
                    if t <= self.t_max[ray] =>
                {
                    self.primitives[ray] = primitive;
                    (self.t[ray], self.uv[0][ray], self.uv[1][ray]) = (t, u, v);
                    self.t_max[ray] = if self.any_hit { FINISHED } else { t };
                }
                Some(Intersection { tie_range: Some(_), .. }) => {
                    self.undecided |= 1 << ray;
                    self.t_max[ray] = FINISHED;
                }
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn shear(&self, simd: S, packet: &Packet, corner: usize, lane: usize) -> [Floats<S>; 3] {
        let [x, y, z] = self.rays.axes;
        let z = Floats::splat(simd, packet.corners[z][corner][lane]) - self.origin[2];
        [
            Floats::splat(simd, packet.corners[x][corner][lane])
                - self.origin[0]
                - self.slope[0] * z,
            Floats::splat(simd, packet.corners[y][corner][lane])
                - self.origin[1]
                - self.slope[1] * z,
            z,
        ]
    }
}
