//! Builds one tree.

mod bins;
mod item;
mod partition;
mod pieces;
mod top_down;

use crate::progress::Progress;
use crate::{Error, Geometry, Settings};
use bvh_format::Node;
use fearless_simd::{Level, Simd, dispatch};
use top_down::TopDown;

/// A tree before it takes its place in a blob.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Built {
    pub(crate) nodes: Vec<Node>,
    pub(crate) order: Vec<u32>,
    pub(crate) depth: u32,
    pub(crate) max_leaf: u32,
    /// The primitives that were left out.
    pub(crate) unhittable: Vec<u32>,
}

pub(crate) fn build(
    geometry: &Geometry<'_>,
    settings: &Settings,
    progress: &Progress<'_>,
) -> Result<Built, Error> {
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
    progress.advance(unhittable.len())?;
    if items.is_empty() {
        return Ok(Built { unhittable, ..Built::default() });
    }
    let root = TopDown { simd, settings, progress }.build(&mut items, extents)?;
    drop(items);
    Ok(Built { unhittable, ..root.join() })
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
