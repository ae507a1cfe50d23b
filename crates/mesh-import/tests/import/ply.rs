use mesh_import::Warning;

use crate::common::{mesh, refusal, scene};

pub(crate) const ASCII: &str = "ply\nformat ascii 1.0\ncomment square\nelement vertex 4\n\
    property float x\nproperty float y\nproperty float z\n\
    element face 1\nproperty list uchar int vertex_indices\nend_header\n\
    0 0 0\n1.5 0 0\n1.5 1 0\n0 1 0\n4 0 1 2 3\n";

const CORNERS: [[f32; 3]; 4] = [[0.0; 3], [1.5, 0.0, 0.0], [1.5, 1.0, 0.0], [0.0, 1.0, 0.0]];

/// A binary file with its faces before its vertices, and with reordered and unused properties.
pub(crate) fn binary(order: &str, faces: &[&[i32]]) -> Vec<u8> {
    let count = faces.len();
    let mut bytes = format!(
        "ply\nformat binary_{order}_endian 1.0\nelement face {count}\nproperty uchar flag\n\
         property list uchar int vertex_indices\nproperty short label\nelement vertex 4\n\
         property double z\nproperty uchar red\nproperty float x\nproperty float y\nend_header\n"
    )
    .into_bytes();
    let mut put = |little: &[u8]| match order {
        "little" => bytes.extend(little),
        _ => bytes.extend(little.iter().rev()),
    };
    for face in faces {
        put(b"\n");
        put(&[face.len() as u8]);
        face.iter().for_each(|index| put(&index.to_le_bytes()));
        put(&[7, 7]);
    }
    for [x, y, z] in CORNERS {
        put(&f64::from(z).to_le_bytes());
        put(&[255]);
        put(&x.to_le_bytes());
        put(&y.to_le_bytes());
    }
    bytes
}

#[test]
fn both_byte_orders_read_mixed_faces_among_other_properties() {
    for order in ["little", "big"] {
        let mesh = mesh("a.ply", binary(order, &[&[3, 2, 1], &[0, 1, 2, 3], &[1, 1, 0]]));
        assert_eq!(mesh.positions, CORNERS);
        assert_eq!(mesh.triangles, [[3, 2, 1], [0, 1, 2], [0, 2, 3], [1, 1, 0]]);
    }
}

#[test]
fn a_line_feed_after_a_header_of_lone_carriage_returns_is_data() {
    let clean = binary("little", &[&[0, 1, 2]]);
    let mut bytes = clean.clone();
    bytes.iter_mut().filter(|byte| **byte == b'\n').take(12).for_each(|byte| *byte = b'\r');
    assert_eq!(mesh("a.ply", bytes), mesh("a.ply", clean));
}

#[test]
fn a_wrong_index_is_refused_with_its_byte() {
    for index in [4, -1] {
        let bytes = binary("little", &[&[0, 1, 2], &[0, 1, index]]);
        let offset = bytes.len() - 4 * 17 - 2 - 4;
        let wanted = format!("a.ply: byte {offset}: face uses vertex {index}, but the file has 4");
        assert_eq!(refusal("a.ply", bytes), wanted);
    }
}

#[test]
fn an_error_names_the_line_and_the_cause() {
    for (from, to, message) in [
        ("2 3\n", "2 4\n", "15: face uses vertex 4, but the file has 4"),
        ("2 3\n", "2 2.5\n", "15: face uses vertex 2.5, but the file has 4"),
        ("1.5 0 0", "1.5 0", "12: expected a number, but found the end of the line"),
        ("0\n1.5 0 0\n", "0 1.5 0 0\n", r#"15: the file ends after 0 of 1 of element "face""#),
        ("face 1", "face 2", r#"16: the file ends after 1 of 2 of element "face""#),
        ("float z", "float w", "4: element `vertex` has no property `z`"),
        ("float z", "half z", r#"7: expected a type such as `float`, but found "half""#),
        ("vertex 4", "point 4", " the file has data, but none in an element called `vertex`"),
        (
            "vertex 4",
            "vertex 4000000000",
            r#"4: the file is too short to hold 4000000000 of element "vertex""#,
        ),
    ] {
        assert_eq!(refusal("a.ply", ASCII.replace(from, to)), format!("a.ply:{message}"));
    }
}

#[test]
fn no_faces_is_an_error_only_if_there_are_vertices() {
    assert!(refusal("a.ply", binary("little", &[])).contains("4 vertices but no faces"));
    let empty = "ply\nformat ascii 1.0\nelement vertex 0\nelement face 0\nend_header";
    assert!(mesh("a.ply", empty).triangles.is_empty());
}

#[test]
fn strips_alternate_their_winding_and_restart() {
    let text = ASCII.replace("face", "tristrips").replace("4 0 1 2 3", "8 0 1 3 2 -1 0 1 2");
    assert_eq!(mesh("a.ply", text).triangles, [[0, 1, 3], [1, 2, 3], [0, 1, 2]]);
}

#[test]
fn lines_and_uncounted_records_are_reported() {
    let scene = scene("a.ply", ASCII.replace("face 1", "face 2") + "2 0 1\n3 0 1 2\n");
    assert_eq!(scene.warnings, [Warning::TrailingBytes(8), Warning::PointsAndLines(1)]);
}

#[test]
fn stray_header_lines_and_surplus_values_are_warnings() {
    let text =
        ASCII.replace("comment square", "Written by Paint 3").replace("end_h", "made\nend_h");
    let scene = scene("a.ply", text.replace("1.5 0 0", "1.5 0 0 7").replace("2 3\n", "2 3 9 9\n"));
    assert_eq!(scene.meshes, [mesh("a.ply", ASCII)]);
    assert!(matches!(
        scene.warnings[..],
        [
            Warning::SurplusValues { count: 2, line: 13, .. },
            Warning::UnknownStatements { count: 2, line: 3, .. }
        ]
    ));
}

#[test]
fn a_header_line_that_may_be_a_misspelt_part_of_the_layout_is_refused() {
    for (from, to) in [
        ("property float x", "propety float w\nproperty float x"),
        ("element face", "elment face"),
        ("end_header\n", ""),
    ] {
        assert!(refusal("a.ply", ASCII.replace(from, to)).contains("expected `element`"), "{to}");
    }
}
