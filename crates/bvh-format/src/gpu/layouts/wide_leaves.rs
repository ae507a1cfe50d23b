//! Fills the wide layout's leaves, a treelet at a time.
//! [`contract::wide`](super::super::contract::wide) describes entries, items and tags.

use super::super::contract::wide::{
    LAST_IN_LEAF, LEAF, PLACEMENT, ROTATION_BITS, TrianglePair, WideNode,
};
use super::super::contract::{BOX_MARGIN, Vec4};
use super::pairing::{Pair, Pairer};
use crate::collapse::{Child, Leaf, Margin, Piece, Source, Treelet};
use crate::records::{PartRecord, Span};
use crate::simd::{best_level, load_point, transpose};
use crate::{Aabb, MeshView, Tree};
use alloc::vec::Vec;
use core::array::from_fn;
use core::ops::Range;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use fearless_simd::{dispatch, prelude::*, u32x4};

/// What the triangle test needs around each box. The binary kernels add the same on each visit, in
/// `bxw_node_entry`.
const MARGIN: Margin = Margin { of_size: BOX_MARGIN, of_coordinates: BOX_MARGIN };

/// How triangles are stored, from the fastest to the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in super::super) enum LeafFormat {
    /// Two that share an edge are copied as four corners. Corners are matched by position.
    Paired,
    /// As `Paired`, but corners are matched by vertex index, so that pairs survive a refit.
    Refittable,
    /// Each is a lone primitive that points to the blob's vertices.
    Indexed,
    /// As `Indexed`, and a subtree of up to eight becomes one leaf.
    Merged,
}

/// A BLAS or the TLAS, with what its leaves are to hold.
pub(super) enum WideSource<'a> {
    Pairs { mesh: MeshView<'a>, by_position: bool },
    Lone { mesh: MeshView<'a>, merged_slots: u8 },
    Placements(Tree<'a>),
}

impl<'a> WideSource<'a> {
    pub(super) fn of_mesh(mesh: MeshView<'a>, format: LeafFormat) -> Self {
        match format {
            LeafFormat::Paired | LeafFormat::Refittable if !mesh.is_custom() => {
                let moves = format == LeafFormat::Refittable && mesh.check_refit().is_ok();
                Self::Pairs { mesh, by_position: !moves }
            }
            LeafFormat::Merged => Self::Lone { mesh, merged_slots: 8 },
            _ => Self::Lone { mesh, merged_slots: 1 },
        }
    }

    /// The number of entries that some leaves take.
    pub(super) fn entry_count(&self, leaves: &[Leaf]) -> usize {
        match self {
            Self::Pairs { .. } => leaves.len(),
            Self::Lone { .. } => leaves.iter().map(|leaf| leaf.slots().len()).sum(),
            Self::Placements(_) => 0,
        }
    }
}

impl Source for WideSource<'_> {
    type Scratch = Pairer;

    fn tree(&self) -> Tree<'_> {
        match self {
            Self::Pairs { mesh, .. } | Self::Lone { mesh, .. } => mesh.tree(),
            Self::Placements(tree) => *tree,
        }
    }

    fn merged_slots(&self) -> u8 {
        if let Self::Lone { merged_slots, .. } = self { *merged_slots } else { 1 }
    }

    /// No choice changes which pairs there are, so their cost is left out.
    fn leaf_cost(&self) -> f32 {
        0.0
    }

    fn cut_leaves(
        &self,
        pairer: &mut Pairer,
        slots: Range<usize>,
        sizes: &[u8],
        pieces: &mut [Piece],
    ) {
        if let Self::Pairs { mesh, by_position } = *self {
            pairer.pair_up(mesh, by_position, &mesh.tree().order()[slots], sizes, pieces);
        }
    }
}

/// One treelet in the wide layout. A thread reuses it, so that it stays in the cache.
#[derive(Default)]
pub(super) struct Converted {
    pub(super) nodes: Vec<WideNode>,
    pub(super) entries: Vec<Vec4>,
    /// The corners of each entry, if those are pairs.
    pub(super) pairs: Vec<TrianglePair>,
    vertices: Vec<Vec4>,
}

impl Converted {
    /// Converts a treelet whose entries start at `first_entry`, and records its triangles in `items`:
    /// for each triangle of its mesh, an item that holds it.
    pub(super) fn convert(
        &mut self,
        source: &WideSource<'_>,
        treelet: &Treelet<4>,
        first_entry: u32,
        items: &[AtomicU32],
        children: &mut Vec<Child>,
    ) {
        self.entries.clear();
        if !matches!(source, WideSource::Pairs { .. }) {
            self.pairs.clear();
        }
        let leaves = &treelet.leaves;
        match source {
            WideSource::Pairs { mesh, .. } => {
                self.add_pair_entries(*mesh, leaves);
                self.add_pair_corners(*mesh, leaves, first_entry, children);
                let items = MeshItems::new(*mesh, items);
                for (entry, &[first, _, second, _]) in (first_entry..).zip(&self.entries) {
                    items.record(second, entry << 1 | u32::from(second != first));
                    items.record(first, entry << 1);
                }
            }
            WideSource::Lone { mesh, .. } => {
                self.add_lone(*mesh, leaves, first_entry, items, children)
            }
            WideSource::Placements(tree) => children.extend(leaves.iter().map(|leaf| {
                let link = PLACEMENT | tree.order()[leaf.slots().start];
                Child::new(tree.nodes()[leaf.node as usize].bounds(), link)
            })),
        }
        self.nodes.resize(treelet.node_count(), WideNode::EMPTY);
        treelet.fill_nodes(children, MARGIN, |index, planes, children| {
            self.nodes[index] = WideNode { planes, children };
        });
    }

    fn add_lone(
        &mut self,
        mesh: MeshView<'_>,
        leaves: &[Leaf],
        first_entry: u32,
        items: &[AtomicU32],
        children: &mut Vec<Child>,
    ) {
        let tree = mesh.tree();
        let triangles = mesh.triangles();
        let first_vertex = mesh.record().positions.first;
        let items = MeshItems::new(mesh, items);
        for leaf in leaves {
            let mut item = (first_entry + self.entries.len() as u32) << 1;
            children.push(Child::new(tree.nodes()[leaf.node as usize].bounds(), LEAF | item));
            for slot in leaf.slots() {
                let primitive = tree.order()[slot];
                let mut starts = [0; 3];
                if let Some(vertices) = triangles.get(primitive as usize) {
                    starts = vertices.map(|vertex| (first_vertex + vertex).wrapping_mul(3));
                    items.record(primitive, item);
                }
                let last = if slot + 1 == leaf.slots().end { LAST_IN_LEAF } else { 0 };
                self.entries.push([starts[0], starts[1], starts[2], primitive | last]);
                item += 2;
            }
        }
    }

    fn add_pair_entries(&mut self, mesh: MeshView<'_>, leaves: &[Leaf]) {
        let order = mesh.tree().order();
        let mut parts = PartFinder::new(mesh);
        self.entries.extend(leaves.iter().map(|leaf| {
            let first_slot = leaf.slots().start;
            let pair: Pair = bytemuck::cast(leaf.label);
            let a = order[first_slot + usize::from(pair.slots[0])];
            let b = order[first_slot + usize::from(pair.slots[1])];
            let [a_rotation, b_rotation] = pair.rotations();
            let a_tag = parts.part_of(a) << ROTATION_BITS | a_rotation;
            [a, a_tag, b, parts.part_of(b) << ROTATION_BITS | b_rotation]
        }));
    }

    /// Copies the corners of each entry, and gives each pair a box of its own.
    fn add_pair_corners(
        &mut self,
        mesh: MeshView<'_>,
        leaves: &[Leaf],
        first_entry: u32,
        children: &mut Vec<Child>,
    ) {
        let positions = mesh.positions();
        let triangles = mesh.triangles();
        // Each level of indirection has a short loop of its own, so that many cache misses overlap.
        self.vertices.clear();
        self.vertices.extend(self.entries.iter().map(|&entry| vertices(triangles, entry)));
        self.pairs.resize(leaves.len(), TrianglePair::default());
        children.resize(children.len() + leaves.len(), Child::new(Aabb::EMPTY, 0));
        let link = |index: usize| LEAF | (first_entry + index as u32) << 1;
        let is_finite = dispatch!(best_level(), simd => {
            let mut largest = u32x4::splat(simd, 0);
            let outputs = self.pairs.iter_mut().zip(children.iter_mut()).enumerate();
            for ((index, (pair, child)), &[a, b, c, d]) in outputs.zip(&self.vertices) {
                let a = load_point(simd, positions, a);
                let b = load_point(simd, positions, b);
                let c = load_point(simd, positions, c);
                let d = load_point(simd, positions, d);
                let [x, y, z, _] = transpose([a, b, c, d]);
                *pair = [x.to_array(), y.to_array(), z.to_array()];
                *child = Child::from_lanes(simd, a.min(b).min(c.min(d)), a.max(b).max(c.max(d)), link(index));
                largest = largest.max(x.abs().to_bits().max(y.abs().to_bits()).max(z.abs().to_bits()));
            }
            f32::from_bits(largest.reduce_max()).is_finite()
        });

        // After spatial splits, or with corners that are not finite, a leaf's box may be smaller
        // than its triangles.
        if mesh.is_split() || !is_finite {
            let nodes = mesh.tree().nodes();
            for (index, (pair, child)) in self.pairs.iter_mut().zip(children.iter_mut()).enumerate()
            {
                let own = if is_finite { child.bounds() } else { collapse_non_finite(pair) };
                let leaf = nodes[leaves[index].node as usize].bounds();
                *child = Child::new(clip(own, leaf), link(index));
            }
        }
    }
}

/// The part of a pair's box that is in its leaf's. The pair's margin comes first, since a margin is
/// in proportion to the box that it is put around, and the result may be much smaller.
fn clip(Aabb { min, max }: Aabb, leaf: Aabb) -> Aabb {
    let margin = (0..3).map(|k| max[k] - min[k]).fold(0.0, f32::max) * BOX_MARGIN;
    let own = Aabb { min: min.map(|value| value - margin), max: max.map(|value| value + margin) };
    let both = own.intersection(&leaf);
    if both.is_valid() { both } else { Aabb::new(leaf.min, leaf.min) }
}

/// One mesh's part of the table that leads from a triangle to an item that holds it.
struct MeshItems<'a> {
    items: &'a [AtomicU32],
    is_split: bool,
}

impl<'a> MeshItems<'a> {
    fn new(mesh: MeshView<'_>, items: &'a [AtomicU32]) -> Self {
        Self { items, is_split: mesh.is_split() }
    }

    /// Any item of a split triangle would do. Keeping the last makes the bytes the same on any
    /// number of threads.
    #[inline(always)]
    fn record(&self, triangle: u32, item: u32) {
        match self.is_split {
            true => _ = self.items[triangle as usize].fetch_max(item, Relaxed),
            false => self.items[triangle as usize].store(item, Relaxed),
        }
    }
}

/// Finds the part that holds a triangle. Neighbouring leaves are nearly always of one part, so it
/// tries the last answer first.
struct PartFinder<'a> {
    parts: &'a [PartRecord],
    first_part: u32,
    last_part: u32,
    last_primitives: Span,
}

impl<'a> PartFinder<'a> {
    fn new(mesh: MeshView<'a>) -> Self {
        let first_part = mesh.record().parts.first;
        Self { parts: mesh.parts(), first_part, last_part: 0, last_primitives: Span::default() }
    }

    /// The part's index among all the blob's parts.
    #[inline(always)]
    fn part_of(&mut self, triangle: u32) -> u32 {
        if triangle.wrapping_sub(self.last_primitives.first) >= self.last_primitives.count {
            let part = self.parts.partition_point(|part| part.primitives.first <= triangle) - 1;
            self.last_primitives = self.parts[part].primitives;
            self.last_part = self.first_part + part as u32;
        }
        self.last_part
    }
}

/// The corner of its triangle that a tag says was rotated to the front.
pub(in super::super) fn rotation_of(tag: u32) -> u32 {
    tag % (1 << ROTATION_BITS)
}

/// The four vertex indices of a pair, given its entry.
#[inline(always)]
pub(in super::super) fn vertices(triangles: &[[u32; 3]], [a, a_tag, b, b_tag]: Vec4) -> Vec4 {
    let corner = |triangle: u32, tag: u32, at: u32| {
        const MODULO_3: [u8; 6] = [0, 1, 2, 0, 1, 2];
        triangles[triangle as usize][usize::from(MODULO_3[(rotation_of(tag) + at) as usize])]
    };
    [corner(a, a_tag, 0), corner(a, a_tag, 1), corner(a, a_tag, 2), corner(b, b_tag, 2)]
}

/// Collapses each triangle of a pair that has a corner that is not finite, as `refit_pairs` does.
/// Returns the box of what is left.
fn collapse_non_finite(pair: &mut TrianglePair) -> Aabb {
    let corners @ [a, b, c, d] = from_fn(|corner| pair.map(|axis| axis[corner]));
    let kept = match corners.map(|corner| corner.iter().all(|value| value.is_finite())) {
        [true, first, true, second] => {
            [a, if first { b } else { a }, c, if second { d } else { c }]
        }
        _ => [[0.0; 3]; 4],
    };
    *pair = from_fn(|axis| kept.map(|corner| corner[axis]));
    Aabb::around(kept)
}
