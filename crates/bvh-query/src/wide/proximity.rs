//! The searches of `search.rs` on the BVH8: closest points, shape casts, and the ray of an inside test.

use super::traverse::{WideQuery, traverse};
use super::{EMPTY, Node, Packet, WideBlas, lanes};
use crate::rounding::two_to;
use crate::scene::Selection;
use crate::search::Search;
use crate::tracer::CpuTracer;
use bvh_format::Transform;
use fearless_simd::{dispatch, f32x4, f32x8, prelude::*, u32x4, u32x8};

impl CpuTracer<'_> {
    pub(crate) fn search_wide(&self, selection: Selection<'_>, search: &mut impl Search) {
        dispatch!(self.level, simd => {
            let mut query = WideSearch { tracer: self, selection, search, to_world: None, blas: None };
            match (self.flat, self.scene.wide_tlas()) {
                (Some(placement), _) => query.enter_blas(simd, placement),
                (None, Some((nodes, root))) => _ = traverse(simd, nodes, root, &mut query),
                (None, None) => {}
            }
        });
    }

    /// Searches one BLAS, in its own space.
    pub(crate) fn search_wide_mesh(&self, blas: &WideBlas<'_>, search: &mut impl Search) {
        let mut query = WideSearch {
            tracer: self,
            selection: 0.into(),
            search,
            to_world: None,
            blas: Some((0, blas.packets)),
        };
        dispatch!(self.level, simd => traverse(simd, blas.nodes, blas.root, &mut query));
    }
}

/// A search within one tree: the TLAS or a BLAS.
struct WideSearch<'s, 'a, Q> {
    tracer: &'s CpuTracer<'a>,
    selection: Selection<'s>,
    search: &'s mut Q,
    /// The placement's transform, or `None` for the identity.
    to_world: Option<&'s Transform>,
    /// The placement and its mesh's packets, or `None` in the TLAS.
    blas: Option<(u32, &'s [Packet])>,
}

impl<Q: Search> WideSearch<'_, '_, Q> {
    #[inline(never)]
    fn enter_blas<S: Simd>(&mut self, simd: S, placement: u32) {
        let tracer = self.tracer;
        let seen = tracer.scene.selected(placement, self.selection);
        let Some((record, wide)) =
            seen.and_then(|own| Some((own.record, tracer.scene.wide_blas(own.record.mesh)?)))
        else {
            return;
        };
        let to_world = Some(&record.to_world).filter(|&&to| to != Transform::IDENTITY);
        let mut query = WideSearch {
            tracer,
            selection: self.selection,
            search: &mut *self.search,
            to_world,
            blas: Some((placement, wide.packets)),
        };
        simd.vectorize(
            #[inline(always)]
            || traverse(simd, wide.nodes, wide.root, &mut query),
        );
    }

    /// Ranks boxes, given as their minimum and maximum on each axis. A box in a BLAS is first
    /// replaced by a conservative box in world space.
    #[inline(always)]
    fn ranks<S: Simd, V: SimdFloat<S, Element = f32>>(&self, simd: S, boxes: [[V; 2]; 3]) -> V {
        let mut placed = boxes;
        if let Some(Transform(columns)) = self.to_world {
            for (axis, interval) in placed.iter_mut().enumerate() {
                let offset = V::splat(simd, columns[3][axis]);
                let mut size = offset.abs();
                *interval = [offset; 2];
                for (column, [low, high]) in columns.iter().zip(boxes) {
                    let a = low * column[axis];
                    let b = high * column[axis];
                    *interval = [interval[0] + a.min(b), interval[1] + a.max(b)];
                    size += a.abs().max(b.abs());
                }
                *interval = [interval[0] - size * two_to(-21), interval[1] + size * two_to(-21)];
            }
        }
        self.search.ranks(simd, placed)
    }

    #[inline(always)]
    fn test_packet<S: Simd>(&mut self, simd: S, packet: &Packet, placement: u32) {
        let [x, y, z] = &packet.corners;
        let ranks = self.ranks(
            simd,
            [triangle_bounds(simd, x), triangle_bounds(simd, y), triangle_bounds(simd, z)],
        );
        let used = u32x4::load_array_ref(simd, &packet.numbers).simd_ne(EMPTY).to_bitmask();
        for lane in lanes((ranks.simd_le(self.search.limit()).to_bitmask() & used) as u32) {
            let ids = [placement, packet.numbers[lane % 4]];
            if ranks[lane % 4] <= self.search.limit()
                && self.tracer.scene.keeps(self.selection, ids)
            {
                let corner = |at: usize| [x[at][lane % 4], y[at][lane % 4], z[at][lane % 4]];
                let mut corners = [corner(0), corner(1), corner(2)];
                if let Some(to_world) = self.to_world {
                    corners = corners.map(|corner| to_world.point(corner));
                }
                self.search.test_triangle(corners, ids);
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

impl<S: Simd, Q: Search> WideQuery<S> for WideSearch<'_, '_, Q> {
    #[inline(always)]
    fn test_children(&self, simd: S, node: &Node) -> (f32x8<S>, u32) {
        let boxes =
            [child_bounds(simd, node, 0), child_bounds(simd, node, 1), child_bounds(simd, node, 2)];
        let ranks = self.ranks(simd, boxes);
        let used = u32x8::load_array_ref(simd, node.links()).simd_ne(EMPTY).to_bitmask();
        (ranks, (ranks.simd_le(self.search.limit()).to_bitmask() & used) as u32)
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.search.limit()
    }

    #[inline(always)]
    fn wants_order(&self) -> bool {
        Q::WANTS_ORDER
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn test_leaf(&mut self, simd: S, index: u32) -> bool {
        let Some((placement, packets)) = self.blas else {
            self.enter_blas(simd, index);
            return false;
        };
        self.test_packet(simd, &packets[index as usize], placement);
        false
    }
}
