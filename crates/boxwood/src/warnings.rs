//! What in a baked scene will not be traced as it looks.

use crate::format::is_hittable;
use crate::import::{self, Mesh};
use crate::{Aabb, Blob, Scene, Transform};
use glam::{DVec3, Vec3};
use std::collections::HashMap;

/// Tracing is exact for coordinates up to this...
const LARGEST_COORDINATE: f64 = 1e14;
/// ...and for scenes at least this long.
const SMALLEST_SCENE: f64 = 1e-15;

/// Something in a scene that will not be traced as it looks.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Warning {
    #[error(transparent)]
    Import(import::Warning),
    #[error("there are no triangles, so every ray will miss")]
    NoTriangles,
    #[error(
        "{} with zero area or a non-finite vertex will never be hit",
        counted(*.count, "triangle")
    )]
    Unhittable { count: u64 },
    #[error(
        "rounding to 32 bits collapsed {}, too small for a scene of this extent; \
         bake its distant parts apart",
        counted(*.count, "triangle")
    )]
    Collapsed { count: u64 },
    #[error(
        "the mesh is so wide that 32 bits round its vertices, and rays, to steps of {step:.1e}; \
         bake its distant parts apart"
    )]
    TooWide { step: f32 },
    #[error(
        "{} with a singular transform will never be hit: {}",
        counted(.objects.len() as u64, "object"),
        first_names(.objects)
    )]
    Hidden {
        /// Each one's instance number and name.
        objects: Vec<(u32, String)>,
    },
    #[error(
        "coordinates reach {reach:.1e}, and tracing is exact only up to {LARGEST_COORDINATE:e}; \
         scale the scene down"
    )]
    TooLarge { reach: f64 },
    #[error(
        "the scene is {size:.1e} across, and tracing is exact only down to {SMALLEST_SCENE:e}; \
         scale the scene up"
    )]
    TooSmall { size: f64 },
}

/// What to tell the user about `blob`, which was baked from `scene`. The importer's warnings come first.
pub fn bake_warnings(scene: &Scene, blob: &Blob<'_>) -> Vec<Warning> {
    // That one concerns only the scene's `f32` vertices. A bake keeps the file's precision.
    let applies = |each: &&import::Warning| !matches!(each, import::Warning::FarFromOrigin { .. });
    let imported = scene.warnings.iter().filter(applies).cloned().map(Warning::Import);
    let out_of_range = blob.bounds().and_then(out_of_range);
    let rounding = collapsed(scene, blob).or_else(|| too_wide(scene, blob));
    let baked = [unhittable(blob), rounding, hidden(scene), out_of_range];
    imported.chain(baked.into_iter().flatten()).collect()
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn first_names(objects: &[(u32, String)]) -> String {
    const NAMED: usize = 5;
    let names = objects.iter().take(NAMED).map(|(number, name)| format!("{number} {name:?}"));
    Vec::from_iter(names.chain((objects.len() > NAMED).then(|| "...".into()))).join(", ")
}

/// Finds a mesh so wide that no pivot keeps the file's precision, if that shows on its triangles.
fn too_wide(scene: &Scene, blob: &Blob<'_>) -> Option<Warning> {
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
    let is_visible = f64::from(step) > VISIBLE * edges.get(edges.len() / 2)?;
    is_visible.then_some(Warning::TooWide { step })
}

fn unhittable(blob: &Blob<'_>) -> Option<Warning> {
    match (blob.triangle_count(), blob.unhittable_count()) {
        (0, _) => Some(Warning::NoTriangles),
        (_, 0) => None,
        (_, count) => Some(Warning::Unhittable { count }),
    }
}

/// Counts the triangles that have an area in the file, and none in the blob.
fn collapsed(scene: &Scene, blob: &Blob<'_>) -> Option<Warning> {
    if blob.unhittable_count() == 0 {
        return None;
    }
    let sections = blob.sections();
    let mut by_part = HashMap::new();
    let mut count = 0;
    for (object, record) in scene.objects.iter().zip(sections.instances.iter()) {
        let transform = Transform(object.transform);
        if transform.hides() || transform.flattens() {
            continue;
        }
        let stored = blob.mesh(sections.placements[record.placement as usize].mesh)?;
        let triangles =
            stored.triangles().get(sections.parts[record.part as usize].primitives.range())?;
        let mesh = scene.meshes.get(object.mesh)?;
        let is_lost = |&(index, triangle): &(usize, &[u32; 3])| {
            !is_hittable(triangle.map(|vertex| stored.positions()[vertex as usize]))
                && has_area(mesh, index)
        };
        count += *by_part
            .entry(record.part)
            .or_insert_with(|| triangles.iter().enumerate().filter(is_lost).count() as u64);
    }
    (count > 0).then_some(Warning::Collapsed { count })
}

/// Whether a triangle has more area in the file than the rounding of `f64` could give it.
fn has_area(mesh: &Mesh, triangle: usize) -> bool {
    let Some(corners) = mesh.triangles.get(triangle) else { return false };
    let [a, b, c] = corners.map(|vertex| position(mesh, vertex));
    let reach = a.abs().max(b.abs()).max(c.abs()).max_element();
    let size = a.distance(b) + a.distance(c);
    (b - a).cross(c - a).length() > 16.0 * f64::EPSILON * reach * size
}

/// A vertex at the file's precision, or NaN if the mesh has no such vertex.
fn position(mesh: &Mesh, vertex: u32) -> DVec3 {
    let vertex = vertex as usize;
    let position = match &mesh.precise_positions {
        Some(precise) => precise.get(vertex).copied(),
        None => mesh.positions.get(vertex).map(|rounded| rounded.map(f64::from)),
    };
    position.map_or(DVec3::NAN, DVec3::from)
}

fn hidden(scene: &Scene) -> Option<Warning> {
    let hidden = (0..).zip(&scene.objects).filter(|(_, each)| Transform(each.transform).hides());
    let objects: Vec<_> = hidden.map(|(number, object)| (number, object.name.clone())).collect();
    (!objects.is_empty()).then_some(Warning::Hidden { objects })
}

fn out_of_range(bounds: Aabb) -> Option<Warning> {
    let [min, max] = [bounds.min, bounds.max].map(|corner| Vec3::from(corner).as_dvec3());
    let reach = min.abs().max(max.abs()).max_element();
    let size = (max - min).max_element();
    if reach > LARGEST_COORDINATE {
        Some(Warning::TooLarge { reach })
    } else {
        (size > 0.0 && size < SMALLEST_SCENE).then_some(Warning::TooSmall { size })
    }
}
