//! Loads a blob, or bakes a mesh file, by its path.

use crate::{Blob, Error, format};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
#[cfg(all(feature = "build", feature = "import"))]
use {
    crate::{Builder, Scene, Warning, bake, bake_warnings, import},
    std::path::PathBuf,
};

/// Reads and validates a `.bxw` file, plain or compact. For a memory map, see [`Blob::open_owned`].
pub fn load_blob(path: impl AsRef<Path>) -> Result<Blob<'static>, Error> {
    let path = path.as_ref();
    let bytes = fs::read(path).map_err(|cause| Error::in_file(path, cause))?;
    Blob::open_owned(bytes).map_err(|cause| Error::in_file(path, cause))
}

/// Whether a file is named like a blob or starts like one, and so is not a mesh file.
pub fn is_blob_file(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    let starts_like_blob = || {
        let mut start = [0; 8];
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && Blob::open_copy(&start).err() != Some(format::Error::NotABlob)
    };
    // Looking into a pipe would take its first bytes away.
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bxw"))
        || path.is_file() && starts_like_blob()
}

/// What [`load`] gives.
#[cfg(all(feature = "build", feature = "import"))]
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The blob, as the file had it or freshly baked.
    pub blob: Blob<'static>,
    /// A mesh file's meshes, objects and materials. A blob has none.
    pub scene: Option<Scene>,
    /// What in a mesh file will not be traced as it looks. Show these to the user.
    pub warnings: Vec<Warning>,
    /// The buffers, material libraries and images that a mesh file names.
    pub links: Vec<PathBuf>,
}

/// Loads a `.bxw` file, or imports an OBJ, PLY, STL or glTF file and bakes it at `Balanced` quality.
#[cfg(all(feature = "build", feature = "import"))]
pub fn load(path: impl AsRef<Path>) -> Result<Loaded, Error> {
    load_with(path, &import::Options::default(), Builder::default())
}

/// Like [`load`], with the options for a mesh file's import, and a quality, settings or builder for
/// its bake.
#[cfg(all(feature = "build", feature = "import"))]
pub fn load_with<'p>(
    path: impl AsRef<Path>,
    options: &import::Options,
    builder: impl Into<Builder<'p>>,
) -> Result<Loaded, Error> {
    let path = path.as_ref();
    let is_file = fs::metadata(path).map_err(|cause| Error::in_file(path, cause))?.is_file();
    // No mesh format can be told from a pipe's name, so a pipe may still hold a blob.
    let is_pipe = path.extension().is_none() && !is_file;
    if is_pipe || is_blob_file(path) {
        let blob = load_blob(path)?;
        return Ok(Loaded { blob, scene: None, warnings: Vec::new(), links: Vec::new() });
    }
    let (scene, links) = import::import_with_links(path, options)?;
    let blob = bake(&scene, builder).map_err(|cause| Error::in_file(path, cause))?;
    Ok(Loaded { warnings: bake_warnings(&scene, &blob), blob, scene: Some(scene), links })
}
