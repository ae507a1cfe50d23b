//! Inside tests, by the generalized winding number. `bvh_format::solid` describes the method, and
//! prepares the meshes. `shaders/wgsl/points/inside.wgsl` does the same sums on the GPU.

mod crossings;
mod probe;
mod solid_angle;

use crate::scene::Placed;
use crate::tracer::{CpuTracer, answer_each};
use bvh_format::Aabb;
use bvh_format::solid::{FaceFlags, SolidNode, Solids, Topology};
use crossings::Crossings;
use glam::{Vec3, Vec3A};
use probe::Probe;
use solid_angle::{Estimate, Metric};

/// A half, and enough more that rounding puts nothing inside a flat sheet.
const THRESHOLD: f32 = 0.5 + 1.0 / 8192.0;
/// What each node's reach is multiplied by, in each try at deciding a point.
const REACH_SCALES: [f32; 3] = [1.0, 2.25, 8.0];

impl CpuTracer<'_> {
    /// Whether a point is inside any solid, even one with holes, seams, or faces that are doubled or flipped.
    ///
    /// It is where the winding number is beyond a half, of either sign. Each closed object is judged on its own, and
    /// the open ones are summed. Nothing outside the scene's box is inside, and a point within rounding of a
    /// surface may go either way. The first call repairs the meshes, for this tracer and its clones.
    pub fn is_inside(&self, point: impl Into<[f32; 3]>) -> bool {
        self.is_inside_for(point.into(), self.mask)
    }

    /// The objects that `point` is inside of, in rising order. There are some exactly where it [is inside](Self::is_inside).
    ///
    /// If open objects enclose it only together, these are the fewest that do.
    pub fn instances_around(&self, point: impl Into<[f32; 3]>) -> Vec<u32> {
        let point = point.into();
        let Some(winding) = self.decide(point, self.mask, Detail::Closed) else {
            return Vec::new();
        };
        let mut instances = winding.closed_instances;
        if winding.open.value.abs() > THRESHOLD {
            let shares = |detail| self.wind(point, self.mask, REACH_SCALES[0], detail).shares;
            let sign = winding.open.value.signum();
            let mut open = greatest_shares(shares(Detail::NearObjects), sign);
            if open.first().is_none_or(|&(_, share)| share <= THRESHOLD) {
                open = greatest_shares(shares(Detail::AllObjects), sign);
            }
            let mut sum = 0.0;
            for (instance, share) in open {
                if sum > THRESHOLD && share <= THRESHOLD {
                    break;
                }
                instances.push(instance);
                sum += share;
            }
        }
        instances.sort_unstable();
        instances
    }

    /// How many times all the objects wrap around a point: 1 in a solid, 0 outside, 2 where two overlap, and
    /// a fraction near a hole. A solid that is inside out gives -1. It is NaN for a point that is not finite.
    ///
    /// For closed objects it is exact. Far holes are summed by a series, to about 0.02.
    pub fn winding_number(&self, point: impl Into<[f32; 3]>) -> f32 {
        let point = point.into();
        if !Vec3::from(point).is_finite() {
            return f32::NAN;
        }
        let winding = self.wind(point, self.mask, REACH_SCALES[1], Detail::Sums);
        winding.closed_sum as f32 + winding.open.value
    }

    /// [`Self::is_inside`] for each point, on all cores.
    pub fn are_inside(&self, points: &[[f32; 3]]) -> Vec<bool> {
        answer_each(points, |&point| self.is_inside(point))
    }

    /// [`Self::instances_around`] for each point, on all cores.
    pub fn instances_around_each(&self, points: &[[f32; 3]]) -> Vec<Vec<u32>> {
        answer_each(points, |&point| self.instances_around(point))
    }

    /// [`Self::winding_number`] for each point, on all cores.
    pub fn winding_numbers(&self, points: &[[f32; 3]]) -> Vec<f32> {
        answer_each(points, |&point| self.winding_number(point))
    }

    /// Whether the meshes are closed, and what was repaired in them. It makes them ready for inside tests.
    pub fn topology(&self) -> Topology {
        self.scene.solids().topology()
    }

    pub(crate) fn is_inside_for(&self, point: [f32; 3], mask: u32) -> bool {
        self.decide(point, mask, Detail::Sums)
            .is_some_and(|winding| winding.is_in_closed || winding.open.value.abs() > THRESHOLD)
    }

    /// The winding number, as accurate as it must be to tell inside from outside. `None` outside the scene's box.
    fn decide(&self, point: [f32; 3], mask: u32, detail: Detail) -> Option<Winding> {
        self.scene.solids().bounds().filter(|bounds| bounds.contains(&Aabb::new(point, point)))?;
        let mut winding = None;
        for reach_scale in REACH_SCALES {
            let own = winding.insert(self.wind(point, mask, reach_scale, detail));
            let is_clear = (own.open.value.abs() - THRESHOLD).abs() >= own.open.error();
            if is_clear || own.is_in_closed && detail == Detail::Sums {
                break;
            }
        }
        winding
    }

    /// Walks the trees over the placements.
    fn wind(&self, point: [f32; 3], mask: u32, reach_scale: f32, detail: Detail) -> Winding {
        let solids = self.scene.solids();
        let mut winding = Winding::default();
        let metric = Metric::of_world(reach_scale);
        let mut at = 0;
        while let Some(node) = solids.top().get(at) {
            let offset = Vec3A::from(node.center) - Vec3A::from(point);
            let must_open = offset.abs().cmple(node.half_size.into()).all()
                || detail == Detail::AllObjects && node.area > 0.0;
            if node.owner & mask == 0
                || !must_open && metric.add_if_far(node, offset, &mut winding.open)
            {
                at += node.size as usize;
                continue;
            }
            if node.size == 1 {
                self.wind_placement(solids, node.first, point, (reach_scale, detail), &mut winding);
            }
            at += 1;
        }
        winding
    }

    /// Adds one placement's crossings, and the solid angle of its caps.
    fn wind_placement(
        &self,
        solids: &Solids,
        placement: u32,
        point: [f32; 3],
        (reach_scale, detail): (f32, Detail),
        winding: &mut Winding,
    ) {
        let Some(placed @ Placed { record, .. }) = self.scene.placed(placement) else { return };
        let Some(solid) = solids.mesh(record.mesh) else { return };
        let local = crate::instance::point_in_mesh(record, point.into());
        let mut attempt = 0;
        let Crossings { probe, found, .. } = loop {
            let crossings =
                Crossings::find(self, placed, solid, Probe::new(local, solid.bounds, attempt));
            attempt += 1;
            if crossings.is_certain || attempt == Probe::ATTEMPTS {
                break crossings;
            }
        };

        let wants_shares = matches!(detail, Detail::NearObjects | Detail::AllObjects);
        let mut rest = &found[..];
        while let Some(&(triangle, _)) = rest.first()
            && let Some((_, part)) = self.scene.part_of(placement, triangle)
        {
            let end = part.primitives.range().end;
            let own;
            (own, rest) =
                rest.split_at(rest.partition_point(|&(triangle, _)| (triangle as usize) < end));
            let count: i32 = own.iter().map(|&(_, sign)| sign).sum();
            let instance = record.instance.wrapping_add(part.instance);
            if solid.faces[triangle as usize].has(FaceFlags::CLOSED) {
                winding.closed_sum += count;
                winding.is_in_closed |= count != 0;
                winding
                    .closed_instances
                    .extend((count != 0 && detail == Detail::Closed).then_some(instance));
            } else {
                winding.open.value += count as f32;
                winding.shares.extend(wants_shares.then_some((instance, count as f32)));
            }
        }

        if !solid.nodes.is_empty() {
            let metric = Metric::of_placement(&record.to_world, reach_scale);
            let opens_shared_nodes = detail == Detail::AllObjects;
            metric.add_caps(
                solid,
                &probe,
                opens_shared_nodes,
                &mut winding.open,
                |owner, share| {
                    if wants_shares && owner != SolidNode::MANY_OWNERS {
                        winding.shares.push((record.instance.wrapping_add(owner), share));
                    }
                },
            );
        }
    }
}

/// Which objects a walk must name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Detail {
    /// None.
    Sums,
    /// The closed ones around the point.
    Closed,
    /// The open ones that are not summed with others from afar, each with its share.
    NearObjects,
    /// All the open ones.
    AllObjects,
}

/// A point's winding number, in its parts.
#[derive(Default)]
struct Winding {
    closed_sum: i32,
    is_in_closed: bool,
    closed_instances: Vec<u32>,
    open: Estimate,
    /// The terms of `open`, each with its instance.
    shares: Vec<(u32, f32)>,
}

/// Each instance with the sum of its terms times `sign`, from the greatest to the least that is positive.
fn greatest_shares(mut terms: Vec<(u32, f32)>, sign: f32) -> Vec<(u32, f32)> {
    terms.sort_by_key(|&(instance, _)| instance);
    let sum =
        |own: &[(u32, f32)]| (own[0].0, sign * own.iter().map(|&(_, term)| term).sum::<f32>());
    let mut shares = Vec::from_iter(terms.chunk_by(|a, b| a.0 == b.0).map(sum));
    shares.retain(|&(_, share)| share > 0.0);
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}
