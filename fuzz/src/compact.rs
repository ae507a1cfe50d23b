//! Fuzzes unpacking a compact blob, and packing whatever opens.
//!
//! A mutation rarely gets through deflate. So the seeds' streams are stored without compression,
//! and mutations reach the numbers in them.

use crate::blob::{reseal, with_valid_header};
use bvh_format::Blob;

/// Where a seed's inner plain file starts: after the frame, the counts, a block's length and a
/// stored stream's header.
const REST: usize = 256 + 40 + 4 + 5;

/// Nothing panics, and a blob that opens in either form survives packing, bit for bit.
pub fn compact(bytes: &[u8]) {
    let mut bytes = bytes.to_vec();
    let length = bytes.get(256..258).map_or(0, |count| u16::from_le_bytes([count[0], count[1]]));
    if let Some(rest) = bytes.get_mut(REST..REST + usize::from(length)) {
        reseal(rest);
    }
    let bytes = with_valid_header(&bytes);
    let Ok(blob) = Blob::open(&bytes) else { return };
    let plain = blob.to_bytes();
    assert!(Blob::open(&blob.to_compact_bytes()).unwrap().to_bytes() == plain);
}
