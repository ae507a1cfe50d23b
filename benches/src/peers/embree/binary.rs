//! Embree's builders through `rtcBuildBVH`, which gives a binary tree like ours.

use super::api::{self, Bounds, BuildArguments, Handle, Primitive};
use super::{Embree, Mesh, level};
use crate::peers::Shape;
use anyhow::Result;
use boxwood::{Aabb, Quality};
use glam::Vec3;
use rayon::prelude::*;
use std::ptr::null_mut;

struct Inner {
    boxes: [Aabb; 2],
    /// Each is a pointer to an `Inner`, or for a leaf the odd number `2 * count + 1`.
    children: [Handle; 2],
}

impl Embree {
    /// Builds a binary tree with our leaf size and costs. Returns the seconds taken, and its shape.
    pub fn binary_tree(
        &self,
        mesh: &Mesh<'_>,
        quality: Quality,
        pool: &rayon::ThreadPool,
    ) -> Result<(f64, Shape)> {
        let start = std::time::Instant::now();
        let count = mesh.triangles.len();
        let mut primitives =
            Vec::with_capacity(if quality == Quality::Best { 2 * count } else { count });
        let boxes = (0..count as u32).into_par_iter().map(|number| {
            let Aabb { min, max } = Aabb::around(mesh.corners(number));
            Primitive { min, geometry: 0, max, number }
        });
        pool.install(|| primitives.par_extend(boxes));
        // SAFETY: the arguments point to live arrays of the stated sizes. The tree's nodes are
        // those that the callbacks wrote, and are read before it is released.
        let built = unsafe {
            let bvh = (self.api.new_bvh)(self.device);
            let root = (self.api.build_bvh)(&BuildArguments {
                size: size_of::<BuildArguments>(),
                quality: level(quality),
                flags: 0,
                branching: 2,
                max_depth: 128,
                block: 1,
                leaf_sizes: [1, 8],
                costs: [1.0; 2],
                bvh,
                primitives: primitives.as_mut_ptr(),
                count,
                capacity: primitives.capacity(),
                create_node,
                set_children,
                set_bounds,
                create_leaf,
                split,
                progress: null_mut(),
                user: std::ptr::from_ref(mesh).cast_mut().cast(),
            });
            let seconds = start.elapsed().as_secs_f64();
            let bounds = Aabb::around((0..count as u32).flat_map(|number| mesh.corners(number)));
            let shape = self.check().map(|()| {
                Shape::of((root, bounds), &|(node, bounds)| match node.addr() % 2 {
                    1 => (bounds, Err(node.addr() as u32 / 2)),
                    _ => (
                        bounds,
                        Ok([0, 1].map(|side| {
                            (
                                (*node.cast::<Inner>()).children[side],
                                (*node.cast::<Inner>()).boxes[side],
                            )
                        })),
                    ),
                })
            });
            (self.api.release_bvh)(bvh);
            (seconds, shape?)
        };
        Ok(built)
    }
}

impl Mesh<'_> {
    fn corners(&self, triangle: u32) -> [[f32; 3]; 3] {
        self.triangles[triangle as usize].map(|vertex| self.positions[vertex as usize])
    }
}

unsafe extern "C" fn create_node(allocator: Handle, _: u32, _: Handle) -> Handle {
    // SAFETY: Embree passes its own allocator.
    api::api()
        .map_or(null_mut(), |api| unsafe { (api.allocate)(allocator, size_of::<Inner>(), 16) })
}

unsafe extern "C" fn set_children(node: Handle, children: *const [Handle; 2], _: u32, _: Handle) {
    // SAFETY: the node is from `create_node`, and with a branching factor of 2 has two children.
    unsafe { (*node.cast::<Inner>()).children = *children }
}

unsafe extern "C" fn set_bounds(node: Handle, bounds: *const [&Bounds; 2], _: u32, _: Handle) {
    let aabb =
        |Bounds([min, max]): &Bounds| Aabb::new(Vec3::from_slice(min), Vec3::from_slice(max));
    // SAFETY: as in `set_children`.
    unsafe { (*node.cast::<Inner>()).boxes = (*bounds).map(aabb) }
}

extern "C" fn create_leaf(_: Handle, _: *const Primitive, count: usize, _: Handle) -> Handle {
    std::ptr::without_provenance_mut(2 * count + 1)
}

/// Embree's callback for spatial splits: bounds a triangle's piece on each side of a plane.
unsafe extern "C" fn split(
    primitive: &Primitive,
    axis: u32,
    plane: f32,
    left: *mut Bounds,
    right: *mut Bounds,
    mesh: Handle,
) {
    // SAFETY: the user pointer is the mesh, which outlives the build.
    let corners = unsafe { &*mesh.cast::<Mesh<'_>>() }.corners(primitive.number).map(Vec3::from);
    let [before, after] = [1.0, -1.0].map(|side| {
        let mut min = Vec3::INFINITY;
        let mut max = Vec3::NEG_INFINITY;
        for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (corners[from], corners[to])) {
            let [near, far] = [from, to].map(|corner| side * (corner[axis as usize] - plane));
            let crossing = (near.signum() != far.signum() && near != far)
                .then(|| from.lerp(to, near / (near - far)));
            for point in [(near <= 0.0).then_some(from), crossing].into_iter().flatten() {
                min = min.min(point);
                max = max.max(point);
            }
        }
        Bounds(
            [min.max(primitive.min.into()), max.min(primitive.max.into())]
                .map(|corner| corner.extend(0.0).into()),
        )
    });
    // SAFETY: Embree passes two boxes to be filled.
    unsafe {
        *left = before;
        *right = after;
    }
}
