use crate::common::{Folder, SQUARE, row_of_triangles};
use serde_json::json;

#[test]
fn bytes_are_the_same_on_any_number_of_threads() {
    let folder = Folder::new();
    folder.write("row.obj", row_of_triangles(20_000));
    folder.run("bake row.obj -o one.bxw --threads 1").succeeds();
    folder.run("bake row.obj -o five.bxw --threads 5").succeeds();
    assert!(folder.read("one.bxw") == folder.read("five.bxw"));
}

#[test]
fn depth_and_leaf_limits_hold_at_every_quality() {
    let folder = Folder::new();
    folder.write("row.obj", row_of_triangles(1000));
    for quality in ["fast", "balanced", "best"] {
        let bake =
            format!("bake row.obj -o row.bxw --quality {quality} --max-depth 8 --max-leaf 4");
        folder.run(&bake).succeeds();
        let report = folder.inspect("row.bxw");
        assert_eq!([&report["max_depth"], &report["max_leaf"]], [8, 4]);
    }
}

#[test]
fn a_depth_cap_too_small_names_one_that_works() {
    let folder = Folder::new();
    folder.write("row.obj", row_of_triangles(1000));
    folder.run("bake row.obj -o row.bxw --max-depth 3").exits(1).saying(
        "error: row.obj: 1,000 triangles do not fit 3 levels with leaves of 8; use --max-depth 7 or more",
    );
    folder.run("bake row.obj -o row.bxw --max-depth 7").succeeds();
}

#[test]
fn bad_flag_values_are_usage_errors() {
    let folder = Folder::with_square();
    for flags in [
        "--max-depth 65",
        "--max-leaf 0",
        "--max-leaf 256",
        "--threads 0",
        "--quality superb",
        "--flatten --keep-objects",
    ] {
        let flag = flags.split(' ').next().unwrap();
        folder.run(&format!("bake square.obj -o out.bxw {flags}")).exits(2).saying(flag);
    }
}

#[test]
fn flags_decide_which_objects_are_merged() {
    let folder = Folder::new();
    let is_flat = |flags: &str| {
        folder.run(&format!("bake scene.gltf -o scene.bxw {flags}")).succeeds();
        boxwood::Blob::open_copy(&folder.read("scene.bxw")).unwrap().top_level().is_none()
    };
    folder.write_gltf(vec![json!({ "translation": [5, 0, 0] })]);
    assert!(is_flat("") && !is_flat("--keep-objects"));
    folder.write_gltf(vec![json!({ "translation": [5, 0, 0] }), json!({})]);
    assert!(!is_flat("") && is_flat("--flatten"));
}

#[test]
fn a_blob_without_geometry_can_be_inspected_but_not_drawn() {
    let folder = Folder::with_square();
    folder.run("bake square.obj -o bare.bxw --no-geometry").succeeds();
    assert_eq!(folder.inspect("bare.bxw")["geometry"], false);
    folder.run("render bare.bxw -o out.png").exits(1).saying("bare.bxw").saying("--no-geometry");
}

#[test]
fn what_will_not_trace_as_it_looks_is_reported() {
    let folder = Folder::new();
    let bake = |obj: &str| folder.write("a.obj", obj).run("bake a.obj -o a.bxw").succeeds();
    assert_eq!(bake(SQUARE).stderr, "");
    bake(&format!("{SQUARE}f 1 1 2\nf 3 3 3\n")).saying("a.obj: 2 triangles with zero area");
    bake(&format!("{SQUARE}l 1 2\n")).saying("points and lines were left out");
    bake(&SQUARE.replace("1 0\n", "1e15 0\n")).saying("coordinates reach 1.0e15");
    bake("v 0 0 0\nv 1e-16 0 0\nv 0 1e-16 0\nf 1 2 3\n").saying("the scene is 1.0e-16 across");
    bake("# nothing\n").saying("there are no triangles");

    let tiny = "v 5000000.01 0 0\nv 5000000.02 0 1\nv 5000000.03 0 0\nf 5 6 7\n";
    bake(&format!("{SQUARE}{tiny}f 1 1 2\n")).saying("rounding to 32 bits collapsed 1 triangle,");

    let scaled = |name: &str, scale: [u8; 3]| json!({ "name": name, "scale": scale });
    folder.write_gltf(vec![scaled("flat", [1, 1, 0]), scaled("gone", [1, 0, 0])]);
    let run = folder.run("bake scene.gltf -o a.bxw").succeeds();
    run.saying("1 object with a singular transform will never be hit: 1 \"gone\"");
}

#[test]
fn a_broken_mesh_is_named_with_the_place_and_the_cause() {
    let folder = Folder::new();
    folder.write("a.obj", format!("{SQUARE}f 1 2 9\n"));
    folder.run("bake a.obj -o a.bxw").exits(1).saying("a.obj:7: face uses vertex 9");
    assert_eq!(folder.names(), ["a.obj"]);
}

#[test]
fn the_flags_that_lift_the_importers_limits_are_named_and_work() {
    let folder = Folder::new();
    folder.write_gltf(vec![serde_json::json!({}); 10_000]);
    let text = String::from_utf8(folder.read("scene.gltf")).unwrap();
    std::fs::create_dir(folder.path("up")).unwrap();
    folder.write("up/a.gltf", text.replace("scene.bin", "../scene.bin"));
    folder.run("bake up/a.gltf -o a.bxw").exits(1).saying("use --allow-outside-links");
    folder.run("bake up/a.gltf -o a.bxw --allow-outside-links").succeeds();
    folder.run("bake scene.gltf -o a.bxw --memory-limit 1").exits(1).saying("raise --memory-limit");
    folder.run("bake scene.gltf -o a.bxw --memory-limit 9").succeeds();
}

#[test]
fn hidden_objects_keep_their_numbers_and_need_no_top_level() {
    let folder = Folder::new();
    let hidden =
        serde_json::json!({ "extensions": { "KHR_node_visibility": { "visible": false } } });
    folder.write_gltf(vec![hidden.clone(), hidden, serde_json::json!({ "name": "shown" })]);
    let run = folder.run("bake scene.gltf -o a.bxw").succeeds();
    let report = folder.inspect("a.bxw");
    assert_eq!([&report["triangles"], &report["meshes"], &report["nodes"]], [1, 1, 1]);
    assert_eq!((&report["names"][2], &*run.stderr), (&"shown".into(), ""));
}

#[test]
fn the_default_quality_is_best_unless_the_mesh_is_to_deform() {
    let folder = Folder::with_square();
    let bake = |flags: &str| {
        folder.run(&format!("bake square.obj -o out.bxw --max-leaf 1 {flags}")).succeeds();
        folder.read("out.bxw")
    };
    assert!(bake("") == bake("--quality best") && bake("") != bake("--quality balanced"));
    assert!(bake("--deformable") == bake("--deformable --quality balanced"));
}
