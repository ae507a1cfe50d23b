//! Normals and texture coordinates, indexed by vertex or by corner.

/// `N` numbers at each corner of each triangle. A corner with no value in the file has zeros.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Attribute<const N: usize> {
    /// The values, as the file has them and in its order.
    pub values: Vec<[f32; N]>,
    /// For each triangle, three indices into `values`. With `None` there is a value for each
    /// vertex, and [`Mesh::triangles`](crate::Mesh::triangles) indexes them.
    pub indices: Option<Vec<[u32; 3]>>,
}

impl<const N: usize> Attribute<N> {
    /// One value for each vertex.
    pub fn new(values: Vec<[f32; N]>) -> Self {
        Self { values, indices: None }
    }

    /// The values at the corners of a triangle, given its number and its vertices.
    pub(crate) fn corners(&self, triangle: usize, vertices: [u32; 3]) -> [[f32; N]; 3] {
        let indices = self.indices.as_ref().map_or(Some(&vertices), |all| all.get(triangle));
        let value = |index: u32| self.values.get(index as usize).copied().unwrap_or([0.0; N]);
        indices.unwrap_or(&[ABSENT; 3]).map(value)
    }
}

/// The index of a corner that has no value.
pub(crate) const ABSENT: u32 = u32::MAX;

/// An attribute being read. It costs nothing until the file gives a value.
#[derive(Default)]
pub(crate) struct AttributeBuilder<const N: usize> {
    pub(crate) values: Vec<[f32; N]>,
    /// Per-corner indices into `values`, up to the last triangle that has any.
    pub(crate) indices: Vec<[u32; 3]>,
}

impl<const N: usize> AttributeBuilder<N> {
    /// Gives values to the vertices from `first` on.
    pub(crate) fn set_vertex_values(
        &mut self,
        first: usize,
        values: impl IntoIterator<Item = [f64; N]>,
    ) {
        self.values.resize(first, [0.0; N]);
        self.values.extend(values.into_iter().map(|value| value.map(|part| part as f32)));
    }

    /// Gives indices to the corners of the face whose triangles start at `first`.
    #[inline]
    pub(crate) fn set_face_indices(&mut self, first: usize, corners: &[u32]) {
        if let [apex, ref others @ ..] = *corners
            && others.len() >= 2
        {
            self.indices.resize(first, [ABSENT; 3]);
            self.indices.extend(others.windows(2).map(|edge| [apex, edge[0], edge[1]]));
        }
    }

    /// Gives values of their own to the corners of the face whose triangles start at `first`.
    pub(crate) fn set_face_values(&mut self, first: usize, values: &[[f32; N]]) {
        let index = |at: usize| u32::try_from(self.values.len() + at).unwrap_or(ABSENT);
        self.indices.resize(first, [ABSENT; 3]);
        self.indices.extend((2..values.len()).map(|last| [0, last - 1, last].map(index)));
        self.values.extend(values);
    }

    /// Drops the per-corner indices if the mesh's own will do, and points absent corners at zeros.
    pub(crate) fn finish(self, vertices: usize, triangles: &[[u32; 3]]) -> Option<Attribute<N>> {
        let Self { mut values, mut indices } = self;
        if values.is_empty() {
            return None;
        }
        if indices.is_empty() || (values.len() == vertices && indices == triangles) {
            values.resize(vertices, [0.0; N]);
            return Some(Attribute::new(values));
        }
        indices.resize(triangles.len(), [ABSENT; 3]);
        let zeros = u32::try_from(values.len()).unwrap_or(ABSENT);
        for index in indices.as_flattened_mut().iter_mut().filter(|index| **index >= zeros) {
            *index = zeros;
            values.resize(zeros as usize + 1, [0.0; N]);
        }
        Some(Attribute { values, indices: Some(indices) })
    }
}
