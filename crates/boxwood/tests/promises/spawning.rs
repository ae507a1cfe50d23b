//! A ray that leaves a surface neither hits it again, nor slips out at an edge, nor starts far from it.

use crate::dynamic::build_on_gpu;
use crate::own_shader::{on_cpu, on_gpu};
use crate::support::in_cube;
use crate::support::meshes::{self, Mesh};
use crate::support::probes::{self, Probe};
use crate::support::tracers::kernels;
use boxwood::{Blob, Kernel, Ray};
use fastrand::Rng;
use glam::{Quat, Vec3};

fn follow_all(blob: &Blob<'_>, probes: &[Probe]) -> Vec<(&'static str, Vec<Probe>)> {
    let cpu = probes.iter().map(|probe| on_cpu(blob, *probe)).collect();
    let layouts =
        kernels(blob).filter(|(kernel, _)| [Kernel::Wide, Kernel::Ordered].contains(kernel));
    layouts
        .map(|(kernel, tracer)| (kernel.name(), on_gpu(&tracer, probes, false)))
        .chain([("cpu", cpu)])
        .collect()
}

#[test]
fn no_ray_escapes_a_solid_at_an_edge_or_returns_to_it() {
    for (context, blob, probes) in probes::solids(&mut Rng::with_seed(1), 30_000) {
        for (name, followed) in follow_all(&blob, &probes) {
            probes::assert_neither_escape_nor_return(&format!("{context}, {name}"), &followed);
        }
    }
}

/// Probes that come down within `reach` of the origin, and leave upwards.
fn from_above(rng: &mut Rng, reach: f32) -> Vec<Probe> {
    let probe = |_| {
        let origin = (in_cube(rng) * reach * rng.f32().powi(4)).with_y(reach);
        Probe::new(Ray::new(origin, Vec3::NEG_Y), in_cube(rng).with_y(1.0))
    };
    (0..5000).map(probe).collect()
}

fn ground(reach: f32) -> Mesh {
    meshes::terrain(&[-reach, reach], &[-reach, reach], || 0.0)
}

#[test]
fn the_lift_from_a_wide_level_ground_does_not_grow_with_it() {
    let probes = from_above(&mut Rng::with_seed(2), 990.0);
    for (name, followed) in follow_all(&ground(1000.0).build(), &probes) {
        for probe in followed {
            let [from_hit, from_point] = probe.origins.map(|origin| origin[1]);
            assert!(
                0.0 < from_hit && from_hit < 1e-8 && 0.0 < from_point && from_point < 5e-5,
                "{name}: {probe:?}"
            );
            assert!(
                probe.hits[..3].iter().map(|hit| hit[0]).eq([0, u32::MAX, u32::MAX]),
                "{name}: {probe:?}"
            );
            assert!(
                Vec3::from_slice(&probe.origins[0]).distance(Vec3::from_slice(&probe.position))
                    < 2e-3
            );
        }
    }
}

#[test]
fn a_dynamic_scene_of_reserved_meshes_needs_no_size() {
    let probes = from_above(&mut Rng::with_seed(3), 5.0);
    for tilt in [0.0, 0.3] {
        let floor =
            ground(10.0).moved(|at| Quat::from_scaled_axis(Vec3::new(tilt, 0.0, -tilt)) * at);
        for probe in on_gpu(build_on_gpu(&floor, 30).0.tracer(), &probes, false) {
            assert!(
                probe.hits[..3].iter().map(|hit| hit[0]).eq([0, u32::MAX, u32::MAX]),
                "{probe:?}"
            );
        }
    }
}
