//! The dispatches of one update, and their uniforms.

use super::super::Shape;
use super::super::contract::Vec4;
use super::super::contract::dynamic::{
    CLUSTER_RATIO, COPY_TO_NODES, COPY_ZEROS, DIGIT_BITS, LANES, LISTS, Pass, SEARCH_RADIUS,
    SORT_BLOCK, Step,
};
use super::memory::{Content, Upload};
use super::schedule::{BuildSchedule, MAX_GROUPS};
use alloc::vec::Vec;
use bytemuck::{Pod, bytes_of, cast_slice};

/// The workgroups of a pass with a grid-stride loop: enough to fill any GPU.
const STRIDED_GROUPS: u32 = 4096;

/// The most vec4s that one workgroup copies.
const COPY_RUN: u64 = 16 * LANES as u64;

/// The size of a dispatch's uniform.
pub const STEP_BYTES: u64 = 256;

/// What to record for one update: any [`Rebinding`], and then one compute pass.
///
/// Each dispatch has one bind group. Bindings 1 to 4 are read and written, and 5 to 7 only read.
///
/// | Binding | Buffer |
/// |---|---|
/// | 0 | [`STEP_BYTES`] of [`Self::bytes`], as a uniform, from the dispatch's `offset` |
/// | 1, 2 | the scene's two storage buffers |
/// | 3, 4 | the two of [`Planner::scratch_bytes`](super::Planner::scratch_bytes) |
/// | 5 | all of [`Self::bytes`] |
/// | 6, 7 | the dispatch's `vertices` and `indices`; where it has none, all of [`Self::bytes`] |
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan<B> {
    /// What to do first, if the scene has outgrown its [`Room`](super::Room), or its shape or uniform has changed.
    pub rebinding: Option<Rebinding>,
    /// The contents of a new buffer, with the `UNIFORM` and `STORAGE` usages.
    pub bytes: Vec<u8>,
    /// In order.
    pub dispatches: Vec<Dispatch<B>>,
}

/// The scene's new bindings. Make a new uniform buffer, and a new storage buffer for each size that
/// has changed, copy the `moves`, and then make a new bind group. If no size has changed, it is
/// enough to copy `uniform` over the old one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rebinding {
    /// The shape from now on, which may need another shader.
    pub shape: Shape,
    /// The contents of the uniform buffer.
    pub uniform: Vec<u8>,
    /// The sizes of the two storage buffers.
    pub sizes: [u64; 2],
    /// What to copy from the old storage buffers to the new.
    pub moves: Vec<Move>,
}

/// Bytes to copy from a storage buffer to the one that replaces it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Move {
    /// Which of the two.
    pub buffer: usize,
    /// The offset in the old buffer.
    pub from: u64,
    /// The offset in the new one.
    pub to: u64,
    /// The number of bytes.
    pub size: u64,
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
    pub(super) fn new(rebinding: Option<Rebinding>) -> Self {
        Self { rebinding, bytes: Vec::new(), dispatches: Vec::new() }
    }

    /// Appends items to the plan's bytes, padded to whole vec4s, and returns their address.
    pub(super) fn input(&mut self, items: &[impl Pod]) -> u32 {
        let start = self.bytes.len() / size_of::<Vec4>();
        self.bytes.extend_from_slice(cast_slice(items));
        self.bytes.resize(self.bytes.len().next_multiple_of(size_of::<Vec4>()), 0);
        start as u32
    }

    pub(super) fn push(
        &mut self,
        pass: Pass,
        step: Step,
        workgroups: [u32; 2],
    ) -> &mut Dispatch<B> {
        let offset = self.bytes.len().next_multiple_of(STEP_BYTES as usize);
        self.bytes.resize(offset + STEP_BYTES as usize, 0);
        self.bytes[offset..][..size_of::<Step>()].copy_from_slice(bytes_of(&step));
        let offset = offset as u32;
        let last = self.dispatches.len();
        self.dispatches.push(Dispatch {
            entry_point: pass.entry_point(),
            offset,
            workgroups,
            vertices: None,
            indices: None,
        });
        &mut self.dispatches[last]
    }

    /// A pass with an invocation for each of `count` things.
    pub(super) fn for_each(&mut self, pass: Pass, step: Step, count: u32) -> &mut Dispatch<B> {
        self.push(pass, step, [count.div_ceil(LANES).max(1), 1])
    }

    /// A pass with a grid-stride loop over about `count` things, and a row of workgroups for each job.
    pub(super) fn strided(
        &mut self,
        pass: Pass,
        step: Step,
        count: u32,
        jobs: u32,
    ) -> &mut Dispatch<B> {
        let most = (16 * STRIDED_GROUPS / jobs).clamp(1, STRIDED_GROUPS);
        self.push(pass, step, [count.div_ceil(LANES).clamp(1, most), jobs])
    }

    /// Carries uploads in the plan's bytes, and copies them to their places. So they happen in order
    /// with the passes around them, which writes through a queue would not.
    pub(super) fn upload(&mut self, uploads: Vec<Upload>) {
        let carried = |upload: &Upload| {
            if let Content::Words(words) = &upload.content { size_of_val(&words[..]) } else { 0 }
        };
        self.bytes.reserve(uploads.iter().map(carried).sum::<usize>() * 65 / 64 + (1 << 15));
        let mut runs: Vec<Vec4> = Vec::new();
        for Upload { is_nodes, address, content } in uploads {
            let target = if is_nodes { COPY_TO_NODES } else { 0 };
            let (source, vec4s, flags) = match content {
                Content::Words(words) => (self.input(&words), words.len() as u64 / 4, target),
                Content::Zeros(vec4s) => (0, vec4s, target | COPY_ZEROS),
            };
            runs.extend((0..vec4s).step_by(COPY_RUN as usize).map(|done| {
                [
                    source + done as u32,
                    (address + done) as u32,
                    COPY_RUN.min(vec4s - done) as u32,
                    flags,
                ]
            }));
        }
        for batch in runs.chunks(MAX_GROUPS as usize) {
            let step = Step { job: self.input(batch), ..Step::default() };
            self.push(Pass::CopyRuns, step, [batch.len() as u32, 1]);
        }
    }

    /// Builds the wide tree of the job in `step`, once a pass has made its binary leaves: a Morton
    /// sort, then PLOC, then the collapse.
    pub(super) fn build(&mut self, step: Step, schedule: BuildSchedule) {
        let BuildSchedule { leaf_count, rounds, max_depth, levels } = schedule;
        let list = |index: u32| LISTS + index * leaf_count;
        self.sort_leaves(step, list);

        let mut count = leaf_count;
        let mut source = list(1);
        let mut destination = list(3);
        for later_rounds in (0..rounds).rev() {
            // Two levels are kept for each later round, which always lets that round finish.
            let max_height = max_depth - 2 * later_rounds;
            let first_inner = 2 * leaf_count - count;
            let step = Step { count, source, destination, max_height, first_inner, ..step };
            self.for_each(Pass::Cluster, step, count);
            count = count.div_ceil(CLUSTER_RATIO);
            core::mem::swap(&mut source, &mut destination);
        }
        for level in 0..levels {
            let max_height = 2 * (levels - level - 1);
            let step = Step { source, destination: list(0), level, max_height, ..step };
            self.strided(Pass::Collapse, step, level_size(level, leaf_count), 1);
        }
    }

    /// Sorts the leaves by Morton code. The keys end up in `list(0)`, and the leaves in `list(1)`.
    fn sort_leaves(&mut self, step: Step, list: impl Fn(u32) -> u32) {
        let leaf_count = step.leaf_count;
        // So few leaves are all within PLOC's search radius, in any order.
        let needs_sort = leaf_count > SEARCH_RADIUS;
        self.strided(Pass::BoundCentroids, step, leaf_count / 16, 1);
        if needs_sort {
            self.push(Pass::TrimOutliers, step, [1, 1]);
        }
        self.for_each(Pass::MortonCodes, step, leaf_count);
        for digit in (0..u32::BITS / DIGIT_BITS).filter(|_| needs_sort) {
            let step = Step {
                count: leaf_count.div_ceil(SORT_BLOCK),
                source: list(digit % 2 * 2),
                destination: list(2 - digit % 2 * 2),
                level: DIGIT_BITS * digit,
                ..step
            };
            self.push(Pass::CountDigits, step, [step.count, 1]);
            self.push(Pass::SumDigits, step, [1 << DIGIT_BITS, 1]);
            self.push(Pass::Scatter, step, [step.count, 1]);
        }
    }
}

/// About the most nodes on a level of a tree with this many leaves.
pub(super) fn level_size(level: u32, leaves: u32) -> u32 {
    4u32.saturating_pow(level).min(leaves / 6)
}
