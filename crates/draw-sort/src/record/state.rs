//! Tracks the encoder's state, to skip redundant state changes.

use super::{Batching, Count, Counters, Encoder, Group, Mesh, Rule, Settings};
use crate::error::entry;
use crate::{Draw, Error};
use alloc::vec::Vec;

/// The state last set in the encoder. Whatever is `None`, or past the end of a vector, is not known.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pipeline: Option<u32>,
    /// The frame's, the material's and the objects' bind group, each with its slot.
    groups: [Option<(u32, Group)>; 3],
    /// The slots that the settings gave those three groups.
    slots: [Option<u32>; 3],
    vertex_buffers: Vec<Option<u32>>,
    index_buffer: Option<u32>,
    custom: Option<u32>,
}

impl State {
    pub(super) fn forget(&mut self) {
        self.vertex_buffers.clear();
        *self =
            Self { vertex_buffers: core::mem::take(&mut self.vertex_buffers), ..Self::default() };
    }

    /// Forgets the groups if their slots have changed, since one may now replace another.
    pub(super) fn use_slots(&mut self, settings: &Settings) {
        let slots = [settings.frame_slot, Some(settings.material_slot), settings.object_slot];
        if core::mem::replace(&mut self.slots, slots) != slots {
            self.groups = Default::default();
        }
    }

    /// Sets whatever differs for `draw`, which stands for `draws` draws.
    #[inline]
    pub(super) fn change(
        &mut self,
        encoder: &mut (impl Encoder + ?Sized),
        settings: &Settings,
        counters: &mut Counters,
        draw: &Draw,
        mesh: &Mesh,
        draws: u32,
    ) -> Result<(), Error> {
        if let Rule::LayoutPrefix(layouts) = &settings.rule
            && self.pipeline != Some(draw.pipeline)
        {
            self.drop_incompatible(layouts, draw.pipeline)?;
        }
        let Counters { pipelines, vertex_buffers, index_buffers, custom, .. } = counters;
        update(&mut self.pipeline, draw.pipeline, pipelines, draws, |new| {
            encoder.set_pipeline(new)
        })?;
        update(&mut self.custom, draw.custom, custom, draws, |new| {
            encoder.set_custom(new);
            Ok(())
        })?;

        if self.vertex_buffers.len() < mesh.vertex_buffers.len() {
            self.vertex_buffers.resize(mesh.vertex_buffers.len(), None);
        }
        for (slot, (set, &buffer)) in
            (0..).zip(self.vertex_buffers.iter_mut().zip(&mesh.vertex_buffers))
        {
            update(set, buffer, vertex_buffers, draws, |new| encoder.set_vertex_buffer(slot, new))?;
        }
        if let Some(buffer) = mesh.index_buffer {
            update(&mut self.index_buffer, buffer, index_buffers, draws, |new| {
                encoder.set_index_buffer(new)
            })?;
        }

        let counts = [
            &mut counters.frame_groups,
            &mut counters.material_groups,
            &mut counters.object_groups,
        ];
        for (kind, wanted) in groups(settings, draw)? {
            if let Some(wanted) = wanted {
                update(&mut self.groups[kind], wanted, counts[kind], draws, |(slot, new)| {
                    encoder.set_group(slot, new)
                })?;
            }
        }
        Ok(())
    }

    fn drop_incompatible(&mut self, layouts: &[Vec<u32>], pipeline: u32) -> Result<(), Error> {
        let new = entry("pipeline layout", layouts, pipeline)?;
        let old = self.pipeline.and_then(|old| layouts.get(old as usize));
        let shared = old.into_iter().flatten().zip(new).take_while(|(old, new)| old == new).count();
        for group in &mut self.groups {
            group.take_if(|(slot, _)| *slot as usize >= shared);
        }
        Ok(())
    }
}

/// Each kind of group with the slot and the group that `draw` needs of it, by rising slot.
#[inline]
#[allow(clippy::type_complexity, reason = "it is said once, and the comment names the parts")]
fn groups(settings: &Settings, draw: &Draw) -> Result<[(usize, Option<(u32, Group)>); 3], Error> {
    let object = draw.object;
    let stride = settings.object_stride;
    let objects = match (settings.object_slot, settings.batching) {
        (None, _) => None,
        (Some(slot), Batching::None) => Some((
            slot,
            Group::Object(
                object.checked_mul(stride).ok_or(Error::OffsetTooLarge { object, stride })?,
            ),
        )),
        (Some(slot), _) => Some((slot, Group::Instances)),
    };
    let frame = settings.frame_slot.map(|slot| (slot, Group::Frame));
    let material =
        draw.material.map(|material| (settings.material_slot, Group::Material(material)));
    let mut groups = [(0, frame), (1, material), (2, objects)];
    groups.sort_unstable_by_key(|(_, wanted)| wanted.map(|(slot, _)| slot));
    for pair in groups.windows(2) {
        if let [(_, Some((slot, _))), (_, Some((next, _)))] = *pair
            && slot == next
        {
            return Err(Error::SharedSlot { slot });
        }
    }
    Ok(groups)
}

/// Calls `set` unless `current` is already `wanted`.
#[inline]
fn update<T: Copy + PartialEq>(
    current: &mut Option<T>,
    wanted: T,
    count: &mut Count,
    draws: u32,
    set: impl FnOnce(T) -> Result<(), Error>,
) -> Result<(), Error> {
    let differs = *current != Some(wanted);
    if differs {
        set(wanted)?;
        *current = Some(wanted);
    }
    count.add(differs, draws);
    Ok(())
}
