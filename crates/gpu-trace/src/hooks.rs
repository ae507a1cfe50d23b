//! The user's own WGSL within the batch kernels.

/// A hit filter and an intersection function in WGSL, for [`Tracer::with_hooks`](crate::Tracer::with_hooks).
///
/// Each text may declare whatever else it needs, and the two can use each other's names.
#[derive(Clone, Debug, Default)]
pub struct Hooks {
    filter: Option<String>,
    intersector: Option<String>,
    pub(crate) bindings: Option<(wgpu::BindGroupLayout, wgpu::BindGroup)>,
}

impl Hooks {
    /// The group in which hooks declare their bindings.
    pub const GROUP: u32 = 2;

    /// No hooks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Text that defines `fn bxw_filter(hit: BxwHit) -> bool`. A ray passes through each hit for
    /// which that is false, unless its instance is opaque.
    #[must_use]
    pub fn with_filter(self, wgsl: impl Into<String>) -> Self {
        Self { filter: Some(wgsl.into()), ..self }
    }

    /// Text that defines `fn bxw_intersect(ray: BxwRay, instance: u32, primitive: u32) -> vec3f`.
    ///
    /// That returns `t`, `u` and `v` for the nearest hit on a custom primitive within the ray's
    /// range, or a negative `t`. The ray is in the space of the primitive's mesh.
    #[must_use]
    pub fn with_intersector(self, wgsl: impl Into<String>) -> Self {
        Self { intersector: Some(wgsl.into()), ..self }
    }

    /// What the hooks read, which they declare in [`Self::GROUP`].
    #[must_use]
    pub fn with_bindings(self, layout: &wgpu::BindGroupLayout, group: &wgpu::BindGroup) -> Self {
        Self { bindings: Some((layout.clone(), group.clone())), ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.filter.is_none() && self.intersector.is_none() && self.bindings.is_none()
    }

    pub(crate) fn has_intersector(&self) -> bool {
        self.intersector.is_some()
    }

    /// A whole module. The hooks come first, so that an error's line number is one of theirs.
    pub(crate) fn module(&self, mut shader: crate::Shader) -> String {
        if self.filter.is_some() {
            shader = shader.with_filter();
        }
        if self.has_intersector() {
            shader = shader.with_intersector();
        }
        let texts = [&self.filter, &self.intersector].into_iter().flatten();
        shader.batch_with(&texts.map(|text| format!("{text}\n")).collect::<String>())
    }
}
