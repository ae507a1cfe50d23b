//! Blobs that a release wrote must open for ever. Never write these files again.

use boxwood::{Blob, Ray, RayQuery};

/// The squares are 2 by 2 about the origin in x and z, at height 0.
const POSITIONS: [[f32; 3]; 4] =
    [[-1.0, 0.0, -1.0], [1.0, 0.0, -1.0], [-1.0, 0.0, 1.0], [1.0, 0.0, 1.0]];
const TRIANGLES: [[u32; 3]; 2] = [[0, 2, 1], [1, 2, 3]];

/// Checks the distance, the instance and the triangle straight down from height 9, at each x.
fn assert_below(blob: &Blob<'_>, expected: &[(f32, (f32, u32, u32))]) {
    blob.verify().unwrap();
    let rays: Vec<_> =
        expected.iter().map(|&(x, _)| Ray::new([x, 9.0, 0.0], [0.0, -1.0, 0.0])).collect();
    for (name, hits) in crate::support::tracers::trace_all(blob, &rays, RayQuery::CLOSEST) {
        assert!(
            hits.iter()
                .map(|hit| (hit.t, hit.instance, hit.triangle))
                .eq(expected.iter().map(|row| row.1)),
            "{name}: {hits:?}"
        );
    }
}

#[test]
fn version_1_opens_with_and_without_geometry() {
    let flat = Blob::open_copy(include_bytes!("frozen/1-flat.bxw")).unwrap();
    let bare = Blob::open_copy(include_bytes!("frozen/1-no-geometry.bxw")).unwrap();
    for blob in [flat, bare.with_geometry(&POSITIONS, &TRIANGLES).unwrap()] {
        assert_below(&blob, &[(-0.5, (9.0, 0, 0)), (0.5, (9.0, 0, 1))]);
    }
}

#[test]
fn version_1_opens_with_instances_names_and_an_origin() {
    let blob = Blob::open_copy(include_bytes!("frozen/1-scene.bxw")).unwrap();
    assert_eq!((blob.format_version(), blob.origin()), (1, [5e6, 0.0, -0.25]));
    let description = blob.description().unwrap();
    assert_eq!(
        (description.names, description.settings),
        (vec!["left", "mirrored", "merged"], vec![("key", "value")])
    );
    assert_below(&blob, &[(-0.5, (9.0, 0, 0)), (3.5, (8.0, 1, 1)), (7.5, (7.0, 2, 0))]);
}
