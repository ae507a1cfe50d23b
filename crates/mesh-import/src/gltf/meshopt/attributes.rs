//! meshopt's vertex attribute codec. Each element is delta-encoded against the one before, and a block
//! of elements is stored as byte planes, one for each byte of an element.

use super::stream::{Stream, unzigzag};
use crate::error::{Result, malformed};

/// The most elements in a block.
const MAX_BLOCK_ELEMENTS: usize = 256;
/// The most bytes in a block.
const MAX_BLOCK_BYTES: usize = 8192;
/// How many consecutive bytes of a plane are packed with the same bit width.
const GROUP_BYTES: usize = 16;

type Plane = [u8; MAX_BLOCK_ELEMENTS];

/// `stride` is a multiple of 4, from 4 to 256.
pub(super) fn decode(source: &[u8], count: usize, stride: usize) -> Result<Vec<u8>> {
    let (mut stream, version) = Stream::open(source, 0xa)?;
    let words = stride / 4;
    let (tail_length, least_tail) = if version == 0 { (stride, 32) } else { (stride + words, 24) };
    let (baseline, modes) = stream.take_tail(tail_length)?.split_at(stride);
    stream.take_tail(usize::saturating_sub(least_tail, tail_length))?;
    let channel = |(word, &bytes)| Channel::new(bytes, modes.get(word).copied().unwrap_or(0));
    let channels = baseline.as_chunks().0.iter().enumerate().map(channel);
    let mut channels = channels.collect::<Result<Vec<_>>>()?;

    let block_length =
        (MAX_BLOCK_BYTES / stride / GROUP_BYTES * GROUP_BYTES).min(MAX_BLOCK_ELEMENTS);
    let mut output = Vec::new();
    for first in (0..count).step_by(block_length) {
        let length = block_length.min(count - first);
        let controls = stream.take(modes.len())?;
        output.resize((first + length) * stride, 0);
        for (word, channel) in channels.iter_mut().enumerate() {
            let mut planes = [[0; MAX_BLOCK_ELEMENTS]; 4];
            for (byte, plane) in planes.iter_mut().enumerate() {
                let control = controls.get(word).map(|controls| controls >> (2 * byte) & 3);
                read_plane(&mut stream, control, length, plane)?;
            }
            for (at, element) in output[first * stride..].chunks_exact_mut(stride).enumerate() {
                let delta = u32::from_le_bytes(planes.each_ref().map(|plane| plane[at]));
                element[4 * word..][..4].copy_from_slice(&channel.next(delta).to_le_bytes());
            }
        }
    }
    stream.finish().map(|()| output)
}

/// Decodes one byte plane into `plane`, which must start as zeros. Version 0 has no `control`.
fn read_plane(
    stream: &mut Stream<'_>,
    control: Option<u8>,
    length: usize,
    plane: &mut Plane,
) -> Result<()> {
    let widths = match control {
        None => [0, 2, 4, 8],
        Some(0) => [0, 1, 2, 4],
        Some(1) => [1, 2, 4, 8],
        Some(2) => return Ok(()),
        Some(_) => return stream.take(length).map(|raw| plane[..length].copy_from_slice(raw)),
    };
    let groups = &mut plane.as_chunks_mut().0[..length.div_ceil(GROUP_BYTES)];
    let choices = stream.take(groups.len().div_ceil(4))?;
    for (at, group) in groups.iter_mut().enumerate() {
        let choice = choices[at / 4] >> (at % 4 * 2) & 3;
        read_group(stream, widths[usize::from(choice)], group)?;
    }
    Ok(())
}

/// A value of `width` bits that are all ones stands for a whole byte, which follows the group.
fn read_group(stream: &mut Stream<'_>, width: usize, group: &mut [u8; GROUP_BYTES]) -> Result<()> {
    let packed = stream.take(GROUP_BYTES * width / 8)?;
    match width {
        0 => {}
        8 => group.copy_from_slice(packed),
        _ => {
            let ones = (1 << width) - 1;
            for (at, value) in group.iter_mut().enumerate() {
                let byte = at * width / 8;
                let bit = at * width % 8;
                // Single bits fill a byte from its low end, and wider values from its high end.
                let shift = if width == 1 { bit } else { 8 - width - bit };
                let bits = packed[byte] >> shift & ones;
                *value = if bits == ones { stream.byte()? } else { bits };
            }
        }
    }
    Ok(())
}

/// One 32-bit word of each element: its latest value, and how the next is delta-encoded.
struct Channel {
    value: u32,
    delta_mode: DeltaMode,
}

enum DeltaMode {
    /// Each lane of this many bits has a signed difference of its own.
    Add(u32),
    /// The changed bits, rotated by this many places.
    Xor(u32),
}

impl Channel {
    fn new(baseline: [u8; 4], mode: u8) -> Result<Self> {
        let delta_mode = match mode & 3 {
            0 => DeltaMode::Add(8),
            1 => DeltaMode::Add(16),
            2 => DeltaMode::Xor(u32::from(mode >> 4)),
            _ => return Err(malformed(format!("{mode} is no meshopt channel mode"))),
        };
        Ok(Self { value: u32::from_le_bytes(baseline), delta_mode })
    }

    fn next(&mut self, delta: u32) -> u32 {
        self.value = match self.delta_mode {
            DeltaMode::Xor(rotation) => self.value ^ delta.rotate_right(rotation),
            DeltaMode::Add(bits) => (0..32).step_by(bits as usize).fold(0, |sum, shift| {
                let mask = (1 << bits) - 1;
                let lane = (self.value >> shift).wrapping_add(unzigzag(delta >> shift & mask));
                sum | (lane & mask) << shift
            }),
        };
        self.value
    }
}
