//! What a scene binds: a uniform, its storage buffers, and with hardware rays the driver's TLAS.

use crate::Tracer;
use std::sync::Arc;
use wgpu::{BindGroupEntry, BindGroupLayoutEntry, BindingType, BufferBindingType, ShaderStages};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Bindings {
    /// The uniform, and then the storage buffers.
    pub(crate) buffers: Vec<wgpu::Buffer>,
    pub(crate) tlas: Option<Arc<wgpu::Tlas>>,
}

impl Bindings {
    fn layout_entries(&self, first: u32) -> Vec<BindGroupLayoutEntry> {
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let storage =
            self.buffers[1..].iter().map(|_| BufferBindingType::Storage { read_only: true });
        let tlas =
            self.tlas.iter().map(|_| BindingType::AccelerationStructure { vertex_return: false });
        let types = [BufferBindingType::Uniform].into_iter().chain(storage).map(buffer).chain(tlas);
        let visibility = ShaderStages::COMPUTE | ShaderStages::FRAGMENT;
        let entry = |(binding, ty)| BindGroupLayoutEntry { binding, visibility, ty, count: None };
        numbers(first).zip(types).map(entry).collect()
    }

    fn entries(&self, first: u32) -> Vec<BindGroupEntry<'_>> {
        let buffers = self.buffers.iter().map(wgpu::Buffer::as_entire_binding);
        let resources = buffers.chain(self.tlas.iter().map(|tlas| tlas.as_binding()));
        numbers(first)
            .zip(resources)
            .map(|(binding, resource)| BindGroupEntry { binding, resource })
            .collect()
    }

    pub(crate) fn layout(&self, device: &wgpu::Device) -> wgpu::BindGroupLayout {
        let entries = &self.layout_entries(0);
        device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("boxwood"),
            entries,
        })
    }

    pub(crate) fn group(
        &self,
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
    ) -> wgpu::BindGroup {
        let entries = &self.entries(0);
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("boxwood"),
            layout,
            entries,
        })
    }
}

/// Binding numbers from `first` on. wgpu refuses those that are too high.
fn numbers(first: u32) -> impl Iterator<Item = u32> {
    (0..).map(move |offset| first.saturating_add(offset))
}

impl Tracer {
    /// The scene's entries for a layout of your own, numbered from `first_binding`. Give the same number to
    /// [`Self::bind_group_entries`] and [`Shader::with_first_binding`](crate::Shader::with_first_binding).
    pub fn layout_entries(&self, first_binding: u32) -> Vec<BindGroupLayoutEntry> {
        self.scene.bindings.layout_entries(first_binding)
    }

    /// The scene's buffers, and with hardware rays its TLAS, for a bind group of your own.
    pub fn bind_group_entries(&self, first_binding: u32) -> Vec<BindGroupEntry<'_>> {
        self.scene.bindings.entries(first_binding)
    }

    /// The uniform buffer, and then the read-only storage buffers, in the order of their bindings.
    pub fn buffers(&self) -> &[wgpu::Buffer] {
        &self.scene.bindings.buffers
    }
}
