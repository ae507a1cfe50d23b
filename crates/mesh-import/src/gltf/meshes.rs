//! glTF meshes. The primitives of each are joined, and become its groups.

use std::collections::BTreeMap;
use std::ops::Range;

use super::buffers::Buffers;
use super::layout::{Layout, PlannedPrimitive, Planner, VertexBlock, in_primitive};
use super::materials::warn_of_material;
use super::objects::{Objects, Usage};
use super::uv_mapping::UvMapping;
use super::vertices::Vertices;
use crate::builder::{MeshBuilder, NORMALS, UVS, check_vertex_count, warn, warn_of_attribute};
use crate::error::{Fault, Result, malformed};
use crate::precision::narrow;
use crate::{Mesh, Options, Warning};

const POINTS: usize = 0;
const LINES: usize = 1;
const LINE_LOOP: usize = 2;
const LINE_STRIP: usize = 3;
pub(super) const TRIANGLES: usize = 4;
const TRIANGLE_STRIP: usize = 5;
const TRIANGLE_FAN: usize = 6;

/// Reads the meshes that `objects` lists. `mappings` has an item for each material.
pub(super) fn read(
    buffers: &Buffers<'_>,
    objects: &Objects<'_>,
    mappings: &[UvMapping],
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Mesh>> {
    let planner = Planner::new(buffers, mappings);
    let mut meshes = vec![Mesh::default(); objects.meshes.len()];
    let mut points_and_lines = 0;
    // All meshes are charged to the budget before any is read, so that a refusal is quick.
    let mut read_all = |indices: &[usize], warnings: &mut Vec<Warning>| {
        let plan = || indices.iter().map(|&index| planner.plan(&objects.meshes[index])).collect();
        let layouts: Vec<_> = buffers.budget.attempt(plan)?;
        let read = layouts.iter().map(|layout| {
            let mut reader = Reader::new(buffers, objects, layout, warnings);
            reader.read_primitives(mappings.len())?;
            points_and_lines += reader.mesh.points_and_lines;
            Ok(reader.finish())
        });
        for (&index, mesh) in indices.iter().zip(read.collect::<Result<Vec<_>>>()?) {
            meshes[index] = mesh;
        }
        Ok::<_, Fault>(())
    };

    // In a file without objects, the meshes are all that there is.
    let is_shown =
        |&index: &usize| objects.meshes[index].usage == Usage::Visible || objects.is_empty();
    let (shown, others): (Vec<_>, Vec<_>) = (0..objects.meshes.len()).partition(is_shown);
    read_all(&shown, warnings)?;
    if !options.placed_only
        && let Err(fault) = read_all(&others, warnings)
    {
        warnings.push(Warning::UnreadMeshes { count: others.len(), reason: fault.to_string() });
    }
    warn(warnings, Warning::PointsAndLines, points_and_lines);
    Ok(meshes)
}

struct Reader<'a> {
    buffers: &'a Buffers<'a>,
    objects: &'a Objects<'a>,
    layout: &'a Layout<'a>,
    warnings: &'a mut Vec<Warning>,
    mesh: MeshBuilder,
    /// The blocks that have been read so far.
    blocks: Vec<AddedBlock>,
    /// Texture coordinates for primitives that share a block, but not its first mapping.
    extra_uvs: Vec<[f64; 2]>,
    /// The triangles of each such primitive, its block's first vertex, and that vertex's place in `extra_uvs`.
    remapped: Vec<(Range<usize>, u32, u32)>,
}

struct AddedBlock {
    /// The index in the mesh of the block's first vertex.
    first: u32,
    /// How many vertices the block has in the file.
    count: usize,
    /// The ascending indices of the vertices that were copied, unless that is all of them.
    subset: Option<Vec<u32>>,
    draco_corners: Option<Vec<u32>>,
    /// Where each mapping but the first starts in [`Reader::extra_uvs`].
    extra_uvs: BTreeMap<UvMapping, u32>,
}

impl<'a> Reader<'a> {
    fn new(
        buffers: &'a Buffers<'a>,
        objects: &'a Objects<'a>,
        layout: &'a Layout<'a>,
        warnings: &'a mut Vec<Warning>,
    ) -> Self {
        Self {
            buffers,
            objects,
            layout,
            warnings,
            mesh: MeshBuilder::default(),
            blocks: Vec::new(),
            extra_uvs: Vec::new(),
            remapped: Vec::new(),
        }
    }

    fn read_primitives(&mut self, material_count: usize) -> Result<()> {
        for primitive in &self.layout.primitives {
            let place = || in_primitive(self.layout.posed.source, primitive.index);
            let material = primitive.source.material.map(|material| material.0);
            if let Some(index) = material.filter(|&index| index >= material_count) {
                let message = format!("uses materials[{index}], but the file has {material_count}");
                warn_of_material(self.warnings, &place()(malformed(message)));
            }
            let place = place();
            self.mesh.start_group(String::new(), material.filter(|&index| index < material_count));
            self.add_primitive(primitive).map_err(place)?;
        }
        Ok(())
    }

    fn add_primitive(&mut self, primitive: &'a PlannedPrimitive<'a>) -> Result<()> {
        if primitive.block == self.blocks.len() {
            let block = self.add_block(&self.layout.blocks[primitive.block], primitive)?;
            self.blocks.push(block);
        }
        let block = &mut self.blocks[primitive.block];
        // Draco gives a list of triangles, also for a strip.
        let mode = primitive.source.mode.filter(|_| block.draco_corners.is_none());
        let mut corners = match block.draco_corners.take() {
            Some(corners) => check_indices(corners, block.count)?,
            None => corners_of(primitive, block.count)?,
        };
        if let Some(subset) = &block.subset {
            corners.iter_mut().for_each(|it| *it = subset.partition_point(|own| own < it) as u32);
        }
        corners.iter_mut().for_each(|corner| *corner += block.first);

        let first_triangle = self.mesh.triangle_count();
        add_triangles(&mut self.mesh, &corners, mode.map_or(TRIANGLES, |mode| mode.0))?;
        if let Some(&start) = block.extra_uvs.get(&primitive.mapping) {
            self.remapped.push((first_triangle..self.mesh.triangle_count(), block.first, start));
        }
        Ok(())
    }

    /// Adds a block's vertices to the mesh, given the first primitive that uses them.
    fn add_block(
        &mut self,
        block: &VertexBlock<'_>,
        first_primitive: &'a PlannedPrimitive<'a>,
    ) -> Result<AddedBlock> {
        let vertices = self.open(block, first_primitive)?;
        let mut positions = vertices.morphed("POSITION")?.unwrap_or_default();
        let start = self.mesh.positions.len();
        check_vertex_count(start + positions.len() + self.extra_uvs.len())?;
        let normals = vertices.morphed("NORMAL");
        let warn = |fault: &Fault| warn_of_attribute(self.warnings, NORMALS, fault);
        let mut normals = normals.inspect_err(warn).unwrap_or_default();
        if let Some(skin) = self.layout.posed.pose.skin {
            vertices.skin(&self.objects.skins[&skin], &mut positions, normals.as_deref_mut())?;
            // Joints may take a vertex far from the origin, where `f32` would cost it detail.
            positions.into_iter().for_each(|position| self.mesh.positions.push(position));
        } else {
            self.mesh.positions.extend_f32(positions.into_iter().map(|it| narrow(it.into())));
        }
        if let Some(normals) = normals {
            self.mesh.normals.set_vertex_values(start, normals);
        }

        if let Some(uvs) = self.read_uvs(&vertices, first_primitive.mapping) {
            self.mesh.uvs.set_vertex_values(start, uvs);
        }
        let mut extra_uvs = BTreeMap::new();
        for mapping in block.primitives.iter().map(|&at| self.layout.primitives[at].mapping) {
            if mapping != first_primitive.mapping && !extra_uvs.contains_key(&mapping) {
                extra_uvs.insert(mapping, check_vertex_count(self.extra_uvs.len())?);
                let zeros = vec![[0.0; 2]; self.mesh.positions.len() - start];
                let uvs = self.read_uvs(&vertices, mapping).unwrap_or(zeros);
                self.extra_uvs.extend(uvs);
            }
        }
        check_vertex_count(self.mesh.positions.len() + self.extra_uvs.len())?;
        let Vertices { count, subset, draco, .. } = vertices;
        let draco_corners = draco.map(|draco| draco.corners());
        Ok(AddedBlock { first: start as u32, count, subset, draco_corners, extra_uvs })
    }

    fn open(
        &self,
        block: &VertexBlock<'_>,
        first_primitive: &'a PlannedPrimitive<'a>,
    ) -> Result<Vertices<'a>> {
        let buffers = self.buffers;
        let primitive = first_primitive.source;
        let draco = primitive.extensions.draco.as_ref();
        let draco = draco.map(|it| it.unpack(buffers, block.vertex_bytes)).transpose()?;
        let count = match &draco {
            Some(draco) => draco.vertex_count(),
            None => block.positions.as_ref().map_or(0, |positions| positions.count),
        };
        let used = || {
            let mut used = Vec::new();
            for &index in &block.primitives {
                used.extend(corners_of(&self.layout.primitives[index], count)?);
            }
            used.sort_unstable();
            used.dedup();
            Ok::<_, Fault>(used)
        };
        let subset = block.is_subset.then(used).transpose()?;
        Ok(Vertices { buffers, primitive, pose: &self.layout.posed.pose, draco, count, subset })
    }

    fn read_uvs(&mut self, vertices: &Vertices<'_>, mapping: UvMapping) -> Option<Vec<[f64; 2]>> {
        let uvs = vertices.morphed(&mapping.attribute());
        let mut uvs =
            uvs.inspect_err(|fault| warn_of_attribute(self.warnings, UVS, fault)).ok()??;
        mapping.apply(&mut uvs);
        Some(uvs)
    }

    fn finish(mut self) -> Mesh {
        if !self.remapped.is_empty() {
            let vertices = self.mesh.positions.len();
            let mut indices = self.mesh.triangles().to_vec();
            for (triangles, first, start) in self.remapped {
                let corners = indices[triangles].as_flattened_mut().iter_mut();
                corners.for_each(|corner| *corner = *corner - first + vertices as u32 + start);
            }
            self.mesh.uvs.set_vertex_values(vertices, self.extra_uvs);
            self.mesh.uvs.indices = indices;
        }
        let name = &self.buffers.document.meshes[self.layout.posed.source].name;
        self.mesh.into_mesh(name.0.clone(), self.warnings)
    }
}

/// The vertex at each corner of an uncompressed primitive that has `count` vertices.
fn corners_of(primitive: &PlannedPrimitive<'_>, count: usize) -> Result<Vec<u32>> {
    match &primitive.indices {
        Some(indices) => check_indices(indices.indices()?, count),
        None => Ok((0..check_vertex_count(count)?).collect()),
    }
}

fn check_indices(corners: Vec<u32>, count: usize) -> Result<Vec<u32>> {
    match corners.iter().max().filter(|&&highest| highest as usize >= count) {
        Some(corner) => Err(malformed(format!("uses vertex {corner}, but POSITION has {count}"))),
        None => Ok(corners),
    }
}

fn add_triangles(mesh: &mut MeshBuilder, corners: &[u32], mode: usize) -> Result<()> {
    let count = corners.len();
    match mode {
        POINTS | LINE_LOOP => mesh.points_and_lines += count,
        LINES => mesh.points_and_lines += count / 2,
        LINE_STRIP => mesh.points_and_lines += count.saturating_sub(1),
        TRIANGLES => {
            let (triangles, []) = corners.as_chunks() else {
                return Err(malformed(format!("{count} corners do not make whole triangles")));
            };
            mesh.reserve_triangles(triangles.len());
            triangles.iter().for_each(|&triangle| mesh.add_triangle(triangle));
        }
        TRIANGLE_STRIP => mesh.add_strip(corners),
        TRIANGLE_FAN => {
            for edge in corners.windows(2).skip(1) {
                mesh.add_triangle([edge[0], edge[1], corners[0]]);
            }
        }
        mode => return Err(malformed(format!("{mode} is no `mode`"))),
    }
    Ok(())
}
