//! Copies each page's Rust and WGSL to `OUT_DIR`, and fails if any of its code would go unchecked.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The program's tests run `sh`, and those of the readers and the bindings run the rest.
const CHECKED_ELSEWHERE: [&str; 5] = ["sh", "c", "cmake", "js", "python"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=..");
    println!("cargo::rerun-if-changed=../../README.md");
    let out = env::var("OUT_DIR")?;
    let checks = fs::read_to_string("src/lib.rs")?;
    let mut pages = vec![PathBuf::from("../../README.md")];
    for entry in fs::read_dir("..")? {
        pages.extend(Some(entry?.path()).filter(|path| path.extension() == Some("md".as_ref())));
    }
    // `examples/guide` runs the guide's programs.
    pages.retain(|page| !page.ends_with("guide.md"));
    for page in pages {
        let text = fs::read_to_string(&page)?.replace('\r', "");
        let fenced = text.split("\n```").skip(1).step_by(2);
        let blocks: Vec<_> = fenced.filter_map(|block| block.split_once('\n')).collect();
        for &(language, _) in &blocks {
            if language == "text" || CHECKED_ELSEWHERE.contains(&language) {
                continue;
            }
            let name = format!("{}.{language}", page.file_stem().unwrap_or_default().display());
            if !checks.contains(&format!("{name:?}")) {
                return Err(format!("nothing in docs/check/src/lib.rs checks {name}").into());
            }
            let code = blocks.iter().filter(|block| block.0 == language).map(|block| block.1);
            let code = code.collect::<Vec<_>>().join("\n");
            fs::write(Path::new(&out).join(name), format!("{{\n{code}\n}}"))?;
        }
    }
    Ok(())
}
