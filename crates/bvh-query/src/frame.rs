//! Ray set-up and the box test: the twin of `ray.wgsl` and `bxw_box_span`.

use bvh_format::records::PlacementRecord;
use bvh_format::{Node, Ray};
use glam::{BVec3A, Mat3A, Vec2, Vec3A, Vec3Swizzles};

/// The unit roundoff: the greatest relative error of one `f32` operation.
pub(crate) const ROUNDOFF: f32 = two_to(-24);
/// The greatest scaled distance. Widening it cannot overflow.
const FAR: f32 = 1e37;

/// A valid ray, its direction scaled by a power of two to a length near 1.
#[derive(Clone, Copy)]
pub(crate) struct Scaled {
    pub(crate) origin: Vec3A,
    pub(crate) direction: Vec3A,
    pub(crate) t_min: f32,
    pub(crate) t_max: f32,
    /// Multiplies a distance back to the caller's.
    pub(crate) unit: f32,
}

impl Scaled {
    /// `None` for a ray that can hit nothing.
    #[inline(always)]
    pub(crate) fn new(ray: &Ray) -> Option<Self> {
        let (origin, direction) = (Vec3A::from(ray.origin), Vec3A::from(ray.direction));
        let (t_min, t_max) = (ray.t_min.max(0.0), ray.t_max.min(f32::MAX));
        let exponent = direction.abs().max_element().to_bits() >> 23;
        let finite = origin.is_finite() && direction.is_finite();
        if !finite || ray.t_min.is_nan() || ray.t_max.is_nan() || exponent == 0 || t_min > t_max {
            return None;
        }
        let unit = f32::from_bits((254 - exponent.min(253)) << 23);
        let (t_min, t_max) = ((t_min / unit).min(FAR).abs(), (t_max / unit).min(FAR));
        Some(Self { origin, direction: direction * unit, t_min, t_max, unit })
    }

    /// The ray in a placement's mesh, where each `t` names the same point as in the world.
    #[inline(always)]
    pub(crate) fn in_mesh(&self, placement: &PlacementRecord) -> Self {
        let rows = placement.to_mesh;
        let linear = |v: Vec3A| Vec3A::from(rows.map(|row| Vec3A::from_slice(&row).dot(v)));
        let origin = linear(self.origin - Vec3A::from(rows.map(|row| row[3])));
        Self { origin, direction: linear(self.direction), ..*self }
    }

    /// How far `local`, this ray in a placement's mesh, may be from its place. `radius` is the mesh's.
    #[inline(always)]
    pub(crate) fn error_in(
        &self,
        local: &Self,
        placement: &PlacementRecord,
        radius: f32,
        has_neighbours: bool,
    ) -> RayError {
        let rows = placement.to_mesh;
        let column = |k: usize| Vec3A::new(rows[0][k], rows[1][k], rows[2][k]);
        let sizes = Mat3A::from_cols(column(0).abs(), column(1).abs(), column(2).abs());
        let translation = column(3);
        // Each sum errs in proportion to its terms, unless it leaves the coordinate as it was.
        let is_moved = translation.cmpne(Vec3A::ZERO) | local.origin.cmpne(self.origin);
        let rounding = sizes * (self.origin - translation).abs() * (8.0 * ROUNDOFF);
        // The translation was rounded too, which parts neighbours. So far out that this would
        // swell a mesh by a thousandth, the scene is taken as it is stored.
        let cap = if has_neighbours { radius / 1024.0 } else { 0.0 };
        let placing = (sizes * translation.abs() * (2.0 * ROUNDOFF)).min(Vec3A::splat(cap));
        RayError {
            at_origin: Vec3A::select(is_moved, rounding, Vec3A::ZERO) + placing,
            per_step: sizes * self.direction.abs() * (8.0 * ROUNDOFF),
        }
    }
}

/// How far a ray in a mesh may be from its place, on each of the mesh's axes.
#[derive(Clone, Copy, Default)]
pub(crate) struct RayError {
    pub(crate) at_origin: Vec3A,
    /// What each unit of `t` adds.
    pub(crate) per_step: Vec3A,
}

impl RayError {
    /// What the box test must allow, beyond an error in proportion to each component of the
    /// direction. The rest comes from terms that cancelled, and is taken at the far side of the mesh.
    #[inline(always)]
    pub(crate) fn slack(&self, local: &Scaled, radius: f32) -> Vec3A {
        let size = local.direction.abs();
        let drift = (self.per_step - size * (8.0 * ROUNDOFF)).max(Vec3A::ZERO);
        self.at_origin + drift / size.max_element() * (local.origin.abs().max_element() + radius)
    }
}

/// A box's exit grows by this factor, for the rounding of the inverse and of the sum.
pub(crate) const WIDENING: f32 = 1.0 + two_to(-19);

/// A ray in one space, as the box and triangle tests want it.
pub(crate) struct Frame {
    /// A plane at `p` is crossed at `p * inverse + shift`. The two shifts err towards an early
    /// entry and a late exit, and the exit's pair is widened.
    pub(crate) inverse: Vec3A,
    pub(crate) entry_shift: Vec3A,
    pub(crate) exit_inverse: Vec3A,
    pub(crate) exit_shift: Vec3A,
    /// The axes, turned so that the ray runs mostly along the last.
    pub(crate) axes: [usize; 3],
    /// The origin, the slopes and the step along the ray, in those axes.
    pub(crate) origin: [f32; 3],
    pub(crate) slope: Vec2,
    pub(crate) step: f32,
    /// How far the ray may be from its place once sheared, before any error that grows with distance.
    pub(crate) thickness: f32,
}

impl Frame {
    /// `slack` is how far the ray may be from its place, on each axis.
    #[inline(always)]
    pub(crate) fn new(&Scaled { origin, direction, .. }: &Scaled, slack: Vec3A) -> Self {
        let size = direction.abs();
        // The floor keeps both the inverse and the shift finite.
        let least = (origin.abs() + slack).max(Vec3A::splat(two_to(40))) * two_to(-120);
        let sign = Vec3A::select(direction.cmplt(Vec3A::ZERO), Vec3A::NEG_ONE, Vec3A::ONE);
        let inverse = sign / size.max(least);
        let (shift, exit_inverse) = (-origin * inverse, inverse * WIDENING);
        let rounding = (slack + origin.abs() * (8.0 * ROUNDOFF)) * inverse.abs();

        let (along_x, along_y) = (size.x >= size.y.max(size.z), size.y >= size.z);
        let turn = |v: Vec3A| {
            let pick = |first: bool, a, b| Vec3A::select(BVec3A::splat(first), a, b);
            pick(along_x, v.yzx(), pick(along_y, v.zxy(), v))
        };
        let last = if along_x { 0 } else { 2 - usize::from(along_y) };
        let (axes, turned) = ([(last + 1) % 3, (last + 2) % 3, last], turn(direction));
        Self {
            inverse,
            entry_shift: shift - rounding,
            exit_inverse,
            exit_shift: rounding - origin * exit_inverse,
            axes,
            origin: turn(origin).into(),
            slope: (turned / turned.z).xy(),
            step: turned.z,
            thickness: 2.0 * (slack + origin.abs() * (2.0 * ROUNDOFF)).max_element(),
        }
    }

    /// The distance at which the ray enters a node's box, or infinity.
    #[inline(always)]
    pub(crate) fn box_entry(&self, node: &Node, t_min: f32, t_max: f32) -> f32 {
        let (least, greatest) = with_margin(node);
        let backwards = self.inverse.cmplt(Vec3A::ZERO);
        let entries = Vec3A::select(backwards, greatest, least) * self.inverse + self.entry_shift;
        let exits = Vec3A::select(backwards, least, greatest) * self.exit_inverse + self.exit_shift;
        let entry = entries.max(Vec3A::splat(t_min)).max_element();
        let exit = exits.min(Vec3A::splat(t_max * WIDENING)).min_element();
        if entry <= exit { entry } else { f32::INFINITY }
    }
}

/// A near miss may pass a few bits of a triangle's size outside it, so each box grows
/// by as much of its own.
#[inline(always)]
pub(crate) fn with_margin(node: &Node) -> (Vec3A, Vec3A) {
    let (least, greatest) = (Vec3A::from(node.min), Vec3A::from(node.max));
    let margin = (greatest - least).max_element() * two_to(-21);
    (least - margin, greatest + margin)
}

pub(crate) const fn two_to(power: i32) -> f32 {
    f32::from_bits(((127 + power) as u32) << 23)
}
