// Ray sorting: orders rays so that neighbours start close together and point the same way: a
// counting sort by the cell of the origin, then of the direction. The passes run in
// the order given here. The order affects only speed, so NaN and overflow are harmless here.

@group(0) @binding(0) var<storage> rays: array<array<vec4u, 2>>;
// A power of two of counts, from 2^10 to 2^21, and then their total. All start as 0.
@group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>>;
// The result, which is each place's ray. Then each ray's bin, and its rank within that.
@group(0) @binding(2) var<storage, read_write> order: array<u32>;
// The box around the origins: its least corner, and its longest side.
@group(0) @binding(3) var<storage, read_write> origins: vec4f;

const LANES = 256u;
const BINS_PER_LANE = 4u;
const MAX_BIN_BITS = 21u;
const DIRECTION_BITS = 6u;

var<workgroup> boxes: array<mat2x3f, LANES>;
var<workgroup> sums: array<u32, LANES>;
var<workgroup> first: u32;

// One workgroup measures a sample of the origins. Those outside its box will go to its edge.
@compute @workgroup_size(LANES)
fn bound_origins(@builtin(local_invocation_index) lane: u32) {
    let bits = rays[lane * 2654435761u % arrayLength(&rays)][0].xyz;
    boxes[lane] = mat2x3f(vec3f(1e30f), vec3f(-1e30f));
    if all((bits & vec3u(0x7fffffff)) < vec3u((127 + 100) << 23)) {
        boxes[lane] = mat2x3f(bitcast<vec3f>(bits), bitcast<vec3f>(bits));
    }
    for (var half = LANES / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if lane < half {
            let other = boxes[lane + half];
            boxes[lane] = mat2x3f(min(boxes[lane][0], other[0]), max(boxes[lane][1], other[1]));
        }
    }
    if lane == 0u {
        let extent = boxes[0][1] - boxes[0][0];
        origins = vec4f(boxes[0][0], max(max(extent.x, extent.y), max(extent.z, 1e-30f)));
    }
}

// Finds each ray's bin, and its rank within that bin.
@compute @workgroup_size(LANES)
fn count_rays(@builtin(global_invocation_id) id: vec3u) {
    let total = arrayLength(&rays);
    if id.x >= total {
        return;
    }
    let ray = rays[id.x];
    let place = spread_bits((bitcast<vec3f>(ray[0].xyz) - origins.xyz) / origins.w);
    let cell = (place.x << 2u) | (place.z << 1u) | place.y;
    let dropped = MAX_BIN_BITS - firstLeadingBit(arrayLength(&bins));
    let bin = ((cell >> dropped) << DIRECTION_BITS) | direction_cell(bitcast<vec3f>(ray[1].xyz));
    order[total + id.x] = bin;
    order[2u * total + id.x] = atomicAdd(&bins[bin], 1u);
}

// For a Morton code: five bits of each fraction, with two zeros after each bit.
fn spread_bits(fractions: vec3f) -> vec3u {
    var bits = min(vec3u(saturate(fractions) * 32.0), vec3u(31));
    bits = (bits * 0x101u) & vec3u(0x100f);
    bits = (bits * 0x11u) & vec3u(0x10c3);
    return (bits * 5u) & vec3u(0x1249);
}

// A direction's cell on an unfolded octahedron of 8 by 8, along a Morton curve.
fn direction_cell(direction: vec3f) -> u32 {
    let point = direction / max(dot(abs(direction), vec3f(1.0)), 1e-30f);
    let folded = (1.0 - abs(point.yx)) * select(vec2f(1.0), vec2f(-1.0), point.xy < vec2f());
    let cell = min(vec2u(saturate(select(point.xy, folded, point.z < 0.0) * 0.5 + 0.5) * 8.0), vec2u(7));
    let bits = (cell & vec2u(1)) | ((cell & vec2u(2)) * 2u) | ((cell & vec2u(4)) * 4u);
    return bits.x * 2u + bits.y;
}

// A prefix sum: an invocation takes four bins, whose counts become their first places.
// Workgroups claim their places as they come, so that none waits for another.
@compute @workgroup_size(LANES)
fn sum_bins(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let at = BINS_PER_LANE * id.x;
    let counts = vec4u(atomicLoad(&bins[at]), atomicLoad(&bins[at + 1u]), atomicLoad(&bins[at + 2u]), atomicLoad(&bins[at + 3u]));
    var sum = dot(counts, vec4u(1));
    for (var step = 1u; step < LANES; step *= 2u) {
        sums[lane] = sum;
        workgroupBarrier();
        if lane >= step {
            sum += sums[lane - step];
        }
        workgroupBarrier();
    }
    if lane == LANES - 1u {
        first = atomicAdd(&bins[arrayLength(&bins) - 1u], sum);
    }
    var place = workgroupUniformLoad(&first) + sum - dot(counts, vec4u(1));
    for (var each = 0u; each < BINS_PER_LANE; each++) {
        atomicStore(&bins[at + each], place);
        place += counts[each];
    }
}

// Writes each ray's index at its place in the order.
@compute @workgroup_size(LANES)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let total = arrayLength(&rays);
    if id.x < total {
        order[atomicLoad(&bins[order[total + id.x]]) + order[2u * total + id.x]] = id.x;
    }
}
