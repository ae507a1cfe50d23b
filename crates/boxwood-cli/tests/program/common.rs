//! A folder to work in, and small files to put there.

use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

/// The square from -1 to 1 in x and y. Triangle 0 has the corner (1, -1).
pub(crate) const SQUARE: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3\nf 1 3 4\n";

/// The OBJ file of a box from 0 to 4, 2 and 1 beyond a corner. Its top is the last face.
pub(crate) fn brick([x, y, z]: [f64; 3]) -> String {
    let vertex = |bits: u8| {
        let [i, j, k] = [1, 2, 4].map(|bit| f64::from(bits & bit != 0));
        format!("v {} {} {}\n", x + 4.0 * i, y + 2.0 * j, z + k)
    };
    String::from_iter((0..8).map(vertex))
        + "f 1 5 7 3\nf 2 4 8 6\nf 1 2 6 5\nf 3 7 8 4\nf 1 3 4 2\nf 5 6 8 7\n"
}

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `square.obj` and `square.bxw`.
    pub(crate) fn with_square() -> Self {
        let folder = Self::new();
        folder.write("square.obj", SQUARE).run("bake square.obj -o square.bxw").succeeds();
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Writes `scene.gltf`, whose nodes all place one triangle.
    pub(crate) fn write_gltf(&self, mut nodes: Vec<Value>) -> &Self {
        nodes.iter_mut().for_each(|node| node["mesh"] = 0.into());
        let corners = [[0f32, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
        let document = json!({
            "asset": { "version": "2.0" },
            "nodes": nodes,
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
            "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
            "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
            "buffers": [{ "uri": "scene.bin", "byteLength": 36 }],
        });
        self.write("scene.bin", bytemuck::bytes_of(&corners))
            .write("scene.gltf", document.to_string())
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names of all its files, hidden ones too, in order.
    pub(crate) fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name());
        let mut names: Vec<_> = entries.map(|name| name.into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_boxwood"));
        command.args(words.split_whitespace()).current_dir(&self.0);
        command
    }

    pub(crate) fn run(&self, words: &str) -> Run {
        self.command(words).output().unwrap().into()
    }

    /// Runs as on a machine where wgpu finds nothing.
    pub(crate) fn run_without_gpu(&self, words: &str) -> Run {
        self.command(words).env("WGPU_BACKEND", "noop").output().unwrap().into()
    }

    pub(crate) fn inspect(&self, blob: &str) -> Value {
        let run = self.run(&format!("inspect {blob} --json --verify")).succeeds();
        serde_json::from_str(&run.stdout).unwrap()
    }

    pub(crate) fn hits(&self, name: &str) -> Vec<boxwood::Hit> {
        self.records(name, "t")
    }

    /// Hits whose `t` is called `first`.
    pub(crate) fn records(&self, name: &str, first: &str) -> Vec<boxwood::Hit> {
        let bytes = self.read(name);
        let mut rest = &bytes[..];
        let header = npyz::NpyHeader::from_reader(&mut rest).unwrap();
        let fields = format!(
            "[('{first}', '<f4'), ('u', '<f4'), ('v', '<f4'), \
                      ('triangle', '<u4'), ('instance', '<u4'), ]"
        );
        assert_eq!(header.dtype().descr(), fields);
        assert_eq!(header.shape().iter().product::<u64>(), rest.len() as u64 / 20);
        bytemuck::pod_collect_to_vec(rest)
    }

    pub(crate) fn image(&self, name: &str) -> Image {
        let mut file =
            png::Decoder::new(std::io::Cursor::new(self.read(name))).read_info().unwrap();
        let mut bytes = vec![0; file.output_buffer_size().unwrap()];
        let info = file.next_frame(&mut bytes).unwrap();
        let size = [info.width as usize, info.height as usize];
        Image { size, pixels: bytes.as_chunks().0.to_vec() }
    }
}

#[derive(Debug)]
pub(crate) struct Run {
    code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Run {
    #[track_caller]
    pub(crate) fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Standard error holds `text`.
    #[track_caller]
    pub(crate) fn saying(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in {self:#?}");
        self
    }
}

pub(crate) struct Image {
    pub(crate) size: [usize; 2],
    pub(crate) pixels: Vec<[u8; 3]>,
}

impl Image {
    pub(crate) fn at(&self, x: usize, y: usize) -> [u8; 3] {
        self.pixels[y * self.size[0] + x]
    }

    /// How many different colours it has.
    pub(crate) fn colors(&self) -> usize {
        self.pixels.iter().collect::<std::collections::HashSet<_>>().len()
    }

    /// The mean difference in a channel, out of 255.
    pub(crate) fn difference(&self, other: &Self) -> f64 {
        assert_eq!(self.size, other.size);
        let pairs = self.pixels.as_flattened().iter().zip(other.pixels.as_flattened());
        pairs.map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / (3 * self.pixels.len()) as f64
    }
}

/// A NumPy file, whether or not its header tells the truth.
pub(crate) fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

pub(crate) fn ray_file(rays: &[boxwood::Ray]) -> Vec<u8> {
    npy("<f4", false, &format!("({}, 8)", rays.len()), bytemuck::cast_slice(rays))
}

/// An OBJ file of triangles that lie side by side along x.
pub(crate) fn row_of_triangles(count: u32) -> String {
    (0..count).map(|x| format!("v {x} 0 0\nv {x}.9 0 0\nv {x} 1 0\nf -3 -2 -1\n")).collect()
}
