//! obvhs, the fastest builder and tracer in pure Rust.

use super::Shape;
use boxwood::{Aabb, Blob, Quality};
use obvhs::BvhBuildParams;
use obvhs::bvh2::Bvh2;
use obvhs::triangle::Triangle;

/// The triangles of a flattened blob, as obvhs takes them.
pub fn triangles(flat: &Blob<'_>) -> Vec<Triangle> {
    let corners =
        flat.sections().triangles.iter().map(|triangle| {
            triangle.map(|vertex| flat.sections().positions[vertex as usize].into())
        });
    corners.map(|[v0, v1, v2]| Triangle { v0, v1, v2 }).collect()
}

/// Builds a binary tree with the fastest, the medium or the slow preset, and our costs.
pub fn binary_tree(triangles: &[Triangle], quality: Quality) -> Bvh2 {
    let preset = match quality {
        Quality::Fast => BvhBuildParams::fastest_build(),
        Quality::Balanced => BvhBuildParams::medium_build(),
        _ => BvhBuildParams::slow_build(),
    };
    let settings = BvhBuildParams { collapse_traversal_cost: 1.0, ..preset };
    obvhs::bvh2::builder::build_bvh2_from_tris(triangles, settings, &mut Default::default())
}

/// The cost and depth of a tree.
pub fn shape(tree: &Bvh2) -> Shape {
    Shape::of(0, &|index: u32| {
        let node = &tree.nodes[index as usize];
        let below = if node.is_leaf() {
            Err(node.prim_count)
        } else {
            Ok([node.first_index, node.first_index + 1])
        };
        (Aabb::new(node.aabb().min, node.aabb().max), below)
    })
}
