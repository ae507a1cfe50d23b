use crate::common::{Folder, brick};
use boxwood::Blob;
use serde_json::json;

#[test]
fn json_has_the_promised_keys() {
    let folder = Folder::with_square();
    let report = folder.inspect("square.bxw");
    let expected = json!({
        "format_version": 1, "bytes": folder.read("square.bxw").len(), "triangles": 2,
        "bounds": [[-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]], "meshes": 1, "instances": 1,
        "nodes": 1, "max_depth": 0, "max_leaf": 2, "sah_cost": 2.0,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&report[key], value, "{key}");
    }
}

#[test]
fn names_cannot_steer_the_terminal() {
    let folder = Folder::new();
    let name = "gate\u{1b}[2J\u{9b}\nré";
    folder.write_gltf(vec![json!({ "name": name })]).run("bake scene.gltf -o a.bxw").succeeds();
    let text = folder.run("inspect a.bxw").succeeds().stdout;
    assert!(text.contains(r"0: gate\u{1b}[2J\u{9b}\nré"), "{text}");
    assert_eq!(folder.inspect("a.bxw")["names"], json!([name]));
}

#[test]
fn a_damaged_blob_is_refused_with_the_cause() {
    let folder = Folder::with_square();
    let mut bytes = folder.read("square.bxw");
    folder.write("cut.bxw", &bytes[..300]);
    folder.run("inspect cut.bxw").exits(1).saying("cut.bxw: the blob is cut short");
    bytes[300] ^= 1;
    folder.write("bad.bxw", bytes).run("inspect bad.bxw").exits(1).saying("checksum");
    folder.run("inspect square.obj").exits(1).saying("square.obj: not a Boxwood blob");
    folder.run("inspect absent.bxw").exits(1).saying("absent.bxw");
}

#[test]
fn verify_finds_a_triangle_outside_its_box() {
    let folder = Folder::with_square();
    let mut sections = Blob::open_copy(&folder.read("square.bxw")).unwrap().into_sections();
    sections.positions.to_mut()[0] = [-9.0; 3];
    folder.write("moved.bxw", Blob::new(sections).unwrap().to_bytes());
    folder.run("inspect moved.bxw").succeeds();
    folder.run("inspect moved.bxw --verify").exits(1).saying("moved.bxw").saying("box");
}

#[test]
fn leaves_and_sections_are_counted() {
    let folder = Folder::with_square();
    folder.run("bake square.obj -o apart.bxw --max-leaf 1 --quality balanced").succeeds();
    let report = folder.inspect("apart.bxw");
    assert_eq!(report["leaves_by_depth"], json!([0, 2]));
    assert_eq!(report["leaves_by_size"], json!([0, 2]));
    assert_eq!(report["sections"]["NODE"], 3 * 32);
    assert_eq!(folder.inspect("square.bxw")["leaves_by_size"], json!([0, 0, 1]));
    let text = folder.run("inspect apart.bxw").succeeds().stdout;
    assert!(text.contains("2 ####") && text.contains("96 bytes"), "{text}");
}

#[test]
fn an_applications_sections_are_listed_as_text() {
    let folder = Folder::with_square();
    let blob = boxwood::Blob::open_copy(&folder.read("square.bxw")).unwrap();
    let blob = blob.with_app_section(b"mine", b"hello").unwrap();
    blob.with_app_section(b"\x1b[2J", b"").unwrap().save(folder.path("a.bxw")).unwrap();
    let wanted =
        serde_json::json!([{ "tag": "mine", "bytes": 5 }, { "tag": r"\x1b[2J", "bytes": 0 }]);
    assert_eq!(folder.inspect("a.bxw")["app_sections"], wanted);
    let text = folder.run("inspect a.bxw").succeeds().stdout;
    assert!(text.contains("mine") && !text.contains('\x1b'), "{text}");
}

#[test]
fn holes_repeats_and_flips_are_counted() {
    let folder = Folder::new();
    let whole = brick([0.0; 3]);
    let damaged = whole.replace("f 5 6 8 7", "f 2 6 8 4").replace("f 1 2 6 5", "f 1 5 6 2");
    for (mesh, flag, expected, text) in [
        (&whole, "", json!([true, 0, 0, 0]), "yes"),
        (&damaged, "", json!([false, 4, 2, 2]), "no; holes in 1 object"),
        (&whole, "--no-geometry", json!([null, null, null, null]), "left out"),
    ] {
        folder.write("a.obj", mesh).run(&format!("bake a.obj -o a.bxw {flag}")).succeeds();
        let report = folder.run("inspect a.bxw --json").succeeds().stdout;
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        assert_eq!(
            json!(
                ["closed", "open_edges", "repeated_faces", "flipped_faces"].map(|key| &report[key])
            ),
            expected
        );
        assert!(folder.run("inspect a.bxw").succeeds().stdout.contains(text));
    }
}
