//! The flags that place a camera.

use crate::render::{Camera, Size, View};
use crate::terminal::console;
use boxwood::Blob;
use glam::DVec3;

#[derive(clap::Args)]
pub(crate) struct CameraArgs {
    /// Where the camera is [default: far enough to see the whole scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// What it looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// Which way is up
    #[arg(long, value_name = "X,Y,Z", value_parser = direction, allow_hyphen_values = true)]
    #[arg(default_value = "0,1,0")]
    up: DVec3,
    /// The vertical field of view
    #[arg(long, value_name = "DEG", value_parser = field_of_view, default_value_t = 40.0)]
    fov: f64,
}

impl CameraArgs {
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        if self.eye.is_some() && self.eye == self.target {
            return Err(console::usage_error("--eye and --target are the same point"));
        }
        Ok(())
    }

    /// Takes this eye and target, if neither was given.
    #[cfg(feature = "view")]
    pub(crate) fn or_from(&mut self, [eye, target]: [DVec3; 2]) {
        if self.eye.is_none() && self.target.is_none() {
            self.eye = Some(eye);
            self.target = Some(target);
        }
    }

    pub(crate) fn camera(&self, blob: &Blob<'_>, size: Size) -> Camera {
        let in_blob = |point: Option<DVec3>| Some(point? - DVec3::from(blob.origin()));
        let eye = in_blob(self.eye);
        let target = in_blob(self.target);
        Camera::new(&View { eye, target, up: self.up, fov: self.fov }, size, blob.bounds())
    }
}

fn point(text: &str) -> Result<DVec3, &'static str> {
    let number = |text: &str| text.trim().parse().ok().filter(|x: &f64| (*x as f32).is_finite());
    match text.split(',').map(number).collect::<Vec<_>>()[..] {
        [Some(x), Some(y), Some(z)] => Ok(DVec3::new(x, y, z)),
        _ => Err("it must be three finite numbers, such as -1,2.5,3"),
    }
}

pub(crate) fn direction(text: &str) -> Result<DVec3, &'static str> {
    point(text)?.try_normalize().ok_or("a direction cannot be zero")
}

fn field_of_view(text: &str) -> Result<f64, &'static str> {
    let degrees = text.parse().ok().filter(|&degrees| 0.0 < degrees && degrees < 180.0);
    degrees.ok_or("it must be above 0 and below 180 degrees")
}
