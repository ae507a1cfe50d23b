//! Build settings, their presets, and the limits on depth and leaf size that follow from them.

use crate::Error;
use bvh_format::Tree;

/// A preset of [`Settings`]: time to build, against time to trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quality {
    /// An LBVH, for trees built while the user waits.
    Fast,
    /// Binned SAH, for most uses.
    #[default]
    Balanced,
    /// An SBVH (spatial splits) improved by reinsertion, for trees built once and shipped.
    Best,
}

/// How a node is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Binned SAH: where the surface area heuristic is least, among the planes between bins.
    Sah,
    /// Into equal halves, along the longest axis of the centroids' box.
    Median,
    /// LBVH: along a Morton curve within small clusters, which are then joined as by `Sah`.
    Morton,
}

/// Which axes [`Method::Sah`] tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Axes {
    /// All three.
    All,
    /// The longest axis of the centroids' box.
    Longest,
}

/// Which objects of a scene share one BLAS. Hits name the same instance and triangle either way.
///
/// Custom primitives, and objects with a mask, are never merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Merge {
    /// Objects whose geometry is used once. Repeated geometry is stored once, and instanced.
    Unrepeated,
    /// All: the fastest to trace, and the largest.
    All,
    /// None, for objects that will move or be masked.
    None,
}

/// Everything that decides the bytes of a tree. Start from a [`Quality`], and change fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// How a node is divided.
    pub method: Method,
    /// The most bins on an axis, from 2 to 64. Nodes of few primitives use fewer.
    pub bins: u32,
    /// Which axes are binned.
    pub axes: Axes,
    /// The SAH cost of visiting an inner node.
    pub traversal_cost: f32,
    /// The SAH cost of testing a primitive.
    pub intersection_cost: f32,
    /// The most primitives in a leaf, from 1 to 255.
    pub max_leaf: u32,
    /// The greatest depth of any one tree, up to 64. The root has depth 0.
    pub max_depth: u32,
    /// The extra triangle references that spatial splits may add, as a share of the triangles, from
    /// 0 to 4. Above 0, [`Method::Sah`] builds an SBVH. A refit undoes its splits.
    pub split_budget: f32,
    /// The rounds of reinsertion, up to 64. Each moves subtrees to where their SAH cost is lower.
    pub reinsertion_rounds: u32,
    /// Which objects of a scene share one BLAS.
    pub merge: Merge,
    /// Whether every mesh must be fit for a [`Refitter`](crate::Refitter). Then no objects are
    /// merged, there are no spatial splits, and triangles without area stay in the tree.
    pub deformable: bool,
}

impl Settings {
    pub(crate) const MAX_BINS: usize = 64;

    pub(crate) fn check(&self) -> Result<(), Error> {
        let require = |holds: bool, name, allowed| {
            holds.then_some(()).ok_or(Error::Setting { name, allowed })
        };
        require((2..=Self::MAX_BINS as u32).contains(&self.bins), "bins", "from 2 to 64")?;
        require((1..=Tree::MAX_LEAF).contains(&self.max_leaf), "max_leaf", "from 1 to 255")?;
        require(self.max_depth <= Tree::MAX_DEPTH, "max_depth", "at most 64")?;
        require((0.0..=4.0).contains(&self.split_budget), "split_budget", "from 0 to 4")?;
        require(self.reinsertion_rounds <= 64, "reinsertion_rounds", "at most 64")?;
        let Self { traversal_cost, intersection_cost, .. } = *self;
        require(
            traversal_cost.is_finite() && traversal_cost >= 0.0,
            "traversal_cost",
            "finite and not negative",
        )?;
        require(
            intersection_cost.is_finite() && intersection_cost > 0.0,
            "intersection_cost",
            "finite and above 0",
        )
    }

    /// Whether the SAH makes `count` primitives a leaf, given the cost of their best split, if any.
    #[inline]
    pub(crate) fn prefers_leaf(&self, count: usize, split_cost: Option<f32>) -> bool {
        let Self { traversal_cost, intersection_cost, .. } = *self;
        count <= self.max_leaf as usize
            && !split_cost.is_some_and(|cost| {
                traversal_cost + cost * intersection_cost < count as f32 * intersection_cost
            })
    }

    /// The steps of progress that this many primitives make. Reinsertion is the second half.
    pub(crate) fn work(&self, primitives: usize) -> usize {
        primitives << u32::from(self.reinsertion_rounds > 0)
    }

    /// The most primitives that fit under a node at `depth`.
    pub(crate) fn capacity(&self, depth: u32) -> u64 {
        self.max_depth
            .checked_sub(depth)
            .map_or(0, |levels| u64::from(self.max_leaf) << levels.min(32))
    }

    /// Refuses a count that no tree within the depth cap and the leaf limit can hold.
    pub(crate) fn check_fit(&self, count: usize, what: &'static str) -> Result<(), Error> {
        if count as u64 <= self.capacity(0) {
            return Ok(());
        }
        let needed = count.div_ceil(self.max_leaf as usize).next_power_of_two().ilog2();
        Err(Error::DepthCap {
            count,
            what,
            max_depth: self.max_depth,
            max_leaf: self.max_leaf,
            needed,
        })
    }
}

impl From<Quality> for Settings {
    fn from(quality: Quality) -> Self {
        let balanced = Self {
            method: Method::Sah,
            bins: 16,
            axes: Axes::All,
            traversal_cost: 1.0,
            intersection_cost: 1.0,
            max_leaf: 8,
            max_depth: 30,
            split_budget: 0.0,
            reinsertion_rounds: 0,
            merge: Merge::Unrepeated,
            deformable: false,
        };
        match quality {
            Quality::Fast => Self { method: Method::Morton, ..balanced },
            Quality::Balanced => balanced,
            Quality::Best => {
                Self { bins: 32, split_budget: 1.0, reinsertion_rounds: 4, ..balanced }
            }
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Quality::default().into()
    }
}
