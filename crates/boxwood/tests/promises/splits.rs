//! Trees that cut triangles, against those that do not.

use crate::support::in_cube;
use crate::support::meshes::Mesh;
use boxwood::{CpuTracer, Hit, Quality, Ray, RayQuery, Settings};
use fastrand::Rng;
use glam::Vec3;

/// Long, thin triangles in all directions, and some that lie in a plane of the axes.
fn straws(rng: &mut Rng, count: usize) -> Mesh {
    Mesh::of((0..count).map(|index| {
        let start = in_cube(rng);
        let end = in_cube(rng);
        let corners = [start, end, end + in_cube(rng) * 0.02];
        corners.map(|corner| if index % 4 == 0 { corner.with_y(0.25) } else { corner })
    }))
}

#[test]
fn cuts_stay_within_their_budget_and_lower_the_cost() {
    let mesh = straws(&mut Rng::with_seed(1), 3000);
    let costs = [0.0, 0.1, 1.0, 4.0].map(|budget| {
        let mut settings = Settings::default();
        settings.split_budget = budget;
        let blob = mesh.build_with(settings);
        let extra = blob.sections().order.len() - 3000;
        assert!(
            extra as f32 <= 3000.0 * budget && (extra > 0) == (budget > 0.0),
            "{budget}: {extra}"
        );
        assert_eq!(blob.mesh(0).unwrap().is_split(), budget > 0.0);
        assert_eq!(blob.bounds(), mesh.build().bounds());
        blob.sah_cost()
    });
    assert!(costs.is_sorted_by(|a, b| a > b), "{costs:?}");
}

/// The triangle test knows nothing of the tree, so only a tie may differ.
#[test]
fn a_split_tree_finds_what_an_unsplit_one_does_with_any_filter() {
    let rng = &mut Rng::with_seed(2);
    for (scale, offset) in [(1.0, 0.0), (1e-11, 0.0), (1e11, 0.0), (50.0, 1e5)] {
        let mesh = straws(rng, 500).moved(|point| point * scale + offset);
        let mut rays = mesh.rays(rng, 5000);
        for [a, b, _] in mesh.corners() {
            let direction = Vec3::AXES[rng.usize(..3)] * scale;
            rays.extend([0.25, 0.5].map(|at| Ray::new(a.lerp(b, at) - direction, direction)));
        }
        for filter in [|_: &Hit| true, |hit: &Hit| hit.u > 0.5 || hit.triangle.is_multiple_of(3)] {
            let [whole, cut] = [Quality::Balanced, Quality::Best].map(|quality| {
                let blob = mesh.build_with(quality);
                CpuTracer::new(&blob).unwrap().with_filter(filter).trace(&rays, RayQuery::CLOSEST)
            });
            assert!(whole.iter().filter(|hit| hit.is_hit()).count() > 1000);
            for ((whole, cut), ray) in whole.iter().zip(cut).zip(&rays) {
                let close =
                    whole.t == cut.t || (whole.t - cut.t).abs() <= 1e-5 * whole.t.min(cut.t);
                assert!(close, "{ray:?}: {whole:?}, but {cut:?}");
            }
        }
    }
}
