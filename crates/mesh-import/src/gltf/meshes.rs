//! glTF meshes. The primitives of each are joined, and become its groups.

use std::collections::BTreeMap;
use std::ops::Range;

use super::buffers::Buffers;
use super::document::{Document, Primitive, Whole};
use super::draco::Unpacked;
use super::within;
use crate::builder::{MeshBuilder, NORMALS, UVS, check_vertex_count, warn, warn_of_attribute};
use crate::error::{Result, malformed};
use crate::vector::narrow;
use crate::{Mesh, Warning};

const POINTS: usize = 0;
const LINES: usize = 1;
const LINE_LOOP: usize = 2;
const LINE_STRIP: usize = 3;
const TRIANGLES: usize = 4;
const TRIANGLE_STRIP: usize = 5;
const TRIANGLE_FAN: usize = 6;

pub(super) fn read(
    document: &Document,
    buffers: &Buffers<'_>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Mesh>> {
    let mut meshes = Vec::new();
    let mut points_and_lines = 0;
    for (mesh_index, source) in document.meshes.iter().enumerate() {
        let (mesh, blocks) = (MeshBuilder::default(), BTreeMap::new());
        let mut reader = Reader { buffers, warnings, mesh, blocks };
        let array = format!("meshes[{mesh_index}].primitives");
        for (index, primitive) in source.primitives.iter().enumerate() {
            reader.primitive(primitive).map_err(within(&array, index))?;
        }
        points_and_lines += reader.mesh.points_and_lines;
        meshes.push(reader.mesh.into_mesh(source.name.clone().unwrap_or_default(), warnings));
    }
    warn(warnings, Warning::PointsAndLines, points_and_lines);
    Ok(meshes)
}

struct Reader<'a> {
    buffers: &'a Buffers<'a>,
    warnings: &'a mut Vec<Warning>,
    mesh: MeshBuilder,
    /// The vertices made from each set of attributes. Primitives that have the same share them.
    blocks: BTreeMap<&'a BTreeMap<String, Whole>, Range<u32>>,
}

impl<'a> Reader<'a> {
    fn primitive(&mut self, primitive: &'a Primitive) -> Result<()> {
        if let Some(material) = primitive.material {
            material.find(&self.buffers.document.materials, "materials")?;
        }
        self.mesh.group(String::new(), primitive.material.map(|material| material.0));
        let draco = primitive.extensions.draco.as_ref().map(|it| it.unpack(self.buffers));
        let source = Source { buffers: self.buffers, primitive, draco: draco.transpose()? };
        let corners = source.corners(self.vertices(&source)?)?;
        let count = corners.len();
        // Draco gives a list of triangles, also for a strip.
        match primitive.mode.filter(|_| source.draco.is_none()).map_or(TRIANGLES, |mode| mode.0) {
            POINTS | LINE_LOOP => self.mesh.points_and_lines += count,
            LINES => self.mesh.points_and_lines += count / 2,
            LINE_STRIP => self.mesh.points_and_lines += count.saturating_sub(1),
            TRIANGLES => {
                let (triangles, []) = corners.as_chunks() else {
                    return Err(malformed(format!("{count} corners do not make whole triangles")));
                };
                triangles.iter().for_each(|&triangle| self.mesh.triangle(triangle));
            }
            TRIANGLE_STRIP => self.mesh.strip(&corners),
            TRIANGLE_FAN => {
                for edge in corners.windows(2).skip(1) {
                    self.mesh.triangle([edge[0], edge[1], corners[0]]);
                }
            }
            mode => return Err(malformed(format!("{mode} is no `mode`"))),
        }
        Ok(())
    }

    /// Adds the primitive's vertices to the mesh, and returns their range.
    fn vertices(&mut self, source: &Source<'a>) -> Result<Range<u32>> {
        let key = source.draco.is_none().then_some(&source.primitive.attributes);
        if let Some(block) = key.and_then(|key| self.blocks.get(key)) {
            return Ok(block.clone());
        }
        let positions = source.vectors("POSITION")?;
        let positions = positions.ok_or_else(|| malformed("the primitive has no POSITION"))?;
        let (start, count) = (self.mesh.positions.len(), positions.len());
        let block = check_vertex_count(start)?..check_vertex_count(start + count)?;
        self.mesh.positions.extend_narrow(positions.into_iter().map(narrow));
        match source.attribute("NORMAL", count) {
            Ok(normals) => normals.into_iter().for_each(|it| self.mesh.normals.vertices(start, it)),
            Err(fault) => warn_of_attribute(self.warnings, NORMALS, &fault),
        }
        match source.attribute("TEXCOORD_0", count) {
            Ok(uvs) => uvs.into_iter().for_each(|it| self.mesh.uvs.vertices(start, it)),
            Err(fault) => warn_of_attribute(self.warnings, UVS, &fault),
        }
        self.blocks.extend(key.map(|key| (key, block.clone())));
        Ok(block)
    }
}

/// A primitive's arrays, from its accessors or from its Draco data.
struct Source<'a> {
    buffers: &'a Buffers<'a>,
    primitive: &'a Primitive,
    draco: Option<Unpacked<'a>>,
}

impl Source<'_> {
    fn vectors<const N: usize>(&self, name: &str) -> Result<Option<Vec<[f64; N]>>> {
        let Some(&accessor) = self.primitive.attributes.get(name) else { return Ok(None) };
        let normalized = accessor.find(&self.buffers.document.accessors, "accessors")?.normalized;
        match &self.draco {
            Some(draco) if draco.has(name) || name == "POSITION" => draco.vectors(name, normalized),
            _ => self.buffers.vectors(accessor),
        }
        .map(Some)
    }

    fn attribute<const N: usize>(
        &self,
        name: &str,
        vertices: usize,
    ) -> Result<Option<Vec<[f64; N]>>> {
        let values = self.vectors(name)?;
        if let Some(count) = values.as_ref().map(Vec::len).filter(|&count| count != vertices) {
            let fault = malformed(format!("count is {count}, but POSITION has {vertices}"));
            return Err(within("accessors", self.primitive.attributes[name].0)(fault));
        }
        Ok(values)
    }

    /// The indices, counted from the start of the mesh.
    fn corners(&self, vertices: Range<u32>) -> Result<Vec<u32>> {
        let mut corners = match (&self.draco, self.primitive.indices) {
            (Some(draco), _) => draco.corners(),
            (None, Some(accessor)) => self.buffers.indices(accessor)?,
            (None, None) => return Ok(vertices.collect()),
        };
        let count = vertices.end - vertices.start;
        for corner in &mut corners {
            if *corner >= count {
                return Err(malformed(format!("uses vertex {corner}, but POSITION has {count}")));
            }
            *corner += vertices.start;
        }
        Ok(corners)
    }
}
