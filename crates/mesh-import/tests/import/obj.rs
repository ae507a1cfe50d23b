use mesh_import::{Cause, Object, Place, Warning};

use crate::common::{Folder, mesh, refusal, scene};

pub(crate) const SQUARE: &str =
    "# square\nv 0 0 0\nv 1.5 0 0\nv 1.5 1 0\nv 0 1 0\nvn 0 0 1\ng top\nf 1//1 2//1 3//1 4//1\n";
const VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

#[test]
fn an_empty_file_is_one_empty_mesh_in_place() {
    let scene = scene("a.OBJ", "# nothing\n");
    assert_eq!(scene.objects, [Object::new(0)]);
    assert!(scene.meshes.len() == 1 && scene.meshes[0].triangles.is_empty());
}

#[test]
fn a_file_of_no_bytes_is_reported() {
    assert_eq!(scene("a.obj", "").warnings, [Warning::EmptyFile]);
}

#[test]
fn corners_may_be_relative_early_or_have_attributes() {
    let text = format!(
        "f 3 2 1\n{VERTICES}vt 0\nvn 0 0 1\nf -3 -2 -1\nf 1/1 2/1/1 3//1\nv 9 9 9 1 0 0\nf -1 1 1"
    );
    assert_eq!(mesh("a.obj", text).triangles, [[2, 1, 0], [0, 1, 2], [0, 1, 2], [3, 0, 0]]);
}

#[test]
fn non_finite_vertices_keep_their_numbers() {
    let mesh = mesh("a.obj", "v nan 0 0\nv 0 -inf 0\nv 0 0 1e39\nv 1 1 1\nf 1 2 3 4 1\n");
    assert!(mesh.positions[0][0].is_nan());
    assert_eq!(mesh.positions[1..3], [[0.0, -f32::INFINITY, 0.0], [0.0, 0.0, f32::INFINITY]]);
    assert_eq!(mesh.triangles, [[0, 1, 2], [0, 2, 3], [0, 3, 0]]);
}

#[test]
fn an_error_names_the_line_and_the_cause() {
    for (line, cause) in [
        ("f 1 2 4\nf 1 2 5", "face uses vertex 4, but the file has 3"),
        ("f 0 1 2", "face uses vertex 0, but OBJ counts from 1"),
        ("f -4 1 2", "face uses vertex -4, but 3 come before it"),
        ("f 1 2 3.5", r#"expected a whole number, but found "3.5""#),
        ("v 1,5 0 0", r#"expected a number, but found "1,5""#),
        ("v 1 2\n3", "expected a number, but found the end of the line"),
        ("v1 2 3", r#"expected an OBJ statement, but found "v1""#),
    ] {
        assert_eq!(refusal("a.obj", format!("{VERTICES}{line}\n")), format!("a.obj:4: {cause}"));
    }
}

#[test]
fn a_point_cloud_is_told_that_it_has_no_faces() {
    let error = Folder::new().import("a.obj", VERTICES).unwrap_err();
    assert!(matches!(error.cause, Cause::NoFaces { vertices: 3, .. }));
    assert!(error.to_string().contains("no faces"));
}

#[test]
fn other_text_is_not_an_empty_mesh() {
    let error = Folder::new().import("a.obj", "\nversion 1\nsize 12\n").unwrap_err();
    assert_eq!(error.place, Some(Place::Line(2)));
}

#[test]
fn what_is_left_out_is_reported() {
    let scene = scene("a.obj", format!("{VERTICES}surf 0 1\nend\nl 1 2\np 1\nf 1 2 3\n"));
    let first = r#"2 statements were left out; the first is "surf" on line 4"#;
    assert_eq!(scene.warnings[0].to_string(), first);
    assert_eq!(scene.warnings[1..], [Warning::PointsAndLines(2)]);
}

#[test]
fn groups_cover_the_triangles_and_take_colours_from_the_library() {
    let folder = Folder::new();
    let library = "newmtl unused\nKd 0 0 1\nnewmtl Material #2\nKd 1 0.5 0\nd 0.25\n";
    folder.write("my paints.mtl", library);
    let text = format!(
        "mtllib my paints.mtl\n{VERTICES}f 1 2 3\ng left arm\nusemtl Material #2 # orange\n\
         f 1 2 3\nf 1 2 3\nusemtl other\nf 1 2 3\ng empty\n"
    );
    let scene = folder.import("a.obj", text).unwrap();
    let groups = scene.meshes[0].groups.iter();
    let groups: Vec<_> = groups.map(|it| (&*it.name, it.triangles.clone(), it.material)).collect();
    assert_eq!(
        groups,
        [("", 0..1, None), ("left arm", 1..3, Some(0)), ("left arm", 3..4, Some(1))]
    );
    assert_eq!(scene.materials[0].name, "Material #2");
    assert_eq!(scene.materials[0].base_color, [1.0, 0.5, 0.0, 0.25]);
    assert_eq!(scene.warnings, []);
}

#[test]
fn a_missing_or_broken_library_is_only_a_warning() {
    let folder = Folder::new();
    folder.write("broken.mtl", "newmtl red\nKd red\n");
    let text = format!("mtllib gone.mtl broken.mtl\n{VERTICES}usemtl red\nf 1 2 3\n");
    let scene = folder.import("a.obj", text).unwrap();
    assert_eq!(scene.meshes[0].triangles, [[0, 1, 2]]);
    assert!(scene.warnings[0].to_string().contains("gone.mtl"));
    assert!(scene.warnings[1].to_string().contains("line 2: expected a number"));
}

#[test]
fn loose_edges_and_trimming_curves_leave_the_faces_alone() {
    let text = format!("{VERTICES}vt 1 1\nf 1/1 2/1\nf 3\ncurv2 1 2\nc_interp on\nf 1 2 3\n");
    let scene = scene("a.obj", text);
    assert_eq!((&scene.meshes[0].triangles, &scene.meshes[0].uvs), (&vec![[0, 1, 2]], &None));
    assert!(matches!(
        scene.warnings[..],
        [Warning::UnknownStatements { count: 2, .. }, Warning::PointsAndLines(2)]
    ));
}

#[test]
fn infinity_and_nan_are_read_as_windows_prints_them() {
    let text = format!("{VERTICES}v 1.#INF00 -1.#INF 5\nv -nan(ind) -1.#IND00 1.#QNAN\nf 1 2 3\n");
    let positions = mesh("a.obj", text).positions;
    assert_eq!(positions[3], [f32::INFINITY, f32::NEG_INFINITY, 5.0]);
    assert!(positions[4].iter().all(|value| value.is_nan()));
}
