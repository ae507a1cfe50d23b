//! Ray set-up: what the slab test and the watertight triangle test precompute for a ray.
//! `ray.wgsl` does the same on the GPU.

use crate::rounding::{ROUNDOFF, two_to};
use bvh_format::Ray;
use glam::{BVec3A, Vec2, Vec3A, Vec3Swizzles};

/// A box's exit distance grows by this factor, to cover the rounding of the inverse and of the sum.
pub(crate) const EXIT_SCALE: f32 = 1.0 + two_to(-19);
/// The greatest scaled distance. Multiplying it by [`EXIT_SCALE`] cannot overflow.
pub(crate) const MAX_DISTANCE: f32 = 1e37;

/// A valid ray. Its direction is scaled by a power of two to a length near 1, and its distances
/// by the inverse, so that no length overflows a test.
#[derive(Clone, Copy)]
pub(crate) struct ScaledRay {
    pub(crate) origin: Vec3A,
    pub(crate) direction: Vec3A,
    pub(crate) t_min: f32,
    pub(crate) t_max: f32,
    /// Converts a scaled distance back to the caller's `t`.
    pub(crate) t_scale: f32,
}

impl ScaledRay {
    /// `None` for a ray that can hit nothing.
    #[inline(always)]
    pub(crate) fn new(ray: &Ray) -> Option<Self> {
        let origin = Vec3A::from(ray.origin);
        let direction = Vec3A::from(ray.direction);
        let t_min = ray.t_min.max(0.0);
        let t_max = ray.t_max.min(f32::MAX);
        let exponent = direction.abs().max_element().to_bits() >> 23;
        let finite = origin.is_finite() && direction.is_finite();
        if !finite || ray.t_min.is_nan() || ray.t_max.is_nan() || exponent == 0 || t_min > t_max {
            return None;
        }
        let t_scale = f32::from_bits((254 - exponent.min(253)) << 23);
        let t_min = (t_min / t_scale).min(MAX_DISTANCE).abs();
        let t_max = (t_max / t_scale).min(MAX_DISTANCE);
        Some(Self { origin, direction: direction * t_scale, t_min, t_max, t_scale })
    }
}

/// A ray in one space, the world's or a mesh's, with the values that the box and triangle tests share
/// across a traversal.
pub(crate) struct Frame {
    /// For the slab test: a plane at `p` is crossed at `p * inverse + shift`. The two shifts err
    /// towards an early entry and a late exit, and the exit's terms include [`EXIT_SCALE`].
    pub(crate) inverse: Vec3A,
    pub(crate) entry_shift: Vec3A,
    pub(crate) exit_inverse: Vec3A,
    pub(crate) exit_shift: Vec3A,
    /// For the triangle test: the axes, permuted so that the ray's dominant axis is z.
    pub(crate) axes: [usize; 3],
    /// In those axes: the origin, the direction's x and y over its z, and that z.
    pub(crate) origin: [f32; 3],
    pub(crate) slope: Vec2,
    pub(crate) direction_z: f32,
    /// A bound on the error of the ray's position in the sheared space, before any error that
    /// grows with distance.
    pub(crate) thickness: f32,
}

impl Frame {
    /// `slack` bounds the error of the ray's position, on each axis.
    #[inline(always)]
    pub(crate) fn new(&ScaledRay { origin, direction, .. }: &ScaledRay, slack: Vec3A) -> Self {
        let size = direction.abs();
        // A zero component is replaced by a tiny one, which keeps the inverse and the shift finite.
        let smallest = (origin.abs() + slack).max(Vec3A::splat(two_to(40))) * two_to(-120);
        let sign = Vec3A::select(direction.cmplt(Vec3A::ZERO), Vec3A::NEG_ONE, Vec3A::ONE);
        let inverse = sign / size.max(smallest);
        let shift = -origin * inverse;
        let exit_inverse = inverse * EXIT_SCALE;
        let rounding = (slack + origin.abs() * (8.0 * ROUNDOFF)) * inverse.abs();

        let along_x = size.x >= size.y.max(size.z);
        let along_y = size.y >= size.z;
        let permute = |v: Vec3A| {
            let pick = |first: bool, a, b| Vec3A::select(BVec3A::splat(first), a, b);
            pick(along_x, v.yzx(), pick(along_y, v.zxy(), v))
        };
        let last = if along_x { 0 } else { 2 - usize::from(along_y) };
        let axes = [(last + 1) % 3, (last + 2) % 3, last];
        let permuted = permute(direction);
        Self {
            inverse,
            entry_shift: shift - rounding,
            exit_inverse,
            exit_shift: rounding - origin * exit_inverse,
            axes,
            origin: permute(origin).into(),
            slope: (permuted / permuted.z).xy(),
            direction_z: permuted.z,
            thickness: 2.0 * (slack + origin.abs() * (2.0 * ROUNDOFF)).max_element(),
        }
    }
}
