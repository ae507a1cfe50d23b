//! Ray sorting: a counting sort by origin and direction, which makes a batch more coherent.
//!
//! Run each of [`Pass::ALL`] in turn. All use one bind group of storage buffers:
//!
//! | Binding | Buffer |
//! |---|---|
//! | 0 | the rays, read only |
//! | 1 | a count for each bin, and their total, all zero at the start |
//! | 2 | three `u32` for each ray; its first third becomes the order of the rays |
//! | 3 | the box around the origins |
//!
//! [`buffer_sizes`] gives their sizes.

/// The module that has the passes.
pub const WGSL: &str = wgsl!("passes/grouping");
/// The workgroup size of every pass.
pub const LANES: u32 = 256;
/// The bits of the longest sort key.
pub const MAX_BIN_BITS: u32 = 21;
/// The bins that one invocation sums.
pub const BINS_PER_LANE: u32 = 4;
const BINS_IN_GROUP: u64 = (BINS_PER_LANE * LANES) as u64;

/// The bytes of bindings 1, 2 and 3, for this many rays.
pub fn buffer_sizes(rays: u64) -> [u64; 3] {
    [bin_count(rays) + 1, 3 * rays, 4].map(|words| 4 * words)
}

fn bin_count(rays: u64) -> u64 {
    rays.clamp(BINS_IN_GROUP, 1 << MAX_BIN_BITS).next_power_of_two()
}

/// An entry point of [`WGSL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Finds the box around a sample of the origins.
    BoundOrigins,
    /// Counts the rays in each bin.
    CountRays,
    /// Turns the counts into prefix sums.
    SumBins,
    /// Writes the order.
    Scatter,
}

impl Pass {
    /// Every pass, in the order in which they run.
    pub const ALL: &[Self] = &[Self::BoundOrigins, Self::CountRays, Self::SumBins, Self::Scatter];

    /// The name of its function in WGSL.
    pub fn entry_point(self) -> &'static str {
        match self {
            Self::BoundOrigins => "bound_origins",
            Self::CountRays => "count_rays",
            Self::SumBins => "sum_bins",
            Self::Scatter => "scatter",
        }
    }

    /// The workgroups to dispatch for this many rays.
    pub fn workgroups(self, rays: u64) -> u64 {
        match self {
            Self::BoundOrigins => 1,
            Self::CountRays | Self::Scatter => rays.div_ceil(LANES.into()),
            Self::SumBins => bin_count(rays) / BINS_IN_GROUP,
        }
    }
}
