// The colours of the flag and the rings. `common/daylight.wgsl` traces the dynamic scene like any other.

const FLAG = 0u;
const FIRST_RING = 3u;

fn colour(hit: BxwHit) -> vec3f {
    if hit.instance == FLAG {
        // A row of the flag has 126 triangles.
        return select(vec3f(0.1, 0.35, 0.12), vec3f(0.85), hit.triangle / 126u / 21u == 1u);
    }
    let rainbow = 0.42 + 0.38 * cos(0.7 * f32(hit.instance) + vec3f(0.0, 2.0, 4.0));
    return select(vec3f(0.5), rainbow, hit.instance >= FIRST_RING);
}
