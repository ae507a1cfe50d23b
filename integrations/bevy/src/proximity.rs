//! Closest points and shape casts. These see both sides of a triangle, and each mesh as of its last finished tree.

use crate::BvhRayCast;
use bevy::prelude::*;
use boxwood::cpu::Capsule;

/// Which entities a closest point or a shape cast sees.
#[derive(Clone, Copy)]
pub struct ProximitySettings<'a> {
    /// By default, what is visible in the hierarchy, so that a floor holds when no camera looks at it.
    pub visibility: RayCastVisibility,
    /// Only entities for which this is true are seen. Leave the caster's own mesh out here.
    pub filter: &'a dyn Fn(Entity) -> bool,
}

impl Default for ProximitySettings<'_> {
    fn default() -> Self {
        Self { visibility: RayCastVisibility::Visible, filter: &|_| true }
    }
}

impl<'a> ProximitySettings<'a> {
    /// These settings, with another filter.
    #[must_use]
    pub fn with_filter(self, filter: &'a impl Fn(Entity) -> bool) -> Self {
        Self { filter, ..self }
    }

    /// These settings, with another visibility.
    #[must_use]
    pub fn with_visibility(self, visibility: RayCastVisibility) -> Self {
        Self { visibility, ..self }
    }
}

/// The point of an entity that is nearest to another point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClosestPoint {
    /// The point, in the world.
    pub point: Vec3,
    /// The unit normal of its triangle.
    pub normal: Vec3,
    /// How far away it is.
    pub distance: f32,
    /// Its triangle in the entity's mesh.
    pub triangle_index: usize,
}

/// Where a moving shape first touches an entity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShapeHit {
    /// The share of the motion that is free, from 0 to 1.
    pub fraction: f32,
    /// The point of the entity that is touched.
    pub point: Vec3,
    /// The unit direction from there to the shape.
    pub normal: Vec3,
    /// How deep the shape starts in the entity.
    pub depth: f32,
    /// The triangle in the entity's mesh.
    pub triangle_index: usize,
}

impl BvhRayCast<'_, '_> {
    /// The nearest point of any entity, within `max_distance`, which may be infinite.
    pub fn closest_point(
        &self,
        point: Vec3,
        max_distance: f32,
        settings: &ProximitySettings,
    ) -> Option<(Entity, ClosestPoint)> {
        let tracer = self.scene.tracer().ok()?;
        let nearest = tracer
            .among(|instance| self.keeps(instance, settings))
            .by_asset()
            .closest_point_within(point, max_distance)?;
        let closest = ClosestPoint {
            point: nearest.position.into(),
            normal: self.scene.contents().normal(&nearest.into())?.into(),
            distance: nearest.distance,
            triangle_index: nearest.triangle as usize,
        };
        Some((self.scene.entity(nearest.instance)?, closest))
    }

    /// As [`Self::cast_capsule`], for a sphere.
    pub fn cast_sphere(
        &self,
        center: Vec3,
        radius: f32,
        motion: Vec3,
        settings: &ProximitySettings,
    ) -> Option<(Entity, ShapeHit)> {
        self.cast_capsule([center; 2], radius, motion, settings)
    }

    /// The first contact of a capsule that moves by `motion`. `ends` are the centres of its caps.
    ///
    /// A touch counts only if the motion goes deeper, so a shape that rests on a floor can slide or leave.
    pub fn cast_capsule(
        &self,
        ends: [Vec3; 2],
        radius: f32,
        motion: Vec3,
        settings: &ProximitySettings,
    ) -> Option<(Entity, ShapeHit)> {
        let tracer = self.scene.tracer().ok()?;
        let capsule = Capsule::new(ends[0], ends[1], radius);
        let contact = tracer
            .among(|instance| self.keeps(instance, settings))
            .by_asset()
            .capsule_cast(capsule, motion)?;
        let hit = ShapeHit {
            fraction: contact.t,
            point: contact.position.into(),
            normal: contact.normal.into(),
            depth: contact.depth,
            triangle_index: contact.triangle as usize,
        };
        Some((self.scene.entity(contact.instance)?, hit))
    }

    fn keeps(&self, instance: u32, settings: &ProximitySettings) -> bool {
        self.target(instance, settings.visibility)
            .is_some_and(|(entity, _)| (settings.filter)(entity))
    }
}
