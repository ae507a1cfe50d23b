//! Where a ray that leaves a surface starts. `spawn.wgsl` does the same on the GPU.

use super::surface::Surface;
use crate::vector::{Vector, abs, cross, dot, length, minus, mix, most, narrow, scaled, widen};
use crate::{Blob, Hit};
use core::array::from_fn;

/// The unit roundoff: the greatest relative error of one `f32` operation.
const ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;

impl Blob<'_> {
    /// The origin for a ray that leaves a hit in `direction`.
    ///
    /// It is off the surface by a bound on the rounding errors, so the ray needs no `t_min`. It also
    /// keeps clear of the triangle's edges, so as not to start behind a neighbour that folds towards it.
    pub fn spawn_origin(&self, hit: &Hit, direction: impl Into<[f32; 3]>) -> Option<[f32; 3]> {
        let surface = self.surface(hit)?;
        let error = SurfaceError::new(&surface, self.sections.is_flat());
        let [a, b, c] = surface.corners;
        let triangle = Triangle::new([b, c].map(|corner| mix(error.linear, minus(corner, a))));

        // The second term is the error of the kernels' double-floats, and keeps the lift above 0.
        let longest = most(triangle.lengths);
        let aspect = (longest * longest / triangle.area).min(1.0 / (16.0 * ROUNDOFF));
        let lift = error.along(surface.normal) + longest * aspect * (ROUNDOFF / 65536.0);
        // Sixteen times the lift clears a neighbour at an angle of 5 degrees or more.
        let margins = triangle.inward.map(|inward| error.along(inward) + 16.0 * lift);
        let (u, v) = (f64::from(hit.u), f64::from(hit.v));
        let aside = triangle.away_from_edges([1.0 - u - v, u, v], margins);

        let lift = lift.copysign(dot(surface.normal, widen(direction.into())));
        Some(narrow(mix([surface.position, aside, surface.normal], [1.0, 1.0, lift])))
    }

    /// The origin for a ray that leaves any point of the scene's surface on the side of `normal`,
    /// a unit vector. It moves by the rounding error that such a point may have along that normal.
    pub fn spawn_origin_at(
        &self,
        position: impl Into<[f32; 3]>,
        normal: impl Into<[f32; 3]>,
    ) -> [f32; 3] {
        let (position, normal) = (widen(position.into()), widen(normal.into()));
        let extent = self.bounds().map_or([0.0; 3], |own| minus(widen(own.max), widen(own.min)));
        // The point was rounded, and so were the corners that it came from, anywhere in the scene.
        let corners = if self.sections.is_flat() { 4.0 } else { 8.0 };
        let own = ROUNDOFF * dot(abs(normal), mix([abs(position), extent], [16.0, corners]));
        // A point that was found along a ray also has the error of its distance, even on a floor at
        // height 0. This is the 2^-16 of Wächter and Binder (2019), kept in proportion to the scene.
        let size = ROUNDOFF * most(extent);
        let least = (1.0 / 65536.0f64).clamp(0.25 * size, 128.0 * size);
        narrow(mix([position, normal], [1.0, own + least]))
    }
}

/// How far a point on a triangle may seem to be from where it is.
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
        let sizes = from_fn(|k| most(corners.map(|corner| corner[k].abs())));
        // Interpolating the corners errs, and a near miss reaches as far as merging rounded them.
        let in_mesh = scaled(sizes, 8.0 * ROUNDOFF);
        if is_flat {
            return Self { linear: [x, y, z], in_mesh, in_world: [0.0; 3] };
        }
        // So does taking the point to the world, and the next ray back, with its own near misses.
        let offset = mix([abs(minus(position, translation)), abs(translation)], [12.0, 2.0]);
        let back = placement.to_mesh.map(|[x, y, z, _]| dot(abs(widen([x, y, z])), offset));
        let terms = mix([x, y, z].map(abs), sizes);
        Self {
            linear: [x, y, z],
            in_mesh: mix([in_mesh, back], [1.0, ROUNDOFF]),
            in_world: mix([terms, abs(position)], [3.0 * ROUNDOFF, 2.0 * ROUNDOFF]),
        }
    }

    /// The error along a unit vector of the world.
    fn along(&self, direction: Vector) -> f64 {
        let in_mesh = self.linear.map(|column| dot(column, direction).abs());
        dot(abs(direction), self.in_world) + dot(in_mesh, self.in_mesh)
    }
}

/// A triangle in the world. Each edge is listed with the corner opposite.
struct Triangle {
    /// From the first corner to the other two.
    sides: [Vector; 2],
    lengths: Vector,
    /// Each edge's unit normal within the plane.
    inward: [Vector; 3],
    /// Twice its area.
    area: f64,
}

impl Triangle {
    fn new(sides @ [first, second]: [Vector; 2]) -> Self {
        let edges = [minus(second, first), scaled(second, -1.0), first];
        let lengths = edges.map(|edge| length(edge).max(f64::MIN_POSITIVE));
        let span = cross(first, second);
        let area = length(span).max(f64::MIN_POSITIVE);
        let inward =
            from_fn(|k| scaled(cross(scaled(span, 1.0 / area), edges[k]), 1.0 / lengths[k]));
        Self { sides, lengths, inward, area }
    }

    /// The step that takes the point with these barycentric weights to about `margins` from each edge.
    fn away_from_edges(&self, weights: Vector, margins: Vector) -> Vector {
        let perimeter: f64 = self.lengths.iter().sum();
        let inradius = (self.area / perimeter).max(f64::MIN_POSITIVE);
        let margins = margins.map(|margin| margin.min(inradius));
        let distances: Vector = from_fn(|k| weights[k] * self.area / self.lengths[k]);
        let push = mix(self.inward, from_fn(|k| (margins[k] - distances[k]).max(0.0)));

        // In a sharp corner two pushes cancel. The incentre is the way out, but on a sliver it is far off.
        let share = |k: usize| {
            let distance = distances[k] + dot(push, self.inward[k]);
            (0.5 * margins[k] - distance).max(0.0) / (inradius - distance).max(0.5 * inradius)
        };
        let towards = [1, 2].map(|k| self.lengths[k] / perimeter - weights[k]);
        let to_incentre = minus(mix(self.sides, towards), push);
        let share = most(from_fn(share)).min(16.0 * most(margins) / length(to_incentre));
        mix([push, to_incentre], [1.0, share])
    }
}
