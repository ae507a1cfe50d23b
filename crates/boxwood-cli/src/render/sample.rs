//! Low-discrepancy sampling of pixels, hemispheres and cones. It is the same on every run.

use glam::{DVec2, UVec2, Vec2, Vec3};
use std::f32::consts::TAU;

/// The steps of Roberts's R2 sequence: one over the plastic number, and over its square.
const R2: DVec2 = DVec2::new(0.754_877_666_246_692_8, 0.569_840_290_998_053_3);
/// One over the golden ratio.
const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// One of the `count` camera rays of a pixel.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) pixel: UVec2,
    pub(super) index: u16,
    pub(super) count: u16,
}

impl Sample {
    /// The sample's position in pixels from the top left corner. Sample 0 is its pixel's centre.
    pub(super) fn position(&self) -> DVec2 {
        self.pixel.as_dvec2() + (0.5 + R2 * f64::from(self.index)).fract()
    }

    /// A cosine-weighted unit direction in the hemisphere about `normal`.
    pub(super) fn bounce(&self, normal: Vec3) -> Vec3 {
        let point = self.in_disc();
        let (x, y) = normal.any_orthonormal_pair();
        x * point.x + y * point.y + normal * (1.0 - point.length_squared()).max(1e-4).sqrt()
    }

    /// A direction within `radius` radians of the unit `axis`.
    pub(super) fn in_cone(&self, axis: Vec3, radius: f32) -> Vec3 {
        let point = self.in_disc() * radius;
        let (x, y) = axis.any_orthonormal_pair();
        axis + x * point.x + y * point.y
    }

    /// A point in the unit disc, on Vogel's spiral. Each pixel offsets the spiral differently, so
    /// neighbours' errors cancel.
    fn in_disc(&self) -> Vec2 {
        let pixel = self.pixel.as_dvec2();
        let index = f64::from(self.index);
        let area = (index + pixel.dot(R2).fract()) / f64::from(self.count);
        let turn = (index * GOLDEN + gradient_noise(pixel)).fract();
        Vec2::from_angle(TAU * turn as f32) * (area as f32).sqrt()
    }
}

/// Jimenez's interleaved gradient noise (2014).
fn gradient_noise(pixel: DVec2) -> f64 {
    (52.982_918_9 * pixel.dot(DVec2::new(0.067_110_56, 0.005_837_15)).fract()).fract()
}
