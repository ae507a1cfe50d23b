//! What the entry points of [`Shader::batch`](crate::Shader::batch) and
//! [`Shader::point_batch`](crate::Shader::point_batch) take and give.
//!
//! They answer every bound ray or point, with one invocation each, and use the bind group after the scene's:
//!
//! | Binding | Buffer |
//! |---|---|
//! | 0 | a uniform [`Query`] |
//! | 1 | the [`Ray`](bvh_format::Ray)s, or points of three `f32`, read only |
//! | 2 | a [`Hit`](bvh_format::Hit) for each ray, whose `t` is NaN if the driver cut the ray short; or with counters, a [`RayCost`] |
//! | 3 | with [`GROUPED`], the order of the rays, read only; with [`REFILLED`], [`REFILL_BYTES`] of zeros |

use bvh_format::{Face, PointQuery, RayQuery};
use bytemuck::{Pod, Zeroable};

/// The entry points that take rays in the order that [`grouping`](crate::grouping) gives them.
/// Append this to the text of `Shader::batch`.
pub const GROUPED: &str = wgsl!("passes/batch_grouped");

/// Two entry points that together find closest hits, faster than `bxw_closest_hits` if the rays are many and
/// scattered. Append this to the text of `Shader::batch` for the `wide` kernel. Dispatch [`SCATTERED`] with
/// enough workgroups to fill the GPU, and then [`COHERENT`] with an invocation for each ray.
pub const REFILLED: &str = wgsl!("passes/batch_refilled");
/// The entry point of [`REFILLED`] that traces scattered rays, and gives each idle lane a new one.
pub const SCATTERED: &str = "bxw_scattered_hits";
/// The entry point of [`REFILLED`] that traces the batch if [`SCATTERED`] did not.
pub const COHERENT: &str = "bxw_coherent_hits";
/// The size of the buffer that the entry points of [`REFILLED`] share.
pub const REFILL_BYTES: u64 = 8;

/// An override that is true by default. If no query will cull, false saves a little time.
pub const MAY_CULL: &str = "bxw_may_cull";
/// An override that is true by default. On any adapter but a software one, false saves a little time.
pub const MAY_BE_CUT_SHORT: &str = "bxw_may_be_cut_short";

/// The name of the entry point for closest-hit or any-hit rays, in their own order or `grouped`.
pub fn entry_point(any_hit: bool, grouped: bool) -> &'static str {
    match (any_hit, grouped) {
        (false, false) => "bxw_closest_hits",
        (true, false) => "bxw_any_hits",
        (false, true) => "bxw_closest_hits_grouped",
        (true, true) => "bxw_any_hits_grouped",
    }
}

/// The name of the entry point for points.
pub fn point_entry_point(signed: bool) -> &'static str {
    if signed { "bxw_signed_distances" } else { "bxw_distances" }
}

/// A batch's uniform. Make it from a [`RayQuery`] or a [`PointQuery`], whose `any_hit` or `signed` chooses the entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Query {
    /// [`Self::CULL_BACK`] or [`Self::CULL_FRONT`], or 0.
    pub flags: u32,
    /// An instance is seen only if its mask shares a bit with this one.
    pub mask: u32,
    /// For points, the bits of the greatest distance that counts.
    pub radius: u32,
    /// Fills 16 bytes.
    pub padding: u32,
}

impl Query {
    /// `BXW_CULL_BACK` in WGSL.
    pub const CULL_BACK: u32 = 2;
    /// `BXW_CULL_FRONT` in WGSL.
    pub const CULL_FRONT: u32 = 4;
}

impl From<RayQuery> for Query {
    fn from(query: RayQuery) -> Self {
        let flags = match query.cull {
            None => 0,
            Some(Face::Back) => Self::CULL_BACK,
            Some(Face::Front) => Self::CULL_FRONT,
        };
        Self { flags, mask: query.mask, radius: 0, padding: 0 }
    }
}

impl From<PointQuery> for Query {
    fn from(query: PointQuery) -> Self {
        Self { flags: 0, mask: query.mask, radius: query.radius.to_bits(), padding: 0 }
    }
}

/// What one ray cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct RayCost {
    /// 1 if the driver stopped the ray before it was done, or else 0.
    pub is_cut_short: u32,
    /// The boxes tested.
    pub boxes: u32,
    /// The triangles and custom primitives tested.
    pub primitives: u32,
    /// The rounds of the traversal loop.
    pub steps: u32,
    /// The index of the invocation that traced the ray, which tells its subgroup.
    pub invocation: u32,
}
