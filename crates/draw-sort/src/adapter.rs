//! The [`Encoder`] for wgpu's render passes and bundles.

use crate::error::entry;
use crate::{Encoder, Error, Group};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;
use wgpu::util::RenderEncoder;
use wgpu::{BindGroup, Buffer, RenderBundleEncoder, RenderPass};

/// The wgpu objects that draws and meshes name by number.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WgpuTables {
    /// By [`Draw::pipeline`](crate::Draw::pipeline).
    pub pipelines: Vec<wgpu::RenderPipeline>,
    /// By [`Draw::material`](crate::Draw::material).
    pub materials: Vec<BindGroup>,
    /// Each is set whole.
    pub vertex_buffers: Vec<Buffer>,
    /// Each is set whole.
    pub index_buffers: Vec<(Buffer, wgpu::IndexFormat)>,
    /// For [`Group::Frame`].
    pub frame: Option<BindGroup>,
    /// For [`Group::Object`]. It has one dynamic offset.
    pub objects: Option<BindGroup>,
    /// For [`Group::Instances`]. It has none.
    pub instances: Option<BindGroup>,
}

/// Records into a `RenderPass` or a `RenderBundleEncoder`.
pub struct WgpuEncoder<'a, T> {
    target: &'a mut T,
    tables: &'a WgpuTables,
    commands: Option<(&'a Buffer, MultiDraw<T>)>,
    set_custom: Option<Box<SetCustom<'a, T>>>,
}

type MultiDraw<T> = fn(&mut T, &Buffer, bool, u64, u32);
type SetCustom<'a, T> = dyn FnMut(&mut T, u32) + 'a;

impl WgpuTables {
    /// An encoder for a render pass.
    pub fn pass<'a, 'p>(&'a self, pass: &'a mut RenderPass<'p>) -> WgpuEncoder<'a, RenderPass<'p>> {
        WgpuEncoder { target: pass, tables: self, commands: None, set_custom: None }
    }

    /// An encoder for a bundle, which has no multi-draw.
    pub fn bundle<'a, 'b>(
        &'a self,
        bundle: &'a mut RenderBundleEncoder<'b>,
    ) -> WgpuEncoder<'a, RenderBundleEncoder<'b>> {
        WgpuEncoder { target: bundle, tables: self, commands: None, set_custom: None }
    }
}

impl<'a> WgpuEncoder<'a, RenderPass<'_>> {
    /// Allows multi-draws from `commands`, the buffer that [`Recorder::commands`](crate::Recorder::commands)
    /// will be written to.
    ///
    /// A device without `INDIRECT_FIRST_INSTANCE` would drop those draws in silence, so there they
    /// are still drawn one by one.
    #[must_use]
    pub fn with_commands(self, device: &wgpu::Device, commands: &'a Buffer) -> Self {
        let multi_draw: MultiDraw<RenderPass<'_>> =
            |pass, commands, indexed, offset, count| match indexed {
                true => pass.multi_draw_indexed_indirect(commands, offset, count),
                false => pass.multi_draw_indirect(commands, offset, count),
            };
        let works = device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE);
        Self { commands: works.then_some((commands, multi_draw)), ..self }
    }
}

impl<'a, T> WgpuEncoder<'a, T> {
    /// Calls `set` whenever [`Draw::custom`](crate::Draw::custom) changes, and before the first draw.
    #[must_use]
    pub fn with_custom(self, set: impl FnMut(&mut T, u32) + 'a) -> Self {
        Self { set_custom: Some(Box::new(set)), ..self }
    }
}

impl<'t, T: RenderEncoder<'t>> Encoder for WgpuEncoder<'_, T> {
    fn set_pipeline(&mut self, pipeline: u32) -> Result<(), Error> {
        self.target.set_pipeline(entry("pipeline", &self.tables.pipelines, pipeline)?);
        Ok(())
    }

    fn set_group(&mut self, slot: u32, group: Group) -> Result<(), Error> {
        let (name, table, index, offset) = match group {
            Group::Frame => ("frame group", self.tables.frame.as_slice(), 0, None),
            Group::Material(index) => ("material", &self.tables.materials[..], index, None),
            Group::Object(offset) => {
                ("objects group", self.tables.objects.as_slice(), 0, Some(offset))
            }
            Group::Instances => ("instances group", self.tables.instances.as_slice(), 0, None),
        };
        self.target.set_bind_group(slot, Some(entry(name, table, index)?), offset.as_slice());
        Ok(())
    }

    fn set_vertex_buffer(&mut self, slot: u32, buffer: u32) -> Result<(), Error> {
        let buffer = entry("vertex buffer", &self.tables.vertex_buffers, buffer)?;
        self.target.set_vertex_buffer(slot, Some(buffer.slice(..)));
        Ok(())
    }

    fn set_index_buffer(&mut self, buffer: u32) -> Result<(), Error> {
        let (buffer, format) = entry("index buffer", &self.tables.index_buffers, buffer)?;
        self.target.set_index_buffer(buffer.slice(..), *format);
        Ok(())
    }

    fn set_custom(&mut self, custom: u32) {
        if let Some(set) = &mut self.set_custom {
            set(self.target, custom);
        }
    }

    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.target.draw(vertices, instances);
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.target.draw_indexed(indices, base_vertex, instances);
    }

    fn multi_draw(&mut self, indexed: bool, offset: u64, count: u32) -> bool {
        self.commands
            .map(|(commands, call)| call(self.target, commands, indexed, offset, count))
            .is_some()
    }
}

impl<T> core::fmt::Debug for WgpuEncoder<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("WgpuEncoder").field("tables", self.tables).finish_non_exhaustive()
    }
}
