//! Hands out runs of a buffer, and takes them back.

use alloc::collections::BTreeMap;
use core::ops::Range;

/// A best-fit allocator over a space that has no end. Its owner keeps a buffer as large as [`Self::end`].
#[derive(Clone, Debug, Default)]
pub(super) struct Heap {
    /// The start and the length of each gap. No two touch, and none touches the end.
    gaps: BTreeMap<u64, u64>,
    end: u64,
}

impl Heap {
    /// Where the last run that is in use ends.
    pub(super) fn end(&self) -> u64 {
        self.end
    }

    pub(super) fn allocate(&mut self, length: u64) -> Range<u64> {
        let fitting = self.gaps.iter().filter(|&(_, &gap)| gap >= length && length > 0);
        let Some((&start, &gap)) = fitting.min_by_key(|&(_, &gap)| gap) else {
            self.end += length;
            return self.end - length..self.end;
        };
        self.gaps.remove(&start);
        self.gaps.extend((gap > length).then_some((start + length, gap - length)));
        start..start + length
    }

    pub(super) fn free(&mut self, Range { mut start, mut end }: Range<u64>) {
        if start == end {
            return;
        }
        end += self.gaps.remove(&end).unwrap_or(0);
        if let Some((&before, &gap)) = self.gaps.range(..start).next_back()
            && before + gap == start
        {
            self.gaps.remove(&before);
            start = before;
        }
        match end == self.end {
            true => self.end = start,
            false => _ = self.gaps.insert(start, end - start),
        }
    }
}
