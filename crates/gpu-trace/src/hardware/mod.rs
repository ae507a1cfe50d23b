//! The driver's acceleration structures, for hardware rays. `hardware.wgsl` traces them.
//!
//! | File | Job |
//! |---|---|
//! | this one | what the driver can serve, and the TLAS |
//! | `blas` | builds a BLAS for each mesh |
//! | `follower` | keeps both up to date with a scene that changes |

mod blas;
mod follower;

pub(crate) use follower::Follower;

use crate::{Kernel, Tracer};
use bvh_format::records::PlacementRecord;
use bvh_format::{Aabb, Blob, MeshView};
use wgpu::AccelerationStructureInstanceFlags as InstanceFlags;

/// Why a tracer that was asked for [hardware rays](crate::Options::hardware_rays) uses Boxwood's kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum HardwareFallback {
    #[error("the device was not opened with ray queries")]
    NoRayQueries,
    #[error("the {0} kernel was chosen, and hardware rays go with the wide one")]
    Kernel(Kernel),
    #[error("the scene has custom primitives")]
    CustomPrimitives,
    #[error(
        "a mesh is smaller than 1e-9 or reaches past 1e11, where drivers' triangle tests underflow or overflow"
    )]
    Size,
    #[error("a mesh was built or refitted on the GPU")]
    ChangedOnGpu,
    #[error("the device's `{name}` is {actual}, and the scene needs {needed}")]
    Limit { name: &'static str, actual: u64, needed: u64 },
}

impl Tracer {
    /// Whether rays go through the driver's ray queries. Point queries and [`Self::work`] never do.
    pub fn uses_hardware_rays(&self) -> bool {
        self.current_scene().shader.uses_hardware_rays()
    }

    /// Why they do not, if [`Options::hardware_rays`](crate::Options::hardware_rays) asked for that.
    pub fn hardware_fallback(&self) -> Option<HardwareFallback> {
        self.current_scene().fallback
    }
}

/// Builds the driver's structures for a blob, and submits that work.
pub(crate) fn build(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    blob: &Blob<'_>,
    kernel: Kernel,
) -> Result<wgpu::Tlas, HardwareFallback> {
    let meshes = Vec::from_iter(blob.meshes());
    let placements = &blob.sections().placements;
    check(device, &meshes, placements.len() as u32)?;
    if kernel != Kernel::Wide {
        return Err(HardwareFallback::Kernel(kernel));
    }
    let mut encoder = device.create_command_encoder(&Default::default());
    let built = blas::build(device, queue, &mut encoder, &meshes);
    let mut tlas = new_tlas(device, placements.len() as u32);
    for (index, placement) in (0..).zip(placements.iter()) {
        tlas[index as usize] = instance(index, placement, built[placement.mesh as usize].as_ref());
    }
    encoder.build_acceleration_structures([], [&tlas]);
    queue.submit([encoder.finish()]);
    Ok(tlas)
}

/// Whether the device can build these meshes, and a TLAS of this many placements.
fn check(
    device: &wgpu::Device,
    meshes: &[MeshView<'_>],
    placements: u32,
) -> Result<(), HardwareFallback> {
    if !device.features().contains(wgpu::Features::EXPERIMENTAL_RAY_QUERY) {
        return Err(HardwareFallback::NoRayQueries);
    }
    if meshes.iter().any(MeshView::is_custom) {
        return Err(HardwareFallback::CustomPrimitives);
    }
    let roots = meshes.iter().filter_map(|mesh| Some(mesh.tree().nodes().first()?.bounds()));
    if roots.filter(Aabb::is_valid).any(|bounds| !has_usual_size(bounds)) {
        return Err(HardwareFallback::Size);
    }
    let limits = device.limits();
    let triangles = meshes.iter().map(|mesh| mesh.triangles().len() as u64);
    let vertices = meshes.iter().map(|mesh| mesh.positions().len() as u64);
    let needs = [
        (
            "max_acceleration_structures_per_shader_stage",
            limits.max_acceleration_structures_per_shader_stage.into(),
            1,
        ),
        ("max_blas_geometry_count", limits.max_blas_geometry_count.into(), 1),
        (
            "max_blas_primitive_count",
            limits.max_blas_primitive_count.into(),
            triangles.clone().max().unwrap_or(0),
        ),
        ("max_tlas_instance_count", max_placements(device).into(), placements.max(1).into()),
        // Indices are counted in a `u32`.
        (
            "max_buffer_size",
            limits.max_buffer_size.min(1 << 33),
            12 * triangles.sum::<u64>().max(vertices.sum()),
        ),
    ];
    let unmet = needs.into_iter().find(|(_, actual, needed)| actual < needed);
    unmet.map_or(Ok(()), |(name, actual, needed)| {
        Err(HardwareFallback::Limit { name, actual, needed })
    })
}

/// Drivers multiply three coordinates in `f32`. These limits leave room for triangles far smaller than their mesh.
fn has_usual_size(Aabb { min, max }: Aabb) -> bool {
    (0..3).any(|axis| max[axis] - min[axis] >= 1e-9)
        && min.iter().chain(&max).all(|value| value.abs() <= 1e11)
}

/// An instance's custom data, which holds its placement's index, has 24 bits.
fn max_placements(device: &wgpu::Device) -> u32 {
    device.limits().max_tlas_instance_count.min(1 << 24)
}

fn new_tlas(device: &wgpu::Device, placements: u32) -> wgpu::Tlas {
    device.create_tlas(&wgpu::CreateTlasDescriptor {
        label: Some("boxwood"),
        max_instances: placements.max(1),
        flags: wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE,
        update_mode: wgpu::AccelerationStructureUpdateMode::Build,
    })
}

/// The driver's instance for a placement, unless no ray can hit it.
fn instance(
    index: u32,
    placement: &PlacementRecord,
    mesh: Option<&blas::Built>,
) -> Option<wgpu::TlasInstance> {
    let columns = placement.to_world.0;
    let transform: [f32; 12] = std::array::from_fn(|at| columns[at % 4][at / 4]);
    let mask = placement.mask.to_le_bytes().into_iter().fold(0, |folded, byte| folded | byte);
    let has_inverse =
        placement.to_mesh[0] != [0.0; 4] && transform.iter().all(|value| value.is_finite());
    let mesh = mesh.filter(|_| mask != 0 && has_inverse)?;
    let flags = match mesh.is_opaque || placement.flags & PlacementRecord::OPAQUE != 0 {
        true => InstanceFlags::FORCE_OPAQUE,
        false => InstanceFlags::empty(),
    };
    Some(wgpu::TlasInstance::new(&mesh.blas, transform, index, mask, 0, flags))
}
