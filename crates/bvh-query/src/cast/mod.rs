//! Sphere and capsule casts, for character controllers: the first contact of a shape that moves in
//! a straight line, and the way out of an overlap.
//!
//! | File | Job |
//! |---|---|
//! | this one | the queries, and which touches count as contacts |
//! | `sweep` | one triangle against the moving shape, in `f64` |

mod sweep;

use crate::rounding::two_to;
use crate::scene::Selection;
use crate::search::Search;
use crate::tracer::CpuTracer;
use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use sweep::{Gap, Sweep};

/// How deep a shape may sink into what it rests on. A *skin* is the distance by which rounding to
/// `f32` may misplace the shape or a triangle.
const RESTING_SKINS: f64 = 8.0;

/// All points within `radius` of a segment. With both ends in one place it is a sphere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capsule {
    /// The centres of its two caps.
    pub ends: [[f32; 3]; 2],
    /// Its radius.
    pub radius: f32,
}

impl Capsule {
    /// The capsule around the segment from `a` to `b`.
    pub fn new(a: impl Into<[f32; 3]>, b: impl Into<[f32; 3]>, radius: f32) -> Self {
        Self { ends: [a.into(), b.into()], radius }
    }

    /// A sphere.
    pub fn sphere(center: impl Into<[f32; 3]>, radius: f32) -> Self {
        Self { ends: [center.into(); 2], radius }
    }
}

/// Where a shape meets a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The share of the motion that is free, from 0 to 1.
    pub t: f32,
    /// The point of the triangle that is touched.
    pub position: [f32; 3],
    /// The unit direction from there to the shape, in which it comes free.
    pub normal: [f32; 3],
    /// How far the shape must move along `normal` to only touch. It is 0 unless they overlap at the start.
    pub depth: f32,
    /// The triangle, within the object's own mesh.
    pub triangle: u32,
    /// The object's instance number.
    pub instance: u32,
}

impl CpuTracer<'_> {
    /// [`Self::capsule_cast`] for a sphere.
    pub fn sphere_cast(
        &self,
        center: impl Into<[f32; 3]>,
        radius: f32,
        motion: impl Into<[f32; 3]>,
    ) -> Option<Contact> {
        self.capsule_cast(Capsule::sphere(center, radius), motion)
    }

    /// The first contact of a capsule that moves by `motion`, with either side of any triangle.
    ///
    /// A touch counts only if the motion would take the shape deeper. So one that starts in touch or
    /// in overlap is free to move away or along, and the inner edges of a flat floor do not catch it.
    /// Of several contacts at the start, this gives the deepest. A shape or a motion that is not finite,
    /// or a negative radius, meets nothing.
    pub fn capsule_cast(&self, capsule: Capsule, motion: impl Into<[f32; 3]>) -> Option<Contact> {
        self.first_contact(capsule, motion.into(), self.mask.into())
    }

    pub(crate) fn first_contact(
        &self,
        capsule: Capsule,
        motion: [f32; 3],
        selection: Selection<'_>,
    ) -> Option<Contact> {
        let mut cast = Cast::new(capsule, motion, Goal::FirstContact)?;
        self.search(selection, &mut cast);
        // Only now are all the faces known that the shape slides on, and they may excuse the contact.
        if cast.best.is_some() && !cast.supports.is_empty() {
            cast = Cast { best: None, limit: 1.0, goal: Goal::ContactAboveSupports, ..cast };
            self.search(selection, &mut cast);
        }
        self.contact(&cast)
    }

    /// The triangle that a shape overlaps most deeply, with the depth and the direction out.
    /// Moving out and asking again frees a shape from a corner.
    pub fn deepest_overlap(&self, capsule: Capsule) -> Option<Contact> {
        self.deepest(capsule, self.mask.into())
    }

    pub(crate) fn deepest(&self, capsule: Capsule, selection: Selection<'_>) -> Option<Contact> {
        let mut cast = Cast::new(capsule, [0.0; 3], Goal::DeepestOverlap)?;
        self.search(selection, &mut cast);
        self.contact(&cast)
    }

    fn contact(&self, cast: &Cast) -> Option<Contact> {
        let Touch { t, gap, ids: [placement, primitive] } = cast.best?;
        let resolved = self.scene.resolve_primitive(placement, primitive);
        Some(Contact {
            t: t as f32,
            position: (cast.origin + gap.point).as_vec3().into(),
            normal: gap.normal.as_vec3().into(),
            depth: if t == 0.0 { (cast.sweep.radius - gap.distance).max(0.0) as f32 } else { 0.0 },
            triangle: resolved.number,
            instance: resolved.instance,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    /// The first contact; also gathers the supports.
    FirstContact,
    /// The first contact with a triangle that is flush with no support.
    ContactAboveSupports,
    DeepestOverlap,
}

#[derive(Clone, Copy)]
struct Touch {
    t: f64,
    gap: Gap,
    /// The placement, and the primitive within its mesh.
    ids: [u32; 2],
}

/// The state of one query.
struct Cast {
    goal: Goal,
    /// The capsule's first end. The `f64` sums count from there.
    origin: DVec3,
    sweep: Sweep,
    /// The faces that the shape overlaps at the start, and does not move into. What is flush
    /// with one is no obstacle either: the rest of a floor, say.
    supports: Vec<Gap>,
    best: Option<Touch>,
    limit: f32,
    /// For the box test: the box around the segment, the motion and its inverse, and a radius that
    /// covers that test's rounding.
    core: [Vec3; 2],
    motion: Vec3,
    inverse: Vec3,
    reach: f32,
    /// The largest coordinate that the shape has on its way.
    magnitude: f64,
}

impl Cast {
    fn new(Capsule { ends, radius }: Capsule, motion: [f32; 3], goal: Goal) -> Option<Self> {
        let [a, b] = ends.map(Vec3::from);
        let motion = Vec3::from(motion);
        let magnitude = a.abs().max(b.abs()).max_element() + motion.abs().max_element() + radius;
        let is_valid = a.is_finite()
            && b.is_finite()
            && motion.is_finite()
            && magnitude.is_finite()
            && radius >= 0.0;
        // A shape with no thickness at all could slip between two triangles.
        let radius = radius.max(magnitude * two_to(-30));
        let origin = a.as_dvec3();
        let tiny = Vec3::splat(1e-25);
        is_valid.then(|| Self {
            goal,
            origin,
            sweep: Sweep {
                axis: b.as_dvec3() - origin,
                radius: radius.into(),
                motion: motion.as_dvec3(),
            },
            supports: Vec::new(),
            best: None,
            limit: if goal == Goal::DeepestOverlap { 0.0 } else { 1.0 },
            core: [a.min(b), a.max(b)],
            motion,
            inverse: Vec3::select(motion.abs().cmplt(tiny), tiny, motion).recip(),
            reach: radius * (1.0 + two_to(-12)) + magnitude * two_to(-19) + 1e-18,
            magnitude: magnitude.into(),
        })
    }

    fn offer(&mut self, touch: Touch) {
        let order = |touch: &Touch| (touch.t, touch.gap.distance);
        if self.best.is_none_or(|best| order(&touch) < order(&best)) {
            self.best = Some(touch);
            self.limit = (touch.t as f32).next_up().min(self.limit);
        }
    }

    /// Whether a shape that starts at this gap from a triangle would go deeper into it.
    fn is_blocked_at_start(&self, corners: &[DVec3; 3], gap: &Gap, skin: f64) -> bool {
        let Sweep { radius, motion, .. } = self.sweep;
        let approach = -gap.normal.dot(motion);
        let depth = radius - gap.distance;
        // Steps that are each within the skin must not add up to a way through a wall. A shape that
        // rests on it stops at a fixed depth. One that starts deeper may stray only by rounding's angle.
        let deepest = (RESTING_SKINS * skin).min(radius / 4.0);
        let is_resting = depth <= 2.0 * deepest;
        let angle = (2.0 * skin / sweep::width(corners)).clamp(two_to(-20).into(), 1e-3);
        let is_creeping = !is_resting && approach > angle * motion.length();
        let allowed = if is_resting { (deepest - depth).clamp(0.0, skin) } else { skin };
        let deeper = gap.distance - allowed;
        is_creeping
            || approach > 0.0
                && (deeper <= 0.0 && approach > allowed
                    || self.sweep.advance(corners, (0.0, *gap), deeper, 1.0).is_some())
    }

    /// Whether a triangle that the shape touches at time `t` is only more of a support's surface.
    fn is_flush_with(
        &self,
        support: &Gap,
        corners: &[DVec3; 3],
        (t, gap): (f64, Gap),
        skin: f64,
    ) -> bool {
        let tolerance = 4.0 * skin;
        let heights = DVec3::from(corners.map(|corner| support.normal.dot(corner - support.point)));
        // The sides of a floor's blocks hang from its plane. A shape that is deep in meets them as walls.
        let is_shallow = support.distance > self.sweep.radius / 2.0;
        let is_flush = heights.max_element().abs() <= tolerance
            && (is_shallow || heights.min_element() >= -tolerance);
        // Rounding tilts a small triangle, so its plane cannot vouch for a floor far off. There, a
        // parallel triangle counts if the shape sinks no deeper into it than into the support.
        is_flush
            || sweep::has_normal(corners, support.normal)
                && support.normal.dot(gap.normal) > 0.0
                && self
                    .sweep
                    .advance(corners, (t, gap), support.distance - tolerance, 1.0)
                    .is_none()
    }
}

impl Search for Cast {
    /// When the shape may first reach each box, or infinity if it never does.
    #[inline(always)]
    fn ranks<S: Simd, V: SimdFloat<S, Element = f32>>(&self, simd: S, boxes: [[V; 2]; 3]) -> V {
        // The slab test of a point against each box, grown by the box around the shape.
        let zero = V::splat(simd, 0.0);
        let mut entry = zero;
        let mut exit = V::splat(simd, 1.0);
        let mut grown = boxes;
        for (axis, [min, max]) in grown.iter_mut().enumerate() {
            *min -= self.core[1][axis];
            *max -= self.core[0][axis];
            let near = (*min - self.reach) * self.inverse[axis];
            let far = (*max + self.reach) * self.inverse[axis];
            entry = entry.max(near.min(far));
            exit = exit.min(near.max(far));
        }
        // The shape is round, so at that time it may still be short of the box. One step of
        // conservative advancement closes most of that.
        let mut squared = zero;
        let mut approach = zero;
        for (axis, [min, max]) in grown.into_iter().enumerate() {
            let at = entry * self.motion[axis];
            let gap = (min - at).max(zero) + (max - at).min(zero);
            squared += gap * gap;
            approach += gap * self.motion[axis];
        }
        let distance = squared.sqrt();
        let short = distance - self.reach;
        let step = short * distance
            / (approach + distance * (self.motion.abs().element_sum() * two_to(-20)))
                .max(f32::MIN_POSITIVE);
        let arrival = (short.simd_gt(0.0) & squared.simd_lt(f32::MAX)).select(entry + step, entry);
        (entry.simd_le(exit) & arrival.simd_le(1.0)).select(arrival, V::splat(simd, f32::INFINITY))
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.limit
    }

    fn test_triangle(&mut self, corners: [[f32; 3]; 3], ids: [u32; 2]) {
        let world = corners.map(|corner| Vec3::from(corner).as_dvec3());
        let corners = world.map(|corner| corner - self.origin);
        let limit = self.best.map_or(self.limit.into(), |best| best.t);
        let Some(start) = self.sweep.earliest(&corners, limit) else { return };
        let radius = self.sweep.radius;
        let gap = self.sweep.gap(&corners, start);
        if self.goal == Goal::DeepestOverlap {
            return if gap.distance < radius {
                self.offer(Touch { t: 0.0, gap, ids })
            };
        }
        let Some((t, gap)) = self.sweep.advance(&corners, (start, gap), radius, limit) else {
            return;
        };

        // Rounding to `f32` leaves a resting shape, and the corners of a flat floor, off by this much.
        let largest = world[0].abs().max(world[1].abs()).max(world[2].abs());
        let magnitude = self.magnitude.max(largest.dot(gap.normal.abs()));
        let skin = (magnitude * f64::from(two_to(-22))).min(radius / 8.0);
        if self.goal == Goal::ContactAboveSupports
            && self
                .supports
                .iter()
                .any(|support| self.is_flush_with(support, &corners, (t, gap), skin))
        {
            return;
        }
        let is_blocked = match t == 0.0 {
            true => self.is_blocked_at_start(&corners, &gap, skin),
            false => self.sweep.advance(&corners, (t, gap), radius - skin, 1.0).is_some(),
        };
        if is_blocked {
            self.offer(Touch { t, gap, ids });
        } else if self.goal == Goal::FirstContact
            && t == 0.0
            && gap.distance < radius - skin / 4.0
            && sweep::has_normal(&corners, gap.normal)
        {
            self.supports.push(gap);
        }
    }
}
