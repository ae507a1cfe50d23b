//! The dispatches of an update, in the order that the passes in `shaders/wgsl/dynamic` need.

use super::super::Quad;
use super::Error;
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

const LANES: u32 = 256;
/// The keys that one workgroup sorts.
const BLOCK: u32 = 4 * LANES;
/// Where the lists start among the scratch words.
const LISTS: u32 = 384;
/// The workgroups of a pass that loops over its work: enough to fill any GPU.
const LOOPING_GROUPS: u32 = 4096;
/// The most workgroups that WebGPU promises in a dimension.
pub(super) const MAX_GROUPS: u32 = 65_535;

/// One dispatch's numbers. It mirrors `Step` in `common.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Step {
    pub(super) meshes: u32,
    pub(super) placements: u32,
    pub(super) entries: u32,
    pub(super) pairs: u32,
    pub(super) job: u32,
    pub(super) size: u32,
    pub(super) count: u32,
    pub(super) source: u32,
    pub(super) destination: u32,
    pub(super) level: u32,
    pub(super) height: u32,
    pub(super) first_inner: u32,
}

/// One mesh to work on. It mirrors `Job` in `common.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub(super) root: u32,
    pub(super) levels: u32,
    pub(super) first_entry: u32,
    pub(super) entry_count: u32,
    pub(super) corners: u32,
    pub(super) items: u32,
    pub(super) part: u32,
    pub(super) triangle_count: u32,
    pub(super) vertex_offset: u32,
    pub(super) vertex_stride: u32,
    pub(super) vertex_count: u32,
    pub(super) index_offset: u32,
    pub(super) index_bits: u32,
    pub(super) pivot: [f32; 3],
}

/// The shape of a build, which depends only on the number of leaves.
#[derive(Clone, Copy, Debug)]
pub(super) struct Schedule {
    pub(super) size: u32,
    /// Each leaves a quarter as many subtrees.
    rounds: u32,
    /// The binary tree's greatest depth.
    pub(super) cap: u32,
    /// The wide tree's most levels.
    pub(super) levels: u32,
}

impl Schedule {
    pub(super) fn new(size: u32, max_depth: u32, what: &'static str) -> Result<Self, Error> {
        let (size, limit) = (size.max(1), u64::from(MAX_GROUPS * LANES));
        if u64::from(size) > limit {
            return Err(Error::TooMany { what, count: size.into(), limit });
        }
        let rounds = size.next_power_of_two().ilog2().div_ceil(2);
        if !(2 * rounds..=62).contains(&max_depth) {
            return Err(Error::DepthCap { count: size, max_depth, needed: 2 * rounds });
        }
        // More freedom than this gains little, and each level costs a dispatch and a stack entry.
        let cap = max_depth.min(4 * rounds);
        Ok(Self { size, rounds, cap, levels: cap.min(cap.div_ceil(2) + 3).max(1) })
    }

    /// A wide node with fewer than four children has only leaves, and at least two.
    pub(super) fn most_nodes(&self) -> u64 {
        u64::from(self.size) * 2 / 3 + 1
    }

    /// The bytes of the two scratch buffers.
    pub(super) fn scratch(&self) -> [u64; 2] {
        let (size, blocks) = (u64::from(self.size), u64::from(self.size.div_ceil(BLOCK)));
        [64 * size, 4 * (u64::from(LISTS) + 4 * size + u64::from(LANES) * blocks)]
    }
}

/// The size of a dispatch's uniform.
pub const STEP_BYTES: u64 = 256;

/// What to record for one update, all in one compute pass.
///
/// Each dispatch has one bind group. Bindings 1 to 4 are read and written, and 5 to 7 only read.
///
/// | Binding | Buffer |
/// |---|---|
/// | 0 | [`STEP_BYTES`] of [`Self::bytes`], as a uniform, from the dispatch's `offset` |
/// | 1, 2 | the scene's two storage buffers |
/// | 3, 4 | the two of [`Planner::scratch_bytes`](super::Planner::scratch_bytes) |
/// | 5 | all of [`Self::bytes`] |
/// | 6, 7 | the dispatch's `vertices` and `indices`; where it has none, any buffer that is not written |
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan<B> {
    /// The contents of a new buffer, with the `UNIFORM` and `STORAGE` usages.
    pub bytes: Vec<u8>,
    /// In order.
    pub dispatches: Vec<Dispatch<B>>,
}

/// One dispatch of a [`Plan`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dispatch<B> {
    /// An entry point of `boxwood_shaders::DYNAMIC`.
    pub entry_point: &'static str,
    /// Where its uniform is in the plan's bytes: a multiple of 256.
    pub offset: u32,
    /// The workgroups in x and y.
    pub workgroups: [u32; 2],
    /// The caller's buffer for binding 6.
    pub vertices: Option<B>,
    /// The caller's buffer for binding 7.
    pub indices: Option<B>,
}

impl<B: Clone> Plan<B> {
    pub(super) fn new() -> Self {
        Self { bytes: Vec::new(), dispatches: Vec::new() }
    }

    /// Adds whole quads to the input, and returns where they start.
    pub(super) fn input(&mut self, items: &[impl Pod]) -> u32 {
        let start = self.bytes.len() / size_of::<Quad>();
        self.bytes.extend_from_slice(cast_slice(items));
        start as u32
    }

    pub(super) fn push(
        &mut self,
        entry_point: &'static str,
        step: Step,
        workgroups: [u32; 2],
    ) -> &mut Dispatch<B> {
        let offset = self.bytes.len().next_multiple_of(STEP_BYTES as usize);
        self.bytes.resize(offset + STEP_BYTES as usize, 0);
        self.bytes[offset..][..size_of::<Step>()].copy_from_slice(bytes_of(&step));
        let (offset, last) = (offset as u32, self.dispatches.len());
        self.dispatches.push(Dispatch {
            entry_point,
            offset,
            workgroups,
            vertices: None,
            indices: None,
        });
        &mut self.dispatches[last]
    }

    /// A pass with an invocation for each of `count` things.
    pub(super) fn for_each(
        &mut self,
        entry_point: &'static str,
        step: Step,
        count: u32,
    ) -> &mut Dispatch<B> {
        self.push(entry_point, step, [count.div_ceil(LANES).max(1), 1])
    }

    /// A pass that loops over up to `count` things, for each of `jobs`.
    pub(super) fn looping(
        &mut self,
        entry_point: &'static str,
        step: Step,
        count: u32,
        jobs: u32,
    ) -> &mut Dispatch<B> {
        let most = (16 * LOOPING_GROUPS / jobs).clamp(1, LOOPING_GROUPS);
        self.push(entry_point, step, [count.div_ceil(LANES).clamp(1, most), jobs])
    }

    /// Sets the quads of the scene's data from `destination`.
    pub(super) fn copy(&mut self, items: &[impl Pod], destination: u32) {
        let (job, count) = (self.input(items), (size_of_val(items) / size_of::<Quad>()) as u32);
        self.looping("copy", Step { job, count, destination, ..Step::default() }, count, 1);
    }

    /// Builds the wide tree of the job in `step`, once a pass has made its leaves.
    pub(super) fn build(&mut self, step: Step, Schedule { size, rounds, cap, levels }: Schedule) {
        let list = |index: u32| LISTS + index * size;
        // Few enough leaves are all within each other's reach, in any order.
        let is_sorted = size > 12;
        self.looping("measure", step, size / 16, 1);
        if is_sorted {
            self.push("trim", step, [1, 1]);
        }
        self.for_each("encode", step, size);
        for pass in (0..4).filter(|_| is_sorted) {
            let (source, destination) = (list(pass % 2 * 2), list(2 - pass % 2 * 2));
            let step =
                Step { count: size.div_ceil(BLOCK), source, destination, level: 8 * pass, ..step };
            self.push("count_digits", step, [step.count, 1]);
            self.push("sum_digits", step, [LANES, 1]);
            self.push("scatter", step, [step.count, 1]);
        }

        let (mut count, mut source, mut destination) = (size, list(1), list(3));
        for later in (0..rounds).rev() {
            // Each later round keeps two levels, which always let it finish.
            let (height, first_inner) = (cap - 2 * later, 2 * size - count);
            self.for_each(
                "cluster",
                Step { count, source, destination, height, first_inner, ..step },
                count,
            );
            (count, source, destination) = (count.div_ceil(4), destination, source);
        }
        for level in 0..levels {
            let step = Step {
                source,
                destination: list(0),
                level,
                height: 2 * (levels - level - 1),
                ..step
            };
            self.looping("collapse", step, level_size(level, size), 1);
        }
    }
}

/// About the most nodes on a level of a tree with this many leaves.
pub(super) fn level_size(level: u32, leaves: u32) -> u32 {
    4u32.saturating_pow(level).min(leaves / 6)
}
