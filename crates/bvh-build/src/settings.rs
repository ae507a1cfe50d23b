//! What shapes a tree.

use crate::Error;
use bvh_format::Tree;

/// A preset of [`Settings`]: time to build, against time to trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quality {
    /// For trees built while the user waits.
    Fast,
    /// For most uses.
    #[default]
    Balanced,
    /// For trees built once and shipped.
    Best,
}

/// How a node is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Where the surface area heuristic is least, among the planes between bins.
    Sah,
    /// Into equal halves, along the longest axis of the centroids' box.
    Median,
    /// Along a Morton curve within small clusters, which are then joined as by `Sah`.
    Morton,
}

/// Which axes [`Method::Sah`] tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Axes {
    /// All three.
    All,
    /// The longest of the centroids' box.
    Longest,
}

/// Which objects of a scene share one tree. Hits name the same instance and triangle either way.
///
/// Custom primitives, and objects with a mask, are never merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Merge {
    /// Those whose geometry is used once. Repeated geometry is stored once, and placed.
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
    /// The cost of visiting an inner node.
    pub traversal_cost: f32,
    /// The cost of testing a primitive.
    pub intersection_cost: f32,
    /// The most primitives in a leaf, from 1 to 255.
    pub max_leaf: u32,
    /// The greatest depth of any one tree, up to 64. The root has depth 0.
    pub max_depth: u32,
    /// How many more slots than triangles a tree may have, as a share of them, from 0 to 4. Above 0,
    /// [`Method::Sah`] also cuts triangles, and the tree cannot be refitted.
    pub split_budget: f32,
    /// The rounds, up to 64, in which subtrees are moved to better places.
    pub reinsertion_rounds: u32,
    /// Which objects of a scene share one tree.
    pub merge: Merge,
    /// Whether every mesh must be fit for a [`Refitter`](crate::Refitter). Then no objects are merged,
    /// no triangles are cut, and those that are collapsed stay in the tree.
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
        let (visit, test) = (self.traversal_cost, self.intersection_cost);
        require(visit.is_finite() && visit >= 0.0, "traversal_cost", "finite and not negative")?;
        require(test.is_finite() && test > 0.0, "intersection_cost", "finite and above 0")
    }

    /// Whether `count` primitives stay together, given the cost of the best way to divide them.
    #[inline]
    pub(crate) fn prefers_leaf(&self, count: usize, divided: Option<f32>) -> bool {
        let (visit, test) = (self.traversal_cost, self.intersection_cost);
        count <= self.max_leaf as usize
            && !divided.is_some_and(|cost| visit + cost * test < count as f32 * test)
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
                Self { bins: 32, split_budget: 1.0, reinsertion_rounds: 8, ..balanced }
            }
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Quality::default().into()
    }
}
