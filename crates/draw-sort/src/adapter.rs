//! The [`Encoder`] for wgpu's render passes and bundles.

use crate::error::entry;
use crate::{Encoder, Error, Group};
use alloc::vec::Vec;
use core::ops::Range;
use wgpu::util::{DrawIndexedIndirectArgs, DrawIndirectArgs, RenderEncoder};
use wgpu::{BindGroup, Buffer, RenderBundleEncoder, RenderPass};

/// The wgpu objects that draws and meshes name by number.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WgpuTables {
    /// Indexed by [`Draw::pipeline`](crate::Draw::pipeline).
    pub pipelines: Vec<wgpu::RenderPipeline>,
    /// Indexed by [`Draw::material`](crate::Draw::material).
    pub materials: Vec<BindGroup>,
    /// Indexed by a [`Mesh`](crate::Mesh)'s vertex buffers. Each buffer is bound whole.
    pub vertex_buffers: Vec<Buffer>,
    /// Indexed by a [`Mesh`](crate::Mesh)'s index buffer. Each buffer is bound whole.
    pub index_buffers: Vec<(Buffer, wgpu::IndexFormat)>,
    /// The bind group for [`Group::Frame`].
    pub frame: Option<BindGroup>,
    /// The bind group for [`Group::Object`], with one dynamic offset.
    pub objects: Option<BindGroup>,
    /// The bind group for [`Group::Instances`], with no dynamic offset.
    pub instances: Option<BindGroup>,
}

/// Records into a `RenderPass` or a `RenderBundleEncoder`, `T`. `F` sets the caller's own state.
pub struct WgpuEncoder<'a, T, F = fn(&mut T, u32)> {
    target: &'a mut T,
    tables: &'a WgpuTables,
    commands: Option<(&'a Buffer, MultiDraw<T>)>,
    set_custom: F,
}

type MultiDraw<T> = fn(&mut T, &Buffer, bool, u64, u32);

impl WgpuTables {
    /// An encoder for a render pass.
    pub fn pass<'a, 'p>(&'a self, pass: &'a mut RenderPass<'p>) -> WgpuEncoder<'a, RenderPass<'p>> {
        WgpuEncoder { target: pass, tables: self, commands: None, set_custom: |_, _| () }
    }

    /// An encoder for a bundle, which has no multi-draw.
    pub fn bundle<'a, 'b>(
        &'a self,
        bundle: &'a mut RenderBundleEncoder<'b>,
    ) -> WgpuEncoder<'a, RenderBundleEncoder<'b>> {
        WgpuEncoder { target: bundle, tables: self, commands: None, set_custom: |_, _| () }
    }
}

impl<'a, F> WgpuEncoder<'a, RenderPass<'_>, F> {
    /// Allows multi-draws from `commands`, the buffer that [`Recorder::commands`](crate::Recorder::commands)
    /// will be written to.
    ///
    /// A device without `INDIRECT_FIRST_INSTANCE` would drop those draws in silence, so there they
    /// are still drawn one by one. So are draws whose commands would not fit the buffer, and all
    /// draws if the buffer lacks the `INDIRECT` usage.
    #[must_use]
    pub fn with_commands(self, device: &wgpu::Device, commands: &'a Buffer) -> Self {
        let multi_draw: MultiDraw<RenderPass<'_>> =
            |pass, commands, indexed, offset, count| match indexed {
                true => pass.multi_draw_indexed_indirect(commands, offset, count),
                false => pass.multi_draw_indirect(commands, offset, count),
            };
        let works = device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE)
            && commands.usage().contains(wgpu::BufferUsages::INDIRECT);
        Self { commands: works.then_some((commands, multi_draw)), ..self }
    }
}

impl<'a, T> WgpuEncoder<'a, T> {
    /// Calls `set` whenever [`Draw::custom`](crate::Draw::custom) changes, and before the first draw.
    #[must_use]
    pub fn with_custom<F: FnMut(&mut T, u32)>(self, set: F) -> WgpuEncoder<'a, T, F> {
        let Self { target, tables, commands, .. } = self;
        WgpuEncoder { target, tables, commands, set_custom: set }
    }
}

impl<'t, T: RenderEncoder<'t>, F: FnMut(&mut T, u32)> Encoder for WgpuEncoder<'_, T, F> {
    fn set_pipeline(&mut self, pipeline: u32) -> Result<(), Error> {
        self.target.set_pipeline(entry("pipeline", &self.tables.pipelines, pipeline)?);
        Ok(())
    }

    fn set_group(&mut self, slot: u32, group: Group) -> Result<(), Error> {
        let WgpuTables { frame, materials, objects, instances, .. } = self.tables;
        let missing = |group| Error::MissingGroup { group, slot };
        let (group, offset) = match group {
            Group::Frame => (frame.as_ref().ok_or(missing("frame"))?, None),
            Group::Material(index) => (entry("material", materials, index)?, None),
            Group::Object(offset) => (objects.as_ref().ok_or(missing("objects"))?, Some(offset)),
            Group::Instances => (instances.as_ref().ok_or(missing("instances"))?, None),
        };
        self.target.set_bind_group(slot, Some(group), offset.as_slice());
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
        (self.set_custom)(self.target, custom);
    }

    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) {
        self.target.draw(vertices, instances);
    }

    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
        self.target.draw_indexed(indices, base_vertex, instances);
    }

    fn multi_draw(&mut self, indexed: bool, offset: u64, count: u32) -> bool {
        let stride = match indexed {
            true => size_of::<DrawIndexedIndirectArgs>(),
            false => size_of::<DrawIndirectArgs>(),
        };
        let end = offset.saturating_add(u64::from(count) * stride as u64);
        match self.commands {
            Some((commands, call)) if end <= commands.size() => {
                call(self.target, commands, indexed, offset, count);
                true
            }
            _ => false,
        }
    }
}

impl<T, F> core::fmt::Debug for WgpuEncoder<'_, T, F> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("WgpuEncoder").field("tables", self.tables).finish_non_exhaustive()
    }
}
