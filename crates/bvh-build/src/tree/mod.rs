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
    settings.check_fit(items.len())?;
    progress.advance(unhittable.len())?;
    if items.is_empty() {
        return Ok(Built { unhittable, ..Built::default() });
    }
    let root = TopDown { simd, settings, progress }.build(&mut items, extents)?;
    drop(items);
    Ok(Built { unhittable, ..root.join() })
}
