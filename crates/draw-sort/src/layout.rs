//! Sort keys: which of a draw's numbers go in which bits.

use crate::{Draw, Error};
use core::fmt;
use core::marker::PhantomData;

/// A bit field of a sort key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Field {
    /// [`Draw::pass`].
    Pass,
    /// [`Draw::pipeline`].
    Pipeline,
    /// [`Draw::material`].
    Material,
    /// [`Draw::mesh`].
    Mesh,
    /// [`Draw::order`].
    Order,
    /// [`Draw::custom`].
    Custom,
    /// [`Draw::depth`], rising. With 32 bits it is exact. With fewer it is rounded down: 9 bits
    /// tell powers of two apart, and each further bit halves the step.
    NearToFar,
    /// [`Draw::depth`], falling, and rounded in the same way.
    FarToNear,
}

impl Field {
    const ALL: [Self; 8] = {
        use Field::*;
        [Pass, Pipeline, Material, Mesh, Order, Custom, NearToFar, FarToNear]
    };
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Pipeline => "pipeline",
            Self::Material => "material",
            Self::Mesh => "mesh",
            Self::Order => "order",
            Self::Custom => "custom",
            Self::NearToFar | Self::FarToNear => "depth",
        })
    }
}

/// `u32` or `u64`.
pub trait Key: sealed::Key {}

impl Key for u32 {}
impl Key for u64 {}

mod sealed {
    pub trait Key: Copy + Into<u64> {
        fn narrow(wide: u64) -> Self;
    }

    impl Key for u32 {
        fn narrow(wide: u64) -> Self {
            wide as u32
        }
    }

    impl Key for u64 {
        fn narrow(wide: u64) -> Self {
            wide
        }
    }
}

/// A field's width and position in a key. A field that the layout leaves out has 0 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct BitRange {
    bits: u8,
    shift: u8,
}

/// The fields of a key of type `K`. Draws go in the order of their keys, and ties in the order in
/// which they were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout<K = u64> {
    /// Indexed by [`Field`].
    bit_ranges: [BitRange; Field::ALL.len()],
    key: PhantomData<K>,
}

impl Layout<u32> {
    /// State only: pass 4, pipeline 8, material 12, mesh 8.
    pub const STATE: Self = Self::preset(&[
        (Field::Pass, 4),
        (Field::Pipeline, 8),
        (Field::Material, 12),
        (Field::Mesh, 8),
    ]);
}

impl Layout<u64> {
    /// By state, then roughly near to far: pass 4, pipeline 12, material 16, mesh 20, depth 12.
    pub const OPAQUE: Self = Self::preset(&[
        (Field::Pass, 4),
        (Field::Pipeline, 12),
        (Field::Material, 16),
        (Field::Mesh, 20),
        (Field::NearToFar, 12),
    ]);
    /// Strictly far to near, then by state: pass 4, depth 32, pipeline 12, material 16.
    pub const TRANSPARENT: Self = Self::preset(&[
        (Field::Pass, 4),
        (Field::FarToNear, 32),
        (Field::Pipeline, 12),
        (Field::Material, 16),
    ]);
    /// Strictly near to far, as for shadows: pass 4, depth 32.
    pub const DEPTH_ONLY: Self = Self::preset(&[(Field::Pass, 4), (Field::NearToFar, 32)]);
    /// By your own number, as for decals, then by state: pass 4, order 32, pipeline 12, material 16.
    pub const ORDERED: Self = Self::preset(&[
        (Field::Pass, 4),
        (Field::Order, 32),
        (Field::Pipeline, 12),
        (Field::Material, 16),
    ]);
    /// In the order of submission, as for a user interface: pass 4.
    pub const SUBMISSION: Self = Self::preset(&[(Field::Pass, 4)]);
}

impl<K: Key> Layout<K> {
    /// A layout of these fields and widths, from the key's highest bit down.
    pub const fn new(mut fields: &[(Field, u32)]) -> Result<Self, Error> {
        let key_bits = 8 * size_of::<K>() as u32;
        let mut bit_ranges = [BitRange { bits: 0, shift: 0 }; Field::ALL.len()];
        let mut used = 0;
        while let &[(field, bits), ref rest @ ..] = fields {
            if bits == 0 || bits > 32 {
                return Err(Error::FieldWidth { field, bits });
            }
            if bit_ranges[field as usize].bits != 0 {
                return Err(Error::RepeatedField(field));
            }
            used += bits;
            fields = rest;
            bit_ranges[field as usize] =
                BitRange { bits: bits as u8, shift: key_bits.saturating_sub(used) as u8 };
        }
        match used <= key_bits {
            true => Ok(Self { bit_ranges, key: PhantomData }),
            false => Err(Error::TooWide { bits: used, key_bits }),
        }
    }

    const fn preset(fields: &[(Field, u32)]) -> Self {
        let Ok(layout) = Self::new(fields) else { panic!("checked when the crate is compiled") };
        layout
    }

    /// The key of a draw. A number too large for its field is an error, as is a NaN depth.
    #[inline]
    pub fn key(&self, draw: &Draw) -> Result<K, Error> {
        if draw.depth.is_nan() {
            return Err(Error::NanDepth { object: draw.object });
        }
        let Draw { pass, pipeline, material, mesh, order, custom, depth, .. } = *draw;
        let mut key = 0;
        let numbers = [pass, pipeline, material.unwrap_or(0), mesh, order, custom];
        for (field, value) in Field::ALL.into_iter().zip(numbers) {
            let BitRange { bits, shift } = self.bit_ranges[field as usize];
            if bits != 0 {
                if u64::from(value) >> bits != 0 {
                    return Err(Error::TooLarge { field, value, bits: bits.into() });
                }
                key |= u64::from(value) << shift;
            }
        }
        for (field, value) in
            [(Field::NearToFar, sortable_bits(depth)), (Field::FarToNear, !sortable_bits(depth))]
        {
            let BitRange { bits, shift } = self.bit_ranges[field as usize];
            key |= u64::from(value) >> (32 - bits) << shift;
        }
        Ok(K::narrow(key))
    }

    /// Takes a key apart. The result prints as `pass 0, pipeline 3, material 17, depth 1.5`.
    pub fn decode(&self, key: K) -> Decoded {
        Decoded { bit_ranges: self.bit_ranges, key: key.into() }
    }
}

impl From<Layout<u32>> for Layout {
    /// The same fields in the high half of a key, so that one list can mix both widths.
    fn from(narrow: Layout<u32>) -> Self {
        let bit_ranges = narrow.bit_ranges.map(|range| match range.bits {
            0 => range,
            _ => BitRange { shift: range.shift + 32, ..range },
        });
        Self { bit_ranges, key: PhantomData }
    }
}

/// The fields of a key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Decoded {
    bit_ranges: [BitRange; Field::ALL.len()],
    key: u64,
}

impl Decoded {
    /// The bits of a field, if the layout has it.
    pub fn get(&self, field: Field) -> Option<u32> {
        let BitRange { bits, shift } = self.bit_ranges[field as usize];
        (bits != 0).then(|| (self.key >> shift & ((1 << bits) - 1)) as u32)
    }

    /// The least depth that gives this key, if the layout has a depth.
    pub fn depth(&self) -> Option<f32> {
        let high = |field: Field, flip: u32| {
            Some((self.get(field)? ^ flip) << (32 - self.bit_ranges[field as usize].bits))
        };
        let sortable_bits = high(Field::NearToFar, 0).or(high(Field::FarToNear, u32::MAX))?;
        let depth = f32::from_bits(if sortable_bits & SIGN == 0 {
            !sortable_bits
        } else {
            sortable_bits ^ SIGN
        });
        Some(if depth.is_nan() { f32::NEG_INFINITY } else { depth })
    }
}

impl fmt::Display for Decoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = Field::ALL;
        fields.sort_unstable_by_key(|&field| !self.bit_ranges[field as usize].shift);
        let present = fields.into_iter().filter_map(|field| Some((field, self.get(field)?)));
        for (index, (field, value)) in present.enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            match (field, self.depth()) {
                (Field::NearToFar | Field::FarToNear, Some(depth)) => {
                    write!(f, "{field} {depth:?}")?
                }
                _ => write!(f, "{field} {value}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Decoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Decoded({self})")
    }
}

const SIGN: u32 = 1 << 31;

/// Maps a float to an integer that sorts in the same order. 0 and -0 map to the same integer.
#[inline]
fn sortable_bits(depth: f32) -> u32 {
    let bits = (depth + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}
