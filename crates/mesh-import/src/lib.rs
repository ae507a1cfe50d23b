//! Reads OBJ, PLY, STL and glTF files into meshes, objects and materials.
//!
//! ```no_run
//! let scene = mesh_import::import("sponza.glb")?;
//! for object in &scene.objects {
//!     println!("{}: {} triangles", object.name, scene.meshes[object.mesh].triangles.len());
//! }
//! # Ok::<(), mesh_import::Error>(())
//! ```

mod attribute;
mod builder;
mod error;
mod gltf;
mod linked;
mod material;
mod obj;
mod ply;
mod polygon;
mod scene;
mod stl;
mod surface;
mod text;
mod vector;

use std::{fs, path::Path};

pub use attribute::Attribute;
pub use error::{Cause, Error, Place};
pub use material::{AlphaMode, Material};
pub use scene::{Group, Mesh, Object, Scene, Warning};
pub use surface::Surface;

/// Reads a mesh file, whose extension tells the format: `obj`, `ply`, `stl`, `gltf` or `glb`, in
/// any letter case.
///
/// OBJ, PLY and STL give one mesh and one object. glTF gives all its meshes, and the objects of its
/// default scene. Triangles keep the file's order and winding, also the degenerate and non-finite
/// ones. Show [`Scene::warnings`] to the user: they tell what was left out.
///
/// # Errors
///
/// The file cannot be read, breaks its format's rules, needs a feature that is not supported, or
/// has vertices but no faces. No content makes this function panic.
pub fn import(path: impl AsRef<Path>) -> Result<Scene, Error> {
    let path = path.as_ref();
    read(path).map_err(|fault| fault.in_file(path))
}

fn read(path: &Path) -> error::Result<Scene> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let bytes = || fs::read(path).map_err(Cause::Io);
    match extension.to_str() {
        Some("obj") => obj::read(&bytes()?, folder),
        Some("ply") => ply::read(&bytes()?),
        Some("stl") => stl::read(&bytes()?),
        Some("gltf" | "glb") => gltf::read(&bytes()?, folder),
        _ => Err(Cause::UnknownFormat.into()),
    }
}
