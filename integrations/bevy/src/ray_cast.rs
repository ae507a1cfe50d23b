//! Ray casts, with the settings and the results of Bevy's own.

use crate::query::TargetItem;
use crate::{BvhRayCast, trees};
use bevy::ecs::entity::EntityHashSet;
use bevy::mesh::{Indices, VertexAttributeValues};
use bevy::picking::mesh_picking::ray_cast::{
    Backfaces, RayMeshHit, ray_aabb_intersection_3d, ray_mesh_intersection,
};
use bevy::prelude::*;
use bevy::shape::Aabb3d;
use boxwood::{CpuTracer, Face, Hit, Ray, RayQuery};
use std::cell::Cell;

impl BvhRayCast<'_, '_> {
    /// Each entity's nearest hit, from near to far, up to the first for which `early_exit_test` holds.
    ///
    /// A mesh whose tree is being built is tested triangle by triangle meanwhile, so the answer does not wait for that.
    pub fn cast_ray(
        &mut self,
        ray: Ray3d,
        settings: &MeshRayCastSettings,
    ) -> &[(Entity, RayMeshHit)] {
        let mut hits = std::mem::take(&mut *self.hits);
        hits.clear();
        hits.extend(self.without_trees(ray, settings));
        if let Ok(tracer) = self.scene.tracer() {
            let mut passed = EntityHashSet::new();
            let mut rest = Ray::new(ray.origin, *ray.direction);
            while let Some((entity, hit)) = self.next_hit(&tracer, rest, settings, &passed) {
                rest.t_min = hit.distance;
                hits.push((entity, hit));
                if (settings.early_exit_test)(entity) {
                    break;
                }
                passed.insert(entity);
            }
        }
        hits.sort_by(|a, b| a.1.distance.total_cmp(&b.1.distance));
        let last = hits.iter().position(|&(entity, _)| (settings.early_exit_test)(entity));
        hits.truncate(last.map_or(hits.len(), |last| last + 1));
        *self.hits = hits;
        &self.hits
    }

    /// The nearest hit on an entity that has its tree, and has not been `passed`.
    fn next_hit(
        &self,
        tracer: &CpuTracer<'_>,
        ray: Ray,
        settings: &MeshRayCastSettings,
        passed: &EntityHashSet,
    ) -> Option<(Entity, RayMeshHit)> {
        let met_two_sided = Cell::new(false);
        let keeps = |instance, two_sided: bool| {
            self.target(instance, settings.visibility).is_some_and(|(entity, target)| {
                met_two_sided.set(met_two_sided.get() | target.is_two_sided());
                let is_outdated = target
                    .shape
                    .mesh()
                    .is_some_and(|mesh| self.scene.unfinished.contains(&mesh.untyped()));
                target.is_two_sided() == two_sided
                    && !is_outdated
                    && target.shape.proxy().is_none()
                    && !passed.contains(&entity)
                    && (settings.filter)(entity)
            })
        };
        let culling = RayQuery::CLOSEST.with_culling(Face::Back);
        let mut hit = tracer.among(|instance| keeps(instance, false)).by_asset().hit(&ray, culling);
        // Culling is set for a whole query, so two-sided entities take a second one.
        if met_two_sided.get() {
            let nearer = ray.within(ray.t_min, hit.map_or(f32::INFINITY, |hit| hit.t));
            hit = tracer
                .among(|instance| keeps(instance, true))
                .by_asset()
                .hit(&nearer, RayQuery::CLOSEST)
                .or(hit);
        }
        let (entity, target) = self.target(hit?.instance, settings.visibility)?;
        Some((entity, self.describe(&hit?, &target)?))
    }

    fn describe(&self, hit: &Hit, target: &TargetItem<'_, '_>) -> Option<RayMeshHit> {
        let contents = self.scene.contents();
        let weights = Vec3::new(1.0 - hit.u - hit.v, hit.u, hit.v);
        let corner = |(u, v)| contents.position(&Hit { u, v, ..*hit }).map(Vec3::from);
        let mut described = RayMeshHit {
            point: contents.position(hit)?.into(),
            normal: contents.normal(hit)?.into(),
            barycentric_coords: weights,
            distance: hit.t,
            triangle: Some([corner((0.0, 0.0))?, corner((1.0, 0.0))?, corner((0.0, 1.0))?]),
            uv: None,
            triangle_index: Some(hit.triangle as usize),
        };
        if let Some(mesh) = target.shape.mesh().and_then(|mesh| self.meshes.get(mesh)) {
            let vertices = [0, 1, 2].map(|corner| vertex(mesh, 3 * hit.triangle as usize + corner));
            let to_mesh = target.transform.affine().matrix3.inverse();
            let smooth = interpolate(normals(mesh), vertices, weights).map(Vec3::from);
            let smooth = smooth.and_then(|normal| (to_mesh.transpose() * normal).try_normalize());
            described.normal = smooth.unwrap_or(described.normal);
            described.uv = interpolate(uvs(mesh), vertices, weights).map(Vec2::from);
        }
        Some(described)
    }

    /// The hits on simplified meshes, and on those whose trees are missing or out of date, by Bevy's own test.
    fn without_trees(
        &self,
        ray: Ray3d,
        settings: &MeshRayCastSettings,
    ) -> impl Iterator<Item = (Entity, RayMeshHit)> {
        let waiting = self.scene.unfinished.iter().filter_map(|asset| self.scene.trees.get(asset));
        let waiting = waiting.flat_map(|tree| &tree.users).copied();
        let waiting = waiting.filter(|&entity| !self.simplified.contains(entity));
        waiting.chain(self.simplified.iter()).filter_map(move |entity| {
            let target = self.targets.get(entity).ok()?;
            let to_world = &target.transform.affine();
            let is_near = target.bounds.is_none_or(|own| {
                ray_aabb_intersection_3d(ray, &Aabb3d::new(own.center, own.half_extents), to_world)
                    .is_some()
            });
            let is_wanted =
                is_near && target.is_seen(settings.visibility) && (settings.filter)(entity);
            let mesh = self
                .meshes
                .get(target.shape.proxy().or(target.shape.mesh()).filter(|_| is_wanted)?)?;
            let positions = trees::positions(mesh)?;
            let backfaces =
                if target.is_two_sided() { Backfaces::Include } else { Backfaces::Cull };
            let normals = normals(mesh);
            let uvs = uvs(mesh).filter(|uvs| uvs.len() >= positions.len());
            let mut hit = match mesh.try_indices().ok() {
                Some(Indices::U16(own)) => ray_mesh_intersection(
                    ray,
                    to_world,
                    positions,
                    normals,
                    Some(own),
                    uvs,
                    backfaces,
                ),
                Some(Indices::U32(own)) => ray_mesh_intersection(
                    ray,
                    to_world,
                    positions,
                    normals,
                    Some(own),
                    uvs,
                    backfaces,
                ),
                None => ray_mesh_intersection::<u32>(
                    ray, to_world, positions, normals, None, uvs, backfaces,
                ),
            }?;
            // Bevy transforms the normal as a direction, which tilts it under an uneven scale.
            let to_mesh = to_world.matrix3.inverse();
            hit.normal = (to_mesh.transpose() * (to_mesh * hit.normal)).normalize_or_zero();
            Some((entity, hit))
        })
    }
}

/// The vertex at a place in the mesh's list of corners.
fn vertex(mesh: &Mesh, corner: usize) -> Option<usize> {
    match mesh.try_indices().ok() {
        Some(Indices::U16(indices)) => indices.get(corner).map(|&index| index.into()),
        Some(Indices::U32(indices)) => indices.get(corner).map(|&index| index as usize),
        None => Some(corner),
    }
}

fn normals(mesh: &Mesh) -> Option<&[[f32; 3]]> {
    mesh.try_attribute(Mesh::ATTRIBUTE_NORMAL).ok()?.as_float3()
}

fn uvs(mesh: &Mesh) -> Option<&[[f32; 2]]> {
    match mesh.try_attribute(Mesh::ATTRIBUTE_UV_0).ok()? {
        VertexAttributeValues::Float32x2(uvs) => Some(uvs),
        _ => None,
    }
}

fn interpolate<const N: usize>(
    values: Option<&[[f32; N]]>,
    vertices: [Option<usize>; 3],
    weights: Vec3,
) -> Option<[f32; N]> {
    let [a, b, c] = vertices.map(|vertex| values?.get(vertex?));
    let corners = [a?, b?, c?];
    Some(std::array::from_fn(|k| weights.dot(corners.map(|corner| corner[k]).into())))
}
