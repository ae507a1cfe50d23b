//! Turns the records of a PLY element into vertices and faces, whatever their encoding.

use super::header::{Element, Property, Scalar};
use crate::builder::MeshBuilder;
use crate::error::{Place, Result, malformed, missing_vertex, quote};

/// The values that follow the header.
pub(super) trait Body {
    /// Goes to the next record. False at the end of the file.
    fn start_record(&mut self) -> bool;
    fn end_record(&mut self) -> Result<()>;
    /// The next value. `f64` holds every coordinate, count and index exactly.
    fn value(&mut self, scalar: Scalar) -> Result<f64>;
    fn skip(&mut self, scalar: Scalar, count: usize) -> Result<()>;
    /// Where the value or record that was read last is.
    fn place(&self) -> Place;
    /// The bytes that are left, white space aside.
    fn unread(&mut self) -> usize;

    /// Reads up to `limit` records faster than value by value, and returns how many. It stops
    /// before any that is unusual or wrong.
    fn bulk(&mut self, _: &Table<'_>, _limit: usize, _vertices: u32, _: &mut MeshBuilder) -> usize {
        0
    }
}

/// An element, with what its records and properties mean.
pub(super) struct Table<'a> {
    name: &'a str,
    pub(super) count: usize,
    pub(super) content: Content,
    pub(super) columns: Vec<(Role, &'a Property)>,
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
    Corners,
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
        // Records without properties take no bytes, so nothing else bounds their count.
        let count = if columns.is_empty() { 0 } else { element.count };
        Ok(Self { name: &element.name, count, content, columns })
    }

    pub(super) fn read(
        &self,
        body: &mut impl Body,
        vertices: u32,
        mesh: &mut MeshBuilder,
    ) -> Result<()> {
        match self.content {
            Content::Vertices => mesh.reserve_vertices(self.count),
            Content::Faces => mesh.reserve_triangles(self.count),
            Content::Edges => mesh.points_and_lines += self.count,
            Content::Strips | Content::Other => {}
        }
        let mut corners = Vec::new();
        let mut done = 0;
        loop {
            done += body.bulk(self, self.count - done, vertices, mesh);
            if done == self.count {
                return Ok(());
            }
            if !body.start_record() {
                let (name, count) = (quote(self.name), self.count);
                let message = format!("the file ends after {done} of {count} of element {name}");
                return Err(malformed(message));
            }
            self.read_record(body, vertices, mesh, &mut corners)?;
            done += 1;
        }
    }

    fn read_record(
        &self,
        body: &mut impl Body,
        vertices: u32,
        mesh: &mut MeshBuilder,
        corners: &mut Vec<u32>,
    ) -> Result<()> {
        let mut position = [0.0; 3];
        corners.clear();
        for &(role, property) in &self.columns {
            let length =
                property.length.map_or(Ok(1), |scalar| list_length(body.value(scalar)?))?;
            match role {
                Role::Coordinate(axis) => position[axis] = body.value(property.value)?,
                Role::Unused => body.skip(property.value, length)?,
                Role::Corners => {
                    for _ in 0..length {
                        let index = body.value(property.value)?;
                        if index == -1.0 && self.content == Content::Strips {
                            mesh.strip(corners);
                            corners.clear();
                        } else {
                            let vertex = whole(index).filter(|&vertex| vertex < vertices);
                            let missing = || missing_vertex(shown(index), vertices as usize);
                            corners.push(vertex.ok_or_else(missing)?);
                        }
                    }
                }
            }
        }
        match self.content {
            Content::Vertices => mesh.vertex(position),
            Content::Faces => mesh.polygon(corners),
            Content::Strips => mesh.strip(corners),
            Content::Edges | Content::Other => {}
        }
        body.end_record()
    }
}

fn list_length(value: f64) -> Result<usize> {
    let wrong = || malformed(format!("a list cannot have {} values", shown(value)));
    whole(value).map(|length| length as usize).ok_or_else(wrong)
}

fn whole(value: f64) -> Option<u32> {
    Some(value as u32).filter(|&whole| f64::from(whole) == value)
}

/// `Display` would spell 1e300 out, and `Debug` would write 7 as 7.0.
fn shown(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").to_owned()
}
