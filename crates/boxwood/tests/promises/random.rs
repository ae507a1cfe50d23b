//! Every tracer against brute force, on random meshes and settings.

use crate::support::meshes::{self, Mesh};
use crate::support::oracle::{assert_agree, triangles};
use boxwood::build::{Axes, Method};
use boxwood::{Quality, Settings};
use fastrand::Rng;

pub(crate) fn settings(rng: &mut Rng) -> Settings {
    let mut settings =
        Settings::from([Quality::Fast, Quality::Balanced, Quality::Best][rng.usize(..3)]);
    if rng.bool() {
        settings.method =
            [Method::Median, Method::Morton, Method::Sah, Method::Sah][rng.usize(..4)];
        settings.split_budget = [0.0, 0.05, 1.0, 4.0][rng.usize(..4)];
        settings.reinsertion_rounds = [0, 1, 12][rng.usize(..3)];
        settings.axes = if rng.bool() { Axes::All } else { Axes::Longest };
        settings.bins = rng.u32(2..=64);
        settings.traversal_cost = [0.0, 0.125, 1.0, 300.0][rng.usize(..4)];
        settings.max_leaf = [1, 2, 8, 255][rng.usize(..4)];
        settings.max_depth = rng.u32(10..=64);
    }
    settings
}

fn agrees_with_brute_force(mesh: impl Fn(&mut Rng) -> Mesh) {
    let mut hits = 0;
    for seed in 0..24 {
        let rng = &mut Rng::with_seed(seed);
        let mesh = mesh(rng);
        let blob = mesh.build_with(settings(rng));
        hits +=
            assert_agree(&format!("seed {seed}"), &blob, &triangles(&mesh), &mesh.rays(rng, 500));
    }
    assert!(hits > 2000, "only {hits} rays were sure to hit");
}

#[test]
fn soups() {
    agrees_with_brute_force(|rng| {
        let count = 1 << rng.u8(..10);
        meshes::soup(rng, count)
    });
}

#[test]
fn soups_with_repeated_collapsed_and_non_finite_triangles() {
    agrees_with_brute_force(|rng| meshes::dirty_soup(rng, 400));
}

#[test]
fn sizes_from_tiny_to_huge() {
    agrees_with_brute_force(|rng| {
        let scale = 10f32.powi(rng.i32(-13..=13));
        meshes::ball(rng, 12, 0.3).moved(|point| point * scale)
    });
}

#[test]
fn meshes_far_from_the_origin() {
    agrees_with_brute_force(|rng| {
        let offset = crate::support::in_cube(rng) * 5e6;
        meshes::ball(rng, 16, 0.3).moved(|point| point * 40.0 + offset)
    });
}

#[test]
fn geometric_sizes_that_make_deep_trees() {
    agrees_with_brute_force(|rng| meshes::ladder(rng, 600));
}

#[test]
fn triangles_that_share_a_centroid() {
    agrees_with_brute_force(|rng| meshes::star(rng, 400));
}
