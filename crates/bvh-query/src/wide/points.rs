//! Closest points on the wide layout. Distances are squared, and measured in the world.

use super::descend::{Probe, descend};
use super::{NOTHING, Node, Packet, Wide, lanes};
use crate::frame::two_to;
use crate::nearest::Closest;
use crate::tracer::CpuTracer;
use bvh_format::Transform;
use fearless_simd::{dispatch, f32x4, f32x8, prelude::*, u32x4, u32x8};

impl Wide {
    pub(crate) fn closest(&self, tracer: &CpuTracer<'_>, closest: &mut Closest) {
        dispatch!(self.level, simd => {
            let mut seeker = Seeker { wide: self, tracer, closest, to_world: None, at: None };
            match self.top {
                None => seeker.enter(simd, 0),
                Some(root) => _ = descend(simd, &self.nodes, root, &mut seeker),
            }
        });
    }
}

/// A point within one tree.
struct Seeker<'s, 'a> {
    wide: &'s Wide,
    tracer: &'s CpuTracer<'a>,
    closest: &'s mut Closest,
    /// None where it is the identity.
    to_world: Option<&'s Transform>,
    /// The placement, or none at the top level.
    at: Option<u32>,
}

impl Seeker<'_, '_> {
    #[inline(never)]
    fn enter<S: Simd>(&mut self, simd: S, placement: u32) {
        let Self { wide, tracer, .. } = *self;
        let record = &tracer.blob.sections().placements[placement as usize];
        let root = wide.roots[record.mesh as usize].filter(|_| record.mask & tracer.mask != 0);
        let to_world = Some(&record.to_world).filter(|&&to| to != Transform::IDENTITY);
        let mut within =
            Seeker { wide, tracer, closest: self.closest, to_world, at: Some(placement) };
        if let Some(root) = root {
            simd.vectorize(
                #[inline(always)]
                || descend(simd, &wide.nodes, root, &mut within),
            );
        }
    }

    /// The squared distance to boxes, given as their least and greatest planes on each axis.
    #[inline(always)]
    fn distances<S: Simd, V: SimdFloat<S, Element = f32>>(&self, simd: S, boxes: [[V; 2]; 3]) -> V {
        let (zero, mut sum) = (V::splat(simd, 0.0), V::splat(simd, 0.0));
        for (axis, mut span) in boxes.into_iter().enumerate() {
            if let Some(Transform(columns)) = self.to_world {
                let offset = V::splat(simd, columns[3][axis]);
                let mut size = offset.abs();
                span = [offset; 2];
                for (column, [least, greatest]) in columns.iter().zip(boxes) {
                    let (a, b) = (least * column[axis], greatest * column[axis]);
                    (span, size) =
                        ([span[0] + a.min(b), span[1] + a.max(b)], size + a.abs().max(b.abs()));
                }
                span = [span[0] - size * two_to(-21), span[1] + size * two_to(-21)];
            }
            let point = V::splat(simd, self.closest.point[axis]);
            let gap = (span[0] - point).max(point - span[1]).max(zero);
            sum = gap.mul_add(gap, sum);
        }
        sum
    }

    #[inline(always)]
    fn test_packet<S: Simd>(&mut self, simd: S, packet: &Packet, placement: u32) {
        let [x, y, z] = &packet.corners;
        let distances = self.distances(simd, [span(simd, x), span(simd, y), span(simd, z)]);
        let used = u32x4::load_array_ref(simd, &packet.numbers).simd_ne(NOTHING).to_bitmask();
        for lane in lanes((distances.simd_le(self.closest.reach).to_bitmask() & used) as u32) {
            if distances[lane % 4] <= self.closest.reach {
                let corner = |at: usize| [x[at][lane % 4], y[at][lane % 4], z[at][lane % 4]];
                let mut corners = [corner(0), corner(1), corner(2)];
                if let Some(to_world) = self.to_world {
                    corners = corners.map(|corner| to_world.point(corner));
                }
                self.closest.offer(corners, [placement, packet.number(lane)]);
            }
        }
    }
}

#[inline(always)]
fn span<S: Simd>(simd: S, [a, b, c]: &[[f32; 4]; 3]) -> [f32x4<S>; 2] {
    let (a, b) = (f32x4::load_array_ref(simd, a), f32x4::load_array_ref(simd, b));
    let c = f32x4::load_array_ref(simd, c);
    [a.min(b).min(c), a.max(b).max(c)]
}

#[inline(always)]
fn planes<S: Simd>(simd: S, node: &Node, axis: usize) -> [f32x8<S>; 2] {
    let rows = &node.0[2 * axis..];
    [f32x8::load_array_ref(simd, &rows[0]), f32x8::load_array_ref(simd, &rows[1])]
}

impl<S: Simd> Probe<S> for Seeker<'_, '_> {
    #[inline(always)]
    fn test(&self, simd: S, node: &Node) -> (f32x8<S>, u32) {
        let boxes = [planes(simd, node, 0), planes(simd, node, 1), planes(simd, node, 2)];
        let distances = self.distances(simd, boxes);
        let used = u32x8::load_array_ref(simd, node.words()).simd_ne(NOTHING).to_bitmask();
        (distances, (distances.simd_le(self.closest.reach).to_bitmask() & used) as u32)
    }

    #[inline(always)]
    fn reach(&self) -> f32 {
        self.closest.reach
    }

    #[inline(always)]
    fn wants_order(&self) -> bool {
        true
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn leaf(&mut self, simd: S, index: u32) -> bool {
        let Some(placement) = self.at else {
            self.enter(simd, index);
            return false;
        };
        for packet in &self.wide.packets[index as usize..] {
            self.test_packet(simd, packet, placement);
            if packet.is_last() {
                break;
            }
        }
        false
    }
}
