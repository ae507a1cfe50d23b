//! Files that a mesh file names: glTF buffers and OBJ material libraries.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// Reads up to `limit` bytes of a regular file. The name is the mesh's choice and not the user's,
/// so it must not lead to a network share, or to a pipe or a device that might never end.
pub(crate) fn read(folder: &Path, name: &str, limit: usize) -> io::Result<Vec<u8>> {
    let name = name.replace('\\', "/");
    if name.starts_with("//") {
        return Err(io::Error::other("not a local file"));
    }
    let path = folder.join(name);
    let metadata = fs::metadata(&path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let length = metadata.len().min(limit as u64);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
