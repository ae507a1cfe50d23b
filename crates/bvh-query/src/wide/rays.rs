//! Rays on the wide layout. The sums are those of `frame.rs` and `crossing.rs`, several lanes at a time.

use super::descend::{Probe, descend};
use super::{NOTHING, Node, Packet, Wide, lanes};
use crate::frame::{Frame, WIDENING};
use crate::search::Search;
use fearless_simd::{dispatch, f32x4, f32x8, i32x8, prelude::*, u32x4};
use glam::Vec3A;

impl Wide {
    #[inline(always)]
    pub(crate) fn trace(&self, search: &mut Search<'_>) {
        dispatch!(self.level, simd => match self.top {
            None => self.trace_placement(simd, search, 0),
            Some(root) => {
                let slabs = Slabs::new(simd, &Frame::new(&search.ray, Vec3A::ZERO));
                descend(simd, &self.nodes, root, &mut Caster { wide: self, search, slabs, at: Top });
            }
        });
    }

    #[inline(always)]
    fn trace_placement<S: Simd>(&self, simd: S, search: &mut Search<'_>, placement: u32) {
        let Some(entered) = search.enter(placement) else { return };
        let mesh = search.tracer.blob.sections().placements[placement as usize].mesh;
        let Some(root) = self.roots[mesh as usize] else { return search.walk_placement(placement) };
        let frame = entered.frame();
        let (slabs, at) = (Slabs::new(simd, &frame), InMesh { frame, placement });
        descend(simd, &self.nodes, root, &mut Caster { wide: self, search, slabs, at });
    }
}

/// A frame's box test, by axis.
struct Slabs<S: Simd> {
    near_rows: [usize; 3],
    entries: [[f32x8<S>; 2]; 3],
    exits: [[f32x8<S>; 2]; 3],
}

impl<S: Simd> Slabs<S> {
    #[inline(always)]
    fn new(simd: S, frame: &Frame) -> Self {
        let backwards = frame.inverse.is_negative_bitmask() as usize;
        Self {
            near_rows: [backwards & 1, 2 + (backwards >> 1 & 1), 4 + (backwards >> 2 & 1)],
            entries: spread(simd, frame.inverse, frame.entry_shift),
            exits: spread(simd, frame.exit_inverse, frame.exit_shift),
        }
    }

    /// Where the ray meets the near planes and the far ones. As in `bxw_box_span`, they are integers.
    #[inline(always)]
    fn on_axis(&self, simd: S, node: &Node, axis: usize) -> [i32x8<S>; 2] {
        let (row, [entry, exit]) =
            (self.near_rows[axis] % 8, [self.entries[axis], self.exits[axis]]);
        [
            f32x8::load_array_ref(simd, &node.0[row]).mul_add(entry[0], entry[1]).bitcast(),
            f32x8::load_array_ref(simd, &node.0[row ^ 1]).mul_add(exit[0], exit[1]).bitcast(),
        ]
    }
}

#[inline(always)]
fn spread<S: Simd>(simd: S, a: Vec3A, b: Vec3A) -> [[f32x8<S>; 2]; 3] {
    [
        [f32x8::splat(simd, a.x), f32x8::splat(simd, b.x)],
        [f32x8::splat(simd, a.y), f32x8::splat(simd, b.y)],
        [f32x8::splat(simd, a.z), f32x8::splat(simd, b.z)],
    ]
}

/// A ray within one tree.
struct Caster<'s, 'a, S: Simd, L> {
    wide: &'s Wide,
    search: &'s mut Search<'a>,
    slabs: Slabs<S>,
    at: L,
}

/// What a tree's leaves hold.
trait Level {
    fn leaf<S: Simd>(&self, simd: S, wide: &Wide, search: &mut Search<'_>, index: u32);
}

impl<S: Simd, L: Level> Probe<S> for Caster<'_, '_, S, L> {
    #[inline(always)]
    fn test(&self, simd: S, node: &Node) -> (f32x8<S>, u32) {
        let slabs = &self.slabs;
        let [x, y, z] = [
            slabs.on_axis(simd, node, 0),
            slabs.on_axis(simd, node, 1),
            slabs.on_axis(simd, node, 2),
        ];
        let entry = x[0].max(y[0]).max(z[0].max(self.search.ray.t_min.to_bits() as i32));
        let exit = x[1].min(y[1]).min(z[1].min(self.reach().to_bits() as i32));
        let (entry, exit): (f32x8<S>, f32x8<S>) = (entry.bitcast(), exit.bitcast());
        (entry, entry.simd_le(exit).to_bitmask() as u32)
    }

    #[inline(always)]
    fn reach(&self) -> f32 {
        self.search.ray.t_max * WIDENING
    }

    #[inline(always)]
    fn wants_order(&self) -> bool {
        !self.search.query.any_hit
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn leaf(&mut self, simd: S, index: u32) -> bool {
        // Only a ray with no finite distances can reach an empty slot.
        if index != NOTHING & !super::LEAF {
            self.at.leaf(simd, self.wide, self.search, index);
        }
        self.search.is_done()
    }
}

struct Top;

impl Level for Top {
    #[inline(always)]
    fn leaf<S: Simd>(&self, simd: S, wide: &Wide, search: &mut Search<'_>, placement: u32) {
        wide.trace_placement(simd, search, placement);
    }
}

struct InMesh {
    frame: Frame,
    placement: u32,
}

impl Level for InMesh {
    #[inline(always)]
    fn leaf<S: Simd>(&self, simd: S, wide: &Wide, search: &mut Search<'_>, first: u32) {
        for packet in &wide.packets[first as usize..] {
            let [x, y, z] = self.frame.axes;
            let columns = [&packet.corners[x], &packet.corners[y], &packet.corners[z]];
            let used = u32x4::load_array_ref(simd, &packet.numbers).simd_ne(NOTHING).to_bitmask();
            for lane in lanes(self.candidates(simd, columns) & used as u32) {
                self.cross(search, packet, columns, lane % 4);
            }
            if packet.is_last() {
                return;
            }
        }
    }
}

impl InMesh {
    /// A bit for each triangle that the ray's line is not well clear of: the twin of `bxw_test_pair`.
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
        let reach = a[2].abs().max(b[2].abs()).max(c[2].abs());
        let width = (size + reach).mul_add(Frame::RELATIVE_ERROR, self.frame.thickness);
        let tolerance = size.mul_add(width, f32::MIN_POSITIVE);
        let least = areas[0].min(areas[1]).min(areas[2]);
        let most = areas[0].max(areas[1]).max(areas[2]);
        most.min(-least).simd_le(tolerance).to_bitmask() as u32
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
    fn cross(
        &self,
        search: &mut Search<'_>,
        packet: &Packet,
        [x, y, z]: [&[[f32; 4]; 3]; 3],
        lane: usize,
    ) {
        let pick = |[a, b, c]: &[[f32; 4]; 3]| Vec3A::new(a[lane], b[lane], c[lane]);
        let columns = [pick(x), pick(y), pick(z)];
        search.test_triangle(&self.frame, self.placement, packet.number(lane), columns);
    }
}
