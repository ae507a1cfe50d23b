//! A blob can own its file's bytes, with no copy.

use crate::support::meshes;
use boxwood::{Blob, CpuTracer, Ray, Refitter};
use fastrand::Rng;
use std::ops::Range;
use std::sync::Arc;

fn file() -> Vec<u8> {
    let blob = meshes::ball(&mut Rng::with_seed(1), 8, 0.0).build().into_owned();
    blob.with_app_section(b"mine", b"hello").unwrap().to_bytes()
}

fn is_within(blob: &Blob<'_>, memory: &Range<*const u8>) -> bool {
    // The scene's record comes first, and is held by value.
    let arrays = blob.section_bytes().skip(1).map(|(_, bytes)| bytes);
    arrays.chain(blob.app_section(b"mine")).all(|bytes| memory.contains(&bytes.as_ptr()))
}

fn distance_to_the_top(blob: Blob<'static>) -> f32 {
    let tracer = CpuTracer::shared(blob).unwrap();
    let ray = Ray::new([0.0, 5.0, 0.0], [0.0, -1.0, 0.0]);
    std::thread::spawn(move || tracer.closest_hit(&ray)).join().unwrap().unwrap().t
}

#[test]
fn a_vec_is_not_copied_by_opening_or_cloning() {
    let bytes = file();
    let memory = bytes.as_ptr_range();
    let clone = Blob::open_owned(bytes).unwrap().clone().into_owned();
    assert!(is_within(&clone, &memory));
    assert!((distance_to_the_top(clone) - 4.0).abs() < 0.1);
}

#[test]
fn a_memory_map_is_not_copied() {
    let bytes = file();
    let mut map = memmap2::MmapMut::map_anon(bytes.len()).unwrap();
    map.copy_from_slice(&bytes);
    let memory = map.as_ptr_range();
    let blob = Blob::open_owned(map.make_read_only().unwrap()).unwrap();
    assert!(is_within(&blob, &memory) && blob.to_bytes() == bytes);
}

#[test]
fn the_bytes_are_freed_with_the_last_clone_and_an_edit_leaves_them_alone() {
    let bytes: Arc<[u8]> = file().into();
    let blob = Blob::open_owned(bytes.clone()).unwrap();
    let doubled: Vec<_> = blob.sections().positions.iter().map(|at| at.map(|x| 2.0 * x)).collect();
    let mut refitter = Refitter::new(blob.clone()).unwrap();
    refitter.refit(0, &doubled).unwrap();
    assert!((distance_to_the_top(refitter.blob().unwrap().clone()) - 3.0).abs() < 0.2);
    assert!(blob.to_bytes() == file());
    drop(blob);
    assert_eq!(Arc::strong_count(&bytes), 2);
    drop(refitter);
    assert_eq!(Arc::strong_count(&bytes), 1);
}

#[test]
fn misaligned_bytes_are_copied() {
    let shifted: &'static [u8] = [&[0], &file()[..]].concat().leak();
    assert!(Blob::open_owned(&shifted[1..]).unwrap().to_bytes() == file());
}
