//! A mesh's vertices, on their way from the file's precision to `f32`.

use crate::bounds::Bounds;
use crate::vector::{Vector, narrow, sub, widen};

#[derive(Default)]
pub(crate) struct Positions {
    pub(crate) narrow: Vec<[f32; 3]>,
    /// Takes them in place of `narrow` until the offset to subtract is known.
    wide: Option<Vec<Vector>>,
    /// The most that narrowing has changed a coordinate.
    pub(crate) rounding: f64,
}

impl Positions {
    pub(crate) fn to_recenter() -> Self {
        Self { wide: Some(Vec::new()), ..Self::default() }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.wide.as_ref().map_or(self.narrow.len(), Vec::len)
    }

    pub(crate) fn reserve(&mut self, count: usize) {
        match &mut self.wide {
            Some(wide) => wide.reserve(count),
            None => self.narrow.reserve(count),
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, position: Vector) {
        if let Some(wide) = &mut self.wide {
            return wide.push(position);
        }
        self.narrow.push(narrow(position));
        for error in sub(position, widen(narrow(position))) {
            if error.abs() > self.rounding {
                self.rounding = error.abs();
            }
        }
    }

    /// Adds positions that are `f32` in the file.
    pub(crate) fn extend_narrow(&mut self, positions: impl Iterator<Item = [f32; 3]>) {
        match &mut self.wide {
            Some(wide) => wide.extend(positions.map(widen)),
            None => self.narrow.extend(positions),
        }
    }

    /// Narrows those that waited, around the middle of `triangles`. Returns what it subtracted.
    pub(crate) fn settle(&mut self, triangles: &[[u32; 3]]) -> Vector {
        let Some(wide) = self.wide.take() else { return [0.0; 3] };
        let used = triangles.as_flattened().iter().map(|&vertex| wide[vertex as usize]);
        let origin = Bounds::around(used).map(Bounds::round_center).unwrap_or_default();
        self.narrow = wide.into_iter().map(|position| narrow(sub(position, origin))).collect();
        origin
    }
}
