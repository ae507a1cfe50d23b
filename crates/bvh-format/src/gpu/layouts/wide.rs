//! Converts a blob to the wide layout: a BVH4 over triangle pairs.
//! [`contract::wide`](super::super::contract::wide) describes the bytes.
//!
//! [`Wide::plan`] pairs the triangles and collapses the trees, which fixes the size of every array.
//! [`Wide::write`] then fills them, wherever they are.

use super::super::contract::Vec4;
use super::super::contract::wide::{TrianglePair, WideNode};
use super::super::destination::{Cursor, Destination};
use super::wide_leaves::{Converted, LeafFormat, WideSource};
use crate::collapse::Collapse;
use crate::records::MeshRecord;
use crate::{Blob, MeshView, Tree, parallel};
use alloc::vec::Vec;
use bytemuck::cast_slice;
use core::ops::Range;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

const ITEMS_PER_JOB: usize = 1 << 14;

/// The plan of a blob, or of one of its meshes, in the wide layout.
pub(in super::super) struct Wide<'a> {
    meshes: Vec<MeshView<'a>>,
    /// Each mesh, and then the TLAS if there is one.
    sources: Vec<WideSource<'a>>,
    collapse: Collapse<4>,
    /// The entries of each treelet.
    entries: Vec<Range<usize>>,
    /// The pairs stop after the last entry that is one.
    pair_count: usize,
}

/// The wide layout's four arrays, or something about each.
#[derive(Clone, Copy)]
pub(in super::super) struct WideArrays<T> {
    pub(in super::super) nodes: T,
    pub(in super::super) entries: T,
    pub(in super::super) pairs: T,
    /// For each triangle of the blob, an item that holds it. That leads from a hit to its corners.
    pub(in super::super) items: T,
}

impl<'a> Wide<'a> {
    pub(in super::super) fn plan(blob: &'a Blob<'a>, format: LeafFormat) -> Self {
        Self::new(blob.meshes().collect(), blob.top_level(), format)
    }

    /// As [`Self::plan`], for one of a blob's meshes alone.
    pub(in super::super) fn plan_mesh(mesh: MeshView<'a>, format: LeafFormat) -> Self {
        Self::new(alloc::vec![mesh], None, format)
    }

    fn new(meshes: Vec<MeshView<'a>>, top: Option<Tree<'a>>, format: LeafFormat) -> Self {
        let mut sources =
            Vec::from_iter(meshes.iter().map(|&mesh| WideSource::of_mesh(mesh, format)));
        sources.extend(top.map(WideSource::Placements));
        let collapse = Collapse::new(&sources);
        let mut entries = Vec::with_capacity(collapse.treelets.len());
        let mut end = 0;
        let mut pair_count = 0;
        for treelet in &collapse.treelets {
            let source = &sources[treelet.source];
            let start = end;
            end += source.entry_count(&treelet.leaves);
            entries.push(start..end);
            if matches!(source, WideSource::Pairs { .. }) {
                pair_count = end;
            }
        }
        Self { meshes, sources, collapse, entries, pair_count }
    }

    /// The bytes of each array, which are whole vec4s.
    pub(in super::super) fn sizes(&self) -> WideArrays<u64> {
        let bytes = |count: usize, size: usize| count as u64 * size as u64;
        WideArrays {
            nodes: bytes(self.collapse.node_count, size_of::<WideNode>()),
            entries: bytes(self.entries.last().map_or(0, |last| last.end), size_of::<Vec4>()),
            pairs: bytes(self.pair_count, size_of::<TrianglePair>()),
            items: bytes(self.triangles().len().div_ceil(4), size_of::<Vec4>()),
        }
    }

    /// The blob's mesh records, each with its wide root as its first node, and with its radius in
    /// `MESH_RADIUS_WORD`.
    pub(in super::super) fn mesh_records(&self) -> Vec<MeshRecord> {
        let meshes = self.meshes.iter().zip(&self.collapse.roots);
        let records = meshes.map(|(mesh, &root)| {
            let mut record = *mesh.record();
            record.tree.nodes.first = root;
            record.tree.order.count = mesh.tree().radius().to_bits();
            record
        });
        records.collect()
    }

    /// The meshes' triangles, among all those of their blob.
    fn triangles(&self) -> Range<usize> {
        let ends = self.meshes.first().zip(self.meshes.last());
        ends.map_or(0..0, |(first, last)| {
            first.record().triangles.range().start..last.record().triangles.range().end
        })
    }

    /// The index of the TLAS's root, or 0 in a flat blob.
    pub(in super::super) fn top(&self) -> u32 {
        self.collapse.roots.get(self.meshes.len()).copied().unwrap_or(0)
    }

    /// The stack size that a ray needs: one entry for each node on the longest path to a leaf.
    pub(in super::super) fn stack_size(&self) -> u32 {
        let (meshes, top) = self.collapse.depths.split_at(self.meshes.len());
        meshes.iter().max().unwrap_or(&0) + top.iter().sum::<u32>()
    }

    /// Writes every byte of the arrays, which must have the [sizes](Self::sizes) of the plan.
    pub(in super::super) fn write<D: Destination>(&self, mut to: WideArrays<Cursor<D>>) {
        let item_count = self.sizes().items as usize / size_of::<u32>();
        let items: Vec<_> = (0..item_count).map(|_| AtomicU32::new(0)).collect();
        let jobs = self.collapse.treelets.iter().zip(&self.entries).map(|(treelet, entries)| {
            let pairs = entries.start..entries.end.min(self.pair_count);
            let destinations = [
                to.nodes.take(treelet.node_count() * size_of::<WideNode>()),
                to.entries.take(entries.len() * size_of::<Vec4>()),
                to.pairs.take(pairs.len() * size_of::<TrianglePair>()),
            ];
            (entries.start as u32, destinations)
        });
        self.collapse.fill(jobs, |converted: &mut Converted, treelet, job, children| {
            let (first_entry, [nodes, entries, pairs]) = job;
            let own_items = self.meshes.get(treelet.source).map_or(&[][..], |mesh| {
                &items[mesh.record().triangles.range().start - self.triangles().start..]
            });
            converted.convert(
                &self.sources[treelet.source],
                treelet,
                first_entry,
                own_items,
                children,
            );
            nodes.fill(cast_slice(&converted.nodes));
            entries.fill(cast_slice(&converted.entries));
            pairs.fill(cast_slice(&converted.pairs));
        });

        let jobs = items.chunks(ITEMS_PER_JOB).map(|run| (run, to.items.take(size_of_val(run))));
        parallel::map_with_scratch(jobs, |words: &mut Vec<u32>, (run, destination)| {
            words.clear();
            words.extend(run.iter().map(|item| item.load(Relaxed)));
            destination.fill(cast_slice(words));
        });
    }
}
