use mesh_import::Warning;

use crate::common::{mesh, refusal, scene};

pub(crate) const ASCII: &str = "solid top\nfacet normal 0 0 1\nouter loop\n\
    vertex 0 0 0\nvertex 1.5 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid top\n";

pub(crate) const FACETS: [[[f32; 3]; 3]; 2] = [
    [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
    [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [-0.0, 0.0, 0.0]],
];

/// A binary file whose header starts with `solid`, as in many real files.
pub(crate) fn binary(count: u32, facets: &[[[f32; 3]; 3]]) -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid part").into_bytes();
    bytes.extend(count.to_le_bytes());
    for facet in facets {
        bytes.extend([0; 12]);
        bytes.extend(facet.as_flattened().iter().flat_map(|value| value.to_le_bytes()));
        bytes.extend([0; 2]);
    }
    bytes
}

#[test]
fn only_corners_with_identical_bits_are_welded() {
    assert_eq!(mesh("a.Stl", binary(2, &FACETS)).triangles, [[0, 1, 2], [2, 1, 3]]);
}

#[test]
fn a_binary_count_must_fit_the_file() {
    for count in [0, 3, u32::MAX] {
        let cause = format!("the header counts {count} triangles, but the file holds 2");
        assert_eq!(refusal("a.stl", binary(count, &FACETS)), format!("a.stl: byte 80: {cause}"));
    }
    assert_eq!(scene("a.stl", binary(1, &FACETS)).warnings, [Warning::TrailingBytes(50)]);
}

#[test]
fn every_solid_is_a_group() {
    let second = ASCII.replace(" top", "").replace("0 0 1", "-1.#IND nan(ind) 0").to_uppercase();
    let mesh = mesh("a.stl", format!("{ASCII}{second}"));
    let groups: Vec<_> = mesh.groups.iter().map(|it| (&*it.name, it.triangles.clone())).collect();
    assert_eq!(groups, [("top", 0..1), ("", 1..2)]);
    assert_eq!(mesh.triangles, [[0, 1, 2]; 2]);
}

#[test]
fn a_file_without_facets_is_an_empty_mesh() {
    assert!(mesh("a.stl", "solid\nendsolid").triangles.is_empty());
    assert!(mesh("a.stl", binary(0, &[])).triangles.is_empty());
}

#[test]
fn an_error_names_the_line_and_the_cause() {
    for (removed, message) in [
        ("vertex 0 1 0\n", r#"6: expected `vertex`, but found "endloop""#),
        ("outer loop\n", "3: the facet has no `outer loop`"),
        ("endsolid top\n", "9: expected `facet` or `endsolid`, but found the end of the file"),
    ] {
        assert_eq!(refusal("a.stl", ASCII.replace(removed, "")), format!("a.stl:{message}"));
    }
}
