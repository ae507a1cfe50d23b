//! Arrays laid end to end, and their division among buffers.

use super::{Buffer, Limits, Quad};
use crate::Error;
use alloc::borrow::Cow;
use alloc::vec::Vec;
use bytemuck::{Pod, cast_slice};

const QUAD: u64 = size_of::<Quad>() as u64;

/// Arrays laid end to end, each from the start of a quad.
#[derive(Clone, Default)]
pub(super) struct Heap<'a> {
    arrays: Vec<(u64, Cow<'a, [u32]>)>,
    pub(super) bytes: u64,
}

impl<'a> Heap<'a> {
    /// Adds an array and returns its address, in quads.
    fn push(&mut self, words: Cow<'a, [u32]>) -> u32 {
        let start = self.bytes;
        self.bytes += padded(&words);
        self.arrays.push((start, words));
        (start / QUAD) as u32
    }

    /// Adds room that starts as zeros, and returns its address.
    pub(super) fn reserve(&mut self, quads: u64) -> u32 {
        let start = self.bytes / QUAD;
        self.bytes += quads * QUAD;
        start as u32
    }

    /// Adds another heap's arrays, and returns the address of its start.
    pub(super) fn append(&mut self, other: Self) -> u32 {
        let start = self.bytes;
        self.arrays.extend(other.arrays.into_iter().map(|(offset, words)| (start + offset, words)));
        self.reserve(other.bytes / QUAD)
    }

    pub(super) fn borrow(&mut self, items: &'a [impl Pod]) -> u32 {
        self.push(Cow::Borrowed(cast_slice(items)))
    }

    pub(super) fn own(&mut self, items: Vec<impl Pod>) -> u32 {
        self.push(Cow::Owned(bytemuck::cast_vec(items)))
    }

    /// What of the heap falls within the `size` bytes from `from`, if it starts at `start`.
    fn writes(&self, start: u64, from: u64, size: u64) -> impl Iterator<Item = (u64, &[u8])> {
        self.arrays.iter().filter_map(move |(offset, words)| {
            let (bytes, at): (&[u8], _) = (cast_slice(words), start + offset);
            let (first, end) = (at.max(from), (at + bytes.len() as u64).min(from + size));
            (first < end)
                .then(|| (first - from, &bytes[(first - at) as usize..(end - at) as usize]))
        })
    }
}

/// The bytes that an array takes in a heap.
pub(super) fn padded<T>(items: &[T]) -> u64 {
    (size_of_val(items) as u64).next_multiple_of(QUAD)
}

/// How the nodes and the other data are bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binding {
    /// A buffer each.
    Apart,
    /// One after the other, cut into equal pages.
    Paged { pages: u32, page_bytes: u64 },
}

impl Binding {
    /// The numbers of pages that there are shaders for.
    const PAGES: [u32; 2] = [4, 6];
    /// The wide layout counts halves of quads in 30 bits.
    const MAX_BYTES: u64 = 1 << 33;

    /// The binding with the fewest buffers for heaps of these sizes.
    pub(super) fn choose(nodes: u64, data: u64, limits: Limits) -> Result<Self, Error> {
        let largest = limits.binding_bytes.min(Self::MAX_BYTES);
        let mut refusal = Error::TooLarge { needed: nodes.max(data), limit: largest };
        if nodes.max(data) <= largest {
            return Ok(Self::Apart);
        }
        let page_bytes = largest.checked_ilog2().map_or(0, |bits| 1 << bits) / QUAD * QUAD;
        for pages in Self::PAGES.into_iter().filter(|&pages| pages <= limits.storage_buffers) {
            let limit = (u64::from(pages) * page_bytes).min(Self::MAX_BYTES);
            if nodes + data <= limit {
                return Ok(Self::Paged { pages, page_bytes });
            }
            refusal = Error::TooLarge { needed: nodes + data, limit };
        }
        Err(refusal)
    }

    pub(super) fn count(self) -> u32 {
        if let Self::Paged { pages, .. } = self { pages } else { 2 }
    }

    /// The bits of an address within its page.
    pub(super) fn page_bits(self) -> u32 {
        if let Self::Paged { page_bytes, .. } = self { (page_bytes / QUAD).ilog2() } else { 0 }
    }

    pub(super) fn buffers<'h>(self, nodes: &'h Heap<'_>, data: &'h Heap<'_>) -> Vec<Buffer<'h>> {
        let buffer = |from: u64, size: u64| {
            let writes = nodes.writes(0, from, size).chain(data.writes(nodes.bytes, from, size));
            Buffer { size: size.max(QUAD), writes: writes.collect() }
        };
        match self {
            Self::Apart => alloc::vec![buffer(0, nodes.bytes), buffer(nodes.bytes, data.bytes)],
            Self::Paged { pages, page_bytes } => {
                let starts = (0..u64::from(pages)).map(|page| page * page_bytes);
                let rest = |from| (nodes.bytes + data.bytes).saturating_sub(from);
                starts.map(|from| buffer(from, rest(from).min(page_bytes))).collect()
            }
        }
    }
}
