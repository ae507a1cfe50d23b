//! The node layouts that users can derive from a blob.

use crate::support::meshes;
use boxwood::format::{Node, gpu};
use fastrand::Rng;

#[test]
fn an_escape_node_skips_its_subtree() {
    fn size(nodes: &[Node], at: usize) -> u32 {
        if nodes[at].is_leaf() {
            1
        } else {
            1 + size(nodes, at + 1) + size(nodes, nodes[at].index as usize)
        }
    }
    let mesh = meshes::soup(&mut Rng::with_seed(2), 300);
    let blob = mesh.build();
    let tree = blob.mesh(0).unwrap().tree();
    let expected = tree.nodes().iter().enumerate().map(|(at, node)| {
        let slots = if node.is_leaf() { node.index << 8 | node.count } else { 0 };
        let escape = at as u32 + size(tree.nodes(), at);
        gpu::EscapeNode { min: node.min, escape, max: node.max, slots }
    });
    assert_eq!(gpu::escape_nodes(tree).unwrap(), expected.collect::<Vec<_>>());
}
