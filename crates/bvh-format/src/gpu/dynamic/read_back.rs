//! Makes a blob of a tree that the GPU built.

use super::super::Quad;
use super::super::wide::{LEAF, NOTHING, WideNode};
use super::steps::Job;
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
    cap: u32,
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
        let mesh = self.mesh(mesh)?;
        let (schedule, job) =
            (mesh.schedule.ok_or(Error::NotReserved)?, mesh.reading(vertices, buffer_size)?);
        let span = |first: u32, count: u64, size: usize| {
            u64::from(first) * size as u64..(u64::from(first) + count) * size as u64
        };
        let quads = |first| span(first, job.entry_count.into(), size_of::<Quad>());
        let nodes = span(job.root, schedule.most_nodes(), size_of::<WideNode>());
        let ranges = [
            nodes,
            quads(self.tables.entries + job.first_entry),
            quads(job.corners),
            vertices.offset..vertices.end(),
        ];
        Ok(ReadBack { job, cap: schedule.cap, ranges })
    }
}

/// A subtree on its way from wide nodes to binary ones.
struct Branch {
    bounds: Aabb,
    /// The least depth of a binary tree over it.
    height: u32,
    children: Vec<Branch>,
    /// A leaf's triangles.
    triangles: [Option<u32>; 2],
}

impl ReadBack {
    /// The bytes to fetch: of the scene's first buffer, twice of its second, and of the vertex buffer.
    pub fn ranges(&self) -> [Range<u64>; 4] {
        self.ranges.clone()
    }

    /// Makes the blob of those bytes. A triangle with an index out of range is collapsed.
    pub fn into_blob(self, fetched: [&[u8]; 4]) -> Result<Blob<'static>, Error> {
        for (bytes, range) in fetched.iter().zip(&self.ranges) {
            let (needed, actual) = (range.end - range.start, bytes.len() as u64);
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
        let entries: Vec<Quad> = pod_collect_to_vec(fetched[1]);
        let triangles = triangles(&entries, &pod_collect_to_vec(fetched[2]), &self.job);
        positions.resize(positions.len().max(usize::from(triangle_count > 0)), [0.0; 3]);

        let nodes = &pod_collect_to_vec::<_, WideNode>(fetched[0]);
        let lift = Lift {
            job: &self.job,
            nodes,
            entries: &entries,
            positions: &positions,
            triangles: &triangles,
        };
        let mut tree = Binary::default();
        if let Some(root) = lift.branch(self.job.root, 0) {
            tree.push(&[&root], 0, self.cap.max(root.height));
        }
        let finite = triangles.iter().map(|each| each.map(|vertex| positions[vertex as usize]));
        let finite =
            finite.filter(|corners| corners.as_flattened().iter().all(|value| value.is_finite()));
        let bounds = Aabb::around(finite.flatten());
        Ok(tree.into_blob(positions, triangles, bounds)?)
    }
}

/// The mesh's triangles, with their corners turned back.
fn triangles(entries: &[Quad], corners: &[Quad], job: &Job) -> Vec<[u32; 3]> {
    let mut triangles = vec![[0; 3]; job.triangle_count as usize];
    for (&[first, first_tag, second, second_tag], &[a, b, c, d]) in entries.iter().zip(corners) {
        for (number, tag, mut corners) in
            [(second, second_tag, [a, c, d]), (first, first_tag, [a, b, c])]
        {
            corners.rotate_right(tag as usize % 4 % 3);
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

struct Lift<'a> {
    job: &'a Job,
    nodes: &'a [WideNode],
    entries: &'a [Quad],
    positions: &'a [[f32; 3]],
    triangles: &'a [[u32; 3]],
}

impl Lift<'_> {
    /// What can be hit below a word, with exact boxes. A child must come after its parent.
    fn branch(&self, word: u32, depth: u32) -> Option<Branch> {
        if word >= LEAF {
            let entry = ((word - LEAF) / 2)
                .checked_sub(self.job.first_entry)
                .filter(|_| word != NOTHING)?;
            let [first, _, second, _] = *self.entries.get(entry as usize)?;
            let corners = |number: u32| {
                Some(self.triangles.get(number as usize)?.map(|at| self.positions[at as usize]))
            };
            let triangles = [Some(first), Some(second).filter(|&second| second != first)]
                .map(|number| number.filter(|&number| corners(number).is_some_and(is_hittable)));
            let bounds =
                Aabb::around(triangles.into_iter().flatten().filter_map(corners).flatten());
            return bounds.is_valid().then_some(Branch {
                bounds,
                height: 0,
                children: Vec::new(),
                triangles,
            });
        }
        let node =
            self.nodes.get(word.checked_sub(self.job.root)? as usize).filter(|_| depth < 64)?;
        let later = node.children.into_iter().filter(|&child| child > word);
        let children: Vec<_> = later.filter_map(|child| self.branch(child, depth + 1)).collect();
        let (bounds, height) = measure(children.iter());
        (!children.is_empty()).then_some(Branch { bounds, height, children, triangles: [None; 2] })
    }
}

/// The box around some branches, and the least depth of a binary tree over them.
fn measure<'b>(branches: impl Iterator<Item = &'b Branch>) -> (Aabb, u32) {
    let add = |(bounds, room): (Aabb, u128), branch: &Branch| {
        (bounds.union(&branch.bounds), room + (1 << branch.height.min(120)))
    };
    let (bounds, room) = branches.fold((Aabb::EMPTY, 0), add);
    (bounds, room.next_power_of_two().ilog2())
}

#[derive(Default)]
struct Binary {
    nodes: Vec<Node>,
    order: Vec<u32>,
    record: TreeRecord,
}

impl Binary {
    /// Adds a subtree over up to four branches, divided as is cheapest within the cap.
    fn push(&mut self, branches: &[&Branch], depth: u32, cap: u32) {
        let Aabb { min, max } = measure(branches.iter().copied()).0;
        if let [only] = branches {
            if !only.children.is_empty() {
                return self.push(&Vec::from_iter(&only.children), depth, cap);
            }
            let index = self.order.len() as u32;
            self.order.extend(only.triangles.iter().flatten());
            let count = self.order.len() as u32 - index;
            (self.record.depth, self.record.max_leaf) =
                (self.record.depth.max(depth), self.record.max_leaf.max(count));
            return self.nodes.push(Node { min, index, max, count });
        }
        let side = |mask: u32| {
            (0..branches.len()).filter(move |at| mask >> at & 1 == 1).map(|at| branches[at])
        };
        let cost = |&mask: &u32| {
            let sides = [mask, !mask].map(|mask| (measure(side(mask)), side(mask).count() as f64));
            let overruns = sides.iter().any(|((_, height), _)| depth + 1 + height > cap);
            (
                overruns,
                sides
                    .iter()
                    .map(|((bounds, _), count)| bounds.area() * count)
                    .sum::<f64>()
                    .to_bits(),
            )
        };
        let mask = (1..1 << (branches.len() - 1)).min_by_key(cost).unwrap_or(1);
        let at = self.nodes.len();
        self.nodes.push(Node { min, index: 0, max, count: 0 });
        self.push(&Vec::from_iter(side(mask)), depth + 1, cap);
        self.nodes[at].index = self.nodes.len() as u32;
        self.push(&Vec::from_iter(side(!mask)), depth + 1, cap);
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
        Blob::new(Sections {
            scene: SceneRecord { top, bounds, ..SceneRecord::default() },
            nodes: self.nodes.into(),
            order: self.order.into(),
            positions: positions.into(),
            triangles: triangles.into(),
            meshes: vec![mesh].into(),
            parts: vec![PartRecord { primitives: mesh.triangles, ..PartRecord::default() }].into(),
            placements: vec![PlacementRecord::new(0, 0, Transform::IDENTITY)].into(),
            instances: vec![InstanceRecord::default()].into(),
            ..Sections::default()
        })
    }
}
