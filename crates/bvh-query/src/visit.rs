//! One walk of the blob's own nodes, in the world's space, for any query.

use crate::search::{can_be_hit, corners};
use crate::tracer::CpuTracer;
use bvh_format::records::MeshRecord;
use bvh_format::{Aabb, Transform, Tree};
use std::ops::ControlFlow;

/// A query of your own, for [`CpuTracer::visit`]. All that it is shown is in the world's space.
pub trait Visitor {
    /// `None` to skip all that is in a box. Of two boxes, that of lower rank is entered first.
    fn rank(&mut self, bounds: Aabb) -> Option<f32>;

    /// Looks at a primitive whose leaf was entered. In a split tree, one may come more than once.
    fn primitive(&mut self, primitive: &Primitive) -> Next;

    /// Looks at an object with a tree of its own, before that is entered. The box holds all of it.
    fn instance(&mut self, _instance: u32, _bounds: Aabb) -> Next {
        Next::Continue
    }

    /// A box is skipped after all if, by its turn, its rank is above this.
    fn limit(&self) -> f32 {
        f32::INFINITY
    }
}

/// What a [`Visitor`] wants after an object or a primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Next {
    /// Whatever comes next.
    Continue,
    /// Nothing more of this instance. If it was merged with others, more of it may come anyway.
    Instance,
    /// The end of the walk.
    Stop,
}

/// A triangle or a custom primitive of an object.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Primitive {
    /// The object.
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
        _ = match self.blob.top_level() {
            None => self.visit_placement(visitor, 0, self.blob.sections().scene.bounds),
            Some(top) => descend(top, None, visitor, |visitor, at, bounds| {
                self.visit_placement(visitor, at, bounds)
            }),
        };
    }

    fn visit_placement(
        &self,
        visitor: &mut impl Visitor,
        placement: u32,
        bounds: Aabb,
    ) -> ControlFlow<Next> {
        let record = &self.blob.sections().placements[placement as usize];
        let Some(mesh) = self.blob.mesh(record.mesh).filter(|_| record.mask & self.mask != 0)
        else {
            return ControlFlow::Continue(());
        };
        let MeshRecord { primitives, unhittable, .. } =
            self.blob.sections().meshes[record.mesh as usize];
        if mesh.parts().len() == 1 && unhittable < primitives {
            match visitor.instance(self.name(placement, 0).instance, bounds) {
                Next::Continue => {}
                Next::Instance => return ControlFlow::Continue(()),
                Next::Stop => return ControlFlow::Break(Next::Stop),
            }
        }
        let to_world = Some(&record.to_world).filter(|&&to| to != Transform::IDENTITY);
        let place = |&corner| to_world.map_or(corner, |to_world| to_world.point(corner));
        let end = descend(mesh.tree(), to_world, visitor, |visitor, primitive, bounds| {
            if !can_be_hit(mesh, primitive) {
                return ControlFlow::Continue(());
            }
            let name = self.name(placement, primitive);
            let corners = (!mesh.is_custom()).then(|| corners(mesh, primitive).map(place));
            let primitive =
                Primitive { instance: name.instance, triangle: name.number, corners, bounds };
            match visitor.primitive(&primitive) {
                Next::Continue => ControlFlow::Continue(()),
                Next::Instance if mesh.parts().len() > 1 => ControlFlow::Continue(()),
                next => ControlFlow::Break(next),
            }
        });
        if end == ControlFlow::Break(Next::Stop) { end } else { ControlFlow::Continue(()) }
    }
}

fn descend<V: Visitor>(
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
    let (mut stack, mut top) = ([(0.0, 0); Tree::MAX_DEPTH as usize], 0);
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
        let (left, right) = (ranked(visitor, at + 1), ranked(visitor, node.index));
        next = left.or(right);
        if let Some((left, right)) = left.zip(right) {
            (next, stack[top]) =
                if right.0 < left.0 { (Some(right), left) } else { (Some(left), right) };
            top += 1;
        }
    }
}
