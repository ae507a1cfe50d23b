//! Makes, edits and saves a scene.

use crate::arrays::Rows;
use crate::device::Offload;
use crate::failure::{Failure, Result};
use crate::surfaces::Surfaces;
use crate::threads::{Threads, run};
use boxwood::build::{Merge, Object};
use boxwood::format::Description;
use boxwood::{Blob, Builder, Geometry, Quality, Settings, World};
use bytemuck::cast_slice;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard};

/// A transform's columns.
type Columns = [[f64; 3]; 4];

/// Queries share it, and an edit waits for them.
#[pyclass(frozen, module = "boxwood._native")]
pub(crate) struct Scene(RwLock<State>);

pub(crate) struct State {
    pub(crate) world: World,
    pub(crate) offload: Offload,
    /// What all hits since the last edit share.
    surfaces: OnceLock<Surfaces>,
}

impl State {
    pub(crate) fn surfaces(&self) -> Surfaces {
        self.surfaces.get_or_init(|| Surfaces(Arc::new(self.world.contents().clone()))).clone()
    }
}

#[pymethods]
impl Scene {
    #[staticmethod]
    fn build(
        py: Python<'_>,
        meshes: Vec<(Rows<3>, Rows<3>)>,
        objects: Vec<(usize, Columns)>,
        names: Vec<String>,
        quality: &str,
        device: &str,
    ) -> PyResult<Self> {
        let meshes = &meshes;
        run(py, false, |threads| {
            Self::new(threads, device, || {
                let copy = |(vertices, faces): &(Rows<3>, Rows<3>)| {
                    Ok((vertices.to_vec(|value| value)?, faces.to_vec(|index| index as u32)?))
                };
                let arrays = meshes.iter().map(copy).collect::<Result<Vec<_>>>()?;
                let meshes =
                    arrays.iter().map(|(vertices, faces)| Ok(Geometry::precise(vertices, faces)?));
                let objects = objects.iter().map(|&(mesh, columns)| Object::precise(mesh, columns));
                let blob = builder(threads, quality, Merge::None)?
                    .build_scene(&meshes.collect::<Result<Vec<_>>>()?, &Vec::from_iter(objects))?;
                let names = names.iter().map(String::as_str).collect();
                Ok(blob.with_description(&Description { names, settings: Vec::new() }))
            })
        })
    }

    /// Returns the importer's warnings too.
    #[staticmethod]
    fn load(
        py: Python<'_>,
        path: PathBuf,
        keep_objects: bool,
        quality: &str,
        device: &str,
    ) -> PyResult<(Self, Vec<String>)> {
        run(py, false, |threads| {
            let mut warnings = Vec::new();
            let scene = Self::new(threads, device, || {
                let merge = if keep_objects { Merge::None } else { Merge::Unrepeated };
                let loaded = boxwood::load_with(
                    path,
                    &Default::default(),
                    builder(threads, quality, merge)?,
                )?;
                warnings.extend(loaded.warnings.iter().map(ToString::to_string));
                Ok(loaded.blob)
            })?;
            Ok((scene, warnings))
        })
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: PyBackedBytes, device: &str) -> PyResult<Self> {
        let bytes = &*bytes;
        run(py, false, |threads| Self::new(threads, device, || Ok(Blob::open_copy(bytes)?)))
    }

    fn to_bytes(&self, py: Python<'_>, compact: bool) -> PyResult<Vec<u8>> {
        self.with_world(py, |world| {
            let blob = world.blob()?;
            Ok(if compact { blob.to_compact_bytes() } else { blob.to_bytes() })
        })
    }

    fn save(&self, py: Python<'_>, path: PathBuf, compact: bool) -> PyResult<()> {
        self.with_world(py, |world| Ok(world.save(&path, compact)?))
    }

    fn transform(&self, py: Python<'_>, instance: u32) -> PyResult<Columns> {
        self.with_world(py, |world| Ok(world.transform(instance)?.0))
    }

    /// The bytes of the vertices, as `f64`, and of the triangles, as `u32`.
    fn mesh(&self, py: Python<'_>, instance: u32) -> PyResult<(Vec<u8>, Vec<u8>)> {
        self.with_world(py, |world| {
            let mesh = world.mesh(instance)?;
            Ok((cast_slice(&mesh.positions).to_vec(), cast_slice(&mesh.triangles).to_vec()))
        })
    }

    fn bounds(&self, py: Python<'_>) -> PyResult<Option<[[f64; 3]; 2]>> {
        self.with_world(py, |world| Ok(world.bounds()?))
    }

    fn names(&self, py: Python<'_>) -> PyResult<Vec<(u32, String)>> {
        run(py, true, |_| {
            Ok(self
                .read()
                .world
                .names()?
                .into_iter()
                .map(|(number, name)| (number, name.into()))
                .collect())
        })
    }

    fn is_closed(&self, py: Python<'_>) -> PyResult<bool> {
        self.with_world(py, |world| Ok(world.tracer()?.topology().is_closed()))
    }

    fn used_gpu(&self, py: Python<'_>) -> bool {
        py.detach(|| self.read().offload.was_used())
    }

    fn set_transform(&self, py: Python<'_>, instance: u32, columns: Columns) -> PyResult<()> {
        self.edit(py, |world| Ok(world.set_transform(instance, columns)?))
    }

    fn set_mask(&self, py: Python<'_>, instance: u32, mask: u32) -> PyResult<()> {
        self.edit(py, |world| Ok(world.set_mask(instance, mask)?))
    }

    fn refit(&self, py: Python<'_>, instance: u32, vertices: Rows<3>) -> PyResult<()> {
        self.edit(py, |world| Ok(world.refit(instance, &vertices.to_vec(|value| value)?)?))
    }
}

impl Scene {
    fn new(
        threads: &Threads,
        device: &str,
        make: impl FnOnce() -> Result<Blob<'static>> + Send,
    ) -> Result<Self> {
        let offload = Offload::new(device)?;
        let world = threads.in_pool(|| make().and_then(|blob| Ok(World::new(blob)?)))?;
        Ok(Self(RwLock::new(State { world, offload, surfaces: OnceLock::new() })))
    }

    /// Call it only without the GIL, since it may wait.
    pub(crate) fn read(&self) -> RwLockReadGuard<'_, State> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_world<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&World) -> Result<T> + Send,
    ) -> PyResult<T> {
        run(py, true, |threads| {
            let world = &self.read().world;
            threads.in_pool(|| work(world))
        })
    }

    fn edit(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&mut World) -> Result<()> + Send,
    ) -> PyResult<()> {
        run(py, true, |threads| {
            let state = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
            state.surfaces.take();
            state.offload.forget();
            threads.in_pool(|| change(&mut state.world))
        })
    }
}

fn builder<'a>(threads: &'a Threads, quality: &str, merge: Merge) -> Result<Builder<'a>> {
    let mut settings = Settings::from(match quality {
        "fast" => Quality::Fast,
        "balanced" => Quality::Balanced,
        "best" => Quality::Best,
        _ => {
            return Err(Failure::value(format!(
                "quality is {quality:?}, and must be 'fast', 'balanced' or 'best'"
            )));
        }
    });
    settings.merge = merge;
    Ok(Builder::new(settings).on_progress(|_| match threads.is_interrupted() {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }))
}
