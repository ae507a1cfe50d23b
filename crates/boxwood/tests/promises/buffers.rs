//! Tracing between the caller's buffers, and batches of any size.

use crate::support::meshes::Mesh;
use crate::support::tracers::{self, GPU, kernels};
use boxwood::gpu::Error;
use boxwood::wgpu::{self, BufferUsages as Usage, util::DeviceExt};
use boxwood::{Hit, Kernel, Ray, RayQuery, Tracer};
use glam::vec3;
use pollster::block_on;

fn wall() -> Mesh {
    Mesh::of([[vec3(-1.0, -1.0, 0.0), vec3(1.0, -1.0, 0.0), vec3(0.0, 1.0, 0.0)]])
}

/// Each ray is as far from the wall as its index, so a hit in the wrong place shows.
fn numbered_rays(count: usize) -> Vec<Ray> {
    (0..count).map(|index| Ray::new([0.0, 0.0, index as f32], [0.0, 0.0, -1.0])).collect()
}

#[track_caller]
fn assert_numbered(hits: &[Hit], count: usize) {
    assert_eq!(hits.len(), count);
    assert_eq!(hits.iter().enumerate().find(|(index, hit)| hit.t != *index as f32), None);
}

pub(crate) fn buffer(device: &wgpu::Device, contents: &[u8], usage: Usage) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

/// Submits `encoder`, and returns what `source` then holds.
pub(crate) fn read(
    (device, queue): &(wgpu::Device, wgpu::Queue),
    mut encoder: wgpu::CommandEncoder,
    source: &wgpu::Buffer,
) -> Vec<u8> {
    let copy = buffer(device, &vec![0; source.size() as usize], Usage::MAP_READ | Usage::COPY_DST);
    encoder.copy_buffer_to_buffer(source, 0, &copy, 0, None);
    let (sender, mapped) = std::sync::mpsc::channel();
    encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., move |result| {
        sender.send(result).unwrap()
    });
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    mapped.recv().unwrap().unwrap();
    copy.get_mapped_range(..).unwrap().to_vec()
}

#[test]
fn any_number_of_rays_comes_back_in_order() {
    for (kernel, tracer) in kernels(&wall().build()) {
        let frame = if kernel == Kernel::Wide { 3840 * 2160 } else { 300_000 };
        for count in [0, 1, 63, 64, 65, frame] {
            assert_numbered(
                &block_on(tracer.trace(&numbered_rays(count), RayQuery::CLOSEST)).unwrap(),
                count,
            );
        }
    }
}

#[test]
fn buffers_past_one_dispatch_or_one_binding_are_traced_whole() {
    let few_workgroups =
        wgpu::Limits { max_compute_workgroups_per_dimension: 3, ..Default::default() };
    let small_bindings =
        wgpu::Limits { max_storage_buffer_binding_size: 5000, ..Default::default() };
    for limits in [few_workgroups, small_bindings] {
        let gpu = tracers::device(limits);
        let tracer = Tracer::new(&gpu.0, &gpu.1, &wall().build()).unwrap();
        let rays = buffer(&gpu.0, bytemuck::cast_slice(&numbered_rays(1001)), Usage::STORAGE);
        let hits = buffer(&gpu.0, &[0; 1001 * 20], Usage::STORAGE | Usage::COPY_SRC);
        let mut encoder = gpu.0.create_command_encoder(&Default::default());
        tracer.closest_hits(&mut encoder, &rays, &hits).unwrap();
        assert_numbered(bytemuck::cast_slice(&read(&gpu, encoder, &hits)), 1001);
    }
}

#[test]
fn slices_leave_the_rest_of_a_buffer_alone() {
    let (_, tracer) = kernels(&wall().build()).next().unwrap();
    let rays = buffer(&GPU.0, bytemuck::cast_slice(&numbered_rays(100)), Usage::STORAGE);
    let hits = buffer(&GPU.0, &[7; 1024], Usage::STORAGE | Usage::COPY_SRC);
    let mut encoder = GPU.0.create_command_encoder(&Default::default());
    tracer.record(&mut encoder, rays.slice(256..320), hits.slice(512..), RayQuery::ANY).unwrap();
    tracer.any_hits(&mut encoder, &buffer(&GPU.0, &[], Usage::STORAGE), &hits).unwrap();
    let bytes = read(&GPU, encoder, &hits);
    let written: Vec<Hit> = bytemuck::pod_collect_to_vec(&bytes[512..552]);
    assert_eq!([written[0].t, written[1].t], [8.0, 9.0]);
    assert!(bytes[..512].iter().chain(&bytes[552..]).all(|&byte| byte == 7));
}

#[test]
fn buffers_that_cannot_be_bound_are_refused_with_the_cause() {
    let (_, tracer) = kernels(&wall().build()).next().unwrap();
    let [rays, hits] = [(); 2].map(|()| buffer(&GPU.0, &[0; 640], Usage::STORAGE));
    let vertices = buffer(&GPU.0, &[0; 640], Usage::VERTEX);
    let mut encoder = GPU.0.create_command_encoder(&Default::default());
    for (rays, hits, cause) in [
        (rays.slice(..), vertices.slice(..), "the hit buffer lacks the STORAGE usage"),
        (rays.slice(32..), hits.slice(..), "the ray buffer is sliced at an offset"),
        (rays.slice(..40), hits.slice(..), "not a whole number of 32-byte rays"),
        (rays.slice(..64), rays.slice(256..), "is the ray buffer too"),
        (rays.slice(..), hits.slice(..399), "has 399 bytes, and 20 rays or points need 400"),
    ] {
        let error = tracer.record(&mut encoder, rays, hits, RayQuery::CLOSEST).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_device_that_cannot_hold_the_scene_says_so_before_uploading() {
    let mesh = crate::support::meshes::soup(&mut fastrand::Rng::with_seed(1), 2000);
    let small = tracers::device(wgpu::Limits {
        max_storage_buffer_binding_size: 4096,
        ..Default::default()
    });
    let error = Tracer::new(&small.0, &small.1, &mesh.build()).unwrap_err();
    assert!(
        matches!(error, Error::Blob(boxwood::format::Error::TooLarge { needed, limit }) if needed > limit)
    );

    let no_compute = tracers::device(wgpu::Limits::downlevel_webgl2_defaults());
    assert!(matches!(
        Tracer::new(&no_compute.0, &no_compute.1, &mesh.build()),
        Err(Error::Limit { .. })
    ));
}

#[test]
fn a_destroyed_device_gives_an_error() {
    let (device, queue) = tracers::device(Default::default());
    let mesh = crate::support::meshes::soup(&mut fastrand::Rng::with_seed(1), 20);
    let tracer = Tracer::new(&device, &queue, &mesh.build()).unwrap();
    device.on_uncaptured_error(std::sync::Arc::new(drop));
    device.destroy();
    let traced =
        pollster::block_on(tracer.trace(&[Ray::new([0.0; 3], [1.0; 3])], RayQuery::CLOSEST));
    assert!(matches!(traced, Err(Error::Readback(_))), "{traced:?}");
}
