//! The tree's boxes at one depth, to be outlined.

use boxwood::format::Tree;
use boxwood::{Aabb, Blob};
use glam::{Affine3A, Vec3};

/// More would only be a haze.
const MOST: usize = 200_000;

/// Each box as the transform that makes it of a unit cube, and whether that is all of them.
/// Depth runs on from the top level into the meshes, and a leaf above `depth` stands for itself.
pub(super) fn at_depth(blob: &Blob<'_>, depth: u32) -> (Vec<[[f32; 3]; 4]>, bool) {
    let mut boxes = Vec::new();
    let root = blob
        .top_level()
        .or(blob.mesh(0).map(|mesh| mesh.tree()))
        .filter(|tree| !tree.nodes().is_empty());
    // A tree, where it is placed unless it is the top level, a node, and the levels to go.
    let placed = blob.top_level().is_none().then_some(Affine3A::IDENTITY);
    let mut pending: Vec<(Tree<'_>, _, _, _)> =
        Vec::from_iter(root.map(|tree| (tree, placed, 0, depth)));
    while boxes.len() < MOST
        && let Some((tree, placed, at, left)) = pending.pop()
    {
        let node = tree.nodes()[at];
        if left > 0 && !node.is_leaf() {
            pending
                .extend([at + 1, node.index as usize].map(|child| (tree, placed, child, left - 1)));
        } else if left > 0 && placed.is_none() {
            let placement = blob.sections().placements[tree.order()[node.index as usize] as usize];
            let to_world = Some(Affine3A::from_cols_array_2d(&placement.to_world.0));
            pending.extend(blob.mesh(placement.mesh).map(|mesh| (mesh.tree(), to_world, 0, left)));
        } else {
            let Aabb { min, max } = node.bounds();
            let cube = Affine3A::from_translation(min.into())
                * Affine3A::from_scale(Vec3::from(max) - Vec3::from(min));
            boxes.push((placed.unwrap_or_default() * cube).to_cols_array_2d());
        }
    }
    (boxes, pending.is_empty())
}
