//! Collects the BVH's boxes at one depth, to be drawn as wireframes.

use boxwood::format::Tree;
use boxwood::{Aabb, Blob};
use glam::{Affine3A, Vec3};

/// The most boxes to outline. More would be too dense to read.
const MAX_BOXES: usize = 200_000;

/// Returns a transform from the unit cube to each box, and whether the list is complete. Depth
/// continues from the TLAS into each BLAS, and a leaf above `depth` gives its own box.
pub(super) fn at_depth(blob: &Blob<'_>, depth: u32) -> (Vec<[[f32; 3]; 4]>, bool) {
    let mut boxes = Vec::new();
    let root = blob
        .top_level()
        .or(blob.mesh(0).map(|mesh| mesh.tree()))
        .filter(|tree| !tree.nodes().is_empty());
    // A stack entry is a BVH, its transform (`None` for the TLAS), a node, and the levels to go.
    let placed = blob.top_level().is_none().then_some(Affine3A::IDENTITY);
    let mut pending: Vec<(Tree<'_>, _, _, _)> =
        Vec::from_iter(root.map(|tree| (tree, placed, 0, depth)));
    while boxes.len() < MAX_BOXES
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
