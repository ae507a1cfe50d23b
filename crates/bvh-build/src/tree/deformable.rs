//! Builds a BVH for a mesh that will be refitted.

use super::Bvh;
use crate::progress::Progress;
use crate::{Error, Geometry, Settings};
use bvh_format::Aabb;
use bvh_format::refit::{refit, triangles_by_slot};

/// Builds a BVH that keeps even the triangles that cannot be hit now, since a refit may restore
/// them.
pub(super) fn build(
    geometry: &Geometry<'_>,
    settings: &Settings,
    progress: &Progress<'_>,
) -> Result<Bvh, Error> {
    let is_finite = |point: &[f32; 3]| point.iter().all(|value| value.is_finite());
    let finite_point = geometry.positions.iter().copied().find(is_finite).unwrap_or_default();
    let finite_bounds = |triangle| {
        let bounds = Aabb::around(geometry.corners(triangle).into_iter().filter(is_finite));
        if bounds.is_valid() { bounds } else { Aabb::new(finite_point, finite_point) }
    };
    let boxes: Vec<_> = (0..geometry.len()).map(finite_bounds).collect();
    settings.check_fit(boxes.len(), "triangle")?;
    let mut tree = super::build(&Geometry::boxes(&boxes)?, settings, progress)?;
    let triangles = triangles_by_slot(&tree.order, &geometry.triangles);
    tree.collapsed = Some(refit(&mut tree.nodes, &triangles, &geometry.positions).collapsed);
    Ok(tree)
}
