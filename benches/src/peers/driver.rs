//! The GPU vendor's own tracer, through wgpu's experimental ray-tracing pipelines.

use crate::gpu::Gpu;
use anyhow::Result;
use boxwood::format::MeshView;
use boxwood::{Blob, Ray, RayQuery};
use wgpu::{BindingType, BufferUsages, Features, ShaderStages};

/// The device features that the driver's tracer needs.
pub const FEATURES: Features =
    Features::EXPERIMENTAL_RAY_TRACING_PIPELINES.union(Features::PRIMITIVE_INDEX);

const FAST_TRACE: wgpu::AccelerationStructureFlags =
    wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE;
const BUILD: wgpu::AccelerationStructureUpdateMode = wgpu::AccelerationStructureUpdateMode::Build;

/// A scene in the driver's own acceleration structures.
#[derive(Debug)]
pub struct Driver {
    device: wgpu::Device,
    tlas: wgpu::Tlas,
    layout: wgpu::BindGroupLayout,
    closest: wgpu::RayTracingPipeline,
    any: wgpu::RayTracingPipeline,
}

impl Driver {
    /// Builds a BLAS for each mesh and a TLAS, or returns `None` if the device lacks [`FEATURES`].
    pub fn new(gpu: &Gpu, blob: &Blob<'_>) -> Result<Option<Self>> {
        if !gpu.device.features().contains(FEATURES) {
            return Ok(None);
        }
        let meshes = blob
            .meshes()
            .map(|mesh| Ok(DriverMesh::new(gpu, mesh)?.blas))
            .collect::<Result<Vec<_>>>()?;
        let placements = &blob.sections().placements;
        let max_instances = placements.len() as u32;
        let mut tlas = gpu.device.create_tlas(&wgpu::CreateTlasDescriptor {
            label: None,
            max_instances,
            flags: FAST_TRACE,
            update_mode: BUILD,
        });
        for (index, placement) in placements.iter().enumerate() {
            let rows = std::array::from_fn(|at| placement.to_world.0[at % 4][at / 4]);
            let mut instance =
                wgpu::TlasInstance::from_blas_transformed(&meshes[placement.mesh as usize], rows);
            instance.custom_data = placement.instance;
            tlas[index] = Some(instance);
        }
        gpu.run(|encoder| {
            encoder.build_acceleration_structures([], [&tlas]);
            Ok(())
        })?;

        let layout = group_layout(&gpu.device);
        let [closest, any] =
            ["closest_hits", "any_hits"].map(|entry| pipeline(&gpu.device, &layout, entry));
        Ok(Some(Self { device: gpu.device.clone(), tlas, layout, closest, any }))
    }

    /// Records a pass that traces every ray in `rays`.
    pub fn record(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        rays: &wgpu::Buffer,
        hits: &wgpu::Buffer,
        query: RayQuery,
    ) {
        let resources =
            [self.tlas.as_binding(), rays.as_entire_binding(), hits.as_entire_binding()];
        let entries = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        let entries = &entries.collect::<Vec<_>>();
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout,
            entries,
        });
        let mut pass = encoder.begin_ray_tracing_pass(&Default::default());
        pass.set_pipeline(if query.any_hit { &self.any } else { &self.closest });
        pass.set_bind_group(0, &group, &[]);
        pass.trace_rays((rays.size() / size_of::<Ray>() as u64) as u32, 1, 1);
    }
}

/// One mesh's BLAS in the driver, and the buffers that it is built from.
#[derive(Debug)]
pub struct DriverMesh {
    blas: wgpu::Blas,
    size: wgpu::BlasTriangleGeometrySizeDescriptor,
    positions: wgpu::Buffer,
    indices: wgpu::Buffer,
}

impl DriverMesh {
    /// Uploads a mesh, and builds its BLAS.
    pub fn new(gpu: &Gpu, mesh: MeshView<'_>) -> Result<Self> {
        let size = wgpu::BlasTriangleGeometrySizeDescriptor {
            vertex_format: wgpu::VertexFormat::Float32x3,
            vertex_count: mesh.positions().len() as u32,
            index_format: Some(wgpu::IndexFormat::Uint32),
            index_count: Some(3 * mesh.triangles().len() as u32),
            flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
        };
        let blas = gpu.device.create_blas(
            &wgpu::CreateBlasDescriptor { label: None, flags: FAST_TRACE, update_mode: BUILD },
            wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![size.clone()] },
        );
        let positions = gpu.upload(mesh.positions(), BufferUsages::BLAS_INPUT);
        let indices = gpu.upload(mesh.triangles(), BufferUsages::BLAS_INPUT);
        let mesh = Self { blas, size, positions, indices };
        gpu.run(|encoder| {
            mesh.record(encoder);
            Ok(())
        })?;
        Ok(mesh)
    }

    /// Records a rebuild of the BLAS.
    pub fn record(&self, encoder: &mut wgpu::CommandEncoder) {
        let geometry = wgpu::BlasGeometries::TriangleGeometries(vec![wgpu::BlasTriangleGeometry {
            size: &self.size,
            vertex_buffer: &self.positions,
            first_vertex: 0,
            vertex_stride: 12,
            index_buffer: Some(&self.indices),
            first_index: Some(0),
            transform_buffer: None,
            transform_buffer_offset: None,
        }]);
        encoder.build_acceleration_structures(
            [&wgpu::BlasBuildEntry { blas: &self.blas, geometry }],
            [],
        );
    }
}

fn group_layout(device: &wgpu::Device) -> wgpu::BindGroupLayout {
    let storage = |read_only| BindingType::Buffer {
        ty: wgpu::BufferBindingType::Storage { read_only },
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let entry = |binding, visibility, ty| wgpu::BindGroupLayoutEntry {
        binding,
        visibility,
        ty,
        count: None,
    };
    let entries = &[
        entry(
            0,
            ShaderStages::RAY_GENERATION,
            BindingType::AccelerationStructure { vertex_return: false },
        ),
        entry(1, ShaderStages::RAY_GENERATION, storage(true)),
        entry(2, ShaderStages::CLOSEST_HIT | ShaderStages::MISS, storage(false)),
    ];
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
}

fn pipeline(
    device: &wgpu::Device,
    group: &wgpu::BindGroupLayout,
    entry: &str,
) -> wgpu::RayTracingPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("driver.wgsl"));
    let stage = |name| wgpu::RayTracingStage {
        module,
        entry_point: Some(name),
        compilation_options: Default::default(),
    };
    let layout = wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &[Some(group)],
        immediate_size: 0,
    };
    device.create_ray_tracing_pipeline(&wgpu::RayTracingPipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&layout)),
        ray_generation: stage(entry),
        miss: stage("miss"),
        intersections: &[wgpu::RayTracingIntersectionDescriptor::Triangle {
            closest_hit: stage("hit"),
            any_hit: None,
        }],
        max_recursion_depth: 1,
        cache: None,
    })
}
