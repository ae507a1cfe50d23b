//! Arrays laid end to end, and their division among buffers.

use super::contract::{Storage, Vec4};
use super::destination::{Cursor, Destination};
use super::{Buffer, Limits};
use crate::{Array, Error};
use alloc::vec::Vec;
use bytemuck::{Pod, cast_slice};
use core::ops::Range;

const VEC4_BYTES: u64 = size_of::<Vec4>() as u64;

/// Arrays laid end to end, each at a multiple of 16 bytes. It borrows those that it can.
#[derive(Clone, Default)]
pub(super) struct Arena<'a> {
    arrays: Vec<(u64, Array<'a, u32>)>,
    pub(super) bytes: u64,
}

impl<'a> Arena<'a> {
    /// Adds an array and returns its address, in vec4s.
    fn push(&mut self, words: Array<'a, u32>) -> u32 {
        let start = self.bytes;
        self.bytes += padded_size(&words);
        self.arrays.push((start, words));
        (start / VEC4_BYTES) as u32
    }

    /// Adds room that starts as zeros, and returns its address.
    pub(super) fn reserve(&mut self, vec4s: u64) -> u32 {
        let start = self.bytes / VEC4_BYTES;
        self.bytes += vec4s * VEC4_BYTES;
        start as u32
    }

    /// An arena of this many bytes of zeros.
    pub(super) fn zeroed(bytes: u64) -> Self {
        Self { arrays: Vec::new(), bytes }
    }

    /// Puts an array at an address in room that is there already.
    pub(super) fn put(&mut self, address: u64, words: Vec<u32>) {
        self.arrays.push((address * VEC4_BYTES, words.into()));
    }

    pub(super) fn push_slice(&mut self, items: &'a [impl Pod]) -> u32 {
        self.push(cast_slice(items).into())
    }

    pub(super) fn push_vec(&mut self, items: Vec<impl Pod>) -> u32 {
        self.push(bytemuck::cast_vec(items).into())
    }

    /// Puts an array in the room that was reserved last.
    pub(super) fn fill_end(&mut self, bytes: Array<'a, u8>) {
        self.arrays.push((self.bytes - bytes.len() as u64, bytes.section(0..bytes.len())));
    }

    /// Writes the arena up to the end of its last array, which leaves out any room after that.
    pub(super) fn write(&self, to: &mut Cursor<impl Destination>) {
        let mut at = 0;
        for (offset, words) in &self.arrays {
            to.take((offset - at) as usize).fill(&[]);
            to.take(padded_size(words) as usize).fill(cast_slice(words));
            at = offset + padded_size(words);
        }
    }

    /// The writes that fill a buffer with the bytes `from..from + size` of an address space, in
    /// which this arena begins at `start`.
    fn writes(&self, start: u64, from: u64, size: u64) -> impl Iterator<Item = (u64, &[u8])> {
        self.arrays.iter().filter_map(move |(offset, words)| {
            let bytes: &[u8] = cast_slice(words);
            let at = start + offset;
            let first = at.max(from);
            let end = (at + bytes.len() as u64).min(from + size);
            (first < end)
                .then(|| (first - from, &bytes[(first - at) as usize..(end - at) as usize]))
        })
    }
}

/// The bytes that an array takes in an arena.
pub(super) fn padded_size<T>(items: &[T]) -> u64 {
    (size_of_val(items) as u64).next_multiple_of(VEC4_BYTES)
}

/// How the nodes and the other data are divided among storage buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BufferPlan {
    /// A buffer each.
    TwoBuffers,
    /// One after the other, cut into equal pages.
    Paged { storage: Storage, page_bytes: u64 },
}

impl BufferPlan {
    /// A link to a leaf has 30 bits for an item, and there are two items to 16 bytes.
    const MAX_BYTES: u64 = 1 << 33;

    /// The plan with the fewest buffers for arenas of these sizes.
    pub(super) fn choose(nodes: u64, data: u64, limits: Limits) -> Result<Self, Error> {
        let largest = limits.binding_bytes.min(Self::MAX_BYTES);
        let mut refusal = Error::TooLarge { needed: nodes.max(data), limit: largest };
        if nodes.max(data) <= largest {
            return Ok(Self::TwoBuffers);
        }
        let page_bytes =
            largest.checked_ilog2().map_or(0, |bits| 1 << bits) / VEC4_BYTES * VEC4_BYTES;
        let paged = [Storage::FourPages, Storage::SixPages].into_iter();
        for storage in paged.filter(|storage| storage.buffer_count() <= limits.storage_buffers) {
            let limit = (u64::from(storage.buffer_count()) * page_bytes).min(Self::MAX_BYTES);
            if nodes + data <= limit {
                return Ok(Self::Paged { storage, page_bytes });
            }
            refusal = Error::TooLarge { needed: nodes + data, limit };
        }
        Err(refusal)
    }

    pub(super) fn storage(self) -> Storage {
        if let Self::Paged { storage, .. } = self { storage } else { Storage::TwoBuffers }
    }

    /// The bits of an address within its page.
    pub(super) fn page_bits(self) -> u32 {
        if let Self::Paged { page_bytes, .. } = self {
            (page_bytes / VEC4_BYTES).ilog2()
        } else {
            0
        }
    }

    /// The bytes that each buffer holds, counted from the start of the nodes.
    pub(super) fn ranges(self, nodes: u64, data: u64) -> Vec<Range<u64>> {
        let end = nodes + data;
        match self {
            Self::TwoBuffers => alloc::vec![0..nodes, nodes..end],
            Self::Paged { storage, page_bytes } => {
                let start = |page: u32| (u64::from(page) * page_bytes).min(end);
                (0..storage.buffer_count()).map(|page| start(page)..start(page + 1)).collect()
            }
        }
    }

    pub(super) fn buffers<'h>(self, nodes: &'h Arena<'_>, data: &'h Arena<'_>) -> Vec<Buffer<'h>> {
        let buffer = |Range { start, end }| {
            let size = end - start;
            let writes = nodes.writes(0, start, size).chain(data.writes(nodes.bytes, start, size));
            Buffer { size: size.max(VEC4_BYTES), writes: writes.collect() }
        };
        self.ranges(nodes.bytes, data.bytes).into_iter().map(buffer).collect()
    }
}
