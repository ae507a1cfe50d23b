//! Follows a subtree's [costs](super::costs) from the root down, and lists the wide nodes and leaves
//! that they choose.

use super::costs::CostTable;
use super::top::Subtree;
use super::treelet::{ChildRef, Leaf, Piece, Treelet};
use alloc::vec::Vec;
use core::hint::select_unpredictable;

/// Some places for children in a row, among those of all the nodes in [`Lists`].
#[derive(Clone, Copy, Default)]
struct Room {
    first: u32,
    /// 0 for a binary node that does not become a leaf, once that is known.
    count: u32,
}

/// The lists of one treelet while they grow. A thread reuses them.
#[derive(Default)]
pub(super) struct Lists<const N: usize> {
    /// The room of each binary node.
    rooms: Vec<Room>,
    /// The binary nodes that become leaves.
    leaf_nodes: Vec<u16>,
    /// The treelet's nodes start at 1. Node 0 stands for the root's parent, and takes unwanted writes.
    nodes: Vec<[ChildRef; N]>,
    /// For each node, the number of wide nodes from the tree's root to it.
    depths: Vec<u8>,
    leaves: Vec<Leaf>,
}

impl<const N: usize> Lists<N> {
    pub(super) fn list(&mut self, table: &CostTable<N>, subtree: &Subtree) -> Treelet<N> {
        self.nodes.clear();
        self.nodes.push([ChildRef::UNUSED; N]);
        self.depths.clear();
        self.depths.push(subtree.depth);
        self.leaves.clear();
        // A tree's root is a wide node, even if the tree is empty or could be a single leaf.
        let has_own_node = table.rows.first().is_some_and(|root| root.own_share != 0);
        let room = match has_own_node || subtree.depth > 0 {
            true => Room { first: 0, count: 1 },
            false => Room { count: N as u32 - 1, ..self.add_node(0) },
        };
        self.rooms.resize(table.rows.len() + 1, room);
        self.rooms[0] = room;
        self.share_rooms(table);
        self.add_leaves(table, subtree.nodes.start);
        Treelet {
            source: subtree.source,
            leaves: self.leaves.clone(),
            below: 0..0,
            nodes: self.nodes[1..].to_vec(),
            first_node: 0,
            depth: self.depths.iter().copied().fold(0, u8::max),
        }
    }

    /// Hands each inner node's room on to its children, and adds the wide nodes. What a node becomes
    /// comes in no pattern, so each is written as a wide node, and only counted if it is one.
    fn share_rooms(&mut self, table: &CostTable<N>) {
        let mut count = self.nodes.len();
        self.nodes.resize(count + table.rows.len() / 2 + 1, [ChildRef::UNUSED; N]);
        self.depths.resize(self.nodes.len(), 0);
        let places = self.nodes.as_flattened_mut();
        let depths = &mut self.depths[..];
        let rooms = &mut self.rooms[..];
        for node in table.inner_nodes() {
            let row = table.rows[node];
            let room = rooms[node];
            let share = table.share(node, room.count);
            let is_node = (share == 0) & (row.own_share != 0);
            let is_leaf = (share == 0) & !is_node;
            // Whatever takes this place instead comes later, and overwrites it.
            places[room.first as usize] = ChildRef::node(count - 1);
            depths[count] = depths[room.first as usize / N] + 1;

            let first = select_unpredictable(is_node, (count * N) as u32, room.first);
            let kept = select_unpredictable(is_leaf, room.count, 0);
            let shared = select_unpredictable(is_node, N as u32, room.count - kept);
            let share = select_unpredictable(is_node, row.own_share.into(), share);
            rooms[node].count = kept;
            rooms[node + 1] = Room { first, count: share };
            rooms[usize::from(row.right)] = Room { first: first + share, count: shared - share };
            count += usize::from(is_node);
        }
        self.nodes.truncate(count);
        self.depths.truncate(count);
    }

    /// Adds each binary node that has kept some room. The subtree starts at node `first` of its tree.
    fn add_leaves(&mut self, table: &CostTable<N>, first: usize) {
        let mut leaf_nodes = core::mem::take(&mut self.leaf_nodes);
        leaf_nodes.resize(table.rows.len(), 0);
        let mut count = 0;
        for (node, room) in self.rooms[..table.rows.len()].iter().enumerate() {
            leaf_nodes[count] = node as u16;
            count += usize::from(room.count != 0);
        }
        for node in leaf_nodes[..count].iter().map(|&node| usize::from(node)) {
            let row = &table.rows[node];
            let pieces = table.pieces(row);
            let leaf = Leaf {
                node: (first + node) as u32,
                first_slot: row.first_slot,
                slot_count: row.slot_count,
                label: pieces[0].label,
            };
            match pieces[0].count {
                1 => self.add_leaf(leaf, self.rooms[node].first),
                count => self.add_pieces(leaf, &pieces[..count.into()], self.rooms[node]),
            }
        }
        self.leaf_nodes = leaf_nodes;
    }

    #[inline(always)]
    fn add_leaf(&mut self, leaf: Leaf, place: u32) {
        self.nodes.as_flattened_mut()[place as usize] = ChildRef::leaf(self.leaves.len());
        self.leaves.push(leaf);
    }

    /// Adds a node as the child in `place`, and returns its own room.
    fn add_node(&mut self, place: u32) -> Room {
        let node = self.nodes.len();
        self.nodes.as_flattened_mut()[place as usize] = ChildRef::node(node - 1);
        self.nodes.push([ChildRef::UNUSED; N]);
        self.depths.push(self.depths[place as usize / N] + 1);
        Room { first: (node * N) as u32, count: N as u32 }
    }

    /// Puts some pieces of a binary leaf into `room`, under wide nodes of their own if they do not fit.
    fn add_pieces(&mut self, leaf: Leaf, pieces: &[Piece], mut room: Room) {
        if pieces.len() > room.count as usize {
            room = self.add_node(room.first);
        }
        if pieces.len() <= N {
            for (place, piece) in (room.first..).zip(pieces) {
                self.add_leaf(Leaf { label: piece.label, ..leaf }, place);
            }
            return;
        }
        for (first, run) in (room.first..).zip(pieces.chunks(pieces.len().div_ceil(N))) {
            self.add_pieces(leaf, run, Room { first, count: 1 });
        }
    }
}
