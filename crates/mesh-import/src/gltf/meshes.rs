//! glTF meshes. The primitives of each are joined, and become its groups.

use std::collections::BTreeMap;
use std::ops::Range;

use super::buffers::Buffers;
use super::document::{Document, Primitive, Whole};
use super::{unsupported_extension, within};
use crate::builder::{MeshBuilder, NORMALS, UVS, check_vertex_count, warn, warn_of_attribute};
use crate::error::{Result, malformed};
use crate::vector::narrow;
use crate::{Mesh, Warning};

const DRACO: &str = "KHR_draco_mesh_compression";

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
        let vertices = self.vertices(primitive)?;
        let corners = self.corners(primitive, vertices)?;
        let count = corners.len();
        match primitive.mode.map_or(TRIANGLES, |mode| mode.0) {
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
    fn vertices(&mut self, primitive: &'a Primitive) -> Result<Range<u32>> {
        if let Some(block) = self.blocks.get(&primitive.attributes) {
            return Ok(block.clone());
        }
        let position = primitive.attributes.get("POSITION");
        let position = *position.ok_or_else(|| malformed("the primitive has no POSITION"))?;
        // Without this, a file that forgets to require Draco would be read as all zeros.
        let accessor = position.find(&self.buffers.document.accessors, "accessors")?;
        if accessor.buffer_view.is_none() && primitive.extensions.contains_key(DRACO) {
            return Err(unsupported_extension(DRACO));
        }
        let start = check_vertex_count(self.mesh.positions.len())?;
        self.mesh.positions.extend_narrow(self.buffers.vectors(position)?.into_iter().map(narrow));
        let block = start..check_vertex_count(self.mesh.positions.len())?;
        if let Some(normals) = self.attribute(primitive, "NORMAL", NORMALS, block.len()) {
            self.mesh.normals.vertices(start as usize, normals);
        }
        if let Some(uvs) = self.attribute(primitive, "TEXCOORD_0", UVS, block.len()) {
            self.mesh.uvs.vertices(start as usize, uvs);
        }
        self.blocks.insert(&primitive.attributes, block.clone());
        Ok(block)
    }

    /// An attribute that the geometry can do without, so that a fault in it is only a warning.
    fn attribute<const N: usize>(
        &mut self,
        primitive: &Primitive,
        name: &str,
        what: &'static str,
        vertices: usize,
    ) -> Option<Vec<[f64; N]>> {
        let accessor = *primitive.attributes.get(name)?;
        let values = self.buffers.vectors(accessor).and_then(|values| match values.len() {
            count if count == vertices => Ok(values),
            count => {
                let fault = malformed(format!("count is {count}, but POSITION has {vertices}"));
                Err(within("accessors", accessor.0)(fault))
            }
        });
        values.inspect_err(|fault| warn_of_attribute(self.warnings, what, fault)).ok()
    }

    /// The primitive's indices, counted from the start of the mesh.
    fn corners(&self, primitive: &Primitive, vertices: Range<u32>) -> Result<Vec<u32>> {
        let Some(accessor) = primitive.indices else { return Ok(vertices.collect()) };
        let mut corners = self.buffers.indices(accessor)?;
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
