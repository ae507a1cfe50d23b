//! Makes the wide layout, choosing the children of least cost by dynamic programming, after
//! Ylitie, Karras and Laine, "Efficient incoherent ray traversal on GPUs" (2017).

use super::{LAST, LEAF, NOTHING, Node, Packet, Wide};
use crate::frame::with_margin;
use crate::search::{can_be_hit, corners};
use bvh_format::{Blob, MeshView, Tree};
use fearless_simd::Level;
use std::ops::Range;

/// The cost of testing a packet, where that of a node is 1.
const PACKET_COST: f32 = 0.6;

impl Wide {
    pub(crate) fn new(blob: &Blob<'_>, level: Level) -> Self {
        let (nodes, packets) = (Vec::new(), Vec::new());
        let mut wide = Self { level, nodes, packets, roots: Vec::new(), top: None };
        for mesh in blob.meshes() {
            let root = (!mesh.is_custom()).then(|| wide.push_tree(mesh.tree(), Some(mesh)));
            wide.roots.push(root);
        }
        wide.top = blob.top_level().map(|tree| wide.push_tree(tree, None));
        wide
    }

    /// Adds a mesh's tree, or with no mesh the top level, and returns its root.
    fn push_tree(&mut self, tree: Tree<'_>, mesh: Option<MeshView<'_>>) -> u32 {
        let plan = Plan::new(tree, if mesh.is_some() { 4 } else { 1 });
        self.push_node(&plan, mesh, 0)
    }

    fn push_node(&mut self, plan: &Plan<'_>, mesh: Option<MeshView<'_>>, from: usize) -> u32 {
        // Boxes so far inside out that every ray misses, yet whose distances do not overflow.
        let mut rows: [[f32; 8]; 8] = std::array::from_fn(|row| [[7e13, -7e13][row % 2]; 8]);
        let (index, mut words, mut children) =
            (self.nodes.len(), [NOTHING; 8], Vec::with_capacity(8));
        self.nodes.push(Node(rows));
        if !plan.steps.is_empty() {
            plan.open(from, 8, &mut children);
        }
        // The largest first, since it is the likeliest to stop a shadow ray.
        children.sort_by(|&a, &b| plan.steps[b].area.total_cmp(&plan.steps[a].area));
        for (slot, child) in children.into_iter().enumerate() {
            let (least, greatest) = with_margin(&plan.tree.nodes()[child]);
            for axis in 0..3 {
                rows[2 * axis][slot] = least[axis].max(f32::MIN);
                rows[2 * axis + 1][slot] = greatest[axis].min(f32::MAX);
            }
            let Step { slots, is_leaf, .. } = &plan.steps[child];
            let below = &plan.tree.order()[slots.start as usize..slots.end as usize];
            words[slot] = match mesh {
                _ if !is_leaf => self.push_node(plan, mesh, child),
                Some(mesh) => LEAF | self.push_leaf(mesh, below),
                None => LEAF | below[0],
            };
        }
        rows[Node::WORDS] = bytemuck::cast(words);
        self.nodes[index] = Node(rows);
        index as u32
    }

    /// Returns the first of the leaf's packets.
    fn push_leaf(&mut self, mesh: MeshView<'_>, triangles: &[u32]) -> u32 {
        // Pieces of one triangle may meet again here.
        let is_new =
            |&slot: &usize| !triangles[slot.saturating_sub(3)..slot].contains(&triangles[slot]);
        let distinct = (0..triangles.len()).filter(is_new).map(|slot| triangles[slot]);
        let (first, mut left) =
            (self.packets.len(), distinct.filter(|&each| can_be_hit(mesh, each)).peekable());
        while self.packets.len() == first || left.peek().is_some() {
            let mut packet = Packet { corners: Default::default(), numbers: [NOTHING; 4] };
            for (lane, triangle) in left.by_ref().take(4).enumerate() {
                packet.numbers[lane] = triangle;
                for (corner, point) in corners(mesh, triangle).into_iter().enumerate() {
                    (0..3).for_each(|axis| packet.corners[axis][corner][lane] = point[axis]);
                }
            }
            packet.numbers[0] |= if left.peek().is_none() { LAST } else { 0 };
            self.packets.push(packet);
        }
        first as u32
    }
}

/// The best use of each node of a binary tree.
struct Plan<'a> {
    tree: Tree<'a>,
    steps: Vec<Step>,
}

#[derive(Clone, Default)]
struct Step {
    /// The least cost of the subtree as at most 1, 2 and so on up to 7 children of a wide node.
    costs: [f32; 7],
    area: f32,
    slots: Range<u32>,
    /// Whether, as one child, it is a leaf.
    is_leaf: bool,
}

impl<'a> Plan<'a> {
    /// A subtree of up to `most` slots may become one leaf.
    fn new(tree: Tree<'a>, most: usize) -> Self {
        let whole = tree.bounds().map_or(1.0, |root| root.area().max(f64::MIN_POSITIVE));
        let mut plan = Self { tree, steps: vec![Step::default(); tree.nodes().len()] };
        for (index, node) in tree.nodes().iter().enumerate().rev() {
            let area = (node.bounds().area() / whole).min(1.0) as f32;
            let slots = match node.is_leaf() {
                true => node.index..node.index + node.count,
                false => {
                    plan.steps[index + 1].slots.start..plan.steps[node.index as usize].slots.end
                }
            };
            let is_leaf = node.is_leaf() || slots.len() <= most;
            let mut costs = [area * PACKET_COST * slots.len().div_ceil(4) as f32; 7];
            if !is_leaf {
                costs[0] = area + plan.share(index, 8).0;
            }
            for count in (2..8).filter(|_| !node.is_leaf()) {
                costs[count - 1] = plan.share(index, count).0.min(costs[0]);
            }
            plan.steps[index] = Step { costs, area, slots, is_leaf };
        }
        plan
    }

    /// The least cost of an inner node's two sides as `count` children, and the left side's share.
    #[inline(always)]
    fn share(&self, node: usize, count: usize) -> (f32, usize) {
        let right = &self.steps[self.tree.nodes()[node].index as usize].costs;
        let cost =
            |left: usize| (self.steps[node + 1].costs[left - 1] + right[count - left - 1], left);
        (1..count)
            .map(cost)
            .fold(cost(count / 2), |best, next| if next.0 < best.0 { next } else { best })
    }

    /// Adds up to `count` nodes that cover the subtree at `node`: its two sides, or what is below.
    fn open(&self, node: usize, count: usize, children: &mut Vec<usize>) {
        let binary = &self.tree.nodes()[node];
        if binary.is_leaf() {
            return children.push(node);
        }
        let left = self.share(node, count).1;
        for (side, count) in [(node + 1, left), (binary.index as usize, count - left)] {
            let Step { costs, is_leaf, .. } = self.steps[side];
            // Where boxes have no area, all costs tie, and only opening keeps the nodes few.
            match costs[count - 1] < costs[0] || count > 1 && !is_leaf && costs[0] == 0.0 {
                true => self.open(side, count, children),
                false => children.push(side),
            }
        }
    }
}
