//! The layout that a prepared tracer walks: eight boxes or four triangles at a step.
//!
//! A walk is inlined whole, to get the instruction set that was chosen at run time. On WebAssembly it
//! is not, since a debug build would then pass the limit of 50,000 locals in a function.

mod collapse;
mod descend;
mod points;
mod rays;

use fearless_simd::Level;

/// A child's word is a node's index, or this plus a first packet or, at the top level, a placement.
const LEAF: u32 = 1 << 31;
/// Set in the first number of a leaf's last packet.
const LAST: u32 = 1 << 31;
const NOTHING: u32 = u32::MAX;

/// Rows of eight children: the least and the greatest plane on each axis, then the words' bits.
/// The spare row lets a mask stand in for a bounds check.
#[repr(C, align(64))]
struct Node([[f32; 8]; 8]);

impl Node {
    const WORDS: usize = 6;

    #[inline(always)]
    fn words(&self) -> &[u32; 8] {
        bytemuck::cast_ref(&self.0[Self::WORDS])
    }
}

/// Up to four triangles. A spare lane has no area, and `NOTHING` for its number.
#[repr(C, align(32))]
struct Packet {
    /// By axis, then corner, then triangle.
    corners: [[[f32; 4]; 3]; 3],
    numbers: [u32; 4],
}

impl Packet {
    #[inline(always)]
    fn number(&self, lane: usize) -> u32 {
        self.numbers[lane % 4] & !LAST
    }

    #[inline(always)]
    fn is_last(&self) -> bool {
        self.numbers[0] & LAST != 0
    }
}

pub(crate) struct Wide {
    level: Level,
    nodes: Vec<Node>,
    packets: Vec<Packet>,
    /// Each mesh's root. Custom primitives have none, and stay on the blob's nodes.
    roots: Vec<Option<u32>>,
    top: Option<u32>,
}

/// The set bits of a mask, from the lowest.
#[inline(always)]
fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
