//! A regular grid of points around a scene.

use crate::files::npy::{BATCH, Shape};
use boxwood::{Aabb, Blob};
use glam::{DVec3, U64Vec3, Vec3};

/// The grid reaches past the scene's box by this share of its longest side, so that a surface made from
/// the volume is closed.
const MARGIN: f64 = 0.05;

/// Points that are equally far apart on all three axes, in the blob's own coordinates.
pub(crate) struct Grid {
    pub(super) first: DVec3,
    pub(super) spacing: f64,
    pub(super) counts: U64Vec3,
}

impl Grid {
    /// A grid with `count` points along the scene's longest side. An empty scene has none.
    pub(crate) fn around(blob: &Blob<'_>, count: u16) -> Option<Self> {
        let Aabb { min, max } = blob.sections().root_bounds()?;
        Some(Self::over([min, max].map(|corner| Vec3::from(corner).as_dvec3()), count))
    }

    pub(super) fn over([min, max]: [DVec3; 2], count: u16) -> Self {
        let size = max - min + 2.0 * MARGIN * (max - min).max_element();
        let steps = f64::from(count - 1);
        let spacing = size.max_element() / steps;
        let steps = (size / spacing).ceil().min(DVec3::splat(steps));
        Self {
            first: min.midpoint(max) - steps * spacing / 2.0,
            spacing,
            counts: steps.as_u64vec3() + 1,
        }
    }

    pub(crate) fn point_count(&self) -> u64 {
        self.counts.element_product()
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape { sides: self.counts.to_array().into(), is_fortran: false }
    }

    /// The points, with z changing fastest.
    pub(crate) fn batches(&self) -> impl Iterator<Item = Vec<[f32; 3]>> {
        let point = |index: u64| {
            let row = index / self.counts.z;
            self.point(U64Vec3::new(
                row / self.counts.y,
                row % self.counts.y,
                index % self.counts.z,
            ))
        };
        let firsts = (0..self.point_count()).step_by(BATCH as usize);
        firsts.map(move |first| (first..self.point_count().min(first + BATCH)).map(point).collect())
    }

    pub(super) fn point(&self, index: U64Vec3) -> [f32; 3] {
        (self.first + index.as_dvec3() * self.spacing).as_vec3().into()
    }

    /// Where the points are in the world, in words.
    pub(crate) fn describe(&self, blob: &Blob<'_>) -> String {
        let [x, y, z] = self.counts.to_array();
        let origin = (self.first + DVec3::from(blob.origin())).to_array();
        format!("shape {x} x {y} x {z}, origin {origin:?}, spacing {:?}", self.spacing)
    }
}
