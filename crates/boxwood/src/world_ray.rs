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

    /// The same ray, restarted beside a scene if it comes from [afar](Sphere::is_far_from), and the `t` to add to
    /// its hits. Rounding a distant origin to `f32` would move the ray by more than the scene's detail.
    #[inline]
    pub fn near(&self, scene: &Sphere) -> (Self, f64) {
        let Self { origin, t_min, direction, t_max } = *self;
        if !scene.is_far_from(origin) {
            return (*self, 0.0);
        }
        let along: f64 = (0..3).map(|k| (scene.center[k] - origin[k]) * direction[k]).sum();
        let squared: f64 = direction.iter().map(|value| value * value).sum();
        let step = Some(along / squared - 2.0 * scene.radius / squared.sqrt());
        let step = step.filter(|step| step.is_finite()).map_or(0.0, |step| step.max(0.0));
        let origin = [0, 1, 2].map(|k| origin[k] + step * direction[k]);
        (Self { origin, t_min: t_min - step, direction, t_max: t_max - step }, step)
    }

    /// This ray in coordinates that count from `origin`.
    #[inline]
    pub fn relative_to(&self, origin: [f64; 3]) -> Ray {
        let start = [0, 1, 2].map(|k| (self.origin[k] - origin[k]) as f32);
        Ray::new(start, self.direction.map(|value| value as f32))
            .within(self.t_min as f32, self.t_max as f32)
    }
}

/// A sphere around a scene, in the world's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// Its centre.
    pub center: [f64; 3],
    /// Its radius.
    pub radius: f64,
}

impl Sphere {
    /// Whether a point is more than 16 radii from the centre, along any axis.
    #[inline]
    pub fn is_far_from(&self, point: [f64; 3]) -> bool {
        (0..3).fold(false, |any, k| any | ((point[k] - self.center[k]).abs() > 16.0 * self.radius))
    }
}

impl From<Ray> for WorldRay {
    /// Takes the ray's coordinates as the world's.
    fn from(Ray { origin, t_min, direction, t_max }: Ray) -> Self {
        Self::new(origin.map(f64::from), direction.map(f64::from))
            .within(t_min.into(), t_max.into())
    }
}
