//! Writes each file of the guide to `OUT_DIR`. A block's first line is a comment that names its file.

use std::collections::BTreeMap;
use std::{env, fs, path::Path};

const GUIDE: &str = "../../docs/guide.md";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={GUIDE}");
    let guide = fs::read_to_string(GUIDE)?.replace('\r', "");
    let mut files = BTreeMap::<&str, String>::new();
    for block in guide.split("\n```").skip(1).step_by(2).filter(|block| !block.starts_with("sh")) {
        let (_, code) = block.split_once('\n').ok_or("a block is empty")?;
        let path = code.split([' ', ',', '\n']).nth(1).ok_or("a block names no file")?;
        let name = path.rsplit('/').next().unwrap_or(path);
        files.entry(name).or_default().extend([code, "\n"]);
    }
    for (name, text) in files {
        fs::write(Path::new(&env::var("OUT_DIR")?).join(name), text)?;
    }
    Ok(())
}
