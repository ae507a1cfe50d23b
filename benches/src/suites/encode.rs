//! The CPU's time to record and finish a wgpu pass of a scene's draws.
//!
//! The list is sorted beforehand, and nothing is uploaded: neither the objects nor the instances.

#[path = "../../../crates/boxwood/examples/common/descriptors.rs"]
mod descriptors;

use super::Run;
use crate::gpu::Gpu;
use crate::report::{Report, Table};
use crate::scenes::Scene;
use crate::timing::{interleaved, seconds};
use anyhow::Result;
use boxwood::draw::{Batching, Draw, DrawList, Layout, Mesh, Recorder, WgpuTables};
use wgpu::{BufferBindingType as Binding, BufferUsages as Usage};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const CONTENDERS: [(&str, Option<Batching>); 3] = [
    ("boxwood", Some(Batching::Instanced)),
    ("boxwood-sorted", Some(Batching::None)),
    ("unsorted", None),
];

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let Ok(gpu) = Gpu::new().inspect_err(|error| println!("encode: missing ({error})")) else {
        return Ok(());
    };
    println!("\nencode, on {}", gpu.name);
    let usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
    let target = gpu.device.create_texture(&descriptors::texture([1, 1], FORMAT, usage));
    let view = &target.create_view(&Default::default());
    let color_attachments = &[Some(wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    })];

    let mut table = Table::new("draw", "us");
    // Meshes share one vertex buffer and one index buffer, or each has its own.
    let workloads = [("encode", true), ("encode-apart", false)];
    for ((workload, shared), scene) in
        workloads.iter().flat_map(|each| run.scenes.iter().map(move |scene| (each, scene)))
    {
        let frames = CONTENDERS.map(|(_, batching)| {
            Frame::new(&gpu, scene, batching == Some(Batching::Instanced), *shared)
        });
        let mut list = DrawList::new([Layout::OPAQUE, Layout::TRANSPARENT]);
        frames[0].draws.iter().try_for_each(|draw| list.push(*draw))?;
        let sorted = list.sort();
        let mut recorder = Recorder::default();
        let medians = interleaved(CONTENDERS.len(), run.rounds(101), |index| {
            let frame = &frames[index];
            seconds(|| {
                let mut encoder = gpu.device.create_command_encoder(&Default::default());
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    color_attachments,
                    ..Default::default()
                });
                if let Some(batching) = CONTENDERS[index].1 {
                    recorder.settings.batching = batching;
                    recorder.begin_frame();
                    recorder.record(
                        &mut frame.tables.pass(&mut pass),
                        &frame.meshes,
                        sorted.iter(),
                    )?;
                } else {
                    frame.record_unsorted(&mut pass);
                }
                drop(pass);
                Ok(encoder.finish())
            })
        })?;
        for ((name, _), median) in CONTENDERS.iter().zip(medians) {
            table.add(&scene.name, workload, name, median * 1e6);
        }
    }
    table.print("x unsorted", |workload| (workload, "unsorted"));
    report.add(table);
    Ok(())
}

/// A scene as a renderer holds it, with a draw for each group of each object.
#[derive(Default)]
struct Frame {
    tables: WgpuTables,
    meshes: Vec<Mesh>,
    /// For each of `meshes`: the index of its buffers, its index range, and its base vertex.
    ranges: Vec<(usize, std::ops::Range<u32>, i32)>,
    draws: Vec<Draw>,
}

impl Frame {
    fn new(gpu: &Gpu, Scene { source, camera, .. }: &Scene, instanced: bool, shared: bool) -> Self {
        let mut frame = Self { tables: tables(gpu, source, instanced), ..Self::default() };
        let mut firsts = Vec::new();
        for (buffer, meshes) in (0..).zip(source.meshes.chunks(if shared { usize::MAX } else { 1 }))
        {
            let mut positions = Vec::new();
            let mut triangles = Vec::new();
            for mesh in meshes {
                firsts.push(frame.meshes.len() as u32);
                for group in &mesh.groups {
                    let index = |triangle| 3 * (triangles.len() + triangle) as u32;
                    let indices = index(group.triangles.start)..index(group.triangles.end);
                    let base = positions.len() as i32;
                    frame.meshes.push(Mesh::indexed(&[buffer], buffer, indices.clone(), base));
                    frame.ranges.push((buffer as usize, indices, base));
                }
                positions.extend_from_slice(&mesh.positions);
                triangles.extend_from_slice(&mesh.triangles);
            }
            frame.tables.vertex_buffers.push(gpu.upload(&positions, Usage::VERTEX));
            frame
                .tables
                .index_buffers
                .push((gpu.upload(&triangles, Usage::INDEX), wgpu::IndexFormat::Uint32));
        }
        for (number, object) in (0..).zip(&source.objects) {
            for (mesh, group) in (firsts[object.mesh]..).zip(&source.meshes[object.mesh].groups) {
                let pass = group
                    .material
                    .is_some_and(|material| source.materials[material].base_color[3] < 1.0)
                    .into();
                let draw = Draw::new(
                    pass,
                    group.material.unwrap_or(source.materials.len()) as u32,
                    mesh,
                    number,
                );
                frame.draws.push(
                    draw.in_pass(pass).at_depth(camera.eye.distance(object.transform[3].into())),
                );
            }
        }
        frame
    }

    /// The usual loop, in scene order. wgpu itself drops a repeated pipeline or material.
    fn record_unsorted(&self, pass: &mut wgpu::RenderPass<'_>) {
        let tables = &self.tables;
        let mut bound = None;
        pass.set_bind_group(0, &tables.frame, &[]);
        for draw in &self.draws {
            let (buffer, indices, base) = self.ranges[draw.mesh as usize].clone();
            pass.set_pipeline(&tables.pipelines[draw.pipeline as usize]);
            pass.set_bind_group(
                1,
                draw.material.map(|material| &tables.materials[material as usize]),
                &[],
            );
            pass.set_bind_group(2, &tables.objects, &[256 * draw.object]);
            if bound.replace(buffer) != Some(buffer) {
                pass.set_vertex_buffer(0, tables.vertex_buffers[buffer].slice(..));
                pass.set_index_buffer(
                    tables.index_buffers[buffer].0.slice(..),
                    wgpu::IndexFormat::Uint32,
                );
            }
            pass.draw_indexed(indices, base, 0..1);
        }
    }
}

/// Makes the bind groups, an opaque pipeline and a blended one.
fn tables(gpu: &Gpu, source: &boxwood::Scene, instanced: bool) -> WgpuTables {
    let device = &gpu.device;
    let layout = |ty, has_dynamic_offset| {
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
        let entries = &[wgpu::BindGroupLayoutEntry {
            binding: 0,
            visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
            ty,
            count: None,
        }];
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
    };
    let group = |layout, items: usize| {
        let buffer = &gpu.buffer(256 * items, Usage::UNIFORM | Usage::STORAGE);
        let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer,
            offset: 0,
            size: wgpu::BufferSize::new(256),
        });
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &[wgpu::BindGroupEntry { binding: 0, resource }],
        })
    };
    let uniform = layout(Binding::Uniform, false);
    let objects = layout(Binding::Storage { read_only: true }, !instanced);
    let mut tables = WgpuTables::default();
    tables.frame = Some(group(&uniform, 1));
    tables.materials = (0..=source.materials.len()).map(|_| group(&uniform, 1)).collect();
    tables.objects = Some(group(&objects, source.objects.len() + 1));
    tables.instances = tables.objects.clone();

    let module = &device.create_shader_module(wgpu::include_wgsl!("encode.wgsl"));
    let bind_group_layouts = &[Some(&uniform), Some(&uniform), Some(&objects)];
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts,
        ..Default::default()
    });
    let attributes = &wgpu::vertex_attr_array![0 => Float32x3];
    let buffers = &[Some(wgpu::VertexBufferLayout {
        array_stride: 12,
        step_mode: Default::default(),
        attributes,
    })];
    for blend in [None, Some(wgpu::BlendState::ALPHA_BLENDING)] {
        let target = wgpu::ColorTargetState { blend, ..FORMAT.into() };
        tables
            .pipelines
            .push(descriptors::render_pipeline(device, module, &layout, buffers, target));
    }
    tables
}
