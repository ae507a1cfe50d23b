use crate::common::Folder;

/// A red floor, and above it a pane of glass and a blue tile, all in one object.
const ROOM: &str = "mtllib room.mtl
v -4 0 -4\nv -4 0 4\nv 4 0 4\nv 4 0 -4\nusemtl red\nf 1 2 3 4
v -3 1 -1\nv -3 1 1\nv -1 1 1\nv -1 1 -1\nusemtl glass\nf 5 6 7 8
v 1 1 -1\nv 1 1 1\nv 3 1 1\nv 3 1 -1\nusemtl blue\nf 9 10 11 12
";
const MATERIALS: &str =
    "newmtl red\nKd 0.8 0.1 0.1\nnewmtl glass\nKd 0 1 0\nd 0.3\nnewmtl blue\nKd 0.1 0.1 0.8\n";
/// From far above, at 10 pixels a unit.
const ABOVE: &str = "view room.obj --size 100x100 --eye 0,100,1 --target 0,0,0 --fov 5.725";

fn room() -> Folder {
    let folder = Folder::new();
    folder.write("room.obj", ROOM).write("room.mtl", MATERIALS);
    folder
}

#[test]
fn a_frame_has_colours_glass_and_shadows_on_every_kernel() {
    let folder = room();
    for kernel in boxwood::Kernel::ALL {
        folder.run(&format!("{ABOVE} --kernel {kernel} --screenshot out.png")).succeeds();
        let image = folder.image("out.png");
        let [floor, glass, tile, behind_glass, behind_tile] =
            [(50, 80), (30, 50), (70, 50), (42, 46), (82, 46)].map(|(x, y)| image.at(x, y));
        assert!(
            floor[0] > 200 && floor[2] < 120 && tile[2] > 200 && tile[0] < 120,
            "{floor:?} {tile:?}"
        );
        assert!(glass[1] > floor[1] + 30 && glass[0] > 150, "{glass:?}");
        assert!(
            behind_glass[0] == floor[0] && behind_tile[0] < floor[0] - 30,
            "{behind_glass:?} {behind_tile:?}"
        );
    }
}

#[test]
fn surfaces_a_ten_thousandth_of_their_distance_apart_keep_their_order() {
    let folder = room();
    folder.write("room.obj", ROOM.replace(" 1 -1\n", " 0.01 -1\n").replace(" 1 1\n", " 0.01 1\n"));
    folder.run(&format!("{ABOVE} --screenshot out.png")).succeeds();
    let image = folder.image("out.png");
    for (x, y) in (62..78).flat_map(|x| (42..58).map(move |y| (x, y))) {
        let [tile, glass] = [image.at(x, y), image.at(x - 40, y)];
        assert!(tile[2] > 200 && glass[1] > image.at(50, 80)[1] + 30, "{tile:?} {glass:?}");
    }
}

#[test]
fn a_pick_names_the_object_the_triangle_and_the_distance() {
    let folder = room();
    let picked = folder.run_without_gpu(&format!("{ABOVE} --pick 75,44")).succeeds().stdout;
    assert!(
        picked.contains("object    0")
            && picked.contains("triangle  5")
            && picked.contains("distance  99.0"),
        "{picked}"
    );
    assert_eq!(folder.run(&format!("{ABOVE} --pick 1,1")).succeeds().stdout, "nothing is there\n");
    folder.run(&format!("{ABOVE} --pick 100,1")).exits(2);
}

#[test]
fn switches_change_the_counters_and_not_the_picture() {
    let folder = Folder::new();
    let frame = |flags: &str| {
        let words = format!(
            "view --size 160x90 --eye 0,14,30 --target 8,0,8 --frames 2 --screenshot out.png{flags}"
        );
        let table = folder.run(&words).succeeds().stdout;
        let number = |row: &str| -> u32 {
            let rest = table.lines().find_map(|line| line.strip_prefix(row)).unwrap();
            rest.split_whitespace().next().unwrap().replace(',', "").parse().unwrap()
        };
        (folder.image("out.png"), ["visible", "material groups", "draws"].map(number))
    };
    let (picture, [visible, materials, draws]) = frame("");
    let (plain, [all, _, single]) = frame(" --no-instancing --no-culling");
    let (unsorted, [_, scattered, _]) = frame(" --no-sorting");
    assert!(
        all == 2000
            && single == 2000
            && visible < 1500
            && 2 * draws < visible
            && scattered > 2 * materials
    );
    assert!(
        picture.colors() > 500
            && picture.difference(&plain) == 0.0
            && picture.difference(&unsorted) < 0.5
    );
    for flag in [" --heat", " --boxes 8", " --panel"] {
        assert!(picture.difference(&frame(flag).0) > 1.0, "{flag}");
    }
}

#[test]
fn an_empty_scene_draws_and_what_is_lacking_is_named() {
    let folder = room();
    folder
        .write("empty.obj", "# nothing\n")
        .run("view empty.obj --size 9x9 --boxes 1 --screenshot out.png")
        .succeeds();
    folder.run_without_gpu("view room.obj --frames 1").exits(1).saying("no adapter");
    #[cfg(target_os = "linux")]
    {
        let output = folder
            .command("view room.obj")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .output();
        crate::common::Run::from(output.unwrap()).exits(1).saying("no display");
    }
}
