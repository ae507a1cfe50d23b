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
/// It is also built anew rather than have an insertion go deeper than this.
const MAX_INSERTION_DEPTH: usize = 24;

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
    is_edited: bool,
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
            .resize(slots, Leaf { bounds: Aabb::EMPTY, place: Place::default(), is_edited: false });
        let mut needs_build = edits.len() * LEAVES_PER_EDIT > self.leaf_count;
        for &(slot, bounds) in edits {
            let leaf = &mut self.leaves[slot as usize];
            let old = std::mem::replace(leaf, Leaf { bounds, ..*leaf });
            if old.bounds == bounds {
                continue;
            }
            leaf.is_edited = true;
            self.edited += usize::from(!old.is_edited);
            self.leaf_count = self.leaf_count + usize::from(bounds.is_valid())
                - usize::from(old.bounds.is_valid());
            needs_build |= self.edited * LEAVES_PER_EDIT > self.leaf_count;
            if !needs_build && old.bounds.is_valid() {
                self.remove(old.place);
            }
            needs_build =
                needs_build || bounds.is_valid() && !self.insert(with_margin(bounds), LEAF | slot);
        }
        if needs_build && self.edited > 0 {
            self.build();
        }
    }

    fn build(&mut self) {
        let boxes = Vec::from_iter(self.leaves.iter().map(|leaf| leaf.bounds));
        let mut settings = Settings::default();
        settings.max_leaf = 1;
        settings.max_depth = Tree::MAX_DEPTH;
        let built = Geometry::boxes(&boxes).and_then(|boxes| Builder::new(settings).build(boxes));
        let built = built.expect("a billion placements take more memory than there is");
        self.nodes = built.mesh(0).map_or(vec![Node::EMPTY], |mesh| wide::tlas_nodes(mesh.tree()));
        self.parents.resize(self.nodes.len(), Place::default());
        self.free_nodes.clear();
        for node in 0..self.nodes.len() as u32 {
            for (child, link) in { self.nodes[node as usize] }.children() {
                *self.place_of(link) = Place { node, child };
            }
        }
        self.leaves.iter_mut().for_each(|leaf| leaf.is_edited = false);
        self.edited = 0;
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
    /// nearest to. Returns false if it would be too deep, and the tree must then be built anew.
    fn insert(&mut self, bounds: Aabb, link: u32) -> bool {
        let mut node = 0;
        for _ in 0..MAX_INSERTION_DEPTH {
            let own = self.nodes[node as usize];
            if let Some(child) = own.links().iter().position(|&link| link == EMPTY) {
                self.attach(Place { node, child }, bounds, link);
                return true;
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
        false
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
