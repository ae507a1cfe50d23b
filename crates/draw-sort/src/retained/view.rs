//! One view of a retained list: where each object's draw is.

use super::changes::Changes;
use crate::pass::{Pass, make_room};
use crate::radix::Sorter;
use crate::{Draw, Error, Layout, Sorted};
use alloc::vec::Vec;

/// Stands for no slot, pass or index.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct DrawLocation {
    pass: u32,
    index: u32,
}

const NOWHERE: DrawLocation = DrawLocation { pass: NONE, index: NONE };

/// What a retained list keeps for each pass besides its draws.
#[derive(Clone, Debug, Default)]
struct PassBookkeeping {
    /// The slot of each draw's object. A removed draw has [`NONE`], and stays hidden until the
    /// pass is compacted.
    owners: Vec<u32>,
    removed: usize,
    changes: Changes,
}

#[derive(Clone, Debug)]
pub(super) struct ViewList {
    passes: Vec<Pass>,
    bookkeeping: Vec<PassBookkeeping>,
    /// Where each object's draw is, indexed by the object's slot.
    locations: Vec<DrawLocation>,
}

impl ViewList {
    pub(super) fn new(layouts: impl IntoIterator<Item = impl Into<Layout>>) -> Self {
        let passes = Pass::all(layouts);
        Self {
            bookkeeping: alloc::vec![PassBookkeeping::default(); passes.len()],
            passes,
            locations: Vec::new(),
        }
    }

    pub(super) fn sorted(&self) -> Sorted<'_> {
        Sorted(&self.passes)
    }

    /// The pass and the index of an object's draw.
    #[inline]
    fn find(&self, slot: u32) -> Option<(usize, usize)> {
        let location =
            self.locations.get(slot as usize).filter(|location| location.pass != NONE)?;
        Some((location.pass as usize, location.index as usize))
    }

    #[inline]
    pub(super) fn get(&self, slot: u32) -> Option<&Draw> {
        self.find(slot).map(|(pass, index)| &self.passes[pass].draws[index])
    }

    #[inline]
    pub(super) fn set(&mut self, slot: u32, draw: Draw) -> Result<(), Error> {
        let key = Pass::key_in(&self.passes, &draw)?;
        match self.find(slot) {
            Some((pass, index)) if pass == draw.pass as usize => {
                self.passes[pass].draws[index] = draw;
                self.bookkeeping[pass].changes.set_key(&mut self.passes[pass], index, key);
            }
            found => {
                let hidden = found.is_some_and(|(pass, index)| self.passes[pass].hidden[index]);
                self.remove(slot);
                self.append(slot, draw, key, hidden);
            }
        }
        Ok(())
    }

    fn append(&mut self, slot: u32, draw: Draw, key: u64, hidden: bool) {
        let pass = &mut self.passes[draw.pass as usize];
        self.locations.resize(self.locations.len().max(slot as usize + 1), NOWHERE);
        self.locations[slot as usize] =
            DrawLocation { pass: draw.pass, index: pass.draws.len() as u32 };
        self.bookkeeping[draw.pass as usize].owners.push(slot);
        pass.hidden.push(hidden);
        pass.push(draw, key);
    }

    #[inline]
    pub(super) fn set_hidden(&mut self, slot: u32, hidden: bool) -> Option<()> {
        self.find(slot).map(|(pass, index)| self.passes[pass].hidden[index] = hidden)
    }

    pub(super) fn remove(&mut self, slot: u32) -> Option<()> {
        let (pass, index) = self.find(slot)?;
        self.passes[pass].hidden[index] = true;
        self.bookkeeping[pass].owners[index] = NONE;
        self.bookkeeping[pass].removed += 1;
        self.locations[slot as usize] = NOWHERE;
        Some(())
    }

    /// Sorts each pass, and returns the number of draws that had to be placed.
    pub(super) fn sort(&mut self, sorter: &mut Sorter, slots: usize) -> usize {
        make_room(&mut self.locations, slots);
        let mut resorted = 0;
        for (pass, bookkeeping) in self.passes.iter_mut().zip(&mut self.bookkeeping) {
            bookkeeping.make_room(pass, sorter);
            resorted += bookkeeping.changes.apply(pass, sorter);
            if bookkeeping.removed * 5 > pass.draws.len() {
                bookkeeping.compact(pass, &mut self.locations);
            }
        }
        resorted
    }
}

impl PassBookkeeping {
    /// Leaves room for the removed draws that will gather before the pass is compacted.
    fn make_room(&mut self, pass: &mut Pass, sorter: &mut Sorter) {
        let live = pass.draws.len() - self.removed;
        if pass.keys.capacity() < live + live / 3 + 16 {
            make_room(&mut pass.keys, 2 * live + 32);
        }
        let room = pass.keys.capacity();
        make_room(&mut pass.draws, room);
        make_room(&mut pass.hidden, room);
        make_room(&mut pass.order, room);
        make_room(&mut self.owners, room);
        self.changes.reserve(room);
        sorter.reserve(room);
    }

    /// Drops the removed draws of a sorted pass. The rest keep their order, and so their ties.
    fn compact(&mut self, pass: &mut Pass, locations: &mut [DrawLocation]) {
        let mut kept = 0;
        for (index, &slot) in self.owners.iter().enumerate().filter(|(_, slot)| **slot != NONE) {
            pass.draws[kept] = pass.draws[index];
            pass.keys[kept] = pass.keys[index];
            pass.hidden[kept] = pass.hidden[index];
            locations[slot as usize].index = kept as u32;
            kept += 1;
        }
        pass.draws.truncate(kept);
        pass.keys.truncate(kept);
        pass.hidden.truncate(kept);
        pass.order.retain_mut(|index| {
            *index = locations.get(self.owners[*index as usize] as usize).unwrap_or(&NOWHERE).index;
            *index != NONE
        });
        self.owners.retain(|&slot| slot != NONE);
        self.removed = 0;
        self.changes.invalidate();
    }
}
