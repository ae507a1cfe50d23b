//! On wgpu, every way of recording gives the pixels of a loop that sets everything for each draw.
//! A validation error panics.

#[path = "../../examples/common/mod.rs"]
mod common;

use common::{COLOUR, DEPTH, SIZE, render};
use draw_sort::{Batching, Draw, DrawList, Layout, Mesh, Recorder, WgpuTables, wgpu};
use fastrand::Rng;
use pollster::block_on;
use wgpu::util::DeviceExt;
use wgpu::{BufferBindingType as Binding, BufferUsages as Usage, RenderPass};

const OBJECTS: u32 = 600;
/// Two pentagons, whose fans the first two meshes index. The other two meshes are plain triangles.
const CORNERS: [[f32; 2]; 10] = [
    [0., 1.],
    [-1., 0.3],
    [-0.6, -1.],
    [0.6, -1.],
    [1., 0.3],
    [0., -1.],
    [0.5, 0.],
    [0.2, 1.],
    [-0.2, 1.],
    [-0.5, 0.],
];

struct Scene {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// Pipelines 0 to 2 read one object, and 3 to 5 the instances.
    tables: WgpuTables,
    instances: wgpu::Buffer,
    commands: wgpu::Buffer,
    draws: Vec<Draw>,
}

impl Scene {
    fn new(required_features: wgpu::Features) -> Self {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter =
            block_on(instance.request_adapter(&Default::default())).expect("no wgpu adapter");
        let (device, queue) =
            block_on(adapter.request_device(&wgpu::DeviceDescriptor {
                required_features,
                ..Default::default()
            }))
            .unwrap();
        let buffer = |contents: &[u8], usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage: usage | Usage::COPY_DST,
            })
        };
        let uniform = |values: [f32; 4]| buffer(bytemuck::cast_slice(&values), Usage::UNIFORM);

        // No two objects have one depth, so the order of opaque ones does not show.
        let rng = &mut Rng::with_seed(1);
        let mut objects = vec![[0.0; 64]; OBJECTS as usize];
        let mut draws = Vec::new();
        for object in 0..OBJECTS {
            let depth = (object * 7 % OBJECTS) as f32 / OBJECTS as f32;
            let pipeline = [0, 1, 2, 2][rng.usize(..4)];
            objects[object as usize][..4].copy_from_slice(&[
                rng.f32() * 2.0 - 1.0,
                rng.f32() * 2.0 - 1.0,
                depth,
                0.2,
            ]);
            let draw =
                Draw::new(pipeline, (pipeline != 1).then(|| rng.u32(..3)), rng.u32(..4), object);
            draws.push(draw.in_pass(pipeline / 2).at_depth(depth).with_custom(rng.u32(..20) / 19));
        }
        let objects = buffer(bytemuck::cast_slice(&objects), Usage::UNIFORM | Usage::STORAGE);
        let instances = buffer(&[0; 4 * OBJECTS as usize], Usage::STORAGE);
        let commands =
            buffer(&[0; Recorder::COMMAND_BYTES as usize * OBJECTS as usize], Usage::INDIRECT);

        let storage = Binding::Storage { read_only: true };
        let fixed = layout(&device, &[(0, Binding::Uniform, false)]);
        let single = layout(&device, &[(0, Binding::Uniform, true)]);
        let table = layout(&device, &[(1, storage, false), (2, storage, false)]);
        let mut tables = WgpuTables::default();
        tables.frame =
            Some(group(&device, &fixed, &[(0, uniform([0.9, 0.9, 1.0, 1.0]).slice(..))]));
        tables.objects = Some(group(&device, &single, &[(0, objects.slice(..16))]));
        tables.instances =
            Some(group(&device, &table, &[(1, objects.slice(..)), (2, instances.slice(..))]));
        for colour in [[1.0, 0.1, 0.0, 0.5], [0.0, 1.0, 0.2, 0.4], [0.1, 0.2, 1.0, 0.6]] {
            tables.materials.push(group(&device, &fixed, &[(0, uniform(colour).slice(..))]));
        }
        tables.vertex_buffers.push(buffer(bytemuck::cast_slice(&CORNERS), Usage::VERTEX));
        let indices = buffer(bytemuck::cast_slice(&[0u32, 1, 2, 0, 2, 3, 0, 3, 4]), Usage::INDEX);
        tables.index_buffers.push((indices, wgpu::IndexFormat::Uint32));
        for (vertex, objects) in [("single", &single), ("instanced", &table)] {
            for (fragment, material, blend) in [
                ("coloured", Some(&fixed), false),
                ("plain", None, false),
                ("coloured", Some(&fixed), true),
            ] {
                tables.pipelines.push(pipeline(
                    &device,
                    &[Some(&fixed), material, Some(objects)],
                    [vertex, fragment],
                    blend,
                ));
            }
        }
        Self { device, queue, tables, instances, commands, draws }
    }

    fn buffer(&self, size: u64, usage: Usage) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    fn render(&self, record: impl FnOnce(&mut RenderPass<'_>)) -> Vec<u8> {
        let frame = |pass: &mut RenderPass<'_>| {
            record(pass);
            Ok(())
        };
        render(&self.device, &self.queue, frame).unwrap()
    }

    /// Opaque draws in scene order, then the others from far to near, with no help from the crate.
    fn naive(&self, scissors: bool) -> Vec<u8> {
        let mut draws = self.draws.clone();
        let tables = &self.tables;
        draws.sort_by(|a, b| {
            a.pass
                .cmp(&b.pass)
                .then((b.depth * b.pass as f32).total_cmp(&(a.depth * a.pass as f32)))
        });
        self.render(|pass| {
            for draw in draws {
                scissor(pass, draw.custom * u32::from(scissors));
                pass.set_pipeline(&tables.pipelines[draw.pipeline as usize]);
                pass.set_bind_group(0, &tables.frame, &[]);
                pass.set_bind_group(
                    1,
                    draw.material.map(|material| &tables.materials[material as usize]),
                    &[],
                );
                pass.set_bind_group(2, &tables.objects, &[256 * draw.object]);
                pass.set_vertex_buffer(0, tables.vertex_buffers[0].slice(..));
                pass.set_index_buffer(
                    tables.index_buffers[0].0.slice(..),
                    wgpu::IndexFormat::Uint32,
                );
                match draw.mesh {
                    0 => pass.draw_indexed(0..9, 0, 0..1),
                    1 => pass.draw_indexed(3..9, 5, 0..1),
                    mesh => pass.draw(mesh..mesh + 3, 0..1),
                }
            }
        })
    }

    /// The pixels and the number of draw calls.
    fn sorted(&self, batching: Batching, in_bundle: bool) -> (Vec<u8>, u64) {
        let meshes = [
            Mesh::indexed(&[0], 0, 0..9, 0),
            Mesh::indexed(&[0], 0, 3..9, 5),
            Mesh::unindexed(&[0], 2..5),
            Mesh::unindexed(&[0], 3..6),
        ];
        let mut list = DrawList::new([Layout::OPAQUE, Layout::TRANSPARENT]);
        let mut recorder = Recorder::new(batching);
        for mut draw in self.draws.iter().copied() {
            draw.pipeline += if batching == Batching::None { 0 } else { 3 };
            list.push(draw).unwrap();
        }
        let pixels = self.render(|pass| {
            if in_bundle {
                let mut bundle = self.device.create_render_bundle_encoder(
                    &wgpu::RenderBundleEncoderDescriptor {
                        color_formats: &[Some(COLOUR)],
                        depth_stencil: Some(wgpu::RenderBundleDepthStencil {
                            format: DEPTH,
                            depth_read_only: false,
                            stencil_read_only: true,
                        }),
                        sample_count: 1,
                        ..Default::default()
                    },
                );
                recorder
                    .record(&mut self.tables.bundle(&mut bundle), &meshes, list.sort().iter())
                    .unwrap();
                pass.execute_bundles([&bundle.finish(&Default::default())]);
            } else {
                let encoder = &mut self
                    .tables
                    .pass(pass)
                    .with_commands(&self.device, &self.commands)
                    .with_custom(scissor);
                recorder.record(encoder, &meshes, list.sort().iter()).unwrap();
            }
            self.queue.write_buffer(&self.instances, 0, bytemuck::cast_slice(recorder.instances()));
            self.queue.write_buffer(&self.commands, 0, recorder.commands());
        });
        (pixels, recorder.counters().draws.made)
    }
}

fn scissor(pass: &mut RenderPass<'_>, custom: u32) {
    pass.set_scissor_rect(0, 0, SIZE >> custom, SIZE);
}

fn layout(device: &wgpu::Device, bindings: &[(u32, Binding, bool)]) -> wgpu::BindGroupLayout {
    let entries = bindings.iter().map(|&(binding, ty, has_dynamic_offset)| {
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
            ty,
            count: None,
        }
    });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries.collect::<Vec<_>>(),
    })
}

fn group(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    slices: &[(u32, wgpu::BufferSlice<'_>)],
) -> wgpu::BindGroup {
    let entries = slices.iter().map(|&(binding, slice)| wgpu::BindGroupEntry {
        binding,
        resource: slice.try_into().unwrap(),
    });
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries.collect::<Vec<_>>(),
    })
}

fn pipeline(
    device: &wgpu::Device,
    bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
    [vertex, fragment]: [&str; 2],
    blend: bool,
) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("pixels.wgsl"));
    let corner = wgpu::VertexBufferLayout {
        array_stride: 8,
        step_mode: Default::default(),
        attributes: &wgpu::vertex_attr_array![0 => Float32x2],
    };
    let target = wgpu::ColorTargetState {
        blend: blend.then_some(wgpu::BlendState::ALPHA_BLENDING),
        ..COLOUR.into()
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts,
            ..Default::default()
        })),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: Default::default(),
            buffers: &[Some(corner)],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(fragment),
            compilation_options: Default::default(),
            targets: &[Some(target)],
        }),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(!blend),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        primitive: Default::default(),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

#[test]
fn sorted_instanced_and_indirect_frames_match_a_naive_one() {
    for features in [wgpu::Features::INDIRECT_FIRST_INSTANCE, wgpu::Features::empty()] {
        let scene = Scene::new(features);
        assert!(scene.naive(true) != scene.naive(false));
        for in_bundle in [false, true] {
            // A bundle cannot set a scissor.
            let expected = scene.naive(!in_bundle);
            let colours: std::collections::HashSet<_> = expected.chunks(4).collect();
            assert!(colours.len() > 200, "transparent objects should overlap");
            let [plain, instanced, indirect] =
                [Batching::None, Batching::Instanced, Batching::Indirect].map(|batching| {
                    let (pixels, calls) = scene.sorted(batching, in_bundle);
                    assert!(
                        pixels == expected,
                        "{batching:?}, {features:?}, in a bundle: {in_bundle}"
                    );
                    calls
                });
            assert!(instanced < plain && plain == OBJECTS.into());
            assert_eq!(indirect < instanced, !in_bundle && !features.is_empty());
        }
    }
}

#[test]
fn commands_that_do_not_fit_their_buffer_are_drawn_directly() {
    let mut scene = Scene::new(wgpu::Features::INDIRECT_FIRST_INSTANCE);
    let expected = scene.naive(true);
    for size in [0, 100] {
        scene.commands = scene.buffer(size, Usage::INDIRECT | Usage::COPY_DST);
        assert!(scene.sorted(Batching::Indirect, false).0 == expected, "{size} bytes");
    }
}

#[test]
fn an_empty_mesh_may_have_empty_buffers() {
    let mut scene = Scene::new(wgpu::Features::empty());
    scene.tables.vertex_buffers[0] = scene.buffer(0, Usage::VERTEX);
    scene.tables.index_buffers[0].0 = scene.buffer(0, Usage::INDEX);
    let meshes = [Mesh::indexed(&[0], 0, 0..0, 0), Mesh::unindexed(&[0], 0..0)];
    let draws = [0, 1].map(|mesh| Draw::new(0, 0, mesh, 0));
    let pixels = scene.render(|pass| {
        Recorder::default().record(&mut scene.tables.pass(pass), &meshes, &draws).unwrap();
    });
    assert!(pixels == scene.render(|_| ()));
}

#[test]
fn a_missing_group_is_named() {
    let mut scene = Scene::new(wgpu::Features::empty());
    scene.tables.frame = None;
    scene.render(|pass| {
        let meshes = [Mesh::unindexed(&[0], 0..3)];
        let draws = [Draw::new(0, 0, 0, 0)];
        let result = Recorder::default().record(&mut scene.tables.pass(pass), &meshes, &draws);
        assert_eq!(
            result.unwrap_err().to_string(),
            "there is no frame group for slot 0: add one to the tables, or set its slot to `None`"
        );
    });
}

#[test]
fn making_an_encoder_allocates_nothing() {
    let scene = Scene::new(wgpu::Features::empty());
    let scissors = [0, 1];
    scene.render(|pass| {
        let allocations = allocation_counter::measure(|| {
            let encoder = scene.tables.pass(pass).with_commands(&scene.device, &scene.commands);
            let _ = encoder.with_custom(|pass, custom| scissor(pass, scissors[custom as usize]));
        });
        assert_eq!(allocations.count_total, 0);
    });
}
