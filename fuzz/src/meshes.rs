//! Fuzzes the mesh importers.

use mesh_import::{Attribute, Mesh, Options, Scene, import_bytes};
use serde_json::json;

/// Splits an input into the main file and the file that it links to.
const SEPARATOR: &[u8] = b"\n--linked--\n";

/// An OBJ file, and its MTL library.
pub fn obj(bytes: &[u8]) {
    with_linked("a.obj", bytes);
}

/// A PLY file.
pub fn ply(bytes: &[u8]) {
    import("a.ply", bytes, None);
}

/// An STL file.
pub fn stl(bytes: &[u8]) {
    import("a.stl", bytes, None);
}

/// A GLB file, or a glTF file and its buffer.
pub fn gltf(bytes: &[u8]) {
    with_linked("a.gltf", bytes);
}

/// A meshopt stream, after a byte each for its mode, filter and stride, and two for its count.
pub fn meshopt(bytes: &[u8]) {
    let [mode, filter, stride, low, high, stream @ ..] = bytes else { return };
    let filters = ["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"];
    let packed = json!({
        "buffer": 0, "byteLength": stream.len(),
        "mode": (["ATTRIBUTES", "TRIANGLES", "INDICES"][usize::from(*mode) % 3]),
        "filter": filters[usize::from(*filter) % filters.len()],
        "byteStride": u32::from(*stride) + 1, "count": u16::from_le_bytes([*low, *high]),
    });
    let document = json!({
        "asset": { "version": "2.0" },
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "type": "VEC3", "componentType": 5120, "count": 3 }],
        "bufferViews": [
            { "buffer": 0, "byteLength": 9, "extensions": { "KHR_meshopt_compression": packed } },
        ],
        "buffers": [{ "uri": "a.bin", "byteLength": stream.len() }],
    });
    import("a.gltf", document.to_string().as_bytes(), Some(stream));
}

fn with_linked(name: &str, bytes: &[u8]) {
    match bytes.windows(SEPARATOR.len()).position(|window| window == SEPARATOR) {
        Some(at) => import(name, &bytes[..at], Some(&bytes[at + SEPARATOR.len()..])),
        None => import(name, bytes, None),
    }
}

/// Importing must give a scene whose indices are all in range, or a short, printable error.
fn import(name: &str, bytes: &[u8], linked: Option<&[u8]>) {
    for recenter in [false, true] {
        let mut options = Options::default();
        options.recenter = recenter;
        options.textures = true;
        // The limit is low, so that each input runs quickly.
        options.memory_limit = Some(8 << 20);
        match import_bytes(name, bytes, &options, |_| linked.map(<[u8]>::to_vec)) {
            Ok(scene) => assert_sound(&scene),
            Err(error) => assert_printable(&error),
        }
    }
}

fn assert_printable(message: &impl ToString) {
    let text = message.to_string();
    assert!(text.chars().count() < 1000 && !text.contains(char::is_control), "{text:?}");
}

fn assert_sound(scene: &Scene) {
    scene.warnings.iter().for_each(assert_printable);
    assert!(scene.origin.iter().all(|value| value.is_finite()));
    let mut textures = scene.materials.iter().filter_map(|it| it.base_color_texture);
    assert!(textures.all(|texture| texture.image < scene.images.len()));
    for mesh in &scene.meshes {
        assert_below(&mesh.triangles, mesh.positions.len());
        assert_indexed(mesh, mesh.normals.as_ref());
        assert_indexed(mesh, mesh.uvs.as_ref());
        let covered = mesh.groups.iter().flat_map(|group| group.triangles.clone());
        assert!(covered.eq(0..mesh.triangles.len()));
        assert!(mesh.groups.iter().flat_map(|it| it.material).all(|at| at < scene.materials.len()));
    }
    for (instance, object) in (0..).zip(&scene.objects) {
        let has_triangles = !scene.meshes[object.mesh].triangles.is_empty();
        assert_eq!(scene.surface(instance, 0, 0.25, 0.5).is_some(), has_triangles);
    }
}

fn assert_indexed<const N: usize>(mesh: &Mesh, attribute: Option<&Attribute<N>>) {
    let Some(Attribute { values, indices, .. }) = attribute else { return };
    assert!(indices.is_some() || values.len() == mesh.positions.len());
    let indices = indices.as_ref().unwrap_or(&mesh.triangles);
    assert_eq!(indices.len(), mesh.triangles.len());
    assert_below(indices, values.len());
}

fn assert_below(triangles: &[[u32; 3]], limit: usize) {
    assert!(triangles.as_flattened().iter().all(|&index| (index as usize) < limit));
}
