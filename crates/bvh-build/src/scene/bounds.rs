//! Boxes in the world, around one placement and around them all.

use crate::parallel;
use bvh_format::records::{MeshRecord, Sections};
use bvh_format::{Aabb, Node, Transform};

/// The box of a placed tree for the top level, or an empty one if it can never be hit.
pub(super) fn of_placement(nodes: &[Node], to_world: &Transform) -> Aabb {
    /// A turned box is loose, and the boxes a few levels down are much less so.
    fn below(nodes: &[Node], index: usize, levels: u32, to_world: &Transform) -> Aabb {
        let node = &nodes[index];
        if levels == 0 || node.is_leaf() {
            return to_world.bounds(&node.bounds());
        }
        let child = |index| below(nodes, index, levels - 1, to_world);
        child(index + 1).union(&child(node.index as usize))
    }

    if nodes.is_empty() || to_world.is_singular() {
        return Aabb::EMPTY;
    }
    let Aabb { min, max } = below(nodes, 0, 3, to_world);
    let finite = |value: f32| value.clamp(f32::MIN, f32::MAX);
    Aabb { min: min.map(|v| finite(v.next_down())), max: max.map(|v| finite(v.next_up())) }
}

/// The least box around every finite primitive as placed, given those that each tree leaves out.
pub(super) fn of_scene(sections: &Sections<'_>, unhittable: &[Vec<u32>]) -> Aabb {
    let meshes = sections.meshes.iter().zip(unhittable);
    let meshes: Vec<_> =
        meshes.map(|(record, left_out)| Mesh::new(sections, record, left_out)).collect();
    let mut bounds = Aabb::EMPTY;
    for placement in sections.placements.iter().filter(|placed| !placed.to_world.is_singular()) {
        let (mesh, to_world) = (&meshes[placement.mesh as usize], &placement.to_world);
        if !mesh.nodes.is_empty() {
            mesh.grow_by_subtree(&mut bounds, 0, to_world);
        }
        if mesh.left_out_bounds.is_valid()
            && !bounds.contains(&to_world.bounds(&mesh.left_out_bounds))
        {
            grow(&mut bounds, &mesh.around_left_out(to_world));
        }
    }
    bounds
}

struct Mesh<'a> {
    nodes: &'a [Node],
    order: &'a [u32],
    positions: &'a [[f32; 3]],
    triangles: &'a [[u32; 3]],
    split: bool,
    left_out: &'a [u32],
    left_out_bounds: Aabb,
}

impl<'a> Mesh<'a> {
    fn new(sections: &'a Sections<'_>, record: &MeshRecord, left_out: &'a [u32]) -> Self {
        let mesh = Self {
            nodes: &sections.nodes[record.tree.nodes.range()],
            order: &sections.order[record.tree.order.range()],
            positions: &sections.positions[record.positions.range()],
            triangles: &sections.triangles[record.triangles.range()],
            split: record.flags & MeshRecord::SPLIT != 0,
            left_out,
            left_out_bounds: Aabb::EMPTY,
        };
        Self { left_out_bounds: mesh.around_left_out(&Transform::IDENTITY), ..mesh }
    }

    fn around_left_out(&self, to_world: &Transform) -> Aabb {
        let boxes = parallel::map(self.left_out.chunks(4096), |triangles| {
            let mut bounds = Aabb::EMPTY;
            self.grow_by_triangles(&mut bounds, triangles, to_world);
            bounds
        });
        boxes.iter().fold(Aabb::EMPTY, |all, each| all.union(each))
    }

    /// Descends only where a box reaches past what is known, which is soon almost nowhere.
    fn grow_by_subtree(&self, bounds: &mut Aabb, index: usize, to_world: &Transform) {
        let node = &self.nodes[index];
        let placed = to_world.bounds(&node.bounds());
        if bounds.contains(&placed) {
            return;
        }
        // With no turn, a box stays as tight as it was. But those of a split tree have margins.
        let upright = (0..3).all(|row| (0..3).filter(|&k| to_world.0[k][row] != 0.0).count() == 1);
        if upright && !self.split || node.is_leaf() && self.triangles.is_empty() {
            grow(bounds, &placed);
        } else if node.is_leaf() {
            self.grow_by_triangles(bounds, &self.order[node.slots()], to_world);
        } else {
            self.grow_by_subtree(bounds, index + 1, to_world);
            self.grow_by_subtree(bounds, node.index as usize, to_world);
        }
    }

    fn grow_by_triangles(&self, bounds: &mut Aabb, triangles: &[u32], to_world: &Transform) {
        for &triangle in triangles {
            let corners =
                self.triangles[triangle as usize].map(|vertex| self.positions[vertex as usize]);
            if corners.as_flattened().iter().all(|value| value.is_finite()) {
                grow(bounds, &Aabb::around(corners.map(|corner| to_world.point(corner))));
            }
        }
    }
}

fn grow(bounds: &mut Aabb, by: &Aabb) {
    if by.is_valid() {
        *bounds = bounds.union(by);
    }
}
