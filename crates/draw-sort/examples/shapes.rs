//! Draws 2,000 shapes in a few dozen calls, and writes `shapes.png`.
//!
//! `cargo run -p draw-sort --features wgpu --example shapes`

mod common;

use common::{COLOUR, DEPTH, SIZE, render};
use draw_sort::{Batching, Draw, DrawList, Layout, Mesh, Recorder, Settings, WgpuTables, wgpu};
use pollster::block_on;
use wgpu::BufferUsages as Usage;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const OBJECTS: u32 = 2000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = block_on(adapter.request_device(&Default::default()))?;
    let buffer = |contents: &[u8], usage| {
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    };
    let pipeline = pipeline(&device);
    let group = |slot, buffers: &[&wgpu::Buffer]| {
        let entries = (0..).zip(buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let layout = &pipeline.get_bind_group_layout(slot);
        let entries = &entries.collect::<Vec<_>>();
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    };

    // The tables that draws index: a triangle and a square in one buffer, and twelve colours.
    let mut rng = fastrand::Rng::with_seed(1);
    let objects: Vec<_> = (0..OBJECTS)
        .map(|_| [rng.f32() * 2.0 - 1.0, rng.f32() * 2.0 - 1.0, rng.f32(), 0.03])
        .collect();
    let objects_buffer = buffer(bytemuck::cast_slice(&objects), Usage::STORAGE);
    let instances = buffer(&[0; 4 * OBJECTS as usize], Usage::STORAGE | Usage::COPY_DST);
    let corners: [[f32; 2]; 7] =
        [[-1., -1.], [1., -1.], [0., 1.], [-1., -1.], [1., -1.], [-1., 1.], [1., 1.]];
    let meshes = [Mesh::unindexed(&[0], 0..3), Mesh::unindexed(&[0], 3..7)];
    let mut tables = WgpuTables::default();
    tables.vertex_buffers.push(buffer(bytemuck::cast_slice(&corners), Usage::VERTEX));
    tables.instances = Some(group(1, &[&objects_buffer, &instances]));
    for _ in 0..12 {
        let colour = [rng.f32(), rng.f32(), rng.f32(), 1.0];
        tables.materials.push(group(0, &[&buffer(bytemuck::cast_slice(&colour), Usage::UNIFORM)]));
    }
    tables.pipelines.push(pipeline);

    let mut list = DrawList::new([Layout::OPAQUE]);
    let mut settings = Settings::from(Batching::Instanced);
    settings.frame_slot = None;
    settings.material_slot = 0;
    settings.object_slot = Some(1);
    let mut recorder = Recorder::new(settings);

    let pixels = render(&device, &queue, |pass| {
        list.clear();
        for (object, [_, _, depth, _]) in (0..).zip(&objects) {
            list.push(Draw::new(0, object % 12, object / 12 % 2, object).at_depth(*depth))?;
        }
        recorder.begin_frame();
        recorder.record(&mut tables.pass(pass), &meshes, list.sort().pass(0))?;
        queue.write_buffer(&instances, 0, bytemuck::cast_slice(recorder.instances()));
        Ok(())
    })?;
    println!("{}", recorder.counters());

    let mut png = png::Encoder::new(std::fs::File::create("shapes.png")?, SIZE, SIZE);
    png.set_color(png::ColorType::Rgba);
    Ok(png.write_header()?.write_image_data(&pixels)?)
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("shapes.wgsl"));
    let attributes = &wgpu::vertex_attr_array![0 => Float32x2];
    let buffers = &[Some(wgpu::VertexBufferLayout {
        array_stride: 8,
        step_mode: Default::default(),
        attributes,
    })];
    let targets = &[Some(COLOUR.into())];
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers,
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets,
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        // Opaque draws go by state, so only a depth test keeps the near ones in front.
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
