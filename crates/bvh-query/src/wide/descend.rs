//! The one walk of the wide layout, for rays and for points.

use super::{LEAF, Node, lanes};
use fearless_simd::{f32x8, prelude::*};

/// Enough for nearly every walk, and quick to clear. A walk that needs more starts another.
const STACK: usize = 32;

/// What a walk looks for.
pub(super) trait Probe<S: Simd> {
    /// Each child's distance, which is not negative, and a bit for each that is within reach.
    fn test(&self, simd: S, node: &Node) -> (f32x8<S>, u32);
    /// The greatest distance that is still of interest.
    fn reach(&self) -> f32;
    /// Whether nearer children should come first.
    fn wants_order(&self) -> bool;
    /// Looks into a leaf, and returns whether the walk is over.
    fn leaf(&mut self, simd: S, index: u32) -> bool;
}

/// Walks the subtree of `word`, and returns whether the probe ended the walk.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(super) fn descend<S: Simd>(
    simd: S,
    nodes: &[Node],
    mut word: u32,
    probe: &mut impl Probe<S>,
) -> bool {
    // An entry is a distance's bits above a word, so that entries compare as distances do.
    let (mut stack, mut top, ordered) = ([0u64; STACK], 0, probe.wants_order());
    loop {
        if word & LEAF != 0 {
            if probe.leaf(simd, word & !LEAF) {
                return true;
            }
        } else if top > STACK - 7 {
            if descend_afresh(simd, nodes, word, probe) {
                return true;
            }
        } else {
            let node = &nodes[word as usize];
            let (distances, reached) = probe.test(simd, node);
            let others = reached & reached.wrapping_sub(1);
            if reached != 0 && others == 0 {
                word = node.words()[reached.trailing_zeros() as usize % 8];
                continue;
            }
            if reached != 0 {
                let distances = distances.to_array();
                let entry = |lane: usize| {
                    u64::from(distances[lane % 8].to_bits()) << 32
                        | u64::from(node.words()[lane % 8])
                };
                let (mut first, base) = (entry(reached.trailing_zeros() as usize), top);
                for lane in lanes(others) {
                    let (mut later, mut at) = (entry(lane), top);
                    if ordered {
                        (first, later) = (first.min(later), first.max(later));
                        while at > base && stack[(at - 1) % STACK] < later {
                            stack[at % STACK] = stack[(at - 1) % STACK];
                            at -= 1;
                        }
                    }
                    (stack[at % STACK], top) = (later, top + 1);
                }
                word = first as u32;
                continue;
            }
        }
        loop {
            let Some(below) = top.checked_sub(1) else { return false };
            top = below;
            if f32::from_bits((stack[top % STACK] >> 32) as u32) <= probe.reach() {
                break;
            }
        }
        word = stack[top % STACK] as u32;
    }
}

#[cold]
#[inline(never)]
fn descend_afresh<S: Simd>(simd: S, nodes: &[Node], word: u32, probe: &mut impl Probe<S>) -> bool {
    simd.vectorize(
        #[inline(always)]
        || descend(simd, nodes, word, probe),
    )
}
