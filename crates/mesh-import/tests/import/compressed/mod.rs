//! One bumpy grid, packed by the reference encoders of meshopt and Draco through `make.mjs`.

use mesh_import::Mesh;

use crate::common::{Folder, mesh, refusal, scene};
use crate::damage::assert_refused_or_sound;
use crate::gltf_sample::Sample;

const MESHOPT: [&[u8]; 2] = [include_bytes!("meshopt_ext.glb"), include_bytes!("meshopt_khr.glb")];
const DRACO: [&[u8]; 3] = [
    include_bytes!("draco_speed_0.glb"),
    include_bytes!("draco_speed_5.glb"),
    include_bytes!("draco_speed_10.glb"),
];
const SIDE: u32 = 18;

fn cells() -> impl Iterator<Item = [u32; 3]> {
    let corners = (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE < SIDE - 1);
    corners.flat_map(|at| [[at, at + 1, at + SIDE], [at + 1, at + SIDE + 1, at + SIDE]])
}

/// Rotates a triangle to start at its lowest index, since both codecs may change its first corner.
fn from_lowest(mut triangle: [u32; 3]) -> [u32; 3] {
    let lowest = (0..3).min_by_key(|&at| triangle[at]).unwrap();
    triangle.rotate_left(lowest);
    triangle
}

#[track_caller]
fn assert_near<const N: usize>(found: [f32; N], wanted: [f32; N], tolerance: f32) {
    let is_near = found.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near, "{found:?} is not {wanted:?}");
}

/// Checks every vertex, and returns each one's number in the grid.
fn grid_numbers(mesh: &Mesh) -> Vec<u32> {
    let normals = mesh.normals.as_ref().unwrap();
    let uvs = mesh.uvs.as_ref().unwrap();
    let check = |(at, &position): (usize, &[f32; 3])| {
        let [x, y, _] = position.map(f32::round);
        assert_near(position, [x, y, (x * x + 3.0 * y) % 7.0 / 4.0], 1e-3);
        let normal = [x - 8.5, y - 8.5, (x + y) % 5.0 * 4.0 - 8.0];
        let length = normal.iter().map(|part| part * part).sum::<f32>().sqrt();
        assert_near(normals.values[at], normal.map(|part| part / length), 0.02);
        assert_near(uvs.values[at], [x * 3000.0, y * y * 200.0].map(|it| it / 65535.0), 2e-4);
        y as u32 * SIDE + x as u32
    };
    mesh.positions.iter().enumerate().map(check).collect()
}

fn parts(glb: &[u8]) -> Sample {
    let length = u32::from_le_bytes(*glb[12..].first_chunk().unwrap()) as usize;
    let (json, rest) = glb[20..].split_at(length);
    Sample { json: serde_json::from_slice(json).unwrap(), data: rest[8..].to_vec() }
}

#[test]
fn meshopt_keeps_vertices_and_triangles_in_order() {
    let strays: Vec<_> = (0..60).map(|at| (at * at * 7 + at) % (SIDE * SIDE)).collect();
    let wanted: Vec<_> = cells().chain(strays.as_chunks().0.iter().copied()).collect();
    for file in MESHOPT {
        let mesh = mesh("a.glb", file);
        assert!(grid_numbers(&mesh).into_iter().eq(0..SIDE * SIDE));
        let (list, sequence) = mesh.triangles.split_at(wanted.len());
        assert!(list.iter().copied().map(from_lowest).eq(wanted.iter().copied().map(from_lowest)));
        assert_eq!(sequence, wanted);
    }
}

#[test]
fn meshopt_quaternions_turn_instances() {
    let mut plain = Sample::triangle();
    let rotations = [[4, 1, 2, 0], [1, -4, 0, 2], [0, 2, 4, 1], [2, 0, -1, 4]];
    plain.json["scenes"][0]["nodes"] = [0, 1, 2, 3].into();
    plain.json["nodes"] =
        rotations.map(|it| serde_json::json!({ "mesh": 0, "rotation": it })).into();
    let wanted = scene("a.glb", plain.glb()).objects;
    for file in MESHOPT {
        let found = scene("a.glb", file).objects;
        assert_eq!(found.len(), wanted.len());
        for (found, wanted) in found.iter().zip(&wanted) {
            (0..4).for_each(|at| assert_near(found.transform[at], wanted.transform[at], 1e-3));
        }
    }
}

#[test]
fn draco_keeps_the_surface_at_every_speed() {
    for file in DRACO {
        let mesh = mesh("a.glb", file);
        let numbers = grid_numbers(&mesh);
        let in_grid = |triangle: &[u32; 3]| from_lowest(triangle.map(|at| numbers[at as usize]));
        let mut found: Vec<_> = mesh.triangles.iter().map(in_grid).collect();
        let mut wanted: Vec<_> = cells().collect();
        found.sort_unstable();
        wanted.sort_unstable();
        assert_eq!(found, wanted);
    }
}

#[test]
fn a_false_meshopt_count_or_stride_is_refused() {
    for view in [0, 3, 4] {
        for (key, value, cause) in [
            ("count", 3_000_000_000_000_u64, "too short for its count"),
            ("count", 3, "bytes past its count"),
            ("byteStride", 0, "allows no stride of 0"),
        ] {
            let mut sample = parts(MESHOPT[1]);
            let extension = &mut sample.json["bufferViews"][view]["extensions"];
            extension["KHR_meshopt_compression"][key] = value.into();
            let message = refusal("a.glb", sample.glb());
            assert!(message.contains(&format!("bufferViews[{view}]: ")), "{message}");
            assert!(message.contains(cause), "{message}");
        }
    }
}

#[test]
fn draco_data_without_positions_or_cut_short_is_refused() {
    let mut sample = parts(DRACO[1]);
    let extension = &mut sample.primitive()["extensions"]["KHR_draco_mesh_compression"];
    extension["attributes"] = serde_json::json!({});
    assert!(refusal("a.glb", sample.glb()).contains("the Draco data has no POSITION"));
    sample.json["bufferViews"][0]["byteLength"] = 100.into();
    assert!(refusal("a.glb", sample.glb()).contains("bufferViews[0]: invalid Draco data"));
}

#[test]
fn damaged_data_is_refused_or_sound() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(1);
    for file in MESHOPT.into_iter().chain(DRACO) {
        let start = file.len() - parts(file).data.len();
        for at in start..file.len() {
            let mut bytes = file.to_vec();
            bytes[at] = random.u8(..);
            assert_refused_or_sound(&folder, "a.glb", &bytes);
        }
    }
}
