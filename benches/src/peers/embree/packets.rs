//! Embree's ray packets.

use super::Scene;
use super::api::RayArguments;
use boxwood::Ray;

const RAY_QUERY_FLAG_COHERENT: u32 = 1 << 16;

/// One way to trace packets.
#[derive(Clone, Copy, Debug)]
pub struct Packets {
    /// Sixteen rays, or else eight.
    is_wide: bool,
    flags: u32,
}

impl Packets {
    /// Both widths, with and without the hint that the rays are coherent.
    pub fn all() -> Vec<Self> {
        let both = |is_wide| [0, RAY_QUERY_FLAG_COHERENT].map(|flags| Self { is_wide, flags });
        [false, true].into_iter().flat_map(both).collect()
    }
}

/// `RTCRayHit8` or `RTCRayHit16` with a row for each field, and room to spare, after the mask of valid lanes.
#[repr(C, align(64))]
struct Packet<const N: usize> {
    valid: [i32; 16],
    rows: [[f32; N]; 26],
}

impl Scene<'_> {
    /// As [`Self::distance`], for each ray.
    pub fn packet_distances(
        &self,
        how: Packets,
        rays: &[Ray],
        any_hit: bool,
        distances: &mut [f32],
    ) {
        let trace = if how.is_wide { Self::trace_packets::<16> } else { Self::trace_packets::<8> };
        trace(self, how.flags, rays, any_hit, distances);
    }

    fn trace_packets<const N: usize>(
        &self,
        flags: u32,
        rays: &[Ray],
        any_hit: bool,
        distances: &mut [f32],
    ) {
        const T_MAX: usize = 8;
        const MASK: usize = 9;
        let api = self.api;
        let queries = if N == 16 {
            [api.intersect_16, api.occluded_16]
        } else {
            [api.intersect_8, api.occluded_8]
        };
        let arguments = RayArguments { flags, features: u32::MAX, rest: [0; _] };
        let mut packet = Packet { valid: [0; _], rows: [[0.0; N]; _] };
        packet.rows[MASK] = [f32::from_bits(u32::MAX); N];
        for (rays, distances) in rays.chunks(N).zip(distances.chunks_mut(N)) {
            packet.valid = std::array::from_fn(|lane| -i32::from(lane < rays.len()));
            for (lane, &Ray { origin: o, t_min, direction: d, t_max }) in rays.iter().enumerate() {
                let fields = [o[0], o[1], o[2], t_min, d[0], d[1], d[2], 0.0, t_max];
                packet.rows.iter_mut().zip(fields).for_each(|(row, field)| row[lane] = field);
            }
            // SAFETY: the scene is committed, and the mask and the packet are aligned and at least as large as Embree's.
            unsafe {
                queries[usize::from(any_hit)](
                    packet.valid.as_ptr(),
                    self.scene,
                    packet.rows.as_mut_ptr().cast(),
                    &arguments,
                )
            };
            for ((distance, ray), t) in distances.iter_mut().zip(rays).zip(packet.rows[T_MAX]) {
                *distance = if t == ray.t_max { f32::INFINITY } else { t.max(0.0) };
            }
        }
    }
}
