//! Filters and custom primitives, in Rust and in WGSL.

use crate::instances::MERGES;
use crate::support::oracle::Oracle;
use crate::support::scenes::{self, Scene};
use crate::support::tracers::{GPU, cpus, kernels};
use crate::support::{in_cube, meshes};
use boxwood::build::Object;
use boxwood::gpu::{Error, Hooks};
use boxwood::{
    Aabb, Blob, Builder, CpuTracer, Geometry, Hit, Quality, Ray, RayQuery, Tracer, Transform, wgpu,
};
use fastrand::Rng;
use glam::{Affine3A, Vec3};
use pollster::block_on;

/// Each tracer's name and hits.
fn trace_hooked(
    cpu: &CpuTracer<'_>,
    blob: &Blob<'_>,
    hooks: &Hooks,
    rays: &[Ray],
) -> Vec<(&'static str, Vec<Hit>)> {
    let trace = async |tracer: Tracer| {
        tracer.with_hooks(hooks.clone()).await?.trace(rays, RayQuery::CLOSEST).await
    };
    let gpu =
        kernels(blob).map(|(kernel, tracer)| (kernel.name(), block_on(trace(tracer)).unwrap()));
    gpu.chain(cpus(cpu.clone()).map(|(name, cpu)| (name, cpu.trace(rays, RayQuery::CLOSEST))))
        .collect()
}

#[test]
fn a_filter_hides_hits_except_on_opaque_objects() {
    let rng = &mut Rng::with_seed(1);
    let mut scene = Scene::random(rng, 16);
    scene.objects.iter_mut().step_by(3).for_each(|object| object.opaque = true);
    let rays = scene.rays(rng, 1000);
    let mut triangles = scene.triangles(u32::MAX);
    triangles.retain(|triangle| {
        triangle.instance % 3 == 0 || (triangle.instance + triangle.number) % 2 == 0
    });
    let oracle = Oracle::new(&triangles, &rays, None);
    assert!(oracle.certain_hits() > 300);

    let hooks = Hooks::new().with_filter(
        "fn bxw_filter(hit: BxwHit) -> bool { return (hit.instance + hit.triangle) % 2u == 0u; }",
    );
    for merge in &MERGES[..2] {
        let blob = scene.build(Quality::Best, *merge);
        let cpu = CpuTracer::new(&blob)
            .unwrap()
            .with_filter(|hit| (hit.instance + hit.triangle) % 2 == 0);
        for (name, hits) in trace_hooked(&cpu, &blob, &hooks, &rays) {
            oracle.check(&format!("{merge:?}, {name}"), &hits, RayQuery::CLOSEST);
        }
    }
}

/// Where a ray enters a sphere, given as its centre and radius.
fn sphere(ray: &Ray, [x, y, z, radius]: [f32; 4]) -> Option<[f32; 3]> {
    let to_centre = Vec3::new(x, y, z) - Vec3::from(ray.origin);
    let direction = Vec3::from(ray.direction);
    let middle = to_centre.dot(direction) / direction.length_squared();
    let t = middle
        - ((radius * radius - (to_centre - middle * direction).length_squared())
            / direction.length_squared())
        .sqrt();
    (ray.t_min..=ray.t_max).contains(&t).then_some([t, radius, 0.5])
}

#[test]
fn custom_primitives_are_placed_and_mixed_with_triangles() {
    let rng = &mut Rng::with_seed(2);
    let (device, _) = &*GPU;
    let spheres: Vec<[f32; 4]> =
        (0..60).map(|_| in_cube(rng).extend(0.05 + 0.2 * rng.f32()).into()).collect();
    let boxes: Vec<_> = spheres
        .iter()
        .map(|&[x, y, z, r]| Aabb::new([x - r, y - r, z - r], [x + r, y + r, z + r]))
        .collect();
    let floor = meshes::terrain(&[-99.0, 99.0], &[-99.0, 99.0], || -9.0);
    let objects = [
        Object::new(0, scenes::transform(rng)),
        Object::new(0, scenes::transform(rng)),
        Object::new(1, Transform::IDENTITY),
    ];
    let blob = Builder::default()
        .build_scene(&[Geometry::boxes(&boxes).unwrap(), floor.geometry()], &objects)
        .unwrap();
    let rays: Vec<_> = (0..4000)
        .map(|_| Ray::new((in_cube(rng) * 4.0).with_y(9.0), (in_cube(rng) * 0.5).with_y(-9.0)))
        .collect();

    let brute_force = |ray: &Ray| {
        let mut nearest = (2.0, 2, None);
        for (instance, object) in (0..2).zip(&objects) {
            let back = Affine3A::from_cols_array_2d(&object.transform.0).inverse();
            let local = Ray::new(
                back.transform_point3(ray.origin.into()),
                back.transform_vector3(ray.direction.into()),
            );
            for (number, &each) in (0..).zip(&spheres) {
                nearest = sphere(&local.within(0.0, nearest.0), each)
                    .map_or(nearest, |[t, ..]| (t, instance, Some((number, each[3]))));
            }
        }
        nearest
    };
    let expected: Vec<_> = rays.iter().map(brute_force).collect();
    assert!(expected.iter().filter(|(_, instance, _)| *instance < 2).count() > 100);

    let buffer =
        crate::buffers::buffer(device, bytemuck::cast_slice(&spheres), wgpu::BufferUsages::STORAGE);
    let (layout, group) = crate::own_shader::storage_group(&[(&buffer, true)]);
    let hooks =
        Hooks::new().with_intersector(include_str!("spheres.wgsl")).with_bindings(&layout, &group);
    let cpu =
        CpuTracer::with_intersector(&blob, |ray, _, number| sphere(ray, spheres[number as usize]))
            .unwrap();
    for (name, hits) in trace_hooked(&cpu, &blob, &hooks, &rays) {
        for (hit, &(t, instance, sphere)) in hits.iter().zip(&expected) {
            let named = hit.instance == instance
                && sphere.is_none_or(|sphere| (hit.triangle, hit.u) == sphere);
            assert!(
                named && (hit.t - t).abs() < 1e-4,
                "{name}: {hit:?}, not {t} {instance} {sphere:?}"
            );
        }
    }

    let (_, tracer) = kernels(&blob).next().unwrap();
    let refused = block_on(tracer.trace(&rays, RayQuery::CLOSEST));
    assert!(matches!(refused, Err(Error::Blob(boxwood::format::Error::NoIntersector))));
    assert!(CpuTracer::new(&blob).is_err());
}

#[test]
fn a_hook_that_does_not_compile_is_an_error_with_its_line() {
    let mesh = meshes::soup(&mut Rng::with_seed(3), 3);
    let (_, tracer) = kernels(&mesh.build()).next().unwrap();
    let hooks =
        Hooks::new().with_filter("fn bxw_filter(hit: BxwHit) -> bool {\n return nonsense; }");
    let message = block_on(tracer.with_hooks(hooks)).unwrap_err().to_string();
    assert!(message.contains("nonsense") && message.contains(":2:"), "{message}");
}
