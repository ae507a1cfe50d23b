//! The input of a BVH build: a mesh's triangles, or the boxes of custom primitives.

use crate::{Error, parallel};
use bvh_format::Aabb;
use sealed::Sealed;
use std::borrow::Cow;

/// The triangles or boxes of one mesh. They keep their numbers in the tree.
#[derive(Clone, Debug, Default)]
pub struct Geometry<'a> {
    pub(crate) positions: Cow<'a, [[f32; 3]]>,
    pub(crate) triangles: Cow<'a, [[u32; 3]]>,
    /// The boxes of custom primitives. With these, `positions` and `triangles` are empty.
    pub(crate) boxes: Option<&'a [Aabb]>,
    /// The positions before they were rounded.
    pub(crate) precise: Option<&'a [[f64; 3]]>,
}

impl<'a> Geometry<'a> {
    /// Triangles over shared vertices. `u32` indices are borrowed, and `u16` are widened.
    pub fn indexed(positions: &'a [[f32; 3]], indices: &'a [impl Index]) -> Result<Self, Error> {
        Self::checked(positions.into(), Sealed::triangles(indices)?)
    }

    /// As [`Self::indexed`], for `f64` vertices. It rounds them, and keeps them [as they were](Self::with_precise_positions) too.
    pub fn precise(positions: &'a [[f64; 3]], indices: &'a [impl Index]) -> Result<Self, Error> {
        let rounded = positions.iter().map(|position| position.map(|value| value as f32)).collect();
        Ok(Self::checked(rounded, Sealed::triangles(indices)?)?.with_precise_positions(positions))
    }

    /// Triangles over a vertex buffer, in which three `f32` start every `stride` bytes.
    pub fn strided(
        vertices: &[u8],
        stride: usize,
        indices: &'a [impl Index],
    ) -> Result<Self, Error> {
        const POSITION: usize = size_of::<[f32; 3]>();
        let read = |vertex: &[u8]| vertex.get(..POSITION).map(bytemuck::pod_read_unaligned);
        let positions = (stride >= POSITION).then(|| vertices.chunks(stride).map(read).collect());
        let positions =
            positions.flatten().ok_or(Error::Stride { bytes: vertices.len(), stride })?;
        Self::checked(Cow::Owned(positions), Sealed::triangles(indices)?)
    }

    /// Triangles that share no vertices: each three positions are one.
    pub fn unindexed(positions: &'a [[f32; 3]]) -> Result<Self, Error> {
        let indices: Vec<u32> = (0..positions.len()).map(|index| index as u32).collect();
        Self::checked(positions.into(), in_threes(&indices)?.to_vec().into())
    }

    /// Custom primitives, by their boxes. A box that is not finite, or inside out, is never hit.
    pub fn boxes(boxes: &'a [Aabb]) -> Result<Self, Error> {
        Error::check_count("boxes", boxes.len() as u64)?;
        Ok(Self { boxes: Some(boxes), ..Self::default() })
    }

    /// Gives the vertices as they were before they were rounded to `f32`. A mesh far from the
    /// origin is then stored relative to a nearby pivot, which keeps its detail. For any other mesh
    /// they change nothing.
    ///
    /// A coordinate that is missing, or does not round to the one already given, is ignored.
    #[must_use]
    pub fn with_precise_positions(self, positions: &'a [[f64; 3]]) -> Self {
        Self { precise: Some(positions), ..self }
    }

    /// A vertex with all the precision that was given.
    pub(crate) fn precise_position(&self, vertex: usize) -> [f64; 3] {
        let precise = self.precise.and_then(|all| all.get(vertex));
        std::array::from_fn(|k| {
            let rounded = self.positions[vertex][k];
            precise
                .map(|exact| exact[k])
                .filter(|&exact| exact as f32 == rounded)
                .unwrap_or(rounded.into())
        })
    }

    /// Whether any corner of a triangle has more precision than `f32` keeps.
    pub(crate) fn was_rounded(&self, triangle: usize) -> bool {
        let is_exact = |at: usize| self.precise_position(at) == self.positions[at].map(f64::from);
        self.precise.is_some() && !self.triangles[triangle].iter().all(|&at| is_exact(at as usize))
    }

    fn checked(
        positions: Cow<'a, [[f32; 3]]>,
        triangles: Cow<'a, [[u32; 3]]>,
    ) -> Result<Self, Error> {
        let vertices = positions.len();
        Error::check_count("vertices", vertices as u64)?;
        Error::check_count("triangles", triangles.len() as u64)?;
        let indices = triangles.as_flattened();
        let outside = |index: &u32| *index >= vertices as u32;
        // Looking with no early exit first lets the compiler use vector instructions.
        let any_outside = |run: &[u32]| run.iter().fold(false, |any, index| any | outside(index));
        if parallel::map(indices.chunks(1 << 17), any_outside).contains(&true)
            && let Some(at) = indices.iter().position(outside)
        {
            return Err(Error::VertexOutOfRange {
                triangle: at / 3,
                vertex: indices[at],
                vertices,
            });
        }
        Ok(Self { positions, triangles, ..Self::default() })
    }

    pub(crate) fn len(&self) -> usize {
        self.boxes.map_or(self.triangles.len(), <[Aabb]>::len)
    }

    #[inline]
    pub(crate) fn corners(&self, triangle: usize) -> [[f32; 3]; 3] {
        let [a, b, c] = self.triangles[triangle];
        [self.positions[a as usize], self.positions[b as usize], self.positions[c as usize]]
    }

    pub(crate) fn borrowed(&self) -> Geometry<'_> {
        let positions = Cow::from(&*self.positions);
        let triangles = Cow::from(&*self.triangles);
        Geometry { positions, triangles, boxes: self.boxes, precise: self.precise }
    }
}

/// An item of an index buffer: `u16` or `u32`, alone or in threes.
pub trait Index: Sealed {}

impl Index for u16 {}
impl Index for u32 {}
impl Index for [u16; 3] {}
impl Index for [u32; 3] {}

fn in_threes<T>(indices: &[T]) -> Result<&[[T; 3]], Error> {
    match indices.as_chunks() {
        (triangles, []) => Ok(triangles),
        _ => Err(Error::PartialTriangle(indices.len())),
    }
}

mod sealed {
    use super::{Cow, Error, in_threes};

    pub trait Sealed: Sized {
        fn triangles(indices: &[Self]) -> Result<Cow<'_, [[u32; 3]]>, Error>;
    }

    impl Sealed for u32 {
        fn triangles(indices: &[Self]) -> Result<Cow<'_, [[u32; 3]]>, Error> {
            in_threes(indices).map(Cow::Borrowed)
        }
    }

    impl Sealed for u16 {
        fn triangles(indices: &[Self]) -> Result<Cow<'_, [[u32; 3]]>, Error> {
            Ok(in_threes(indices)?.iter().map(|triangle| triangle.map(u32::from)).collect())
        }
    }

    impl<T: Sealed> Sealed for [T; 3] {
        fn triangles(indices: &[Self]) -> Result<Cow<'_, [[u32; 3]]>, Error> {
            T::triangles(indices.as_flattened())
        }
    }
}
