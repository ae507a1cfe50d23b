
// Sorts the leaves along a Morton curve, eight bits at a time. Keys are at
// `step.source`, and the leaves that they belong to follow them.

const ROUNDS = 4u;
const BLOCK = ROUNDS * LANES;
const MASKS = LANES / 32u;

var<workgroup> tallies: array<atomic<u32>, LANES>;
var<workgroup> sums: array<u32, LANES>;
// For each digit, a bit for each lane that has it.
var<workgroup> holders: array<array<atomic<u32>, MASKS>, LANES>;

fn centroid(box: Box) -> vec3f {
    return 0.5 * box.least + 0.5 * box.greatest;
}

// Floats as integers in the same order, and back.
fn to_ordered(values: vec3f) -> vec3u {
    let bits = bitcast<vec3u>(values);
    return select(bits | vec3u(LEAF), ~bits, bits >= vec3u(LEAF));
}

fn from_ordered(bits: vec3u) -> vec3f {
    return bitcast<vec3f>(select(~bits, bits - vec3u(LEAF), bits >= vec3u(LEAF)));
}

// Finds the box around the centroids. Its least corner is inverted, so that both start from 0.
@compute @workgroup_size(LANES)
fn measure(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    atomicStore(&tallies[lane], 0u);
    workgroupBarrier();
    var seen = EMPTY;
    for (var at = id.x; at < step.size; at += groups.x * LANES) {
        let box = load_binary(at).box;
        if !is_empty(box) {
            seen = join(seen, Box(centroid(box), centroid(box)));
        }
    }
    for (var axis = 0u; axis < 3u; axis++) {
        atomicMax(&tallies[axis], ~to_ordered(seen.least)[axis]);
        atomicMax(&tallies[3u + axis], to_ordered(seen.greatest)[axis]);
    }
    workgroupBarrier();
    if lane < 6u {
        atomicMax(&words[BOUNDS + lane], atomicLoad(&tallies[lane]));
    }
}

// One far outlier would squeeze all else into a few cells. So one workgroup takes a sample, and cuts
// that box down to eight times the size of the sample's bulk, each way. Outliers go to its edge.
@compute @workgroup_size(LANES)
fn trim(@builtin(local_invocation_index) lane: u32) {
    let box = load_binary(lane * 2654435761u % step.size).box;
    let own = centroid(box);
    clusters[lane] = Cluster(own, u32(!is_empty(box)), own, 0u);
    atomicStore(&tallies[lane], 0u);
    workgroupBarrier();
    var at_or_below = vec3u();
    var at_or_above = vec3u();
    var count = 0u;
    for (var other = 0u; other < LANES; other++) {
        let sample = clusters[other];
        at_or_below += vec3u(sample.least <= own) * sample.node;
        at_or_above += vec3u(sample.least >= own) * sample.node;
        count += sample.node;
    }
    for (var axis = 0u; axis < 3u; axis++) {
        if !is_empty(box) && min(at_or_below[axis], at_or_above[axis]) > count / 8u {
            atomicMax(&tallies[axis], ~to_ordered(own)[axis]);
            atomicMax(&tallies[3u + axis], to_ordered(own)[axis]);
        }
    }
    workgroupBarrier();
    if lane < 3u && count > 0u {
        let least = from_ordered(~vec3u(atomicLoad(&tallies[0]), atomicLoad(&tallies[1]), atomicLoad(&tallies[2])));
        let greatest = from_ordered(vec3u(atomicLoad(&tallies[3]), atomicLoad(&tallies[4]), atomicLoad(&tallies[5])));
        let size = greatest - least;
        let room = 8.0 * max(size.x, max(size.y, size.z));
        if room > 0.0 {
            atomicMin(&words[BOUNDS + lane], ~to_ordered(least - room)[lane]);
            atomicMin(&words[BOUNDS + 3u + lane], to_ordered(greatest + room)[lane]);
        }
    }
}

// Leaves with no box come after the others, and those that are left out come last.
@compute @workgroup_size(LANES)
fn encode(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane < 6u {
        sums[lane] = atomicLoad(&words[BOUNDS + lane]);
    }
    workgroupBarrier();
    if id.x >= step.size {
        return;
    }
    let leaf = load_binary(id.x);
    var key = select(NONE - 1u, NONE, leaf.left == NONE);
    if !is_empty(leaf.box) {
        let least = from_ordered(~vec3u(sums[0], sums[1], sums[2]));
        let size = from_ordered(vec3u(sums[3], sums[4], sums[5])) - least;
        let place = (centroid(leaf.box) - least) / max(max(size.x, size.y), max(size.z, 1e-30f));
        var cell = min(vec3u(saturate(place) * 1024.0), vec3u(1023));
        cell = (cell * 0x10001u) & vec3u(0x030000ff);
        cell = (cell * 0x101u) & vec3u(0x0300f00f);
        cell = (cell * 0x11u) & vec3u(0x030c30c3);
        cell = (cell * 5u) & vec3u(0x09249249);
        key = cell.x * 4u + cell.z * 2u + cell.y;
    }
    atomicStore(&words[LISTS + id.x], key);
    atomicStore(&words[LISTS + step.size + id.x], id.x);
}

// Where the count of a digit in a block is kept.
fn tally_at(digit: u32, block: u32) -> u32 {
    return LISTS + 4u * step.size + digit * step.count + block;
}

// Each workgroup counts the digits of one of `step.count` blocks.
@compute @workgroup_size(LANES)
fn count_digits(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    atomicStore(&tallies[lane], 0u);
    workgroupBarrier();
    for (var at = group.x * BLOCK + lane; at < min((group.x + 1u) * BLOCK, step.size); at += LANES) {
        atomicAdd(&tallies[extractBits(atomicLoad(&words[step.source + at]), step.level, 8u)], 1u);
    }
    workgroupBarrier();
    atomicStore(&words[tally_at(lane, group.x)], atomicLoad(&tallies[lane]));
}

// The sum of the values of the lanes before this one.
fn sum_before(lane: u32, value: u32) -> u32 {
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

// Each workgroup turns one digit's counts into how many the blocks before have.
@compute @workgroup_size(LANES)
fn sum_digits(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let share = (step.count + LANES - 1u) / LANES;
    let end = min((lane + 1u) * share, step.count);
    var own = 0u;
    for (var block = lane * share; block < end; block++) {
        own += atomicLoad(&words[tally_at(group.x, block)]);
    }
    var sum = sum_before(lane, own);
    for (var block = lane * share; block < end; block++) {
        sum += atomicExchange(&words[tally_at(group.x, block)], sum);
    }
    if lane == LANES - 1u {
        atomicStore(&words[DIGIT_TOTALS + group.x], sum);
    }
}

// Moves each block's keys and leaves to their places, keeping the order of equal digits.
@compute @workgroup_size(LANES)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    // Each lane keeps the next place of the digit that is its own index.
    var next = sum_before(lane, atomicLoad(&words[DIGIT_TOTALS + lane])) + atomicLoad(&words[tally_at(lane, group.x)]);
    for (var turn = 0u; turn < ROUNDS; turn++) {
        for (var mask = 0u; mask < MASKS; mask++) {
            next += select(0u, countOneBits(atomicLoad(&holders[lane][mask])), turn > 0u);
            atomicStore(&holders[lane][mask], 0u);
        }
        sums[lane] = next;
        workgroupBarrier();
        let at = group.x * BLOCK + turn * LANES + lane;
        let key = atomicLoad(&words[step.source + min(at, step.size - 1u)]);
        let digit = extractBits(key, step.level, 8u);
        if at < step.size {
            atomicOr(&holders[digit][lane / 32u], 1u << (lane % 32u));
        }
        workgroupBarrier();
        if at < step.size {
            var place = step.destination + sums[digit];
            for (var mask = 0u; mask <= lane / 32u; mask++) {
                place += countOneBits(atomicLoad(&holders[digit][mask]) & lanes_before(lane, mask));
            }
            atomicStore(&words[place], key);
            atomicStore(&words[place + step.size], atomicLoad(&words[step.source + step.size + at]));
        }
        workgroupBarrier();
    }
}

// Of the lanes of one mask, those before `lane`.
fn lanes_before(lane: u32, mask: u32) -> u32 {
    return select(select(0u, NONE, mask < lane / 32u), (1u << (lane % 32u)) - 1u, mask == lane / 32u);
}
