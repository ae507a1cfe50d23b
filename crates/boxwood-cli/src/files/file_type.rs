//! What kind of file a path holds, by its name and its first bytes.

use clap::builder::{PathBufValueParser, TypedValueParser};
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileType {
    Blob,
    Npy,
    Npz,
    Png,
    OtherPicture,
    Mesh,
}

impl FileType {
    /// What a path's extension says, that of the file which it links to, and that file's first bytes.
    pub(crate) fn clues(path: &Path) -> impl Iterator<Item = Self> {
        let file = path.canonicalize().ok().filter(|file| file.is_file());
        let of_file = file.map(|file| [Self::by_name(&file), Self::by_contents(&file)]);
        of_file.into_iter().flatten().chain([Self::by_name(path)]).flatten()
    }

    fn by_name(path: &Path) -> Option<Self> {
        const EXTENSIONS: [(FileType, &str); 6] = [
            (FileType::Blob, "bxw"),
            (FileType::Npy, "npy"),
            (FileType::Npz, "npz"),
            (FileType::Png, "png"),
            (
                FileType::OtherPicture,
                "avif bmp dds exr gif hdr heic heif ico jpeg jpg jxl ktx ktx2 pdf ppm psd qoi svg \
                 tga tif tiff webp",
            ),
            (
                FileType::Mesh,
                "obj mtl ply stl gltf glb 3dm 3ds 3mf abc amf blend c4d dae drc dwg dxf e57 fbx ifc \
                 iges igs las laz lwo ma max mb off skp step stp usd usda usdc usdz vrm vtk wrl x3d",
            ),
        ];
        let extension = path.extension()?;
        let has = |list: &str| list.split(' ').any(|each| extension.eq_ignore_ascii_case(each));
        if has("bz2 gz xz zip zst") {
            return Self::by_name(path.file_stem()?.as_ref());
        }
        EXTENSIONS.into_iter().find(|(_, list)| has(list)).map(|(file_type, _)| file_type)
    }

    /// Only meshes are told this way. One scratch name may serve all of this program's own outputs.
    fn by_contents(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let length = file.metadata().ok()?.len();
        let mut start = Vec::new();
        file.take(1 << 16).read_to_end(&mut start).ok()?;
        is_mesh(&start, length).then_some(Self::Mesh)
    }
}

/// Whether a file of `length` bytes that has this `start` looks like a mesh.
fn is_mesh(start: &[u8], length: u64) -> bool {
    let text = String::from_utf8_lossy(start);
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let has_magic =
        ["glTF", "ply", "solid", "Kaydara", "OFF"].iter().any(|it| text.starts_with(it));
    let is_gltf =
        text.starts_with('{') && ["\"asset\"", "\"accessors\""].iter().any(|it| text.contains(it));
    // Binary files have zeros, and may spell a vertex's line by chance.
    let is_obj = !start.contains(&0)
        && text.lines().any(|line| line.starts_with("v ") || line.starts_with("v\t"));
    let stl_triangles =
        start.get(80..).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes);
    let is_binary_stl = stl_triangles.is_some_and(|count| length == 84 + 50 * u64::from(count));
    has_magic || is_gltf || is_obj || is_binary_stl
}

impl fmt::Display for FileType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Blob => "a blob (.bxw)",
            Self::Npy => "a NumPy array (.npy)",
            Self::Npz => "a NumPy archive (.npz)",
            Self::Png => "a PNG picture (.png)",
            Self::OtherPicture => "a picture",
            Self::Mesh => "a mesh file",
        })
    }
}

/// Parses the path of a picture. Viewers trust a name, so it must not be another format's.
pub(crate) fn png_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match FileType::by_name(&path) {
        Some(FileType::OtherPicture) => Err("pictures are written as PNG, so end the name in .png"),
        _ => Ok(path),
    })
}
