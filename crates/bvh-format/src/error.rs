//! Why a blob is refused.

use crate::Blob;

/// Why bytes or arrays are not a blob, or a blob cannot be used as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error("not a Boxwood blob: it does not start with the format's 8 magic bytes")]
    NotABlob,
    #[error("the blob is cut short: it has {actual} bytes and needs {needed}")]
    Truncated { actual: u64, needed: u64 },
    #[error("the blob has {actual} bytes, but its header says {recorded}")]
    TooLong { actual: u64, recorded: u64 },
    #[error(
        "the blob has format version {0}, and this release reads up to {max}; update Boxwood",
        max = Blob::FORMAT_VERSION
    )]
    NewerVersion(u32),
    #[error(
        "the blob is damaged: its checksum is {actual:08x}, but its header says {recorded:08x}"
    )]
    Checksum { actual: u32, recorded: u32 },
    #[error("the blob requires section `{}`, unknown to this release; update Boxwood", .0.escape_ascii())]
    UnknownSection([u8; 4]),
    #[error("section `{}` {problem}", .tag.escape_ascii())]
    Section { tag: [u8; 4], problem: &'static str },
    #[error("{item} {index}: {fault}")]
    Invalid { item: &'static str, index: usize, fault: Fault },
    #[error("the bytes do not start at a multiple of 4 in memory; use `Blob::open_copy`")]
    Misaligned,
    #[error("the blob was saved without its geometry; give it back with `Blob::with_geometry`")]
    NoGeometry,
    #[error(
        "the blob has custom primitives, and the tracer was given no function to intersect them"
    )]
    NoIntersector,
    #[error("this is not the geometry that the blob was built from")]
    WrongGeometry,
    #[error("the escape layout holds 2^24 slots a tree, and this one has {0}; use another kernel")]
    TooManySlots(usize),
    #[error("the scene needs {needed} bytes on the GPU, and the device's limits allow {limit}")]
    TooLarge { needed: u64, limit: u64 },
    #[error("the buffers do not have the sizes that `Packer::buffer_sizes` gave")]
    BufferSizes,
    #[error("the scene needs {0} bytes of memory, and the system has refused them")]
    OutOfMemory(u64),
    #[error("the tree cannot be refitted, since {0}; bake it as deformable")]
    NoRefit(&'static str),
    #[error("the mesh has {expected} vertices, and was given {actual}")]
    VertexCount { expected: u64, actual: u64 },
    #[error("no object has the instance number {0}")]
    NoInstance(u32),
    #[error(
        "the transform of object {0} flattens it, which only a bake can store; \
         keep some thickness, or scale every axis to 0 to hide it"
    )]
    Flattens(u32),
    #[error(
        "object {0} was baked flat, so its own coordinates are lost; bake it with some thickness"
    )]
    BakedFlat(u32),
}

/// What is wrong with one item of a blob.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Fault {
    #[error("its {field} is {value}, but must be below {limit}")]
    OutOfRange { field: &'static str, value: u64, limit: u64 },
    #[error("its {field} is {value}, but must be {expected}")]
    Mismatch { field: &'static str, value: u64, expected: u64 },
    #[error("its right child is {child}, which makes a cycle or breaks preorder")]
    NotPreorder { child: u32 },
    #[error("it has unknown flags {0:#x}")]
    UnknownFlags(u32),
    #[error("its box is not finite, or is inside out")]
    BadBox,
    #[error("its box does not hold its contents")]
    BoxTooSmall,
    #[error("it reaches outside its leaf's box")]
    OutsideLeaf,
    #[error("its number is not above the one before")]
    Unsorted,
    #[error("it can be hit, but is in no leaf")]
    Missing,
    #[error("it is in several leaves of a tree not flagged as split")]
    Repeated,
    #[error("its two transforms do not undo each other")]
    NotInverse,
    #[error("its mirrored flag does not agree with its transform")]
    WrongWinding,
}

/// The kind and index of an item that is being checked, such as node 7, for the error to name.
#[derive(Clone, Copy)]
pub(crate) struct Item(pub(crate) &'static str, pub(crate) usize);

impl Item {
    #[inline]
    pub(crate) fn require(self, holds: bool, fault: Fault) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(Error::Invalid { item: self.0, index: self.1, fault }) }
    }

    #[inline]
    pub(crate) fn below(self, field: &'static str, value: u32, limit: u64) -> Result<(), Error> {
        let value = u64::from(value);
        self.require(value < limit, Fault::OutOfRange { field, value, limit })
    }

    #[inline]
    pub(crate) fn equals(
        self,
        field: &'static str,
        value: impl Into<u64>,
        expected: impl Into<u64>,
    ) -> Result<(), Error> {
        let value = value.into();
        let expected = expected.into();
        self.require(value == expected, Fault::Mismatch { field, value, expected })
    }

    pub(crate) fn flags(self, flags: u32, known: u32) -> Result<(), Error> {
        self.require(flags & !known == 0, Fault::UnknownFlags(flags & !known))
    }
}
