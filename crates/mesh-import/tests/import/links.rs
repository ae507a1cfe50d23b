//! A mesh file links only to files in or below its own folder.

use std::cell::Cell;

use mesh_import::{Cause, Options, import_bytes, import_with_links};
use serde_json::json;

use crate::common::{Folder, options};
use crate::gltf_sample::Sample;

fn allowing() -> Options {
    options(|it| it.allow_outside_links = true)
}

#[track_caller]
fn assert_needs_the_option(folder: &Folder, uri: &str) {
    let text = Sample::triangle().linking(uri);
    let error = folder.import("up/a.gltf", &text).unwrap_err();
    assert!(matches!(error.cause, Cause::OutsideFolder { .. }), "{error}");
    assert!(error.to_string().contains("allow_outside_links"));
    folder.import_with("up/a.gltf", &text, &allowing()).unwrap();
}

fn folder() -> Folder {
    let folder = Folder::new();
    for name in ["private", "up2/private", "up/own", "up/below/own"] {
        folder.write(name, Sample::triangle().data);
    }
    folder
}

#[test]
fn no_spelling_leads_out_of_the_folder() {
    let folder = folder();
    let absolute = folder.path().join("private").display().to_string();
    for uri in [
        "../private",
        "%2e%2e%2fprivate",
        r"..\private",
        "below/../../private",
        "../up2/private",
        &absolute,
    ] {
        assert_needs_the_option(&folder, uri);
    }
    let absent = folder.import("up/a.gltf", Sample::triangle().linking("../absent")).unwrap_err();
    assert!(matches!(absent.cause, Cause::OutsideFolder { .. }));

    let absolute = folder.path().join("up/own").display().to_string();
    for uri in ["own", "below/own", r"below\..\own", "../up/own", &absolute] {
        folder.import("up/a.gltf", Sample::triangle().linking(uri)).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn symbolic_links_count_as_what_they_lead_to() {
    let folder = folder();
    for (target, link) in
        [("../private", "up/file"), ("..", "up/top"), ("own", "up/near"), ("up", "alias")]
    {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    assert_needs_the_option(&folder, "file");
    assert_needs_the_option(&folder, "top/private");
    folder.import("alias/a.gltf", Sample::triangle().linking("near")).unwrap();
}

#[test]
fn a_library_outside_is_a_warning() {
    let folder = Folder::new();
    folder.write("a.mtl", "newmtl a\nKd 1 0 0\n");
    let text = "mtllib ../a.mtl\nv 0 0 0\nusemtl a\nf 1 1 1\n";
    let scene = folder.import("up/a.obj", text).unwrap();
    assert_eq!(scene.materials[0].base_color[0], 0.8);
    assert!(scene.warnings[0].to_string().contains("allow_outside_links"));
    assert_eq!(
        folder.import_with("up/a.obj", text, &allowing()).unwrap().materials[0].base_color[0],
        1.0
    );
}

#[test]
fn a_caller_is_asked_for_nothing_outside_and_for_each_file_once() {
    let mut sample = Sample::triangle();
    let asked = Cell::new(0);
    let data = sample.data.clone();
    let give = |_: &str| {
        asked.set(asked.get() + 1);
        Some(data.clone())
    };
    for uri in ["../a.bin", "/a.bin", "C:/a.bin", "b/../../a.bin"] {
        let error =
            import_bytes("a.gltf", sample.linking(uri).as_bytes(), &Options::default(), give);
        assert!(matches!(error.unwrap_err().cause, Cause::OutsideFolder { .. }), "{uri}");
    }
    sample.primitive()["attributes"]["NORMAL"] = sample.floats(&[[0.0; 3]; 3]).into();
    sample.json["bufferViews"][1] = json!({ "buffer": 1, "byteLength": 36 });
    sample.json["buffers"] = json!([{ "byteLength": 36 }, { "byteLength": 36, "uri": "./a.bin" }]);
    let scene =
        import_bytes("a.gltf", sample.linking("a.bin").as_bytes(), &Options::default(), give);
    assert!(scene.unwrap().meshes[0].normals.is_some());
    assert_eq!(asked.get(), 1);
}

#[test]
fn every_linked_file_is_listed_even_if_it_is_not_read() {
    let folder = folder();
    let mut sample = Sample::triangle();
    sample.push("buffers", json!({ "byteLength": 1, "uri": "dance%201.bin" }));
    sample.json["images"] =
        json!([{ "uri": "bark.png" }, { "uri": "data:," }, { "bufferView": 0 }]);
    folder.write("up/a.gltf", sample.linking("own"));
    folder.write("up/a.obj", "mtllib below/a.mtl\nv 0 0 0\nusemtl a\nf 1 1 1\n");
    folder.write(
        "up/below/a.mtl",
        "newmtl a\nmap_Kd bark.png\nbump -bm 2 n.png\nnewmtl b\nmap_d d.png",
    );
    let up = folder.path().join("up");
    for (name, wanted) in [
        ("a.gltf", &["bark.png", "dance 1.bin", "own"][..]),
        ("a.obj", &["below/a.mtl", "below/bark.png", "below/d.png", "below/n.png"]),
    ] {
        let (_, links) = import_with_links(up.join(name), &Options::default()).unwrap();
        assert_eq!(links, wanted.iter().map(|name| up.join(name)).collect::<Vec<_>>());
    }
}
