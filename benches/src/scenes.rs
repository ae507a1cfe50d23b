//! The scenes that are measured, and their cameras.

use anyhow::{Context, Result, bail, ensure};
use boxwood::build::Merge;
use boxwood::{Blob, Geometry, Settings};
use glam::Vec3;
use std::path::Path;

/// A scene with a view of it.
#[derive(Debug)]
pub struct Scene {
    /// The stem of its file.
    pub name: String,
    /// Its meshes and objects.
    pub source: boxwood::Scene,
    /// Where it is seen from.
    pub camera: Camera,
}

/// A pinhole camera with +Y up.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// Where it is.
    pub eye: Vec3,
    /// What it looks at.
    pub target: Vec3,
    /// The vertical field of view, in degrees.
    pub fov: f32,
}

impl Scene {
    /// Bakes all its objects into one tree.
    pub fn flattened(&self, settings: impl Into<Settings>) -> Result<Blob<'static>> {
        let mut settings = settings.into();
        settings.merge = Merge::All;
        Ok(boxwood::bake(&self.source, settings)?)
    }
}

/// The triangles of a flattened blob, to be built again.
pub fn geometry<'a>(flat: &'a Blob<'_>) -> Result<Geometry<'a>> {
    Ok(Geometry::indexed(&flat.sections().positions, &flat.sections().triangles)?)
}

/// The meshes that `cameras.tsv` lists after its header: file, eye, target and field of view.
pub fn load(folder: &Path) -> Result<Vec<Scene>> {
    let path = folder.join("cameras.tsv");
    let table = std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
    let rows = (1..).zip(table.lines()).filter(|(_, row)| !row.trim().is_empty()).skip(1);
    let scenes = rows.map(|(line, row)| {
        read_row(folder, row).with_context(|| format!("{}:{line}", path.display()))
    });
    let scenes: Vec<_> = scenes.collect::<Result<_>>()?;
    ensure!(!scenes.is_empty(), "{} lists no scenes", path.display());
    Ok(scenes)
}

fn read_row(folder: &Path, row: &str) -> Result<Scene> {
    let [file, eye, target, fov, ..] = row.split('\t').map(str::trim).collect::<Vec<_>>()[..]
    else {
        bail!("expected a file, an eye, a target and a field of view, with tabs between");
    };
    let point = |text: &str| match text.split_whitespace().map(str::parse).collect::<Vec<_>>()[..] {
        [Ok(x), Ok(y), Ok(z)] => Ok(Vec3::new(x, y, z)),
        _ => bail!("{text:?} is not three numbers"),
    };
    let fov = fov.parse().with_context(|| format!("{fov:?} is not a number"))?;
    let camera = Camera { eye: point(eye)?, target: point(target)?, fov };
    let name = Path::new(file).file_stem().unwrap_or_default().display().to_string();
    Ok(Scene { name, source: boxwood::import(folder.join(file))?, camera })
}
