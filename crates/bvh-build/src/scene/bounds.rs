//! The tight world-space bounding box of a scene.
//!
//! A rotated box is loose, so each placement's BLAS is traversed for the vertices that reach
//! farthest.

use crate::parallel;
use bvh_format::records::{MeshRecord, Sections};
use bvh_format::{Aabb, Node, Transform};
use std::collections::HashSet;

/// The tight box around every finite primitive as placed. `unhittable` lists, for each mesh, the
/// triangles that its BLAS leaves out, which count too.
pub(super) fn of_scene(sections: &Sections<'_>, unhittable: &[Vec<u32>]) -> Aabb {
    let meshes = sections.meshes.iter().zip(unhittable);
    let meshes: Vec<_> =
        meshes.map(|(record, unhittable)| Mesh::new(sections, record, unhittable)).collect();
    let mut bounds = Aabb::EMPTY;
    let mut rows_seen = HashSet::new();
    for placement in sections.placements.iter().filter(|placed| !placed.to_world.is_singular()) {
        let mesh = &meshes[placement.mesh as usize];
        let to_world = &placement.to_world;
        if bounds.contains(&to_world.bounds(&mesh.tree_bounds.union(&mesh.unhittable_bounds))) {
            continue;
        }
        // Placements of one mesh with the same matrix row reach equally far on that axis, as copies
        // on level ground do. Only the first is searched on that axis.
        let is_new = |axis: usize| {
            let row = to_world.0.map(|column| (column[axis] + 0.0).to_bits());
            rows_seen.insert((placement.mesh, axis, row))
        };
        let search = ExtentSearch { mesh, to_world, axes: [0, 1, 2].map(is_new) };
        search.grow_by_tree(&mut bounds);
        if mesh.unhittable_bounds.is_valid() && search.may_grow(&bounds, &mesh.unhittable_bounds) {
            grow(&mut bounds, &mesh.bound_unhittable(to_world));
        }
    }
    bounds
}

/// A search for the farthest vertices of one placed mesh.
struct ExtentSearch<'a> {
    mesh: &'a Mesh<'a>,
    to_world: &'a Transform,
    /// The world axes on which this placement may reach past the bounds found so far.
    axes: [bool; 3],
}

impl ExtentSearch<'_> {
    fn grow_by_tree(&self, bounds: &mut Aabb) {
        if self.mesh.nodes.is_empty() {
            return;
        }
        // A transform that only scales or swaps axes keeps a box tight.
        let terms = |row: usize| (0..3).filter(|&k| self.to_world.0[k][row] != 0.0).count();
        match (0..3).all(|row| terms(row) == 1) {
            true => grow(bounds, &self.to_world.bounds(&self.mesh.tree_bounds)),
            false => self.grow_by_subtree(bounds, 0),
        }
    }

    /// Descends only where a box reaches past the bounds found so far, which is soon almost
    /// nowhere.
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
    /// The tight box around the tree's primitives. An SBVH's root box is larger, by its margins.
    tree_bounds: Aabb,
    unhittable: &'a [u32],
    unhittable_bounds: Aabb,
}

impl<'a> Mesh<'a> {
    fn new(sections: &'a Sections<'_>, record: &MeshRecord, unhittable: &'a [u32]) -> Self {
        let nodes = &sections.nodes[record.tree.nodes.range()];
        let mut mesh = Self {
            nodes,
            order: &sections.order[record.tree.order.range()],
            positions: &sections.positions[record.positions.range()],
            triangles: &sections.triangles[record.triangles.range()],
            tree_bounds: nodes.first().map_or(Aabb::EMPTY, Node::bounds),
            unhittable,
            unhittable_bounds: Aabb::EMPTY,
        };
        if record.flags & MeshRecord::SPLIT != 0 && !nodes.is_empty() {
            let mut tight = Aabb::EMPTY;
            let in_place =
                ExtentSearch { mesh: &mesh, to_world: &Transform::IDENTITY, axes: [true; 3] };
            in_place.grow_by_subtree(&mut tight, 0);
            mesh.tree_bounds = tight;
        }
        Self { unhittable_bounds: mesh.bound_unhittable(&Transform::IDENTITY), ..mesh }
    }

    fn bound_unhittable(&self, to_world: &Transform) -> Aabb {
        let boxes = parallel::map(self.unhittable.chunks(4096), |triangles| {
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
