//! Ray set-up and the box and triangle tests: the twin of `ray.wgsl` and `intersect.wgsl`.

use bvh_format::records::PlacementRecord;
use bvh_format::{Face, Node, Ray};
use glam::{DVec3, Vec2, Vec3A, Vec3Swizzles};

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
    #[inline]
    pub(crate) fn new(ray: &Ray) -> Option<Self> {
        let (origin, direction) = (Vec3A::from(ray.origin), Vec3A::from(ray.direction));
        let (t_min, t_max) = (ray.t_min.max(0.0), ray.t_max.min(f32::MAX));
        let exponent = direction.abs().max_element().to_bits() >> 23;
        let finite = origin.is_finite() && direction.is_finite();
        if !finite || ray.t_min.is_nan() || ray.t_max.is_nan() || exponent == 0 || t_min > t_max {
            return None;
        }
        let unit = f32::from_bits((254 - exponent.min(253)) << 23);
        let [t_min, t_max] = [t_min, t_max].map(|t| (t / unit).min(FAR));
        Some(Self { origin, direction: direction * unit, t_min, t_max, unit })
    }

    /// The ray in a placement's mesh, where each `t` names the same point as in the world.
    #[inline]
    pub(crate) fn in_mesh(&self, placement: &PlacementRecord) -> Self {
        let rows = placement.to_mesh;
        let linear = |v: Vec3A| Vec3A::from(rows.map(|row| Vec3A::from_slice(&row).dot(v)));
        let origin = linear(self.origin - Vec3A::from(rows.map(|row| row[3])));
        Self { origin, direction: linear(self.direction), ..*self }
    }
}

/// A ray in one space, as the box and triangle tests want it.
pub(crate) struct Frame {
    /// A plane at `p` is crossed at `p * inverse + shift`. The two shifts err towards an early
    /// entry and a late exit.
    inverse: Vec3A,
    entry_shift: Vec3A,
    exit_shift: Vec3A,
    /// The axes, turned so that the ray runs mostly along the last.
    axes: [usize; 3],
    /// The origin, the slopes and the step along the ray, in those axes.
    origin: [f32; 3],
    slope: Vec2,
    step: f32,
}

/// Where a ray's line crosses a triangle.
pub(crate) struct Crossing {
    pub(crate) t: f32,
    pub(crate) uv: [f32; 2],
    pub(crate) face: Face,
}

impl Frame {
    #[inline]
    pub(crate) fn new(&Scaled { origin, direction, .. }: &Scaled) -> Self {
        let size = direction.abs();
        // The floor keeps both the inverse and the shift finite.
        let least = (origin.abs().max(Vec3A::splat(two_to(40)))) * two_to(-120);
        let sign = Vec3A::select(direction.cmplt(Vec3A::ZERO), Vec3A::NEG_ONE, Vec3A::ONE);
        let inverse = sign / size.max(least);
        let shift = -origin * inverse;
        let rounding = shift.abs() * (1.25 * two_to(-22));

        let axes = [[1, 2, 0], [2, 0, 1], [0, 1, 2]][size.max_position()];
        let [x, y, step] = axes.map(|axis| direction[axis]);
        Self {
            inverse,
            entry_shift: shift - rounding,
            exit_shift: shift + rounding,
            axes,
            origin: axes.map(|axis| origin[axis]),
            slope: Vec2::new(x, y) / step,
            step,
        }
    }

    /// The distance at which the ray enters a node's box, or infinity.
    #[inline]
    pub(crate) fn box_entry(&self, node: &Node, t_min: f32, t_max: f32) -> f32 {
        // The triangle test can misplace an edge by a few bits of the triangle's size, so each
        // box grows by as much of its own.
        let (least, greatest) = (Vec3A::from(node.min), Vec3A::from(node.max));
        let margin = (greatest - least).max_element() * two_to(-21);
        let (a, b) = ((least - margin) * self.inverse, (greatest + margin) * self.inverse);
        let entry = (a.min(b) + self.entry_shift).max(Vec3A::splat(t_min)).max_element();
        let exit = (a.max(b) + self.exit_shift).min(Vec3A::splat(t_max)).min_element();
        if entry <= exit * (1.0 + two_to(-19)) { entry } else { f32::INFINITY }
    }

    /// The test of Woop, Benthin and Wald (2013), comparing products as the kernels must.
    #[inline]
    pub(crate) fn cross(&self, [a, b, c]: [&[f32; 3]; 3]) -> Option<Crossing> {
        let corners @ [x, y, z] = [0, 1, 2].map(|k| {
            let axis = self.axes[k];
            Vec3A::new(a[axis], b[axis], c[axis]) - self.origin[k]
        });
        let (x, y) = (x - self.slope.x * z, y - self.slope.y * z);
        let (left, right) = (x.yzx() * y.zxy(), y.yzx() * x.zxy());
        let anticlockwise = left.cmpge(right).all();
        if anticlockwise == left.cmple(right).all() {
            return None;
        }
        // Seen edge-on, a triangle's products can tie though the ray passes beside it.
        if [x, y].iter().any(|v| v.min_element() > 0.0 || v.max_element() < 0.0) {
            return None;
        }
        let face = if anticlockwise == (self.step < 0.0) { Face::Front } else { Face::Back };
        Some(self.cross_finely(x, y, corners, face))
    }

    /// The twin of `bxw_cross_finely`. In `f64` it is cheap enough to serve every crossing.
    #[inline]
    fn cross_finely(&self, x: Vec3A, y: Vec3A, corners: [Vec3A; 3], face: Face) -> Crossing {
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

const fn two_to(power: i32) -> f32 {
    f32::from_bits(((127 + power) as u32) << 23)
}
