//! Walks the nodes of a `.bxw` file by hand, and counts the leaves around the first vertex of each mesh.

use bvh_format::{Aabb, Blob, Node};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a .bxw file")?;
    let bytes = std::fs::read(path)?;
    let blob = Blob::open(&bytes)?;
    for (index, mesh) in blob.meshes().enumerate() {
        let nodes = mesh.tree().nodes();
        let Some(&vertex) = mesh.positions().first() else {
            continue;
        };
        let leaves = leaves_around(nodes, 0, &Aabb::new(vertex, vertex));
        println!("mesh {index}: {leaves} leaves hold {vertex:?}");
    }
    Ok(())
}

/// Opening has checked every index, and that no tree is deeper than 64.
fn leaves_around(nodes: &[Node], index: usize, point: &Aabb) -> usize {
    match nodes.get(index).filter(|node| node.bounds().contains(point)) {
        None => 0,
        Some(node) if node.is_leaf() => 1,
        Some(node) => {
            let children = [index + 1, node.index as usize];
            children.into_iter().map(|child| leaves_around(nodes, child, point)).sum()
        }
    }
}
