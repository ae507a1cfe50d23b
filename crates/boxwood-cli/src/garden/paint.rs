//! The garden's colours.

use boxwood::import::Material;
use glam::Vec3;

/// Each paint comes in this many shades, so that no two leaves or stones need look alike.
const SHADES: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Paint {
    Boxwood,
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
const RANGES: [[[f32; 3]; 2]; 11] = [
    [[0.04, 0.12, 0.015], [0.24, 0.38, 0.04]],
    [[0.015, 0.055, 0.02], [0.08, 0.18, 0.04]],
    [[0.09, 0.18, 0.03], [0.38, 0.44, 0.07]],
    [[0.08, 0.17, 0.03], [0.22, 0.33, 0.07]],
    [[0.17, 0.09, 0.5], [0.48, 0.34, 0.85]],
    [[0.75, 0.08, 0.16], [0.95, 0.55, 0.55]],
    [[0.05, 0.035, 0.022], [0.16, 0.11, 0.07]],
    [[0.36, 0.28, 0.19], [0.68, 0.58, 0.44]],
    [[0.4, 0.37, 0.32], [0.62, 0.57, 0.49]],
    [[0.4, 0.13, 0.06], [0.55, 0.22, 0.11]],
    [[0.04, 0.17, 0.22], [0.2, 0.45, 0.55]],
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
