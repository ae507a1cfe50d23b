// The part of a winding number that a mesh's caps give: their solid angle, less the ray's crossings of
// them. `inside/solid_angle.rs` in `bvh-query` does the same sums, and explains them.

const BXW_PI = 3.14159265f;

struct BxwEstimate {
    value: f32,
    variance: f32,
}

fn bxw_estimate_error(estimate: BxwEstimate) -> f32 {
    return 0.15 * sqrt(estimate.variance);
}

// How a tree's space is measured in the world.
struct BxwMetric {
    gram: mat3x3f,
    volume: f32,
    stretch: vec3f,
    reach_scale: f32,
}

// Whether a node's series is accurate at `offset`, which leads from the point to the node's centre.
fn bxw_is_far(metric: BxwMetric, node: BxwSolidBox, offset: vec3f) -> bool {
    let reach = node.half_size * metric.stretch * (node.reach * metric.reach_scale);
    return dot(offset, metric.gram * offset) > dot(reach, reach);
}

fn bxw_add_series(sum: BxwEstimate, metric: BxwMetric, node: BxwSolidBox, series: BxwSolidSeries, offset: vec3f) -> BxwEstimate {
    let pulled_back = metric.gram * offset;
    let per_distance = inverseSqrt(dot(offset, pulled_back));
    let half_size = bxw_fence(node.half_size * per_distance);
    let nearness = length(half_size);
    let moments = mat3x3f(series.moment_x, series.moment_y, series.moment_z);
    let trace = series.moment_x.x + series.moment_y.y + series.moment_z.z;
    let dipole = series.dipole - 3.0 * nearness * (moments * (pulled_back * per_distance));
    let term = metric.volume * nearness * nearness * (dot(dipole, offset * per_distance) + nearness * trace);
    let squared_ratio = dot(half_size * metric.stretch, half_size * metric.stretch);
    let error = series.area * squared_ratio * squared_ratio;
    return BxwEstimate(sum.value + term / (4.0 * BXW_PI), sum.variance + error * error);
}

// Adds the caps of a mesh, for the ray that `bxw_count_crossings` was last given.
fn bxw_add_caps(before: BxwEstimate, solid: BxwSolidRecord, to_world: mat3x3f, origin: vec3f, direction: vec3f, reach_scale: f32) -> BxwEstimate {
    let linear = to_world * (1.0 / bxw_max3(bxw_max_abs(to_world)));
    let gram = transpose(linear) * linear;
    let lengths = sqrt(vec3f(gram[0].x, gram[1].y, gram[2].z));
    let skew = bxw_max3(mat3x3f(abs(gram[0]), abs(gram[1]), abs(gram[2])) * (1.0 / lengths) / lengths);
    let metric = BxwMetric(gram, abs(determinant(linear)), lengths * sqrt(skew), reach_scale);
    let ray_frame = bxw_ray_frame(linear, direction);
    let across = trunc(direction);

    var sum = before;
    var at = 0u;
    while at < solid.node_count {
        let node = bxw_solid_box(solid.nodes, at);
        let offset = node.center - origin;
        let depth = dot(offset, across);
        let half_depth = dot(node.half_size, abs(across));
        let rounding = 8.0 * BXW_ROUNDOFF * bxw_max3(abs(offset) + node.half_size);
        let room = node.half_size + abs(direction) * half_depth + rounding;
        let meets_ray = all(abs(offset - direction * depth) <= room) & (depth + half_depth + rounding >= 0.0);
        if !meets_ray & bxw_is_far(metric, node, offset) {
            sum = bxw_add_series(sum, metric, node, bxw_solid_series(solid.nodes, at), offset);
            at += node.size;
        } else {
            if node.size == 1u {
                let leaf = bxw_solid_series(solid.nodes, at);
                for (var cap = leaf.first; cap < leaf.first + leaf.count; cap++) {
                    sum.value += bxw_edge_terms(ray_frame, solid.caps + BXW_CAP_VEC4S * cap);
                }
            }
            at++;
        }
    }
    return sum;
}

// From the sheared space to an orthonormal frame of the world whose z axis is the ray.
struct BxwRayFrame {
    x: vec2f,
    y: f32,
    z: vec3f,
}

fn bxw_ray_frame(linear: mat3x3f, direction: vec3f) -> BxwRayFrame {
    let axes = bxw_state.frame.axes;
    let x = linear * vec3f(vec3u(0, 1, 2) == axes.xxx);
    let y = linear * vec3f(vec3u(0, 1, 2) == axes.yyy);
    let z = linear * direction;
    let forward = normalize(z);
    let flat_x = x - forward * dot(x, forward);
    let flat_y = y - forward * dot(y, forward);
    let right = normalize(flat_x);
    let lean = dot(flat_y, right);
    return BxwRayFrame(vec2f(length(flat_x), lean), length(flat_y - right * lean), vec3f(dot(x, forward), dot(y, forward), length(z)));
}

// The sum over the edges of the cap at `address`.
fn bxw_edge_terms(frame: BxwRayFrame, address: u32) -> f32 {
    let at = address + bxw_state.frame.axes;
    let sheared = bxw_shear_alike(mat3x3f(bxw_load_floats(at.x).xyz, bxw_load_floats(at.y).xyz, bxw_load_floats(at.z).xyz));
    let sines = bxw_fence(bxw_edge_functions(sheared[0], sheared[1])) * (frame.x.x * frame.y);
    // Beside an edge its cosine is mostly rounding, so both caps there must round it alike.
    let z = bxw_fence(bxw_fence(bxw_fence(frame.z.x * sheared[0]) + bxw_fence(frame.z.y * sheared[1])) + bxw_fence(frame.z.z * sheared[2]));
    let x = bxw_fence(bxw_fence(frame.x.x * sheared[0]) + bxw_fence(frame.x.y * sheared[1]));
    let y = bxw_fence(frame.y * sheared[1]);
    let sideways = bxw_fence(bxw_fence(x * x) + bxw_fence(y * y));
    let far = sqrt(sideways + bxw_fence(z * z)) + abs(z);
    let rise = bxw_fence(select(far, sideways / max(far, vec3f(BXW_TINY)), z > vec3f()));
    let cosines = bxw_fence(bxw_fence(rise.yzx * rise.zxy) + bxw_fence(x.yzx * x.zxy)) + bxw_fence(y.yzx * y.zxy);
    return bxw_sum3(bxw_atan2(sines, cosines)) * (-bxw_state.frame.direction_z / (2.0 * BXW_PI));
}

// WGSL's own may err by 4096 ULP, and is undefined on the axes. This is exactly odd in `y`, and 0 where that is.
fn bxw_atan2(y: vec3f, x: vec3f) -> vec3f {
    let ratio = min(abs(y), abs(x)) / max(max(abs(y), abs(x)), vec3f(BXW_TINY));
    let square = ratio * ratio;
    let tail = 0.078999095 + square * (-0.033104606 + square * 0.006658075);
    var angle = ratio * (0.99999565 + square * (-0.33316 + square * (0.19796881 + square * (-0.13195862 + square * tail))));
    angle = select(angle, BXW_PI / 2.0 - angle, abs(y) > abs(x));
    return select(angle, BXW_PI - angle, x < vec3f()) * sign(y);
}
