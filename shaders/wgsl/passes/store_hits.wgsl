// Makes a batch write a hit for each ray or point.

// A `Hit`. Its `t` is kept as bits, since WGSL has no infinity or NaN.
struct BxwStoredHit {
    t: u32,
    u: f32,
    v: f32,
    triangle: u32,
    instance: u32,
}

@group(BXW_GROUP + 1u) @binding(2) var<storage, read_write> bxw_hits: array<BxwStoredHit>;

// The `t` of a ray that the driver did not let finish.
const BXW_NAN = 0x7fc00000u;

fn bxw_store_result(invocation: u32, index: u32, hit: BxwHit, is_cut_short: bool) {
    let t = select(BXW_INFINITY | (bitcast<u32>(hit.t) & BXW_SIGN), bitcast<u32>(hit.t), bxw_is_hit(hit));
    if is_cut_short {
        bxw_hits[index] = BxwStoredHit(BXW_NAN, 0.0, 0.0, BXW_NONE, BXW_NONE);
    } else {
        bxw_hits[index] = BxwStoredHit(t, hit.u, hit.v, hit.triangle, hit.instance);
    }
}
