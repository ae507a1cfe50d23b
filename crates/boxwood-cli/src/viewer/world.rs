//! The scene on the CPU: animation, frustum culling and picking.

use crate::files::input::{self, SceneFile};
use crate::scenes::plaza;
use anyhow::Result;
use boxwood::build::{Merge, Object};
use boxwood::cpu::Region;
use boxwood::import::{AlphaMode, Group};
use boxwood::{Blob, CpuTracer, Quality, Ray, Refitter, Scene, Settings, Transform};
use glam::Mat4;

/// The mask of objects that are all glass, which the rays of `light.wgsl` do not see.
const GLASS: u32 = 2;

pub(crate) struct World {
    pub(super) scene: Scene,
    /// The scene with no objects merged, so that each can be culled and moved.
    refitter: Refitter,
    /// If nothing moves, the GPU traces this faster BVH, in which objects are merged.
    merged: Option<Blob<'static>>,
    is_animated: bool,
}

/// What a click found.
pub(super) struct Pick {
    pub(super) instance: u32,
    pub(super) rows: [(&'static str, String); 3],
}

impl World {
    /// Loads a mesh file. The merged BVH is slow to build, so it is built only if `is_drawn`.
    pub(crate) fn load(mesh: &SceneFile<'_>, recenter: bool, is_drawn: bool) -> Result<Self> {
        let (scene, blob) = mesh.bake_to_draw(recenter, unmerged(Quality::Balanced))?;
        let merged = is_drawn.then(|| build(&scene, Quality::Best.into())).transpose()?;
        Ok(Self { scene, refitter: Refitter::new(blob)?, merged, is_animated: false })
    }

    pub(crate) fn generated() -> Result<Self> {
        let scene = plaza::scene();
        Ok(Self {
            refitter: Refitter::new(build(&scene, unmerged(Quality::Best))?)?,
            scene,
            merged: None,
            is_animated: true,
        })
    }

    pub(super) fn is_animated(&self) -> bool {
        self.is_animated
    }

    pub(crate) fn blob(&mut self) -> Result<&Blob<'static>> {
        Ok(self.refitter.blob()?)
    }

    /// The blob that the GPU traces.
    pub(super) fn traced(&mut self) -> Result<&Blob<'static>> {
        self.merged.as_ref().map_or_else(|| Ok(self.refitter.blob()?), Ok)
    }

    /// Puts the moving objects where they are at `time`, and returns their numbers.
    pub(super) fn animate(&mut self, time: f32) -> Result<Vec<u32>> {
        if !self.is_animated() {
            return Ok(Vec::new());
        }
        let mut moved = Vec::new();
        for (instance, transform) in plaza::motion(time) {
            self.scene.objects[instance as usize].transform = transform;
            self.refitter.set_transform(instance, transform)?;
            moved.push(instance);
        }
        Ok(moved)
    }

    /// Every object, except those hidden by their transform, which culling would not return either.
    pub(super) fn all(&self) -> Vec<u32> {
        let objects = (0..).zip(&self.scene.objects);
        objects
            .filter(|(_, own)| !Transform(own.transform).hides())
            .map(|(number, _)| number)
            .collect()
    }

    /// The objects that are at least partly inside the camera's frustum.
    pub(super) fn visible(&mut self, camera: Mat4) -> Result<Vec<u32>> {
        Ok(CpuTracer::new(self.blob()?)?.instances_in(Region::frustum(camera.to_cols_array_2d())))
    }

    pub(super) fn pick(&mut self, ray: &Ray) -> Result<Option<Pick>> {
        let hit = CpuTracer::new(self.blob()?)?.closest_hit(ray);
        Ok(hit.map(|hit| {
            let own = &self.scene.objects[hit.instance as usize];
            let name =
                if own.name.is_empty() { &self.scene.meshes[own.mesh].name } else { &own.name };
            let object = format!("{} {name:?}", hit.instance);
            let rows = [
                ("object", object),
                ("triangle", hit.triangle.to_string()),
                ("distance", hit.t.to_string()),
            ];
            Pick { instance: hit.instance, rows }
        }))
    }
}

fn unmerged(quality: Quality) -> Settings {
    let mut settings = Settings::from(quality);
    settings.merge = Merge::None;
    settings
}

/// Builds a BVH that lets light through glass. Only a partly glass object needs the hit filter.
fn build(scene: &Scene, settings: Settings) -> Result<Blob<'static>> {
    let adjust = |_, object: Object| {
        let groups = &scene.meshes[object.mesh].groups;
        match groups.iter().filter(|group| is_glass(scene, group)).count() {
            0 => object.with_opaque(true),
            glass if glass == groups.len() => object.with_mask(GLASS),
            _ => object,
        }
    };
    Ok(input::with_progress(settings, |builder| boxwood::bake_with(scene, builder, adjust))?)
}

pub(super) fn is_glass(scene: &Scene, group: &Group) -> bool {
    let material = group.material.map(|index| &scene.materials[index]);
    material.is_some_and(|own| own.alpha_mode == AlphaMode::Blend && own.base_color[3] < 1.0)
}
