use crate::common::{Folder, Image, SQUARE, row_of_triangles};

const BLACK: [u8; 3] = [0; 3];

fn render(folder: &Folder, arguments: &str) -> Image {
    folder.run_without_gpu(&format!("render -o out.png {arguments}")).succeeds();
    folder.image("out.png")
}

/// An OBJ file of boxes, each given by two corners.
fn boxes(boxes: &[[[f64; 3]; 2]], scale: f64) -> String {
    let faces = "f -8 -7 -5 -6\nf -4 -3 -1 -2\nf -8 -7 -3 -4\nf -6 -5 -1 -2\nf -8 -6 -2 -4\nf -7 -5 -1 -3\n";
    let one = |ends: &[[f64; 3]; 2]| {
        let corners = (0..8).map(|corner| {
            let [x, y, z] = [0, 1, 2].map(|axis| ends[corner >> axis & 1][axis] * scale);
            format!("v {x:e} {y:e} {z:e}\n")
        });
        corners.collect::<String>() + faces
    };
    boxes.iter().map(one).collect()
}

const BLOCK_ON_FLOOR: [[[f64; 3]; 2]; 2] =
    [[[-4.0, -0.1, -4.0], [4.0, 0.0, 4.0]], [[-1.0, 0.0, -1.0], [1.0, 2.0, 1.0]]];

#[test]
fn with_no_camera_the_whole_scene_is_in_view() {
    let folder = Folder::new();
    folder.write("a.obj", boxes(&[[[100.0, -50.0, 7.0], [103.0, -48.0, 8.0]]], 1.0));
    for flags in ["--size 90x30", "--size 30x90", "--size 60x60 --fov 120 --up 0,0,1"] {
        let image = render(&folder, &format!("a.obj --mode normals {flags}"));
        let [width, height] = image.size;
        let edge = (0..width).flat_map(|x| [(x, 0), (x, height - 1)]);
        let mut edge = edge.chain((0..height).flat_map(|y| [(0, y), (width - 1, y)]));
        assert!(edge.all(|(x, y)| image.at(x, y) == BLACK), "{flags}");
        assert!(image.pixels.iter().filter(|&&pixel| pixel != BLACK).count() > 200, "{flags}");
    }
}

#[test]
fn the_camera_is_where_it_is_told_and_normals_face_it() {
    let folder = Folder::with_square();
    let camera = "--eye -1,-1,-2 --target -1,-1,0 --fov 90";
    let image = render(&folder, &format!("square.bxw --mode normals --size 600x600 {camera}"));
    // From behind, +x is to the left. The square fills the top left quarter exactly.
    for (at, &pixel) in image.pixels.iter().enumerate() {
        let on_square = at % 600 < 300 && at / 600 < 300;
        assert_eq!(pixel, if on_square { [128, 128, 0] } else { BLACK }, "pixel {at}");
    }
}

#[test]
fn depth_is_lightest_where_nearest() {
    let folder = Folder::new();
    folder.write("a.obj", boxes(&BLOCK_ON_FLOOR, 1.0));
    let image = render(&folder, "a.obj --mode depth --size 33x33 --eye 0,20,0 --target 0,0,0");
    let [block, floor, beyond] = [16, 22, 32].map(|x| image.at(x, 16)[0]);
    assert!(block == 255 && floor < 200 && floor > 0 && beyond == 0, "{block} {floor} {beyond}");
}

#[test]
fn shadows_fall_away_from_the_sun() {
    let folder = Folder::new();
    folder.write("a.obj", boxes(&BLOCK_ON_FLOOR, 1.0));
    let image = render(&folder, "a.obj --size 33x33 --eye 0,20,0 --target 0,0,0 --sun -1,1,0");
    assert!(image.at(11, 16)[0] > image.at(21, 16)[0] + 50);
}

#[test]
fn a_closed_room_is_lit_and_darker_in_its_corners() {
    let folder = Folder::new();
    folder.write("a.obj", boxes(&[[[-1.0; 3], [1.0; 3]]], 1.0));
    let image = render(&folder, "a.obj --size 33x33 --eye 0,0,0.9 --target 0,0,-1 --fov 56");
    let [middle, corner] = [image.at(16, 16)[1], image.at(1, 1)[1]];
    assert!(middle > 120 && corner + 15 < middle, "{middle} {corner}");
}

#[test]
fn shading_is_the_same_at_any_scale_and_on_the_gpu() {
    let folder = Folder::new();
    let at_scale =
        |scale| render(folder.write("a.obj", boxes(&BLOCK_ON_FLOOR, scale)), "a.obj --size 64x48");
    let [tiny, huge, plain] = [1e-11, 1e11, 1.0].map(at_scale);
    folder.run("render a.obj -o gpu.png --size 64x48 --device gpu").succeeds();
    for other in [tiny, huge, folder.image("gpu.png")] {
        assert!(plain.difference(&other) < 0.5);
    }
}

#[test]
fn a_mesh_has_its_colours_and_a_blob_is_clay() {
    let folder = Folder::new();
    folder.write("a.mtl", "newmtl sea\nKd 0.02 0.02 0.8\n");
    folder.write("a.obj", format!("mtllib a.mtl\nusemtl sea\n{SQUARE}"));
    folder.run("bake a.obj -o a.baked").succeeds();
    let [red, _, blue] = render(&folder, "a.obj --size 9x9").at(4, 4);
    assert!(blue / 2 > red);
    let [red, _, blue] = render(&folder, "a.baked --size 9x9").at(4, 4);
    assert!(red > blue);
}

#[test]
fn heat_shows_where_the_work_is_and_has_a_scale() {
    let folder = Folder::new();
    folder.write("a.obj", row_of_triangles(8));
    for device in ["cpu", "gpu"] {
        let arguments = "--mode heat --size 300x200 --eye 4.2,0.5,9 --target 4.2,0.5,0";
        folder.run(&format!("render a.obj -o out.png {arguments} --device {device}")).succeeds();
        let image = folder.image("out.png");
        assert!(image.at(150, 100)[0] > image.at(150, 10)[0], "{device}");
        let corner = (163..200).flat_map(|y| (0..152).map(move |x| (x, y)));
        let legend =
            Image { size: [152, 37], pixels: corner.map(|(x, y)| image.at(x, y)).collect() };
        let lettering = legend.pixels.iter().filter(|&&pixel| pixel == [255; 3]).count();
        assert!(legend.colors() > 100 && lettering > 300, "{device}");
    }
}

#[test]
fn an_empty_view_is_drawn_with_a_warning() {
    let folder = Folder::new();
    folder.write("a.obj", "# nothing\n");
    for mode in ["shaded", "normals", "depth", "heat"] {
        let run =
            folder.run_without_gpu(&format!("render a.obj -o out.png --size 1x1 --mode {mode}"));
        run.succeeds().saying("warning: the camera sees");
        assert_eq!(folder.image("out.png").size, [1, 1]);
    }
}

#[test]
fn bad_flag_values_are_usage_errors() {
    let folder = Folder::with_square();
    for (flags, hint) in [
        ("--size 16385x10", "from 1 to 16384"),
        ("--size 0x10", "from 1 to 16384"),
        ("--size 100", "like 1280x720"),
        ("--eye 1,2", "three finite numbers"),
        ("--target 1,nan,2", "three finite numbers"),
        ("--eye 1,2,3 --target 1,2,3", "the same point"),
        ("--up 0,0,0", "cannot be zero"),
        ("--fov 180", "below 180"),
        ("--samples 0", "--samples"),
        ("--mode x-ray", "heat"),
    ] {
        folder.run(&format!("render square.bxw -o out.png {flags}")).exits(2).saying(hint);
    }
}

#[test]
fn a_picture_cannot_be_named_as_another_format() {
    Folder::with_square().run("render square.bxw -o out.JPG").exits(2).saying("written as PNG");
}
