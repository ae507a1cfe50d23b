//! Turns the records of a PLY element into vertices and faces, whatever their encoding.

use super::header::{Element, Property, Scalar};
use crate::Warning;
use crate::builder::{MeshBuilder, UVS, warn_of_attribute};
use crate::error::{Place, Result, malformed, missing_vertex, quote};

/// A reader of the values that follow the header, ASCII or binary.
pub(super) trait Body {
    /// Goes to the next record. False at the end of the file.
    fn start_record(&mut self) -> bool;
    fn end_record(&mut self) {}
    /// The next value. `f64` holds every coordinate, count and index exactly.
    fn value(&mut self, scalar: Scalar) -> Result<f64>;
    fn skip(&mut self, scalar: Scalar, count: usize) -> Result<()>;
    /// The place in the file of the last value or record read.
    fn place(&self) -> Place;
    /// How many bytes are left, white space aside.
    fn unread(&mut self) -> usize;
    /// A warning about the records read so far, if any.
    fn warning(&self) -> Option<Warning> {
        None
    }

    /// The fast path: reads up to `limit` records at once, and returns how many. It stops before any
    /// record that is unusual or wrong.
    fn read_bulk(
        &mut self,
        _: &Table<'_>,
        _limit: usize,
        _vertices: u32,
        _: &mut MeshBuilder,
    ) -> usize {
        0
    }
}

/// An element, with what its records and properties mean.
pub(super) struct Table<'a> {
    name: &'a str,
    pub(super) count: usize,
    pub(super) content: Content,
    pub(super) columns: Vec<(Role, &'a Property)>,
    pub(super) has_normals: bool,
    pub(super) has_uvs: bool,
}

const UV_NAMES: [[&str; 2]; 4] =
    [["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];

/// The lists of the record being read.
#[derive(Default)]
struct Lists {
    corners: Vec<u32>,
    uvs: Vec<f32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Vertices,
    Faces,
    Strips,
    Edges,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Coordinate(usize),
    Normal(usize),
    Uv(usize),
    Corners,
    /// A face's list of two texture coordinates for each corner.
    CornerUvs,
    Unused,
}

impl<'a> Table<'a> {
    pub(super) fn new(element: &'a Element) -> Result<Self> {
        const POSITION: &[(Role, &str)] =
            &[(Role::Coordinate(0), "x"), (Role::Coordinate(1), "y"), (Role::Coordinate(2), "z")];
        const CORNERS: &[(Role, &str)] = &[(Role::Corners, "vertex_indices")];
        let (content, needs) = match element.name.as_str() {
            "vertex" => (Content::Vertices, POSITION),
            "face" => (Content::Faces, CORNERS),
            "tristrips" => (Content::Strips, CORNERS),
            "edge" => (Content::Edges, &[][..]),
            _ => (Content::Other, &[][..]),
        };
        let mut columns: Vec<_> = element.properties.iter().map(|it| (Role::Unused, it)).collect();
        for &(role, name) in needs {
            let fits = |property: &Property| match (role, property.length) {
                (Role::Corners, Some(_)) => property.name.starts_with("vertex_ind"),
                (Role::Coordinate(_), None) => property.name == name,
                _ => false,
            };
            let column = element.properties.iter().position(fits).ok_or_else(|| {
                malformed(format!("element `{}` has no property `{name}`", element.name))
            })?;
            columns[column].0 = role;
        }
        let mut assign = |names: &[&str], role: fn(usize) -> Role, is_list: bool| {
            let column = |name: &&str| {
                let fits = |it: &Property| it.name == *name && it.length.is_some() == is_list;
                element.properties.iter().position(fits)
            };
            let found: Option<Vec<_>> = names.iter().map(column).collect();
            found.iter().flatten().enumerate().for_each(|(part, &at)| columns[at].0 = role(part));
            found.is_some()
        };
        let is_vertex = content == Content::Vertices;
        let has_normals = is_vertex && assign(&["nx", "ny", "nz"], Role::Normal, false);
        let has_uvs = is_vertex && UV_NAMES.iter().any(|names| assign(names, Role::Uv, false));
        if content == Content::Faces {
            assign(&["texcoord"], |_| Role::CornerUvs, true);
        }
        // Records without properties take no bytes, so nothing else bounds their count.
        let count = if columns.is_empty() { 0 } else { element.count };
        Ok(Self { name: &element.name, count, content, columns, has_normals, has_uvs })
    }

    pub(super) fn read(
        &self,
        body: &mut impl Body,
        vertices: u32,
        mesh: &mut MeshBuilder,
        warnings: &mut Vec<Warning>,
    ) -> Result<()> {
        match self.content {
            Content::Vertices => mesh.positions.reserve(self.count),
            Content::Faces => mesh.reserve_triangles(self.count),
            Content::Edges => mesh.points_and_lines += self.count,
            Content::Strips | Content::Other => {}
        }
        let mut lists = Lists::default();
        let mut done = 0;
        loop {
            done += body.read_bulk(self, self.count - done, vertices, mesh);
            if done == self.count {
                return Ok(());
            }
            if !body.start_record() {
                let name = quote(self.name);
                let count = self.count;
                let message = format!("the file ends after {done} of {count} of element {name}");
                return Err(malformed(message));
            }
            self.read_record(body, vertices, mesh, &mut lists)?;
            if !lists.uvs.is_empty() && lists.uvs.len() != 2 * lists.corners.len() {
                let values = lists.uvs.len();
                let corners = lists.corners.len();
                let fault = malformed(format!("face {done} has {values} for {corners} corners"));
                warn_of_attribute(warnings, UVS, &fault);
            }
            done += 1;
        }
    }

    fn read_record(
        &self,
        body: &mut impl Body,
        vertices: u32,
        mesh: &mut MeshBuilder,
        Lists { corners, uvs }: &mut Lists,
    ) -> Result<()> {
        let mut position = [0.0; 3];
        let mut normal = [0.0; 3];
        let mut uv = [0.0; 2];
        corners.clear();
        uvs.clear();
        for &(role, property) in &self.columns {
            let length =
                property.length.map_or(Ok(1), |scalar| list_length(body.value(scalar)?))?;
            match role {
                Role::Coordinate(axis) => position[axis] = body.value(property.value)?,
                Role::Normal(axis) => normal[axis] = body.value(property.value)?,
                Role::Uv(axis) => uv[axis] = body.value(property.value)?,
                Role::CornerUvs => {
                    for _ in 0..length {
                        uvs.push(body.value(property.value)? as f32);
                    }
                }
                Role::Unused => body.skip(property.value, length)?,
                Role::Corners => {
                    for _ in 0..length {
                        let index = body.value(property.value)?;
                        if index == -1.0 && self.content == Content::Strips {
                            mesh.add_strip(corners);
                            corners.clear();
                        } else {
                            let vertex = exact_u32(index).filter(|&vertex| vertex < vertices);
                            let missing =
                                || missing_vertex(format_number(index), vertices as usize);
                            corners.push(vertex.ok_or_else(missing)?);
                        }
                    }
                }
            }
        }
        match self.content {
            Content::Vertices => {
                if self.has_normals {
                    mesh.normals.set_vertex_values(mesh.positions.len(), [normal]);
                }
                if self.has_uvs {
                    mesh.uvs.set_vertex_values(mesh.positions.len(), [uv]);
                }
                mesh.positions.push(position);
            }
            Content::Faces => {
                if let (pairs @ [_, _, _, ..], []) = uvs.as_chunks()
                    && pairs.len() == corners.len()
                {
                    mesh.uvs.set_face_values(mesh.triangle_count(), pairs);
                }
                mesh.add_polygon(corners);
            }
            Content::Strips => mesh.add_strip(corners),
            Content::Edges | Content::Other => {}
        }
        body.end_record();
        Ok(())
    }
}

fn list_length(value: f64) -> Result<usize> {
    let wrong = || malformed(format!("a list cannot have {} values", format_number(value)));
    exact_u32(value).map(|length| length as usize).ok_or_else(wrong)
}

fn exact_u32(value: f64) -> Option<u32> {
    Some(value as u32).filter(|&exact_u32| f64::from(exact_u32) == value)
}

/// `Display` would spell 1e300 out, and `Debug` would write 7 as 7.0.
fn format_number(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").to_owned()
}
