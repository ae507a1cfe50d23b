//! Ray traversal of the blob's binary BVH, with a stack and the nearer child first, as in the GPU's
//! `ordered` kernel. An unprepared tracer uses it, and so do all meshes of custom primitives.

use crate::ray::Frame;
use crate::scene::Scene;
use crate::traversal::Traversal;
use bvh_format::{Aabb, Node, Tree};
use glam::Vec3A;
use std::ops::ControlFlow;

impl Traversal<'_> {
    pub(crate) fn traverse_binary(&mut self) {
        let tracer = self.tracer;
        if let Some(placement) = tracer.flat {
            return self.traverse_binary_blas(placement);
        }
        let frame = Frame::new(&self.ray, Vec3A::ZERO);
        match &tracer.scene {
            Scene::Baked(blob, ..) => {
                blob.top_level()
                    .inspect(|&top| self.traverse_tree(top, &frame, Self::traverse_binary_blas));
            }
            Scene::Live(_, live) => {
                let entry = |this: &mut Self, Aabb { min, max }| {
                    this.work.boxes = this.work.boxes.saturating_add(1);
                    let [t_min, t_max] = this.range();
                    Some(frame.box_entry(&Node { min, index: 0, max, count: 0 }, t_min, t_max))
                        .filter(|t| t.is_finite())
                };
                _ = live.top_level().walk(
                    0,
                    self,
                    &entry,
                    &|_| f32::INFINITY,
                    &|this, placement, _| {
                        this.traverse_binary_blas(placement);
                        if this.is_done() {
                            ControlFlow::Break(())
                        } else {
                            ControlFlow::Continue(())
                        }
                    },
                );
            }
        }
    }

    pub(crate) fn traverse_binary_blas(&mut self, placement: u32) {
        let Some(blas_ray) = self.enter_blas(placement) else { return };
        let mesh = blas_ray.mesh;
        let local = blas_ray.ray;
        let frame = blas_ray.frame();
        let positions = mesh.positions();
        let triangles = mesh.triangles();
        self.traverse_tree(mesh.tree(), &frame, |traversal, primitive| {
            traversal.work.triangles = traversal.work.triangles.saturating_add(1);
            let Some(&[a, b, c]) = triangles.get(primitive as usize) else {
                return traversal.test_custom(placement, primitive, &local);
            };
            let position = |vertex: u32| &positions[vertex as usize];
            let columns = frame.columns([position(a), position(b), position(c)]);
            traversal.test_triangle(&frame, placement, primitive, columns);
        });
    }

    /// Calls `visit` with each primitive in each leaf that the ray meets, nearer children first.
    #[inline]
    fn traverse_tree(
        &mut self,
        tree: Tree<'_>,
        frame: &Frame,
        mut visit: impl FnMut(&mut Self, u32),
    ) {
        let nodes = tree.nodes();
        let mut stack = [0; Tree::MAX_DEPTH as usize];
        let mut stack_len = 0;
        let mut index = 0;
        while let Some(node) = nodes.get(index as usize) {
            if node.is_leaf() {
                for &primitive in &tree.order()[node.slots()] {
                    visit(self, primitive);
                    if self.is_done() {
                        return;
                    }
                }
            } else {
                self.work.boxes = self.work.boxes.saturating_add(2);
                let [t_min, t_max] = self.range();
                let left = (frame.box_entry(&nodes[index as usize + 1], t_min, t_max), index + 1);
                let right =
                    (frame.box_entry(&nodes[node.index as usize], t_min, t_max), node.index);
                let (near, far) = if right.0 < left.0 { (right, left) } else { (left, right) };
                stack[stack_len] = far.1;
                stack_len += usize::from(far.0.is_finite());
                if near.0.is_finite() {
                    index = near.1;
                    continue;
                }
            }
            let Some(below) = stack_len.checked_sub(1) else { return };
            stack_len = below;
            index = stack[below];
        }
    }
}
