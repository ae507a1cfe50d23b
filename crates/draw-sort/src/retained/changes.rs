//! Incremental sorting: sorts only the keys that changed, and merges them into the pass's order in place.

use crate::pass::{Pass, make_room};
use crate::radix::Sorter;
use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::ops::Range;

/// When more than one key in this many has changed, sorting them all is quicker.
const FULL_SORT_RATIO: usize = 16;

/// The removal or insertion of a key in the sorted order. Events sort by key, then by the draw's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Event(u128);

impl Event {
    #[inline]
    fn new(key: u64, index: u32, is_insertion: bool) -> Self {
        Self(u128::from(key) << 64 | u128::from(index) << 1 | u128::from(is_insertion))
    }

    fn key(self) -> u64 {
        (self.0 >> 64) as u64
    }

    fn index(self) -> u32 {
        self.0 as u32 >> 1
    }

    fn is_insertion(self) -> bool {
        self.0 & 1 != 0
    }

    /// The change in the number of entries.
    fn growth(self) -> isize {
        if self.is_insertion() { 1 } else { -1 }
    }
}

/// What has happened to a pass's keys since it was sorted.
#[derive(Clone, Debug, Default)]
pub(super) struct Changes {
    /// For each key that was replaced, the old key's removal and the new key's insertion.
    events: Vec<Event>,
    /// Set once so many keys were replaced that the pass needs a full sort. Events then stop.
    overflowed: bool,
    /// The keys in sorted order. Only an incremental sort fills this cache.
    sorted_keys: Vec<u64>,
    /// Each event's position in `sorted_keys`.
    positions: Vec<u32>,
}

impl Changes {
    pub(super) fn reserve(&mut self, draws: usize) {
        make_room(&mut self.events, 2 * (draws / FULL_SORT_RATIO + 1));
        make_room(&mut self.sorted_keys, draws);
        make_room(&mut self.positions, self.events.capacity());
    }

    /// Drops the cached keys. Call this after any other change to the pass's order.
    pub(super) fn invalidate(&mut self) {
        self.sorted_keys.clear();
    }

    #[inline]
    pub(super) fn set_key(&mut self, pass: &mut Pass, index: usize, key: u64) {
        let old = core::mem::replace(&mut pass.keys[index], key);
        if old == key || index >= pass.order.len() || self.overflowed {
            return;
        }
        self.overflowed = self.events.len() / 2 > pass.order.len() / FULL_SORT_RATIO;
        if !self.overflowed {
            self.events.extend([
                Event::new(old, index as u32, false),
                Event::new(key, index as u32, true),
            ]);
        }
    }

    /// Puts the pass in order, and returns the number of draws that it had to place.
    pub(super) fn apply(&mut self, pass: &mut Pass, sorter: &mut Sorter) -> usize {
        let added = pass.order.len()..pass.keys.len();
        let mut placed = self.events.len() / 2 + added.len();
        if self.overflowed || placed > pass.order.len() / FULL_SORT_RATIO + 1 {
            sorter.sort(&pass.keys, &mut pass.order);
            self.invalidate();
            placed = pass.keys.len();
        } else if placed > 0 {
            if self.sorted_keys.is_empty() {
                self.rebuild_sorted_keys(pass);
            }
            self.events.extend(
                added.clone().map(|index| Event::new(pass.keys[index], index as u32, true)),
            );
            self.events.sort_unstable();
            self.cancel_pairs();
            self.shift(&mut pass.order, added.len());
        }
        self.events.clear();
        self.overflowed = false;
        placed
    }

    /// Gathers the keys as they were at the last sort, by undoing the events and doing them again.
    fn rebuild_sorted_keys(&mut self, pass: &mut Pass) {
        for event in self.events.iter().rev() {
            pass.keys[event.index() as usize] = event.key();
        }
        self.sorted_keys.extend(pass.order.iter().map(|&index| pass.keys[index as usize]));
        for event in &self.events {
            pass.keys[event.index() as usize] = event.key();
        }
    }

    /// Drops the events that cancel: a key that was replaced twice was both inserted and removed.
    fn cancel_pairs(&mut self) {
        let mut kept = 0usize;
        for at in 0..self.events.len() {
            let event = self.events[at];
            if kept > 0 && self.events[kept - 1].0 ^ event.0 == 1 {
                kept -= 1;
            } else {
                self.events[kept] = event;
                kept += 1;
            }
        }
        self.events.truncate(kept);
    }

    /// Shifts the run of entries after each event, in place, and writes the inserted keys.
    fn shift(&mut self, order: &mut Vec<u32>, added: usize) {
        let keys = &mut self.sorted_keys;
        let length = order.len();
        keys.resize(length + added, 0);
        order.resize(length + added, 0);
        let shift_run = |keys: &mut [u64], order: &mut [u32], run: Range<usize>, shift| {
            let to = run.start.wrapping_add_signed(shift);
            keys.copy_within(run.clone(), to);
            order.copy_within(run, to);
        };

        // Runs that move down do so at once, while the search has them in the cache.
        let mut start = 0;
        let mut shift = 0;
        self.positions.clear();
        for event in &self.events {
            let position =
                start + count_before(&keys[start..length], &order[start..length], *event);
            self.positions.push(position as u32);
            if shift < 0 {
                shift_run(keys, order, start..position, shift);
            }
            start = position + usize::from(!event.is_insertion());
            shift += event.growth();
        }
        // Runs that move up must go from last to first.
        let mut end = length;
        for (event, position) in self.events.iter().zip(&self.positions).rev() {
            let position = *position as usize;
            if shift > 0 {
                shift_run(keys, order, position + usize::from(!event.is_insertion())..end, shift);
            }
            end = position;
            shift -= event.growth();
        }
        for (event, &position) in self.events.iter().zip(&self.positions) {
            if event.is_insertion() {
                let at = (position as usize).wrapping_add_signed(shift);
                keys[at] = event.key();
                order[at] = event.index();
            }
            shift += event.growth();
        }
    }
}

/// How many entries sort before `event`. A linear scan by blocks serves, since the entries must
/// be read anyway to be moved.
#[inline]
fn count_before(keys: &[u64], order: &[u32], event: Event) -> usize {
    const BLOCK: usize = 16;
    let is_before = |at: usize| Event::new(keys[at], order[at], true) < event;
    let mut count = 0;
    while count + BLOCK <= keys.len() && is_before(count + BLOCK - 1) {
        count += BLOCK;
    }
    if count + BLOCK > keys.len() {
        return count + (count..keys.len()).take_while(|&at| is_before(at)).count();
    }
    for step in [8, 4, 2, 1] {
        count += select_unpredictable(is_before(count + step - 1), step, 0);
    }
    count
}
