//! What every built tree keeps to.

use crate::support::meshes::{self, Mesh};
use boxwood::build::{Error, Method};
use boxwood::format::Node;
use boxwood::{Aabb, Blob, Builder, Geometry, Quality, Settings};
use fastrand::Rng;
use glam::Vec3;
use std::ops::ControlFlow;
use std::sync::Mutex;

pub(crate) const PRESETS: [Quality; 3] = [Quality::Fast, Quality::Balanced, Quality::Best];

fn limits(quality: Quality, max_depth: u32, max_leaf: u32) -> Settings {
    let mut settings = Settings::from(quality);
    settings.max_depth = max_depth;
    settings.max_leaf = max_leaf;
    settings
}

/// The depth and the largest leaf, found from the nodes alone.
fn measure(blob: &Blob<'_>) -> (u32, u32) {
    fn below(nodes: &[Node], at: usize) -> (u32, u32) {
        if nodes[at].is_leaf() {
            return (0, nodes[at].count);
        }
        let left = below(nodes, at + 1);
        let right = below(nodes, nodes[at].index as usize);
        (1 + left.0.max(right.0), left.1.max(right.1))
    }
    below(blob.mesh(0).unwrap().tree().nodes(), 0)
}

#[test]
fn the_depth_cap_and_the_leaf_limit_both_hold() {
    let rng = &mut Rng::with_seed(1);
    let identical = Mesh::of([[Vec3::X, Vec3::Y, Vec3::Z]; 4096]);
    for mesh in
        [meshes::ladder(rng, 4096), meshes::star(rng, 4096), meshes::soup(rng, 4096), identical]
    {
        for quality in PRESETS {
            // The first three leave no room to spare.
            for (max_depth, max_leaf) in
                [(12, 1), (9, 8), (5, 128), (13, 1), (11, 3), (30, 8), (64, 1), (64, 255)]
            {
                let (depth, leaf) = measure(&mesh.build_with(limits(quality, max_depth, max_leaf)));
                assert!(
                    depth <= max_depth && leaf <= max_leaf,
                    "{quality:?} {max_depth} {max_leaf}: {depth} {leaf}"
                );
            }
        }
    }
}

#[test]
fn a_cap_too_small_names_the_smallest_that_works() {
    for (count, max_leaf, needed) in [(2, 1, 1), (64, 8, 3), (65, 8, 4), (1000, 3, 9)] {
        let mesh = meshes::soup(&mut Rng::with_seed(2), count);
        let error =
            Builder::new(limits(Quality::Balanced, needed - 1, max_leaf)).build(mesh.geometry());
        assert_eq!(
            error.unwrap_err(),
            Error::DepthCap { count, what: "triangle", max_depth: needed - 1, max_leaf, needed }
        );
        assert_eq!(
            measure(&mesh.build_with(limits(Quality::Balanced, needed, max_leaf))).0,
            needed
        );
    }
}

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let mesh = meshes::dirty_soup(&mut Rng::with_seed(3), 120_000);
    for quality in PRESETS {
        let [one, three, eight] = [1, 3, 8].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| mesh.build_with(quality).to_bytes())
        });
        assert!(one == three && one == eight, "{quality:?}");
    }
}

#[test]
fn no_box_holds_a_negative_zero() {
    let mesh = meshes::dirty_soup(&mut Rng::with_seed(4), 500);
    for quality in PRESETS {
        let blob = mesh.build_with(quality);
        let planes: Vec<_> =
            blob.sections().nodes.iter().flat_map(|node| [node.min[2], node.max[2]]).collect();
        assert!(
            planes.contains(&0.0)
                && planes.iter().all(|plane| plane.to_bits() != (-0f32).to_bits())
        );
    }
}

#[test]
fn coordinates_at_the_ends_of_f32_build_a_valid_tree() {
    let rng = &mut Rng::with_seed(5);
    let values = [f32::MAX, f32::MIN, 1e20, -3.0, 0.0, 1e-45, -1e-39, 1e-20];
    let mesh = Mesh::of(
        (0..3000).map(|_| [(); 3].map(|()| [(); 3].map(|()| values[rng.usize(..8)]).into())),
    );
    for quality in PRESETS {
        assert!(measure(&mesh.build_with(quality)).0 <= 30);
    }
}

#[test]
fn better_settings_cost_less_at_any_scale() {
    let mut median = Settings::default();
    median.method = Method::Median;
    let costs = [1e-18, 1.0, 1e18].map(|scale| {
        let mesh = meshes::soup(&mut Rng::with_seed(6), 5000).moved(|point| point * scale);
        [median, Quality::Fast.into(), Quality::Balanced.into(), Quality::Best.into()]
            .map(|s| mesh.build_with(s).sah_cost())
    });
    for [median, fast, balanced, best] in costs {
        assert!(best < balanced && balanced < fast && balanced < 0.8 * median, "{costs:?}");
        assert!((balanced / costs[1][2] - 1.0).abs() < 0.01, "{costs:?}");
    }
}

#[test]
fn boxes_build_with_their_numbers_and_the_stated_cost() {
    let cube = |x: f32| Aabb::new([x, 0.0, 0.0], [x + 1.0, 1.0, 1.0]);
    let boxes = [cube(9.0), Aabb::EMPTY, cube(0.0), cube(f32::NAN), cube(0.0)];
    let blob = Builder::default().build(Geometry::boxes(&boxes).unwrap()).unwrap();
    assert_eq!(blob.mesh(0).unwrap().tree().order(), [0, 2, 4]);
    assert_eq!((blob.triangle_count(), blob.unhittable_count()), (5, 2));
    assert_eq!(blob.bounds(), Some(Aabb::new([0.0; 3], [10.0, 1.0, 1.0])));
    assert_eq!(blob.sah_cost(), (42.0 + 2.0 * 6.0 + 6.0) / 42.0);
}

#[test]
fn every_form_of_vertices_and_indices_gives_the_same_blob() {
    let mesh = meshes::soup(&mut Rng::with_seed(7), 50);
    let short: Vec<u16> = (0..150).collect();
    let interleaved: Vec<f32> =
        mesh.positions.iter().flat_map(|&[x, y, z]| [9.0, x, y, z, 9.0]).collect();
    for geometry in [
        Geometry::indexed(&mesh.positions, mesh.triangles.as_flattened()),
        Geometry::indexed(&mesh.positions, &short),
        Geometry::indexed(&mesh.positions, short.as_chunks::<3>().0),
        Geometry::strided(bytemuck::cast_slice(&interleaved[1..]), 20, &short),
        Geometry::unindexed(&mesh.positions),
    ] {
        assert!(
            Builder::default().build(geometry.unwrap()).unwrap().to_bytes()
                == mesh.build().to_bytes()
        );
    }
}

#[test]
fn bad_input_is_named() {
    let three = [[0.0; 3]; 3];
    let error = Geometry::indexed(&three, &[0u32, 1, 2, 2, 3, 0]).unwrap_err();
    assert_eq!(error.to_string(), "triangle 1 uses vertex 3, but there are 3");
    assert_eq!(Geometry::indexed(&three, &[0u16, 1]).unwrap_err(), Error::PartialTriangle(2));
    for (bytes, stride) in [(36, 0), (36, 8), (40, 16)] {
        assert_eq!(
            Geometry::strided(&vec![0; bytes], stride, &[0u16; 3]).unwrap_err(),
            Error::Stride { bytes, stride }
        );
    }
    type Spoil = fn(&mut Settings);
    let spoilers: [(&str, Spoil); _] = [
        ("bins", |s| s.bins = 1),
        ("max_leaf", |s| s.max_leaf = 0),
        ("max_leaf", |s| s.max_leaf = 256),
        ("max_depth", |s| s.max_depth = 65),
        ("traversal_cost", |s| s.traversal_cost = f32::NAN),
        ("split_budget", |s| s.split_budget = f32::NAN),
        ("reinsertion_rounds", |s| s.reinsertion_rounds = 65),
        ("intersection_cost", |s| s.intersection_cost = 0.0),
    ];
    for (setting, spoil) in spoilers {
        let mut settings = Settings::default();
        spoil(&mut settings);
        let error = Builder::new(settings).build(Geometry::default()).unwrap_err();
        assert!(matches!(error, Error::Setting { name, .. } if name == setting));
    }
}

#[test]
fn progress_rises_to_one_and_can_cancel() {
    let mesh = meshes::dirty_soup(&mut Rng::with_seed(8), 60_000);
    for (quality, stop_at) in
        PRESETS.into_iter().flat_map(|quality| [(quality, 0.4), (quality, 2.0)])
    {
        let reports = Mutex::new(Vec::new());
        let result = Builder::new(quality)
            .on_progress(|done| {
                reports.lock().unwrap().push(done);
                if done < stop_at { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
            .build(mesh.geometry());
        let reports = reports.into_inner().unwrap();
        assert!(reports.is_sorted());
        assert_eq!(result.err(), (stop_at < 1.0).then_some(Error::Cancelled));
        assert_eq!(reports.last() == Some(&1.0), stop_at > 1.0);
    }
}

#[test]
fn progress_follows_reinsertion_and_the_top_level() {
    let mesh = meshes::soup(&mut Rng::with_seed(9), 20_000);
    let place = |x| {
        (x, boxwood::build::Object::new(0, boxwood::Transform::translation([x as f32, 0.0, 0.0])))
    };
    let reports = Mutex::new(vec![0.0]);
    let builder = Builder::new(Quality::Best).on_progress(|done| {
        reports.lock().unwrap().push(done);
        ControlFlow::Continue(())
    });
    let assert_smooth = || {
        let seen = std::mem::replace(&mut *reports.lock().unwrap(), vec![0.0]);
        assert!(
            seen.windows(2).all(|pair| pair[1] - pair[0] < 0.2) && seen.last() == Some(&1.0),
            "{seen:?}"
        );
    };
    let asset = builder.build(mesh.geometry()).unwrap();
    assert_smooth();
    builder.assemble(&[&asset], (0..20_000).map(place)).unwrap();
    assert_smooth();
    let cancelled = Builder::default().on_progress(|_| ControlFlow::Break(()));
    assert_eq!(cancelled.assemble(&[&asset], (0..9).map(place)).err(), Some(Error::Cancelled));
}

#[test]
fn the_cap_that_an_error_names_has_room_for_the_top_level_too() {
    let mesh = meshes::soup(&mut Rng::with_seed(1), 100);
    let place =
        |x| boxwood::build::Object::new(0, boxwood::Transform::translation([x as f32, 0.0, 0.0]));
    let objects: Vec<_> = (0..1000).map(place).collect();
    let build = |cap| {
        Builder::new(limits(Quality::Balanced, cap, 8)).build_scene(&[mesh.geometry()], &objects)
    };
    let error =
        Error::DepthCap { count: 1000, what: "object", max_depth: 2, max_leaf: 1, needed: 10 };
    assert_eq!(build(2).unwrap_err(), error);
    assert_eq!(build(10).unwrap().max_depth(), 10);
}
