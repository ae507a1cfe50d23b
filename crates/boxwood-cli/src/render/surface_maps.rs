//! The `normals` and `depth` modes. In both a miss is black, and nothing else is.

use super::Painter;
use super::sample::Sample;
use super::stage::{Prepass, Stage, Surface};
use crate::terminal::console;
use anyhow::Result;
use boxwood::Ray;
use glam::Vec3;

pub(super) struct Normals;

impl Painter for Normals {
    fn paint(&self, stage: &Stage<'_>, rays: &[Ray], _: &[Sample]) -> Result<Vec<Vec3>> {
        map(stage, rays, |surface| surface.normal * 0.5 + 0.5)
    }
}

pub(super) struct Depth {
    near: f32,
    far: f32,
}

impl Depth {
    const DARKEST: f32 = 0.1;

    pub(super) fn new(prepass: &Prepass) -> Self {
        // The farthest 1% is clipped, so that a few distant hits do not squeeze the rest of the
        // range.
        let near = prepass.distance(0.0);
        let far = prepass.distance(0.99);
        if prepass.sees_anything() {
            console::note(format!("depth runs from white at {near:?} to dark grey at {far:?}"));
        }
        Self { near, far }
    }
}

impl Painter for Depth {
    fn paint(&self, stage: &Stage<'_>, rays: &[Ray], _: &[Sample]) -> Result<Vec<Vec3>> {
        let range = (self.far - self.near).max(f32::MIN_POSITIVE);
        map(stage, rays, |surface| {
            let depth = ((surface.hit.t - self.near) / range).clamp(0.0, 1.0);
            Vec3::splat(1.0 - depth * (1.0 - Self::DARKEST))
        })
    }
}

fn map(stage: &Stage<'_>, rays: &[Ray], color: impl Fn(&Surface) -> Vec3) -> Result<Vec<Vec3>> {
    Ok(stage.surfaces(rays)?.iter().map(|seen| seen.as_ref().map_or(Vec3::ZERO, &color)).collect())
}
