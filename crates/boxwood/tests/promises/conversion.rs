//! Large trees are converted to the wide layouts in pieces, on all cores. No caller can tell.

use crate::support::meshes::{self, Mesh};
use crate::support::oracle::{assert_agree, triangles};
use crate::support::scenes::Scene;
use boxwood::build::Merge;
use boxwood::format::Error;
use boxwood::format::gpu::{Layout, Limits, Packed, Packer};
use boxwood::{Builder, Geometry, Quality, Settings};
use fastrand::Rng;
use glam::Vec3;

/// A ball with a floor of two huge triangles, which become leaves right under the root.
fn ball_on_a_floor(rng: &mut Rng) -> Mesh {
    let corner = |x: f32, z: f32| Vec3::new(9.0 * x, -1.5, 9.0 * z);
    let floor =
        [1.0, -1.0].map(|side| [corner(side, side), corner(-side, -side), corner(side, -side)]);
    Mesh::of(meshes::ball(rng, 80, 0.2).corners().chain(floor))
}

/// The contents of each buffer, by the steps that the manual gives.
fn uploaded(packed: &Packed<'_>) -> Vec<Vec<u8>> {
    let buffers = packed.buffers().into_iter().map(|buffer| {
        let mut bytes = vec![0; buffer.size as usize];
        for (offset, run) in buffer.writes {
            bytes[offset as usize..][..run.len()].copy_from_slice(run);
        }
        bytes
    });
    buffers.collect()
}

#[test]
fn trees_of_many_treelets_agree_with_brute_force_whatever_their_leaves() {
    let rng = &mut Rng::with_seed(1);
    let mesh = ball_on_a_floor(rng);
    let rays = mesh.rays(rng, 300);
    for (quality, traversal_cost, max_leaf) in
        [(Quality::Best, 1.0, 8), (Quality::Balanced, 1.0, 1), (Quality::Balanced, 3.0, 255)]
    {
        let mut settings = Settings::from(quality);
        settings.traversal_cost = traversal_cost;
        settings.max_leaf = max_leaf;
        let blob = mesh.build_with(settings);
        assert!(blob.sections().nodes.len() > 4096, "{blob:?}");
        assert!(assert_agree("treelets", &blob, &triangles(&mesh), &rays) > 100);
    }
}

#[test]
fn a_packer_writes_every_byte_as_packed_has_it_on_any_number_of_threads() {
    let rng = &mut Rng::with_seed(2);
    let mut scene = Scene::random(rng, 6);
    scene.meshes[0] = ball_on_a_floor(rng);
    let blob = scene.build(Quality::Best, Merge::None);
    let pools =
        [1, 5].map(|count| rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap());
    let mut counts = Vec::new();
    for layout in [Layout::Wide, Layout::Binary, Layout::Escape] {
        for binding_bytes in [128 << 20, 256 << 10] {
            let mut limits = Limits::default();
            limits.binding_bytes = binding_bytes;
            let expected =
                uploaded(&pools[0].install(|| Packed::new(&blob, layout, limits)).unwrap());
            let packer = pools[1].install(|| Packer::new(&blob, layout, limits)).unwrap();
            let sizes = packer.buffer_sizes();
            let mut buffers: Vec<_> = sizes.iter().map(|&size| vec![0xab; size as usize]).collect();
            pools[1]
                .install(|| packer.write(buffers.iter_mut().map(Vec::as_mut_slice).collect()))
                .unwrap();
            assert!(buffers == expected, "{layout:?}, {binding_bytes}");
            assert_eq!(packer.write(vec![&mut [0u8; 16][..]]), Err(Error::BufferSizes));
            counts.push(sizes.len());
        }
    }
    assert!(counts.contains(&2) && counts.contains(&4), "{counts:?}");
}

#[test]
fn boxes_without_area_still_fill_their_nodes() {
    let points: Vec<_> =
        (0..4096).map(|x| boxwood::Aabb::new([x as f32, 0.0, 0.0], [x as f32, 0.0, 0.0])).collect();
    let mut settings = Settings::default();
    settings.max_leaf = 1;
    settings.method = boxwood::build::Method::Median;
    let blob = Builder::new(settings).build(Geometry::boxes(&points).unwrap()).unwrap();
    let packed = Packed::new(&blob, Layout::Wide, Limits::default()).unwrap();
    // A full BVH4 over 4^6 leaves has 1,365 nodes of 112 bytes.
    assert_eq!(packed.buffers()[0].size, 1365 * 112);
}
