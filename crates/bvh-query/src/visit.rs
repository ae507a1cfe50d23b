//! Traversal of the blob's binary BVH for any query, steered by a [`Visitor`] in world space.

use crate::scene::{Placed, Scene};
use crate::tracer::CpuTracer;
use crate::traversal::{can_be_hit, corners};
use bvh_format::records::MeshRecord;
use bvh_format::{Aabb, Transform, Tree};
use std::ops::ControlFlow;

/// A query of your own, for [`CpuTracer::visit`]. Every box and corner that it gets is in world space.
pub trait Visitor {
    /// A box's priority, such as its distance, or `None` to skip all that is in the box. Of two
    /// sibling boxes, the one with the lower rank is entered first.
    fn rank(&mut self, bounds: Aabb) -> Option<f32>;

    /// Looks at a primitive whose leaf was entered. With spatial splits (SBVH), a primitive may
    /// come more than once.
    fn primitive(&mut self, primitive: &Primitive) -> Next;

    /// Looks at an object with a BLAS of its own, before the BLAS is entered. The box holds the
    /// whole object.
    fn instance(&mut self, _instance: u32, _bounds: Aabb) -> Next {
        Next::Continue
    }

    /// The greatest rank that is still of interest. A box is checked against this when its turn
    /// comes, so a query can lower the limit as it goes.
    fn limit(&self) -> f32 {
        f32::INFINITY
    }
}

/// What a [`Visitor`] wants after an object or a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Next {
    /// Go on with the traversal.
    Continue,
    /// Skip the rest of this instance. If it was merged with others, more of it may come anyway.
    Instance,
    /// End the traversal.
    Stop,
}

/// A triangle or a custom primitive of an object.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Primitive {
    /// The object's instance number.
    pub instance: u32,
    /// The triangle, or custom primitive, within the object's own mesh.
    pub triangle: u32,
    /// A triangle's corners in the world. A custom primitive has none.
    pub corners: Option<[[f32; 3]; 3]>,
    /// The box of its leaf, in the world.
    pub bounds: Aabb,
}

impl CpuTracer<'_> {
    /// Shows `visitor` the scene's boxes from the root down, and the primitives in those that it
    /// enters. It allocates nothing.
    pub fn visit(&self, visitor: &mut impl Visitor) {
        self.visit_placements(visitor, |visitor, placement, bounds| {
            self.visit_placement(visitor, placement, bounds)
        });
    }

    /// Calls `leaf` with each placement whose box `visitor` enters, and with that box.
    pub(crate) fn visit_placements<V: Visitor>(
        &self,
        visitor: &mut V,
        leaf: impl Fn(&mut V, u32, Aabb) -> ControlFlow<Next>,
    ) {
        _ = match &self.scene {
            Scene::Baked(blob, ..) => match blob.top_level() {
                None => leaf(visitor, 0, blob.sections().scene.bounds),
                Some(top) => visit_tree(top, None, visitor, leaf),
            },
            Scene::Live(_, live) => live.top_level().walk(0, visitor, &V::rank, &V::limit, &leaf),
        };
    }

    fn visit_placement(
        &self,
        visitor: &mut impl Visitor,
        placement: u32,
        bounds: Aabb,
    ) -> ControlFlow<Next> {
        let Some(Placed { record, mesh }) = self.scene.visible(placement, self.mask) else {
            return ControlFlow::Continue(());
        };
        let MeshRecord { primitives, unhittable, .. } = *mesh.record();
        if mesh.parts().len() == 1 && unhittable < primitives {
            match visitor.instance(self.scene.resolve_primitive(placement, 0).instance, bounds) {
                Next::Continue => {}
                Next::Instance => return ControlFlow::Continue(()),
                Next::Stop => return ControlFlow::Break(Next::Stop),
            }
        }
        let to_world = Some(&record.to_world).filter(|&&to| to != Transform::IDENTITY);
        let place = |&corner| to_world.map_or(corner, |to_world| to_world.point(corner));
        let end = visit_tree(mesh.tree(), to_world, visitor, |visitor, primitive, bounds| {
            if !can_be_hit(mesh, primitive) {
                return ControlFlow::Continue(());
            }
            let resolved = self.scene.resolve_primitive(placement, primitive);
            let corners = (!mesh.is_custom()).then(|| corners(mesh, primitive).map(place));
            let primitive = Primitive {
                instance: resolved.instance,
                triangle: resolved.number,
                corners,
                bounds,
            };
            match visitor.primitive(&primitive) {
                Next::Continue => ControlFlow::Continue(()),
                Next::Instance if mesh.parts().len() > 1 => ControlFlow::Continue(()),
                next => ControlFlow::Break(next),
            }
        });
        if end == ControlFlow::Break(Next::Stop) { end } else { ControlFlow::Continue(()) }
    }
}

/// Calls `leaf` with each primitive of each leaf that `visitor` enters, and with that leaf's box.
pub(crate) fn visit_tree<V: Visitor>(
    tree: Tree<'_>,
    to_world: Option<&Transform>,
    visitor: &mut V,
    mut leaf: impl FnMut(&mut V, u32, Aabb) -> ControlFlow<Next>,
) -> ControlFlow<Next> {
    let place = |bounds: Aabb| to_world.map_or(bounds, |to_world| to_world.bounds(&bounds));
    let ranked = |visitor: &mut V, at: u32| {
        let bounds = tree.nodes().get(at as usize)?.bounds();
        Some((visitor.rank(place(bounds))?, at))
    };
    let mut stack = [(0.0, 0); Tree::MAX_DEPTH as usize];
    let mut top = 0;
    let mut next = ranked(visitor, 0);
    loop {
        let (rank, at) = match next.take() {
            Some(entry) => entry,
            None if top == 0 => return ControlFlow::Continue(()),
            None => {
                top -= 1;
                stack[top]
            }
        };
        let node = &tree.nodes()[at as usize];
        if rank > visitor.limit() {
            continue;
        }
        if node.is_leaf() {
            let bounds = place(node.bounds());
            tree.order()[node.slots()]
                .iter()
                .try_for_each(|&primitive| leaf(visitor, primitive, bounds))?;
            continue;
        }
        let left = ranked(visitor, at + 1);
        let right = ranked(visitor, node.index);
        next = left.or(right);
        if let Some((left, right)) = left.zip(right) {
            (next, stack[top]) =
                if right.0 < left.0 { (Some(right), left) } else { (Some(left), right) };
            top += 1;
        }
    }
}
