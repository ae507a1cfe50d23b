//! The draws of one pass, and how a sorted list is read.

use crate::error::entry;
use crate::{Draw, Error, Layout};
use alloc::vec::Vec;

/// The limit on a pass's draws, on a retained list's handles, and on a frame's instances.
pub(crate) const MAX_DRAWS: usize = i32::MAX as usize;

/// A pass's draws and keys, in the order in which they were added. So an index breaks a tie between keys.
#[derive(Clone, Debug)]
pub(crate) struct Pass {
    pub(crate) layout: Layout,
    pub(crate) draws: Vec<Draw>,
    pub(crate) keys: Vec<u64>,
    /// Whether each draw is hidden. Only a retained list fills this.
    pub(crate) hidden: Vec<bool>,
    /// The draws' indices, as last sorted.
    pub(crate) order: Vec<u32>,
}

impl Pass {
    /// An empty pass for each layout.
    pub(crate) fn all(layouts: impl IntoIterator<Item = impl Into<Layout>>) -> Vec<Self> {
        let pass = |layout| Self {
            layout,
            draws: Vec::new(),
            keys: Vec::new(),
            hidden: Vec::new(),
            order: Vec::new(),
        };
        layouts.into_iter().map(Into::into).map(pass).collect()
    }

    /// The key of a draw in its own pass. Fails if that pass does not exist or is full.
    #[inline]
    pub(crate) fn key_in(passes: &[Self], draw: &Draw) -> Result<u64, Error> {
        let pass = entry("pass", passes, draw.pass)?;
        if pass.draws.len() < MAX_DRAWS { pass.layout.key(draw) } else { Err(Error::TooManyDraws) }
    }

    #[inline]
    pub(crate) fn push(&mut self, draw: Draw, key: u64) {
        self.draws.push(draw);
        self.keys.push(key);
    }
}

/// The sorted draws of a list, or of one view of a list.
#[derive(Clone, Copy, Debug)]
pub struct Sorted<'a>(pub(crate) &'a [Pass]);

impl<'a> Sorted<'a> {
    /// The draws of one pass, except hidden ones. A pass that the list lacks has none.
    pub fn pass(&self, pass: u32) -> Draws<'a> {
        let draws = |Pass { order, draws, hidden, .. }: &'a Pass| Draws {
            order: order.iter(),
            draws,
            hidden,
        };
        self.0.get(pass as usize).map(draws).unwrap_or_default()
    }

    /// The draws of each pass in turn.
    pub fn iter(&self) -> impl Iterator<Item = &'a Draw> + Clone + use<'a> {
        let sorted = *self;
        (0..self.0.len() as u32).flat_map(move |pass| sorted.pass(pass))
    }
}

/// The draws of one pass, in order.
#[derive(Clone, Debug, Default)]
pub struct Draws<'a> {
    order: core::slice::Iter<'a, u32>,
    draws: &'a [Draw],
    hidden: &'a [bool],
}

impl<'a> Iterator for Draws<'a> {
    type Item = &'a Draw;

    #[inline]
    fn next(&mut self) -> Option<&'a Draw> {
        let index = self.order.find(|&&index| self.hidden.get(index as usize) != Some(&true))?;
        Some(&self.draws[*index as usize])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (if self.hidden.is_empty() { self.order.len() } else { 0 }, Some(self.order.len()))
    }
}

/// Gives `vector` room for `total` items.
pub(crate) fn make_room<T>(vector: &mut Vec<T>, total: usize) {
    vector.reserve_exact(total.saturating_sub(vector.len()));
}
