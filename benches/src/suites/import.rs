//! Reading a mesh file, against the fastest loader crates.

use super::Run;
use crate::report::{Report, Table};
use crate::timing::{interleaved, seconds};
use anyhow::{Context, Result, ensure};
use boxwood::Quality;
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{BeginList, PropertyAccess, PropertyAccessResult};
use serde::Deserialize;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::path::Path;

type Point = [f32; 3];
type Triangles = Vec<[Point; 3]>;

/// A loaded mesh, still in its crate's types. The call converts it to triangles, and is not timed.
type Loaded = Box<dyn FnOnce() -> Triangles>;
type Loader = fn(&Path) -> Result<Loaded>;
type Writer = fn(&mut dyn Write, &[Point], &[[u32; 3]]) -> Result<()>;

struct Format {
    extension: &'static str,
    write: Writer,
    loaders: &'static [(&'static str, Loader)],
}

const FORMATS: [Format; 2] = [
    Format {
        extension: "ply",
        write: write_ply,
        loaders: &[("boxwood", ours), ("serde-ply", serde_ply), ("ply-rs-bw", ply_rs_bw)],
    },
    Format {
        extension: "obj",
        write: write_obj,
        loaders: &[("boxwood", ours), ("mesh-loader", mesh_loader), ("tobj", tobj)],
    },
];

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut times = Table::new("import", "ms");
    for scene in &run.scenes {
        let flat = scene.flattened(Quality::Fast)?;
        let positions = &flat.sections().positions;
        let triangles = &flat.sections().triangles;
        let wanted = gather(positions, triangles.as_flattened().iter().copied());
        for Format { extension, write, loaders } in FORMATS {
            let path = folder.path().join("scene").with_extension(extension);
            let mut file = BufWriter::new(File::create(&path)?);
            write(&mut file, positions, triangles)?;
            file.flush()?;
            for (name, load) in loaders {
                ensure!(load(&path)?() == wanted, "{name} misreads {}.{extension}", scene.name);
            }
            let time = |index: usize| seconds(|| loaders[index].1(&path));
            let medians = interleaved(loaders.len(), run.rounds(11), time)?;
            for ((name, _), median) in loaders.iter().zip(medians) {
                times.add(&scene.name, extension, name, median * 1e3);
            }
        }
    }
    times.print("x boxwood", |workload| (workload, "boxwood"));
    report.add(times);
    Ok(())
}

fn write_ply(file: &mut dyn Write, positions: &[Point], triangles: &[[u32; 3]]) -> Result<()> {
    writeln!(file, "ply\nformat binary_little_endian 1.0\nelement vertex {}", positions.len())?;
    writeln!(file, "property float x\nproperty float y\nproperty float z")?;
    writeln!(file, "element face {}", triangles.len())?;
    writeln!(file, "property list uchar uint vertex_indices\nend_header")?;
    for position in positions {
        file.write_all(position.map(f32::to_le_bytes).as_flattened())?;
    }
    for triangle in triangles {
        file.write_all(&[3])?;
        file.write_all(triangle.map(u32::to_le_bytes).as_flattened())?;
    }
    Ok(())
}

fn write_obj(file: &mut dyn Write, positions: &[Point], triangles: &[[u32; 3]]) -> Result<()> {
    for [x, y, z] in positions {
        writeln!(file, "v {x} {y} {z}")?;
    }
    for [a, b, c] in triangles {
        writeln!(file, "f {} {} {}", a + 1, b + 1, c + 1)?;
    }
    Ok(())
}

/// Loaders number vertices in their own ways, so they are compared by their triangles' corners.
fn gather(positions: &[Point], corners: impl IntoIterator<Item = u32>) -> Triangles {
    let corners: Vec<_> = corners.into_iter().map(|at| positions[at as usize]).collect();
    corners.as_chunks().0.to_vec()
}

fn ours(path: &Path) -> Result<Loaded> {
    let mesh = boxwood::import(path)?.meshes.pop().context("no mesh")?;
    Ok(Box::new(move || gather(&mesh.positions, mesh.triangles.into_flattened())))
}

fn tobj(path: &Path) -> Result<Loaded> {
    let (mut models, _) = tobj::load_obj(path, &tobj::LoadOptions::default())?;
    let mesh = models.pop().context("no mesh")?.mesh;
    Ok(Box::new(move || gather(mesh.positions.as_chunks().0, mesh.indices)))
}

fn mesh_loader(path: &Path) -> Result<Loaded> {
    let mut scene = mesh_loader::obj::from_slice(&fs::read(path)?, None, |it| fs::read(it))?;
    let mesh = scene.meshes.pop().context("no mesh")?;
    Ok(Box::new(move || gather(&mesh.vertices, mesh.faces.into_flattened())))
}

#[derive(Default, Deserialize)]
struct Vertex {
    x: f32,
    y: f32,
    z: f32,
}

fn points(vertices: &[Vertex]) -> Vec<Point> {
    vertices.iter().map(|&Vertex { x, y, z }| [x, y, z]).collect()
}

fn serde_ply(path: &Path) -> Result<Loaded> {
    #[derive(Deserialize)]
    struct Face {
        vertex_indices: [u32; 3],
    }
    #[derive(Deserialize)]
    struct Ply {
        vertex: Vec<Vertex>,
        face: Vec<Face>,
    }
    let Ply { vertex, face } = serde_ply::from_bytes(&fs::read(path)?)?;
    Ok(Box::new(move || gather(&points(&vertex), face.iter().flat_map(|it| it.vertex_indices))))
}

fn ply_rs_bw(path: &Path) -> Result<Loaded> {
    let mut file = Reader::new(BufReader::new(File::open(path)?));
    let of_vertices = Parser::<Vertex>::new();
    let of_faces = Parser::<Corners>::new();
    let header = of_vertices.read_header(&mut file)?;
    let element = |name: &str| header.elements.get(name).context("an element is missing");
    let vertices = of_vertices.read_payload_for_element(&mut file, element("vertex")?, &header)?;
    let faces = of_faces.read_payload_for_element(&mut file, element("face")?, &header)?;
    Ok(Box::new(move || gather(&points(&vertices), faces.into_iter().flat_map(|it| it.0))))
}

impl PropertyAccess for Vertex {
    fn new() -> Self {
        Self::default()
    }

    fn set_float(&mut self, name: &str, value: f32) -> PropertyAccessResult {
        match name {
            "x" => self.x = value,
            "y" => self.y = value,
            _ => self.z = value,
        }
        PropertyAccessResult::Set
    }
}

struct Corners(Vec<u32>);

impl PropertyAccess for Corners {
    fn new() -> Self {
        Self(Vec::new())
    }

    fn begin_list_uint(&mut self, _: &str, _: usize) -> BeginList<'_, u32> {
        BeginList::Fill(&mut self.0)
    }
}
