//! What goes wrong on the GPU is an error, and never an answer.

use crate::support::meshes::{self, Mesh};
use crate::support::tracers::{GPU, device, kernels};
use boxwood::gpu::{Error, Hooks};
use boxwood::{Blob, Kernel, Ray, RayQuery, Tracer, wgpu};
use glam::Vec3;
use pollster::block_on;

const DOWN: Ray =
    Ray { origin: [0.3, 9.0, 0.3], t_min: 0.0, direction: [0.0, -1.0, 0.0], t_max: 99.0 };

#[test]
fn a_stack_that_does_not_fit_workgroup_memory_is_an_error_and_tuning_goes_on() {
    let (device, queue) = device(wgpu::Limits::downlevel_defaults());
    let deepest =
        Blob::open_copy(include_bytes!("../../../../readers/conformance/valid/1-deepest.bxw"))
            .unwrap();
    let tracer = Tracer::with_options(&device, &queue, &deepest, Kernel::Workgroup).unwrap();
    let refusal = block_on(tracer.trace(&[DOWN], RayQuery::CLOSEST)).unwrap_err();
    assert!(matches!(refusal, Error::Limit { needed: 16_384, .. }), "{refusal}");

    let tuning = block_on(tracer.tune(&deepest, &[DOWN], RayQuery::CLOSEST)).unwrap();
    for (choice, speed) in tuning.speeds.iter().filter(|(choice, _)| !choice.group_rays) {
        assert_eq!(speed.is_ok(), choice.kernel != Kernel::Workgroup, "{choice}");
    }
}

#[test]
fn work_that_the_device_refuses_is_an_error_each_time() {
    let floor = meshes::terrain(&[-1.0, 1.0], &[-1.0, 1.0], || 0.0);
    let buffer = crate::buffers::buffer(&GPU.0, &[0; 4], wgpu::BufferUsages::STORAGE);
    let (layout, group) = crate::own_shader::storage_group(&[(&buffer, true)]);
    let filter = "@group(2) @binding(0) var<storage> limit: u32;
        fn bxw_filter(hit: BxwHit) -> bool { return hit.instance <= limit; }";
    let hooks = Hooks::new().with_filter(filter).with_bindings(&layout, &group);
    let tracer =
        block_on(Tracer::new(&GPU.0, &GPU.1, &floor.build()).unwrap().with_hooks(hooks)).unwrap();
    assert_eq!(block_on(tracer.trace(&[DOWN], RayQuery::CLOSEST)).unwrap()[0].t, 9.0);

    buffer.destroy();
    for _ in 0..2 {
        assert!(matches!(
            block_on(tracer.trace(&[DOWN], RayQuery::CLOSEST)),
            Err(Error::Device(_))
        ));
        assert!(matches!(block_on(tracer.work(&[DOWN], RayQuery::CLOSEST)), Err(Error::Device(_))));
    }
}

/// Only lavapipe cuts rays short. Any other driver must find the wall.
#[test]
fn a_ray_through_very_many_boxes_finds_its_hit_or_is_an_error() {
    let beside = (0..140_000)
        .map(|step| [Vec3::ZERO, Vec3::X, Vec3::Y].map(|at| at.with_z(step as f32 / 2000.0)));
    let wall =
        [Vec3::new(-1.0, -1.0, 71.0), Vec3::new(5.0, -1.0, 71.0), Vec3::new(-1.0, 5.0, 71.0)];
    let stack = Mesh::of(beside.chain([wall]));
    let ray = Ray::new([0.9, 0.9, -1.0], Vec3::Z);
    for (kernel, tracer) in kernels(&stack.build()) {
        let outcome = block_on(tracer.trace(&[ray], RayQuery::CLOSEST)).map(|hits| hits[0].t);
        assert!(matches!(outcome, Ok(72.0) | Err(Error::CutShort)), "{kernel}: {outcome:?}");
        let short = block_on(tracer.trace(&[ray.within(70.9, 99.0)], RayQuery::CLOSEST));
        assert_eq!(short.unwrap()[0].t, 72.0, "{kernel}");
    }
}
