//! Fills in a treelet's wide nodes, from the boxes of its leaves up.

use super::treelet::Treelet;
use crate::Aabb;
use crate::simd::{QuickMinMax, best_level, transpose};
use alloc::vec::Vec;
use core::array::from_fn;
use fearless_simd::{dispatch, f32x4, i32x4, prelude::*};

/// The link of an unused child.
pub const NO_CHILD: u32 = u32::MAX;
/// An unused child's box runs from this to its negative. That is so far inside out that every ray
/// misses, and yet no distance overflows.
pub const EMPTY_PLANE: f32 = 7e13;

/// The boxes of a wide node's children: by axis, then min or max, then child.
pub type Planes<const N: usize> = [[[f32; N]; 2]; 3];

/// How far a child's box is widened on each axis, for a ray's rounding errors.
#[derive(Clone, Copy, Debug)]
pub struct Margin {
    /// The share of the box's longest side.
    pub of_size: f32,
    /// The share of its largest coordinate on that axis.
    pub of_coordinates: f32,
}

impl Margin {
    /// Widens four boxes, given as their min and max on each axis. They stay finite.
    #[inline(always)]
    fn widen<S: Simd>(self, [x, y, z]: [[f32x4<S>; 2]; 3]) -> [[f32x4<S>; 2]; 3] {
        let size = (x[1] - x[0]).max(y[1] - y[0]).max(z[1] - z[0]) * self.of_size;
        [self.widen_axis(x, size), self.widen_axis(y, size), self.widen_axis(z, size)]
    }

    #[inline(always)]
    fn widen_axis<S: Simd>(self, [min, max]: [f32x4<S>; 2], of_size: f32x4<S>) -> [f32x4<S>; 2] {
        let margin = of_size + max.max(-min) * self.of_coordinates;
        [(min - margin).max(f32::MIN), (max + margin).min(f32::MAX)]
    }
}

/// The box of a leaf or a wide node, and the link that leads to it.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub struct Child {
    /// The minimum corner, and then the link's bits.
    min: [f32; 4],
    /// The maximum corner, and then half the area.
    max: [f32; 4],
}

impl Child {
    const UNUSED: Self = Self {
        min: [f32::INFINITY, f32::INFINITY, f32::INFINITY, f32::from_bits(NO_CHILD)],
        max: [f32::NEG_INFINITY, f32::NEG_INFINITY, f32::NEG_INFINITY, -1.0],
    };

    /// A child with these bounds. A link to a wide node is that node's number.
    #[inline(always)]
    pub fn new(Aabb { min, max }: Aabb, link: u32) -> Self {
        let [x, y, z] = from_fn(|k| max[k] - min[k]);
        Self {
            min: [min[0], min[1], min[2], f32::from_bits(link)],
            max: [max[0], max[1], max[2], (x * (y + z) + y * z).abs()],
        }
    }

    /// As [`Self::new`], from the first three lanes of two vectors.
    #[inline(always)]
    pub fn from_lanes<S: Simd>(simd: S, min: f32x4<S>, max: f32x4<S>, link: u32) -> Self {
        let is_axis = i32x4::load_array(simd, [1, 1, 1, 0]).simd_eq(1);
        let zero = f32x4::splat(simd, 0.0);
        let [x, y, z, _] = (is_axis.select(max, zero) - is_axis.select(min, zero)).to_array();
        Self {
            min: is_axis.select(min, f32x4::splat(simd, f32::from_bits(link))).to_array(),
            max: is_axis.select(max, f32x4::splat(simd, (x * (y + z) + y * z).abs())).to_array(),
        }
    }

    /// The child's box.
    pub fn bounds(&self) -> Aabb {
        Aabb { min: from_fn(|k| self.min[k]), max: from_fn(|k| self.max[k]) }
    }
}

impl<const N: usize> Treelet<N> {
    /// Calls `emit(index, planes, links)` for each wide node, from the treelet's last to its first.
    /// `children` must hold a [`Child`] for each of its leaves, and is then used as scratch.
    ///
    /// A node's largest child comes first, since that is the likeliest to stop a shadow ray.
    pub fn fill_nodes(
        &self,
        children: &mut Vec<Child>,
        margin: Margin,
        mut emit: impl FnMut(usize, Planes<N>, [u32; N]),
    ) {
        let leaves = self.leaves.len() + self.below.len();
        children.resize(leaves + 1 + self.nodes.len(), Child::UNUSED);
        dispatch!(best_level(), simd => for (index, refs) in self.nodes.iter().enumerate().rev() {
            let mut own = [&Child::UNUSED; N];
            for slot in 0..N {
                own[slot] = &children[refs[slot].position(leaves)];
            }
            let (planes, links) = lay_out(simd, largest_first(own), margin);
            emit(index, planes, links);
            children[leaves + 1 + index] = union(simd, own, self.first_node + index as u32);
        });
    }

    /// The treelet's root, among the `children` that [`Self::fill_nodes`] has left.
    pub(super) fn root(&self, children: &[Child]) -> Child {
        let first_node = self.leaves.len() + self.below.len() + 1;
        children.get(first_node).or(children.first()).copied().unwrap_or(Child::UNUSED)
    }
}

#[inline(always)]
fn union<S: Simd, const N: usize>(simd: S, children: [&Child; N], link: u32) -> Child {
    let mut min = f32x4::load_array_ref(simd, &children[0].min);
    let mut max = f32x4::load_array_ref(simd, &children[0].max);
    for child in &children[1..] {
        min = min.quick_min(f32x4::load_array_ref(simd, &child.min));
        max = max.quick_max(f32x4::load_array_ref(simd, &child.max));
    }
    Child::from_lanes(simd, min, max, link)
}

/// Sorts by counting how many children are larger than each one, which takes no branch.
#[inline(always)]
fn largest_first<const N: usize>(children: [&Child; N]) -> [&Child; N] {
    // Areas compare as their bits do, and the slot in the lowest three breaks ties.
    let mut keys = [0; N];
    for slot in 0..N {
        keys[slot] = children[slot].max[3].to_bits() as i32 & !7 | (7 - slot as i32);
    }
    let mut sorted = children;
    for slot in 0..N {
        let larger: u32 = keys.iter().map(|&other| u32::from(other > keys[slot])).sum();
        sorted[larger as usize % N] = children[slot];
    }
    sorted
}

/// Turns the children into a structure of arrays, four at a time.
#[inline(always)]
fn lay_out<S: Simd, const N: usize>(
    simd: S,
    children: [&Child; N],
    margin: Margin,
) -> (Planes<N>, [u32; N]) {
    let mut planes = [[[0.0; N]; 2]; 3];
    let mut links = [0; N];
    for (group, [a, b, c, d]) in children.as_chunks().0.iter().enumerate() {
        let slots = 4 * group..4 * group + 4;
        let min = load_transposed(simd, [&a.min, &b.min, &c.min, &d.min]);
        let max = load_transposed(simd, [&a.max, &b.max, &c.max, &d.max]);
        let is_unused = min[3].to_bits().simd_eq(NO_CHILD);
        min[3].to_bits().store_slice(&mut links[slots.clone()]);
        let wide = margin.widen([[min[0], max[0]], [min[1], max[1]], [min[2], max[2]]]);
        for (axis, [mins, maxes]) in planes.iter_mut().enumerate() {
            let empty = f32x4::splat(simd, EMPTY_PLANE);
            is_unused.select(empty, wide[axis][0]).store_slice(&mut mins[slots.clone()]);
            is_unused.select(-empty, wide[axis][1]).store_slice(&mut maxes[slots.clone()]);
        }
    }
    (planes, links)
}

#[inline(always)]
fn load_transposed<S: Simd>(simd: S, [a, b, c, d]: [&[f32; 4]; 4]) -> [f32x4<S>; 4] {
    transpose([
        f32x4::load_array_ref(simd, a),
        f32x4::load_array_ref(simd, b),
        f32x4::load_array_ref(simd, c),
        f32x4::load_array_ref(simd, d),
    ])
}
