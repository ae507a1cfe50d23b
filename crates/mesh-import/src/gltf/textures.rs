//! The images and samplers of glTF's base colour textures.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::buffers::{Buffers, local_path, read_uri};
use super::document::{JsonUint, Name};
use super::in_element;
use crate::error::{Result, malformed};
use crate::{Filter, Image, Options, Sampler, Scene, Texture, Warning, Wrap};

#[derive(Deserialize)]
struct TextureSource {
    source: Option<JsonUint>,
    sampler: Option<JsonUint>,
    /// The extensions for WebP, AVIF, KTX2 and DDS each name an image of their own.
    #[serde(default)]
    extensions: BTreeMap<String, OtherImage>,
}

#[derive(Deserialize)]
struct OtherImage {
    source: Option<JsonUint>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ImageSource<'a> {
    #[serde(default)]
    name: Name,
    #[serde(default, borrow)]
    uri: Cow<'a, str>,
    buffer_view: Option<JsonUint>,
    mime_type: Option<String>,
}

/// A sampler as the JSON has it. The values are OpenGL enums.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SamplerSource {
    mag_filter: JsonUint,
    min_filter: JsonUint,
    wrap_s: JsonUint,
    wrap_t: JsonUint,
}

/// Gives the materials of `scene` their textures, if `options` asks for them.
pub(super) fn read(
    buffers: &Buffers<'_>,
    base_color_textures: &[Option<JsonUint>],
    options: &Options,
    scene: &mut Scene,
) {
    let images = &buffers.document.images;
    let parsed = images.indices().filter_map(|index| images.parse(index, "images").ok());
    let paths = parsed.filter_map(|image: ImageSource<'_>| local_path(&image.uri));
    paths.filter(|path| !path.is_empty()).for_each(|path| buffers.linked.record_link(&path));
    if !options.textures {
        return;
    }

    let mut reader = Reader { buffers, images: &mut scene.images, image_numbers: BTreeMap::new() };
    let mut textures = BTreeMap::new();
    for (material, &index) in scene.materials.iter_mut().zip(base_color_textures) {
        let Some(index) = index else { continue };
        match textures.entry(index).or_insert_with(|| reader.texture(index)) {
            Ok(texture) => material.base_color_texture = Some(*texture),
            Err(reason) => {
                let material = material.name.clone();
                let reason = reason.clone();
                scene.warnings.push(Warning::Texture { material, reason });
            }
        }
    }
}

/// A result, or the text of its warning.
type OrReason<T> = std::result::Result<T, String>;

struct Reader<'a> {
    buffers: &'a Buffers<'a>,
    images: &'a mut Vec<Image>,
    /// Where each of the file's images is in `images`, once it has been tried.
    image_numbers: BTreeMap<JsonUint, OrReason<usize>>,
}

impl Reader<'_> {
    fn texture(&mut self, index: JsonUint) -> OrReason<Texture> {
        let (image, sampler) = self.parse_texture(index).map_err(|fault| fault.to_string())?;
        let image = self.image_numbers.entry(image).or_insert_with(|| {
            self.images.push(read_image(self.buffers, image).map_err(|fault| fault.to_string())?);
            Ok(self.images.len() - 1)
        });
        Ok(Texture { image: image.clone()?, sampler })
    }

    fn parse_texture(&self, index: JsonUint) -> Result<(JsonUint, Sampler)> {
        let document = self.buffers.document;
        let texture: TextureSource = document.textures.parse(index, "textures")?;
        let image = texture.source.or(texture.extensions.values().find_map(|it| it.source));
        let image =
            image.ok_or_else(|| in_element("textures", index.0)(malformed("it has no image")))?;
        let sampler = texture.sampler.map(|index| document.samplers.parse(index, "samplers"));
        let sampler: SamplerSource = sampler.transpose()?.unwrap_or_default();
        Ok((image, sampler.sampler()))
    }
}

fn read_image(buffers: &Buffers<'_>, index: JsonUint) -> Result<Image> {
    let source: ImageSource<'_> = buffers.document.images.parse(index, "images")?;
    let copy = |bytes: &[u8]| buffers.budget.spend(bytes.len(), 1).map(|()| bytes.to_vec());
    let bytes = match source.buffer_view {
        Some(view) => buffers.view(view).and_then(|(bytes, _)| copy(bytes)),
        None => read_uri(&source.uri, buffers.linked, usize::MAX).and_then(|bytes| copy(&bytes)),
    };
    let in_uri = source.uri.strip_prefix("data:").and_then(|rest| rest.split([';', ',']).next());
    let name = Some(source.name.0).filter(|name| !name.is_empty());
    Ok(Image {
        name: name.or_else(|| local_path(&source.uri)).unwrap_or_default(),
        mime_type: source.mime_type.or(in_uri.filter(|it| !it.is_empty()).map(str::to_owned)),
        bytes: bytes.map_err(in_element("images", index.0))?,
    })
}

impl SamplerSource {
    fn sampler(&self) -> Sampler {
        use Filter::{Linear, Nearest};

        let wrap = |JsonUint(code)| match code {
            33071 => Wrap::ClampToEdge,
            33648 => Wrap::MirroredRepeat,
            _ => Wrap::Repeat,
        };
        let filters = |JsonUint(code)| match code {
            9728 => (Nearest, None),
            9729 => (Linear, None),
            9984 => (Nearest, Some(Nearest)),
            9985 => (Linear, Some(Nearest)),
            9986 => (Nearest, Some(Linear)),
            _ => (Linear, Some(Linear)),
        };
        let (min_filter, mipmap_filter) = filters(self.min_filter);
        let (mag_filter, _) = filters(self.mag_filter);
        Sampler {
            wrap: [self.wrap_s, self.wrap_t].map(wrap),
            mag_filter,
            min_filter,
            mipmap_filter,
        }
    }
}
