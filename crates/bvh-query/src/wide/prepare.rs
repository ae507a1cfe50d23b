//! Makes the BVH8 of a blob: `bvh_format::collapse` shapes the trees, and this fills their leaves.

use super::{Bvh8, EMPTY, LEAF, Node, Packet};
use crate::slab_test::MARGIN;
use crate::traversal::can_be_hit;
use bvh_format::collapse::{Child, Collapse, Leaf, Piece, Source, Treelet};
use bvh_format::simd::{load_point, transpose};
use bvh_format::{Blob, Error, MeshView, Pages, Tree};
use bytemuck::cast_slice_mut;
use fearless_simd::{Level, dispatch, f32x4, prelude::*};
use std::alloc::{Layout, handle_alloc_error};
use std::array::from_fn;
use std::ops::Range;

/// The SAH cost of testing a packet of triangles. Testing a node costs 1.
const PACKET_COST: f32 = 0.6;

/// A BLAS with its mesh, or the TLAS.
struct BinaryTree<'a> {
    tree: Tree<'a>,
    mesh: Option<MeshView<'a>>,
}

impl<'a> BinaryTree<'a> {
    fn of_mesh(mesh: MeshView<'a>) -> Self {
        Self { tree: mesh.tree(), mesh: Some(mesh) }
    }
}

impl Source for BinaryTree<'_> {
    type Scratch = ();

    fn tree(&self) -> Tree<'_> {
        self.tree
    }

    fn merged_slots(&self) -> u8 {
        if self.mesh.is_some() { 4 } else { 1 }
    }

    fn leaf_cost(&self) -> f32 {
        PACKET_COST
    }

    /// A leaf takes a packet for every four triangles. A piece's label is its first slot in the leaf.
    fn cut_leaves(&self, (): &mut (), _: Range<usize>, sizes: &[u8], pieces: &mut [Piece]) {
        let mut first = 0;
        for &size in sizes {
            if size > 4 {
                for (piece, slot) in pieces[first..].iter_mut().zip((0..size).step_by(4)) {
                    *piece = Piece { label: [slot, 0, 0], count: size.div_ceil(4) };
                }
            }
            first += usize::from(size);
        }
    }
}

impl Bvh8 {
    /// Fails only if there is not enough memory.
    pub(crate) fn of_blob(blob: &Blob<'_>) -> Result<Self, Error> {
        let meshes = blob.meshes().filter(|mesh| !mesh.is_custom());
        let tlas = blob.top_level().map(|tree| BinaryTree { tree, mesh: None });
        let sources: Vec<_> = meshes.map(BinaryTree::of_mesh).chain(tlas).collect();
        let collapse = Collapse::new(&sources);
        let filled = Self::filled(&sources, &collapse)?;
        let mut roots = collapse.roots.into_iter();
        let mesh_root = |mesh: MeshView<'_>| if mesh.is_custom() { None } else { roots.next() };
        let mesh_roots = blob.meshes().map(mesh_root).collect();
        Ok(Self { roots: mesh_roots, top: roots.next(), ..filled })
    }

    /// The BVH8 of a mesh of triangles, and its shape.
    pub(crate) fn of_mesh(mesh: MeshView<'_>) -> (Self, Collapse<8>) {
        let sources = [BinaryTree::of_mesh(mesh)];
        let collapse = Collapse::new(&sources);
        // Like any collection, a scene that cannot grow ends the process.
        let filled = Self::filled(&sources, &collapse)
            .unwrap_or_else(|_| handle_alloc_error(Layout::new::<Node>()));
        (Self { roots: vec![Some(0)], ..filled }, collapse)
    }

    /// Takes on the new vertices and boxes of the mesh that [`Self::of_mesh`] was given.
    pub(crate) fn refit(&mut self, mesh: MeshView<'_>, collapse: &Collapse<8>) {
        let (nodes, packets) = self.memory.split_at_mut(self.node_bytes);
        fill(
            &[BinaryTree::of_mesh(mesh)],
            collapse,
            cast_slice_mut(nodes),
            cast_slice_mut(packets),
        );
    }

    /// The nodes and packets, with no roots yet.
    fn filled(sources: &[BinaryTree<'_>], collapse: &Collapse<8>) -> Result<Self, Error> {
        let packet_count: usize =
            collapse.treelets.iter().map(|treelet| packets_in(sources, treelet)).sum();
        let node_bytes = collapse.node_count as u64 * size_of::<Node>() as u64;
        let mut memory =
            Pages::zeroed(node_bytes + packet_count as u64 * size_of::<Packet>() as u64)?;
        let (nodes, packets) = memory.split_at_mut(node_bytes as usize);
        fill(sources, collapse, cast_slice_mut(nodes), cast_slice_mut(packets));
        Ok(Self { memory, node_bytes: node_bytes as usize, roots: Vec::new(), top: None })
    }
}

/// A TLAS as a BVH8, with its root first.
pub(crate) fn tlas_nodes(tree: Tree<'_>) -> Vec<Node> {
    let sources = [BinaryTree { tree, mesh: None }];
    let collapse = Collapse::new(&sources);
    let mut nodes = vec![Node::EMPTY; collapse.node_count];
    fill(&sources, &collapse, &mut nodes, &mut []);
    nodes
}

fn packets_in(sources: &[BinaryTree<'_>], treelet: &Treelet<8>) -> usize {
    if sources[treelet.source].mesh.is_some() { treelet.leaves.len() } else { 0 }
}

fn fill(
    sources: &[BinaryTree<'_>],
    collapse: &Collapse<8>,
    mut nodes: &mut [Node],
    mut packets: &mut [Packet],
) {
    let packet_count = packets.len();
    let jobs = collapse.treelets.iter().filter_map(|treelet| {
        let first_packet = (packet_count - packets.len()) as u32;
        let nodes = nodes.split_off_mut(..treelet.node_count())?;
        Some((nodes, packets.split_off_mut(..packets_in(sources, treelet))?, first_packet))
    });
    collapse.fill(jobs, |scratch: &mut Scratch, treelet, job, children| {
        let (nodes, packets, first_packet) = job;
        let source = &sources[treelet.source];
        if let Some(mesh) = source.mesh {
            dispatch!(Level::new(), simd => scratch.fill_packets(simd, mesh, &treelet.leaves, packets));
        }
        fill_nodes(source, treelet, first_packet, nodes, children);
    });
}

/// Memory that one thread reuses from treelet to treelet.
#[derive(Default)]
struct Scratch {
    /// The vertex indices in each of the treelet's slots, and then their positions.
    vertices: Vec<[u32; 3]>,
    corners: Vec<[[f32; 4]; 3]>,
}

impl Scratch {
    #[inline(always)]
    fn fill_packets<S: Simd>(
        &mut self,
        simd: S,
        mesh: MeshView<'_>,
        leaves: &[Leaf],
        packets: &mut [Packet],
    ) {
        let Some((first, last)) = leaves.first().zip(leaves.last()) else { return };
        let first_slot = first.slots().start;
        let order = &mesh.tree().order()[first_slot..last.slots().end];
        let triangles = mesh.triangles();
        let positions = mesh.positions();
        // Each level of indirection has a short loop of its own, so that many cache misses overlap.
        self.vertices.clear();
        self.vertices.extend(order.iter().map(|&triangle| triangles[triangle as usize]));
        self.corners.resize(self.corners.len().max(order.len()), Default::default());
        for (corners, vertices) in self.corners.iter_mut().zip(&self.vertices) {
            for (corner, &vertex) in corners.iter_mut().zip(vertices) {
                *corner = load_point(simd, positions, vertex).to_array();
            }
        }

        let corners = &self.corners[..order.len()];
        for (packet, leaf) in packets.iter_mut().zip(leaves) {
            // A spare lane repeats the leaf's last triangle.
            let start = leaf.slots().start - first_slot + usize::from(leaf.label[0]);
            let last = leaf.slots().end - first_slot - 1;
            let slots: [_; 4] = from_fn(|lane| (start + lane).min(last));
            for corner in 0..3 {
                let by_axis = transpose([
                    f32x4::load_array_ref(simd, &corners[slots[0]][corner]),
                    f32x4::load_array_ref(simd, &corners[slots[1]][corner]),
                    f32x4::load_array_ref(simd, &corners[slots[2]][corner]),
                    f32x4::load_array_ref(simd, &corners[slots[3]][corner]),
                ]);
                for (corners, lanes) in packet.corners.iter_mut().zip(by_axis) {
                    corners[corner] = lanes.to_array();
                }
            }
            packet.numbers = without_repeats(from_fn(|lane| order[slots[lane]]));
        }
        if mesh.is_deformable() && mesh.record().unhittable > 0 {
            let numbers = packets.iter_mut().flat_map(|packet| &mut packet.numbers);
            numbers
                .filter(|number| **number != EMPTY && !can_be_hit(mesh, **number))
                .for_each(|number| *number = EMPTY);
        }
    }
}

fn fill_nodes(
    source: &BinaryTree<'_>,
    treelet: &Treelet<8>,
    first_packet: u32,
    nodes: &mut [Node],
    children: &mut Vec<Child>,
) {
    let BinaryTree { tree, mesh } = source;
    children.extend((first_packet..).zip(&treelet.leaves).map(|(packet, leaf)| {
        let index = if mesh.is_some() { packet } else { tree.order()[leaf.slots().start] };
        Child::new(tree.nodes()[leaf.node as usize].bounds(), LEAF | index)
    }));
    treelet.fill_nodes(children, MARGIN, |index, planes, links| nodes[index].set(&planes, links));
}

/// Empties each lane that repeats an earlier one. Besides spare lanes, spatial splits may have put
/// one triangle in several of the binary leaves that a packet merges.
#[inline(always)]
fn without_repeats([a, b, c, d]: [u32; 4]) -> [u32; 4] {
    let unless = |repeats: bool, number: u32| number | u32::from(repeats).wrapping_neg();
    [
        a,
        unless(b == a, b),
        unless((c == a) | (c == b), c),
        unless((d == a) | (d == b) | (d == c), d),
    ]
}
