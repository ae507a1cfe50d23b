//! The bytes of one block of a compact file: its length, and then deflate streams (RFC 1951).
//!
//! Neighbouring vertices and indices differ little, so they are stored as differences. A small one
//! takes a byte. Each byte of the larger ones goes to a stream of its own, since deflate codes a
//! stream with one set of frequencies.

use super::{TAG, damaged};
use crate::Error;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hint::select_unpredictable;
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

pub(super) const CUT_SHORT: Error =
    Error::Section { tag: TAG, problem: "ends before its last block" };
/// Of deflate's levels from 1 to 9. The last two take twice as long, to save one part in a hundred.
const LEVEL: u8 = 7;
/// Stands for a word of this value or more.
const ESCAPE: u8 = 255;

/// Maps differences of 0, -1, 1, -2 and so on to 0, 1, 2, 3.
#[inline(always)]
pub(super) fn zigzag(difference: u32) -> u32 {
    difference << 1 ^ (difference >> 31).wrapping_neg()
}

#[inline(always)]
pub(super) fn unzigzag(word: u32) -> u32 {
    word >> 1 ^ (word & 1).wrapping_neg()
}

/// The highest bit of a number that has `length` bits, or 0 if it has none.
#[inline(always)]
fn highest_bit(length: u8) -> u32 {
    (1u64 << length >> 1) as u32
}

/// The bytes that numbers of these lengths take, less their highest bits.
fn packed_size(lengths: &[u8]) -> usize {
    lengths.iter().map(|&length| usize::from(length.saturating_sub(1))).sum::<usize>().div_ceil(8)
}

#[derive(Default)]
pub(super) struct Writer(Vec<u8>);

impl Writer {
    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.0.append(&mut miniz_oxide::deflate::compress_to_vec(bytes, LEVEL));
    }

    /// Writes a byte for each word, and then a stream for each byte of the words that need more.
    fn escaped_words(&mut self, words: &[u32]) {
        self.bytes(&Vec::from_iter(words.iter().map(|&word| word.min(ESCAPE.into()) as u8)));
        let large = words.iter().filter(|&&word| word >= ESCAPE.into());
        for byte in 0..4 {
            self.bytes(&Vec::from_iter(large.clone().map(|word| word.to_le_bytes()[byte])));
        }
    }

    /// Writes numbers of very mixed sizes, as Elias's gamma code does: a stream of their lengths in
    /// bits, and then one of the bits below each one's highest, packed from the lowest.
    pub(super) fn gamma_coded(&mut self, numbers: &[u32]) {
        let lengths =
            Vec::from_iter(numbers.iter().map(|number| 32 - number.leading_zeros() as u8));
        let mut packed = alloc::vec![0; packed_size(&lengths) + 8];
        let mut bit = 0;
        for (&number, &length) in numbers.iter().zip(&lengths) {
            let bytes = (u64::from(number ^ highest_bit(length)) << (bit % 8)).to_le_bytes();
            packed[bit / 8..].iter_mut().zip(bytes).for_each(|(to, byte)| *to |= byte);
            bit += usize::from(length.saturating_sub(1));
        }
        self.bytes(&lengths);
        self.bytes(&packed[..packed_size(&lengths)]);
    }

    /// Writes each column of a table in turn, as every word's difference from the one above it.
    pub(super) fn differences(&mut self, table: &[u32], columns: usize) {
        for column in 0..columns {
            let mut above = 0;
            let words = table.iter().skip(column).step_by(columns);
            let difference =
                |&word: &u32| zigzag(word.wrapping_sub(core::mem::replace(&mut above, word)));
            self.escaped_words(&Vec::from_iter(words.map(difference)));
        }
    }

    /// The block, which starts with its length.
    pub(super) fn finish(self) -> Vec<u8> {
        [&(self.0.len() as u32).to_le_bytes(), &self.0[..]].concat()
    }
}

/// Takes the first block's streams off `blocks`.
pub(super) fn next_block<'a>(blocks: &mut &'a [u8]) -> Result<&'a [u8], Error> {
    let (length, rest) = blocks.split_first_chunk().ok_or(CUT_SHORT)?;
    *blocks = rest;
    blocks.split_off(..u32::from_le_bytes(*length) as usize).ok_or(CUT_SHORT)
}

/// Memory that a thread reuses from block to block.
#[derive(Default)]
pub(super) struct Scratch {
    inflater: Box<DecompressorOxide>,
    small: Vec<u8>,
    byte_streams: Vec<u8>,
    large: Vec<u32>,
}

/// Undoes a [`Writer`], call for call.
pub(super) struct Reader<'a> {
    streams: &'a [u8],
    scratch: &'a mut Scratch,
}

impl<'a> Reader<'a> {
    pub(super) fn new(streams: &'a [u8], scratch: &'a mut Scratch) -> Self {
        Self { streams, scratch }
    }

    pub(super) fn bytes(&mut self, bytes: &mut [u8]) -> Result<(), Error> {
        inflate(&mut self.scratch.inflater, &mut self.streams, bytes)
    }

    fn escaped_words(&mut self, count: usize) -> Result<impl Iterator<Item = u32>, Error> {
        let Scratch { inflater, small, byte_streams, large } = self.scratch;
        small.resize(count, 0);
        inflate(inflater, &mut self.streams, small)?;
        let escapes = small.iter().map(|&byte| u32::from(byte == ESCAPE)).sum::<u32>() as usize;
        byte_streams.resize(4 * escapes, 0);
        for byte in 0..4 {
            inflate(inflater, &mut self.streams, &mut byte_streams[byte * escapes..][..escapes])?;
        }
        let [a, b, c, d] =
            core::array::from_fn(|byte| byte_streams[byte * escapes..][..escapes].iter());
        large.clear();
        large.extend(
            a.zip(b).zip(c.zip(d)).map(|((&a, &b), (&c, &d))| u32::from_le_bytes([a, b, c, d])),
        );
        // Small and large words come in no pattern. With a spare one, the next can be read either way.
        large.push(0);
        let large = &large[..];
        let mut next = 0;
        Ok(small.iter().map(move |&byte| {
            let word = select_unpredictable(byte == ESCAPE, large[next], byte.into());
            next += usize::from(byte == ESCAPE);
            word
        }))
    }

    pub(super) fn gamma_coded(&mut self, count: usize) -> Result<Vec<u32>, Error> {
        let mut lengths = alloc::vec![0; count];
        self.bytes(&mut lengths)?;
        if lengths.iter().any(|&length| length > 32) {
            return Err(damaged("has a number of more than 32 bits"));
        }
        let size = packed_size(&lengths);
        let mut packed = alloc::vec![0; size + 8];
        self.bytes(&mut packed[..size])?;
        let mut bit = 0;
        let numbers = lengths.into_iter().map(|length| {
            let window: u64 = bytemuck::pod_read_unaligned(&packed[bit / 8..][..8]);
            let lower = (window >> (bit % 8)) as u32 & highest_bit(length).saturating_sub(1);
            bit += usize::from(length.saturating_sub(1));
            highest_bit(length) | lower
        });
        Ok(numbers.collect())
    }

    pub(super) fn differences(&mut self, table: &mut [u32], columns: usize) -> Result<(), Error> {
        for column in 0..columns {
            let mut above = 0u32;
            let differences = self.escaped_words(table.len() / columns)?;
            for (row, difference) in table.chunks_exact_mut(columns).zip(differences) {
                above = above.wrapping_add(unzigzag(difference));
                row[column] = above;
            }
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        self.streams.is_empty().then_some(()).ok_or(damaged("has a block with bytes to spare"))
    }
}

/// Takes one stream off `streams`, which must fill `bytes` exactly.
fn inflate(
    inflater: &mut DecompressorOxide,
    streams: &mut &[u8],
    bytes: &mut [u8],
) -> Result<(), Error> {
    inflater.init();
    let (status, read, written) =
        decompress(inflater, streams, bytes, 0, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF);
    let is_whole = status == TINFLStatus::Done && written == bytes.len();
    let rest = streams.get(read..).filter(|_| is_whole);
    *streams =
        rest.ok_or(damaged("has a deflate stream that is broken, or of the wrong length"))?;
    Ok(())
}
