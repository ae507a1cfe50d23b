//! From a hit to its point, its normal, and a place to start the next ray.
//!
//! `surface.wgsl` does the same on the GPU.

use crate::records::{PartRecord, PlacementRecord};
use crate::{Blob, Hit};
use core::array::from_fn;

type Vector = [f64; 3];

/// A bound on the relative error of a few `f32` operations.
const ROUNDING: f64 = 4.0 * f32::EPSILON as f64;

/// A hit's triangle, in the space of its mesh.
struct Surface<'a> {
    placement: &'a PlacementRecord,
    point: Vector,
    /// Of unit length, out of the front face.
    normal: Vector,
    /// The triangle test errs by a few bits of this. It is a few times the longest edge, but far
    /// less for a plane that is nearly along the axes, whose distance is found almost exactly.
    reach: f64,
}

impl Blob<'_> {
    /// Where a hit is, from its triangle's corners. This is closer to the surface than `ray.at(t)`.
    ///
    /// Like the two methods after it, it gives `None` for a miss, for a custom primitive, and in a
    /// blob without geometry.
    pub fn position(&self, hit: &Hit) -> Option<[f32; 3]> {
        Some(narrow(self.surface(hit)?.position()))
    }

    /// The unit normal of a hit's triangle in the world, pointing out of its front face.
    pub fn normal(&self, hit: &Hit) -> Option<[f32; 3]> {
        Some(narrow(self.surface(hit)?.world_normal().0))
    }

    /// The origin for a ray that leaves a hit in `direction`, and must not hit the same surface.
    ///
    /// It is off the surface by a bound on the rounding errors, so the ray needs no `t_min`.
    pub fn spawn_origin(&self, hit: &Hit, direction: impl Into<[f32; 3]>) -> Option<[f32; 3]> {
        let surface = self.surface(hit)?;
        let (position, (normal, squeeze)) = (surface.position(), surface.world_normal());
        let (to_mesh, to_world) = (surface.placement.to_mesh, surface.placement.to_world.0);
        // Each sum on the way to the world and back errs in proportion to the size of its terms.
        let out = from_fn(|k| {
            spread(widen(from_fn(|c| to_world[c][k])), surface.point) + position[k].abs()
        });
        let offset = minus(position, widen(to_world[3]));
        let back = from_fn(|k| spread(widen(from_fn(|c| to_mesh[k][c])), offset));
        let error = spread(normal, out) + (spread(surface.normal, back) + surface.reach) / squeeze;
        let lift = (ROUNDING * error).copysign(dot(normal, widen(direction.into())));
        Some(narrow(from_fn(|k| position[k] + lift * normal[k])))
    }

    /// The origin for a ray that leaves any point of the scene's surface on the side of `normal`,
    /// a unit vector. Knowing no triangle, it moves by about 1e-5 of the scene's size.
    pub fn spawn_origin_at(
        &self,
        position: impl Into<[f32; 3]>,
        normal: impl Into<[f32; 3]>,
    ) -> [f32; 3] {
        let (position, normal) = (widen(position.into()), widen(normal.into()));
        let lift = ROUNDING * (2.0 * spread(normal, position) + 16.0 * f64::from(self.size()));
        narrow(from_fn(|k| position[k] + lift * normal[k]))
    }

    fn surface(&self, hit: &Hit) -> Option<Surface<'_>> {
        let instance =
            self.instance(hit.instance).filter(|found| hit.triangle < found.triangle_count())?;
        let mesh =
            self.mesh(instance.placement.mesh).filter(|mesh| !mesh.triangles().is_empty())?;
        let [a, b, c] = mesh.corners(instance.part.primitives.first + hit.triangle).map(widen);
        let (ab, ac) = (minus(b, a), minus(c, a));
        let cross =
            from_fn(|k| ab[(k + 1) % 3] * ac[(k + 2) % 3] - ab[(k + 2) % 3] * ac[(k + 1) % 3]);
        let longest = length(ab).max(length(ac)).max(length(minus(c, b)));
        let area = length(cross);
        let side = if instance.part.flags & PartRecord::MIRRORED == 0 { area } else { -area };
        // The second largest component of the normal.
        let tilt =
            (0..3).map(|k| cross[k].abs().min(cross[(k + 1) % 3].abs())).fold(0.0, f64::max) / area;
        (area.is_normal() && instance.placement.to_mesh != [[0.0; 4]; 3]).then(|| Surface {
            placement: instance.placement,
            point: from_fn(|k| a[k] + f64::from(hit.u) * ab[k] + f64::from(hit.v) * ac[k]),
            normal: cross.map(|value| value / side),
            reach: longest * ((32.0 * tilt * longest * longest / area).min(4.0) + 2.0 * ROUNDING),
        })
    }
}

impl Surface<'_> {
    fn position(&self) -> Vector {
        let [x, y, z, origin] = self.placement.to_world.0.map(widen);
        from_fn(|k| dot([x[k], y[k], z[k]], self.point) + origin[k])
    }

    /// The unit normal, and the mesh's units that one of the world's spans along it.
    fn world_normal(&self) -> (Vector, f64) {
        let rows = self.placement.to_mesh;
        let normal = from_fn(|k| dot(widen(rows.map(|row| row[k])), self.normal));
        (normal.map(|value| value / length(normal)), length(normal))
    }
}

fn widen(vector: [f32; 3]) -> Vector {
    vector.map(f64::from)
}

fn narrow(vector: Vector) -> [f32; 3] {
    vector.map(|value| value as f32)
}

fn minus(a: Vector, b: Vector) -> Vector {
    from_fn(|k| a[k] - b[k])
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The dot product as it would be if no term cancelled another.
fn spread(a: Vector, b: Vector) -> f64 {
    dot(a.map(f64::abs), b.map(f64::abs))
}

fn length(vector: Vector) -> f64 {
    dot(vector, vector).sqrt()
}
