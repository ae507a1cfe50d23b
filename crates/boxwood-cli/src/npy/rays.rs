//! Reads an N x 8 array of rays, in any of the forms in which NumPy saves floats.

use super::header::Header;
use crate::console;
use crate::text::counted;
use anyhow::{Context, Result, anyhow, bail};
use boxwood::Ray;
use bytemuck::{Zeroable, cast_slice_mut};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

const COLUMNS: usize = 8;
/// 32 MB of rays: enough to keep a GPU busy.
const BATCH: u64 = 1 << 20;

/// An iterator over batches of rays.
pub(crate) struct RayReader {
    path: PathBuf,
    file: File,
    layout: Layout,
    /// What to subtract from each column before it is narrowed.
    offsets: [f64; COLUMNS],
    next_ray: u64,
    bytes: Vec<u8>,
}

impl RayReader {
    /// Checks the header, and the length too unless the file is a pipe.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let open = || {
            let mut file = File::open(path)?;
            let (metadata, layout) = (file.metadata()?, Layout::read(&mut file)?);
            if metadata.is_file() {
                layout.check_length(path, metadata.len())?;
            } else if layout.fortran_order {
                bail!("an array in Fortran order cannot be read from a pipe");
            }
            let offsets = [0.0; COLUMNS];
            Ok(Self { path: path.into(), file, layout, offsets, next_ray: 0, bytes: Vec::new() })
        };
        open().with_context(|| path.display().to_string())
    }

    /// Gives rays that start from where the file's do, but count from `origin`.
    pub(crate) fn counting_from(mut self, origin: [f64; 3]) -> Self {
        self.offsets[..3].copy_from_slice(&origin);
        self
    }

    pub(crate) fn ray_count(&self) -> u64 {
        self.layout.rays
    }

    fn read_batch(&mut self, first: u64, count: usize) -> Result<Vec<Ray>> {
        let mut rays = vec![Ray::zeroed(); count];
        let values: &mut [f32] = cast_slice_mut(&mut rays);
        if self.layout.fortran_order {
            for (column, offset) in self.offsets.into_iter().enumerate() {
                let index = column as u64 * self.layout.rays + first;
                self.file.seek(SeekFrom::Start(self.layout.offset(index)))?;
                let values = values[column..].iter_mut().step_by(COLUMNS);
                self.read_values(index, values.map(|value| (value, offset)))?;
            }
        } else {
            let offsets = self.offsets;
            let values = values.iter_mut().enumerate();
            let values = values.map(|(at, value)| (value, offsets[at % COLUMNS]));
            self.read_values(first * COLUMNS as u64, values)?;
        }
        Ok(rays)
    }

    /// Fills `values`, each less its offset, from the file, which stands at the array's value number `index`.
    fn read_values<'v>(
        &mut self,
        index: u64,
        values: impl ExactSizeIterator<Item = (&'v mut f32, f64)>,
    ) -> Result<()> {
        let wanted = values.len() as u64 * self.layout.float.size();
        self.bytes.clear();
        let got = (&mut self.file).take(wanted).read_to_end(&mut self.bytes)? as u64;
        if got < wanted {
            return Err(self.layout.cut_short(self.layout.offset(index) + got));
        }
        self.layout.float.decode(&self.bytes, values);
        Ok(())
    }
}

impl Iterator for RayReader {
    type Item = Result<Vec<Ray>>;

    fn next(&mut self) -> Option<Self::Item> {
        let (first, count) = (self.next_ray, BATCH.min(self.layout.rays - self.next_ray));
        self.next_ray += count;
        (count > 0).then(|| {
            self.read_batch(first, count as usize).with_context(|| self.path.display().to_string())
        })
    }
}

/// What the header says.
struct Layout {
    header_bytes: u64,
    rays: u64,
    float: Float,
    fortran_order: bool,
}

impl Layout {
    fn read(file: &mut File) -> Result<Self> {
        let Header { length, descr, fortran_order, shape } = Header::read(file)?;
        let Some(float) = descr.as_deref().and_then(Float::named) else {
            let name = descr.map_or("a record".into(), |name| format!("'{name}'"));
            bail!("header: the type is {name}, but rays must be float32 or float64");
        };
        match *shape {
            [rays, columns] if columns == COLUMNS as u64 => {
                Ok(Self { header_bytes: length, rays, float, fortran_order })
            }
            _ => bail!(
                "header: the shape is {shape:?}, but rays must be N x 8: \
                 origin, t_min, direction, t_max"
            ),
        }
    }

    fn offset(&self, index: u64) -> u64 {
        self.header_bytes.saturating_add(index.saturating_mul(self.float.size()))
    }

    fn end(&self) -> u64 {
        self.offset(self.rays.saturating_mul(COLUMNS as u64))
    }

    fn check_length(&self, path: &Path, length: u64) -> Result<()> {
        let extra = length.checked_sub(self.end()).ok_or_else(|| self.cut_short(length))?;
        if extra > 0 {
            let (path, extra) = (path.display(), counted(extra, "byte"));
            console::warning(format!("{path}: ignoring {extra} after the array"));
        }
        Ok(())
    }

    fn cut_short(&self, length: u64) -> anyhow::Error {
        let (rays, end) = (counted(self.rays, "ray"), self.end());
        anyhow!("byte {length}: the file is cut short; with {rays} it would end at byte {end}")
    }
}

#[derive(Clone, Copy)]
enum Float {
    Little32,
    Big32,
    Little64,
    Big64,
}

impl Float {
    fn named(descr: &str) -> Option<Self> {
        match descr {
            "<f4" => Some(Self::Little32),
            ">f4" => Some(Self::Big32),
            "<f8" => Some(Self::Little64),
            ">f8" => Some(Self::Big64),
            _ => None,
        }
    }

    fn size(self) -> u64 {
        match self {
            Self::Little32 | Self::Big32 => 4,
            Self::Little64 | Self::Big64 => 8,
        }
    }

    fn decode<'v>(self, bytes: &[u8], values: impl Iterator<Item = (&'v mut f32, f64)>) {
        fn each<'v, const N: usize>(
            bytes: &[u8],
            values: impl Iterator<Item = (&'v mut f32, f64)>,
            decode: impl Fn([u8; N]) -> f64,
        ) {
            for ((value, offset), bytes) in values.zip(bytes.as_chunks().0) {
                *value = (decode(*bytes) - offset) as f32;
            }
        }

        match self {
            Self::Little32 => each(bytes, values, |bytes| f32::from_le_bytes(bytes).into()),
            Self::Big32 => each(bytes, values, |bytes| f32::from_be_bytes(bytes).into()),
            Self::Little64 => each(bytes, values, f64::from_le_bytes),
            Self::Big64 => each(bytes, values, f64::from_be_bytes),
        }
    }
}
