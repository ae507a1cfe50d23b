//! A ray in `f64`.

use crate::{Blob, Ray};

/// A [`Ray`] in the world's own coordinates, as `f64`.
///
/// Its origin keeps its precision however far the scene is from the world's. Its direction and
/// range are rounded to `f32`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorldRay {
    /// Where `t` is 0.
    pub origin: [f64; 3],
    /// The least `t` that counts.
    pub t_min: f64,
    /// The step for each unit of `t`. It may have any length.
    pub direction: [f64; 3],
    /// The greatest `t` that counts. It may be infinite.
    pub t_max: f64,
}

impl WorldRay {
    /// A ray from `origin` without end.
    pub fn new(origin: impl Into<[f64; 3]>, direction: impl Into<[f64; 3]>) -> Self {
        Self {
            origin: origin.into(),
            t_min: 0.0,
            direction: direction.into(),
            t_max: f64::INFINITY,
        }
    }

    /// The part of this ray's line from `t_min` to `t_max`, both included.
    #[must_use]
    pub fn within(self, t_min: f64, t_max: f64) -> Self {
        Self { t_min, t_max, ..self }
    }

    /// This ray in a blob's own coordinates.
    pub fn to_local(&self, blob: &Blob<'_>) -> Ray {
        self.relative_to(blob.origin())
    }

    /// This ray in coordinates that count from `origin`.
    #[inline]
    pub fn relative_to(&self, origin: [f64; 3]) -> Ray {
        let start = [0, 1, 2].map(|k| (self.origin[k] - origin[k]) as f32);
        Ray::new(start, self.direction.map(|value| value as f32))
            .within(self.t_min as f32, self.t_max as f32)
    }
}

impl From<Ray> for WorldRay {
    /// Takes the ray's coordinates as the world's.
    fn from(Ray { origin, t_min, direction, t_max }: Ray) -> Self {
        Self::new(origin.map(f64::from), direction.map(f64::from))
            .within(t_min.into(), t_max.into())
    }
}
