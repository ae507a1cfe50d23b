//! obvhs, the fastest builder and tracer in pure Rust.

use super::Shape;
use boxwood::{Aabb, Blob, Quality, Ray};
use fearless_simd::{Level, dispatch};
// For `obvhs::traverse!`.
use glam::UVec2;
use obvhs::BvhBuildParams;
use obvhs::bvh2::Bvh2;
use obvhs::cwbvh::CwBvh;
use obvhs::ray::RayHit;
use obvhs::rt_triangle::RtTriangle;
use obvhs::triangle::Triangle;

/// The triangles of a flattened blob, as obvhs takes them.
pub fn triangles(flat: &Blob<'_>) -> Vec<Triangle> {
    let corners =
        flat.sections().triangles.iter().map(|triangle| {
            triangle.map(|vertex| flat.sections().positions[vertex as usize].into())
        });
    corners.map(|[v0, v1, v2]| Triangle { v0, v1, v2 }).collect()
}

/// Builds a binary tree with the fastest, the medium or the slow preset, and our costs.
pub fn binary_tree(triangles: &[Triangle], quality: Quality) -> Bvh2 {
    let preset = match quality {
        Quality::Fast => BvhBuildParams::fastest_build(),
        Quality::Balanced => BvhBuildParams::medium_build(),
        _ => BvhBuildParams::slow_build(),
    };
    let settings = BvhBuildParams { collapse_traversal_cost: 1.0, ..preset };
    obvhs::bvh2::builder::build_bvh2_from_tris(triangles, settings, &mut Default::default())
}

/// The cost and depth of a tree.
pub fn shape(tree: &Bvh2) -> Shape {
    Shape::of(0, &|index: u32| {
        let node = &tree.nodes[index as usize];
        let below = if node.is_leaf() {
            Err(node.prim_count)
        } else {
            Ok([node.first_index, node.first_index + 1])
        };
        (Aabb::new(node.aabb().min, node.aabb().max), below)
    })
}

/// A tree of either kind, and its triangles in the order of its leaves.
pub struct Tracer {
    tree: Tree,
    triangles: Vec<RtTriangle>,
}

enum Tree {
    Wide(CwBvh),
    Binary(Bvh2),
}

impl Tracer {
    /// The compressed BVH8 (CWBVH) and the binary BVH, each from the medium, the slow and the slowest preset.
    pub fn candidates(triangles: &[Triangle]) -> Vec<Self> {
        let new = |tree: Tree| {
            let order = match &tree {
                Tree::Wide(tree) => &tree.primitive_indices,
                Tree::Binary(tree) => &tree.primitive_indices,
            };
            let ordered = order.iter().map(|&number| &triangles[number as usize]);
            Self {
                triangles: ordered.map(|at| RtTriangle::new(at.v0, at.v1, at.v2)).collect(),
                tree,
            }
        };
        let both = |preset: BvhBuildParams| {
            let clock = &mut Default::default();
            [
                new(Tree::Wide(obvhs::cwbvh::builder::build_cwbvh_from_tris(
                    triangles, preset, clock,
                ))),
                new(Tree::Binary(obvhs::bvh2::builder::build_bvh2_from_tris(
                    triangles, preset, clock,
                ))),
            ]
        };
        [
            BvhBuildParams::medium_build(),
            BvhBuildParams::slow_build(),
            BvhBuildParams::very_slow_build(),
        ]
        .into_iter()
        .flat_map(both)
        .collect()
    }

    /// For each ray, the distance to the closest hit, or for `any_hit` some finite number; infinity on a miss.
    /// obvhs is inlined here, and so compiled for the best instruction set that the machine has.
    pub fn distances(&self, rays: &[Ray], any_hit: bool, distances: &mut [f32]) {
        dispatch!(Level::new(), _ => for (distance, ray) in distances.iter_mut().zip(rays) {
            *distance = self.distance(ray, any_hit);
        });
    }

    #[inline(always)]
    fn distance(&self, ray: &Ray, any_hit: bool) -> f32 {
        let ray =
            obvhs::ray::Ray::new(ray.origin.into(), ray.direction.into(), ray.t_min, ray.t_max);
        let test = |ray: &obvhs::ray::Ray, slot: usize| self.triangles[slot].intersect(ray);
        let mut hit = RayHit::none();
        let is_hit = match (&self.tree, any_hit) {
            (Tree::Wide(tree), _) => traverse_wide(tree, ray, any_hit, &mut hit, test),
            (Tree::Binary(tree), false) => tree.ray_traverse(ray, &mut hit, test),
            (Tree::Binary(tree), true) => !tree.ray_traverse_miss(ray, test),
        };
        if is_hit { hit.t.min(f32::MAX) } else { f32::INFINITY }
    }
}

/// The CWBVH's own methods are not inlined, so this goes through its macro for custom traversals.
#[inline(always)]
fn traverse_wide(
    tree: &obvhs::cwbvh::CwBvh,
    mut ray: obvhs::ray::Ray,
    any_hit: bool,
    hit: &mut RayHit,
    test: impl Fn(&obvhs::ray::Ray, usize) -> f32,
) -> bool {
    let mut is_hit = false;
    let mut walk = tree.new_traversal(ray.direction);
    let mut node;
    obvhs::traverse!(tree, node, walk, node.intersect_ray(&ray, walk.oct_inv4), {
        let t = test(&ray, walk.primitive_id as usize);
        if t < ray.tmax {
            (hit.t, ray.tmax, is_hit) = (t, t, true);
            if any_hit {
                return true;
            }
        }
    });
    is_hit
}

impl std::fmt::Debug for Tracer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Tracer")
    }
}
