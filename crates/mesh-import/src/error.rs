//! Why a file was refused, and where.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// A file that could not be imported.
///
/// It prints as `scan.obj:48213: face uses vertex 90211, but the file has 90210`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Error {
    /// The file that was asked for.
    pub path: PathBuf,
    /// Where the fault is, unless it concerns the whole file.
    pub place: Option<Place>,
    /// What is wrong.
    pub cause: Cause,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A line of text, from 1.
    Line(usize),
    /// An offset into a binary file, from 0.
    Byte(usize),
    /// A part of a glTF document, such as `meshes[2].primitives[0]`.
    Element(String),
}

/// What is wrong with a file. The texts are for people, and may change.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The file, or one that it links to, cannot be read.
    #[error("{0}")]
    Io(io::Error),
    /// The extension names no format that is read.
    #[error("unknown format; the name must end in .obj, .ply, .stl, .gltf or .glb")]
    UnknownFormat,
    /// The file breaks its format's rules, or is cut short.
    #[error("{0}")]
    Malformed(String),
    /// The file needs a feature that is not read.
    #[error("{0}")]
    Unsupported(String),
    /// The file is a point cloud, or holds only lines.
    #[error("the file has {vertices} vertices but no faces; a point cloud must be meshed first")]
    #[non_exhaustive]
    NoFaces {
        /// How many vertices it has.
        vertices: usize,
    },
    /// The file links to one outside its own folder.
    #[error(
        "{} is outside the mesh's folder; if you trust the mesh, use `Options::allow_outside_links`",
        quote(.name)
    )]
    #[non_exhaustive]
    OutsideFolder {
        /// The linked file, as the mesh file names it.
        name: String,
    },
    /// The scene would take more memory than it may.
    #[error(
        "the file would expand to over {} MiB; if that is right, raise `Options::memory_limit`",
        .limit >> 20
    )]
    #[non_exhaustive]
    TooLarge {
        /// The limit in bytes.
        limit: u64,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.display();
        let cause = &self.cause;
        match &self.place {
            None => write!(f, "{path}: {cause}"),
            Some(Place::Line(line)) => write!(f, "{path}:{line}: {cause}"),
            Some(Place::Byte(offset)) => write!(f, "{path}: byte {offset}: {cause}"),
            Some(Place::Element(element)) => write!(f, "{path}: {element}: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// An [`Error`] that has no path yet. Boxed, so that the hot loops' results stay in registers.
#[derive(Debug)]
pub(crate) struct Fault(Box<(Option<Place>, Cause)>);

impl Fault {
    /// Gives the fault a place, unless it already has a more exact one.
    pub(crate) fn at(mut self, place: Place) -> Self {
        self.0.0.get_or_insert(place);
        self
    }

    pub(crate) fn in_file(self, path: &Path) -> Error {
        let (place, cause) = *self.0;
        Error { path: path.to_owned(), place, cause }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            (None, cause) => write!(f, "{cause}"),
            (Some(Place::Line(line)), cause) => write!(f, "line {line}: {cause}"),
            (Some(Place::Byte(offset)), cause) => write!(f, "byte {offset}: {cause}"),
            (Some(Place::Element(element)), cause) => write!(f, "{element}: {cause}"),
        }
    }
}

impl From<Cause> for Fault {
    #[cold]
    fn from(cause: Cause) -> Self {
        Self(Box::new((None, cause)))
    }
}

#[cold]
pub(crate) fn malformed(message: impl Into<String>) -> Fault {
    Cause::Malformed(message.into()).into()
}

#[cold]
pub(crate) fn unsupported(message: impl Into<String>) -> Fault {
    Cause::Unsupported(message.into()).into()
}

#[cold]
pub(crate) fn missing_vertex(index: impl fmt::Display, count: usize) -> Fault {
    malformed(format!("face uses vertex {index}, but the file has {count}"))
}

/// Text from a file, made safe and short enough for a message.
pub(crate) fn quote(text: impl AsRef<[u8]>) -> String {
    format!("{:?}", shorten(&String::from_utf8_lossy(text.as_ref()), 60))
}

/// Another library's message, which may repeat any text of the file, as one short and safe line.
pub(crate) fn sanitize(error: impl fmt::Display) -> String {
    let text = shorten(&error.to_string(), 160);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Cuts the middle out of a text of more than `limit` bytes.
fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let boundary = |at| (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    format!("{}...{}", &text[..boundary(limit / 2)], &text[boundary(text.len() - limit / 2)..])
}
