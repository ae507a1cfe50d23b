#![doc = include_str!("../README.md")]

mod attribute;
mod bounds;
mod builder;
mod error;
mod gltf;
mod linked;
mod material;
mod obj;
mod origin;
mod ply;
mod polygon;
mod positions;
mod scene;
mod stl;
mod surface;
mod text;
mod transform;
mod vector;

use linked::Linked;
use std::{fs, io, path::Path};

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
    import_with(path, &Options::default())
}

/// Like [`import`], with options.
///
/// ```no_run
/// let mut options = mesh_import::Options::default();
/// options.recenter = true;
/// let scene = mesh_import::import_with("survey.ply", &options)?;
/// println!("coordinates count from {:?}", scene.origin);
/// # Ok::<(), mesh_import::Error>(())
/// ```
pub fn import_with(path: impl AsRef<Path>, options: &Options) -> Result<Scene, Error> {
    let path = path.as_ref();
    let linked = Linked::Folder(path.parent().unwrap_or(Path::new("")));
    read(path, || fs::read(path), options, linked).map_err(|fault| fault.in_file(path))
}

/// Like [`import_with`], for a file that is in memory, as in a browser. It never touches the disk.
///
/// `name` tells the format, and is the path in errors. `linked` gives the bytes of a glTF buffer or
/// an MTL library, by the path that the file has for it.
///
/// ```
/// let obj = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
/// let scene = mesh_import::import_bytes("one.obj", obj, &Default::default(), |_| None)?;
/// assert_eq!(scene.meshes[0].triangles, [[0, 1, 2]]);
/// # Ok::<(), mesh_import::Error>(())
/// ```
pub fn import_bytes(
    name: impl AsRef<Path>,
    bytes: &[u8],
    options: &Options,
    linked: impl Fn(&str) -> Option<Vec<u8>>,
) -> Result<Scene, Error> {
    let name = name.as_ref();
    read(name, || Ok(bytes), options, Linked::Caller(&linked)).map_err(|fault| fault.in_file(name))
}

/// How to read a file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Subtract a point near the scene's middle from vertices and transforms while they are still
    /// `f64`, and record it in [`Scene::origin`].
    pub recenter: bool,
}

fn read<B: AsRef<[u8]>>(
    path: &Path,
    load: impl FnOnce() -> io::Result<B>,
    options: &Options,
    linked: Linked<'_>,
) -> error::Result<Scene> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let bytes = || load().map_err(Cause::Io);
    match extension.to_str() {
        Some("obj") => obj::read(bytes()?.as_ref(), linked, options),
        Some("ply") => ply::read(bytes()?.as_ref(), options),
        Some("stl") => stl::read(bytes()?.as_ref(), options),
        Some("gltf" | "glb") => gltf::read(bytes()?.as_ref(), linked, options),
        _ => Err(Cause::UnknownFormat.into()),
    }
}
