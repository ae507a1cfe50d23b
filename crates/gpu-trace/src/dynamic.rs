//! Scenes that change on the GPU, with nothing read back: BLAS refits, and BLAS and TLAS builds.

use crate::hardware::Follower;
use crate::resources::{
    buffer, check_buffer, compute_pipeline, group, largest_binding, layout_with_offsets, module,
    prefix, require, require_storage,
};
use crate::scene::{self, Scene};
use crate::{Error, HardwareFallback, Kernel, Options, Shader, Tracer};
use bvh_format::Blob;
use bvh_format::gpu::Shape;
use bvh_format::gpu::contract::dynamic::LANES;
use bvh_format::gpu::dynamic::{Dispatch, Plan, Planner, Rebinding, STEP_BYTES};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use wgpu::BufferBindingType::{Storage, Uniform};
use wgpu::{Buffer, BufferUsages as Usage};

pub use bvh_format::gpu::dynamic::{
    Change, Contents, IndexFormat, Indices, MeshId, Room, Vertices,
};

/// A [`Contents`] on the GPU. Its meshes stream in and out, or are refitted or rebuilt from your
/// buffers, and its objects move.
#[derive(Debug)]
pub struct DynamicScene {
    tracer: Tracer,
    planner: Planner,
    shape: Shape,
    /// The driver's structures, while rays go through them.
    hardware: Option<Follower>,
    has_fixed_shader: bool,
    generation: u64,
    scratch: [Buffer; 2],
    module: wgpu::ShaderModule,
    layout: wgpu::BindGroupLayout,
    /// By entry point. Each is compiled when it is first used.
    pipelines: HashMap<&'static str, wgpu::ComputePipeline>,
}

impl DynamicScene {
    /// Uploads `contents`, with [`Room`] to spare; a number means that many more objects.
    /// Rays miss everything until the first [`Self::update`].
    pub fn new(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        contents: Contents,
        room: impl Into<Room>,
    ) -> Result<Self, Error> {
        Self::upload(device, queue, contents, room.into(), Options::default())
    }

    /// As [`Self::new`], with [hardware rays](Options::hardware_rays) where the device has them. Each update then
    /// also builds the driver's TLAS, and a BLAS for each mesh that was added or refitted on the CPU.
    ///
    /// From the first [`Change`] or custom primitive on, the kernel traces instead, and the
    /// [generation](Self::generation) rises. With a fixed shader, that update is an error.
    pub fn with_hardware_rays(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        contents: Contents,
        room: impl Into<Room>,
    ) -> Result<Self, Error> {
        Self::upload(device, queue, contents, room.into(), Options::default().with_hardware_rays())
    }

    fn upload(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        contents: Contents,
        room: Room,
        options: Options,
    ) -> Result<Self, Error> {
        let limits = device.limits();
        require(&[
            (
                "max_storage_buffers_per_shader_stage",
                limits.max_storage_buffers_per_shader_stage.into(),
                7,
            ),
            (
                "max_compute_workgroup_size_x",
                limits.max_compute_workgroup_size_x.into(),
                LANES.into(),
            ),
            (
                "max_compute_invocations_per_workgroup",
                limits.max_compute_invocations_per_workgroup.into(),
                LANES.into(),
            ),
            (
                "max_compute_workgroups_per_dimension",
                limits.max_compute_workgroups_per_dimension.into(),
                65_535,
            ),
            (
                "max_compute_workgroup_storage_size",
                limits.max_compute_workgroup_storage_size.into(),
                16_384,
            ),
        ])?;
        let (planner, packed) = Planner::new(contents, room, scene::limits(&limits, &options)?)?;
        let hardware = options.hardware_rays.then(|| match packed.shape().has_custom {
            true => Err(HardwareFallback::CustomPrimitives),
            false => Follower::new((device, queue), planner.objects(), room.objects),
        });
        let tlas = hardware
            .as_ref()
            .map(|own| own.as_ref().map(|own| own.bindable.clone()).map_err(|&why| why));
        let scene = Scene::from_packed(device, queue, &packed, tlas)?;
        let [read, write] = [true, false].map(|read_only| Storage { read_only });
        let types = [Uniform, write, write, write, write, read, read, read];
        Ok(Self {
            tracer: Tracer {
                latest: Some(Arc::new(Mutex::new(scene.clone()))),
                ..Tracer::from_scene(device, queue, scene, options)
            },
            shape: packed.shape(),
            hardware: hardware.and_then(Result::ok),
            has_fixed_shader: room.fixed_shader,
            generation: 0,
            scratch: planner.scratch_bytes().map(|size| scratch(device, size)),
            module: module(device, boxwood_shaders::DYNAMIC),
            layout: layout_with_offsets(device, wgpu::ShaderStages::COMPUTE, &types, true),
            pipelines: HashMap::new(),
            planner,
        })
    }

    /// Traces the scene as of the updates recorded before. Its clones keep up with it, but for their
    /// [`shader`](Tracer::shader) and [`bind_group`](Tracer::bind_group): see [`Self::generation`].
    pub fn tracer(&self) -> &Tracer {
        &self.tracer
    }

    /// Rises at each update that replaces the tracer's bind group, and perhaps its shader, since the
    /// scene has outgrown its [`Room`] or needs a longer stack. The layout stays.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// The objects, and the assets that they place. A `CpuScene` can follow them too.
    pub fn objects(&self) -> &Contents {
        self.planner.objects()
    }

    /// The objects and assets, to add, move, mask or remove. The next update carries that out.
    pub fn objects_mut(&mut self) -> &mut Contents {
        self.planner.objects_mut()
    }

    /// Records a pass that uploads what has changed in the contents, makes these changes to meshes, and
    /// builds the top level. With nothing to do, and after an error, nothing is recorded.
    ///
    /// The encoder must be submitted, and before that of any later update, which relies on this one.
    /// Each buffer needs the `STORAGE` usage. Refits run as one batch, and those in a row from one
    /// buffer share all their dispatches.
    pub fn update(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        changes: &[Change<&Buffer>],
    ) -> Result<(), Error> {
        let largest = largest_binding(&self.tracer.device.limits());
        for (vertices, indices) in changes.iter().map(Change::buffers) {
            for (name, own) in
                [("vertex", vertices)].into_iter().chain(indices.map(|own| ("index", own)))
            {
                require_storage(name, own)?;
                require(&[("max_storage_buffer_binding_size", largest, own.size())])?;
            }
        }
        let fallback = self.hardware.as_ref().and_then(|hardware| match changes {
            [] => hardware.check(&self.tracer.device, self.planner.objects()).err(),
            _ => Some(HardwareFallback::ChangedOnGpu),
        });
        if let Some(why) = fallback.filter(|_| self.has_fixed_shader) {
            return Err(Error::HardwareFixed(why));
        }
        let Plan { rebinding, bytes, dispatches, .. } =
            self.planner.plan(changes, |buffer| buffer.size())?;
        if let Some(hardware) = self.hardware.take_if(|_| fallback.is_some()) {
            hardware.retire(encoder);
            self.tracer.scene.fallback = fallback;
        }
        if let Some(hardware) = &mut self.hardware {
            hardware.update(
                (&self.tracer.device, &self.tracer.queue),
                encoder,
                self.planner.objects(),
            );
        }
        self.rebind(encoder, rebinding)?;
        for (buffer, size) in self.scratch.iter_mut().zip(self.planner.scratch_bytes()) {
            if buffer.size() < size {
                *buffer = scratch(&self.tracer.device, size);
            }
        }
        if !dispatches.is_empty() {
            self.record(encoder, &bytes, &dispatches);
        }
        Ok(())
    }

    /// Gives the tracer a new bind group, if its buffers, its TLAS or its shader have changed.
    fn rebind(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        rebinding: Option<Rebinding>,
    ) -> Result<(), Error> {
        let Tracer { device, queue, scene, latest, .. } = &mut self.tracer;
        let mut bindings = scene.bindings.clone();
        if let Some(rebinding) = rebinding {
            self.shape = rebinding.shape;
            bindings.buffers = scene.rebound_buffers((device, queue), encoder, &rebinding);
        }
        let mut shader = Shader::new(Kernel::Wide, self.shape)?;
        match (&self.hardware, &mut bindings.tlas) {
            (Some(hardware), Some(bound)) => {
                shader = shader.with_hardware_rays();
                if **bound != hardware.bindable {
                    *bound = Arc::new(hardware.bindable.clone());
                }
            }
            (None, Some(_)) => shader = shader.with_idle_tlas(),
            (_, None) => {}
        }
        if shader != scene.shader || bindings != scene.bindings {
            scene.group = bindings.group(device, &scene.layout);
            scene.shader = shader;
            scene.bindings = bindings;
            if let Some(latest) = latest {
                *latest.lock().unwrap_or_else(PoisonError::into_inner) = scene.clone();
            }
            self.generation += 1;
        }
        Ok(())
    }

    fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        bytes: &[u8],
        dispatches: &[Dispatch<&Buffer>],
    ) {
        let Tracer { device, queue, scene, .. } = &self.tracer;
        let input = buffer(
            device,
            "boxwood update",
            bytes.len() as u64,
            Usage::UNIFORM | Usage::STORAGE | Usage::COPY_DST,
        );
        queue.write_buffer(&input, 0, bytes);

        let label = Some("boxwood update");
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes: None });
        for run in dispatches.chunk_by(|a, b| (a.vertices, a.indices) == (b.vertices, b.indices)) {
            let own = [run[0].vertices, run[0].indices]
                .map(|own| own.filter(|own| own.size() >= 4).unwrap_or(&input));
            let storage =
                scene.bindings.buffers[1..].iter().chain(&self.scratch).chain([&input]).chain(own);
            let bindings = storage.map(|whole| prefix(whole, whole.size() / 4 * 4));
            let group = group(
                device,
                &self.layout,
                [prefix(&input, STEP_BYTES)].into_iter().chain(bindings),
            );
            for dispatch in run {
                let compile = || {
                    compute_pipeline(
                        device,
                        &[Some(&self.layout)],
                        &self.module,
                        dispatch.entry_point,
                        &[],
                    )
                };
                pass.set_pipeline(
                    self.pipelines.entry(dispatch.entry_point).or_insert_with(compile),
                );
                pass.set_bind_group(0, &group, &[dispatch.offset]);
                pass.dispatch_workgroups(dispatch.workgroups[0], dispatch.workgroups[1], 1);
            }
        }
    }

    /// A reserved mesh's tree as a blob, as of the updates that have been submitted.
    ///
    /// Give the vertices that it was last built or refitted from. Their buffer needs `COPY_SRC`.
    pub async fn read_back(
        &self,
        mesh: MeshId,
        vertices: Vertices<&Buffer>,
    ) -> Result<Blob<'static>, Error> {
        let readable = vertices.buffer.usage().contains(Usage::COPY_SRC);
        check_buffer(readable, "vertex", "lacks the COPY_SRC usage")?;
        let wanted = self.planner.read_back(mesh, &vertices, vertices.buffer.size())?;
        let own = self.tracer.buffers();
        let mut fetched = [const { Vec::new() }; 4];
        let sources = [&own[1], &own[2], &own[2], vertices.buffer].into_iter().zip(wanted.ranges());
        for (bytes, (source, range)) in fetched.iter_mut().zip(sources) {
            *bytes = self.tracer.fetch(source, range).await?;
        }
        Ok(wanted.into_blob(fetched.each_ref().map(Vec::as_slice))?)
    }
}

fn scratch(device: &wgpu::Device, size: u64) -> Buffer {
    buffer(device, "boxwood scratch", size, Usage::STORAGE)
}
