//! Builds one tree.
//!
//! Vector code must be inlined into `vectorize` to get the instruction set that was chosen at run
//! time. WebAssembly makes no such choice, and allows a function 50,000 locals, which a debug build
//! would pass. So there the largest functions are left apart.

mod bins;
mod clip;
mod few;
mod item;
mod morton;
mod partition;
mod pieces;
mod refit;
mod reinsert;
mod slabs;
mod spatial;
mod top_down;

pub(crate) use refit::{Fit, by_slot, refit};

use crate::progress::Progress;
use crate::{Error, Geometry, Method, Settings};
use bvh_format::Node;
use fearless_simd::{Level, Simd, dispatch};
use spatial::Spatial;
use top_down::TopDown;

/// A tree before it takes its place in a blob.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Built {
    pub(crate) nodes: Vec<Node>,
    pub(crate) order: Vec<u32>,
    pub(crate) depth: u32,
    pub(crate) max_leaf: u32,
    /// Whether a primitive may be in several leaves.
    pub(crate) split: bool,
    /// The primitives that were left out.
    pub(crate) unhittable: Vec<u32>,
    /// If the tree is deformable, and so leaves none out: how many of its triangles cannot be hit.
    pub(crate) collapsed: Option<u32>,
}

pub(crate) fn build(
    geometry: &Geometry<'_>,
    settings: &Settings,
    progress: &Progress<'_>,
) -> Result<Built, Error> {
    if settings.deformable && geometry.boxes.is_none() {
        return refit::build_deformable(geometry, settings, progress);
    }
    dispatch!(Level::new(), simd => build_with(simd, geometry, settings, progress))
}

fn build_with<S: Simd>(
    simd: S,
    geometry: &Geometry<'_>,
    settings: &Settings,
    progress: &Progress<'_>,
) -> Result<Built, Error> {
    let item::Gathered { mut items, extents, unhittable } = item::gather(simd, geometry);
    settings
        .check_fit(items.len(), if geometry.boxes.is_some() { "primitive" } else { "triangle" })?;
    progress.advance(settings.work(unhittable.len()))?;
    if items.is_empty() {
        return Ok(Built { unhittable, ..Built::default() });
    }
    let (top_down, count) = (TopDown { simd, settings, progress }, items.len());
    let split =
        settings.method == Method::Sah && settings.split_budget > 0.0 && geometry.boxes.is_none();
    let clustered = if settings.method == Method::Morton {
        morton::build(top_down, &items, &extents)?
    } else {
        None
    };
    let root = match clustered {
        Some(root) => root,
        None if split => Spatial::build(top_down, geometry, std::mem::take(&mut items), extents)?,
        None => top_down.build(&mut items, extents)?,
    };
    let mut tree = Built { unhittable, split, ..root.join(items) };
    if split || settings.reinsertion_rounds > 0 {
        reinsert::improve(simd, &mut tree, settings, progress, settings.work(count) - count)?;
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
            let (settings, progress) = (quality.into(), Progress::new(None, 0));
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
