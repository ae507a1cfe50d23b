//! Whatever a file holds, the result is an error or a scene whose indices are all in range.

use std::io::ErrorKind;

use mesh_import::{Attribute, Cause, Mesh, Scene, import};

use crate::common::{Folder, refusal};
use crate::gltf_sample::Sample;
use crate::{obj, ply, stl, surfaces};

fn binary_samples() -> [(&'static str, Vec<u8>); 4] {
    [
        ("a.ply", ply::binary("little", &[&[0, 1, 2], &[0, 1, 2, 3, 1]])),
        ("a.ply", ply::binary("big", &[&[0, 1, 2, 3], &[0, 1, 2]])),
        ("a.stl", stl::binary(2, &stl::FACETS)),
        ("a.glb", Sample::triangle().glb()),
    ]
}

fn samples() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let texts = [
        ("a.obj", format!("{}usemtl é\nf 1 3 \\\r\n 2 4 -2 1\n", obj::SQUARE)),
        ("a.ply", ply::ASCII.to_owned()),
        ("a.obj", surfaces::OBJ.to_owned()),
        ("a.ply", surfaces::PLY.to_owned()),
        ("a.stl", stl::ASCII.to_owned()),
        ("a.gltf", Sample::triangle().gltf()),
    ];
    texts.map(|(name, text)| (name, text.into_bytes())).into_iter().chain(binary_samples())
}

fn assert_sound(scene: &Scene) {
    assert!(scene.origin.iter().all(|value| value.is_finite()));
    assert!(scene.objects.iter().all(|object| object.mesh < scene.meshes.len()));
    for mesh in &scene.meshes {
        assert!(
            mesh.triangles.as_flattened().iter().all(|&at| (at as usize) < mesh.positions.len())
        );
        assert_indexed(mesh, mesh.normals.as_ref());
        assert_indexed(mesh, mesh.uvs.as_ref());
        let covered = mesh.groups.iter().flat_map(|group| group.triangles.clone());
        assert!(covered.eq(0..mesh.triangles.len()));
        assert!(mesh.groups.iter().flat_map(|it| it.material).all(|at| at < scene.materials.len()));
    }
}

fn assert_indexed<const N: usize>(mesh: &Mesh, attribute: Option<&Attribute<N>>) {
    let Some(Attribute { values, indices, .. }) = attribute else { return };
    assert!(indices.is_some() || values.len() == mesh.positions.len());
    let indices = indices.as_ref().unwrap_or(&mesh.triangles);
    assert_eq!(indices.len(), mesh.triangles.len());
    assert!(indices.as_flattened().iter().all(|&at| (at as usize) < values.len()));
}

pub(crate) fn assert_refused_or_sound(folder: &Folder, name: &str, bytes: &[u8]) {
    for result in [folder.import(name, bytes), folder.recenter(name, bytes)] {
        match result.map_err(|error| error.to_string()) {
            Ok(scene) => assert_sound(&scene),
            Err(message) => assert!(message.len() < 300 && !message.contains(char::is_control)),
        }
    }
}

#[test]
fn a_binary_file_cut_at_any_length_is_refused() {
    let folder = Folder::new();
    for (name, bytes) in binary_samples() {
        for length in 0..bytes.len() {
            assert!(folder.import(name, &bytes[..length]).is_err(), "{name} cut at {length}");
        }
    }
}

#[test]
fn a_file_cut_at_any_length_is_refused_or_sound() {
    let folder = Folder::new();
    for (name, bytes) in samples() {
        (0..=bytes.len()).for_each(|end| assert_refused_or_sound(&folder, name, &bytes[..end]));
    }
}

#[test]
fn a_file_with_any_byte_changed_is_refused_or_sound() {
    let folder = Folder::new();
    for (name, clean) in samples() {
        for at in 0..clean.len() {
            for &byte in b"\0\xff\n\\#-09" {
                let mut bytes = clean.clone();
                bytes[at] = byte;
                assert_refused_or_sound(&folder, name, &bytes);
            }
        }
    }
}

#[test]
fn a_missing_file_and_an_unknown_format_are_told_apart() {
    let error = import(Folder::new().path().join("gone.obj")).unwrap_err();
    assert!(matches!(error.cause, Cause::Io(error) if error.kind() == ErrorKind::NotFound));
    assert!(refusal("a.fbx", "").starts_with("a.fbx: unknown format"));
}
