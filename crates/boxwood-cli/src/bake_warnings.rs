//! What in a baked scene will not be traced as it looks.

use crate::text::counted;
use boxwood::format::is_hittable;
use boxwood::import::Mesh;
use boxwood::{Aabb, Blob, Scene, Transform};
use glam::{DVec3, Vec3};
use std::collections::HashMap;

/// Tracing is exact for coordinates up to this...
const LARGEST_COORDINATE: f64 = 1e14;
/// ...and for scenes at least this long.
const SMALLEST_SCENE: f64 = 1e-15;

pub(crate) fn of(scene: &Scene, blob: &Blob<'_>) -> impl Iterator<Item = String> {
    let out_of_range = blob.bounds().and_then(out_of_range);
    let rounding = collapsed(scene, blob).or_else(|| too_wide(scene, blob));
    [unhittable(blob), rounding, hidden(scene), out_of_range].into_iter().flatten()
}

/// Tells of a mesh so wide that no pivot keeps the file's precision, if that shows on its triangles.
fn too_wide(scene: &Scene, blob: &Blob<'_>) -> Option<String> {
    /// Rounding shows once a step of `f32` is this much of a typical edge.
    const VISIBLE: f64 = 0.01;
    const SAMPLES: usize = 256;
    let [mesh] = &scene.meshes[..] else { return None };
    let sampled = mesh.triangles.iter().step_by(mesh.triangles.len() / SAMPLES + 1);
    let edge = |corners: &[u32; 3]| {
        let [a, b, _] = corners.map(|vertex| position(mesh, vertex));
        a.distance(b)
    };
    let mut edges: Vec<_> = sampled.map(edge).filter(|edge| edge.is_normal()).collect();
    edges.sort_by(f64::total_cmp);
    let root = blob.meshes().next()?.tree().nodes().first()?.bounds();
    let size = (Vec3::from(root.max) - Vec3::from(root.min)).max_element();
    let step = size - size.next_down();
    (f64::from(step) > VISIBLE * edges.get(edges.len() / 2)?).then(|| {
        format!(
            "the mesh is so wide that 32 bits round its vertices, and rays, to steps of {step:.1e}; \
             bake its distant parts apart"
        )
    })
}

fn unhittable(blob: &Blob<'_>) -> Option<String> {
    match (blob.triangle_count(), blob.unhittable_count()) {
        (0, _) => Some("there are no triangles, so every ray will miss".into()),
        (_, 0) => None,
        (_, count) => Some(format!(
            "{} with zero area or a non-finite vertex will never be hit",
            counted(count, "triangle")
        )),
    }
}

/// Tells of the triangles that have an area in the file, and none in the blob.
fn collapsed(scene: &Scene, blob: &Blob<'_>) -> Option<String> {
    if blob.unhittable_count() == 0 {
        return None;
    }
    let (sections, mut by_part, mut count) = (blob.sections(), HashMap::new(), 0);
    for (object, record) in scene.objects.iter().zip(sections.instances.iter()) {
        let transform = Transform(object.transform);
        if transform.hides() || transform.flattens() {
            continue;
        }
        let stored = blob.mesh(sections.placements[record.placement as usize].mesh)?;
        let triangles =
            &stored.triangles()[sections.parts[record.part as usize].primitives.range()];
        let is_lost = |&(index, triangle): &(usize, &[u32; 3])| {
            !is_hittable(triangle.map(|vertex| stored.positions()[vertex as usize]))
                && has_area(&scene.meshes[object.mesh], index)
        };
        count += *by_part
            .entry(record.part)
            .or_insert_with(|| triangles.iter().enumerate().filter(is_lost).count() as u64);
    }
    (count > 0).then(|| {
        format!(
            "rounding to 32 bits collapsed {}, too small for a scene of this extent; \
             bake its distant parts apart",
            counted(count, "triangle")
        )
    })
}

/// Whether a triangle has more area in the file than the rounding of `f64` could give it.
fn has_area(mesh: &Mesh, triangle: usize) -> bool {
    let [a, b, c] = mesh.triangles[triangle].map(|vertex| position(mesh, vertex));
    let (reach, size) =
        (a.abs().max(b.abs()).max(c.abs()).max_element(), a.distance(b) + a.distance(c));
    (b - a).cross(c - a).length() > 16.0 * f64::EPSILON * reach * size
}

fn position(mesh: &Mesh, vertex: u32) -> DVec3 {
    match &mesh.precise_positions {
        Some(precise) => precise[vertex as usize].into(),
        None => Vec3::from(mesh.positions[vertex as usize]).as_dvec3(),
    }
}

fn hidden(scene: &Scene) -> Option<String> {
    const NAMED: usize = 5;
    let objects = scene.objects.iter().enumerate();
    let hidden = objects.filter(|(_, object)| Transform(object.transform).hides());
    let count = hidden.clone().count();
    let names = hidden.take(NAMED).map(|(number, object)| format!("{number} {:?}", object.name));
    let names: Vec<_> = names.chain((count > NAMED).then(|| "...".into())).collect();
    (count > 0).then(|| {
        let (objects, names) = (counted(count as u64, "object"), names.join(", "));
        format!("{objects} with a singular transform will never be hit: {names}")
    })
}

fn out_of_range(bounds: Aabb) -> Option<String> {
    let [min, max] = [bounds.min, bounds.max].map(|corner| Vec3::from(corner).as_dvec3());
    let (reach, size) = (min.abs().max(max.abs()).max_element(), (max - min).max_element());
    if reach > LARGEST_COORDINATE {
        Some(format!(
            "coordinates reach {reach:.1e}, and tracing is exact only up to \
             {LARGEST_COORDINATE:e}; scale the scene down"
        ))
    } else if size > 0.0 && size < SMALLEST_SCENE {
        Some(format!(
            "the scene is {size:.1e} across, and tracing is exact only down to \
             {SMALLEST_SCENE:e}; scale the scene up"
        ))
    } else {
        None
    }
}
