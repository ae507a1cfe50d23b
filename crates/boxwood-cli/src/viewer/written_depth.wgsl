// The depth-tested fragment shaders of `raster.wgsl` again, for OpenGL.
//
// Depth is reversed, with no far plane, so nearly all of it lies close to 0, where floats are dense.
// But OpenGL's clip space runs from -1 to 1, and the trip through it rounds that precision away. So
// these write the depth themselves, at the cost of the early depth test.

fn exact_depth(position: vec4f) -> f32 {
    // Clip z is the near plane's distance, and a fragment's w is 1 over clip w.
    return frame.camera[3].z * position.w;
}

struct SurfaceWithDepth {
    @location(0) place: vec4u,
    @location(1) look: vec2u,
    @builtin(frag_depth) depth: f32,
}

struct ColorWithDepth {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn opaque_with_depth(point: Point) -> SurfaceWithDepth {
    let surface = opaque_surface(point);
    return SurfaceWithDepth(surface.place, surface.look, exact_depth(point.clip));
}

@fragment
fn glass_with_depth(point: Point) -> ColorWithDepth {
    return ColorWithDepth(glass_color(point), exact_depth(point.clip));
}

@fragment
fn outline_with_depth(@builtin(position) position: vec4f) -> ColorWithDepth {
    return ColorWithDepth(OUTLINE_COLOR, OUTLINE_DEPTH_BIAS * exact_depth(position));
}
