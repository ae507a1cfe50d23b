//! The part of a winding number that a mesh's caps give: their solid angle, less the ray's crossings of them.
//!
//! For one cap that is a sum over its edges (Martens, Trettner and Bessmeltsev, *The Antipodal Method*, 2026). It has
//! no jump at the cap itself, and an edge between two caps cancels exactly. Caps that are far from the point
//! and clear of the ray are summed by their node's series.

use super::probe::{Probe, edge_functions};
use crate::rounding::ROUNDOFF;
use bvh_format::Transform;
use bvh_format::solid::{Cap, Solid, SolidNode};
use glam::{Mat3A, Vec3A, Vec3Swizzles};
use std::f32::consts::{FRAC_PI_2, PI, TAU};

/// A sum of solid angles over 4π, and a measure of its error.
#[derive(Clone, Copy, Default)]
pub(super) struct Estimate {
    pub(super) value: f32,
    /// The sum of the squares of what each series may err by.
    variance: f32,
}

impl Estimate {
    /// An error that the value is most unlikely to have: on real scenes, twice the worst.
    pub(super) fn error(&self) -> f32 {
        0.15 * self.variance.sqrt()
    }
}

/// How a tree's space is measured. Solid angles are those of the world, which a placement may stretch.
pub(super) struct Metric {
    /// The linear part of the transform to the world, scaled to a size near 1.
    linear: Mat3A,
    /// The dot products of its columns, and the absolute value of its determinant.
    gram: Mat3A,
    volume: f32,
    /// Times a box's half size, this has at least the length that any corner's offset has in the world.
    stretch: Vec3A,
    reach_scale: f32,
}

impl Metric {
    #[inline]
    pub(super) fn of_world(reach_scale: f32) -> Self {
        let identity = Mat3A::IDENTITY;
        Self { linear: identity, gram: identity, volume: 1.0, stretch: Vec3A::ONE, reach_scale }
    }

    pub(super) fn of_placement(&Transform([x, y, z, _]): &Transform, reach_scale: f32) -> Self {
        let [x, y, z] = [x, y, z].map(Vec3A::from);
        let size = x.abs().max(y.abs()).max(z.abs()).max_element();
        let linear = Mat3A::from_cols(x / size, y / size, z / size);
        let gram = linear.transpose() * linear;
        let lengths = Vec3A::new(gram.x_axis.x, gram.y_axis.y, gram.z_axis.z).map(f32::sqrt);
        // Gershgorin's bound on how much more than its columns' lengths a shear can stretch.
        let skew = (gram.abs() * lengths.recip() / lengths).max_element();
        Self {
            linear,
            gram,
            volume: linear.determinant().abs(),
            stretch: lengths * skew.sqrt(),
            reach_scale,
        }
    }

    /// Adds a node's series, if the point is far enough. `offset` leads from the point to the node's centre.
    #[inline(always)]
    pub(super) fn add_if_far(&self, node: &SolidNode, offset: Vec3A, sum: &mut Estimate) -> bool {
        let half_size = Vec3A::from(node.half_size);
        let pulled_back = self.gram * offset;
        let squared_distance = offset.dot(pulled_back);
        let squared_radius = (half_size * self.stretch).length_squared();
        if squared_distance <= squared_radius * (node.reach * self.reach_scale).powi(2) {
            return false;
        }
        let per_distance = squared_distance.sqrt().recip();
        let [offset, pulled_back] = [offset * per_distance, pulled_back * per_distance];
        let nearness = half_size.length() * per_distance;
        let moments =
            Mat3A::from_cols(node.moment_x.into(), node.moment_y.into(), node.moment_z.into());
        let trace = node.moment_x[0] + node.moment_y[1] + node.moment_z[2];
        let dipole = Vec3A::from(node.dipole) - 3.0 * nearness * (moments * pulled_back);
        let term = self.volume * nearness * nearness * (dipole.dot(offset) + nearness * trace);
        // A point so far that its squares overflow sees nothing.
        if squared_distance.is_finite() {
            sum.value += term / (2.0 * TAU);
            sum.variance += (node.area * (squared_radius / squared_distance).powi(2)).powi(2);
        }
        true
    }

    /// Adds the caps of a mesh to `sum`, and shows `on_term` each term with its node's owner.
    pub(super) fn add_caps(
        &self,
        solid: &Solid,
        probe: &Probe,
        opens_shared_nodes: bool,
        sum: &mut Estimate,
        mut on_term: impl FnMut(u32, f32),
    ) {
        let frame = RayFrame::new(self.linear, probe);
        let direction = probe.direction();
        let across = Vec3A::AXES[probe.axes[2]] * probe.sign;
        let mut at = 0;
        while let Some(node) = solid.nodes.get(at) {
            // The box is sheared as the caps are, and grown by what that may round.
            let offset = Vec3A::from(node.center) - probe.origin;
            let half_size = Vec3A::from(node.half_size);
            let depth = offset.dot(across);
            let half_depth = half_size.dot(across.abs());
            let rounding = 8.0 * ROUNDOFF * (offset.abs() + half_size).max_element();
            let room = half_size + direction.abs() * half_depth + rounding;
            let meets_ray = (offset - direction * depth).abs().cmple(room).all()
                && depth + half_depth + rounding >= 0.0;
            let must_open = meets_ray || opens_shared_nodes && node.owner == SolidNode::MANY_OWNERS;

            let before = sum.value;
            if !must_open && self.add_if_far(node, offset, sum) {
                at += node.size as usize;
            } else {
                let caps = &solid.caps[node.first as usize..][..node.count as usize];
                sum.value += caps.iter().map(|cap| frame.edge_terms(probe, cap)).sum::<f32>();
                at += 1;
            }
            on_term(node.owner, sum.value - before);
        }
    }
}

/// From a probe's sheared space to an orthonormal frame of the world whose z axis is the ray: the R of
/// a QR factorization. x depends on x and y, y on y alone, and z on all three.
struct RayFrame {
    x: [f32; 2],
    y: f32,
    z: [f32; 3],
}

impl RayFrame {
    fn new(linear: Mat3A, probe: &Probe) -> Self {
        let [x, y, z] =
            [linear.col(probe.axes[0]), linear.col(probe.axes[1]), linear * probe.direction()];
        let forward = z.normalize();
        let [flat_x, flat_y] = [x, y].map(|axis| axis.reject_from_normalized(forward));
        let right = flat_x.normalize();
        Self {
            x: [flat_x.length(), flat_y.dot(right)],
            y: flat_y.reject_from_normalized(right).length(),
            z: [x.dot(forward), y.dot(forward), z.length()],
        }
    }

    /// Each lane has the edge opposite one corner. Its term is the solid angle of the spherical triangle
    /// between that edge and the point straight behind the ray.
    #[inline(always)]
    fn edge_terms(&self, probe: &Probe, cap: &Cap) -> f32 {
        let [x, y, z] = probe.shear(probe.axes.map(|axis| Vec3A::from_slice(&cap[axis % 3])));
        // This has the sign of the surface's own edge function, so the two jump together.
        let sines = edge_functions(x, y) * (self.x[0] * self.y);
        let z = self.z[0] * x + self.z[1] * y + self.z[2] * z;
        let x = self.x[0] * x + self.x[1] * y;
        let y = self.y * y;
        // The distance less z, in a form that does not cancel.
        let sideways = x * x + y * y;
        let far = (sideways + z * z).map(f32::sqrt) + z.abs();
        let rise = Vec3A::select(z.cmpgt(Vec3A::ZERO), sideways / far, far);
        let cosines = rise.yzx() * rise.zxy() + x.yzx() * x.zxy() + y.yzx() * y.zxy();
        atan2(sines, cosines).element_sum() * (-probe.sign / TAU)
    }
}

/// Right to 1e-6, and exactly odd in `y`: it is 0 where that is. The polynomial is a least-squares fit.
#[inline(always)]
fn atan2(y: Vec3A, x: Vec3A) -> Vec3A {
    const TERMS: [f32; 7] =
        [0.99999565, -0.33316, 0.19796881, -0.13195862, 0.078999095, -0.033104606, 0.006658075];
    let ratio = y.abs().min(x.abs()) / y.abs().max(x.abs());
    let square = ratio * ratio;
    let mut angle = ratio * TERMS.iter().rfold(Vec3A::ZERO, |sum, &term| sum * square + term);
    angle = Vec3A::select(y.abs().cmpgt(x.abs()), FRAC_PI_2 - angle, angle);
    angle = Vec3A::select(x.cmplt(Vec3A::ZERO), PI - angle, angle);
    Vec3A::select(y.cmpne(Vec3A::ZERO) & angle.cmpge(Vec3A::ZERO), angle.copysign(y), Vec3A::ZERO)
}
