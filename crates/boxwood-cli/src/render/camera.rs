//! A pinhole camera that can frame a scene by itself.

use super::Size;
use boxwood::{Aabb, Ray};
use glam::{BVec3, DMat3, DQuat, DVec2, DVec3, Vec3};

/// The default direction from the target to the eye, when y is up: in front, right and above.
const DEFAULT_EYE_DIRECTION: DVec3 = DVec3::new(0.55, 0.4, 1.0);
/// How much of the picture a framed scene's box fills.
const FILL: f64 = 0.95;

/// The requested view. [`Camera::new`] chooses an eye or a target that is `None`.
pub(crate) struct View {
    pub(crate) eye: Option<DVec3>,
    pub(crate) target: Option<DVec3>,
    /// The world's up direction, of unit length.
    pub(crate) up: DVec3,
    /// The vertical field of view, in degrees.
    pub(crate) fov: f64,
}

pub(crate) struct Camera {
    pub(super) size: Size,
    pub(crate) eye: DVec3,
    #[cfg(feature = "view")]
    pub(crate) target: DVec3,
    /// The camera's basis in world space: right, up and backwards.
    axes: DMat3,
    pub(crate) up: DVec3,
    /// Half the picture's width and height, at a distance of 1.
    pub(crate) half_frame: DVec2,
}

impl Camera {
    /// Fills in what `view` leaves open, so as to see all of `bounds`.
    pub(crate) fn new(view: &View, size: Size, bounds: Option<Aabb>) -> Self {
        let Aabb { min, max } = bounds.unwrap_or(Aabb::new([-1.0; 3], [1.0; 3]));
        let min = Vec3::from(min).as_dvec3();
        let max = Vec3::from(max).as_dvec3();
        let target = view.target.unwrap_or(min.midpoint(max));

        let upright = DQuat::from_rotation_arc(DVec3::Y, view.up);
        let back = view.eye.and_then(|eye| (eye - target).try_normalize());
        let back = back.unwrap_or(upright * DEFAULT_EYE_DIRECTION.normalize());
        let right = view.up.cross(back).try_normalize().unwrap_or(upright * DVec3::X);
        let axes = DMat3::from_cols(right, back.cross(right), back);

        let aspect = f64::from(size.width) / f64::from(size.height);
        let half_frame = DVec2::new(aspect, 1.0) * (view.fov.to_radians() / 2.0).tan();
        let distance_to_see = |corner: u8| {
            let is_max = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
            let seen = axes.transpose() * (DVec3::select(is_max, max, min) - target);
            seen.z + (seen.truncate().abs() / (half_frame * FILL)).max_element()
        };
        let distance = (0..8).map(distance_to_see).fold(0.0, f64::max);
        let eye = view.eye.unwrap_or(target + back * distance);
        Self {
            size,
            eye,
            #[cfg(feature = "view")]
            target,
            axes,
            up: view.up,
            half_frame,
        }
    }

    /// The ray through a position in pixels from the top left corner. Its `t` is a distance.
    pub(super) fn ray(&self, position: DVec2) -> Ray {
        let size = DVec2::new(self.size.width.into(), self.size.height.into());
        let offset = (2.0 * position / size - 1.0) * self.half_frame;
        let direction = self.axes * DVec3::new(offset.x, -offset.y, -1.0).normalize();
        Ray::new(self.eye.as_vec3(), direction.as_vec3())
    }

    /// The world's up, not the picture's.
    pub(super) fn up(&self) -> Vec3 {
        self.up.as_vec3()
    }

    /// A direction from two angles in degrees. Azimuth runs from behind the camera towards its
    /// right, and elevation upwards from the horizon.
    pub(super) fn bearing(&self, azimuth: f64, elevation: f64) -> Vec3 {
        let right = self.axes.x_axis;
        let azimuth = azimuth.to_radians();
        let level = right.cross(self.up) * azimuth.cos() + right * azimuth.sin();
        let (rise, run) = elevation.to_radians().sin_cos();
        (level * run + self.up * rise).as_vec3()
    }
}
