//! The TLAS of a scene that changes: a BVH8 whose leaves are inserted and removed in place.
//!
//! An insertion goes greedily to where the boxes grow least, which is worse than a build would do.
//! So the tree is built anew by SAH once an eighth of its leaves have been edited. That costs an
//! edit a few microseconds on average, and objects that keep moving count only once.

use crate::slab_test::with_margin;
use crate::wide::{self, EMPTY, LEAF, Node};
use bvh_build::{Builder, Geometry, Settings};
use bvh_format::{Aabb, Tree};
use std::ops::ControlFlow;

/// The tree is built anew when more than one leaf in this many has been edited.
const LEAVES_PER_EDIT: usize = 8;
/// After an insertion that goes deeper than this, a subtree is built anew.
const MAX_INSERTION_DEPTH: u32 = 24;

/// One child of one node.
#[derive(Clone, Copy, Default)]
struct Place {
    node: u32,
    child: usize,
}

/// What is kept beside each slot for a placement.
#[derive(Clone, Copy)]
struct Leaf {
    /// Empty unless the placement is in the tree.
    bounds: Aabb,
    place: Place,
    /// What [`TopLevel::builds`] was when it was last edited.
    edited_at: u64,
}

pub(crate) struct TopLevel {
    /// The root is node 0.
    nodes: Vec<Node>,
    /// Beside each node, where it hangs.
    parents: Vec<Place>,
    free_nodes: Vec<u32>,
    leaves: Vec<Leaf>,
    leaf_count: usize,
    /// The number of leaves that have been edited since the last build.
    edited: usize,
    /// One more than the number of whole builds so far.
    builds: u64,
}

impl Default for TopLevel {
    fn default() -> Self {
        let (free_nodes, leaves) = Default::default();
        Self {
            nodes: vec![Node::EMPTY],
            parents: vec![Place::default()],
            free_nodes,
            leaves,
            leaf_count: 0,
            edited: 0,
            builds: 1,
        }
    }
}

impl TopLevel {
    #[inline(always)]
    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub(super) fn leaf_count(&self) -> usize {
        self.leaf_count
    }

    pub(super) fn bounds(&self) -> Aabb {
        self.nodes[0].bounds()
    }

    /// The placement, if there is exactly one.
    pub(super) fn only_leaf(&self) -> Option<u32> {
        let (_, link) = self.nodes[0].children().next()?;
        (self.leaf_count == 1 && link & LEAF != 0).then_some(link & !LEAF)
    }

    /// Gives each of these placements its new box, or takes it out if that is empty.
    pub(super) fn update(&mut self, edits: &[(u32, Aabb)]) {
        let slots =
            edits.iter().map(|&(slot, _)| slot as usize + 1).fold(self.leaves.len(), usize::max);
        self.leaves
            .resize(slots, Leaf { bounds: Aabb::EMPTY, place: Place::default(), edited_at: 0 });
        let mut needs_build = edits.len() * LEAVES_PER_EDIT > self.leaf_count;
        for &(slot, bounds) in edits {
            let leaf = &mut self.leaves[slot as usize];
            let old = std::mem::replace(leaf, Leaf { bounds, ..*leaf });
            if old.bounds == bounds {
                continue;
            }
            leaf.edited_at = self.builds;
            self.edited += usize::from(old.edited_at != self.builds);
            self.leaf_count = self.leaf_count + usize::from(bounds.is_valid())
                - usize::from(old.bounds.is_valid());
            needs_build |= self.edited * LEAVES_PER_EDIT > self.leaf_count;
            if !needs_build && old.bounds.is_valid() {
                self.remove(old.place);
            }
            if !needs_build && bounds.is_valid() {
                self.insert(with_margin(bounds), LEAF | slot);
            }
        }
        if needs_build && self.edited > 0 {
            let (_, mut slots) = self.subtree(0);
            slots.extend(edits.iter().map(|&(slot, _)| slot));
            slots.retain(|&slot| self.leaves[slot as usize].bounds.is_valid());
            slots.sort_unstable();
            slots.dedup();
            self.nodes.truncate(1);
            self.free_nodes.clear();
            self.build(0, 0, &slots);
            self.edited = 0;
            self.builds += 1;
        }
    }

    /// The nodes from `root` down, that one first, and the slots in their leaves.
    fn subtree(&self, root: u32) -> (Vec<u32>, Vec<u32>) {
        let mut nodes = vec![root];
        let mut slots = Vec::new();
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            for (_, link) in self.nodes[node as usize].children() {
                if link & LEAF != 0 { &mut slots } else { &mut nodes }.push(link & !LEAF);
            }
            next += 1;
        }
        (nodes, slots)
    }

    /// Builds a tree of `slots` by SAH, in place of the node `root`, which is at `depth`.
    fn build(&mut self, root: u32, depth: u32, slots: &[u32]) {
        let boxes = Vec::from_iter(slots.iter().map(|&slot| self.leaves[slot as usize].bounds));
        let mut settings = Settings::default();
        settings.max_leaf = 1;
        settings.max_depth = Tree::MAX_DEPTH - depth;
        let built = Geometry::boxes(&boxes).and_then(|boxes| Builder::new(settings).build(boxes));
        let built = built.expect("a billion placements take more memory than there is");
        let built = built.mesh(0).map_or(vec![Node::EMPTY], |mesh| wide::tlas_nodes(mesh.tree()));
        self.nodes[root as usize] = Node::EMPTY;
        let nodes =
            Vec::from_iter([root].into_iter().chain(built[1..].iter().map(|_| self.new_node())));
        for (own, &node) in built.iter().zip(&nodes) {
            for (child, link) in own.children() {
                let index = (link & !LEAF) as usize;
                let link = if link & LEAF != 0 { LEAF | slots[index] } else { nodes[index] };
                self.attach(Place { node, child }, own.child_bounds(child), link);
            }
        }
    }

    /// Builds anew the lowest subtree above `node`, at `depth`, that is far too deep for its leaves,
    /// as in a scapegoat tree (Galperin and Rivest, 1993). Objects placed in a row make such chains.
    fn rebalance(&mut self, mut node: u32, depth: u32) {
        for height in 1..=depth {
            node = self.parents[node as usize].node;
            let (nodes, slots) = self.subtree(node);
            if node == 0 || depth - height < MAX_INSERTION_DEPTH && height > slots.len().ilog2() + 2
            {
                self.free_nodes.extend(&nodes[1..]);
                return self.build(node, depth - height, &slots);
            }
        }
    }

    fn place_of(&mut self, link: u32) -> &mut Place {
        match link & LEAF != 0 {
            true => &mut self.leaves[(link & !LEAF) as usize].place,
            false => &mut self.parents[link as usize],
        }
    }

    fn attach(&mut self, place: Place, bounds: Aabb, link: u32) {
        self.nodes[place.node as usize].set_child(place.child, bounds, link);
        *self.place_of(link) = place;
    }

    /// Empties a place. A node that is left with one child gives way to that child.
    fn remove(&mut self, Place { mut node, child }: Place) {
        self.nodes[node as usize].clear_child(child);
        while node != 0 {
            let own = self.nodes[node as usize];
            let parent = self.parents[node as usize];
            let mut children = own.children();
            match (children.next(), children.next()) {
                (Some((only, link)), None) => {
                    self.attach(parent, own.child_bounds(only), link);
                    self.free_nodes.push(node);
                }
                _ => self.attach(parent, own.bounds(), node),
            }
            node = parent.node;
        }
    }

    /// Adds a leaf in the highest free place on its way down, or else beside the leaf that it is
    /// nearest to.
    fn insert(&mut self, bounds: Aabb, link: u32) {
        let mut node = 0;
        for depth in 0.. {
            let own = self.nodes[node as usize];
            if let Some(child) = own.links().iter().position(|&link| link == EMPTY) {
                self.attach(Place { node, child }, bounds, link);
                if depth > MAX_INSERTION_DEPTH {
                    self.rebalance(node, depth);
                }
                return;
            }
            // By SAH, a node costs what it grows by, and a leaf costs the new node around both.
            let cost = |&(child, link): &(usize, u32)| {
                let old = own.child_bounds(child);
                let joined = old.union(&bounds).area();
                let growth = if link & LEAF != 0 { joined } else { joined - old.area() };
                (growth.to_bits(), joined.to_bits())
            };
            let Some((child, mut next)) = own.children().min_by_key(cost) else { break };
            let old = own.child_bounds(child);
            if next & LEAF != 0 {
                let pair = self.new_node();
                self.attach(Place { node: pair, child: 0 }, old, next);
                next = pair;
            }
            self.attach(Place { node, child }, old.union(&bounds), next);
            node = next;
        }
    }

    fn new_node(&mut self) -> u32 {
        let node = self.free_nodes.pop().unwrap_or(self.nodes.len() as u32);
        self.nodes.resize(self.nodes.len().max(node as usize + 1), Node::EMPTY);
        self.parents.resize(self.nodes.len(), Place::default());
        self.nodes[node as usize] = Node::EMPTY;
        node
    }

    /// A plain traversal from `node` down, for the queries that have no vector form. `rank` orders
    /// or refuses a box, `limit` is the greatest rank still wanted, and `leaf` gets a placement.
    pub(crate) fn walk<Q, B>(
        &self,
        node: u32,
        query: &mut Q,
        rank: &impl Fn(&mut Q, Aabb) -> Option<f32>,
        limit: &impl Fn(&Q) -> f32,
        leaf: &impl Fn(&mut Q, u32, Aabb) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let own = &self.nodes[node as usize];
        let mut ranked = [(0.0, 0); 8];
        let mut count = 0;
        for (child, link) in own.children() {
            if let Some(rank) = rank(query, own.child_bounds(child)) {
                ranked[count] = (rank, link);
                count += 1;
            }
        }
        ranked[..count].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for &(own_rank, link) in &ranked[..count] {
            if own_rank > limit(query) {
                continue;
            }
            match link & LEAF != 0 {
                true => leaf(query, link & !LEAF, self.leaves[(link & !LEAF) as usize].bounds)?,
                false => self.walk(link, query, rank, limit, leaf)?,
            }
        }
        ControlFlow::Continue(())
    }
}
