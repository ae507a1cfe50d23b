//! Compiles the manual. Each function holds all of one page's code, in order, and its arguments are
//! what the page takes for granted.

#![allow(dead_code, unused_variables, reason = "the pages show how to get a value, and stop there")]

use boxwood::wgpu::{Buffer, CommandEncoder, ComputePass, Device, Queue, RenderPass};
use boxwood::{Blob, Hit, Tracer};
use glam::{Mat4, Vec3};

type Result = std::result::Result<(), Box<dyn std::error::Error>>;
type Columns = [[f32; 3]; 4];

macro_rules! page {
    ($name:literal) => {{
        include!(concat!(env!("OUT_DIR"), "/", $name));
        Ok(())
    }};
}

fn readme(
    (device, queue): (Device, Queue),
    mut encoder: CommandEncoder,
    bytes: Vec<u8>,
    [rays, hits]: [Buffer; 2],
) -> Result {
    page!("README.rust")
}

fn building(positions: Vec<[f32; 3]>, triangles: Vec<[u32; 3]>) -> Result {
    page!("building.rust")
}

trait Preferences {
    fn save(&self, text: String);
    fn load(&self) -> String;
}

async fn tracing(
    (device, queue): (Device, Queue),
    tracer: Tracer,
    blob: Blob<'_>,
    rays: Vec<boxwood::Ray>,
    settings: impl Preferences,
) -> Result {
    page!("tracing.rust")
}

struct Ball {
    center: Vec3,
    radius: f32,
}

fn queries(
    blob: Blob<'_>,
    rays: Vec<boxwood::Ray>,
    [eye, towards_cursor, point, to_sun, router, to_laptop, min, max, center]: [Vec3; 9],
    view_projection: Mat4,
    (mut foot, mut motion): (Vec3, Vec3),
) -> Result {
    page!("queries.rust")
}

async fn distances(
    (device, queue): (Device, Queue),
    mut encoder: CommandEncoder,
    blob: Blob<'_>,
    (point, points): (Vec3, Vec<[f32; 3]>),
    [point_buffer, hit_buffer]: [Buffer; 2],
    ball: &Ball,
    push_out: fn(&Ball, [f32; 3], f32),
) -> Result {
    page!("distances.rust")
}

fn scenes(
    [tree, ground, terrain]: [boxwood::Geometry<'_>; 3],
    [left, right, on_the_hill]: [Columns; 3],
    house_bytes: Vec<u8>,
) -> Result {
    const SHADOWS: u32 = 2;
    page!("scenes.rust")
}

fn dynamic(
    (device, queue): (Device, Queue),
    mut encoder: CommandEncoder,
    [blob, level, hero_blob, coarse_blob, tile_blob]: [Blob<'_>; 5],
    [cloth_instance, door_instance, vertex_count, triangle_count, count]: [u32; 5],
    [swung_open, at_the_gate, moved]: [Columns; 3],
    [skinned, waves, triangles, rays, hits]: [Buffer; 5],
    (positions, ray, twin_offset): (Vec<[f32; 3]>, boxwood::Ray, u64),
) -> Result {
    page!("dynamic.rust")
}

fn shaders<'a>(
    (tracer, props): (&'a Tracer, Tracer),
    blob: Blob<'_>,
    mut pass: ComputePass<'_>,
    your_wgsl: &str,
    mut layout_entries: Vec<boxwood::wgpu::BindGroupLayoutEntry>,
    mut group_entries: Vec<boxwood::wgpu::BindGroupEntry<'a>>,
) -> Result {
    page!("shaders.rust")
}

#[allow(unsafe_code, reason = "the page turns an experimental feature on")]
async fn hardware_rays(adapter: boxwood::wgpu::Adapter, blob: Blob<'_>, your_wgsl: &str) -> Result {
    page!("hardware-rays.rust")
}

fn draw_sort(
    queue: Queue,
    mut pass: RenderPass<'_>,
    (tables, meshes, instances): (draw_sort::WgpuTables, Vec<draw_sort::Mesh>, Buffer),
    [pipeline, material, mesh, object]: [u32; 4],
    distance: f32,
) -> Result {
    page!("draw-sort.rust")
}

fn format(blob: Blob<'_>, navmesh_bytes: Vec<u8>) -> Result {
    page!("format.rust")
}

#[allow(unsafe_code, reason = "the page maps a file")]
fn loading(blob: Blob<'_>) -> Result {
    page!("loading.rust")
}

fn import(hit: Hit, mesh: mesh_import::Mesh, object: mesh_import::Object) -> Result {
    page!("import.rust")
}

#[test]
fn the_wgsl_is_valid() {
    use boxwood::format::gpu::Packed;
    use boxwood::gpu::{Kernel, Shader};

    let blob = boxwood::Builder::default().build(Default::default()).unwrap();
    let packed = Packed::with_solids(&blob, Default::default()).unwrap();
    let source = Shader::new(Kernel::Wide, packed.shape()).unwrap().library()
        + "fn page(eye: vec3f, direction: vec3f, sun: vec3f)"
        + include_str!(concat!(env!("OUT_DIR"), "/", "shaders.wgsl"))
        + "fn points(position: vec3f, radius: f32)"
        + include_str!(concat!(env!("OUT_DIR"), "/", "distances.wgsl"));
    let module = naga::front::wgsl::parse_str(&source).unwrap();
    naga::valid::Validator::new(Default::default(), Default::default()).validate(&module).unwrap();
}
