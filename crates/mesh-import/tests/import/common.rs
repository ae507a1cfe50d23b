//! Scratch files, and plain geometry to check results with.

use std::fs;
use std::path::Path;

use mesh_import::{Error, Mesh, Options, Scene};

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Imports a file that exists only for this call. An error has the bare name as its path.
    pub(crate) fn import(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Scene, Error> {
        self.import_with(name, bytes, &Options::default())
    }

    pub(crate) fn recenter(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<Scene, Error> {
        self.import_with(name, bytes, &options(|it| it.recenter = true))
    }

    pub(crate) fn import_with(
        &self,
        name: &str,
        bytes: impl AsRef<[u8]>,
        options: &Options,
    ) -> Result<Scene, Error> {
        self.write(name, bytes);
        let path = self.path().join(name);
        let result = mesh_import::import_with(&path, options);
        fs::remove_file(&path).unwrap();
        result.map_err(|mut error| {
            assert_eq!(error.path, path);
            error.path = name.into();
            error
        })
    }
}

pub(crate) fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

pub(crate) fn scene(name: &str, bytes: impl AsRef<[u8]>) -> Scene {
    Folder::new().import(name, bytes).unwrap()
}

/// The only mesh of a file that gives no warning.
pub(crate) fn mesh(name: &str, bytes: impl AsRef<[u8]>) -> Mesh {
    let mut scene = scene(name, bytes);
    assert_eq!((scene.meshes.len(), scene.warnings), (1, vec![]));
    scene.meshes.remove(0)
}

pub(crate) fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    Folder::new().import(name, bytes).unwrap_err().to_string()
}

pub(crate) fn placed_triangles(scene: &Scene) -> Vec<[[f64; 3]; 3]> {
    let mut triangles = Vec::new();
    for object in &scene.objects {
        let mesh = &scene.meshes[object.mesh];
        let [x, y, z, shift] = object.transform.map(|column| column.map(f64::from));
        let place = |vertex: u32| {
            let p = mesh.positions[vertex as usize].map(f64::from);
            [0, 1, 2].map(|i| x[i] * p[0] + y[i] * p[1] + z[i] * p[2] + shift[i] + scene.origin[i])
        };
        triangles.extend(mesh.triangles.iter().map(|triangle| triangle.map(place)));
    }
    triangles
}

/// Positive for an anticlockwise triangle.
pub(crate) fn area([a, b, c]: [[f64; 2]; 3]) -> f64 {
    ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2.0
}
