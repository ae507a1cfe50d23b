//! The immediate-mode draw list, which is filled and sorted anew each frame.

use crate::pass::Pass;
use crate::radix::Sorter;
use crate::{Draw, Error, Layout, Sorted};
use alloc::vec::Vec;

/// Draws that are added each frame. It keeps its memory, so a frame allocates nothing
/// unless a pass has more draws than ever before.
#[derive(Clone, Debug)]
pub struct DrawList {
    passes: Vec<Pass>,
    sorter: Sorter,
}

impl DrawList {
    /// An empty list with a pass for each layout, numbered from 0.
    pub fn new(layouts: impl IntoIterator<Item = impl Into<Layout>>) -> Self {
        Self { passes: Pass::all(layouts), sorter: Sorter::default() }
    }

    /// Adds a draw to its pass.
    #[inline]
    pub fn push(&mut self, draw: Draw) -> Result<(), Error> {
        let key = Pass::key_in(&self.passes, &draw)?;
        self.passes[draw.pass as usize].push(draw, key);
        Ok(())
    }

    /// Removes every draw.
    pub fn clear(&mut self) {
        for pass in &mut self.passes {
            pass.draws.clear();
            pass.keys.clear();
            pass.order.clear();
        }
    }

    /// The number of draws in all passes.
    pub fn len(&self) -> usize {
        self.passes.iter().map(|pass| pass.draws.len()).sum()
    }

    /// Whether the list has no draws.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Sorts each pass that has been added to since the last call.
    pub fn sort(&mut self) -> Sorted<'_> {
        for pass in self.passes.iter_mut().filter(|pass| pass.order.len() != pass.keys.len()) {
            self.sorter.reserve(pass.keys.capacity());
            self.sorter.sort(&pass.keys, &mut pass.order);
        }
        Sorted(&self.passes)
    }
}
