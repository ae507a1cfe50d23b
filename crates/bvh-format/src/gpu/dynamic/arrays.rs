//! Where each mesh of a dynamic scene goes in the buffers.

use super::super::Limits;
use super::super::arena::Arena;
use super::super::contract::dynamic::Job;
use super::super::contract::wide::{LEAF, NO_CHILD, TrianglePair, WideNode};
use super::super::contract::{Vec4, vec4s_of};
use super::contents::{MeshTemplate, offset_parts};
use super::schedule::BuildSchedule;
use super::{Error, Vertices};
use crate::records::{MeshRecord, PartRecord, Span};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

/// Each mesh has room for this many levels, so that one dispatch can serve meshes of any depth.
pub(super) const MAX_LEVELS: u64 = 72;

/// Where a mesh is in the buffers, and whether it can be refitted or built.
#[derive(Clone, Debug)]
pub(super) struct Mesh {
    pub(super) job: Job,
    pub(super) levels: u32,
    pub(super) refit_error: Option<crate::Error>,
    pub(super) schedule: Option<BuildSchedule>,
}

impl Mesh {
    /// The mesh's job, set to read these vertices.
    pub(super) fn job_for<B>(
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
    templates: &[Arc<MeshTemplate>],
    top: BuildSchedule,
    scratch: u64,
    limits: Limits,
) -> Result<(), Error> {
    let sum = |size: fn(&MeshTemplate) -> u64| {
        templates.iter().map(|template| size(template)).sum::<u64>()
    };
    let nodes = top.max_nodes()
        + sum(|each| each.schedule.map_or(each.nodes.len() as u64, |own| own.max_nodes()));
    let entries =
        sum(|each| each.schedule.map_or(each.entries.len() as u64, |own| own.leaf_count.into()));
    let limit = limits.binding_bytes.min((WideNode::MAX_COUNT * size_of::<WideNode>()) as u64);
    let needed = (nodes * size_of::<WideNode>() as u64)
        .max(size_of::<(Vec4, TrianglePair)>() as u64 * entries)
        .max(scratch);
    if needed <= limit { Ok(()) } else { Err(crate::Error::TooLarge { needed, limit }.into()) }
}

/// The scene's arrays, as meshes are added.
#[derive(Default)]
pub(super) struct Arrays {
    pub(super) nodes: Arena<'static>,
    /// Starts with each mesh's levels and corners.
    pub(super) data: Arena<'static>,
    pub(super) entries: Arena<'static>,
    pub(super) pairs: Arena<'static>,
    pub(super) items: Arena<'static>,
    pub(super) records: Vec<MeshRecord>,
    pub(super) parts: Vec<PartRecord>,
}

impl Arrays {
    /// Makes room for a tree that the GPU will build, with an empty root. Returns the root.
    pub(super) fn reserve_nodes(&mut self, schedule: &BuildSchedule) -> u32 {
        let root = self.next_node();
        let vec4s = u64::from(vec4s_of::<WideNode>());
        self.nodes.push_vec(vec![WideNode::EMPTY]);
        self.nodes.reserve((schedule.max_nodes() - 1) * vec4s);
        root
    }

    fn next_node(&self) -> u32 {
        (self.nodes.bytes / size_of::<WideNode>() as u64) as u32
    }

    pub(super) fn push(&mut self, template: &MeshTemplate) -> Mesh {
        let MeshTemplate { vertex_count, triangle_count, schedule, .. } = *template;
        let root = self.next_node();
        let part = self.parts.len() as u32;
        let first_entry = self.entries.reserve(0);
        let items = self.items.reserve(0);
        let levels = self.data.push_vec(template.levels.clone());
        self.data.reserve(MAX_LEVELS.saturating_sub(template.levels.len() as u64));
        let corners = self.data.push_vec(template.corners.clone());
        match schedule {
            Some(schedule) => self.push_reserved(&schedule, triangle_count),
            None => self.push_baked(template, root, first_entry, part),
        }

        self.parts.extend_from_slice(&template.parts);
        let mut record = MeshRecord::default();
        record.tree.nodes.first = root;
        record.triangles.first = 4 * items;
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
        Mesh { job, levels, refit_error: template.refit_error.clone(), schedule }
    }

    fn push_reserved(&mut self, schedule: &BuildSchedule, triangle_count: u32) {
        let entries = u64::from(schedule.leaf_count);
        self.reserve_nodes(schedule);
        self.data.reserve(entries);
        self.entries.reserve(entries);
        self.pairs.reserve(u64::from(vec4s_of::<TrianglePair>()) * entries);
        self.items.reserve(triangle_count.div_ceil(4).into());
    }

    /// Adds a baked mesh, with its links and items moved to its place in the scene.
    fn push_baked(&mut self, template: &MeshTemplate, root: u32, first_entry: u32, part: u32) {
        let mut nodes = template.nodes.clone();
        let mut entries = template.entries.clone();
        for link in
            nodes.iter_mut().flat_map(|node| &mut node.children).filter(|link| **link != NO_CHILD)
        {
            *link += if *link >= LEAF { 2 * first_entry } else { root };
        }
        if !template.is_custom {
            offset_parts(&mut entries, part);
        }
        self.nodes.push_vec(nodes);
        self.entries.push_vec(entries);
        self.pairs.push_vec(template.pairs.clone());
        self.items.push_vec(template.items.iter().map(|item| item + 2 * first_entry).collect());
    }
}
