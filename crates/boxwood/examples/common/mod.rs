//! What the examples share that is not Boxwood: a device, a camera, a picture, and a few shapes.

#![allow(dead_code, reason = "each example uses a part")]

pub(crate) mod descriptors;
pub(crate) mod shapes;

use bytemuck::{Pod, cast_slice};
use glam::{Vec3, Vec4};
use pollster::block_on;
use wgpu::BufferUsages as Usage;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) const WIDTH: u32 = 640;
pub(crate) const HEIGHT: u32 = 400;

/// A device with WebGPU's default limits and no features.
pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
}

/// A bind group and its layout.
pub(crate) type Group = (wgpu::BindGroupLayout, wgpu::BindGroup);

pub(crate) enum Binding<'a> {
    Uniform(&'a wgpu::Buffer),
    Read(&'a wgpu::Buffer),
    Write(&'a wgpu::Buffer),
    Texture(&'a wgpu::TextureView),
    Sampler(&'a wgpu::Sampler),
}

impl Gpu {
    pub(crate) fn new() -> Result<Self> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        let adapter =
            block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default()))?;
        let (device, queue) = block_on(adapter.request_device(&Default::default()))?;
        Ok(Self { device, queue })
    }

    pub(crate) fn buffer(&self, items: &[impl Pod], usage: Usage) -> wgpu::Buffer {
        let contents = cast_slice(items);
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    /// The contents of a buffer with the `COPY_SRC` usage.
    pub(crate) fn read<T: Pod>(&self, source: &wgpu::Buffer) -> Result<Vec<T>> {
        let copy =
            self.buffer(&vec![0u8; source.size() as usize], Usage::MAP_READ | Usage::COPY_DST);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(source, 0, &copy, 0, None);
        encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., drop);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..)?))
    }

    /// A pipeline for a compute shader that has one entry point, with its bind groups from index 0.
    pub(crate) fn pipeline(
        &self,
        source: &str,
        groups: &[&wgpu::BindGroupLayout],
    ) -> wgpu::ComputePipeline {
        let (module, layout) =
            self.compile(source, &Vec::from_iter(groups.iter().copied().map(Some)));
        self.compute_pipeline(&module, &layout)
    }

    fn compile(
        &self,
        source: &str,
        groups: &[Option<&wgpu::BindGroupLayout>],
    ) -> (wgpu::ShaderModule, wgpu::PipelineLayout) {
        let layout =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: groups, ..Default::default() };
        let module = wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        };
        (self.device.create_shader_module(module), self.device.create_pipeline_layout(&layout))
    }

    fn compute_pipeline(
        &self,
        module: &wgpu::ShaderModule,
        layout: &wgpu::PipelineLayout,
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(layout),
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }

    /// A bind group with these resources at bindings 0, 1 and so on.
    pub(crate) fn group(&self, bindings: &[Binding<'_>]) -> Group {
        let visibility = wgpu::ShaderStages::COMPUTE | wgpu::ShaderStages::FRAGMENT;
        let entries = (0..).zip(bindings).map(|(binding, each)| {
            let (ty, resource) = each.describe();
            let entry = wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
            (entry, wgpu::BindGroupEntry { binding, resource })
        });
        let (types, entries): (Vec<_>, Vec<_>) = entries.unzip();
        let layout = wgpu::BindGroupLayoutDescriptor { label: None, entries: &types };
        let layout = self.device.create_bind_group_layout(&layout);
        let group = wgpu::BindGroupDescriptor { label: None, layout: &layout, entries: &entries };
        let group = self.device.create_bind_group(&group);
        (layout, group)
    }
}

impl Binding<'_> {
    fn describe(&self) -> (wgpu::BindingType, wgpu::BindingResource<'_>) {
        use wgpu::{BindingResource as Resource, BindingType as Type, BufferBindingType::*};
        let of = |ty| Type::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let texture = Type::Texture {
            sample_type: Default::default(),
            view_dimension: Default::default(),
            multisampled: false,
        };
        match self {
            Self::Uniform(buffer) => (of(Uniform), buffer.as_entire_binding()),
            Self::Read(buffer) => (of(Storage { read_only: true }), buffer.as_entire_binding()),
            Self::Write(buffer) => (of(Storage { read_only: false }), buffer.as_entire_binding()),
            Self::Texture(view) => (texture, Resource::TextureView(view)),
            Self::Sampler(sampler) => {
                (Type::Sampler(wgpu::SamplerBindingType::Filtering), Resource::Sampler(sampler))
            }
        }
    }
}

/// A camera and the pixels that it sees, which `canvas.wgsl` declares in group 0.
pub(crate) struct Canvas<'a> {
    gpu: &'a Gpu,
    pixels: wgpu::Buffer,
    group: Group,
}

impl<'a> Canvas<'a> {
    pub(crate) fn new(gpu: &'a Gpu, eye: Vec3, target: Vec3) -> Self {
        let forward = (target - eye).normalize();
        let right = forward.cross(Vec3::Y).normalize();
        let axes = [eye, right, forward.cross(right), forward].map(|v| v.extend(0.0).to_array());
        let size = [WIDTH as f32, HEIGHT as f32, 0.0, 0.0];
        let camera = gpu.buffer(&[&axes[..], &[size]].concat(), Usage::UNIFORM);
        let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
        let pixels = gpu.buffer(&vec![[0f32; 4]; (WIDTH * HEIGHT) as usize], usage);
        let group = gpu.group(&[Binding::Uniform(&camera), Binding::Write(&pixels)]);
        Self { gpu, pixels, group }
    }

    /// Runs a compute shader over the pixels `samples` times, with `groups` from index 1.
    pub(crate) fn compute(&self, source: &str, groups: &[&Group], samples: u32) {
        let Gpu { device, queue } = self.gpu;
        let (module, layout) = &self.compile(source, groups);
        let pipeline = self.gpu.compute_pipeline(module, layout);
        // Each sample is its own submission, since the OS resets a GPU that stays busy for seconds.
        for _ in 0..samples {
            let mut encoder = device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            for (index, (_, group)) in (0..).zip([&[&self.group], groups].concat()) {
                pass.set_bind_group(index, group, &[]);
            }
            pass.dispatch_workgroups(WIDTH / 8, HEIGHT / 8, 1);
            drop(pass);
            queue.submit([encoder.finish()]);
        }
    }

    /// Runs a fragment shader over the pixels, with `groups` from index 1.
    pub(crate) fn draw(&self, source: &str, groups: &[&Group]) {
        let Gpu { device, queue } = self.gpu;
        let format = wgpu::TextureFormat::Rgba32Float;
        let (module, layout) = &self.compile(source, groups);
        let pipeline = descriptors::render_pipeline(device, module, layout, &[], format.into());
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let target = device.create_texture(&descriptors::texture([WIDTH, HEIGHT], format, usage));

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        for (index, (_, group)) in (0..).zip([&[&self.group], groups].concat()) {
            pass.set_bind_group(index, group, &[]);
        }
        pass.draw(0..3, 0..1);
        drop(pass);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(16 * WIDTH), ..Default::default() };
        let pixels = wgpu::TexelCopyBufferInfo { buffer: &self.pixels, layout };
        encoder.copy_texture_to_buffer(target.as_image_copy(), pixels, target.size());
        queue.submit([encoder.finish()]);
    }

    fn compile(
        &self,
        source: &str,
        groups: &[&Group],
    ) -> (wgpu::ShaderModule, wgpu::PipelineLayout) {
        let source = [source, include_str!("canvas.wgsl")].concat();
        let groups = [&[&self.group], groups].concat();
        self.gpu.compile(&source, &Vec::from_iter(groups.iter().map(|(layout, _)| Some(layout))))
    }

    /// Saves the mean of each pixel's samples.
    pub(crate) fn save(&self, path: &str) -> Result {
        let sums: Vec<[f32; 4]> = self.gpu.read(&self.pixels)?;
        save_png(path, sums.into_iter().map(|sum| Vec4::from(sum).truncate() / sum[3]))
    }
}

/// Saves rows of linear colours.
pub(crate) fn save_png(path: &str, pixels: impl IntoIterator<Item = Vec3>) -> Result {
    let encode = |linear: f32| (255.0 * linear.powf(1.0 / 2.2)).round() as u8;
    let bytes: Vec<_> = pixels.into_iter().flat_map(|pixel| pixel.to_array().map(encode)).collect();
    let mut png = png::Encoder::new(std::fs::File::create(path)?, WIDTH, HEIGHT);
    png.set_color(png::ColorType::Rgb);
    png.write_header()?.write_image_data(&bytes)?;
    println!("wrote {path}");
    Ok(())
}
