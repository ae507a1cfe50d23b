//! Makes, edits and saves a scene.

use crate::input::{boxwood_mesh, boxwood_object, boxwood_vertices, columns};
use crate::status::boxwood_status::BOXWOOD_BAD_BLOB;
use crate::status::{
    Failure, Result, bad_argument, boxwood_status, c_string, guard, input, output, required,
};
use boxwood::build::{Merge, Object};
use boxwood::{Blob, Builder, Geometry, Quality, Settings, World};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};

/// A build for most uses.
pub const BOXWOOD_BALANCED: u32 = 0;
/// A quicker build, for slower queries.
pub const BOXWOOD_FAST: u32 = 1;
/// A slower build, for quicker queries.
pub const BOXWOOD_BEST: u32 = 2;

/// Meshes and the objects that place them, ready for queries.
pub struct boxwood_scene {
    pub(crate) world: World,
    names: BTreeMap<u32, CString>,
}

/// Gives the caller the scene that `make` returns, or null.
unsafe fn create(
    scene: *mut *mut boxwood_scene,
    make: impl FnOnce() -> Result<Blob<'static>>,
) -> boxwood_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let scene = unsafe { output("scene", scene, 1)? }[0].write(std::ptr::null_mut());
        let world = World::new(make()?).map_err(bad_blob)?;
        let names =
            world.names().map_err(bad_blob)?.into_iter().filter(|(_, name)| !name.is_empty());
        let names = names.map(|(number, name)| (number, c_string(name))).collect();
        *scene = Box::into_raw(Box::new(boxwood_scene { world, names }));
        Ok(())
    })
}

fn bad_blob(cause: impl ToString) -> Failure {
    Failure(BOXWOOD_BAD_BLOB, cause.to_string())
}

unsafe fn utf8_path<'a>(path: *const c_char) -> Result<&'a str> {
    required("path", (!path.is_null()).then_some(()))?;
    // SAFETY: the caller gives a C string.
    unsafe { CStr::from_ptr(path) }.to_str().map_err(|_| bad_argument("`path` is not UTF-8"))
}

/// Builds a scene of one mesh, which is object 0, on all cores. `quality` is BOXWOOD_BALANCED, BOXWOOD_FAST or
/// BOXWOOD_BEST. A triangle with a corner that is not finite is never hit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_build_mesh(
    mesh: *const boxwood_mesh,
    quality: u32,
    scene: *mut *mut boxwood_scene,
) -> boxwood_status {
    let object = boxwood_object { mesh: 0, transform: std::ptr::null() };
    // SAFETY: the header's rules for pointers.
    unsafe { boxwood_build(mesh, 1, &object, 1, quality, scene) }
}

/// As boxwood_build_mesh, for objects that place meshes. An object's index is the `instance` that its hits name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_build(
    meshes: *const boxwood_mesh,
    mesh_count: usize,
    objects: *const boxwood_object,
    object_count: usize,
    quality: u32,
    scene: *mut *mut boxwood_scene,
) -> boxwood_status {
    // SAFETY: the header's rules for pointers, which cover those within the meshes and the objects.
    unsafe {
        create(scene, || {
            let mut settings = Settings::from(match quality {
                BOXWOOD_BALANCED => Quality::Balanced,
                BOXWOOD_FAST => Quality::Fast,
                BOXWOOD_BEST => Quality::Best,
                _ => return Err(bad_argument(format!("there is no quality {quality}"))),
            });
            settings.merge = Merge::None;
            let arrays = input("meshes", meshes, mesh_count)?
                .iter()
                .map(|mesh| Ok((mesh.vertices.read()?, mesh.triangles.read(mesh.vertices.count)?)));
            let arrays = arrays.collect::<Result<Vec<_>>>()?;
            let meshes = arrays
                .iter()
                .map(|(vertices, triangles)| Ok(Geometry::precise(vertices, triangles)?));
            let placed: Result<Vec<_>> = input("objects", objects, object_count)?
                .iter()
                .map(|object| Ok(Object::precise(object.mesh, columns(object.transform)?)))
                .collect();
            Ok(Builder::new(settings)
                .build_scene(&meshes.collect::<Result<Vec<_>>>()?, &placed?)?)
        })
    }
}

/// Checks and opens the bytes of a `.bxw` blob, plain or compact. They may have any alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_open(
    bytes: *const c_void,
    size: usize,
    scene: *mut *mut boxwood_scene,
) -> boxwood_status {
    // SAFETY: the header's rules for pointers.
    unsafe {
        create(scene, || Blob::open_copy(input("bytes", bytes.cast(), size)?).map_err(bad_blob))
    }
}

/// As boxwood_open, for a file. A path is UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_load(
    path: *const c_char,
    scene: *mut *mut boxwood_scene,
) -> boxwood_status {
    // SAFETY: the header's rules for pointers.
    unsafe { create(scene, || Ok(boxwood::load_blob(utf8_path(path)?)?)) }
}

/// Writes the scene as it now is to a `.bxw` file, which appears whole or not at all. A compact one is about
/// a tenth of the size, and loses nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_save(
    scene: Option<&boxwood_scene>,
    path: *const c_char,
    compact: bool,
) -> boxwood_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let path = unsafe { utf8_path(path)? };
        Ok(required("scene", scene)?.world.save(path, compact)?)
    })
}

/// Frees a scene. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_free(scene: *mut boxwood_scene) {
    if !scene.is_null() {
        // SAFETY: `create` made it, and the caller gives it up.
        drop(unsafe { Box::from_raw(scene) });
    }
}

/// An object's name as UTF-8, which lasts as long as the scene. It is empty if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn boxwood_name(scene: Option<&boxwood_scene>, instance: u32) -> *const c_char {
    scene.and_then(|scene| scene.names.get(&instance)).map_or(c"", CString::as_c_str).as_ptr()
}

/// What a scene holds.
#[repr(C)]
pub struct boxwood_info {
    /// The least corner of its box. In an empty scene it is above the greatest.
    pub min: [f64; 3],
    /// The greatest corner.
    pub max: [f64; 3],
    /// The number of objects. They count from 0, unless a blob came with other numbers.
    pub object_count: u64,
    /// The number of triangles, with each object's counted.
    pub triangle_count: u64,
}

/// Describes a scene. After an edit, this takes a pass over it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_describe(
    scene: Option<&boxwood_scene>,
    info: *mut boxwood_info,
) -> boxwood_status {
    guard(|| {
        let blob = boxwood::recenter(required("scene", scene)?.world.blob()?)?;
        let bounds = blob.bounds().unwrap_or(boxwood::Aabb::EMPTY);
        // SAFETY: the header's rules for pointers.
        let info = unsafe { output("info", info, 1)? };
        info[0].write(boxwood_info {
            min: blob.to_world(bounds.min),
            max: blob.to_world(bounds.max),
            object_count: blob.instances().len() as u64,
            triangle_count: blob.triangle_count(),
        });
        Ok(())
    })
}

/// Writes an object's 16 doubles, as boxwood_set_transform takes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_get_transform(
    scene: Option<&boxwood_scene>,
    instance: u32,
    transform: *mut f64,
) -> boxwood_status {
    guard(|| {
        let columns = required("scene", scene)?.world.transform(instance)?.0;
        // SAFETY: the header's rules for pointers.
        for (at, to) in unsafe { output("transform", transform, 16)? }.iter_mut().enumerate() {
            to.write(columns[at / 4].get(at % 4).copied().unwrap_or(f64::from(at == 15)));
        }
        Ok(())
    })
}

/// Places an object, with a matrix as in boxwood_object. If a bake merged it with others, the first such call
/// builds a tree for each of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_set_transform(
    scene: Option<&mut boxwood_scene>,
    instance: u32,
    transform: *const f64,
) -> boxwood_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let transform = unsafe { columns(transform)? };
        Ok(required("scene", scene)?.world.set_transform(instance, transform)?)
    })
}

/// Shows an object only to queries whose mask shares a bit with `mask`. 0 hides it.
#[unsafe(no_mangle)]
pub extern "C" fn boxwood_set_mask(
    scene: Option<&mut boxwood_scene>,
    instance: u32,
    mask: u32,
) -> boxwood_status {
    guard(|| Ok(required("scene", scene)?.world.set_mask(instance, mask)?))
}

/// Gives one object as many new vertices, in its mesh's own coordinates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_refit(
    scene: Option<&mut boxwood_scene>,
    instance: u32,
    vertices: Option<&boxwood_vertices>,
) -> boxwood_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let positions = unsafe { required("vertices", vertices)?.read()? };
        Ok(required("scene", scene)?.world.refit(instance, &positions)?)
    })
}
