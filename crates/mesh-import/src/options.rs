//! What a caller can choose about an import.

/// How to read a file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Subtract a point near the scene's middle from vertices and transforms while they are still
    /// `f64`, and record it in [`Scene::origin`](crate::Scene::origin).
    pub recenter: bool,
    /// Read the image and the sampler of each material's
    /// [base colour texture](crate::Material::base_color_texture).
    pub textures: bool,
    /// Leave empty the glTF meshes that no visible object places.
    pub placed_only: bool,
    /// Let the mesh file link to files outside its own folder. A stranger's file could then copy
    /// any readable file into the scene.
    pub allow_outside_links: bool,
    /// The most bytes that the file may expand to. With `None`, that is 128 MiB plus 256 times the
    /// size of the file and of those that it links to.
    pub memory_limit: Option<u64>,
}
