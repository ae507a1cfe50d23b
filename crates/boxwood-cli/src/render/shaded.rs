//! The `shaded` mode: sunlight with soft shadows, ambient occlusion, and one diffuse bounce.
//!
//! Only nearby surfaces occlude the sky, so a closed room is lit as well as a garden is.

use super::sample::Sample;
use super::stage::{Prepass, Stage, Surface, quantile};
use super::{Camera, Painter, Palette, Picture};
use anyhow::Result;
use boxwood::Ray;
use glam::{UVec2, Vec3};
use rayon::prelude::*;

const SUNLIGHT: Vec3 = Vec3::new(2.5, 2.1, 1.55);
/// The sun's angular radius, in radians. It is larger than the real sun's, for softer shadows.
const SUN_RADIUS: f32 = 0.025;
/// Azimuths and elevations to try for the sun, best first. See [`Camera::bearing`].
const SUN_BEARINGS: [(f64, f64); 8] = [
    (-55.0, 45.0),
    (55.0, 45.0),
    (-20.0, 60.0),
    (20.0, 60.0),
    (-90.0, 72.0),
    (90.0, 72.0),
    (-125.0, 35.0),
    (125.0, 35.0),
];
/// The first bearing to light this share of the view is taken.
const WELL_LIT: f32 = 0.35;

const LIGHT_FROM_ABOVE: Vec3 = Vec3::new(0.52, 0.62, 0.8);
const LIGHT_FROM_BELOW: Vec3 = Vec3::new(0.26, 0.23, 0.2);
/// More ambient light comes from the sun's side, so that walls in shade differ from each other.
const SUNWARD_BIAS: f32 = 0.5;
/// The length of an ambient occlusion ray, as a share of the median distance from the eye.
const AO_RADIUS: f32 = 0.4;

/// Exposure makes the view's highlights this bright, within a limit for views in the dark.
const HIGHLIGHT: f32 = 1.05;
const MAX_EXPOSURE: f32 = 4.0;

const ZENITH: Vec3 = Vec3::new(0.16, 0.38, 1.0);
const HORIZON: Vec3 = Vec3::new(0.85, 1.05, 1.4);
const NADIR: Vec3 = Vec3::new(0.1, 0.12, 0.17);

pub(super) struct Shaded<'a> {
    palette: &'a Palette,
    up: Vec3,
    sun: Vec3,
    ao_radius: f32,
    exposure: f32,
}

impl<'a> Shaded<'a> {
    pub(super) fn new(stage: &Stage<'_>, prepass: &Prepass, picture: &'a Picture) -> Result<Self> {
        let unexposed = Self {
            palette: &picture.palette,
            up: picture.camera.up(),
            sun: picture.sun.map_or_else(|| place_sun(stage, prepass, &picture.camera), Ok)?,
            ao_radius: AO_RADIUS * prepass.distance(0.5),
            exposure: 1.0,
        };
        let light = unexposed.light(stage, &prepass.surfaces, &prepass.samples)?;
        // Weighting by the colour's square root brightens dark scenes, but keeps them darker than
        // pale ones.
        let brightness = light.iter().zip(&prepass.surfaces).filter_map(|(light, surface)| {
            Some(light.y * picture.palette.color(&surface.as_ref()?.hit).max_element().sqrt())
        });
        let brightest = quantile(brightness.collect(), 0.9);
        Ok(Self { exposure: (HIGHLIGHT / brightest).min(MAX_EXPOSURE), ..unexposed })
    }

    /// What each surface would reflect if it were white.
    fn light(
        &self,
        stage: &Stage<'_>,
        surfaces: &[Option<Surface>],
        samples: &[Sample],
    ) -> Result<Vec<Vec3>> {
        let bounces = surfaces.par_iter().zip(samples).map(|(surface, sample)| {
            surface.map(|at| at.ray(sample.bounce(at.normal)).within(0.0, self.ao_radius))
        });
        let bounces: Vec<_> = bounces.collect();
        let neighbours = stage.surfaces(&bounces)?;
        let sun_here = direct_sunlight(stage, self.sun, surfaces, samples)?;
        let sun_there = direct_sunlight(stage, self.sun, &neighbours, samples)?;

        let light = bounces.par_iter().enumerate().map(|(at, bounce)| {
            let Some(bounce) = bounce else { return Vec3::ZERO };
            let ambient = self.ambient(bounce.direction.into());
            let indirect = neighbours[at].map_or(ambient, |neighbour| {
                let reflected = ambient * 0.4 + SUNLIGHT * sun_there[at];
                // Fading with distance avoids a visible edge at `ao_radius`.
                let fade = (neighbour.hit.t / self.ao_radius).powi(2);
                (self.palette.color(&neighbour.hit) * reflected).lerp(ambient, fade)
            });
            SUNLIGHT * sun_here[at] + indirect
        });
        Ok(light.collect())
    }

    fn ambient(&self, direction: Vec3) -> Vec3 {
        let light = LIGHT_FROM_BELOW.lerp(LIGHT_FROM_ABOVE, 0.5 + 0.5 * direction.dot(self.up));
        light * (1.0 + SUNWARD_BIAS * direction.dot(self.sun))
    }

    fn backdrop(&self, direction: Vec3) -> Vec3 {
        let height = direction.dot(self.up);
        let pole = if height > 0.0 { ZENITH } else { NADIR };
        pole.lerp(HORIZON, (1.0 - height.abs()).powi(4))
    }
}

impl Painter for Shaded<'_> {
    fn paint(&self, stage: &Stage<'_>, rays: &[Ray], samples: &[Sample]) -> Result<Vec<Vec3>> {
        let surfaces = stage.surfaces(rays)?;
        let light = self.light(stage, &surfaces, samples)?;
        let colors = (rays, surfaces, light).into_par_iter().map(|(ray, seen, light)| match seen {
            Some(surface) => self.palette.color(&surface.hit) * light * self.exposure,
            None => self.backdrop(ray.direction.into()),
        });
        Ok(colors.collect())
    }

    fn resolve(&self, mean: Vec3, _: UVec2) -> Vec3 {
        mean.map(|light| encode_srgb(filmic(light)))
    }
}

/// Traces a shadow ray from each surface. Returns the cosine to the sun, or 0 in shadow.
fn direct_sunlight(
    stage: &Stage<'_>,
    sun: Vec3,
    surfaces: &[Option<Surface>],
    samples: &[Sample],
) -> Result<Vec<f32>> {
    let rays = surfaces.par_iter().zip(samples).map(|(surface, sample)| {
        let direction = sample.in_cone(sun, SUN_RADIUS);
        surface.filter(|at| at.normal.dot(direction) > 0.0).map(|at| at.ray(direction))
    });
    let unshadowed = stage.escapes(&rays.collect::<Vec<_>>())?;
    let shares = surfaces.iter().zip(unshadowed).map(|(surface, unshadowed)| match surface {
        Some(surface) if unshadowed => surface.normal.dot(sun).max(0.0),
        _ => 0.0,
    });
    Ok(shares.collect())
}

/// The first bearing that lights the view well, or else the one that lights it most.
fn place_sun(stage: &Stage<'_>, prepass: &Prepass, camera: &Camera) -> Result<Vec3> {
    let enough = WELL_LIT * prepass.surfaces.iter().flatten().count() as f32;
    let mut best = Vec3::ZERO;
    let mut most_light = -1.0;
    for (azimuth, elevation) in SUN_BEARINGS {
        let sun = camera.bearing(azimuth, elevation);
        let light: f32 =
            direct_sunlight(stage, sun, &prepass.surfaces, &prepass.samples)?.iter().sum();
        if light > most_light {
            best = sun;
            most_light = light;
        }
        if light >= enough {
            break;
        }
    }
    Ok(best)
}

/// Narkowicz's fit of the ACES tone curve (2016).
fn filmic(light: f32) -> f32 {
    let x = 0.6 * light;
    (x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)).min(1.0)
}

fn encode_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
