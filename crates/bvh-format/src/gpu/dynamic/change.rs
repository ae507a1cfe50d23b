//! What a caller asks of a mesh, and where its geometry is. `B` is whatever names a buffer.

use super::{Error, MeshId};

/// A change to one mesh.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Change<B> {
    /// Moves its vertices, and fits the tree that it has to them.
    Refit(MeshId, Vertices<B>),
    /// Builds a new tree for a reserved mesh.
    Build(MeshId, Vertices<B>, Indices<B>),
}

impl<B> Change<B> {
    /// The mesh that it changes.
    pub fn mesh(&self) -> MeshId {
        let (Self::Refit(mesh, _) | Self::Build(mesh, ..)) = self;
        *mesh
    }

    /// The caller's buffers that it reads: the vertices, and for a build the indices.
    pub fn buffers(&self) -> (&B, Option<&B>) {
        match self {
            Self::Refit(_, vertices) => (&vertices.buffer, None),
            Self::Build(_, vertices, indices) => (&vertices.buffer, Some(&indices.buffer)),
        }
    }
}

/// Vertices in a buffer, each of which starts with three `f32`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Vertices<B> {
    /// The buffer.
    pub buffer: B,
    /// Where the first position starts, in bytes: a multiple of 4.
    pub offset: u64,
    /// The bytes from one to the next: a multiple of 4, from 12.
    pub stride: u32,
    /// How many there are.
    pub count: u32,
}

/// Three indices for each triangle of a mesh, in a buffer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Indices<B> {
    /// The buffer.
    pub buffer: B,
    /// Where the first starts, in bytes: a multiple of an index's size.
    pub offset: u64,
    /// Their type.
    pub format: IndexFormat,
}

/// The type of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IndexFormat {
    /// `u16`.
    Uint16 = 2,
    /// `u32`.
    Uint32 = 4,
}

impl<B> Vertices<B> {
    /// `count` positions that fill a buffer from its start.
    pub fn packed(buffer: B, count: u32) -> Self {
        Self::strided(buffer, 0, 12, count)
    }

    /// `count` positions, one every `stride` bytes from `offset`.
    pub fn strided(buffer: B, offset: u64, stride: u32, count: u32) -> Self {
        Self { buffer, offset, stride, count }
    }

    /// Where the last position ends.
    pub(super) fn end(&self) -> u64 {
        let length =
            self.count.checked_sub(1).map(|last| u64::from(last) * u64::from(self.stride) + 12);
        self.offset.saturating_add(length.unwrap_or(0))
    }

    pub(super) fn check(&self, expected: u32, buffer_size: u64) -> Result<(), Error> {
        if self.count != expected {
            let expected = expected.into();
            let actual = self.count.into();
            return Err(crate::Error::VertexCount { expected, actual }.into());
        }
        if !self.offset.is_multiple_of(4) || !self.stride.is_multiple_of(4) || self.stride < 12 {
            return Err(Error::Misaligned(
                "vertices need an offset and a stride in fours, and a stride from 12",
            ));
        }
        check_length("vertex", self.end(), buffer_size)
    }
}

impl<B> Indices<B> {
    /// `u32` indices from the start of a buffer.
    pub fn packed(buffer: B) -> Self {
        Self::new(buffer, 0, IndexFormat::Uint32)
    }

    /// Indices of either type, from `offset`.
    pub fn new(buffer: B, offset: u64, format: IndexFormat) -> Self {
        Self { buffer, offset, format }
    }

    pub(super) fn check(&self, triangles: u32, buffer_size: u64) -> Result<(), Error> {
        if !self.offset.is_multiple_of(self.format as u64) {
            return Err(Error::Misaligned(
                "the offset of indices must be a multiple of their size",
            ));
        }
        check_length(
            "index",
            self.offset.saturating_add(3 * u64::from(triangles) * self.format as u64),
            buffer_size,
        )
    }
}

/// Passes read whole words. They address 16-bit indices with a `u32`, so they can reach only 8 GiB.
fn check_length(buffer: &'static str, needed: u64, actual: u64) -> Result<(), Error> {
    let needed = needed.div_ceil(4).saturating_mul(4);
    let actual = actual.min(1 << 33);
    if needed <= actual { Ok(()) } else { Err(Error::ShortBuffer { buffer, needed, actual }) }
}
