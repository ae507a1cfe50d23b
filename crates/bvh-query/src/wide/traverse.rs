//! The BVH8's stack-based traversal loop, which rays and closest-point queries share.

use super::{LEAF, Node, lanes};
use fearless_simd::{f32x8, prelude::*};

/// Enough for nearly every traversal, and quick to clear. One that needs more recurses with a new stack.
const STACK_SIZE: usize = 32;

/// The box and leaf tests of one kind of query.
pub(super) trait WideQuery<S: Simd> {
    /// Each child's distance, which is not negative, and a bit for each child to enter.
    fn test_children(&self, simd: S, node: &Node) -> (f32x8<S>, u32);
    /// The greatest distance that is still of interest.
    fn limit(&self) -> f32;
    /// Whether nearer children should come first.
    fn wants_order(&self) -> bool;
    /// Tests a leaf's contents, and returns whether the query is finished.
    fn test_leaf(&mut self, simd: S, index: u32) -> bool;
}

/// Traverses the subtree at `link`, and returns whether the query finished early.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(super) fn traverse<S: Simd>(
    simd: S,
    nodes: &[Node],
    mut link: u32,
    query: &mut impl WideQuery<S>,
) -> bool {
    // An entry has a distance's bits above a link, so that entries compare as distances do.
    let mut stack = [0u64; STACK_SIZE];
    let mut top = 0;
    let ordered = query.wants_order();
    loop {
        if link & LEAF != 0 {
            if query.test_leaf(simd, link & !LEAF) {
                return true;
            }
        } else if top > STACK_SIZE - 7 {
            if traverse_with_new_stack(simd, nodes, link, query) {
                return true;
            }
        } else {
            let node = &nodes[link as usize];
            let (distances, hit_mask) = query.test_children(simd, node);
            let others = hit_mask & hit_mask.wrapping_sub(1);
            if hit_mask != 0 && others == 0 {
                link = node.links()[hit_mask.trailing_zeros() as usize % 8];
                continue;
            }
            if hit_mask != 0 {
                let distances = distances.to_array();
                let entry = |lane: usize| {
                    u64::from(distances[lane % 8].to_bits()) << 32
                        | u64::from(node.links()[lane % 8])
                };
                let mut first = entry(hit_mask.trailing_zeros() as usize);
                let base = top;
                for lane in lanes(others) {
                    let mut later = entry(lane);
                    let mut at = top;
                    // Keep the nearest child in `first`, and insertion-sort the others onto the stack.
                    if ordered {
                        (first, later) = (first.min(later), first.max(later));
                        while at > base && stack[(at - 1) % STACK_SIZE] < later {
                            stack[at % STACK_SIZE] = stack[(at - 1) % STACK_SIZE];
                            at -= 1;
                        }
                    }
                    stack[at % STACK_SIZE] = later;
                    top += 1;
                }
                link = first as u32;
                continue;
            }
        }
        // Pop until an entry is still within range.
        loop {
            let Some(below) = top.checked_sub(1) else { return false };
            top = below;
            if f32::from_bits((stack[top % STACK_SIZE] >> 32) as u32) <= query.limit() {
                break;
            }
        }
        link = stack[top % STACK_SIZE] as u32;
    }
}

#[cold]
#[inline(never)]
fn traverse_with_new_stack<S: Simd>(
    simd: S,
    nodes: &[Node],
    link: u32,
    query: &mut impl WideQuery<S>,
) -> bool {
    simd.vectorize(
        #[inline(always)]
        || traverse(simd, nodes, link, query),
    )
}
