//! Builds the top-level acceleration structure (TLAS): the BVH over a scene's placements.
//!
//! Each placement's world-space box is one primitive for the binned SAH builder in [`tree`], and
//! each leaf holds one placement. A blob's TLAS is never refitted: a change builds it again.
//! A `DynamicScene` builds its TLAS on the GPU instead, by PLOC: see `shaders/wgsl/passes/dynamic`.

use crate::progress::Progress;
use crate::tree::{self, Bvh};
use crate::{Error, Geometry, Method, Settings, parallel};
use bvh_format::records::Sections;
use bvh_format::{Aabb, Blob, Node, placed_bounds};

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
            placements.iter().map(|placed| placed_bounds(blas(placed.mesh), &placed.to_world));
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
