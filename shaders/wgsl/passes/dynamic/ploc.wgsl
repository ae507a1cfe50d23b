// PLOC: builds a binary BVH from the leaves up, by parallel locally-ordered clustering (Meister and
// Bittner, 2018). Two clusters merge if each is the other's nearest neighbour, by surface area, within
// SEARCH_RADIUS along the Morton curve. Here each workgroup takes 256 clusters down to 64 in its own
// memory, so the number of dispatches is known beforehand.

// Marks a cluster that its partner has absorbed.
const MERGED = NONE - 1u;

struct Cluster {
    lower: vec3f,
    node: u32,
    upper: vec3f,
    height: u32,
}

var<workgroup> clusters: array<Cluster, LANES>;
var<workgroup> partners: array<u32, LANES>;
var<workgroup> ballot: array<atomic<u32>, MASKS>;
var<workgroup> vote_count: u32;

// A ballot over the workgroup. Returns how many lanes before this one say yes, and leaves the total in
// `vote_count`.
fn vote(lane: u32, yes: bool) -> u32 {
    if lane < MASKS {
        atomicStore(&ballot[lane], 0u);
    }
    workgroupBarrier();
    if yes {
        atomicOr(&ballot[lane / 32u], 1u << (lane % 32u));
    }
    workgroupBarrier();
    var before = 0u;
    for (var mask = 0u; mask < MASKS; mask++) {
        before += countOneBits(atomicLoad(&ballot[mask]) & lanes_before(lane, mask));
    }
    if lane == LANES - 1u {
        vote_count = before + u32(yes);
    }
    return before;
}

fn merged_box(a: Cluster, b: Cluster) -> Box {
    return Box(min(a.lower, b.lower), max(a.upper, b.upper));
}

// The neighbour whose merged box has the least area, of those that leave two levels under the depth cap.
// Ties go the same way from both sides, and pair equal boxes off evenly.
fn best_neighbour(lane: u32, count: u32) -> u32 {
    let own = clusters[lane];
    var best = NONE;
    var best_cost = NONE;
    for (var other = max(lane, SEARCH_RADIUS) - SEARCH_RADIUS; other < min(lane + SEARCH_RADIUS + 1u, count); other++) {
        let cost = area(merged_box(own, clusters[other]));
        let has_room = max(own.height, clusters[other].height) + 3u <= step.max_height;
        if other != lane && has_room && (cost < best_cost || (cost == best_cost && (other ^ lane) < (best ^ lane))) {
            best = other;
            best_cost = cost;
        }
    }
    return best;
}

@compute @workgroup_size(LANES)
fn cluster(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let given = min(step.count - group.x * LANES, LANES);
    let goal = (given + CLUSTER_RATIO - 1u) / CLUSTER_RATIO;
    var own = Cluster(vec3f(), NONE, vec3f(), 0u);
    if lane < given {
        own = load_cluster(atomicLoad(&scratch[step.source + group.x * LANES + lane]));
    }
    var next_inner = step.first_inner + group.x * (LANES - LANES / CLUSTER_RATIO);
    // Once the depth cap lets no two merge, neighbours are paired as they lie. Two such rounds always finish.
    var is_forced = false;
    loop {
        let place = vote(lane, own.node != NONE);
        if own.node != NONE {
            clusters[place] = own;
        }
        let count = workgroupUniformLoad(&vote_count);
        own.node = NONE;
        var partner = NONE;
        if lane < count {
            own = clusters[lane];
        }
        if count <= goal {
            break;
        }
        if is_forced && (lane | 1u) < count {
            partner = lane ^ 1u;
        } else if !is_forced && lane < count {
            partner = best_neighbour(lane, count);
        }
        partners[lane] = partner;
        workgroupBarrier();
        let is_first_of_pair = partner != NONE && lane < partner && partners[partner % LANES] == lane;
        let rank = vote(lane, is_first_of_pair);
        let merges = min(workgroupUniformLoad(&vote_count), count - goal);
        if is_first_of_pair && rank < merges {
            let other = clusters[partner];
            let node = BinaryNode(merged_box(own, other), own.node, other.node, max(own.height, other.height) + 1u);
            store_binary(next_inner + rank, node);
            own = Cluster(node.box.lower, next_inner + rank, node.box.upper, node.height);
            partners[partner] = MERGED;
        }
        workgroupBarrier();
        own.node = select(own.node, NONE, partners[lane] == MERGED);
        next_inner += merges;
        is_forced = is_forced || merges == 0u;
    }
    if lane < goal {
        atomicStore(&scratch[step.destination + group.x * (LANES / CLUSTER_RATIO) + lane], own.node);
    }
}

fn load_cluster(index: u32) -> Cluster {
    let node = load_binary(select(index, 0u, index == NONE));
    return Cluster(node.box.lower, select(index, NONE, node.left == NONE), node.box.upper, node.height);
}
