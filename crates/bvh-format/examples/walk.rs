//! Walks the nodes of a `.bxw` file by hand, and counts the leaves around the middle of each mesh.

use bvh_format::{Aabb, Blob, Node};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a .bxw file")?;
    let bytes = std::fs::read(path)?;
    let blob = Blob::open(&bytes)?;
    for (index, mesh) in blob.meshes().enumerate() {
        let Some(Aabb { min, max }) = mesh.tree().bounds() else { continue };
        let middle = [0, 1, 2].map(|k| min[k].midpoint(max[k]));
        let leaves = leaves_around(mesh.tree().nodes(), 0, &Aabb::new(middle, middle));
        println!("mesh {index}: {leaves} leaves hold {middle:?}");
    }
    Ok(())
}

/// Opening has checked every index, and that no tree is deeper than 64.
fn leaves_around(nodes: &[Node], index: usize, point: &Aabb) -> usize {
    match &nodes[index] {
        node if !node.bounds().contains(point) => 0,
        node if node.is_leaf() => 1,
        node => {
            let children = [index + 1, node.index as usize];
            children.into_iter().map(|child| leaves_around(nodes, child, point)).sum()
        }
    }
}
