//! A mesh's vertices, on their way from the file's precision to `f32`.

use glam::DVec3;

use crate::bounds::Bounds;
use crate::precision::{narrow, widen};

#[derive(Default)]
pub(crate) struct Positions {
    pub(crate) narrow: Vec<[f32; 3]>,
    /// The same as the file has them. It stops short of any last ones that were `f32` there.
    wide: Vec<[f64; 3]>,
    /// The most that narrowing has changed a coordinate.
    pub(crate) rounding: f64,
}

impl Positions {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.narrow.len()
    }

    pub(crate) fn reserve(&mut self, count: usize) {
        self.narrow.reserve(count);
    }

    #[inline]
    pub(crate) fn push(&mut self, position: [f64; 3]) {
        if self.wide.len() < self.narrow.len() {
            self.widen_the_rest();
        }
        self.wide.push(position);
        let position = DVec3::from(position);
        self.narrow.push(narrow(position));
        // An infinite coordinate has an error of NaN, which must not hide the other two.
        for error in (position - widen(narrow(position))).to_array() {
            if error.abs() > self.rounding {
                self.rounding = error.abs();
            }
        }
    }

    /// Adds positions that are `f32` in the file.
    pub(crate) fn extend_narrow(&mut self, positions: impl Iterator<Item = [f32; 3]>) {
        self.narrow.extend(positions);
    }

    /// Counts them from the middle of `triangles`, before they are rounded. Returns what it subtracted.
    pub(crate) fn recenter(&mut self, triangles: &[[u32; 3]]) -> DVec3 {
        self.widen_the_rest();
        let wide = std::mem::take(self).wide;
        let used = triangles.as_flattened().iter().map(|&vertex| wide[vertex as usize].into());
        let origin = Bounds::around(used).map(Bounds::round_center).unwrap_or_default();
        self.narrow = wide.into_iter().map(|it| narrow(DVec3::from(it) - origin)).collect();
        origin
    }

    /// Takes the positions in `f32`. If rounding them may have cost `triangles` their detail, it
    /// also gives them as the file has them.
    pub(crate) fn take(
        &mut self,
        triangles: &[[u32; 3]],
    ) -> (Vec<[f32; 3]>, Option<Vec<[f64; 3]>>) {
        let is_far = || Bounds::of(&self.narrow, triangles).is_some_and(Bounds::may_lose_detail);
        let wide = (self.rounding > 0.0 && is_far()).then(|| {
            self.widen_the_rest();
            std::mem::take(&mut self.wide)
        });
        (std::mem::take(self).narrow, wide)
    }

    fn widen_the_rest(&mut self) {
        self.wide.extend(self.narrow[self.wide.len()..].iter().map(|&it| widen(it).to_array()));
    }
}
