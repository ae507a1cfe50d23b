//! Two scenes and the user's own buffer in one bind group, and one shader.

use crate::buffers::{buffer, read};
use crate::support::meshes;
use crate::support::tracers::{GPU, kernels};
use boxwood::shaders::Error;
use boxwood::wgpu::{self, BufferUsages};

const OWN: &str = "diagnostic(off, derivative_uniformity);
    @group(0) @binding(0) var<storage, read_write> answers: vec4f;
    fn props_bxw_filter(hit: BxwHit) -> bool { return hit.t > 5.0; }
    @compute @workgroup_size(1) fn main() {
        let ray = BxwRay(vec3f(0.3, 9.0, 0.1), 0.0, vec3f(0.0, -1.0, 0.0), BXW_FAR);
        let on_prop = props_bxw_closest_hit(ray);
        answers = vec4f(bxw_closest_hit(ray).t, on_prop.t, props_bxw_normal(on_prop).y, f32(bxw_is_hit(on_prop)));
    }";

#[test]
fn two_scenes_share_a_group_with_the_users_buffer() {
    let floor = meshes::terrain(&[-1.0, 1.0], &[-1.0, 1.0], || 1.0);
    let block = meshes::block([-1.0, 3.0, -1.0].into(), [1.0, 5.0, 1.0].into());
    let (_, level) = kernels(&floor.build()).next().unwrap();
    let (_, props) = kernels(&block.build()).last().unwrap();
    let firsts = [3, 3 + level.shader().binding_count()];
    let second = props.shader().with_first_binding(firsts[1]).with_filter();
    let source = level.shader().with_first_binding(firsts[0]).link(OWN)
        + &second.prefixed_library("props_").unwrap();

    let device = &GPU.0;
    let answers = buffer(device, &[0; 16], BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let ty = wgpu::BufferBindingType::Storage { read_only: false };
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let mut types = vec![wgpu::BindGroupLayoutEntry {
        binding: 0,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    }];
    let mut entries =
        vec![wgpu::BindGroupEntry { binding: 0, resource: answers.as_entire_binding() }];
    for (tracer, first) in [&level, &props].into_iter().zip(firsts) {
        types.extend(tracer.layout_entries(first));
        entries.extend(tracer.bind_group_entries(first));
    }
    let layout = &device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &types,
    });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    });
    let layouts = wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(layout)],
        ..Default::default()
    };
    let module = wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&layouts)),
        module: &device.create_shader_module(module),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    let answers: Vec<f32> = bytemuck::pod_collect_to_vec(&read(&GPU, encoder, &answers));
    assert_eq!(answers, [8.0, 6.0, -1.0, 1.0]);
}

#[test]
fn a_prefix_or_a_module_path_must_be_a_name() {
    let shader = kernels(&Default::default()).next().unwrap().1.shader();
    for bad in ["", "1st", "a b", "a; fn b() {}", "__a"] {
        assert_eq!(shader.prefixed_library(bad), Err(Error::BadName(bad.into())));
        assert_eq!(shader.wesl_module(bad), Err(Error::BadName(bad.into())));
    }
}
