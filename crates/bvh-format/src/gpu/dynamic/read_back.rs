//! Makes a blob of a BLAS that the GPU built, by expanding its wide nodes into binary ones.

use super::super::contract::Vec4;
use super::super::contract::dynamic::Job;
use super::super::contract::wide::{LEAF, NO_CHILD, WideNode};
use super::super::layouts::wide_leaves::rotation_of;
use super::planner::job_for;
use super::{Error, MeshId, Planner, Vertices};
use crate::records::*;
use crate::{Aabb, Blob, Node, Transform, is_hittable};
use alloc::vec;
use alloc::vec::Vec;
use bytemuck::{pod_collect_to_vec, pod_read_unaligned};
use core::ops::Range;

/// What to fetch from the GPU to make a blob of one reserved mesh.
#[derive(Clone, Debug)]
pub struct ReadBack {
    job: Job,
    max_depth: u32,
    ranges: [Range<u64>; 4],
}

impl Planner {
    /// Plans to read back a mesh that was last built or refitted from these vertices.
    pub fn read_back<B>(
        &self,
        mesh: MeshId,
        vertices: &Vertices<B>,
        buffer_size: u64,
    ) -> Result<ReadBack, Error> {
        let mesh = self.resident(mesh)?;
        let schedule = mesh.schedule.ok_or(Error::NotReserved)?;
        let job = job_for(mesh, vertices, buffer_size)?;
        let span = |first: u32, count: u64, size: usize| {
            u64::from(first) * size as u64..(u64::from(first) + count) * size as u64
        };
        let vec4s = |first| span(first, job.entry_count.into(), size_of::<Vec4>());
        let nodes = span(job.root, schedule.max_nodes(), size_of::<WideNode>());
        let ranges = [
            nodes,
            vec4s(self.mirror.capacity.step().entries + job.first_entry),
            vec4s(job.corners),
            vertices.offset..vertices.end(),
        ];
        Ok(ReadBack { job, max_depth: schedule.max_depth, ranges })
    }
}

/// A subtree on its way from wide nodes to binary ones.
struct Subtree {
    bounds: Aabb,
    /// The least depth of a binary tree over it.
    height: u32,
    children: Vec<Subtree>,
    /// A leaf's triangles.
    triangles: [Option<u32>; 2],
}

impl ReadBack {
    /// The byte ranges to fetch: the nodes, from the scene's first buffer; the leaf entries and their
    /// vertex indices, from its second; and the positions, from the vertex buffer.
    pub fn ranges(&self) -> [Range<u64>; 4] {
        self.ranges.clone()
    }

    /// Makes the blob of those bytes. A triangle with an index out of range is collapsed.
    pub fn into_blob(self, fetched: [&[u8]; 4]) -> Result<Blob<'static>, Error> {
        for (bytes, range) in fetched.iter().zip(&self.ranges) {
            let needed = range.end - range.start;
            let actual = bytes.len() as u64;
            (needed == actual).then_some(()).ok_or(Error::ShortBuffer {
                buffer: "fetched",
                needed,
                actual,
            })?;
        }
        let Job { triangle_count, vertex_stride, .. } = self.job;
        let vertices = fetched[3].chunks(4 * vertex_stride as usize);
        let mut positions: Vec<[f32; 3]> =
            vertices.map(|vertex| pod_read_unaligned(&vertex[..12])).collect();
        let entries: Vec<Vec4> = pod_collect_to_vec(fetched[1]);
        let triangles = triangles(&entries, &pod_collect_to_vec(fetched[2]), &self.job);
        positions.resize(positions.len().max(usize::from(triangle_count > 0)), [0.0; 3]);

        let nodes = &pod_collect_to_vec::<_, WideNode>(fetched[0]);
        let reader = WideTreeReader {
            job: &self.job,
            nodes,
            entries: &entries,
            positions: &positions,
            triangles: &triangles,
        };
        let mut tree = BinaryTree::default();
        if let Some(root) = reader.subtree(self.job.root, 0) {
            tree.push(&[&root], 0, self.max_depth.max(root.height));
        }
        let finite = triangles.iter().map(|each| each.map(|vertex| positions[vertex as usize]));
        let finite =
            finite.filter(|corners| corners.as_flattened().iter().all(|value| value.is_finite()));
        let bounds = Aabb::around(finite.flatten());
        Ok(tree.into_blob(positions, triangles, bounds)?)
    }
}

/// The mesh's triangles, with their corners rotated back.
fn triangles(entries: &[Vec4], corners: &[Vec4], job: &Job) -> Vec<[u32; 3]> {
    let mut triangles = vec![[0; 3]; job.triangle_count as usize];
    for (&[first, first_tag, second, second_tag], &[a, b, c, d]) in entries.iter().zip(corners) {
        for (number, tag, mut corners) in
            [(second, second_tag, [a, c, d]), (first, first_tag, [a, b, c])]
        {
            corners.rotate_right(rotation_of(tag) as usize % 3);
            if let Some(triangle) = triangles.get_mut(number as usize) {
                *triangle = if corners.iter().all(|&vertex| vertex < job.vertex_count) {
                    corners
                } else {
                    [0; 3]
                };
            }
        }
    }
    triangles
}

/// The fetched arrays of one mesh, which may hold anything.
struct WideTreeReader<'a> {
    job: &'a Job,
    nodes: &'a [WideNode],
    entries: &'a [Vec4],
    positions: &'a [[f32; 3]],
    triangles: &'a [[u32; 3]],
}

impl WideTreeReader<'_> {
    /// The hittable triangles below a link, with exact boxes. A link that leads backwards is
    /// ignored, so a damaged tree cannot loop.
    fn subtree(&self, link: u32, depth: u32) -> Option<Subtree> {
        if link >= LEAF {
            let entry = ((link - LEAF) / 2)
                .checked_sub(self.job.first_entry)
                .filter(|_| link != NO_CHILD)?;
            let [first, _, second, _] = *self.entries.get(entry as usize)?;
            let corners = |number: u32| {
                Some(self.triangles.get(number as usize)?.map(|at| self.positions[at as usize]))
            };
            let triangles = [Some(first), Some(second).filter(|&second| second != first)]
                .map(|number| number.filter(|&number| corners(number).is_some_and(is_hittable)));
            let bounds =
                Aabb::around(triangles.into_iter().flatten().filter_map(corners).flatten());
            return bounds.is_valid().then_some(Subtree {
                bounds,
                height: 0,
                children: Vec::new(),
                triangles,
            });
        }
        let node =
            self.nodes.get(link.checked_sub(self.job.root)? as usize).filter(|_| depth < 64)?;
        let later = node.children.into_iter().filter(|&child| child > link);
        let children: Vec<_> = later.filter_map(|child| self.subtree(child, depth + 1)).collect();
        let (bounds, height) = bounds_and_height(children.iter());
        (!children.is_empty()).then_some(Subtree { bounds, height, children, triangles: [None; 2] })
    }
}

/// The box around some subtrees, and the least depth of a binary tree over them.
fn bounds_and_height<'b>(subtrees: impl Iterator<Item = &'b Subtree>) -> (Aabb, u32) {
    let add = |(bounds, capacity): (Aabb, u128), subtree: &Subtree| {
        (bounds.union(&subtree.bounds), capacity + (1 << subtree.height.min(120)))
    };
    let (bounds, capacity) = subtrees.fold((Aabb::EMPTY, 0), add);
    (bounds, capacity.next_power_of_two().ilog2())
}

#[derive(Default)]
struct BinaryTree {
    nodes: Vec<Node>,
    order: Vec<u32>,
    record: TreeRecord,
}

impl BinaryTree {
    /// Adds a subtree over up to four subtrees, divided as is cheapest within `max_depth`.
    fn push(&mut self, subtrees: &[&Subtree], depth: u32, max_depth: u32) {
        let Aabb { min, max } = bounds_and_height(subtrees.iter().copied()).0;
        if let [only] = subtrees {
            if !only.children.is_empty() {
                return self.push(&Vec::from_iter(&only.children), depth, max_depth);
            }
            let index = self.order.len() as u32;
            self.order.extend(only.triangles.iter().flatten());
            let count = self.order.len() as u32 - index;
            self.record.depth = self.record.depth.max(depth);
            self.record.max_leaf = self.record.max_leaf.max(count);
            return self.nodes.push(Node { min, index, max, count });
        }
        let side = |mask: u32| {
            (0..subtrees.len()).filter(move |at| mask >> at & 1 == 1).map(|at| subtrees[at])
        };
        let cost = |&mask: &u32| {
            let sides = [mask, !mask]
                .map(|mask| (bounds_and_height(side(mask)), side(mask).count() as f64));
            let overruns = sides.iter().any(|((_, height), _)| depth + 1 + height > max_depth);
            (
                overruns,
                sides
                    .iter()
                    .map(|((bounds, _), count)| bounds.area() * count)
                    .sum::<f64>()
                    .to_bits(),
            )
        };
        let mask = (1..1 << (subtrees.len() - 1)).min_by_key(cost).unwrap_or(1);
        let at = self.nodes.len();
        self.nodes.push(Node { min, index: 0, max, count: 0 });
        self.push(&Vec::from_iter(side(mask)), depth + 1, max_depth);
        self.nodes[at].index = self.nodes.len() as u32;
        self.push(&Vec::from_iter(side(!mask)), depth + 1, max_depth);
    }

    fn into_blob(
        self,
        positions: Vec<[f32; 3]>,
        triangles: Vec<[u32; 3]>,
        bounds: Aabb,
    ) -> Result<Blob<'static>, crate::Error> {
        let all = |count: usize| Span { first: 0, count: count as u32 };
        let tree = TreeRecord {
            nodes: all(self.nodes.len()),
            order: all(self.order.len()),
            ..self.record
        };
        let after = |span: Span| Span { first: span.count, count: 0 };
        let top = TreeRecord {
            nodes: after(tree.nodes),
            order: after(tree.order),
            ..TreeRecord::default()
        };
        let mesh = MeshRecord {
            tree,
            parts: all(1),
            triangles: all(triangles.len()),
            positions: all(positions.len()),
            primitives: triangles.len() as u32,
            unhittable: triangles.len().saturating_sub(self.order.len()) as u32,
            ..MeshRecord::default()
        };
        let part = PartRecord { primitives: mesh.triangles, ..PartRecord::default() };
        let mut sections = Sections::default();
        sections.scene.top = top;
        sections.scene.bounds = bounds;
        sections.nodes = self.nodes.into();
        sections.order = self.order.into();
        sections.positions = positions.into();
        sections.triangles = triangles.into();
        sections.meshes = vec![mesh].into();
        sections.parts = vec![part].into();
        sections.placements = vec![PlacementRecord::new(0, 0, Transform::IDENTITY)].into();
        sections.instances = vec![InstanceRecord::default()].into();
        Blob::new(sections)
    }
}
