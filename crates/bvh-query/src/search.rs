//! Branch-and-bound searches among a scene's triangles, in world space: closest points and shape casts.
//! The ray of an inside test is one too, within a single mesh.
//! `wide/proximity.rs` runs them on a BVH8, and this file on the blob's own nodes.

use crate::scene::{Placed, Selection};
use crate::tracer::CpuTracer;
use crate::traversal::{can_be_hit, corners};
use crate::visit::{Next, Primitive, Visitor, visit_tree};
use bvh_format::{Aabb, MeshView, Transform};
use fearless_simd::{Level, dispatch, f32x4, prelude::*};
use std::ops::ControlFlow;

/// A query that ranks boxes, and lowers its limit as it tests triangles.
pub(crate) trait Search {
    /// Whether boxes of lower rank should come first.
    const WANTS_ORDER: bool = true;

    /// For boxes given as their minimum and maximum on each axis, a rank that is not negative, and
    /// not above that of any triangle inside.
    fn ranks<S: Simd, V: SimdFloat<S, Element = f32>>(&self, simd: S, boxes: [[V; 2]; 3]) -> V;

    /// The greatest rank that is still of interest.
    fn limit(&self) -> f32;

    /// `ids` are the triangle's placement, and its primitive within that mesh.
    fn test_triangle(&mut self, corners: [[f32; 3]; 3], ids: [u32; 2]);
}

impl CpuTracer<'_> {
    #[inline(always)]
    pub(crate) fn search(&self, selection: Selection<'_>, search: &mut impl Search) {
        if self.scene.is_prepared() {
            return self.search_wide(selection, search);
        }
        self.visit_placements(&mut Ranker(search), |ranker, placement, _| {
            let seen =
                self.scene.selected(placement, selection).filter(|own| !own.mesh.is_custom());
            if let Some(Placed { record, mesh }) = seen {
                let to_world = Some(&record.to_world).filter(|&&to| to != Transform::IDENTITY);
                search_binary_blas(mesh, placement, to_world, ranker, |ids| {
                    self.scene.keeps(selection, ids)
                });
            }
            ControlFlow::Continue(())
        });
    }

    /// Searches one mesh of triangles, in its own space. The triangles' ids name placement 0.
    #[inline(always)]
    pub(crate) fn search_mesh(&self, placed: Placed<'_>, search: &mut impl Search) {
        match self.scene.wide_blas(placed.record.mesh) {
            Some(blas) => self.search_wide_mesh(&blas, search),
            None => search_binary_blas(placed.mesh, 0, None, &mut Ranker(search), |_| true),
        }
    }
}

fn search_binary_blas<Q: Search>(
    mesh: MeshView<'_>,
    placement: u32,
    to_world: Option<&Transform>,
    ranker: &mut Ranker<'_, Q>,
    keeps: impl Fn([u32; 2]) -> bool,
) {
    let place = |&corner| to_world.map_or(corner, |to_world| to_world.point(corner));
    _ = visit_tree(mesh.tree(), to_world, ranker, |Ranker(search), primitive, _| {
        if can_be_hit(mesh, primitive) && keeps([placement, primitive]) {
            search.test_triangle(corners(mesh, primitive).map(place), [placement, primitive]);
        }
        ControlFlow::Continue(())
    });
}

/// Ranks one box at a time for a search.
struct Ranker<'a, Q>(&'a mut Q);

impl<Q: Search> Visitor for Ranker<'_, Q> {
    #[inline]
    fn rank(&mut self, Aabb { min, max }: Aabb) -> Option<f32> {
        let rank = dispatch!(Level::baseline(), simd => {
            let boxes = [0, 1, 2].map(|axis| [f32x4::splat(simd, min[axis]), f32x4::splat(simd, max[axis])]);
            self.0.ranks(simd, boxes)[0]
        });
        Some(rank).filter(|&rank| rank <= self.0.limit())
    }

    fn limit(&self) -> f32 {
        self.0.limit()
    }

    /// Triangles reach the search without being resolved, and so never through here.
    fn primitive(&mut self, _: &Primitive) -> Next {
        Next::Continue
    }
}
