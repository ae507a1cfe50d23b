//! Large zeroed allocations, on huge pages where the system gives them on request.

use crate::Error;
use alloc::vec::Vec;
use core::ops::{Deref, DerefMut, Range};

/// Zeroed bytes that start on a cache line, for arrays that many threads will fill.
///
/// The first touch of a fresh 4 KiB page takes longer than computing what goes in it. So on Linux
/// a large allocation asks for transparent huge pages.
pub struct Pages {
    memory: Memory,
    /// The aligned part of `memory`.
    range: Range<usize>,
}

enum Memory {
    Heap(Vec<u8>),
    #[cfg(all(feature = "std", target_os = "linux"))]
    Mapped(memmap2::MmapMut),
}

impl Pages {
    /// The bytes start at a multiple of this.
    pub const ALIGNMENT: usize = 64;

    /// Allocates `length` bytes, unless there is not that much memory.
    pub fn zeroed(length: u64) -> Result<Self, Error> {
        usize::try_from(length).ok().and_then(Self::allocate).ok_or(Error::OutOfMemory(length))
    }

    fn allocate(length: usize) -> Option<Self> {
        #[cfg(all(feature = "std", target_os = "linux"))]
        if let Some(huge) = Self::on_huge_pages(length) {
            return Some(huge);
        }
        let bytes: Vec<u8> = bytemuck::try_zeroed_vec(length.checked_add(Self::ALIGNMENT)?).ok()?;
        let start = bytes.as_ptr().addr().wrapping_neg() % Self::ALIGNMENT;
        Some(Self { memory: Memory::Heap(bytes), range: start..start + length })
    }

    #[cfg(all(feature = "std", target_os = "linux"))]
    fn on_huge_pages(length: usize) -> Option<Self> {
        const HUGE_PAGE: usize = 2 << 20;
        if length < HUGE_PAGE {
            return None;
        }
        // Clearing a huge page costs as much as touching an eighth of its small ones, so a tail
        // of less than a quarter stays on small pages.
        let advised = length.checked_add(HUGE_PAGE * 3 / 4)? / HUGE_PAGE * HUGE_PAGE;
        let map = memmap2::MmapMut::map_anon(length.checked_add(2 * HUGE_PAGE)?).ok()?;
        let start = map.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
        // A kernel without huge pages refuses the advice, and the memory serves all the same.
        _ = map.advise_range(memmap2::Advice::HugePage, start, advised);
        Some(Self { memory: Memory::Mapped(map), range: start..start + length })
    }
}

impl Deref for Pages {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.memory {
            Memory::Heap(bytes) => &bytes[self.range.clone()],
            #[cfg(all(feature = "std", target_os = "linux"))]
            Memory::Mapped(bytes) => &bytes[self.range.clone()],
        }
    }
}

impl DerefMut for Pages {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.memory {
            Memory::Heap(bytes) => &mut bytes[self.range.clone()],
            #[cfg(all(feature = "std", target_os = "linux"))]
            Memory::Mapped(bytes) => &mut bytes[self.range.clone()],
        }
    }
}

impl AsRef<[u8]> for Pages {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl core::fmt::Debug for Pages {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Pages").field("length", &self.len()).finish_non_exhaustive()
    }
}
