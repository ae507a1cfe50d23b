//! The benchmark runs, its contenders agree, and its rows are the promised ones.

use serde_json::Value;
use std::process::Command;

#[test]
fn a_quick_run_has_every_row() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("figures.json");
    let output = Command::new(env!("CARGO_BIN_EXE_boxwood-bench"))
        .args(["--quick", "--json"])
        .arg(&path)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let rows: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();

    let tracers = "boxwood boxwood-balanced wide ordered workgroup stackless textbook";
    // Embree is optional, unless this variable says where it is.
    let embree = std::env::var_os("EMBREE_LIBRARY").map(|_| {
        [
            (
                "cpu",
                "straw",
                "primary bounce shadow",
                "embree embree-robust embree-high embree-packets",
                "M/s",
            ),
            ("build", "straw", "fast balanced best", "embree embree-binary", "ms"),
            ("distance-cpu", "straw", "near far", "embree", "M/s"),
            ("build", "straw", "ready", "embree", "ms"),
            ("dynamic", "straw", "cpu-move", "embree", "ms"),
        ]
    });
    let always = [
        ("trace", "straw", "primary bounce shadow", tracers, "Mrays/s"),
        (
            "trace-awkward",
            "straw",
            "shuffled aligned tilted invalid",
            "boxwood boxwood-grouped",
            "Mrays/s",
        ),
        ("cpu", "straw", "primary bounce shadow", "boxwood boxwood-single obvhs parry", "M/s"),
        ("cpu", "straw", "sphere-cast capsule-cast", "boxwood parry", "M/s"),
        ("distance", "straw", "near far near-signed far-signed", "boxwood", "M/s"),
        ("distance-cpu", "straw", "near far", "boxwood parry", "M/s"),
        ("inside", "closed", "ray inside inside-finer inside-x10", "boxwood", "ns"),
        ("inside-prepare", "straw", "prepare prepare-1t", "boxwood balanced", "ms"),
        ("load", "straw", "open rebuild copy floor unpack unpack-1t", "boxwood", "ms"),
        (
            "load",
            "straw",
            "first-ray-gpu first-ray-gpu-1t first-ray-cpu first-ray-cpu-1t",
            "boxwood",
            "ms",
        ),
        ("size", "straw", "flattened compact compact-best", "boxwood", "bytes/triangle"),
        ("build", "straw", "ready", "boxwood", "ms"),
        ("build", "straw", "fast balanced best fast-1t balanced-1t best-1t", "boxwood obvhs", "ms"),
        ("dynamic", "straw", "refit build cpu-refit stream cpu-move", "boxwood", "ms"),
        ("dynamic-cpu-trace", "straw", "primary bounce shadow", "boxwood baked", "Mrays/s"),
        ("import", "straw", "ply obj", "boxwood", "ms"),
        (
            "draw",
            "2000",
            "scratch changed drift scratch-frame changed-frame drift-frame",
            "boxwood std voracious radsort",
            "us",
        ),
        ("draw", "scree", "encode", "boxwood unsorted", "us"),
    ];
    for (suite, scene, workloads, contenders, unit) in
        always.into_iter().chain(embree.into_iter().flatten())
    {
        for (workload, contender) in
            workloads.split(' ').flat_map(|w| contenders.split(' ').map(move |c| (w, c)))
        {
            let key = [suite, scene, workload, contender, unit];
            let is_it = |row: &&Value| {
                ["suite", "scene", "workload", "contender", "unit"].map(|field| &row[field]) == key
            };
            assert!(
                rows.iter().find(is_it).is_some_and(|row| row["value"].as_f64() > Some(0.0)),
                "{key:?}"
            );
        }
    }
}
