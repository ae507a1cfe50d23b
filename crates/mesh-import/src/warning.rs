//! What an import left out, or found odd.

use crate::error::quote;

/// Something that an import left out or found odd, and that the user should be told.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// The number of points and lines that were left out, since they have no surface.
    #[error("{0} points and lines were left out, since no ray can hit them")]
    PointsAndLines(usize),
    /// Polygons that cross themselves, or are too intricate to triangulate in reasonable time.
    #[error("{0} polygons cross themselves or are too intricate, and may cover the wrong area")]
    TangledPolygons(usize),
    /// OBJ statements that are not read, such as free-form surfaces, or stray lines in a PLY header.
    #[error("{count} statements were left out; the first is {} on line {line}", quote(.keyword))]
    #[non_exhaustive]
    UnknownStatements {
        /// How many there were.
        count: usize,
        /// The keyword of the first such statement.
        keyword: String,
        /// The line of the first such statement, from 1.
        line: usize,
    },
    /// An OBJ file's material library is missing, outside its folder or partly broken. The geometry is whole.
    #[error("not all the materials in {} were read: {reason}", quote(.name))]
    #[non_exhaustive]
    MaterialLibrary {
        /// The library, as the OBJ file names it.
        name: String,
        /// Why it could not be read.
        reason: String,
    },
    /// The scene is so far from the origin that [`Mesh::positions`](crate::Mesh::positions) and
    /// [`Object::transform`](crate::Object::transform) are visibly rounded.
    /// A bake keeps the detail; to draw them, use [`Options::recenter`](crate::Options::recenter).
    #[error(
        "coordinates reach {distance:.1e}, where 32-bit floats move vertices by up to {error:.1e}; \
         to use those, recenter the scene"
    )]
    #[non_exhaustive]
    FarFromOrigin {
        /// The largest coordinate.
        distance: f64,
        /// How far a coordinate may be off.
        error: f64,
    },
    /// Normals or texture coordinates are broken, and count as absent. The geometry is whole.
    #[error("some {what} were left out: {reason}")]
    #[non_exhaustive]
    BrokenAttribute {
        /// `"normals"` or `"texture coordinates"`.
        what: &'static str,
        /// Where the first fault is, and its cause.
        reason: String,
    },
    /// An OBJ file holds no text at all. That is valid, but it is also what a failed export leaves.
    #[error("the file is empty")]
    EmptyFile,
    /// The file goes on after everything that its header counts.
    #[error("the last {0} bytes were left out, since the header does not count them")]
    TrailingBytes(usize),
    /// glTF meshes that are in [`Scene::meshes`](crate::Scene::meshes), but that no object places.
    #[error("{0} meshes are not placed by the default scene")]
    UnplacedMeshes(usize),
    /// The glTF meshes that no visible object places are empty, since one is broken or they would pass the memory limit.
    #[error("{count} meshes that no visible object places were left empty: {reason}")]
    #[non_exhaustive]
    UnreadMeshes {
        /// How many there are.
        count: usize,
        /// Where the first fault is, and its cause.
        reason: String,
    },
    /// glTF nodes that have a skin, but whose mesh lacks joints or weights.
    #[error("{0} objects have a skin but no joints or weights, and were read undeformed")]
    Undeformed(usize),
    /// A glTF material is broken or missing, and counts as the default one. The geometry is whole.
    #[error("some materials were left out: {reason}")]
    #[non_exhaustive]
    BrokenMaterial {
        /// Where the first fault is, and its cause.
        reason: String,
    },
    /// A texture's image is missing, broken or outside the mesh's folder.
    #[error("the texture of material {} was left out: {reason}", quote(.material))]
    #[non_exhaustive]
    Texture {
        /// The material's name.
        material: String,
        /// Why it could not be read.
        reason: String,
    },
    /// A glTF file requires an extension that is not read, and that changes no triangle.
    #[error("the required extension {} was ignored, since it leaves the geometry alone", quote(.0))]
    IgnoredExtension(String),
    /// Lines of an ASCII PLY file have more values than its header declares.
    #[error("{count} lines have more values than the header declares; the first is line {line}")]
    #[non_exhaustive]
    SurplusValues {
        /// How many lines there are.
        count: usize,
        /// The number of the first such line, from 1.
        line: usize,
    },
}
