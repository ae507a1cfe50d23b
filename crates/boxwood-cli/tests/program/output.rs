use crate::common::{Folder, Run, SQUARE};

#[test]
fn a_failure_leaves_the_old_file() {
    let folder = Folder::new();
    folder.write("broken.obj", "f 1 2 3\n").write("old", "precious");
    for command in ["bake broken.obj", "render broken.obj", "trace broken.obj --rays broken.obj"] {
        folder.run(&format!("{command} -o old")).exits(1);
        assert_eq!(folder.read("old"), b"precious");
        assert_eq!(folder.names(), ["broken.obj", "old"]);
    }
}

#[test]
fn a_bad_output_path_fails_before_the_input_is_read() {
    let folder = Folder::new();
    for command in ["bake absent.obj", "render absent.obj", "trace absent.bxw --rays absent.npy"] {
        for path in ["nowhere/out", ".", "new/"] {
            folder
                .run(&format!("{command} -o {path}"))
                .exits(1)
                .saying(&format!("cannot write {path}"));
        }
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::with_square();
    folder.run("bake square.obj -o ./square.obj").exits(1).saying("it is also an input");
    assert_eq!(folder.read("square.obj"), SQUARE.as_bytes());
}

#[test]
fn a_file_that_the_mesh_links_to_is_never_overwritten() {
    let folder = Folder::new();
    folder.write_gltf(vec![serde_json::json!({})]).write("paints", "newmtl a\nmap_Kd bark.png\n");
    folder.write("bark.png", "bark").write("a.obj", format!("mtllib paints\nusemtl a\n{SQUARE}"));
    for (command, linked) in [
        ("bake scene.gltf -o", "scene.bin"),
        ("render scene.gltf -o", "scene.bin"),
        ("bake a.obj -o", "paints"),
        ("render a.obj -o", "bark.png"),
    ] {
        let before = folder.read(linked);
        folder.run(&format!("{command} {linked}")).exits(1).saying("links to it");
        assert_eq!(folder.read(linked), before);
    }
}

#[test]
fn a_file_of_another_format_is_never_overwritten() {
    let folder = Folder::with_square();
    for (words, contents) in [
        ("bake square.obj -o other.OBJ", SQUARE),
        ("bake square.obj -o other.fbx", "Kaydara"),
        ("bake square.obj -o scan", "ply\nformat ascii 1.0\n"),
        ("bake square.obj -o part", "solid part\nendsolid part\n"),
        ("bake square.obj -o binary", &format!("{:80}\u{1}\0\0\0{:50}", "", "")),
        ("bake square.obj -o model.txt", SQUARE),
        ("bake square.obj -o scene.json", r#"{"asset": {"version": "2.0"}}"#),
        ("bake square.obj -o scan.ply.gz", "packed"),
        ("render square.obj -o other.glb", "glTF"),
        ("render square.obj -o other.bxw", "blob"),
        ("trace square.bxw --rays rays.npy -o other.stl", "solid"),
    ] {
        let name = words.rsplit(' ').next().unwrap();
        folder.write(name, contents).run(words).exits(1).saying("and this command writes");
        assert_eq!(folder.read(name), contents.as_bytes());
    }
    folder.run("bake square.obj -o square.bxw").succeeds();
    folder.run("render square.obj -o x.jpg").exits(2).saying(".png");
}

#[test]
fn an_old_picture_whose_bytes_spell_a_line_of_obj_is_replaced() {
    let folder = Folder::with_square();
    let words = "render square.bxw -o out.png --size 8x8 --device cpu";
    folder.run(words).succeeds();
    let picture = folder.read("out.png");
    folder.write("out.png", [&picture[..], b"\nv "].concat()).run(words).succeeds();
    assert_eq!(folder.read("out.png"), picture);
}

#[test]
fn closed_standard_streams_are_no_failure() {
    let folder = Folder::with_square();
    for words in ["inspect square.bxw", "render square.bxw -o out.png --size 8x8 --device cpu"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(words);
        Run::from(command.stdout(writer.try_clone().unwrap()).stderr(writer).output().unwrap())
            .succeeds();
    }
}

#[test]
fn outputs_have_the_permissions_of_any_new_file() {
    let folder = Folder::with_square();
    let permissions = |name| folder.path(name).metadata().unwrap().permissions();
    assert_eq!(permissions("square.bxw"), permissions("square.obj"));
}

#[cfg(unix)]
mod unix {
    use crate::common::{Folder, Run, ray_file};
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::process::{Command, Stdio};
    use std::{fs, io::Read};

    #[test]
    fn a_link_is_written_through() {
        let folder = Folder::with_square();
        symlink("real", folder.write("real", "old").path("link")).unwrap();
        folder.run("bake square.obj -o link").succeeds();
        assert_eq!(folder.read("real"), folder.read("square.bxw"));
    }

    #[test]
    fn a_replaced_file_keeps_its_permissions_whether_baked_or_saved() {
        let folder = Folder::with_square();
        let path = folder.path("square.bxw");
        let bytes = folder.read("square.bxw");
        let mode = || path.metadata().unwrap().permissions().mode() & 0o777;
        for wanted in [0o600, 0o664, 0o444] {
            fs::set_permissions(&path, fs::Permissions::from_mode(wanted)).unwrap();
            folder.run("bake square.obj -o square.bxw").succeeds();
            assert_eq!(mode(), wanted);
            boxwood::Blob::open_copy(&bytes).unwrap().save(&path).unwrap();
            assert_eq!(mode(), wanted);
        }
    }

    #[test]
    fn standard_output_is_appended_to_but_not_if_it_is_an_input() {
        let folder = Folder::with_square();
        let append_to = |name: &str, stream: &str| {
            let file = fs::File::options().append(true).open(folder.path(name)).unwrap();
            let mut command = folder.command(&format!("bake square.obj -o {stream}"));
            Run::from(command.stdout(file).output().unwrap())
        };
        for stream in ["/dev/stdout", "/dev/fd/1"] {
            folder.write("log", "before");
            append_to("log", stream).succeeds();
            assert_eq!(folder.read("log"), [b"before", &folder.read("square.bxw")[..]].concat());
            append_to("square.obj", stream).exits(1).saying("it is also an input");
        }
    }

    #[test]
    fn a_pipe_is_written_to_and_not_replaced() {
        let folder = Folder::with_square();
        let pipe = folder.path("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let reading = std::thread::spawn(|| fs::read(pipe).unwrap());
        folder.run("bake square.obj -o pipe").succeeds();
        assert!(folder.path("pipe").metadata().unwrap().file_type().is_fifo());
        assert_eq!(reading.join().unwrap(), folder.read("square.bxw"));
    }

    #[test]
    fn an_output_piped_through_stdout_holds_no_summary() {
        let folder = Folder::with_square();
        folder.write("rays.npy", ray_file(&[]));
        for words in [
            "bake square.obj",
            "trace square.bxw --rays rays.npy --device cpu",
            "render square.bxw --size 8x8 --device cpu",
        ] {
            folder.run(&format!("{words} -o out")).succeeds();
            let piped = folder.command(&format!("{words} -o /dev/stdout")).output().unwrap();
            assert_eq!(piped.stdout, folder.read("out"), "{words}");
        }
    }

    #[test]
    fn an_interrupted_run_leaves_nothing() {
        let folder = Folder::with_square();
        let mut command = folder.command("render square.bxw -o out.png --samples 999 --device cpu");
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        // It names its device once the output is open.
        child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(folder.names().len(), 3);
        Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap();
        assert!(!child.wait().unwrap().success());
        assert_eq!(folder.names(), ["square.bxw", "square.obj"]);
    }
}
