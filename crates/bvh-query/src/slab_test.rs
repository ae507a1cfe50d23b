//! The ray-box slab test. It is conservative: it keeps every ray that the triangle test would accept.
//! `box.wgsl` does the same on the GPU, and `docs/architecture.md` lists the allowances.

use crate::ray::{EXIT_SCALE, Frame};
use crate::rounding::two_to;
use bvh_format::collapse::Margin;
use bvh_format::{Aabb, Node};
use glam::Vec3A;

impl Frame {
    /// The distance at which the ray enters a node's box, or infinity if the ray misses the box.
    #[inline(always)]
    pub(crate) fn box_entry(&self, node: &Node, t_min: f32, t_max: f32) -> f32 {
        let (min, max) = widened(node.bounds());
        let backwards = self.inverse.cmplt(Vec3A::ZERO);
        let entries = Vec3A::select(backwards, max, min) * self.inverse + self.entry_shift;
        let exits = Vec3A::select(backwards, min, max) * self.exit_inverse + self.exit_shift;
        let entry = entries.max(Vec3A::splat(t_min)).max_element();
        let exit = exits.min(Vec3A::splat(t_max * EXIT_SCALE)).min_element();
        if entry <= exit { entry } else { f32::INFINITY }
    }
}

/// A near miss (see `triangle_precise.rs`) may pass this far outside a triangle's box.
pub(crate) const MARGIN: Margin = Margin { of_size: two_to(-21), of_coordinates: 0.0 };

/// A box moved out by the [`MARGIN`], which stays finite.
pub(crate) fn with_margin(bounds: Aabb) -> Aabb {
    let (min, max) = widened(bounds);
    Aabb::new(min.max(Vec3A::MIN), max.min(Vec3A::MAX))
}

#[inline(always)]
fn widened(bounds: Aabb) -> (Vec3A, Vec3A) {
    let min = Vec3A::from(bounds.min);
    let max = Vec3A::from(bounds.max);
    let margin = (max - min).max_element() * MARGIN.of_size;
    (min - margin, max + margin)
}
