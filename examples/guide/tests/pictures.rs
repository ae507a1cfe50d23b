//! The guide's programs run in turn, and draw what it says.

use hello_boxwood::SIZE;
use std::fs::{self, File};
use std::io::BufReader;
use std::process::Command;

#[test]
fn each_program_draws_its_picture() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(concat!(env!("OUT_DIR"), "/scene.obj"), folder.path().join("scene.obj")).unwrap();
    // Returns the sky, the pyramid's left and right faces, and the floor to its left and right.
    let run = |program: &str, picture: &str| {
        assert!(Command::new(program).current_dir(&folder).status().unwrap().success());
        let file = BufReader::new(File::open(folder.path().join(picture)).unwrap());
        let mut pixels = vec![0; SIZE * SIZE];
        png::Decoder::new(file).read_info().unwrap().next_frame(&mut pixels).unwrap();
        [(128, 10), (115, 140), (141, 140), (72, 162), (200, 162)]
            .map(|(x, y)| pixels[y * SIZE + x])
    };

    let [sky, left, right, floor, _] = run(env!("CARGO_BIN_EXE_hello-boxwood"), "first.png");
    assert!(sky == 0 && 0 < left && left < right && floor == 204, "{left} {right} {floor}");

    let [sky, pyramid, _, floor, _] = run(env!("CARGO_BIN_EXE_buffers"), "depth.png");
    let floor_t = 2.5 / (162.5 / 256.0 - 0.5 + 0.4);
    assert_eq!([sky, floor], [0, (255.0 * (1.0 - floor_t / 10.0)) as u8]);
    assert!(pyramid > floor);

    let [sky, left, right, shadow, lit] = run(env!("CARGO_BIN_EXE_shadows"), "shadows.png");
    assert!(sky == 0 && left < right && shadow == 76 && lit > 190, "{left} {right} {shadow} {lit}");
}

#[test]
fn the_guide_adds_every_dependency() {
    let guide = include_str!("../../../docs/guide.md");
    let added: Vec<_> = guide.lines().filter_map(|line| line.strip_prefix("cargo add ")).collect();
    let (_, manifest) = include_str!("../Cargo.toml").split_once("[dependencies]").unwrap();
    for line in manifest.lines().skip(1).take_while(|line| !line.is_empty()) {
        let name = line.split('.').next();
        assert!(added.join(" ").split(' ').any(|word| Some(word) == name), "{line}");
    }
}
