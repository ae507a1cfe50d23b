//! Files that appear whole or not at all.

use crate::console;
use anyhow::{Context, Result, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf, is_separator};
use tempfile::TempPath;

/// Parses the path of a picture. Viewers trust a name, so it must not be another format's.
pub(crate) fn png_path() -> impl TypedValueParser<Value = PathBuf> {
    const OTHERS: &str = "avif bmp exr gif hdr jpeg jpg ppm svg tga tif tiff webp";
    PathBufValueParser::new().try_map(|path| {
        let extension = path.extension().unwrap_or_default();
        match OTHERS.split(' ').any(|other| extension.eq_ignore_ascii_case(other)) {
            true => Err("pictures are written as PNG, so end the name in .png"),
            false => Ok(path),
        }
    })
}

/// A file being written. Unless it is finished, whatever was at its path stays as it was.
pub(crate) struct Output {
    path: PathBuf,
    file: File,
    /// None for a device or a pipe, which must be written to and not replaced.
    draft: Option<Draft>,
}

struct Draft {
    path: TempPath,
    destination: PathBuf,
}

impl Output {
    /// Call this before the long work, so that a bad path fails at once.
    pub(crate) fn create(path: &Path, inputs: &[&Path]) -> Result<Self> {
        Self::open(path, inputs).with_context(|| cannot_write(path))
    }

    fn open(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let names_folder = path.is_dir() || path.to_string_lossy().ends_with(is_separator);
        ensure!(!names_folder, "it names a folder");
        match fs::metadata(path) {
            Ok(special) if !special.is_file() => {
                return Ok(Self { path: path.into(), file: File::create(path)?, draft: None });
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
        // A symbolic link stays, and what it points to is replaced.
        let destination = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let is_destination = |input: &&Path| input.canonicalize().is_ok_and(|at| at == destination);
        ensure!(!inputs.iter().any(is_destination), "it is also an input");

        let folder = destination.parent().unwrap_or(&destination);
        // Made with `File`, so that it has a new file's permissions, not a temporary one's.
        let draft =
            tempfile::Builder::new().prefix(".boxwood-").make_in(folder, |at| File::create_new(at));
        let (file, draft) = draft?.into_parts();
        #[cfg(unix)]
        crate::interrupt::remove_on_interrupt(&draft);
        Ok(Self { path: path.into(), file, draft: Some(Draft { path: draft, destination }) })
    }

    /// Finishes the file, and prints its name with `summary`, but never into the file itself.
    pub(crate) fn finish_and_report(self, summary: &str) -> Result<()> {
        let line = format!("{}: {summary}", self.path.display());
        let piped = is_piped_to_stdout(&self.file).unwrap_or(false);
        self.finish()?;
        if piped {
            console::note(line);
            return Ok(());
        }
        console::print(line)
    }

    /// Puts the file in its place.
    pub(crate) fn finish(self) -> Result<()> {
        let Self { path, file, draft } = self;
        let Some(draft) = draft else { return Ok(()) };
        file.sync_all().with_context(|| cannot_write(&path))?;
        drop(file);
        let renamed = draft.path.persist(draft.destination);
        renamed.map_err(io::Error::from).with_context(|| cannot_write(&path))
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
fn is_piped_to_stdout(file: &File) -> io::Result<bool> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?).metadata()?;
    let file = file.metadata()?;
    Ok(file.file_type().is_fifo() && (file.dev(), file.ino()) == (stdout.dev(), stdout.ino()))
}

#[cfg(not(unix))]
fn is_piped_to_stdout(_: &File) -> io::Result<bool> {
    Ok(false)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
