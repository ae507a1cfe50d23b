//! Fuzzes opening a blob, and every operation on a blob that opened.

use crate::queries::{rays, run_all_queries};
use bvh_build::{Builder, Geometry, Object, Refitter, recenter, restore_geometry};
use bvh_format::gpu::dynamic::{Contents, Planner};
use bvh_format::{Blob, Ray, Transform};

/// Rust and C accept the same plain blobs, and nothing that is done with one panics.
pub fn blob(bytes: &[u8]) {
    _ = Blob::open_copy(bytes);
    let bytes = with_valid_header(bytes);
    let opened = Blob::open(&bytes);
    let rays = opened.as_ref().map(rays).unwrap_or_default();
    let is_plain = !Blob::is_compact(&bytes);
    assert_eq!(opens_in_c(&bytes, &rays), opened.is_ok() && is_plain, "{opened:?}");
    let Ok(blob) = opened else { return };

    _ = (blob.verify(), blob.description(), blob.sah_cost(), blob.max_depth(), blob.max_leaf());
    let saved = blob.to_bytes();
    assert!(Blob::open(&saved).unwrap().to_bytes() == saved);
    run_all_queries(&blob);
    reuse(blob);
}

/// A copy with the header's length and checksum corrected, so that mutations reach later checks.
pub(crate) fn with_valid_header(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    reseal(&mut bytes);
    bytes
}

pub(crate) fn reseal(bytes: &mut [u8]) {
    if let length @ 32.. = bytes.len() as u64 {
        bytes[16..24].copy_from_slice(&length.to_le_bytes());
        let checksum = crc32fast::hash(&bytes[16..]);
        bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    }
}

/// Assembles, recentres, refits and restores the blob, and plans a dynamic scene from it.
fn reuse(blob: Blob<'_>) {
    let moved = Transform::translation([1.0, 2.0, 3.0]);
    let objects = [(0, Object::new(0, Transform::IDENTITY)), (1 << 20, Object::new(0, moved))];
    _ = Builder::default().assemble(&[&blob], objects);

    _ = recenter(blob.clone());

    let mut contents = Contents::new();
    if contents.add_scene(&blob, 7).is_ok()
        && let Ok((mut planner, _)) = Planner::new(contents, 1, Default::default())
    {
        _ = planner.plan::<()>(&[], |()| 0);
    }

    if let Ok(mut refitter) = Refitter::new(blob.clone()) {
        for instance in blob.instances().take(3) {
            let positions = blob.mesh(instance.mesh()).unwrap().positions();
            _ = refitter.refit(instance.number(), positions);
            _ = refitter.set_transform(instance.number(), moved);
        }
        _ = refitter.blob();
    }

    let own = |mesh| {
        let mesh = blob.mesh(mesh).unwrap();
        Geometry::indexed(mesh.positions(), mesh.triangles()).unwrap()
    };
    let objects: Vec<_> = blob.instances().take(8).map(|instance| own(instance.mesh())).collect();
    _ = restore_geometry(blob.clone().without_geometry(), &objects);
}

#[allow(unsafe_code, reason = "it calls the C reader")]
fn opens_in_c(bytes: &[u8], rays: &[Ray]) -> bool {
    unsafe extern "C" {
        fn opens_in_c(bytes: *const u8, size: usize, rays: *const Ray, count: usize) -> i32;
    }
    // SAFETY: both are whole slices, which it only reads, and `Ray` is laid out as `bxw_ray`.
    unsafe { opens_in_c(bytes.as_ptr(), bytes.len(), rays.as_ptr(), rays.len()) != 0 }
}
