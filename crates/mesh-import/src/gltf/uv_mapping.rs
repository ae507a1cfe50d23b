//! Which texture coordinates a texture is sampled at, and `KHR_texture_transform`.

use serde::Deserialize;

use super::document::Whole;

/// A material's reference to a texture.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TextureInfo {
    pub(super) index: Option<Whole>,
    tex_coord: Option<Whole>,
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
    tex_coord: Option<Whole>,
}

/// A set of texture coordinates, and what is done to them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct UvMapping {
    /// The `n` of `TEXCOORD_n`.
    pub(super) set: usize,
    /// The bits of the two rows of an affine matrix, unless it changes nothing.
    rows: Option<[[u64; 3]; 2]>,
}

impl TextureInfo {
    pub(super) fn mapping(&self) -> UvMapping {
        let transform = &self.extensions.transform;
        let [x, y] = transform.offset.unwrap_or_default();
        let [width, height] = transform.scale.unwrap_or([1.0; 2]);
        // Anticlockwise on the image, whose `v` points down.
        let (sin, cos) = transform.rotation.unwrap_or_default().sin_cos();
        let rows = [[cos * width, sin * height, x], [-sin * width, cos * height, y]];
        let is_identity = rows == [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
        UvMapping {
            set: transform.tex_coord.or(self.tex_coord).unwrap_or_default().0,
            rows: (!is_identity).then(|| rows.map(|row| row.map(f64::to_bits))),
        }
    }
}

impl UvMapping {
    pub(super) fn attribute(self) -> String {
        format!("TEXCOORD_{}", self.set)
    }

    pub(super) fn apply(self, uvs: &mut [[f64; 2]]) {
        let Some(rows) = self.rows else { return };
        let rows = rows.map(|row| row.map(f64::from_bits));
        for uv in uvs {
            *uv = rows.map(|[a, b, offset]| a * uv[0] + b * uv[1] + offset);
        }
    }
}
