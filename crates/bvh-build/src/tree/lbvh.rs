//! The LBVH builder (linear BVH; Lauterbach et al., 2009), with binned SAH for the top of the tree.
//!
//! - Each reference gets a key: its size class, then the Morton code of its centroid. The class
//!   keeps large references out of the clusters of small ones, whose boxes they would spoil.
//! - The keys are radix sorted: into buckets by their high bits, and then a run of buckets on each
//!   thread.
//! - The sorted keys are cut into clusters. In a cluster, each node splits at the highest bit in
//!   which its Morton codes differ.
//! - The top-down builder joins the clusters, with one cluster to a leaf.

use super::fragment::{Fragment, Position, SubtreeBuffer};
use super::prim_ref::{CHUNK, Extents, PrimRef};
use super::top_down::TopDownBuilder;
use crate::progress::Progress;
use crate::{Error, Method, Settings, parallel};
use bvh_format::Node;
use bvh_format::simd::SimdAabb;
use fearless_simd::{Simd, i32x4, prelude::*};

/// From high bits to low: size class (2 bits), Morton code (30), index of the reference (32).
type Key = u64;

struct SizeClass {
    /// A reference's longest side must exceed this share of the root's longest side.
    min_length: f32,
    /// The most references in a cluster.
    max_cluster: usize,
}

const SIZE_CLASSES: [SizeClass; 4] = [
    SizeClass { min_length: 0.0, max_cluster: 256 },
    SizeClass { min_length: 1.0 / 64.0, max_cluster: 64 },
    SizeClass { min_length: 1.0 / 16.0, max_cluster: 16 },
    SizeClass { min_length: 0.25, max_cluster: 4 },
];
/// The number of a key's high bits that choose its bucket.
const BUCKET_BITS: u32 = 11;
/// The levels that a cluster may have beyond the fewest that hold it.
const SPARE_LEVELS: u32 = 4;
/// The most references in a leaf. Morton order splits smaller sets too poorly to pay for a node.
const MAX_LEAF: u32 = 4;

#[derive(Clone, Copy)]
struct ClusterBuilder<'a, S> {
    simd: S,
    references: &'a [PrimRef],
    /// The settings for one cluster, with its own depth cap and leaf limit.
    settings: Settings,
}

/// Builds the whole tree, or returns `None` if the depth cap leaves too little room.
pub(super) fn build<S: Simd>(
    top_down: TopDownBuilder<'_, S>,
    references: &[PrimRef],
    extents: &Extents,
) -> Result<Option<Fragment>, Error> {
    let TopDownBuilder { simd, settings, progress } = top_down;
    let max_leaf = settings.max_leaf.min(MAX_LEAF);
    let cluster_levels =
        (SIZE_CLASSES[0].max_cluster as u32 / max_leaf).next_power_of_two().ilog2() + SPARE_LEVELS;
    let top_levels = settings.max_depth.saturating_sub(cluster_levels);
    // A typical cluster is a third full, so this is room enough for all but extreme meshes.
    if top_levels < (references.len() / 16).max(1).ilog2() + 1 {
        return Ok(None);
    }
    let builder = ClusterBuilder {
        simd,
        references,
        settings: Settings { max_leaf, max_depth: cluster_levels, ..*settings },
    };
    let chunks =
        parallel::map(references.chunks(CHUNK).zip((0..).step_by(CHUNK)), |(chunk, first)| {
            BucketedKeys::new(&simd.vectorize(
                #[inline(always)]
                || morton_keys(simd, chunk.iter().zip(first..), extents),
            ))
        });
    // A small mesh gets smaller jobs, so that there are still enough for every core.
    let keys_per_job = (references.len() / 128).clamp(CHUNK / 8, CHUNK);
    let jobs = parallel::map(bucket_ranges(&chunks, keys_per_job), |buckets| {
        progress.advance(0)?;
        let mut keys =
            Vec::from_iter(chunks.iter().map(|chunk| chunk.in_buckets(&buckets))).concat();
        radix_sort(&mut keys);
        let clusters = builder.build_clusters(&mut keys);
        progress.advance(keys.len()).map(|()| clusters)
    });
    drop(chunks);
    let clusters = jobs.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
    let (mut boxes, mut fragments): (Vec<_>, Vec<_>) = (0..)
        .zip(clusters)
        .map(|(number, (bounds, fragment))| (bounds.with_primitive(number), Some(fragment)))
        .unzip();

    let settings =
        &Settings { method: Method::Sah, max_leaf: 1, max_depth: top_levels, ..*settings };
    if boxes.len() as u64 > settings.capacity(0) {
        return Ok(None);
    }
    let extents = Extents::of(simd, &boxes);
    let top = TopDownBuilder { simd, settings, progress: &Progress::new(None, 0) }
        .build(&mut boxes, extents)?
        .into_bvh(boxes);
    Ok(attach_clusters(&top.nodes, 0, &mut |slot| fragments[top.order[slot] as usize].take()))
}

/// The top tree from node `at` down, with a cluster in place of each leaf.
fn attach_clusters(
    top: &[Node],
    at: usize,
    cluster: &mut impl FnMut(usize) -> Option<Fragment>,
) -> Option<Fragment> {
    let node = &top[at];
    match node.is_leaf() {
        true => cluster(node.index as usize),
        false => Some(Fragment::inner(
            node.bounds(),
            attach_clusters(top, at + 1, cluster)?,
            attach_clusters(top, node.index as usize, cluster)?,
        )),
    }
}

/// The key of each reference, with Morton codes on a grid of 1024 cells a side over the centroids.
#[inline(always)]
fn morton_keys<'i, S: Simd>(
    simd: S,
    references: impl Iterator<Item = (&'i PrimRef, u32)>,
    extents: &Extents,
) -> Vec<Key> {
    let centroids = &extents.centroids;
    let inverse_size = extents.bounds.inverse_size();
    let origin = -centroids.load(simd).split().0;
    let scale = 1023.9 * centroids.inverse_size();
    let mut keys = Vec::with_capacity(references.size_hint().0);
    for (reference, index) in references {
        // The loop spreads each coordinate's 10 bits to every third bit.
        let mut cell = i32x4::truncate_from((reference.centroid(simd) - origin) * scale) & 1023;
        for (shift, mask) in
            [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)]
        {
            cell = (cell | cell << shift) & mask;
        }
        let [x, y, z] = reference.extent();
        let length = if x > y { x } else { y };
        let length = (if length > z { length } else { z }) * inverse_size;
        let class =
            SIZE_CLASSES[1..].iter().filter(|class| length > class.min_length).count() as u64;
        keys.push(
            class << 62 | ((cell[0] << 2 | cell[1] << 1 | cell[2]) as u64) << 32 | u64::from(index),
        );
    }
    keys
}

/// One chunk's keys, grouped into buckets by their high bits.
struct BucketedKeys {
    keys: Vec<Key>,
    /// Where each bucket starts, and the last one ends.
    starts: Vec<u32>,
}

impl BucketedKeys {
    fn new(keys: &[Key]) -> Self {
        let mut bucketed =
            Self { keys: vec![0; keys.len()], starts: vec![0; (1 << BUCKET_BITS) + 1] };
        radix_pass(keys, &mut bucketed.keys, &mut bucketed.starts[1..], 64 - BUCKET_BITS);
        bucketed
    }

    fn in_buckets(&self, buckets: &std::ops::Range<usize>) -> &[Key] {
        &self.keys[self.starts[buckets.start] as usize..self.starts[buckets.end] as usize]
    }
}

/// Halves the range of buckets until each part has few enough keys for one job. Each part shares a
/// prefix of the key, and so is a subtree of the LBVH.
fn bucket_ranges(chunks: &[BucketedKeys], keys_per_job: usize) -> Vec<std::ops::Range<usize>> {
    let mut jobs = Vec::new();
    let mut pending = Vec::from_iter(Some(0..1 << BUCKET_BITS));
    while let Some(buckets) = pending.pop() {
        match chunks.iter().map(|chunk| chunk.in_buckets(&buckets).len()).sum() {
            0 => {}
            count if count <= keys_per_job || buckets.len() == 1 => jobs.push(buckets),
            _ => pending.extend([
                buckets.start.midpoint(buckets.end)..buckets.end,
                buckets.start..buckets.start.midpoint(buckets.end),
            ]),
        }
    }
    jobs
}

/// A stable pass of a radix sort, on the digit at `shift`. Afterwards `ends` holds the index at
/// which each digit's keys end.
fn radix_pass(from: &[Key], to: &mut [Key], ends: &mut [u32], shift: u32) {
    let mask = ends.len() - 1;
    ends.fill(0);
    from.iter().for_each(|key| ends[(key >> shift) as usize & mask] += 1);
    ends.iter_mut().fold(0, |total, count| total + std::mem::replace(count, total));
    for &key in from {
        let end = &mut ends[(key >> shift) as usize & mask];
        to[*end as usize] = key;
        *end += 1;
    }
}

/// Sorts by size class and Morton code, skipping the high bits that all keys share.
fn radix_sort(keys: &mut Vec<Key>) {
    if keys.len() < 256 {
        return keys.sort_unstable();
    }
    let bits =
        64 - (keys.iter().fold(0, |differ, key| differ | key ^ keys[0]) >> 32).leading_zeros();
    let width = bits.div_ceil(bits.div_ceil(11).max(1)).max(1);
    let mut spare = vec![0; keys.len()];
    let mut ends = vec![0; 1 << width];
    for shift in (32..32 + bits).step_by(width as usize) {
        radix_pass(keys, &mut spare, &mut ends, shift);
        std::mem::swap(keys, &mut spare);
    }
}

/// Where sorted keys split: the number that have a 0 in the highest bit in which their classes or
/// codes differ. Returns `None` if all have the same class and code.
#[inline(always)]
fn morton_split(keys: &[Key]) -> Option<usize> {
    let bit = 1 << (32 + ((keys[0] ^ keys[keys.len() - 1]) >> 32).checked_ilog2()?);
    Some(match keys.len() <= 16 {
        true => keys.iter().filter(|&key| key & bit == 0).count(),
        false => keys.partition_point(|key| key & bit == 0),
    })
}

impl<S: Simd> ClusterBuilder<'_, S> {
    fn reference(&self, key: Key) -> &PrimRef {
        &self.references[key as u32 as usize]
    }

    /// Cuts sorted keys into clusters, and returns the box and the subtree of each.
    fn build_clusters(self, keys: &mut [Key]) -> Vec<(SimdAabb, Fragment)> {
        if keys.len() > 2 * CHUNK {
            let (left, right) = self.split_keys(keys);
            let (mut all, later) =
                parallel::join(|| self.build_clusters(left), || self.build_clusters(right));
            all.extend(later);
            return all;
        }
        let mut subtrees = SubtreeBuffer::with_capacity(keys.len());
        let mut ends = Vec::new();
        self.build_clusters_serial(keys, &mut subtrees, &mut ends);
        let subtrees = subtrees.share();
        let mut from = Position::default();
        let fragment = |(bounds, to)| {
            (bounds, Fragment::subtree(&subtrees, std::mem::replace(&mut from, to), to))
        };
        ends.into_iter().map(fragment).collect()
    }

    /// Appends a subtree for each cluster to `subtrees`, and the cluster's box and end to `ends`.
    fn build_clusters_serial(
        self,
        keys: &mut [Key],
        subtrees: &mut SubtreeBuffer,
        ends: &mut Vec<(SimdAabb, Position)>,
    ) {
        let class = keys[0] >> 62;
        if keys.len() <= SIZE_CLASSES[class as usize].max_cluster
            && keys[keys.len() - 1] >> 62 == class
        {
            return ends.push((self.build_subtree(keys, 0, subtrees), subtrees.end()));
        }
        let (left, right) = self.split_keys(keys);
        self.build_clusters_serial(left, subtrees, ends);
        self.build_clusters_serial(right, subtrees, ends);
    }

    fn split_keys(self, keys: &mut [Key]) -> (&mut [Key], &mut [Key]) {
        let middle =
            morton_split(keys).or_else(|| self.refine_codes(keys)).unwrap_or(keys.len() / 2);
        keys.split_at_mut(middle)
    }

    /// Gives keys that all fell in one cell new Morton codes on a finer grid, and returns where
    /// they now split. Returns `None` if their centroids coincide.
    fn refine_codes(self, old: &mut [Key]) -> Option<usize> {
        let references = || old.iter().map(|&key| (self.reference(key), key as u32));
        let extents = references().fold(Extents::EMPTY, |all, (reference, _)| {
            all.union(self.simd, &Extents::of(self.simd, &[*reference]))
        });
        if extents.centroids.extent() == [0.0; 3] {
            return None;
        }
        let mut new = morton_keys(self.simd, references(), &extents);
        new.iter_mut().for_each(|key| *key = *key << 2 >> 2 | old[0] >> 62 << 62);
        radix_sort(&mut new);
        old.copy_from_slice(&new);
        morton_split(old)
    }

    /// Appends the LBVH of one cluster's `keys`, and returns its box.
    fn build_subtree(&self, keys: &[Key], depth: u32, subtree: &mut SubtreeBuffer) -> SimdAabb {
        let fits =
            |&left: &usize| left.max(keys.len() - left) as u64 <= self.settings.capacity(depth + 1);
        if keys.len() <= self.settings.max_leaf as usize {
            let bounds = keys
                .iter()
                .fold(SimdAabb::EMPTY, |bounds, &key| bounds.union(self.simd, self.reference(key)));
            subtree.push_leaf_unsorted(
                bounds.aabb(),
                keys.iter().map(|&key| self.reference(key).primitive()),
            );
            return bounds;
        }
        let (left, right) =
            keys.split_at(morton_split(keys).filter(fits).unwrap_or(keys.len() / 2));
        let parent = subtree.push_inner(SimdAabb::EMPTY.aabb());
        let left = self.build_subtree(left, depth + 1, subtree);
        subtree.start_right_child(parent);
        let bounds = left.union(self.simd, &self.build_subtree(right, depth + 1, subtree));
        subtree.set_bounds(parent, bounds.aabb());
        bounds
    }
}
