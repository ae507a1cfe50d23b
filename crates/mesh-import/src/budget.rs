//! The memory budget: a limit on what a file may expand to, which stops decompression bombs.
//!
//! A small file can name one array, or one long name, any number of times. So readers charge the
//! budget before they make a copy.

use std::cell::Cell;

use crate::error::{Cause, Result};

/// The bytes that any file may expand to.
const ALLOWANCE: u64 = 128 << 20;
/// The further bytes allowed for each byte read. Draco-compressed scans expand about 40 times.
const BYTES_PER_BYTE_READ: u64 = 256;

pub(crate) struct Budget {
    fixed_limit: Option<u64>,
    bytes_read: Cell<u64>,
    spent: Cell<u64>,
}

impl Budget {
    pub(crate) fn new(fixed_limit: Option<u64>) -> Self {
        Self { fixed_limit, bytes_read: Cell::new(0), spent: Cell::new(0) }
    }

    /// Raises the default limit for a file that has been read.
    pub(crate) fn count_bytes_read(&self, file_length: usize) {
        self.bytes_read.set(self.bytes_read.get() + file_length as u64);
    }

    /// Accounts for `count` items of `size` bytes, unless they would pass the limit.
    pub(crate) fn spend(&self, count: usize, size: usize) -> Result<()> {
        let bytes = (count as u64).saturating_mul(size as u64);
        if bytes > self.left() {
            return Err(Cause::TooLarge { limit: self.limit() }.into());
        }
        self.spent.set(self.spent.get() + bytes);
        Ok(())
    }

    /// Runs `plan`, and refunds what it spent if it fails.
    pub(crate) fn attempt<T>(&self, plan: impl FnOnce() -> Result<T>) -> Result<T> {
        let spent = self.spent.get();
        plan().inspect_err(|_| self.spent.set(spent))
    }

    pub(crate) fn left(&self) -> u64 {
        self.limit() - self.spent.get()
    }

    fn limit(&self) -> u64 {
        let for_input = self.bytes_read.get().saturating_mul(BYTES_PER_BYTE_READ);
        // No array may pass `isize::MAX` bytes, and decoding `f32` to `f64` doubles an array's size.
        self.fixed_limit.unwrap_or(for_input.saturating_add(ALLOWANCE)).min(isize::MAX as u64 / 2)
    }
}
