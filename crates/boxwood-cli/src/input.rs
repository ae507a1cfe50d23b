//! Reads meshes and blobs, and says what is odd about them.

use crate::console::{usage_error, warning};
use crate::progress::Progress;
use crate::text::counted;
use anyhow::{Context, Result, anyhow, ensure};
use boxwood::import::{Options, Warning, import_with};
use boxwood::{Aabb, Blob, Builder, Scene, Settings, Transform, build, format};
use glam::Vec3;
use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// Tracing is exact for coordinates up to this...
const LARGEST_COORDINATE: f64 = 1e14;
/// ...and for scenes at least this long.
const SMALLEST_SCENE: f64 = 1e-15;

/// The bytes of a `.bxw` file, for a blob to borrow.
pub(crate) struct BlobFile {
    path: PathBuf,
    pub(crate) bytes: Vec<u8>,
}

impl BlobFile {
    /// Whether `path` is named like a blob or starts like one, and so is not a mesh file.
    pub(crate) fn is_at(path: &Path) -> bool {
        let mut start = [0; 8];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bxw"))
            || read.is_ok() && Blob::open_copy(&start).err() != Some(format::Error::NotABlob)
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
        Ok(Self { path: path.into(), bytes })
    }

    pub(crate) fn open(&self) -> Result<Blob<'_>> {
        Blob::open(&self.bytes).with_context(|| self.path.display().to_string())
    }

    pub(crate) fn open_to_trace(&self) -> Result<Blob<'_>> {
        let (blob, path) = (self.open()?, self.path.display());
        ensure!(blob.has_geometry(), "{path}: it has no geometry; bake it without --no-geometry");
        let custom = blob.meshes().any(|mesh| mesh.is_custom());
        ensure!(!custom, "{path}: it has custom primitives, which only their own app can trace");
        Ok(blob)
    }
}

/// Whether a `BLOB|MESH` argument is a blob, for which it is too late to `recenter`.
pub(crate) fn is_blob(path: &Path, recenter: bool) -> Result<bool> {
    match BlobFile::is_at(path) {
        true if recenter => Err(usage_error("--recenter is for a mesh; give it to `bake` instead")),
        is_blob => Ok(is_blob),
    }
}

/// Imports a mesh file and builds it, with warnings about all that will not be traced as it looks.
pub(crate) fn bake_file(
    path: &Path,
    recenter: bool,
    settings: Settings,
) -> Result<(Scene, Blob<'static>)> {
    let mut options = Options::default();
    options.recenter = recenter;
    let scene = import_with(path, &options)?;
    let warn = |text: String| warning(format!("{}: {text}", path.display()));
    scene.warnings.iter().map(explain).for_each(warn);

    let blob = bake(&scene, settings).with_context(|| path.display().to_string())?;
    let out_of_range = blob.bounds().and_then(out_of_range);
    [unhittable(&blob), singular(&scene), out_of_range].into_iter().flatten().for_each(warn);
    Ok((scene, blob))
}

/// Lends `work` a builder that shows its progress.
pub(crate) fn with_progress<T>(settings: Settings, work: impl FnOnce(Builder<'_>) -> T) -> T {
    let progress = Progress::new("building");
    work(Builder::new(settings).on_progress(|fraction| {
        progress.set(fraction.into());
        ControlFlow::Continue(())
    }))
}

pub(crate) fn bake(scene: &Scene, settings: Settings) -> Result<Blob<'static>> {
    with_progress(settings, |builder| boxwood::bake(scene, builder)).map_err(|error| match error {
        build::Error::DepthCap { count, what, max_depth, max_leaf, needed } => {
            anyhow!(
                "{} do not fit {} with leaves of {max_leaf}; use --max-depth {needed} or more",
                counted(count as u64, what),
                counted(max_depth.into(), "level"),
            )
        }
        other => other.into(),
    })
}

fn explain(warning: &Warning) -> String {
    match warning {
        Warning::FarFromOrigin { .. } => format!("{warning} with --recenter"),
        _ => warning.to_string(),
    }
}

fn unhittable(blob: &Blob<'_>) -> Option<String> {
    match (blob.triangle_count(), blob.unhittable_count()) {
        (0, _) => Some("there are no triangles, so every ray will miss".into()),
        (_, 0) => None,
        (_, count) if blob.meshes().any(|mesh| mesh.is_deformable()) => Some(format!(
            "{} with zero area or a non-finite vertex stay in the tree; a GPU may hit one along its line",
            counted(count, "triangle")
        )),
        (_, count) => Some(format!(
            "{} with zero area or a non-finite vertex will never be hit",
            counted(count, "triangle")
        )),
    }
}

fn singular(scene: &Scene) -> Option<String> {
    const NAMED: usize = 5;
    let objects = scene.objects.iter().enumerate();
    let singular = objects.filter(|(_, object)| Transform::from(object.transform).is_singular());
    let count = singular.clone().count();
    let names = singular.take(NAMED).map(|(number, object)| format!("{number} {:?}", object.name));
    let names: Vec<_> = names.chain((count > NAMED).then(|| "...".into())).collect();
    (count > 0).then(|| {
        let (objects, names) = (counted(count as u64, "object"), names.join(", "));
        format!("{objects} with a singular transform will never be hit: {names}")
    })
}

fn out_of_range(bounds: Aabb) -> Option<String> {
    let [min, max] = [bounds.min, bounds.max].map(|corner| Vec3::from(corner).as_dvec3());
    let (reach, size) = (min.abs().max(max.abs()).max_element(), (max - min).max_element());
    if reach > LARGEST_COORDINATE {
        Some(format!(
            "coordinates reach {reach:.1e}, and tracing is exact only up to \
             {LARGEST_COORDINATE:e}; scale the scene down"
        ))
    } else if size > 0.0 && size < SMALLEST_SCENE {
        Some(format!(
            "the scene is {size:.1e} across, and tracing is exact only down to \
             {SMALLEST_SCENE:e}; scale the scene up"
        ))
    } else {
        None
    }
}
