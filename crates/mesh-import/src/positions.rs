//! A mesh's vertex positions while it is read, both rounded to `f32` and at the file's precision.

use glam::DVec3;

use crate::bounds::Bounds;
use crate::precision::{narrow, widen};

#[derive(Default)]
pub(crate) struct Positions {
    pub(crate) rounded: Vec<[f32; 3]>,
    /// The positions as the file has them. Trailing ones that were `f32` there are added only on demand.
    precise: Vec<[f64; 3]>,
    /// The most that rounding to `f32` has changed a coordinate.
    pub(crate) rounding: f64,
}

impl Positions {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.rounded.len()
    }

    pub(crate) fn reserve(&mut self, count: usize) {
        self.rounded.reserve(count);
    }

    #[inline]
    pub(crate) fn push(&mut self, position: [f64; 3]) {
        if self.precise.len() < self.rounded.len() {
            self.fill_precise();
        }
        self.precise.push(position);
        let position = DVec3::from(position);
        self.rounded.push(narrow(position));
        // An infinite coordinate has an error of NaN, which must not hide the other two.
        for error in (position - widen(narrow(position))).to_array() {
            if error.abs() > self.rounding {
                self.rounding = error.abs();
            }
        }
    }

    /// Adds positions that are `f32` in the file.
    pub(crate) fn extend_f32(&mut self, positions: impl Iterator<Item = [f32; 3]>) {
        self.rounded.extend(positions);
    }

    /// Subtracts the centre of `triangles` from the positions before rounding, and returns that centre.
    pub(crate) fn recenter(&mut self, triangles: &[[u32; 3]]) -> DVec3 {
        self.fill_precise();
        let precise = std::mem::take(self).precise;
        let used = triangles.as_flattened().iter().map(|&vertex| precise[vertex as usize].into());
        let origin = Bounds::from_points(used).map(Bounds::round_center).unwrap_or_default();
        self.rounded = precise.into_iter().map(|it| narrow(DVec3::from(it) - origin)).collect();
        origin
    }

    /// Takes the positions in `f32`. If rounding them may have cost `triangles` their detail,
    /// also returns the positions as the file has them.
    pub(crate) fn take(
        &mut self,
        triangles: &[[u32; 3]],
    ) -> (Vec<[f32; 3]>, Option<Vec<[f64; 3]>>) {
        let is_far =
            || Bounds::of_mesh(&self.rounded, triangles).is_some_and(Bounds::may_lose_detail);
        let precise = (self.rounding > 0.0 && is_far()).then(|| {
            self.fill_precise();
            std::mem::take(&mut self.precise)
        });
        (std::mem::take(self).rounded, precise)
    }

    fn fill_precise(&mut self) {
        self.precise
            .extend(self.rounded[self.precise.len()..].iter().map(|&it| widen(it).to_array()));
    }
}
