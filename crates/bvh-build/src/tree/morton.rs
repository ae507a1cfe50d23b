//! The fast builder: clusters along a Morton curve, joined by the surface area heuristic.
//!
//! Within a cluster, a node is divided where its codes first differ (Lauterbach et al., 2009).
//! Large items are kept out of the clusters of small ones, whose boxes they would spoil.

use super::item::{CHUNK, Extents, Item, Span};
use super::pieces::{Piece, Subtree};
use super::top_down::TopDown;
use crate::progress::Progress;
use crate::{Error, Method, Settings, parallel};
use bvh_format::Node;
use fearless_simd::{Simd, i32x4, prelude::*};

/// A size class in 2 bits, a Morton code in 30, and an item's index in 32.
type Key = u64;

/// By size class: the least length, as a share of the scene's, and the most items in a cluster.
const CLASSES: [(f32, usize); 4] = [(0.0, 256), (1.0 / 64.0, 64), (1.0 / 16.0, 16), (0.25, 4)];
/// Keys are dealt out to jobs by this many of their high bits.
const BUCKET_BITS: u32 = 11;
/// The levels that a cluster may have beyond the fewest that hold it.
const SPARE_LEVELS: u32 = 4;
/// Morton order tells a few neighbours apart too poorly to be worth a node.
const LEAF: u32 = 4;

#[derive(Clone, Copy)]
struct Morton<'a, S> {
    simd: S,
    items: &'a [Item],
    /// Those for one cluster.
    settings: Settings,
}

/// Returns `None` if the depth cap leaves too little room.
pub(super) fn build<S: Simd>(
    top_down: TopDown<'_, S>,
    items: &[Item],
    extents: &Extents,
) -> Result<Option<Piece>, Error> {
    let TopDown { simd, settings, progress } = top_down;
    let max_leaf = settings.max_leaf.min(LEAF);
    let levels = (CLASSES[0].1 as u32 / max_leaf).next_power_of_two().ilog2() + SPARE_LEVELS;
    let top_levels = settings.max_depth.saturating_sub(levels);
    // A fair cluster is a third full, so this is room enough unless the mesh is freakish.
    if top_levels < (items.len() / 16).max(1).ilog2() + 1 {
        return Ok(None);
    }
    let morton =
        Morton { simd, items, settings: Settings { max_leaf, max_depth: levels, ..*settings } };
    let chunks = parallel::map(items.chunks(CHUNK).zip((0..).step_by(CHUNK)), |(chunk, first)| {
        Dealt::new(&simd.vectorize(
            #[inline(always)]
            || keys(simd, chunk.iter().zip(first..), extents),
        ))
    });
    let jobs = parallel::map(jobs(&chunks), |buckets| {
        progress.advance(0)?;
        let mut keys = Vec::from_iter(chunks.iter().map(|chunk| chunk.run(&buckets))).concat();
        sort(&mut keys);
        let clusters = morton.clusters(&mut keys);
        progress.advance(keys.len()).map(|()| clusters)
    });
    drop(chunks);
    let clusters = jobs.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
    let (mut boxes, mut pieces): (Vec<_>, Vec<_>) = (0..)
        .zip(clusters)
        .map(|(number, (span, piece))| (span.numbered(number), Some(piece)))
        .unzip();

    let settings =
        &Settings { method: Method::Sah, max_leaf: 1, max_depth: top_levels, ..*settings };
    if boxes.len() as u64 > settings.capacity(0) {
        return Ok(None);
    }
    let extents = Extents::of(simd, &boxes);
    let top = TopDown { simd, settings, progress: &Progress::new(None, 0) }
        .build(&mut boxes, extents)?
        .join(boxes);
    Ok(graft(&top.nodes, 0, &mut |slot| pieces[top.order[slot] as usize].take()))
}

/// The top tree from `at` down, with a cluster in place of each leaf.
fn graft(
    top: &[Node],
    at: usize,
    cluster: &mut impl FnMut(usize) -> Option<Piece>,
) -> Option<Piece> {
    let node = &top[at];
    match node.is_leaf() {
        true => cluster(node.index as usize),
        false => Some(Piece::fork(
            node.bounds(),
            graft(top, at + 1, cluster)?,
            graft(top, node.index as usize, cluster)?,
        )),
    }
}

#[inline(always)]
fn keys<'i, S: Simd>(
    simd: S,
    items: impl Iterator<Item = (&'i Item, u32)>,
    extents: &Extents,
) -> Vec<Key> {
    let (centroids, unit) = (&extents.centroids, extents.bounds.unit());
    let (origin, scale) = (-centroids.load(simd).split().0, 1023.9 * centroids.unit());
    let mut keys = Vec::with_capacity(items.size_hint().0);
    for (item, index) in items {
        let mut cell = i32x4::truncate_from((item.centroid(simd) - origin) * scale) & 1023;
        for (shift, mask) in
            [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)]
        {
            cell = (cell | cell << shift) & mask;
        }
        let [x, y, z] = item.extent();
        let length = if x > y { x } else { y };
        let length = (if length > z { length } else { z }) * unit;
        let class = CLASSES[1..].iter().filter(|(least, _)| length > *least).count() as u64;
        keys.push(
            class << 62 | ((cell[0] << 2 | cell[1] << 1 | cell[2]) as u64) << 32 | u64::from(index),
        );
    }
    keys
}

/// One chunk's keys, grouped by their high bits.
struct Dealt {
    keys: Vec<Key>,
    /// Where each bucket starts, and the last one ends.
    starts: Vec<u32>,
}

impl Dealt {
    fn new(keys: &[Key]) -> Self {
        let mut dealt = Self { keys: vec![0; keys.len()], starts: vec![0; (1 << BUCKET_BITS) + 1] };
        deal(keys, &mut dealt.keys, &mut dealt.starts[1..], 64 - BUCKET_BITS);
        dealt
    }

    fn run(&self, buckets: &std::ops::Range<usize>) -> &[Key] {
        &self.keys[self.starts[buckets.start] as usize..self.starts[buckets.end] as usize]
    }
}

/// Halves the range of buckets until each part has few enough keys for one job. Each part is then
/// a subtree of the curve.
fn jobs(chunks: &[Dealt]) -> Vec<std::ops::Range<usize>> {
    let (mut jobs, mut pending) = (Vec::new(), Vec::from_iter(Some(0..1 << BUCKET_BITS)));
    while let Some(buckets) = pending.pop() {
        match chunks.iter().map(|chunk| chunk.run(&buckets).len()).sum() {
            0 => {}
            count if count <= CHUNK || buckets.len() == 1 => jobs.push(buckets),
            _ => pending.extend([
                buckets.start.midpoint(buckets.end)..buckets.end,
                buckets.start..buckets.start.midpoint(buckets.end),
            ]),
        }
    }
    jobs
}

/// A stable pass of a radix sort, on the digit at `shift`. It leaves where each digit's keys end.
fn deal(from: &[Key], to: &mut [Key], ends: &mut [u32], shift: u32) {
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

/// Sorts by class and code.
fn sort(keys: &mut Vec<Key>) {
    if keys.len() < 256 {
        return keys.sort_unstable();
    }
    let bits =
        64 - (keys.iter().fold(0, |differ, key| differ | key ^ keys[0]) >> 32).leading_zeros();
    let width = bits.div_ceil(bits.div_ceil(11).max(1)).max(1);
    let (mut spare, mut ends) = (vec![0; keys.len()], vec![0; 1 << width]);
    for shift in (32..32 + bits).step_by(width as usize) {
        deal(keys, &mut spare, &mut ends, shift);
        std::mem::swap(keys, &mut spare);
    }
}

/// The number of keys before the first bit in which their codes differ.
#[inline(always)]
fn first_difference(keys: &[Key]) -> Option<usize> {
    let bit = 1 << (32 + ((keys[0] ^ keys[keys.len() - 1]) >> 32).checked_ilog2()?);
    Some(match keys.len() <= 16 {
        true => keys.iter().filter(|&key| key & bit == 0).count(),
        false => keys.partition_point(|key| key & bit == 0),
    })
}

impl<S: Simd> Morton<'_, S> {
    fn item(&self, key: Key) -> &Item {
        &self.items[key as u32 as usize]
    }

    /// Cuts sorted keys into clusters, and builds each.
    fn clusters(self, keys: &mut [Key]) -> Vec<(Span, Piece)> {
        if keys.len() > 2 * CHUNK {
            let (left, right) = self.divide(keys);
            let (mut all, later) = parallel::join(|| self.clusters(left), || self.clusters(right));
            all.extend(later);
            return all;
        }
        let (mut subtrees, mut ends) = (Subtree::with_capacity(keys.len()), Vec::new());
        self.cut(keys, &mut subtrees, &mut ends);
        let (subtrees, mut from) = (subtrees.share(), [0, 0]);
        let piece =
            |(span, to)| (span, Piece::run(&subtrees, std::mem::replace(&mut from, to), to));
        ends.into_iter().map(piece).collect()
    }

    /// Appends a subtree for each cluster, and notes its box and its end.
    fn cut(self, keys: &mut [Key], subtrees: &mut Subtree, ends: &mut Vec<(Span, [usize; 2])>) {
        let class = keys[0] >> 62;
        if keys.len() <= CLASSES[class as usize].1 && keys[keys.len() - 1] >> 62 == class {
            return ends.push((self.grow(keys, 0, subtrees), subtrees.end()));
        }
        let (left, right) = self.divide(keys);
        self.cut(left, subtrees, ends);
        self.cut(right, subtrees, ends);
    }

    fn divide(self, keys: &mut [Key]) -> (&mut [Key], &mut [Key]) {
        let middle = first_difference(keys).or_else(|| self.refine(keys)).unwrap_or(keys.len() / 2);
        keys.split_at_mut(middle)
    }

    /// Gives keys that all fell in one cell new codes within it, if their centroids differ at all.
    fn refine(self, old: &mut [Key]) -> Option<usize> {
        let items = || old.iter().map(|&key| (self.item(key), key as u32));
        let extents = items().fold(Extents::EMPTY, |all, (item, _)| {
            all.union(self.simd, &Extents::of(self.simd, &[*item]))
        });
        if extents.centroids.extent() == [0.0; 3] {
            return None;
        }
        let mut new = keys(self.simd, items(), &extents);
        new.iter_mut().for_each(|key| *key = *key << 2 >> 2 | old[0] >> 62 << 62);
        sort(&mut new);
        old.copy_from_slice(&new);
        first_difference(old)
    }

    /// Appends the subtree of `keys`, and returns its box.
    fn grow(&self, keys: &[Key], depth: u32, subtree: &mut Subtree) -> Span {
        let fits =
            |&left: &usize| left.max(keys.len() - left) as u64 <= self.settings.capacity(depth + 1);
        if keys.len() <= self.settings.max_leaf as usize {
            let span =
                keys.iter().fold(Span::EMPTY, |span, &key| span.union(self.simd, self.item(key)));
            subtree
                .push_leaf_unsorted(span.aabb(), keys.iter().map(|&key| self.item(key).number()));
            return span;
        }
        let (left, right) =
            keys.split_at(first_difference(keys).filter(fits).unwrap_or(keys.len() / 2));
        let parent = subtree.push_inner(Span::EMPTY.aabb());
        let left = self.grow(left, depth + 1, subtree);
        subtree.start_right_child(parent);
        let span = left.union(self.simd, &self.grow(right, depth + 1, subtree));
        subtree.set_bounds(parent, span.aabb());
        span
    }
}
