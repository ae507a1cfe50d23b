//! An Embree scene of instances that move.

use super::{Embree, Scene, level};
use anyhow::Result;
use boxwood::{Quality, Ray};
use std::marker::PhantomData;

const GEOMETRY_TYPE_INSTANCE: u32 = 121;
const SCENE_FLAG_DYNAMIC: u32 = 1;
const FORMAT_FLOAT3X4_COLUMN_MAJOR: u32 = 0x9234;

/// Placed scenes, with the settings that Embree's manual gives for changes in each frame.
#[derive(Debug)]
pub struct Instances<'a> {
    scene: Scene<'a>,
    count: u32,
}

impl<'a> Instances<'a> {
    /// Places each scene by its transform. They are numbered from 0.
    pub fn new(
        embree: &'a Embree,
        placed: impl IntoIterator<Item = (&'a Scene<'a>, [[f32; 3]; 4])>,
    ) -> Result<Self> {
        let api = embree.api;
        let mut count = 0;
        // SAFETY: the handles are live, and the result borrows the scenes that it places.
        let scene = unsafe {
            let scene = (api.new_scene)(embree.device);
            (api.set_scene_flags)(scene, SCENE_FLAG_DYNAMIC);
            (api.set_scene_quality)(scene, level(Quality::Fast));
            for (own, transform) in placed {
                let geometry = (api.new_geometry)(embree.device, GEOMETRY_TYPE_INSTANCE);
                (api.set_instanced_scene)(geometry, own.scene);
                (api.set_transform)(geometry, 0, FORMAT_FLOAT3X4_COLUMN_MAJOR, &transform);
                (api.commit_geometry)(geometry);
                (api.attach_geometry)(scene, geometry);
                (api.release_geometry)(geometry);
                count += 1;
            }
            (api.commit_scene)(scene);
            Scene { api, scene, mesh: PhantomData }
        };
        embree.check().map(|()| Self { scene, count })
    }

    /// Moves one instance, and commits the scene.
    pub fn set_transform(&mut self, number: u32, transform: [[f32; 3]; 4]) {
        assert!(number < self.count, "there is no instance {number}");
        let Scene { api, scene, .. } = self.scene;
        // SAFETY: the scene is live, and has this geometry.
        unsafe {
            let geometry = (api.geometry_of)(scene, number);
            (api.set_transform)(geometry, 0, FORMAT_FLOAT3X4_COLUMN_MAJOR, &transform);
            (api.commit_geometry)(geometry);
            (api.commit_scene)(scene);
        }
    }

    /// The distance to the closest hit, or infinity.
    pub fn distance(&self, ray: &Ray) -> f32 {
        self.scene.distance(ray, false)
    }
}
