//! A slab: items in slots that never move, so that a tracer can keep arrays beside them.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::{Index, IndexMut};

#[derive(Clone)]
pub(super) struct Slab<T> {
    slots: Vec<Option<T>>,
    /// The lowest free slot is used first, which keeps the items close together.
    free: BinaryHeap<Reverse<u32>>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: BinaryHeap::new() }
    }
}

impl<T> Slab<T> {
    /// The slots, free ones too. It never falls.
    pub(super) fn slot_count(&self) -> u32 {
        self.slots.len() as u32
    }

    #[inline]
    pub(super) fn get(&self, slot: u32) -> Option<&T> {
        self.slots.get(slot as usize)?.as_ref()
    }

    pub(super) fn get_mut(&mut self, slot: u32) -> Option<&mut T> {
        self.slots.get_mut(slot as usize)?.as_mut()
    }

    pub(super) fn insert(&mut self, item: T) -> u32 {
        let slot = self.free.pop().map_or(self.slot_count(), |Reverse(slot)| slot);
        self.slots.resize_with(self.slots.len().max(slot as usize + 1), || None);
        self.slots[slot as usize] = Some(item);
        slot
    }

    pub(super) fn remove(&mut self, slot: u32) -> Option<T> {
        self.slots[slot as usize].take().inspect(|_| self.free.push(Reverse(slot)))
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    fn index(&self, slot: u32) -> &T {
        self.get(slot).expect("assets and objects name only slots that are taken")
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    fn index_mut(&mut self, slot: u32) -> &mut T {
        self.get_mut(slot).expect("assets and objects name only slots that are taken")
    }
}
