//! Ray set-up and the box and triangle tests: the twin of `ray.wgsl` and `intersect.wgsl`.

use bvh_format::records::PlacementRecord;
use bvh_format::{Face, Node, Ray};
use glam::{BVec3A, DVec3, Vec2, Vec3A, Vec3Swizzles};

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
    step: f32,
}

/// A triangle seen along a ray, which is then the z axis. Each vector has a value for each corner.
#[derive(Clone, Copy)]
pub(crate) struct Sheared {
    pub(crate) x: Vec3A,
    pub(crate) y: Vec3A,
    /// By the frame's axes, from its origin, and not sheared.
    corners: [Vec3A; 3],
}

impl Sheared {
    /// The edge opposite each corner has the sign of the first product less the second.
    #[inline(always)]
    pub(crate) fn products(&self) -> (Vec3A, Vec3A) {
        (self.x.yzx() * self.y.zxy(), self.y.yzx() * self.x.zxy())
    }
}

/// Where a ray's line crosses a triangle.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    pub(crate) t: f32,
    pub(crate) uv: [f32; 2],
    /// None for a custom primitive.
    pub(crate) face: Option<Face>,
}

impl Frame {
    #[inline(always)]
    pub(crate) fn new(&Scaled { origin, direction, .. }: &Scaled) -> Self {
        let size = direction.abs();
        // The floor keeps both the inverse and the shift finite.
        let least = (origin.abs().max(Vec3A::splat(two_to(40)))) * two_to(-120);
        let sign = Vec3A::select(direction.cmplt(Vec3A::ZERO), Vec3A::NEG_ONE, Vec3A::ONE);
        let inverse = sign / size.max(least);
        let (shift, exit_inverse) = (-origin * inverse, inverse * WIDENING);
        let rounding = shift.abs() * (1.25 * two_to(-22));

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

    /// Takes a triangle by its corners' coordinates on each of [`Self::axes`].
    #[inline(always)]
    pub(crate) fn shear(&self, [x, y, z]: [Vec3A; 3]) -> Sheared {
        let corners @ [x, y, z] = [x - self.origin[0], y - self.origin[1], z - self.origin[2]];
        Sheared { x: x - self.slope.x * z, y: y - self.slope.y * z, corners }
    }

    #[inline(always)]
    pub(crate) fn shear_corners(&self, [a, b, c]: [&[f32; 3]; 3]) -> Sheared {
        let [x, y, z] = self.axes;
        let on = |axis: usize| Vec3A::new(a[axis], b[axis], c[axis]);
        self.shear([on(x), on(y), on(z)])
    }

    /// The test of Woop, Benthin and Wald (2013), comparing products as the kernels must.
    /// A crossing far outside `range` has only a rough `t`.
    #[inline(always)]
    pub(crate) fn cross(&self, seen: &Sheared, range: [f32; 2]) -> Option<Crossing> {
        let (Sheared { x, y, corners: [.., z] }, (left, right)) = (*seen, seen.products());
        let anticlockwise = left.cmpge(right).all();
        if anticlockwise == left.cmple(right).all() {
            return None;
        }
        // Seen edge-on, a triangle's products can tie though the ray passes beside it.
        let beside = |v: Vec3A| v.min_element() > 0.0 || v.max_element() < 0.0;
        if left.cmpeq(right).any() && (beside(x) || beside(y)) {
            return None;
        }
        let face = Some(if anticlockwise == (self.step < 0.0) { Face::Front } else { Face::Back });

        // The twins of `bxw_interpolate` and `bxw_blur`.
        let (weights, rises) = ((left - right).abs(), z - z.x);
        let total = weights.element_sum().max(f32::MIN_POSITIVE);
        let shares = weights / total;
        let t = (z.x + shares.dot(rises)) / self.step;
        let noise = (left.abs().element_sum() + total) * two_to(-21);
        let blur = rises.abs().max_element() / self.step.abs() * (noise / total.max(noise));
        if blur > t.abs() * two_to(-16) && t + blur >= range[0] && t - blur <= range[1] {
            return Some(self.cross_finely(seen, face));
        }
        Some(Crossing { t, uv: [shares.y, shares.z], face })
    }

    /// The twin of `bxw_cross_finely`, for a sliver or a triangle far larger than its distance.
    fn cross_finely(&self, &Sheared { x, y, corners }: &Sheared, face: Option<Face>) -> Crossing {
        let corners @ [_, _, z] = corners.map(Vec3A::as_dvec3);
        // A ray that tied may be a hair outside, so a weight may be negative.
        let areas = x.as_dvec3().cross(y.as_dvec3());
        let inside = (areas * areas.element_sum().signum()).max(DVec3::ZERO);
        let uv = inside.yz() / inside.element_sum();
        let depth = z.x + areas.yz().dot(z.yz() - z.x) / areas.element_sum();

        let [a, b, c] = [0, 1, 2].map(|corner| DVec3::from(corners.map(|axis| axis[corner])));
        let (normal, room) = ((b - a).cross(c - a), z.abs().max_element() * f64::from(two_to(-21)));
        let on_plane = normal.dot(a) / normal.dot(self.slope.as_dvec2().extend(1.0));
        let depth =
            on_plane.max(depth - room).min(depth + room).max(z.min_element()).min(z.max_element());
        Crossing { t: (depth / f64::from(self.step)) as f32, uv: uv.as_vec2().into(), face }
    }
}

/// The triangle test can misplace an edge by a few bits of the triangle's size, so each box grows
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
