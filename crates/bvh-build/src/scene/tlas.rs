//! Builds the top-level acceleration structure (TLAS): the BVH over a scene's placements.
//!
//! Each placement's world-space box is one primitive for the binned SAH builder in [`tree`], and
//! each leaf holds one placement. A TLAS is never refitted: a change builds it again.
//! A `DynamicScene` builds its TLAS on the GPU instead, by PLOC: see `shaders/wgsl/passes/dynamic`.

use crate::progress::Progress;
use crate::tree::{self, Bvh};
use crate::{Error, Geometry, Method, Settings, parallel};
use bvh_format::records::Sections;
use bvh_format::{Aabb, Blob, Node, Transform};

/// Builds the TLAS over the placements in `sections`, whose BLASes must be stored already.
pub(super) fn build(
    sections: &Sections<'_>,
    settings: &Settings,
    progress: &Progress<'_>,
) -> Result<Bvh, Error> {
    let Sections { meshes, nodes, placements, .. } = sections;
    let blas = |mesh: u32| -> &[Node] { &nodes[meshes[mesh as usize].tree.nodes.range()] };
    let boxes = parallel::map(placements.chunks(4096), |placements| -> Vec<Aabb> {
        let boxes =
            placements.iter().map(|placed| placement_bounds(blas(placed.mesh), &placed.to_world));
        boxes.collect()
    });
    let settings = Settings { method: Method::Sah, max_leaf: 1, ..*settings };
    tree::build(&Geometry::boxes(&boxes.concat())?, &settings, progress)
}

/// The settings with which a finished blob's TLAS is built again.
pub(super) fn rebuild_settings(blob: &Blob<'_>) -> Settings {
    let defaults = Settings::default();
    Settings { max_depth: blob.max_depth().max(defaults.max_depth), ..defaults }
}

/// The world-space box of a placed BLAS, rounded outwards. It is empty if no ray can hit the
/// placement.
fn placement_bounds(nodes: &[Node], to_world: &Transform) -> Aabb {
    /// The union of the placed boxes `levels` below a node, which is much tighter than the node's
    /// own box once rotated.
    fn subtree_bounds(nodes: &[Node], index: usize, levels: u32, to_world: &Transform) -> Aabb {
        let node = &nodes[index];
        if levels == 0 || node.is_leaf() {
            return to_world.bounds(&node.bounds());
        }
        let child = |index| subtree_bounds(nodes, index, levels - 1, to_world);
        child(index + 1).union(&child(node.index as usize))
    }

    if nodes.is_empty() || to_world.is_singular() {
        return Aabb::EMPTY;
    }
    let Aabb { min, max } = subtree_bounds(nodes, 0, 3, to_world);
    let finite = |value: f32| value.clamp(f32::MIN, f32::MAX);
    Aabb { min: min.map(|v| finite(v.next_down())), max: max.map(|v| finite(v.next_up())) }
}
