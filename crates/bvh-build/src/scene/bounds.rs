//! Boxes in the world, around one placement and around them all.

use crate::parallel;
use bvh_format::records::{MeshRecord, Sections};
use bvh_format::{Aabb, Node, Transform};
use std::collections::HashSet;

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
    let mut rows_seen = HashSet::new();
    for placement in sections.placements.iter().filter(|placed| !placed.to_world.is_singular()) {
        let (mesh, to_world) = (&meshes[placement.mesh as usize], &placement.to_world);
        if bounds.contains(&to_world.bounds(&mesh.tree_bounds.union(&mesh.left_out_bounds))) {
            continue;
        }
        // Copies of a mesh on level ground all reach equally low. Only the first is searched for that.
        let is_new = |axis: usize| {
            let row = to_world.0.map(|column| (column[axis] + 0.0).to_bits());
            rows_seen.insert((placement.mesh, axis, row))
        };
        let search = Search { mesh, to_world, axes: [0, 1, 2].map(is_new) };
        search.grow_by_tree(&mut bounds);
        if mesh.left_out_bounds.is_valid() && search.may_grow(&bounds, &mesh.left_out_bounds) {
            grow(&mut bounds, &mesh.around_left_out(to_world));
        }
    }
    bounds
}

/// A search for the farthest vertices of one placed mesh.
struct Search<'a> {
    mesh: &'a Mesh<'a>,
    to_world: &'a Transform,
    /// The world's axes along which it may reach past what is known.
    axes: [bool; 3],
}

impl Search<'_> {
    fn grow_by_tree(&self, bounds: &mut Aabb) {
        if self.mesh.nodes.is_empty() {
            return;
        }
        // With no turn, a box stays as tight as it was.
        let terms = |row: usize| (0..3).filter(|&k| self.to_world.0[k][row] != 0.0).count();
        match (0..3).all(|row| terms(row) == 1) {
            true => grow(bounds, &self.to_world.bounds(&self.mesh.tree_bounds)),
            false => self.grow_by_subtree(bounds, 0),
        }
    }

    /// Descends only where a box reaches past what is known, which is soon almost nowhere.
    fn grow_by_subtree(&self, bounds: &mut Aabb, index: usize) {
        let Self { mesh, to_world, .. } = self;
        let node = &mesh.nodes[index];
        let Aabb { min, max } = mesh.tree_bounds;
        let clipped = Aabb {
            min: [0, 1, 2].map(|k| node.min[k].max(min[k])),
            max: [0, 1, 2].map(|k| node.max[k].min(max[k])),
        };
        if !self.may_grow(bounds, &clipped) {
            return;
        }
        if !node.is_leaf() {
            self.grow_by_subtree(bounds, index + 1);
            self.grow_by_subtree(bounds, node.index as usize);
        } else if mesh.triangles.is_empty() {
            grow(bounds, &to_world.bounds(&clipped));
        } else {
            mesh.grow_by_triangles(bounds, &mesh.order[node.slots()], to_world);
        }
    }

    /// Whether a box in the mesh's space reaches out of `bounds` once it is placed.
    fn may_grow(&self, bounds: &Aabb, local: &Aabb) -> bool {
        let placed = self.to_world.bounds(local);
        let is_within = |k: usize| bounds.min[k] <= placed.min[k] && placed.max[k] <= bounds.max[k];
        (0..3).any(|k| self.axes[k] && !is_within(k))
    }
}

struct Mesh<'a> {
    nodes: &'a [Node],
    order: &'a [u32],
    positions: &'a [[f32; 3]],
    triangles: &'a [[u32; 3]],
    /// The least box around what is in the tree. The boxes of a tree with spatial splits have margins.
    tree_bounds: Aabb,
    left_out: &'a [u32],
    left_out_bounds: Aabb,
}

impl<'a> Mesh<'a> {
    fn new(sections: &'a Sections<'_>, record: &MeshRecord, left_out: &'a [u32]) -> Self {
        let nodes = &sections.nodes[record.tree.nodes.range()];
        let mut mesh = Self {
            nodes,
            order: &sections.order[record.tree.order.range()],
            positions: &sections.positions[record.positions.range()],
            triangles: &sections.triangles[record.triangles.range()],
            tree_bounds: nodes.first().map_or(Aabb::EMPTY, Node::bounds),
            left_out,
            left_out_bounds: Aabb::EMPTY,
        };
        if record.flags & MeshRecord::SPLIT != 0 && !nodes.is_empty() {
            let mut tight = Aabb::EMPTY;
            let in_place = Search { mesh: &mesh, to_world: &Transform::IDENTITY, axes: [true; 3] };
            in_place.grow_by_subtree(&mut tight, 0);
            mesh.tree_bounds = tight;
        }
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
