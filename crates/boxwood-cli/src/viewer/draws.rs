//! The scene's draws: their tables on the GPU, and each frame's sorted list.

use super::Controls;
use super::gpu::Gpu;
use super::gpu::{self, PipelineRecipe, READ, UNIFORM};
use super::light::GBUFFER_FORMATS;
use super::world::is_glass;
use crate::render::CLAY;
use anyhow::Result;
use boxwood::Scene;
use boxwood::draw::{Batching, Counters, Draw, DrawList, Layout, Mesh, Recorder, WgpuTables};
use glam::{Affine3A, Vec3};
use wgpu::{BufferUsages as Usage, CompareFunction, ShaderStages};

pub(super) const OPAQUE: u32 = 0;
pub(super) const GLASS: u32 = 1;

/// One material group of a mesh: its draw, with the object not yet set, and its box's centre.
type Submesh = (Draw, Vec3);

pub(super) struct Draws {
    tables: WgpuTables,
    ranges: Vec<Mesh>,
    /// The submeshes of each mesh.
    submeshes: Vec<Vec<Submesh>>,
    instances: wgpu::Buffer,
    /// Indexed by `Controls::sorting`.
    lists: [DrawList; 2],
    /// Indexed by `Controls::instancing`.
    recorders: [Recorder; 2],
}

impl Draws {
    pub(super) fn new(
        gpu: &Gpu,
        scene: &Scene,
        module: &wgpu::ShaderModule,
        frame: (&wgpu::BindGroupLayout, &wgpu::BindGroup),
        format: wgpu::TextureFormat,
    ) -> Self {
        let mut tables = WgpuTables::default();
        let (ranges, submeshes) = upload_meshes(gpu, scene, &mut tables);
        let materials = gpu.layout(ShaderStages::FRAGMENT, &[UNIFORM]);
        let colors = scene
            .materials
            .iter()
            .map(|material| material.base_color)
            .chain([CLAY.extend(1.0).to_array()]);
        let group = |color| {
            gpu.group(&materials, [gpu.buffer(&[color], Usage::UNIFORM).as_entire_binding()])
        };
        tables.materials = colors.map(group).collect();

        // A draw finds its object at a dynamic offset or, if instanced, in a table.
        let numbers = Vec::from_iter((0..scene.objects.len() as u32).map(|number| [number; 64]));
        let numbers = gpu.buffer(&numbers, Usage::UNIFORM);
        let max_draws = scene.objects.iter().map(|object| submeshes[object.mesh].len()).sum();
        let instances = gpu.buffer(&vec![0u32; max_draws], Usage::STORAGE);
        let by_offset = gpu::buffer_type(wgpu::BufferBindingType::Uniform, true);
        let object_layouts = [by_offset, READ].map(|ty| gpu.layout(ShaderStages::VERTEX, &[ty]));
        let one =
            wgpu::BufferBinding { buffer: &numbers, offset: 0, size: wgpu::BufferSize::new(16) };
        tables.objects = Some(gpu.group(&object_layouts[0], [wgpu::BindingResource::Buffer(one)]));
        tables.instances = Some(gpu.group(&object_layouts[1], [instances.as_entire_binding()]));
        tables.frame = Some(frame.1.clone());

        let attributes = &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3];
        let buffers = &[Some(wgpu::VertexBufferLayout {
            array_stride: 24,
            step_mode: Default::default(),
            attributes,
        })];
        for (vertex, object_layout) in
            ["one_object", "many_objects"].into_iter().zip(&object_layouts)
        {
            let opaque = PipelineRecipe {
                module,
                entries: [vertex, "opaque"],
                groups: &[frame.0, &materials, object_layout],
                buffers,
                targets: &GBUFFER_FORMATS.map(|format| Some(format.into())),
                topology: Default::default(),
                depth: Some((true, CompareFunction::Greater)),
            };
            let targets = &gpu::blended(format);
            let depth = Some((false, CompareFunction::Greater));
            let glass =
                PipelineRecipe { entries: [vertex, "glass"], targets, depth, ..opaque.clone() };
            tables.pipelines.extend([opaque, glass].map(|recipe| gpu.render_pipeline(recipe)));
        }
        let lists =
            [[Layout::SUBMISSION; 2], [Layout::OPAQUE, Layout::TRANSPARENT]].map(DrawList::new);
        let recorders = [Batching::None, Batching::Instanced].map(Recorder::new);
        Self { tables, ranges, submeshes, instances, lists, recorders }
    }

    /// Starts a frame with the draws of these objects.
    pub(super) fn fill(
        &mut self,
        scene: &Scene,
        visible: &[u32],
        eye: Vec3,
        controls: Controls,
    ) -> Result<()> {
        let list = &mut self.lists[usize::from(controls.sorting)];
        list.clear();
        for &number in visible {
            let object = &scene.objects[number as usize];
            for &(mut draw, middle) in &self.submeshes[object.mesh] {
                let middle =
                    Affine3A::from_cols_array_2d(&object.transform).transform_point3(middle);
                draw.object = number;
                draw.pipeline += 2 * u32::from(controls.instancing);
                list.push(draw.at_depth(middle.distance(eye).min(f32::MAX)))?;
            }
        }
        self.recorders[usize::from(controls.instancing)].begin_frame();
        Ok(())
    }

    pub(super) fn record(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        which: u32,
        controls: Controls,
    ) -> Result<()> {
        let draws = self.lists[usize::from(controls.sorting)].sort().pass(which);
        let recorder = &mut self.recorders[usize::from(controls.instancing)];
        Ok(recorder.record(&mut self.tables.pass(pass), &self.ranges, draws)?)
    }

    /// Uploads the table of instances, and returns the frame's counters.
    pub(super) fn finish(&self, queue: &wgpu::Queue, controls: Controls) -> Counters {
        let recorder = &self.recorders[usize::from(controls.instancing)];
        queue.write_buffer(&self.instances, 0, bytemuck::cast_slice(recorder.instances()));
        *recorder.counters()
    }
}

/// Puts all meshes in one vertex buffer and one index buffer, so that no draw rebinds either.
fn upload_meshes(
    gpu: &Gpu,
    scene: &Scene,
    tables: &mut WgpuTables,
) -> (Vec<Mesh>, Vec<Vec<Submesh>>) {
    let mut vertices = Vec::new();
    let mut indices = Vec::new();
    let mut ranges = Vec::new();
    let mut submeshes = Vec::new();
    for mesh in &scene.meshes {
        let base = vertices.len() as i32;
        let first = indices.len();
        // Missing or separately indexed normals become zero, and the shader uses the geometric
        // normal.
        let normals = mesh.normals.as_ref().filter(|normals| normals.indices.is_none());
        let normal =
            |at| normals.and_then(|normals| normals.values.get(at).copied()).unwrap_or_default();
        vertices.extend(
            mesh.positions.iter().enumerate().map(|(at, &position)| [position, normal(at)]),
        );
        indices.extend_from_slice(&mesh.triangles);
        let own = mesh.groups.iter().map(|group| {
            let [start, end] =
                [group.triangles.start, group.triangles.end].map(|at| 3 * (first + at) as u32);
            ranges.push(Mesh::indexed(&[0], 0, start..end, base));
            let corners = mesh.triangles[group.triangles.clone()].as_flattened();
            let bounds =
                boxwood::Aabb::around(corners.iter().map(|&at| mesh.positions[at as usize]));
            let pass = if is_glass(scene, group) { GLASS } else { OPAQUE };
            let material = group.material.unwrap_or(scene.materials.len()) as u32;
            let draw = Draw::new(pass, material, ranges.len() as u32 - 1, 0).in_pass(pass);
            (draw, Vec3::from(bounds.min).midpoint(bounds.max.into()))
        });
        submeshes.push(own.collect());
    }
    tables.vertex_buffers.push(gpu.buffer(&vertices, Usage::VERTEX));
    tables.index_buffers.push((gpu.buffer(&indices, Usage::INDEX), wgpu::IndexFormat::Uint32));
    (ranges, submeshes)
}
