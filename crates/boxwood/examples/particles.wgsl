// One step of a particle system that collides with the scene.

struct Particle {
    position: vec3f,
    velocity: vec3f,
}

@group(0) @binding(0) var<storage, read_write> particles: array<Particle>;

const RADIUS = 0.05;
const STEP = 1.0 / 80.0;
const GRAVITY = vec3f(0.0, -9.8, 0.0);
// The share of its speed that the air takes in a second, and that a bounce gives back.
const DRAG = 2.5;
const BOUNCE = 0.3;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var particle = particles[id.x];
    particle.velocity += (GRAVITY - DRAG * particle.velocity) * STEP;
    particle.position += particle.velocity * STEP;

    // A small radius makes the search quick. It must cover a step, for a particle that has ended one inside a solid.
    let hit = bxw_signed_distance(particle.position, RADIUS + length(particle.velocity) * STEP, BXW_ALL);
    if bxw_is_hit(hit) && hit.t < RADIUS {
        // Inside, the distance is negative, so this still points out. On the surface, only the triangle can tell.
        var normal = bxw_normal(hit);
        if abs(hit.t) > 1e-4 {
            normal = normalize((particle.position - bxw_position(hit)) / hit.t);
        }
        particle.position += normal * (RADIUS - hit.t);
        particle.velocity -= normal * (1.0 + BOUNCE) * min(dot(particle.velocity, normal), 0.0);
    }
    particles[id.x] = particle;
}
