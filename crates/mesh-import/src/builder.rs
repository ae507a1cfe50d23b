//! Gathers the vertices, faces and groups of one mesh, whatever the format.

use std::ops::Range;

use crate::attribute::AttributeBuilder;
use crate::budget::Budget;
use crate::error::{Cause, Fault, Result, unsupported};
use crate::positions::Positions;
use crate::precision::widen;
use crate::{Group, Mesh, Object, Options, Scene, Warning, origin, polygon};

/// Refuses more vertices than a triangle can name.
pub(crate) fn check_vertex_count(count: usize) -> Result<u32> {
    u32::try_from(count)
        .map_err(|_| unsupported(format!("{count} vertices are too many for 32-bit indices")))
}

/// A mesh being read. The format's reader must check every vertex index before finishing the mesh.
#[derive(Default)]
pub(crate) struct MeshBuilder {
    mesh: Mesh,
    pub(crate) positions: Positions,
    /// The group that takes new triangles. Its end is set when it is closed.
    current_group: Group,
    /// The triangles of each face with over three corners. They stay a fan until the end, since a
    /// face may come before its vertices.
    fans: Vec<Range<usize>>,
    pub(crate) normals: AttributeBuilder<3>,
    pub(crate) uvs: AttributeBuilder<2>,
    pub(crate) points_and_lines: usize,
    recenters: bool,
}

impl MeshBuilder {
    /// A builder for a file with only one mesh: OBJ, PLY or STL.
    pub(crate) fn new(options: &Options) -> Self {
        Self { recenters: options.recenter, ..Self::default() }
    }

    pub(crate) fn triangle_count(&self) -> usize {
        self.mesh.triangles.len()
    }

    pub(crate) fn triangles(&self) -> &[[u32; 3]] {
        &self.mesh.triangles
    }

    pub(crate) fn reserve_triangles(&mut self, count: usize) {
        self.mesh.triangles.reserve(count);
    }

    #[inline]
    pub(crate) fn add_triangle(&mut self, corners: [u32; 3]) {
        self.mesh.triangles.push(corners);
    }

    /// Adds n - 2 triangles that cover a face of n corners.
    #[inline]
    pub(crate) fn add_polygon(&mut self, corners: &[u32]) {
        match *corners {
            [a, b, c] => self.add_triangle([a, b, c]),
            [] | [_] | [_, _] => self.points_and_lines += 1,
            [apex, ref others @ ..] => {
                let start = self.mesh.triangles.len();
                self.mesh.triangles.extend(others.windows(2).map(|edge| [apex, edge[0], edge[1]]));
                self.fans.push(start..self.mesh.triangles.len());
            }
        }
    }

    /// Adds a triangle strip, with the corners in glTF's order.
    pub(crate) fn add_strip(&mut self, corners: &[u32]) {
        for (index, three) in corners.windows(3).enumerate() {
            self.add_triangle([three[0], three[1 + index % 2], three[2 - index % 2]]);
        }
    }

    /// Starts a group. The previous group is kept only if it has triangles.
    pub(crate) fn start_group(&mut self, name: String, material: Option<usize>) {
        let end = self.mesh.triangles.len();
        let mut closed = std::mem::replace(
            &mut self.current_group,
            Group { name, triangles: end..end, material },
        );
        closed.triangles.end = end;
        if !closed.triangles.is_empty() {
            self.mesh.groups.push(closed);
        }
    }

    pub(crate) fn into_mesh(mut self, name: String, warnings: &mut Vec<Warning>) -> Mesh {
        self.start_group(String::new(), None);
        (self.mesh.positions, self.mesh.precise_positions) =
            self.positions.take(&self.mesh.triangles);
        let tangled = self.retriangulate_fans();
        warn(warnings, Warning::TangledPolygons, tangled);
        let vertices = self.mesh.positions.len();
        let triangles = &self.mesh.triangles;
        let normals = self.normals.finish(vertices, triangles);
        let uvs = self.uvs.finish(vertices, triangles);
        Mesh { name, normals, uvs, ..self.mesh }
    }

    /// Retriangulates the faces that a fan covers wrongly, and returns how many are tangled.
    fn retriangulate_fans(&mut self) -> usize {
        let Mesh { positions, precise_positions, triangles, .. } = &mut self.mesh;
        let position = |vertex: u32| match precise_positions.as_deref() {
            Some(precise) => precise[vertex as usize].into(),
            None => widen(positions[vertex as usize]),
        };
        let mut tangled = 0;
        for fan in &self.fans {
            let Some(triangulation) = polygon::retriangulate(&triangles[fan.clone()], position)
            else {
                continue;
            };
            tangled += usize::from(triangulation.is_tangled);
            for indices in [&mut *triangles, &mut self.normals.indices, &mut self.uvs.indices] {
                if let Some(fan) = indices.get_mut(fan.clone()) {
                    triangulation.apply(fan);
                }
            }
        }
        tangled
    }

    /// The scene of a file that holds this mesh alone.
    pub(crate) fn into_scene(
        mut self,
        budget: &Budget,
        mut warnings: Vec<Warning>,
    ) -> Result<Scene> {
        let vertices = self.positions.len();
        check_vertex_count(vertices)?;
        // These formats spell every number out, so nothing has grown faster than the file.
        budget.spend(vertices + self.triangle_count() + self.normals.values.len(), 12)?;
        budget.spend(self.uvs.values.len(), 8)?;
        if vertices > 0 && self.mesh.triangles.is_empty() {
            return Err(Cause::NoFaces { vertices }.into());
        }
        warn(&mut warnings, Warning::PointsAndLines, self.points_and_lines);
        let origin = self.recenters.then(|| self.positions.recenter(&self.mesh.triangles));
        let origin = origin.unwrap_or_default().to_array();
        let rounding = self.positions.rounding;
        let meshes = vec![self.into_mesh(String::new(), &mut warnings)];
        let mut scene =
            Scene { meshes, objects: vec![Object::new(0)], origin, warnings, ..Scene::default() };
        if scene.meshes[0].precise_positions.is_some() {
            scene.warnings.extend(origin::warning(&scene, rounding));
        }
        Ok(scene)
    }
}

/// Adds a warning about `count` things, if there are any.
pub(crate) fn warn(warnings: &mut Vec<Warning>, warning: fn(usize) -> Warning, count: usize) {
    if count > 0 {
        warnings.push(warning(count));
    }
}

pub(crate) const NORMALS: &str = "normals";
pub(crate) const UVS: &str = "texture coordinates";

/// Warns of a fault in the file's [`NORMALS`] or [`UVS`], unless that attribute has a warning already.
pub(crate) fn warn_of_attribute(warnings: &mut Vec<Warning>, what: &'static str, fault: &Fault) {
    let is_same_attribute =
        |it: &Warning| matches!(it, Warning::BrokenAttribute { what: it, .. } if *it == what);
    if !warnings.iter().any(is_same_attribute) {
        warnings.push(Warning::BrokenAttribute { what, reason: fault.to_string() });
    }
}
