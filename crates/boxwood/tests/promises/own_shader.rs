//! From a hit to its surface and on to the next ray, in Rust and in a user's own shaders.

use crate::buffers::{buffer, read};
use crate::support::probes::Probe;
use crate::support::scenes::Scene;
use crate::support::tracers::{GPU, kernels};
use crate::support::{descriptors, in_cube, meshes, oracle};
use boxwood::build::{Merge, Object};
use boxwood::{Blob, Builder, CpuTracer, Kernel, Quality, Ray, Tracer, Transform, wgpu};
use fastrand::Rng;
use glam::Vec3;
use wgpu::BufferUsages as Usage;

/// A group of storage buffers, each read-only or not.
pub(crate) fn storage_group(
    buffers: &[(&wgpu::Buffer, bool)],
) -> (wgpu::BindGroupLayout, wgpu::BindGroup) {
    let entries = (0..).zip(buffers).map(|(binding, &(buffer, read_only))| {
        let ty = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Storage { read_only },
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let visibility = wgpu::ShaderStages::COMPUTE | wgpu::ShaderStages::FRAGMENT;
        (
            wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None },
            wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() },
        )
    });
    let (types, entries): (Vec<_>, Vec<_>) = entries.unzip();
    let layout = GPU.0.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &types,
    });
    let group = GPU.0.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &layout,
        entries: &entries,
    });
    (layout, group)
}

pub(crate) fn on_cpu(blob: &Blob<'_>, mut probe: Probe) -> Probe {
    let tracer = CpuTracer::new(blob).unwrap();
    let name =
        |ray| tracer.closest_hit(&ray).map_or([u32::MAX; 2], |hit| [hit.instance, hit.triangle]);
    probe.hits[0] = name(probe.ray);
    if let Some(hit) = tracer.closest_hit(&probe.ray) {
        let out = Vec3::from_slice(&probe.out);
        let position = blob.position(&hit).unwrap();
        let normal = Vec3::from(blob.normal(&hit).unwrap());
        probe.position = Vec3::from(position).extend(0.0).into();
        probe.normal = normal.extend(0.0).into();
        probe.transform =
            blob.instance(hit.instance).unwrap().transform().0.map(|[x, y, z]| [x, y, z, 0.0]);
        let origins = [
            blob.spawn_origin(&hit, out).unwrap(),
            blob.spawn_origin_at(position, normal * normal.dot(out).signum()),
        ];
        probe.origins = origins.map(|[x, y, z]| [x, y, z, 0.0]);
        [probe.hits[1], probe.hits[2]] = origins.map(|origin| name(Ray::new(origin, out)));
    }
    probe
}

pub(crate) fn on_gpu(tracer: &Tracer, probes: &[Probe], in_fragments: bool) -> Vec<Probe> {
    let device = &GPU.0;
    let buffer = buffer(device, bytemuck::cast_slice(probes), Usage::STORAGE | Usage::COPY_SRC);
    let (own_layout, own_group) = storage_group(&[(&buffer, false)]);
    let bind_group_layouts = &[Some(&own_layout), Some(tracer.bind_group_layout())];
    let layout = &device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts,
        ..Default::default()
    });
    let source = tracer.shader().with_group(1).library() + include_str!("own_shader.wgsl");
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let count = probes.len() as u32;
    if in_fragments {
        let format = wgpu::TextureFormat::R8Unorm;
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
        let target = device.create_texture(&descriptors::texture([count, 1], format, usage));
        let view = &target.create_view(&Default::default());
        let color_attachments = &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })];
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments,
            ..Default::default()
        });
        pass.set_pipeline(&descriptors::render_pipeline(
            device,
            module,
            layout,
            &[],
            format.into(),
        ));
        pass.set_bind_group(0, &own_group, &[]);
        pass.set_bind_group(1, tracer.bind_group(), &[]);
        pass.draw(0..3, 0..1);
    } else {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(layout),
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        }));
        pass.set_bind_group(0, &own_group, &[]);
        pass.set_bind_group(1, tracer.bind_group(), &[]);
        pass.dispatch_workgroups(count.div_ceil(tracer.shader().lanes()), 1, 1);
    }
    bytemuck::pod_collect_to_vec(&read(&GPU, encoder, &buffer))
}

fn assert_surfaces(
    blob: &Blob<'_>,
    triangles: &[oracle::Triangle],
    rays: &[Ray],
    size: f64,
    tracers: &[(Kernel, bool)],
) {
    let rng = &mut Rng::with_seed(1);
    let probes: Vec<_> = rays.iter().map(|&ray| Probe::new(ray, in_cube(rng))).collect();
    let mut results =
        vec![("cpu".into(), probes.iter().map(|probe| on_cpu(blob, *probe)).collect::<Vec<_>>())];
    for (kernel, tracer) in kernels(blob) {
        let stages = tracers.iter().filter(|(wanted, _)| *wanted == kernel);
        results.extend(stages.map(|&(_, fragments)| {
            (format!("{kernel}, fragments: {fragments}"), on_gpu(&tracer, &probes, fragments))
        }));
    }
    for (name, probes) in results {
        let hits: Vec<_> = probes.iter().filter(|probe| probe.hits[0][0] != u32::MAX).collect();
        assert!(hits.len() > rays.len() / 5, "{name}");
        for probe in hits {
            let triangle = triangles
                .iter()
                .find(|triangle| [triangle.instance, triangle.number] == probe.hits[0])
                .unwrap();
            let [a, b, c] = triangle.corners;
            let vector = |four: &[f32]| Vec3::from_slice(four).as_dvec3();
            let normal =
                (b - a).cross(c - a).normalize() * if triangle.mirrored { -1.0 } else { 1.0 };
            let off_ray = (vector(&probe.position) - vector(&probe.ray.origin))
                .reject_from(vector(&probe.ray.direction));
            let transform = blob.instance(triangle.instance).unwrap().transform();
            assert!(normal.dot(vector(&probe.normal)) > 0.9999, "{name}: {probe:?}");
            assert!(
                off_ray.length() < 1e-4 * size
                    && (vector(&probe.position) - a).dot(normal).abs() < 1e-5 * size,
                "{name}: {probe:?}"
            );
            assert!(
                (0..4)
                    .all(|k| vector(&probe.transform[k]).distance(vector(&transform.0[k])) < 1e-5),
                "{name}: {probe:?}"
            );
            assert!(
                probe.hits[1] != probe.hits[0] && probe.hits[2] != probe.hits[0],
                "{name}: {probe:?} hit itself"
            );
        }
    }
}

#[test]
fn compute_and_fragment_shaders_find_surfaces_of_placed_and_merged_objects() {
    let rng = &mut Rng::with_seed(1);
    let scene = Scene::random(rng, 12);
    // Numbered from 5, so that the table of instances must be searched.
    let asset = scene.build(Quality::Best, Merge::Unrepeated);
    let blob =
        Builder::default().assemble(&[asset], [(5, Object::new(0, Transform::IDENTITY))]).unwrap();
    let mut triangles = scene.triangles(u32::MAX);
    triangles.iter_mut().for_each(|triangle| triangle.instance += 5);
    let tracers: Vec<_> =
        Kernel::ALL.iter().map(|&kernel| (kernel, false)).chain([(Kernel::Wide, true)]).collect();
    assert_surfaces(&blob, &triangles, &scene.rays(rng, 4000), 5.0, &tracers);
}

#[test]
fn the_next_ray_never_hits_the_surface_that_it_leaves() {
    let rng = &mut Rng::with_seed(2);
    let floor = |tilt: f32| {
        meshes::terrain(&[-1e4, 1e4], &[-1e4, 1e4], || 0.0).moved(|p| p.with_y(p.x * tilt))
    };
    let slivers = meshes::soup(rng, 50)
        .moved(|p| glam::Quat::from_scaled_axis(Vec3::ONE) * (p * Vec3::new(1e3, 1.0, 1.0)));
    let ball = meshes::ball(rng, 8, 0.3);
    let balls = [(1e-11, 0.0), (1e11, 0.0), (50.0, 5e5)]
        .map(|(scale, offset)| (ball.clone().moved(|p| p * scale + offset), scale + offset));
    for (mesh, size) in
        [(floor(0.0), 1e4), (floor(1e-3), 1e4), (slivers, 1e5)].into_iter().chain(balls)
    {
        assert_surfaces(
            &mesh.build(),
            &oracle::triangles(&mesh),
            &mesh.rays(rng, 4000),
            size.into(),
            &[(Kernel::Wide, false)],
        );
    }
}

/// The surface functions find each hit's point on its ray.
pub(crate) fn assert_positions(tracer: &Tracer, rays: &[Ray]) {
    let probes: Vec<_> = rays.iter().map(|&ray| Probe::new(ray, Vec3::ONE)).collect();
    let hits = pollster::block_on(tracer.trace(rays, boxwood::RayQuery::CLOSEST)).unwrap();
    for (probe, hit) in
        on_gpu(tracer, &probes, false).iter().zip(hits).filter(|(_, hit)| hit.is_hit())
    {
        assert!(
            Vec3::from_slice(&probe.position).distance(probe.ray.at(hit.t).into()) < 1e-3,
            "{probe:?}"
        );
    }
}
