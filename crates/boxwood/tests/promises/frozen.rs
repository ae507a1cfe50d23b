//! The conformance set. Its valid blobs must open for ever, so never write them again.

use crate::support::tracers::is_up_to_the_driver;
use boxwood::format::Error;
use boxwood::{Blob, Hit, Ray, RayQuery};
use std::path::{Path, PathBuf};

fn in_set(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../readers/conformance").join(path)
}

fn read(path: impl AsRef<Path>) -> Vec<u8> {
    std::fs::read(in_set(path)).unwrap()
}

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
    let flat = Blob::open_copy(&read("valid/1-flat.bxw")).unwrap();
    let bare = Blob::open_copy(&read("valid/1-no-geometry.bxw")).unwrap();
    for blob in [flat, bare.with_geometry(&POSITIONS, &TRIANGLES).unwrap()] {
        assert_below(&blob, &[(-0.5, (9.0, 0, 0)), (0.5, (9.0, 0, 1))]);
    }
}

#[test]
fn version_1_opens_with_instances_names_and_an_origin() {
    let blob = Blob::open_copy(&read("valid/1-scene.bxw")).unwrap();
    assert_eq!((blob.format_version(), blob.origin()), (1, [5e6, 0.0, -0.25]));
    let description = blob.description().unwrap();
    assert_eq!(
        (description.names, description.settings),
        (vec!["left", "mirrored", "merged"], vec![("key", "value")])
    );
    assert_below(&blob, &[(-0.5, (9.0, 0, 0)), (3.5, (8.0, 1, 1)), (7.5, (7.0, 2, 0))]);
}

#[test]
fn the_bound_on_tests_counts_every_slot_as_placed() {
    let open = |name| Blob::open_copy(&read(format!("valid/1-{name}.bxw"))).unwrap();
    assert_eq!(["no-objects", "flat", "scene"].map(|name| open(name).max_tests()), [0, 2, 5]);
    let split = open("split");
    assert_eq!(split.max_tests(), split.sections().order.len() as u64);
}

#[test]
fn every_valid_blob_opens_and_gives_its_hits() {
    const ANY_TRIANGLE: u32 = u32::MAX - 1;
    let files = std::fs::read_dir(in_set("valid")).unwrap().map(|file| file.unwrap().path());
    let mut hits = 0;
    for path in files.filter(|path| path.extension().unwrap() == "bxw") {
        let blob = Blob::open_copy(&read(&path)).unwrap();
        blob.verify().unwrap();
        if !blob.has_geometry() || blob.meshes().any(|mesh| mesh.is_custom()) {
            continue;
        }
        let record = |bytes: &[u8]| -> (Ray, Hit) {
            (bytemuck::pod_read_unaligned(&bytes[..32]), bytemuck::pod_read_unaligned(&bytes[32..]))
        };
        let (rays, expected): (Vec<Ray>, Vec<Hit>) =
            read(path.with_extension("hits")).chunks(52).map(record).unzip();
        hits += expected.iter().filter(|hit| hit.triangle < ANY_TRIANGLE).count();
        for (name, found) in crate::support::tracers::trace_all(&blob, &rays, RayQuery::CLOSEST) {
            for ((a, b), ray) in found.iter().zip(&expected).zip(&rays) {
                let is_named = (a.triangle, a.instance) == (b.triangle, b.instance)
                    && (a.u - b.u).hypot(a.v - b.v) < 1e-3;
                let is_right = (a.t == b.t || (a.t / b.t - 1.0).abs() < 1e-4)
                    && (is_named || b.triangle == ANY_TRIANGLE);
                assert!(
                    is_right || is_up_to_the_driver(name, &blob, ray),
                    "{path:?}, {name}: {a:?}, not {b:?}"
                );
            }
        }
    }
    assert!(hits > 200, "{hits}");
}

#[test]
fn every_compact_blob_unpacks_to_its_plain_one() {
    let files = std::fs::read_dir(in_set("valid")).unwrap().map(|file| file.unwrap().path());
    let blobs: Vec<_> = files.filter(|path| path.extension().unwrap() == "bxw").collect();
    assert!(blobs.len() > 15);
    for path in blobs {
        let compact = read(Path::new("compact").join(path.file_name().unwrap()));
        assert!(Blob::is_compact(&compact), "{path:?}");
        let [plain, unpacked] =
            [read(&path), compact].map(|bytes| Blob::open_owned(bytes).unwrap());
        assert!(plain.to_bytes() == unpacked.to_bytes(), "{path:?}");
    }
}

#[test]
fn the_compact_blob_of_many_blocks_unpacks_whole() {
    let blob = Blob::open_owned(read("compact/1-many-blocks.bxw")).unwrap();
    let checksums = blob.section_bytes().map(|(_, bytes)| crc32fast::hash(bytes));
    // The nodes, slots, vertices and triangles that were packed.
    let packed = [425056948, 1692104541, 77237900, 2016160973];
    assert_eq!(Vec::from_iter(checksums.skip(1).take(4)), packed);
    assert_below(&blob, &[(0.5, (9.0, 0, 0)), (7.5, (2.0, 0, 14))]);
}

#[test]
fn every_invalid_blob_is_refused_for_its_reason() {
    let table = String::from_utf8(read("invalid.tsv")).unwrap();
    assert!(table.lines().count() > 30);
    for row in table.lines().skip(1).map(|row| Vec::from_iter(row.split('\t'))) {
        let code = match Blob::open_copy(&read(format!("invalid/{}", row[0]))).unwrap_err() {
            Error::NotABlob => "not-a-blob",
            Error::Truncated { .. } => "truncated",
            Error::TooLong { .. } => "too-long",
            Error::NewerVersion(_) => "newer-version",
            Error::Checksum { .. } => "checksum",
            Error::UnknownSection(_) => "unknown-section",
            Error::Section { .. } => "bad-section",
            Error::Invalid { .. } => "invalid",
            other => panic!("{other}"),
        };
        assert_eq!(code, row[1], "{}", row[0]);
    }
}
