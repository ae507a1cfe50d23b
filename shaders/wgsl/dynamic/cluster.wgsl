
// Builds the binary tree from the leaves up, by locally ordered clustering (Meister and
// Bittner, 2018): two subtrees join if each is the other's best neighbour along the curve.
// Here each workgroup takes 256 subtrees down to 64, so the dispatches are known beforehand.

// How far along the curve a subtree looks, each way.
const RADIUS = 12u;
const TAKEN = NONE - 1u;

struct Cluster {
    least: vec3f,
    node: u32,
    greatest: vec3f,
    height: u32,
}

var<workgroup> clusters: array<Cluster, LANES>;
var<workgroup> partners: array<u32, LANES>;
var<workgroup> ballot: array<atomic<u32>, MASKS>;
var<workgroup> ayes: u32;

// How many lanes before this one say yes. The number that do in all is left in `ayes`.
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
        ayes = before + u32(yes);
    }
    return before;
}

fn around(a: Cluster, b: Cluster) -> Box {
    return Box(min(a.least, b.least), max(a.greatest, b.greatest));
}

// The neighbour that makes the least box, of those that leave two levels under the cap.
// Ties go the same way from both sides, and pair equal boxes off evenly.
fn best_neighbour(lane: u32, count: u32) -> u32 {
    let own = clusters[lane];
    var best = NONE;
    var least = NONE;
    for (var other = max(lane, RADIUS) - RADIUS; other < min(lane + RADIUS + 1u, count); other++) {
        let cost = area(around(own, clusters[other]));
        let has_room = max(own.height, clusters[other].height) + 3u <= step.height;
        if other != lane && has_room && (cost < least || (cost == least && (other ^ lane) < (best ^ lane))) {
            best = other;
            least = cost;
        }
    }
    return best;
}

@compute @workgroup_size(LANES)
fn cluster(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let given = min(step.count - group.x * LANES, LANES);
    let goal = (given + 3u) / 4u;
    var own = Cluster(vec3f(), NONE, vec3f(), 0u);
    if lane < given {
        own = load_cluster(atomicLoad(&words[step.source + group.x * LANES + lane]));
    }
    var next_inner = step.first_inner + group.x * (LANES - LANES / 4u);
    // Once the cap lets no two join, neighbours are paired as they lie. Two such rounds always finish.
    var is_forced = false;
    loop {
        let place = vote(lane, own.node != NONE);
        if own.node != NONE {
            clusters[place] = own;
        }
        let count = workgroupUniformLoad(&ayes);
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
        let leads = partner != NONE && lane < partner && partners[partner % LANES] == lane;
        let rank = vote(lane, leads);
        let joins = min(workgroupUniformLoad(&ayes), count - goal);
        if leads && rank < joins {
            let other = clusters[partner];
            let node = Binary(around(own, other), own.node, other.node, max(own.height, other.height) + 1u);
            store_binary(next_inner + rank, node);
            own = Cluster(node.box.least, next_inner + rank, node.box.greatest, node.height);
            partners[partner] = TAKEN;
        }
        workgroupBarrier();
        own.node = select(own.node, NONE, partners[lane] == TAKEN);
        next_inner += joins;
        is_forced = is_forced || joins == 0u;
    }
    if lane < goal {
        atomicStore(&words[step.destination + group.x * (LANES / 4u) + lane], own.node);
    }
}

fn load_cluster(index: u32) -> Cluster {
    let node = load_binary(select(index, 0u, index == NONE));
    return Cluster(node.box.least, select(index, NONE, node.left == NONE), node.box.greatest, node.height);
}
