//! Where each mesh of a dynamic scene goes in the buffers.

use super::super::heap::Heap;
use super::super::wide::{LEAF, NOTHING, WideNode};
use super::super::{Limits, Quad};
use super::contents::{Template, move_parts};
use super::steps::{Job, Schedule};
use super::{Error, Vertices};
use crate::records::{MeshRecord, PartRecord, Span};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

/// Each mesh has room for this many levels, so that one dispatch can serve meshes of any depth.
pub(super) const MOST_LEVELS: u64 = 72;

/// Where a mesh is, and what may be done to it.
#[derive(Clone, Debug)]
pub(super) struct Mesh {
    pub(super) job: Job,
    pub(super) levels: u32,
    pub(super) no_refit: Option<crate::Error>,
    pub(super) schedule: Option<Schedule>,
}

impl Mesh {
    /// Its job, with these vertices.
    pub(super) fn reading<B>(
        &self,
        vertices: &Vertices<B>,
        buffer_size: u64,
    ) -> Result<Job, Error> {
        vertices.check(self.job.vertex_count, buffer_size)?;
        Ok(Job {
            vertex_offset: (vertices.offset / 4) as u32,
            vertex_stride: vertices.stride / 4,
            ..self.job
        })
    }
}

/// Refuses a scene that is sure to be too large, before any copy is made.
pub(super) fn check_size(
    templates: &[Arc<Template>],
    top: Schedule,
    scratch: u64,
    limits: Limits,
) -> Result<(), Error> {
    let sum =
        |size: fn(&Template) -> u64| templates.iter().map(|template| size(template)).sum::<u64>();
    let nodes = top.most_nodes()
        + sum(|each| each.schedule.map_or(each.nodes.len() as u64, |own| own.most_nodes()));
    let entries =
        sum(|each| each.schedule.map_or(each.entries.len() as u64, |own| own.size.into()));
    let limit = limits.binding_bytes.min((WideNode::MAX_COUNT * size_of::<WideNode>()) as u64);
    let needed = (nodes * size_of::<WideNode>() as u64).max(64 * entries).max(scratch);
    if needed <= limit { Ok(()) } else { Err(crate::Error::TooLarge { needed, limit }.into()) }
}

/// The scene's arrays, as meshes are added.
#[derive(Default)]
pub(super) struct Arrays {
    pub(super) nodes: Heap<'static>,
    /// Starts with each mesh's levels and corners.
    pub(super) data: Heap<'static>,
    pub(super) entries: Heap<'static>,
    pub(super) pairs: Heap<'static>,
    pub(super) items: Heap<'static>,
    pub(super) records: Vec<MeshRecord>,
    pub(super) parts: Vec<PartRecord>,
}

impl Arrays {
    /// Makes room for a tree that the GPU will build, with an empty root. Returns the root.
    pub(super) fn reserve_nodes(&mut self, schedule: &Schedule) -> u32 {
        let (root, quads) = (self.next_node(), (size_of::<WideNode>() / size_of::<Quad>()) as u64);
        self.nodes.own(vec![WideNode::EMPTY]);
        self.nodes.reserve((schedule.most_nodes() - 1) * quads);
        root
    }

    fn next_node(&self) -> u32 {
        (self.nodes.bytes / size_of::<WideNode>() as u64) as u32
    }

    pub(super) fn push(&mut self, template: &Template) -> Mesh {
        let Template { vertex_count, triangle_count, schedule, .. } = *template;
        let (root, part) = (self.next_node(), self.parts.len() as u32);
        let (first_entry, items) = (self.entries.reserve(0), self.items.reserve(0));
        let levels = self.data.own(template.levels.clone());
        self.data.reserve(MOST_LEVELS.saturating_sub(template.levels.len() as u64));
        let corners = self.data.own(template.corners.clone());
        match schedule {
            Some(schedule) => self.push_reserved(&schedule, triangle_count),
            None => self.push_finished(template, root, first_entry, part),
        }

        self.parts.extend_from_slice(&template.parts);
        let mut record = MeshRecord::default();
        (record.tree.nodes.first, record.triangles.first) = (root, 4 * items);
        record.parts = Span { first: part, count: template.parts.len() as u32 };
        record.flags = if template.is_custom { MeshRecord::CUSTOM } else { 0 };
        self.records.push(record);

        let entry_count = self.entries.reserve(0) - first_entry;
        let job = Job {
            root,
            levels,
            first_entry,
            entry_count,
            corners,
            items,
            part,
            triangle_count,
            vertex_count,
            pivot: template.pivot,
            ..Job::default()
        };
        let levels = schedule.map_or(template.levels.len() as u32, |schedule| schedule.levels);
        Mesh { job, levels, no_refit: template.no_refit.clone(), schedule }
    }

    fn push_reserved(&mut self, schedule: &Schedule, triangle_count: u32) {
        let entries = u64::from(schedule.size);
        self.reserve_nodes(schedule);
        self.data.reserve(entries);
        self.entries.reserve(entries);
        self.pairs.reserve(3 * entries);
        self.items.reserve(triangle_count.div_ceil(4).into());
    }

    fn push_finished(&mut self, template: &Template, root: u32, first_entry: u32, part: u32) {
        let (mut nodes, mut entries) = (template.nodes.clone(), template.entries.clone());
        for word in
            nodes.iter_mut().flat_map(|node| &mut node.children).filter(|word| **word != NOTHING)
        {
            *word += if *word >= LEAF { 2 * first_entry } else { root };
        }
        if !template.is_custom {
            move_parts(&mut entries, part);
        }
        self.nodes.own(nodes);
        self.entries.own(entries);
        self.pairs.own(template.pairs.clone());
        self.items.own(template.items.iter().map(|item| item + 2 * first_entry).collect());
    }
}
