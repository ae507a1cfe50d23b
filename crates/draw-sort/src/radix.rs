//! A stable least-significant-digit (LSD) radix sort, for keys in which most bits never vary.
//!
//! The bits that do vary are packed together and share one word with the key's index. That
//! halves both the number of passes and the bytes that each one moves. Keys that would not fit the
//! cache are first split by their highest bits, and each part is then sorted on its own.

use crate::pass::make_room;
use alloc::vec::Vec;

/// Below this many keys, a comparison sort is faster.
const MIN_RADIX_KEYS: usize = 96;
/// The widest digit. Its histogram, and a cache line for each bucket, stay in the L2 cache.
const MAX_DIGIT_BITS: u32 = 12;
/// More keys than this are split before they are sorted, since their words would not stay in the L2 cache.
const MAX_CACHED_KEYS: usize = 200_000;
/// The bits that such a split takes. With few buckets, the processor can prefetch for each.
const SPLIT_BITS: u32 = 5;
/// The digits that one reading of the words counts.
const HISTOGRAMS: usize = 4;

type Histogram = [u32; 1 << MAX_DIGIT_BITS];

/// Scratch memory, reused from one sort to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sorter {
    words: [Vec<u64>; 2],
    counts: Vec<Histogram>,
}

impl Sorter {
    /// Makes sure that sorting this many keys will not allocate.
    pub(crate) fn reserve(&mut self, keys: usize) {
        self.words.iter_mut().for_each(|words| make_room(words, keys));
        self.counts.resize(HISTOGRAMS, [0; _]);
    }

    /// Fills `order` with the indices of `keys`, by rising key and then index.
    pub(crate) fn sort(&mut self, keys: &[u64], order: &mut Vec<u32>) {
        order.resize(keys.len(), 0);
        let varying = keys.iter().fold(0, |varying, key| varying | key ^ keys[0]);
        if keys.len() < MIN_RADIX_KEYS || varying == 0 {
            (0..).zip(order.iter_mut()).for_each(|(index, place)| *place = index);
            return comparison_sort(keys, order);
        }

        let index_bits = bit_length(keys.len() as u64 - 1);
        let packer = BitPacker::new(varying);
        // Low bits that do not fit beside the index are dropped. A comparison sort then breaks the ties.
        let dropped = packer.bits.saturating_sub(64 - index_bits);
        let [words, spare] = &mut self.words;
        words.clear();
        words.extend(
            keys.iter()
                .zip(0..)
                .map(|(&key, index)| packer.apply(key) >> dropped << index_bits | index),
        );
        spare.resize(spare.len().max(words.len()), 0);
        WordSorter { counts: &mut self.counts, index_bits }.sort(
            words,
            spare,
            packer.bits - dropped,
            order,
        );

        if dropped > 0 {
            let kept = |index: &u32| packer.apply(keys[*index as usize]) >> dropped;
            order
                .chunk_by_mut(|a, b| kept(a) == kept(b))
                .for_each(|ties| comparison_sort(keys, ties));
        }
    }
}

/// Sorts words that hold a packed key above an index.
struct WordSorter<'a> {
    counts: &'a mut [Histogram],
    index_bits: u32,
}

impl WordSorter<'_> {
    /// Writes the indices of `words` to `order`, by the lowest `key_bits` of their keys. The higher bits must all be equal.
    fn sort(&mut self, words: &mut [u64], spare: &mut [u64], key_bits: u32, order: &mut [u32]) {
        let spare = &mut spare[..words.len()];
        if words.len() < MIN_RADIX_KEYS {
            words.sort_unstable();
            let indices = words.iter().map(|word| (word & self.index_mask()) as u32);
            order.iter_mut().zip(indices).for_each(|(place, index)| *place = index);
        } else if words.len() > MAX_CACHED_KEYS && key_bits > MAX_DIGIT_BITS {
            self.split_and_sort(words, spare, key_bits - SPLIT_BITS, order);
        } else {
            self.sort_by_digits(words, spare, key_bits, order);
        }
    }

    /// Splits the words by the [`SPLIT_BITS`] above `low_bits`, and sorts each part.
    fn split_and_sort(
        &mut self,
        words: &mut [u64],
        spare: &mut [u64],
        low_bits: u32,
        order: &mut [u32],
    ) {
        let shift = self.index_bits + low_bits;
        let mut offsets = [0; 1 << SPLIT_BITS];
        words.iter().for_each(|&word| offsets[digit(word, shift, SPLIT_BITS)] += 1);
        exclusive_prefix_sum(&mut offsets);
        let place = |word| post_increment(&mut offsets[digit(word, shift, SPLIT_BITS)]);
        in_batches(words, place, |word, place| spare[place] = word);
        let mut start = 0;
        for end in offsets.map(|end| end as usize) {
            self.sort(&mut spare[start..end], words, low_bits, &mut order[start..end]);
            start = end;
        }
    }

    /// One pass for each digit, the lowest first.
    fn sort_by_digits<'w>(
        &mut self,
        mut from: &'w mut [u64],
        mut to: &'w mut [u64],
        key_bits: u32,
        order: &mut [u32],
    ) {
        let passes = key_bits.div_ceil((bit_length(from.len() as u64 - 1) - 1).min(MAX_DIGIT_BITS));
        let width = key_bits.div_ceil(passes);
        let index_mask = self.index_mask();
        for pass in 0..passes {
            let shift = self.index_bits + pass * width;
            let histogram = pass as usize % HISTOGRAMS;
            match passes - pass {
                _ if histogram != 0 => {}
                1 => self.count::<1>(from, shift, width),
                2 => self.count::<2>(from, shift, width),
                3 => self.count::<3>(from, shift, width),
                _ => self.count::<HISTOGRAMS>(from, shift, width),
            }
            let offsets = &mut self.counts[histogram];
            exclusive_prefix_sum(&mut offsets[..1 << width]);
            let place = |word| post_increment(&mut offsets[digit(word, shift, width)]);
            if pass + 1 < passes {
                in_batches(from, place, |word, place| to[place] = word);
                core::mem::swap(&mut from, &mut to);
            } else {
                in_batches(from, place, |word, place| order[place] = (word & index_mask) as u32);
            }
        }
    }

    /// Fills a histogram for each of the `N` digits from `shift` up.
    fn count<const N: usize>(&mut self, words: &[u64], shift: u32, width: u32) {
        let histograms = &mut self.counts[..N];
        histograms.iter_mut().for_each(|counts| counts[..1 << width].fill(0));
        for word in words {
            let mut rest = word >> shift;
            for counts in &mut *histograms {
                counts[digit(rest, 0, width)] += 1;
                rest >>= width;
            }
        }
    }

    fn index_mask(&self) -> u64 {
        (1 << self.index_bits) - 1
    }
}

/// The second mask spares a histogram its bounds check.
#[inline(always)]
fn digit(word: u64, shift: u32, width: u32) -> usize {
    (word >> shift) as usize & ((1 << width) - 1) & ((1 << MAX_DIGIT_BITS) - 1)
}

/// Finds the destinations of eight words before it stores any, so that no load waits behind a store
/// whose address is not yet known.
#[inline(always)]
fn in_batches(
    words: &[u64],
    mut place: impl FnMut(u64) -> usize,
    mut store: impl FnMut(u64, usize),
) {
    let (batches, rest) = words.as_chunks::<8>();
    for batch in batches {
        let mut places = [0; 8];
        places.iter_mut().zip(batch).for_each(|(own, &word)| *own = place(word));
        batch.iter().zip(places).for_each(|(&word, place)| store(word, place));
    }
    rest.iter().for_each(|&word| store(word, place(word)));
}

fn comparison_sort(keys: &[u64], indices: &mut [u32]) {
    indices
        .sort_unstable_by_key(|&index| u128::from(keys[index as usize]) << 32 | u128::from(index));
}

/// An exclusive prefix sum, which turns each bucket's count into the offset of its first word.
fn exclusive_prefix_sum(counts: &mut [u32]) {
    counts.iter_mut().fold(0, |total, count| total + core::mem::replace(count, total));
}

#[inline]
fn post_increment(place: &mut u32) -> usize {
    core::mem::replace(place, *place + 1) as usize
}

fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// Packs the bits that vary, like x86's `pext`, but in at most four runs: only the widest gaps
/// between those bits are closed.
struct BitPacker {
    /// Each run of bits that is kept, and how far down it moves.
    runs: [(u64, u32); 4],
    /// The width of the result.
    bits: u32,
}

impl BitPacker {
    fn new(mut varying: u64) -> Self {
        // Fill ever wider gaps, until few enough runs are left.
        let mut gap = 1;
        while (varying & !(varying << 1)).count_ones() > 4 {
            gap += 1;
            let ends = varying & varying >> gap;
            varying |= (0..gap).fold(0, |filled, step| filled | ends << step);
        }
        let mut bits = 0;
        let runs = [(); 4].map(|()| {
            let lowest = varying & varying.wrapping_neg();
            let run = varying & !varying.wrapping_add(lowest);
            let shift = if run == 0 { 0 } else { run.trailing_zeros() - bits };
            varying ^= run;
            bits += run.count_ones();
            (run, shift)
        });
        Self { runs, bits }
    }

    #[inline]
    fn apply(&self, key: u64) -> u64 {
        self.runs.iter().fold(0, |packed, (run, shift)| packed | (key & run) >> shift)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bits_may_vary() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut sorter = Sorter::default();
        let mut order = Vec::new();
        for round in 0..600 {
            let mask = (0..round % 6).fold(u64::MAX, |mask, _| mask & rng.u64(..)) >> rng.u32(..64)
                << rng.u32(..8);
            let fixed = rng.u64(..);
            let is_split = round % 41 == 0;
            let length = rng.usize(..1 << (round % 14)) + usize::from(is_split) * MAX_CACHED_KEYS;
            // Few distinct high halves, so that the low ones must settle ties.
            let highs: Vec<u64> = (0..1 << rng.u8(..12)).map(|_| rng.u64(..) << 20).collect();
            let key = |_| fixed ^ mask & (highs[rng.usize(..highs.len())] | rng.u64(..1 << 20));
            let keys: Vec<u64> = (0..length).map(key).collect();
            sorter.reserve(length);
            sorter.sort(&keys, &mut order);
            let mut expected: Vec<u32> = (0..length as u32).collect();
            expected.sort_by_key(|&index| keys[index as usize]);
            assert_eq!(order, expected, "round {round}");
        }
    }
}
