//! Gives each entity the instance numbers that its hits name: one for a mesh, and a run for a blob of many objects.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Numbers {
    /// By the start of each run that is in use: its end, and its entity.
    taken: BTreeMap<u32, (u32, Entity)>,
    /// The starts of runs that were given back, by their length.
    free: HashMap<usize, Vec<u32>>,
    end: u32,
}

impl Numbers {
    /// `None` if the numbers have run out.
    pub(crate) fn take(&mut self, entity: Entity, count: u32) -> Option<Range<u32>> {
        let first = match self.free.get_mut(&(count as usize)).and_then(Vec::pop) {
            Some(first) => first,
            None => {
                let end = self.end.checked_add(count)?;
                std::mem::replace(&mut self.end, end)
            }
        };
        self.taken.insert(first, (first + count, entity));
        Some(first..first + count)
    }

    pub(crate) fn give_back(&mut self, run: Range<u32>) {
        self.taken.remove(&run.start);
        self.free.entry(run.len()).or_default().push(run.start);
    }

    pub(crate) fn entity(&self, number: u32) -> Option<Entity> {
        let (_, &(end, entity)) = self.taken.range(..=number).next_back()?;
        (number < end).then_some(entity)
    }
}
