//! Collapses a binary BVH into a BVH8. Dynamic programming picks the children of least SAH cost,
//! after Ylitie, Karras and Laine, "Efficient incoherent ray traversal on GPUs" (2017).

use super::{Bvh8, EMPTY, LAST_PACKET, LEAF, Node, Packet};
use crate::slab_test::with_margin;
use crate::traversal::{can_be_hit, corners};
use bvh_format::{Blob, MeshView, Tree};
use fearless_simd::Level;
use std::ops::Range;

/// The SAH cost of testing a packet of triangles. Testing a node costs 1.
const PACKET_COST: f32 = 0.6;

impl Bvh8 {
    pub(crate) fn new(blob: &Blob<'_>, level: Level) -> Self {
        let nodes = Vec::new();
        let packets = Vec::new();
        let mut wide = Self { level, nodes, packets, roots: Vec::new(), top: None };
        for mesh in blob.meshes() {
            let root = (!mesh.is_custom()).then(|| wide.push_tree(mesh.tree(), Some(mesh)));
            wide.roots.push(root);
        }
        wide.top = blob.top_level().map(|tree| wide.push_tree(tree, None));
        wide
    }

    /// Adds a mesh's BLAS, or the TLAS if `mesh` is `None`, and returns its root.
    fn push_tree(&mut self, tree: Tree<'_>, mesh: Option<MeshView<'_>>) -> u32 {
        let table = CostTable::new(tree, if mesh.is_some() { 4 } else { 1 });
        self.push_node(&table, mesh, 0)
    }

    /// Adds the wide node that replaces binary node `from`, with its subtree, and returns its index.
    fn push_node(&mut self, table: &CostTable<'_>, mesh: Option<MeshView<'_>>, from: usize) -> u32 {
        // An unused child's box is so far inside out that every ray misses, yet no distance overflows.
        let mut rows: [[f32; 8]; 8] = std::array::from_fn(|row| [[7e13, -7e13][row % 2]; 8]);
        let index = self.nodes.len();
        let mut links = [EMPTY; 8];
        let mut children = Vec::with_capacity(8);
        self.nodes.push(Node(rows));
        if !table.subtrees.is_empty() {
            table.collect_children(from, 8, &mut children);
        }
        // The largest child goes first, since it is the likeliest to stop a shadow ray.
        children.sort_by(|&a, &b| table.subtrees[b].area.total_cmp(&table.subtrees[a].area));
        for (slot, child) in children.into_iter().enumerate() {
            let (box_min, box_max) = with_margin(&table.tree.nodes()[child]);
            for axis in 0..3 {
                rows[2 * axis][slot] = box_min[axis].max(f32::MIN);
                rows[2 * axis + 1][slot] = box_max[axis].min(f32::MAX);
            }
            let Subtree { slots, is_leaf, .. } = &table.subtrees[child];
            let primitives = &table.tree.order()[slots.start as usize..slots.end as usize];
            links[slot] = match mesh {
                _ if !is_leaf => self.push_node(table, mesh, child),
                Some(mesh) => LEAF | self.push_leaf(mesh, primitives),
                None => LEAF | primitives[0],
            };
        }
        rows[Node::LINK_ROW] = bytemuck::cast(links);
        self.nodes[index] = Node(rows);
        index as u32
    }

    /// Returns the first of the leaf's packets.
    fn push_leaf(&mut self, mesh: MeshView<'_>, triangles: &[u32]) -> u32 {
        // Spatial splits may have put one triangle in several of the binary leaves that are joined here.
        let is_new =
            |&slot: &usize| !triangles[slot.saturating_sub(3)..slot].contains(&triangles[slot]);
        let distinct = (0..triangles.len()).filter(is_new).map(|slot| triangles[slot]);
        let first = self.packets.len();
        let mut remaining = distinct.filter(|&each| can_be_hit(mesh, each)).peekable();
        while self.packets.len() == first || remaining.peek().is_some() {
            let mut packet = Packet { corners: Default::default(), numbers: [EMPTY; 4] };
            for (lane, triangle) in remaining.by_ref().take(4).enumerate() {
                packet.numbers[lane] = triangle;
                for (corner, point) in corners(mesh, triangle).into_iter().enumerate() {
                    (0..3).for_each(|axis| packet.corners[axis][corner][lane] = point[axis]);
                }
            }
            packet.numbers[0] |= if remaining.peek().is_none() { LAST_PACKET } else { 0 };
            self.packets.push(packet);
        }
        first as u32
    }
}

/// The table that dynamic programming fills, from the leaves up: an entry for each binary node.
struct CostTable<'a> {
    tree: Tree<'a>,
    subtrees: Vec<Subtree>,
}

#[derive(Clone, Default)]
struct Subtree {
    /// `costs[k]` is the subtree's least SAH cost as at most `k + 1` children of a wide node.
    costs: [f32; 7],
    /// The node's surface area over the root's.
    area: f32,
    slots: Range<u32>,
    /// Whether the subtree becomes a leaf if it is kept as one child.
    is_leaf: bool,
}

impl<'a> CostTable<'a> {
    /// A subtree of up to `max_leaf` slots may become one leaf.
    fn new(tree: Tree<'a>, max_leaf: usize) -> Self {
        let root_area = tree.bounds().map_or(1.0, |root| root.area().max(f64::MIN_POSITIVE));
        let mut table = Self { tree, subtrees: vec![Subtree::default(); tree.nodes().len()] };
        for (index, node) in tree.nodes().iter().enumerate().rev() {
            let area = (node.bounds().area() / root_area).min(1.0) as f32;
            let slots = match node.is_leaf() {
                true => node.index..node.index + node.count,
                false => {
                    table.subtrees[index + 1].slots.start
                        ..table.subtrees[node.index as usize].slots.end
                }
            };
            let is_leaf = node.is_leaf() || slots.len() <= max_leaf;
            let mut costs = [area * PACKET_COST * slots.len().div_ceil(4) as f32; 7];
            if !is_leaf {
                costs[0] = area + table.best_distribution(index, 8).0;
            }
            for count in (2..8).filter(|_| !node.is_leaf()) {
                costs[count - 1] = table.best_distribution(index, count).0.min(costs[0]);
            }
            table.subtrees[index] = Subtree { costs, area, slots, is_leaf };
        }
        table
    }

    /// The least cost of an inner node's two subtrees as `count` children, and how many of those
    /// children go to the left subtree.
    #[inline(always)]
    fn best_distribution(&self, node: usize, count: usize) -> (f32, usize) {
        let right = &self.subtrees[self.tree.nodes()[node].index as usize].costs;
        let cost =
            |left: usize| (self.subtrees[node + 1].costs[left - 1] + right[count - left - 1], left);
        (1..count)
            .map(cost)
            .fold(cost(count / 2), |best, next| if next.0 < best.0 { next } else { best })
    }

    /// Adds to `children` the cheapest set of at most `count` binary nodes that covers the subtree
    /// at `node`.
    fn collect_children(&self, node: usize, count: usize, children: &mut Vec<usize>) {
        let binary = &self.tree.nodes()[node];
        if binary.is_leaf() {
            return children.push(node);
        }
        let left = self.best_distribution(node, count).1;
        for (side, count) in [(node + 1, left), (binary.index as usize, count - left)] {
            let Subtree { costs, is_leaf, .. } = self.subtrees[side];
            // Where boxes have no area, all costs tie. Expanding the subtree then keeps the nodes few.
            match costs[count - 1] < costs[0] || count > 1 && !is_leaf && costs[0] == 0.0 {
                true => self.collect_children(side, count, children),
                false => children.push(side),
            }
        }
    }
}
