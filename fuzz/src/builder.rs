//! Fuzzes the BVH builders with arbitrary floats.

use crate::queries::run_all_queries;
use bvh_build::{Builder, Error, Geometry, Merge, Method, Object, Quality, Settings, Transform};

/// Reads four bytes of settings, a transform and triangles. The BVH must hold all the triangles.
pub fn builder(bytes: &[u8]) {
    let [preset, options, leaf, depth, floats @ ..] = bytes else { return };
    let floats: Vec<f32> = floats.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    let Some((&transform, corners)) = floats.as_chunks().0.split_first_chunk::<4>() else { return };
    let mesh = Geometry::unindexed(&corners[..corners.len() / 3 * 3]).unwrap();

    let mut settings =
        Settings::from([Quality::Fast, Quality::Balanced, Quality::Best][usize::from(*preset) % 3]);
    settings.max_leaf = (*leaf).max(1).into();
    settings.max_depth = (depth % 65).into();
    settings.merge = [Merge::Unrepeated, Merge::All][usize::from(options & 1)];
    settings.deformable = options & 2 != 0;
    if options & 4 != 0 {
        settings.method = Method::Median;
    }
    let objects = [Object::new(0, Transform::IDENTITY), Object::new(0, transform)];
    let count = 1 + usize::from(options & 8 != 0);

    match Builder::new(settings).build_scene(&[mesh], &objects[..count]) {
        Ok(blob) => {
            blob.verify().unwrap();
            assert!(blob.max_depth() <= settings.max_depth && blob.max_leaf() <= settings.max_leaf);
            run_all_queries(&blob);
            bvh_build::recenter(blob).unwrap().verify().unwrap();
        }
        Err(error) => assert!(matches!(error, Error::DepthCap { .. }), "{error}"),
    }
}
