//! Offsets the origin of a secondary ray by a bound on the rounding errors, so that the ray avoids
//! self-intersection. `spawn.wgsl` does the same on the GPU.

use super::surface::Surface;
use crate::dynamic::Contents;
use crate::vector::{
    Vector, abs, cross, dot, length, max_element, minus, narrow, scaled, weighted_sum, widen,
};
use crate::{Blob, Hit};
use core::array::from_fn;

/// The unit roundoff: the greatest relative error of one `f32` operation.
const ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;

impl Blob<'_> {
    /// The origin for a ray that leaves a hit in `direction`.
    ///
    /// The origin is off the surface by a bound on the rounding errors, so the ray needs no `t_min`.
    /// It also keeps clear of the triangle's edges, so that the ray does not start behind a
    /// neighbouring triangle in a concave corner.
    pub fn spawn_origin(&self, hit: &Hit, direction: impl Into<[f32; 3]>) -> Option<[f32; 3]> {
        Some(spawn_origin(&self.surface(hit)?, hit, direction.into(), self.sections.is_flat()))
    }

    /// The origin for a ray that leaves any point of the scene's surface on the side of `normal`,
    /// a unit vector. The point is moved along the normal by the rounding error that it may have.
    pub fn spawn_origin_at(
        &self,
        position: impl Into<[f32; 3]>,
        normal: impl Into<[f32; 3]>,
    ) -> [f32; 3] {
        let position = widen(position.into());
        let normal = widen(normal.into());
        let extent =
            self.bounds().map_or([0.0; 3], |bounds| minus(widen(bounds.max), widen(bounds.min)));
        // The point was rounded, and so were the corners that it came from, anywhere in the scene.
        let corner_roundoffs = if self.sections.is_flat() { 4.0 } else { 8.0 };
        let point_error = ROUNDOFF
            * dot(abs(normal), weighted_sum([abs(position), extent], [16.0, corner_roundoffs]));
        // A point that was found along a ray also has the error of its distance, even on a floor at
        // height 0. This is the 2^-16 of Wächter and Binder (2019), kept in proportion to the scene.
        let size = ROUNDOFF * max_element(extent);
        let min_offset = (1.0 / 65536.0f64).clamp(0.25 * size, 128.0 * size);
        narrow(weighted_sum([position, normal], [1.0, point_error + min_offset]))
    }
}

impl Contents {
    /// As [`Blob::spawn_origin`].
    pub fn spawn_origin(&self, hit: &Hit, direction: impl Into<[f32; 3]>) -> Option<[f32; 3]> {
        Some(spawn_origin(&self.surface(hit)?, hit, direction.into(), false))
    }
}

fn spawn_origin(surface: &Surface<'_>, hit: &Hit, direction: [f32; 3], is_flat: bool) -> [f32; 3] {
    let error = SurfaceError::new(surface, is_flat);
    let [a, b, c] = surface.corners;
    let triangle = Triangle::new([b, c].map(|corner| weighted_sum(error.linear, minus(corner, a))));

    // The offset's second term is the error of the GPU's double-floats, and keeps the offset above 0.
    let longest = max_element(triangle.lengths);
    let aspect = (longest * longest / triangle.area).min(1.0 / (16.0 * ROUNDOFF));
    let normal_offset = error.along(surface.normal) + longest * aspect * (ROUNDOFF / 65536.0);
    // A margin of sixteen times that offset clears a neighbour at an angle of 5 degrees or more.
    let margins = triangle.inward.map(|inward| error.along(inward) + 16.0 * normal_offset);
    let u = f64::from(hit.u);
    let v = f64::from(hit.v);
    let edge_offset = triangle.away_from_edges([1.0 - u - v, u, v], margins);

    let normal_offset = normal_offset.copysign(dot(surface.normal, widen(direction)));
    narrow(weighted_sum([surface.position, edge_offset, surface.normal], [1.0, 1.0, normal_offset]))
}

/// Bounds on the rounding error of a point on a triangle, as the next ray's test sees that point.
struct SurfaceError {
    /// The columns that take a direction from the mesh to the world.
    linear: [Vector; 3],
    /// The errors along the mesh's axes, and along the world's.
    in_mesh: Vector,
    in_world: Vector,
}

impl SurfaceError {
    fn new(&Surface { placement, corners, position, .. }: &Surface<'_>, is_flat: bool) -> Self {
        let [x, y, z, translation] = placement.to_world.0.map(widen);
        let sizes = from_fn(|k| max_element(corners.map(|corner| corner[k].abs())));
        // Interpolating the corners errs, and a near miss reaches as far as merging rounded them.
        let in_mesh = scaled(sizes, 8.0 * ROUNDOFF);
        if is_flat {
            return Self { linear: [x, y, z], in_mesh, in_world: [0.0; 3] };
        }
        // With a TLAS, more error comes from transforming the point to the world, from transforming
        // the next ray back to the mesh, and from that ray's near misses.
        let offset =
            weighted_sum([abs(minus(position, translation)), abs(translation)], [12.0, 2.0]);
        let to_mesh_error =
            placement.to_mesh.map(|[x, y, z, _]| dot(abs(widen([x, y, z])), offset));
        let terms = weighted_sum([x, y, z].map(abs), sizes);
        Self {
            linear: [x, y, z],
            in_mesh: weighted_sum([in_mesh, to_mesh_error], [1.0, ROUNDOFF]),
            in_world: weighted_sum([terms, abs(position)], [3.0 * ROUNDOFF, 2.0 * ROUNDOFF]),
        }
    }

    /// The error along a unit vector of the world.
    fn along(&self, direction: Vector) -> f64 {
        let in_mesh = self.linear.map(|column| dot(column, direction).abs());
        dot(abs(direction), self.in_world) + dot(in_mesh, self.in_mesh)
    }
}

/// A triangle in world space. Edge `k` is opposite corner `k`.
struct Triangle {
    /// From the first corner to the other two.
    sides: [Vector; 2],
    /// Each edge's length.
    lengths: Vector,
    /// Each edge's unit normal within the plane.
    inward: [Vector; 3],
    /// Twice the triangle's area.
    area: f64,
}

impl Triangle {
    fn new(sides @ [first, second]: [Vector; 2]) -> Self {
        let edges = [minus(second, first), scaled(second, -1.0), first];
        let lengths = edges.map(|edge| length(edge).max(f64::MIN_POSITIVE));
        let normal = cross(first, second);
        let area = length(normal).max(f64::MIN_POSITIVE);
        let inward =
            from_fn(|k| scaled(cross(scaled(normal, 1.0 / area), edges[k]), 1.0 / lengths[k]));
        Self { sides, lengths, inward, area }
    }

    /// The step that takes the point with these barycentric weights to about `margins` from each edge.
    fn away_from_edges(&self, weights: Vector, margins: Vector) -> Vector {
        let perimeter: f64 = self.lengths.iter().sum();
        let inradius = (self.area / perimeter).max(f64::MIN_POSITIVE);
        let margins = margins.map(|margin| margin.min(inradius));
        let distances: Vector = from_fn(|k| weights[k] * self.area / self.lengths[k]);
        let push = weighted_sum(self.inward, from_fn(|k| (margins[k] - distances[k]).max(0.0)));

        // In a sharp corner the pushes from two edges cancel, so also move towards the incentre.
        // That move is capped, since a sliver's incentre is far off.
        let fraction = |k: usize| {
            let distance = distances[k] + dot(push, self.inward[k]);
            (0.5 * margins[k] - distance).max(0.0) / (inradius - distance).max(0.5 * inradius)
        };
        let towards = [1, 2].map(|k| self.lengths[k] / perimeter - weights[k]);
        let to_incentre = minus(weighted_sum(self.sides, towards), push);
        let fraction =
            max_element(from_fn(fraction)).min(16.0 * max_element(margins) / length(to_incentre));
        weighted_sum([push, to_incentre], [1.0, fraction])
    }
}
