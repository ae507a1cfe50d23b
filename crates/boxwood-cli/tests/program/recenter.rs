use crate::common::{Folder, SQUARE, npy};
use serde_json::json;

/// `SQUARE` around (500000.1, 5400000.1, 0.1).
const FAR: &str = "v 499999.1 5399999.1 0.1\nv 500001.1 5399999.1 0.1\n\
                   v 500001.1 5400001.1 0.1\nv 499999.1 5400001.1 0.1\nf 1 2 3\nf 1 3 4\n";

/// With `far.bxw`, which is recentred, and `plain.bxw`, which is not.
fn baked() -> Folder {
    let folder = Folder::new();
    for flags in ["-o far.bxw --recenter", "-o plain.bxw"] {
        let run = folder.write("far.obj", FAR).run(&format!("bake far.obj {flags}")).succeeds();
        assert!(!run.stderr.contains("warning"), "{run:#?}");
    }
    folder
}

#[test]
fn without_its_geometry_a_far_mesh_is_told_of_the_flag() {
    let run = Folder::new().write("far.obj", FAR).run("bake far.obj -o far.bxw --no-geometry");
    run.succeeds().saying("warning: far.obj: coordinates reach 5.4e6").saying("--recenter");
}

#[test]
fn inspect_gives_the_resolution_for_each_kind_of_ray() {
    let folder = baked();
    let report = folder.inspect("plain.bxw");
    let fine = f64::from(f32::EPSILON);
    assert_eq!(report["origin"], json!([0.0, 0.0, 0.0]));
    assert_eq!([&report["resolution"], &report["local_resolution"]], [fine, 0.5]);
    assert_eq!(report["bounds"], folder.inspect("far.bxw")["bounds"]);
    let text = folder.run("inspect plain.bxw").succeeds().stdout;
    assert!(text.contains("1.2e-7 for 64-bit rays, 5.0e-1 for 32-bit ones"), "{text}");
}

#[test]
fn inspect_shows_the_origin_and_bounds_in_the_world() {
    let folder = baked();
    let report = folder.inspect("far.bxw");
    assert_eq!(report["origin"], json!([500_000.0, 5_400_000.0, 0.0]));
    for (key, y) in [("bounds", 5_400_001.1), ("local_bounds", 1.1)] {
        assert!((report[key][1][1].as_f64().unwrap() - y).abs() < 1e-6, "{report}");
    }
    let text = folder.run("inspect far.bxw").succeeds().stdout;
    assert!(text.contains("[500000.0, 5400000.0, 0.0]") && text.contains("in the world"), "{text}");
}

#[test]
fn rays_are_in_the_world_and_keep_their_precision() {
    let folder = baked();
    let ray = |y: f64| [500_000.6, y, 3.1, 0.0, 0.0, 0.0, -1.0, 9.0];
    let rays = [ray(5_399_999.101), ray(5_399_999.099)];
    let by_column: Vec<_> = (0..8).flat_map(|column| rays.map(|ray| ray[column])).collect();
    for (blob, fortran, values) in
        [("far", false, rays.as_flattened()), ("plain", true, &by_column)]
    {
        folder.write("rays.npy", npy("<f8", fortran, "(2, 8)", bytemuck::cast_slice(values)));
        folder
            .run(&format!("trace {blob}.bxw --rays rays.npy -o hits.npy --device cpu"))
            .succeeds();
        let hits = folder.hits("hits.npy");
        assert!((hits[0].t - 3.0).abs() < 1e-6 && (hits[0].v - 0.0005).abs() < 1e-6, "{hits:?}");
        assert!(!hits[1].is_hit());
    }
}

#[test]
fn cameras_are_in_the_world() {
    let folder = baked();
    let render = |arguments: &str| {
        let flags = "-o out.png --mode normals --size 64x64 --device cpu";
        folder.run(&format!("render {arguments} {flags}")).succeeds();
        folder.image("out.png")
    };
    folder.write("near.obj", SQUARE);
    let near = render("near.obj --eye 0.3,0.3,4 --target 0.3,0,0");
    let camera = "--eye 500000.4,5400000.4,4.1 --target 500000.4,5400000.1,0.1";
    for scene in ["far.bxw", "plain.bxw", "far.obj", "far.obj --recenter"] {
        assert!(render(&format!("{scene} {camera}")).difference(&near) < 0.1, "{scene}");
    }
    folder.run("render far.bxw --recenter -o out.png").exits(2).saying("is for a mesh");
}

#[test]
fn a_mesh_too_wide_for_any_pivot_is_warned_of() {
    let folder = Folder::new();
    let text = crate::common::row_of_triangles(9) + "v 5e6 0 0\nv 5e6 9 0\nv 5e6 0 9\nf -3 -2 -1\n";
    folder.write("a.obj", text).run("bake a.obj -o a.bxw").succeeds().saying("steps of 5.0e-1");
}
