//! [`Blob::verify`]: checks that the BVHs bound their geometry, so that no ray misses what it should hit.

use crate::error::Item;
use crate::records::{PartRecord, PlacementRecord};
use crate::{Aabb, Blob, Error, Fault, MeshView, Node, Tree, is_hittable};
use alloc::vec;

impl Blob<'_> {
    /// Checks that every box holds its contents, and that all that can be hit is in a leaf.
    ///
    /// Opening has already shown that tracing is safe; this shows that it is right. Without
    /// geometry, only the boxes and transforms can be checked. With spatial splits, the leaves that
    /// name a triangle must together span its box.
    pub fn verify(&self) -> Result<(), Error> {
        #[cfg(feature = "serde")]
        if let names @ 1.. = self.description()?.names.len() as u64 {
            Item("scene", 0).equals("number of names", names, self.instances().len() as u64)?;
        }
        for (index, mesh) in self.meshes().enumerate() {
            check_children(mesh.tree())?;
            check_primitives(Item("mesh", index), mesh)?;
        }
        for (index, PartRecord { flags, transform, .. }) in self.sections.parts.iter().enumerate() {
            let is_right = (flags & PartRecord::MIRRORED != 0) == transform.is_mirrored();
            Item("part", index)
                .require(is_right || transform.is_singular(), Fault::WrongWinding)?;
        }
        for (index, placement) in self.sections.placements.iter().enumerate() {
            Item("placement", index).require(has_its_inverse(placement), Fault::NotInverse)?;
        }
        self.top_level().map_or(Ok(()), |top| self.check_top_level(top))
    }

    fn check_top_level(&self, top: Tree<'_>) -> Result<(), Error> {
        check_children(top)?;
        let mut boxes = vec![None; self.sections.placements.len()];
        for (item, leaf) in leaves(top) {
            let index = top.order[leaf.index as usize] as usize;
            let before = boxes[index].replace((item, leaf.bounds()));
            Item("placement", index).require(before.is_none(), Fault::Repeated)?;
        }
        let placed = self.sections.placements.iter().zip(self.placed_meshes());
        for (index, ((placement, mesh), leaf)) in placed.zip(boxes).enumerate() {
            let nodes = mesh.tree().nodes;
            if nodes.is_empty() || placement.to_world.is_singular() {
                continue;
            }
            Item("placement", index).require(leaf.is_some(), Fault::Missing)?;
            if let Some((item, bounds)) = leaf {
                let inside = |node: &Node| {
                    let Aabb { min, max } = placement.to_world.bounds(&node.bounds());
                    // No box can reach what is placed past the range of `f32`, and no ray can.
                    let finite = |value: f32| value.clamp(f32::MIN, f32::MAX);
                    bounds.contains(&Aabb::new(min.map(finite), max.map(finite)))
                };
                item.require(is_covered(nodes, 0, &inside), Fault::BoxTooSmall)?;
            }
        }
        Ok(())
    }
}

/// Whether `to_mesh` is the inverse of `to_world`. Another writer may round differently, so a row
/// may be off by a few ULPs of its largest entry.
fn has_its_inverse(placement: &PlacementRecord) -> bool {
    let expected = PlacementRecord::new(0, 0, placement.to_world).to_mesh;
    placement.to_mesh.iter().zip(expected).all(|(row, expected)| {
        let largest = expected[..3].iter().fold(0.0, |largest, value| value.abs().max(largest));
        let is_near = |k: usize| (row[k] - expected[k]).abs() <= largest * (4.0 * f32::EPSILON);
        (0..3).all(is_near) && row[3] == expected[3]
    })
}

/// Whether every path down from node `index` meets a node that is `inside`.
fn is_covered(nodes: &[Node], index: usize, inside: &impl Fn(&Node) -> bool) -> bool {
    let node = &nodes[index];
    let children = [index + 1, node.index as usize];
    inside(node)
        || !node.is_leaf() && children.iter().all(|&child| is_covered(nodes, child, inside))
}

fn items(tree: Tree<'_>) -> impl Iterator<Item = (Item, &Node)> {
    (tree.record.nodes.first as usize..).map(|index| Item("node", index)).zip(tree.nodes)
}

fn leaves(tree: Tree<'_>) -> impl Iterator<Item = (Item, &Node)> {
    items(tree).filter(|(_, node)| node.is_leaf())
}

fn check_children(tree: Tree<'_>) -> Result<(), Error> {
    for (index, (item, node)) in items(tree).enumerate().filter(|(_, (_, node))| !node.is_leaf()) {
        let children =
            tree.nodes[index + 1].bounds().union(&tree.nodes[node.index as usize].bounds());
        item.require(node.bounds().contains(&children), Fault::BoxTooSmall)?;
    }
    Ok(())
}

fn check_primitives(item: Item, mesh: MeshView<'_>) -> Result<(), Error> {
    let tree = mesh.tree();
    let triangles = mesh.triangles();
    if triangles.is_empty() {
        return Ok(());
    }
    let triangle = |index: usize| Item("triangle", mesh.record.triangles.first as usize + index);
    let mut covered = vec![Aabb::EMPTY; triangles.len()];
    for (_, leaf) in leaves(tree) {
        for &index in &tree.order[leaf.slots()] {
            let so_far = &mut covered[index as usize];
            triangle(index as usize)
                .require(mesh.is_split() || !so_far.is_valid(), Fault::Repeated)?;
            *so_far = so_far.union(&leaf.bounds());
        }
    }
    let mut unhittable = 0u32;
    for (index, covered) in covered.iter().enumerate() {
        let corners = mesh.corners(index as u32);
        let is_hittable = is_hittable(corners);
        unhittable += u32::from(!is_hittable);
        let may_be_left_out = !is_hittable && !mesh.is_deformable();
        triangle(index).require(covered.is_valid() || may_be_left_out, Fault::Missing)?;
        if is_hittable {
            triangle(index)
                .require(covered.contains(&Aabb::around(corners)), Fault::OutsideLeaf)?;
        }
    }
    item.equals("number of unhittable primitives", mesh.record.unhittable, unhittable)
}
