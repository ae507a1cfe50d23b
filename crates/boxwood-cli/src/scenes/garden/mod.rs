//! The demo's scene: four beds with boxwood hedges round a pool, inside a tall yew hedge.
//!
//! Every leaf is geometry. Each kind of plant is one mesh, instanced many times.

mod grounds;
mod model;
mod paint;
mod plants;

use crate::render::View;
use boxwood::Scene;
use boxwood::import::Object;
use glam::{Affine3A, DVec3, Quat, Vec2, Vec3};
use model::Model;
use std::f32::consts::FRAC_PI_2;

pub(crate) const VIEW: View = View {
    eye: Some(DVec3::new(0.0, 3.7, 11.6)),
    target: Some(DVec3::new(0.0, 0.95, 0.0)),
    up: DVec3::Y,
    fov: 34.0,
};
pub(crate) const SUN: Vec3 = Vec3::new(-1.0, 0.62, 0.42);

/// Distances from the garden's centre to a bed's hedges: the inner, the outer, and the curved one
/// by the pool.
const BED_NEAR: f32 = 1.15;
const BED_FAR: f32 = 5.2;
const BED_HOLLOW: f32 = 2.7;
/// The distance from the garden's centre to the tall hedge.
const WALL: f32 = 8.0;

pub(crate) fn grow() -> Scene {
    let mut garden = Garden(Scene::default());
    garden.0.materials = paint::materials();
    lay_paths(&mut garden);
    plant_beds(&mut garden);
    enclose(&mut garden);
    garden.0
}

fn lay_paths(garden: &mut Garden) {
    garden.plant(grounds::lawn(), [at(0.0, 0.0)]);
    let tile = WALL / 4.0;
    let tiles = grid(4).map(|cell| (cell + 0.5) * tile).map(|cell| at(cell.x, cell.y));
    garden.plant(grounds::gravel(tile), all_round(tiles));
    garden.plant(grounds::paving(1.9, WALL + 1.0), all_round([at(0.0, 0.0)]));
    garden.plant(grounds::pool(1.3), [at(0.0, 0.0)]);
}

fn plant_beds(garden: &mut Garden) {
    garden.plant(plants::bed(BED_NEAR, BED_FAR, BED_HOLLOW), all_round([at(0.0, 0.0)]));
    garden.plant(
        plants::ball(),
        all_round(both_sides(BED_NEAR, BED_FAR).chain([at(BED_FAR, BED_FAR)])),
    );
    let middle = Vec2::splat(3.55);
    garden.plant(plants::spiral(), all_round([at(middle.x, middle.y)]));

    let spots = grid(7).map(|cell| BED_NEAR + 0.52 + cell * 0.5);
    let spots =
        spots.filter(|spot| spot.length() > BED_HOLLOW + 0.4 && spot.distance(middle) > 0.5);
    let (inner, outer): (Vec<_>, Vec<_>) = spots.partition(|spot| spot.distance(middle) < 1.05);
    let bushes = |spots: Vec<Vec2>| spots.into_iter().map(|spot| jittered(spot.x, spot.y, 1.0));
    garden.plant(plants::roses(), all_round(bushes(inner).map(|at| at * scaled(1.05))));
    garden.plant(plants::lavender(), all_round(bushes(outer)));
}

fn enclose(garden: &mut Garden) {
    const PANEL: f32 = 3.6;
    let panels =
        [-1.5, -0.5, 0.5, 1.5].map(|step: f32| at(step * PANEL + 1.3 * step.signum(), -WALL));
    garden.plant(plants::yew_wall(PANEL + 0.2), far_sides(panels));
    garden.plant(plants::yew_arch(0.95), far_sides([at(0.0, -WALL)]));
    garden.plant(plants::standard(), [-2.2, 2.2].map(|x| at(x, 1.1 - WALL)));
    garden.plant(plants::cone(), [-6.5, 6.5].map(|x| at(x, 1.3 - WALL)));

    let avenue =
        (0..4).flat_map(|row| [-2.6, 2.6].map(|x| jittered(x, -11.0 - 4.5 * row as f32, 0.85)));
    garden.plant(plants::cypress(), avenue);
    let wood = grid(4).map(|cell| Vec2::new(7.5, -17.0) + cell * Vec2::new(5.5, -8.0));
    let wood =
        wood.flat_map(|spot| [jittered(spot.x, spot.y, 0.8), jittered(-spot.x, spot.y - 2.0, 0.8)]);
    let sunk = Affine3A::from_translation(Vec3::NEG_Y * 2.5);
    let distant = (-20..=20).map(|step| jittered(3.5 * step as f32, -70.0, 1.2) * sunk);
    garden.plant(plants::beech(), wood.chain(distant));
}

struct Garden(Scene);

impl Garden {
    fn plant(&mut self, model: Model, places: impl IntoIterator<Item = Affine3A>) {
        let mesh = model.mesh();
        let index = self.0.meshes.len();
        self.0.objects.extend(places.into_iter().map(|place| {
            let mut object = Object::new(index);
            object.name = mesh.name.clone();
            object.transform = place.to_cols_array_2d();
            object
        }));
        self.0.meshes.push(mesh);
    }
}

fn at(x: f32, z: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::new(x, 0.0, z))
}

fn scaled(scale: f32) -> Affine3A {
    Affine3A::from_scale(Vec3::splat(scale))
}

/// A transform with a random rotation and scale, seeded by its position, so that instances differ.
fn jittered(x: f32, z: f32, scale: f32) -> Affine3A {
    let mut random =
        fastrand::Rng::with_seed(u64::from(x.to_bits()) << 32 | u64::from(z.to_bits()));
    let turn = Affine3A::from_quat(Quat::from_rotation_y(4.0 * FRAC_PI_2 * random.f32()));
    at(x, z) * turn * scaled(scale * (0.85 + 0.3 * random.f32()))
}

fn both_sides(a: f32, b: f32) -> impl Iterator<Item = Affine3A> {
    [at(a, b), at(b, a)].into_iter()
}

fn grid(side: u8) -> impl Iterator<Item = Vec2> {
    (0..side).flat_map(move |x| (0..side).map(move |y| Vec2::new(x.into(), y.into())))
}

/// Repeats each transform in all four quarters of the garden.
fn all_round(places: impl IntoIterator<Item = Affine3A>) -> impl Iterator<Item = Affine3A> {
    turned(places, &[0.0, 1.0, 2.0, 3.0])
}

/// Repeats each transform from the back hedge on the left and right hedges too.
fn far_sides(places: impl IntoIterator<Item = Affine3A>) -> impl Iterator<Item = Affine3A> {
    turned(places, &[0.0, 1.0, 3.0])
}

fn turned(
    places: impl IntoIterator<Item = Affine3A>,
    quarters: &[f32],
) -> impl Iterator<Item = Affine3A> {
    places.into_iter().flat_map(move |place| {
        quarters.iter().map(move |quarters| Affine3A::from_rotation_y(quarters * FRAC_PI_2) * place)
    })
}
