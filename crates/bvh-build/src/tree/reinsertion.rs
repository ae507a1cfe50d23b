//! Reinsertion: lowers a finished BVH's SAH cost by moving subtrees to where they cost least
//! (Meister and Bittner, "Parallel reinsertion for bounding volume hierarchy optimization", 2018).
//!
//! In each round, all threads search the unchanged tree for each node's best new place. One thread
//! then makes the moves, greatest gain first, and skips those that conflict or would break the
//! depth cap. Leaves keep their primitives.

use super::Bvh;
use crate::progress::Progress;
use crate::{Error, Settings, parallel};
use bvh_format::Node;
use bvh_format::simd::SimdAabb;
use fearless_simd::Simd;

const NONE: u32 = u32::MAX;

/// A node with links to its parent and children, so that it can move. Each fills one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct LinkedNode {
    bounds: SimdAabb,
    area: f32,
    parent: u32,
    /// Both are `NONE` in a leaf. A leaf's slots stay in the original node with the same index.
    children: [u32; 2],
    height: u32,
    /// The last round in which a move involved this node.
    touched_in_round: u32,
}

/// A reinsertion: `node` and its parent are taken out, and put back with `target` as the sibling.
struct Move {
    node: u32,
    target: u32,
    /// How much the sum of the inner nodes' areas falls.
    gain: f32,
}

struct LinkedTree<S> {
    simd: S,
    links: Vec<LinkedNode>,
    root: u32,
    /// The root's [`SimdAabb::inverse_size`].
    area_scale: f32,
}

/// Runs the rounds of reinsertion, which count as `work` steps of progress.
///
/// Even with no rounds, it refits every inner box to its children, which an SBVH needs.
pub(super) fn optimize<S: Simd>(
    simd: S,
    tree: &mut Bvh,
    settings: &Settings,
    progress: &Progress<'_>,
    work: usize,
) -> Result<(), Error> {
    let mut linked = LinkedTree::new(simd, &tree.nodes);
    // Large nodes have the most to gain, so each round looks at fewer of the small ones.
    let mut by_area: Vec<_> = (0..)
        .zip(&linked.links)
        .map(|(node, link)| u64::from(!link.area.to_bits()) << 32 | node)
        .collect();
    let candidates_in = |round: u32| {
        (tree.nodes.len() / (2 + 2 * round * round) as usize).max(1024).min(tree.nodes.len())
    };
    let searched: usize = (0..settings.reinsertion_rounds).map(candidates_in).sum();
    // Rounded down, so that some progress is left to report at the end.
    let work_for = |nodes: usize| (work as u64 * nodes as u64 / (searched as u64 + 1)) as usize;
    let mut work_left = work;
    for round in 0..settings.reinsertion_rounds {
        by_area.select_nth_unstable(candidates_in(round) - 1);
        by_area.truncate(candidates_in(round));
        let mut nodes: Vec<u32> = by_area.iter().map(|&entry| entry as u32).collect();
        nodes.sort_unstable();
        work_left -= nodes.chunks(512).map(|nodes| work_for(nodes.len())).sum::<usize>();
        let found = parallel::map(nodes.chunks(512), |nodes| {
            progress.advance(work_for(nodes.len()))?;
            Ok(simd.vectorize(
                #[inline(always)]
                || linked.find_moves(nodes),
            ))
        });
        let mut moves: Vec<_> =
            found.into_iter().collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().collect();
        moves.sort_by_key(|found| !found.gain.to_bits());
        simd.vectorize(
            #[inline(always)]
            || {
                for found in &moves {
                    linked.apply(found, round + 1, settings.max_depth);
                }
            },
        );
    }
    linked.write(tree);
    progress.advance(work_left)
}

impl<S: Simd> LinkedTree<S> {
    fn new(simd: S, nodes: &[Node]) -> Self {
        let link = |(at, node): (u32, &Node)| {
            let children = if node.is_leaf() { [NONE; 2] } else { [at + 1, node.index] };
            LinkedNode {
                bounds: SimdAabb::new(node.bounds()),
                area: 0.0,
                parent: NONE,
                children,
                height: 0,
                touched_in_round: 0,
            }
        };
        let links: Vec<_> = (0..).zip(nodes).map(link).collect();
        let mut linked = Self { simd, area_scale: links[0].bounds.inverse_size(), links, root: 0 };
        simd.vectorize(
            #[inline(always)]
            || {
                for at in (0..nodes.len() as u32).rev() {
                    linked.refit(at);
                }
            },
        );
        linked
    }

    #[inline(always)]
    fn at(&self, node: u32) -> &LinkedNode {
        &self.links[node as usize]
    }

    #[inline(always)]
    fn sibling(&self, node: u32) -> u32 {
        let [left, right] = self.at(self.at(node).parent).children;
        left ^ right ^ node
    }

    /// Updates a node's box, area and height from its children, and their parent links. Returns
    /// whether the box or the height changed.
    #[inline(always)]
    fn refit(&mut self, node: u32) -> bool {
        let old = *self.at(node);
        let mut new = old;
        let [left, right] = old.children;
        if left != NONE {
            self.links[left as usize].parent = node;
            self.links[right as usize].parent = node;
            new.bounds = self.at(left).bounds.union(self.simd, &self.at(right).bounds);
            new.height = 1 + self.at(left).height.max(self.at(right).height);
        }
        new.area = new.bounds.half_area(self.area_scale);
        self.links[node as usize] = new;
        new.height != old.height || new.bounds.0 != old.bounds.0
    }

    /// The best move of each of `nodes` that has one worth making.
    #[inline(always)]
    fn find_moves(&self, nodes: &[u32]) -> Vec<Move> {
        let mut moves = Vec::new();
        let mut stack = Vec::new();
        for &node in nodes.iter().filter(|&&node| node != self.root) {
            moves.extend(
                Some(self.best_move(node, &mut stack)).filter(|found| found.target != NONE),
            );
        }
        moves
    }

    /// A branch-and-bound search for the best place for `node`. It climbs to the root, and at each
    /// ancestor searches down the other child. The target is `NONE` if no move gains enough.
    #[inline(always)]
    fn best_move(&self, node: u32, stack: &mut Vec<(u32, f32)>) -> Move {
        /// Bounds the search, which could visit the whole tree where many boxes overlap.
        const MAX_VISITS: u32 = 512;
        let simd = self.simd;
        let moving = self.at(node);
        let mut best = Move { node, target: NONE, gain: 1e-4 * moving.area };
        // The search has reached `ancestor` from its child `below`. Once `node` is gone, `rest` is
        // the box of what remains under `below`, and `saved` the area that the tree has lost so
        // far.
        let mut ancestor = moving.parent;
        let mut below = node;
        let mut rest = SimdAabb::EMPTY;
        let mut saved = self.at(ancestor).area;
        let mut visits = 0;
        loop {
            let other = self.sibling(below);
            stack.push((other, saved));
            while let Some((target, saved)) = stack.pop() {
                if saved - moving.area <= best.gain || visits > MAX_VISITS {
                    continue;
                }
                let link = self.at(target);
                let gain =
                    saved - link.bounds.union(simd, &moving.bounds).half_area(self.area_scale);
                if gain > best.gain {
                    best.target = target;
                    best.gain = gain;
                }
                if link.height > 0 && gain + link.area - moving.area > best.gain {
                    stack.extend(link.children.map(|child| (child, gain + link.area)));
                }
                visits += 1;
            }
            rest = rest.union(simd, &self.at(other).bounds);
            if ancestor != moving.parent {
                saved += self.at(ancestor).area - rest.half_area(self.area_scale);
            }
            if ancestor == self.root {
                return best;
            }
            below = ancestor;
            ancestor = self.at(ancestor).parent;
        }
    }

    /// Makes a move, unless an earlier move of this round involved its nodes, or the tree would
    /// become too deep.
    #[inline(always)]
    fn apply(&mut self, &Move { node, target, .. }: &Move, round: u32, max_depth: u32) {
        if node == self.root || target == self.root {
            return;
        }
        let parent = self.at(node).parent;
        let sibling = self.sibling(node);
        let target_parent = self.at(target).parent;
        let involved = [node, parent, sibling, target, target_parent];
        let ancestors = std::iter::successors(Some(target), |&at| {
            Some(self.at(at).parent).filter(|&up| up != NONE)
        });
        // The parent leaves its place, so it adds nothing to the target's depth.
        let (depth, target_is_under_node) = ancestors.fold((0, false), |(depth, within), at| {
            (depth + u32::from(at != parent), within | (at == node))
        });
        let too_deep = depth + self.at(node).height.max(self.at(target).height) > max_depth;
        if too_deep
            || target_is_under_node
            || target == sibling
            || target == parent
            || involved.iter().any(|&at| self.at(at).touched_in_round == round)
        {
            return;
        }
        involved.iter().for_each(|&at| self.links[at as usize].touched_in_round = round);

        let grandparent = self.replace(parent, sibling);
        self.refit_upwards(grandparent);
        self.replace(target, parent);
        self.links[parent as usize].children = [target, node];
        self.refit(parent);
        self.refit_upwards(target_parent);
    }

    /// Puts `new` where `old` is, and returns the parent of that place.
    #[inline(always)]
    fn replace(&mut self, old: u32, new: u32) -> u32 {
        let parent = self.at(old).parent;
        self.links[new as usize].parent = parent;
        match self.links.get_mut(parent as usize) {
            Some(link) => link.children[usize::from(link.children[1] == old)] = new,
            None => self.root = new,
        }
        parent
    }

    #[inline(always)]
    fn refit_upwards(&mut self, mut node: u32) {
        while node != NONE && self.refit(node) {
            node = self.at(node).parent;
        }
    }

    /// Writes the tree back in preorder. Leaves stay as they are, so pieces of one triangle never
    /// come to share a leaf.
    fn write(&self, tree: &mut Bvh) {
        let mut nodes = Vec::<Node>::with_capacity(tree.nodes.len());
        let mut order = Vec::with_capacity(tree.order.len());
        let mut pending = vec![(self.root, None::<usize>)];
        while let Some((at, parent)) = pending.pop() {
            let link = self.at(at);
            let old = &tree.nodes[at as usize];
            let here = nodes.len();
            if let Some(parent) = parent {
                nodes[parent].index = here as u32;
            }
            let bounds = link.bounds.aabb();
            nodes.push(Node {
                min: bounds.min,
                index: order.len() as u32,
                max: bounds.max,
                count: old.count,
            });
            match old.is_leaf() {
                true => order.extend_from_slice(&tree.order[old.slots()]),
                false => pending.extend([(link.children[1], Some(here)), (link.children[0], None)]),
            }
        }
        tree.nodes = nodes;
        tree.order = order;
        tree.depth = self.at(self.root).height;
    }
}
