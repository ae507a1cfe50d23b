//! Improves a finished tree by moving subtrees to where they cost least, after Meister and
//! Bittner, "Parallel reinsertion for bounding volume hierarchy optimization" (2018).
//!
//! In each round all threads search the same tree, and one then makes the moves that do not clash.

use super::Built;
use super::item::Span;
use crate::progress::Progress;
use crate::{Error, Settings, parallel};
use bvh_format::Node;
use fearless_simd::Simd;

const NONE: u32 = u32::MAX;

/// A node that can move. Each is one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Link {
    bounds: Span,
    area: f32,
    parent: u32,
    /// Both `NONE` in a leaf, whose slots are still those of the node with the same index.
    children: [u32; 2],
    height: u32,
    /// The last round in which a move touched it.
    touched: u32,
}

/// Taking `node` out, with its parent, and putting them back above `target`.
struct Move {
    node: u32,
    target: u32,
    gain: f32,
}

struct Linked<S> {
    simd: S,
    links: Vec<Link>,
    root: u32,
    /// Areas are measured in this unit.
    unit: f32,
}

/// Also makes every inner box hold its children's, which spatial splits leave undone.
pub(super) fn improve<S: Simd>(
    simd: S,
    tree: &mut Built,
    settings: &Settings,
    progress: &Progress<'_>,
    share: usize,
) -> Result<(), Error> {
    let mut linked = Linked::new(simd, &tree.nodes);
    // Large nodes have the most to gain, so each round looks at fewer of the small ones.
    let mut by_area: Vec<_> = (0..)
        .zip(&linked.links)
        .map(|(node, link)| u64::from(!link.area.to_bits()) << 32 | node)
        .collect();
    let portion = |round: u32| {
        (tree.nodes.len() / (2 + 2 * round * round) as usize).max(1024).min(tree.nodes.len())
    };
    let searched: usize = (0..settings.reinsertion_rounds).map(portion).sum();
    // Rounded down, so that some is left for the end.
    let step = |nodes: usize| (share as u64 * nodes as u64 / (searched as u64 + 1)) as usize;
    let mut left = share;
    for round in 0..settings.reinsertion_rounds {
        by_area.select_nth_unstable(portion(round) - 1);
        by_area.truncate(portion(round));
        let mut nodes: Vec<u32> = by_area.iter().map(|&entry| entry as u32).collect();
        nodes.sort_unstable();
        left -= nodes.chunks(512).map(|nodes| step(nodes.len())).sum::<usize>();
        let found = parallel::map(nodes.chunks(512), |nodes| {
            progress.advance(step(nodes.len()))?;
            Ok(simd.vectorize(
                #[inline(always)]
                || linked.search(nodes),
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
    progress.advance(left)
}

impl<S: Simd> Linked<S> {
    fn new(simd: S, nodes: &[Node]) -> Self {
        let link = |(at, node): (u32, &Node)| {
            let children = if node.is_leaf() { [NONE; 2] } else { [at + 1, node.index] };
            Link {
                bounds: Span::new(node.bounds()),
                area: 0.0,
                parent: NONE,
                children,
                height: 0,
                touched: 0,
            }
        };
        let links: Vec<_> = (0..).zip(nodes).map(link).collect();
        let mut linked = Self { simd, unit: links[0].bounds.unit(), links, root: 0 };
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
    fn at(&self, node: u32) -> &Link {
        &self.links[node as usize]
    }

    #[inline(always)]
    fn sibling(&self, node: u32) -> u32 {
        let [left, right] = self.at(self.at(node).parent).children;
        left ^ right ^ node
    }

    /// Makes a node agree with its children, and returns whether that changed it.
    #[inline(always)]
    fn refit(&mut self, node: u32) -> bool {
        let old = *self.at(node);
        let mut new = old;
        let [left, right] = old.children;
        if left != NONE {
            (self.links[left as usize].parent, self.links[right as usize].parent) = (node, node);
            new.bounds = self.at(left).bounds.union(self.simd, &self.at(right).bounds);
            new.height = 1 + self.at(left).height.max(self.at(right).height);
        }
        new.area = new.bounds.area(self.unit);
        self.links[node as usize] = new;
        new.height != old.height || new.bounds.0 != old.bounds.0
    }

    #[inline(always)]
    fn search(&self, nodes: &[u32]) -> Vec<Move> {
        let (mut moves, mut stack) = (Vec::new(), Vec::new());
        for &node in nodes.iter().filter(|&&node| node != self.root) {
            moves.extend(
                Some(self.best_move(node, &mut stack)).filter(|found| found.target != NONE),
            );
        }
        moves
    }

    /// Climbs from the node, and at each level searches down the other side.
    #[inline(always)]
    fn best_move(&self, node: u32, stack: &mut Vec<(u32, f32)>) -> Move {
        /// Where many boxes overlap a search could visit the whole tree.
        const MAX_VISITS: u32 = 512;
        let (simd, moving) = (self.simd, self.at(node));
        let mut best = Move { node, target: NONE, gain: 1e-4 * moving.area };
        // The ancestor that the search has reached, and what is under it once the node is gone.
        let (mut pivot, mut below, mut rest) = (moving.parent, node, Span::EMPTY);
        let (mut saved, mut visits) = (self.at(pivot).area, 0);
        loop {
            let other = self.sibling(below);
            stack.push((other, saved));
            while let Some((target, saved)) = stack.pop() {
                if saved - moving.area <= best.gain || visits > MAX_VISITS {
                    continue;
                }
                let link = self.at(target);
                let gain = saved - link.bounds.union(simd, &moving.bounds).area(self.unit);
                if gain > best.gain {
                    (best.target, best.gain) = (target, gain);
                }
                if link.height > 0 && gain + link.area - moving.area > best.gain {
                    stack.extend(link.children.map(|child| (child, gain + link.area)));
                }
                visits += 1;
            }
            rest = rest.union(simd, &self.at(other).bounds);
            if pivot != moving.parent {
                saved += self.at(pivot).area - rest.area(self.unit);
            }
            if pivot == self.root {
                return best;
            }
            (below, pivot) = (pivot, self.at(pivot).parent);
        }
    }

    /// Makes a move, unless an earlier one has touched its nodes or it would be too deep.
    #[inline(always)]
    fn apply(&mut self, &Move { node, target, .. }: &Move, round: u32, max_depth: u32) {
        if node == self.root || target == self.root {
            return;
        }
        let (parent, sibling, above) =
            (self.at(node).parent, self.sibling(node), self.at(target).parent);
        let involved = [node, parent, sibling, target, above];
        let ancestors = std::iter::successors(Some(target), |&at| {
            Some(self.at(at).parent).filter(|&up| up != NONE)
        });
        // The parent leaves its place, so it adds nothing to the target's depth.
        let (depth, is_within) = ancestors.fold((0, false), |(depth, within), at| {
            (depth + u32::from(at != parent), within | (at == node))
        });
        let too_deep = depth + self.at(node).height.max(self.at(target).height) > max_depth;
        if too_deep
            || is_within
            || target == sibling
            || target == parent
            || involved.iter().any(|&at| self.at(at).touched == round)
        {
            return;
        }
        involved.iter().for_each(|&at| self.links[at as usize].touched = round);

        let grandparent = self.replace(parent, sibling);
        self.refit_upwards(grandparent);
        self.replace(target, parent);
        self.links[parent as usize].children = [target, node];
        self.refit(parent);
        self.refit_upwards(above);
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

    /// Writes the tree in preorder. Pieces of one triangle never share a leaf, since leaves stay as they are.
    fn write(&self, tree: &mut Built) {
        let (mut nodes, mut order) =
            (Vec::<Node>::with_capacity(tree.nodes.len()), Vec::with_capacity(tree.order.len()));
        let mut pending = vec![(self.root, None::<usize>)];
        while let Some((at, parent)) = pending.pop() {
            let (link, old, here) = (self.at(at), &tree.nodes[at as usize], nodes.len());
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
        (tree.nodes, tree.order, tree.depth) = (nodes, order, self.at(self.root).height);
    }
}
