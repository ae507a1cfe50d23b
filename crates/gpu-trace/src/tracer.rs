//! [`Tracer`]: uploads a blob, and traces rays through it.

use crate::pipelines::{Pipelines, Variant};
use crate::resources::require;
use crate::scene::{self, Scene};
use crate::{Error, Hooks, Options, Shader};
use bvh_format::{Blob, Hit, Ray, RayQuery};
use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};
use wgpu::{Buffer, BufferSlice, CommandEncoder};

/// A scene on the GPU, and the pipelines that trace it. Clones share both.
///
/// Each pipeline is compiled when it is first used.
#[derive(Clone, Debug)]
pub struct Tracer {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) pipelines: Arc<Pipelines>,
    pub(crate) scene: Scene,
    /// For a dynamic scene, whose buffers may have been replaced since this tracer was cloned: what they are now.
    pub(crate) latest: Option<Arc<Mutex<Scene>>>,
    pub(crate) options: Options,
    pub(crate) refill_threshold: u64,
}

impl Tracer {
    /// Uploads `blob` for the default kernel. The upload goes with the queue's next submission.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, blob: &Blob<'_>) -> Result<Self, Error> {
        Self::with_options(device, queue, blob, Options::default())
    }

    /// Uploads `blob` for a [`Kernel`](crate::Kernel), or with any other [`Options`].
    pub fn with_options(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        blob: &Blob<'_>,
        options: impl Into<Options>,
    ) -> Result<Self, Error> {
        let options = options.into();
        let scene = Scene::upload(device, queue, blob, &options)?;
        Ok(Self::from_scene(device, queue, scene, options))
    }

    pub(crate) fn from_scene(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        scene: Scene,
        options: Options,
    ) -> Self {
        let pipelines = Arc::new(Pipelines::new(Hooks::new()));
        Self {
            device: device.clone(),
            queue: queue.clone(),
            pipelines,
            scene,
            latest: None,
            options,
            refill_threshold: crate::refill::default_threshold(device),
        }
    }

    /// The scene that a pass recorded now must read.
    pub(crate) fn current_scene(&self) -> Cow<'_, Scene> {
        let latest = self
            .latest
            .as_ref()
            .map(|latest| latest.lock().unwrap_or_else(PoisonError::into_inner).clone());
        latest.map_or(Cow::Borrowed(&self.scene), Cow::Owned)
    }

    /// A tracer for another blob, with the same options and hooks. The two share what pipelines they can.
    pub fn with_blob(&self, blob: &Blob<'_>) -> Result<Self, Error> {
        let scene = Scene::upload(&self.device, &self.queue, blob, &self.options)?;
        Ok(Self { scene, latest: None, ..self.clone() })
    }

    /// A tracer for the same upload, with [`Options::group_rays`] on or off: say, on for bounces only.
    pub fn with_group_rays(&self, group_rays: bool) -> Result<Self, Error> {
        let options = Options { group_rays, ..self.options.clone() };
        let device = self.device.limits();
        let room = scene::limits(&device, &options)?.storage_buffers;
        let actual = u64::from(device.max_storage_buffers_per_shader_stage);
        let needed = actual - u64::from(room) + self.buffers().len() as u64 - 1;
        require(&[("max_storage_buffers_per_shader_stage", actual, needed)])?;
        Ok(Self { options, ..self.clone() })
    }

    /// A tracer for the same upload, whose passes call your WGSL. It is compiled here.
    pub async fn with_hooks(&self, hooks: Hooks) -> Result<Self, Error> {
        let hooked = Self { pipelines: Arc::new(Pipelines::new(hooks)), ..self.clone() };
        hooked.check_intersector()?;
        let (module, error) = {
            let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
            let module = hooked.pipelines.module(&self.device, self.scene.shader);
            let shader = self.scene.shader;
            let grouped = self.options.group_rays;
            let variant = Variant::Rays { any_hit: false, cull: false, grouped };
            hooked.pipelines.get(&self.device, &self.scene, shader, variant)?;
            (module, scope.pop())
        };
        let Some(error) = error.await else { return Ok(hooked) };
        let messages = module.get_compilation_info().await.messages.into_iter();
        let mut errors =
            messages.filter(|each| each.message_type == wgpu::CompilationMessageType::Error);
        let Some(first) = errors.next() else { return Err(Error::Hooks(error.to_string())) };
        // Only a browser's message does not quote the place.
        let line = first.location.filter(|_| cfg!(target_family = "wasm")).map(|at| at.line_number);
        Err(Error::Hooks(
            line.map_or(String::new(), |line| format!("line {line}: ")) + &first.message,
        ))
    }

    /// The WGSL for tracing this scene from your own compute or fragment shader.
    ///
    /// Join `tracer.shader().with_group(1).library()` to your text, set [`Self::bind_group`] at
    /// that index, and call `bxw_closest_hit(ray)`. Scenes with equal shaders can share a pipeline.
    pub fn shader(&self) -> Shader {
        self.scene.shader
    }

    /// The scene's buffers, as [`Self::shader`] reads them.
    pub fn bind_group(&self) -> &wgpu::BindGroup {
        &self.scene.group
    }

    /// The layout of [`Self::bind_group`], which compute and fragment stages see.
    pub fn bind_group_layout(&self) -> &wgpu::BindGroupLayout {
        &self.scene.layout
    }

    /// The bytes that the scene takes on the GPU, less the driver's own structures for hardware rays.
    pub fn scene_bytes(&self) -> u64 {
        self.buffers().iter().map(Buffer::size).sum()
    }

    /// Records a pass that writes the closest [`Hit`] for every [`Ray`] in `rays`.
    ///
    /// They are two buffers with the `STORAGE` usage.
    pub fn closest_hits(
        &self,
        encoder: &mut CommandEncoder,
        rays: &Buffer,
        hits: &Buffer,
    ) -> Result<(), Error> {
        self.record(encoder, rays.slice(..), hits.slice(..), RayQuery::CLOSEST)
    }

    /// As [`Self::closest_hits`], but each ray stops at the first hit that it finds.
    pub fn any_hits(
        &self,
        encoder: &mut CommandEncoder,
        rays: &Buffer,
        hits: &Buffer,
    ) -> Result<(), Error> {
        self.record(encoder, rays.slice(..), hits.slice(..), RayQuery::ANY)
    }

    /// Records a pass for any query, over parts of two buffers.
    ///
    /// Each part starts at a multiple of the device's `min_storage_buffer_offset_alignment`.
    pub fn record(
        &self,
        encoder: &mut CommandEncoder,
        rays: BufferSlice<'_>,
        hits: BufferSlice<'_>,
        query: RayQuery,
    ) -> Result<(), Error> {
        self.record_batch::<Hit>(encoder, rays, hits, query.into())
    }

    /// Uploads any number of rays, traces them in short dispatches, and reads the hits back.
    ///
    /// Outside a browser, wgpu makes progress only when polled, so there the future blocks its thread.
    /// If the device refuses the work, or its driver cuts a ray short, that is an error.
    pub async fn trace(&self, rays: &[Ray], query: RayQuery) -> Result<Vec<Hit>, Error> {
        self.round_trip(rays, query.into()).await
    }
}
