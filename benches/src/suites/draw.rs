//! Sorting draws, on one thread.
//!
//! Each workload is timed as the sort alone, and again as `-frame` with the calls that fill or change
//! the list; for the peers, with making the keys. voracious and
//! radsort allocate as they sort, since they cannot be lent memory. We keep ours between frames.

use super::Run;
use crate::report::{Report, Table};
use crate::timing::{interleaved, seconds};
use anyhow::{Result, ensure};
use boxwood::draw::{Draw, DrawList, Handle, Layout, RetainedList, Sorted, View};
use fastrand::Rng;
use voracious_radix_sort::{RadixSort, Radixable};

const LAYOUTS: [Layout; 2] = [Layout::OPAQUE, Layout::TRANSPARENT];
const CONTENDERS: [&str; 4] = ["boxwood", "std", "voracious", "radsort"];

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let mut table = Table::new("draw", "us");
    for &count in &[2000, 100_000, 1_000_000][..if run.quick { 1 } else { 3 }] {
        for workload in ["scratch", "changed", "drift"] {
            let mut frames = Frames::new(count)?;
            let rounds = run.rounds((2_000_000 / count as usize).clamp(11, 501));
            for (suffix, with_calls) in [("", false), ("-frame", true)] {
                let medians = interleaved(CONTENDERS.len(), rounds, |contender| {
                    let [calls, sort] = match contender {
                        0 => frames.advance(workload)?,
                        _ => frames.peer(CONTENDERS[contender])?,
                    };
                    Ok(if with_calls { calls + sort } else { sort })
                })?;
                for (contender, median) in CONTENDERS.iter().zip(medians) {
                    table.add(
                        &count.to_string(),
                        &format!("{workload}{suffix}"),
                        contender,
                        median * 1e6,
                    );
                }
            }
        }
    }
    table.print("x std from scratch", |workload| {
        (if workload.ends_with("-frame") { "scratch-frame" } else { "scratch" }, "std")
    });
    report.add(table);
    Ok(())
}

/// A sort key and its draw's index, as the peers sort them. Packing makes the peers faster.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Pair {
    key: u64,
    index: u32,
}

impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl PartialOrd for Pair {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.key().partial_cmp(&other.key())
    }
}

impl Radixable<u64> for Pair {
    type Key = u64;

    #[inline]
    fn key(&self) -> u64 {
        self.key
    }
}

/// A scene whose draws change every frame, so that the branch predictor cannot learn them.
struct Frames {
    rng: Rng,
    draws: Vec<Draw>,
    list: DrawList,
    retained: (RetainedList, View, Vec<Handle>),
    /// Our last result, which each peer must match.
    sorted_keys: Vec<u64>,
    /// Each pass's keys, as the peers sort them.
    pairs: [Vec<Pair>; 2],
}

impl Frames {
    fn new(count: u32) -> Result<Self> {
        let mut rng = Rng::with_seed(1);
        let mut retained = RetainedList::new();
        let draws: Vec<_> = (0..count).map(|object| realistic(&mut rng, object, count)).collect();
        let view = retained.add_view(LAYOUTS);
        let handles =
            draws.iter().map(|draw| retained.insert(view, *draw)).collect::<Result<_, _>>()?;
        let list = DrawList::new(LAYOUTS);
        let retained = (retained, view, handles);
        Ok(Self { rng, draws, list, retained, sorted_keys: Vec::new(), pairs: Default::default() })
    }

    /// Makes the next frame, and times our calls that describe it, and our sort.
    fn advance(&mut self, workload: &str) -> Result<[f64; 2]> {
        let Self { rng, draws, list, retained: (retained, view, handles), .. } = self;
        let count = draws.len() as u32;
        let calls = match workload {
            "scratch" => {
                draws.iter_mut().for_each(|draw| *draw = realistic(rng, draw.object, count));
                seconds(|| {
                    list.clear();
                    Ok(draws.iter().try_for_each(|draw| list.push(*draw).map(drop))?)
                })?
            }
            "changed" => {
                let objects = Vec::from_iter((0..count / 100).map(|_| rng.usize(..count as usize)));
                objects.iter().for_each(|&at| draws[at] = realistic(rng, at as u32, count));
                seconds(|| {
                    Ok(objects
                        .iter()
                        .try_for_each(|&at| retained.set(handles[at], *view, draws[at]))?)
                })?
            }
            _ => {
                draws.iter_mut().for_each(|draw| draw.depth *= 0.99 + 0.02 * rng.f32());
                let mut all = draws.iter().zip(&*handles);
                seconds(|| {
                    Ok(all.try_for_each(|(draw, handle)| {
                        retained.set_depth(*handle, *view, draw.depth)
                    })?)
                })?
            }
        };
        let mut sorted: Option<Sorted<'_>> = None;
        let time = seconds(|| {
            Ok(sorted.insert(if workload == "scratch" {
                list.sort()
            } else {
                retained.sort().view(*view)
            }))
        })?;
        self.sorted_keys.clear();
        self.sorted_keys.extend(sorted.iter().flat_map(Sorted::iter).flat_map(key));
        Ok([calls, time])
    }

    /// Times making the same keys for a peer, and its sort. Like Boxwood, the peer sorts each pass separately.
    fn peer(&mut self, name: &str) -> Result<[f64; 2]> {
        let calls = seconds(|| {
            self.pairs.iter_mut().for_each(Vec::clear);
            for draw in &self.draws {
                self.pairs[draw.pass as usize].push(Pair { key: key(draw)?, index: draw.object });
            }
            Ok(())
        })?;
        let time = seconds(|| {
            for pairs in &mut self.pairs {
                match name {
                    "std" => pairs.sort_unstable_by_key(Pair::key),
                    "voracious" => pairs.voracious_sort(),
                    _ => radsort::sort_by_key(pairs, Pair::key),
                }
            }
            Ok(())
        })?;
        ensure!(
            self.pairs.iter().flatten().map(Pair::key).eq(self.sorted_keys.iter().copied()),
            "{name} disagrees with boxwood"
        );
        Ok([calls, time])
    }
}

fn key(draw: &Draw) -> Result<u64, boxwood::draw::Error> {
    LAYOUTS[draw.pass as usize].key(draw)
}

/// A scene has more materials and meshes as it grows, and some are far commoner than others.
/// A material has one pipeline, and a tenth of the draws are transparent.
fn realistic(rng: &mut Rng, object: u32, count: u32) -> Draw {
    let materials = count.isqrt() * 9 / 8;
    let mut skewed = |limit: u32| (rng.f32().powi(2) * limit as f32) as u32;
    let material = skewed(materials);
    let mesh = skewed(4 * materials);
    let draw = Draw::new(material % (materials.isqrt() + 3), material, mesh, object);
    draw.in_pass(object.is_multiple_of(10).into()).at_depth(0.5 + 500.0 * rng.f32())
}
