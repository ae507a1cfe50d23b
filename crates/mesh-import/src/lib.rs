#![doc = include_str!("../README.md")]

mod attribute;
mod bounds;
mod budget;
mod builder;
mod error;
mod gltf;
mod linked;
mod material;
mod obj;
mod options;
mod origin;
mod ply;
mod polygon;
mod positions;
mod precision;
mod scene;
mod stl;
mod surface;
mod text;
mod texture;
mod transform;
mod warning;

use budget::Budget;
use linked::{LinkedFiles, Store};
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use attribute::Attribute;
pub use error::{Cause, Error, Place};
pub use material::{AlphaMode, Material};
pub use options::Options;
pub use scene::{Group, Mesh, Object, Scene};
pub use surface::Surface;
pub use texture::{Filter, Image, Sampler, Texture, Wrap};
pub use warning::Warning;

/// Reads a mesh file, whose extension tells the format: `obj`, `ply`, `stl`, `gltf` or `glb`, in
/// any letter case.
///
/// OBJ, PLY and STL give one mesh and one object. glTF gives all its meshes, and the objects of its
/// default scene. Triangles keep the file's order and winding, also the degenerate and non-finite
/// ones. Show [`Scene::warnings`] to the user: they tell what was left out.
///
/// # Errors
///
/// The file cannot be read, breaks its format's rules, needs a feature that is not supported, has
/// vertices but no faces, links to geometry outside its folder, or would pass
/// [`Options::memory_limit`]. No content makes this function panic.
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
    import_with_links(path, options).map(|(scene, _)| scene)
}

/// Like [`import_with`], and also gives the paths of the buffers, material libraries and images
/// that the file names, whether or not they were read. A build script would watch those.
pub fn import_with_links(
    path: impl AsRef<Path>,
    options: &Options,
) -> Result<(Scene, Vec<PathBuf>), Error> {
    let path = path.as_ref();
    let store = Store::Folder(path.parent().unwrap_or(Path::new("")));
    read(path, || fs::read(path), options, store).map_err(|fault| fault.in_file(path))
}

/// Like [`import_with`], for a file that is in memory, as in a browser. It never touches the disk.
///
/// `name` tells the format, and is the path in errors. `linked` gives the bytes of a glTF buffer,
/// an MTL library or an image, by the path that the file has for it.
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
    let read = read(name, || Ok(bytes), options, Store::Caller(&linked));
    read.map(|(scene, _)| scene).map_err(|fault| fault.in_file(name))
}

fn read<B: AsRef<[u8]>>(
    path: &Path,
    load: impl FnOnce() -> io::Result<B>,
    options: &Options,
    store: Store<'_>,
) -> error::Result<(Scene, Vec<PathBuf>)> {
    let reader = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("obj") => obj::read,
        Some("ply") => ply::read,
        Some("stl") => stl::read,
        Some("gltf" | "glb") => gltf::read,
        _ => return Err(Cause::UnknownFormat.into()),
    };
    let bytes = load().map_err(Cause::Io)?;
    let budget = Budget::new(options.memory_limit);
    budget.count_bytes_read(bytes.as_ref().len());
    let linked = LinkedFiles::new(store, options.allow_outside_links, &budget);
    Ok((reader(bytes.as_ref(), &linked, options)?, linked.into_paths()))
}
