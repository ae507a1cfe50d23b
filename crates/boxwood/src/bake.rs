//! From an imported scene to a blob.

use bvh_build::{Builder, Error, Geometry, Object, Settings};
use bvh_format::{Blob, Description, Transform};
use mesh_import::{Mesh, Scene};

/// Builds a scene with a [`Quality`](crate::Quality), [`Settings`] or a [`Builder`].
///
/// The blob describes itself with the objects' names and the settings, and keeps the scene's origin.
pub fn bake<'p>(scene: &Scene, builder: impl Into<Builder<'p>>) -> Result<Blob<'static>, Error> {
    bake_with(scene, builder, |_, object| object)
}

/// Like [`bake`], but each object first goes through `adjust` with its index, to be given a mask or
/// made opaque.
pub fn bake_with<'p>(
    scene: &Scene,
    builder: impl Into<Builder<'p>>,
    mut adjust: impl FnMut(usize, Object) -> Object,
) -> Result<Blob<'static>, Error> {
    let builder = builder.into();
    let meshes = scene.meshes.iter().map(geometry).collect::<Result<Vec<_>, _>>()?;
    let objects = scene.objects.iter().map(object);
    let objects = objects.enumerate().map(|(index, object)| adjust(index, object));
    let blob = builder.build_scene(&meshes, &objects.collect::<Vec<_>>())?;

    let settings = describe(builder.settings());
    Ok(blob.with_origin(scene.origin)?.with_description(&Description {
        names: scene.objects.iter().map(|object| object.name.as_str()).collect(),
        settings: settings.iter().map(|(key, value)| (*key, value.as_str())).collect(),
    }))
}

fn geometry(mesh: &Mesh) -> Result<Geometry<'_>, Error> {
    let geometry = Geometry::indexed(&mesh.positions, &mesh.triangles)?;
    Ok(match &mesh.precise_positions {
        Some(precise) => geometry.with_precise_positions(precise),
        None => geometry,
    })
}

fn object(imported: &mesh_import::Object) -> Object {
    let mesh = imported.mesh;
    let transform = Transform(imported.transform);
    let Some(precise) = imported.precise_transform else { return Object::new(mesh, transform) };
    let mut object = Object::precise(mesh, precise);
    // If the caller has changed it since the import, the precise one no longer counts.
    object.transform = transform;
    object
}

fn describe(settings: &Settings) -> Vec<(&'static str, String)> {
    let text = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
    vec![
        ("method", text(&settings.method)),
        ("bins", text(&settings.bins)),
        ("axes", text(&settings.axes)),
        ("traversal_cost", text(&settings.traversal_cost)),
        ("intersection_cost", text(&settings.intersection_cost)),
        ("max_leaf", text(&settings.max_leaf)),
        ("max_depth", text(&settings.max_depth)),
        ("split_budget", text(&settings.split_budget)),
        ("reinsertion_rounds", text(&settings.reinsertion_rounds)),
        ("merge", text(&settings.merge)),
        ("deformable", text(&settings.deformable)),
    ]
}
