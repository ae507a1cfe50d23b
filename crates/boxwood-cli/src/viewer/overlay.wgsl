// egui's triangles, whose colours are premultiplied and gamma-encoded.

@group(0) @binding(0) var glyphs: texture_2d<f32>;
@group(0) @binding(1) var linear_sampler: sampler;

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn vertex(@location(0) clip: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Point {
    return Point(vec4f(clip, 0.0, 1.0), uv, color);
}

@fragment
fn fragment(point: Point) -> @location(0) vec4f {
    let color = point.color * textureSample(glyphs, linear_sampler, point.uv);
    return vec4f(pow(color.rgb + 1e-9, vec3f(2.2)), color.a);
}
