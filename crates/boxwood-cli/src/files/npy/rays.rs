//! Reads an array of rays, in any of the forms in which NumPy saves floats.

use super::header::Header;
use crate::terminal::console;
use crate::terminal::text::counted;
use anyhow::{Context, Result, anyhow, bail};
use boxwood::Ray;
use bytemuck::cast_slice_mut;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// The floats of a [`Ray`]: origin, t_min, direction, t_max.
const FLOATS: usize = 8;
/// The float of a [`Ray`] that each column holds: in rows of 8, and in rows of 6, which lack
/// `t_min` and `t_max`.
const COLUMNS: [&[usize]; 2] = [&[0, 1, 2, 3, 4, 5, 6, 7], &[0, 1, 2, 4, 5, 6]];
/// The most dimensions that NumPy allows.
const MAX_DIMENSIONS: usize = 64;
/// The rays in a batch. They take 32 MB, which is enough to keep a GPU busy.
const BATCH: u64 = 1 << 20;

/// How the rays are arranged: the array's shape without its last dimension.
pub(crate) struct Shape {
    pub(crate) sides: Vec<u64>,
    /// Whether the rays are in Fortran order (first index fastest), and that differs from C order.
    pub(crate) is_fortran: bool,
}

/// An iterator over batches of rays.
pub(crate) struct RayReader {
    path: PathBuf,
    file: File,
    layout: Layout,
    /// What to subtract from each of a ray's floats before it is rounded to `f32`.
    offsets: [f64; FLOATS],
    next_ray: u64,
    bytes: Vec<u8>,
}

impl RayReader {
    /// Checks the header, and the length too unless the file is a pipe.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let open = || {
            let mut file = File::open(path)?;
            let metadata = file.metadata()?;
            let layout = Layout::read(&mut file)?;
            if metadata.is_file() {
                layout.check_length(path, metadata.len())?;
            } else if layout.fortran_order {
                bail!("an array in Fortran order cannot be read from a pipe");
            }
            let offsets = [0.0; FLOATS];
            Ok(Self { path: path.into(), file, layout, offsets, next_ray: 0, bytes: Vec::new() })
        };
        open().with_context(|| path.display().to_string())
    }

    /// Makes the rays relative to `origin`, by subtracting it from each ray's origin in `f64`.
    pub(crate) fn counting_from(mut self, origin: [f64; 3]) -> Self {
        self.offsets[..3].copy_from_slice(&origin);
        self
    }

    pub(crate) fn ray_count(&self) -> u64 {
        self.layout.rays
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.layout.shape
    }

    /// What a row holds, in words.
    pub(crate) fn row(&self) -> &'static str {
        match self.layout.columns.len() {
            FLOATS => "origin, t_min, direction, t_max",
            _ => "origin, direction",
        }
    }

    fn read_batch(&mut self, first: u64, count: usize) -> Result<Vec<Ray>> {
        let mut rays = vec![Ray::new([0.0; 3], [0.0; 3]); count];
        let rows: &mut [[f32; FLOATS]] = cast_slice_mut(&mut rays);
        let Layout { columns, float, fortran_order, .. } = self.layout;
        if fortran_order {
            for (column, field) in (0..).zip(columns.chunks(1)) {
                let index = column * self.layout.rays + first;
                self.file.seek(SeekFrom::Start(self.layout.offset(index)))?;
                self.read_values(index, count)?;
                float.decode(&self.bytes, field, &self.offsets, rows);
            }
        } else {
            self.read_values(first * columns.len() as u64, count * columns.len())?;
            float.decode(&self.bytes, columns, &self.offsets, rows);
        }
        Ok(rays)
    }

    /// Reads the bytes of `count` values. The file's cursor must be at value number `index`.
    fn read_values(&mut self, index: u64, count: usize) -> Result<()> {
        let wanted = count as u64 * self.layout.float.size();
        self.bytes.clear();
        let got = (&mut self.file).take(wanted).read_to_end(&mut self.bytes)? as u64;
        if got < wanted {
            return Err(self.layout.cut_short(self.layout.offset(index) + got));
        }
        Ok(())
    }
}

impl Iterator for RayReader {
    type Item = Result<Vec<Ray>>;

    fn next(&mut self) -> Option<Self::Item> {
        let first = self.next_ray;
        let count = BATCH.min(self.layout.rays - self.next_ray);
        self.next_ray += count;
        (count > 0).then(|| {
            self.read_batch(first, count as usize).with_context(|| self.path.display().to_string())
        })
    }
}

/// The array's size, float type and memory order, from the header.
struct Layout {
    header_bytes: u64,
    rays: u64,
    shape: Shape,
    /// One of [`COLUMNS`].
    columns: &'static [usize],
    float: Float,
    fortran_order: bool,
}

impl Layout {
    fn read(file: &mut File) -> Result<Self> {
        let Header { length, descr, fortran_order, shape } = Header::read(file)?;
        let Some(float) = descr.as_deref().and_then(Float::named) else {
            let name = descr.map_or("a record".into(), |name| format!("'{name}'"));
            bail!(
                "header: the type is {name}, but rays must be float32 or float64; use `astype(float)`"
            );
        };
        let known = |&(&last, sides): &(&u64, &[u64])| {
            COLUMNS.into_iter().find(|it| it.len() as u64 == last && sides.len() < MAX_DIMENSIONS)
        };
        let split = shape.split_last();
        let (Some((_, sides)), Some(columns)) = (split, split.as_ref().and_then(known)) else {
            bail!(
                "header: the shape is {shape:?}, but its last side must be \
                 6 (origin, direction) or 8 (origin, t_min, direction, t_max)"
            );
        };
        // A dimension of 0 makes the product 0, which would hide an overflow in the others.
        let room = sides.iter().try_fold(1_u64, |room, &side| room.checked_mul(side.max(1)));
        let room = room.with_context(|| format!("header: the shape {shape:?} is too large"))?;
        let rays = if sides.contains(&0) { 0 } else { room };
        let shape = Shape { sides: sides.into(), is_fortran: fortran_order && sides.len() > 1 };
        Ok(Self { header_bytes: length, rays, shape, columns, float, fortran_order })
    }

    fn offset(&self, index: u64) -> u64 {
        self.header_bytes.saturating_add(index.saturating_mul(self.float.size()))
    }

    fn end(&self) -> u64 {
        self.offset(self.rays.saturating_mul(self.columns.len() as u64))
    }

    fn check_length(&self, path: &Path, length: u64) -> Result<()> {
        let extra = length.checked_sub(self.end()).ok_or_else(|| self.cut_short(length))?;
        if extra > 0 {
            let path = path.display();
            let extra = counted(extra, "byte");
            console::warning(format!("{path}: ignoring {extra} after the array"));
        }
        Ok(())
    }

    fn cut_short(&self, length: u64) -> anyhow::Error {
        let rays = counted(self.rays, "ray");
        let end = self.end();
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

    /// Fills the `fields` of each row from consecutive values, and subtracts each field's offset.
    fn decode(
        self,
        bytes: &[u8],
        fields: &[usize],
        offsets: &[f64; FLOATS],
        rows: &mut [[f32; FLOATS]],
    ) {
        fn each<const N: usize>(
            (bytes, fields, offsets): (&[u8], &[usize], &[f64; FLOATS]),
            rows: &mut [[f32; FLOATS]],
            decode: impl Fn([u8; N]) -> f64,
        ) {
            for (row, values) in rows.iter_mut().zip(bytes.as_chunks().0.chunks(fields.len())) {
                for (&field, &value) in fields.iter().zip(values) {
                    row[field] = (decode(value) - offsets[field]) as f32;
                }
            }
        }

        let source = (bytes, fields, offsets);
        match self {
            Self::Little32 => each(source, rows, |bytes| f32::from_le_bytes(bytes).into()),
            Self::Big32 => each(source, rows, |bytes| f32::from_be_bytes(bytes).into()),
            Self::Little64 => each(source, rows, f64::from_le_bytes),
            Self::Big64 => each(source, rows, f64::from_be_bytes),
        }
    }
}
