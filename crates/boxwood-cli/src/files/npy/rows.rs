//! Reads an array of rays or points, in any of the forms in which NumPy saves floats.

use super::header::Header;
use crate::terminal::console;
use crate::terminal::text::counted;
use anyhow::{Context, Result, anyhow, bail};
use boxwood::Ray;
use bytemuck::{Pod, cast_slice_mut};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

/// The most dimensions that NumPy allows.
const MAX_DIMENSIONS: usize = 64;
/// The rows in a batch. As rays they take 32 MB, which is enough to keep a GPU busy.
pub(crate) const BATCH: u64 = 1 << 20;

/// What a row is read into: some `f32`, of which the first three are a position.
pub(crate) trait Row: Pod {
    const NOUN: &str;
    /// The forms that a row may have in a file: the float that each column holds, and those in words.
    const FORMS: &[Form];
    /// Has the floats that no column does.
    fn blank() -> Self;
}

type Form = (&'static [usize], &'static str);

impl Row for Ray {
    const NOUN: &str = "ray";
    const FORMS: &[Form] = &[
        (&[0, 1, 2, 4, 5, 6], "origin, direction"),
        (&[0, 1, 2, 3, 4, 5, 6, 7], "origin, t_min, direction, t_max"),
    ];

    fn blank() -> Self {
        Self::new([0.0; 3], [0.0; 3])
    }
}

impl Row for [f32; 3] {
    const NOUN: &str = "point";
    const FORMS: &[Form] = &[(&[0, 1, 2], "x, y, z")];

    fn blank() -> Self {
        [0.0; 3]
    }
}

/// How the rows are arranged: the array's shape without its last dimension.
pub(crate) struct Shape {
    pub(crate) sides: Vec<u64>,
    /// Whether the rows are in Fortran order (first index fastest), and that differs from C order.
    pub(crate) is_fortran: bool,
}

/// An iterator over batches of rows.
pub(crate) struct RowReader<T> {
    path: PathBuf,
    file: File,
    layout: Layout,
    /// What to subtract from a row's position before it is rounded to `f32`.
    origin: [f64; 3],
    next_row: u64,
    bytes: Vec<u8>,
    row: PhantomData<T>,
}

impl<T: Row> RowReader<T> {
    /// Checks the header, and the length too unless the file is a pipe.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let open = || {
            let mut file = File::open(path)?;
            let metadata = file.metadata()?;
            let layout = Layout::read::<T>(&mut file)?;
            if metadata.is_file() {
                layout.check_length(path, metadata.len())?;
            } else if layout.fortran_order {
                bail!("an array in Fortran order cannot be read from a pipe");
            }
            let path = path.into();
            Ok(Self {
                path,
                file,
                layout,
                origin: [0.0; 3],
                next_row: 0,
                bytes: Vec::new(),
                row: PhantomData,
            })
        };
        open().with_context(|| path.display().to_string())
    }

    /// Makes the rows relative to `origin`, by subtracting it from each one's position in `f64`.
    pub(crate) fn counting_from(self, origin: [f64; 3]) -> Self {
        Self { origin, ..self }
    }

    pub(crate) fn row_count(&self) -> u64 {
        self.layout.rows
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.layout.shape
    }

    /// What a row holds, in words.
    pub(crate) fn row(&self) -> &'static str {
        self.layout.words
    }

    fn read_batch(&mut self, first: u64, count: usize) -> Result<Vec<T>> {
        let mut rows = vec![T::blank(); count];
        let Layout { columns, float, fortran_order, .. } = self.layout;
        if fortran_order {
            for (column, field) in (0..).zip(columns.chunks(1)) {
                let index = column * self.layout.rows + first;
                self.file.seek(SeekFrom::Start(self.layout.offset(index)))?;
                self.read_values(index, count)?;
                float.decode(&self.bytes, field, self.origin, &mut rows);
            }
        } else {
            self.read_values(first * columns.len() as u64, count * columns.len())?;
            float.decode(&self.bytes, columns, self.origin, &mut rows);
        }
        Ok(rows)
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

impl<T: Row> Iterator for RowReader<T> {
    type Item = Result<Vec<T>>;

    fn next(&mut self) -> Option<Self::Item> {
        let first = self.next_row;
        let count = BATCH.min(self.layout.rows - self.next_row);
        self.next_row += count;
        (count > 0).then(|| {
            self.read_batch(first, count as usize).with_context(|| self.path.display().to_string())
        })
    }
}

/// The array's size, float type and memory order, from the header.
struct Layout {
    header_bytes: u64,
    noun: &'static str,
    rows: u64,
    shape: Shape,
    /// One of [`Row::FORMS`].
    columns: &'static [usize],
    words: &'static str,
    float: Float,
    fortran_order: bool,
}

impl Layout {
    fn read<T: Row>(file: &mut File) -> Result<Self> {
        let Header { length, descr, fortran_order, shape } = Header::read(file)?;
        let Some(float) = descr.as_deref().and_then(Float::named) else {
            let name = descr.map_or("a record".into(), |name| format!("'{name}'"));
            bail!(
                "header: the type is {name}, but {}s must be float32 or float64; use `astype(float)`",
                T::NOUN
            );
        };
        let known = |&(&last, sides): &(&u64, &[u64])| {
            T::FORMS.iter().find(|it| it.0.len() as u64 == last && sides.len() < MAX_DIMENSIONS)
        };
        let split = shape.split_last();
        let (Some((_, sides)), Some(&(columns, words))) = (split, split.as_ref().and_then(known))
        else {
            let forms = Vec::from_iter(
                T::FORMS.iter().map(|(own, words)| format!("{} ({words})", own.len())),
            );
            bail!(
                "header: the shape is {shape:?}, but its last side must be {}",
                forms.join(" or ")
            );
        };
        // A dimension of 0 makes the product 0, which would hide an overflow in the others.
        let room = sides.iter().try_fold(1_u64, |room, &side| room.checked_mul(side.max(1)));
        let room = room.with_context(|| format!("header: the shape {shape:?} is too large"))?;
        let rows = if sides.contains(&0) { 0 } else { room };
        let shape = Shape { sides: sides.into(), is_fortran: fortran_order && sides.len() > 1 };
        Ok(Self {
            header_bytes: length,
            noun: T::NOUN,
            rows,
            shape,
            columns,
            words,
            float,
            fortran_order,
        })
    }

    fn offset(&self, index: u64) -> u64 {
        self.header_bytes.saturating_add(index.saturating_mul(self.float.size()))
    }

    fn end(&self) -> u64 {
        self.offset(self.rows.saturating_mul(self.columns.len() as u64))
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
        let rows = counted(self.rows, self.noun);
        let end = self.end();
        anyhow!("byte {length}: the file is cut short; with {rows} it would end at byte {end}")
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

    /// Fills the `fields` of each row from consecutive values, and subtracts `origin` from its position.
    fn decode<T: Row>(self, bytes: &[u8], fields: &[usize], origin: [f64; 3], rows: &mut [T]) {
        fn each<const N: usize, T: Row>(
            (bytes, fields, origin): (&[u8], &[usize], [f64; 3]),
            rows: &mut [T],
            decode: impl Fn([u8; N]) -> f64,
        ) {
            let rows =
                cast_slice_mut::<_, f32>(rows).chunks_exact_mut(size_of::<T>() / size_of::<f32>());
            for (row, values) in rows.zip(bytes.as_chunks().0.chunks(fields.len())) {
                for (&field, &value) in fields.iter().zip(values) {
                    row[field] = (decode(value) - origin.get(field).unwrap_or(&0.0)) as f32;
                }
            }
        }

        let source = (bytes, fields, origin);
        match self {
            Self::Little32 => each(source, rows, |bytes| f32::from_le_bytes(bytes).into()),
            Self::Big32 => each(source, rows, |bytes| f32::from_be_bytes(bytes).into()),
            Self::Little64 => each(source, rows, f64::from_le_bytes),
            Self::Big64 => each(source, rows, f64::from_be_bytes),
        }
    }
}
