//! Atomic file writes: the bytes go to a temporary file, which is then renamed into place.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf, is_separator};
use std::vec::Vec;
use tempfile::TempPath;

/// The most symbolic links in a row that Linux follows.
const MAX_SYMLINKS: usize = 40;

/// A file being written. Unless it is [finished](Self::finish), what was at its path stays as it was.
///
/// A file that it replaces keeps its permissions, and a symbolic link is written through. A device,
/// a pipe, or an open stream such as `/dev/stdout` is written to directly.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    draft: Option<Draft>,
}

#[derive(Debug)]
struct Draft {
    path: TempPath,
    destination: PathBuf,
}

impl AtomicFile {
    /// Starts the file, as a hidden `.boxwood-*` one in the same folder.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        if path.is_dir() || path.to_string_lossy().ends_with(is_separator) {
            return Err(io::Error::new(io::ErrorKind::IsADirectory, "it names a folder"));
        }
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            old => Some(old?),
        };
        let links = follow_links(path)?;
        if let Some(file) = links.iter().find_map(|link| open_stream(link)) {
            return Ok(Self { file: file?, draft: None });
        }
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Ok(Self { file: File::create(path)?, draft: None });
        }

        let destination = links.last().map_or(path, PathBuf::as_path).to_path_buf();
        let folder = destination.parent().unwrap_or(&destination);
        let create = |path: &Path| create_like(path, old.as_ref());
        let draft = tempfile::Builder::new().prefix(".boxwood-").make_in(folder, create)?;
        let (file, path) = draft.into_parts();
        Ok(Self { file, draft: Some(Draft { path, destination }) })
    }

    /// The open file that the bytes go to.
    pub fn as_file(&self) -> &File {
        &self.file
    }

    /// The temporary file's path, if there is one, for a signal handler to remove. Dropping an
    /// unfinished `AtomicFile` removes that file too.
    pub fn draft_path(&self) -> Option<&Path> {
        self.draft.as_ref().map(|draft| &*draft.path)
    }

    /// Syncs the temporary file to disk, and renames it to the destination.
    pub fn finish(self) -> io::Result<()> {
        let Some(draft) = self.draft else { return Ok(()) };
        self.file.sync_all()?;
        drop(self.file);
        Ok(draft.path.persist(draft.destination)?)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// The path, then each target along its chain of symbolic links. The last target need not exist.
fn follow_links(path: &Path) -> io::Result<Vec<PathBuf>> {
    let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    Ok(core::iter::successors(Some(std::path::absolute(path)?), next)
        .take(MAX_SYMLINKS + 1)
        .collect())
}

/// The stream that a path such as `/dev/fd/1` names. The shell opened it, and may have asked to append.
#[cfg(unix)]
fn open_stream(path: &Path) -> Option<io::Result<File>> {
    use std::os::fd::AsFd;

    if path.parent()?.canonicalize().ok()? != Path::new("/dev/fd").canonicalize().ok()? {
        return None;
    }
    Some(match path.file_name()?.to_str()? {
        "1" => io::stdout().as_fd().try_clone_to_owned().map(File::from),
        "2" => io::stderr().as_fd().try_clone_to_owned().map(File::from),
        _ => File::options().append(true).open(path),
    })
}

#[cfg(not(unix))]
fn open_stream(_: &Path) -> Option<io::Result<File>> {
    None
}

/// Makes a new file with the permissions of `old`, or else those of any new file.
#[cfg(unix)]
fn create_like(path: &Path, old: Option<&Metadata>) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};

    let Some(old) = old else { return File::create_new(path) };
    // Private from the start, so that no one can open it before it has the old file's permissions.
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    // Only root can keep another's ownership, and some file systems have no permissions to set.
    _ = fchown(&file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(&file, None, Some(old.gid())));
    _ = file.set_permissions(old.permissions());
    Ok(file)
}

/// A new file takes its access rules from its folder.
#[cfg(not(unix))]
fn create_like(path: &Path, _: Option<&Metadata>) -> io::Result<File> {
    File::create_new(path)
}
