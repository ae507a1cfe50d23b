//! The checks that make a blob safe to trace. They take linear time and allocate nothing.

use crate::error::Item;
use crate::records::*;
use crate::{Error, Fault, Node, Tree};

pub(super) fn validate(sections: &Sections<'_>) -> Result<(), Error> {
    check_spans(sections)?;
    for (index, mesh) in sections.meshes.iter().enumerate() {
        check_mesh(sections, Item("mesh", index), mesh)?;
    }
    check_placements(sections)?;
    check_instances(sections)?;

    check_origin(sections.origin)?;

    let (item, scene) = (Item("scene", 0), &sections.scene);
    item.flags(scene.flags, SceneRecord::NO_GEOMETRY)?;
    item.require(scene.bounds.is_valid() || scene.bounds == crate::Aabb::EMPTY, Fault::BadBox)?;
    if sections.is_flat() {
        item.equals("number of top-level nodes", scene.top.nodes.count, 0u32)?;
    }
    item.below("largest top-level leaf", scene.top.max_leaf, 2)?;
    check_tree(sections, item, &scene.top, sections.placements.len() as u64)
}

pub(super) fn check_origin(origin: [f64; 3]) -> Result<(), Error> {
    let finite = origin.iter().all(|value| value.is_finite());
    finite.then_some(()).ok_or(Error::Section { tag: *b"ORIG", problem: "is not finite" })
}

/// Runs follow each other and fill their section, so each item is in range and is checked once.
fn check_spans(sections: &Sections<'_>) -> Result<(), Error> {
    let meshes = || sections.meshes.iter();
    let trees = || meshes().map(|mesh| &mesh.tree).chain([&sections.scene.top]);
    let fill = |section, spans: &mut dyn Iterator<Item = Span>, length: usize| {
        let mut next = 0;
        for (index, span) in spans.enumerate() {
            Item(section, index).equals("start", span.first, next)?;
            next += u64::from(span.count);
        }
        Item(section, 0).equals("section's length", length as u64, next)?;
        let fault = Fault::OutOfRange { field: "section's length", value: next, limit: 1 << 32 };
        Item(section, 0).require(next < 1 << 32, fault)
    };
    fill("run of nodes", &mut trees().map(|tree| tree.nodes), sections.nodes.len())?;
    fill("run of slots", &mut trees().map(|tree| tree.order), sections.order.len())?;
    fill("run of parts", &mut meshes().map(|mesh| mesh.parts), sections.parts.len())?;
    let stored = || meshes().filter(|_| sections.scene.flags & SceneRecord::NO_GEOMETRY == 0);
    fill("run of triangles", &mut stored().map(|mesh| mesh.triangles), sections.triangles.len())?;
    fill("run of positions", &mut stored().map(|mesh| mesh.positions), sections.positions.len())
}

fn check_mesh(sections: &Sections<'_>, item: Item, mesh: &MeshRecord) -> Result<(), Error> {
    item.flags(mesh.flags, MeshRecord::SPLIT | MeshRecord::CUSTOM)?;
    item.equals("reserved word", mesh.reserved, 0u32)?;
    item.below("number of primitives", mesh.primitives, 1 << 31)?;
    item.below("number of unhittable primitives", mesh.unhittable, u64::from(mesh.primitives) + 1)?;
    let triangles = if mesh.flags & MeshRecord::CUSTOM == 0 { mesh.primitives } else { 0 };
    item.equals("number of triangles", mesh.triangles.count, triangles)?;

    let stored = sections.triangles.get(mesh.triangles.range()).unwrap_or_default();
    if let Some((at, vertex)) = first_not_below(stored.as_flattened(), mesh.positions.count.into())
    {
        let triangle = Item("triangle", mesh.triangles.first as usize + at / 3);
        triangle.below("vertex", vertex, mesh.positions.count.into())?;
    }

    let mut next = 0u64;
    for index in mesh.parts.range() {
        let (item, part) = (Item("part", index), &sections.parts[index]);
        item.flags(part.flags, PartRecord::OPAQUE | PartRecord::MIRRORED)?;
        item.equals("first primitive", part.primitives.first, next)?;
        next += u64::from(part.primitives.count);
    }
    item.equals("number of primitives", mesh.primitives, next)?;
    check_tree(sections, item, &mesh.tree, mesh.primitives.into())
}

fn check_tree(
    sections: &Sections<'_>,
    owner: Item,
    tree: &TreeRecord,
    primitives: u64,
) -> Result<(), Error> {
    if let Some((at, number)) = first_not_below(&sections.order[tree.order.range()], primitives) {
        Item("slot", tree.order.first as usize + at).below("primitive", number, primitives)?;
    }
    let found = measure(&sections.nodes[tree.nodes.range()], tree.nodes.first as usize)?;
    owner.equals("number of slots", tree.order.count, found.slots)?;
    owner.equals("recorded depth", tree.depth, found.depth)?;
    owner.equals("recorded largest leaf", tree.max_leaf, found.max_leaf)
}

#[derive(Default)]
struct Measures {
    slots: u64,
    depth: u32,
    max_leaf: u32,
}

/// Checks that `nodes` are one tree in preorder whose leaves take the slots in turn.
fn measure(nodes: &[Node], first: usize) -> Result<Measures, Error> {
    let mut found = Measures::default();
    // For each left turn on the way down: where the right child starts, and its depth.
    // The bottom entry is the end of the tree.
    let mut pending = [(nodes.len() as u32, 0); Tree::MAX_DEPTH as usize + 1];
    let (mut top, mut depth) = (0, 0);
    for (index, node) in nodes.iter().enumerate() {
        let (item, next) = (Item("node", first + index), index as u32 + 1);
        let (end, right_depth) = pending[top];
        item.require(node.bounds().is_valid(), Fault::BadBox)?;
        if node.is_leaf() {
            item.equals("subtree's end", next, end)?;
            item.equals("first slot", node.index, found.slots)?;
            item.below("count", node.count, u64::from(Tree::MAX_LEAF) + 1)?;
            found.slots += u64::from(node.count);
            found.depth = found.depth.max(depth);
            found.max_leaf = found.max_leaf.max(node.count);
            (top, depth) = (top.saturating_sub(1), right_depth);
        } else {
            let child = node.index;
            item.require(next < child && child < end, Fault::NotPreorder { child })?;
            item.below("depth", depth, Tree::MAX_DEPTH.into())?;
            (top, depth) = (top + 1, depth + 1);
            pending[top] = (child, depth);
        }
    }
    Ok(found)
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

/// Distinct numbers, as many as there are placed parts, name each of those exactly once.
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

/// The place and value of the first index that is out of range.
fn first_not_below(indices: &[u32], limit: u64) -> Option<(usize, u32)> {
    let limit = u32::try_from(limit).ok()?;
    // Looking with no early exit first lets the compiler use vector instructions.
    let any = indices.iter().fold(false, |any, &index| any | (index >= limit));
    any.then(|| indices.iter().copied().enumerate().find(|&(_, index)| index >= limit))?
}
