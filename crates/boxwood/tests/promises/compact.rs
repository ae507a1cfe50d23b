//! A compact blob loses nothing, and a damaged one is refused.

use crate::support::scenes::Scene;
use crate::support::{data, meshes};
use boxwood::build::Merge;
use boxwood::format::{Description, Error};
use boxwood::{Aabb, Blob, Builder, Geometry, Quality, Settings};
use fastrand::Rng;

/// Where the one section of a compact file starts, with its five counts.
const BODY: usize = 256;

/// Returns the compact bytes.
#[track_caller]
fn assert_nothing_is_lost(blob: &Blob<'_>) -> Vec<u8> {
    let compact = blob.to_compact_bytes();
    assert!(Blob::open(&compact).unwrap().to_bytes() == blob.to_bytes(), "{blob:?}");
    compact
}

fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let checksum = crc32fast::hash(&bytes[16..]);
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

#[test]
fn every_kind_of_scene_comes_back_to_the_bit() {
    let rng = &mut Rng::with_seed(1);
    let mut deformable = Settings::default();
    deformable.deformable = true;
    for settings in
        [Quality::Fast.into(), Quality::Balanced.into(), Quality::Best.into(), deformable]
    {
        let mut dirty = meshes::dirty_soup(rng, 300);
        dirty.positions[..3].copy_from_slice(&[
            [-0.0; 3],
            [1e-42, -0.0, 1.0],
            [f32::from_bits(!7); 3],
        ]);
        assert_nothing_is_lost(&dirty.build_with(settings));
        for merge in [Merge::All, Merge::Unrepeated, Merge::None] {
            let blob = Scene::random(rng, 12).build(settings, merge);
            let names = Description { names: vec!["ç"; 12], settings: vec![("key", "value")] };
            let blob = blob.with_description(&names).with_origin([5e6, 0.0, -0.25]).unwrap();
            let blob = blob.with_app_section(b"navm", vec![7; 300_000]).unwrap();
            assert_nothing_is_lost(&blob);
            assert_nothing_is_lost(&blob.without_geometry());
        }
    }
    let boxes = [Aabb::new([0.0; 3], [1.0; 3]), Aabb::EMPTY, Aabb::new([-9.0; 3], [0.5; 3])];
    assert_nothing_is_lost(&Builder::default().build(Geometry::boxes(&boxes).unwrap()).unwrap());
    assert_nothing_is_lost(&Blob::new(Default::default()).unwrap());
}

#[test]
fn trees_that_cross_blocks_come_back_with_boxes_that_no_refit_gives() {
    let rng = &mut Rng::with_seed(2);
    let mut scene = Scene::random(rng, 8);
    scene.meshes[..2].fill_with(|| meshes::soup(rng, 30_000));
    let mut sections = scene.build(Quality::Fast, Merge::None).into_sections();
    assert!(sections.nodes.len() > 1 << 15);
    for node in sections.nodes.to_mut().iter_mut().filter(|_| rng.bool()) {
        node.min[1] =
            [f32::MIN, node.min[1] - 0.01, node.min[1].next_down()][node.index as usize % 3];
        node.max[2] = node.max[2].max(-0.0);
    }
    let blob = Blob::new(sections).unwrap();
    let compact = assert_nothing_is_lost(&blob);
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    assert!(one_thread.install(|| blob.to_compact_bytes()) == compact);
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn a_real_scene_takes_a_tenth_of_its_plain_size() {
    let blob = boxwood::load(data("scenes/kitchen.ply")).unwrap().blob;
    assert!(10 * assert_nothing_is_lost(&blob).len() < blob.to_bytes().len());
}

#[test]
fn it_opens_at_any_address() {
    let mesh = meshes::soup(&mut Rng::with_seed(3), 50);
    let shifted = [&[0], &mesh.build().to_compact_bytes()[..]].concat();
    assert!(Blob::open(&shifted[1..]).unwrap().to_bytes() == mesh.build().to_bytes());
}

#[test]
fn even_the_most_regular_scene_unpacks_to_256_times_its_file_at_most() {
    let corners = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let triangles = vec![[0u32, 1, 2]; 100_000];
    let blob = Builder::default().build(Geometry::indexed(&corners, &triangles).unwrap()).unwrap();
    let ratio = blob.to_bytes().len() / assert_nothing_is_lost(&blob).len();
    assert!((240..=256).contains(&ratio), "{ratio}");
}

#[test]
fn false_counts_are_refused_before_memory_is_taken() {
    let compact = meshes::soup(&mut Rng::with_seed(4), 50).build().to_compact_bytes();
    for field in 0..5 {
        for count in [256 * compact.len() as u64 + 1, 1 << 40, 1 << 62, u64::MAX] {
            let mut bytes = compact.clone();
            bytes[BODY + 8 * field..][..8].copy_from_slice(&count.to_le_bytes());
            let error = Blob::open_owned(resealed(bytes)).unwrap_err();
            assert!(error.to_string().contains("more than 256 times"), "{error}");
        }
    }
}

#[test]
fn a_change_to_any_byte_is_refused_or_still_gives_a_valid_blob() {
    let rng = &mut Rng::with_seed(5);
    let compact = meshes::star(rng, 20).build_with(Quality::Best).to_compact_bytes();
    let mut refused = 0;
    for at in 0..compact.len() {
        let mut bytes = compact.clone();
        bytes[at] ^= 1 << rng.u8(..8);
        assert!(Blob::open(&bytes).is_err(), "{at}");
        assert!(matches!(Blob::open(&compact[..at]), Err(Error::Truncated { .. })), "{at}");
        match Blob::open_owned(resealed(bytes)) {
            Ok(blob) => _ = Blob::open(&blob.to_bytes()).unwrap(),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 200, "{refused}");
}
