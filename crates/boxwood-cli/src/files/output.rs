//! The files that commands write, and those that they must not replace.

use crate::files::file_type::FileType;
use crate::terminal::console;
use anyhow::{Context, Result, bail, ensure};
use boxwood::format::AtomicFile;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A file being written. Unless it is finished, whatever was at its path stays as it was.
pub(crate) struct Output {
    path: PathBuf,
    file: AtomicFile,
}

impl Output {
    /// Call this before the long work, so that a bad path fails at once.
    pub(crate) fn create(path: &Path, written: FileType, inputs: &[&Path]) -> Result<Self> {
        let file = AtomicFile::create(path).with_context(|| cannot_write(path))?;
        #[cfg(unix)]
        file.draft_path().inspect(|draft| crate::terminal::interrupt::remove_on_interrupt(draft));
        let output = Self { path: path.into(), file };
        ensure!(!output.is_among(inputs), "{}: it is also an input", cannot_write(path));
        if let Some(other) = FileType::clues(path).find(|&other| other != written) {
            bail!("{}: that is {other}, and this command writes {written}", cannot_write(path));
        }
        Ok(output)
    }

    /// Fails if this is one of the files that `mesh` links to.
    pub(crate) fn spare_links(&self, mesh: &Path, links: &[PathBuf]) -> Result<()> {
        let output = cannot_write(&self.path);
        let mesh = mesh.display();
        ensure!(!self.is_among(links), "{output}: it is also an input, since {mesh} links to it");
        Ok(())
    }

    fn is_among(&self, paths: &[impl AsRef<Path>]) -> bool {
        let Some(own) = self.path.canonicalize().ok().filter(|own| own.is_file()) else {
            return false;
        };
        paths.iter().any(|path| path.as_ref().canonicalize().is_ok_and(|path| path == own))
    }

    /// Finishes the file, and prints its name with `summary`, but never into the file itself.
    pub(crate) fn finish_and_report(self, summary: &str) -> Result<()> {
        let line = format!("{}: {summary}", self.path.display());
        let is_stdout = self.is_stdout();
        self.finish()?;
        if is_stdout {
            console::note(line);
            return Ok(());
        }
        console::print(line)
    }

    /// Whether results that are printed would land in this file.
    pub(crate) fn is_stdout(&self) -> bool {
        is_stdout(self.file.as_file()).unwrap_or(false)
    }

    /// Puts the file in its place.
    pub(crate) fn finish(self) -> Result<()> {
        self.file.finish().with_context(|| cannot_write(&self.path))
    }
}

/// Errors name the file, so that they still do after passing through an encoder.
impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", cannot_write(&self.path)))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(unix)]
fn is_stdout(file: &File) -> io::Result<bool> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?).metadata()?;
    let file = file.metadata()?;
    let is_same = (file.dev(), file.ino()) == (stdout.dev(), stdout.ino());
    Ok(is_same && !file.file_type().is_char_device())
}

#[cfg(not(unix))]
fn is_stdout(_: &File) -> io::Result<bool> {
    Ok(false)
}

/// Whether two paths lead to one file, which need not exist yet.
pub(crate) fn is_same_place(a: &Path, b: &Path) -> bool {
    let resolve = |path: &Path| {
        let in_folder = || {
            Some(
                std::path::absolute(path)
                    .ok()?
                    .parent()?
                    .canonicalize()
                    .ok()?
                    .join(path.file_name()?),
            )
        };
        path.canonicalize().ok().or_else(in_folder)
    };
    resolve(a).is_some_and(|own| Some(own) == resolve(b))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
