//! What a dynamic scene is made ready for.

/// The room that a dynamic scene starts with, beyond its contents. Past it the buffers grow, and the
/// bind group changes. A number converts to room for that many objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Room {
    /// More objects. An asset of many counts as many.
    pub objects: u32,
    /// More baked triangles, at about 150 bytes each. A reserved triangle counts as two.
    pub triangles: u32,
    /// The number of meshes that those triangles come in, at about 1,500 bytes each.
    pub meshes: u32,
    /// Whether the shader must never change. Its stack is then made for any tree within
    /// [`Contents::max_depth`](super::Contents::max_depth), which slows rays a little, and an update that
    /// would need another shader is refused.
    pub fixed_shader: bool,
    /// Whether the shader takes custom primitives from the start.
    pub custom_primitives: bool,
}

impl Room {
    /// Room for this many more objects and baked triangles, with a mesh for each object up to 1,024.
    pub fn new(objects: u32, triangles: u32) -> Self {
        Self { objects, triangles, meshes: objects.min(triangles).min(1024), ..Self::default() }
    }

    /// This room, with [`Self::fixed_shader`] set.
    #[must_use]
    pub fn with_fixed_shader(self) -> Self {
        Self { fixed_shader: true, ..self }
    }
}

impl From<u32> for Room {
    fn from(objects: u32) -> Self {
        Self::new(objects, 0)
    }
}
