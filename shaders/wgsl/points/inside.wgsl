// The generalized winding number. `bvh_format::solid` describes the method, and `inside/mod.rs` in
// `bvh-query` is the CPU's twin, which explains the constants. These trees need no stack.

const BXW_INSIDE_THRESHOLD = 0.5 + 1.0 / 8192.0;
const BXW_REACH_SCALES = vec3f(1.0, 2.25, 8.0);
const BXW_PROBE_SLOPES_X = vec4f(0.0731, -0.3187, -0.6529, 0.4463);
const BXW_PROBE_SLOPES_Y = vec4f(0.0419, 0.5743, -0.2371, -0.7019);

// A point's winding number, in its parts.
struct BxwWinding {
    closed_sum: i32,
    is_in_closed: bool,
    open: BxwEstimate,
}

// Walks the trees over the placements.
fn bxw_wind(point: vec3f, mask: u32, reach_scale: f32) -> BxwWinding {
    let scene = bxw_solid(0u);
    let identity = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    let metric = BxwMetric(identity, 1.0, vec3f(1.0), reach_scale);
    var winding = BxwWinding();
    var at = 0u;
    while at < scene.node_count {
        let node = bxw_solid_box(scene.nodes, at);
        let series = bxw_solid_series(scene.nodes, at);
        let offset = node.center - point;
        if (series.owner & mask) == 0u {
            at += node.size;
        } else if any(abs(offset) > node.half_size) && bxw_is_far(metric, node, offset) {
            winding.open = bxw_add_series(winding.open, metric, node, series, offset);
            at += node.size;
        } else {
            if node.size == 1u {
                winding = bxw_wind_placement(winding, series.first, point, reach_scale);
            }
            at++;
        }
    }
    return winding;
}

// Adds one placement's crossings, and the solid angle of its caps.
fn bxw_wind_placement(before: BxwWinding, placement: u32, point: vec3f, reach_scale: f32) -> BxwWinding {
    let mesh = bxw_placement(placement).mesh;
    let solid = bxw_solid(1u + mesh);
    var local = point;
    var linear = mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    if BXW_INSTANCED {
        bxw_state.origin = point;
        local = bxw_to_mesh(placement).origin;
        let to_world = bxw_to_world(placement);
        linear = mat3x3f(to_world[0], to_world[1], to_world[2]);
    }

    // The ray leaves the mesh's box by the nearest face.
    let below = local - solid.min;
    let above = solid.max - local;
    let gaps = min(below, above);
    let last = select(select(2u, 1u, gaps.y <= gaps.z), 0u, gaps.x <= min(gaps.y, gaps.z));
    var direction = vec3f();
    var crossings = BxwCrossings();
    for (var attempt = 0u; attempt < 4u && !crossings.is_certain; attempt++) {
        let permuted = vec3f(BXW_PROBE_SLOPES_X[attempt], BXW_PROBE_SLOPES_Y[attempt], select(1.0, -1.0, below[last] < above[last]));
        direction = select(select(permuted, permuted.yzx, last == 1u), permuted.zxy, last == 0u);
        crossings = bxw_count_crossings(mesh, solid, local, direction, gaps[last] >= 0.0);
    }

    var winding = before;
    winding.closed_sum += crossings.closed_sum;
    winding.is_in_closed = winding.is_in_closed || crossings.closed_sum != 0 || crossings.closed_hash != 0u;
    winding.open.value += f32(crossings.open_sum);
    if solid.node_count > 0u {
        winding.open = bxw_add_caps(winding.open, solid, linear, local, direction, reach_scale);
    }
    return winding;
}

// The scene's record at index 0, and then each mesh's.
fn bxw_solid(index: u32) -> BxwSolidRecord {
    let at = bxw_scene.solids + BXW_SOLID_VEC4S * index;
    let low = bxw_load_floats(at);
    let high = bxw_load(at + 1u);
    let arrays = bxw_load(at + 2u);
    let starts = bxw_scene.solids + arrays.xyz;
    return BxwSolidRecord(low.xyz, low.w, bitcast<vec3f>(high.xyz), high.w, starts.x, starts.y, starts.z, arrays.w);
}

fn bxw_solid_box(nodes: u32, index: u32) -> BxwSolidBox {
    let at = nodes + BXW_SOLID_NODE_VEC4S * index;
    let first = bxw_load_floats(at);
    let second = bxw_load(at + 1u);
    return BxwSolidBox(first.xyz, first.w, bitcast<vec3f>(second.xyz), second.w);
}

fn bxw_solid_series(nodes: u32, index: u32) -> BxwSolidSeries {
    let at = nodes + BXW_SOLID_NODE_VEC4S * index + 2u;
    let dipole = bxw_load_floats(at);
    let x = bxw_load(at + 1u);
    let y = bxw_load(at + 2u);
    let z = bxw_load(at + 3u);
    return BxwSolidSeries(dipole.xyz, dipole.w, bitcast<vec3f>(x.xyz), x.w, bitcast<vec3f>(y.xyz), y.w, bitcast<vec3f>(z.xyz), z.w);
}
