//! The scene as the CPU knows it: what moves, what is in sight, and what a click picks.

use super::plaza;
use crate::input;
use anyhow::Result;
use boxwood::build::Merge;
use boxwood::cpu::Region;
use boxwood::import::{AlphaMode, Group};
use boxwood::{Blob, CpuTracer, Quality, Ray, Refitter, Scene, Settings};
use glam::Mat4;
use std::path::Path;

/// The mask of objects that are all glass, which the rays of `light.wgsl` do not see.
const GLASS: u32 = 2;

pub(crate) struct World {
    pub(super) scene: Scene,
    refitter: Refitter,
    pub(super) is_animated: bool,
}

/// What a click found.
pub(super) struct Pick {
    pub(super) instance: u32,
    pub(super) rows: [(&'static str, String); 3],
}

impl World {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let (scene, blob) = input::bake_file(path, true, settings())?;
        Self::new(scene, blob, false)
    }

    pub(crate) fn generated() -> Result<Self> {
        let scene = plaza::scene();
        let blob = input::bake(&scene, settings())?;
        Self::new(scene, blob, true)
    }

    fn new(scene: Scene, blob: Blob<'_>, is_animated: bool) -> Result<Self> {
        let mut refitter = Refitter::new(blob)?;
        // Only an object that is partly glass needs the filter.
        for (instance, object) in (0..).zip(&scene.objects) {
            let groups = &scene.meshes[object.mesh].groups;
            let glass = groups.iter().filter(|group| is_glass(&scene, group)).count();
            refitter.set_opaque(instance, glass == 0)?;
            refitter.set_mask(instance, if glass == groups.len() { GLASS } else { u32::MAX })?;
        }
        Ok(Self { scene, refitter, is_animated })
    }

    pub(crate) fn blob(&mut self) -> Result<&Blob<'static>> {
        Ok(self.refitter.blob()?)
    }

    /// Puts the moving objects where they are at `time`, and returns their numbers.
    pub(super) fn animate(&mut self, time: f32) -> Result<Vec<u32>> {
        let mut moved = Vec::new();
        for (instance, transform) in plaza::motion(time).take_while(|_| self.is_animated) {
            self.scene.objects[instance as usize].transform = transform;
            self.refitter.set_transform(instance, transform)?;
            moved.push(instance);
        }
        Ok(moved)
    }

    /// The objects that a camera sees any of.
    pub(super) fn visible(&mut self, camera: Mat4) -> Result<Vec<u32>> {
        Ok(CpuTracer::new(self.blob()?)?.instances_in(Region::frustum(camera.to_cols_array_2d())))
    }

    pub(super) fn pick(&mut self, ray: &Ray) -> Result<Option<Pick>> {
        let hit = CpuTracer::new(self.blob()?)?.closest_hit(ray);
        Ok(hit.map(|hit| {
            let object =
                format!("{} {:?}", hit.instance, self.scene.objects[hit.instance as usize].name);
            let rows = [
                ("object", object),
                ("triangle", hit.triangle.to_string()),
                ("distance", hit.t.to_string()),
            ];
            Pick { instance: hit.instance, rows }
        }))
    }
}

/// Each object keeps a tree of its own, so that it can be culled and moved.
fn settings() -> Settings {
    let mut settings = Settings::from(Quality::Best);
    settings.merge = Merge::None;
    settings
}

pub(super) fn is_glass(scene: &Scene, group: &Group) -> bool {
    let material = group.material.map(|index| &scene.materials[index]);
    material.is_some_and(|own| own.alpha_mode == AlphaMode::Blend && own.base_color[3] < 1.0)
}
