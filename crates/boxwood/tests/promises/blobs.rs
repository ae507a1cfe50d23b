//! A blob opens whole, or is refused with the cause.

use crate::support::meshes;
use boxwood::build::{Merge, Object};
use boxwood::format::gpu::{Layout, Packed};
use boxwood::format::records::Sections;
use boxwood::format::{Description, Error, Node};
use boxwood::{Blob, Builder, CpuTracer, Ray, RayQuery, Settings, Transform};
use fastrand::Rng;

/// A small scene that uses every section.
fn sample() -> Blob<'static> {
    let rng = &mut Rng::with_seed(1);
    let a = meshes::ball(rng, 3, 0.1);
    let b = meshes::soup(rng, 6);
    let objects = [0, 1, 0].into_iter().zip(0u8..);
    let objects: Vec<_> = objects
        .map(|(mesh, x)| Object::new(mesh, Transform::translation([x.into(), 0.0, 0.0])))
        .collect();
    let mut settings = Settings::default();
    settings.merge = Merge::Unrepeated;
    let blob = Builder::new(settings).build_scene(&[a.geometry(), b.geometry()], &objects).unwrap();
    blob.with_description(&Description {
        names: vec!["a", "", "ç"],
        settings: vec![("key", "value")],
    })
}

fn reseal(bytes: &mut [u8]) {
    let checksum = crc32fast::hash(&bytes[16..]);
    bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
}

/// Where a section's entry is in the table.
fn entry(bytes: &[u8], tag: &str) -> usize {
    (32..).step_by(24).find(|&at| bytes[at..].starts_with(tag.as_bytes())).unwrap()
}

/// Where a section starts.
fn start(bytes: &[u8], tag: &str) -> usize {
    u64::from_le_bytes(bytes[entry(bytes, tag) + 8..][..8].try_into().unwrap()) as usize
}

#[test]
fn opening_borrows_aligned_sections_and_changes_nothing() {
    let bytes = sample().to_bytes();
    let blob = Blob::open(&bytes).unwrap();
    blob.verify().unwrap();
    assert_eq!(blob.section_bytes().count(), 10);
    for (tag, section) in blob.section_bytes().filter(|(tag, _)| *tag != "SCEN") {
        assert_eq!(section.as_ptr(), bytes[start(&bytes, tag)..].as_ptr(), "{tag}");
        assert_eq!(start(&bytes, tag) % 256, 0);
    }
    assert!(blob.to_bytes() == bytes);
    assert_eq!(blob.description().unwrap().names, ["a", "", "ç"]);
}

#[test]
fn the_description_has_the_documented_bytes() {
    let blob =
        sample().with_description(&Description { names: vec!["ab"], settings: vec![("k", "")] });
    let count = |n: u64| n.to_le_bytes().to_vec();
    let expected =
        [count(1), count(2), b"ab".to_vec(), count(1), count(1), b"k".to_vec(), count(0)].concat();
    assert_eq!(*blob.sections().description, expected);
}

#[test]
fn unaligned_bytes_open_by_copy() {
    let bytes = sample().to_bytes();
    let shifted = [&[0], &bytes[..]].concat();
    assert_eq!(Blob::open(&shifted[1..]).unwrap_err(), Error::Misaligned);
    assert!(Blob::open_copy(&shifted[1..]).unwrap().to_bytes() == bytes);
}

#[test]
fn a_blob_cut_at_any_length_is_refused() {
    let bytes = sample().to_bytes();
    for length in 0..bytes.len() {
        let error = Blob::open(&bytes[..length]).unwrap_err();
        assert!(
            matches!(error, Error::Truncated { actual, .. } if actual == length as u64),
            "{length}: {error}"
        );
    }
    assert!(matches!(Blob::open(&[&bytes[..], &[0]].concat()), Err(Error::TooLong { .. })));
}

#[test]
fn a_blob_with_any_byte_changed_is_refused() {
    let mut bytes = sample().to_bytes();
    for (at, flip) in (0..bytes.len()).flat_map(|at| [0x01, 0x80, 0xff].map(|flip| (at, flip))) {
        bytes[at] ^= flip;
        let error = Blob::open(&bytes).unwrap_err();
        let named = match at {
            0..8 => error == Error::NotABlob,
            8..12 => error.to_string().contains("format version"),
            16..24 => matches!(error, Error::Truncated { .. } | Error::TooLong { .. }),
            _ => matches!(error, Error::Checksum { .. }),
        };
        assert!(named, "byte {at}: {error}");
        bytes[at] ^= flip;
    }
}

#[test]
fn a_newer_version_is_refused_by_its_number() {
    let mut bytes = sample().to_bytes();
    bytes[8] += 1;
    assert_eq!(Blob::open(&bytes).unwrap_err(), Error::NewerVersion(Blob::FORMAT_VERSION + 1));
}

#[test]
fn an_unknown_section_is_skipped_unless_required() {
    let mut bytes = sample().to_bytes();
    let at = entry(&bytes, "DESC");
    bytes[at..at + 4].copy_from_slice(b"NEW\x1b");
    reseal(&mut bytes);
    assert_eq!(Blob::open(&bytes).unwrap().description().unwrap(), Description::default());
    bytes[at + 4] = 1;
    reseal(&mut bytes);
    assert!(Blob::open(&bytes).unwrap_err().to_string().contains("requires section `NEW\\x1b`"));
}

#[test]
fn a_right_checksum_does_not_hide_a_wrong_structure() {
    let blob = sample();
    let nodes = &blob.sections().nodes;
    let leaf = 32 * nodes.iter().position(Node::is_leaf).unwrap();
    let (depth, max_leaf) =
        blob.mesh(0).map(|mesh| (mesh.tree().max_depth(), mesh.tree().max_leaf())).unwrap();
    for (tag, offset, value, cause) in [
        ("NODE", 12, 0, "node 0: its right child is 0, which makes a cycle"),
        ("NODE", 12, 9999, "node 0: its right child is 9999"),
        ("NODE", 0, f32::NAN.to_bits(), "node 0: its box is not finite"),
        ("NODE", 16, (-9f32).to_bits(), "node 0: its box is not finite, or is inside out"),
        ("NODE", 28, 1, "node 0: its subtree's end is 1"),
        ("NODE", leaf + 12, 77, "its first slot is 77"),
        ("NODE", leaf + 28, 256, "its count is 256, but must be below 256"),
        ("ORDR", 4, 6, "slot 1: its primitive is 6, but must be below 6"),
        ("TRIS", 16, 18, "triangle 1: its vertex is 18, but must be below 18"),
        ("MESH", 16, depth - 1, "mesh 0: its recorded depth"),
        ("MESH", 20, max_leaf + 1, "mesh 0: its recorded largest leaf"),
        ("MESH", 56, 0x80, "mesh 0: it has unknown flags 0x80"),
        ("PART", 4, 5, "mesh 0: its number of primitives is 6, but must be 5"),
        ("PLAC", 0, 2, "placement 0: its mesh is 2"),
        ("INST", 12, 0, "instance 1: its number is not above"),
        ("SCEN", 16, 0, "scene 0: its recorded depth is 0"),
    ] {
        let mut bytes = blob.to_bytes();
        let at = start(&bytes, tag) + offset;
        bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
        reseal(&mut bytes);
        let error = Blob::open(&bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_tree_deeper_than_64_is_refused() {
    let chain = |depth: u32| {
        let mesh = meshes::soup(&mut Rng::with_seed(2), depth as usize + 1);
        let mut sections = mesh.build().into_owned().into_sections();
        let node = |index, count| Node { index, count, ..sections.nodes[0] };
        let inner = (0..depth).map(|level| node(2 * depth - level, 0));
        sections.nodes = inner.chain((0..=depth).map(|slot| node(slot, 1))).collect();
        let tree = &mut sections.meshes.to_mut()[0].tree;
        tree.nodes.count = 2 * depth + 1;
        tree.depth = depth;
        tree.max_leaf = 1;
        sections.scene.top.nodes.first = 2 * depth + 1;
        Blob::new(sections).map(|blob| (mesh, blob))
    };
    assert!(chain(65).unwrap_err().to_string().contains("its depth is 64, but must be below 64"));
    // All its boxes are the same, so rays fill every level of a stack.
    let (mesh, blob) = chain(64).unwrap();
    let triangles = crate::support::oracle::triangles(&mesh);
    let rays = mesh.rays(&mut Rng::with_seed(3), 500);
    assert!(crate::support::oracle::assert_agree("chain", &blob, &triangles, &rays) > 100);
}

#[test]
fn whatever_opens_can_be_used_without_a_panic() {
    let original = sample().to_bytes();
    let rng = &mut Rng::with_seed(4);
    let rays: Vec<_> =
        (0..16).map(|_| Ray::new([0.5, 0.0, 0.0], crate::support::in_cube(rng))).collect();
    let mut opened = 0;
    for at in (24..original.len()).step_by(4) {
        let word = u32::from_le_bytes(original[at..at + 4].try_into().unwrap());
        for value in [0, word.wrapping_add(1), word.wrapping_sub(1), 1 << 31, u32::MAX] {
            let mut bytes = original.clone();
            bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
            reseal(&mut bytes);
            let Ok(blob) = Blob::open(&bytes) else { continue };
            opened += 1;
            _ = (blob.verify(), blob.sah_cost(), blob.description());
            _ = [Layout::Wide, Layout::Binary, Layout::Escape]
                .map(|layout| Packed::new(&blob, layout, Default::default()));
            for hit in CpuTracer::new(&blob)
                .map(|cpu| cpu.trace(&rays, RayQuery::CLOSEST))
                .unwrap_or_default()
            {
                assert!(!hit.is_hit() || blob.instance(hit.instance).is_some());
                _ = blob.spawn_origin(&hit, [1.0; 3]);
            }
        }
    }
    assert!(opened > 1000);
}

#[test]
fn verify_finds_what_opening_lets_pass() {
    type Spoil = fn(&mut Sections<'_>);
    let spoilers: [(&str, Spoil); _] = [
        ("node 0: its box does not hold its contents", |s| s.nodes.to_mut()[0].max[1] -= 0.01),
        ("triangle 0: it reaches outside its leaf's box", |s| s.positions.to_mut()[0][0] += 9.0),
        ("in several leaves", |s| s.order.to_mut()[0] = s.order[5]),
        ("part 0: its mirrored flag", |s| s.parts.to_mut()[0].flags ^= 2),
        ("mesh 0: its number of unhittable primitives", |s| s.meshes.to_mut()[0].unhittable += 1),
        ("placement 1: its two transforms", |s| s.placements.to_mut()[1].to_mesh[0][0] = 2.0),
        ("its box does not hold its contents", |s| {
            s.nodes.to_mut().last_mut().unwrap().max[1] -= 0.01
        }),
    ];
    for (cause, spoil) in spoilers {
        let mut sections = sample().into_sections();
        spoil(&mut sections);
        let error = Blob::new(sections).unwrap().verify().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn verify_allows_another_writer_its_own_rounding() {
    let mut sections = sample().into_sections();
    let row = &mut sections.placements.to_mut()[1].to_mesh[0];
    row[..3].iter_mut().for_each(|value| *value = value.next_up());
    assert_eq!(Blob::new(sections).unwrap().verify(), Ok(()));
}

#[test]
fn a_blob_without_geometry_takes_back_only_its_own() {
    let mesh = meshes::ball(&mut Rng::with_seed(5), 20, 0.1);
    let whole = mesh.build().to_bytes();
    let bare = mesh.build().without_geometry().to_bytes();
    assert!(bare.len() + 12 * mesh.triangles.len() < whole.len());
    let blob = Blob::open(&bare).unwrap();
    assert_eq!(CpuTracer::new(&blob).unwrap_err(), Error::NoGeometry);
    assert_eq!(
        Packed::new(&blob, Layout::Wide, Default::default()).unwrap_err(),
        Error::NoGeometry
    );

    let mut moved = mesh.positions.clone();
    moved[7][1] = moved[7][1].next_up();
    assert_eq!(
        blob.clone().with_geometry(moved, &mesh.triangles).unwrap_err(),
        Error::WrongGeometry
    );
    assert_eq!(
        blob.clone().with_geometry(&mesh.positions, &mesh.triangles[1..]).unwrap_err(),
        Error::WrongGeometry
    );
    assert!(blob.with_geometry(&mesh.positions, &mesh.triangles).unwrap().to_bytes() == whole);
}

#[test]
fn saving_replaces_a_file_whole_and_leaves_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.bxw");
    std::fs::write(&path, "old").unwrap();
    let permissions = path.metadata().unwrap().permissions();
    sample().save(&path).unwrap();
    assert!(std::fs::read(&path).unwrap() == sample().to_bytes());
    assert_eq!(path.metadata().unwrap().permissions(), permissions);

    std::fs::create_dir(folder.path().join("taken")).unwrap();
    assert!(sample().save(folder.path().join("taken")).is_err());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn an_applications_sections_last_through_saving_and_refitting() {
    let blob = sample().with_app_section(b"mine", b"old").unwrap();
    let blob = blob.with_app_section(b"Nav1", vec![7; 300]).unwrap();
    let blob =
        blob.with_app_section(b"mine", b"new").unwrap().with_app_section(b"none", b"").unwrap();
    let mut bytes = blob.to_bytes();
    // Another writer may use a tag twice.
    let last = entry(&bytes, "none");
    bytes[last..][..4].copy_from_slice(b"mine");
    reseal(&mut bytes);

    let opened = Blob::open_copy(&bytes).unwrap();
    assert_eq!(opened.to_bytes(), bytes);
    let mut refitter = boxwood::Refitter::new(opened).unwrap();
    refitter.set_mask(0, 1).unwrap();
    let blob = refitter.blob().unwrap();
    let wanted: [(_, &[u8]); 3] = [(b"Nav1", &[7; 300]), (b"mine", b"new"), (b"mine", b"")];
    assert_eq!(blob.app_sections().collect::<Vec<_>>(), wanted);
    assert_eq!(blob.app_section(b"mine"), Some(&b"new"[..]));
    assert_eq!(blob.clone().without_app_section(b"mine").app_sections().len(), 1);
    assert!(matches!(sample().with_app_section(b"NAVM", b""), Err(Error::Section { .. })));
}
