//! One scene that is owned, edited and queried in the world's own coordinates.

use crate::build::{OwnMesh, origin_for, own_mesh, own_transform};
use crate::{Aabb, Affine, Blob, Builder, Contents, CpuScene, CpuTracer, Error, Sphere, recenter};
use std::path::Path;

/// Each step gains about 24 bits, and an `f64` has 53.
const MAX_RECENTRINGS: usize = 3;
const MESH_EXTENSIONS: [&str; 5] = ["glb", "gltf", "obj", "ply", "stl"];

/// A blob that is ready for queries on the CPU, and whose objects can each change, however it was baked. It
/// joins a [`Contents`] and a [`CpuScene`], and is what the bindings for other languages hold.
///
/// Edits take the world's coordinates, in `f64`. Queries count from [`Self::origin`], which follows a scene that
/// is far away, so ask for it again after an edit.
#[derive(Debug)]
pub struct World {
    /// The blob as it was given, with its names and an application's sections.
    baked: Blob<'static>,
    is_edited: bool,
    contents: Contents,
    live: CpuScene,
    sphere: Sphere,
}

impl World {
    /// Prepares a blob of triangles, on all cores.
    pub fn new(blob: Blob<'_>) -> Result<Self, Error> {
        let baked = blob.into_owned();
        // This refuses custom primitives, and a blob without its geometry.
        CpuTracer::new(&baked)?;
        let mut contents = Contents::new();
        contents.add_scene(&recenter(baked.clone())?, 0)?;
        let mut live = CpuScene::new();
        live.update(&contents);
        Ok(Self {
            baked,
            is_edited: false,
            sphere: sphere_around(&contents, &live),
            contents,
            live,
        })
    }

    /// A prepared tracer, which costs nothing to make.
    #[inline]
    pub fn tracer(&self) -> Result<CpuTracer<'_>, Error> {
        Ok(self.live.tracer(&self.contents)?)
    }

    /// The objects and meshes, which give a hit's position and normal.
    #[inline]
    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    /// The point of the world that rays, points and answers count from.
    #[inline]
    pub fn origin(&self) -> [f64; 3] {
        self.contents.origin()
    }

    /// Each object's number and name, by rising number. A name may be empty.
    pub fn names(&self) -> Result<Vec<(u32, &str)>, Error> {
        let names = self.baked.description()?.names.into_iter().chain(std::iter::repeat(""));
        Ok(self.baked.instances().map(|instance| instance.number()).zip(names).collect())
    }

    /// The sphere around the scene, for [`WorldRay::near`](crate::WorldRay::near).
    #[inline]
    pub fn sphere(&self) -> Sphere {
        self.sphere
    }

    /// The least and the greatest corner of the scene, in the world's coordinates, unless it is empty.
    pub fn bounds(&self) -> Result<Option<[[f64; 3]; 2]>, Error> {
        let blob = recenter(self.blob()?)?;
        Ok(blob.bounds().map(|Aabb { min, max }| [min, max].map(|corner| blob.to_world(corner))))
    }

    /// An object's transform, from its mesh's own coordinates to the world's.
    pub fn transform(&self, instance: u32) -> Result<Affine, Error> {
        Ok(own_transform(&self.contents, instance)?.translated(self.origin()))
    }

    /// An object's vertices and triangles, as [`Self::refit`] and hits number them.
    pub fn mesh(&self, instance: u32) -> Result<OwnMesh, Error> {
        Ok(own_mesh(&self.contents, instance)?)
    }

    /// Places an object: `transform` takes its mesh's own coordinates to the world's. One that was merged
    /// with others is first [parted from them](Builder::unmerge).
    pub fn set_transform(
        &mut self,
        instance: u32,
        transform: impl Into<Affine>,
    ) -> Result<(), Error> {
        self.edit(|contents| {
            Builder::default().unmerge(contents, instance)?;
            let transform = transform.into().relative_to(contents.origin());
            Ok(contents.set_transform(instance, transform)?)
        })
    }

    /// Shows an object only to queries whose mask shares a bit with `mask`.
    pub fn set_mask(&mut self, instance: u32, mask: u32) -> Result<(), Error> {
        self.edit(|contents| {
            Builder::default().unmerge(contents, instance)?;
            Ok(contents.set_mask(instance, mask)?)
        })
    }

    /// Gives one object [new vertices](Builder::reshape), in its mesh's own coordinates.
    pub fn refit(&mut self, instance: u32, positions: &[[f64; 3]]) -> Result<(), Error> {
        self.edit(|contents| Ok(Builder::default().reshape(contents, instance, positions)?))
    }

    /// The scene as it now is, with the origin, the names and the application's sections that it came with.
    pub fn blob(&self) -> Result<Blob<'static>, Error> {
        if !self.is_edited {
            return Ok(self.baked.clone());
        }
        let mut contents = self.contents.clone();
        contents.set_origin(self.baked.origin())?;
        let mut sections = Builder::default().snapshot(&contents)?.into_sections();
        sections.description = self.baked.sections().description.clone();
        sections.app_sections = self.baked.sections().app_sections.clone();
        Ok(Blob::new(sections)?)
    }

    /// Writes [`Self::blob`] to a file, plain or compact. The name of a mesh file is refused.
    pub fn save(&self, path: impl AsRef<Path>, compact: bool) -> Result<(), Error> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default();
        if MESH_EXTENSIONS.iter().any(|own| extension.eq_ignore_ascii_case(own)) {
            return Err(Error::MeshFileName(path.into()));
        }
        let blob = self.blob()?;
        let saved = if compact { blob.save_compact(path) } else { blob.save(path) };
        saved.map_err(|cause| Error::in_file(path, cause))
    }

    fn edit(
        &mut self,
        change: impl FnOnce(&mut Contents) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let before = self.contents.version();
        let changed = change(&mut self.contents);
        self.is_edited |= self.contents.version() != before;
        self.live.update(&self.contents);
        // The bounds are `f32`, so a small scene that is very far away takes more than one step.
        for _ in 0..MAX_RECENTRINGS {
            let Some(middle) = self.live.bounds().and_then(|bounds| origin_for(&bounds)) else {
                break;
            };
            self.contents.set_origin(self.contents.to_world(middle))?;
            self.live.update(&self.contents);
        }
        self.sphere = sphere_around(&self.contents, &self.live);
        changed
    }
}

fn sphere_around(contents: &Contents, live: &CpuScene) -> Sphere {
    let Aabb { min, max } = live.bounds().unwrap_or(Aabb::new([0.0; 3], [0.0; 3]));
    let [min, max] = [min, max].map(|corner| contents.to_world(corner));
    let radius = (0..3).map(|k| (max[k] - min[k]).powi(2)).sum::<f64>().sqrt() / 2.0;
    Sphere { center: [0, 1, 2].map(|k| min[k].midpoint(max[k])), radius }
}
