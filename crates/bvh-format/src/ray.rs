//! Rays, hits, and what a caller asks of a ray.

use bytemuck::{Pod, Zeroable};

/// The points `origin + t * direction` with `t_min <= t <= t_max`, as 32 bytes in a buffer.
///
/// A ray with a NaN, an infinite origin or direction, or a zero direction misses.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// Where `t` is 0.
    pub origin: [f32; 3],
    /// The least `t` that counts. Below 0, it counts as 0.
    pub t_min: f32,
    /// The step for each unit of `t`. It may have any length.
    pub direction: [f32; 3],
    /// The greatest `t` that counts. It may be infinite.
    pub t_max: f32,
}

impl Ray {
    /// A ray from `origin` without end.
    #[inline]
    pub fn new(origin: impl Into<[f32; 3]>, direction: impl Into<[f32; 3]>) -> Self {
        Self {
            origin: origin.into(),
            t_min: 0.0,
            direction: direction.into(),
            t_max: f32::INFINITY,
        }
    }

    /// The part of this ray's line from `t_min` to `t_max`, both included.
    #[inline]
    #[must_use]
    pub fn within(self, t_min: f32, t_max: f32) -> Self {
        Self { t_min, t_max, ..self }
    }

    /// The point at `t`.
    #[inline]
    pub fn at(&self, t: f32) -> [f32; 3] {
        core::array::from_fn(|k| self.origin[k] + t * self.direction[k])
    }
}

/// Where a ray met a triangle, as 20 bytes in a buffer. It also answers a [`PointQuery`](crate::PointQuery).
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    /// The distance along the ray, in lengths of its direction; or the distance from the point.
    pub t: f32,
    /// The barycentric weight of the triangle's second corner.
    pub u: f32,
    /// The barycentric weight of the triangle's third corner.
    pub v: f32,
    /// The triangle, or custom primitive, within the object's own mesh.
    pub triangle: u32,
    /// The object's instance number.
    pub instance: u32,
}

impl Hit {
    /// What a batch holds for a ray that met nothing.
    pub const MISS: Self =
        Self { t: f32::INFINITY, u: 0.0, v: 0.0, triangle: u32::MAX, instance: u32::MAX };

    /// Whether the ray met something.
    #[inline]
    pub fn is_hit(&self) -> bool {
        self.triangle != u32::MAX
    }
}

/// One side of a triangle. From the front, its corners run anticlockwise in its mesh's own space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Face {
    /// The side that the normal points out of.
    Front,
    /// The other side.
    Back,
}

/// Which hit a ray looks for, and what it passes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RayQuery {
    /// Stop at the first hit found, which need not be the closest.
    pub any_hit: bool,
    /// An instance is seen only if its mask shares a bit with this one.
    pub mask: u32,
    /// Triangles that show this side to the ray are not hit.
    pub cull: Option<Face>,
}

impl RayQuery {
    /// The closest hit, on either side of any instance.
    pub const CLOSEST: Self = Self { any_hit: false, mask: u32::MAX, cull: None };
    /// Any one hit, as a shadow ray needs.
    pub const ANY: Self = Self { any_hit: true, ..Self::CLOSEST };

    /// Sees only the instances whose mask shares a bit with `mask`.
    #[must_use]
    pub const fn with_mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Passes through triangles that show `face` to the ray.
    #[must_use]
    pub const fn with_culling(self, face: Face) -> Self {
        Self { cull: Some(face), ..self }
    }
}

/// The counts of what one ray's traversal did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// The boxes tested.
    pub boxes: u32,
    /// The triangles and custom primitives tested.
    pub triangles: u32,
    /// On a GPU, the rounds of the kernel's loop that the ray took.
    pub steps: u32,
    /// On a GPU, the rounds for which its lane then waited for the others of its subgroup.
    pub idle_steps: u32,
}

impl Work {
    /// The share of a GPU's lanes that were busy, from 0 to 1, over a whole batch of rays.
    pub fn lane_use(batch: &[Self]) -> f64 {
        let busy: f64 = batch.iter().map(|ray| f64::from(ray.steps)).sum();
        let idle: f64 = batch.iter().map(|ray| f64::from(ray.idle_steps)).sum();
        if idle > 0.0 { busy / (busy + idle) } else { 1.0 }
    }
}

const _: () = assert!(size_of::<Ray>() == 32 && size_of::<Hit>() == 20);
