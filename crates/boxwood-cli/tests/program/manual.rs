//! The shell commands in the READMEs and the manual.

use crate::common::{Folder, npy, ray_file};
use std::{fs, path::Path};

const SCAN: &str = "ply\nformat ascii 1.0\nelement vertex 3\n\
    property double x\nproperty double y\nproperty double z\n\
    element face 1\nproperty list uchar int vertex_indices\nend_header\n\
    0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";

/// Each line of each `sh` block, less its comment.
fn commands(root: &Path) -> Vec<String> {
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let readmes = ["README.md", "crates/boxwood-cli/README.md"].map(|name| root.join(name));
    let pages = pages.filter(|path| path.extension() == Some("md".as_ref())).chain(readmes);
    let text: String = pages.map(|page| fs::read_to_string(page).unwrap()).collect();
    let blocks = text.split("```sh").skip(1).map(|rest| rest.split("```").next().unwrap());
    let lines = blocks.flat_map(str::lines).map(|line| line.split('#').next().unwrap().trim());
    lines.filter(|line| !line.is_empty()).map(String::from).collect()
}

#[test]
fn every_command_in_the_manual_works() {
    let root = Path::new("../..");
    let folder = Folder::new();
    folder.write_gltf(vec![serde_json::json!({})]).write("sponza.glb", folder.read("scene.gltf"));
    folder.write("scan.ply", SCAN).write("survey.ply", SCAN).write("rays.npy", ray_file(&[]));
    folder.write("points.npy", npy("<f4", false, "(1, 3)", &[0; 12]));
    let xtask = fs::read_to_string(root.join("xtask/src/main.rs")).unwrap();
    // Pictures are kept small, and the viewer opens no window.
    let run = |words: &[&str], more| _ = folder.run(&(words.join(" ") + more)).succeeds();

    let commands = commands(root);
    assert!(commands.len() > 10);
    for line in commands {
        let words: Vec<_> = line.split_whitespace().collect();
        let own = words.strip_prefix(&["boxwood"]).or(words.strip_prefix(&["cargo", "xtask"]));
        match (own, &*words) {
            (Some(own @ ["bake" | "convert" | "inspect" | "trace" | "distance", ..]), _) => {
                run(own, "")
            }
            (Some(own @ ["render" | "demo", ..]), _) => run(own, " --size 8x8"),
            (Some(own @ ["view", ..]), _) if cfg!(feature = "view") => {
                run(own, " --size 8x8 --frames 1");
            }
            (Some(["view", ..]), _) => {}
            // These would build the workspace from within its own tests.
            (_, ["cargo", "xtask", task, ..]) => assert!(xtask.contains(&format!("{task:?}"))),
            (_, ["cargo", "install", "--path", path]) => {
                assert!(root.join(path).join("src/main.rs").exists());
            }
            // `examples/guide` builds and runs the guide's project.
            (
                _,
                ["cargo", "new", "hello-boxwood"] | ["cd", "hello-boxwood"] | ["cargo", "add", ..],
            ) => {}
            (_, ["cargo", "run", "--bin", name]) => {
                let own_file = root.join(format!("examples/guide/src/bin/{name}.rs"));
                assert!(own_file.exists() || *name == "hello-boxwood");
            }
            _ => panic!("no test knows the command {line:?}"),
        }
    }
}
