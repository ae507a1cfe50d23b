// Arithmetic whose rounding errors stay as written, on any shader compiler.
//
// WGSL lets a compiler reassociate sums, fuse a product with a sum, and split `fma`. Metal does all
// three by default. So each value whose rounding matters goes through `bxw_fence`.
//
// Floats are written as decimals everywhere, because the WESL compiler misreads hexadecimal ones.

// The unit roundoff, 2^-24: the greatest relative error of one operation.
const BXW_ROUNDOFF = 1.0f / 16777216.0f;
// The least normal number, 2^-126. A GPU may flush smaller ones to zero.
const BXW_TINY = 1.1754944e-38f;

// An optimization barrier. It returns the same values, XORed with a zero from the uniform buffer, so
// a compiler cannot reassociate or fuse across it.
fn bxw_fence(values: vec3f) -> vec3f {
    return bitcast<vec3f>(bitcast<vec3u>(values) ^ vec3u(bxw_scene.zero));
}

fn bxw_fence_four(values: vec4f) -> vec4f {
    return bitcast<vec4f>(bitcast<vec4u>(values) ^ vec4u(bxw_scene.zero));
}

// Returns `index` with a false dependency on `result`, so that a load from it is not hoisted above
// the code that computes `result`. That saves registers.
fn bxw_load_after(result: f32, index: u32) -> u32 {
    return index ^ (bitcast<u32>(result) & bxw_scene.zero);
}

// Three double-floats (Dekker, 1971), of about 46 bits each. Each is the sum `high + low`.
struct BxwDoubles {
    high: vec3f,
    low: vec3f,
}

// A sum with no rounding (Knuth's TwoSum). The terms must be fenced, or come straight from memory.
fn bxw_exact_sum(a: vec3f, b: vec3f) -> BxwDoubles {
    let sum = bxw_fence(a + b);
    let from_b = bxw_fence(sum - a);
    return BxwDoubles(sum, bxw_fence(a - bxw_fence(sum - from_b)) + bxw_fence(b - from_b));
}

fn bxw_double_product(a: BxwDoubles, b: BxwDoubles) -> BxwDoubles {
    // Halves of 12 bits multiply with no rounding.
    let a_upper = bxw_upper_half(a.high);
    let b_upper = bxw_upper_half(b.high);
    let a_lower = bxw_fence(a.high - a_upper);
    let b_lower = bxw_fence(b.high - b_upper);
    let high = bxw_fence(a.high * b.high);
    var low = bxw_fence(a_upper * b_upper - high);
    low = bxw_fence(low + a_upper * b_lower);
    low = bxw_fence(low + a_lower * b_upper);
    return BxwDoubles(high, low + a_lower * b_lower + a.high * b.low + a.low * b.high);
}

fn bxw_double_difference(a: BxwDoubles, b: BxwDoubles) -> BxwDoubles {
    let rough = bxw_exact_sum(a.high, -b.high);
    return bxw_exact_sum(rough.high, bxw_fence(rough.low + a.low - b.low));
}

fn bxw_double_cross(a: BxwDoubles, b: BxwDoubles) -> BxwDoubles {
    let left = bxw_double_product(BxwDoubles(a.high.yzx, a.low.yzx), BxwDoubles(b.high.zxy, b.low.zxy));
    let right = bxw_double_product(BxwDoubles(a.high.zxy, a.low.zxy), BxwDoubles(b.high.yzx, b.low.yzx));
    return bxw_double_difference(left, right);
}

fn bxw_upper_half(values: vec3f) -> vec3f {
    return bitcast<vec3f>(bitcast<vec3u>(values) & vec3u(0xfffff000u));
}

// WGSL's division may be a few bits off. One correction makes an exact quotient exact.
fn bxw_divide(dividend: f32, divisor: f32) -> f32 {
    let rough = bxw_upper_half(vec3f(dividend / divisor)).x;
    return rough + bxw_fence(vec3f(fma(-rough, divisor, dividend))).x / divisor;
}

// As `length`, but never 0, and for vectors whose squares would overflow or vanish.
fn bxw_length(vector: vec3f) -> f32 {
    let scale = max(bxw_max3(abs(vector)), BXW_TINY);
    return scale * max(length(bxw_fence(vector / scale)), 1.0);
}

fn bxw_min3(values: vec3f) -> f32 {
    return min(values.x, min(values.y, values.z));
}

fn bxw_max3(values: vec3f) -> f32 {
    return max(values.x, max(values.y, values.z));
}

fn bxw_sum3(values: vec3f) -> f32 {
    return values.x + values.y + values.z;
}
