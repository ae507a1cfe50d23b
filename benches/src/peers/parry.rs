//! parry, the collision library of Rapier.

use anyhow::Result;
use boxwood::cpu::Capsule;
use boxwood::{Blob, Ray};
use parry3d::math::{Pose, Vector};
use parry3d::query::{PointQuery, RayCast, ShapeCastOptions, cast_shapes};
use parry3d::shape::{self, Ball, Shape, TriMesh};

/// A mesh with parry's binned BVH.
#[derive(Debug)]
pub struct Parry(TriMesh);

impl Parry {
    /// Takes only the triangles that are in the flattened blob's BVH, which are those that can be
    /// hit.
    pub fn new(flat: &Blob<'_>) -> Result<Self> {
        let sections = flat.sections();
        let positions = sections.positions.iter().map(|&position| position.into()).collect();
        let triangles = sections.order.iter().map(|&number| sections.triangles[number as usize]);
        Ok(Self(TriMesh::new(positions, triangles.collect())?))
    }

    /// The same mesh and tree, larger by `factor`.
    #[must_use]
    pub fn scaled(self, factor: f32) -> Self {
        Self(self.0.scaled(Vector::splat(factor)))
    }

    /// The distance to the closest hit, or for `any_hit` some finite number; infinity on a miss.
    pub fn distance(&self, ray: &Ray, any_hit: bool) -> f32 {
        let own = parry3d::query::Ray::new(ray.origin.into(), ray.direction.into());
        let t_max = ray.t_max.min(f32::MAX);
        let hit = if any_hit {
            let mut leaves = self.0.bvh().leaves(|node| node.cast_ray(&own, t_max) < f32::MAX);
            leaves.find_map(|leaf| self.0.triangle(leaf).cast_local_ray(&own, t_max, false))
        } else {
            self.0.cast_local_ray(&own, t_max, false)
        };
        hit.unwrap_or(f32::INFINITY)
    }

    /// The share of `motion` that is free, or infinity if the shape meets nothing.
    pub fn cast(&self, Capsule { ends, radius }: Capsule, motion: [f32; 3]) -> f32 {
        let [a, b] = ends.map(Vector::from);
        let ball = Ball::new(radius);
        let capsule = shape::Capsule::new(Vector::ZERO, b - a, radius);
        let shape: &dyn Shape = if a == b { &ball } else { &capsule };
        let options = ShapeCastOptions::with_max_time_of_impact(1.0);
        let start = Pose::from_translation(a);
        let hit = cast_shapes(
            &Pose::IDENTITY,
            Vector::ZERO,
            &self.0,
            &start,
            motion.into(),
            shape,
            options,
        );
        hit.ok().flatten().map_or(f32::INFINITY, |hit| hit.time_of_impact)
    }

    /// The distance to the closest point.
    pub fn closest(&self, point: [f32; 3]) -> f32 {
        self.0.project_local_point(point.into(), false).point.distance(point.into())
    }
}
