//! The wide layout stores triangles in pairs, with their corners turned. No caller can tell.

use crate::support::meshes::{self, Mesh};
use crate::support::oracle::{assert_agree, triangles};
use crate::support::{in_cube, tracers};
use boxwood::{Quality, Settings};
use fastrand::Rng;

#[test]
fn weights_follow_the_corners_however_each_triangle_is_turned() {
    let rng = &mut Rng::with_seed(1);
    let mut ball = meshes::ball(rng, 14, 0.3);
    ball.triangles.iter_mut().for_each(|triangle| triangle.rotate_left(rng.usize(..3)));
    ball.triangles.iter_mut().step_by(7).for_each(|triangle| triangle.reverse());
    let rays = ball.rays(rng, 2000);
    for (traversal_cost, max_leaf) in [(1.0, 8), (300.0, 255)] {
        let mut settings = Settings::from(Quality::Best);
        settings.traversal_cost = traversal_cost;
        settings.max_leaf = max_leaf;
        assert!(assert_agree("turned", &ball.build_with(settings), &triangles(&ball), &rays) > 500);
    }
}

#[test]
fn a_ray_through_both_halves_of_a_fold_finds_the_nearer() {
    let rng = &mut Rng::with_seed(2);
    let fold = |_| {
        let [a, b, c] = [(); 3].map(|()| in_cube(rng));
        [[a, b, c], [a, c, b + in_cube(rng) * 0.1]]
    };
    let folds = Mesh::of((0..12).flat_map(fold));
    assert!(
        assert_agree("folds", &folds.build(), &triangles(&folds), &folds.rays(rng, 3000)) > 500
    );
}

#[test]
fn a_grid_takes_less_room_than_as_many_lone_triangles() {
    let lines: Vec<_> = (0..=32).map(|line| line as f32).collect();
    let meshes =
        [meshes::terrain(&lines, &lines, || 0.0), meshes::soup(&mut Rng::with_seed(3), 2048)];
    let [grid, soup] =
        meshes.map(|mesh| tracers::kernels(&mesh.build()).next().unwrap().1.scene_bytes());
    assert!(3 * grid < 2 * soup, "{grid} and {soup}");
}
