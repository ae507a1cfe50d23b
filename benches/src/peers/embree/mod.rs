//! Intel Embree 4, if it is installed.

#![allow(unsafe_code, reason = "Embree has only a C interface")]

mod api;
mod binary;
mod instances;
mod packets;
mod points;

pub use instances::Instances;
pub use packets::Packets;

use crate::memory;
use anyhow::{Result, anyhow, ensure};
use api::{Api, Handle, RayHit};
use boxwood::{Blob, Quality, Ray};
use std::marker::PhantomData;
use std::ptr::null_mut;

/// Loads the library, if it is there. Call this before opening a GPU: a driver brings in the system's
/// C++ library, which may be older than the one that Embree comes with and needs.
pub fn preload() {
    _ = api::api();
}

/// A mesh as Embree reads it.
#[derive(Debug)]
pub struct Mesh<'a> {
    /// The vertices, and one more as padding, since Embree loads 16 bytes at a time.
    positions: Vec<[f32; 3]>,
    triangles: &'a [[u32; 3]],
}

impl<'a> Mesh<'a> {
    /// The triangles of a flattened blob.
    pub fn new(flat: &'a Blob<'_>) -> Self {
        Self {
            positions: [&flat.sections().positions, &[[0.0; 3]][..]].concat(),
            triangles: &flat.sections().triangles,
        }
    }
}

/// A device. Embree's limit on threads is global, so only one should live at a time.
pub struct Embree {
    api: &'static Api,
    device: Handle,
}

impl Embree {
    /// A device with this many threads, which reports what it allocates to [`memory`].
    pub fn new(threads: usize) -> Result<Self> {
        extern "C" fn note(_: Handle, bytes: isize, _: bool) -> bool {
            memory::note(bytes);
            true
        }
        let api = api::api().map_err(|error| anyhow!("{error:#}"))?;
        let settings = std::ffi::CString::new(format!("threads={threads}"))?;
        // SAFETY: the settings are a C string, and the device is checked before it is used.
        unsafe {
            let device = (api.new_device)(settings.as_ptr());
            ensure!(!device.is_null(), "Embree cannot make a device");
            (api.monitor_memory)(device, note, null_mut());
            Ok(Self { api, device })
        }
    }

    /// Builds a scene, as Embree's users do. The result is a BVH4 or BVH8 that cannot be inspected.
    pub fn scene<'a>(
        &'a self,
        mesh: &'a Mesh<'_>,
        quality: Quality,
        robust: bool,
    ) -> Result<Scene<'a>> {
        const INDICES: (u32, u32) = (0, 0x5003);
        const VERTICES: (u32, u32) = (1, 0x9003);
        let api = self.api;
        let Mesh { positions, triangles } = mesh;
        // SAFETY: the handles are live, and the scene borrows the arrays that it shares.
        let scene = unsafe {
            let scene = (api.new_scene)(self.device);
            let geometry = (api.new_geometry)(self.device, 0);
            (api.share_buffer)(
                geometry,
                INDICES.0,
                0,
                INDICES.1,
                triangles.as_ptr().cast(),
                0,
                12,
                triangles.len(),
            );
            (api.share_buffer)(
                geometry,
                VERTICES.0,
                0,
                VERTICES.1,
                positions.as_ptr().cast(),
                0,
                12,
                positions.len() - 1,
            );
            (api.set_geometry_quality)(geometry, level(quality).min(1));
            (api.commit_geometry)(geometry);
            (api.attach_geometry)(scene, geometry);
            (api.release_geometry)(geometry);
            (api.set_scene_flags)(scene, if robust { 1 << 2 } else { 0 });
            (api.set_scene_quality)(scene, level(quality));
            (api.commit_scene)(scene);
            Scene { api, scene, mesh: PhantomData }
        };
        self.check().map(|()| scene)
    }

    fn check(&self) -> Result<()> {
        // SAFETY: the device is live.
        let code = unsafe { (self.api.device_error)(self.device) };
        ensure!(code == 0, "Embree failed with error {code}");
        Ok(())
    }
}

/// Embree's build quality (low, medium or high) for one of our presets.
fn level(quality: Quality) -> u32 {
    match quality {
        Quality::Fast => 0,
        Quality::Balanced => 1,
        _ => 2,
    }
}

/// A built scene.
pub struct Scene<'a> {
    api: &'static Api,
    scene: Handle,
    mesh: PhantomData<&'a Mesh<'a>>,
}

impl Scene<'_> {
    /// The distance to the closest hit, or for `any_hit` some finite number; infinity on a miss.
    #[inline]
    pub fn distance(&self, &Ray { origin, t_min, direction, t_max }: &Ray, any_hit: bool) -> f32 {
        let mut ray =
            RayHit { origin, t_min, direction, t_max, mask: u32::MAX, ..RayHit::default() };
        let query = if any_hit { self.api.occluded } else { self.api.intersect };
        // SAFETY: the scene is committed, and the ray is aligned and at least as large as Embree's.
        unsafe { query(self.scene, &mut ray, null_mut()) };
        if ray.t_max == t_max { f32::INFINITY } else { ray.t_max.max(0.0) }
    }
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the only reference.
        unsafe { (self.api.release_scene)(self.scene) }
    }
}

impl Drop for Embree {
    fn drop(&mut self) {
        // SAFETY: this is the only reference, since scenes borrow it.
        unsafe { (self.api.release_device)(self.device) }
    }
}

impl std::fmt::Debug for Embree {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Embree")
    }
}

impl std::fmt::Debug for Scene<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Scene")
    }
}
