//! The minimum and maximum of vectors, as one instruction in WebAssembly too. Its own `min` and `max` pass NaN on,
//! which takes an x86 processor eight.

use fearless_simd::{f32x4, f32x8, prelude::*};

/// As `min` and `max`, and as with those a lane that has a NaN may give either value.
pub trait QuickMinMax {
    /// The lesser of each lane.
    #[must_use]
    fn quick_min(self, other: Self) -> Self;

    /// The greater of each lane.
    #[must_use]
    fn quick_max(self, other: Self) -> Self;
}

macro_rules! for_width_4 {
    ($name:ident, $usual:ident, $in_wasm:ident) => {
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            return core::arch::wasm32::$in_wasm(other.into(), self.into()).simd_into(self.simd);
            #[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
            self.$usual(other)
        }
    };
}

macro_rules! for_width_8 {
    ($name:ident, $usual:ident) => {
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            if !cfg!(target_arch = "wasm32") {
                return self.$usual(other);
            }
            let [(a, b), (c, d)] = [self.split(), other.split()];
            a.$name(c).combine(b.$name(d))
        }
    };
}

impl<S: Simd> QuickMinMax for f32x4<S> {
    for_width_4!(quick_min, min, f32x4_pmin);
    for_width_4!(quick_max, max, f32x4_pmax);
}

impl<S: Simd> QuickMinMax for f32x8<S> {
    for_width_8!(quick_min, min);
    for_width_8!(quick_max, max);
}
