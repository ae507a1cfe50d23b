//! A camera that circles a target.

use crate::render::Camera;
use boxwood::Ray;
use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Quat, Vec2, Vec3};
use std::f32::consts::PI;

#[derive(Clone, Copy)]
pub(crate) struct Orbit {
    target: Vec3,
    /// From the target to the eye, in units of `distance`.
    back: Vec3,
    distance: f32,
    pub(super) up: Vec3,
    /// Half the picture's height, at a distance of 1.
    half_height: f32,
}

impl Orbit {
    pub(crate) fn of(camera: &Camera) -> Self {
        let offset = camera.eye - camera.target;
        let up = camera.up.as_vec3();
        let back = offset.as_vec3().normalize_or(Vec3::Z);
        let distance = offset.length() as f32;
        let half_height = camera.half_frame.y as f32;
        let mut orbit = Self { target: camera.target.as_vec3(), back, distance, up, half_height };
        orbit.turn(Vec2::ZERO);
        orbit.zoom(0.0);
        orbit
    }

    pub(super) fn eye(&self) -> Vec3 {
        self.target + self.back * self.distance
    }

    fn right(&self) -> Vec3 {
        self.up.cross(self.back).normalize_or(self.up.any_orthonormal_vector())
    }

    /// Follows a drag, which is measured in picture heights. It stops short of straight up or down.
    pub(super) fn turn(&mut self, drag: Vec2) {
        let from_above = (self.back.angle_between(self.up) - PI * drag.y).clamp(0.01, PI - 0.01);
        let tilted = Quat::from_axis_angle(self.right(), from_above) * self.up;
        self.back = (Quat::from_axis_angle(self.up, -PI * drag.x) * tilted).normalize();
    }

    /// Pans so that points at the target's depth follow the pointer.
    pub(super) fn pan(&mut self, drag: Vec2) {
        let across = self.back.cross(self.right()) * drag.y - self.right() * drag.x;
        self.target += across * 2.0 * self.half_height * self.distance;
    }

    pub(super) fn zoom(&mut self, notches: f32) {
        let nearest = 1e-5 * self.target.length() + 1e-15;
        self.distance = (self.distance * 0.88f32.powf(notches)).max(nearest).min(1e15);
    }

    /// The view-projection matrix, with reversed depth and no far plane.
    pub(super) fn matrix(&self, size: Vec2) -> Mat4 {
        let fov = 2.0 * self.half_height.atan();
        let near = 1e-6 * self.distance;
        directx::perspective_infinite_reverse(fov, size.x / size.y, near)
            * view::look_to_mat4(self.eye(), -self.back, self.up)
    }

    /// The direction through the top left corner, and its change for a pixel right and one down.
    pub(super) fn pixel_rays(&self, size: Vec2) -> [Vec3; 3] {
        let right = self.right() * 2.0 * self.half_height / size.y;
        let down = right.cross(self.back);
        [-self.back - (right * size.x + down * size.y) / 2.0, right, down]
    }

    /// The ray through a position in pixels. Its `t` is a distance.
    pub(super) fn ray(&self, position: Vec2, size: Vec2) -> Ray {
        let [corner, right, down] = self.pixel_rays(size);
        Ray::new(self.eye(), (corner + right * position.x + down * position.y).normalize())
    }
}
