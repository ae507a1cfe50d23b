//! Finds geometry that is too far from the origin for `f32`, and chooses its pivot: a nearby point
//! that is subtracted from the vertices before they are stored.

use crate::Geometry;
use bvh_format::{Aabb, Transform, is_hittable};

/// A box is far if its distance from the origin is more than this many times its size.
const FAR_RELATIVE: f32 = 32.0;
/// A box is also far if its distance exceeds both its size and this, where a step of `f32` is 2 mm
/// if the unit is a metre.
const FAR_ABSOLUTE: f32 = 16_384.0;
/// About this many triangles of each mesh are enough to show that most scenes are not far.
const SAMPLES: usize = 16;

/// The pivot of a far box, near its middle, or `None` if the box is not far. Subtracting the pivot
/// from a point of the box is exact.
pub(super) fn of_box(bounds: &Aabb) -> Option<[f32; 3]> {
    let (size, distances) = size_and_distances(bounds);
    // Snap to a coarse power-of-two grid, so that the pivot is a round number.
    let step = f64::from(f32::from_bits(size.to_bits() & f32::INFINITY.to_bits())) / 8.0;
    let on_axis = |k: usize| {
        let middle = f64::from(bounds.min[k]).midpoint(bounds.max[k].into());
        let round = if step > 0.0 { (middle / step).round() * step } else { middle };
        if distances[k] > size { (round as f32).clamp(f32::MIN, f32::MAX) } else { 0.0 }
    };
    (bounds.is_valid() && is_far(bounds)).then(|| std::array::from_fn(on_axis))
}

/// [`of_box`] for the triangles of some placed meshes that can be hit. A stray vertex, or a
/// collapsed triangle at the origin, must not hide that the rest is far.
pub(super) fn of_meshes<'a>(
    placed: impl Iterator<Item = (&'a Geometry<'a>, Transform)> + Clone,
) -> Option<[f32; 3]> {
    let mut bounds = Aabb::EMPTY;
    for samples in [SAMPLES, usize::MAX] {
        for (mesh, transform) in placed.clone() {
            let count = mesh.triangles.len();
            for triangle in (0..count).step_by((count / samples).max(1)) {
                let corners = mesh.corners(triangle).map(|corner| transform.point(corner));
                let is_relevant = is_hittable(mesh.corners(triangle)) || mesh.was_rounded(triangle);
                if is_relevant && corners.as_flattened().iter().all(|value| value.is_finite()) {
                    bounds = bounds.union(&Aabb::around(corners));
                    // A box that grows never becomes far again.
                    if !is_far(&bounds) {
                        return None;
                    }
                }
            }
        }
    }
    of_box(&bounds)
}

/// [`of_meshes`] for one mesh in its own space.
pub(super) fn of_mesh(mesh: &Geometry<'_>) -> Option<[f32; 3]> {
    of_meshes([(mesh, Transform::IDENTITY)].into_iter())
}

fn is_far(bounds: &Aabb) -> bool {
    let (size, distances) = size_and_distances(bounds);
    distances
        .iter()
        .any(|&distance| distance > FAR_RELATIVE * size || distance > size.max(FAR_ABSOLUTE))
}

/// A box's longest side, and its distance from 0 on each axis, which is negative if the box spans
/// 0.
fn size_and_distances(&Aabb { min, max }: &Aabb) -> (f32, [f32; 3]) {
    let size = (0..3).map(|k| max[k] - min[k]).fold(0.0, f32::max);
    (size, std::array::from_fn(|k| min[k].max(-max[k])))
}
