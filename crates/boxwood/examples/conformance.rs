//! Adds what is missing to the conformance set in `readers/conformance`.
//!
//! `cargo run --example conformance -- FOLDER` never replaces a blob: the valid and compact
//! ones are the frozen bytes of their format version.

#[path = "common/shapes.rs"]
#[allow(dead_code, reason = "each example uses a part")]
mod shapes;

use boxwood::build::{Merge, Method, Object};
use boxwood::{Aabb, Blob, Builder, CpuTracer, Geometry, Hit, Quality, Ray, RayQuery, Settings};
use boxwood::{Transform, format::Node};
use bytemuck::{bytes_of, cast_slice};
use glam::{DAffine3, DQuat, DVec3, Vec3};
use std::path::{Path, PathBuf};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// An invalid blob: its file's name, the error code that readers must give, and its bytes.
type Invalid = (&'static str, &'static str, Vec<u8>);

/// Stands for a hit's triangle where several tie, so that a reader may report any of them.
const ANY_TRIANGLE: u32 = u32::MAX - 1;

fn main() -> Result {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name the set's folder")?);
    let [valid, compact, invalid] = ["valid", "compact", "invalid"].map(|name| folder.join(name));
    [&valid, &compact, &invalid].into_iter().try_for_each(std::fs::create_dir_all)?;
    for (name, blob) in valid_blobs()? {
        add(&valid.join(format!("1-{name}.bxw")), &blob.to_bytes())?;
    }
    let base = std::fs::read(valid.join("1-scene.bxw"))?;
    let unknown = changed(&base, entry(&base, "DESC"), b"NEXT");
    add(&valid.join("1-unknown-section.bxw"), &unknown)?;
    let annotated = Blob::open_copy(&base)?.with_app_section(b"mine", b"hello")?;
    add(&valid.join("1-app-section.bxw"), &annotated.to_bytes())?;
    add(&valid.join("1-far.bxw"), &far()?.to_bytes())?;
    let (room, hits_at_joints) = room()?;
    add(&valid.join("1-seams.bxw"), &room.to_bytes())?;
    add(&valid.join("1-seams.hits"), &hits_at_joints)?;
    for file in std::fs::read_dir(&valid)? {
        let path = file?.path();
        let Ok(blob) = Blob::open_owned(std::fs::read(&path)?) else { continue };
        add(&compact.join(path.strip_prefix(&valid)?), &blob.to_compact_bytes())?;
        if let Ok(tracer) = CpuTracer::new(&blob) {
            add(&path.with_extension("hits"), &hits(&tracer))?;
        }
    }
    add(&compact.join("1-many-blocks.bxw"), &many_blocks()?.to_compact_bytes())?;

    let mut table = String::from("file\tcode\treason\n");
    let far = std::fs::read(valid.join("1-far.bxw"))?;
    let others = past_limits()?.into_iter().chain(bad_offsets(&far));
    for (name, code, bytes) in invalid_blobs(&base, &unknown).into_iter().chain(others) {
        let reason = Blob::open_copy(&bytes).err().ok_or(format!("{name} is valid"))?;
        table += &format!("{name}.bxw\t{code}\t{reason}\n");
        add(&invalid.join(format!("{name}.bxw")), &bytes)?;
    }
    Ok(std::fs::write(folder.join("invalid.tsv"), table)?)
}

fn add(path: &Path, bytes: &[u8]) -> Result {
    if !path.exists() {
        std::fs::write(path, bytes)?;
    }
    Ok(())
}

fn valid_blobs() -> Result<Vec<(&'static str, Blob<'static>)>> {
    let tube = shapes::tube();
    let block = shapes::block();
    let [first, second] =
        [&tube, &block].map(|shape| Geometry::indexed(&shape.positions, &shape.triangles));
    let meshes = [first?, second?];
    let scales =
        [[1.0, 3.0, 0.2], [-0.5, 1.0, 2.0], [0.3, 0.3, 0.3], [1.0, 0.0, 1.0], [2.0, 0.4, 0.7]];
    let place = |at: usize| {
        let x = at as f32;
        Object::new(at % 2, shapes::place([x, 0.3 * x, x.sin()], scales[at], 0.7 * x))
    };
    let mut objects: Vec<_> = (0..scales.len()).map(place).collect();
    let mut merged = Settings::from(Quality::Best);
    let mut deformable = Settings::default();
    merged.merge = Merge::All;
    deformable.deformable = true;
    let split = Builder::new(merged).build_scene(&meshes, &objects)?;
    objects[2].mask = 0;
    let placed = Builder::default().build_scene(&meshes, &objects)?;
    let masked_object = Object::new(0, Transform::IDENTITY).with_mask(6).with_opaque(true);
    let masked = Builder::default().build_scene(&meshes, &[masked_object])?;
    let numbered = [(4_000_000_000, place(0)), (7, place(1))];

    let mut dirty = tube.positions.clone();
    dirty[3] = [f32::NAN; 3];
    dirty[9] = dirty[10];
    let dirty = Geometry::indexed(&dirty, &tube.triangles)?;
    let boxes = [Aabb::new([0.0; 3], [1.0; 3]), Aabb::EMPTY];
    Ok(vec![
        ("empty", Builder::default().build(Geometry::default())?),
        ("assembled", Builder::default().assemble(&[&split, &placed], numbered)?),
        ("split", split),
        ("masked", masked),
        ("deepest", chain(&[1; 65])?),
        ("largest-leaf", chain(&[255, 2])?),
        ("no-objects", Blob::new(Default::default())?),
        ("placed", placed),
        ("dirty", Builder::default().build(dirty.clone())?.into_owned()),
        ("deformable", Builder::new(deformable).build(dirty)?.into_owned()),
        ("custom", Builder::default().build(Geometry::boxes(&boxes)?)?.into_owned()),
    ])
}

/// Steps of 200 by 200 unit squares, each 1 higher along x, with a wall of two triangles across
/// them for spatial splits to cut. Every array takes several blocks of a compact blob.
fn many_blocks() -> Result<Blob<'static>> {
    let square = |at: u32| {
        let [x, z] = [at % 200, at / 200].map(|value| value as f32);
        [[x, x, z], [x, x, z + 1.0], [x + 1.0, x, z], [x + 1.0, x, z + 1.0]]
    };
    let mut positions: Vec<_> = (0..200 * 200).flat_map(square).collect();
    positions.extend([[0.0; 3], [0.0, 9.0, 0.0], [200.0; 3], [200.0, 209.0, 200.0]]);
    let halves = |first: u32| [[first, first + 1, first + 2], [first + 2, first + 1, first + 3]];
    let triangles: Vec<_> = (0..positions.len() as u32).step_by(4).flat_map(halves).collect();
    Ok(Builder::new(Quality::Best).build(Geometry::indexed(&positions, &triangles)?)?.into_owned())
}

/// A scene far from the origin: a wide floor with a pivot, and two blocks whose translations have
/// residuals (the part that rounding to `f32` loses).
fn far() -> Result<Blob<'static>> {
    let floor = [[-90.0, 0.0, -90.0], [-90.0, 0.0, 200.0], [200.0, 0.0, -90.0]];
    let block = shapes::block();
    let meshes =
        [Geometry::unindexed(&floor)?, Geometry::indexed(&block.positions, &block.triangles)?];
    let place = |mesh: usize, east: f64| {
        let at = DVec3::new(5e5 + east, 0.0, 4e6 + 0.1);
        Object::precise(mesh, DAffine3::from_translation(at).to_cols_array_2d())
    };
    Ok(Builder::default().build_scene(&meshes, &[place(0, 0.1), place(1, 0.3), place(1, 7.7)])?)
}

/// A watertightness test: a rotated cube of five instanced sides and one merged side, in which a
/// zero-area triangle closes a T-junction. Each ray starts inside, and reaches an edge or that
/// triangle at `t` = 1.
fn room() -> Result<(Blob<'static>, Vec<u8>)> {
    let corners = [[0.0; 3], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0], [0.25, 0.25, 0.0]];
    let plain = Geometry::indexed(&corners, &[[0u32, 1, 2], [0, 2, 3]])?;
    let with_sliver =
        Geometry::indexed(&corners, &[[0u32, 1, 2], [0, 4, 3], [4, 2, 3], [0, 2, 4]])?;
    let to_world =
        DAffine3::from_rotation_translation(DQuat::from_scaled_axis(DVec3::ONE), DVec3::splat(3.3));
    let side = |at: usize| {
        let [x, y, z] = [0, 1, 2].map(|k| DVec3::AXES[(at + k) % 3]);
        to_world * DAffine3::from_cols(x, y, z, z * (at / 3) as f64)
    };
    let objects: Vec<_> = (0..6)
        .map(|at| Object::precise(usize::from(at == 0), side(at).to_cols_array_2d()))
        .collect();

    let mut rng = fastrand::Rng::with_seed(1);
    let mut bytes = Vec::new();
    for at in 0..600 {
        let along = rng.f64();
        let on_side =
            [[along, 0.0], [0.0, along], [along, 1.0], [1.0, along], [along, along]][at % 5];
        let target = side(at % 6).transform_point3(DVec3::new(on_side[0], on_side[1], 0.0));
        let within = DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 0.6 + 0.2;
        let origin = to_world.transform_point3(within).as_vec3();
        let ray = Ray::new(origin, (target - origin.as_dvec3()).as_vec3());
        bytes.extend(
            [bytes_of(&ray), bytes_of(&Hit { t: 1.0, triangle: ANY_TRIANGLE, ..Hit::MISS })]
                .concat(),
        );
    }
    Ok((Builder::default().build_scene(&[plain, with_sliver], &objects)?, bytes))
}

fn bad_offsets(far: &[u8]) -> [Invalid; 2] {
    [
        ("pivot", "bad-section", changed(far, start(far, "PIVT"), &f32::NAN.to_le_bytes())),
        ("too-few-residuals", "bad-section", changed(far, entry(far, "RESD") + 16, &[12])),
    ]
}

/// A row of triangles under a BVH that leans wholly left. `leaves` gives each leaf's size: first
/// the deepest left child, then each right child from the bottom up.
fn chain(leaves: &[u32]) -> Result<Blob<'static>> {
    let step = |at: u32| {
        let x = at as f32;
        let y = (at % 7) as f32 / 8.0;
        [[x, y, 0.0], [x, y, 9.0], [x + 1.0, y, 0.0]]
    };
    let corners: Vec<_> = (0..leaves.iter().sum()).flat_map(step).collect();
    let blob = Builder::default().build(Geometry::unindexed(&corners)?)?;
    let mut sections = blob.into_owned().into_sections();
    let depth = leaves.len() as u32 - 1;
    let max_leaf = leaves.iter().copied().fold(0, u32::max);
    sections.nodes = chain_nodes(sections.nodes[0], leaves).into();
    let tree = &mut sections.meshes.to_mut()[0].tree;
    tree.nodes.count = 2 * depth + 1;
    tree.depth = depth;
    tree.max_leaf = max_leaf;
    sections.scene.top.nodes.first = 2 * depth + 1;
    Ok(Blob::new(sections)?)
}

/// The nodes of a [`chain`]. Every node has the root's box, so a ray fills the traversal stack.
fn chain_nodes(root: Node, leaves: &[u32]) -> Vec<Node> {
    let depth = leaves.len() as u32 - 1;
    let inner = (0..depth).map(|level| Node { index: 2 * depth - level, count: 0, ..root });
    let leaves = leaves.iter().scan(0, |slot, &count| {
        Some(Node { index: std::mem::replace(slot, *slot + count), count, ..root })
    });
    inner.chain(leaves).collect()
}

/// BVHs that are well formed and match their records, but are too deep or have too large a leaf.
fn past_limits() -> Result<[Invalid; 2]> {
    let reshaped = |leaves: &[u32]| -> Result<Vec<u8>> {
        let count = leaves.iter().sum::<u32>() as usize;
        // A valid blob with as many nodes and slots, to write over.
        let mut settings = Settings::default();
        settings.method = Method::Median;
        settings.max_leaf = (count / leaves.len()) as u32;
        let corners = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]].repeat(count);
        let blob = Builder::new(settings).build(Geometry::unindexed(&corners)?)?;
        let bytes = blob.to_bytes();
        let nodes = chain_nodes(blob.sections().nodes[0], leaves);
        let measures = [leaves.len() as u32 - 1, leaves[0]];
        let bytes = changed(&bytes, start(&bytes, "NODE"), cast_slice(&nodes));
        Ok(changed(&bytes, start(&bytes, "MESH") + 16, bytes_of(&measures)))
    };
    Ok([
        ("too-deep", "invalid", reshaped(&[1; 66])?),
        ("leaf-too-large", "invalid", reshaped(&[256, 2])?),
    ])
}

/// Rays with their closest hits: random, straight down, with a limited range, and invalid.
fn hits(tracer: &CpuTracer<'_>) -> Vec<u8> {
    let rng = &mut fastrand::Rng::with_seed(1);
    let whole = Aabb::new([0.0; 3], [1.0; 3]);
    let Aabb { min, max } = tracer.blob().bounds().unwrap_or(whole);
    let mut point = || Vec3::from([0, 1, 2].map(|k| min[k] + rng.f32() * (max[k] - min[k])));
    let mut rays = Vec::new();
    for index in 0..96 {
        let target = point();
        let origin = point() + Vec3::Y * 5.0;
        let ray = Ray::new(origin, target - origin);
        rays.push(match index % 16 {
            0 => Ray::new(origin, [0.0, -1e9, -0.0]),
            1 => ray.within(0.95, 1.05),
            2 => ray.within(-9.0, 9.0),
            3 if index < 32 => Ray::new(origin, [[0.0; 3], [f32::NAN, -1.0, 0.0]][index / 16]),
            _ => ray,
        });
    }
    let mut bytes = Vec::new();
    for ray in rays {
        let all = tracer.all_hits(&ray, RayQuery::CLOSEST);
        let mut hit = all.first().copied().unwrap_or(Hit::MISS);
        let is_tied = all.get(1).is_some_and(|next| next.t < 1.001 * hit.t);
        if hit.is_hit() && (is_tied || hit.u.min(hit.v).min(1.0 - hit.u - hit.v) < 0.01) {
            hit.triangle = ANY_TRIANGLE;
        }
        bytes.extend([bytes_of(&ray), bytes_of(&hit)].concat());
    }
    bytes
}

/// The byte offset of a section's entry in the table of sections.
fn entry(bytes: &[u8], tag: &str) -> usize {
    (32..bytes.len()).step_by(24).find(|&at| bytes[at..].starts_with(tag.as_bytes())).unwrap_or(0)
}

/// The byte offset of a section's data.
fn start(bytes: &[u8], tag: &str) -> usize {
    bytemuck::pod_read_unaligned::<u32>(&bytes[entry(bytes, tag) + 8..][..4]) as usize
}

/// A copy of `bytes` with `new` written at `at`, and the checksum corrected.
fn changed(bytes: &[u8], at: usize, new: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at..][..new.len()].copy_from_slice(new);
    let checksum = crc32fast::hash(&bytes[16..]);
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

fn invalid_blobs(base: &[u8], unknown: &[u8]) -> Vec<Invalid> {
    let word = |at: usize| bytemuck::pod_read_unaligned::<u32>(&base[at..at + 4]);
    let start = |tag| start(base, tag);
    let set = |at, value: u32| changed(base, at, &value.to_le_bytes());
    let top_root = start("NODE") + 32 * word(start("SCEN")) as usize;
    let nan = f32::NAN.to_bits();
    let node = entry(base, "NODE");
    let mut all = vec![
        ("text", "not-a-blob", b"v 0 0 0\n".to_vec()),
        ("nothing", "truncated", Vec::new()),
        ("cut-short", "truncated", base[..base.len() - 1].to_vec()),
        ("endless-table", "truncated", set(28, 1 << 31)),
        ("one-more-byte", "too-long", [base, &[0]].concat()),
        ("newer", "newer-version", set(8, u32::MAX)),
        ("damaged", "checksum", [&base[..base.len() - 1], &[1]].concat()),
        ("required", "unknown-section", changed(unknown, entry(unknown, "NEXT") + 4, &[1])),
    ];
    let sections = [
        ("misaligned", set(node + 8, word(node + 8) + 4)),
        ("overlapping", set(node + 8, 256)),
        ("past-the-end", set(node + 20, 1)),
        ("part-of-a-node", set(node + 16, word(node + 16) - 4)),
        ("twice", changed(base, entry(base, "TRIS"), b"POSN")),
        ("no-scene", changed(base, entry(base, "SCEN"), b"GONE\0")),
        ("origin", set(start("ORIG") + 4, u32::MAX)),
    ];
    let records = [
        ("version-0", set(8, 0)),
        ("cycle", set(top_root + 12, 0)),
        ("child-past-the-end", set(top_root + 12, 99)),
        ("root-as-leaf", set(top_root + 28, 1)),
        ("box", set(start("NODE"), nan)),
        ("slot", set(start("ORDR"), 99)),
        ("vertex", set(start("TRIS"), 99)),
        ("false-depth", set(start("SCEN") + 16, 0)),
        ("false-leaf", set(start("MESH") + 20, 9)),
        ("span", set(start("MESH") + 44, u32::MAX)),
        ("mesh-flags", set(start("MESH") + 56, 1 << 31)),
        ("part-gap", set(start("PART"), 1)),
        ("no-mesh", set(start("PLAC"), 99)),
        ("no-placement", set(start("INST") + 4, 99)),
        ("no-part", set(start("INST") + 8, 99)),
        ("misnumbered", set(start("PLAC") + 4, 99)),
        ("unfilled", set(entry(base, "TRIS") + 16, word(entry(base, "TRIS") + 16) + 12)),
        ("leaf-out-of-turn", set(top_root + 64 + 12, 2)),
        ("more-primitives", set(start("MESH") + 48, 99)),
        ("too-many-unhittable", set(start("MESH") + 52, 99)),
        ("reserved", set(start("MESH") + 60, 1)),
        ("part-flags", set(start("PART") + 12, 4)),
        ("placement-flags", set(start("PLAC") + 12, 2)),
        ("scene-flags", set(start("SCEN") + 48, 2)),
        ("missing-instance", set(entry(base, "INST") + 16, 24)),
        ("unsorted-instances", changed(base, start("INST"), &base[start("INST") + 12..][..12])),
        ("wide-top-leaf", set(start("SCEN") + 20, 2)),
        ("bounds", set(start("SCEN") + 24, nan)),
    ];
    all.extend(sections.map(|(name, bytes)| (name, "bad-section", bytes)));
    all.extend(records.map(|(name, bytes)| (name, "invalid", bytes)));
    all
}
