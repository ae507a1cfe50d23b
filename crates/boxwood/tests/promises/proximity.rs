//! Closest points, overlaps and visitors, against brute force in `f64`.

use crate::support::oracle::{self, Triangle};
use crate::support::scenes::Scene;
use crate::support::tracers::cpus;
use crate::support::{in_cube, meshes};
use boxwood::build::Merge;
use boxwood::cpu::{Next, Primitive, Region, Visitor};
use boxwood::{Aabb, Blob, CpuTracer, Quality};
use fastrand::Rng;
use glam::{DVec3, Mat4, Vec3, Vec4, dvec3};

pub(crate) const MASK: u32 = 1;

/// How far a triangle is from a region, or below 0 if it reaches in.
type Gap = Box<dyn Fn(&Triangle) -> f64>;

/// Random scenes in every form, with some objects hidden from `MASK`, and the triangles of the rest.
pub(crate) fn scenes() -> impl Iterator<Item = (Rng, Blob<'static>, Vec<Triangle>)> {
    (0..18).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let mut scene = Scene::random(&mut rng, 14);
        scene.objects.iter_mut().skip(1).step_by(5).for_each(|object| object.mask = 2);
        let merge = [Merge::All, Merge::Unrepeated, Merge::None][seed as usize % 3];
        let blob = scene.build(crate::random::settings(&mut rng), merge);
        (rng, blob, scene.triangles(MASK))
    })
}

pub(crate) fn distance(&Triangle { corners: [a, b, c], .. }: &Triangle, point: DVec3) -> f64 {
    let normal = (b - a).cross(c - a).normalize();
    let is_over = [(a, b), (b, c), (c, a)]
        .iter()
        .all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0);
    let on_face = is_over.then(|| point - normal * normal.dot(point - a));
    let on_edges = [(a, b), (b, c), (c, a)].map(|(from, to)| {
        from.lerp(to, ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0))
    });
    on_edges.into_iter().chain(on_face).map(|on| on.distance(point)).fold(f64::INFINITY, f64::min)
}

fn assert_closest(cpu: CpuTracer<'_>, triangles: &[Triangle], points: &[Vec3], tolerance: f64) {
    let least = |point: &Vec3| {
        triangles.iter().map(|each| distance(each, point.as_dvec3())).reduce(f64::min)
    };
    let expected: Vec<_> = points.iter().map(|point| least(point).unwrap()).collect();
    for (name, cpu) in cpus(cpu) {
        for (&point, &least) in points.iter().zip(&expected) {
            let found = cpu.closest_point(point).unwrap();
            let is_it =
                |each: &&Triangle| (each.instance, each.number) == (found.instance, found.triangle);
            let [a, b, c] = triangles.iter().find(is_it).unwrap().corners;
            let weighed = a + (b - a) * f64::from(found.u) + (c - a) * f64::from(found.v);
            let errors = [
                f64::from(found.distance) - least,
                weighed.distance(point.as_dvec3()) - least,
                weighed.distance(Vec3::from(found.position).as_dvec3()),
            ];
            assert!(
                errors.iter().all(|error| error.abs() < tolerance),
                "{name}: {found:?}, {errors:?}"
            );
            let within = |radius: f64| {
                cpu.closest_point_within(point, radius as f32).map(|near| near.distance)
            };
            assert_eq!(
                [within(least - tolerance), within(least + tolerance)],
                [None, Some(found.distance)]
            );
        }
    }
}

#[test]
fn closest_points_agree_on_placed_and_merged_objects() {
    for (mut rng, blob, triangles) in scenes() {
        let points: Vec<_> = (0..100).map(|_| in_cube(&mut rng) * 5.0).collect();
        assert_closest(CpuTracer::new(&blob).unwrap().with_mask(MASK), &triangles, &points, 1e-5);
    }
}

#[test]
fn closest_points_agree_at_any_scale_and_on_dirty_meshes() {
    let rng = &mut Rng::with_seed(1);
    for scale in [1e-13, 1e-6, 1.0, 1e6, 1e13] {
        for mesh in
            [meshes::ball(rng, 12, 0.3), meshes::dirty_soup(rng, 300), meshes::star(rng, 600)]
        {
            let mesh = mesh.moved(|point| point * scale);
            let points: Vec<_> = (0..60).map(|_| in_cube(rng) * 2.0 * scale).collect();
            let blob = mesh.build_with(Quality::Best);
            let triangles = oracle::triangles(&mesh);
            assert_closest(
                CpuTracer::new(&blob).unwrap(),
                &triangles,
                &points,
                1e-5 * f64::from(scale),
            );
        }
    }
}

#[test]
fn bad_points_and_regions_and_empty_scenes_find_nothing() {
    let empty = meshes::Mesh::default();
    let ball = meshes::ball(&mut Rng::with_seed(1), 6, 0.0);
    for (_, cpu) in cpus(CpuTracer::new(&empty.build()).unwrap()) {
        assert_eq!(cpu.closest_point([0.0; 3]), None);
        assert!(cpu.instances_in(Region::sphere([0.0; 3], f32::INFINITY)).is_empty());
    }
    for (_, cpu) in cpus(CpuTracer::new(&ball.build()).unwrap()) {
        for (point, radius) in [(f32::NAN, 9.0), (f32::INFINITY, 9.0), (0.0, -9.0), (0.0, f32::NAN)]
        {
            assert_eq!(cpu.closest_point_within([point; 3], radius), None);
            assert!(cpu.triangles_in(Region::sphere([point; 3], radius)).is_empty());
        }
        assert!(cpu.closest_point([3e38, 0.0, 0.0]).is_some());
        for nothing in
            [Aabb::EMPTY, Aabb::new([0.8; 3], [-0.8; 3]), Aabb::new([f32::NAN; 3], [9.0; 3])]
        {
            assert!(cpu.triangles_in(nothing).is_empty());
        }
        let all = Aabb::new([f32::NEG_INFINITY; 3], [f32::INFINITY; 3]);
        assert_eq!(cpu.triangles_in(all).len(), oracle::triangles(&ball).len());
    }
}

/// How far apart a triangle and a convex solid of eight corners are along the best separating axis.
fn separation(triangle: &Triangle, solid: [DVec3; 8]) -> f64 {
    let [a, b, c] = triangle.corners;
    let own = [b - a, c - b, a - c];
    let edges: Vec<_> =
        (0..8).flat_map(|at| [1, 2, 4].map(|bit| solid[at | bit] - solid[at])).collect();
    let normals = [0, 7].into_iter().flat_map(|at| {
        [(1, 2), (2, 4), (4, 1)]
            .map(|(x, y)| (solid[at ^ x] - solid[at]).cross(solid[at ^ y] - solid[at]))
    });
    let crossed = edges.iter().flat_map(|edge| own.map(|side| side.cross(*edge)));
    let axes =
        normals.chain(crossed).chain([own[0].cross(own[1])]).filter_map(DVec3::try_normalize);
    let gap = |axis: DVec3| {
        let top = |points: &[DVec3], axis: DVec3| {
            points.iter().map(|at| at.dot(axis)).fold(f64::MIN, f64::max)
        };
        -(top(&triangle.corners, axis) + top(&solid, -axis))
            .min(top(&solid, axis) + top(&triangle.corners, -axis))
    };
    axes.map(gap).fold(f64::MIN, f64::max)
}

#[test]
fn overlaps_agree_for_boxes_spheres_and_frustums() {
    let mut found = [0; 3];
    for (mut rng, blob, triangles) in scenes() {
        let cpu = CpuTracer::new(&blob).unwrap().with_mask(MASK);
        for round in 0..12 {
            let center = in_cube(&mut rng) * 2.0;
            let mut reach = in_cube(&mut rng).abs() * 2.0 + 0.1;
            let unit = |at: usize| dvec3((at & 1) as f64, (at >> 1 & 1) as f64, (at >> 2) as f64);
            let (region, gap): (Region, Gap) = match round % 3 {
                0 => {
                    // One box in four has no thickness.
                    reach.y *= round as f32 / 9.0;
                    let min = center - reach;
                    let max = center + reach;
                    let extent = (max - min).as_dvec3().max(DVec3::splat(1e-9));
                    let solid = std::array::from_fn(|at| min.as_dvec3() + unit(at) * extent);
                    (Aabb::new(min, max).into(), Box::new(move |each| separation(each, solid)))
                }
                1 => {
                    let gap =
                        move |each: &_| distance(each, center.as_dvec3()) - f64::from(reach.x);
                    (Region::sphere(center, reach.x), Box::new(gap))
                }
                _ => {
                    let depth = [Vec4::new(0.0, 0.0, -1.25, -1.0), Vec4::new(0.0, 0.0, -1.25, 0.0)];
                    let lens = Mat4::from_cols(Vec4::X * 2.0, Vec4::Y * 3.0, depth[0], depth[1]);
                    let turn = Mat4::from_axis_angle(reach.normalize(), rng.f32() * 6.0);
                    let matrix = lens * turn * Mat4::from_translation(center);
                    let clip = |at| unit(at) * dvec3(2.0, 2.0, 1.0) - dvec3(1.0, 1.0, 0.0);
                    let solid = std::array::from_fn(|at| {
                        matrix.as_dmat4().inverse().project_point3(clip(at))
                    });
                    (
                        Region::frustum(matrix.to_cols_array_2d()),
                        Box::new(move |each| separation(each, solid)),
                    )
                }
            };
            let listed = cpu.triangles_in(region);
            let mut seen = 0;
            for triangle in &triangles {
                let is_listed = listed.contains(&(triangle.instance, triangle.number));
                let gap = gap(triangle);
                let near = if round == 0 { (0.0..1e-5).contains(&gap) } else { gap.abs() < 1e-5 };
                assert!(is_listed == (gap < 0.0) || near, "{region:?}: {gap}, listed: {is_listed}");
                seen += usize::from(is_listed);
            }
            assert!(seen == listed.len() && listed.is_sorted());
            let mut instances: Vec<_> = listed.iter().map(|found| found.0).collect();
            instances.dedup();
            assert_eq!(cpu.instances_in(region), instances);
            found[round % 3] += seen;
        }
    }
    assert!(found.iter().all(|&count| count > 300), "{found:?}");
}

/// Finds the highest corner, highest boxes first.
struct Summit {
    height: f32,
    seen: usize,
    then: Next,
}

impl Visitor for Summit {
    fn rank(&mut self, bounds: Aabb) -> Option<f32> {
        Some(-bounds.max[1])
    }

    fn limit(&self) -> f32 {
        -self.height
    }

    fn primitive(&mut self, primitive: &Primitive) -> Next {
        self.height = primitive.corners.unwrap().iter().map(|at| at[1]).fold(self.height, f32::max);
        self.seen += 1;
        self.then
    }
}

#[test]
fn a_visitor_can_order_prune_and_stop_the_walk() {
    let mut seen = 0;
    let mut all = 0;
    for (_, blob, triangles) in scenes() {
        let cpu = CpuTracer::new(&blob).unwrap().with_mask(MASK);
        let [whole, stopped] = [Next::Continue, Next::Stop].map(|then| {
            let mut summit = Summit { height: f32::MIN, seen: 0, then };
            cpu.visit(&mut summit);
            summit
        });
        let highest =
            triangles.iter().flat_map(|each| each.corners).map(|at| at.y).fold(f64::MIN, f64::max);
        assert!((f64::from(whole.height) - highest).abs() < 1e-5 && stopped.seen == 1);
        seen += whole.seen;
        all += triangles.len();
    }
    assert!(4 * seen < all, "{seen} of {all}");
}

#[test]
fn a_box_that_rests_on_a_floor_touches_it() {
    let rng = &mut Rng::with_seed(2);
    for height in [0.1, 3.0, -7e3] {
        let floor = meshes::terrain(&[-10.0, 10.0], &[-10.0, 10.0], || height);
        let cpu = CpuTracer::shared(floor.build().into_owned()).unwrap();
        for size in [Vec3::ONE, Vec3::new(1.0, 0.0, 1.0)].repeat(500) {
            let corner = (in_cube(rng) * 8.0).with_y(height);
            assert_eq!(cpu.instances_in(Aabb::new(corner, corner + size)), [0], "{corner}, {size}");
        }
        assert!(cpu.triangles_in(Region::frustum([[0.0; 4]; 4])).is_empty());
        assert!(std::thread::spawn(move || cpu.closest_point([0.0; 3])).join().unwrap().is_some());
    }
}
