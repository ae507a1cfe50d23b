//! A material's texture: an image that is still encoded, and how to sample it.

/// An image, and how to sample it at [`Mesh::uvs`](crate::Mesh::uvs).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Texture {
    /// An index into [`Scene::images`](crate::Scene::images).
    pub image: usize,
    /// How the image is sampled.
    pub sampler: Sampler,
}

/// An image file, not decoded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// The image's name in the mesh file, or else the path that links to it, or empty.
    pub name: String,
    /// The media type, such as `image/png`, if the mesh file gives one.
    pub mime_type: Option<String>,
    /// The whole file.
    pub bytes: Vec<u8>,
}

/// How a texture is sampled. A filter that the file leaves open is `Linear`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampler {
    /// The wrap mode in `u` and in `v`.
    pub wrap: [Wrap; 2],
    /// The filter where a texel is larger than a pixel.
    pub mag_filter: Filter,
    /// The filter where a texel is smaller than a pixel.
    pub min_filter: Filter,
    /// The filter between mip levels, or `None` if only the full image is to be used.
    pub mipmap_filter: Option<Filter>,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            wrap: [Wrap::Repeat; 2],
            mag_filter: Filter::Linear,
            min_filter: Filter::Linear,
            mipmap_filter: Some(Filter::Linear),
        }
    }
}

/// What a texture shows at coordinates outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wrap {
    /// The image repeats.
    Repeat,
    /// The image repeats, mirrored every other time.
    MirroredRepeat,
    /// The nearest texel of the image's edge.
    ClampToEdge,
}

/// How neighbouring texels, or mip levels, are mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest texel or level is taken.
    Nearest,
    /// The neighbours are interpolated.
    Linear,
}
