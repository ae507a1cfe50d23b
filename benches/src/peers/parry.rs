//! parry, the collision library of Rapier.

use anyhow::Result;
use boxwood::{Blob, Ray};
use parry3d::query::{PointQuery, RayCast};
use parry3d::shape::TriMesh;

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

    /// The distance to the closest hit, or infinity. parry has no faster way for any hit.
    pub fn distance(&self, ray: &Ray) -> f32 {
        let own = parry3d::query::Ray::new(ray.origin.into(), ray.direction.into());
        self.0.cast_local_ray(&own, ray.t_max.min(f32::MAX), false).unwrap_or(f32::INFINITY)
    }

    /// The distance to the closest point.
    pub fn closest(&self, point: [f32; 3]) -> f32 {
        self.0.project_local_point(point.into(), false).point.distance(point.into())
    }
}
