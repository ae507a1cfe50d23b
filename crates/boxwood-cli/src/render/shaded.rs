//! The `shaded` mode: a sun, and ambient light that nearby surfaces hide, tint and add to.
//!
//! Only what is near counts as hiding the sky. So a closed room is lit as well as a garden is.

use super::sample::Sample;
use super::stage::{Stage, Surface, Survey, quantile};
use super::{Camera, Painter, Palette, Picture};
use anyhow::Result;
use boxwood::Ray;
use glam::{UVec2, Vec3};
use rayon::prelude::*;

const SUNLIGHT: Vec3 = Vec3::new(2.5, 2.1, 1.55);
/// In radians. It is larger than the real one, for softer shadows.
const SUN_RADIUS: f32 = 0.025;
/// Where the sun may stand, the most flattering first, as [`Camera::bearing`] takes it.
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
/// How far ambient occlusion looks, in median distances from the eye.
const REACH: f32 = 0.4;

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
    reach: f32,
    exposure: f32,
}

impl<'a> Shaded<'a> {
    pub(super) fn new(stage: &Stage<'_>, survey: &Survey, picture: &'a Picture) -> Result<Self> {
        let unexposed = Self {
            palette: &picture.palette,
            up: picture.camera.up(),
            sun: picture.sun.map_or_else(|| place_sun(stage, survey, &picture.camera), Ok)?,
            reach: REACH * survey.distance(0.5),
            exposure: 1.0,
        };
        let light = unexposed.light(stage, &survey.surfaces, &survey.samples)?;
        // By the root of the colour: dark scenes get more light, yet stay darker than pale ones.
        let brightness = light.iter().zip(&survey.surfaces).filter_map(|(light, surface)| {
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
            surface.map(|at| at.ray(sample.bounce(at.normal)).within(0.0, self.reach))
        });
        let bounces: Vec<_> = bounces.collect();
        let neighbours = stage.surfaces(&bounces)?;
        let sun_here = sunshine(stage, self.sun, surfaces, samples)?;
        let sun_there = sunshine(stage, self.sun, &neighbours, samples)?;

        let light = bounces.par_iter().enumerate().map(|(at, bounce)| {
            let Some(bounce) = bounce else { return Vec3::ZERO };
            let ambient = self.ambient(bounce.direction.into());
            let indirect = neighbours[at].map_or(ambient, |neighbour| {
                let reflected = ambient * 0.4 + SUNLIGHT * sun_there[at];
                // Fading with distance leaves no edge where the reach ends.
                let fade = (neighbour.hit.t / self.reach).powi(2);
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

    fn develop(&self, mean: Vec3, _: UVec2) -> Vec3 {
        mean.map(|light| encode_srgb(filmic(light)))
    }
}

/// The share of the sun's light that each surface catches.
fn sunshine(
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

/// The first bearing that lights the view well, or else the one that gets furthest in.
fn place_sun(stage: &Stage<'_>, survey: &Survey, camera: &Camera) -> Result<Vec3> {
    let enough = WELL_LIT * survey.surfaces.iter().flatten().count() as f32;
    let mut best = Vec3::ZERO;
    let mut most_light = -1.0;
    for (azimuth, elevation) in SUN_BEARINGS {
        let sun = camera.bearing(azimuth, elevation);
        let light: f32 = sunshine(stage, sun, &survey.surfaces, &survey.samples)?.iter().sum();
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
