// Sorts the leaves by the Morton codes of their centroids, with a radix sort from the lowest digit up.
// The keys are at `step.source`, and the leaves that they belong to follow them.

const KEYS_PER_LANE = SORT_BLOCK / LANES;
// The words in a mask with a bit for each lane.
const MASKS = LANES / 32u;

// The two passes that find a box borrow its first six words for that.
var<workgroup> digit_counts: array<atomic<u32>, LANES>;
var<workgroup> sums: array<u32, LANES>;
// For each digit, a bit for each lane that has it.
var<workgroup> digit_masks: array<array<atomic<u32>, MASKS>, LANES>;

fn centroid(box: Box) -> vec3f {
    return 0.5 * box.lower + 0.5 * box.upper;
}

// Floats as integers that sort in the same order, for atomic min and max, and back.
fn to_ordered(values: vec3f) -> vec3u {
    let bits = bitcast<vec3u>(values);
    return select(bits | vec3u(SIGN), ~bits, bits >= vec3u(SIGN));
}

fn from_ordered(bits: vec3u) -> vec3f {
    return bitcast<vec3f>(select(~bits, bits - vec3u(SIGN), bits >= vec3u(SIGN)));
}

// Finds the box around the centroids. Its least corner is inverted, so that both start from 0.
@compute @workgroup_size(LANES)
fn bound_centroids(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    atomicStore(&digit_counts[lane], 0u);
    workgroupBarrier();
    var bounds = EMPTY;
    for (var at = id.x; at < step.leaf_count; at += groups.x * LANES) {
        let box = load_binary(at).box;
        if !is_empty(box) {
            bounds = merge_boxes(bounds, Box(centroid(box), centroid(box)));
        }
    }
    for (var axis = 0u; axis < 3u; axis++) {
        atomicMax(&digit_counts[axis], ~to_ordered(bounds.lower)[axis]);
        atomicMax(&digit_counts[3u + axis], to_ordered(bounds.upper)[axis]);
    }
    workgroupBarrier();
    if lane < 6u {
        atomicMax(&scratch[BOUNDS + lane], atomicLoad(&digit_counts[lane]));
    }
}

// One far outlier would squeeze all else into a few cells. So one workgroup takes a sample, and cuts
// that box down to eight times the size of the sample's bulk, each way. Outliers go to its edge.
@compute @workgroup_size(LANES)
fn trim_outliers(@builtin(local_invocation_index) lane: u32) {
    let box = load_binary(lane * 2654435761u % step.leaf_count).box;
    let own = centroid(box);
    // PLOC's `clusters` holds the sample here, with `node` as 1 for a leaf that counts.
    clusters[lane] = Cluster(own, u32(!is_empty(box)), own, 0u);
    atomicStore(&digit_counts[lane], 0u);
    workgroupBarrier();
    var at_or_below = vec3u();
    var at_or_above = vec3u();
    var count = 0u;
    for (var other = 0u; other < LANES; other++) {
        let sample = clusters[other];
        at_or_below += vec3u(sample.lower <= own) * sample.node;
        at_or_above += vec3u(sample.lower >= own) * sample.node;
        count += sample.node;
    }
    for (var axis = 0u; axis < 3u; axis++) {
        if !is_empty(box) && min(at_or_below[axis], at_or_above[axis]) > count / 8u {
            atomicMax(&digit_counts[axis], ~to_ordered(own)[axis]);
            atomicMax(&digit_counts[3u + axis], to_ordered(own)[axis]);
        }
    }
    workgroupBarrier();
    if lane < 3u && count > 0u {
        let lower = from_ordered(~vec3u(atomicLoad(&digit_counts[0]), atomicLoad(&digit_counts[1]), atomicLoad(&digit_counts[2])));
        let upper = from_ordered(vec3u(atomicLoad(&digit_counts[3]), atomicLoad(&digit_counts[4]), atomicLoad(&digit_counts[5])));
        let size = upper - lower;
        let room = 8.0 * max(size.x, max(size.y, size.z));
        if room > 0.0 {
            atomicMin(&scratch[BOUNDS + lane], ~to_ordered(lower - room)[lane]);
            atomicMin(&scratch[BOUNDS + 3u + lane], to_ordered(upper + room)[lane]);
        }
    }
}

// Gives each leaf a 30-bit Morton code. Those with empty boxes sort after the others, and those that
// are left out sort last.
@compute @workgroup_size(LANES)
fn morton_codes(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane < 6u {
        sums[lane] = atomicLoad(&scratch[BOUNDS + lane]);
    }
    workgroupBarrier();
    if id.x >= step.leaf_count {
        return;
    }
    let leaf = load_binary(id.x);
    var key = select(NONE - 1u, NONE, leaf.left == NONE);
    if !is_empty(leaf.box) {
        let lower = from_ordered(~vec3u(sums[0], sums[1], sums[2]));
        let size = from_ordered(vec3u(sums[3], sums[4], sums[5])) - lower;
        let place = (centroid(leaf.box) - lower) / max(max(size.x, size.y), max(size.z, 1e-30f));
        var cell = min(vec3u(saturate(place) * 1024.0), vec3u(1023));
        cell = (cell * 0x10001u) & vec3u(0x030000ff);
        cell = (cell * 0x101u) & vec3u(0x0300f00f);
        cell = (cell * 0x11u) & vec3u(0x030c30c3);
        cell = (cell * 5u) & vec3u(0x09249249);
        key = cell.x * 4u + cell.z * 2u + cell.y;
    }
    atomicStore(&scratch[LISTS + id.x], key);
    atomicStore(&scratch[LISTS + step.leaf_count + id.x], id.x);
}

// Where the count of a digit in a block is kept.
fn count_address(digit: u32, block: u32) -> u32 {
    return LISTS + LIST_COUNT * step.leaf_count + digit * step.count + block;
}

// Each workgroup counts the digits of one of `step.count` blocks.
@compute @workgroup_size(LANES)
fn count_digits(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    atomicStore(&digit_counts[lane], 0u);
    workgroupBarrier();
    for (var at = group.x * SORT_BLOCK + lane; at < min((group.x + 1u) * SORT_BLOCK, step.leaf_count); at += LANES) {
        atomicAdd(&digit_counts[extractBits(atomicLoad(&scratch[step.source + at]), step.level, DIGIT_BITS)], 1u);
    }
    workgroupBarrier();
    atomicStore(&scratch[count_address(lane, group.x)], atomicLoad(&digit_counts[lane]));
}

// The sum of the values of the lanes before this one in its workgroup.
fn exclusive_scan(lane: u32, value: u32) -> u32 {
    var sum = value;
    for (var reach = 1u; reach < LANES; reach *= 2u) {
        sums[lane] = sum;
        workgroupBarrier();
        if lane >= reach {
            sum += sums[lane - reach];
        }
        workgroupBarrier();
    }
    return sum - value;
}

// Each workgroup turns one digit's counts into a prefix sum over the blocks.
@compute @workgroup_size(LANES)
fn sum_digits(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let share = (step.count + LANES - 1u) / LANES;
    let end = min((lane + 1u) * share, step.count);
    var own = 0u;
    for (var block = lane * share; block < end; block++) {
        own += atomicLoad(&scratch[count_address(group.x, block)]);
    }
    var sum = exclusive_scan(lane, own);
    for (var block = lane * share; block < end; block++) {
        sum += atomicExchange(&scratch[count_address(group.x, block)], sum);
    }
    if lane == LANES - 1u {
        atomicStore(&scratch[DIGIT_TOTALS + group.x], sum);
    }
}

// Moves each block's keys and leaves to their places, keeping the order of equal digits.
@compute @workgroup_size(LANES)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    // Each lane keeps the next place of the digit that is its own index.
    var next = exclusive_scan(lane, atomicLoad(&scratch[DIGIT_TOTALS + lane])) + atomicLoad(&scratch[count_address(lane, group.x)]);
    for (var turn = 0u; turn < KEYS_PER_LANE; turn++) {
        for (var mask = 0u; mask < MASKS; mask++) {
            next += select(0u, countOneBits(atomicLoad(&digit_masks[lane][mask])), turn > 0u);
            atomicStore(&digit_masks[lane][mask], 0u);
        }
        sums[lane] = next;
        workgroupBarrier();
        let at = group.x * SORT_BLOCK + turn * LANES + lane;
        let key = atomicLoad(&scratch[step.source + min(at, step.leaf_count - 1u)]);
        let digit = extractBits(key, step.level, DIGIT_BITS);
        if at < step.leaf_count {
            atomicOr(&digit_masks[digit][lane / 32u], 1u << (lane % 32u));
        }
        workgroupBarrier();
        if at < step.leaf_count {
            var place = step.destination + sums[digit];
            for (var mask = 0u; mask <= lane / 32u; mask++) {
                place += countOneBits(atomicLoad(&digit_masks[digit][mask]) & lanes_before(lane, mask));
            }
            atomicStore(&scratch[place], key);
            atomicStore(&scratch[place + step.leaf_count], atomicLoad(&scratch[step.source + step.leaf_count + at]));
        }
        workgroupBarrier();
    }
}

// Of the lanes of one mask, those before `lane`.
fn lanes_before(lane: u32, mask: u32) -> u32 {
    return select(select(0u, NONE, mask < lane / 32u), (1u << (lane % 32u)) - 1u, mask == lane / 32u);
}
