//! The garden's colours.

use boxwood::import::Material;
use glam::Vec3;

/// Each paint comes in this many shades, so that no two leaves or stones need look alike.
const SHADES: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Paint {
    Boxwood,
    GoldenBox,
    Yew,
    Beech,
    Grass,
    Lavender,
    Rose,
    Bark,
    Gravel,
    Stone,
    Terracotta,
    Water,
}

/// The darkest and the lightest shade of each paint in turn, in linear light.
const RANGES: [[[f32; 3]; 2]; 12] = [
    [[0.05, 0.13, 0.03], [0.26, 0.41, 0.07]],
    [[0.16, 0.26, 0.04], [0.6, 0.66, 0.12]],
    [[0.03, 0.075, 0.04], [0.1, 0.2, 0.075]],
    [[0.1, 0.2, 0.1], [0.3, 0.42, 0.18]],
    [[0.1, 0.18, 0.06], [0.24, 0.33, 0.11]],
    [[0.22, 0.16, 0.48], [0.5, 0.42, 0.78]],
    [[0.8, 0.25, 0.3], [0.95, 0.8, 0.75]],
    [[0.05, 0.035, 0.022], [0.16, 0.11, 0.07]],
    [[0.3, 0.22, 0.14], [0.52, 0.42, 0.29]],
    [[0.3, 0.27, 0.23], [0.54, 0.48, 0.4]],
    [[0.4, 0.13, 0.06], [0.55, 0.22, 0.11]],
    [[0.02, 0.08, 0.1], [0.1, 0.27, 0.36]],
];

impl Paint {
    /// The index among [`materials`] of a shade from 0, the darkest, to 1.
    pub(super) fn shade(self, lightness: f32) -> usize {
        self as usize * SHADES + ((lightness * SHADES as f32) as usize).min(SHADES - 1)
    }
}

pub(super) fn materials() -> Vec<Material> {
    let shades = |[dark, light]: [[f32; 3]; 2]| {
        (0..SHADES).map(move |shade| {
            let color = Vec3::from(dark).lerp(light.into(), shade as f32 / (SHADES - 1) as f32);
            Material::new(color.extend(1.0).into())
        })
    };
    RANGES.into_iter().flat_map(shades).collect()
}
