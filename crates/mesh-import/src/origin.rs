//! Scenes far from the origin: detecting visible `f32` rounding, and recentring them to avoid it.

use glam::{DAffine3, DVec3};

use crate::bounds::{Bounds, power_of_two_below};
use crate::precision::{narrow, widen};
use crate::transform::{self, longest_column};
use crate::{Mesh, Scene, Warning};

/// A rounding error is visible if it exceeds this fraction of a typical edge.
const VISIBLE_EDGE_FRACTION: f64 = 1.0 / 100.0;
/// It is also visible above this fraction of the scene's size: a pixel, if the scene fills a screen.
const VISIBLE_SCENE_FRACTION: f64 = 1.0 / 2000.0;
/// The most triangles that are sampled to find a mesh's typical edge length.
const MAX_EDGE_SAMPLES: usize = 256;

/// Moves placed meshes to around the origin, and returns the point that was subtracted.
///
/// A mesh that is far from its own origin is moved too, and its objects' transforms compensate.
/// Otherwise two large numbers would have to cancel in `f32`.
pub(crate) fn recenter(meshes: &mut [Mesh], placed: &mut [(usize, DAffine3)]) -> DVec3 {
    let bounds: Vec<_> = meshes.iter().map(bounds_of).collect();
    let world = Bounds::of_scene(&bounds, placed.iter().copied());
    let origin = world.map(Bounds::round_center).unwrap_or_default();
    let pivot = |mesh: usize| bounds[mesh].filter(|it| it.is_very_far()).map(Bounds::round_center);
    for (index, mesh) in meshes.iter_mut().enumerate() {
        if let Some(pivot) = pivot(index) {
            let widened = || mesh.positions.iter().map(|&it| widen(it).to_array()).collect();
            let precise = mesh.precise_positions.take().unwrap_or_else(widened);
            mesh.positions =
                precise.into_iter().map(|it| narrow(DVec3::from(it) - pivot)).collect();
        }
    }
    for (mesh, transform) in placed {
        transform.translation =
            transform.transform_point3(pivot(*mesh).unwrap_or_default()) - origin;
    }
    origin
}

/// Warns if `f32` visibly rounds the scene and recentring would prevent that. `rounding` is an
/// upper bound on how far any coordinate was rounded as it was read.
pub(crate) fn warning(scene: &Scene, rounding: f64) -> Option<Warning> {
    let placed = || scene.objects.iter().map(|it| (it.mesh, transform::from_f32(it.transform)));
    // A transform rounds again when it is applied, however exact its own numbers are.
    let is_transformed = placed().any(|(_, transform)| transform != DAffine3::IDENTITY);
    if rounding == 0.0 && !is_transformed {
        return None;
    }
    let bounds: Vec<_> = scene.meshes.iter().map(bounds_of).collect();
    let world = Bounds::of_scene(&bounds, placed()).filter(|world| world.is_far())?;
    let half_ulp = power_of_two_below(world.max_abs_coordinate()) * f64::from(f32::EPSILON) / 2.0;
    let error = if is_transformed { half_ulp } else { rounding.min(half_ulp) };

    let edges: Vec<_> = scene.meshes.iter().map(typical_edge_length).collect();
    let edge =
        median(placed().filter_map(|(mesh, it)| Some(edges[mesh]? * longest_column(it.matrix3))))?;
    let is_visible =
        error > (edge * VISIBLE_EDGE_FRACTION).min(world.size() * VISIBLE_SCENE_FRACTION);
    is_visible.then_some(Warning::FarFromOrigin { distance: world.max_abs_coordinate(), error })
}

fn bounds_of(mesh: &Mesh) -> Option<Bounds> {
    Bounds::of_mesh(&mesh.positions, &mesh.triangles)
}

fn typical_edge_length(mesh: &Mesh) -> Option<f64> {
    let sampled = mesh.triangles.iter().step_by(mesh.triangles.len() / MAX_EDGE_SAMPLES + 1);
    median(sampled.map(|triangle| {
        let [a, b, c] = triangle.map(|vertex| widen(mesh.positions[vertex as usize]));
        (a.distance(b) + b.distance(c) + c.distance(a)) / 3.0
    }))
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.filter(|value| value.is_finite()).collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
