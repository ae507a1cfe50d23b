//! Builds the driver's BLAS for each of some meshes, from one pair of buffers.

use crate::resources::buffer;
use bvh_format::records::PartRecord;
use bvh_format::{MeshView, is_hittable};
use wgpu::{BlasTriangleGeometrySizeDescriptor as Size, BufferUsages};

#[derive(Debug)]
pub(super) struct Built {
    pub(super) blas: wgpu::Blas,
    /// Whether no part of the mesh needs the filter.
    pub(super) is_opaque: bool,
}

/// Records the builds. A mesh that no ray can hit gets none.
pub(super) fn build(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    encoder: &mut wgpu::CommandEncoder,
    meshes: &[MeshView<'_>],
) -> Vec<Option<Built>> {
    let mut positions: Vec<[f32; 3]> = Vec::new();
    let mut triangles: Vec<[u32; 3]> = Vec::new();
    let planned = Vec::from_iter(meshes.iter().map(|mesh| {
        mesh.tree().nodes().first()?;
        let firsts = [positions.len() as u32, 3 * triangles.len() as u32];
        append(mesh, &mut positions, &mut triangles);
        let size = Size {
            vertex_format: wgpu::VertexFormat::Float32x3,
            vertex_count: mesh.positions().len() as u32,
            index_format: Some(wgpu::IndexFormat::Uint32),
            index_count: Some(3 * mesh.triangles().len() as u32),
            flags: wgpu::AccelerationStructureGeometryFlags::empty(),
        };
        let is_opaque = mesh.parts().iter().all(|part| part.flags & PartRecord::OPAQUE != 0);
        Some((Built { blas: new_blas(device, &size), is_opaque }, size, firsts))
    }));

    let upload = |bytes: &[u8]| {
        let usage = BufferUsages::BLAS_INPUT | BufferUsages::COPY_DST;
        let input = buffer(device, "boxwood BLAS input", bytes.len() as u64, usage);
        queue.write_buffer(&input, 0, bytes);
        input
    };
    let vertex_buffer = &upload(bytemuck::cast_slice(&positions));
    let index_buffer = &upload(bytemuck::cast_slice(&triangles));
    let entries = planned.iter().flatten().map(|(built, size, [first_vertex, first_index])| {
        let geometry = wgpu::BlasTriangleGeometry {
            size,
            vertex_buffer,
            first_vertex: *first_vertex,
            vertex_stride: 12,
            index_buffer: Some(index_buffer),
            first_index: Some(*first_index),
            transform_buffer: None,
            transform_buffer_offset: None,
        };
        let geometry = wgpu::BlasGeometries::TriangleGeometries(vec![geometry]);
        wgpu::BlasBuildEntry { blas: &built.blas, geometry }
    });
    encoder.build_acceleration_structures(&Vec::from_iter(entries), []);
    planned.into_iter().map(|each| Some(each?.0)).collect()
}

/// Copies a mesh's arrays. Each triangle keeps its number, but one that must not be hit collapses to a vertex,
/// and the driver gets no coordinate that is not finite.
fn append(mesh: &MeshView<'_>, positions: &mut Vec<[f32; 3]>, triangles: &mut Vec<[u32; 3]>) {
    let own = mesh.positions();
    positions
        .extend(own.iter().map(|at| at.map(|value| if value.is_finite() { value } else { 0.0 })));
    let any_hittable =
        mesh.tree().order().first().map_or(0, |&first| mesh.triangles()[first as usize][0]);
    let has_unhittable = mesh.record().unhittable > 0;
    triangles.extend(mesh.triangles().iter().map(|&triangle| {
        match has_unhittable && !is_hittable(triangle.map(|vertex| own[vertex as usize])) {
            true => [any_hittable; 3],
            false => triangle,
        }
    }));
}

fn new_blas(device: &wgpu::Device, size: &Size) -> wgpu::Blas {
    let descriptor = wgpu::CreateBlasDescriptor {
        label: Some("boxwood"),
        flags: wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE,
        update_mode: wgpu::AccelerationStructureUpdateMode::Build,
    };
    let descriptors = vec![size.clone()];
    device.create_blas(&descriptor, wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors })
}
