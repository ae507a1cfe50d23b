//! Files that a mesh file names: glTF buffers and OBJ material libraries.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// Where those files come from.
#[derive(Clone, Copy)]
pub(crate) enum Linked<'a> {
    Folder(&'a Path),
    Caller(&'a dyn Fn(&str) -> Option<Vec<u8>>),
}

impl Linked<'_> {
    /// A file's bytes, of which no more than `needed` are used.
    pub(crate) fn read(self, name: &str, needed: usize) -> io::Result<Vec<u8>> {
        let name = name.replace('\\', "/");
        match self {
            Self::Folder(folder) => read_local(folder, &name, needed),
            Self::Caller(find) => find(&name).ok_or(io::ErrorKind::NotFound.into()),
        }
    }
}

/// The name is the mesh's choice and not the user's, so it must not lead to a network share, or to
/// a pipe or a device that might never end.
fn read_local(folder: &Path, name: &str, limit: usize) -> io::Result<Vec<u8>> {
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
