//! The byte stream that all meshopt codecs read: its header, varints and zigzag encoding.

use crate::error::{Fault, Result, malformed, unsupported};

/// The bytes that are still to be decoded.
pub(super) struct Stream<'a>(&'a [u8]);

impl<'a> Stream<'a> {
    /// Checks the first byte, which holds the codec and its version, and returns the version.
    pub(super) fn open(source: &'a [u8], codec: u8) -> Result<(Self, u8)> {
        let mut stream = Self(source);
        let header = stream.byte()?;
        match (header >> 4 == codec, header & 15) {
            (true, version @ (0 | 1)) => Ok((stream, version)),
            (true, other) => Err(unsupported(format!("meshopt version {other} is not supported"))),
            (false, _) => Err(malformed("the meshopt data is not of the mode that it declares")),
        }
    }

    pub(super) fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(truncated)
    }

    pub(super) fn take_tail(&mut self, length: usize) -> Result<&'a [u8]> {
        let start = self.0.len().checked_sub(length);
        start.and_then(|start| self.0.split_off(start..)).ok_or_else(truncated)
    }

    #[inline]
    pub(super) fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or_else(truncated)
    }

    /// An LEB128 integer: seven bits a byte, low ones first, for as long as the top bit is set.
    pub(super) fn varint(&mut self) -> Result<u32> {
        let mut value = 0;
        for shift in (0..32).step_by(7) {
            let byte = self.byte()?;
            value |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(malformed("the meshopt data has a number of over 32 bits"))
    }

    pub(super) fn finish(self) -> Result<()> {
        match self.0.len() {
            0 => Ok(()),
            extra => Err(malformed(format!("the meshopt data has {extra} bytes past its count"))),
        }
    }
}

/// Turns 0, 1, 2, 3 and so on into 0, -1, 1, -2, in two's complement.
pub(super) fn unzigzag(value: u32) -> u32 {
    (value >> 1) ^ (value & 1).wrapping_neg()
}

fn truncated() -> Fault {
    malformed("the meshopt data is too short for its count")
}
