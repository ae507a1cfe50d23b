//! Builds one binary BVH: the BLAS of a mesh, or a TLAS over the boxes of placements.
//!
//! [`build`] gathers a reference to each primitive, runs one of three builders, and then reinserts
//! subtrees if the settings ask for that.
//!
//! | File | Job |
//! |---|---|
//! | `top_down` | the `Balanced` builder: recursive object splits, by SAH or at the median |
//! | `binned_sah` | finds a node's best object split |
//! | `partition` | moves references to their side of an object split |
//! | `small_subtree` | finishes subtrees of up to eight references by SAH, without bins |
//! | `lbvh` | the `Fast` builder: an LBVH in each cluster, and SAH above the clusters |
//! | `sbvh` | the `Best` builder: an SBVH, which chooses between object and spatial splits |
//! | `spatial_bins` | finds a node's best spatial split |
//! | `clip` | bounds the pieces of a triangle that a plane cuts |
//! | `reinsertion` | lowers a finished BVH's SAH cost by moving subtrees |
//! | `deformable` | builds a BVH that keeps collapsed triangles, for a refit to open up |
//! | `prim_ref` | the primitive references that all of these work on |
//! | `fragment` | joins subtrees from different threads into one node array |
//!
//! Vector code must be inlined into `vectorize` to get the instruction set that was chosen at run
//! time. WebAssembly makes no such choice, and allows a function 50,000 locals, which a debug build
//! would exceed. So the largest functions are not forced inline there.

mod binned_sah;
mod clip;
mod deformable;
mod fragment;
mod lbvh;
mod partition;
mod prim_ref;
mod reinsertion;
mod sbvh;
mod small_subtree;
mod spatial_bins;
mod top_down;

use crate::progress::Progress;
use crate::{Error, Geometry, Method, Settings};
use bvh_format::Node;
use fearless_simd::{Level, Simd, dispatch};
use sbvh::SbvhBuilder;
use top_down::TopDownBuilder;

/// A finished BVH that is not yet stored in a blob.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Bvh {
    /// In preorder, so an inner node's left child is the next node.
    pub(crate) nodes: Vec<Node>,
    /// The primitive in each slot. A leaf owns a run of slots.
    pub(crate) order: Vec<u32>,
    pub(crate) depth: u32,
    pub(crate) max_leaf: u32,
    /// Whether spatial splits were allowed, so that a primitive may be in several leaves.
    pub(crate) spatial_splits: bool,
    /// The primitives that no ray can hit, which the tree leaves out.
    pub(crate) unhittable: Vec<u32>,
    /// The number of triangles that cannot be hit, if the tree is deformable and so keeps them.
    pub(crate) collapsed: Option<u32>,
}

/// Builds the BVH of `geometry`, with the best instruction set that this machine has.
pub(crate) fn build(
    geometry: &Geometry<'_>,
    settings: &Settings,
    progress: &Progress<'_>,
) -> Result<Bvh, Error> {
    if settings.deformable && geometry.boxes.is_none() {
        return deformable::build(geometry, settings, progress);
    }
    dispatch!(Level::new(), simd => build_with(simd, geometry, settings, progress))
}

fn build_with<S: Simd>(
    simd: S,
    geometry: &Geometry<'_>,
    settings: &Settings,
    progress: &Progress<'_>,
) -> Result<Bvh, Error> {
    let prim_ref::Gathered { mut references, extents, unhittable } =
        prim_ref::gather(simd, geometry);
    settings.check_fit(
        references.len(),
        if geometry.boxes.is_some() { "primitive" } else { "triangle" },
    )?;
    progress.advance(settings.work(unhittable.len()))?;
    if references.is_empty() {
        return Ok(Bvh { unhittable, ..Bvh::default() });
    }
    let top_down = TopDownBuilder { simd, settings, progress };
    let count = references.len();
    let spatial_splits =
        settings.method == Method::Sah && settings.split_budget > 0.0 && geometry.boxes.is_none();
    let lbvh_root = if settings.method == Method::Morton {
        lbvh::build(top_down, &references, &extents)?
    } else {
        None
    };
    // An LBVH that cannot fit the depth cap falls back to binned SAH.
    let root = match lbvh_root {
        Some(root) => root,
        None if spatial_splits => {
            SbvhBuilder::build(top_down, geometry, std::mem::take(&mut references), extents)?
        }
        None => top_down.build(&mut references, extents)?,
    };
    let mut tree = Bvh { unhittable, spatial_splits, ..root.into_bvh(references) };
    if spatial_splits || settings.reinsertion_rounds > 0 {
        reinsertion::optimize(simd, &mut tree, settings, progress, settings.work(count) - count)?;
    }
    Ok(tree)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Quality;

    /// The best instruction set of this machine, and each lesser one.
    fn levels() -> Vec<Level> {
        let best = Level::new();
        let mut levels = vec![best, Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)]
                .into_iter()
                .flatten(),
        );
        levels
    }

    #[test]
    fn every_instruction_set_builds_the_same_tree() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut positions = Vec::new();
        for _ in 0..50_000 {
            // On a coarse grid, so that costs tie and zeros of both signs occur.
            let centre = [(); 3].map(|()| rng.i8(-40..40) as f32 * 0.1);
            let size = rng.f32().powi(12) + 0.05;
            positions.extend([(); 3].map(|()| centre.map(|c| -(c + rng.i8(-2..3) as f32 * size))));
        }
        let geometry = Geometry::unindexed(&positions).unwrap();
        for quality in [Quality::Fast, Quality::Balanced, Quality::Best] {
            let settings = quality.into();
            let progress = Progress::new(None, 0);
            let bytes = |level: Level| {
                let tree =
                    dispatch!(level, simd => build_with(simd, &geometry, &settings, &progress))
                        .unwrap();
                (bytemuck::cast_slice::<Node, u8>(&tree.nodes).to_vec(), tree.order)
            };
            let trees: Vec<_> = levels().into_iter().map(bytes).collect();
            assert!(trees.iter().all(|tree| *tree == trees[0]), "{quality:?}");
        }
    }
}
