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
            (FileType::OtherPicture, "avif bmp exr gif hdr jpeg jpg ppm svg tga tif tiff webp"),
            (
                FileType::Mesh,
                "obj mtl ply stl gltf glb 3ds 3mf abc blend dae drc fbx ifc iges igs off step stp \
                 usd usda usdc usdz vrm vtk wrl x3d",
            ),
        ];
        let extension = path.extension()?;
        let has = |list: &str| list.split(' ').any(|each| extension.eq_ignore_ascii_case(each));
        EXTENSIONS.into_iter().find(|(_, list)| has(list)).map(|(file_type, _)| file_type)
    }

    /// Only meshes are told this way, since another program's is the likeliest to have no copy.
    fn by_contents(path: &Path) -> Option<Self> {
        let mut start = [0; 4];
        File::open(path).ok()?.read_exact(&mut start).ok()?;
        matches!(&start, b"glTF" | b"ply\n" | b"ply\r").then_some(Self::Mesh)
    }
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
