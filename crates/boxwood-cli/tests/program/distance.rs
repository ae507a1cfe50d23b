use crate::common::{Folder, brick, npy};
use boxwood::Hit;
use glam::DVec3;

/// Where the brick is, in map coordinates that `f32` cannot hold.
const CORNER: [f64; 3] = [500_000.123, 5_400_000.456, 80.0];
const MEASURE: &str = "distance brick.bxw --points points.npy -o out.npy";

fn with_brick() -> Folder {
    let folder = Folder::new();
    folder.write("brick.obj", brick(CORNER)).run("bake brick.obj -o brick.bxw").succeeds();
    folder
}

fn signed_distance(point: DVec3) -> f64 {
    let half = DVec3::new(2.0, 1.0, 0.5);
    let beyond = (point - DVec3::from(CORNER) - half).abs() - half;
    beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
}

#[test]
fn points_get_their_distances_and_a_bad_one_harms_no_other() {
    let folder = with_brick();
    let points =
        [[1.0, 1.0, 0.125], [f64::NAN, 0.0, 0.0], [7.0, 6.0, 0.5], [0.0, f64::INFINITY, 0.0]];
    let points = points.map(|point| (DVec3::from(point) + DVec3::from(CORNER)).to_array());
    folder.write("points.npy", npy("<f8", false, "(2, 2, 3)", bytemuck::cast_slice(&points)));
    for device in ["cpu", "gpu"] {
        for (flags, expected) in [
            ("", [0.125, 5.0]),
            ("--signed", [-0.125, 5.0]),
            ("--signed --radius 0.1", [-f32::INFINITY, f32::INFINITY]),
        ] {
            let run = folder.run(&format!("{MEASURE} --device {device} {flags}")).succeeds();
            run.saying("2 points with a NaN or an infinity got no answer, first in row 1");
            let hits = folder.records("out.npy", "distance");
            assert_eq!([hits[1], hits[3]], [Hit::MISS; 2]);
            for (hit, t) in [hits[0], hits[2]].into_iter().zip(expected) {
                assert!(hit.t == t || (hit.t - t).abs() < 1e-5, "{device} {flags}: {hit:?}");
            }
            assert!(expected[0].is_infinite() || [8, 9].contains(&hits[0].triangle));
        }
    }
}

#[test]
fn a_grid_is_where_its_summary_says_and_a_slice_shows_the_inside() {
    let folder = with_brick();
    let run = folder
        .run("distance brick.bxw --grid 23 -o volume.npy --signed --slice cut.png --device cpu")
        .succeeds();
    let (origin, spacing) =
        run.stdout.split_once("origin ").unwrap().1.split_once(", spacing ").unwrap();
    let origin = DVec3::from(serde_json::from_str::<[f64; 3]>(origin).unwrap());
    let spacing: f64 = spacing.lines().next().unwrap().parse().unwrap();
    let bytes = folder.read("volume.npy");
    let volume = npyz::NpyFile::new(&bytes[..]).unwrap();
    let &[23, rows @ 13..=14, columns @ 8..=9] = volume.shape() else {
        panic!("{:?}", volume.shape())
    };
    for (at, distance) in (0..).zip(volume.into_vec::<f32>().unwrap()) {
        let index = glam::U64Vec3::new(at / columns / rows, at / columns % rows, at % columns);
        assert!(
            (f64::from(distance) - signed_distance(origin + index.as_dvec3() * spacing)).abs()
                < 1e-5,
            "{index}"
        );
    }

    let is_blue = |[red, _, blue]: [u8; 3]| blue > red;
    let picture = folder.image("cut.png");
    assert!(
        picture.size[0] == 800 && is_blue(picture.at(400, 200)) && !is_blue(picture.at(9, 200))
    );
    folder
        .run("distance brick.bxw --signed --slice cut.png --axis y --at 5400002.6 --device cpu")
        .succeeds();
    assert!(!folder.image("cut.png").pixels.into_iter().any(is_blue));
}

#[test]
fn bad_input_and_usage_are_refused_with_the_cause() {
    let folder = with_brick();
    folder.write("points.npy", npy("<f4", false, "(3, 2)", &[0; 24]));
    folder.run(MEASURE).exits(1).saying("points.npy").saying("its last side must be 3 (x, y, z)");
    folder.write("points.npy", npy("<f4", false, "(3, 3)", &[0; 24]));
    folder.run(MEASURE).exits(1).saying("cut short; with 3 points");
    folder
        .run("distance brick.bxw --points points.npy -o points.npy")
        .exits(1)
        .saying("also an input");
    for flags in [
        "",
        "--grid 8",
        "--grid 1 -o a.npy",
        "--slice a.png -o a.npy",
        "--grid 8 -o a --slice ./a",
        "--grid 8 --points points.npy -o a.npy",
        "--slice a.png --radius -1",
    ] {
        folder.run(&format!("distance brick.bxw {flags}")).exits(2);
    }
    boxwood::Blob::default().save(folder.path("empty.bxw")).unwrap();
    folder
        .run("distance empty.bxw --grid 8 -o out.npy --device cpu")
        .exits(1)
        .saying("the scene is empty");
    assert_eq!(folder.names(), ["brick.bxw", "brick.obj", "empty.bxw", "points.npy"]);
}
