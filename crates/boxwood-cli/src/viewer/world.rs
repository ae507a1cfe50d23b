//! The scene's one model, and what the CPU does with it: animation, frustum culling and picking.

use super::gpu::Gpu;
use crate::commands::args::warn_of_fallback;
use crate::files::input::{self, SceneFile};
use crate::scenes::plaza;
use anyhow::Result;
use boxwood::build::Merge;
use boxwood::cpu::Region;
use boxwood::import::{AlphaMode, Group};
use boxwood::{
    Blob, Builder, Contents, CpuScene, CpuTracer, DynamicScene, Quality, Ray, Scene, Settings,
};
use glam::{Mat4, Vec3};

/// The mask of objects that are all glass, which the rays of `light.wgsl` do not see.
const GLASS: u32 = 2;

pub(crate) struct World {
    pub(super) scene: Scene,
    /// The length of the diagonal of the scene's box, at the start.
    pub(super) diagonal: f32,
    model: Model,
    cpu: CpuScene,
    /// The model as a blob, kept until something moves.
    snapshot: Option<Blob<'static>>,
    is_animated: bool,
}

/// The objects that culling, picking and shadows all follow. Once there is a GPU, its scene owns them.
enum Model {
    Alone(Box<Contents>),
    OnGpu(Box<DynamicScene>),
}

/// What a click found.
pub(super) struct Pick {
    pub(super) instance: u32,
    pub(super) rows: [(&'static str, String); 3],
}

impl World {
    /// Loads a mesh file. Also returns the blob that was baked of it, with more care if it `is_drawn`.
    pub(crate) fn load(
        mesh: &SceneFile<'_>,
        recenter: bool,
        is_drawn: bool,
    ) -> Result<(Self, Blob<'static>)> {
        let quality = if is_drawn { Quality::Best } else { Quality::Balanced };
        let (scene, blob) = mesh.bake_to_draw(recenter, unmerged(quality))?;
        Ok((Self::new(scene, &blob, false)?, blob))
    }

    /// As [`Self::load`], for the animated plaza.
    pub(crate) fn generated() -> Result<(Self, Blob<'static>)> {
        let scene = plaza::scene();
        let blob = input::bake(&scene, unmerged(Quality::Best))?;
        Ok((Self::new(scene, &blob, true)?, blob))
    }

    fn new(scene: Scene, blob: &Blob<'_>, is_animated: bool) -> Result<Self> {
        let mut contents = Contents::new();
        contents.add_scene(blob, 0)?;
        // Light passes through glass. Only an object that is partly glass needs the hit filter.
        for instance in Vec::from_iter(contents.iter().map(|object| object.number)) {
            let groups = &scene.meshes[scene.objects[instance as usize].mesh].groups;
            match groups.iter().filter(|group| is_glass(&scene, group)).count() {
                0 => contents.set_opaque(instance, true)?,
                glass if glass == groups.len() => contents.set_mask(instance, GLASS)?,
                _ => {}
            }
        }
        let diagonal =
            blob.bounds().map_or(0.0, |all| Vec3::from(all.min).distance(all.max.into()));
        let model = Model::Alone(contents.into());
        Ok(Self { scene, diagonal, model, cpu: CpuScene::new(), snapshot: None, is_animated })
    }

    pub(super) fn is_animated(&self) -> bool {
        self.is_animated
    }

    /// Hands the model to a GPU. If that refuses it, as too large for one binding, it stays as it is,
    /// and the GPU traces a [snapshot](Self::snapshot), which can be spread over several.
    pub(super) fn upload(&mut self, gpu: &Gpu) {
        let new = if gpu.has_ray_queries() {
            DynamicScene::with_hardware_rays
        } else {
            DynamicScene::new
        };
        if let Ok(dynamic) = new(&gpu.device, &gpu.queue, self.model.contents().clone(), 0) {
            warn_of_fallback(dynamic.tracer());
            self.model = Model::OnGpu(dynamic.into());
        }
    }

    pub(super) fn on_gpu(&mut self) -> Option<&mut DynamicScene> {
        match &mut self.model {
            Model::Alone(_) => None,
            Model::OnGpu(dynamic) => Some(dynamic),
        }
    }

    /// The model as a blob, for outlines and for the kernels that a dynamic scene lacks.
    pub(super) fn snapshot(&mut self) -> Result<&Blob<'static>> {
        let take = || Builder::default().snapshot(self.model.contents());
        let blob = self.snapshot.take().map_or_else(take, Ok)?;
        Ok(self.snapshot.insert(blob))
    }

    /// Puts the moving objects where they are at `time`, if there are any.
    pub(super) fn animate(&mut self, time: f32) -> Result<()> {
        if self.is_animated {
            self.snapshot = None;
            for (instance, transform) in plaza::motion(time) {
                self.scene.objects[instance as usize].transform = transform;
                self.model.contents_mut().set_transform(instance, transform)?;
            }
        }
        Ok(())
    }

    /// Every object, except those hidden by their transform, which culling would not return either.
    pub(super) fn all(&self) -> Vec<u32> {
        let objects = (0..).zip(&self.scene.objects);
        objects
            .filter(|(_, own)| !boxwood::Transform(own.transform).hides())
            .map(|(number, _)| number)
            .collect()
    }

    /// The objects that are at least partly inside the camera's frustum.
    pub(super) fn visible(&mut self, camera: Mat4) -> Result<Vec<u32>> {
        Ok(self.tracer()?.instances_in(Region::frustum(camera.to_cols_array_2d())))
    }

    pub(super) fn pick(&mut self, ray: &Ray) -> Result<Option<Pick>> {
        let hit = self.tracer()?.closest_hit(ray);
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

    fn tracer(&mut self) -> Result<CpuTracer<'_>> {
        self.cpu.update(self.model.contents());
        Ok(self.cpu.tracer(self.model.contents())?)
    }
}

impl Model {
    fn contents(&self) -> &Contents {
        match self {
            Self::Alone(contents) => contents,
            Self::OnGpu(dynamic) => dynamic.objects(),
        }
    }

    fn contents_mut(&mut self) -> &mut Contents {
        match self {
            Self::Alone(contents) => contents,
            Self::OnGpu(dynamic) => dynamic.objects_mut(),
        }
    }
}

/// No objects are merged, so that each can be culled, masked and moved.
fn unmerged(quality: Quality) -> Settings {
    let mut settings = Settings::from(quality);
    settings.merge = Merge::None;
    settings
}

pub(super) fn is_glass(scene: &Scene, group: &Group) -> bool {
    let material = group.material.map(|index| &scene.materials[index]);
    material.is_some_and(|own| own.alpha_mode == AlphaMode::Blend && own.base_color[3] < 1.0)
}
