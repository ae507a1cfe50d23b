//! The ray of an inside test, in the space of one mesh.

use crate::triangle::Columns;
use bvh_format::Aabb;
use glam::{Vec2, Vec3A, Vec3Swizzles};

/// A ray that leaves a mesh's box by its nearest face, and the shear that makes it the z axis.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub(super) origin: Vec3A,
    /// The axes, permuted so that the ray's dominant axis is z.
    pub(super) axes: [usize; 3],
    /// The direction in those axes: its x and y, and its z, which is 1 or -1.
    pub(super) slope: Vec2,
    pub(super) sign: f32,
    /// How far the face of the box is along z. It is negative if the ray starts beyond that.
    pub(super) length: f32,
}

impl Probe {
    /// The directions that are tried, for as long as each passes too near an edge.
    pub(super) const ATTEMPTS: usize = 4;
    /// They are in no simple ratio, so that points on a grid do not line up with a mesh's edges. The
    /// first is nearly along the axis, which meets the fewest boxes.
    const SLOPES: [[f32; 2]; Self::ATTEMPTS] =
        [[0.0731, 0.0419], [-0.3187, 0.5743], [-0.6529, -0.2371], [0.4463, -0.7019]];

    #[inline]
    pub(super) fn new(origin: Vec3A, Aabb { min, max }: Aabb, attempt: usize) -> Self {
        let below = origin - Vec3A::from(min);
        let above = Vec3A::from(max) - origin;
        let gaps = below.min(above);
        let last = gaps.min_position();
        Self {
            origin,
            axes: [(last + 1) % 3, (last + 2) % 3, last],
            slope: Self::SLOPES[attempt].into(),
            sign: if below[last] < above[last] { -1.0 } else { 1.0 },
            length: gaps[last],
        }
    }

    /// The direction, in the mesh's axes.
    #[inline]
    pub(super) fn direction(&self) -> Vec3A {
        let permuted = Vec3A::new(self.slope.x, self.slope.y, self.sign);
        [permuted.zxy(), permuted.yzx(), permuted][self.axes[2]]
    }

    /// Moves and shears a triangle, given in the ray's axes. A vertex comes out the same in all its triangles.
    #[inline(always)]
    pub(super) fn shear(&self, [x, y, z]: Columns) -> Columns {
        let [origin_x, origin_y, origin_z] = self.axes.map(|axis| self.origin[axis % 3]);
        let z = (z - origin_z) * self.sign;
        [x - origin_x - self.slope.x * z, y - origin_y - self.slope.y * z, z]
    }
}

/// The edge function opposite each corner of a sheared triangle. Nothing is fused, so an edge gets the same
/// value, negated, in the triangle across it. No rounding can then lose a ray between them, or count it twice.
#[inline(always)]
pub(super) fn edge_functions(x: Vec3A, y: Vec3A) -> Vec3A {
    x.yzx() * y.zxy() - x.zxy() * y.yzx()
}
