// The point of a triangle that is closest to the search's point, in `f32` and in double-floats.

// For corners that count from the point: the squared distance, and the barycentric weights of `b` and `c`.
//
// The face is found by modified Gram-Schmidt, and not by a cross product, which on a needle is mostly
// rounding. So the result is exact for corners that have moved by a few ULP.
fn bxw_closest_on_triangle(a: vec3f, b: vec3f, c: vec3f) -> vec3f {
    let base = b - a;
    let per_base = 1.0 / max(dot(base, base), BXW_TINY);
    let along = -dot(a, base) * per_base;
    let to_base = a + base * along;
    let lean = dot(c - a, base) * per_base;
    let height = c - a - base * lean;
    let v = -dot(to_base, height) / max(dot(height, height), BXW_TINY);
    let u = along - v * lean;
    let to_face = to_base + height * v;

    let ab = bxw_closest_on_edge(a, b);
    let ac = bxw_closest_on_edge(a, c);
    let bc = bxw_closest_on_edge(b, c);
    var uv = select(vec2f(ab.y, 0.0), vec2f(0.0, ac.y), ac.x < ab.x);
    uv = select(uv, vec2f(1.0 - bc.y, bc.y), bc.x < min(ab.x, ac.x));
    let on_edges = vec3f(min(min(ab.x, ac.x), bc.x), uv);
    return select(on_edges, vec3f(dot(to_face, to_face), u, v), (min(u, v) > 0.0) & (u + v < 1.0));
}

// The squared distance, and the weight of `b`.
fn bxw_closest_on_edge(a: vec3f, b: vec3f) -> vec2f {
    let edge = b - a;
    let along = saturate(-dot(a, edge) * (1.0 / max(dot(edge, edge), BXW_TINY)));
    let closest = a + edge * along;
    return vec2f(dot(closest, closest), along);
}

// Whether a triangle's area is more than rounding could give it.
fn bxw_surely_has_area(corners: mat3x3f) -> bool {
    let a = corners[1] - corners[0];
    let b = corners[2] - corners[0];
    return any(abs(cross(a, b)) > 8.0 * BXW_ROUNDOFF * bxw_cross_terms(a, b));
}

// The size of the terms that cancel in a cross product.
fn bxw_cross_terms(a: vec3f, b: vec3f) -> vec3f {
    return abs(a.yzx * b.zxy) + abs(a.zxy * b.yzx);
}

// For a triangle in its mesh's space: the scaled distance, and the barycentric weights of its second and third
// corner. The distance is negative for a triangle without area.
fn bxw_closest_in_doubles(stored: mat3x3f) -> vec3f {
    let first = bxw_exact_sum(stored[1], -stored[0]);
    let second = bxw_exact_sum(stored[2], -stored[0]);
    let noise = 16.0 * BXW_ROUNDOFF * BXW_ROUNDOFF * bxw_cross_terms(first.high, second.high);
    if all(abs(bxw_double_cross(first, second).high) <= noise) {
        return vec3f(-1.0);
    }

    // A power of two brings the offsets to a size near 1, so that products of three stay in range.
    var a = bxw_offset_in_doubles(stored[0]);
    var b = bxw_offset_in_doubles(stored[1]);
    var c = bxw_offset_in_doubles(stored[2]);
    let exponent = bitcast<u32>(bxw_max3(max(abs(a.high), max(abs(b.high), abs(c.high))))) >> 23u;
    let fit = bitcast<f32>((254u - clamp(exponent, 27u, 253u)) << 23u);
    a = bxw_double_times(a, fit);
    b = bxw_double_times(b, fit);
    c = bxw_double_times(c, fit);
    let normal = bxw_double_cross(bxw_double_difference(b, a), bxw_double_difference(c, a));
    let terms = bxw_double_product(a, normal);
    let others = bxw_double_difference(BxwDoubles(-terms.high.yyy, -terms.low.yyy), BxwDoubles(terms.high.zzz, terms.low.zzz));
    let per_normal = 1.0 / bxw_length(normal.high);
    let height = abs(bxw_double_difference(terms, others).high.x) * per_normal;

    // Each round takes the edge from `a` to `b`, and turns the corners and their weights by one.
    var distance = BXW_FAR;
    var on_edge = vec3f();
    var on_face = vec3f();
    for (var turn = 0u; turn < 3u + bxw_scene.zero; turn++) {
        let edge = bxw_double_difference(b, a);
        let span = bxw_double_cross(a, edge).high;
        let ends = max(vec2f(dot(b.high, edge.high), -dot(a.high, edge.high)), vec2f());
        var own = bxw_length(span) / bxw_length(edge.high);
        own = select(select(own, bxw_length(b.high), ends.x == 0.0), bxw_length(a.high), ends.y == 0.0);
        if own < distance {
            let along = ends.y / max(ends.x + ends.y, BXW_TINY);
            distance = own;
            on_edge = vec3f(1.0 - along, along, 0.0);
        }
        on_face.z = dot(span, normal.high * per_normal);
        on_edge = on_edge.yzx;
        on_face = on_face.yzx;
        let last = a;
        a = b;
        b = c;
        c = last;
    }
    if bxw_min3(on_face) > 0.0 {
        return vec3f(height / fit, on_face.yz / bxw_sum3(on_face));
    }
    return vec3f(distance / fit, on_edge.yz);
}

// The scaled offset from the point to a corner of the mesh that the search is in.
fn bxw_offset_in_doubles(stored: vec3f) -> BxwDoubles {
    let point = bxw_fence(bxw_search.point * bxw_search.scale);
    let corner = bxw_fence(stored * bxw_search.scale);
    if !BXW_INSTANCED {
        return bxw_exact_sum(corner, -point);
    }
    var to_world = bxw_to_world(bxw_search.placement);
    var sum = bxw_exact_sum(bxw_fence(to_world[3] * bxw_search.scale), -point);
    for (var axis = 0u; axis < 3u + bxw_scene.zero; axis++) {
        sum = bxw_double_difference(sum, bxw_double_product(BxwDoubles(-to_world[axis], vec3f()), BxwDoubles(vec3f(corner[axis]), vec3f())));
    }
    return sum;
}

fn bxw_double_times(value: BxwDoubles, power_of_two: f32) -> BxwDoubles {
    return BxwDoubles(bxw_fence(value.high * power_of_two), bxw_fence(value.low * power_of_two));
}
