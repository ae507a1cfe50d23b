//! [`Draw`]: the item that lists sort.

/// One object in one pass. The numbers index your own tables.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Draw {
    /// The pass, which picks the [`Layout`](crate::Layout) of its key.
    pub pass: u32,
    /// The pipeline.
    pub pipeline: u32,
    /// The material's bind group, if the pipeline reads one. In a key, `None` counts as 0.
    pub material: Option<u32>,
    /// The [`Mesh`](crate::Mesh).
    pub mesh: u32,
    /// The object. It is never part of a key.
    pub object: u32,
    /// The distance from the viewer, not the depth buffer's value. Anything but NaN will do.
    pub depth: f32,
    /// The draw's place in an order of your own, for layouts with [`Field::Order`](crate::Field::Order).
    pub order: u32,
    /// State that you set yourself, such as a scissor. Draws that differ in it never merge.
    pub custom: u32,
}

impl Draw {
    /// A draw in pass 0, at depth 0.
    #[inline]
    pub fn new(pipeline: u32, material: impl Into<Option<u32>>, mesh: u32, object: u32) -> Self {
        Self { pipeline, material: material.into(), mesh, object, ..Self::default() }
    }

    /// Sets [`Self::pass`].
    #[must_use]
    pub const fn in_pass(self, pass: u32) -> Self {
        Self { pass, ..self }
    }

    /// Sets [`Self::depth`].
    #[must_use]
    pub const fn at_depth(self, depth: f32) -> Self {
        Self { depth, ..self }
    }

    /// Sets [`Self::order`].
    #[must_use]
    pub const fn with_order(self, order: u32) -> Self {
        Self { order, ..self }
    }

    /// Sets [`Self::custom`].
    #[must_use]
    pub const fn with_custom(self, custom: u32) -> Self {
        Self { custom, ..self }
    }
}
