//! Which texture coordinates a texture is sampled at, and `KHR_texture_transform`.

use glam::{DAffine2, DVec2};
use serde::Deserialize;

use super::document::{JsonUint, or_none};

/// A material's reference to a texture.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TextureInfo {
    /// Some exporters write -1 for no texture.
    #[serde(default, deserialize_with = "or_none")]
    pub(super) index: Option<JsonUint>,
    tex_coord: Option<JsonUint>,
    #[serde(default)]
    extensions: Extensions,
}

#[derive(Default, Deserialize)]
struct Extensions {
    #[serde(default, rename = "KHR_texture_transform")]
    transform: TextureTransform,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextureTransform {
    offset: Option<[f64; 2]>,
    rotation: Option<f64>,
    scale: Option<[f64; 2]>,
    tex_coord: Option<JsonUint>,
}

/// A set of texture coordinates, and the transform to apply to them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct UvMapping {
    /// The `n` of `TEXCOORD_n`.
    pub(super) set: usize,
    /// The columns of the affine transform, unless it is the identity. They are bits so as to be `Ord`.
    transform_bits: Option<[u64; 6]>,
}

impl TextureInfo {
    pub(super) fn mapping(&self) -> UvMapping {
        let transform = &self.extensions.transform;
        let offset = transform.offset.unwrap_or_default().into();
        let [width, height] = transform.scale.unwrap_or([1.0; 2]);
        // Anticlockwise on the image, whose `v` points down.
        let (sin, cos) = transform.rotation.unwrap_or_default().sin_cos();
        let affine = DAffine2::from_cols(
            DVec2::new(cos, -sin) * width,
            DVec2::new(sin, cos) * height,
            offset,
        );
        let is_identity = affine == DAffine2::IDENTITY;
        UvMapping {
            set: transform.tex_coord.or(self.tex_coord).unwrap_or_default().0,
            transform_bits: (!is_identity).then(|| affine.to_cols_array().map(f64::to_bits)),
        }
    }
}

impl UvMapping {
    pub(super) fn attribute(self) -> String {
        format!("TEXCOORD_{}", self.set)
    }

    pub(super) fn apply(self, uvs: &mut [[f64; 2]]) {
        let Some(bits) = self.transform_bits else { return };
        let affine = DAffine2::from_cols_array(&bits.map(f64::from_bits));
        for uv in uvs {
            *uv = affine.transform_point2(DVec2::from(*uv)).into();
        }
    }
}
