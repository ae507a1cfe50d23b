
// The raster passes. Opaque surfaces fill the G-buffer before `light.wgsl` runs. The lit picture, box outlines and
// glass are drawn after it.

@group(0) @binding(1) var<storage> transforms: array<mat4x3f>;
@group(1) @binding(0) var<uniform> base_color: vec4f;
@group(2) @binding(0) var<uniform> own_object: u32;
@group(2) @binding(0) var<storage> instances: array<u32>;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
}

struct Point {
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    // Zero where the mesh has none.
    @location(1) normal: vec3f,
    @location(2) @interpolate(flat, either) object: u32,
}

@vertex
fn one_object(vertex: Vertex) -> Point {
    return place(vertex, own_object);
}

@vertex
fn many_objects(vertex: Vertex, @builtin(instance_index) index: u32) -> Point {
    return place(vertex, instances[index]);
}

fn place(vertex: Vertex, object: u32) -> Point {
    let to_world = transforms[object];
    let position = to_world * vec4f(vertex.position, 1.0);
    let cofactors = mat3x3f(cross(to_world[1], to_world[2]), cross(to_world[2], to_world[0]), cross(to_world[0], to_world[1]));
    return Point(frame.camera * vec4f(position, 1.0), position, unit(cofactors * vertex.normal), object);
}

// As `normalize`, for any length. Zero stays zero.
fn unit(vector: vec3f) -> vec3f {
    let scaled = vector / max(max(abs(vector.x), abs(vector.y)), max(abs(vector.z), 1e-36));
    return scaled / max(length(scaled), 1e-6);
}

// The geometric normal and the shading normal, both on the side that faces the eye.
fn normals(point: Point) -> mat2x3f {
    let own = unit(cross(unit(dpdy(point.position)), unit(dpdx(point.position))));
    let given = unit(point.normal) * sign(dot(point.normal, own));
    return mat2x3f(own, select(own, given, any(given != vec3f())));
}

fn color(point: Point) -> vec3f {
    return select(saturate(base_color.rgb), vec3f(1.0, 0.45, 0.0), point.object == frame.picked);
}

// A texel of the G-buffer.
struct Surface {
    // The world position, and the packed geometric normal.
    @location(0) place: vec4u,
    // The packed square root of the colour, and the packed shading normal.
    @location(1) look: vec2u,
}

@fragment
fn opaque(point: Point) -> Surface {
    return opaque_surface(point);
}

fn opaque_surface(point: Point) -> Surface {
    let both = normals(point);
    // The last byte of the colour says that a surface is here.
    return Surface(
        vec4u(bitcast<vec3u>(point.position), pack4x8snorm(vec4f(both[0], 0.0))),
        vec2u(pack4x8unorm(vec4f(sqrt(color(point)), 1.0)), pack4x8snorm(vec4f(both[1], 0.0))),
    );
}

@fragment
fn glass(point: Point) -> @location(0) vec4f {
    return glass_color(point);
}

fn glass_color(point: Point) -> vec4f {
    let normal = normals(point)[1];
    let view = unit(point.position - frame.eye);
    let fresnel = 0.04 + 0.6 * pow(saturate(1.0 - abs(dot(view, normal))), 5.0);
    // Both faces of a solid are drawn, and together they give the material's opacity.
    let opacity = (1.0 - sqrt(1.0 - saturate(base_color.a))) * (1.0 - fresnel);
    let own = tone_map(color(point) * daylight(normal, 0.6, 0.7));
    return vec4f(own * opacity + sky(reflect(view, normal)) * fresnel, opacity + fresnel);
}

// The picture that `light.wgsl` made, as the square roots of its colours.
@group(1) @binding(0) var<storage> picture: array<u32>;

@vertex
fn whole_picture(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn lit(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let root = unpack4x8unorm(picture[u32(pixel.y) * frame.size.x + u32(pixel.x)]);
    return vec4f(root.rgb * root.rgb, 1.0);
}

const OUTLINE_COLOR = vec4f(0.0, 0.01, 0.08, 0.85);
// Outlines are drawn a little nearer, so that an edge along a wall shows.
const OUTLINE_DEPTH_BIAS = 1.002;

// Two vertices for each of a cube's twelve edges, four along each axis.
@vertex
fn box_edge(@builtin(vertex_index) index: u32, @location(0) x: vec3f, @location(1) y: vec3f, @location(2) z: vec3f, @location(3) origin: vec3f) -> @builtin(position) vec4f {
    let bits = vec3f((vec3u(index) >> vec3u(0, 1, 2)) & vec3u(1));
    let corner = select(select(bits, bits.zxy, index >= 8u), bits.yzx, index >= 16u);
    return frame.camera * vec4f(origin + mat3x3f(x, y, z) * corner, 1.0) * vec4f(1.0, 1.0, OUTLINE_DEPTH_BIAS, 1.0);
}

@fragment
fn outline() -> @location(0) vec4f {
    return OUTLINE_COLOR;
}
