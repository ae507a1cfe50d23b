//! Runs a shader on the CPU, as clang compiles naga's Metal output with `-ffast-math`.

use crate::translators::{parse, specialize, to_metal};
use boxwood::format::gpu::Packed;
use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// What `fma` becomes. WGSL allows both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Fma {
    Fused,
    Split,
}

/// One compiled entry point.
pub(super) struct Program(TempDir);

impl Program {
    /// `bindings` names the entry point's own, which follow the scene's.
    pub(super) fn compile(wgsl: &str, entry: &str, bindings: &[&str], fma: Fma) -> Self {
        let whole = parse(entry, wgsl);
        let found = whole.0.entry_points.iter().find(|each| each.name == entry).unwrap();
        let metal = to_metal(&specialize(&whole, found));
        let swizzles = swizzles(&metal);
        let call = call(&metal, entry, bindings);
        // C++ would take an array of one, which is how naga writes a run-time size, at its word.
        let metal =
            metal.replace("#include <", "// <").replace("[1];\nstruct", "[1 << 24];\nstruct");

        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("shader.metal", &*metal),
            ("metal_stdlib", include_str!("metal_stdlib")),
            ("main.cpp", include_str!("main.cpp")),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let flags = "main.cpp -o shader -std=c++17 -w -O2 -ffast-math -march=native -fno-slp-vectorize -fno-strict-aliasing \
                     -fdeclspec -Xclang -cl-single-precision-constant";
        let mut clang = Command::new("clang++");
        clang.current_dir(folder.path()).args(flags.split_whitespace());
        clang.args([format!("-DSWIZZLES={swizzles}"), format!("-DCALL={call}")]);
        clang.args(["-DSPLIT_FMA", "-ffp-contract=off"].into_iter().filter(|_| fma == Fma::Split));
        let output = clang.output().expect("this test needs clang++");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Self(folder)
    }

    /// Runs `count` invocations, and returns the last of `buffers` as they leave it.
    pub(super) fn run(&self, scene: &Packed<'_>, buffers: &[&[u8]], count: usize) -> Vec<u8> {
        let mut contents = vec![scene.uniform().to_vec()];
        for buffer in scene.buffers() {
            let mut bytes = vec![0; buffer.size as usize];
            for (offset, part) in buffer.writes {
                bytes[offset as usize..][..part.len()].copy_from_slice(part);
            }
            contents.push(bytes);
        }
        contents.extend(buffers.iter().map(|bytes| bytes.to_vec()));
        let paths: Vec<_> =
            (0..contents.len()).map(|index| self.0.path().join(index.to_string())).collect();
        paths.iter().zip(contents).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        let status =
            Command::new(self.0.path().join("shader")).arg(count.to_string()).args(&paths).status();
        assert!(status.unwrap().success());
        fs::read(&paths[paths.len() - 1]).unwrap()
    }
}

/// A `SWIZZLE` for each that the text uses.
fn swizzles(metal: &str) -> String {
    let words = metal
        .split('.')
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    let swizzle = |word: &str| {
        let lanes: Vec<_> =
            word.chars().map(|lane| Some("xyzw".find(lane)?.to_string())).collect::<Option<_>>()?;
        (lanes.len() > 1).then(|| format!("SWIZZLE({word},{},{}) ", lanes.len(), lanes.join(",")))
    };
    words.filter_map(swizzle).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The call of an entry point, in the words of `main.cpp`.
fn call(metal: &str, entry: &str, bindings: &[&str]) -> String {
    let names = [&["bxw_scene", "bxw_nodes", "bxw_data"], bindings].concat();
    let (_, rest) = metal.split_once(&format!("kernel void {entry}(")).unwrap();
    let argument = |parameter: &str| {
        let name = parameter.split(" [[").next().and_then(|text| text.rsplit(' ').next()).unwrap();
        match (names.iter().position(|&known| known == name), name) {
            (Some(index), _) => format!("files[{index}]"),
            (_, "_buffer_sizes") => "lengths".into(),
            (_, "bxw_stack") => "workgroup".into(),
            _ if parameter.contains("thread_position_in_grid") => {
                "metal::uint3(invocation,0,0)".into()
            }
            _ => "{}".into(),
        }
    };
    let parameters = rest.lines().skip(1).take_while(|line| !line.starts_with(')'));
    format!("{entry}({})", parameters.map(argument).collect::<Vec<_>>().join(","))
}
