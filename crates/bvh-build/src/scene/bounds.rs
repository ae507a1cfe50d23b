//! The tight world-space bounding box of a scene.
//!
//! A rotated box is loose, so each side of the scene's box comes from a support point: the vertex of
//! a placed mesh that lies farthest in that direction. A branch-and-bound search of the BLAS finds it.

use bvh_format::records::{MeshRecord, Sections};
use bvh_format::{Aabb, Node};
use std::array::from_fn;
use std::collections::HashMap;

/// Unit directions that round alike at this scale share a support point. That may leave a vertex
/// outside the box by two millionths of its mesh's size.
const DIRECTION_STEPS: f64 = (1 << 20) as f64;

/// The tight box around every finite primitive as placed. `unhittable` lists, for each mesh, the
/// triangles that its BLAS leaves out, which count too.
pub(super) fn of_scene(sections: &Sections<'_>, unhittable: &[Vec<u32>]) -> Aabb {
    let meshes = sections.meshes.iter().zip(unhittable);
    let mut meshes: Vec<_> =
        meshes.map(|(record, unhittable)| Mesh::new(sections, record, unhittable)).collect();
    let mut bounds = Aabb::EMPTY;
    for placement in sections.placements.iter().filter(|placed| !placed.to_world.is_singular()) {
        let mesh = &mut meshes[placement.mesh as usize];
        let to_world = &placement.to_world;
        let loose = to_world.bounds(&mesh.loose_bounds);
        for axis in 0..3 {
            let may_grow = [loose.min[axis] < bounds.min[axis], loose.max[axis] > bounds.max[axis]];
            for (sign, _) in [-1.0, 1.0].into_iter().zip(may_grow).filter(|(_, may)| *may) {
                let direction = from_fn(|k| sign * f64::from(to_world.0[k][axis]));
                let Some(vertex) = mesh.support_point(direction) else { continue };
                let placed = to_world.point(vertex).map(|value| value.clamp(f32::MIN, f32::MAX));
                bounds = bounds.union(&Aabb::around([placed]));
            }
        }
    }
    bounds
}

struct Mesh<'a> {
    nodes: &'a [Node],
    order: &'a [u32],
    positions: &'a [[f32; 3]],
    triangles: &'a [[u32; 3]],
    /// The triangles that the BLAS leaves out, and their box.
    unhittable: &'a [u32],
    unhittable_bounds: Aabb,
    /// A box around all that, with any margin that the BLAS has.
    loose_bounds: Aabb,
    /// The support points found so far, by direction. A flat underside ties all over, so its search
    /// visits all of it. Copies on level ground then share that one search.
    support_points: HashMap<[i32; 3], Option<[f32; 3]>>,
}

impl<'a> Mesh<'a> {
    fn new(sections: &'a Sections<'_>, record: &MeshRecord, unhittable: &'a [u32]) -> Self {
        let mut mesh = Self {
            nodes: &sections.nodes[record.tree.nodes.range()],
            order: &sections.order[record.tree.order.range()],
            positions: &sections.positions[record.positions.range()],
            triangles: &sections.triangles[record.triangles.range()],
            unhittable,
            unhittable_bounds: Aabb::EMPTY,
            loose_bounds: Aabb::EMPTY,
            support_points: HashMap::new(),
        };
        mesh.unhittable_bounds = Aabb::around(mesh.finite_corners(unhittable));
        let tree_bounds = mesh.nodes.first().map_or(Aabb::EMPTY, Node::bounds);
        mesh.loose_bounds = tree_bounds.union(&mesh.unhittable_bounds);
        mesh
    }

    /// The vertex that lies farthest along `direction`, if the mesh has any.
    fn support_point(&mut self, direction: [f64; 3]) -> Option<[f32; 3]> {
        let length = direction.iter().map(|value| value * value).sum::<f64>().sqrt();
        let key = direction.map(|value| (value / length * DIRECTION_STEPS).round() as i32);
        if let Some(&known) = self.support_points.get(&key) {
            return known;
        }
        let mut search = SupportSearch { direction, distance: f64::NEG_INFINITY, point: None };
        if !self.nodes.is_empty() {
            self.search_subtree(&mut search, 0);
        }
        if self.unhittable_bounds.is_valid() && search.may_improve(&self.unhittable_bounds) {
            self.finite_corners(self.unhittable).for_each(|corner| search.offer(corner));
        }
        self.support_points.insert(key, search.point);
        search.point
    }

    fn search_subtree(&self, search: &mut SupportSearch, index: usize) {
        let node = &self.nodes[index];
        if !search.may_improve(&node.bounds()) {
            return;
        }
        if !node.is_leaf() {
            let mut children = [index + 1, node.index as usize];
            let [left, right] = children.map(|child| search.reach(&self.nodes[child].bounds()));
            if right > left {
                children.reverse();
            }
            children.into_iter().for_each(|child| self.search_subtree(search, child));
        } else if self.triangles.is_empty() {
            // Custom primitives are known only by their boxes.
            search.offer(search.farthest_corner(&node.bounds()));
        } else {
            self.finite_corners(&self.order[node.slots()]).for_each(|corner| search.offer(corner));
        }
    }

    /// The corners of those of `triangles` whose coordinates are all finite.
    fn finite_corners(&self, triangles: &'a [u32]) -> impl Iterator<Item = [f32; 3]> {
        let known = triangles.iter().filter_map(|&triangle| self.triangles.get(triangle as usize));
        known
            .map(|vertices| vertices.map(|vertex| self.positions[vertex as usize]))
            .filter(|corners| corners.as_flattened().iter().all(|value| value.is_finite()))
            .flatten()
    }
}

/// The farthest point along a direction so far.
struct SupportSearch {
    direction: [f64; 3],
    distance: f64,
    point: Option<[f32; 3]>,
}

impl SupportSearch {
    fn offer(&mut self, point: [f32; 3]) {
        let distance = self.distance_of(point);
        if distance > self.distance {
            self.distance = distance;
            self.point = Some(point);
        }
    }

    fn may_improve(&self, bounds: &Aabb) -> bool {
        self.reach(bounds) > self.distance
    }

    /// The greatest distance of any point in a box.
    fn reach(&self, bounds: &Aabb) -> f64 {
        self.distance_of(self.farthest_corner(bounds))
    }

    fn farthest_corner(&self, bounds: &Aabb) -> [f32; 3] {
        from_fn(|k| if self.direction[k] < 0.0 { bounds.min[k] } else { bounds.max[k] })
    }

    fn distance_of(&self, point: [f32; 3]) -> f64 {
        (0..3).map(|k| self.direction[k] * f64::from(point[k])).sum()
    }
}
