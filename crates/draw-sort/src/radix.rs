//! A stable radix sort, for keys in which most bits never vary.
//!
//! The bits that do vary are squeezed together and share one word with the key's index. That
//! halves both the number of passes and the bytes that each one moves.

use crate::pass::make_room;
use alloc::vec::Vec;

/// Below this many keys, counting digits costs more than comparing.
const FEW: usize = 96;
/// The widest digit. Its counts, and a cache line for each, stay in the second-level cache.
const MAX_DIGIT: u32 = 12;

type Counts = [u32; 1 << MAX_DIGIT];

/// The memory that sorting needs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sorter {
    words: [Vec<u64>; 2],
    counts: Vec<Counts>,
}

impl Sorter {
    /// Makes sure that sorting this many keys will not allocate.
    pub(crate) fn reserve(&mut self, keys: usize) {
        self.words.iter_mut().for_each(|words| make_room(words, keys));
        self.counts.resize(2, [0; _]);
    }

    /// Fills `order` with the indices of `keys`, by rising key and then index.
    pub(crate) fn sort(&mut self, keys: &[u64], order: &mut Vec<u32>) {
        order.resize(keys.len(), 0);
        let varying = keys.iter().fold(0, |varying, key| varying | key ^ keys[0]);
        if keys.len() < FEW || varying == 0 {
            (0..).zip(order.iter_mut()).for_each(|(index, place)| *place = index);
            return compare(keys, order);
        }

        let index_bits = bit_length(keys.len() as u64 - 1);
        let squeeze = Squeeze::new(varying);
        let dropped = squeeze.bits.saturating_sub(64 - index_bits);
        let words = &mut self.words[0];
        words.clear();
        words.extend(
            keys.iter()
                .zip(0..)
                .map(|(&key, index)| squeeze.apply(key) >> dropped << index_bits | index),
        );
        self.by_digits(index_bits, squeeze.bits - dropped, order);

        if dropped > 0 {
            let kept = |index: &u32| squeeze.apply(keys[*index as usize]) >> dropped;
            order.chunk_by_mut(|a, b| kept(a) == kept(b)).for_each(|ties| compare(keys, ties));
        }
    }

    /// Sorts the words by the `key_bits` above their indices, lowest digit first.
    fn by_digits(&mut self, index_bits: u32, key_bits: u32, order: &mut [u32]) {
        let passes = key_bits.div_ceil((index_bits - 1).min(MAX_DIGIT));
        let width = key_bits.div_ceil(passes);
        let digit = |word: u64, shift: u32| {
            (word >> shift) as usize & ((1 << width) - 1) & ((1 << MAX_DIGIT) - 1)
        };
        let ([from, to], [places, counts]) = (&mut self.words, &mut self.counts[..]) else {
            return;
        };
        let (mut from, mut to, mut places, mut counts) = (from, to, places, counts);
        to.resize(from.len(), 0);

        places[..1 << width].fill(0);
        in_batches(from, |word| places[digit(word, index_bits)] += 1, |_, ()| ());
        let last = index_bits + (passes - 1) * width;
        for shift in (index_bits..last).step_by(width as usize) {
            accumulate(&mut places[..1 << width]);
            counts[..1 << width].fill(0);
            let target = &mut to[..];
            let place = |word| {
                counts[digit(word, shift + width)] += 1;
                take(&mut places[digit(word, shift)])
            };
            in_batches(from, place, |word, place| target[place] = word);
            (from, to, places, counts) = (to, from, counts, places);
        }
        accumulate(&mut places[..1 << width]);
        let place = |word| take(&mut places[digit(word, last)]);
        in_batches(from, place, |word, place| {
            order[place] = (word & ((1 << index_bits) - 1)) as u32
        });
    }
}

/// Finds the places of several words before it stores any, so that no load waits behind a store
/// whose address is not yet known.
#[inline(always)]
fn in_batches<T>(words: &[u64], mut place: impl FnMut(u64) -> T, mut store: impl FnMut(u64, T)) {
    let (batches, rest) = words.as_chunks();
    for &[a, b, c, d] in batches {
        for (word, place) in [(a, place(a)), (b, place(b)), (c, place(c)), (d, place(d))] {
            store(word, place);
        }
    }
    rest.iter().for_each(|&word| store(word, place(word)));
}

fn compare(keys: &[u64], indices: &mut [u32]) {
    indices
        .sort_unstable_by_key(|&index| u128::from(keys[index as usize]) << 32 | u128::from(index));
}

/// Turns each digit's count into the place where its first word goes.
fn accumulate(counts: &mut [u32]) {
    counts.iter_mut().fold(0, |total, count| total + core::mem::replace(count, total));
}

#[inline]
fn take(place: &mut u32) -> usize {
    core::mem::replace(place, *place + 1) as usize
}

fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// Closes the widest gaps between the bits that vary.
struct Squeeze {
    /// Each run of bits that is kept, and how far down it moves.
    runs: [(u64, u32); 4],
    /// The width of the result.
    bits: u32,
}

impl Squeeze {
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
            let drop = if run == 0 { 0 } else { run.trailing_zeros() - bits };
            (varying, bits) = (varying ^ run, bits + run.count_ones());
            (run, drop)
        });
        Self { runs, bits }
    }

    #[inline]
    fn apply(&self, key: u64) -> u64 {
        self.runs.iter().fold(0, |squeezed, (run, drop)| squeezed | (key & run) >> drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bits_may_vary() {
        let (mut rng, mut sorter, mut order) =
            (fastrand::Rng::with_seed(1), Sorter::default(), Vec::new());
        for round in 0..600 {
            let mask = (0..round % 6).fold(u64::MAX, |mask, _| mask & rng.u64(..)) >> rng.u32(..64)
                << rng.u32(..8);
            let (fixed, length) = (rng.u64(..), rng.usize(..1 << (round % 14)));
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
