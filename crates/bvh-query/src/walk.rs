//! One ray's way through a blob's own nodes: the twin of the `ordered` kernel.

use crate::frame::Frame;
use crate::search::Search;
use bvh_format::Tree;
use glam::Vec3A;

impl Search<'_> {
    pub(crate) fn walk(&mut self) {
        match self.tracer.blob.top_level() {
            None => self.walk_placement(0),
            Some(top) => {
                self.descend(top, &Frame::new(&self.ray, Vec3A::ZERO), Self::walk_placement)
            }
        }
    }

    pub(crate) fn walk_placement(&mut self, placement: u32) {
        let Some(entered) = self.enter(placement) else { return };
        let (mesh, local) = (entered.mesh, entered.ray);
        let (frame, positions, triangles) = (entered.frame(), mesh.positions(), mesh.triangles());
        self.descend(mesh.tree(), &frame, |search, primitive| {
            search.work.triangles = search.work.triangles.saturating_add(1);
            let Some(&[a, b, c]) = triangles.get(primitive as usize) else {
                return search.test_custom(placement, primitive, &local);
            };
            let at = |vertex: u32| &positions[vertex as usize];
            let columns = frame.columns([at(a), at(b), at(c)]);
            search.test_triangle(&frame, placement, primitive, columns);
        });
    }

    /// Calls `visit` with each primitive in each leaf that the ray meets, nearer children first.
    #[inline]
    fn descend(&mut self, tree: Tree<'_>, frame: &Frame, mut visit: impl FnMut(&mut Self, u32)) {
        let nodes = tree.nodes();
        let mut stack = [0; Tree::MAX_DEPTH as usize];
        let (mut level, mut at) = (0, 0);
        while let Some(node) = nodes.get(at as usize) {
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
                let left = (frame.box_entry(&nodes[at as usize + 1], t_min, t_max), at + 1);
                let right =
                    (frame.box_entry(&nodes[node.index as usize], t_min, t_max), node.index);
                let (near, far) = if right.0 < left.0 { (right, left) } else { (left, right) };
                stack[level] = far.1;
                level += usize::from(far.0.is_finite());
                if near.0.is_finite() {
                    at = near.1;
                    continue;
                }
            }
            let Some(below) = level.checked_sub(1) else { return };
            (level, at) = (below, stack[below]);
        }
    }
}
