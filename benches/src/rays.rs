//! The rays that every contender traces.

use crate::scenes::Camera;
use anyhow::{Context, Result, ensure};
use boxwood::{Blob, CpuTracer, Ray, RayQuery};
use fastrand::Rng;
use glam::Vec3;
use std::f32::consts::TAU;

/// A named set of rays.
#[derive(Debug)]
pub struct Workload {
    /// Such as `primary`, `bounce` or `shadow`.
    pub name: &'static str,
    /// The rays.
    pub rays: Vec<Ray>,
    /// Whether the rays look for the closest hit or any hit.
    pub query: RayQuery,
}

/// Camera rays, then as many bounces and as many shadow rays from where they hit.
pub fn workloads(blob: &Blob<'_>, camera: Camera, size: [u32; 2]) -> Result<[Workload; 3]> {
    let primary = primary(camera, size);
    let surface_offset = 1e-5 * diagonal(blob)?;
    let hits = CpuTracer::new(blob)?.prepared().trace(&primary, RayQuery::CLOSEST);
    let surfaces = primary.iter().zip(&hits).filter_map(|(ray, hit)| {
        let normal = Vec3::from(blob.normal(hit)?);
        let normal = -normal * normal.dot(ray.direction.into()).signum();
        Some((Vec3::from(blob.position(hit)?) + normal * surface_offset, normal))
    });
    let surfaces: Vec<_> = surfaces.collect();
    ensure!(!surfaces.is_empty(), "the camera sees nothing");
    // Where some camera rays missed, neighbours share a surface point.
    let starts =
        || (0..primary.len()).map(|index| surfaces[index * surfaces.len() / primary.len()]);

    let rng = &mut Rng::with_seed(1);
    let bounce =
        starts().map(|(origin, normal)| Ray::new(origin, cosine_weighted(normal, rng))).collect();
    let light =
        camera.eye.midpoint(camera.target) + Vec3::Y * 0.15 * camera.eye.distance(camera.target);
    let shadow =
        starts().map(|(origin, _)| Ray::new(origin, light - origin).within(0.0, 1.0)).collect();
    Ok([
        Workload { name: "primary", rays: primary, query: RayQuery::CLOSEST },
        Workload { name: "bounce", rays: bounce, query: RayQuery::CLOSEST },
        Workload { name: "shadow", rays: shadow, query: RayQuery::ANY },
    ])
}

/// Hard cases for a kernel, made from the bounce rays: shuffled, axis-aligned, nearly axis-aligned,
/// and invalid.
pub fn awkward(bounce: &[Ray]) -> [Workload; 4] {
    let mut shuffled = bounce.to_vec();
    Rng::with_seed(2).shuffle(&mut shuffled);
    let along_axes = |tilt: f32| {
        let turn = |ray: &Ray| {
            let direction = Vec3::from(ray.direction);
            let axis = Vec3::AXES[direction.abs().max_position()];
            Ray::new(ray.origin, (axis + tilt) * direction.signum())
        };
        bounce.iter().map(turn).collect()
    };
    let spoil = |(index, ray): (usize, &Ray)| match index % 4 {
        0 => Ray::new(ray.origin, [0.0; 3]),
        1 => Ray::new(ray.origin, [f32::NAN, 1.0, 0.0]),
        2 => Ray::new([f32::INFINITY, 0.0, 0.0], ray.direction),
        _ => ray.within(1.0, 0.0),
    };
    [
        ("shuffled", shuffled),
        ("aligned", along_axes(0.0)),
        ("tilted", along_axes(1e-3)),
        ("invalid", bounce.iter().enumerate().map(spoil).collect()),
    ]
    .map(|(name, rays)| Workload { name, rays, query: RayQuery::CLOSEST })
}

/// A point along each ray, at up to `reach` from its origin.
pub fn points_along(rays: &[Ray], reach: f32) -> Vec<[f32; 3]> {
    let rng = &mut Rng::with_seed(5);
    rays.iter().map(|ray| ray.at(reach * rng.f32() / Vec3::from(ray.direction).length())).collect()
}

/// The length of the scene's diagonal.
pub fn diagonal(blob: &Blob<'_>) -> Result<f32> {
    let bounds = blob.bounds().context("the scene is empty")?;
    Ok(Vec3::from(bounds.min).distance(bounds.max.into()))
}

/// One ray through each pixel's centre, in tiles of 8 by 8.
fn primary(camera: Camera, [width, height]: [u32; 2]) -> Vec<Ray> {
    let forward = (camera.target - camera.eye).normalize();
    let right = forward.cross(Vec3::Y).normalize_or(Vec3::X);
    let pixel = 2.0 * (camera.fov.to_radians() / 2.0).tan() / height as f32;
    let ray = |index: u32| {
        let tile = index / 64;
        let within = index % 64;
        let x = (tile % (width / 8) * 8 + within % 8) as f32 + 0.5 - width as f32 / 2.0;
        let y = (tile / (width / 8) * 8 + within / 8) as f32 + 0.5 - height as f32 / 2.0;
        Ray::new(camera.eye, (forward + (right * x + forward.cross(right) * y) * pixel).normalize())
    };
    (0..width * height).map(ray).collect()
}

fn cosine_weighted(normal: Vec3, rng: &mut Rng) -> Vec3 {
    let (a, b) = normal.any_orthonormal_pair();
    let (sin, cos) = (TAU * rng.f32()).sin_cos();
    let area = rng.f32();
    (a * cos + b * sin) * area.sqrt() + normal * (1.0 - area).sqrt()
}
