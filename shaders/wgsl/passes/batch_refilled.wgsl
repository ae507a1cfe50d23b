// Closest hits by persistent threads (Aila and Laine, 2009), for the `wide` kernel. Scattered rays differ in
// length, so most lanes of a subgroup would wait for its longest ray. Here the lanes traverse for a few rounds
// at a time, and one that has finished takes the next ray of the batch. Lanes share only a counter, so any
// subgroup size is right, and they need not reconverge.
//
// That slows coherent rays. So a batch is two dispatches, and only one of them traces.

struct BxwRefill {
    // The next ray that no lane has taken.
    next: atomic<u32>,
    // Set if the driver stopped a lane's loops.
    is_cut_short: atomic<u32>,
}

@group(BXW_GROUP + 1u) @binding(3) var<storage, read_write> bxw_refill: BxwRefill;

const BXW_ROUNDS_PER_REFILL = select(5u, 4u, BXW_INSTANCED);
// Two rays are alike if the cosine of the angle between them is above this.
const BXW_ALIKE = 0.9;

var<workgroup> bxw_unlike_pairs: atomic<u32>;

// Traces the whole batch if its rays are scattered, with any number of workgroups.
@compute @workgroup_size(BXW_LANES)
fn bxw_scattered_hits(@builtin(local_invocation_index) lane: u32) {
    if bxw_is_scattered(lane) {
        bxw_trace_until_none_are_left();
        // An ordinary batch passes lavapipe's limit here, so this does not rely on the driver being recognised.
        if !bxw_loops_still_run() {
            atomicStore(&bxw_refill.is_cut_short, 1u);
        }
    }
}

// As `bxw_closest_hits`, unless `bxw_scattered_hits` has done the work.
@compute @workgroup_size(BXW_LANES)
fn bxw_coherent_hits(@builtin(global_invocation_id) id: vec3u) {
    if (id.x < arrayLength(&bxw_rays)) & !bxw_was_refilled() {
        bxw_trace_one(id.x, id.x, 0u);
    }
}

// The same buffer, for the second dispatch. Reading it without atomics lets the GPU cache it.
@group(BXW_GROUP + 1u) @binding(3) var<storage, read_write> bxw_refilled: vec2u;

fn bxw_was_refilled() -> bool {
    return bxw_refilled.x != 0u && bxw_refilled.y == 0u;
}

// Whether most neighbours in a sample of the batch point different ways. The answer affects only speed.
fn bxw_is_scattered(lane: u32) -> bool {
    let count = arrayLength(&bxw_rays);
    let first = lane * 2654435761u % count;
    let a = bitcast<vec3f>(bxw_rays[first].heading.xyz);
    let b = bitcast<vec3f>(bxw_rays[(first + 1u) % count].heading.xyz);
    if lane == 0u {
        atomicStore(&bxw_unlike_pairs, 0u);
    }
    workgroupBarrier();
    if dot(a, b) < BXW_ALIKE * length(a) * length(b) {
        atomicAdd(&bxw_unlike_pairs, 1u);
    }
    workgroupBarrier();
    return atomicLoad(&bxw_unlike_pairs) > BXW_LANES / 2u;
}

fn bxw_trace_until_none_are_left() {
    var index = atomicAdd(&bxw_refill.next, 1u);
    var cursor: BxwCursor;
    var is_new = true;
    loop {
        if is_new {
            if index >= arrayLength(&bxw_rays) {
                break;
            }
            let ray = bxw_rays[index];
            let is_valid = bxw_begin_ray(ray.start, ray.heading, bxw_cull_flags(), bxw_query.mask);
            cursor = bxw_start_cursor();
            cursor.link = select(BXW_NO_CHILD, cursor.link, is_valid);
            bxw_state.best.item = BXW_NONE;
        }
        // These never change. Saying so here lets the compiler drop their tests from the loop.
        bxw_state.flags = bxw_cull_flags();
        bxw_state.mask = bxw_query.mask;
        is_new = bxw_advance(&cursor);
        if is_new {
            bxw_store_result(index, index, bxw_best_hit(), false);
            index = atomicAdd(&bxw_refill.next, 1u);
        }
    }
}

// Does a few rounds of what `bxw_traverse` does, and returns whether the ray is finished.
fn bxw_advance(cursor: ptr<function, BxwCursor>) -> bool {
    bxw_blocking = BXW_NONE;
    *cursor = bxw_traverse_from(*cursor, BXW_ROUNDS_PER_REFILL);
    var item = bxw_blocking;
    var is_at_end = ((*cursor).link == BXW_NO_CHILD) & ((*cursor).level == 0u);
    if item == BXW_NONE && is_at_end && bxw_postponed.x != BXW_NONE {
        item = bxw_take_postponed();
    }
    if item != BXW_NONE {
        bxw_report_triangle(bxw_intersect_uncertain(item), item);
        is_at_end = false;
    }
    return is_at_end;
}
