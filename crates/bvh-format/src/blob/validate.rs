//! The checks that make a blob safe to trace. They take linear time and allocate nothing.

use super::validate_tree::{check_tree, first_out_of_range};
use crate::error::Item;
use crate::records::*;
use crate::{Error, Fault};

pub(super) fn validate(sections: &Sections<'_>) -> Result<(), Error> {
    check_spans(sections)?;
    for (index, mesh) in sections.meshes.iter().enumerate() {
        check_mesh(sections, Item("mesh", index), mesh)?;
    }
    check_placements(sections)?;
    check_instances(sections)?;

    check_origin(sections.origin)?;
    check_offsets(*b"PIVT", &sections.pivots, sections.meshes.len())?;
    check_offsets(*b"RESD", &sections.residuals, sections.placements.len())?;

    let item = Item("scene", 0);
    let scene = &sections.scene;
    item.flags(scene.flags, SceneRecord::NO_GEOMETRY)?;
    item.require(scene.bounds.is_valid() || scene.bounds == crate::Aabb::EMPTY, Fault::BadBox)?;
    if sections.is_flat() {
        item.equals("number of top-level nodes", scene.top.nodes.count, 0u32)?;
    }
    item.below("largest top-level leaf", scene.top.max_leaf, 2)?;
    check_tree(sections, item, &scene.top, sections.placements.len() as u64)
}

pub(crate) fn check_origin(origin: [f64; 3]) -> Result<(), Error> {
    let finite = origin.iter().all(|value| value.is_finite());
    finite.then_some(()).ok_or(Error::Section { tag: *b"ORIG", problem: "is not finite" })
}

/// Checks that an optional section has a finite vector for each of `count` records, or none at all.
fn check_offsets(tag: [u8; 4], offsets: &[[f32; 3]], count: usize) -> Result<(), Error> {
    let is_whole = offsets.is_empty() || offsets.len() == count;
    match is_whole && offsets.as_flattened().iter().all(|value| value.is_finite()) {
        true => Ok(()),
        false => Err(Error::Section { tag, problem: "is not one finite vector for each record" }),
    }
}

/// Checks that the spans follow each other and fill their section. Then each item is in range, and
/// the other checks visit it only once.
fn check_spans(sections: &Sections<'_>) -> Result<(), Error> {
    let meshes = || sections.meshes.iter();
    let trees = || meshes().map(|mesh| &mesh.tree).chain([&sections.scene.top]);
    let check_contiguous = |section, spans: &mut dyn Iterator<Item = Span>, length: usize| {
        let mut next = 0;
        for (index, span) in spans.enumerate() {
            Item(section, index).equals("start", span.first, next)?;
            next += u64::from(span.count);
        }
        Item(section, 0).equals("section's length", length as u64, next)?;
        let fault = Fault::OutOfRange { field: "section's length", value: next, limit: 1 << 32 };
        Item(section, 0).require(next < 1 << 32, fault)
    };
    check_contiguous("run of nodes", &mut trees().map(|tree| tree.nodes), sections.nodes.len())?;
    check_contiguous("run of slots", &mut trees().map(|tree| tree.order), sections.order.len())?;
    check_contiguous("run of parts", &mut meshes().map(|mesh| mesh.parts), sections.parts.len())?;
    let stored = || meshes().filter(|_| sections.scene.flags & SceneRecord::NO_GEOMETRY == 0);
    check_contiguous(
        "run of triangles",
        &mut stored().map(|mesh| mesh.triangles),
        sections.triangles.len(),
    )?;
    check_contiguous(
        "run of positions",
        &mut stored().map(|mesh| mesh.positions),
        sections.positions.len(),
    )
}

fn check_mesh(sections: &Sections<'_>, item: Item, mesh: &MeshRecord) -> Result<(), Error> {
    item.flags(mesh.flags, MeshRecord::SPLIT | MeshRecord::CUSTOM | MeshRecord::DEFORMABLE)?;
    item.equals("reserved word", mesh.reserved, 0u32)?;
    item.below("number of primitives", mesh.primitives, 1 << 31)?;
    item.below("number of unhittable primitives", mesh.unhittable, u64::from(mesh.primitives) + 1)?;
    let triangles = if mesh.flags & MeshRecord::CUSTOM == 0 { mesh.primitives } else { 0 };
    item.equals("number of triangles", mesh.triangles.count, triangles)?;

    let stored = sections.triangles.get(mesh.triangles.range()).unwrap_or_default();
    if let Some((at, vertex)) =
        first_out_of_range(stored.as_flattened(), mesh.positions.count.into())
    {
        let triangle = Item("triangle", mesh.triangles.first as usize + at / 3);
        triangle.below("vertex", vertex, mesh.positions.count.into())?;
    }

    let mut next = 0u64;
    for index in mesh.parts.range() {
        let item = Item("part", index);
        let part = &sections.parts[index];
        item.flags(part.flags, PartRecord::OPAQUE | PartRecord::MIRRORED)?;
        item.equals("first primitive", part.primitives.first, next)?;
        next += u64::from(part.primitives.count);
    }
    item.equals("number of primitives", mesh.primitives, next)?;
    check_tree(sections, item, &mesh.tree, mesh.primitives.into())
}

fn check_placements(sections: &Sections<'_>) -> Result<(), Error> {
    let mut instances = 0;
    for (index, placement) in sections.placements.iter().enumerate() {
        let item = Item("placement", index);
        item.flags(placement.flags, PlacementRecord::OPAQUE)?;
        item.below("mesh", placement.mesh, sections.meshes.len() as u64)?;
        instances += u64::from(sections.meshes[placement.mesh as usize].parts.count);
    }
    Item("scene", 0).equals("number of instances", sections.instances.len() as u64, instances)
}

/// Checks that the instance numbers rise and match their placements and parts. There are as many
/// instances as placed parts, so each placed part then has exactly one.
fn check_instances(sections: &Sections<'_>) -> Result<(), Error> {
    let mut previous = None;
    for (index, instance) in sections.instances.iter().enumerate() {
        let item = Item("instance", index);
        item.require(previous.replace(instance.number) < Some(instance.number), Fault::Unsorted)?;
        item.below("number", instance.number, u32::MAX.into())?;
        item.below("placement", instance.placement, sections.placements.len() as u64)?;
        let placement = &sections.placements[instance.placement as usize];
        let parts = sections.meshes[placement.mesh as usize].parts;
        let within = instance.part.wrapping_sub(parts.first);
        item.below("part within its mesh", within, parts.count.into())?;
        let offset = u64::from(sections.parts[instance.part as usize].instance);
        item.equals("number", instance.number, u64::from(placement.instance) + offset)?;
    }
    Ok(())
}
